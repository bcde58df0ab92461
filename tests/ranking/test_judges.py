import numpy as np
import polars as pl
import pytest
from scipy.stats import spearmanr

import lla
from lla.ranking.judges import convene, even_out


def only(values, rows):
    return np.where(rows, values, np.nan)


def test_harshness_and_scale_are_evened_out(pile, made_up):
    mark, half = made_up["mark"].to_numpy(), np.arange(600) % 2 == 0
    panel = convene(pile, {"ann": only(mark, half), "bob": only(20 * mark + 70, ~half)})
    assert spearmanr(panel.judgement, mark)[0] > 0.99
    assert panel.disagreements.is_empty()


def test_shared_ideas_tell_a_strong_batch_from_a_mild_judge(pile):
    quality = np.linspace(0, 6, 600)
    marks = {"ann": only(quality, quality < 4), "bob": only(quality - 1, quality > 2)}
    assert spearmanr(np.nanmean(even_out(np.column_stack([*marks.values()])), 1), quality)[0] > 0.99
    judges = convene(pile, marks).judges
    assert judges["mean"][1] > judges["mean"][0]
    assert judges["harshness"].to_list() == pytest.approx([-0.5, 0.5], abs=0.01)


def test_a_panel_shows_where_it_disagrees(made_up):
    table = made_up.head(100).with_columns(
        ann="mark", bob=pl.col("mark") - 2, cy=pl.col("liking") + 1.0, idle=3
    )
    table[7, "cy"] += 4
    learning = lla.learn(lla.analyze(table, text="text"), ["ann", "bob", "cy", "idle"]).learning
    assert learning.disagreements["id", "highest_judge"].row(0) == ("i7", "cy")
    assert learning.judges.sort("agreement")["judge"][0] == "cy"
    assert {"judges", "disagreements"} <= set(learning.tables())
    summary = " ".join(learning.summary())
    assert "'bob' marks 3." in summary
    assert "never differ: 'idle'" in summary
