"""`rtsep learn`."""

import os
from dataclasses import replace
from pathlib import Path

import click

from rtsep.cli.options import force_option, json_option, latency_option
from rtsep.cli.terminal import announce_compiling, print_json, print_table, progress_bar, say


def _parse_examples(arguments: tuple[str, ...]) -> dict[str, list[str]]:
    """A name collects its paths when it is repeated, or followed by more: `dog=a.wav b.wav`."""
    examples: dict[str, list[str]] = {}
    name = None
    for argument in arguments:
        path = argument
        if "=" in argument and not (name and os.path.exists(argument)):
            name, path = argument.split("=", 1)
        if not name or not path:
            raise click.UsageError(
                f"Write each example as NAME=PATH, not {argument!r}; a mixture needs --discover N."
            )
        examples.setdefault(name, []).append(path)
    return examples


@click.command()
@click.argument("examples", nargs=-1, required=True, metavar="[NAME=]PATH...")
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="FILE",
    help="A file, or a bare name to save in your library.",
)
@click.option(
    "--discover",
    "count",
    type=int,
    metavar="N",
    help="Find N sources by their timbre, in PATHs where they sound together.",
)
@click.option(
    "--from", "base", metavar="PRESET", help="Teach this preset more, instead of starting anew."
)
@click.option(
    "--refine",
    type=float,
    default=0,
    metavar="SECONDS",
    help="Also train a neural network for this long.",
)
@click.option(
    "--beta",
    type=click.Choice([0, 1, 2]),
    help="The NMF's divergence: Itakura-Saito, Kullback-Leibler (the default) or Euclidean.",
)
@click.option("--sparsity", type=float, help="Favour few active bases, from 0 (the default) to 10.")
@click.option(
    "--credit", "credit_lines", multiple=True, metavar="TEXT", help="Credit the examples' authors."
)
@latency_option
@force_option
@json_option
def learn(
    examples: tuple[str, ...],
    output: str,
    count: int | None,
    base: str | None,
    refine: float,
    beta: int | None,
    sparsity: float | None,
    credit_lines: tuple[str, ...],
    latency_ms: float | None,
    force: bool,
    as_json: bool,
) -> None:
    """Learn a preset from a file or folder of each source alone, or from a mixture.

    \b
    Examples:
      rtsep learn violin=violin.wav dog=barks/ -o practice.rtsep
      rtsep learn fan=fan.wav -o no-fan                  the other source is `rest`
      rtsep learn --from speech noise=keys.wav -o office
      rtsep learn --discover 2 duet.wav -o duet          no examples
    """
    if count is not None and (base is not None or refine):
        raise click.UsageError("--from and --refine need each source alone; leave --discover out.")
    if count is not None and (named := [x for x in examples if "=" in x and not os.path.exists(x)]):
        raise click.UsageError(f"--discover takes a mixture's path with no name, not {named[0]!r}.")
    sources = _parse_examples(examples) if count is None else {}

    import rtsep
    from rtsep.io.decoding import audio_files
    from rtsep.learning.discovering import discover
    from rtsep.output import check_free, check_not_input
    from rtsep.preset.library import destination

    path = destination(output)
    heard = [Path(os.path.expanduser(x)) for each in sources.values() or [examples] for x in each]
    check_not_input([path], (file for each in heard for file in audio_files(each)))
    check_not_input([path], [destination(base)] if base else [])
    check_free([path], force)
    chosen = {"beta": beta, "sparsity": sparsity, "latency_ms": latency_ms}
    changes = {name: value for name, value in chosen.items() if value is not None}
    settings = rtsep.Settings().changed(**changes) if changes else None
    start = None if base is None else rtsep.load_preset(base)
    announce_compiling()
    with progress_bar() as on_progress:
        if count is None:
            preset = rtsep.learn(
                sources,
                base=start,
                refine_seconds=refine,
                settings=settings,
                on_progress=on_progress,
            )
        else:
            preset = discover(examples, sources=count, settings=settings, on_progress=on_progress)
    replace(preset, credits=preset.credits + credit_lines).save(path, force=force)
    if as_json:
        report = {name: getattr(preset, name) for name in ("sources", "stages", "scores_db")}
        print_json({"path": path} | report)
        return
    if rows := [(name, f"{score:+.1f} dB") for name, score in preset.scores_db.items()]:
        print_table(("Source", "SI-SDR gained on held-back audio"), rows)
    if start and preset.estimators == start.estimators:
        say("The examples did not improve held-back audio, so the preset is as it was.")
    elif refine and not preset.fixed_latency:
        say("Refining did not improve held-back audio, so the network was left out.")
    elif count:
        say("A mixture alone gives no score: solo each source to hear what it holds.")
    say(f"Saved {path}, with the sources {', '.join(preset.sources)}")
