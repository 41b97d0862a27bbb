"""How a live stream or a player is doing."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Status:
    seconds: float  # of audio so far
    algorithmic_latency_ms: float
    device_latency_ms: float
    load: float  # the callback's share of the time
    dropouts: int
    lost_seconds: float  # audio that the clock expected and that never came
    buffer_growth_ms: float = 0.0  # the part of the device latency that dropouts have added
