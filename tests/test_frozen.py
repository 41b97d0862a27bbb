"""Files that earlier releases wrote still open, and mean what they did."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import rtsep
from rtsep.preset.migrations import FORMAT_VERSION

FROZEN = Path(__file__).with_name("frozen")
RATE = 8000
PRESETS = sorted(FROZEN.glob("*/*.rtsep"))
every_preset = pytest.mark.parametrize("path", PRESETS, ids=lambda x: f"{x.parent.name}/{x.stem}")


def manifest_of(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("manifest.json"))


@every_preset
def test_a_preset_gives_the_stems_that_it_gave_also_when_saved_again(path, tmp_path):
    preset, frozen = rtsep.load_preset(path), np.load(path.with_name("stems.npz"))
    saved = preset.save(tmp_path / "new.rtsep")
    assert manifest_of(saved)["format_version"] == FORMAT_VERSION
    for each in (preset, rtsep.load_preset(saved)):
        stems = rtsep.separate(frozen["mixture"], RATE, each, live=True)
        for source in each.sources[:-1]:
            then = frozen[f"{path.stem}/{source}"]
            # Other processors round differently, and the frozen stems are rounded to integers.
            assert np.std(stems[source][:, 0] - then) < 0.003 * np.std(then)


@every_preset
def test_a_preset_keeps_what_its_manifest_said(path, tmp_path):
    then, now = manifest_of(path), manifest_of(rtsep.load_preset(path).save(tmp_path / "new.rtsep"))
    for field in ("description", "sources", "scores_db", "credits"):
        assert now[field] == then[field]
    assert then["settings"].items() <= now["settings"].items()
