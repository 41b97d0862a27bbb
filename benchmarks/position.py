"""The methods that go by position, beside pyroomacoustics, and `align`."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations, product
from pathlib import Path

import click
import numpy as np
import pyroomacoustics
import soxr

import rtsep
from benchmarks import rooms
from benchmarks.bss import matched_sdr_db
from benchmarks.cases import cases, print_row
from rtsep.dsp.scores import improvement_db
from rtsep.offline.alignment.align import align
from rtsep.runtime.jit import Floats

Separate = Callable[[Floats, int, int], Floats]  # mixture, rate and count to stems
Trial = tuple[Floats, int, int, Callable[[Floats], float]]  # those, and what scores the stems

PANS = {2: (25, 60), 3: (15, 45, 75)}  # in degrees, with 45 in the middle
DRIFT_PPM, LATE_S = 60, 0.25
PEER_SIZE = 2048  # with 4096, it scores 4 to 6 dB less on the two talkers


def ours(method: str, mixture: Floats, rate: int, count: int) -> Floats:
    return np.array(list(rtsep.separate(mixture, rate, method=method, sources=count).values()))


def denoise(mixture: Floats, rate: int, _: int) -> Floats:
    return rtsep.separate(mixture, rate, rtsep.load_preset("speech"))["speech"][None]


def peer(method: str, rounds: int, seed: int, mixture: Floats, *_: int) -> Floats:
    size, hop = PEER_SIZE, PEER_SIZE // 4
    stft, window = pyroomacoustics.transform.stft, pyroomacoustics.hann(size)
    np.random.seed(seed)  # its ILRMA starts at random
    spectra = stft.analysis(np.pad(mixture, ((0, size), (0, 0))), size, hop, win=window)
    spectra = getattr(pyroomacoustics.bss, method)(spectra, n_iter=rounds, proj_back=True)
    stems = stft.synthesis(spectra, size, hop, win=stft.compute_synthesis_window(window, hop))
    return stems[size - hop :][: len(mixture)].T[..., None]


def gain_db(images: Floats, stems: Floats) -> float:
    """SI-SDR gained, with the stems in the order that they come in."""
    pairs = zip(stems, images, strict=True)
    return float(np.mean([improvement_db(*pair, images.sum(axis=0)) for pair in pairs]))


def report(work: str, name: str, runs: Sequence[Separate], trials: Sequence[Trial]) -> None:
    scores, cpu_s, audio_s = [], 0.0, 0.0
    for separate, (mixture, rate, count, score) in product(runs, trials):
        start = time.process_time()
        stems = separate(mixture, rate, count)
        cpu_s += time.process_time() - start
        audio_s += len(mixture) / rate
        scores.append(score(stems))
    print_row(work, name, float(np.mean(scores)), min(scores), f"{cpu_s / audio_s:.4f}")


def report_ours(work: str, methods: Sequence[str], trials: Sequence[Trial]) -> None:
    for method in methods:
        ours(method, *trials[0][:3])  # imports are not timed
        report(work, f"`{method}`", [partial(ours, method)], trials)


def recorded(folder: Path) -> Iterator[tuple[Floats, Floats, int]]:
    """Mixtures with their dry talkers."""
    for case in cases(folder / "two-microphones"):
        yield case.mixture, np.array(list(case.stems.values())), case.sample_rate


def in_diffuse_noise(folder: Path) -> Iterator[Trial]:
    """At 0 dB, with microphones 5 and 20 cm apart."""
    rng = np.random.default_rng(0)
    for case, spacing_m in product(list(cases(folder / "noisy-speech"))[::5], (0.05, 0.2)):
        speech, noise, rate = case.stems["speech"], case.stems["noise"], case.sample_rate
        (image,) = rooms.images([speech], rate, rng, spacing_m=spacing_m, rt60_s=0.2)
        field = rooms.diffuse(noise, rate, rng, spacing_m)
        score = partial(matched_sdr_db, speech[None], sample_rate=rate)
        yield image + field * image.std() / field.std(), rate, 2, score


def panned(folder: Path, count: int) -> Iterator[Trial]:
    angles = np.radians(PANS[count])
    gains = np.array([np.cos(angles), np.sin(angles)], np.float32).T[:, None]
    for case in cases(folder / "taught-band"):
        for stems in combinations(case.stems.values(), count):
            images = np.array(stems)[..., None] * gains
            yield images.sum(axis=0), case.sample_rate, count, partial(gain_db, images)


def report_alignment(mixture: Floats, dry: Floats, rate: int) -> None:
    """The second microphone starts late, on a fast clock."""
    late = round(LATE_S * rate)
    first = mixture[:, 0]
    second = soxr.resample(mixture[late:, 1], rate, rate * (1 + DRIFT_PPM / 1e6))
    start = time.process_time()
    aligned, found = align([first, second], rate)
    cost = (time.process_time() - start) / found.seconds
    work = f"{len(dry)} talkers, {DRIFT_PPM} ppm apart"
    print_row(work, "`align`, ppm found", found.timings[1].drift_ppm, "", f"{cost:.4f}")
    if len(dry) > 2:
        return
    drifting = np.stack([first[late:], second[: len(first) - late]], axis=1)
    for state, audio, at in (
        ("synchronous", mixture[late:], late),
        ("drifting", drifting, late),
        ("aligned", aligned, round(found.start_s * rate)),
    ):
        score = partial(matched_sdr_db, dry[:, at : at + len(audio)], sample_rate=rate)
        report_ours(f"{work}, {state}, SDR in dB", ["auxiva"], [(audio, rate, 2, score)])


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
def main(folder: Path) -> None:
    print_row("Work", "Method", "Mean", "Worst", "CPU s per audio s")
    nothing: list[Separate] = [lambda mixture, _, count: np.array([mixture] * count)]
    for mixture, dry, rate in recorded(folder):
        work = f"{len(dry)} talkers, SDR in dB"
        score = partial(matched_sdr_db, dry, sample_rate=rate)
        trials: list[Trial] = [(mixture, rate, len(dry), score)] * 3
        report(work, "unprocessed", nothing, trials)
        demixing = ["auxiva", "ilrma"] if len(dry) == 2 else []
        report_ours(work, [*demixing, "mnmf", "duet"], trials)
        for method, rounds in product(("auxiva", "ilrma"), (20, 100)) if len(dry) == 2 else ():
            runs = [partial(peer, method, rounds, seed) for seed in range(3)]
            report(work, f"pyroomacoustics' {method}, {rounds} rounds", runs, trials[:1])

    work, trials = "Speech in diffuse noise, SDR in dB", list(in_diffuse_noise(folder))
    report(work, "unprocessed", nothing, trials)
    report_ours(work, ["auxiva", "ilrma", "duet"], trials)
    report(work, "pyroomacoustics' ilrma", [partial(peer, "ilrma", 100, 0)], trials)
    denoise(*trials[0][:3])  # compiling is not timed
    report(work, "the `speech` preset", [denoise], trials)

    for count, methods in ((2, ["ica", "duet", "adress"]), (3, ["duet", "adress"])):
        trials = list(panned(folder, count))
        report_ours(f"{count} panned stems, SI-SDR gained in dB", methods, trials)
        for method in methods:
            right = sum(len(rtsep.separate(*x[:2], method=method)) == count for x in trials)
            work = f"{count} panned stems, counted right"
            print_row(work, f"`{method}`", f"{right} of {len(trials)}", "", "")
    for each in recorded(folder):
        report_alignment(*each)


if __name__ == "__main__":
    main()
