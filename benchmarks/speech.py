"""The `speech` preset beside RNNoise and DeepFilterNet3: SI-SDR gain, PESQ, STOI and DNSMOS."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import click
import numpy as np
from speechmos import dnsmos

import rtsep
from benchmarks import peers
from benchmarks.cases import BenchmarkCase, at_level, cases, print_row, read_at
from presets.material.split import recordings
from rtsep.evaluation.measures import speech_scores
from rtsep.runtime.jit import Floats

_RATE, _SECONDS = 16000, 6
System = Callable[[Floats], Floats]


def unheard_noises(material: Path) -> Iterator[BenchmarkCase]:
    """Talkers and kinds of noise that training never saw, at 0, 5 and 10 dB."""
    talkers = recordings(material, ["speech/librispeech/*"], validation=True)
    kinds = {path.parent: path for path in recordings(material, ["noise/*"], validation=True)}
    for i, noise in enumerate(3 * list(kinds.values())):
        speech, background = (
            at_level(np.resize(read_at(path, _RATE), _SECONDS * _RATE))
            for path in (talkers[i % len(talkers)], noise)
        )
        quieter = np.float32(10 ** (-5 * (i // len(kinds)) / 20))
        yield BenchmarkCase(material, {"speech": speech, "noise": quieter * background}, _RATE)


def overall_mos(audio: Floats) -> float:
    """DNSMOS P.835, which needs no clean truth."""
    return float(dnsmos.run(audio / max(np.abs(audio).max(), 1), _RATE)["ovrl_mos"])


def mean_scores(system: System, test_set: Iterable[BenchmarkCase]) -> list[str]:
    scores = []
    for case in test_set:
        estimate = system(case.mixture)
        heard = speech_scores(case.stems["speech"], estimate, _RATE)
        gain_db = case.gain_db({"speech": estimate})
        scores.append((gain_db, heard["pesq"], heard["stoi"], overall_mos(estimate)))
    return [f"{x:.{digits}f}" for x, digits in zip(np.mean(scores, 0), (1, 2, 3, 2), strict=True)]


@click.command(help=__doc__)
@click.argument("material", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--test", type=click.Path(exists=True, path_type=Path), help="Without it, validation only."
)
@click.option("--real", type=click.Path(exists=True, path_type=Path), help="Really noisy clips.")
@click.option("--preset", default="speech")
@click.option("--peers/--no-peers", "with_peers", default=True)
def main(
    material: Path, test: Path | None, real: Path | None, preset: str, with_peers: bool
) -> None:
    loaded = rtsep.load_preset(preset)
    systems: dict[str, System] = {
        "rtsep, live": lambda x: rtsep.separate(x, _RATE, loaded, live=True)["speech"],
        "rtsep, files": lambda x: rtsep.separate(x, _RATE, loaded)["speech"],
    }
    if with_peers:
        systems["Unprocessed"] = lambda x: x
        systems["RNNoise"] = partial(peers.at_rate, peers.rnnoise, _RATE)
        systems["DeepFilterNet3"] = partial(peers.at_rate, peers.deepfilternet, _RATE)
    sets = {x: list(cases(test / x)) for x in ("voicebank", "noisy-speech")} if test else {}
    sets["unheard noises"] = list(unheard_noises(material))
    print_row("Set", "System", "SI-SDR gained", "PESQ", "STOI", "DNSMOS")
    for title, test_set in sets.items():
        for name, system in systems.items():
            print_row(title, name, *mean_scores(system, test_set))
    if real:
        clips = [read_at(path, _RATE) for path in sorted(real.iterdir())]
        for name, system in systems.items():
            print_row(real.name, name, "", "", "", np.mean([overall_mos(system(x)) for x in clips]))


if __name__ == "__main__":
    main()
