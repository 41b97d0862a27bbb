"""The preset and its mix: what the strips show, and what a running controller is told."""

import math
from dataclasses import replace
from pathlib import Path

from PyQt5.QtCore import QObject, pyqtSignal

from rtsep import limits
from rtsep.engine.mixer import Faders
from rtsep.engine.spatial import check_channels
from rtsep.errors import ParameterError, RtsepError
from rtsep.gui.state.settings import Mix, WindowSettings
from rtsep.gui.state.tasks import demo_preset_path
from rtsep.hosts.controller import Controller
from rtsep.preset.library import method_preset, named_presets, read_preset
from rtsep.preset.model import Preset

DEFAULT_PRESET, DEMO_PRESET, SONG_PRESET = "speech", "demo trio", "vocals"
METHODS = {
    f"{sources} by position ({method})": (method, sources)
    for method, sources in (("auxiva", 2), ("duet", 2), ("duet", 3), ("duet", 4))
}
_METHOD_TITLES = {
    name: "2 talkers at two microphones" if method == "auxiva" else f"{sources} by place in stereo"
    for name, (method, sources) in METHODS.items()
}


def catalogue() -> dict[str, Path]:
    demo = {DEMO_PRESET: demo_preset_path()} if demo_preset_path().exists() else {}
    return demo | named_presets()


class Console(QObject):
    """`name` is one in the catalogue, one of `METHODS` or a path."""

    preset_changed = pyqtSignal()
    mix_changed = pyqtSignal()

    def __init__(self, parent: QObject, settings: WindowSettings) -> None:
        super().__init__(parent)
        self._settings, self.bypassed, self.muted = settings, False, False
        self._controller: Controller | None = None
        try:
            self._adopt(settings.preset or DEFAULT_PRESET)
        except RtsepError:
            self._adopt(DEFAULT_PRESET)

    @property
    def title(self) -> str:
        if not self.path:
            return _METHOD_TITLES[self.name]
        return self.name if self.name in catalogue() else self.path.stem

    def titles(self) -> dict[str, str]:
        """Of all that there is to choose from, by name."""
        return {name: name for name in catalogue()} | _METHOD_TITLES | {self.name: self.title}

    @property
    def faders(self) -> Faders:
        return self._mix.faders

    @property
    def audible_faders(self) -> Faders:
        """The stems sum to the delayed input, so a bypass is every fader at 0 dB."""
        if self.muted:
            return Faders({}, muted=set(self.preset.sources))
        return Faders({}) if self.bypassed else self.faders

    @property
    def as_heard(self) -> Preset:
        """The preset, starting where the faders, mutes and solos have it."""
        gains = self.faders.gains(self.preset.sources).tolist()
        gains_db = (round(20 * math.log10(x), 2) if x else limits.SILENT_DB for x in gains)
        return replace(self.preset, faders_db=tuple(gains_db))

    def _adopt(self, name: str) -> None:
        path = None if name in METHODS else catalogue().get(name, Path(name))
        preset = read_preset(path) if path else method_preset(*METHODS[name])
        if self._controller:
            check_channels(preset, self._controller.channels)
        mix = self._settings.mixes.get(name, Mix(Faders.of(preset)))
        try:
            mix.faders.gains(preset.sources)
            preset = preset.with_latency(mix.latency_ms)
        except ParameterError:  # the file has changed since
            mix = Mix(Faders.of(preset))
        self.name, self.path, self.preset, self._mix = name, path, preset, mix

    def load(self, name: str) -> None:
        """A bad preset raises, and changes nothing."""
        self._adopt(name)
        self._settings.preset = name
        self._send_preset()

    def save(self, path: Path) -> None:
        """The faders' positions become the ones that the preset starts with."""
        gains_db = tuple(self.faders.gains_db.get(name, 0.0) for name in self.preset.sources)
        replace(self.preset, faders_db=gains_db).save(path)
        self.load_new(path)

    def load_new(self, path: Path) -> None:
        """One just written, to which an earlier mix of that name does not apply."""
        name = path.stem if catalogue().get(path.stem) == path else str(path)
        self._settings.mixes.pop(name, None)
        self.load(name)

    def attach(self, controller: Controller | None) -> None:
        """The controller was built a moment ago, and the user may have moved on since."""
        self._controller = controller
        if controller and controller.preset is not self.preset:
            controller.set_preset(self.preset, self.audible_faders)
        elif controller:
            controller.set_faders(self.audible_faders)

    def set_latency(self, latency_ms: float) -> None:
        self.preset = self.preset.with_latency(latency_ms)
        self._remember(Mix(self.faders, latency_ms))
        self._send_preset()

    def set_gain(self, source: str, gain_db: float) -> None:
        self._set_faders(replace(self.faders, gains_db=self.faders.gains_db | {source: gain_db}))

    def toggle_mute(self, source: str) -> None:
        self._set_faders(replace(self.faders, muted=self.faders.muted ^ {source}))

    def toggle_solo(self, source: str) -> None:
        self._set_faders(replace(self.faders, soloed=self.faders.soloed ^ {source}))

    def set_bypassed(self, bypassed: bool) -> None:
        self.bypassed = bypassed
        self._set_faders(self.faders)

    def set_muted(self, muted: bool) -> None:
        self.muted = muted
        self._set_faders(self.faders)

    def reset_mix(self) -> None:
        self._set_faders(Faders.of(self.preset))

    def _remember(self, mix: Mix) -> None:
        self._mix = self._settings.mixes[self.name] = mix

    def _set_faders(self, faders: Faders) -> None:
        self._remember(Mix(faders, self._mix.latency_ms))
        self.attach(self._controller)
        self.mix_changed.emit()

    def _send_preset(self) -> None:
        self.attach(self._controller)
        self.preset_changed.emit()
        self.mix_changed.emit()
