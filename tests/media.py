"""Files as the ffmpeg program makes and reads them, and `rtsep separate` in this process."""

import json
import subprocess
from pathlib import Path

import numpy as np
from click.testing import CliRunner
from scipy.signal import correlate

from rtsep.cli.main import cli

RATE = 48000
# A rising tone, so that each moment of it is unlike any other.
SWEEP = "-f lavfi -i aevalsrc=0.3*sin(2*PI*(300+200*t)*t):c=stereo:s=48000:d={}"
SOUND = SWEEP.format(2)
PICTURE = "-f lavfi -i testsrc=s=32x32:r=25:d={},format=yuv420p"
VIDEO = PICTURE.format(2)


def ffmpeg(arguments, output):
    command = ["ffmpeg", "-v", "error", "-y", *arguments.split(), output]
    subprocess.run(command, check=True, timeout=60)
    return Path(output)


def ffprobe(path, *options):
    shown = "-show_format", "-show_streams", "-show_chapters", *options
    return json.loads(
        subprocess.check_output(["ffprobe", "-v", "error", "-of", "json", *shown, path])
    )


def late_ms(audio, seconds):
    """How much later than in `SWEEP` the tenth of a second from there comes."""
    heard = audio[round(seconds * RATE) :][: RATE // 10, 0]
    time = np.arange(8 * RATE) / RATE
    likeness = correlate(np.sin(2 * np.pi * (300 + 200 * time) * time), heard, "valid")
    return 1000 * (seconds - likeness.argmax() / RATE)


def separate(*arguments, status=0):
    """The first argument may hold several. `drums` is the preset unless another is given."""
    first, *rest = map(str, arguments)
    arguments = ["separate", "-p", "drums", "--live", *first.split(), *rest]
    result = CliRunner().invoke(cli, arguments, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return " ".join(result.output.split())


def tree(folder):
    files = (x for x in Path(folder).rglob("*") if x.is_file() and x.name != ".rtsep.jsonl")
    return sorted(x.relative_to(folder).as_posix() for x in files)
