import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

import lla
from lla.io.write import write_csv
from lla.stats import holm, wilson_interval


def test_a_larger_sample_begins_with_the_smaller_one(town):
    small, large = lla.coding_sample(town, 20), lla.coding_sample(town, 1000)
    assert large[:20].equals(small)
    assert len(large) == town.ideas["set_aside"].null_count()
    assert not lla.coding_sample(town, 20, seed=1).equals(small)


def test_corrections_are_read_back_from_a_spreadsheet(town, tmp_path):
    sample = lla.coding_sample(town, 100).drop_nulls("theme")
    ours = sample["theme"].to_list()
    theirs = [int(theme == 0) for theme in ours[:10]] + [-1] + ours[11:]
    cells = [*map(str, theirs[:9]), town.themes["label"][theirs[9]].upper(), "None"]
    corrected = pl.Series(cells).extend_constant(None, len(sample) - 11)
    write_csv(sample.with_columns(correct_theme=corrected), tmp_path / "coded.csv")
    result = lla.agreement(town, tmp_path / "coded.csv")
    assert result.agreement == pytest.approx(1 - 11 / len(sample))
    assert f"counts {len(sample) - 11} empty rows as agreed" in result.summary()[1]
    assert result.kappa == pytest.approx(cohen_kappa_score(ours, theirs))
    assert result.themes["agreed"].sum() == len(sample) - 11
    assert result.corrections == dict(zip(sample["id"][:10], theirs, strict=False))
    edited = lla.edit(town, move=result.corrections)
    assert edited.explain(sample["id"][0]).idea["theme"] == theirs[0]


def test_a_half_checked_sample_counts_only_the_rows_that_were_read(town):
    sample = lla.coding_sample(town, 200).drop_nulls("theme")[:100]
    row, other = pl.int_range(pl.len()), (pl.col("theme") == 0).cast(pl.Int64)

    def check(cells):
        result = lla.agreement(town, sample.with_columns(correct_theme=cells))
        assert result.themes["sampled"].sum() == result.coded == 100 - result.unread
        return result.coded, result.agreement

    wrong = pl.when(row % 5 == 4).then(other)
    assert check(pl.when(row % 2 == 0).then(wrong.otherwise("theme"))) == (50, 0.8)
    assert check(pl.when(row < 50).then(wrong)) == (100, 0.9)
    assert check(wrong) == (100, 0.8)
    assert check(pl.when(row == 60).then(other)) == (100, 0.99)


def test_typing_over_the_theme_counts_as_a_correction(town):
    sample = lla.coding_sample(town, 50).filter(pl.col("theme") > 0)
    assert lla.agreement(town, sample.with_columns(theme=0)).agreement == 0


def test_an_unknown_theme_or_idea_is_named(town):
    sample = lla.coding_sample(town, 5)
    with pytest.raises(lla.LlaError, match="no theme 'Unicorns'"):
        lla.agreement(town, sample.with_columns(correct_theme=pl.lit("Unicorns")))
    with pytest.raises(lla.LlaError, match="no idea 'x'"):
        lla.agreement(town, sample.with_columns(id=pl.lit("x"), text=pl.lit("y")))


@pytest.mark.parametrize(("hits", "trials"), [(0, 5), (3, 10), (7, 7), (400, 1000)])
def test_wilson_agrees_with_scipy(hits, trials):
    expected = binomtest(hits, trials).proportion_ci(method="wilson")
    assert np.allclose(wilson_interval(hits, trials), expected)


def test_holm_steps_down():
    assert holm(np.array([0.04, 0.01, 0.5])).tolist() == pytest.approx([0.08, 0.03, 0.5])


def test_an_untouched_sample_is_refused(town):
    sample = lla.coding_sample(town, 20).drop_nulls("theme")
    with pytest.raises(lla.LlaError, match="Nobody has coded"):
        lla.agreement(town, sample)
    assert lla.agreement(town, sample.with_columns(correct_theme="theme")).agreement == 1


def test_a_sample_reaches_its_own_rows_or_stops(town, town_table):
    sample = lla.coding_sample(town, 20).with_columns(correct_theme=0)
    with pytest.raises(lla.LlaError, match="another idea's"):
        lla.agreement(town, sample.with_columns(pl.col("id").reverse()))
    with pytest.raises(lla.LlaError, match="repeats"):
        lla.agreement(town, pl.concat([sample, sample[:1]]))
    padded = lla.analyze(town_table.with_columns(pl.col("id").str.zfill(5)))
    assert set(lla.agreement(padded, sample).corrections) <= set(sample["id"].str.zfill(5))
