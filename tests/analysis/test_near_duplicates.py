"""Copies are shown as one. Texts that are much alike are not, but share a vote."""

import random

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import lla
from lla.cli.summary import top_ideas
from lla.lenses.rows import active_rows

BYPASS = "I {} the new bypass around the town because of the traffic and the pollution near schools"


@pytest.fixture(scope="module")
def texts(town_table):
    return town_table["text"].to_list()


@pytest.fixture(scope="module")
def divided(texts):
    return lla.analyze([BYPASS.format("support")] * 30 + [BYPASS.format("oppose")] * 70 + texts)


@pytest.fixture(scope="module")
def best(town):
    return town.ideas.sort("rank", "id")["text"][0]


@pytest.fixture(scope="module")
def edits(best, texts):
    chance, words = random.Random(0), sorted(set(" ".join(texts).lower().split()))
    words = [word for word in words if word.isalpha() and len(word) > 7]
    return [f"{best} for {word}" for word in chance.sample(words, 120)]


@pytest.fixture(scope="module")
def flooded(texts, edits):
    return lla.analyze(edits[:100] + texts)


def test_opposite_views_are_counted_explained_and_found_apart(divided):
    assert divided.ideas["duplicate_of", "copies"][[0, 29, 30, 99]].rows() == [
        (None, 30),
        ("1", 30),
        (None, 70),
        ("31", 70),
    ]
    for id, own, other in (("1", "support", "oppose"), ("31", "oppose", "support")):
        explanation = divided.explain(id)
        assert {own, other} & set(explanation.words["word"]) == {own}
        assert other in explanation.neighbours["text"][0]
    assert set(divided.similar("the new bypass", 2)["id"]) == {"1", "31"}


def test_the_shortlist_never_shows_one_side_alone(divided):
    entries = lla.shortlist(divided, 1000)
    places = [entries["id"].index_of(id) for id in ("1", "31")]
    assert abs(places[0] - places[1]) == 1
    assert entries["copies"][places].to_list() == [30, 70]
    assert entries["id"].is_unique().all()


def test_proposals_for_different_languages_keep_their_own_scores(texts):
    languages = "Spanish French German Italian Polish Turkish Arabic Hindi Korean Zulu Dutch Thai"
    proposal = "Translate the council website, the forms and the recycling guides into {}"
    proposals = [proposal.format(each) for each in languages.split()]
    analysis = lla.analyze([*proposals, "Spanish lessons", "A Spanish club", *texts])
    ideas = analysis.ideas[:12]
    assert ideas["copies"].to_list() == [1] * 12
    assert ideas["mixed_value"][0] != ideas["mixed_value"][11]
    assert "thai" in analysis.explain(12).words["word"]
    assert analysis.similar(proposals[3], 1)["id"][0] == "4"


def test_edited_copies_flood_neither_the_top_nor_the_shortlist(flooded, best):
    def hits(table):
        return table["text"].str.starts_with(best).sum()

    assert flooded.ideas["copies"][:100].max() == 1
    assert hits(top_ideas(flooded, "rank", 50)) == 1
    assert hits(lla.shortlist(flooded, 100)) <= 1
    assert flooded.pairs["ideas"].max() < 50
    explanation = flooded.explain(7)
    assert explanation.words["authority"].sum() == pytest.approx(explanation.idea["authority"])


def test_a_new_wording_of_a_campaign_is_held_back_like_the_others(flooded, edits, tmp_path):
    lla.save(flooded, tmp_path / "a.lla")
    scored = lla.score(flooded, edits[100:])
    assert scored["duplicate_of"].null_count() == 20
    assert scored["rank"].min() > 50
    assert_frame_equal(lla.score(lla.load(tmp_path / "a.lla"), edits[100:]), scored)


def test_a_new_row_has_its_own_scores_and_not_its_lookalikes_vote(town, texts):
    fitted = town.ideas.filter(id="241")
    edited = fitted["text"][0].replace("teaching", "zeppelins")
    scored = lla.score(town, [edited])
    assert scored["duplicate_of"][0] is None
    assert 0 < scored["authority"][0] < fitted["authority"][0]
    assert_frame_equal(lla.score(town, [edited, *(f"Also {t}" for t in texts)])[:1], scored)


def test_a_new_row_is_a_copy_by_the_rule_of_the_fit():
    idea = "Turn the street lights off after 11 to protect the environment"
    analysis = lla.analyze([idea, idea, *(f"Plant trees ({n})" for n in range(12))])
    new = [idea.upper(), idea.replace("environment", "enviroment"), "Plant trees (77)"]
    new += [idea.replace("off", "on"), idea.replace("11", "9"), f"{idea} 👎"]
    assert lla.score(analysis, new)["duplicate_of"].to_list() == ["1", "1", "3", None, None, None]


def test_the_same_remark_under_opposite_form_letters_is_no_copy(texts):
    letters = (
        "Dear councillors, I strongly support the bypass, as it takes lorries out of our town. ",
        "To the planning office: I object to this road scheme, since it destroys ancient woods. ",
    )
    analysis = lla.analyze([letter + text for letter in letters for text in texts[:40]])
    assert len(analysis.model.preprocessor.shared) == 2
    assert analysis.corpus.representative[0] != analysis.corpus.representative[40]
    new = [letter + texts[0].upper() for letter in letters]
    assert lla.score(analysis, new)["duplicate_of"].to_list() == ["1", "41"]


def test_only_a_named_authors_repeats_weigh_less(tmp_path):
    answers = ["Price", "price!", "Price", "Service", "Price", "Price", "Price", "Price"]
    who = ["Ann", "ann ", "Bo", "Ann", None, None, "Anonymous", "Anonymous"]
    analysis = lla.analyze(pl.DataFrame({"text": answers, "who": who}), text="text", author="who")
    lla.save(analysis, tmp_path / "a.lla")
    for each in (analysis, lla.load(tmp_path / "a.lla")):
        assert active_rows(each).idea_weights.tolist() == [0.5, 0.5, 1, 1, 1, 1, 1, 1]


@pytest.mark.parametrize(
    ("name", "people"),
    [
        *((name, 3) for name in ("Guest", "[deleted]", "Anonymous user", "N/A", "-", "Gast")),
        ("Usuario eliminado", 3),
        *((name, 1) for name in ("Ann Guest", "guest17", "Anonymous Panda", "Na", "7")),
    ],
)
def test_what_stands_for_no_author_is_not_one_person(name, people):
    table = pl.DataFrame({"text": ["Plant trees", "Free buses", "Mend roads"], "who": name})
    rows = active_rows(lla.analyze(table, text="text", author="who"))
    assert rows.sample_weights.sum() == pytest.approx(people)
