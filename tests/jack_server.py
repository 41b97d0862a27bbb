"""A private JACK server with no hardware, and a client that acts as microphone and speakers."""

import os
import subprocess
import sys
import time
import zlib
from contextlib import contextmanager

import numpy as np

RATE, BLOCK = 48000, 128


@contextmanager
def running(*arguments, **options):
    process = subprocess.Popen(arguments, **options)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.communicate(timeout=1)  # JACK would wait much longer for a client that is gone
        except subprocess.TimeoutExpired:
            process.kill()
            process.communicate()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


@contextmanager
def studio(audio, folder, real_time=False, outputs=2, rate=RATE):
    """Yields the environment for clients and the server's process.

    The device `mic` plays `audio`, of (frames,) or (frames, channels), once, from when something
    connects to it. What reaches the device `spk` is appended to `folder/spk.raw`. Unless
    `real_time`, the server waits for its clients, so no sample is lost on a busy machine.
    """
    # One name per checkout: JACK has eight slots, and frees a killed server's only for its name.
    name = f"rtsep-test-{zlib.crc32(__file__.encode()):x}"
    env = {
        "JACK_DEFAULT_SERVER": name,
        "JACK_NO_START_SERVER": "1",
        "JACK_NO_AUDIO_RESERVATION": "1",
    }
    quiet = {"env": os.environ | env, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    mode = "-R -P 70" if real_time else "-r -S -t 2000"
    channels = audio.reshape(len(audio), -1).T
    np.save(folder / "mic.npy", np.pad(channels, [(0, 0), (rate // 2, 0)]))  # time to start
    with running(
        *f"jackd -n {name} {mode} -d dummy -r {rate} -p {BLOCK}".split(), **quiet
    ) as server:
        subprocess.run(["jack_wait", "-w", "-t", "20"], check=True, **quiet)
        with running(sys.executable, __file__, folder, str(outputs), **quiet):
            wait_until((folder / "ready").exists)
            yield env, server


def serve(folder, outputs):
    import jack

    audio, position = np.load(f"{folder}/mic.npy"), 0
    mic, spk = jack.Client("mic"), jack.Client("spk")
    outs = [mic.outports.register(f"out_{i}") for i in range(len(audio))]
    ins = [spk.inports.register(f"in_{i}") for i in range(int(outputs))]

    @mic.set_process_callback
    def play(frames):
        nonlocal position
        step = frames if outs[0].number_of_connections else 0
        for out, block in zip(outs, audio[:, position : position + step], strict=True):
            out.get_array()[:] = 0
            out.get_array()[: len(block)] = block
        position += step

    with open(f"{folder}/spk.raw", "wb", buffering=0) as heard:

        @spk.set_process_callback
        def record(frames):
            if ins[0].number_of_connections:
                heard.write(np.stack([port.get_array() for port in ins], axis=1).tobytes())

        with mic, spk:
            open(f"{folder}/ready", "w").close()
            time.sleep(3600)


if __name__ == "__main__":
    serve(*sys.argv[1:])
