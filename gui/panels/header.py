"""The top of the window, in the signal's order: input, preset, output."""

from pathlib import Path

from PyQt5.QtCore import QSize
from PyQt5.QtWidgets import QFrame, QLayout, QWidget

from rtsep.gui.panels.menu import Menu
from rtsep.gui.state.console import METHODS, catalogue
from rtsep.gui.state.session import DEMO, Session
from rtsep.gui.state.settings import Input
from rtsep.gui.widgets.controls import Button, Choice, Label
from rtsep.gui.widgets.layout import column, fill, row
from rtsep.gui.widgets.theme import icon

_BROWSE = None


def _captioned(caption: str, *controls: QWidget) -> QLayout:
    return column(Label(caption, "caption"), row(*controls, spacing=3), spacing=2)


class Header(QFrame):
    def __init__(self, session: Session, menu: Menu) -> None:
        super().__init__()
        self._session, self._menu = session, menu
        self.input = Choice("Input", self._choose_input)
        self.channels = Choice("Input channels", session.set_input_channels)
        self.preset = Choice("Preset", self._choose_preset)
        self.output = Choice("Output", session.set_output)
        self.monitor = Button(
            "Monitor",
            session.set_monitoring,
            tip="Play the mix. Use headphones: a microphone beside speakers howls",
            key="Ctrl+M",
            latching=True,
        )
        self.virtual_mic = Button(
            "Virtual microphone",
            session.set_virtual_mic,
            tip="Offer the mix to calls and streams as a microphone",
            latching=True,
        )
        more = Button("", lambda: None, name="Menu", role="flat")
        more.setIcon(icon("menu"))
        more.setMenu(menu)
        mark = Label()
        mark.setPixmap(icon("logo").pixmap(QSize(20, 20)))
        self.channels.setFixedWidth(68)
        layout = row(
            row(mark, Label("rtsep", "logo")),
            _captioned("INPUT", self.input, self.channels),
            _captioned("PRESET", self.preset),
            _captioned("OUTPUT · USE HEADPHONES", self.output, self.monitor),
            _captioned("", self.virtual_mic, more),
            spacing=14,
        )
        for place, stretch in enumerate((0, 5, 4, 6)):
            layout.setStretch(place, stretch)
        fill(self, layout, 14, 7)
        session.changed.connect(self._refresh)
        session.console.preset_changed.connect(self._refresh)
        self._refresh()

    def _choose_input(self, chosen: Input | None) -> None:
        self._refresh()  # back to what plays, in case the choice comes to nothing
        if chosen is _BROWSE:
            self._menu.open_audio()
        else:
            self._session.set_input(chosen)

    def _choose_preset(self, name: str | None) -> None:
        self._refresh()
        if name is _BROWSE:
            self._menu.open_preset()
        else:
            self._session.load_preset(name)

    def _refresh(self) -> None:
        session, devices, chosen = self._session, self._session.devices, self._session.input
        inputs = {Input("device", name): name for name in devices.inputs}
        missing = " (not connected)" * session.scanned
        if chosen.kind == "file":
            inputs[chosen] = Path(chosen.name).name
        elif chosen.kind == "device":
            inputs.setdefault(chosen, chosen.name + missing)
        self.input.offer({**inputs, DEMO: "Demo piece", _BROWSE: "Open a file…"}, chosen)
        self._refresh_channels()

        current = session.console.name
        presets = {name: name for name in (*catalogue(), *METHODS)}
        presets.setdefault(current, session.console.title)
        self.preset.offer({**presets, _BROWSE: "Load a preset…"}, current)

        outputs = {name: name for name in devices.outputs}
        outputs.setdefault(session.output, session.output + missing if session.output else "None")
        self.output.offer(outputs, session.output)
        self.monitor.setEnabled(bool(devices.outputs) or session.monitoring)
        self.monitor.setChecked(session.monitoring)
        self.virtual_mic.setEnabled(chosen.kind == "device")
        self.virtual_mic.setChecked(session.virtual_mic)

    def _refresh_channels(self) -> None:
        """An interface often has its one microphone on one of several channels."""
        session = self._session
        device = session.devices.inputs.get(session.input.name)
        count = device.inputs if device else 0
        pairs = [(first, first + 1) for first in range(1, count, 2)]
        chosen = session.settings.input_channels or (1, 2)
        choices = [*pairs, *((channel,) for channel in range(1, count + 1)), chosen]
        self.channels.offer({each: "+".join(map(str, each)) for each in choices}, chosen)
        self.channels.setVisible(count > 1)
