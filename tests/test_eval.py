"""`rtsep eval`, from a folder to its reports."""

import base64
import csv
import io
import json
import re
import sys
import tracemalloc
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from conftest import RATE
from PIL import Image
from test_eval_cases import write
from voices import panned, voices

import rtsep
from rtsep.cli.main import cli as group
from rtsep.dsp.scores import improvement_db
from rtsep.evaluation import evaluate
from rtsep.evaluation.boxes import panel
from rtsep.evaluation.comparing import Entry
from rtsep.evaluation.excerpts import Gallery
from rtsep.evaluation.matching import MatchedPair, MatchedPairs
from rtsep.evaluation.pairing import Pair
from rtsep.evaluation.results import Group, Row
from rtsep.offline.methods.vocal import rpca

TALKERS = 0.05 * np.random.default_rng(0).laplace(size=(2, 16000)) ** 3 / 20


def run(*arguments):
    """In this process, which is quicker."""
    return CliRunner().invoke(group, ["eval", *map(str, arguments)], catch_exceptions=False)


def report(*arguments):
    return json.loads(run(*arguments, "--json").stdout)


def result_rows(scores):
    return [row for row in scores["rows"] if row["system"] == "result"]


@pytest.fixture
def case(tmp_path, truth):
    return write(tmp_path / "set/one", RATE, **{name: x[:RATE] for name, x in truth.items()})


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def embedded(self, kind):
        urls = [attributes["src"] for tag, attributes in self.tags if tag == kind]
        return [io.BytesIO(base64.b64decode(url.partition(",")[2])) for url in urls]


def test_the_table_and_the_json_give_the_separators_gain(cli, case, truth, trio, trio_path):
    truths = {name: audio[:RATE] for name, audio in truth.items()}
    mixture = sum(truths.values())
    stems = rtsep.separate(mixture, RATE, trio, live=True)
    expected = {name: improvement_db(stems[name], truths[name], mixture) for name in truths}
    scores = report(case, "-p", trio_path, "--live")
    gains = {row["source"]: row["scores"]["gain"] for row in result_rows(scores)}
    assert gains == pytest.approx(expected, abs=1e-3)
    overall = {x["system"]: x["mean"]["gain"] for x in scores["summary"] if x["source"] is None}
    assert overall["result"] == pytest.approx(np.mean(list(expected.values())), abs=1e-3)
    assert overall["ideal"] > overall["result"] > overall["mixture"] == 0
    table = cli("eval", "set", "-p", trio_path, "--live")
    assert re.search(rf"\(all\).*\n +result +{overall['result']:.1f} ", table)


def test_with_no_preset_each_case_is_learned_and_the_others_are_named(case, examples, truth):
    write(case / "teach", RATE, **{name: x[: 4 * RATE] for name, x in examples.items()})
    write(case.with_name("untaught"), RATE, **truth)
    result = run(case.parent, "--json", "--live")
    scores = json.loads(result.stdout)
    assert np.mean([row["scores"]["gain"] for row in result_rows(scores)]) > 3
    assert scores["skipped"][0]["cases"] == ["set/untaught"]
    assert "no teach/" in result.stderr
    assert result.exit_code == 1


def test_a_silent_truth_is_named_and_not_scored(case, trio, trio_path):
    silent, *others = trio.sources
    write(case, RATE, **{silent: np.zeros(RATE)})
    scores = report(case, "-p", trio_path, "--live")
    assert [row["source"] for row in result_rows(scores)] == others
    assert scores["notes"][0]["text"] == f"Did not score {silent}: its truth is silent."


def test_numbered_stems_are_matched_and_the_variants_stay_apart(tmp_path):
    images = TALKERS[:, :, None] * [[[1, 0.3]], [[0.4, 1]]]
    write(tmp_path / "a", x=images[0], y=images[1])
    write(tmp_path / "b", x=images[1], y=images[0])
    write(tmp_path / "c", x=TALKERS[0], y=TALKERS[1], mixture=np.roll(images.sum(0), 9, axis=0))
    scores = report(tmp_path, "--method", "ica")
    rows = result_rows(scores)
    assert min(row["scores"]["sdr"] for row in rows) > 20
    assert rows[0]["result"] == rows[3]["result"] != rows[1]["result"]
    assert set(rows[4]["scores"]) == {"sdr", "sir", "sar"}
    counts = {(x["variant"], x["count"]) for x in scores["summary"] if x["source"] == "x"}
    assert counts == {("images", 2), ("sources", 1)}


def test_a_live_methods_stems_are_matched_too(tmp_path):
    left, right = panned(voices(2, 4), (20, 70))
    write(tmp_path / "a", 16000, x=left, y=right)
    write(tmp_path / "b", 16000, x=right, y=left)
    rows = result_rows(report(tmp_path, "--method", "auxiva", "--live"))
    assert min(row["scores"]["gain"] for row in rows) > 5
    assert rows[0]["result"] == rows[3]["result"] != rows[1]["result"]


