import random
from itertools import product

import numpy as np
import polars as pl
import pytest

from lla.text.copies import are_near
from lla.text.corpus import parse
from lla.text.tokens import tokenize

PATH = "Build a safe cycle path along the river between the railway station and the primary school"
# Made-up words that no stemmer shortens and no two of which look like a typing error.
WORDS = [f"{a}{a}o{b}{b}u{c}{c}k" for a, b, c in product("bdfgmnprtvz", repeat=3)]


def corpus(texts):
    return parse(tokenize(texts), pl.Series(texts))


def copies(texts):
    return corpus(texts).representative


def leaders(texts):
    return corpus(texts).near_representative


@pytest.mark.parametrize(
    "pair",
    [
        ("More parking", "more PARKING!"),
        ("Don't close the high-speed line", "Dont close the high speed line."),
        ("<p>More <b>parking</b></p>", "More parking"),
        ("Limit the speed to 20", "limit the speed to 20."),
        ("1. Plant more trees", "2) Plant more trees"),
        ("Protect the environment", "Protect the enviroment"),
        ("Protect the environment", "Protect the envrionment"),
        ("Más educación", "Más educacion"),
    ],
)
def test_copies_and_the_one_without_a_slip_leads(pair):
    found = copies([pair[0], pair[0], pair[1]])
    assert len(set(found)) == 1
    assert found[0] != 2 or "env" not in pair[0]


@pytest.mark.parametrize("others", [[], ["A planned walk"]])
def test_a_swap_of_the_last_letters_is_a_slip_whatever_the_other_rows_say(others):
    found = copies(["Repair the playground"] * 2 + ["Repair the playgroudn", *others])
    assert found[2] == found[0]


@pytest.mark.parametrize(
    "pair",
    [
        ("More parking", "No more parking"),
        ("More parking", "Less parking"),
        (f"I support this: {PATH}", f"I oppose this: {PATH}"),
        ("The council tax should go up", "The council tax should go down"),
        ("Leave the street lights on", "Leave the street lights off"),
        ("Ich bin für die Umgehung", "Ich bin gegen die Umgehung"),
        ("我支持在城市周围修建新的绕城公路", "我反对在城市周围修建新的绕城公路"),
        ("Cars before bikes", "Bikes before cars"),
        ("Limit the speed to 20", "Limit the speed to 30"),
        ("Speed limit: 20", "Speed limit: 30"),
        (f"{PATH} for 1.5 million", f"{PATH} for 15 million"),
        ("1. Mai soll ein Feiertag für alle sein", "8. Mai soll ein Feiertag für alle sein"),
        ("The new bypass 👍", "The new bypass 👎"),
        ("Change the tax by +5%", "Change the tax by -5%"),
        ("Ban cars < 2 tonnes", "Ban cars > 2 tonnes"),
        ("Build this: https://example.org/tram", "Build this: https://example.org/road"),
        (f"{PATH} for the country", f"{PATH} for the county"),
        (f"{PATH} and hire the manager", f"{PATH} and fire the manager"),
        (f"{PATH} as a trial", f"{PATH} as a trail"),
        (f"{PATH}. It is typical", f"{PATH}. It is atypical"),
        (PATH, f"{PATH} next year"),
        ("What steps should I take to improve my credit score", "What is my current credit score"),
    ],
)
@pytest.mark.parametrize("times", [(1, 1), (30, 1), (30, 70)])
def test_different_ideas_are_no_copies_however_often_they_are_sent(pair, times):
    found = copies([pair[0]] * times[0] + [pair[1]] * times[1])
    assert found[0] != found[-1]
    assert found.tolist() == [found[0]] * times[0] + [found[-1]] * times[1]


def test_a_spelling_that_recurs_is_a_real_word():
    texts = ["Guard the prostrate patients"] * 2 + ["Guard the prostate patients", "Prostate tests"]
    assert len(set(copies(texts))) == 3


@pytest.mark.parametrize(
    "pair",
    [
        ("We need more parking", "More parking"),
        ("Fix the roads", "Fix the roads. Fix the roads."),
        (PATH, f"{PATH} next year"),
        (PATH, PATH.replace("safe", "wide")),
    ],
)
def test_texts_that_are_much_alike_share_a_leader_and_are_no_copies(pair):
    assert (len(set(leaders(pair))), len(set(copies(pair)))) == (1, 2)


@pytest.mark.parametrize(
    "pair",
    [
        (f"{PATH}. It should be legal", f"{PATH}. It should not be legal"),
        ("Raise the property tax rate downtown", "Lower the property tax rate downtown"),
        ("Plant trees", "Plant trees along every main road"),
    ],
)
def test_texts_that_are_not_much_alike(pair):
    assert len(set(leaders(pair))) == 2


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


@pytest.mark.parametrize(
    ("pattern", "numbers", "groups"),
    [
        ("More parking {}", range(200), 1),
        ("More parking ({})", range(12), 1),
        ("{}: limit the speed to 20", range(12), 1),
        ("Speed limit: {}", range(20, 130, 10), 11),
        ("Extend bus route {}", range(19), 19),
        ("Speed limit: {}", [20, *range(10, 140, 10)], 13),
    ],
)
def test_only_a_run_of_different_numbers_is_serial(pattern, numbers, groups):
    assert len(set(copies([pattern.format(number) for number in numbers]))) == groups


def test_short_answers_are_people_and_a_campaign_is_one():
    texts = ["I oppose the bypass"] * 70 + ["Save the old swimming pool from closure"] * 10
    found = corpus([*texts, *edited(PATH, 40), "n/a"])
    assert found.weight.tolist() == [1] * 70 + [0.1] * 10 + [0.025] * 40 + [0]
    assert found.distinct_weight[found.distinct_index[[0, 70]]].tolist() == [70, 1]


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
        found, named = corpus(ordered), np.array(ordered)
        groups = dict(zip(ordered, named[found.near_representative], strict=True))
        outcomes.append((groups, named[found.distinct_rows].tolist()))
    assert outcomes[0] == outcomes[1] == outcomes[2]


@pytest.mark.parametrize(
    ("texts", "expected"),
    [(["Trees"], [0]), (["", "n/a", "the"], [-1, -1, -1]), (WORDS[:3], [0, 1, 2])],
)
def test_degenerate_corpora(texts, expected):
    assert leaders(texts).tolist() == expected


def test_a_mark_after_an_opening_no_turns_the_sense():
    texts = [
        "No more cars in the centre",
        "No, more cars in the centre",
        "No! More cars in the centre",
    ]
    first, second, third = parse(tokenize(texts)).representative
    assert first != second == third
