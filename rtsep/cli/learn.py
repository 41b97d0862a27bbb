"""`rtsep learn`."""

import os
from dataclasses import replace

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
            raise click.UsageError(f"Write each example as NAME=PATH, not {argument!r}.")
        examples.setdefault(name, []).append(path)
    return examples


@click.command()
@click.argument("examples", nargs=-1, required=True, metavar="NAME=PATH...")
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="FILE",
    help="A file, or a bare name to save in your library.",
)
@click.option(
    "--beta",
    type=click.Choice([0, 1, 2]),
    default=1,
    show_default=True,
    help="The NMF's divergence: Itakura-Saito, Kullback-Leibler or Euclidean.",
)
@click.option(
    "--sparsity",
    type=float,
    default=0.0,
    show_default=True,
    help="Favour few active bases, 0 to 10.",
)
@click.option(
    "--credit", "credit_lines", multiple=True, metavar="TEXT", help="Credit the examples' authors."
)
@latency_option
@force_option
@json_option
def learn(
    examples: tuple[str, ...],
    output: str,
    beta: int,
    sparsity: float,
    credit_lines: tuple[str, ...],
    latency_ms: float | None,
    force: bool,
    as_json: bool,
) -> None:
    """Learn a preset from a file or folder of each source alone.

    \b
    Example:
      rtsep learn violin=violin.wav dog=barks/ -o practice.rtsep
    """
    import rtsep
    from rtsep.output import check_free
    from rtsep.preset.library import destination

    sources, path = _parse_examples(examples), destination(output)
    check_free([path], force)
    timing = {} if latency_ms is None else {"latency_ms": latency_ms}
    settings = rtsep.Settings().changed(beta=beta, sparsity=sparsity, **timing)
    announce_compiling()
    with progress_bar() as on_progress:
        preset = rtsep.learn(sources, settings=settings, on_progress=on_progress)
    replace(preset, credits=preset.credits + credit_lines).save(path, force=force)
    if as_json:
        print_json({"path": path, "sources": preset.sources, "scores_db": preset.scores_db})
    else:
        rows = [(name, f"{score:+.1f} dB") for name, score in preset.scores_db.items()]
        print_table(("Source", "SI-SDR gained on held-back audio"), rows)
        say(f"Saved {path}")
