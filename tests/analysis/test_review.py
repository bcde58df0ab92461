import polars as pl
import pytest

import lla

FILLER = [f"Put the {thing} on the square to please a child" for thing in "abcdefghijkl"]


def suggested(*texts, **options):
    found = lla.analyze([*texts, *FILLER], **options).near_misses
    return [{a, b} for a, b in found["text", "other_text"].rows() if a in texts]


@pytest.mark.parametrize(
    "texts",
    [
        ("Repair the old bridge", "Repair old bridge"),
        ("Plant oak tree near school", "Plant oak trees near the schools"),
    ],
)
def test_articles_and_endings_make_a_near_miss(texts):
    assert suggested(*texts) == [set(texts)]


@pytest.mark.parametrize(
    "texts",
    [
        ("Keep the street lights on at night", "Keep the street lights off at night"),
        ("Close the old town library", "Do not close the old town library"),
        ("Close the pool, not the library", "Do not close the pool, the library"),
        ("Ban cars from the old town centre", "Lift the ban on cars from the old town centre"),
        ("Call the rail strike", "Call off the rail strike"),
        ("Cars before bikes", "Bikes before cars"),
        ("A bus to the harbour", "A bus on the harbour"),
        ("Set the speed limit to 20", "Set the speed limit to 50"),
        ("New stadium 👍", "The new stadium 👎"),
        (
            "I support the new bypass around the town because lorries shake old houses",
            "I oppose the new bypass around the town because lorries shake old houses",
        ),
    ],
)
def test_ideas_that_may_say_the_opposite_are_no_near_misses(texts):
    assert suggested(*texts) == []


def test_another_case_ending_is_no_near_miss():
    assert suggested("Bussi kouluun", "Bussi koulusta", language="finnish") == []


def test_joined_and_parted_ideas_are_not_suggested_again():
    analysis = lla.analyze(["Repair old bridge", *["Repair the old bridge"] * 2, *FILLER])
    pair = analysis.near_misses.filter(other_id="1").row(0, named=True)
    assert (pair["text"], pair["copies"], pair["other_copies"]) == ("Repair the old bridge", 2, 1)
    for edited in (lla.edit(analysis, same=[1, 2]), lla.edit(analysis, apart=[1, 3])):
        assert not edited.near_misses["text"].str.contains("bridge").any()


def test_copy_groups_count_wordings_and_have_keys_that_ignore_ids():
    texts = ["Trees!", "trees", "trees", "Night buses", "Night buses", "Coaches", "Ponds"]
    groups = lla.edit(lla.analyze(texts), same=[4, 6]).copy_groups
    assert groups.drop("key").rows() == [
        ("Night buses", 3, 2, 0.0, ["4", "5", "6"]),
        ("trees", 3, 2, 1.0, ["2", "3", "1"]),
    ]
    assert lla.analyze(texts[::-1]).copy_groups["key"][0] == groups["key"][1] != groups["key"][0]


def test_tables_without_copies_are_empty():
    analysis = lla.analyze(["Trees", "Buses"])
    assert analysis.copy_groups.is_empty() and analysis.near_misses.is_empty()
    assert analysis.placements([]).is_empty()


def test_evidence_counts_the_ideas_with_the_word(town):
    ids = town.ideas.filter(pl.col("theme").is_not_null())["id"][:20]
    seen = 0
    for theme, evidence in town.placements(ids)["theme", "evidence"].rows():
        for each in evidence:
            holders = town.ideas.filter(town.search_index.counted_for(each["word"]))
            assert (each["ideas"], each["inside"]) == (
                len(holders),
                (holders["theme"] == theme).sum(),
            )
            seen += 1
    assert seen > 20


@pytest.mark.parametrize("method", ["refined", "paper"])
def test_alternatives_are_other_themes(town_path, method):
    analysis = lla.analyze(town_path, method=method)
    found = analysis.placements(analysis.ideas["id"][:100])
    assert found["alternatives"].list.len().max() == 3
    assert not found["alternatives"].list.contains(found["theme"]).any()


def test_the_first_alternative_of_a_misplaced_idea_is_its_own_theme(town):
    id, theme = town.ideas.sort("theme_confidence", "id")["id", "theme"].row(-1)
    moved = lla.edit(town, move={id: None}).placements([id]).row(0, named=True)
    assert (moved["evidence"], moved["alternatives"][0]) == ([], theme)
