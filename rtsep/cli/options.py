"""Options that several commands share."""

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rtsep import limits

if TYPE_CHECKING:
    from rtsep.offline.options import SeparationOptions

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


def together(*options: Callable[..., Any]) -> Callable[..., Any]:
    """Several options as one decorator."""
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


tuning_options = together(
    click.option("--sources", type=int, metavar="N", help="How many sources the method finds."),
    click.option(
        "--filter", type=click.Choice(limits.FILTERS), help="For a preset. [default: caw]"
    ),
    click.option("--live", is_flag=True, help="Give exactly what the live stream gives."),
    click.option("--latency-ms", type=float, help="The same, at this latency, from 3 to 100."),
)
# How to separate a whole signal. The command passes these on to `chosen_options`.
separation_options = together(
    preset_option,
    click.option("--method", metavar="NAME", help="With no preset: a name from `rtsep methods`."),
    tuning_options,
)


def chosen_options(preset: str | None, **choices: Any) -> "SeparationOptions":
    from rtsep.offline.options import choose
    from rtsep.preset.library import load_preset

    return choose(None if preset is None else load_preset(preset), **choices)
