"""`rtsep export`."""

from pathlib import Path

import click

from rtsep.cli.options import PATH, force_option, json_option, latency_option
from rtsep.cli.terminal import announce_compiling, print_json, say


@click.command()
@click.argument("preset")
@click.option(
    "--format",
    "standard",
    required=True,
    type=click.Choice(["ladspa", "lv2"], case_sensitive=False),
    help="The kind of plugin.",
)
@click.option(
    "-o", "--output", required=True, type=PATH, metavar="DIR", help="Such as ~/.ladspa or ~/.lv2."
)
@latency_option
@force_option
@json_option
def export(
    preset: str, standard: str, output: Path, latency_ms: float | None, force: bool, as_json: bool
) -> None:
    """Make a Linux plugin with PRESET inside, which runs without Python.

    Making it needs a C compiler.
    """
    from rtsep.hosts.plugin import ladspa, lv2
    from rtsep.preset.library import load_preset

    loaded = load_preset(preset).with_latency(latency_ms)
    name = Path(preset).name.removesuffix(".rtsep")
    announce_compiling()
    write = ladspa.export if standard == "ladspa" else lv2.export
    path, plugins = write(loaded, name, output, force=force)
    if as_json:
        print_json({"path": path, "plugins": plugins, "sources": loaded.sources})
    else:
        say(f"Wrote {path}, with {', '.join(plugins)}")
        say(f"Its gains, in order: {', '.join(loaded.sources)}")
