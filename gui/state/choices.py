"""Which input and output are chosen, and the presets that go with some inputs."""

from contextlib import suppress

from rtsep.errors import RtsepError
from rtsep.gui.state.console import DEFAULT_PRESET, DEMO_PRESET, SONG_PRESET, Console, catalogue
from rtsep.gui.state.devices import Devices
from rtsep.gui.state.settings import Input, Microphone, WindowSettings
from rtsep.hosts.devices.portaudio import ALSA_PLUGINS

DEMO, _DEFAULT = Input("demo"), Input("device", "default")


class Choices:
    """Until the user chooses or starts, the input and the output are the system's defaults."""

    def __init__(self, settings: WindowSettings, devices: Devices, console: Console) -> None:
        self._settings, self._devices, self._console = settings, devices, console
        self._preset_before_demo = DEFAULT_PRESET

    @property
    def input(self) -> Input:
        chosen, inputs = self._settings.input, self._devices.inputs
        if not chosen and self._devices.scanned:
            return Input("device", inputs.default) if inputs.default else DEMO
        chosen = chosen or _DEFAULT
        return Input("device", inputs.resolve(chosen.name)) if chosen.kind == "device" else chosen

    @property
    def output(self) -> str:
        outputs = self._devices.outputs
        return outputs.resolve(self._settings.output) or outputs.default

    @property
    def microphone(self) -> Input:
        """The input if it is a device, or else the last that was."""
        if self.input.kind == "device":
            return self.input
        last = self._settings.microphone
        return Input("device", last.id) if last else self._default

    @property
    def real_microphone(self) -> Input:
        """Never an output's monitor, unless that is the system's default."""
        device = self._devices.inputs.devices.get(self.microphone.name)
        return self._default if device and device.monitor_of else self.microphone

    @property
    def _default(self) -> Input:
        return Input("device", self._devices.inputs.default or _DEFAULT.name)

    def name_of(self, device_id: str) -> str:
        """Also of one that is unplugged."""
        unnamed = "The default device" if device_id in ALSA_PLUGINS else device_id
        return self._settings.device_names.get(device_id, unnamed)

    def pin(self, *, output: bool) -> None:
        """A default may change, and then neither a microphone nor headphones may be replaced."""
        settings, devices = self._settings, self._devices
        settings.input = self.input
        if output:
            settings.output = self.output
        for side, key in ((devices.inputs, self.input.name), (devices.outputs, settings.output)):
            if key in side.devices:
                settings.device_names[key] = side.labels(key)[key]

    def set_input(self, chosen: Input, *, for_calls: bool) -> None:
        """Back on a device, a call must not get the preset that was meant for a piece of music."""
        settings, before = self._settings, self.input
        if before.kind == "device":
            settings.microphone = Microphone(
                before.name, settings.input_channels, self._console.name
            )
        settings.input, settings.input_channels = chosen, ()
        if chosen.kind == "device" and before.kind != "device":
            last = settings.microphone or Microphone("", (), DEFAULT_PRESET)
            if last.id == chosen.name:
                settings.input_channels = last.channels
            if for_calls or self._console.name == SONG_PRESET:
                self._load_or_default(last.preset)
        self.suit_preset_to_demo()

    def suit_preset_to_demo(self) -> None:
        """The demo piece brings its own preset, and takes it away again."""
        name = self._console.name
        if self.input != DEMO and name == DEMO_PRESET:
            self._load_or_default(self._preset_before_demo)
        elif self.input == DEMO and name != DEMO_PRESET and DEMO_PRESET in catalogue():
            self._preset_before_demo = name
            self._load_or_default(DEMO_PRESET)

    def _load_or_default(self, name: str) -> None:
        with suppress(RtsepError):
            return self._console.load(name)
        return self._console.load(DEFAULT_PRESET)
