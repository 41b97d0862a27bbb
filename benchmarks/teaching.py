"""Teaching from one example: keep it, remove it, or only my voice; in other conditions; refined."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import permutations, product
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import scipy.signal
import soxr

import rtsep
from benchmarks import peers
from benchmarks.cases import TAUGHT_SETS, at_level, cases, level_db, print_row, read_at
from benchmarks.rooms import images
from rtsep.dsp.scores import improvement_db
from rtsep.runtime.jit import Floats

_RATE, _TALKER_RATE = 44100, 16000
_EXAMPLE_SECONDS = 20
System = Callable[[Floats], Floats]


class Sound(NamedTuple):
    name: str
    example: Floats
    test: Floats  # other seconds of it, at a common level


def sounds(folder: Path, sources: tuple[str, ...], rate: int) -> Iterator[Sound]:
    for case, source in product(cases(folder), sources):
        example = read_at(case.examples[source], rate)
        test = soxr.resample(case.stems[source], case.sample_rate, rate)
        yield Sound(case.folder.name, example[: _EXAMPLE_SECONDS * rate], at_level(test))


def stem(preset: rtsep.Preset, source: str, rate: int, audio: Floats) -> Floats:
    return rtsep.separate(audio, rate, preset, live=True)[source]


def taught(
    example: Floats, source: str, rate: int, base: rtsep.Preset | None = None, keep: bool = False
) -> System:
    """The stream's `source`, where the example is called `it`, and is kept if that is heard."""
    keeps, removes = (["it"], []) if keep or source == "it" else ([], ["it"])
    preset = rtsep.learn({"it": example}, rate, keep=keeps, remove=removes, base=base)
    return partial(stem, preset, source, rate)


def gain_db(system: System, wanted: Floats, *others: Floats, others_db: float = 0) -> float:
    unwanted = sum(np.resize(other, len(wanted)) for other in others)
    mixture = wanted + np.float32(10 ** (others_db / 20)) * unwanted
    return improvement_db(system(mixture), wanted, mixture)


def print_crossed(wanted: list[Sound], noises: list[Sound]) -> None:
    keeps = [(taught(x.example, "it", _RATE), x.test) for x in wanted]
    removals = [  # by default, and with the `rest` of a network that keeps the noise
        [(taught(x.example, "rest", _RATE, keep=keep), x.test) for x in noises]
        for keep in (False, True)
    ]
    print_row("The noise's level, dB", "Keep", "Remove", "Remove, by the network")
    for noise_db in (20, 10, 0, -10, -20):
        kept = [gain_db(f, x, y.test, others_db=noise_db) for f, x in keeps for y in noises]
        left = [
            [gain_db(f, x.test, y, others_db=noise_db) for f, y in each for x in wanted]
            for each in removals
        ]
        print_row(noise_db, np.mean(kept), *np.mean(left, axis=1))
    levels = [[level_db(f(x), x) for f, x in each] for each in removals]
    print_row("A removed noise alone: mean level", "", *np.mean(levels, axis=1))
    print_row("A kept sound alone: worst level", min(level_db(f(x), x) for f, x in keeps))


def print_only_my_voice(talkers: list[Sound], noises: list[Sound]) -> None:
    rate, speech = _TALKER_RATE, rtsep.load_preset("speech")
    systems: dict[str, list[System]] = {
        f"Taught {seconds} s": [taught(x.example[: seconds * rate], "it", rate) for x in talkers]
        for seconds in (8, 20)
    } | {
        "`--from speech`": [taught(x.example, "it", rate, speech) for x in talkers],
        "`speech`": [partial(stem, speech, "speech", rate)] * len(talkers),
        "DeepFilterNet3": [partial(peers.at_rate, peers.deepfilternet, rate)] * len(talkers),
    }
    print_row("System", "Gain", "The other talker alone: mean", "The own voice alone: worst")
    pairs, tests = list(permutations(range(len(talkers)), 2)), [x.test for x in talkers]
    for name, each in systems.items():
        gains = [
            gain_db(each[me], tests[me], tests[other], noises[i % len(noises)].test, others_db=-5)
            for i, (me, other) in enumerate(pairs)
        ]
        others = [level_db(each[me](tests[other]), tests[other]) for me, other in pairs]
        own = [level_db(system(test), test) for system, test in zip(each, tests, strict=True)]
        print_row(name, np.mean(gains), np.mean(others), min(own))


