from dataclasses import replace
from datetime import date, datetime, timedelta
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from scipy import optimize

import lla
from lla.lenses.diffusion import adopted, fit_bass
from lla.lenses.periods import choose_unit
from lla.lenses.trends import came_late, find_bursts, logistic_trend
from lla.stats import holm

MONTHS = np.arange(12)


@pytest.fixture(scope="module")
def year(planted):
    """Volume triples. Trees gain on buses, schools keep their share, and floods come in June."""
    volume = 40 + 8 * MONTHS
    trees = (volume * (0.1 + 0.04 * MONTHS)).astype(int)
    floods = np.where(MONTHS == 5, 25, 1)
    buses = volume - trees - floods - volume // 5
    return planted.by_month(tree=trees, bus=buses, school=volume // 5, flood=floods)


@pytest.fixture(scope="module")
def analysed(planted, year):
    return planted.analyze(year)


def test_shares_rise_and_fall_whatever_the_volume_does(analysed):
    themes = lla.trends(analysed).themes
    expected = {"tree": "rising", "bus": "falling", "school": "steady", "flood": "steady"}
    assert dict(themes["label", "trend"].rows()) == expected
    trees = themes.filter(label="tree").row(0, named=True)
    assert trees["low"] < trees["growth"] == pytest.approx(0.2, abs=0.04)
    assert trees["early_share"] < 0.25 and trees["late_share"] > 0.45


def test_the_test_does_not_depend_on_the_period_shown(analysed):
    months, quarters = (lla.trends(analysed, period=p).themes for p in ("month", "quarter"))
    assert months["trend"].equals(quarters["trend"])
    assert quarters["growth"].log1p().to_list() == pytest.approx(
        (3 * months["growth"].log1p()).to_list(), abs=0.01
    )


def test_the_series_are_plain_counts(analysed, year):
    series = lla.trends(analysed).series
    counts = year.group_by(label="topic", period="date").len()
    assert sorted(series["label", "period", "ideas"].rows()) == sorted(counts.rows())
    assert series.group_by("period").agg(pl.sum("share"))["share"].to_list() == pytest.approx(
        [1] * 12
    )


def test_a_burst_is_found_in_its_month(analysed):
    bursts = lla.trends(analysed).bursts.filter(kind="theme")
    assert bursts["name", "period", "ideas"].rows() == [("flood", date(2020, 6, 1), 25)]


def test_a_pair_that_arrives_late_is_new_and_rising(planted, year):
    late = (pl.col("date") >= date(2020, 8, 1)) & (pl.int_range(pl.len()) % 4 == 0)
    table = year.with_columns(
        text=pl.when(late).then(pl.col("text") + ". Heat pumps").otherwise("text")
    )
    result = lla.trends(planted.analyze(table))
    new = result.pairs.filter("new")["phrase", "first_seen", "trend"]
    assert new.row(0) == ("heat pumps", date(2020, 8, 1), "rising")
    assert result.pair_series.filter(phrase="heat pumps")["ideas"].sum() == len(year.filter(late))


def test_events_are_followed_like_themes(analysed, year):
    assigned = year.filter(topic="tree").select("id", event=pl.lit("Greening"))
    names = pl.DataFrame({"event": ["Greening", "Unseen"]})
    result = lla.trends(analysed, events=SimpleNamespace(assignments=assigned, events=names))
    assert result.events["event", "ideas", "trend"].rows() == [
        ("Greening", len(assigned), "rising"),
        ("Unseen", 0, "steady"),
    ]
    trees = result.series.filter(label="tree")["share"]
    assert result.event_series.filter(event="Greening")["share"].equals(trees)
    foreign = SimpleNamespace(assignments=assigned.with_columns(id="x" + pl.col("id")))
    for events, message in ((foreign, "other ideas"), ({"a": "b"}, "lla.cross_impact")):
        with pytest.raises(lla.LlaError, match=message):
            lla.trends(analysed, events=events)


def test_events_come_from_cross_impact(analysed):
    events = lla.cross_impact(analysed, {"Greening": "tree oak planting", "Transport": "bus fares"})
    trends = lla.trends(analysed, events=events).events
    assert trends["event", "trend"].rows() == [("Greening", "rising"), ("Transport", "falling")]


def test_shuffled_dates_give_findings_only_at_the_level_of_the_tests(analysed):
    shuffled = (analysed.ideas.with_columns(pl.col("date").shuffle(seed)) for seed in range(20))
    results = [lla.trends(replace(analysed, ideas=ideas)) for ideas in shuffled]
    tables = [table for result in results for table in (result.themes, result.pairs)]
    # At a level of 5%, more than 5 of 40 tables come up one time in 70.
    assert sum((table["trend"] != "steady").any() for table in tables) <= 5
    assert sum(len(result.bursts) > 0 for result in results) <= 3
    assert all(result.diffusion["m"].count() == 0 for result in results)


def test_a_late_campaign_is_neither_trend_nor_burst(planted):
    table = planted.by_month(bus=[15] * 8, tree=[15] * 8)
    result = lla.trends(planted.analyze(pl.concat([table, *[table[-1]] * 300]).drop("id")))
    assert result.series["ideas"].max() == 315
    assert set(result.themes["trend"]) | set(result.pairs["trend"]) == {"steady"}
    assert result.bursts.is_empty()


@pytest.mark.parametrize(
    ("step", "count", "word"),
    [
        *(("1h", 30, "hour"), ("1h", 300, "day"), ("1d", 70, "week"), ("1d", 700, "month")),
        *(("1d", 1500, "quarter"), ("1d", 5000, "year"), ("1y", 3, "year"), ("1mo", 3, "month")),
        *(("1mo", 60, "month"), ("1mo", 200, "year"), ("1w", 50, "week")),
    ],
)
def test_the_period_suits_the_dates(step, count, word):
    moments = pl.datetime_range(datetime(2001, 1, 1), datetime(2020, 1, 1), step, eager=True)
    assert choose_unit(moments[:count].to_numpy()).word == word


def test_stray_dates_leave_empty_periods_and_decide_nothing(planted):
    days = [date(2024, 1, 1) + timedelta(day) for day in range(220)]
    dates = [date(2020, 1, 20), None, *days]
    result = lla.trends(planted.analyze(planted.table(["bus", "tree"] * 111, date=dates)))
    assert (result.period, len(result.periods)) == ("month", 56)
    assert result.periods.filter("partial")["name"].to_list() == ["2020-01", "2024-08"]
    assert result.periods.filter(~pl.col("thin"))["name"].to_list() == [
        f"2024-0{month}" for month in range(1, 8)
    ]
    assert result.series.filter(period=date(2022, 1, 1))["ideas", "share"].rows() == [(0, None)] * 2
    assert set(result.themes["trend"]) == {"steady"}
    assert "Left out for an empty cell in 'date': 1 idea." in result.summary()


@pytest.mark.parametrize(
    ("dates", "period", "message"),
    [
        (None, None, "no dates"),
        (["2024-01-05", "2024-01-05"], None, "'when' has only one date"),
        (["2020", "2024"], "month", "gives only the year"),
        (["2001-01-05 10:00", "2024-03-01 11:30"], "hour", "longer --period"),
        (["2020", "2024"], "decade", "no period 'decade'"),
    ],
)
def test_unusable_dates_are_named(dates, period, message):
    table = {"text": ["Plant trees", "Cut fares"], "when": dates or ["", ""]}
    with pytest.raises(lla.LlaError, match=message):
        lla.trends(lla.analyze(table, text="text", date=dates and "when"), period=period)


def test_bass_parameters_come_back_from_simulated_ideas(planted):
    p, q, m = 0.03, 0.38, 3000
    times = np.linspace(0, 40, 4001)
    moments = np.interp(np.random.default_rng(0).random(m), adopted(p, q, times), times)
    uptake = np.bincount(moments.astype(int), minlength=18)[:18]
    table = planted.by_month(tree=[0, 0, *uptake], bus=[15] * 20)
    result = lla.trends(planted.analyze(table), period="month")
    fit = planted.row(result.diffusion, "tree")
    for name, truth in {"p": p, "q": q, "m": m, "peak": np.log(q / p) / (p + q)}.items():
        assert fit[name] == pytest.approx(truth, rel=0.1)
        assert fit[f"{name}_low"] < truth < fit[f"{name}_high"]
    assert (fit["launch"], fit["peak_period"]) == (date(2020, 3, 1), date(2020, 9, 1))
    assert result.series.filter(label="tree")["bass"].sum() == pytest.approx(sum(uptake), rel=0.01)
    assert planted.row(result.diffusion, "bus")["withheld"] == "no rise and fall"


def test_bass_intervals_cover_the_truth():
    rng, expected = np.random.default_rng(0), 1000 * np.diff(adopted(0.01, 0.5, np.arange(15.0)))
    fits = [fit_bass(rng.poisson(expected).astype(float)) for _ in range(60)]
    for name, truth in {"p": 0.01, "q": 0.5, "m": 1000}.items():
        assert sum(getattr(fit, name)[1] < truth < getattr(fit, name)[2] for fit in fits) >= 53


@pytest.mark.parametrize(
    ("counts", "reason"),
    [
        ([1, 2, 5, 9, 4, 2, 1], "too few ideas"),
        ([10, 50, 90, 40, 5], "too few periods"),
        ([5, 4, 6, 300, 5, 4, 5], "one burst"),
        ([5, 8, 12, 18, 27, 40, 60, 90], "the curve has not bent yet"),
        ([10, 30, 50, 70, 90, 110, 130, 150], "the curve has not bent yet"),
        ([90, 10, 5, 80, 10, 5, 95, 10], "no rise and fall"),
    ],
)
def test_a_bass_fit_is_withheld(counts, reason):
    assert fit_bass(np.array(counts, float)) == reason


def test_the_slope_is_that_of_a_general_optimiser():
    times, sizes = np.array([0.0, 1, 2, 5, 9]), np.array([900.0, 4000, 800, 7000, 3000])
    hits = np.array([30.0, 200, 45, 900, 800])

    def misfit(line):
        logit = line[0] + line[1] * times
        return sizes @ np.logaddexp(0, logit) - hits @ logit

    best = optimize.minimize(misfit, [0, 0], method="Nelder-Mead", options={"xatol": 1e-7}).x
    assert logistic_trend(hits[:, None], sizes, times)[0][0] == pytest.approx(best[1], rel=2e-3)


def noisy_counts(rng, shock, lasting=1):
    """Twenty themes in 30 slices of growing volume. Their shares wobble, but have no trend."""
    sizes = np.linspace(200, 3000, 30).round()
    wobble = rng.normal(size=(30 // lasting, 20)).repeat(lasting, axis=0)
    shares = np.exp(shock * wobble) / np.arange(3, 23)
    hits = rng.multinomial(sizes.astype(int), shares / shares.sum(axis=1, keepdims=True))
    return hits.astype(float), sizes


@pytest.mark.parametrize(("shock", "lasting"), [(0, 1), (0.4, 1), (0.4, 3)])
def test_no_trend_is_found_in_noise_however_overdispersed(shock, lasting):
    rng, times = np.random.default_rng(1), np.arange(30.0)
    runs = (logistic_trend(*noisy_counts(rng, shock, lasting), times)[2] for _ in range(100))
    assert sum((holm(p_values) < 0.05).any() for p_values in runs) <= 12


def test_chance_makes_no_burst_and_no_arrival():
    rng = np.random.default_rng(2)
    runs = [noisy_counts(rng, 0) for _ in range(50)]
    assert sum(len(find_bursts(*run)) > 0 or came_late(*run).any() for run in runs) <= 4


def test_a_jumpy_theme_needs_a_larger_leap_than_a_calm_one():
    calm, jumpy = np.full(24, 100.0), np.tile([40.0, 160.0], 12)
    calm[11] = jumpy[11] = 260
    hits = np.column_stack([jumpy, calm, np.full((24, 3), 100.0)])
    assert find_bursts(hits, np.full(24, 2000.0))["place", "item"].rows() == [(11, 1)]


def _batch_findings(dates, concentration, planted_rise):
    """Return how often a trend is found among batches whose mixes of eight themes differ."""
    rng, found = np.random.default_rng(dates), []
    for _ in range(300):
        shares = rng.dirichlet(concentration / np.arange(1, 9), dates)
        rise = np.linspace(0, planted_rise, dates)
        shares = shares * (1 - rise[:, None]) + np.outer(rise, np.arange(8) == 4)
        hits = rng.multinomial(150, shares).astype(float)
        p_values = logistic_trend(hits, hits.sum(axis=1), np.arange(float(dates)))[2]
        found.append(holm(p_values) < 0.05)
    return np.array(found)


@pytest.mark.parametrize("dates", [2, 3, 4, 6])
def test_batches_with_their_own_mixes_make_no_trend(dates):
    for concentration in (5, 30):
        assert _batch_findings(dates, concentration, 0).any(axis=1).mean() < 0.07


def test_a_trend_is_found_in_a_few_batches():
    assert _batch_findings(3, 1e4, 0.4)[:, 4].mean() > 0.7
    assert _batch_findings(6, 100, 0.3)[:, 4].mean() > 0.8


@pytest.mark.parametrize("strays", [0, 2])
def test_a_meeting_is_one_batch_though_its_ideas_have_their_own_times(planted, strays):
    topics = ["bus", "bus", "tree", "school"] * 50 + ["bus", "tree", "tree", "school"] * 50
    days = [0] * 200 + [14] * 200 + [7] * strays
    dates = [
        datetime(2024, 3, 1 + day, 9) + timedelta(minutes=at % 200) for at, day in enumerate(days)
    ]
    result = lla.trends(planted.analyze(planted.table(topics + ["bus"] * strays, date=dates)))
    assert (result.themes["trend"] == "steady").all() and (result.pairs["trend"] == "steady").all()
    assert strays or "too few ideas, dates or themes" in " ".join(result.summary())


def test_a_burst_of_spam_hides_no_other_trend():
    rng, found = np.random.default_rng(0), 0
    for _ in range(50):
        hits = rng.binomial(200, 0.05, (30, 6)).astype(float)
        hits[:, 0], hits[12, 1] = rng.binomial(200, np.linspace(0.03, 0.09, 30)), 150
        found += holm(logistic_trend(hits, np.full(30, 200.0), np.arange(30.0))[2])[0] < 0.05
    assert found >= 45


def test_a_last_meeting_on_one_subject_is_no_trend():
    hits = np.full((15, 10), 10.0)
    hits[-1, 0], hits[np.arange(9) + 3, np.arange(9) + 1] = 100, 100
    assert not (holm(logistic_trend(hits, hits.sum(axis=1), np.arange(15.0))[2]) < 0.05).any()


def test_a_rise_between_two_rounds_of_some_weeks_is_found(planted):
    topics = ["bus", "school"] * 9 + ["bus", "tree"]
    topics = topics * 21 + (["bus", "school", "tree"] * 6 + ["bus", "tree"]) * 21
    dates = [datetime(2023 + at // 420, 3, 1) + timedelta(days=at % 420 // 30) for at in range(840)]
    result = lla.trends(planted.analyze(planted.table(topics, date=dates)))
    (rising,) = result.themes.filter(trend="rising").rows(named=True)
    assert rising["early_share"] == pytest.approx(0.05, abs=0.01)
    assert rising["late_share"] == pytest.approx(0.35, abs=0.01)
