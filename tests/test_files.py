"""Whole signals and files: the default's quality, its pieces, and what is written."""

import json
import tracemalloc
from itertools import count
from pathlib import Path

import numpy as np
import pytest
import soundfile
from conftest import RATE
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import butter, sosfilt

import rtsep
from rtsep.dsp.scores import si_sdr_db
from rtsep.limits import FILTERS
from rtsep.offline.files import Request
from rtsep.offline.filters.wiener import wiener
from rtsep.offline.method import Method
from rtsep.offline.options import SeparationOptions
from rtsep.offline.pieces import cut, join
from rtsep.offline.stem_folder import write_stems
from rtsep.offline.stft import SymmetricStft


def stacked(audio, preset, rate=RATE, **choices):
    return np.stack(list(rtsep.separate(audio, rate, preset, **choices).values()))


def score_db(stems, truth):
    return np.mean([si_sdr_db(x, true) for x, true in zip(stems, truth.values(), strict=True)])


@pytest.mark.parametrize("name", [None, *FILTERS])
def test_every_filter_beats_the_stream_and_sums_to_the_input(name, trio, truth, mixture):
    stems = stacked(mixture, trio, filter=name)
    assert np.abs(stems.sum(axis=0) - mixture).max() < 1e-5
    assert score_db(stems, truth) > score_db(stacked(mixture, trio, live=True), truth) + 1


def test_the_filters_differ_and_the_default_is_the_last(trio, mixture):
    results = [stacked(mixture[:RATE], trio, filter=name).tobytes() for name in (*FILTERS, None)]
    assert len(set(results)) == len(FILTERS)
    assert results[-1] == results[-2]


def test_a_network_does_better_on_a_file_too(truth, mixture):
    drums = rtsep.load_preset("drums")
    live, best = (stacked(mixture, drums, live=live)[0] for live in (True, False))
    assert si_sdr_db(best, truth["drums"]) > si_sdr_db(live, truth["drums"]) + 0.3


def test_live_is_exactly_the_stream(trio, mixture):
    separator = rtsep.Separator(trio, RATE)
    streamed = separator.process(mixture)[:, separator.latency_samples :]
    assert np.array_equal(stacked(mixture, trio, live=True)[:, : streamed.shape[1]], streamed)


@pytest.mark.parametrize("gain", [1e-9, 3e4])
def test_level_does_not_matter(gain, trio, mixture):
    usual, scaled = stacked(mixture[:RATE], trio), stacked(mixture[:RATE] * gain, trio) / gain
    assert si_sdr_db(scaled, usual) > 50


@pytest.mark.parametrize("preset", ["trio", "drums"])
def test_dead_channels_silence_dc_and_bad_samples(preset, trio, mixture):
    preset = trio if preset == "trio" else rtsep.load_preset(preset)
    sound = mixture[:RATE]
    alone = stacked(sound, preset)
    stems = stacked(np.stack([sound, 0 * sound, -sound], axis=1), preset)
    assert not stems[:, :, 1].any()
    assert si_sdr_db(stems[:, :, 0], alone) > 50
    assert si_sdr_db(stems[:, :, 2], -alone) > 50
    assert si_sdr_db(stacked(sound + 0.5, preset)[0], alone[0]) > 40

    damaged = np.r_[sound, np.zeros(4 * RATE), np.nan, np.inf, sound].astype(np.float32)
    stems = stacked(damaged, preset)
    assert np.allclose(stems.sum(axis=0), np.nan_to_num(damaged, posinf=0), atol=1e-5)
    assert not stems[:, 2 * RATE : 4 * RATE].any()


@pytest.mark.parametrize("frames", [0, 1, 100])
def test_the_shortest_signals(frames, trio, mixture):
    stems = stacked(mixture[RATE : RATE + frames], trio)
    assert stems.shape == (3, frames)
    assert np.allclose(stems.sum(axis=0), mixture[RATE : RATE + frames], atol=1e-6)


@given(st.integers(1, 400), st.integers(1, 90), st.integers(20, 60), st.integers(1, 5))
def test_pieces_join_up_whatever_the_blocks(frames, block, length, overlap):
    signal = np.arange(frames, dtype=np.float32)[:, None]
    pieces = list(cut(np.split(signal, range(block, frames, block)), length, overlap))
    assert all(min(frames, length / 2) <= len(piece) < 1.5 * length for piece in pieces)
    assert np.allclose(np.concatenate(list(join(map(np.copy, pieces), overlap))), signal)


def test_a_long_signal_has_no_seams_and_flat_memory(trio, mixture):
    """The loop has no treble, so a click would show; each round meets the seams elsewhere."""
    rate, frames = 16000, 38400
    loop = np.fft.irfft(np.fft.rfft(mixture[: 3 * frames : 3])[: frames // 8], frames)
    loop = loop.astype(np.float32)[:, None]

    def run(rounds):
        stem, done = np.empty(rounds * frames), 0
        tracemalloc.start()
        for block in SeparationOptions(trio).stems((loop for _ in range(rounds)), rate, 1):
            stem[done : (done := done + block.shape[1])] = block[0, :, 0]
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return stem.reshape(rounds, -1)[1:-1], peak

    (_, short_peak), (rounds, long_peak) = run(6), run(18)
    assert long_peak < 1.3 * short_peak
    assert min(si_sdr_db(each, np.median(rounds, axis=0)) for each in rounds) > 18
    treble = sosfilt(butter(12, 5000, "high", fs=rate, output="sos"), rounds.ravel())[rate:]
    assert np.abs(treble).max() < 1e-5 * np.abs(rounds).max()


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"filter": "kalman"}, "choose wiener"),
        ({"filter": "caw", "live": True}, "does not run live"),
        ({"method": "ica"}, "either"),
        ({"sources": 2}, "leave the number of sources out"),
    ],
)
def test_choices_that_do_not_go_together(choices, message, trio):
    with pytest.raises(rtsep.ParameterError, match=message):
        rtsep.separate(np.zeros(9), RATE, trio, **choices)


