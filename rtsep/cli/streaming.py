"""What `rtsep live` and `rtsep pipe` share: the choice of a preset or a live method."""

from functools import cache
from typing import TYPE_CHECKING

import click

from rtsep.cli.options import preset_option, together
from rtsep.cli.terminal import complain

if TYPE_CHECKING:
    from rtsep.preset.model import Preset

# The command passes these on to `chosen_preset`.
preset_or_method_options = together(
    preset_option,
    click.option(
        "--method", metavar="NAME", help="With no preset: auxiva or duet, on two channels."
    ),
    click.option("--sources", type=int, metavar="N", help="How many duet finds. [default: 2]"),
)


def chosen_preset(preset: str | None, method: str | None, sources: int | None) -> "Preset":
    if (preset is None) == (method is None):
        raise click.UsageError("Give either a preset (--preset) or a method (--method).")
    if preset is not None and sources is not None:
        raise click.UsageError("A preset has its own sources; leave --sources out.")

    from rtsep.preset.library import load_preset, method_preset

    return method_preset(str(method), sources) if preset is None else load_preset(preset)


@cache
def warn_once(hindrance: str) -> None:
    if hindrance:
        complain(hindrance)
