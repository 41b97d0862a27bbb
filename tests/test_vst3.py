"""The VST3 plugin, in pedalboard (which is JUCE) and in a host of our own."""

import json
import platform
import plistlib
import struct
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from conftest import RATE
from llvmlite import binding as llvm
from plugins import NAMES, assert_same, clipped, expected, in_time, library_of, load, played
from plugins import preset as preset
from plugins import stereo as stereo
from vst3_host import Plugin

import rtsep
from rtsep.hosts.plugin import compiler, vst3
from rtsep.hosts.plugin.targets import PROCESSORS

UNITY, BYPASS = 90 / 114, len(NAMES)


@pytest.fixture(scope="module")
def bundle(preset, tmp_path_factory):
    return vst3.export(preset, "Šimon's 歌", tmp_path_factory.mktemp("vst3"), force=False)[0]


@pytest.fixture
def own(bundle):
    return Plugin(library_of(bundle))


@pytest.mark.parametrize(("channels", "rate"), [(1, 48000), (2, 44100)])
def test_pedalboard_gives_the_separators_output(preset, bundle, stereo, channels, rate):
    plugin, audio = load(bundle), stereo[:, :channels]
    assert_same(played(plugin, audio, rate), in_time(preset, audio, preset.faders_db, rate))
    assert plugin.reported_latency_samples == rtsep.Separator(preset, rate).latency_samples
    assert plugin.name == "rtsep Šimon's 歌" and plugin.is_effect
    assert [each.name for each in plugin._parameters] == [*NAMES, "Bypass"]


def test_gains_and_bypass_are_heard_and_saved(preset, bundle, stereo):
    plugin, reopened = load(bundle), load(bundle)
    plugin.latency_db = 6.5
    wanted = in_time(preset, stereo, [0, -np.inf, 6.5])
    assert_same(played(plugin, stereo), wanted)
    reopened.raw_state = plugin.raw_state
    assert reopened.latency_db == 6.5
    assert_same(played(reopened, stereo), wanted)
    plugin.bypass = True
    reopened.raw_state = plugin.raw_state
    assert_same(played(reopened, stereo), stereo, -120)


def test_the_mix_stays_within_full_scale_if_its_input_and_gains_do(trio, mixture, tmp_path):
    plugin, audio = load(vst3.export(trio, "trio", tmp_path, force=False)[0]), clipped(mixture)
    plugin.guitar_db = -90
    assert np.abs(in_time(trio, audio, [0, -np.inf, 0])).max() > 1.05
    assert np.abs(played(plugin, audio)).max() == 1
    plugin.drums_db = 6
    assert_same(played(plugin, audio), in_time(trio, audio, [0, -np.inf, 6]))


@pytest.mark.parametrize("channels", [1, 2])
def test_each_stem_has_an_output_before_its_gain(preset, own, stereo, channels):
    assert own.arrange(channels, [channels, 2, channels, channels]) and own.start(RATE)
    assert [name for name, _ in own.outputs()] == ["Mix", *NAMES]
    audio = stereo[:, :channels]
    mix, first, second, third = own.process(audio, off=[3])
    stems = rtsep.Separator(preset, RATE, channels).process(audio)
    assert_same(mix, expected(preset, audio, preset.faders_db))
    assert_same(first, np.broadcast_to(stems[0], stereo.shape))
    assert_same(second, stems[1])
    assert third is None


def test_what_is_refused_leaves_something_that_works(own, stereo):
    assert not own.arrange(6, [6, 6, 0, 1])
    assert [channels for _, channels in own.outputs()] == [2, 2, 0, 2]
    assert not own.start(47999)
    mix, stem, *_ = own.process(stereo)
    assert np.allclose(mix, stereo) and not stem.any()


