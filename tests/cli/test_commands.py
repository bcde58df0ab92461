import json
import subprocess
import sys
import time

import polars as pl
import pytest

import lla
from lla.cli import commands, main
from lla.cli.parser import build_parser


@pytest.fixture
def run(capsys):
    """Run the command, and return its exit code, output and errors."""

    def run(*arguments):
        try:
            code = main([str(each) for each in arguments])
        except SystemExit as exit:
            code = exit.code
        return code, *capsys.readouterr()

    return run


@pytest.fixture(scope="module")
def folder(town_path, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    assert main(["analyze", str(town_path), "--out", str(out)]) == 0
    return out


def test_the_summary_shows_themes_by_class_top_ideas_and_guesses(run, town, town_path):
    code, out, errors = run("analyze", town_path)
    assert (code, errors) == (0, "")
    for heading in ("Popular themes", "Emerging themes", "Anomalous themes", "Top ideas"):
        assert heading in out
    assert town.themes["label"][0] in out
    assert town.ideas.sort("rank")["text"][0][:30] in out
    assert "The language is English." in out


def test_the_folder_holds_the_tables_of_the_python_call(folder, town):
    names = {path.name for path in folder.iterdir()}
    assert {"ideas.csv", "themes.csv", "pairs.csv", "report.html", "analysis.lla"} <= names
    ideas, themes = (pl.read_csv(folder / name) for name in ("ideas.csv", "themes.csv"))
    assert ideas["rank", "theme", "mixed_value"].equals(town.ideas["rank", "theme", "mixed_value"])
    assert themes["top_words"].equals(town.themes["top_words"].list.join("|"))


def test_json_lists_the_top_ideas_by_another_score(run, town, town_path):
    _, out, _ = run("analyze", town_path, "--json", "--sort", "novelty", "--top", 3)
    summary = json.loads(out)
    novelty = [idea["novelty"] for idea in summary["top_ideas"]]
    assert novelty == sorted(novelty, reverse=True)
    assert (len(novelty), novelty[0]) == (3, town.ideas["novelty"].max())
    assert len(summary["themes"]) == len(town.themes)


def test_every_question_adds_its_table(run, town_path, tmp_path):
    code, out, errors = run(
        *("analyze", town_path, "--out", tmp_path, "--outcome", "selected", "--shortlist", 5),
        *("--judged", "votes_for", "--votes", "votes_for,votes_against", "--group", "district"),
        *("--date", "date", "--events", town_path.with_name("events.csv"), "--known", "topic"),
        *("--tone", "--subthemes", "--xlsx", "--network", "gexf", "--author", "author"),
    )
    assert (code, errors) == (0, "")
    stems = {path.stem for path in tmp_path.iterdir()}
    assert {"impacts", "events", "assignments", "shortlist", "subthemes", "network"} <= stems
    for word in ("support", "trend", "tone", "gains", "group"):
        assert any(word in stem for stem in stems), word
    assert "not a list of winners" in out
    assert lla.load(tmp_path).learning is not None


def test_several_files_are_compared(run, town_table, tmp_path):
    for name, rows in (("needs", town_table[:200]), ("plans", town_table[200:])):
        rows.write_csv(tmp_path / f"{name}.csv")
    _, out, _ = run("analyze", tmp_path / "needs.csv", tmp_path / "plans.csv", "--json")
    assert len(json.loads(out)["results"]) == 1


def test_explain_and_score_use_the_saved_analysis(run, folder, town, town_path, tmp_path):
    assert run("explain", folder, 12)[1] == f"{town.explain(12)}\n"
    assert run("score", folder, town_path, "--out", tmp_path / "scored.csv")[0] == 0
    assert pl.read_csv(tmp_path / "scored.csv")["rank"].equals(town.ideas["rank"])


@pytest.mark.parametrize(
    ("name", "cause"),
    [("ideas.csv", "belongs to"), ("new.xlsx", "CSV"), (".", "CSV"), ("a/b.csv", "no folder")],
)
def test_score_refuses_a_wrong_target(name, cause, run, folder, town_path):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    code, _, errors = run("score", folder, town_path, "--out", folder / name)
    assert (code, cause in errors) == (2, True)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_sample_is_coded_and_checked(run, folder, tmp_path):
    path = tmp_path / "sample.csv"
    assert run("sample", folder, "--size", 40, "--out", path)[0] == 0
    assert "Nobody has coded" in run("check", folder, path)[2]
    pl.read_csv(path).with_columns(correct_theme="theme").write_csv(path)
    assert "agrees on 100% of 40 ideas" in run("check", folder, path)[1]
    assert "exists" in run("sample", folder, "--out", path)[2]
    assert "is an input" in run("check", folder, path, "--out", path)[2]


def test_a_check_shows_a_theme_that_the_sample_only_missed(run, folder, tmp_path):
    sample = lla.coding_sample(lla.load(folder), 40).filter(theme=0)
    sample.with_columns(correct_theme=1).write_csv(tmp_path / "sample.csv")
    *_, left, missed = run("check", folder, tmp_path / "sample.csv")[1].splitlines()
    assert left.split()[:4] == ["0", "0", "of", str(len(sample))]
    assert missed.split()[:5] == ["1", "0", "of", "0", str(len(sample))]


def test_previous_may_be_the_output_folder(run, town_path, tmp_path):
    (tmp_path / "s.toml").write_text('[rename]\n0 = "Largest"')
    run("analyze", town_path, "--steering", tmp_path / "s.toml", "--out", tmp_path / "out")
    _, out, _ = run("analyze", town_path, "--previous", tmp_path / "out", "--out", tmp_path / "out")
    assert "Largest" in out
    assert (tmp_path / "out" / "changes.csv").exists()


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (None, [], "no such file"),
        ("", [], "empty"),
        ("id,text\n1,More trees", ["--text", "body"], "'id', 'text'"),
        ("id,votes\n1,3\n2,4", [], "no text"),
        ("id,text\n7,More trees\n7,More buses", ["--id", "id"], "'7'"),
        ("id,text\n1,More trees", ["--themes", "many"], "--themes"),
        ("id,text\n1,More trees", ["--sort", "size"], "novelty"),
        ("id,text\n1,More trees", ["--known", "topic"], "without --events"),
        ("id,text\n1,More trees", ["--scheduler", "local", "--tone"], "one machine"),
    ],
)
def test_bad_input_gets_one_line_and_exit_2(content, options, message, run, tmp_path):
    if content is not None:
        (tmp_path / "ideas.csv").write_text(content)
    code, out, errors = run("analyze", tmp_path / "ideas.csv", *options)
    assert (code, out, errors.count("\n")) == (2, "", 1)
    assert message in errors


