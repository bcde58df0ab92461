import shutil
from pathlib import Path

import polars as pl
import pytest

import lla
from lla.reporting import report
from lla.reporting.folder import check_folder

ALWAYS = {"report.html", "ideas.csv", "themes.csv", "pairs.csv", "analysis.lla"}


def names(folder):
    return {path.name for path in folder.iterdir()} - {".lla-files.json"}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def other():
    return lla.analyze(["Cheaper bus fares", "Cut bus fares", "Fix the library roof"])


def test_each_result_adds_its_tables(town_report, town_results):
    stems = {"shortlist", "subthemes", "memberships"}
    for result in list(town_results.values())[1:]:
        stems |= set(result.tables())
    assert names(town_report) == ALWAYS | {f"{stem}.csv" for stem in stems}


def test_equal_input_gives_equal_files(town_path, tmp_path):
    for name in "ab":
        analysis = lla.analyze(town_path, date="date")
        results = lla.compare(analysis, "district"), lla.trends(analysis), lla.tone(analysis)
        lla.report(analysis, tmp_path / name, *results, network="gexf")
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_a_loaded_analysis_gives_the_same_page(town, tmp_path):
    first = lla.report(town, tmp_path / "a")
    second = lla.report(lla.load(first), tmp_path / "b")
    assert contents(first)["report.html"] == contents(second)["report.html"]


def test_a_second_run_removes_its_stale_files_and_no_others(small, tmp_path):
    lla.report(small, tmp_path, lla.shortlist(small, 2), xlsx=True, subthemes=True)
    (tmp_path / "minutes.csv").write_text("mine")
    (tmp_path / "subthemes.csv").write_text("edited, so mine")
    lla.report(small, tmp_path)
    assert names(tmp_path) == ALWAYS | {"minutes.csv", "subthemes.csv"}


def test_a_copied_folder_is_still_ours(small, other, tmp_path):
    copy = shutil.copytree(lla.report(small, tmp_path / "a"), tmp_path / "b")
    assert len(lla.load(lla.report(other, copy)).ideas) == 3


@pytest.mark.parametrize("name", sorted(ALWAYS))
def test_a_users_file_is_never_overwritten(small, tmp_path, name):
    (tmp_path / name).write_text("mine")
    for attempt in (lambda: check_folder(tmp_path), lambda: lla.report(small, tmp_path)):
        with pytest.raises(lla.LlaError, match=f"{name} is not lla's"):
            attempt()
    assert contents(tmp_path) == {name: b"mine"}


def test_an_edited_file_is_never_overwritten(small, tmp_path):
    (lla.report(small, tmp_path) / "themes.csv").write_text("my labels")
    with pytest.raises(lla.LlaError, match="has changed since"):
        lla.report(small, tmp_path)


def test_a_link_is_not_followed(small, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "ideas.csv").symlink_to(tmp_path / "elsewhere.csv")
    with pytest.raises(lla.LlaError, match="not lla's"):
        lla.report(small, tmp_path / "out")
    assert not (tmp_path / "elsewhere.csv").exists()


def test_an_input_is_never_overwritten_even_if_lla_wrote_it(small, tmp_path):
    again = lla.analyze(lla.report(small, tmp_path) / "ideas.csv", text="text")
    before = contents(tmp_path)
    with pytest.raises(lla.LlaError, match="is an input"):
        lla.report(again, tmp_path)
    assert contents(tmp_path) == before


def test_a_protected_file_is_not_removed_as_stale(small, tmp_path):
    lla.report(small, tmp_path, lla.shortlist(small, 2))
    lla.report(small, tmp_path, protect=tmp_path / "shortlist.csv")
    assert names(tmp_path) == ALWAYS | {"shortlist.csv"}


def test_the_previous_analysis_may_lie_in_the_same_folder(town, town_path, tmp_path, data_of):
    lla.report(town, tmp_path)
    lla.report(lla.analyze(town_path, previous=tmp_path), tmp_path, protect=[tmp_path])
    assert "kept" in pl.read_csv(tmp_path / "changes.csv")["change"]
    assert data_of(tmp_path)["sections"][0]["title"] == "Changes"


def test_a_failed_run_leaves_the_earlier_output(small, other, tmp_path, monkeypatch):
    before = contents(lla.report(small, tmp_path))

    def full_disk(page, path):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(report, "write_page", full_disk)
    for out in (tmp_path, tmp_path / "new" / "deep"):
        with pytest.raises(lla.LlaError, match="No space left"):
            lla.report(other, out)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("step", [1, 2, 4, 7])
def test_an_interruption_while_files_are_swapped_is_undone(
    small, other, tmp_path, monkeypatch, step
):
    before = contents(lla.report(small, tmp_path, lla.shortlist(small, 2)))
    replace, moves = Path.replace, []

    def interrupted(source, target):
        if target.parent == tmp_path:
            moves.append(target)
            if len(moves) == step:
                raise KeyboardInterrupt
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        lla.report(other, tmp_path)
    assert contents(tmp_path) == before


def test_drafts_of_a_killed_run_are_cleared(small, tmp_path):
    (tmp_path / ".lla-drafts").mkdir()
    (tmp_path / ".lla-drafts" / "ideas.csv").write_text("half")
    assert names(lla.report(small, tmp_path)) == ALWAYS


def test_a_damaged_manifest_claims_nothing(small, tmp_path):
    (lla.report(small, tmp_path) / ".lla-files.json").write_text("[1")
    with pytest.raises(lla.LlaError, match="not lla's"):
        lla.report(small, tmp_path)


def test_results_with_one_name_are_numbered(small, tmp_path):
    lla.report(small, tmp_path, lla.shortlist(small, 1), lla.shortlist(small, 2))
    assert len(pl.read_csv(tmp_path / "shortlist_2.csv")) == 2


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ([3], {}, "cannot show this int"),
        ([pl.DataFrame({"id": ["99"], "reason": ["?"]})], {}, "this analysis lacks"),
        ([], {"network": "dot"}, "'graphml', 'gexf'"),
        ([], {"show": ["votes"]}, "votes"),
        ([], {"show": 3}, "show"),
        ([], {"protect": [3]}, "protect"),
    ],
)
def test_bad_arguments_get_one_line(small, tmp_path, arguments, options, message):
    with pytest.raises(lla.LlaError, match=message) as error:
        lla.report(small, tmp_path / "out", *arguments, **options)
    assert "\n" not in str(error.value)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("out", ["file", "file/below", "", None, "x" * 300])
def test_a_bad_folder_gets_one_line(small, tmp_path, monkeypatch, out):
    monkeypatch.chdir(tmp_path)
    Path("file").write_text("mine")
    with pytest.raises(lla.LlaError, match=r"--out|Give a path"):
        lla.report(small, out)
    assert names(tmp_path) == {"file"}


@pytest.mark.parametrize("name", ["support", "trends"])
def test_a_result_of_another_analysis_is_refused(town_results, town_path, tmp_path, name):
    undated = lla.analyze(town_path, exclude_ids=["1"])
    with pytest.raises(lla.LlaError, match=r"from (the same|this) analysis"):
        lla.report(undated, tmp_path, town_results[name])
