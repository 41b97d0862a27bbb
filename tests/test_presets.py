import io
import json
import os
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from conftest import RATE
from hypothesis import given
from hypothesis import strategies as st

import rtsep
from rtsep.engine.cascade import state_of
from rtsep.engine.pipeline import plan_engine
from rtsep.estimators.nmf.estimator import Nmf
from rtsep.output import file_names
from rtsep.preset.library import destination


def npy(array, **options):
    np.save(content := io.BytesIO(), array, **options)
    return content.getvalue()


def huge_header():
    header = {"descr": "<f4", "fortran_order": False, "shape": (10**7, 10**7)}
    np.lib.format.write_array_header_1_0(content := io.BytesIO(), header)
    return content.getvalue()


def rewritten(source, path, name, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for member in old.namelist():
            content = change(old.read(member)) if member == name else old.read(member)
            if content is not None:
                new.writestr(member, content)
    return path


def with_array(change):
    return lambda content: npy(change(np.load(io.BytesIO(content))))


def with_fields(**fields):
    return lambda content: json.dumps(json.loads(content) | fields)


def test_a_saved_preset_opens_whole(trio, mixture, tmp_path):
    names = ('"; rm x <b>é', "../x", "[red]犬")
    preset = replace(
        trio, sources=names, faders_db=(0, -6.5, -90), credits=("A, CC0",), description="d"
    )
    loaded = rtsep.load_preset(preset.save(tmp_path / "new folder" / "p.rtsep"))
    for field in ("sources", "faders_db", "settings", "credits", "description", "scores_db"):
        assert getattr(loaded, field) == getattr(preset, field)
    assert np.array_equal(
        *(rtsep.Separator(x, RATE).process(mixture[:9000]) for x in (preset, loaded))
    )


def test_saving_never_overwrites_unasked(trio, tmp_path):
    (path := tmp_path / "p.rtsep").write_text("mine")
    with pytest.raises(rtsep.OutputError, match="already exists"):
        trio.save(path)
    assert path.read_text() == "mine"
    assert rtsep.load_preset(trio.save(path, force=True)).sources == trio.sources
    assert list(tmp_path.iterdir()) == [path]


def test_presets_are_found_by_name(trio):
    trio.save(destination("my trio"))
    assert rtsep.load_preset("my trio").sources == trio.sources
    assert rtsep.load_preset("drums").sources == ("drums", "rest")
    with pytest.raises(rtsep.PresetError, match=r"no preset 'drum'.*drums.*my trio"):
        rtsep.load_preset("drum")


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("manifest.json", lambda _: None, "lacks manifest"),
        ("manifest.json", lambda _: b"{", "damaged"),
        ("manifest.json", with_fields(format_version=99, sources=0), "upgrade rtsep"),
        ("manifest.json", with_fields(format_version=0), "no valid format_version"),
        ("manifest.json", with_fields(estimators=[]), "number of estimators"),
        ("manifest.json", with_fields(estimators=[{"kind": "nmf"}]), "missing.*spectra"),
        ("manifest.json", with_fields(bands_hz=[1, 2]), "damaged"),
        ("manifest.json", with_fields(bands_hz="estimators/0/emphasis.npy"), "uses .* twice"),
        ("manifest.json", with_fields(settings={"kappa": -1}), "kappa"),
        ("manifest.json", with_fields(sources=[{"name": "a", "fader_db": 0}]), "number of sources"),
        ("manifest.json", with_fields(sources=[{"name": "a", "fader_db": 0}] * 3), "Two sources"),
        ("estimators/0/emphasis.npy", lambda _: None, "lacks estimators/0/emphasis"),
        ("estimators/0/spectra.npy", with_array(lambda x: x[:, 1:]), "shape"),
        ("estimators/0/spectra.npy", with_array(lambda x: x * np.nan), "must hold numbers"),
        ("estimators/0/spectra.npy", with_array(lambda x: -x), "must hold numbers"),
        ("estimators/0/spectra.npy", with_array(lambda x: x * 0), "empty"),
        ("estimators/0/spectra.npy", lambda _: npy(np.array([print]), allow_pickle=True), "pickle"),
        ("estimators/0/spectra.npy", lambda _: huge_header(), "damaged"),
        ("estimators/0/spectra.npy", lambda _: bytes(65 * 2**20), "more than 64 MiB"),
        ("estimators/0/spectra.npy", lambda data: data.replace(b"}", b"(", 1), "not plain numbers"),
        (
            "estimators/0/spectra.npy",
            lambda data: data.replace(b"'<f4'", b"()   "),
            "not plain numbers",
        ),
        ("manifest.json", with_fields(credits=[""] * 10**6), "manifest is larger than 1 MiB"),
        ("manifest.json", with_fields(settings={"\n" * 9999: 0}), r"^.{,400}$"),
        ("estimators/0/counts.npy", with_array(lambda x: x * 100), "number of bases"),
        ("bands_hz.npy", with_array(lambda x: x[::-1]), "must rise"),
    ],
)
def test_a_damaged_preset_is_refused_with_the_cause(trio_path, tmp_path, name, change, message):
    with pytest.raises(rtsep.PresetError, match=message):
        rtsep.load_preset(rewritten(trio_path, tmp_path / "bad.rtsep", name, change))


