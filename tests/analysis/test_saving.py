import json
import zipfile
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import lla

TABLES = ["ideas", "themes", "pairs", "subthemes", "memberships"]
SCORED = ["rank", "theme", "mixed_value", "authority", "expertise", "value", "novelty", "copies"]


@pytest.fixture(scope="module")
def saved(town, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "town.lla"
    lla.save(town, path)
    return path


@pytest.mark.parametrize("options", [{}, {"method": "paper"}, {"within": "district"}])
def test_every_table_comes_back_exactly(options, town_path, tmp_path):
    analysis = lla.edit(lla.analyze(town_path, **options), rename={0: "Largest"}, merge=[1, 2])
    lla.save(analysis, tmp_path / "a.lla")
    loaded = lla.load(tmp_path / "a.lla")
    for name in TABLES:
        assert_frame_equal(getattr(loaded, name), getattr(analysis, name), check_exact=True)
    assert (loaded.notes, loaded.options) == (analysis.notes, analysis.options)
    assert str(loaded.explain(12)) == str(analysis.explain(12))
    assert_frame_equal(lla.score(loaded, town_path)[SCORED], analysis.ideas[SCORED])


def test_a_loaded_analysis_can_be_edited_and_continued(town, saved, town_path):
    edited = lla.edit(lla.load(saved), split=[0])
    assert_frame_equal(edited.ideas, lla.edit(town, split=[0]).ideas)
    assert set(lla.analyze(town_path, previous=saved).changes["change"]) == {"kept"}


@pytest.mark.parametrize("name", ["format-1-learned.lla", "format-1-paper.lla"])
def test_files_of_released_formats_still_open_whole(name, tmp_path):
    """Never write these files again: they stand for what users have saved."""
    path = Path(__file__).with_name("fixtures") / name
    analysis, archive = lla.load(path), zipfile.ZipFile(path)
    for member in ("analysis/ideas", "analysis/themes", "derived/pairs"):
        stored = pl.read_parquet(archive.read(f"{member}.parquet"))
        assert_frame_equal(getattr(analysis, member.split("/")[1])[stored.columns], stored)
    # Copies may have been judged differently, and a new copy cannot rank like both.
    single = analysis.ideas.filter(copies=1)
    scored = lla.score(analysis, single["id", "text", "district", "votes_for"])
    assert_frame_equal(scored[SCORED], single[SCORED])
    explanation = analysis.explain(12)
    assert explanation.words["authority"].sum() == pytest.approx(explanation.idea["authority"])
    assert lla.edit(analysis, merge=[0, 1]).ideas["rank"].equals(analysis.ideas["rank"])
    assert (lla.report(analysis, tmp_path) / "report.html").exists()


def test_the_file_holds_no_pickle(saved):
    names = zipfile.ZipFile(saved).namelist()
    assert {name.rsplit(".")[-1] for name in names} == {"json", "parquet", "npy"}


@pytest.mark.parametrize("damage", ["empty", "text", "cut", "flipped", "other zip"])
def test_a_damaged_or_foreign_file_gets_a_clear_error(damage, saved, tmp_path):
    data, path = saved.read_bytes(), tmp_path / "bad.lla"
    flipped = data[:5000] + bytes(byte ^ 255 for byte in data[5000:5200]) + data[5200:]
    path.write_bytes({"text": b"id,text", "cut": data[:9000], "flipped": flipped}.get(damage, b""))
    if damage == "other zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("notes.txt", "hello")
    with pytest.raises(lla.LlaError, match="not a saved analysis, or it is damaged"):
        lla.load(path)


def test_a_newer_or_missing_file_gets_a_clear_error(tmp_path):
    with pytest.raises(lla.LlaError, match="no such file"):
        lla.load(tmp_path)
    with zipfile.ZipFile(tmp_path / "new.lla", "w") as archive:
        archive.writestr("lla.json", json.dumps({"format": 99, "version": "9.0"}))
    with pytest.raises(lla.LlaError, match=r"newer lla \(9.0\).*Upgrade"):
        lla.load(tmp_path / "new.lla")


def test_a_failed_save_leaves_the_earlier_file(town, tmp_path, monkeypatch):
    path = tmp_path / "a.lla"
    path.write_text("earlier")

    def full_disk(*args, **settings):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(pl.DataFrame, "write_parquet", full_disk)
    with pytest.raises(lla.LlaError, match="No space left"):
        lla.save(town, path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.lla", "earlier")]


def test_a_users_stemmer_is_asked_for_only_when_text_is_read_again(town_path, tmp_path):
    def stemmer(word):
        return word[:5]

    analysis = lla.analyze(town_path, stemmer=stemmer)
    lla.save(analysis, tmp_path)
    assert_frame_equal(lla.load(tmp_path).pairs, analysis.pairs)
    with pytest.raises(lla.LlaError, match="your own stemmer"):
        lla.score(lla.load(tmp_path), ["Quieter motorways"])
    assert str(lla.load(tmp_path, stemmer=stemmer).explain(3)) == str(analysis.explain(3))
