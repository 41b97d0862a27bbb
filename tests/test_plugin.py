"""LADSPA and LV2 plugins, in ffmpeg, lv2apply and a host of our own."""

import json
import os
import re
import subprocess
from dataclasses import replace
from unittest.mock import Mock, patch

import numpy as np
import pytest
import soundfile
from conftest import RATE
from ladspa_host import Instance
from plugins import NAMES, assert_same, clipped, expected
from plugins import preset as preset
from plugins import stereo as stereo

import rtsep
from rtsep.hosts.plugin import ladspa, lv2, machine_code
from rtsep.hosts.plugin.library import RATES
from rtsep.hosts.plugin.targets import targets_of
from rtsep.hosts.plugin.variants import fingerprint

NAME, URI = 'my "<trio>', "urn:rtsep:my%20%22%3Ctrio%3E:6c753d0c"
PROCESSORS = targets_of("linux")[0].processors


@pytest.fixture(scope="module")
def library(preset, tmp_path_factory):
    return ladspa.export(preset, "trio", tmp_path_factory.mktemp("ladspa"), force=False)[0]


@pytest.fixture(scope="module")
def bundle(preset, tmp_path_factory):
    return lv2.export(preset, NAME, tmp_path_factory.mktemp("lv2"), force=False)[0]


def output_of(*arguments, **options):
    return subprocess.check_output(list(map(str, arguments)), timeout=120, **options)


def through_ffmpeg(audio, options):
    raw = f"-f f32le -ar {RATE} -ac {audio.shape[1]}".split()
    command = "ffmpeg", "-v", "error", *raw, "-i", "-", "-af", f"ladspa={options}", *raw, "-"
    data = output_of(*command, input=audio.astype(np.float32).tobytes())
    return np.frombuffer(data, np.float32).reshape(-1, audio.shape[1])


def test_ffmpeg_gives_the_separators_output(preset, library, stereo):
    mono = stereo[:, :1]
    played = through_ffmpeg(mono, f"{library}:rtsep_mono:controls=-90|6|-12")
    assert_same(played, expected(preset, mono, [-np.inf, 6, -12]))
    played = through_ffmpeg(stereo, f"{library}:rtsep_stereo")
    assert_same(played, expected(preset, stereo, preset.faders_db))


def test_ffmpeg_can_take_the_reported_latency_out(library, stereo):
    assert_same(through_ffmpeg(stereo, f"{library}:rtsep_stereo:c=0|0|0:latency=1"), stereo)


