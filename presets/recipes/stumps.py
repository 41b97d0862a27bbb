"""Train the stumps that choose `cluster`'s beta. Debian's soundfonts are kept in PACKAGES."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import click
import msgspec
import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import AdaBoostClassifier

from presets.material import ensembles
from presets.material.origins import SOUNDFONTS
from rtsep.offline.method import Mixture
from rtsep.offline.methods.timbre._stumps import STUMPS_PATH, Ensemble, Features, Stump
from rtsep.offline.methods.timbre.cluster import BETAS, Clusterings

_MAX_STUMPS, _SPLITS = 100, 16
_HELD_OUT = 1 / 3  # of the instruments, in each split


@dataclass(frozen=True)
class RenderedDuet:
    instruments: frozenset[str]
    features: Features
    lead_db: float  # of beta 2 over beta 1


def tried(players: ensembles.Solos, rng: np.random.Generator) -> RenderedDuet:
    stems = ensembles.ensemble(players, rng)
    audio = np.sum(list(stems.values()), axis=0)[:, None]
    clusterings = Clusterings(Mixture(audio / audio.std(), ensembles.RATE, len(stems)))
    first, second = (ensembles.gain_db(clusterings.stems(x), stems.values()) for x in BETAS)
    return RenderedDuet(frozenset(stems), clusterings.features(), second - first)


def table(duets: Sequence[RenderedDuet]) -> NDArray[np.float64]:
    return np.array([list(duet.features.values()) for duet in duets])


def boosted(duets: Sequence[RenderedDuet], stumps: int) -> AdaBoostClassifier:
    """Each mixture weighs as much as the wrong beta would cost it."""
    duets = [duet for duet in duets if duet.lead_db]
    lead_db = np.array([duet.lead_db for duet in duets])
    booster = AdaBoostClassifier(n_estimators=stumps, random_state=0)
    return booster.fit(table(duets), lead_db > 0, sample_weight=abs(lead_db))


def cross_validated_db(
    duets: Sequence[RenderedDuet], rng: np.random.Generator
) -> NDArray[np.float64]:
    """For each number of stumps, what they add to beta 1 where both instruments are new to them."""
    names, added_db = list(ensembles.TRAINING), []
    for _ in range(_SPLITS):
        held = set(rng.choice(names, round(_HELD_OUT * len(names)), replace=False))
        booster = boosted([duet for duet in duets if not duet.instruments & held], _MAX_STUMPS)
        unseen = [duet for duet in duets if duet.instruments <= held]
        lead_db = np.array([duet.lead_db for duet in unseen])
        added_db.append([np.mean(lead_db * x) for x in booster.staged_predict(table(unseen))])
    return np.mean(list(zip(*added_db, strict=False)), axis=1)  # boosting may stop early


def exported(booster: AdaBoostClassifier, names: Sequence[str]) -> Ensemble:
    stumps = []
    for estimator, weight in zip(booster.estimators_, booster.estimator_weights_, strict=False):
        tree = estimator.tree_
        below, above = np.where(tree.value[1:, 0].argmax(axis=1), weight, -weight).tolist()
        stumps.append(Stump(names[tree.feature[0]], float(tree.threshold[0]), below, above))
    return Ensemble(tuple(stumps), (SOUNDFONTS.credit,))


@click.command(help=__doc__)
@click.argument("packages", type=click.Path(file_okay=False, path_type=Path))
@click.option("--mixtures", default=3000, show_default=True)
def main(packages: Path, mixtures: int) -> None:
    rng = np.random.default_rng(0)
    players = ensembles.solos(ensembles.TRAINING, packages, rng)
    duets = [tried(players, rng) for _ in range(mixtures)]
    added_db = cross_validated_db(duets, rng)
    booster = boosted(duets, int(added_db.argmax()) + 1)
    ensemble = exported(booster, list(duets[0].features))
    assert [ensemble.beta(x.features) == 2 for x in duets] == list(booster.predict(table(duets)))
    STUMPS_PATH.write_bytes(msgspec.json.format(msgspec.json.encode(ensemble)) + b"\n")
    click.echo(
        f"Saved {len(ensemble.stumps)} stumps in {STUMPS_PATH}; "
        f"in cross-validation they add {added_db.max():.2f} dB to beta 1"
    )


if __name__ == "__main__":
    main()
