"""The terminal's view of a live stream."""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

import rich.live
from rich.bar import Bar
from rich.console import Group
from rich.table import Column, Table

from rtsep.cli.streaming import warn_once
from rtsep.cli.terminal import complain, console, note, plain
from rtsep.engine.meters import Level
from rtsep.engine.positions import Position
from rtsep.hosts.live import Live
from rtsep.hosts.status import Status

_REFRESH_SECONDS = 1 / 15
_RANGE_DB = 72
_COLOURS = ("#e69f00", "#56b4e9", "#009e73", "#f0e442", "#0072b2", "#d55e00", "#cc79a7", "#bbbbbb")


def introduction(session: Live) -> str:
    route, controller = session.route, session.controller
    parts = [f"Listening to {route.source.name} at {controller.sample_rate} Hz"]
    if route.sink and route.stems_out:
        parts.append(f"playing {', then '.join(controller.preset.sources)} on {route.sink.name}")
    elif route.sink:
        parts.append(f"playing on {route.sink.name}")
    if route.virtual_mic:
        parts.append(f"offering the microphone {route.virtual_mic.name!r}")
    if len(parts) == 1:
        parts.append("not playing (-o plays the mix)")
    return f"{', '.join(parts)}. Ctrl-C stops."


def summary(status: Status) -> str:
    return (
        f"{status.seconds:.1f} s | latency {status.algorithmic_latency_ms:.1f} ms"
        f" + {status.device_latency_ms:.1f} ms device | load {status.load:.0%}"
        f" | {status.dropouts} dropouts, {1000 * status.lost_seconds:.0f} ms lost"
    )


def _side(position: Position | None) -> str:
    if not position:
        return ""
    percent = round(100 * position.pan)
    return f"{'L' if percent < 0 else 'R' if percent else 'C'} {abs(percent):3}"


def _view(session: Live, status: Status) -> Group:
    name = Column(no_wrap=True, overflow="ellipsis", max_width=24)
    table = Table.grid(name, Column(ratio=1), Column(no_wrap=True), padding=(0, 1), expand=True)

    def add(name: str, level: Level, colour: str, side: str = "") -> None:
        bar = Bar(_RANGE_DB, 0, _RANGE_DB + level.rms_dbfs, color=colour)
        clip = "CLIP" if level.peak_dbfs > -0.5 and level.clips else "    "
        figures = f"{level.rms_dbfs:6.1f} dBFS, peak {level.peak_dbfs:6.1f} {clip}"
        table.add_row(plain(name), bar, f"{figures} {side}")

    input_level, output_level = session.controller.input_and_output_levels()
    positions = session.controller.source_positions()
    add("(input)", input_level, "grey50")
    for (source, level), colour in zip(
        session.controller.source_levels().items(), _COLOURS, strict=False
    ):
        add(source, level, colour, _side(positions[source]))
    add("(mix)", output_level, "grey50")
    return Group(table, summary(status))


@contextmanager
def stop_signals() -> Iterator[list[int]]:
    """Yields a list that Ctrl-C, SIGTERM or a closed terminal add to, interrupting nothing."""
    received: list[int] = []
    numbers = [getattr(signal, x) for x in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, x)]
    previous = {number: signal.getsignal(number) for number in numbers}
    for number in numbers:
        if number == signal.SIGINT or previous[number] != signal.SIG_IGN:  # nohup is respected
            signal.signal(number, lambda number, _: received.append(number))
    try:
        yield received
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


class _News:
    """A line for each thing that happens to the stream."""

    def __init__(self) -> None:
        self._waiting, self._growth_ms = False, 0.0

    def tell(self, session: Live, status: Status) -> None:
        warn_once(session.hindrance())
        outage = session.outage
        if outage and not self._waiting:
            complain(f"{outage} rtsep goes on when it is back.")
        elif self._waiting and not outage:
            note("It is back.")
        if status.buffer_growth_ms > self._growth_ms:
            note(
                f"After a dropout the buffer grew: the device latency is now "
                f"{status.device_latency_ms:.0f} ms. A larger --block starts with more."
            )
        self._waiting, self._growth_ms = bool(outage), status.buffer_growth_ms


def watch(session: Live, seconds: float | None, stop: list[int]) -> Status:
    """Show meters until the time is up, `stop` fills or the stream fails."""
    terminal, news = console(stderr=True), _News()
    with rich.live.Live(console=terminal, auto_refresh=False, transient=True) as screen:
        while True:
            status = session.status()
            news.tell(session, status)
            if stop or session.failure or (seconds and status.seconds >= seconds):
                return status
            if terminal.is_terminal:
                screen.update(_view(session, status), refresh=True)
            time.sleep(_REFRESH_SECONDS)