@pytest.mark.parametrize("label", ["mono", "stereo", "mono_stems", "stereo_stems"])
def test_lv2apply_gives_the_separators_output(preset, bundle, stereo, tmp_path, label):
    audio = stereo[: RATE // 2, : 1 + label.startswith("stereo")]
    soundfile.write(tmp_path / "in.wav", audio, RATE, "FLOAT")
    if label.endswith("stems"):
        controls, wanted = (
            "",
            np.hstack(rtsep.Separator(preset, RATE, audio.shape[1]).process(audio)),
        )
    else:
        controls, wanted = "-c gain_1 -6", expected(preset, audio, [-6, *preset.faders_db[1:]])
    command = f"lv2apply -i in.wav -o out.wav {controls} {URI}:{label}".split()
    output_of(*command, cwd=tmp_path, env=os.environ | {"LV2_PATH": str(bundle.parent)})
    assert_same(soundfile.read(tmp_path / "out.wav", always_2d=True)[0], wanted)


def test_a_clipped_recording_does_not_wrap_round(trio, mixture, tmp_path):
    audio = clipped(mixture)[:, :1]
    soundfile.write(tmp_path / "in.wav", audio, RATE, "PCM_16")
    wanted = expected(trio, audio, [0, -np.inf, 0])
    bundle, uris = lv2.export(trio, "trio", tmp_path / "lv2", force=False)
    command = f"lv2apply -i in.wav -o out.wav -c gain_2 -90 {uris[0]}".split()
    output_of(*command, cwd=tmp_path, env=os.environ | {"LV2_PATH": str(bundle.parent)})
    played, over = soundfile.read(tmp_path / "out.wav", always_2d=True)[0], np.abs(wanted) > 1
    assert over.sum() > 100
    assert (np.sign(played[over]) == np.sign(wanted[over])).all()
    assert_same(played, wanted, -10)


def test_the_identity_follows_the_ports_alone(preset, trio, library, tmp_path):
    taught_again = replace(trio, sources=NAMES)
    assert fingerprint(taught_again, NAME) == fingerprint(preset, NAME)
    others = preset, replace(preset, sources=NAMES[::-1]), trio, rtsep.load_preset("speech")
    assert len({fingerprint(each, "speech") for each in others}) == len(others)
    for name in ("speech", "vocals", "band", "drums"):
        assert not fingerprint(rtsep.load_preset(name), name)
    other = ladspa.export(trio, "trio", tmp_path, force=False)[0]
    assert Instance(other, RATE, 1).plugin.number != Instance(library, RATE, 1).plugin.number


def test_a_replaced_bundle_keeps_uris_that_have_no_fingerprint(preset, trio, bundle, tmp_path):
    plain = URI.rpartition(":")[0]
    (tmp_path / bundle.name).mkdir()
    for path in bundle.glob("*.ttl"):
        (tmp_path / bundle.name / path.name).write_text(path.read_text().replace(URI, plain))
    assert lv2.export(preset, NAME, tmp_path, force=True)[1][0] == f"{plain}:mono"
    assert lv2.export(trio, NAME, tmp_path, force=True)[1][0] != f"{plain}:mono"


def test_the_bundle_is_valid_and_names_stay_text(bundle, library):
    assert "Found 0 errors" in output_of("lv2_validate", *bundle.glob("*.ttl"), text=True)
    env = os.environ | {"LV2_PATH": str(bundle.parent)}
    info = output_of("lv2info", f"{URI}:mono", env=env).decode()
    assert re.search(r"Has latency: +yes, reported by port 5", info)
    assert all(f"{name} (dB)" in info for name in NAMES)
    names = Instance(library, RATE, 1).plugin.port_names[2:5]
    assert names == [f"{name} (dB)".encode() for name in NAMES]


def test_it_links_only_the_c_library_and_holds_the_weights_once(preset, bundle, library, tmp_path):
    for path in (library, bundle / "rtsep.so"):
        needed = re.findall(r"NEEDED.*\[(.*?)\.", output_of("readelf", "-d", path, text=True))
        assert "libc" in needed and set(needed) <= {"libc", "libm"}
    assert (
        library.read_bytes().count(preset.estimators[-1].weights["mix"][0, 0].astype("f").tobytes())
        == 1
    )


def test_every_usual_rate_runs_and_others_are_refused(preset, library, stereo):
    for rate in RATES:
        audio = stereo[: rate // 10, : 1 + rate % 3 % 2]
        plugin = Instance(library, rate, audio.shape[1])
        plugin.controls[:3] = 0, -90, -20
        assert_same(plugin.process(audio), expected(preset, audio, [0, -np.inf, -20], rate))
        assert plugin.controls[3] == rtsep.Separator(preset, rate).latency_samples
    assert not any(Instance(library, rate, 1).handle for rate in (0, 4000, 47999, 384000))


def test_instances_are_apart_at_any_block_size_and_activating_resets(library, stereo):
    first, second = Instance(library, RATE, 2), Instance(library, RATE, 2)
    first.controls[0] = second.controls[0] = -90
    parts = []
    for block in np.split(stereo, [0, 1, 8, 265, 266, 9000]):
        parts.append(first.process(block))
        second.process(block[::-1])
    second.plugin.activate(second.handle)
    assert np.allclose(np.concatenate(parts), second.process(stereo), atol=1e-6)


def test_gains_ramp_and_wild_values_do_no_harm(library):
    tone = 0.5 * np.sin(2 * np.pi * 220 * np.arange(RATE) / RATE)[:, None]
    plugin, parts = Instance(library, RATE, 1), []
    for block, gain_db in zip(np.split(tone, [12050, 24050]), [0, np.nan, 0], strict=True):
        plugin.controls[:3] = gain_db
        parts.append(plugin.process(block))
    assert not parts[1][-1000:].any()
    assert np.abs(np.diff(np.concatenate(parts), axis=0)).max() < 1.1 * np.diff(tone[:, 0]).max()
    plugin.controls[:3] = np.inf
    loudest = np.abs(plugin.process(np.r_[tone, [[np.nan]], tone])).max()
    assert loudest == pytest.approx(0.5 * 10 ** (24 / 20), rel=0.01)


@pytest.mark.parametrize("first", range(1, len(PROCESSORS)))
@pytest.mark.parametrize(("kappa", "within_db"), [(0, -90), (0.5, -45)])
def test_the_builds_for_older_processors_agree(preset, stereo, tmp_path, first, kappa, within_db):
    """Builds round differently, which can flip one of the phase stage's choices and cost -57 dB.

    So all else is held tightly, and that stage to far less than its whole effect.
    """
    preset, gains_db = preset.with_settings(kappa=kappa), [-np.inf, -np.inf, 0]
    with patch.dict(PROCESSORS, list(PROCESSORS.items())[first:], clear=True):
        library = ladspa.export(preset, "old", tmp_path, force=False)[0]
    plugin = Instance(library, RATE, 2)
    plugin.controls[:2] = -90
    played = plugin.process(stereo)
    assert_same(played, expected(preset, stereo, gains_db), within_db)
    with pytest.raises(AssertionError):
        other = preset.with_settings(kappa=0.5 - kappa)
        assert_same(played, expected(other, stereo, gains_db), within_db + 10)
    assert "%zmm" not in output_of("objdump", "-d", library, text=True)


def test_damaged_machine_code_in_the_cache_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setattr(machine_code, "CACHE_FOLDER", tmp_path)
    monkeypatch.setattr(machine_code, "_emit", emit := Mock(return_value=b"code" * 100))
    assert [machine_code.object_code("any", "one") for _ in range(2)] == [b"code" * 100] * 2
    assert emit.call_count == 1
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:-1])
    assert [machine_code.object_code("any", "one") for _ in range(2)] == [b"code" * 100] * 2
    assert emit.call_count == 2


def test_the_command_overwrites_nothing_and_names_what_is_missing(cli, tmp_path):
    arguments = "export", "drums", "--format", "lv2", "-o", "-my plugins"
    cli(*arguments, env={"CC": "no-such-cc"}, error="needs a C compiler")
    cli(*arguments, "--target", "windows", error="is for --target linux")
    cli(*arguments, env={"CC": "false"}, error="compiler or its linker failed")
    assert not (tmp_path / "-my plugins").exists()
    report = json.loads(cli(*arguments, "--json", env={"CC": "gcc"}))
    assert report["plugins"][0] == "urn:rtsep:drums:mono"
    files = sorted(path.name for path in (tmp_path / report["path"]).iterdir())
    assert files == ["manifest.ttl", "rtsep.so", "rtsep.ttl"]
    cli(*arguments, error="already exists")
    cli(*arguments, "--force", env={"PATH": ""})
