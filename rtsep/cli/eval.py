"""`rtsep eval`."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rtsep.cli.options import PATH, chosen_options, force_option, json_option, tuning_options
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
    from rtsep.evaluation.evaluate import Approach
    from rtsep.evaluation.results import Group, Results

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
@click.option(
    "-p",
    "--preset",
    "presets",
    multiple=True,
    metavar="PRESET",
    help="A name from `rtsep presets`, or a file. Repeat it to compare.",
)
@click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME",
    help="A name from `rtsep methods`. It may be repeated too.",
)
@tuning_options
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
    presets: tuple[str, ...],
    methods: tuple[str, ...],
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
    """Score presets or methods against true stems, side by side.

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
    from rtsep.output import check_not_input, replacing

    plan = Plan(_approaches(presets, methods, **choices), maps, speech, seconds)
    locations = find_cases(folder)
    inputs = [*map(Path, presets), *(path for each in locations for path in each.files)]
    check_not_input(filter(None, (html, csv)), inputs)
    results = Results(_describe(presets, methods, seconds=seconds, **choices), [*plan.approaches])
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


def _approaches(
    presets: Sequence[str], methods: Sequence[str], **choices: Any
) -> "dict[str, Approach]":
    """By the name of their rows."""
    from rtsep.evaluation.results import IDEAL, MIXTURE, RESULT
    from rtsep.output import file_names

    # Where both kinds are compared, each takes the options that are meant for it.
    for_presets = choices | {"sources": None} if methods else choices
    for_methods = choices | {"filter": None} if presets else choices
    chosen: list[Approach] = [chosen_options(x, method=None, **for_presets) for x in presets]
    chosen += [chosen_options(None, method=x, **for_methods) for x in methods]
    if len(chosen) < 2:
        return {RESULT: chosen[0] if chosen else _for_any_preset(method=None, **choices)}
    distinct = file_names([MIXTURE, IDEAL, "truth", *map(_short_name, presets), *methods])
    return dict(zip(distinct[-len(chosen) :], chosen, strict=True))


def _short_name(preset: str) -> str:
    return Path(preset).name.removesuffix(".rtsep")


def _for_any_preset(**choices: Any) -> "Approach":
    """A wrong option is refused now, and not after each case has been learned."""
    from rtsep.offline.options import choose
    from rtsep.preset.library import method_preset

    if choices["sources"] is not None:
        raise ParameterError("--sources is for a method; a case's teach/ sets its sources.")
    choose(method_preset("duet"), **choices)  # a stand-in that has nothing to load
    return lambda taught: choose(taught, **choices)


def _describe(presets: Sequence[str], methods: Sequence[str], **choices: object) -> str:
    """Such as `Preset vocals (wiener filter)`, with no path of this machine."""
    names = [f"preset {_short_name(x)}" for x in presets] + [f"method {x}" for x in methods]
    what = " against ".join(names) or "taught presets"
    what = what[0].upper() + what[1:]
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
    from rtsep.evaluation.results import counted, grouped

    lines = group.summary()
    labels, systems = ["Source"], ["System"]
    for source, own in grouped(lines, lambda line: line.source).items():
        count = own[0].count
        fewer = f"({counted(count, 'case')})" if source and count < len(group.cases) else ""
        labels += [source or "(all)", fewer, *[""] * (len(own) - 2)]
        systems += [x.system if x.count == count else f"{x.system} ({x.count})" for x in own]
    yield labels
    yield systems
    for name in group.measures:
        values = ((line.median if median else line.mean).get(name) for line in lines)
        cells = [MEASURES[name].label, *(written(value, name) for value in values)]
        yield [cell.rjust(max(map(len, cells))) for cell in cells]
