"""Each kind of figure that a finding states, counted again from the CSV files."""

import contextlib
import csv
import io
import json
import os
import re
import subprocess
import sys
from collections import Counter, defaultdict
from datetime import date, timedelta
from statistics import mean

import numpy as np
import polars as pl
import pytest

import lla
from lla.cli import main
from lla.messages import percent

LABEL = r"""['"]((?:[^'"]|(?<=\w)'(?=\w))+)['"]"""
SHARE = r"([\d.]+%)"


class Run:
    """One run of the command: its findings, and its files as plain rows."""

    def __init__(self, folder, *arguments):
        printed = io.StringIO()
        with contextlib.redirect_stdout(printed):
            assert main(["analyze", *map(str, arguments), "--json", "--out", str(folder)]) == 0
        self.folder, self.data = folder, json.loads(printed.getvalue())
        self.ideas = [row for row in self.rows("ideas") if not row["set_aside"]]

    def rows(self, name):
        with (self.folder / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def stated(self, title, pattern, starting=""):
        """Return each match in a result's sentences. A figure that is never stated fails."""
        lines = [line for line in self.data["results"][title] if line.startswith(starting)]
        found = re.findall(pattern, re.sub(r"(?<=\d),(?=\d{3})", "", "\n".join(lines)))
        assert found, lines
        return found

    def where(self, **cells):
        return [row for row in self.ideas if cells.items() <= row.items()]

    def members(self, name):
        ids = defaultdict(set)
        for row in self.rows(name):
            ids[row["event"]].add(row["id"])
        return ids


def total(rows, column):
    return sum(float(row[column]) for row in rows)


def share(rows, **cells):
    return percent(mean(cells.items() <= row.items() for row in rows))


@pytest.fixture(scope="module")
def table(town_table):
    """The example, in which floods get more votes, have a district, and come up with cycling."""
    rows = town_table.to_dicts()
    floods = [row for row in rows if row["topic"] == "Flooding"]
    cycling = [row for row in rows if row["topic"] == "Cycling"]
    for row, flood in zip(cycling[:16], floods, strict=False):
        row["text"] += " " + " ".join(flood["text"].split()[:12])
        row["topic"] = "Cycling|Flooding"
    for row in floods:
        row["votes_for"] = str(3 * int(row["votes_for"]) + 40)
    for row in rows:
        if row["topic"] in ("Flooding", "Cycling|Flooding", "Cycling"):
            row["district"] = "Riverside"
    return pl.DataFrame(rows)


@pytest.fixture(scope="module")
def run(tmp_path_factory, town_path, table):
    """A run in which every other row is labelled."""
    folder = tmp_path_factory.mktemp("findings")
    some = pl.when(pl.int_range(pl.len()) % 2 == 0).then("topic")
    table.with_columns(known=some).write_csv(folder / "ideas.csv")
    return Run(
        *(folder / "out", folder / "ideas.csv", "--text", "text", "--tone", "--date", "date"),
        *("--votes", "votes_for,votes_against", "--group", "district", "--outcome", "selected"),
        *("--events", town_path.with_name("events.csv"), "--known", "known", "--shortlist", 5),
    )


@pytest.fixture(scope="module")
def other(tmp_path_factory, table):
    folder = tmp_path_factory.mktemp("other")
    bank = pl.when(pl.col("topic") < "G").then(pl.lit("left")).otherwise(pl.lit("right"))
    table.with_columns(bank=bank).write_csv(folder / "ideas.csv")
    return Run(
        *(folder / "out", folder / "ideas.csv", "--votes", "votes_for"),
        *("--events", "themes", "--judged", "votes_for", "--outcome", "selected"),
        *("--group", "bank"),
    )


def test_votes_for_and_against(run):
    def in_favour(rows):
        return total(rows, "votes_for") / (total(rows, "votes_for") + total(rows, "votes_against"))

    cast = total(run.ideas, "votes_for") + total(run.ideas, "votes_against")
    assert run.stated("Support", r"cast (\d+) votes on (\d+)") == [
        (f"{cast:.0f}", str(len(run.ideas)))
    ]
    stances = Counter(row["stance"] for row in run.rows("support_ideas"))
    assert list(map(int, run.stated("Support", r": (\d+)", "Clearly agreed"))) == [
        stances[name] for name in ("agreed", "opposed", "divisive", "unclear")
    ]
    for yes, no, id in run.stated("Support", r"with (\d+) for and (\d+) against.*\(idea (\w+)\)"):
        assert run.where(id=id, votes_for=yes, votes_against=no)
    for label, stated in run.stated("Support", rf"{LABEL} \({SHARE} of its votes"):
        assert stated == percent(in_favour(run.where(theme_label=label)))
    for row in run.rows("support_themes"):
        assert float(row["support"]) == pytest.approx(in_favour(run.where(theme=row["theme"])))
    assert set(run.stated("Support", rf"together \({SHARE} in favour")) == {
        percent(in_favour(run.ideas))
    }
    for label, some, of, stated in run.stated("Support", rf"{LABEL} \((\d+) of (\d+), {SHARE}"):
        own = [row["stance"] for row in run.rows("support_ideas") if row["theme_label"] == label]
        assert (int(some), int(of)) == (own.count("divisive"), len(own))
        assert stated == percent(int(some) / int(of))
    assert run.stated("Support", r"voted on: (\d+)") == [str(len(run.rows("support_overlooked")))]


def test_votes_in_favour_only(other):
    ((votes, id),) = other.stated("Support", r"Most backed, with (\d+) votes.*\(idea (\w+)\)")
    assert other.where(id=id, votes_for=votes)
    assert int(votes) == max(int(row["votes_for"]) for row in other.ideas)
    for label, times in other.stated("Support", rf"{LABEL} \(([\d.]+) times the usual"):
        own = [row for row in other.rows("support_ideas") if row["theme_label"] == label]
        assert times == f"{total(own, 'votes') / total(own, 'usual_votes'):.1f}"


def test_groups(run):
    grouped = [row for row in run.ideas if row["district"]]
    assert run.stated("Groups", r"(\d+) ideas into (\d+)") == [
        (str(len(grouped)), str(len({row["district"] for row in grouped})))
    ]
    for group, rest in run.stated("Groups", rf"(?m)^{LABEL} raises (.*)"):
        others = [row for row in grouped if row["district"] != group]
        for label, *stated in re.findall(rf"{LABEL} \({SHARE} against {SHARE}", rest):
            sides = run.where(district=group), others
            assert stated == [share(rows, theme_label=label) for rows in sides]


def test_gaps(other):
    gap = rf"{LABEL} has (\d+) of (\d+) ideas from {LABEL}, and (\d+) of (\d+) from {LABEL}"
    for label, *sides in other.stated("Groups", gap):
        for some, of, group in (sides[:3], sides[3:]):
            assert int(some) == len(other.where(bank=group, theme_label=label))
            assert int(of) == len(other.where(bank=group))


def test_trends(run):
    dated = sorted(run.ideas, key=lambda row: row["date"])
    assert run.stated("Trends", r"place (\d+) ideas") == [str(len(dated))]

    def first_third(rows, label):
        by_day, third = defaultdict(list), len(rows) // 3
        for row in rows:
            by_day[row["date"]].append(row["theme_label"] == label)
        # The ideas of one day come in no order, so each stands for its day's mean.
        spread = [mean(by_day[row["date"]]) for row in rows]
        return percent((sum(spread[:third]) + spread[third] * (len(rows) / 3 % 1)) * 3 / len(rows))

    changes = run.stated("Trends", rf"{LABEL} \({SHARE} to {SHARE}\)", "Rising themes")
    for label, *stated in changes:
        assert stated == [first_third(dated, label), first_third(dated[::-1], label)]


def test_a_leap_is_set_against_all_rows_of_the_months_around(tmp_path, town_table):
    topic = town_table["topic"].str.contains("Flood").fill_null(False).to_numpy()
    row = np.arange(len(topic))
    month = np.where(topic & (row % 4 > 0), 5, row // 4 % 9 + 1)
    town_table.with_columns(date=pl.Series([date(2025, each, 1) for each in month])).write_csv(
        tmp_path / "ideas.csv"
    )
    run = Run(tmp_path / "out", tmp_path / "ideas.csv", "--date", "date")
    pattern = rf"{LABEL} in 2025-05 \({SHARE} of ideas, against {SHARE}"
    label, *stated = run.stated("Trends", pattern)[0]
    sides = run.where(date="2025-05-01"), [r for r in run.ideas if r["date"] != "2025-05-01"]
    assert stated == [share(rows, theme_label=label) for rows in sides]


def test_tone(run):
    tones = run.rows("tone_ideas")
    for stated, name in run.stated("Tone", rf"{SHARE} read as (\w+)"):
        assert stated == share([row for row in tones if row["tone"]], tone=name)
    for name, stated in run.stated("Tone", rf"(\w+) \({SHARE}\)", "The commonest emotions"):
        assert stated == share([row for row in tones if row["emotion"]], emotion=name)
    for row in run.rows("tone_emotions"):
        own = [each for each in tones if each["theme"] == row["theme"] and each["emotion"]]
        assert percent(float(row["share"])) == share(own, emotion=row["emotion"])


def test_average_tone(tmp_path, town_table):
    angry = pl.when(pl.col("topic") == "Buses").then(pl.lit(" I am furious.")).otherwise(pl.lit(""))
    distinct = lla.analyze(town_table, text="text").ideas["copies"] == 1
    town_table.filter(distinct).with_columns(text=pl.col("text") + angry).write_csv(
        tmp_path / "ideas.csv"
    )
    run = Run(tmp_path / "out", tmp_path / "ideas.csv", "--tone")
    for label, stated in run.stated("Tone", rf"{LABEL} \(([+-][\d.]+)\)", "Themes"):
        own = [row for row in run.rows("tone_ideas") if row["theme_label"] == label]
        assert float(stated) == pytest.approx(total(own, "polarity") / len(own), abs=0.0051)


def test_events_count_the_assigned_ideas_even_where_the_tables_estimate(run):
    members = run.members("assignments")
    assert run.stated("Cross impact", r"(\d+) of (\d+) ideas belong") == [
        (str(len(set().union(*members.values()))), str(len(run.ideas)))
    ]
    link = rf"Of (\d+) ideas on {LABEL}, (\d+) are also on {LABEL}: {SHARE}, against {SHARE}"
    for size, given, both, event, stated, usual in run.stated("Cross impact", link):
        assert (int(size), int(both)) == (len(members[given]), len(members[given] & members[event]))
        assert stated == f"{int(both) / int(size):.0%}"
        assert usual == f"{len(members[event]) / len(run.ideas):.1%}"


def test_a_theme_has_one_size_as_an_event(other):
    sizes = Counter(row["theme_label"] for row in other.ideas if row["theme"])
    assert {row["event"]: int(row["ideas"]) for row in other.rows("events")} == sizes
    members, mentions = other.members("assignments"), other.members("mentions")
    assert {event: len(ids) for event, ids in members.items()} == sizes
    for row in other.rows("impacts"):
        given, event = row["given"], row["event"]
        assert int(row["both"]) == len(members[given] & mentions[event])
        assert int(row["given_ideas"]) == sizes[given]


def test_a_cell_between_themes_returns_the_ideas_that_it_counts(town):
    result = lla.cross_impact(town)
    for given, event, both in result.impacts.sort("both")["given", "event", "both"][-9:].rows():
        assert len(result.ideas(given, event)) == both > 0


def test_every_count_in_the_pages_event_tables_opens_as_many_ideas(town, town_table):
    from lla.reporting.privacy import privacy_for
    from lla.reporting.sections import sections_for

    events = {"Cycling": "bike lanes and cyclists", "Buses": "bus fares", "Flooding": "floods"}
    topics = town_table["topic"].fill_null("").str.split("|")
    known = [[n for n in own if n in events] if at < 60 else None for at, own in enumerate(topics)]
    result = lla.cross_impact(town, events, known=known)
    (section,) = sections_for([result], privacy_for(town, (), [result]))
    opened = section.facets[0].members.join(town.ideas["id", "theme"], "id")
    blocks = {block["title"]: block for block in section.blocks}
    rows = blocks["Themes and events"]["cells"]
    assert any(event == "(no event)" for _, event, *_ in rows)
    for theme, event, ideas, *_ in rows:
        assert len(opened.filter(theme=theme, value=event)) == ideas
    heat = section.blocks[0]
    ids = [set(opened.filter(value=head["name"])["id"]) for head in heat["down"]]
    assert [head["size"] for head in heat["down"]] == list(map(len, ids))
    assert all(c["ideas"] == len(ids[c["down"]] & ids[c["across"]]) for c in heat["cells"])


def test_labels_beside_other_ideas_texts_are_refused(town):
    stale = town.ideas[:9].select("id", pl.col("text").reverse(), events=pl.lit("Buses"))
    with pytest.raises(lla.LlaError, match="another idea's"):
        lla.cross_impact(town, {"Buses": "bus fares"}, known=stale)


def test_the_outcome(run):
    chosen = [row["selected"] == "yes" for row in sorted(run.ideas, key=lambda r: int(r["rank"]))]
    assert run.stated("Evaluation", r"yes for (\d+) of (\d+)") == [
        (str(sum(chosen)), str(len(chosen)))
    ]
    (found,) = run.stated("Evaluation", r"top tenth finds (\d+)%", "The rank is")
    # One chosen idea may lie on the cut, and the figure is rounded.
    top = sum(chosen[: len(chosen) // 10])
    assert int(found) == pytest.approx(100 * top / sum(chosen), abs=0.5 + 100 / sum(chosen))


def test_a_slight_lead_is_called_hardly_better_than_chance_first(town):
    result = lla.evaluate(town, "selected")
    figures = {"auc": 0.53, "low": 0.51, "high": 0.55, "top_tenth": 0.11, "lead_low": 0.04}
    metrics = result.metrics.with_columns(lead_high=0.08, **figures)
    first, *_, last = type(result)("won", metrics, result.gains, 300, ()).summary()
    assert first.startswith("The rank is hardly better than chance")
    assert "11% of the chosen ideas, where chance finds 10%" in first
    assert "too close to chance" in last


def test_an_evaluation_beside_a_learned_order_says_which_it_tests(other, run):
    assert other.data["results"]["Evaluation"][0].startswith("The default order is")
    assert other.stated("Evaluation", "not the order shown")
    assert "not the order shown" not in str(run.data["results"])


def test_the_shortlist_names_the_themes_that_it_leaves_out(run):
    sizes = Counter(row["theme_label"] for row in run.ideas if row["theme"])
    listed = {row["theme_label"] for row in run.rows("shortlist")}
    (note,) = [note for note in run.data["notes"] if "Left out: " in note]
    assert f"for {len(listed)} of the {len(sizes)} themes" in note
    named = {label: int(size) for label, size in re.findall(rf"{LABEL} \((\d+) idea", note)}
    assert named == {label: size for label, size in sizes.items() if label not in listed}


def test_findings_hold_no_jargon_and_advice_goes_to_the_notes(run, other):
    for each in (run, other):
        findings = str([v for k, v in each.data["results"].items() if k != "Shortlist"])
        assert not re.findall(r"AUC|--\w|\w=|mixed_value|word_count|to_label|correlation", findings)
    assert any("--date" in note for note in other.data["notes"])


def test_one_word_answers_differ_between_groups():
    answers = ["price"] * 249 + ["quality"] * 51 + ["price"] * 528 + ["quality", "service"] * 336
    table = {"text": answers, "shop": ["north"] * 300 + ["south"] * 1200}
    result = lla.compare(lla.analyze(table, text="text"), "shop")
    assert "'north' raises 'price' (83% against 44%)" in " ".join(result.summary())


def test_shuffled_dates_name_no_best_or_worst_period(town_table):
    days = np.random.default_rng(0).integers(12, size=len(town_table))
    dates = pl.Series([date(2025, 1, 1) + timedelta(int(day)) for day in days])
    summary = lla.tone(lla.analyze(town_table.with_columns(date=dates), date="date")).summary()
    assert "No day differs in tone from the others by more than chance could explain." in summary
    assert "2025-01" not in " ".join(summary)


def test_the_number_of_threads_does_not_move_the_learned_weights(town_path):
    code = (
        "import hashlib, sys, lla; taught = lla.learn(lla.analyze(sys.argv[1]), 'votes_for'); "
        "print(hashlib.sha256(taught.merit.tobytes()).hexdigest(), taught.learning.trust)"
    )
    names = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "POLARS_MAX_THREADS")
    one, many = (
        subprocess.check_output(
            [sys.executable, "-c", code, town_path], env=os.environ | dict.fromkeys(names, threads)
        )
        for threads in "14"
    )
    assert one == many
