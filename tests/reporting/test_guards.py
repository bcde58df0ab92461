"""What a folder has withdrawn or masked stays so, by every way of writing into it."""

import polars as pl
import pytest

import lla
from lla.cli import main
from lla.project import Project

LIKES = ["Lovely park trees", "Quiet park lawns", "Good school meals", "Kind school teachers"]
DISLIKES = ["High bus fares", "Late bus service", "Loud night traffic"]
SECRET = "Quorn takes bribes from zebra breeders"
AGAIN = "publish again what is withdrawn"


def table(ids=True) -> pl.DataFrame:
    """The eighth person likes what others like too, and tells a secret."""
    people = range(24)
    columns = {
        "id": [f"p{n}" for n in people],
        "Likes": [LIKES[n % 4] for n in people],
        "Annoys": [SECRET if n == 7 else DISLIKES[n % 3] for n in people],
    }
    return pl.DataFrame(columns).drop([] if ids else "id")


def annoys(rows=None, **options):
    return lla.analyze(table() if rows is None else rows, text="Annoys", **options)


def withdrawn(folder) -> list[str]:
    return lla.load(folder).ideas.filter(set_aside="excluded")["id"].to_list()


def showing(folder) -> list[str]:
    pages = folder.rglob("report.html")
    return sorted(page.parent.name for page in pages if "quorn" in page.read_text("utf-8").lower())


def survey(folder, ids=True, **options):
    """Write a survey's report, and one of the second question alone."""
    table(ids).write_csv(source := folder / "survey.csv")
    out = lla.report(lla.run_survey(source, ["Likes", "Annoys"], **options), folder / "out")
    with Project.open(out / "Annoys") as project:
        project.export()
    return out


@pytest.mark.parametrize("passages", [False, True])
@pytest.mark.parametrize("ids", [False, True])
def test_a_report_does_not_publish_a_withdrawn_idea_again(ids, passages, tmp_path):
    rows, id = table(ids), "p7" if ids else "8"
    rows = rows.with_columns(
        pl.col("Annoys").replace(SECRET, f"{SECRET}. " * 9 + "Bus fares. " * 9)
    )
    lla.report(annoys(rows, exclude_ids=id, passages=passages), tmp_path)
    for fresh in (rows, rows.reverse()):
        with pytest.raises(lla.LlaError, match=f"{AGAIN}.*'{id}'"):
            lla.report(annoys(fresh, passages=passages), tmp_path)
    assert not showing(tmp_path)
    lla.report(annoys(rows, exclude_ids=id, passages=passages), tmp_path)
    lla.report(annoys(rows, previous=tmp_path, restore_ids=id, passages=passages), tmp_path)
    assert showing(tmp_path)


def test_neither_another_start_nor_an_earlier_restore_ends_a_withdrawal(tmp_path):
    restored = lla.edit(annoys(exclude_ids="p7"), restore="p7")
    lla.report(lla.edit(restored, withdraw="p7"), tmp_path)
    for stale in (restored, annoys(previous=annoys())):
        with pytest.raises(lla.LlaError, match=AGAIN):
            lla.report(stale, tmp_path)


def test_a_withdrawal_guards_the_folder_after_its_row_has_left(tmp_path):
    lla.report(annoys(table().remove(id="p7"), previous=annoys(exclude_ids="p7")), tmp_path)
    with pytest.raises(lla.LlaError, match=AGAIN):
        lla.report(annoys(), tmp_path)


@pytest.mark.parametrize("sampled", [False, True])
def test_a_cluster_does_not_publish_a_withdrawn_idea_again(sampled, tmp_path):
    from dataclasses import replace

    import dask
    import dask.dataframe as dd

    from lla.reporting.guards import guard_report

    rows = dd.from_pandas(table().to_pandas(), npartitions=2)
    with dask.config.set(scheduler="synchronous"):
        lla.report(annoys(rows, exclude_ids="p7"), tmp_path)
        fresh, kept = annoys(rows), annoys(rows, previous=tmp_path)

        def write(spread):
            if not sampled:
                return lla.report(spread, tmp_path)
            sample = replace(spread.sample, ideas=spread.sample.ideas.head(5))
            return guard_report(tmp_path, [sample], [])

        write(kept)
        with pytest.raises(lla.LlaError, match=AGAIN):
            write(fresh)


def test_a_projects_mask_is_not_lost_to_a_fresh_report(tmp_path):
    with Project.create(tmp_path, table(), text="Annoys") as project:
        project.change("Masked", mask=["Quorn"])
    with pytest.raises(lla.LlaError, match=r"masked in .*'Quorn'"):
        lla.report(annoys(), tmp_path)
    assert not showing(lla.report(annoys(previous=tmp_path), tmp_path))


def test_no_new_project_takes_a_surveys_folder(tmp_path):
    with pytest.raises(lla.LlaError, match="already holds an analysis"):
        Project.create(survey(tmp_path, exclude_ids="p7"), table(), text="Annoys")


