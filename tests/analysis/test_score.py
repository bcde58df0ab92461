import numpy as np
from polars.testing import assert_frame_equal

import lla

NEW = ["Solar panels and heat pumps would cut the school's energy bills", "n/a", "Zeppelin quux"]


def test_a_new_idea_gets_a_theme_and_the_place_it_would_take(town):
    ideas = lla.score(town, NEW)
    assert ideas.columns == town.ideas.columns[: ideas.width]
    first = ideas.row(0, named=True)
    assert first["theme"] == town.similar("solar panels heat pumps", 1)["theme"][0]
    assert first["rank"] == (town.ideas["mixed_value"] > first["mixed_value"]).sum() + 1
    assert ideas["set_aside", "rank"].row(1) == ("non-answer", town.ideas["rank"].max())
    assert ideas["theme", "mixed_value", "weakly_placed"].row(2) == (None, 0, True)


def test_a_row_scores_the_same_alone_and_among_others(town):
    alone = lla.score(town, NEW[:1])
    among = lla.score(
        town, [NEW[0], "Solar panels and heat pumps would cut energy bills", *NEW[1:]]
    )
    columns = ["rank", "theme", "mixed_value", "value", "novelty"]
    assert_frame_equal(among[:1][columns], alone[columns])


def test_a_copy_of_a_fitted_idea_gets_its_scores(town):
    fitted = town.ideas[11]
    copy = lla.score(town, [fitted["text"][0].upper() + "!"])
    columns = ["rank", "theme", "mixed_value", "authority", "expertise", "value", "novelty"]
    assert_frame_equal(copy[columns], fitted[columns], check_exact=True)
    assert copy["duplicate_of"][0] == "12"


def test_fitted_rows_score_as_they_rank_after_learning(town, town_table):
    taught = lla.learn(town, np.random.default_rng(0).integers(1, 6, len(town_table)))
    scored = lla.score(taught, town_table.reverse())
    assert scored["rank"].reverse().to_list() == taught.ideas["rank"].to_list()
