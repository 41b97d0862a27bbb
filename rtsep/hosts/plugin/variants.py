"""The plugins that one preset gives, their ports and their identity, whatever the standard."""

import hashlib
import json
from typing import Literal, NamedTuple

from rtsep.hosts.plugin import entry
from rtsep.preset.model import Preset

_CHANNEL_NAMES = {1: [""], 2: ["left", "right"]}
# The manual gives these plugins' URIs, so with these sources they have no fingerprint.
_WELL_KNOWN = {
    "speech": ("speech", "noise"),
    "vocals": ("vocals", "accompaniment"),
    "band": ("vocals", "drums", "bass", "other"),
    "drums": ("drums", "rest"),
}


class Port(NamedTuple):
    role: Literal["input", "output", "gain", "latency"]
    slot: int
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
        def audio(slot: int, symbol: str, name: str) -> list[Port]:
            role: Literal["input", "output"] = "input" if slot == entry.INPUT_SLOT else "output"
            return [
                Port(role, slot + i, f"{symbol}_{side}", f"{name} {side}")
                if side
                else Port(role, slot, symbol, name)
                for i, side in enumerate(_CHANNEL_NAMES[self.channels])
            ]

        ports = audio(entry.INPUT_SLOT, "in", "Input")
        if not self.stems_out:
            ports += audio(entry.MIX_SLOT, "out", "Output")
        for i, (source, fader_db) in enumerate(zip(preset.sources, gains_db(preset), strict=True)):
            if self.stems_out:
                ports += audio(entry.STEM_SLOT + entry.SIDES * i, f"out_{i + 1}", source)
            else:
                slot = entry.GAIN_SLOT + i
                ports += [Port("gain", slot, f"gain_{i + 1}", f"{source} (dB)", fader_db)]
        # Hosts look for this name.
        return [*ports, Port("latency", entry.LATENCY_SLOT, "latency", "latency")]


MIXES = Variant("mono", 1), Variant("stereo", 2)
STEMS = Variant("mono_stems", 1, stems_out=True), Variant("stereo_stems", 2, stems_out=True)


def gains_db(preset: Preset) -> list[float]:
    """Where the gains start."""
    return [float(max(fader_db, entry.LOWEST_DB)) for fader_db in preset.faders_db]


def fingerprint(preset: Preset, name: str) -> str:
    """What follows the name in a plugin's identity. It changes with the ports, and nothing else.

    So a saved project finds a preset that was taught again, but never sends gains to other sources.
    """
    if _WELL_KNOWN.get(name) == preset.sources:
        return ""
    return f":{hashlib.sha256(json.dumps(preset.sources).encode()).hexdigest()[:8]}"


def credits(preset: Preset) -> list[str]:
    """They travel with the weights."""
    return [f"Learned from: {line}" for line in preset.credits]


def about(preset: Preset) -> str:
    return "\n".join([preset.description or "Separates a sound's sources.", *credits(preset)])
