"""Finding cases, reading them, and pairing their stems with a result's."""

import numpy as np
import pytest
import soundfile

from rtsep import AudioError, ParameterError
from rtsep.evaluation.cases import examples, read_case
from rtsep.evaluation.layouts import find_cases
from rtsep.evaluation.pairing import pair_by_name, parse_maps

RATE = 8000
BAND = ["vocals", "drums", "bass", "other"]
A, B, C, D = 0.1 * np.random.default_rng(0).standard_normal((4, 3 * RATE, 2)).astype(np.float32)


def write(folder, rate=RATE, **stems):
    folder.mkdir(parents=True, exist_ok=True)
    for name, audio in stems.items():
        soundfile.write(folder / f"{name}.wav", audio, rate, "FLOAT")
    return folder


def only_case(folder, seconds=None):
    (location,) = find_cases(folder)
    return read_case(location, seconds)


def found(folder):
    return [str(location) for location in find_cases(folder)]


def test_musdb_as_downloaded_or_converted(tmp_path):
    stems = dict(zip(BAND, (A, B, C, D), strict=True))
    write(tmp_path / "train/A - B", mixture=A + B + C + D, **stems)
    song = write(tmp_path / "test/C - D", mixture=A + B + C + D, accompaniment=B + C + D, **stems)
    assert found(tmp_path) == ["test/C - D", "train/A - B"]
    assert found(song.parent) == found(song) == ["test/C - D"]
    case = only_case(song)
    assert (set(case.stems), case.dry, case.notes) == (set(BAND), False, ())


def test_dsd100_from_any_of_its_folders(tmp_path):
    for part in "Dev/051 - A", "Test/001 - B":
        write(tmp_path / "Sources" / part, vocals=A, drums=B)
        write(tmp_path / "Mixtures" / part, mixture=1.01 * (A + B))
    for top in "", "Sources", "Mixtures":
        assert found(tmp_path / top) == ["Dev/051 - A", "Test/001 - B"]
    for top in "Sources/Test", "Mixtures/Test/001 - B":
        case = only_case(tmp_path / top)
        np.testing.assert_array_equal(case.mixture[:], 1.01 * (A + B))
        assert list(case.stems) == ["drums", "vocals"]


def test_litter_and_examples_are_not_stems(tmp_path):
    folder = write(tmp_path / "set/one", a=A)
    soundfile.write(folder / "b.FLAC", B, RATE)
    for name in ".DS_Store", "._a.wav", "notes.txt":
        (folder / name).write_text("litter")
    write(tmp_path / "set", stray=A)
    write(tmp_path / ".trash/old", a=A, b=B)
    write(folder / "teach", a=A)
    write(folder / "teach/b", first=A, second=B)
    (folder / "loop").symlink_to(tmp_path)
    case = only_case(tmp_path)
    assert list(case.stems) == ["a", "b"]
    np.testing.assert_allclose(case.mixture[:], A + B, atol=1e-4)
    assert examples(folder) == {"a": folder / "teach/a.wav", "b": folder / "teach/b"}


def test_short_and_mono_stems_are_brought_to_one_shape(tmp_path):
    case = only_case(write(tmp_path, a=A, b=B[:RATE, 0]))
    np.testing.assert_array_equal(case.mixture[:RATE], A[:RATE] + B[:RATE, :1])
    np.testing.assert_array_equal(case.mixture[RATE:], A[RATE:])
    assert "b ends 2 s early" in case.notes[0]


def test_a_missing_stem_is_what_the_mixture_has_more(tmp_path):
    case = only_case(write(tmp_path, mixture=A + B + C, a=A, b=B))
    np.testing.assert_allclose(case.stems["remainder"][:], C, atol=1e-6)
    assert not case.dry
    assert "missing" in case.notes[0]


def test_sources_that_reach_the_microphones_late_are_dry(tmp_path):
    case = only_case(write(tmp_path, mixture=np.roll(A + B, 30, axis=0), a=A[:, 0], b=B[:, 0]))
    assert (case.dry, list(case.stems)) == (True, ["a", "b"])