@pytest.mark.parametrize("ids", [False, True])
def test_a_projects_withdrawal_and_its_undo_reach_every_question(ids, tmp_path):
    out, id = survey(tmp_path, ids), "p7" if ids else "8"
    assert showing(out) == ["Annoys", "out"]
    with Project.open(out / "Likes") as project:
        project.edit(withdraw=id)
        assert (withdrawn(out / "Annoys"), showing(out)) == ([id], [])
        project.undo()
        assert withdrawn(out / "Annoys") == []
        project.export()
        project.redo()
    with Project.open(out / "Annoys") as project:
        assert project.history.undo.endswith("1 withdrawn")
        assert not showing(project.export())
        project.edit(restore=id)
        assert showing(project.export())
    assert withdrawn(out / "Likes") == []


def test_a_projects_mask_reaches_every_question_and_keeps_their_work(tmp_path):
    out = survey(tmp_path)
    with Project.open(out / "Annoys") as project:
        project.edit(rename={0: "Mine"})
        project.change("Masked", mask=["zebra"], title="Own")
    with Project.open(out / "Likes") as project:
        project.change("Masked", mask=[*project.analysis.options.mask, "Quorn"])
        assert (lla.load(out / "Annoys").options.mask, showing(out)) == (("Quorn", "zebra"), [])
        project.change("Unmasked", mask=["Quorn"])
    with Project.open(out / "Annoys") as project:
        assert project.settings == {"mask": ["Quorn"], "title": "Own"}
        assert "Mine" in project.analysis.themes["label"]
    again = lla.run_survey(tmp_path / "survey.csv", ["Likes", "Annoys"], previous=out)
    assert not showing(lla.report(again, out))


def test_nothing_is_withdrawn_while_another_question_is_open(tmp_path):
    out = survey(tmp_path)
    with Project.open(out / "Likes") as project, Project.open(out / "Annoys"):
        project.edit(rename={0: "Mine"})
        with pytest.raises(lla.LlaError, match=r"'Annoys' must follow.*Close that first"):
            project.edit(withdraw="p7")
    assert withdrawn(out / "Likes") == withdrawn(out / "Annoys") == []


def test_a_command_on_one_question_reaches_the_others(tmp_path, capsys):
    out = survey(tmp_path)
    likes = ["analyze", f"{tmp_path}/survey.csv", "--text", "Likes", "--out", f"{out}/Likes"]
    assert main([*likes, "--exclude-ids", "p7", "--mask", "zebra"]) == 0
    assert (withdrawn(out / "Annoys"), showing(out)) == (["p7"], [])
    assert main([*likes, "--exclude-ids", "p7"]) == 2
    assert f"masked in {out}: 'zebra'. Add --previous {out}" in capsys.readouterr().err
    assert main([*likes, "--previous", str(out), "--restore-ids", "p7"]) == 0
    assert withdrawn(out / "Annoys") == []


def test_a_row_that_a_later_export_brings_is_withdrawn_as_in_the_other_question(tmp_path):
    out = lla.report(lla.run_survey(table().remove(id="p7"), ["Likes", "Annoys"]), tmp_path)
    with Project.open(out / "Likes") as project:
        project.update(table())
        project.edit(withdraw="p7")
    with Project.open(out / "Annoys") as project:
        project.update(table())
    assert withdrawn(out / "Annoys") == ["p7"]


def test_a_survey_whose_questions_disagree_is_refused(tmp_path):
    likes = lla.run_study(table(), text="Likes", exclude_ids="p7")
    studies = {"Likes": likes, "Annoys": lla.run_study(table(), text="Annoys")}
    with pytest.raises(lla.LlaError, match=AGAIN):
        lla.report(lla.Survey(studies), tmp_path)


def test_a_questions_jury_outlasts_the_surveys_next_run_but_not_its_outdated_report(tmp_path):
    out, source = survey(tmp_path), tmp_path / "survey.csv"
    (sheet,) = lla.run_jury(out / "Likes", ["Ana"]).written
    lla.run_selection(out / "Annoys", size=4)
    assert "selection" in showing(out)
    again = lla.run_survey(source, ["Likes", "Annoys"], previous=out, exclude_ids="p7")
    with pytest.warns(UserWarning, match="Run lla select again"):
        lla.report(again, out)
    assert (sheet.exists(), showing(out)) == (True, [])


def test_an_outdated_ideas_table_keeps_its_projects_withdrawals_and_masks(tmp_path):
    with Project.create(tmp_path, table(), text="Annoys", mask="bus") as project:
        project.export()
        project.edit(withdraw="p7")
    again = lla.analyze(tmp_path / "ideas.csv", text="text")
    assert (again.ideas["set_aside"][7], again.options.mask) == ("excluded", ("bus",))


def test_a_theme_that_went_with_its_withdrawn_ideas_does_not_quote_them():
    rows = table().with_columns(pl.col("Annoys").replace("Loud night traffic", SECRET))
    first = annoys(rows, themes=2)
    assert "quorn" in " ".join(first.themes["label"]).lower()
    later = annoys(rows, previous=first, exclude_ids=rows.filter(Annoys=SECRET)["id"])
    assert "quorn" not in " ".join([*later.changes["label"], *later.notes]).lower()


def test_a_document_is_not_withdrawn_from_one_question_alone(tmp_path):
    out = survey(tmp_path, passages=True)
    with (
        Project.open(out / "Likes") as project,
        pytest.raises(lla.LlaError, match="run every question"),
    ):
        project.update(table(), exclude_ids="p7")
