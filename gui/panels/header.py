"""The top of the window, in the signal's order: input, preset, output."""

from pathlib import Path

from PyQt5.QtCore import QSize
from PyQt5.QtWidgets import QFrame, QLayout, QWidget

from rtsep.gui.panels.menu import Menu
from rtsep.gui.state.call import CallState, call_state
from rtsep.gui.state.choices import DEMO
from rtsep.gui.state.devices import Side
from rtsep.gui.state.session import Session
from rtsep.gui.state.settings import Input
from rtsep.gui.widgets.controls import Button, Choice, Label, restyle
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
        self._call = Label(role="caption")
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
            column(self._call, row(self.virtual_mic, more, spacing=3), spacing=2),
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

    def show_call(self, state: CallState) -> None:
        is_amiss = state.word not in ("on", "off")
        self._call.say(f"FOR CALLS · {state.word.upper()}", "caution" if is_amiss else "caption")
        restyle(self.virtual_mic, "role", "caution" if is_amiss else "")
        self.virtual_mic.setChecked(self._session.virtual_mic.on)

    def _labels(self, side: Side, chosen: str) -> dict[str, str]:
        """Of the devices there are, and of the chosen one even if it is not there."""
        labels = side.labels(chosen)
        if chosen and chosen not in labels:
            missing = " (not connected)" if self._session.devices.scanned else ""
            labels[chosen] = self._session.choices.name_of(chosen) + missing
        return labels

    def _refresh(self) -> None:
        session, devices, chosen = self._session, self._session.devices, self._session.input
        labels = self._labels(devices.inputs, chosen.name if chosen.kind == "device" else "")
        inputs = {Input("device", key): label for key, label in labels.items()}
        if chosen.kind == "file":
            inputs[chosen] = Path(chosen.name).name
        self.input.offer({**inputs, DEMO: "Demo piece", _BROWSE: "Open a file…"}, chosen)
        self._refresh_channels()

        presets = session.console.titles()
        self.preset.offer({**presets, _BROWSE: "Load a preset…"}, session.console.name)

        output = session.choices.output
        outputs = self._labels(devices.outputs, output)
        self.output.offer(outputs if output else {"": "None"} | outputs, output)
        self.monitor.setEnabled(output in devices.outputs.devices or session.monitoring)
        self.monitor.setChecked(session.monitoring)
        self.show_call(call_state(session))

    def _refresh_channels(self) -> None:
        """An interface often has its one microphone on one of several channels."""
        session = self._session
        device = session.devices.inputs.devices.get(session.input.name)
        count = device.inputs if device else 0
        pairs = [(first, first + 1) for first in range(1, count, 2)]
        chosen = session.settings.input_channels or (1, 2)
        choices = [*pairs, *((channel,) for channel in range(1, count + 1)), chosen]
        self.channels.offer({each: "+".join(map(str, each)) for each in choices}, chosen)
        self.channels.setVisible(count > 1)
