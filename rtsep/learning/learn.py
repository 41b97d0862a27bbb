"""`learn`: from examples of one source or more to a preset."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from importlib.util import find_spec

from rtsep import limits
from rtsep.errors import ParameterError
from rtsep.learning.examples import Example, gather
from rtsep.learning.teaching import holder_of, network_for, teach, with_window
from rtsep.learning.validation import ValidationMixture, hold_back, tune
from rtsep.learning.ways import REST, way_from, ways_from_nothing
from rtsep.preset.model import Preset, check_names
from rtsep.settings import Settings

# Called with what is happening and how much of it is done, from 0 to 1. Raising cancels.
Progress = Callable[[str, float], None]
REFINED = "Refined on its examples"  # the description of a preset that refining improved
_REFINING_TRIAL_SECONDS = 10


def learn(
    examples: Mapping[str, Example],
    sample_rate: int | None = None,
    *,
    keep: Collection[str] = (),
    remove: Collection[str] = (),
    base: Preset | None = None,
    refine_seconds: float = 0,
    settings: Settings | None = None,
    network: bool = True,
    on_progress: Progress = lambda stage, fraction: None,
) -> Preset:
    """Learn a preset from recordings of each source alone.

    An example is an array of (frames,) or (frames, channels) at `sample_rate`, a file, a folder,
    or a list of these. Silence is ignored. A single example gives that source and `rest`, and so
    do several with only `keep` or only `remove`, which name the sources that start on or off.
    With a `base`, the examples add to its sources, or become new ones. `refine_seconds` trains the
    network on the examples for that long, and needs the `train` extra. Without `network`, or with
    any setting of the NMF changed, the preset is plain NMF.

    Choices are made on a remix of held-back audio, whose scores the preset keeps in `scores_db`.
    """
    _check_request(examples, keep, remove, base, refine_seconds, settings, network)
    sources = _sources(examples, bool(keep) != bool(remove), base)
    on_progress("Reading", 0)
    sounds, rate = gather(examples, sample_rate)
    kept, held_back = ({x: hold_back(sound)[i] for x, sound in sounds.items()} for i in range(2))
    trial = ValidationMixture.at_equal_levels(held_back, rate)
    on_progress("Learning", 0.15)
    holders = {name: holder_of(base, sound, rate) for name, sound in sounds.items()} if base else {}
    if base:
        ways = [way_from(base, sounds, holders, remove, rate)]
    else:
        # The network takes too much from a `rest` that is heard, where the taught sound is faint.
        network &= bool(keep) or len(sounds) == len(sources)
        ways = ways_from_nothing(sources, sounds, rate, settings or Settings(), network)
    drafts = {way: way(kept) for way in ways}
    best = max(ways, key=lambda way: trial.mean_db(drafts[way]))
    draft = drafts[best]
    if len(sounds) == len(sources) and not base:  # only then is the trial like the performance
        draft = tune(draft, trial, lambda done: on_progress("Tuning", 0.4 + 0.35 * done))
    # The draft gives the scores; the final preset also learns from what was held back.
    preset = replace(best(sounds), settings=draft.settings, description="")
    on_progress("Learning", 1)
    faders_db = _faders_db(preset, keep, remove, holders, sounds)

    if refine_seconds:
        from rtsep.learning.training.refining import refine  # which loads PyTorch

        settings = with_window(Settings(latency_ms=preset.settings.latency_ms))
        start, report = network_for(sounds, rate), lambda done: on_progress("Refining", done)
        refined = refine(start, kept, rate, settings, refine_seconds, report)
        candidate = teach(preset.sources, kept, rate, settings, refined)
        trial = ValidationMixture.at_equal_levels(held_back, rate, _REFINING_TRIAL_SECONDS)
        if trial.mean_db(candidate) > trial.mean_db(draft):
            draft, final = candidate, teach(preset.sources, sounds, rate, settings, refined)
            preset = replace(final, description=REFINED)
    return replace(preset, faders_db=faders_db, scores_db=trial.scores_db(draft))


def _sources(taught: Collection[str], with_rest: bool, base: Preset | None) -> tuple[str, ...]:
    if base:
        names = tuple(dict.fromkeys([*base.sources, *taught]))
    elif len(taught) == 1 or (with_rest and REST not in taught):
        names = (*taught, REST)
    else:
        names = tuple(taught)
    check_names(names)
    return names


def _faders_db(
    preset: Preset,
    keep: Collection[str],
    remove: Collection[str],
    holders: Mapping[str, str],
    taught: Collection[str],
) -> tuple[float, ...]:
    """Keeping a sound turns off the source that is left with the rest of what held it."""
    faders_db = dict(zip(preset.sources, preset.faders_db, strict=True))
    leftovers = {holders.get(name, REST) for name in keep} - set(taught)
    faders_db |= dict.fromkeys([*leftovers, *remove], limits.SILENT_DB) | dict.fromkeys(keep, 0.0)
    return tuple(faders_db[name] for name in preset.sources)


def _check_request(
    examples: object,
    keep: Collection[str],
    remove: Collection[str],
    base: object,
    refine_seconds: float,
    settings: Settings | None,
    network: bool,
) -> None:
    """Before any audio is read."""
    if not isinstance(examples, Mapping) or not examples:
        raise ParameterError('Examples must map names to audio, as in {"dog": "dog.wav"}.')
    if isinstance(keep, str) or isinstance(remove, str):
        raise ParameterError('keep and remove are lists of names, as in remove=["dog"].')
    if unknown := [name for name in (*keep, *remove) if name not in examples]:
        raise ParameterError(f"There is no example of {unknown[0]!r} to keep or remove.")
    if both := [name for name in keep if name in remove]:
        raise ParameterError(f"{both[0]!r} cannot be both kept and removed.")
    if not isinstance(base, Preset | None):
        raise ParameterError(f"The base must be a preset, not {base!r}; use rtsep.load_preset().")
    if base and (settings or not network):
        raise ParameterError("A preset that is taught more keeps its settings; leave them out.")
    if settings:
        settings.changed()
    if limits.REFINING.check(refine_seconds):
        needed = base.sources if base else [REST] if len(examples) == 1 else []
        if missing := [name for name in needed if name not in examples]:
            raise ParameterError(f"Refining needs an example of every source; add {missing[0]!r}.")
        if not find_spec("torch"):
            raise ParameterError(
                'Refining needs the train extra; in rtsep\'s folder, run: pip install ".[train]"'
            )