def test_seconds_are_taken_from_the_middle(tmp_path):
    write(tmp_path, a=A, b=B)
    np.testing.assert_array_equal(only_case(tmp_path, 1).stems["a"][:], A[RATE : 2 * RATE])


def test_a_cut_stem_is_not_scored(tmp_path):
    path = write(tmp_path, a=A, b=B) / "b.wav"
    path.write_bytes(path.read_bytes()[:100000])
    with pytest.raises(AudioError, match=r"b\.wav ends at 0:01"):
        only_case(tmp_path)


@pytest.mark.parametrize(
    ("stems", "error"),
    [
        ({}, "holds no audio"),
        ({"a": A}, "only a.wav"),
        ({"a": 0 * A, "b": 0 * B}, "silent"),
        ({"a": A, "b": np.nan * B}, "b.wav holds NaN"),
        ({"a": A, "b": np.hstack([B, C])}, "a has 2 channels"),
        ({f"take{i}": A[:9] for i in range(33)}, "a folder of its own"),
    ],
)
def test_an_unusable_case_is_named(tmp_path, stems, error):
    with pytest.raises(AudioError, match=error):
        only_case(write(tmp_path, **stems))


def test_two_rates_or_one_name_twice_are_refused(tmp_path):
    write(write(tmp_path, a=A), 16000, b=B)
    with pytest.raises(AudioError, match=r"a\.wav at 8000 Hz and b\.wav at 16000 Hz"):
        only_case(tmp_path)
    soundfile.write(tmp_path / "a.flac", A, RATE)
    with pytest.raises(AudioError, match="one source twice"):
        only_case(tmp_path)


@pytest.mark.parametrize(
    ("results", "truths", "maps", "expected", "note"),
    [
        ("a b", "B A", [], "a=A b=B", None),
        ("vocals rest", "bass drums vocals", [], "vocals=vocals rest=bass+drums", "Scored rest"),
        ("speech noise", "noise wanted", [], "speech=wanted noise=noise", "Scored speech"),
        ("a b c", "a band", [], "a=a b+c=band", "Scored b + c against band"),
        ("a b c", "a x y", [], "a=a", "--map b=TRUTH"),
        ("drums rest", "Drum keys", [], "drums=Drum rest=keys", "Scored rest"),
        ("vocals band", "piano Voice", [], "vocals=Voice band=piano", "as the voice"),
        ("speech noise", "fan man woman", [], "speech=man+woman noise=fan", "as the voice"),
        ("a b c", "a b", [], "a=a b=b", "Did not score c"),
        ("a b", "a b c", [], "a=a b=b", "Did not score c"),
        ("a b", "a b", ["a=b", "b=a"], "a=b b=a", None),
        ("a b", "x y z", ["a=x", "a=y + absent", "b=z"], "a=x+y b=z", None),
        ("a b c", "x c", ["a=x", "b=x"], "a+b=x c=c", None),
        ("a b", "c++ x=y", ["a=c++", "b=x=y"], "a=c++ b=x=y", None),
    ],
)
def test_stems_pair_as_one_would_expect(results, truths, maps, expected, note):
    results, truths = results.split(), truths.split()
    pairs, notes = pair_by_name(results, truths, parse_maps(maps, results + truths))
    assert " ".join("=".join(map("+".join, pair)) for pair in pairs) == expected
    assert note in notes[0] if note else not notes


def test_names_are_never_guessed():
    with pytest.raises(AudioError, match="--map speech=TRUTH"):
        pair_by_name(["speech", "noise"], ["man", "woman"], [])
    with pytest.raises(AudioError, match="share no name"):
        pair_by_name(["vocals", "accompaniment"], ["violin", "dog"], [])
    with pytest.raises(ParameterError, match="RESULT=TRUTH"):
        parse_maps(["guitar"], [])


def test_a_case_too_short_to_mean_anything_is_refused(tmp_path):
    (location,) = find_cases(write(tmp_path, RATE, a=A[:500], b=B[:500]))
    with pytest.raises(AudioError, match="too short"):
        read_case(location)
