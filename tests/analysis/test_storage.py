import io
import json
import re
import warnings
import zipfile
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import numpy as np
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


@pytest.mark.filterwarnings("ignore:.*PyStemmer")
def test_a_file_of_format_2_still_opens_whole():
    """Never write this file again either."""
    path = Path(__file__).with_name("fixtures") / "format-2-jury.lla"
    analysis, archive = lla.load(path), zipfile.ZipFile(path)
    for name in ("ideas", "themes", "pairs"):
        stored = pl.read_parquet(archive.read(f"tables/{name}.parquet"))
        assert_frame_equal(getattr(analysis, name)[stored.columns], stored)
    assert set(analysis.edits["kind"]) == {"withdraw", "rename", "move"}
    assert analysis.marks["judge"].value_counts()["count"].to_list() == [59, 59]
    single = analysis.ideas.filter(copies=1)
    assert_frame_equal(lla.score(analysis, single["id", "text"])[SCORED], single[SCORED])


def _written_schema():
    """Return, for each member in the manual, whether it is optional, and its keys."""
    manual = (Path(__file__).parents[2] / "docs" / "saving.md").read_text("utf-8")
    manual = manual.partition("## A project's history")[0]
    return {
        name: ("?" in names, set(re.findall(r"`(\w+)`", holds)))
        for names, holds in re.findall(r"^\| (`[^|]*)\|([^|]*)\|", manual, re.MULTILINE)
        for name in re.findall(r"`(\S+)`", names)
    }


TEXTS = ["Build safe bike lanes near schools", "Plant trees", "Open the library on Sundays"]


def _without_copy_index(path):
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.startswith("copies/")]
        members = {name: archive.read(name) for name in names}
    manifest = json.loads(members["lla.json"])
    manifest["members"] = [name for name in manifest["members"] if name in members]
    members["lla.json"] = json.dumps(manifest)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


def test_a_loaded_analysis_scores_without_reading_its_texts_again(tmp_path):
    read = []

    def tokenizer(text):
        read.append(text)
        return text.split()

    analysis, path = lla.analyze(TEXTS, tokenizer=tokenizer), tmp_path / "own.lla"
    new = ["plant TREES", "Build safe bike lanes near schools soon"]
    expected = lla.score(analysis, new)
    assert expected["duplicate_of"].to_list() == ["2", None]
    lla.save(analysis, path)
    for reads_again in (False, True):
        read.clear()
        assert lla.score(lla.load(path, tokenizer=tokenizer), new).equals(expected)
        assert any("library" in text for text in read) == reads_again
        _without_copy_index(path)


def test_files_match_the_written_schema(town, town_path, tmp_path):
    full = lla.analyze(
        town_path,
        attributes="district",
        author="author",
        previous=town,
        steering={"step": [{"rename": {1: "Second"}}]},
        embeddings=np.eye(len(town.ideas)),
    )
    full = lla.learn(lla.edit(full, rename={0: "Largest"}), "votes_for")
    analyses = [replace(full, population=full.tally), lla.analyze(town_path, method="paper")]
    analyses += [town, lla.load(Path(__file__).with_name("fixtures") / "format-1-learned.lla")]
    lla.save(lla.analyze(TEXTS, stemmer=str.lower), tmp_path / "own.lla")
    analyses.append(lla.load(_without_copy_index(tmp_path / "own.lla")))
    schema, found = _written_schema(), []
    for analysis in analyses:
        lla.save(analysis, tmp_path)
        with zipfile.ZipFile(tmp_path / "analysis.lla") as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        found.append(set(members))
        assert {"lla.json", *json.loads(members["lla.json"])["members"]} == set(members)
        for name, data in members.items():
            keys = schema[name][1]
            if name.endswith(".json"):
                value = json.loads(data)
                for record in value if isinstance(value, list) else [value]:
                    assert set(record) == keys, name
            elif name.endswith(".npy"):
                assert np.load(io.BytesIO(data)).dtype.kind in "biuf", name
            elif keys:
                assert set(pl.read_parquet(data).columns) == keys, name
    assert set.union(*found) == set(schema)
    assert set.intersection(*found) == {name for name in schema if not schema[name][0]}


def test_equal_analyses_give_equal_files(saved, town_path, tmp_path):
    used = lla.analyze(town_path, date="date", author="author")
    assert len(used.subthemes) + len(used.memberships) + len(lla.score(used, ["More trees"]))
    chunked = pl.concat([used.ideas[:100], used.ideas[100:]], rechunk=False)
    for analysis in (used, replace(used, ideas=chunked), lla.load(saved)):
        lla.save(analysis, tmp_path)
        assert (tmp_path / "analysis.lla").read_bytes() == saved.read_bytes()


def test_copies_and_campaigns_score_the_same_after_loading(town, tmp_path):
    letter = "Please keep the old swimming pool on Mill Road open for families and school lessons"
    signed = [f"{letter} says {name}" for name in ("Ann", "Bob", "Cy", "Di", "Ed", "Flo")]
    analysis = lla.analyze([*town.ideas["text"][:100], *[letter] * 15, *signed])
    lla.save(analysis, tmp_path)
    new = [letter.upper(), f"{letter} says Gus", signed[0], "Quieter motorways"]
    scored = lla.score(lla.load(tmp_path), new)
    assert_frame_equal(scored, lla.score(analysis, new), check_exact=True)
    assert scored["duplicate_of"].is_null().to_list() == [False, True, False, True]


@pytest.mark.parametrize("lost", ["themes/eligible.npy", "tables/ideas.parquet", "game.json"])
def test_a_lost_member_is_damage_even_if_it_is_optional(lost, saved, tmp_path):
    with zipfile.ZipFile(saved) as whole, zipfile.ZipFile(tmp_path / "a.lla", "w") as archive:
        for name in set(whole.namelist()) - {lost}:
            archive.writestr(name, whole.read(name))
    with pytest.raises(lla.LlaError, match="it is damaged"):
        lla.load(tmp_path / "a.lla")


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


def _saved(analysis, folder, **changes):
    preprocessor = replace(analysis.model.preprocessor, **changes)
    lla.save(replace(analysis, model=replace(analysis.model, preprocessor=preprocessor)), folder)
    return folder


def test_another_version_of_the_stemmer_is_named(town, tmp_path):
    assert town.model.preprocessor.versions == (("PyStemmer", version("PyStemmer")),)
    with pytest.warns(UserWarning, match="PyStemmer==2.2.0.*score differently"):
        lla.load(_saved(town, tmp_path, versions=(("PyStemmer", "2.2.0"),)))


def test_a_file_without_versions_is_judged_by_its_stems(town, tmp_path):
    stems = town.model.preprocessor.stems.replace("bench", "benc")
    with pytest.warns(UserWarning, match="stems differently"):
        lla.load(_saved(town, tmp_path, versions=(), stems=stems))


@pytest.mark.parametrize("changes", [{}, {"versions": ()}])
def test_the_same_stemmer_gives_no_warning(changes, town, tmp_path):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        lla.load(_saved(town, tmp_path, **changes))
