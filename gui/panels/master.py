"""The strip for the whole: the preset, the levels in and out, the bypass and the latency."""

from PyQt5.QtGui import QPainter, QPaintEvent
from PyQt5.QtWidgets import QFrame, QGridLayout, QWidget

from rtsep.gui.panels.strips import WIDTH
from rtsep.gui.plots.field import Field
from rtsep.gui.plots.meter import Meter
from rtsep.gui.state.console import Console
from rtsep.gui.widgets.controls import Button, Choice, Label, describe, plain_tip
from rtsep.gui.widgets.enums import Policy, Qt
from rtsep.gui.widgets.layout import STRETCH, column, fill, row
from rtsep.gui.widgets.theme import colour, font
from rtsep.preset.library import METHOD_LATENCY_MS
from rtsep.preset.model import Preset

_LATENCIES_MS = (5.0, 10.0, 20.0, 40.0, 80.0)


class About(QWidget):
    """The preset's name, description and stages: as many of them as fit."""

    def __init__(self) -> None:
        super().__init__()
        self._paragraphs: list[tuple[str, int, str]] = []
        self.setSizePolicy(Policy.Ignored, Policy.Ignored)

    def show_preset(self, title: str, preset: Preset, details: bool) -> None:
        shown = preset.stages if details else ()
        stages = " › ".join(stage.replace(" ", "\N{NO-BREAK SPACE}") for stage in shown)
        paragraphs = (title, 20, "text"), (preset.description, 12, "dim"), (stages, 11, "faint")
        self._paragraphs = [each for each in paragraphs if each[0]]
        describe(self, title, preset.description)
        self.update()

    def paintEvent(self, _: QPaintEvent | None) -> None:
        painter, room = QPainter(self), self.rect()
        for text, pixels, tint in self._paragraphs:
            painter.setFont(font(pixels))
            painter.setPen(colour(tint))
            shown = painter.fontMetrics().elidedText(text, Qt.ElideRight, 2 * room.width())
            height = painter.fontMetrics().boundingRect(room, Qt.TextWordWrap, shown).height()
            if height > room.height():
                break
            painter.drawText(room, Qt.TextWordWrap, shown)
            room.setTop(room.top() + height + 6)


class Master(QFrame):
    """The stereo field, the input and output meters, mute, the bypass and the latency."""

    def __init__(self, console: Console) -> None:
        super().__init__()
        self._console, self.details = console, False  # whether the preset's stages are shown
        self.mute = Button(
            "Mute",
            console.set_muted,
            tip="Silence the mix, in a call too",
            key="M",
            role="record",
            latching=True,
        )
        self.meters = Meter("Input", "dim"), Meter("Output", "text")
        self.bypass = Button(
            "Bypass",
            console.set_bypassed,
            tip="Hear the input as it came, at the same delay",
            key="B",
            latching=True,
        )
        self.latency = Choice("Latency", console.set_latency)
        self.latency.setFixedWidth(78)
        self._about, self.field = About(), Field()
        self.meters[1].show_scale(True)
        lines = QGridLayout()
        for line, (text, meter) in enumerate(zip(("IN", "OUT"), self.meters, strict=True)):
            caption = Label(text, "caption")
            caption.setFixedSize(28, 14)
            lines.addWidget(caption, line, 0, Qt.AlignTop)
            lines.addWidget(meter, line, 1)
        controls = row(
            self.mute, self.bypass, STRETCH, Label("LATENCY", "caption"), self.latency, spacing=4
        )
        layout = column(self._about, self.field, lines, controls, spacing=4)
        layout.setStretch(0, 1)
        fill(self, layout, 12, 8)
        self.setFixedWidth(WIDTH)

    def show_mix(self) -> None:
        self.mute.setChecked(self._console.muted)
        self.bypass.setChecked(self._console.bypassed)

    def show_preset(self) -> None:
        preset = self._console.preset
        latency_ms = preset.settings.latency_ms
        choices = sorted({latency_ms, *_LATENCIES_MS, *[METHOD_LATENCY_MS] * bool(preset.method)})
        self.latency.offer({each: f"{each:g} ms" for each in choices}, latency_ms)
        self.latency.setEnabled(not preset.fixed_latency)
        fixed, free = "This preset's network has one latency", "More latency separates better"
        self.latency.setToolTip(plain_tip(fixed if preset.fixed_latency else free))
        self._about.show_preset(self._console.title, preset, self.details)
        self.field.show_positions({})
