"""An LSTM layer along time, by the fastest route that the device has."""

import torch
from torch import Tensor

State = tuple[Tensor, Tensor]  # the last output and the cell, each (sequences, units)


def lstm(x: Tensor, weights: Tensor, bias: Tensor, state: State) -> tuple[Tensor, State]:
    """From `x`, (time, sequences, inputs), to (time, sequences, units) and a detached state."""
    from_input, from_state = weights[: x.shape[-1]], weights[x.shape[-1] :]
    if x.is_cuda:
        from rtsep.learning.training.fused_lstm import FusedLstm  # which needs Triton

        gates = torch.nn.functional.linear(x, from_input.T, bias)
        outputs, cell = FusedLstm.apply(gates, from_state.to(gates.dtype), *state)
        return outputs, (outputs[-1].detach().float(), cell.detach())
    layer = [from_input.T.contiguous(), from_state.T.contiguous(), bias, torch.zeros_like(bias)]
    start = [each[None].to(x.dtype) for each in state]
    training = torch.is_grad_enabled()
    outputs, last, cell = torch.lstm(x, start, layer, True, 1, 0.0, training, False, False)
    return outputs, (last[0].detach().float(), cell[0].detach().float())
