"""Presets of the teachable network: choosing it, and fitting its sounds in among the sources."""

from collections.abc import Mapping
from dataclasses import replace

from rtsep.engine.pipeline import plan_framing
from rtsep.estimators.lstm.shapes import BANDS_HZ, TOKEN_BANDS
from rtsep.estimators.taught.estimator import TaughtNetwork, TaughtSound
from rtsep.estimators.taught.sharing import NOBODY
from rtsep.learning.describing import describe
from rtsep.learning.validation import spanning
from rtsep.offline.options import separate
from rtsep.preset.library import read_preset, shipped_folder
from rtsep.preset.model import Preset
from rtsep.preset.teachable import ANY_SOUND, TALKER, Teachable, load_teachable
from rtsep.runtime.jit import Floats
from rtsep.settings import Settings

_WINDOW_MS = 53  # which the network was mostly trained at
_LISTENING_SECONDS = 6
_CAUTION = 2.5  # in log odds
_VOICE_SHARE = 0.9  # of an example's energy


def _shares(preset: Preset, sound: Floats, sample_rate: int) -> dict[str, float]:
    """How much of the sound's energy each source takes."""
    heard = spanning(sound, min(len(sound), _LISTENING_SECONDS * sample_rate))
    energies = {
        x: float(y.var()) for x, y in separate(heard, sample_rate, preset, live=True).items()
    }
    return {name: energy / (sum(energies.values()) + 1e-30) for name, energy in energies.items()}


def holder_of(preset: Preset, sound: Floats, sample_rate: int) -> str:
    """The source in which the preset puts most of this sound."""
    shares = _shares(preset, sound, sample_rate)
    return max(shares, key=shares.__getitem__)


def is_talker(sound: Floats, sample_rate: int) -> bool:
    """Whether `speech` takes it for a voice."""
    speech = read_preset(shipped_folder() / "speech.rtsep")  # not a user's own of that name
    return _shares(speech, sound, sample_rate)["speech"] >= _VOICE_SHARE


def network_for(sounds: Mapping[str, Floats], sample_rate: int) -> Teachable:
    talking = all(is_talker(sound, sample_rate) for sound in sounds.values())
    return load_teachable(TALKER if talking else ANY_SOUND)


def with_window(settings: Settings) -> Settings:
    """The network's own analysis window, unless another was chosen."""
    chosen = settings.window_ms != Settings().window_ms
    return settings if chosen else settings.changed(window_ms=_WINDOW_MS)


def teach(
    sources: tuple[str, ...],
    sounds: Mapping[str, Floats],
    sample_rate: int,
    settings: Settings,
    network: Teachable,
) -> Preset:
    """A source without a sound, if there is one, gets whatever the taught ones do not claim."""
    settings = with_window(settings)
    framing = plan_framing(settings, sample_rate)
    taught = tuple(
        TaughtSound(sources.index(name), 0, *describe(network.weights, sound, framing))
        for name, sound in sounds.items()
    )
    heir = next((i for i, name in enumerate(sources) if name not in sounds), NOBODY)
    estimator = TaughtNetwork(network.weights, taught, (heir,))
    faders_db = (0.0,) * len(sources)
    return Preset(sources, faders_db, settings, BANDS_HZ, (estimator,), credits=network.credits)


def teach_more(
    base: Preset,
    sounds: Mapping[str, Floats],
    holders: Mapping[str, str],
    sample_rate: int,
    talking: bool,
    cautious: bool = False,
) -> Preset:
    """Run the network after `base`. A new source starts at the fader of its sound's holder.

    If the sounds are `talking`, a source that held its own talker keeps nothing else: that goes to
    the last other source. A `cautious` network moves only what it is sure of.
    """
    network = load_teachable(TALKER if talking else ANY_SOUND)
    if cautious:
        bias = network.weights["output_bias"].copy()
        bias[:TOKEN_BANDS] -= _CAUTION
        network = replace(network, weights=network.weights | {"output_bias": bias})
    framing, known = plan_framing(base.settings, sample_rate), base.sources
    sources = tuple(dict.fromkeys([*known, *sounds]))
    taught = tuple(
        TaughtSound(
            sources.index(name),
            known.index(holders[name]),
            *describe(network.weights, sound, framing),
        )
        for name, sound in sounds.items()
    )
    narrowed = [talking and holders.get(name) == name for name in known]
    outlet = max((i for i, name in enumerate(known) if not narrowed[i]), default=NOBODY)
    heirs = tuple(outlet if narrow else i for i, narrow in enumerate(narrowed))
    added_db = [base.faders_db[known.index(holders[name])] for name in sources[len(known) :]]
    return replace(
        base,
        sources=sources,
        faders_db=(*base.faders_db, *added_db),
        estimators=(*base.estimators, TaughtNetwork(network.weights, taught, heirs)),
        credits=tuple(dict.fromkeys(base.credits + network.credits)),
    )
