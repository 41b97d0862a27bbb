"""A launch agent, which launchd runs at login."""

import plistlib
import sys
from pathlib import Path

from rtsep.output import replacing

_LABEL = "org.rtsep.microphone"


def _agent() -> Path:
    return Path.home() / "Library/LaunchAgents" / f"{_LABEL}.plist"


def place() -> str:
    return str(_agent())


def is_on() -> bool:
    return _agent().exists()


def turn_on(window_arguments: list[str]) -> None:
    agent = {
        "Label": _LABEL,
        "ProgramArguments": [sys.executable, *window_arguments, "--hidden"],
        "RunAtLoad": True,
        "LimitLoadToSessionType": "Aqua",
        "ProcessType": "Interactive",  # any other kind is throttled
    }
    with replacing(_agent(), force=True) as temporary:
        temporary.write_bytes(plistlib.dumps(agent))
        temporary.chmod(0o644)  # launchd refuses an agent that others may write


def turn_off() -> None:
    _agent().unlink(missing_ok=True)
