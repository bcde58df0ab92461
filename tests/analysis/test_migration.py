"""Files that lla 0.1.0 saved, from the example corpus. Never write them again."""

import zipfile
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import lla
from lla.analysis.log import MARKS

FOLDER = Path(__file__).with_name("format_1")
FILES = [*sorted(FOLDER.glob("*.lla")), *sorted(FOLDER.parent.glob("fixtures/format-1-*.lla"))]
ADDED = ("theme_confidence", "sure", "description")
SCORED = ["theme", "mixed_value", "authority", "expertise", "value", "novelty"]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_every_public_table_survives_the_migration_and_a_save(path, tmp_path):
    lla.save(lla.load(path), tmp_path)
    analysis = lla.load(tmp_path)
    with zipfile.ZipFile(path) as archive:
        for member in map(Path, archive.namelist()):
            owner = analysis.learning if member.parent.name == "learning" else analysis
            public = member.parent.as_posix() in ("analysis", "derived", "analysis/learning")
            if public and member.suffix == ".parquet":
                stored = pl.read_parquet(archive.read(member.as_posix()))
                table = getattr(owner, member.stem)
                added = [name for name in table.columns if name in ADDED]
                assert_frame_equal(table.drop(added), stored, check_exact=True)


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_a_migrated_analysis_gains_confidence_and_descriptions(path):
    analysis = lla.load(path)
    ideas = analysis.ideas.filter(pl.col("set_aside").is_null())
    assert (ideas["weakly_placed"] == (ideas["theme_confidence"] < 0.3)).all()
    assert ideas["theme_confidence"].n_unique() > (1 if ideas["weakly_placed"].all() else 10)
    assert analysis.themes["sure"].sum() == (~ideas["weakly_placed"]).sum()
    for theme, sentence in analysis.themes["theme", "description"].rows():
        texts = ideas.filter(theme=theme)["text"].str.replace_all(r"\s+", " ")
        assert sentence
        assert texts.str.contains(sentence.rstrip("…"), literal=True).any()


@pytest.mark.parametrize("name", ["steered", "attributes", "passages"])
def test_a_migrated_analysis_explains_edits_and_reports(name, tmp_path):
    analysis = lla.load(FOLDER / f"{name}.lla")
    best = analysis.ideas.filter(rank=1)["id"][0]
    explanation = analysis.explain(best)
    assert explanation.words["authority"].sum() == pytest.approx(explanation.idea["authority"])
    edited = lla.edit(analysis, rename={0: "Renamed"})
    assert edited.themes.filter(theme=0)["label"].item() == "Renamed"
    assert_frame_equal(edited.ideas[SCORED], analysis.ideas[SCORED])
    assert (lla.report(analysis, tmp_path) / "report.html").exists()


def test_attributes_are_read_as_they_were(town_path):
    analysis = lla.load(FOLDER / "attributes.lla")
    scored = lla.score(analysis, pl.read_csv(town_path).head(70), text="text")
    assert_frame_equal(scored[SCORED], analysis.ideas[SCORED])


def test_the_log_is_derived_from_what_the_file_shows():
    edits = lla.load(FOLDER / "steered.lla").log.edits
    assert [edit.kind for edit in edits if edit.step] == ["merge", "rename", "move"]
    rows = [(edit.kind, edit.id, edit.themes) for edit in edits if not edit.step]
    assert rows == [("move", "5", [0]), ("withdraw", "3", []), ("withdraw", "7", [])]
    passages = lla.load(FOLDER / "passages.lla").log
    assert ([edit.id for edit in passages.edits], len(passages.marks)) == (["d2"], 0)
    learned = lla.load(FOLDER.with_name("fixtures") / "format-1-learned.lla")
    judged = learned.ideas.select("id", mark=learned.learning.judgement).drop_nans().sort("id")
    assert len(judged) > 100
    assert_frame_equal(learned.log.marks["id", "mark"].sort("id"), judged)
    assert learned.log.marks.schema == passages.marks.schema == MARKS


def test_edits_and_withdrawals_go_on_into_the_next_run():
    earlier = lla.load(FOLDER / "steered.lla")
    later = lla.analyze(earlier.ideas["id", "text"], previous=earlier)
    assert later.ideas.filter(set_aside="excluded")["id"].to_list() == ["3", "7"]
    assert later.ideas.filter(id="5")["theme_label"].item() == "Mine"
    assert earlier.model.preprocessor.synonyms == {"bicycle": "bike"}
