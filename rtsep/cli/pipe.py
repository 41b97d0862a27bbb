"""`rtsep pipe`."""

import sys

import click

from rtsep.cli.options import gain_option, latency_option, mute_option, solo_option
from rtsep.cli.streaming import chosen_preset, preset_or_method_options, warn_once
from rtsep.cli.terminal import announce_compiling
from rtsep.errors import OutputError


@click.command()
@preset_or_method_options
@click.option("--rate", required=True, type=int, metavar="HZ", help="Sample rate.")
@click.option("--channels", required=True, type=int, metavar="N", help="They are interleaved.")
@click.option(
    "-f",
    "--format",
    "format_name",
    default="s16le",
    show_default=True,
    metavar="NAME",
    help="The samples, in and out, as ffmpeg names them: u8, s16le, s24le, s32be, f32le...",
)
@latency_option
@solo_option
@mute_option
@gain_option
def pipe(
    preset: str | None,
    method: str | None,
    sources: int | None,
    rate: int,
    channels: int,
    format_name: str,
    latency_ms: float | None,
    solo: tuple[str, ...],
    mute: tuple[str, ...],
    gain: dict[str, float],
) -> None:
    """Separate raw audio from standard input, and write the mix to standard output.

    The output lines up with the input, and is as long.
    """
    if sys.stdin.isatty() or sys.stdout.isatty():
        raise click.UsageError("Raw audio is not for a terminal; redirect both input and output.")

    from rtsep.engine.mixer import Faders
    from rtsep.engine.separator import Separator
    from rtsep.hosts.pipe import mixed_blocks
    from rtsep.io.pcm import SampleFormat

    loaded, sample_format = chosen_preset(preset, method, sources), SampleFormat.named(format_name)
    faders = Faders(Faders.of(loaded).gains_db | gain, set(mute), set(solo))
    announce_compiling()
    separator = Separator(loaded, rate, channels, latency_ms=latency_ms)
    try:
        # Not `sys.stdout`, which Python would try to flush again at exit.
        with open(0, "rb", closefd=False) as source, open(1, "wb", closefd=False) as sink:
            for block in mixed_blocks(source, separator, faders, sample_format):
                sink.write(block)
                sink.flush()
                if method:
                    warn_once(separator.hindrance)
    except BrokenPipeError:
        pass  # the reader has all that it wants
    except OSError as error:
        raise OutputError(f"Cannot pass the audio on: {error.strerror}.") from None
