"""`rtsep eval`."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rtsep.cli.options import PATH, chosen_options, force_option, json_option, separation_options
from rtsep.cli.terminal import (
    announce_compiling,
    complain,
    note,
    print_json,
    print_table,
    progress_bar,
    say,
)
from rtsep.errors import ParameterError

if TYPE_CHECKING:
    from rtsep.evaluation.results import Group, Results
    from rtsep.offline.options import SeparationOptions
    from rtsep.preset.model import Preset

_EXTRA = ("fast_bss_eval", "jinja2", "pesq", "PIL", "pystoi")
_DETAILS = {
    "sources": "{} sources",
    "filter": "{} filter",
    "live": "live",
    "latency_ms": "live at {:g} ms",
    "seconds": "middle {:g} s",
}


@click.command("eval")
@click.argument("folder", type=PATH, metavar="DIR")
@separation_options
@click.option(
    "--map",
    "maps",
    multiple=True,
    metavar="RESULT=TRUTH",
    help="Pair stems whose names differ; + merges them, as in other=guitar+piano.",
)
@click.option("--speech", multiple=True, metavar="NAME", help="Give this stem PESQ and STOI too.")
@click.option(
    "--seconds", type=float, metavar="N", help="Score only this much from each case's middle."
)
@click.option("--median", is_flag=True, help="Show medians over the cases in place of means.")
@click.option("--html", type=PATH, metavar="FILE", help="Write a report with plots and players.")
@click.option("--csv", type=PATH, metavar="FILE", help="Write every case's scores.")
@force_option
@json_option
def eval_command(
    folder: Path,
    maps: tuple[str, ...],
    speech: tuple[str, ...],
    seconds: float | None,
    median: bool,
    html: Path | None,
    csv: Path | None,
    force: bool,
    as_json: bool,
    **choices: Any,
) -> None:
    """Score a preset or a method against true stems.

    DIR is a case, a set of cases or a folder of sets, such as MUSDB18-HQ or DSD100. A case is a
    folder with a file for each stem. With neither -p nor --method, each case is first learned
    from the examples in its teach/.
    """
    if not all(map(find_spec, _EXTRA)):
        raise ParameterError(
            'Scoring needs the eval extra; in rtsep\'s folder, run: pip install ".[eval]"'
        )
    if html and csv and os.path.abspath(html) == os.path.abspath(csv):
        raise ParameterError("--html and --csv name the same file; give each its own.")
    from rtsep.evaluation.evaluate import Plan, evaluate, expected_seconds
    from rtsep.evaluation.excerpts import Gallery
    from rtsep.evaluation.layouts import find_cases
    from rtsep.evaluation.report import html_report
    from rtsep.evaluation.results import Results, counted, some_of
    from rtsep.output import replacing

    taught = choices["preset"] is None and choices["method"] is None
    options = _for_any_preset(**choices) if taught else chosen_options(**choices)
    plan, locations = Plan(options, maps, speech, seconds), find_cases(folder)
    results = Results(_describe(seconds=seconds, **choices))
    gallery = Gallery(len({location.set for location in locations}))
    announce_compiling()
    with ExitStack() as stack:
        files = {x: stack.enter_context(replacing(x, force=force)) for x in (html, csv) if x}
        for file in files.values():
            file.touch()  # so that an hour's work does not end at a folder that refuses it
        if minutes := round(expected_seconds(locations, plan) / 60):
            note(f"This will take about {counted(minutes, 'minute')}. Ctrl-C keeps what is done.")
        status = 0
        try:
            with progress_bar() as bar:
                evaluate(locations, plan, results, bar, gallery.offer if html else None)
        except KeyboardInterrupt:
            if not results.rows:
                raise
            status = 130
        for text, cases in results.skipped.items():
            complain(f"Did not score {some_of(cases)}: {text}")
        if not results.rows:
            raise click.exceptions.Exit(1)
        if csv:
            files[csv].write_bytes(results.as_csv())
        if html:
            files[html].write_bytes(
                html_report(results, gallery, Path(os.path.abspath(folder)).name)
            )
    if as_json:
        print_json(results.as_json())
    else:
        _print_summary(results, median)
    if files:
        note(f"Wrote {' and '.join(map(str, files))}")
    raise click.exceptions.Exit(status or bool(results.skipped))


def _for_any_preset(preset: None, **choices: Any) -> "Callable[[Preset], SeparationOptions]":
    """A wrong option is refused now, and not after each case has been learned."""
    from rtsep.offline.options import choose
    from rtsep.preset.library import method_preset

    if choices["sources"] is not None:
        raise ParameterError("--sources is for a method; a case's teach/ sets its sources.")
    choose(method_preset("duet"), **choices)  # a stand-in that has nothing to load
    return lambda taught: choose(taught, **choices)


def _describe(preset: str | None, method: str | None, **choices: object) -> str:
    """Such as `Preset vocals (wiener filter)`, with no path of this machine."""
    what = f"Method {method}" if method else "Taught presets"
    if preset:
        what = f"Preset {Path(preset).name.removesuffix('.rtsep')}"
    details = [text.format(choices[name]) for name, text in _DETAILS.items() if choices[name]]
    return f"{what} ({', '.join(details)})" if details else what


def _print_summary(results: "Results", median: bool) -> None:
    from rtsep.evaluation.results import some_of

    say(results.approach)
    for group in results.groups:
        click.echo()
        say(f"{group.set}: {'medians' if median else 'means'} of {group.title}")
        headers, *rows = zip(*_columns(group, median), strict=True)
        print_table(headers, rows)
    if results.notes:
        click.echo()
    for text, cases in results.notes.items():
        say(f"{some_of(cases)}: {text}")


def _columns(group: "Group", median: bool) -> Iterator[list[str]]:
    from rtsep.evaluation.measures import MEASURES, written
    from rtsep.evaluation.results import counted

    lines, labels = group.summary(), ["Source"]
    for line in lines[::3]:  # each source has a line for each system
        fewer = line.source and line.count < len(group.cases)
        labels += [line.source or "(all)", f"({counted(line.count, 'case')})" if fewer else "", ""]
    yield labels
    yield ["System", *(line.system for line in lines)]
    for name in group.measures:
        values = ((line.median if median else line.mean).get(name) for line in lines)
        cells = [MEASURES[name].label, *(written(value, name) for value in values)]
        yield [cell.rjust(max(map(len, cells))) for cell in cells]
