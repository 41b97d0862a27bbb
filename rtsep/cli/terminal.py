"""Output for people and for programs. Names are always text: never markup or escape codes."""

import io
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from rich.console import Console

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


def plain(text: object) -> str:
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], str(text))


def write_any_name() -> None:
    """Windows gives redirected output a code page that lacks most letters, as some locales do."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # without a console there is none
            encoding = "utf-8" if sys.platform == "win32" else None
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


@cache
def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def say(message: object) -> None:
    click.echo(plain(message))


def note(message: str) -> None:
    """On standard error, which keeps standard output for results."""
    console(stderr=True).print(plain(message), soft_wrap=True)


def complain(message: str) -> None:
    note(f"rtsep: {message}")


def print_json(report: object) -> None:
    click.echo(json.dumps(report, indent=2, default=str))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.table import Column, Table

    table = Table(
        *(Column(header, overflow="fold") for header in headers), box=None, pad_edge=False
    )
    for row in rows:
        table.add_row(*map(plain, row))
    console().print(table)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """Yields a function of what is happening and the fraction done."""
    from rich.progress import Progress, TextColumn

    columns = TextColumn("{task.description}", markup=False), *Progress.get_default_columns()[1:]
    terminal = console(stderr=True)
    with Progress(
        *columns, console=terminal, transient=True, disable=not terminal.is_terminal
    ) as bar:
        task = bar.add_task("", total=1)
        yield lambda stage, fraction: bar.update(task, description=plain(stage), completed=fraction)


def announce_compiling() -> None:
    """Each command compiles what it needs, and only the first leaves a line to say so."""
    from rtsep.runtime.cache import CACHE_FOLDER
    from rtsep.runtime.jit import on_first_compile

    def announce() -> None:
        told = CACHE_FOLDER / "announced"
        if not told.exists():
            note("Compiling for this processor. Each command's first run takes a little longer.")
            with suppress(OSError):
                told.touch()
        elif console(stderr=True).is_terminal:  # the next line takes its place
            click.echo("Compiling…\r", sys.__stderr__, nl=False)

    on_first_compile(announce)
