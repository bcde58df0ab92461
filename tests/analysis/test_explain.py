import numpy as np
import polars as pl
import pytest

import lla


@pytest.mark.parametrize("id", ["3", "12", 186])
def test_the_words_add_up_to_the_rewards(id, town):
    explanation = town.explain(id)
    for reward in ("authority", "expertise"):
        assert explanation.words[reward].sum() == pytest.approx(explanation.idea[reward], rel=1e-4)
    assert f"ranks {explanation.idea['rank']} of" in str(explanation)


def test_neighbours_leave_out_the_ideas_own_copies(town):
    campaign = town.ideas.sort("copies").row(-1, named=True)
    first = campaign["duplicate_of"] or campaign["id"]
    neighbours = town.explain(campaign["id"]).neighbours
    assert len(neighbours) == 5
    assert first not in neighbours["id"]
    assert neighbours["similarity"].is_sorted(descending=True)


def test_a_row_that_was_set_aside_says_why(town):
    id = town.ideas.filter(set_aside="non-answer")["id"][0]
    assert "set aside (non-answer)" in str(town.explain(id))


def test_an_unknown_id_is_named(town):
    with pytest.raises(lla.LlaError, match="no idea 'x9'"):
        town.explain("x9")


def test_similar_finds_the_idea_itself_and_nothing_for_unknown_words(town):
    best = town.similar(town.ideas["text"][11]).row(0, named=True)
    assert (best["id"], best["similarity"]) == ("12", pytest.approx(1))
    assert town.similar("solar panels", 3)["text"].str.contains("(?i)solar").all()
    assert town.similar("xylophone zeppelin").is_empty()


def test_text_cannot_steer_a_terminal_or_a_notebook():
    analysis = lla.analyze(["Red \x1b[31m alert <u onclick>zone", "Red alert \x07 zone"])
    explanation = analysis.explain(1)
    assert not {"\x1b", "\x07"} & set(str(explanation) + repr(analysis))
    assert "<u" not in explanation._repr_html_() + analysis._repr_html_()


def test_memberships_sum_to_one_with_the_main_theme_first(town):
    by_idea = town.memberships.group_by("id", maintain_order=True).agg(
        pl.col("theme").first(), pl.col("share").sum()
    )
    assert by_idea["id", "theme"].rows() == town.ideas.drop_nulls("theme")["id", "theme"].rows()
    assert np.allclose(by_idea["share"], 1)
    assert len(town.memberships) > len(by_idea)


def test_subthemes_divide_their_themes(town):
    members = town.subthemes.explode("ids").select(id="ids", theme="theme")
    assert sorted(members.rows()) == sorted(town.ideas.drop_nulls("theme")["id", "theme"].rows())
    assert len(town.subthemes) > len(town.themes)
