"""`speech`: any voice against everything else."""

import torch
from torch.fft import irfft

from presets.recipes import noise
from presets.recipes.acoustics import Acoustics
from presets.recipes.dataset import Choice, Dataset
from rtsep.learning.training import augment as a
from rtsep.learning.training.trainer import Remixes

_VOICES = {
    "singing/pjs/*": 0.025,
    "singing/[!p]*": 0.025,
    "sung/*": 0.045,
    "called/*": 0.025,
    "whispered/*": 0.015,
    "cries/*": 0.015,
    "speech/librispeech/*": 0.35,
    "speech/*": 0.5,
}
_REAL_SINGERS = 2  # the first patterns


class SpeechRemix:
    patterns = (*_VOICES, *noise.PATTERNS)

    def __init__(self, dataset: Dataset, acoustics: Acoustics) -> None:
        self._pool, self._acoustics = dataset.pool, acoustics
        self._choose = Choice(dataset, _VOICES, narrow=0.07)
        self._backgrounds = noise.Backgrounds(dataset, acoustics)

    def __call__(self, streams: int, rate: int, samples: int) -> Remixes:
        (spans, kind), hz = self._choose(streams, rate), a.bins_hz(samples, rate)
        high = a.uniform(streams, -2, 11) * (kind < _REAL_SINGERS)  # the few singers sing low
        semitones = high + a.triangular(streams, 3.5)
        radio = a.chance(streams, 0.04)
        curve_db = self._acoustics.microphone_db(streams, 9, 0.12)
        curve_db += a.high_pass_db(a.uniform(streams, 250, 500) * radio, 3)
        top_hz = torch.where(radio, a.uniform(streams, 3000, 5000), 1e6)
        spectra = self._pool.read(spans, semitones, rate, samples)
        dry = a.at_level(irfft(spectra * a.response(curve_db, hz), samples))
        voice = dry
        for longest_s, often in (3.5, 0.3), (1.0, 0.3):  # pauses, with an onset out of each
            seconds = a.uniform(streams, 0.2, longest_s) * a.chance(streams, often)
            voice = voice * a.pause(streams, samples, rate, seconds)
        voice = a.overdriven(voice, a.chance(streams, 0.04 + 0.4 * radio))
        room = self._acoustics.room(a.chance(streams, 0.2), rate, samples)
        voice = a.filtered(voice, room * a.low_pass(top_hz, hz))

        usual_db = 4 + a.triangular(streams, 14)
        snr_db = torch.where(a.chance(streams, 0.14), a.uniform(streams, 15, 45), usual_db)
        lot = torch.rand(streams, 1)  # now and then, one of the two is alone
        background = self._backgrounds(dry, rate) * (a.gain(-snr_db) * (lot > 0.03))
        stems = torch.stack([a.at_level(voice, lot < 0.955), background], 1)

        # Narrow speech beside wide noise would teach that speech has no treble.
        voice_top_hz = (spans.rate.float() / 2) * (semitones / 12).exp2()
        top_hz = torch.where(a.chance(streams, 0.9), voice_top_hz, 1e6)
        top_hz = top_hz.minimum(
            torch.where(a.chance(streams, 0.12), a.log_uniform(streams, 3600, 20000), 1e6)
        )
        bass_db = a.high_pass_db(a.log_uniform(streams, 30, 250) * a.chance(streams, 0.2))
        channel = a.low_pass(top_hz, hz) * a.response(bass_db, hz)
        return Remixes(noise.with_floor(a.filtered(stems, channel[:, None])))
