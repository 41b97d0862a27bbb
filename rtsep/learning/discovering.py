"""`discover`: from a mixture to a preset, with no example of any source."""

from dataclasses import replace

import numpy as np

from rtsep.learning.bases import learn_apart
from rtsep.learning.examples import Example, gather
from rtsep.learning.learn import Progress
from rtsep.offline.method import Mixture
from rtsep.offline.methods.timbre import cluster
from rtsep.offline.options import SeparationOptions
from rtsep.preset.model import Preset
from rtsep.settings import Settings

_EXCERPTS, _EXCERPT_SECONDS = 6, 10
# Clusters hold some of each other's notes, and a sharper mask would sharpen those mistakes.
_MASK_EXPONENT = 1.0


def discover(
    mixture: Example,
    sample_rate: int | None = None,
    *,
    sources: int = 2,
    settings: Settings | None = None,
    on_progress: Progress = lambda stage, fraction: None,
) -> Preset:
    """Learn a preset from `sources` sounds that play together, by clustering them by timbre.

    The mixture is an array at `sample_rate`, a file, a folder, or a list of these; a minute from
    all along it is used. The sources are `source-1`, `source-2`... from the darkest to the
    brightest. The true ones are unknown, so the preset has no `scores_db`.
    """
    names = SeparationOptions(method="cluster", sources=sources).names()
    settings = (settings or Settings()).changed(mask_exponent=_MASK_EXPONENT)
    on_progress("Reading", 0)
    sounds, rate = gather({"mixture": mixture}, sample_rate)
    parts = np.array_split(sounds["mixture"], _EXCERPTS)
    sound = np.concatenate([part[: _EXCERPT_SECONDS * rate] for part in parts])
    on_progress("Clustering", 0.15)
    stems = cluster.separate(Mixture(sound[:, None] / sound.std(), rate, len(names)), texture=True)
    on_progress("Learning", 0.6)
    preset = learn_apart(dict(zip(names, stems[..., 0], strict=True)), rate, settings)
    on_progress("Learning", 1)
    return replace(preset, description=f"Discovered in {len(sound) / rate:.0f} s of a mixture")