@given(st.floats(0, 1, exclude_max=True), st.booleans())
def test_a_cut_or_flipped_file_is_refused_or_unharmed(trio, trio_path, where, cut):
    content = bytearray(trio_path.read_bytes())
    content[at := int(where * len(content))] ^= 0x10
    (path := trio_path.with_name("flipped.rtsep")).write_bytes(content[:at] if cut else content)
    try:
        loaded = rtsep.load_preset(path)
    except rtsep.PresetError as error:
        assert "\n" not in str(error)
    else:
        assert np.array_equal(loaded.find(Nmf).spectra, trio.find(Nmf).spectra)


def test_a_crowd_of_members_is_refused_and_none_is_unpacked(trio_path, tmp_path):
    path = rewritten(trio_path, tmp_path / "crowd.rtsep", None, None)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("../x", "")
    assert rtsep.load_preset(path).sources == ("flute", "guitar", "drums")
    assert not (tmp_path.parent / "x").exists()
    with zipfile.ZipFile(path, "a") as archive:
        for number in range(1000):
            archive.writestr(str(number), "")
    with pytest.raises(rtsep.PresetError, match="more than 1000 files"):
        rtsep.load_preset(path)


def test_arrays_in_column_order_load_as_they_were(trio, trio_path, tmp_path):
    change = with_array(np.asfortranarray)
    path = rewritten(trio_path, tmp_path / "p.rtsep", "estimators/0/spectra.npy", change)
    assert np.array_equal(rtsep.load_preset(path).find(Nmf).spectra, trio.find(Nmf).spectra)


def test_not_even_force_replaces_a_pipe_and_a_name_too_long_is_refused(trio, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(rtsep.OutputError, match="a device or a pipe"):
        trio.save(tmp_path / "pipe", force=True)
    with pytest.raises(rtsep.OutputError, match="too long"):
        trio.save(tmp_path / ("x" * 300))
    assert [path.is_fifo() for path in tmp_path.iterdir()] == [True]


def test_names_become_safe_and_distinct_file_names():
    names = ["violin", "Violin", "../x", "a/b", "a\\b", "CON", "é = 犬", ".."]
    assert file_names(names) == [
        "violin",
        "Violin-2",
        "_._x",
        "a_b",
        "a_b-2",
        "_CON",
        "é = 犬",
        "__",
    ]


def test_the_shortest_memory_for_adaptation_does_not_overflow():
    ones = np.ones((2, 2), np.float32)
    bases, bands_hz = Nmf.of([ones, ones], ones[0]), np.array([0, 4000], np.float32)
    preset = rtsep.Preset(
        ("a", "b"), (0, 0), rtsep.Settings(adaptation_ms=1e-320), bands_hz, (bases,)
    )
    assert np.isfinite(state_of(plan_engine(preset, RATE, 1).cascade, 0).adaptation)
