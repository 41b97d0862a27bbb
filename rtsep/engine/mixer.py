"""The mixer: faders with mute and solo, ramped gains, and a limiter."""

import math
from dataclasses import dataclass, field

import numpy as np

from rtsep import limits
from rtsep.errors import ParameterError
from rtsep.preset.model import Preset
from rtsep.runtime.jit import Floats, kernel
from rtsep.runtime.structs import Struct, Vector

_RAMP_MS = 8  # the time constant of a change of gain
_RELEASE_MS = 100


@dataclass
class Faders:
    """What the user has set, by source name."""

    gains_db: dict[str, float]
    muted: set[str] = field(default_factory=set)
    soloed: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, preset: Preset) -> "Faders":
        return cls(dict(zip(preset.sources, preset.faders_db, strict=True)))

    def gains(self, sources: tuple[str, ...]) -> Floats:
        """A linear gain per source. Soloing a source whose fader is off plays it at 0 dB."""
        for name in (*self.gains_db, *self.muted, *self.soloed):
            if name not in sources:
                known = ", ".join(map(repr, sources))
                raise ParameterError(f"The preset has no source {name!r}; it has {known}.")
        gains = np.zeros(len(sources), np.float32)
        for i, name in enumerate(sources):
            gain_db = limits.GAIN.check(self.gains_db.get(name, 0.0))
            if name in (self.soloed or set(sources) - self.muted):
                is_off = gain_db <= limits.SILENT_DB
                gains[i] = name in self.soloed if is_off else 10 ** (gain_db / 20)
        return gains


class Mixer(Struct):
    ramp: float
    release: float
    peak: float = 1.0  # the limiter divides by this
    targets: Vector  # per source; any thread may write them
    gains: Vector


def plan_mixer(gains: Floats, sample_rate: int) -> Mixer:
    return Mixer(
        ramp=1 - math.exp(-1000 / (_RAMP_MS * sample_rate)),
        release=math.exp(-1000 / (_RELEASE_MS * sample_rate)),
        targets=gains,
        gains=gains,
    )


@kernel
def sum_stems(mixer: Mixer, stems: Floats, out: Floats) -> None:
    """Sum the start of `stems`, (sources, frames, channels), into `out`, (frames, channels).

    Each has its linear gain, which ramps towards its target.
    """
    samples, channels = out.flat, out.shape[1]
    out[:] = 0
    for source in range(len(stems)):
        stem, gain, target = stems[source].flat, mixer.gains[source], mixer.targets[source]
        at = 0
        while gain != target and at < out.size:
            near = abs(target - gain) <= 2e-3 * gain + 1e-4
            gain = target if near else np.float32(gain + (target - gain) * mixer.ramp)
            for i in range(at, at + channels):
                samples[i] += gain * stem[i]
            at += channels
        for i in range(at, out.size):
            samples[i] += gain * stem[i]
        mixer.gains[source] = gain


@kernel
def limit(mixer: Mixer, out: Floats, attack: bool) -> None:
    """Hold `out`, (frames, channels), to full scale. Without `attack` the limiter only lets go."""
    peak = mixer.peak
    for i in range(len(out)):
        frame = out[i]
        # One wild sample must not duck the mix for seconds, so the remembered peak is bounded.
        peak = max(min(peak, 32.0) * mixer.release, 1.0)
        if attack:
            for sample in frame:
                peak = max(peak, abs(sample))
        if peak > 1:
            for channel in range(len(frame)):
                frame[channel] /= peak
    mixer.peak = peak


@kernel
def mix(mixer: Mixer, stems: Floats, out: Floats) -> None:
    """Like `sum_stems`, but it never exceeds full scale."""
    sum_stems(mixer, stems, out)
    limit(mixer, out, True)
