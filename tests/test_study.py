import polars as pl
import pytest

import lla
from lla.cli import main


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def titles(study):
    return [result.title for result in study.results]


def test_python_and_the_command_write_equal_folders(town_path, tmp_path):
    options = {
        "outcome": "selected",
        "judged": "votes_for",
        "shortlist": 5,
        "votes": "votes_for,votes_against",
        "events": town_path.with_name("events.csv"),
        "group": "district",
        "date": "date",
        "author": "author",
    }
    flags = [f"--{name}={value}" for name, value in options.items()]
    flags += ["--tone", "--subthemes", "--xlsx", f"--out={tmp_path / 'command'}"]
    assert main(["analyze", str(town_path), *flags]) == 0
    study = lla.run_study(town_path, tone=True, **options)
    lla.report(study, tmp_path / "python", subthemes=True, xlsx=True)
    assert contents(tmp_path / "python") == contents(tmp_path / "command")
    assert [type(result).__name__ for result in study.results] == [
        *("Learning", "Evaluation", "ReadingList", "Support"),
        *("CrossImpact", "Comparison", "Trends", "Tone"),
    ]


def test_several_files_are_compared_and_several_texts_are_not(town_table, tmp_path):
    paths = [tmp_path / "needs.csv", tmp_path / "plans.csv"]
    town_table[:200].write_csv(paths[0])
    town_table[200:].write_csv(paths[1])
    assert [result.by for result in lla.run_study(list(map(str, paths))).results] == ["source"]
    assert titles(lla.run_study(["More bike lanes", "Plant trees"])) == []


def test_groups_too_many_for_cross_impact_are_still_compared_by_theme(town_path):
    impact, comparison = lla.run_study(town_path, events="themes", group="topic").results
    assert "The groups' impacts are not compared. Column 'topic' has" in impact.notes[-1]
    assert comparison.by == "topic"


def test_events_may_be_a_frame(town_path):
    events = pl.read_csv(town_path.with_name("events.csv"))
    (impact,) = lla.run_study(town_path, events=events).results
    assert len(impact.events) == len(events)


def test_a_report_does_not_overwrite_a_file_that_the_study_read(town_path, tmp_path):
    lla.report(lla.run_study(town_path, events=town_path.with_name("events.csv")), tmp_path)
    study = lla.run_study(town_path, events=tmp_path / "events.csv")
    with pytest.raises(lla.LlaError, match=r"events\.csv is an input"):
        lla.report(study, tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"period": "month"}, "period= has no effect without --date / date="),
        ({"votes": ["a", "b", "c"]}, "one column, or two"),
        ({"judged": 3}, "Give a column.s name"),
    ],
)
def test_a_question_that_cannot_be_answered_is_refused(options, message):
    with pytest.raises(lla.LlaError, match=message):
        lla.run_study(["More bike lanes", "Plant trees"], **options)
