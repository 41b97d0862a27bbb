"""The LSTM's recurrence on a GPU, as one Triton kernel each way.

Each program keeps a few sequences in registers from the first step to the last, with the cell in
float32 as the engine has it.
"""

# mypy: ignore-errors

import torch
import triton
import triton.language as tl

_ROWS = 16  # sequences to a program: the fewest that a tensor core takes


@triton.jit
def _tanh(x):
    return 2 * tl.sigmoid(2 * x) - 1


@triton.jit
def _forward(
    gates,
    weights,
    outputs,
    cells,
    cell,
    steps: tl.constexpr,
    count,
    H: tl.constexpr,
    R: tl.constexpr,
):
    """`gates` become their activations. Row 0 of `outputs` and `cells` holds the start."""
    row, unit = tl.program_id(0) * R + tl.arange(0, R)[:, None], tl.arange(0, H)[None, :]
    w = weights + tl.arange(0, H)[:, None] * 4 * H + unit
    wi, wf, wg, wo = tl.load(w), tl.load(w + H), tl.load(w + 2 * H), tl.load(w + 3 * H)
    at = row * H + unit
    kind: tl.constexpr = gates.dtype.element_ty
    h, c = tl.load(outputs + at), tl.load(cell + at)
    for step in tl.range(steps, num_stages=2):
        gate = gates + (step * count + row) * 4 * H + unit
        i = tl.sigmoid(tl.dot(h, wi) + tl.load(gate))
        f = tl.sigmoid(tl.dot(h, wf) + tl.load(gate + H))
        g = _tanh(tl.dot(h, wg) + tl.load(gate + 2 * H))
        o = tl.sigmoid(tl.dot(h, wo) + tl.load(gate + 3 * H))
        c = f * c + i * g
        h = (o * _tanh(c)).to(kind)
        tl.store(gate, i.to(kind))
        tl.store(gate + H, f.to(kind))
        tl.store(gate + 2 * H, g.to(kind))
        tl.store(gate + 3 * H, o.to(kind))
        tl.store(outputs + (step + 1) * count * H + at, h)
        tl.store(cells + (step + 1) * count * H + at, c.to(kind))
    tl.store(cell + at, c)


@triton.jit
def _backward(
    gates,
    weights,
    cells,
    incoming,
    out,
    steps: tl.constexpr,
    count,
    H: tl.constexpr,
    R: tl.constexpr,
):
    row, unit = tl.program_id(0) * R + tl.arange(0, R)[:, None], tl.arange(0, H)[None, :]
    w = weights + tl.arange(0, H)[:, None] + unit * 4 * H  # transposed
    wi, wf, wg, wo = tl.load(w), tl.load(w + H), tl.load(w + 2 * H), tl.load(w + 3 * H)
    at = row * H + unit
    kind: tl.constexpr = gates.dtype.element_ty
    dh, dc = tl.zeros((R, H), tl.float32), tl.zeros((R, H), tl.float32)
    c = tl.load(cells + steps * count * H + at).to(tl.float32)
    for back in tl.range(steps, num_stages=2):
        step = steps - 1 - back
        gate = (step * count + row) * 4 * H + unit
        i, f = tl.load(gates + gate).to(tl.float32), tl.load(gates + gate + H).to(tl.float32)
        g = tl.load(gates + gate + 2 * H).to(tl.float32)
        o = tl.load(gates + gate + 3 * H).to(tl.float32)
        squashed, c = _tanh(c), tl.load(cells + step * count * H + at).to(tl.float32)
        dh += tl.load(incoming + step * count * H + at)
        dc += dh * o * (1 - squashed * squashed)
        di, df = (dc * g * i * (1 - i)).to(kind), (dc * c * f * (1 - f)).to(kind)
        dg, do = (dc * i * (1 - g * g)).to(kind), (dh * squashed * o * (1 - o)).to(kind)
        tl.store(out + gate, di)
        tl.store(out + gate + H, df)
        tl.store(out + gate + 2 * H, dg)
        tl.store(out + gate + 3 * H, do)
        dc *= f
        dh = tl.dot(di, wi) + tl.dot(df, wf) + tl.dot(dg, wg) + tl.dot(do, wo)


def _launch(kernel, gates, *arrays):
    steps, count, units = *gates.shape[:2], gates.shape[2] // 4
    assert count % _ROWS == 0, f"streams must come in multiples of {_ROWS}"
    kernel[(count // _ROWS,)](gates, *arrays, steps, count, units, _ROWS, num_warps=8)


class FusedLstm(torch.autograd.Function):
    """From the input's share of the gates, which it overwrites, to the outputs and last cell."""

    @staticmethod
    def forward(context, gates, weights, output, cell):
        steps, count, width = gates.shape
        outputs, cells = (gates.new_empty(steps + 1, count, width // 4) for _ in range(2))
        outputs[0], cells[0], cell, weights = output, cell, cell.clone(), weights.contiguous()
        _launch(_forward, gates, weights, outputs, cells, cell)
        context.save_for_backward(gates, weights, outputs, cells)
        context.mark_non_differentiable(cell)
        return outputs[1:], cell

    @staticmethod
    def backward(context, incoming, _):
        gates, weights, outputs, cells = context.saved_tensors
        out = torch.empty_like(gates)
        _launch(_backward, gates, weights, cells, incoming.contiguous(), out)
        return out, outputs[:-1].flatten(0, 1).T @ out.flatten(0, 1), None, None
