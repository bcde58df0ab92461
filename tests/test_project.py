import errno
import random
import shlex
import shutil
import signal
import subprocess
import sys
import tomllib
import zipfile
from dataclasses import replace
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import lla
from lla.analysis import draft, edits, history
from lla.analysis.corrections import count_corrections, describe_corrections
from lla.cli import main

LOG = Path("lla-history", "log.jsonl")
ACTIVE = pl.col("set_aside").is_null()
TABLES = ("ideas", "themes", "pairs")


@pytest.fixture
def source(town_table, tmp_path):
    town_table.head(200).write_csv(tmp_path / "ideas.csv")
    return tmp_path / "ideas.csv"


@pytest.fixture
def project(source, tmp_path):
    with lla.Project.create(tmp_path / "out", source) as project:
        yield project


@pytest.fixture
def run(capsys):
    def run(*arguments):
        return main([str(each) for each in arguments]), "".join(capsys.readouterr())

    return run


def assert_same(ours, theirs, tables=(*TABLES, "edits")):
    for name in tables:
        assert_frame_equal(getattr(ours, name), getattr(theirs, name), check_exact=True)


def members(analysis, theme):
    return analysis.ideas.filter(pl.col("duplicate_of").is_null(), theme=theme)["id"].to_list()


def idea(analysis, id):
    return analysis.ideas.row(analysis.row_of(id), named=True)


def unzipped(path):
    with zipfile.ZipFile(path) as file:
        return "".join(str(file.read(part)).lower() for part in file.namelist())


def random_edit(analysis, draw):
    ids = analysis.ideas.filter(ACTIVE)["id"].to_list()
    # Earlier edits' ideas and copies come up again, as that is where edits meet.
    again = {*analysis.edits["id"], *analysis.ideas.filter(pl.col("copies") > 1)["id"]}
    ids = [*draw.sample(ids, 6), *[id for id in ids if id in again][:12]]
    (a, b), (x, y) = draw.sample(analysis.themes["theme"].to_list(), 2), draw.sample(ids, 2)
    aside = analysis.ideas.filter(pl.col("set_aside").is_in(edits.RESTORABLE))["id"].to_list()
    back = draw.sample(aside, min(len(aside), 5))
    label = f"Label {draw.randrange(10**6)}"
    return draw.choice(
        [
            {"rename": {a: label}},
            {"merge": [a, b]},
            {"split": {a: 2}},
            {"move": {x: a, y: None}},
            {"move": dict.fromkeys(members(analysis, a)[:4], label), "follow": True},
            {"move": {x: b}, "rename": {a: label}, "withdraw": [y]},
            {"drop": [a]},
            {"withdraw": [x]},
            {"same": [x, y]},
            {"apart": [x]},
            {"restore": back},
            {"restore": back, "move": dict.fromkeys(back[:1], a), "withdraw": [x, y]},
        ]
    )


@pytest.mark.parametrize("seed", range(3))
def test_any_edits_undos_and_reopenings_equal_plain_edits(seed, source, tmp_path):
    draw, project = random.Random(seed), lla.Project.create(tmp_path / "out", source)
    states, at, revisions = [(project.analysis, {})], 0, [project.revision]
    for _ in range(30):
        action = draw.choice(["edit"] * 6 + ["change", "undo", "undo", "redo", "reopen"])
        analysis, settings = states[at]
        if action == "edit":
            asked = random_edit(analysis, draw)
            try:
                states[at + 1 :] = [(lla.edit(analysis, **asked), settings)]
            except lla.LlaError:
                continue
            project.edit(**asked)
        elif action == "change":
            known = {str(key): [draw.choice("ab")] for key in draw.sample(range(4), 3)}
            states[at + 1 :] = [(analysis, {"known": known})]
            project.change("Coded", known=known)
        elif action == "reopen":
            project.close()
            project = lla.Project.open(project.folder)
            assert project.revision == revisions.pop()
        elif at == (0 if action == "undo" else len(states) - 1):
            with pytest.raises(lla.LlaError, match=f"nothing to {action}"):
                getattr(project, action)()
            continue
        else:
            getattr(project, action)()
        at += {"undo": -1, "reopen": 0}.get(action, 1)
        revisions.append(project.revision)
        assert_same(project.analysis, states[at][0])
        assert repr(project.settings) == repr(states[at][1])
        assert (project.history.position, len(project.history.steps)) == (at, len(states) - 1)
    project.close()
    assert revisions == sorted(set(revisions))
    assert_same(lla.load(project.folder), states[at][0], (*TABLES, "edits", "memberships"))


