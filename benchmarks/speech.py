"""The `speech` preset beside RNNoise and DeepFilterNet3: SI-SDR gain, wide-band PESQ and STOI."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import click
import numpy as np
import scipy.signal
import soxr

import rtsep
from benchmarks import peers
from benchmarks.cases import BenchmarkCase, cases, print_row
from presets.recipes.shelf import Shelf
from rtsep.evaluation.measures import speech_scores
from rtsep.learning.training.augment import Clip, at_level, excerpt
from rtsep.runtime.jit import Floats

_RATE = 16000
System = Callable[[Floats], Floats]


def at_peer_rate(peer: System, audio: Floats) -> Floats:
    return soxr.resample(peer(soxr.resample(audio, _RATE, peers.RATE)), peers.RATE, _RATE)


def unheard_noises(material: Path) -> Iterator[BenchmarkCase]:
    """Talkers and kinds of noise that training never saw, at 0, 5 and 10 dB."""
    shelf, rng = Shelf(material, validation=True), np.random.default_rng(0)
    talkers = shelf.clips("speech/librispeech/*")
    noises = shelf.clips("noise/*/*")
    for i, noise in enumerate(3 * noises):
        speech, background = (
            excerpt(x, rng.random(), 1, _RATE, 6 * _RATE)
            for x in (talkers[i % len(talkers)], noise)
        )
        stems = {
            "speech": at_level(speech, -26),
            "noise": at_level(background, -26 - 5 * (i // len(noises))),
        }
        yield BenchmarkCase(material, stems, _RATE)


def mean_scores(system: System, test_set: Iterable[BenchmarkCase]) -> str:
    scores = []
    for case in test_set:
        estimate = system(case.mixture)
        heard = speech_scores(case.stems["speech"], estimate, _RATE)
        scores.append((case.gain_db({"speech": estimate}), heard["pesq"], heard["stoi"]))
    return "{:.1f} / {:.2f} / {:.3f}".format(*np.mean(scores, axis=0))


def level_changes(preset: rtsep.Preset, clips: list[Clip], above_hz: float = 0) -> str:
    """What `speech` keeps of each sound alone at 48 kHz: the median and the range, in dB."""
    changes = []
    for clip in clips:
        audio = at_level(excerpt(clip, 0, 1, peers.RATE, 15 * peers.RATE), -26)
        both = np.stack([audio, rtsep.separate(audio, peers.RATE, preset, live=True)["speech"]])
        hz, power = scipy.signal.welch(both, peers.RATE, nperseg=1024)
        before, after = power[:, hz >= above_hz].sum(axis=1)
        changes.append(10 * np.log10(after / before))
    return "{:.1f} ({:.1f} to {:.1f})".format(*np.percentile(changes, [50, 0, 100]))


def onset_change(preset: rtsep.Preset, clips: list[Clip]) -> float:
    """What it keeps of the first 30 ms of words that follow 200 ms of quiet, in dB."""
    changes, size = [], peers.RATE // 100
    for clip in clips:
        audio = at_level(excerpt(clip, 0, 1, peers.RATE, 15 * peers.RATE), -26)
        kept = rtsep.separate(audio, peers.RATE, preset, live=True)["speech"]
        before, after = (x.reshape(-1, size).var(axis=1) for x in (audio, kept))
        loud = before > 0.01 * before.mean()
        starts = [i for i in range(20, len(loud)) if loud[i] and not loud[i - 20 : i].any()]
        changes += [after[i : i + 3].sum() / before[i : i + 3].sum() for i in starts]
    return float(10 * np.log10(np.median(changes)))


def print_sounds_alone(preset: rtsep.Preset, shelf: Shelf) -> None:
    full_band = [clip for clip in shelf.clips("speech/*/*") if clip.sample_rate >= 44100]
    print_row("Alone, at 48 kHz", "Level in `speech`, dB")
    print_row("Full-band speech", level_changes(preset, full_band))
    print_row("The same, above 8 kHz", level_changes(preset, full_band, above_hz=8000))
    print_row("Its word onsets", onset_change(preset, full_band))
    print_row("Word onsets of all talkers", onset_change(preset, shelf.clips("speech/*/*")))
    print_row("Singing", level_changes(preset, shelf.clips("singing/*/*")))
    print_row("Unheard noises", level_changes(preset, shelf.clips("noise/*/*")))


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.argument("material", type=click.Path(exists=True, path_type=Path))
@click.option("--preset", default="speech")
@click.option("--peers/--no-peers", "with_peers", default=True)
def main(folder: Path, material: Path, preset: str, with_peers: bool) -> None:
    loaded = rtsep.load_preset(preset)
    systems: dict[str, System] = {
        "rtsep": lambda x: rtsep.separate(x, _RATE, loaded, live=True)["speech"]
    }
    if with_peers:
        systems["Unprocessed"] = lambda x: x
        systems["RNNoise"] = partial(at_peer_rate, peers.rnnoise)
        systems["DeepFilterNet3"] = partial(at_peer_rate, peers.deepfilternet)
    sets = {name: list(cases(folder / name)) for name in ("voicebank", "noisy-speech")}
    sets["unheard noises"] = list(unheard_noises(material))
    print_row("System", *sets)
    for name, system in systems.items():
        print_row(name, *(mean_scores(system, each) for each in sets.values()))
    print_sounds_alone(loaded, Shelf(material, validation=True))


if __name__ == "__main__":
    main()
