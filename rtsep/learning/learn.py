"""`learn`: from examples of each source to a preset."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from importlib.util import find_spec

from rtsep import limits
from rtsep.errors import ParameterError
from rtsep.learning.bases import learn_against_rest, learn_apart
from rtsep.learning.examples import Example, gather
from rtsep.learning.extending import extend
from rtsep.learning.validation import ValidationMixture, hold_back, tune
from rtsep.preset.model import Preset, check_names
from rtsep.settings import Settings

# Called with what is happening and how much of it is done, from 0 to 1. Raising cancels.
Progress = Callable[[str, float], None]
REST = "rest"
_REFINING_TRIAL_SECONDS = 10


def learn(
    examples: Mapping[str, Example],
    sample_rate: int | None = None,
    *,
    base: Preset | None = None,
    refine_seconds: float = 0,
    settings: Settings | None = None,
    on_progress: Progress = lambda stage, fraction: None,
) -> Preset:
    """Learn a preset from recordings of each source alone.

    An example is an array of (frames,) or (frames, channels) at `sample_rate`, a file, a folder,
    or a list of these. Silence is ignored. A single example gives that source and `rest`. With a
    `base`, the examples add to its sources, or become new ones. `refine_seconds` trains a network
    for that long, and needs the `train` extra.

    Choices are made on a remix of held-back audio, whose scores the preset keeps in `scores_db`.
    """
    _check_request(examples, base, refine_seconds, settings)
    on_progress("Reading", 0)
    sounds, rate = gather(examples, sample_rate)
    kept, held_back = ({x: hold_back(sound)[i] for x, sound in sounds.items()} for i in range(2))
    trial = ValidationMixture.at_equal_levels(held_back, rate)
    on_progress("Learning", 0.15)
    if base:
        draft = extend(base, kept, rate)
        if draft.sources == base.sources and trial.error_db(base) <= trial.error_db(draft):
            draft = base
    elif len(sounds) == 1:
        ((name, sound),) = sounds.items()
        draft = learn_against_rest((name, REST), sound, rate, settings or Settings())
    else:
        draft = learn_apart(kept, rate, settings or Settings())
        draft = tune(draft, trial, lambda done: on_progress("Tuning", 0.4 + 0.35 * done))
    on_progress("Learning", 0.75)
    # The draft gives the scores; the final bases also learn from what was held back.
    preset = draft if base or len(sounds) == 1 else learn_apart(sounds, rate, draft.settings)
    on_progress("Learning", 1)

    if refine_seconds:
        from rtsep.learning.training.refining import refine  # which loads JAX

        refined = refine(draft, kept, rate, refine_seconds, lambda x: on_progress("Refining", x))
        trial = ValidationMixture.at_equal_levels(held_back, rate, _REFINING_TRIAL_SECONDS)
        if trial.mean_db(refined) > trial.mean_db(draft):
            preset = draft = refined
    return replace(preset, scores_db=trial.scores_db(draft), description="")


def _check_request(
    examples: object, base: object, refine_seconds: float, settings: Settings | None
) -> None:
    """Before any audio is read."""
    if not isinstance(examples, Mapping) or not examples:
        raise ParameterError('Examples must map names to audio, as in {"dog": "dog.wav"}.')
    if not isinstance(base, Preset | None):
        raise ParameterError(f"The base must be a preset, not {base!r}; use rtsep.load_preset().")
    if base and settings:
        raise ParameterError("A preset that is taught more keeps its settings; leave them out.")
    if settings:
        settings.changed()
    if base:
        names = list(dict.fromkeys([*base.sources, *examples]))
    else:
        names = [*examples, REST] if len(examples) == 1 else list(examples)
    check_names(names)
    if limits.REFINING.check(refine_seconds):
        if missing := [name for name in names if name not in examples]:
            raise ParameterError(f"Refining needs an example of every source; add {missing[0]!r}.")
        if not all(map(find_spec, ("jax", "optax"))):
            raise ParameterError(
                'Refining needs the train extra; in rtsep\'s folder, run: pip install ".[train]"'
            )
