"""All that talks to a PulseAudio server, or to PipeWire's stand-in for one."""

import os
import re
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from rtsep.errors import DeviceError

Side = Literal["source", "sink"]
STREAMS_OF: dict[Side, str] = {"source": "source-output", "sink": "sink-input"}
_PATIENCE_SECONDS = 5


class ServerStream(NamedTuple):
    number: str
    device: str
    application: str
    process: int


def _start_pactl(*arguments: str) -> subprocess.Popen[str]:
    try:
        return subprocess.Popen(
            ["pactl", *arguments],
            env=os.environ | {"LC_ALL": "C"},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            errors="replace",
            start_new_session=True,  # Ctrl-C is for rtsep, which then has cleaning up to do
        )
    except FileNotFoundError:
        raise DeviceError(
            "The virtual microphone needs pactl; "
            "on Debian or Ubuntu: sudo apt install pulseaudio-utils"
        ) from None


def pactl(*arguments: str) -> str:
    with _start_pactl(*arguments) as process:
        try:
            output, complaint = process.communicate(timeout=_PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            output, complaint = "", "no answer"
    if process.returncode:
        cause = complaint.strip().partition("\n")[0]
        raise DeviceError(
            f"The sound server refused {arguments[0]} ({cause}); "
            "is PulseAudio or pipewire-pulse running?"
        )
    return output.strip()


def table(what: str) -> list[list[str]]:
    """A row for each of the "modules", "sources" or "sinks": its number, its name, and more."""
    return [line.split("\t") for line in pactl("list", "short", what).splitlines() if "\t" in line]


def streams(side: Side) -> list[ServerStream]:
    """What records from the sources, or plays into the sinks."""
    # The JSON of pactl 16 breaks on any name that is not ASCII.
    pattern = (
        rf'#(\d+).*?\n\t{side.title()}: (\d+)(?=.*?\n\t\tapplication\.name = "(.*?)")'
        r'(?:.*?\n\t\tapplication\.process\.id = "(\d+)")?'
    )
    blocks = pactl("list", f"{STREAMS_OF[side]}s").split("\n\n")
    names = {number: name for number, name, *_ in table(f"{side}s")}
    matches = filter(None, (re.search(pattern, block, re.DOTALL) for block in blocks))
    return [ServerStream(x[1], names[x[2]], x[3], int(x[4] or 0)) for x in matches if x[2] in names]


@contextmanager
def subscribed(on_event: Callable[[str], None]) -> Iterator[None]:
    """Another thread passes on each line such as "Event 'remove' on source #3"."""

    def listen() -> None:
        for event in process.stdout or ():
            on_event(event)

    with _start_pactl("subscribe") as process:
        listener = threading.Thread(target=listen, name="rtsep server events", daemon=True)
        listener.start()
        try:
            yield
        finally:
            process.kill()
            listener.join()


@contextmanager
def connecting(application: str, devices: dict[Side, str]) -> Iterator[None]:
    """Streams that open in here have that name and go to those devices."""
    changes = {f"PULSE_{side.upper()}": name for side, name in devices.items()}
    # Asked like this, PipeWire never moves a stream. PulseAudio takes no notice.
    changes["PULSE_PROP_OVERRIDE"] = f"application.name='{application}' node.dont-reconnect=true"
    previous = {name: os.environ[name] for name in changes if name in os.environ}
    os.environ.update(changes)
    try:
        yield
    finally:
        for name in changes:
            del os.environ[name]
        os.environ.update(previous)
