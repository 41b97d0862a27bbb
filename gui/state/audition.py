"""Playing an example back, beside whatever the session is doing."""

from contextlib import ExitStack
from pathlib import Path

import numpy as np

from rtsep.engine.mixer import Faders
from rtsep.gui.state.session import Session
from rtsep.hosts.devices.device import not_connected
from rtsep.hosts.player import Player
from rtsep.hosts.tracks import MemoryTrack

_LONGEST_SECONDS = 20
_SILENCE_SECONDS = 3  # after the sound: a player loops, so it is stopped in here


class Audition:
    """Plays what `learn` would hear of some examples, once, on the chosen output."""

    def __init__(self, session: Session) -> None:
        self._session, self._open = session, ExitStack()  # the worker's
        self._player: Player | None = None
        self.playing = False

    def start(self, examples: list[str]) -> None:
        session, preset = self._session, self._session.console.preset
        output, paths = session.choices.output, [Path(x) for x in examples]
        sink, name = session.devices.outputs.devices.get(output), session.choices.name_of(output)

        def play() -> Player:
            from rtsep.learning.examples import gather  # which a hidden window never needs

            self._open.close()
            if not sink:
                raise not_connected(name)
            sounds, rate = gather({"this card": paths}, None)
            sound = sounds["this card"][: _LONGEST_SECONDS * rate]
            audio = np.pad(sound, (0, _SILENCE_SECONDS * rate))[:, None].repeat(2, axis=1)
            # With every fader at 0 dB, any preset's mix is its input.
            return self._open.enter_context(
                Player(preset, MemoryTrack(audio, rate), sink, Faders({}))
            )

        self.playing, self._player = True, None
        session.worker.submit(play, self._adopt, self._fail)

    def _adopt(self, player: Player) -> None:
        self._player = player if self.playing else None

    def _fail(self, error: Exception) -> None:
        self.stop()
        self._session.failed.emit(error)

    def tick(self) -> None:
        if not (player := self._player):
            return
        if player.failure:
            self._fail(player.failure)
        elif player.position_seconds > float(player.track.seconds or 0) - _SILENCE_SECONDS + 0.2:
            self.stop()

    def stop(self) -> None:
        if self.playing:
            self.playing, self._player = False, None
            self._session.worker.submit(self._open.close, lambda _: None, self._session.failed.emit)
