"""The controls of a running graph, for any thread but the audio thread."""

import threading
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rtsep.engine.display_tap import Pictures, read_pictures
from rtsep.engine.graph import PresetInstance, offer, plan_graph, plan_instance
from rtsep.engine.meters import Level, read_levels, rest
from rtsep.engine.mixer import Faders
from rtsep.engine.pipeline import plan_framing
from rtsep.engine.positions import Position, read_hindrance, read_positions
from rtsep.engine.ring import drain
from rtsep.errors import ParameterError
from rtsep.preset.model import Preset
from rtsep.runtime.jit import Floats

# Gets the source names and their stems, (sources, frames, channels), from before the mixer.
Listener = Callable[[tuple[str, ...], Floats], None]


@dataclass(frozen=True)
class Loaded:
    preset: Preset
    instance: PresetInstance


class Controller:
    """A host calls `run_block` on `graph`, and `pump` some ten times a second."""

    def __init__(
        self,
        preset: Preset,
        sample_rate: int,
        input_channels: list[int],
        outputs: int,
        faders: Faders | None = None,
    ) -> None:
        self.sample_rate, self.channels = sample_rate, len(input_channels)
        self.faders = faders or Faders.of(preset)
        self.playing = self._chosen = self._load(preset, self.faders)
        self.graph = plan_graph(self.playing.instance, sample_rate, input_channels, outputs)
        self._incoming: Loaded | None = None
        self._listeners: list[Listener] = []
        self._dropped_earlier = 0
        self._lock = threading.RLock()
        # Compile now: later, the ring would fill in the meantime.
        offer(self.graph, 0, False)
        drain(self.playing.instance.stem_ring)

    def _load(self, preset: Preset, faders: Faders) -> Loaded:
        gains = faders.gains(preset.sources)
        return Loaded(preset, plan_instance(preset, gains, self.sample_rate, self.channels))

    def carry_on_from(self, previous: "Controller") -> None:
        """Between one stream's end and the next one's start, on the same input.

        An estimator that starts afresh lets more noise through for a second or two.
        """
        is_alike = (previous.sample_rate, previous.channels) == (self.sample_rate, self.channels)
        if is_alike and previous.playing.preset is self.preset:
            instance = self.playing.instance
            instance.buffer[:] = previous.playing.instance.buffer
            instance.mixer.gains = instance.mixer.targets = self.faders.gains(self.preset.sources)

    @property
    def preset(self) -> Preset:
        """The last one chosen; `playing` follows within half a second."""
        return self._chosen.preset

    @property
    def latency_samples(self) -> int:
        return plan_framing(self.preset.settings, self.sample_rate).latency

    @property
    def dropped_frames(self) -> int:
        """What listeners missed because `pump` fell seconds behind."""
        return self._dropped_earlier + self.playing.instance.stem_ring.dropped

    def set_preset(self, preset: Preset, faders: Faders | None = None) -> None:
        """Crossfade to it. The faders stay as they are if the sources do."""
        stems_out = self.graph.routing[:, self.channels :].any(axis=0).sum() // self.channels
        if 0 < stems_out < len(preset.sources):
            raise ParameterError(
                f"The output carries {stems_out} stems and this preset has "
                f"{len(preset.sources)}; start again with it."
            )
        faders = faders or (
            self.faders if preset.sources == self.preset.sources else Faders.of(preset)
        )
        loaded = self._load(preset, faders)
        with self._lock:
            self._chosen, self.faders = loaded, faders
            self.pump()

    def set_faders(self, faders: Faders) -> None:
        gains, self.faders = faders.gains(self.preset.sources), faders
        for each in (self.playing, self._incoming, self._chosen):
            if each and each.preset.sources == self.preset.sources:
                each.instance.mixer.targets = gains
            elif each and not gains.any():  # a mute also holds for a preset on its way out
                each.instance.mixer.targets = np.zeros_like(each.instance.mixer.targets)

    def source_levels(self) -> dict[str, Level]:
        playing = self.playing
        return dict(zip(playing.preset.sources, read_levels(playing.instance.meters), strict=True))

    def source_positions(self) -> dict[str, Position | None]:
        playing = self.playing
        positions = read_positions(playing.instance.engine, self.sample_rate)
        return dict(zip(playing.preset.sources, positions, strict=True))

    def hindrance(self) -> str:
        """Why the playing method cannot separate this input; or nothing."""
        playing = self.playing
        return read_hindrance(playing.instance.engine, playing.preset.method)

    def input_and_output_levels(self) -> list[Level]:
        return read_levels(self.graph.meters)

    def rest_meters(self) -> None:
        """For when the audio has stopped, or they would hold its last level."""
        for meters in (self.graph.meters, self.playing.instance.meters):
            rest(meters)

    def pictures(self) -> tuple[Preset, Pictures]:
        """The playing preset, and its hops since the last call. For one thread only."""
        playing = self.playing
        engine, window = playing.instance.engine, playing.instance.engine.stft.analysis_window
        return playing.preset, read_pictures(engine.tap, playing.preset, window)

    def add_listener(self, listener: Listener) -> None:
        with self._lock:
            self.pump()
            self._listeners.append(listener)

    def pump(self) -> None:
        """Pass the stems on to the listeners, and see preset changes through."""
        with self._lock:
            # Read first: after the handover, the old instance's ring holds all that it ever will.
            handed_over = not self.graph.incoming
            self._deliver()
            if self._incoming and handed_over:
                self._dropped_earlier = self.dropped_frames
                self.playing, self._incoming = self._incoming, None
                self._deliver()
            if not self._incoming and self._chosen is not self.playing:
                self._incoming = self._chosen
                same_sources = self.playing.preset.sources == self.preset.sources
                offer(self.graph, self._incoming.instance.address, same_sources)

    def _deliver(self) -> None:
        sources, rows = self.playing.preset.sources, drain(self.playing.instance.stem_ring)
        if len(rows):
            for listener in self._listeners:
                listener(sources, rows.reshape(len(rows), len(sources), -1).swapaxes(0, 1))
