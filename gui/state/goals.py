"""What people come for, each in one step."""

from pathlib import Path

from rtsep.gui.state.console import DEFAULT_PRESET, SONG_PRESET
from rtsep.gui.state.session import Session


def _load_afresh(session: Session, preset: str) -> None:
    session.console.set_bypassed(False)
    session.console.set_muted(False)
    session.load_preset(preset)


def clean_microphone(session: Session) -> None:
    session.set_input(session.choices.real_microphone)
    _load_afresh(session, DEFAULT_PRESET)
    session.console.reset_mix()  # the noise may have been turned up since
    session.set_virtual_mic(True)


def split_song(session: Session, path: Path) -> None:
    def listen() -> None:
        _load_afresh(session, SONG_PRESET)
        session.set_monitoring(bool(session.choices.output))

    session.play_file(path, then=listen)
