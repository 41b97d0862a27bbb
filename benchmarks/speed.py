"""CPU time beside RNNoise and scikit-learn, start-up time and memory. Run it on an idle machine."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click
import numpy as np
import soundfile
from scipy.special import kl_div
from sklearn.decomposition import NMF
from threadpoolctl import threadpool_limits

import rtsep
from benchmarks.cases import cases, print_row, read_at
from benchmarks.peers import RATE, deepfilternet, rnnoise
from rtsep.estimators.nmf.factorisation import factorise, initial_bases
from rtsep.evaluation.timing import time_blocks
from rtsep.learning.bases import spectrogram, taught_bands
from rtsep.learning.teaching import teach
from rtsep.preset.library import named_presets
from rtsep.preset.teachable import ANY_SOUND, load_teachable
from rtsep.runtime.jit import Floats

_REPEATS = 5


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def run_command(
    *arguments: object, env: dict[str, str] | None = None
) -> tuple[float, float, float]:
    """Seconds on the clock, CPU seconds and peak megabytes of one `rtsep` command."""
    start = time.perf_counter()
    # GNU time is small; a child forked from this process would count this process's memory.
    timed = ["time", "-f", "%U %S %M", sys.executable, "-m", "rtsep", *map(str, arguments)]
    result = subprocess.run(timed, env=os.environ | (env or {}), capture_output=True, check=True)
    user, system, kilobytes = map(float, result.stderr.split()[-3:])
    return time.perf_counter() - start, user + system, kilobytes / 1000


def engine_table(stems: dict[str, Floats], library: Path | None) -> None:
    mono, pair = np.sum(list(stems.values()), axis=0), dict(list(stems.items())[:2])
    stereo = np.stack([mono, np.roll(mono, 9)], axis=1)
    two, four = (rtsep.learn(each, RATE, network=False) for each in (pair, stems))
    networked = teach(tuple(pair), pair, RATE, rtsep.Settings(), load_teachable(ANY_SOUND))
    work = {
        "Taught, one example, mono": (
            rtsep.learn({"it": pair[min(pair)]}, RATE, keep=["it"]),
            mono,
        ),
        "Two sources, by the network": (networked, mono),
        "Two sources, plain NMF": (two.with_settings(kappa=0), mono),
        "The same, with unwrapping": (two.with_settings(kappa=1), mono),
        "Four sources, plain NMF, stereo": (four.with_settings(kappa=0), stereo),
        "The same, with unwrapping ": (four.with_settings(kappa=1), stereo),
    } | {f"`{name}`, mono": (rtsep.load_preset(name), mono) for name in named_presets()}
    print_row(
        "48 kHz, blocks of 128",
        "CPU, %",
        "RNNoise's, %",
        "Ratio",
        "99.9th percentile, % of a block",
    )
    for name, (preset, audio) in work.items():
        separator, runs = rtsep.Separator(preset, RATE, audio.ndim), []
        for _ in range(_REPEATS):  # in turn, so that both meet the same machine
            timing = time_blocks(separator, audio, 128)
            peer = cpu_seconds(partial(rnnoise, mono, library)) * RATE / len(mono)
            runs.append((timing.cpu_per_audio_second, peer, timing.slowest_share))
        ours, peer, slowest = 100 * np.median(runs, axis=0)
        print_row(name, ours, peer, ours / peer, slowest)
    theirs = partial(deepfilternet, mono), partial(rnnoise, mono, library)
    # Loading DeepFilterNet3's model is no part of its running cost.
    loading = np.median([cpu_seconds(partial(deepfilternet, mono[:1])) for _ in range(_REPEATS)])
    seconds = np.median([[cpu_seconds(x) for x in theirs] for _ in range(_REPEATS)], axis=0)
    deep, peer = 100 * (seconds - [loading, 0]) * RATE / len(mono)
    print_row("DeepFilterNet3", deep, peer, deep / peer, "")


def factorisation_table(audio: Floats) -> None:
    """From one start, ours runs until its KL cost is as low as scikit-learn's after 50 rounds."""
    frames = spectrogram(audio, RATE, rtsep.Settings(), taught_bands(RATE))
    start = initial_bases(frames, 64, np.random.default_rng(0))
    flat = factorise(frames, start, beta=1, iterations=0)[0]
    peer = NMF(64, init="custom", solver="mu", beta_loss=1, tol=0, max_iter=50)

    def theirs() -> Floats:
        return peer.fit_transform(frames, W=flat.copy(), H=start.copy()) @ peer.components_

    def ours(rounds: int) -> Floats:
        return np.matmul(*factorise(frames, start, beta=1, iterations=rounds))

    goal = kl_div(frames, theirs()).sum(dtype=float)
    rounds = next(n for n in range(10, 500) if kl_div(frames, ours(n)).sum(dtype=float) <= goal)
    with threadpool_limits(1):
        runs = [(cpu_seconds(partial(ours, rounds)), cpu_seconds(theirs)) for _ in range(_REPEATS)]
    ours_seconds, peer_seconds = np.median(runs, axis=0)
    print_row("KL NMF to equal cost", "Seconds", "scikit-learn's", "Ratio")
    print_row(f"{frames.shape}, 64 bases", ours_seconds, peer_seconds, ours_seconds / peer_seconds)


def command_table(stems: dict[str, Floats], folder: Path) -> None:
    for name, audio in zip("ab", stems.values(), strict=False):
        soundfile.write(folder / f"{name}.wav", np.resize(audio, 30 * RATE), RATE)
    mixture = np.sum(list(stems.values()), axis=0)
    soundfile.write(folder / "second.wav", mixture[:RATE], RATE)
    soundfile.write(folder / "hour.wav", np.resize(mixture, 3600 * RATE), RATE)
    preset = folder / "p.rtsep"
    learn = "learn", f"a={folder}/a.wav", f"b={folder}/b.wav", "-o", preset, "--force"
    separate = "separate", "-p", preset, "-o", folder, "--force"
    print_row("Command", "Seconds", "CPU seconds", "Peak MB")
    print_row("`rtsep --help`", *run_command("--help"))
    print_row("`rtsep learn`, 2 × 30 s", *run_command(*learn))
    print_row("`rtsep separate`, one second", *run_command(*separate, folder / "second.wav"))
    print_row("`rtsep separate`, one hour", *run_command(*separate, folder / "hour.wav"))


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--rnnoise",
    "library",
    type=click.Path(exists=True, path_type=Path),
    help="A librnnoise to use.",
)
def main(folder: Path, library: Path | None) -> None:
    case = next(cases(folder / "taught-band"))
    stems = {name: read_at(path, RATE) for name, path in case.examples.items()}
    engine_table(stems, library)
    factorisation_table(np.resize(stems["guitar"], 30 * RATE))
    with tempfile.TemporaryDirectory() as scratch:
        command_table(stems, Path(scratch))


if __name__ == "__main__":
    main()
