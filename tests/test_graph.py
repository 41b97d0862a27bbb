"""The audio thread's work, driven through the real C callback but with no device."""

import ctypes
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from conftest import RATE

import rtsep
from rtsep.dsp.scores import si_sdr_db
from rtsep.engine.graph import mix_routing, stem_routing
from rtsep.engine.mixer import Faders
from rtsep.engine.resampler import flush, interrupt, plan_resampler, pull, restart
from rtsep.engine.ring import drain, plan_ring, push
from rtsep.hosts.controller import Controller
from rtsep.hosts.devices.callbacks import compiled, on_input, plan_callback_data
from rtsep.hosts.recorder import Recorder

CALLBACK = ctypes.CFUNCTYPE(
    ctypes.c_int, *[ctypes.c_void_p] * 2, *[ctypes.c_ulong, ctypes.c_void_p] * 2
)


def play(controller, audio, block=128):
    """What a duplex device would play."""
    audio = np.ascontiguousarray(audio, np.float32).reshape(len(audio), -1)
    out = np.full((len(audio), len(controller.graph.routing)), np.nan, np.float32)
    port, callback = (
        plan_callback_data(controller.graph, audio.shape[1], True),
        CALLBACK(compiled(on_input).address),
    )
    for at in range(0, len(audio), block):
        frames = min(block, len(audio) - at)
        assert (
            callback(audio[at:].ctypes.data, out[at:].ctypes.data, frames, None, 0, port.address)
            == 0
        )
        controller.pump()
    return out


@pytest.fixture
def tone():
    return 0.5 * np.sin(2 * np.pi * 220 * np.arange(3 * RATE) / RATE)


@pytest.mark.parametrize("block", [32, 441, 4096])
def test_the_callback_plays_the_mix_of_the_chosen_channel(trio, mixture, block):
    controller = Controller(trio, RATE, [2], 2, Faders({"flute": -6.0}, muted={"drums"}))
    out = play(controller, np.outer(mixture[:RATE], [0.1, -1, 1]), block)
    flute, guitar, _ = rtsep.Separator(trio, RATE).process(mixture[:RATE])
    assert np.allclose(out, (flute * 10 ** (-6 / 20) + guitar)[:, None], atol=1e-6)


def test_stereo_folds_onto_a_mono_output(trio, mixture):
    out = play(Controller(trio, RATE, [0, 1], 1), np.outer(mixture[:4800], [1, 0.5]))
    assert np.allclose(out[480:, 0], 0.75 * mixture[:4320], atol=1e-6)


def test_solo_beats_mute_and_opens_a_closed_fader():
    sources = ("a", "b", "c")
    assert Faders({"a": -90, "b": -20}).gains(sources) == pytest.approx([0, 0.1, 1])
    assert Faders({"a": -90, "b": -20}, {"b"}, {"a", "b"}).gains(sources) == pytest.approx(
        [1, 0.1, 0]
    )
    with pytest.raises(rtsep.ParameterError, match="no source 'd'; it has 'a'"):
        Faders({}, soloed={"d"}).gains(sources)


def test_gain_and_preset_changes_do_not_click(trio, tone):
    controller, parts = (
        Controller(trio, RATE, [0], 1),
        np.split(tone, [24050, 48100, 72150, 100000]),
    )
    out = [play(controller, parts[0])]
    controller.set_faders(Faders({}, muted=set(trio.sources)))
    out.append(play(controller, parts[1]))
    controller.set_faders(Faders({}))
    out.append(play(controller, parts[2]))
    controller.set_preset(trio.with_latency(52.3))  # its output is in antiphase with the old one's
    out.append(play(controller, parts[3]))
    controller.set_preset(rtsep.load_preset("drums"))
    out.append(play(controller, parts[4]))
    assert not out[1][-1000:].any()
    assert np.allclose(out[4][-1000:, 0], tone[-1480:-480], atol=1e-5)
    assert np.abs(np.diff(np.concatenate(out)[:, 0])).max() < 1.1 * np.diff(tone).max()