def test_a_presets_numbered_stems_are_matched_unless_a_map_pairs_them(case, trio, tmp_path):
    names = "source-3", "source-1", "source-2"
    path = replace(trio, sources=names, scores_db={}).save(tmp_path / "discovered.rtsep")
    rows = result_rows(report(case, "-p", path, "--live"))
    assert {x["truth"]: x["result"] for x in rows} == dict(zip(trio.sources, names, strict=True))
    rows = result_rows(report(case, "-p", path, "--live", "--map", f"source-1={trio.sources[0]}"))
    assert [(row["result"], row["truth"]) for row in rows] == [("source-1", trio.sources[0])]


def test_the_files_are_self_contained_and_names_stay_text(case, trio, trio_path, tmp_path):
    name = "=1+1 <script>é{{ 2 }}"
    folder = case.rename(case.with_name(name)).parent
    write(folder / "two", RATE, **dict(zip(trio.sources, TALKERS[[0, 1, 1]], strict=True)))
    (write(folder / "broken", a=TALKERS[0]) / "b.wav").write_text("not audio")
    html, table = tmp_path / "out/report.html", tmp_path / "scores.csv"
    scores = report(folder, "-p", trio_path, "--live", "--html", html, "--csv", table)

    rows = list(csv.DictReader(table.read_text(encoding="utf-8-sig").splitlines()))
    assert {row["case"] for row in rows} == {f"'{name}", "two"}
    expected = [row["scores"]["sdr"] for row in scores["rows"]]
    assert [float(row["sdr"]) for row in rows] == pytest.approx(expected, abs=1e-4)

    page = Page(html)
    assert name in page.text
    assert str(tmp_path) not in page.text
    assert [tag for tag, _ in page.tags].count("script") == 1
    links = [x[key] for _, x in page.tags for key in ("src", "href") if key in x]
    assert all(link.startswith(("data:", "#")) for link in links)
    sounds = [soundfile.read(file)[0] for file in page.embedded("audio")]
    assert len(sounds) == len([Image.open(file) for file in page.embedded("img")]) == 20
    assert "Cannot read b.wav" in page.text
    assert [tag for tag, _ in page.tags].count("svg") == 7
    truth = soundfile.read(folder / name / f"{trio.sources[0]}.wav")[0]
    assert np.corrcoef(sounds[1], truth)[0, 1] > 0.95


def test_nothing_is_overwritten_without_force(case, trio_path, tmp_path):
    (table := tmp_path / "scores.csv").write_text("mine")
    arguments = case, "-p", trio_path, "--live", "--csv", table
    with pytest.raises(rtsep.OutputError, match="--force"):
        run(*arguments)
    assert table.read_text() == "mine"
    run(*arguments, "--force")
    assert "si_sdr" in table.read_text(encoding="utf-8")


@pytest.mark.parametrize(("stop", "status"), [(KeyboardInterrupt, 130), (MemoryError, 1)])
def test_an_interruption_keeps_what_is_done(case, truth, trio_path, monkeypatch, stop, status):
    write(case.with_name("two"), RATE, **truth)

    def read_case(location, seconds, real=evaluate.read_case):
        if location.name == "two":
            raise stop
        return real(location, seconds)

    monkeypatch.setattr(evaluate, "read_case", read_case)
    result = run(case.parent, "-p", trio_path, "--live", "--json")
    scores = json.loads(result.stdout)
    assert {row["case"] for row in scores["rows"]} == {"one"}
    assert (scores["skipped"][0]["cases"], result.exit_code) == (["set/two"], status)


@pytest.mark.parametrize(
    ("option", "value", "error"),
    [
        ("--map", "speech=gitar", "No case has a stem named 'gitar'"),
        ("--map", "voice=a", "choose from noise, speech"),
        ("--speech", "bob", "No case has"),
        ("--seconds", "nan", "from 1 to"),
    ],
)
def test_mistakes_are_refused_before_any_work(tmp_path, option, value, error):
    write(tmp_path, a=TALKERS[0], b=TALKERS[1])
    with pytest.raises(rtsep.ParameterError, match=error):
        run(tmp_path, "-p", "speech", option, value)


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ("--sources 3", "is for a method"),
        ("--latency-ms 1", "from 3 to 100"),
        ("--live --filter caw", "does not run live"),
        ("--map c=a", "choose from a, rest"),
    ],
)
def test_mistakes_are_refused_before_any_learning(tmp_path, monkeypatch, options, error):
    write(write(tmp_path, a=TALKERS[0], b=TALKERS[1]) / "teach", a=TALKERS[0])
    monkeypatch.delattr(evaluate, "learn")
    with pytest.raises(rtsep.ParameterError, match=error):
        run(tmp_path, *options.split())