def test_a_long_history_opens_and_undoes_with_one_rebuild(project, monkeypatch):
    ids = members(project.analysis, 0)
    project.edit(split=1)
    for id in ids[:8]:
        project.edit(move={id: 2})
    expected = project.analysis
    project.edit(withdraw=ids[8])
    project.close()
    rebuilds, rebuild = [], draft.rebuild
    monkeypatch.setattr(draft, "rebuild", lambda *a, **k: rebuilds.append(1) or rebuild(*a, **k))
    with lla.Project.open(project.folder) as again:
        assert len(rebuilds) == 1
        assert again.undo() == "Withdrew 1 idea"
        assert_same(again.analysis, expected)
        again.redo()
        again.undo()
    assert len(rebuilds) == 2


def test_an_edit_only_appends_to_the_log(project):
    def files():
        found = (path for path in project.folder.rglob("*") if path.is_file())
        return {path: path.read_bytes() for path in found if path.name != "lock"}

    project.change("Coded", known={str(id): ["a"] for id in range(1000)})
    before, log = files(), project.folder / LOG
    project.edit(rename={0: "Largest"})
    project.change("Coded", known=project.settings["known"] | {"x": ["b"]})
    after = files()
    assert after[log].startswith(before[log])
    assert len(after.pop(log)) - len(before.pop(log)) < 1500
    assert after == before


WRITER = """
import sys, lla
project = lla.Project.open(sys.argv[1])
for number in range(10**6):
    project.edit(rename={0: f"Name {number}"})
    print(number, flush=True)
"""


