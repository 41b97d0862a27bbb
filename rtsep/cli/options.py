"""Options that several commands share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path, readable=False)

preset_option = click.option(
    "-p",
    "--preset",
    required=True,
    metavar="PRESET",
    help="A name from `rtsep presets`, or a file.",
)
latency_option = click.option(
    "--latency-ms", type=float, help="Algorithmic latency, 3 to 100. [default: the preset's]"
)
force_option = click.option("--force", is_flag=True, help="Overwrite files that exist.")
json_option = click.option("--json", "as_json", is_flag=True, help="Report as JSON.")