def test_a_slow_method_says_its_time_for_all_the_cases(tmp_path, monkeypatch):
    slow = replace(rpca.METHOD, expected_seconds=lambda seconds, rate: 90 * seconds, min_seconds=1)
    monkeypatch.setattr(rpca, "METHOD", slow)
    for name in "ab":
        write(tmp_path / name, vocals=TALKERS[0], accompaniment=TALKERS[1])
    assert "about 3 minutes" in run(tmp_path, "--method", "rpca", "--seconds", 1).stderr


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pesq", None)
    with pytest.raises(rtsep.ParameterError, match=r"\[eval\]"):
        run(tmp_path)


def rows_of(gain):
    about = "set", f"case{gain}", 1.0, "images", "a", "a", "a"
    return [Row(*about, "mixture", {"gain": 0}), Row(*about, "result", {"gain": gain})]


def test_boxes_are_tukeys():
    rows = [rows_of(gain)[1] for gain in (0, 2, 3, 4, 5, 6, 7, 8, 20)]
    plot = panel(Group("set", "images", rows), "gain", 9)
    ((box,),) = plot.boxes.values()
    assert [value for value, _ in plot.ticks] == [0, 5, 10, 15, 20]
    values, positions = np.transpose(plot.ticks)
    assert np.interp(box.marks, positions, values) == pytest.approx([0, 3, 5, 7, 8])
    assert box.dots[-1][1] == pytest.approx(positions[-1])


def test_the_report_plays_the_best_a_typical_and_the_worst_where_the_sources_sound():
    audio = np.zeros((30 * 8000, 1), np.float32)
    audio[20 * 8000 : 28 * 8000, 0] = np.resize(TALKERS, 8 * 8000)
    source = MatchedPair("a", Pair(("a",), ("a",)), audio, audio)
    gallery, among = Gallery(sets=1), MatchedPairs([source], [], audio, 8000, False, [])
    entries = [Entry("a", system, {}, source, among) for system in ("mixture", "result", "ideal")]
    for gain in 3, 9, 1, 5, 7, 2, 8, 4, 6:
        gallery.offer(entries, rows_of(gain))
    shown = [(rank, x.rows[0].case, x.start_seconds) for rank, x in gallery.of("set", "images")]
    assert shown == [(1, "case9", 20), (5, "case5", 20), (9, "case1", 20)]


def test_a_map_merges_and_names_the_truths_of_numbered_stems(tmp_path):
    images = TALKERS[:, :, None] * [[[1, 0.3]], [[0.4, 1]]]
    early = np.arange(len(images[0]))[:, None] < 8000
    write(tmp_path, 8000, x=images[0], y=images[1] * early, z=images[1] * ~early)
    rows = result_rows(report(tmp_path, "--method", "ica", "--map", "backing=y+z"))
    assert [(row["source"], row["truth"]) for row in rows] == [("backing", "y+z"), ("x", "x")]
    assert min(row["scores"]["sdr"] for row in rows) > 20


def test_sources_keep_distinct_names_however_they_are_mapped(case, trio, trio_path):
    a, b, c = trio.sources
    rows = result_rows(report(case, "-p", trio_path, "--live", "--map", f"{a}+{b}={c}"))
    assert {row["result"]: row["source"] for row in rows} == {
        f"{a}+{b}": c,
        c: "+".join(sorted([a, b])),
    }


def test_presets_side_by_side_score_as_each_does_alone(case, trio_path, tmp_path):
    both = case, "-p", trio_path, "-p", "drums", "--live"
    scores = report(*both, "--html", tmp_path / "a.html")
    for name, preset in ("trio", trio_path), ("drums", "drums"):
        alone = result_rows(report(case, "-p", preset, "--live"))
        together = {x["truth"]: x["scores"] for x in scores["rows"] if x["system"] == name}
        assert together == {row["truth"]: row["scores"] for row in alone}
    assert None not in {line["source"] for line in scores["summary"]}
    assert re.search(r"\ndrums +mixture.*\n +trio .*\n +drums .*\n +ideal ", run(*both).stdout)
    assert len(Page(tmp_path / "a.html").embedded("audio")) == 1 + len(scores["rows"])


def test_a_case_that_one_rival_cannot_take_counts_for_none(case):
    result = run(case, "-p", "drums", "--method", "ica")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "With ica: ica tells sources apart by position" in result.stderr


def test_a_long_case_takes_no_more_memory_than_a_short_one(tmp_path, monkeypatch):
    monkeypatch.setattr("rtsep.io.spool._IN_MEMORY_BYTES", 1)

    def peak_bytes(seconds):
        drums, rest = (np.resize(x, 8000 * seconds) for x in TALKERS)
        folder = write(tmp_path / str(seconds), drums=drums, rest=rest)
        tracemalloc.start()
        assert run(folder, "-p", "drums", "--live").exit_code == 0
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    short_peak = peak_bytes(30)
    assert peak_bytes(180) < 1.1 * short_peak