def test_text_cannot_steer_the_terminal(run, tmp_path):
    path = tmp_path / "ideas.csv"
    path.write_text(
        "id,text\n\x1b[2J1,Red \x1b]0;title\x07 alert\n2,Red alert \u202e zone\n", "utf-8"
    )
    _, out, _ = run("analyze", path)
    assert "alert" in out
    assert not {"\x1b", "\x07", "\u202e"} & set(out)


def test_the_module_runs_and_help_loads_no_engine():
    command = [sys.executable, "-X", "importtime", "-m", "lla"]
    version = subprocess.run([*command, "--version"], capture_output=True, text=True, check=True)
    assert version.stdout == f"lla {lla.__version__}\n"
    assert "numpy" not in version.stderr
    assert "polars" not in version.stderr


def test_the_docs_name_every_option(town_path):
    page = (town_path.parents[1] / "docs" / "command.md").read_text("utf-8")
    commands = build_parser()._subparsers._group_actions[0].choices.values()
    options = {name for each in commands for name in each._option_string_actions} - {"-h"}
    assert {option for option in options if f"`{option}" not in page} == set()


def test_long_work_draws_a_bar_on_a_terminal(capsys, monkeypatch):
    monkeypatch.setattr(commands, "_BAR_DELAY_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with commands._progress_bar() as progress:
        progress("Finding themes", 0.5)
        drawn = (time.sleep(0.05) or capsys.readouterr().err for _ in range(1200))
        line = next(each for each in drawn if "Finding themes" in each)
    assert line.split("\r")[-1].count("█") == 20