def _in_a_room(pair: list[Floats]) -> list[Floats]:
    rng = np.random.default_rng(0)
    return list(images(pair, _RATE, rng, spacing_m=0, rt60_s=0.4, microphones=1)[..., 0])


def _through_a_small_microphone(pair: list[Floats]) -> list[Floats]:
    """No bass, a presence peak, and nothing above 7 kHz."""
    band = scipy.signal.butter(2, (250, 7000), "bandpass", fs=_RATE, output="sos")
    peak = scipy.signal.iirpeak(3000, 1.5, _RATE)
    narrow = scipy.signal.sosfilt(band, pair)
    return [at_level(x) for x in narrow + 1.5 * scipy.signal.lfilter(*peak, narrow)]


def print_conditions(wanted: list[Sound], noises: list[Sound]) -> None:
    """Each case of taught-noise, performed otherwise than its examples."""
    conditions: dict[str, Callable[[list[Floats]], list[Floats]]] = {
        "As taught": lambda pair: pair,
        "In a room": _in_a_room,
        "Another microphone": _through_a_small_microphone,
        "Five semitones lower": lambda pair: [soxr.resample(pair[0], 3, 4), pair[1]],
    }
    systems = [
        (
            taught(x.example, "it", _RATE),
            taught(y.example, "rest", _RATE),
            partial(stem, rtsep.learn({"x": x.example, "y": y.example}, _RATE), "x", _RATE),
        )
        for x, y in zip(wanted, noises, strict=True)
    ]
    pairs = [[x.test, np.resize(y.test, len(x.test))] for x, y in zip(wanted, noises, strict=True)]
    performances = {name: [change(pair) for pair in pairs] for name, change in conditions.items()}
    performances["With an untaught noise too"] = [
        [*pair, noises[i - 1].test] for i, pair in enumerate(pairs)
    ]
    print_row("Performance", "Keep", "Remove", "Both taught")
    for name, each in performances.items():
        gains = [[gain_db(f, *x) for f in three] for three, x in zip(systems, each, strict=True)]
        print_row(name, *np.mean(gains, axis=0))


def print_on_top_of_speech(talkers: list[Sound], noises: list[Sound]) -> None:
    rate, speech = _TALKER_RATE, rtsep.load_preset("speech")
    systems: dict[str, list[System]] = {
        "`speech`": [partial(stem, speech, "speech", rate)] * len(noises),
        "`--from speech --remove`": [taught(x.example, "speech", rate, speech) for x in noises],
        "`--remove`": [taught(x.example, "rest", rate) for x in noises],
        "DeepFilterNet3": [partial(peers.at_rate, peers.deepfilternet, rate)] * len(noises),
    }
    print_row("Talkers against noises", "Gain")
    for name, each in systems.items():
        trials = product(zip(each, noises, strict=True), talkers)
        print_row(name, np.mean([gain_db(f, x.test, y.test) for (f, y), x in trials]))


def print_refined(folder: Path, seconds: float) -> None:
    print_row("Set", f"`--refine {seconds:g}`")
    for name in TAUGHT_SETS:
        gains = []
        for case in cases(folder / name):
            preset = rtsep.learn(case.examples, refine_seconds=seconds)
            stems = rtsep.separate(case.mixture, case.sample_rate, preset, live=True)
            gains.append(case.gain_db(stems))
        print_row(name, np.mean(gains))


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.option("--refine", default=0.0, help="Score only refining, for so many seconds a case.")
def main(folder: Path, refine: float) -> None:
    if refine:
        print_refined(folder, refine)
        return
    noisy = folder / "taught-noise"
    wanted, noises = (list(sounds(noisy, (name,), _RATE)) for name in ("wanted", "noise"))
    talkers = list(sounds(folder / "taught-talkers", ("man", "woman"), _TALKER_RATE))
    narrow_noises = list(sounds(noisy, ("noise",), _TALKER_RATE))
    print_crossed(wanted, noises)
    print_only_my_voice(talkers, narrow_noises)
    print_conditions(wanted, noises)
    print_on_top_of_speech(talkers, narrow_noises)


if __name__ == "__main__":
    main()
