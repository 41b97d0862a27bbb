"""The ways in which examples can become a preset: the teachable network, or plain NMF."""

from collections.abc import Callable, Collection, Mapping
from functools import partial

from rtsep.estimators.nmf.estimator import Nmf
from rtsep.learning.bases import learn_against_rest, learn_apart
from rtsep.learning.extending import add_bases
from rtsep.learning.teaching import is_talker, network_for, teach, teach_more
from rtsep.preset.model import Preset
from rtsep.runtime.jit import Floats
from rtsep.settings import Settings

Sounds = Mapping[str, Floats]
Way = Callable[[Sounds], Preset]
REST = "rest"
_NMF_SETTINGS = "beta", "iterations", "sparsity", "adaptation_ms", "mask_exponent"


def ways_from_nothing(
    sources: tuple[str, ...], sounds: Sounds, rate: int, settings: Settings, network: bool
) -> list[Way]:
    """Where every source is taught, plain NMF can be the better, with its finer bands."""
    with_rest = len(sources) > len(sounds)

    def plain(sounds: Sounds) -> Preset:
        if with_rest:
            return learn_against_rest(sounds, REST, rate, settings)
        return learn_apart(sounds, rate, settings)

    if not network or any(getattr(settings, x) != getattr(Settings(), x) for x in _NMF_SETTINGS):
        return [plain]
    taught = partial(
        teach, sources, sample_rate=rate, settings=settings, network=network_for(sounds, rate)
    )
    return [taught] if with_rest else [taught, plain]


def way_from(
    base: Preset, sounds: Sounds, holders: Mapping[str, str], remove: Collection[str], rate: int
) -> Way:
    """Plain NMF gets more bases. Any other preset gets a stage of the teachable network: one for
    talkers, and one for other sounds."""
    talkers = {name: is_talker(sound, rate) for name, sound in sounds.items()}

    def plain(sounds: Sounds) -> Preset:
        preset = base
        for name, sound in sounds.items():
            preset = add_bases(preset, name, sound, holders[name], rate)
        return preset

    def taught(sounds: Sounds) -> Preset:
        preset = base
        for talking in (False, True):
            if group := {name: x for name, x in sounds.items() if talkers[name] == talking}:
                # Unless a sound is wanted for itself, a false claim costs more than a missed one.
                cautious = not talking and group.keys() <= {*base.sources, *remove}
                preset = teach_more(preset, group, holders, rate, talking, cautious)
        return preset

    return plain if all(isinstance(x, Nmf) for x in base.estimators) else taught
