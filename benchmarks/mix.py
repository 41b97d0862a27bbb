"""What writing the mix of a long video costs, beside its stems. It needs the ffmpeg program."""

import os
import subprocess
import sys
import time
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import click

from benchmarks.cases import print_row
from rtsep.io.decoding import AudioFile
from rtsep.io.formats import mix_encoding


def make_video(sound: Path, minutes: int, path: Path) -> None:
    """A minute of H.264 at 30 frames a second with stereo AAC, repeated without encoding."""
    minute = path.with_name("minute.mp4")
    picture = ["-f", "lavfi", "-i", "testsrc=s=64x64:r=30,format=yuv420p"]
    coding = ["-t", "60", "-ar", "48000", "-ac", "2", "-b:a", "192k"]
    ffmpeg: list[str | Path] = ["ffmpeg", "-v", "error"]
    subprocess.run(
        [*ffmpeg, *picture, "-stream_loop", "-1", "-i", sound, *coding, minute], check=True
    )
    loops = ["-stream_loop", str(minutes - 1)]
    subprocess.run([*ffmpeg, *loops, "-i", minute, "-c", "copy", path], check=True)


def separate(*arguments: str | Path) -> tuple[float, int]:
    """CPU seconds, and the peak memory in MB."""
    command: list[str | Path] = [sys.executable, "-m", "rtsep", "separate", *arguments]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException("rtsep failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024


def encoder_seconds(stem: Path, video: Path) -> float:
    """Of the encoder alone, set as for the mix of that video."""
    with AudioFile(video) as source:
        encoding = mix_encoding(video, source)
    seconds = 0.0
    with AudioFile(stem) as sound, av.open(os.devnull, "w", "null") as output:
        stream = output.add_stream("aac", sound.sample_rate, bit_rate=encoding.bit_rate)
        for block in sound:
            frame = av.AudioFrame.from_ndarray(block.reshape(1, -1), "flt", "stereo")
            frame.rate, frame.time_base = sound.sample_rate, Fraction(1, sound.sample_rate)
            start = time.process_time()
            stream.encode(frame)
            seconds += time.process_time() - start
    return seconds


@click.command(help=__doc__)
@click.argument("speech", type=click.Path(exists=True, path_type=Path))
@click.option("--minutes", default=60, show_default=True)
@click.option("--live", is_flag=True)
def main(speech: Path, minutes: int, live: bool) -> None:
    options = ["-p", "speech", *(["--live"] if live else [])]
    with TemporaryDirectory() as name:
        make_video(speech, minutes, video := Path(name, "talk.mp4"))
        separate(Path(name, "minute.mp4"), *options, "-o", name)  # compiles
        print_row("Output", "CPU seconds", "Peak MB")
        print_row("Stems", *separate(video, *options, "-o", name))
        print_row("The mix, as MP4", *separate(video, *options, "-o", Path(name, "clean.mp4")))
        print_row("The encoder alone", encoder_seconds(Path(name, "talk/speech.wav"), video), "")


if __name__ == "__main__":
    main()