def test_automation_follows_its_curve_inside_a_block(own):
    tone = 0.5 * np.sin(2 * np.pi * 1000 * np.arange(RATE) / RATE)[:, None]
    assert own.arrange(1, [1] * 4) and own.start(RATE)
    own.process(tone[:0], {source: [(0, UNITY)] for source in range(3)})
    fade = [(RATE // 4, UNITY), (3 * RATE // 4, own.value_of("-20"))]
    mix = own.process(tone, {0: fade, 1: fade, 2: fade, 99: fade})[0]
    levels_db = [20 * np.log10(2 * np.abs(mix[x : x + 96]).max()) for x in (9600, 24000, 43200)]
    assert levels_db == pytest.approx([0, -10, -20], abs=0.5)
    mix = own.process(tone, {BYPASS: [(RATE // 2, 1)], 0: [(0, np.nan)]})[0]
    assert np.abs(mix[-96:]).max() == pytest.approx(0.5, rel=1e-3)
    assert np.abs(np.diff(mix, axis=0)).max() < 1.1 * np.diff(tone[:, 0]).max()


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="It has one build")
def test_it_runs_the_best_build_that_the_processor_can(preset, own, stereo, tmp_path):
    """Builds round differently, which tells them apart."""
    features = llvm.get_host_cpu_features()
    best = "x86-64-v4" if features["avx512vl"] else "x86-64-v3" if features["avx2"] else "x86-64-v2"
    with patch.dict(PROCESSORS["x86_64"], {best: 0}, clear=True):
        only = Plugin(library_of(vst3.export(preset, "one", tmp_path, force=False)[0]))
    assert own.start(RATE) and only.start(RATE)
    assert np.array_equal(own.process(stereo), only.process(stereo))


def test_a_gain_is_read_as_people_type_it(own):
    for text in ("-4.5", " −4,5 dB", "-4.50dB"):
        assert own.value_of(text) == pytest.approx(85.5 / 114)
    assert [own.value_of(x) for x in ("-inf", "OFF", "-200", "+99")] == [0, 0, 0, 1]
    assert [own.value_of(x) for x in ("", "loud", "-", ".")] == [None] * 4
    assert [own.value_of(x, BYPASS) for x in ("On", "off", "1")] == [1, 0, 1]


def test_the_class_follows_the_name_and_the_sources_alone(trio, own, tmp_path):
    def class_id(preset, folder):
        bundle = vst3.export(preset, "Šimon's 歌", tmp_path / folder, force=False)[0]
        return Plugin(library_of(bundle)).class_id

    assert class_id(replace(trio, sources=NAMES), "same") == own.class_id != class_id(trio, "other")


def test_the_command_installs_it_and_overwrites_nothing(cli, tmp_path):
    env = {"HOME": str(tmp_path)}
    bundle = Path(json.loads(cli("export", "drums", "--json", env=env))["path"])
    assert bundle == tmp_path / ".vst3/rtsep-drums.vst3"
    assert "Learned from" in (bundle / "Contents/Resources/about.txt").read_text("utf-8")
    cli("export", "drums", env=env, error="already exists")
    cli("export", "drums", "--target", "macos", error="give -o")


def test_without_the_extra_another_system_is_refused(trio, tmp_path, monkeypatch):
    monkeypatch.setattr(compiler, "find_spec", lambda _: None)
    with pytest.raises(rtsep.OutputError, match="export extra"):
        vst3.export(trio, "trio", tmp_path / "out", system="macos", force=False)
    assert not (tmp_path / "out").exists()


def test_a_macs_bundle_is_universal_and_signed(trio, tmp_path):
    bundle = vst3.export(trio, "A & B", tmp_path, system="macos", force=False)[0]
    name = plistlib.loads((bundle / "Contents/Info.plist").read_bytes())["CFBundleExecutable"]
    data, commands = (bundle / "Contents/MacOS" / name).read_bytes(), {}
    assert struct.unpack_from(">2I", data) == (0xCAFEBABE, 2)
    for processor, _, start, size, _ in struct.iter_unpack(">5I", data[8:48]):
        library = data[start : start + size]
        magic, own_processor, _, _, count = struct.unpack_from("<5I", library)
        assert (magic, own_processor) == (0xFEEDFACF, processor) and b"bundleEntry" in library
        at, commands[processor] = 32, []
        for _ in range(count):
            kind, length = struct.unpack_from("<2I", library, at)
            commands[processor].append(kind)
            at += length
    intel, arm, signature = 0x01000007, 0x0100000C, 0x1D
    assert commands.keys() == {intel, arm} and signature in commands[arm]
