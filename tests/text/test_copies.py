import random
from itertools import product

import numpy as np
import pytest

from lla.text import find_clauses, parse, tokenize
from lla.text.details import idea_details
from lla.text.near_copies import are_near

PATH = "Build a safe cycle path along the river between the railway station and the primary school"
# Made-up words that no stemmer shortens and no two of which look like a typing error.
WORDS = [f"{a}{a}o{b}{b}u{c}{c}k" for a, b, c in product("bdfgmnprtvz", repeat=3)]


def leaders(texts):
    return parse(tokenize(texts)).leader


@pytest.mark.parametrize(
    "pair",
    [
        ("More parking", "more PARKING!"),
        ("We need more parking", "More parking"),
        ("Fix the roads", "Fix the roads. Fix the roads."),
        ("No new stadium", "No new stadium. No new stadium!"),
        ("Limit the speed to 20", "limit speed to 20."),
        ("1. Plant more trees", "2. Plant more trees"),
        (PATH, f"{PATH} by 2030"),
        (PATH, f"{PATH} next year"),
        (PATH, PATH.replace("safe", "wide")),
    ],
)
def test_copies(pair):
    assert len(set(leaders(pair))) == 1


@pytest.mark.parametrize(
    "pair",
    [
        ("More parking", "No more parking"),
        ("More parking", "Less parking"),
        ("Cannabis should be legal", "Cannabis should not be legal"),
        (f"{PATH}. It should be legal", f"{PATH}. It should not be legal"),
        (f"No cars. {PATH}. It should be legal", f"No cars. {PATH}. It should not be legal"),
        ("Cars, not bikes", "Bikes, not cars"),
        ("Limit the speed to 20", "Limit the speed to 30"),
        ("Raise the property tax rate downtown", "Lower the property tax rate downtown"),
        ("How can I get my card to work?", "Where else does this card work?"),
        ("Plant trees", "Plant trees along every main road"),
    ],
)
def test_different_ideas_stay_apart_however_often_they_are_sent(pair):
    found = leaders(list(pair) * 30)
    assert found[0] != found[1]
    assert found.tolist() == found[:2].tolist() * 30
    tokens = tokenize(pair)
    assert len(set(idea_details(tokens, find_clauses(tokens)).signatures)) == 2


def edited(text, count):
    chance, copies = random.Random(0), []
    for _ in range(count):
        words = text.split()
        words[chance.randrange(len(words))] = chance.choice(WORDS[:150])
        copies.append(" ".join([*words, chance.choice(WORDS[:150])]))
    return copies


@pytest.mark.parametrize("text", [PATH, "Free evening buses for young students"])
def test_a_campaign_is_one_group_led_by_its_original_and_its_opposite_is_not_in_it(text):
    found = leaders([text, *edited(text, 200), f"Do not {text}", "Plant trees"])
    assert found.tolist() == [0] * 201 + [201, 202]


def test_serial_numbers_do_not_split_a_campaign():
    assert len(set(leaders([f"More parking {number}" for number in range(200)]))) == 1


def test_a_popular_topic_is_no_campaign():
    chance = random.Random(0)
    found = leaders([" ".join(chance.sample(WORDS[:14], 5)) for _ in range(300)])
    assert len(set(found)) > 250


def test_groups_do_not_chain():
    ideas = [WORDS[start : start + 12] for start in range(60)]
    found = leaders([" ".join(idea) for idea in ideas])
    shared = np.array([len({*ideas[row]} & {*ideas[lead]}) for row, lead in enumerate(found)])
    assert are_near(shared, np.full(60, 12), np.full(60, 12)).all()
    assert len(set(found)) < 30


def test_planted_near_copies_are_found_and_nothing_else():
    chance = random.Random(0)
    originals = [chance.sample(WORDS, chance.randint(10, 60)) for _ in range(200)]
    copies = [[*words[1:], chance.choice(WORDS)] for words in originals]
    found = leaders([" ".join(words) for words in originals + copies])
    assert np.array_equal(found[:200], found[200:])
    assert len(set(found)) == 200


def test_row_order_changes_neither_the_leaders_nor_the_order_of_the_voters():
    texts = [*edited(PATH, 8), *edited("Free evening buses for students", 40), "Trees", "trees!"]
    outcomes = []
    for ordered in (texts, texts[::-1], random.Random(0).sample(texts, len(texts))):
        parsed, named = parse(tokenize(ordered)), np.array(ordered)
        groups = dict(zip(ordered, named[parsed.leader], strict=True))
        outcomes.append((groups, named[parsed.voters].tolist()))
    assert outcomes[0] == outcomes[1] == outcomes[2]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [(["Trees"], [0]), (["", "n/a", "the"], [-1, -1, -1]), (WORDS[:3], [0, 1, 2])],
)
def test_degenerate_corpora(texts, expected):
    assert leaders(texts).tolist() == expected
