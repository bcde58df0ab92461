import os
import signal
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

from lla.cli import main
from lla.cli.parser import build_parser
from lla.reporting.folder import fingerprint


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text("id,text\n1,Plant oaks\n2,Later buses\n3,Fix the bridge\n4,Oaks\n")
    assert (
        main(["analyze", "in.csv", "--exclude-ids", "2", "--exclude-ids", "3", "--out", "r"]) == 0
    )


def test_withdrawals_add_up_and_are_taken_back(folder):
    assert main(["analyze", "in.csv", "--previous", "r", "--restore-ids", "3", "--out", "r"]) == 0
    assert pl.read_csv("r/ideas.csv").filter(set_aside="excluded")["id"].to_list() == [2]
    assert "Later buses" not in Path("r/report.html").read_text("utf-8")


def test_a_fresh_run_does_not_publish_a_withdrawn_idea_again(folder, capsys):
    fresh = ["analyze", "in.csv", "--out", "r"]
    assert main([*fresh, "--exclude-ids", "3"]) == 2
    assert "withdrawn in r: '2'. Add --previous r" in capsys.readouterr().err
    assert "Later buses" not in Path("r/report.html").read_text("utf-8")
    assert main([*fresh, "--exclude-ids", "2,3"]) == 0
    Path("in.csv").write_text("text\nFix the bridge\nPlant oaks\nOaks\n")
    assert main(fresh) == 2
    Path("in.csv").write_text("text\nPlant oaks\nOaks\n")
    assert main(fresh) == 0


def test_a_survey_keeps_its_withdrawals_but_not_those_of_an_equal_answer(folder):
    rows = ["1,Oaks,Buses", "2,Oaks,Buses", "3,Parks,Trams"]
    Path("in.csv").write_text("\n".join(["id,A,B", *rows]))
    fresh = ["analyze", "in.csv", "--question", "A", "--question", "B", "--out", "s"]
    assert [main([*fresh, "--exclude-ids", "1"]), main(fresh)] == [0, 2]
    Path("in.csv").write_text("\n".join(["id,A,B", *rows[1:]]))
    assert main(fresh) == 0


def test_no_repeated_option_loses_a_value(capsys):
    parser = build_parser()
    starts = {"analyze": ["f"], "score": ["d", "f"], "sample": ["d"], "check": ["d", "f"]}
    commands = parser._subparsers._group_actions[0].choices
    for command, start in starts.items():
        for action in commands[command]._actions:
            if action.option_strings and action.nargs != 0:
                flag, (a, b, *_) = action.option_strings[0], action.choices or ("1", "2")
                try:
                    options = parser.parse_args([command, *start, flag, a, flag, b])
                except SystemExit:
                    assert f"{flag} takes one value" in capsys.readouterr().err
                else:
                    assert getattr(options, action.dest) == [a, b]


@pytest.mark.parametrize("command", ["score r in.csv", "check r coded.csv"])
def test_out_replaces_only_what_lla_wrote(command, folder, capsys):
    Path("coded.csv").write_text("id,correct_theme\n1,none\n")
    Path("mine.csv").write_text("my work")
    assert main([*command.split(), "--out", "mine.csv"]) == 2
    assert Path("mine.csv").read_text() == "my work"
    again = [*command.split(), "--out", "new.csv"]
    assert [main(again), main(again)] == [0, 0]
    Path("new.csv").write_text("edited")
    assert main(again) == 2
    assert "has changed" in capsys.readouterr().err


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")  # noqa: PTH110
def test_a_full_output_gets_one_line(town_path):
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "lla", "analyze", town_path]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1)


def test_an_interrupt_while_the_engine_loads_is_quiet(monkeypatch):
    monkeypatch.setattr("gc.freeze", lambda: signal.raise_signal(signal.SIGINT))
    # A shell's background job starts with the signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert main(["analyze", "ideas.csv"]) == 130
    finally:
        signal.signal(signal.SIGINT, before)


def test_a_file_browser_does_not_change_a_folder(tmp_path):
    (tmp_path / "part-0.parquet").write_text("rows")
    before = fingerprint(tmp_path)
    (tmp_path / ".DS_Store").write_text("view")
    assert fingerprint(tmp_path) == before
    (tmp_path / "notes.txt").write_text("mine")
    assert fingerprint(tmp_path) != before
