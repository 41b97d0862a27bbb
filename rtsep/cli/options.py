"""Options that several commands share."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path, readable=False)


def _gains(_context: object, _option: object, texts: tuple[str, ...]) -> dict[str, float]:
    try:
        pairs = (text.rsplit("=", 1) for text in texts)
        return {
            name: float(gain.lower().removesuffix("db").replace("−", "-")) for name, gain in pairs
        }
    except ValueError:
        raise click.BadParameter("write it as NAME=DB, such as dog=-12.") from None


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
solo_option = click.option("--solo", multiple=True, metavar="NAME", help="Mix only this source.")
mute_option = click.option("--mute", multiple=True, metavar="NAME", help="Leave this source out.")
gain_option = click.option(
    "--gain", multiple=True, callback=_gains, metavar="NAME=DB", help="Set a fader."
)
