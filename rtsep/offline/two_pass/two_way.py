"""A draft from a bidirectional network: every second block of it runs backwards in time."""

import numpy as np
import scipy.fft

from rtsep.dsp.bands import band_matrices
from rtsep.dsp.vectors import copy
from rtsep.dsp.windows import Framing
from rtsep.estimators.lstm import network
from rtsep.estimators.lstm.estimator import Halves, size_of
from rtsep.estimators.lstm.features import Listener, listen, plan_listener
from rtsep.estimators.lstm.network import Network, plan_network
from rtsep.estimators.lstm.shapes import BANDS, BANDS_HZ, OWN_ROWS, TWO_WAY_WINDOW_MS
from rtsep.offline.stft import SymmetricStft, mean_power
from rtsep.runtime.jit import Floats, kernel
from rtsep.runtime.simd import aligned_zeros


@kernel
def _estimate(
    listener: Listener, net: Network, power: Floats, features: Floats, trunks: Floats, out: Floats
) -> None:
    """From `power`, (frames, bins), to the log powers `out`, (frames, outputs, BANDS).

    `features` and `trunks` are room for each frame's.
    """
    frames = len(power)
    for frame in range(frames):
        listen(listener, power[frame], features[frame])
        network.encode(net, features[frame])
        network.start_core(net)
        copy(net.trunk, trunks[frame])
    for block in range(len(net.band_lstm)):
        for step in range(frames):
            trunk = trunks[frames - 1 - step if block % 2 else step]
            copy(trunk, net.trunk)
            network.run_block(net, 0, block)
            copy(net.trunk, trunk)
    for frame in range(frames):
        copy(trunks[frame], net.trunk)
        network.end_core(net, 0)
        network.encode(net, features[frame])
        network.decode(net, 0, out[frame])


class TwoWay:
    piece_seconds = 10

    def __init__(self, weights: dict[str, Halves], mask_floor: float, sample_rate: int) -> None:
        self._weights, self._floor = weights, mask_floor
        self._framing = Framing.of(
            sample_rate, latency_ms=TWO_WAY_WINDOW_MS, window_ms=TWO_WAY_WINDOW_MS, completion_ms=0
        )
        self._stft = SymmetricStft(sample_rate, self._framing.hop, root=True)
        self._spreading = band_matrices(BANDS_HZ, self._framing.bins_hz())[1]

    def _masks(self, power: Floats) -> Floats:
        """(sources - 1, frames, bins). As in the stream, digital silence is passed over."""
        net = plan_network(self._weights, np.zeros((1, 1, 1), np.float32))
        sounding, outputs = power.any(axis=1), size_of(self._weights, OWN_ROWS).outputs
        frames = int(sounding.sum())
        room = aligned_zeros(frames, OWN_ROWS, BANDS), aligned_zeros(frames, *net.trunk.shape)
        log_powers = aligned_zeros(frames, outputs, BANDS)
        _estimate(plan_listener(self._framing), net, power[sounding], *room, log_powers)
        odds = np.exp(log_powers.clip(-20, 20))
        shares = np.zeros((len(power), outputs, BANDS), np.float32)
        shares[sounding] = odds / (1 + odds.sum(axis=1, keepdims=True))
        floored = self._floor + (1 - (outputs + 1) * self._floor) * shares
        return floored.swapaxes(0, 1) @ self._spreading

    def __call__(self, audio: Floats) -> Floats:
        """From (samples, channels) to (sources, samples, channels)."""
        stft, size = self._stft, self._framing.size
        spectra = scipy.fft.rfft(stft.frames(audio), size)
        stems = [
            stft.overlap_add(scipy.fft.irfft(spectra * mask)[..., : stft.size], len(audio))
            for mask in self._masks(mean_power(spectra))
        ]
        return np.stack([*stems, audio - sum(stems)])