def test_flac_is_turned_down_and_says_so_rather_than_clip(trio_path, trio, mixture, tmp_path):
    from click.testing import CliRunner

    from rtsep.cli.separate import separate

    sound = mixture[:RATE] / np.abs(mixture[:RATE]).max()
    (tmp_path / "in").mkdir()
    for name, gain in (("loud", 4), ("soft", 0.2)):
        soundfile.write(tmp_path / "in" / f"{name}.wav", sound * gain, RATE, "FLOAT")
    arguments = [tmp_path / "in", "-p", trio_path, "-o", tmp_path, "--format", "flac", "--json"]
    result = CliRunner().invoke(separate, list(map(str, arguments)))
    loud, soft = (
        np.stack([soundfile.read(path)[0] for path in paths])
        for paths in json.loads(result.stdout).values()
    )
    assert np.allclose(soft, stacked(sound * 0.2, trio), atol=1e-6)
    expected = stacked(sound * 4, trio)
    peak = np.abs(expected).max()
    assert np.allclose(loud, expected / peak, atol=1e-5)
    assert f"loud.wav are all {20 * np.log10(peak):.2f} dB down" in result.stderr
    assert "soft" not in result.stderr
    assert {path.suffix for path in tmp_path.glob("loud/[!.]*")} == {".flac"}


def test_in_stereo_position_helps_and_identical_channels_cost_nothing(trio, truth, mixture):
    pans = [1, 0.2], [0.7, 0.7], [0.2, 1]
    panned = {name: x[:, None] * pan for (name, x), pan in zip(truth.items(), pans, strict=True)}
    stereo = sum(panned.values())
    stems = stacked(stereo, trio)
    assert np.allclose(stems.sum(axis=0), stereo, atol=1e-4)
    for worse in (
        stacked(stereo, trio.with_settings(spatial=False)),
        stacked(stereo, trio, live=True),
    ):
        assert score_db(stems, panned) > score_db(worse, panned) + 1
    doubled = stacked(np.stack([mixture, mixture], axis=1), trio)
    assert si_sdr_db(doubled[..., 0], stacked(mixture, trio)) > 45


def test_a_live_method_on_a_file_is_its_stream_and_refuses_identical_channels(truth):
    audio = np.stack(list(truth.values())[:2], axis=1) @ np.float32([[1, 0.3], [0.2, 1]])
    separator = rtsep.Separator(rtsep.method_preset("duet"), RATE, 2)
    streamed = separator.process(audio)[:, separator.latency_samples :]
    stems = stacked(audio, None, method="duet", live=True)
    assert np.array_equal(stems[:, : streamed.shape[1]], streamed)
    with pytest.raises(rtsep.AudioError, match="channels are identical"):
        rtsep.separate(audio[:, [0, 0]], RATE, method="duet", live=True)


def test_a_methods_stems_keep_their_order_between_pieces_and_through_silence(monkeypatch):
    rate, time = 8000, np.arange(8000 * 30) / 8000
    tones = np.sin(2 * np.pi * np.outer([200, 2000], time)) * (time > 12)
    calls = count()

    def by_pitch_in_any_order(mixture):
        stft = SymmetricStft.of(rate, 32)
        spectra, low = stft.forward(mixture.audio), stft.bins_hz < 1000
        masks = np.float32([low, ~low])[:: (-1) ** next(calls)]
        return wiener(stft, spectra, masks, len(mixture.audio))

    method = Method(by_pitch_in_any_order, "pitch", "", sources=None, piece_seconds=5)
    for module in ("options", "blind"):
        monkeypatch.setattr(f"rtsep.offline.{module}.load_method", lambda name: method)
    stems = stacked(tones.sum(axis=0), None, rate, method="any")
    assert next(calls) > 3
    assert si_sdr_db(stems, tones) > 35


def test_a_refusal_names_the_file_even_if_its_name_is_in_the_cause(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("mono", np.ones(RATE), RATE, format="WAV")
    with pytest.raises(rtsep.AudioError, match=r"^Cannot separate mono: .* this is mono"):
        write_stems(Path("mono"), tmp_path, Request(SeparationOptions(method="ica")))


def test_eight_channels_take_far_less_than_four_times_the_memory_of_two(trio, mixture):
    def peak_bytes(channels):
        blocks = np.split(np.tile(mixture[:, None], (2, channels)), 24)
        tracemalloc.start()
        assert sum(x.shape[1] for x in SeparationOptions(trio).stems(blocks, RATE, channels))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert peak_bytes(8) < 2.5 * peak_bytes(2)
