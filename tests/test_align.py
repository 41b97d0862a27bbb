import json

import numpy as np
import pytest
import soundfile
import soxr
from click.testing import CliRunner
from voices import RATE, spaced, voices

import rtsep
from rtsep.cli.align import align as command
from rtsep.dsp.scores import si_sdr_db
from rtsep.offline.alignment.align import align

IMAGES = spaced(voices(2, 10), (0, -6))
ROOM = IMAGES.sum(axis=0)


def device(audio, late_s=0.0, ppm=0, rate=RATE):
    return soxr.resample(audio[round(late_s * RATE) :], RATE, rate * (1 + ppm / 1e6))


def run(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.mark.parametrize(("ppm", "rate"), [(60, RATE), (0, 8000), (-900, 44100)])
def test_offset_and_drift_are_found(ppm, rate):
    second = -0.01 * device(ROOM[:, 1], 1.25, ppm, rate)
    _, found = align([ROOM[:, 0], second], [RATE, rate])
    assert found.timings[1].drift_ppm == pytest.approx(ppm, abs=1)
    assert found.timings[1].offset_s == pytest.approx(1.25, abs=5e-4)
    assert (found.start_s, found.seconds) == pytest.approx((1.25, 8.75), abs=1e-3)


def test_auxiva_does_as_well_as_on_one_clock():
    def score(audio, start):
        stems = rtsep.separate(audio, RATE, method="auxiva").values()
        truths = IMAGES[:, start : start + len(audio), 0]
        return np.mean([max(si_sdr_db(stem[:, 0], x) for stem in stems) for x in truths])

    aligned, found = align([ROOM[:, 0], device(ROOM[:, 1], 0.5, 60)], RATE)
    assert score(aligned, round(found.start_s * RATE)) > score(ROOM[8000:], 8000) - 1 > 10


def test_padding_keeps_everything_and_the_first_is_untouched():
    first, early = ROOM[5 * RATE :, 0], device(ROOM[: 9 * RATE, 0], ppm=200)
    aligned, found = align([first, early], RATE, pad=True)
    assert found.start_s == found.timings[1].offset_s == pytest.approx(-5, abs=2e-5)
    np.testing.assert_array_equal(aligned[:, 0], np.pad(first, (5 * RATE, 0)))
    assert si_sdr_db(aligned[: 9 * RATE, 1], ROOM[: 9 * RATE, 0]) > 15
    assert not aligned[9 * RATE + 10 :, 1].any()


def test_a_short_take_is_found_in_a_long_one():
    (long,) = voices(1, 90, seed=3)
    take = device(long[: 77 * RATE], 70, 40) + voices(1, 8, seed=4)[0, : 7 * RATE + 4]
    timing = align([long, take], RATE)[1].timings[1]
    assert (timing.offset_s, timing.drift_ppm) == (pytest.approx(70), pytest.approx(40, abs=2))


def test_recordings_that_never_run_together_need_padding():
    recordings = [ROOM[:, 0], ROOM[: 4 * RATE, 1], ROOM[6 * RATE :, 1]]
    with pytest.raises(rtsep.AudioError, match="--pad"):
        align(recordings, RATE)
    assert align(recordings, RATE, pad=True)[0].shape[1] == 3


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (voices(1, 10, seed=5)[0], "share no sound"),
        (np.zeros(5 * RATE), "share no sound"),
        (np.full(5 * RATE, np.nan), "share no sound"),
        (ROOM[:RATE], "recording 2 is too short"),
        (np.zeros(0), "recording 2 is too short"),
    ],
)
def test_what_cannot_be_aligned_is_refused(second, message):
    with pytest.raises(rtsep.AudioError, match=message):
        align([ROOM, second], RATE)


def test_a_hum_is_not_a_shared_sound():
    hum = 0.05 * np.sign(np.sin(2 * np.pi * 50 * (np.arange(len(ROOM)) + 0.5) / RATE))
    with pytest.raises(rtsep.AudioError, match="share no sound"):
        align(list(voices(2, 10, seed=6) + hum), RATE)


def test_bad_arguments_are_refused():
    with pytest.raises(rtsep.ParameterError, match="number of recordings"):
        align([ROOM], RATE)
    with pytest.raises(rtsep.ParameterError, match="one for each"):
        align([ROOM, ROOM], [RATE] * 3)


def test_the_command_joins_files_of_any_kind(tmp_path):
    paths = [tmp_path / name for name in ("[b]one.wav", "two.flac", "three.aiff")]
    soundfile.write(paths[0], ROOM, RATE, "FLOAT")
    soundfile.write(paths[1], device(ROOM[:, 0], 2, 60, 48000), 48000)
    antiphase = device(ROOM[: 9 * RATE, :1], 1, -30, 22050) * [1, -1]
    soundfile.write(paths[2], antiphase, 22050)
    output = tmp_path / "new" / "all.wav"

    report = json.loads(run(*paths, "-o", output, "--json"))
    assert [x["path"] for x in report["timings"]] == list(map(str, paths))
    assert [x["drift_ppm"] for x in report["timings"]] == pytest.approx([0, 60, -30], abs=1)
    assert [x["offset_s"] for x in report["timings"]] == pytest.approx([0, 2, 1], abs=1e-4)
    audio, rate = soundfile.read(output)
    assert (rate, audio.shape) == (RATE, (7 * RATE, 5))
    np.testing.assert_array_equal(audio[:, :2], ROOM[2 * RATE : 9 * RATE])
    assert min(si_sdr_db(channel, audio[:, 0]) for channel in audio.T[2:]) > 10

    with pytest.raises(rtsep.OutputError, match="already exists"):
        run(*paths, "-o", output)
    with pytest.raises(rtsep.OutputError, match=r"\.wav"):
        run(*paths, "-o", output.with_suffix(".mp3"))
    assert "+2.0000" in run(*paths[:2], "-o", output, "--force")


def test_a_refusal_leaves_no_file(tmp_path):
    for name, audio in zip("ab", voices(2, 4), strict=True):
        soundfile.write(tmp_path / f"{name}.wav", audio, RATE)
    with pytest.raises(rtsep.AudioError, match=r"a\.wav and .*b\.wav share no sound"):
        run(tmp_path / "a.wav", tmp_path / "b.wav", "-o", tmp_path / "all.wav")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.wav", "b.wav"]