def test_the_mix_never_exceeds_full_scale(trio, tone):
    controller = Controller(trio, RATE, [0], 1, Faders(dict.fromkeys(trio.sources, 24.0)))
    assert np.abs(play(controller, tone[:RATE])).max() == pytest.approx(1, abs=1e-6)


def test_meters_read_true_levels(trio, tone):
    controller = Controller(trio, RATE, [0], 1, Faders(dict.fromkeys(trio.sources, -20.0)))
    play(controller, tone)
    arriving, leaving = controller.input_and_output_levels()
    assert arriving == pytest.approx((-6.02, -9.03, 0), abs=0.1)
    assert leaving == pytest.approx((-26.02, -29.03, 0), abs=0.1)
    assert max(controller.source_levels().items(), key=lambda item: item[1].rms_dbfs)[0] == "guitar"
    play(controller, np.r_[tone[:256] * 3, np.nan])
    assert controller.input_and_output_levels()[0].clips == 2


def test_pictures_show_each_hop(trio, tone):
    controller = Controller(trio, RATE, [0], 0)
    play(controller, np.pad(tone[: RATE // 4], (0, RATE // 4)))
    pictures = controller.pictures()[1]
    assert pictures.masks.shape == (100, 3, len(trio.bands_hz))
    assert np.allclose(pictures.masks.sum(axis=1), 1, atol=1e-5)
    assert pictures.activity[40].sum() == pytest.approx(1, abs=0.01)
    assert trio.bands_hz[pictures.power[40].argmax()] == pytest.approx(220, abs=6)
    assert 10 * np.log10(pictures.power[40].max()) == pytest.approx(-6, abs=2)
    assert not pictures.power[-1].any()
    assert not len(controller.pictures()[1].power)


def test_a_recording_runs_on_through_preset_changes(trio, mixture, tmp_path):
    controller, recorder = Controller(trio, RATE, [0], 0), Recorder(tmp_path, trio.sources, RATE)
    controller.add_listener(recorder.write)
    changes = trio.with_settings(mask_exponent=1), replace(trio, sources=("a", "b", "c")), trio
    for part, preset in zip(np.split(mixture, 3), changes, strict=True):
        play(controller, part)
        controller.set_preset(preset)
    # Read before closing: the files are whole even if the process is killed now.
    parts = [
        sum(soundfile.read(x)[0] for x in folder.glob("*.wav"))
        for folder in (tmp_path, tmp_path / "part-2")
    ]
    recorder.close()
    assert np.allclose(np.concatenate(parts)[480:], mixture[:-480], atol=1e-6)


def test_a_swap_to_more_sources_records_all_and_is_refused_if_outputs_lack(trio, mixture, tmp_path):
    controller = Controller(drums := rtsep.load_preset("drums"), RATE, [0], 2)
    controller.graph.routing = stem_routing(1, 2)
    with pytest.raises(rtsep.ParameterError, match="carries 2 stems and this preset has 3"):
        controller.set_preset(trio)
    controller.graph.routing = mix_routing(1, 2)
    controller.add_listener((recorder := Recorder(tmp_path, drums.sources, RATE)).write)
    controller.set_preset(trio)
    play(controller, mixture)
    recorder.close()
    stems = [soundfile.read(tmp_path / f"part-2/{x}.wav")[0][-RATE:] for x in trio.sources]
    assert np.allclose(stems, rtsep.Separator(trio, RATE).process(mixture)[:, -RATE:], atol=1e-6)


def test_a_full_ring_drops_whole_blocks_and_counts_them():
    ring, block = plan_ring(7, 1), np.arange(5, dtype=np.float32)[:, None]
    for _ in range(3):
        push(ring, block)
        push(ring, block + 5)
        assert np.array_equal(drain(ring), block)
    assert ring.dropped == 15


def cross(resampler, input_rate, output_rate, seconds, stall=(0, 0)):
    """A tone through the resampler, each end on its own clock. Returns it, and the fills."""
    tone = np.sin(2 * np.pi * 1000 * np.arange(int((seconds + 1) * input_rate)) / input_rate) / 2
    tone, sent, fills = tone.astype(np.float32)[:, None], 0, []
    out = np.zeros((int(seconds * output_rate / 128), 128, 1), np.float32)
    for i, block in enumerate(out):
        while (sent + 128) / input_rate <= (now := i * 128 / output_rate):
            push(resampler.ring, tone[sent : sent + 128])
            sent += 128
        fills.append(resampler.ring.written - resampler.ring.read)
        if not stall[0] <= now < stall[1]:
            pull(resampler, block)
    return out.ravel(), np.array(fills)


@pytest.mark.parametrize(
    ("rates", "ppm"), [((48000, 48000), 300), ((16000, 48000), -300), ((96000, 44100), 50)]
)
def test_the_resampler_follows_another_clock_cleanly_at_a_steady_delay(rates, ppm):
    resampler = plan_resampler(*rates, 1, 256 / rates[0] + 128 / rates[1])
    out, fills = cross(resampler, rates[0] * (1 + ppm / 1e6), rates[1], 40)
    assert resampler.interruptions == 0
    assert np.abs(fills[1000:] - resampler.target_fill).max() < 200 + rates[0] / 1000
    t = np.arange(2000) / rates[1]
    basis = np.stack([np.sin(2 * np.pi * 1000 * t), np.cos(2 * np.pi * 1000 * t)], axis=1)
    fitted = basis @ np.linalg.lstsq(basis, out[-2000:])[0]
    assert si_sdr_db(out[-2000:], fitted) > 35
    assert fitted.std() == pytest.approx(0.5**1.5, rel=0.01)


def test_after_a_stall_the_resampler_returns_to_its_delay():
    resampler = plan_resampler(RATE, RATE, 1, 0.008)
    _, fills = cross(resampler, RATE, RATE, 4, stall=(3, 3.3))
    assert resampler.interruptions == 1
    assert abs(fills[-1] - resampler.target_fill) <= 128


@pytest.mark.parametrize(
    ("bursts", "ppm"), [((480, 480), 400), ((128, 128), -400), ((960, 128), 400)]
)
def test_the_buffer_follows_the_devices_bursts_and_not_what_they_report(bursts, ppm):
    """The clocks pass each other in that time. The reader starts by taking 100 ms at once."""
    resampler = plan_resampler(RATE, RATE, 1, 0.016)
    restart(resampler, 0.2)
    sent, taken, block = 0, -RATE // 10, np.ones((128, 1), np.float32)
    for now in range(0, 30 * RATE, 32):
        while sent + 128 <= now * (1 + ppm / 1e6) // bursts[0] * bursts[0]:
            push(resampler.ring, np.ones_like(block))
            sent += 128
        while taken < now // bursts[1] * bursts[1]:
            pull(resampler, block)
            taken += 128
            assert now < RATE or block.min() > 0.99
    assert resampler.interruptions == 0
    assert max(bursts) < resampler.target_fill < 1.5 * max(bursts) + 500


def forward(resampler, seconds, ppm=0, stall=(0, 0)):
    """A tone into a server's queue, which plays 128 frames a tick. Returns it, and the queue."""
    tone = np.sin(2 * np.pi * 1000 * np.arange(int((seconds + 1) * RATE)) / RATE) / 2
    tone, block = tone.astype(np.float32)[:, None], np.zeros((RATE, 1), np.float32)
    sent, queue, played, lengths = 0, np.zeros(0), [], []
    for now in np.arange(0, seconds, 128 / RATE):
        if not stall[0] <= now < stall[1]:
            while sent + 128 <= now * RATE * (1 + ppm / 1e6):
                push(resampler.ring, tone[sent : sent + 128])
                sent += 128
            if len(queue) < 128:
                interrupt(resampler)
            queue = np.append(queue, block[: flush(resampler, len(queue), block)])
        lengths.append(len(queue))
        if len(queue) >= 128:
            played, queue = [*played[-20:], queue[:128]], queue[128:]
    return np.concatenate(played), np.array(lengths)


@pytest.mark.parametrize("ppm", [-300, 300])
def test_a_servers_queue_holds_the_whole_buffer_and_rides_out_a_shorter_stall(ppm):
    resampler = plan_resampler(RATE, RATE, 1, 0.016)
    out, lengths = forward(resampler, 40, ppm, stall=(20, 20.008))
    assert resampler.interruptions == 0
    assert lengths[-2000:].mean() == pytest.approx(0.016 * RATE, abs=100)
    assert np.abs(np.diff(out, 2)).max() < 1.05 * (2 * np.pi * 1000 / RATE) ** 2 / 2


@pytest.mark.parametrize("stall_seconds", [0.02, 0.04, 0.5])
def test_a_dropout_lengthens_the_buffer_once_and_quiet_shortens_it(stall_seconds):
    resampler = plan_resampler(RATE, RATE, 1, 0.016)
    _, lengths = forward(resampler, 30, stall=(3, 3 + stall_seconds))
    assert resampler.interruptions == 1
    assert 1.3 < resampler.target_fill / resampler.least_fill < 1.39
    assert lengths[-2000:].mean() == pytest.approx(resampler.target_fill, abs=100)


def test_a_controller_that_carries_on_separates_as_if_unbroken(trio, mixture):
    first, second = np.split(mixture[:RATE], 2)
    play(before := Controller(trio, RATE, [0], 0), first)
    after = Controller(trio, RATE, [0], 1, Faders({}, soloed={"flute"}))
    after.carry_on_from(before)
    flute = rtsep.Separator(trio, RATE).process(mixture[:RATE])[0]
    assert np.allclose(play(after, second)[:, 0], flute[RATE // 2 :], atol=1e-6)


def test_a_mute_also_silences_a_preset_that_is_on_its_way_out(trio, tone):
    controller = Controller(trio, RATE, [0], 1)
    controller.set_preset(drums := rtsep.load_preset("drums"))
    controller.set_faders(Faders({}, muted=set(drums.sources)))
    assert not play(controller, tone[: RATE // 2])[RATE // 10 :].any()


ALLOCATIONS = """
import numba, numpy as np, rtsep, sys
from numba.core.runtime import rtsys
from test_graph import CALLBACK, Controller, compiled, on_input, plan_resampler, plan_callback_data
from rtsep.hosts.devices.callbacks import _SIGNATURE, on_output

@numba.cfunc(_SIGNATURE)
def careless(samples_in, samples_out, frames, time, status, data):
    out = numba.carray(samples_out, np.int64(frames))
    out[:] = out * out
    return 0

controller = Controller(rtsep.load_preset(sys.argv[1]), 48000, [0, 1], 2)
resampler = plan_resampler(48000, 44100, 2, 0.01)
port = plan_callback_data(controller.graph, 2, False)
port.resampler = resampler.address
controller.set_preset(rtsep.load_preset("drums"))
audio, out = np.random.default_rng(0).standard_normal((2, 128, 2), np.float32)

def allocations(*calls):
    before = rtsys.get_allocation_stats().alloc
    for _ in range(200):
        for callback, data in calls:
            CALLBACK(callback.address)(audio.ctypes.data, out.ctypes.data, 128, None, 0, data)
    return rtsys.get_allocation_stats().alloc - before

ours = allocations((compiled(on_input), port.address), (compiled(on_output), resampler.address))
graph = controller.graph
print(ours, graph.frames, graph.incoming, int(out.any()), allocations((careless, None)))
"""


def test_the_callbacks_allocate_nothing_where_a_careless_one_does(trio_path):
    result = subprocess.run(
        [sys.executable, "-c", ALLOCATIONS, trio_path],
        env=os.environ | {"NUMBA_NRT_STATS": "1"},
        cwd=Path(__file__).parent,
        stdout=subprocess.PIPE,
        check=True,
    )
    ours, frames, unfinished_handover, played, careless = map(int, result.stdout.split())
    assert (ours, frames, unfinished_handover, played) == (0, 200 * 128, 0, 1)
    assert careless >= 200
