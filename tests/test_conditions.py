"""Hard conditions that need no device: odd signals, full disks and very long recordings."""

import os
import resource
from contextlib import contextmanager

import numpy as np
import pytest
import soundfile
import soxr
from conftest import RATE

import rtsep
from rtsep.dsp.scores import improvement_db
from rtsep.engine.resampler import plan_resampler, pull
from rtsep.engine.ring import push
from rtsep.hosts.recorder import Recorder
from rtsep.io.decoding import AudioFile, read_audio
from rtsep.io.stem_files import StemFiles


def gain_db(separator, truth):
    mixture, delay = sum(truth.values()), separator.latency_samples
    stems = separator.process(np.pad(mixture, (0, delay)))[:, delay:]
    pairs = zip(stems, truth.values(), strict=True)
    return np.mean([improvement_db(stem, true, mixture) for stem, true in pairs])


def telephone(audio):
    return soxr.resample(soxr.resample(audio, RATE, 8000), 8000, RATE)


@pytest.fixture(scope="module")
def kit(truth):
    return {"drums": truth["drums"], "rest": truth["flute"] + truth["guitar"]}


@pytest.mark.parametrize("name", ["speech", "trio"])
def test_ten_minutes_of_digital_silence_leave_no_more_trace_than_a_second(name, trio, mixture):
    def after(seconds):
        separator = rtsep.Separator(trio if name == "trio" else rtsep.load_preset(name), 8000)
        separator.process(audio)
        assert not separator.process(np.zeros(seconds * 8000, np.float32))[:, 4000:].any()
        return separator.process(audio)

    audio = soxr.resample(mixture, RATE, 8000)
    assert np.allclose(after(600), after(1), atol=1e-5)


def test_a_float_file_far_above_full_scale_is_not_clipped(kit, tmp_path):
    preset, loud = rtsep.load_preset("drums"), {name: 32768 * x for name, x in kit.items()}
    soundfile.write(tmp_path / "loud.wav", sum(loud.values()), RATE, "FLOAT")
    assert np.array_equal(read_audio(tmp_path / "loud.wav")[0][:, 0], sum(loud.values()))
    gains_db = [gain_db(rtsep.Separator(preset, RATE), each) for each in (kit, loud)]
    assert gains_db[1] == pytest.approx(gains_db[0], abs=0.05)


def test_telephone_examples_at_48_khz_teach_as_much_as_at_8(examples, truth):
    heard = {name: telephone(audio) for name, audio in truth.items()}
    narrow = rtsep.learn({name: soxr.resample(x, RATE, 8000) for name, x in examples.items()}, 8000)
    wide = rtsep.learn({name: telephone(x) for name, x in examples.items()}, RATE)
    narrow_db, wide_db = (gain_db(rtsep.Separator(x, RATE), heard) for x in (narrow, wide))
    assert wide_db > narrow_db - 1


def test_a_backlog_after_an_overload_is_skipped_and_only_the_grown_buffer_remains():
    resampler, block = plan_resampler(RATE, RATE, 1, 0.1), np.zeros((480, 1), np.float32)
    fills = []
    for tick in range(500):  # of 10 ms; the input stalls, and hands over its backlog late
        for _ in range(0 if 100 <= tick < 130 else 9 if tick == 150 else 1):
            push(resampler.ring, block)
        fills.append(resampler.ring.written - resampler.ring.read)
        pull(resampler, block)
    assert fills[151] > fills[-1] + 0.07 * RATE
    assert fills[-1] == pytest.approx(1.4 * fills[99], abs=0.005 * RATE)
    assert resampler.interruptions == 1


@contextmanager
def room_for(size_bytes):
    previous = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, previous[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, previous)


def test_a_full_disk_keeps_the_recording_so_far(mixture, tmp_path):
    recorder = Recorder(tmp_path, ("a", "b"), RATE)
    with room_for(100_001), pytest.raises(rtsep.OutputError, match="disk full"):
        for block in mixture.reshape(-1, 2400, 1):
            recorder.write(("a", "b"), np.stack([block, block]))
    recorder.close()
    for path in recorder.paths:
        recorded = read_audio(path)[0][:, 0]
        assert len(recorded) >= 24000
        assert np.array_equal(recorded, mixture[: len(recorded)])


def test_a_full_disk_leaves_the_file_that_was_to_be_replaced(trio, tmp_path):
    (path := tmp_path / "p.rtsep").write_text("mine")
    with room_for(5000), pytest.raises(rtsep.OutputError, match="too large"):
        trio.save(path, force=True)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "mine")


def test_a_recording_past_4_gb_opens_before_it_is_closed(mixture, tmp_path):
    path, block, hole_frames = tmp_path / "long.wav", mixture[None, :RATE, None], 22369 * RATE
    with StemFiles([path], RATE, 1) as files:
        files.write(block)
        files._files[0].seek(hole_frames)  # the next second crosses 4 GB, and no disk is filled
        files.write(block)
        files.write(block)
        assert soundfile.info(path).frames == hole_frames + 2 * RATE
        with AudioFile(path) as file:
            file.seek(22370)
            assert np.array_equal(np.concatenate(list(file))[-RATE:], block[0])
    os.truncate(path, 2**32 - 10**6)
    with AudioFile(path) as file:
        assert file.seconds == pytest.approx((2**32 - 10**6) / 4 / RATE, abs=0.01)


def test_a_folder_whose_name_is_not_utf_8_takes_a_recording(mixture, tmp_path):
    recorder = Recorder(tmp_path / os.fsdecode(b"caf\xe9"), ("a",), RATE)
    recorder.write(("a",), mixture[None, :, None])
    recorder.close()
    assert np.array_equal(read_audio(recorder.paths[0])[0][:, 0], mixture)


def test_a_folder_whose_name_is_not_utf_8_takes_flac(cli, mixture, tmp_path):
    soundfile.write(tmp_path / "a.wav", mixture[:RATE], RATE, "FLOAT")
    cli("separate", "a.wav", "-p", "drums", "--live", "--format", "flac", "-o", "caf\udce9")
    stems = [read_audio(path)[0] for path in tmp_path.glob("caf\udce9/a/*.flac")]
    assert np.allclose(sum(stems)[:, 0], mixture[:RATE], atol=1e-6)