def test_every_change_that_returned_outlives_a_kill(project, run):
    project.close()
    command = [sys.executable, "-c", WRITER, project.folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        try:
            shown = [int(child.stdout.readline()) for _ in range(5)]
            with pytest.raises(lla.LlaError, match="is open in the workbench"):
                lla.Project.open(project.folder)
        finally:
            child.send_signal(getattr(signal, "SIGKILL", signal.SIGTERM))
        last = max(shown + [int(line) for line in child.stdout.read().split()])
    label = lla.load(project.folder).themes["label"][0]
    assert label in (f"Name {last}", f"Name {last + 1}")
    assert label in run("explain", project.folder, members(project.analysis, 0)[0])[1]
    with lla.Project.open(project.folder) as again:
        assert again.analysis.themes["label"][0] == label


@pytest.mark.parametrize("tail", [b'{"revision":9,"descr', b'{"revi\0\0\0\0}\n'])
def test_a_torn_last_line_is_passed_over_and_overwritten(tail, project):
    project.edit(rename={0: "Kept"})
    project.close()
    with (project.folder / LOG).open("ab") as file:
        file.write(tail)
    with lla.Project.open(project.folder) as again:
        again.edit(rename={1: "Later"})
    assert lla.load(project.folder).themes["label"][:2].to_list() == ["Kept", "Later"]


@pytest.mark.parametrize(
    ("line", "message"),
    [(b"{oops", "Line 2 of .* is damaged"), (b"\xff", "Line 2"), (b'{"format":9}', "Upgrade lla")],
)
def test_a_damaged_or_newer_log_is_not_read_in_part(line, message, project):
    project.edit(rename={0: "Kept"})
    project.close()
    first, rest = (project.folder / LOG).read_bytes().split(b"\n", 1)
    (project.folder / LOG).write_bytes(b"\n".join([first, line, rest]))
    for read in (lla.load, lla.Project.open, lla.Project.open):
        with pytest.raises(lla.LlaError, match=message):
            read(project.folder)


def test_a_full_disk_changes_nothing_and_later_changes_work(project, source, monkeypatch):
    project.edit(rename={0: "Kept"})
    before = project.analysis, project.revision, project.history, project.settings
    files = sorted(project.folder.rglob("*"))

    def full(handle):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(history.os, "fsync", full)
        for change in (
            lambda: project.edit(rename={0: "Lost"}),
            lambda: project.change("Titled", title="Lost"),
            lambda: project.update(source),
            project.undo,
        ):
            with pytest.raises(lla.LlaError, match=r"Not saved.*No space left"):
                change()
    assert (project.analysis, project.revision, project.history, project.settings) == before
    assert sorted(project.folder.rglob("*")) == files
    assert_same(lla.load(project.folder), before[0])
    project.edit(rename={1: "Later"})
    assert lla.load(project.folder).themes["label"][:2].to_list() == ["Kept", "Later"]


def test_cancelled_or_overtaken_work_commits_nothing(project, source, tmp_path):
    def cancel(stage, share):
        if stage == "Saving":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lla.Project.create(tmp_path / "other", source, progress=cancel)
    with pytest.raises(KeyboardInterrupt):
        project.edit(drop=0, progress=cancel)
    with pytest.raises(lla.LlaError, match="another change came first"):
        project.edit(drop=0, progress=lambda *_: project.change("Titled", title="First"))
    assert project.history.steps == ("Titled",)
    assert not (tmp_path / "other").exists()
    project.close()
    with pytest.raises(lla.LlaError, match="closed"):
        project.undo()


def test_a_moved_project_opens_without_its_source(project, source, tmp_path):
    edited = project.edit(withdraw="3", rename={0: "Kept"})
    project.close()
    source.unlink()
    with lla.Project.open(project.folder.rename(tmp_path / "moved")) as again:
        assert_same(again.analysis, edited)
        assert "Kept" in (again.export() / "report.html").read_text("utf-8")


def test_a_history_of_format_1_still_opens(tmp_path):
    shutil.copytree(Path(__file__).with_name("fixtures") / "project-1", tmp_path / "out")
    with lla.Project.open(tmp_path / "out") as project:
        assert project.settings == {"title": "Town", "known": {"1": ["Buses"], "2": ["Homes"]}}
        assert idea(project.analysis, "4")["theme_label"] == "By hand"
        assert idea(project.analysis, "3")["set_aside"] == "excluded"
        assert project.new_ids == [str(id) for id in range(41, 51)]
        project.redo()
        assert idea(project.analysis, "4")["theme_label"] == "Renamed"
        while project.history.position:
            project.undo()
        assert (len(project.analysis.ideas), len(project.analysis.edits)) == (40, 0)


def test_no_export_holds_a_withdrawn_or_dropped_idea(town_table, tmp_path):
    secrets = {"id": ["w", "d"], "text": ["Bus driver Quillfeather is rude", "Zanzibar bus scam"]}
    table = pl.concat([town_table["id", "text"].head(80), pl.DataFrame(secrets)])
    with lla.Project.create(tmp_path, table) as project:
        project.edit(move={"w": "Quillfeather affair", "d": "Zanzibar affair"})
        project.export()
        project.edit(withdraw="w")
        project.update(table)
        project.edit(drop="Zanzibar affair")
        assert not project.exported
        project.export(brief=True, xlsx=True)
        assert project.exported
    shared = (tmp_path / "report.html").read_text("utf-8").lower()
    shared += unzipped(tmp_path / "brief.docx")
    workbook = unzipped(tmp_path / "report.xlsx")
    assert "affair" not in workbook
    assert "quillfeather" not in shared + workbook
    assert "zanzibar" not in shared


def test_the_workbook_has_only_the_id_and_reason_of_a_withdrawn_row(project):
    project.edit(withdraw="7")
    selection = lla.select(project.analysis, budget=30, cost="votes_for")
    lla.report(project.analysis, project.folder / "copy", selection, xlsx=True)
    sheets = pl.read_excel(project.folder / "copy" / "report.xlsx", sheet_id=0)
    filled = [
        {name: str(cell) for name, cell in row.items() if cell is not None}
        for sheet in sheets.values()
        if "id" in sheet.columns
        for row in sheet.filter(pl.col("id").cast(pl.String) == "7").to_dicts()
    ]
    assert [[*each] for each in filled] == [["id", "set_aside"], ["id", "reason"]]
    assert sheets["ideas"].filter(id="8")["text"].item() == idea(project.analysis, "8")["text"]


def test_a_step_that_hides_more_removes_the_exported_files(project):
    def present():
        names = ("report.html", "brief.docx", "report.xlsx")
        return [name for name in names if (project.folder / name).exists()]

    project.change("Showed", show=["votes_for"])
    project.export(brief=True, xlsx=True)
    project.edit(rename={0: "Buses"}, apart="7")
    assert (len(present()), project.notice) == (3, "")
    project.edit(withdraw="7")
    assert (present(), "Removed the outdated report.html" in project.notice) == ([], True)
    project.undo()
    project.undo()
    assert not project.exported
    project.export()
    project.go(3)
    assert not present()
    for hide in (lambda: project.edit(drop=1), lambda: project.change("Hid", show=None)):
        project.export()
        hide()
        assert not present()
    project.export(brief=True)
    (project.folder / "brief.docx").write_text("my own words")
    with pytest.warns(UserWarning, match="old text: brief.docx"):
        project.change("Masked", mask=["bus"])
    assert (present(), "old text: brief.docx" in project.notice) == (["brief.docx"], True)


def test_an_export_that_is_cut_short_is_not_taken_for_a_command(project, monkeypatch):
    project.edit(rename={0: "Kept"})
    append = history.History.append
    monkeypatch.setattr(
        history.History, "append", lambda self, record: "exported" in record or append(self, record)
    )
    project.export()
    project.undo()
    project.close()
    with lla.Project.open(project.folder) as again:
        assert (again.history.position, len(again.history.steps)) == (0, 1)


def test_nothing_else_writes_into_an_open_project(project, source, run):
    folder = project.folder
    for command in (
        ["analyze", source, "--out", folder, "--previous", folder],
        ["jury", folder, "--judges", "Ann,Bo"],
        ["select", folder, "--size", 3],
    ):
        code, said = run(*command)
        assert code != 0
        assert "is open in the workbench" in said
    for write in (lla.report, lla.save, lambda _, out: lla.Project.open(out)):
        with pytest.raises(lla.LlaError, match="is open in the workbench"):
            write(project.analysis, folder)
    project.edit(rename={0: "Kept"})
    assert run("score", folder, source, "--out", folder.with_name("scored.csv"))[0] == 0
    assert "Kept" in pl.read_csv(folder.with_name("scored.csv"))["theme_label"]


def test_a_run_must_carry_the_work_on(project, source, town_table, run):
    folder, stale = project.folder, project.analysis
    project.change("Titled", title="Town")
    project.close()
    code, said = run("analyze", source, "--out", folder)
    assert code != 0
    assert "add --previous" in said
    with lla.Project.open(folder) as again:
        again.edit(rename={0: "Kept"})
    with pytest.raises(lla.LlaError, match="holds work from the workbench"):
        lla.report(stale, folder)

    town_table.head(220).write_csv(source)
    assert run("analyze", source, "--out", folder, "--previous", folder)[0] == 0
    assert len(lla.load(folder).ideas) == 220
    with lla.Project.open(folder) as again:
        assert (len(again.analysis.ideas), len(again.new_ids)) == (220, 20)
        assert "Kept" in again.analysis.themes["label"]
        assert again.settings == {"title": "Town"}
        again.undo()
    assert len(lla.load(folder).ideas) == 200
    # The same run again writes the same file, and is still the command's.
    assert run("analyze", source, "--out", folder, "--previous", folder)[0] == 0
    assert len(lla.load(folder).ideas) == 220


def test_the_work_on_one_question_of_a_survey_is_carried_on(town_table, tmp_path, run):
    texts, out = town_table["text"], tmp_path / "out"
    pl.DataFrame({"Likes": texts[:60], "Wishes": texts[60:120]}).write_csv(tmp_path / "in.csv")
    command = ["analyze", tmp_path / "in.csv", "--question", "Likes", "--question", "Wishes"]
    assert run(*command, "--out", out)[0] == 0
    with pytest.raises(lla.LlaError, match="Name the folder of one"):
        lla.Project.open(out)
    with lla.Project.open(out / "Likes") as project:
        project.edit(rename={0: "Kept"})
        project.change("Titled", title="Likes")
        assert "is open in the workbench" in run(*command, "--out", out, "--previous", out)[1]
    assert "holds work from the workbench" in run(*command, "--out", out)[1]
    assert run(*command, "--out", out, "--previous", out)[0] == 0
    with lla.Project.open(out / "Likes") as project:
        assert (project.analysis.themes["label"][0], project.history.position) == ("Kept", 3)
        assert project.settings == {"title": "Likes"}


def test_a_folder_that_was_only_looked_at_can_be_run_again(project, source, run):
    project.close()
    assert run("analyze", source, "--out", project.folder, "--themes", 3)[0] == 0
    with lla.Project.open(project.folder) as again:
        assert len(again.analysis.themes) == 3


def test_marks_and_edits_survive_each_other(source, tmp_path):
    with lla.Project.create(tmp_path / "out", source, judged="votes_for") as project:
        marks, best = len(project.analysis.marks), project.analysis.ideas.sort("rank")["id"]
        project.edit(withdraw=best[0])
        project.edit(rename={0: "Kept"})
        assert len(project.analysis.marks) == marks
        assert idea(project.analysis, best[1])["rank"] == 1
        assert project.analysis.learning is not None
        assert_same(lla.load(project.folder), project.analysis)
        assert project.select(size=1).selection.winners["id"].to_list() == [best[1]]


def test_a_jury_sees_the_edits_and_keeps_its_marks(project, run):
    project.jury(["Ann", "Bo"], per_judge=20)
    ids = project.analysis.ideas.filter(ACTIVE, copies=1)["id"][:12].to_list()
    marks = pl.DataFrame({"id": ids, "judge": "Ann", "mark": [10, 9, *[1, 2, 3, 4, 5] * 2]})
    marks.write_csv(project.folder / "jury" / "returned" / "ann.csv")
    assert project.jury(wave=False).standings.ideas["id"][0] == ids[0]
    project.edit(withdraw=ids[0], move={ids[1]: "By hand"})
    project.close()
    assert run("select", project.folder, "--size", 1)[0] == 0
    chosen = lla.load(project.folder / "selection").ideas.sort("rank")
    assert chosen["id", "theme_label"].row(0) == (ids[1], "By hand")


@pytest.mark.parametrize("keyed", [True, False])
def test_a_later_export_keeps_the_work(keyed, town_table, tmp_path):
    table = town_table.with_columns(wt=pl.col("votes_for").cast(int) % 3 + 1)
    table = table.drop("author") if keyed else table.drop("id", "author")
    options = {"weight": "wt", "where": "district!=Minstergate", "id": "id" if keyed else "row"}
    with lla.Project.create(tmp_path, table.head(250), **options) as project:
        first = project.analysis
        single = first.ideas.filter(ACTIVE, copies=1)
        gone, moved, withdrawn, one, other, coded = single.filter(theme=0)["id"][:6]
        dropped = members(first, 3)[0]
        project.edit(rename={1: "Second"}, move={moved: "By hand"}, withdraw=withdrawn, drop=3)
        project.edit(same=[one, other])
        project.change("Coded", codes=["A", "B"], known={coded: ["A"], gone: ["B"]})
        project.change("Noted", seen_ids=[[coded]])
        before = project.analysis

        later = project.update(table.with_row_index().remove(index=int(gone) - 1).drop("index"))

        def now(id):
            return later.ideas.filter(text=idea(first, id)["text"]).row(0, named=True)

        assert "Second" in later.themes["label"]
        assert now(moved)["theme_label"] == "By hand"
        assert (now(withdrawn)["set_aside"], now(dropped)["set_aside"]) == (
            "excluded",
            "theme dropped",
        )
        assert now(other)["copies"] == 2
        assert later.options.weight == "wt"
        assert later.ideas.filter(ACTIVE, district="Minstergate").is_empty()
        assert project.gone_ids == [gone]
        assert project.new_ids == later.ideas["id"][249:].to_list()
        assert project.settings["seen_ids"] == [[now(coded)["id"]]]
        here = {k: v for k, v in project.settings["known"].items() if k in later.ideas["id"]}
        assert here == {now(coded)["id"]: ["A"]}
        assert project.study().results[0].codes["code"].sort().to_list()[:2] == ["A", "B"]
    with lla.Project.open(tmp_path) as project:
        assert_same(project.analysis, later)
        project.undo()
        assert_same(project.analysis, before)
        assert (project.new_ids, project.settings["seen_ids"]) == ([], [[coded]])


def test_a_filter_that_the_file_does_not_record_is_asked_for(source, tmp_path):
    analysis = lla.analyze(source, where="votes_for>=30")
    lla.save(replace(analysis, options=replace(analysis.options, keywords={})), tmp_path)
    with lla.Project.open(tmp_path) as project:
        assert "missing from that command: where=" in project.steering()
        with pytest.raises(lla.LlaError, match="where= could not be saved"):
            project.update(source)
        assert project.update(source, where="votes_for>=30").idea_count == analysis.idea_count


def test_a_later_export_names_the_texts_that_changed(project, town_table):
    table = town_table.head(200)
    project.update(table.with_columns(table["text"].scatter(4, "A wholly new wording")))
    assert (project.new_ids, project.changed_ids, project.gone_ids) == ([], ["5"], [])
    assert project.history.undo == "Read the ideas: 0 new, 1 changed, 0 gone"


@pytest.fixture
def reproduce(run, tmp_path, monkeypatch):
    """Run the command that a project's steering file names, and return the analysis."""
    monkeypatch.chdir(tmp_path)

    def reproduce(project, *further):
        text = project.steering()
        Path("steering.toml").write_text(text, "utf-8")
        code, said = run(*shlex.split(text.splitlines()[0])[2:], *further)
        assert code == 0, said
        return lla.load("reproduced")

    return reproduce


def work_on(project):
    ids = members(project.analysis, 0)
    project.edit(move={ids[0]: 1})
    project.edit(withdraw=[ids[1]], rename={1: f'The "{ids[1]}"\nnaïve # one'})
    project.edit(move={ids[0]: None})
    project.edit(move={ids[0]: 1})
    project.edit(split={2: 2})
    project.edit(move={id: {"new": f"Made {ids[2]}"} for id in ids[2:6]}, follow=True)
    project.edit(drop=1)
    project.undo()
    project.edit(same=ids[6:8], merge=project.analysis.themes["theme"][3:5])


def test_a_restore_is_undone_reopened_reproduced_carried_on_and_counted(
    source, tmp_path, reproduce
):
    with lla.Project.create(tmp_path / "out", source, exclude_ids=["9"]) as project:
        real, *spam = members(project.analysis, 1)
        project.edit(drop=1)
        restored = project.edit(restore=[real, "9"])
        assert project.history.undo.startswith("Restored 2 ideas to '")
        assert "restored 2 ideas" in describe_corrections(restored)
        project.undo()
        assert idea(project.analysis, real)["set_aside"] == "theme dropped"
        project.redo()
    with lla.Project.open(project.folder) as project:
        assert_same(project.analysis, restored)
        assert_same(reproduce(project), restored, TABLES)
        later = project.update(source)
        assert_same(later, restored, ("ideas",))
        assert [idea(later, id)["set_aside"] for id in (real, spam[0])] == [None, "theme dropped"]


def test_a_project_with_a_restored_embedding_opens_without_the_model(source, tmp_path):
    class Letters:
        def encode(self, texts):
            return [[text.count(letter) + 0.5 for letter in "abcdestr"] for text in texts]

    with lla.Project.create(tmp_path / "out", source, embeddings=Letters()) as project:
        before, id = project.analysis, project.analysis.ideas.filter(copies=1, theme=0)["id"][0]
        project.edit(withdraw=id)
        restored = project.edit(restore=id)
    assert (restored.embeddings.rows() == before.embeddings.rows()).all()
    with lla.Project.open(project.folder) as project:
        assert_same(project.analysis, restored)
        project.edit(withdraw=id)
        with pytest.raises(lla.LlaError, match="has no model"):
            project.edit(restore=id)


def test_the_steering_file_gives_the_same_tables(source, town_table, tmp_path, reproduce):
    options = {"where": "votes_for>=3", "seed": 4, "stop_words": ["town", "need"]}
    options |= {"synonyms": {"bike": ["cycle"]}, "steering": {"rename": {0: "First"}}}
    with lla.Project.create(tmp_path / "out", source, exclude_ids=["9"], **options) as project:
        work_on(project)
        assert len(tomllib.loads(project.steering())["step"]) == 7
        assert_same(reproduce(project), project.analysis, TABLES)

        town_table.write_csv(source)  # The first export is overwritten.
        project.update(source)
        work_on(project)
        assert "--previous" not in project.steering()
        first = reproduce(project)
        assert_same(first, project.analysis, TABLES)
        for previous in ("reproduced", project.folder):
            again = reproduce(project, "--previous", previous)
            assert len(again.edits) == len(first.edits)
            assert again.ideas["theme_label"].equals(first.ideas["theme_label"])


def test_untouched_labels_outlive_a_reopening_and_a_rerun(project, source, reproduce):
    labels = project.analysis.themes["label"]
    for theme in range(3):
        project.edit(drop=labels[theme])
    assert project.analysis.themes["label"].equals(labels[3:])
    # A theme that was touched keeps its later label through the next drop.
    merged = project.edit(merge=[3, 4]).themes["label"]
    edited = project.edit(drop=5)
    assert edited.themes["label"].equals(merged.filter(merged != labels[5]))
    assert_same(reproduce(project), edited, TABLES)
    project.close()
    with lla.Project.open(project.folder) as opened:
        assert_same(opened.analysis, edited)
        assert opened.update(source).themes["label"].equals(edited.themes["label"])


def test_work_that_the_command_began_and_carried_on_is_reproduced(
    source, town_table, tmp_path, run, reproduce
):
    out = tmp_path / "out"
    assert run("analyze", source, "--out", out, "--themes", 6, "--where", "votes_for>=3")[0] == 0
    with lla.Project.open(out) as project:
        project.edit(split=0, withdraw="7")
        assert_same(reproduce(project), project.analysis, TABLES)
    town_table.head(260).write_csv(source)
    later = ["--previous", out, "--where", "none", "--judged", "votes_for"]
    assert run("analyze", source, "--out", out, *later)[0] == 0
    with lla.Project.open(out) as project:
        project.edit(withdraw="8", merge=[1, 2])
        assert_same(reproduce(project), project.analysis, TABLES)
        town_table.head(300).write_csv(source)
        project.update(source)
        assert_same(reproduce(project), project.analysis, TABLES)


def test_the_mask_setting_reaches_every_reader(source, tmp_path, reproduce):
    with lla.Project.create(tmp_path / "out", source, mask=["Mill Lane"]) as project:
        project.change("Masked", mask=["Abbey"])
        project.edit(rename={0: "Largest"})
        project.update(source)
        for analysis in (project.analysis, lla.load(project.folder), reproduce(project)):
            assert analysis.options.mask == ("Abbey",)
        project.go(0)
        assert project.analysis.options.mask == ("Mill Lane",)
        project.go(2)
        assert (project.analysis.themes["label"][0], project.history.position) == ("Largest", 2)
        with pytest.raises(lla.LlaError, match="only 3 steps"):
            project.go(4)


@pytest.mark.parametrize(
    ("steering", "message"),
    [
        ({"step": {"split": 1}}, r"double brackets"),
        ({"step": [{"stop_words": ["a"]}]}, r"'stop_words' under \[\[step\]\]"),
        ({"step": [{"merge": [0, 1]}, {"drop": 1}]}, "step 2: There is no theme '1'"),
        ({"earlier": [{"seed": 1}]}, "needs a file"),
    ],
)
def test_a_wrong_step_is_named(steering, message, source):
    with pytest.raises(lla.LlaError, match=message):
        lla.analyze(source, steering=steering)


def test_the_report_counts_the_corrections_that_stand(project):
    assert "No theme" in describe_corrections(project.analysis)
    single = project.analysis.ideas.filter(copies=1, theme=0)["id"].to_list()
    project.edit(rename={1: "Once"})
    project.edit(rename={1: "Twice"}, merge=[2, 3], split=4)
    project.edit(merge=[2, 5])
    project.edit(move={single[0]: 1, single[1]: 1, single[2]: "Emptied"})
    project.edit(move=dict.fromkeys(single[2:7], "By hand"), follow=True)
    project.edit(withdraw=single[1], same=single[5:7])
    project.edit(apart=single[6])
    size = len(project.analysis.ideas.filter(theme=6))
    project.edit(drop=6)
    project.edit(drop=2)
    project.undo()
    ideas = project.analysis.ideas
    followed = len(ideas.filter(theme_label="By hand")) - 5
    assert count_corrections(project.analysis) == {
        "renamed": 1,
        "merged": 3,
        "split": 1,
        "dropped": 1,
        "made": 1,
        "moved": 6,
        "followed": followed,
        "set_aside": size,
        "withdrawn": 1,
        "restored": 0,
        "joined": 1,
        "parted": 1,
    }
    said = describe_corrections(project.analysis)
    assert said in (project.export() / "report.html").read_text("utf-8")
    assert f"placed 6 ideas by hand ({6 / len(ideas.filter(ACTIVE)):.1%} of all)" in said


def test_the_command_s_title_and_columns_outlast_an_export_and_a_later_file(tmp_path):
    source, out = tmp_path / "ideas.csv", tmp_path / "out"
    source.write_text("id,text,ward\n1,Plant more trees,Quayside\n2,Run night buses,Upton\n")
    command = ["analyze", str(source), "--text", "text", "--out", str(out)]
    assert main([*command, "--title", "Our town", "--show", "ward"]) == 0
    with lla.Project.open(out) as project:
        source.write_text(source.read_text() + "3,Plant tall trees,Upton\n")
        project.update(source)
        assert project.settings == {"title": "Our town", "show": "ward"}
        assert "<title>Our town" in (project.export() / "report.html").read_text("utf-8")
