"""The plugins that one preset gives, and their ports, whatever the standard."""

from typing import Literal, NamedTuple

from rtsep.hosts.plugin.entry import LOWEST_DB
from rtsep.preset.model import Preset

_CHANNEL_NAMES = {1: [""], 2: ["left", "right"]}


class Port(NamedTuple):
    role: Literal["input", "output", "gain", "latency"]
    symbol: str  # an identifier; the name is the user's text
    name: str
    default_db: float = 0.0


class Variant(NamedTuple):
    label: str
    channels: int
    stems_out: bool = False  # an output per source, in place of the faders and their mix

    def title(self, name: str) -> str:
        return f"rtsep {name} ({self.label.replace('_', ' ')})"

    def ports(self, preset: Preset) -> list[Port]:
        def audio(role: Literal["input", "output"], symbol: str, name: str) -> list[Port]:
            return [
                Port(role, f"{symbol}_{side}", f"{name} {side}")
                if side
                else Port(role, symbol, name)
                for side in _CHANNEL_NAMES[self.channels]
            ]

        ports = audio("input", "in", "Input")
        if not self.stems_out:
            ports += audio("output", "out", "Output")
        for i, (source, fader_db) in enumerate(zip(preset.sources, preset.faders_db, strict=True)):
            if self.stems_out:
                ports += audio("output", f"out_{i + 1}", source)
            else:
                ports += [Port("gain", f"gain_{i + 1}", f"{source} (dB)", max(fader_db, LOWEST_DB))]
        return [*ports, Port("latency", "latency", "latency")]  # the name that hosts look for


MIXES = Variant("mono", 1), Variant("stereo", 2)
STEMS = Variant("mono_stems", 1, stems_out=True), Variant("stereo_stems", 2, stems_out=True)


def credits(preset: Preset) -> list[str]:
    """They travel with the weights."""
    return [f"Learned from: {line}" for line in preset.credits]
