"""`learn`: from examples of each source to a preset."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from rtsep.dsp.jit import Floats
from rtsep.errors import ParameterError
from rtsep.learning.bases import learn_bases, spectrogram, taught_bands
from rtsep.learning.examples import Example, gather
from rtsep.learning.validation import Trial, hold_back, tune
from rtsep.preset.model import Preset, Settings, check_names

# Called with what is happening and how much of it is done, from 0 to 1. Raising cancels.
Progress = Callable[[str, float], None]


def _fit(names: Sequence[str], sounds: Sequence[Floats], rate: int, settings: Settings) -> Preset:
    bands_hz = taught_bands(rate)
    bases = learn_bases([spectrogram(x, rate, settings, bands_hz) for x in sounds], settings.beta)
    return Preset(tuple(names), (0.0,) * len(names), settings, bands_hz, bases)


def learn(
    examples: Mapping[str, Example],
    sample_rate: int | None = None,
    *,
    settings: Settings | None = None,
    on_progress: Progress = lambda stage, fraction: None,
) -> Preset:
    """Learn a preset from recordings of each source alone.

    An example is an array of (frames,) or (frames, channels) at `sample_rate`, a file, a folder,
    or a list of these. Silence is ignored. The mask exponent and kappa are picked on a remix of
    held-back audio, whose scores the preset keeps in `scores_db`.
    """
    if not isinstance(examples, Mapping):
        raise ParameterError('Examples must map names to audio, as in {"dog": "dog.wav", ...}.')
    names = list(examples)
    check_names(names)
    settings = (settings or Settings()).changed()
    on_progress("Reading", 0)
    sounds, rate = gather(examples, sample_rate)
    kept, held_back = zip(*map(hold_back, sounds), strict=True)
    on_progress("Learning", 0.15)
    trial = Trial.at_equal_levels(held_back, rate)
    draft = _fit(names, kept, rate, settings)
    draft = tune(draft, trial, lambda done: on_progress("Tuning", 0.4 + 0.35 * done))
    on_progress("Learning", 0.75)
    preset = replace(_fit(names, sounds, rate, draft.settings), scores_db=trial.scores_db(draft))
    on_progress("Learning", 1)
    return preset
