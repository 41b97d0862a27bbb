"""The middle of the window: each strip beside its lane, or beside the preset's bases."""

from PyQt5.QtWidgets import QGridLayout, QWidget

from rtsep import limits
from rtsep.engine.pipeline import plan_framing
from rtsep.gui.panels.master import Master
from rtsep.gui.panels.strips import Strip
from rtsep.gui.plots.bases import BasesView
from rtsep.gui.plots.colouring import Colouring
from rtsep.gui.plots.lanes import FrequencyAxis, Lane, TimeAxis
from rtsep.gui.state.console import Console
from rtsep.gui.widgets.enums import Policy
from rtsep.hosts.controller import Controller
from rtsep.preset.model import Preset

_LAST_LINE = int(limits.SOURCES.high) + 1


class Stage(QWidget):
    def __init__(self, console: Console) -> None:
        super().__init__()
        self._console, self.frozen, self._shows_bases = console, False, False
        self.master, self.spectrogram = Master(console), Lane("Spectrogram of the input")
        self.strips: list[Strip] = []
        self.lanes: list[Lane] = []
        self._axes, self._time_axis = [FrequencyAxis()], TimeAxis()
        self.bases = BasesView()
        self.bases.setSizePolicy(Policy.Ignored, Policy.Ignored)
        self._colouring: tuple[Preset, int, Colouring] | None = None
        grid = self._grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(3)
        grid.setColumnStretch(1, 1)
        for place, widget in enumerate((self.master, self.spectrogram, self._axes[0])):
            grid.addWidget(widget, 0, place)
        grid.addWidget(self._time_axis, _LAST_LINE, 1, 1, 2)
        console.preset_changed.connect(self._show_preset)
        console.mix_changed.connect(self._show_mix)
        self._show_preset()
        self._show_mix()

    def _show_preset(self) -> None:
        preset = self._console.preset
        if preset.sources != tuple(strip.source for strip in self.strips):
            self._lay_out(preset.sources)
        self.master.show_preset()
        self.bases.show_preset(preset)

    def _lay_out(self, sources: tuple[str, ...]) -> None:
        for widget in (*self.strips, *self.lanes, *self._axes[1:]):
            self._grid.removeWidget(widget)
            widget.hide()
            widget.deleteLater()
        self.strips = [Strip(self._console, index) for index in range(len(sources))]
        self.lanes = [Lane(f"Mask of {source}") for source in sources]
        self._axes[1:] = [FrequencyAxis() for _ in sources]
        for line, parts in enumerate(zip(self.strips, self.lanes, self._axes[1:], strict=True), 1):
            for place, widget in enumerate(parts):
                self._grid.addWidget(widget, line, place)
        self._grid.setRowStretch(0, 5)
        for line in range(1, _LAST_LINE):
            self._grid.setRowStretch(line, 2 * (line <= len(sources)))
        self._grid.removeWidget(self.bases)
        self._grid.addWidget(self.bases, 0, 1, 1 + len(sources), 2)
        self.show_bases(self._shows_bases)

    def _show_mix(self) -> None:
        gains = self._console.audible_faders.gains(self._console.preset.sources)
        for strip, gain in zip(self.strips, gains, strict=True):
            strip.show_mix(audible=bool(gain))
        self.master.show_mix()

    def show_bases(self, shown: bool) -> None:
        self._shows_bases = shown
        self.bases.setVisible(shown)
        for widget in (self.spectrogram, *self.lanes, *self._axes, self._time_axis):
            widget.setVisible(not shown)

    def rest(self) -> None:
        for meter in (*self.master.meters, *(strip.meter for strip in self.strips)):
            meter.rest()

    def draw(self, controller: Controller) -> None:
        """One frame. Until a new preset has taken over, the old one's pictures are dropped."""
        for meter, level in zip(
            self.master.meters, controller.input_and_output_levels(), strict=True
        ):
            meter.show_level(level)
        preset, pictures = controller.pictures()
        if preset is not self._console.preset:
            return
        for strip, level in zip(self.strips, controller.source_levels().values(), strict=True):
            strip.meter.show_level(level)
        if self.frozen or not len(pictures.power):
            return
        columns = self._colouring_for(preset, controller.sample_rate).columns(pictures)
        for lane, pixels in zip((self.spectrogram, *self.lanes), columns, strict=True):
            lane.append(pixels)
        if self._shows_bases:
            self.bases.exhibit.show(pictures)

    def show_positions(self, controller: Controller) -> None:
        if controller.playing.preset is self._console.preset and not self.frozen:
            self.master.field.show_positions(controller.source_positions())

    def _colouring_for(self, preset: Preset, sample_rate: int) -> Colouring:
        if not self._colouring or self._colouring[:2] != (preset, sample_rate):
            hop_ms = plan_framing(preset.settings, sample_rate).hop_ms
            colouring = Colouring(preset.bands_hz, len(preset.sources), hop_ms)
            self._colouring = preset, sample_rate, colouring
        return self._colouring[2]
