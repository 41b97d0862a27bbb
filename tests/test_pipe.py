"""`rtsep pipe`, and its sample formats against ffmpeg's."""

import io
import subprocess

import numpy as np
import pytest
from conftest import RATE, command
from jack_server import running

import rtsep
from rtsep.engine.mixer import Faders
from rtsep.hosts.pipe import mixed_blocks
from rtsep.io.pcm import SampleFormat

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
MONO = "pipe", "-p", "drums", "--rate", RATE, "--channels", 1


def test_the_output_is_the_aligned_mix(trio, trio_path, mixture):
    audio = 8 * np.stack([mixture[:RATE], mixture[-RATE:]], axis=1).astype("<f4")
    options = f"--rate {RATE} --channels 2 -f f32le --mute drums --gain flute=-6".split()
    data = subprocess.check_output(
        command("pipe", "-p", trio_path, *options), input=audio.tobytes(), timeout=240
    )
    stems = rtsep.separate(audio, RATE, trio, live=True)
    wanted = stems["flute"] * 10 ** (-6 / 20) + stems["guitar"]
    assert np.allclose(np.frombuffer(data, "<f4").reshape(-1, 2), wanted, atol=1e-5)


@pytest.mark.parametrize("name", ["u8", "s8", "s16le", "u16be", "s24le", "s24be", "s32le", "f64be"])
def test_formats_are_ffmpegs(name):
    samples = np.arange(-128, 128, dtype=np.float32) / 128
    arguments = f"ffmpeg -v error -f f32le -i - -f {name} -".split()
    data = subprocess.check_output(arguments, input=samples.tobytes(), timeout=60)
    assert SampleFormat.named(name).encode(samples) == data
    assert np.array_equal(SampleFormat.named(name).decode(data).ravel(), samples)


def test_integers_pass_unchanged_and_never_wrap(trio, mixture):
    def piped(gain_db):
        faders = Faders(dict.fromkeys(trio.sources, gain_db))
        source, separator = io.BytesIO(s24.encode(mixture)), rtsep.Separator(trio, RATE)
        return s24.decode(b"".join(mixed_blocks(source, separator, faders, s24))).ravel()

    s24 = SampleFormat.named("s24le")  # its frames straddle the reads
    assert np.abs(piped(0) - mixture).max() <= 2**-22
    assert piped(24).max() == pytest.approx(1)
    assert (piped(24) * mixture).min() > -1e-6


def test_each_block_comes_out_at_once_and_a_closed_pipe_ends_it_quietly():
    block = np.arange(-300, 300, dtype="<i2").tobytes()
    with running(*command(*MONO), **PIPES) as process:
        process.stdin.write(block)
        process.stdin.flush()
        assert process.stdout.read(240) == block[:240]  # all but the latency
        process.stdout.close()
        errors = process.communicate(block, timeout=60)[1]
    assert process.returncode == 0
    assert all(line.startswith(b"Compiling") for line in errors.splitlines())


def test_mistakes_get_one_line(cli):
    cli(*MONO, "-f", "mp3", error="no sample format 'mp3'")
    cli(*MONO, "--solo", "tuba", error="no source 'tuba'")
    result = subprocess.run(command(*MONO), input=b"\1\0\2", capture_output=True, timeout=240)
    assert (result.returncode, result.stdout) == (1, b"\1\0")
    assert b"middle of a frame" in result.stderr
