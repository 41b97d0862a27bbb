"""Magron, Le Roux and Virtanen's comparison of four filters, on the songs in mono."""

from collections.abc import Callable, Iterator
from pathlib import Path

import click
import numpy as np

from benchmarks.bss import bss_eval
from benchmarks.cases import cases, print_row
from rtsep.estimators.nmf.factorisation import factorise, initial_bases
from rtsep.offline.filters.wiener import WienerFilter
from rtsep.offline.stft import Spectra, SymmetricStft
from rtsep.runtime.jit import Floats

_WINDOW_MS, _RANK, _MAX_STEPS = 93, 50, 60
_WEIGHTS = 0.01, 0.1, 1, 10, 100, 1000, 10000
_STEPS = 0, 1, 2, 5, 10, 20, 60
Model = Callable[[Floats], Floats]  # from a source's magnitudes to its modelled ones


def fitted(magnitudes: Floats) -> Floats:
    start = initial_bases(magnitudes, _RANK, np.random.default_rng(0))
    activations, bases = factorise(magnitudes, start, beta=1, iterations=50)
    return activations @ bases


class OracleSong:
    def __init__(self, truth: Floats, sample_rate: int, model: Model) -> None:
        self.truth, self._stft = truth, SymmetricStft.of(sample_rate, _WINDOW_MS)
        spectra = self._stft.forward(truth)[:, 0]
        self._mixture = spectra.sum(axis=0)
        self._powers = np.stack([model(np.abs(source)) ** 2 for source in spectra])

    def _estimates(self, filter_: WienerFilter) -> Iterator[Spectra]:
        return filter_.estimates(self._stft, self._mixture, self._powers, self.truth.shape[1])

    def _audio(self, spectra: Spectra) -> Floats:
        return self._stft.inverse(spectra[:, None], self.truth.shape[1])

    def stems(self, filter_: WienerFilter) -> Floats:
        return self._audio(list(self._estimates(filter_))[-1])

    def stems_by_step(self, filter_: WienerFilter) -> Iterator[Floats]:
        return map(self._audio, self._estimates(filter_))

    def sdr_db(self, stems: Floats) -> float:
        """That of BSS Eval's images variant, which needs no projection."""
        signal, error = (np.sum(x**2, axis=(1, 2)) for x in (self.truth, stems - self.truth))
        return float(np.mean(10 * np.log10(signal / error)))


def as_published(kappa: float, weight: float) -> WienerFilter:
    """The paper's penalty counts one of the two sources, and rtsep's counts both."""
    return WienerFilter(kappa, weight / 2, _MAX_STEPS)


def compare(songs: list[OracleSong], kappa: float, weight: float) -> None:
    filters = {
        "Wiener": WienerFilter(),
        "Anisotropic": WienerFilter(kappa),
        "Consistent": as_published(0, weight),
        "Both": as_published(kappa, weight),
    }
    print_row("Filter", "SDR", "SIR", "SAR")
    scores = [bss_eval(song.truth, list(map(song.stems, filters.values()))) for song in songs]
    for name, row in zip(filters, np.mean(scores, axis=0), strict=True):
        print_row(name, *row)

    print_row("SDR after steps", *_STEPS, "Steps to settle")
    for name in ("Consistent", "Both"):
        runs = [list(map(song.sdr_db, song.stems_by_step(filters[name]))) for song in songs]
        curve = [np.mean([run[min(step, len(run) - 1)] for run in runs]) for step in _STEPS]
        print_row(name, *curve, np.mean([len(run) - 1 for run in runs]))

    print_row("SDR at weights", *map(str, _WEIGHTS))
    for name in ("Consistent", "Both"):
        sweep = (as_published(filters[name].kappa, each) for each in _WEIGHTS)
        print_row(name, *(np.mean([x.sdr_db(x.stems(each)) for x in songs]) for each in sweep))


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
def main(folder: Path) -> None:
    truths = [
        (np.stack(list(case.stems.values())).mean(axis=2, keepdims=True), case.sample_rate)
        for case in cases(folder / "songs")
    ]
    # The paper's kappas and weights, though here a weight is for a mixture of power one.
    for title, model, kappa, weight in ("True powers", np.abs, 1, 10), ("NMF", fitted, 0.8, 1):
        click.echo(f"\n{title}")
        compare([OracleSong(truth, rate, model) for truth, rate in truths], kappa, weight)


if __name__ == "__main__":
    main()
