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


def _named(argument: str) -> tuple[str, str]:
    """`NAME=PATH`, or a path that gives its stem as the name."""
    name, equals, path = argument.partition("=")
    if not equals or os.path.exists(argument):
        name, path = Path(os.path.abspath(argument)).stem, argument
    if not name or not path:
        raise click.UsageError(f"Write a sound as PATH or NAME=PATH, not {argument!r}.")
    return name, path


@click.command()
@click.argument("examples", nargs=-1, metavar="[NAME=PATH]...")
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="FILE",
    help="A file, or a bare name to save in your library.",
)
@click.option(
    "--keep", multiple=True, metavar="[NAME=]PATH", help="A sound to keep; the rest starts off."
)
@click.option(
    "--remove", multiple=True, metavar="[NAME=]PATH", help="A sound to remove; it starts off."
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
    help="Train the neural network on these examples for this long.",
)
@click.option("--no-network", is_flag=True, help="Plain NMF, as --beta and --sparsity imply.")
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
    keep: tuple[str, ...],
    remove: tuple[str, ...],
    count: int | None,
    base: str | None,
    refine: float,
    no_network: bool,
    beta: int | None,
    sparsity: float | None,
    credit_lines: tuple[str, ...],
    latency_ms: float | None,
    force: bool,
    as_json: bool,
) -> None:
    """Learn a preset from a file or folder of one sound alone, or of several.

    \b
    Examples:
      rtsep learn --keep me.wav -o only-me               all else is `rest`, and starts off
      rtsep learn --remove dog=barks/ -o no-dog
      rtsep learn --from speech --remove keys.wav -o office
      rtsep learn violin=violin.wav piano=piano.wav -o duo.rtsep
      rtsep learn --discover 2 duet.wav -o duet          no examples
    """
    if not (examples or keep or remove):
        raise click.UsageError("Give an example: --keep PATH, --remove PATH or NAME=PATH.")
    if count is not None and (base is not None or refine or keep or remove):
        raise click.UsageError(
            "--keep, --remove, --from and --refine need each source alone; leave --discover out."
        )
    if count is not None and (named := [x for x in examples if "=" in x and not os.path.exists(x)]):
        raise click.UsageError(f"--discover takes a mixture's path with no name, not {named[0]!r}.")
    sources = _parse_examples(examples) if count is None else {}
    kept, removed = ([_named(argument) for argument in each] for each in (keep, remove))
    for name, example in kept + removed:
        sources.setdefault(name, []).append(example)

    import rtsep
    from rtsep.io.decoding import audio_files
    from rtsep.learning.discovering import discover
    from rtsep.learning.learn import REFINED
    from rtsep.limits import SILENT_DB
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
                keep=[name for name, _ in kept],
                remove=[name for name, _ in removed],
                network=not no_network and beta is None and sparsity is None,
                base=start,
                refine_seconds=refine,
                settings=settings,
                on_progress=on_progress,
            )
        else:
            preset = discover(examples, sources=count, settings=settings, on_progress=on_progress)
    replace(preset, credits=preset.credits + credit_lines).save(path, force=force)
    if as_json:
        report = {
            name: getattr(preset, name) for name in ("sources", "faders_db", "stages", "scores_db")
        }
        print_json({"path": path} | report)
        return
    if rows := [(name, f"{score:+.1f} dB") for name, score in preset.scores_db.items()]:
        print_table(("Source", "SI-SDR gained on held-back audio"), rows)
    if len(sources) == 1:
        say("That is against synthetic notes and noises; sounds more like the example gain less.")
    if refine and preset.description != REFINED:
        say("Refining did not improve held-back audio, so it was left out.")
    elif count:
        say("A mixture alone gives no score: solo each source to hear what it holds.")
    faders = zip(preset.sources, preset.faders_db, strict=True)
    names = [f"{name} (off)" if gain_db <= SILENT_DB else name for name, gain_db in faders]
    say(f"Saved {path}, with the sources {', '.join(names)}")
