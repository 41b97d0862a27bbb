"""`rtsep export`."""

from pathlib import Path

import click

from rtsep.cli.options import PATH, force_option, json_option, latency_option
from rtsep.cli.terminal import announce_compiling, print_json, say
from rtsep.hosts.plugin.targets import THIS_SYSTEM, System


@click.command()
@click.argument("preset")
@click.option(
    "--format",
    "standard",
    default="vst3",
    show_default=True,
    type=click.Choice(["vst3", "lv2", "ladspa"], case_sensitive=False),
    help="The kind of plugin. LV2 and LADSPA are for Linux.",
)
@click.option(
    "--target",
    "system",
    default=THIS_SYSTEM,
    type=click.Choice(["linux", "windows", "macos"], case_sensitive=False),
    help="The system that it is for. [default: this one]",
)
@click.option(
    "-o", "--output", type=PATH, metavar="DIR", help="[default: where this system's hosts look]"
)
@latency_option
@force_option
@json_option
def export(
    preset: str,
    standard: str,
    system: System,
    output: Path | None,
    latency_ms: float | None,
    force: bool,
    as_json: bool,
) -> None:
    """Make a plugin with PRESET inside, which runs without Python.

    Making it needs the export extra, or on Linux for Linux a C compiler.
    """
    if standard != "vst3" and system != "linux":
        raise click.UsageError(f"{standard.upper()} is for --target linux; use --format vst3.")
    if not output and system != THIS_SYSTEM:
        raise click.UsageError("A plugin for another system needs a folder: give -o DIR.")
    from rtsep.hosts.plugin import ladspa, lv2, vst3
    from rtsep.preset.library import load_preset

    loaded = load_preset(preset).with_latency(latency_ms)
    name = Path(preset).name.removesuffix(".rtsep")
    announce_compiling()
    if standard == "vst3":
        folder = output or vst3.user_folder()
        path, plugins = vst3.export(loaded, name, folder, system=system, force=force)
    else:
        write = ladspa.export if standard == "ladspa" else lv2.export
        path, plugins = write(loaded, name, output or Path.home() / f".{standard}", force=force)
    if as_json:
        print_json({"path": path, "plugins": plugins, "sources": loaded.sources})
    else:
        say(f"Wrote {path}, with {', '.join(plugins)}")
        say(f"Its gains, in order: {', '.join(loaded.sources)}")
