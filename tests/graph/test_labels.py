import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array

import lla
from lla.graph.labels import (
    coherence,
    distinct_labels,
    name_themes,
    typical_ideas,
    typical_sentences,
)
from lla.graph.themes import fit_themes
from lla.text.corpus import parse
from lla.text.tokens import tokenize


def labels_of(*themes):
    texts = [text for theme in themes for text in theme]
    theme = np.repeat(np.arange(len(themes)), [len(each) for each in themes])
    return name_themes(parse(tokenize(texts), copies_vote=True), np.arange(len(texts)), theme).label


def test_the_towns_labels_are_short_and_distinct(town):
    corpus, _ = town
    theme = fit_themes(corpus.distinct_words).theme
    labels = name_themes(corpus, corpus.distinct_rows[theme >= 0], theme[theme >= 0]).label
    assert len(set(labels)) == len(labels)
    assert max(len(label.split()) for label in labels) <= 6
    assert any(label.startswith("bus") for label in labels)


def test_a_label_keeps_a_refusal():
    refusals = ["No new taxes", "We want no new taxes", "Please, no new taxes on homes"]
    assert labels_of(refusals, ["Plant trees", "More trees"]) == ["no new taxes", "trees"]


def test_a_label_is_a_phrase_as_people_wrote_it():
    costs = ["The cost of living hurts", "Cut the cost of living", "Cost of living!"]
    assert labels_of(costs, ["Plant trees"])[0] == "cost of living"


def test_a_label_has_one_word_of_a_family():
    [label, _] = labels_of(["Classrooms. Classes. Books"] * 3, ["Plant trees"])
    assert label.count("class") == 1


def test_themes_with_the_same_words_get_different_labels():
    assert len(set(labels_of(["parks"], ["parks"]))) == 2


def test_a_new_label_gives_way_to_one_that_is_kept():
    assert distinct_labels([(["bus"], ["fares"])] * 2, [None, "bus"]) == ["bus, fares", "bus"]


def test_examples_are_typical_and_unlike_each_other():
    vectors = np.array([[1, 1, 0, 0], [1, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 1], [0, 0, 0, 1]])
    unit = csr_array(vectors / np.linalg.norm(vectors, axis=1, keepdims=True) * 0.99)
    [examples] = typical_ideas(unit, np.zeros(5, int), np.zeros(5, bool))
    assert sorted(examples.tolist()) == [0, 2, 3]


def test_coherence_is_the_npmi_of_the_key_words(words_of):
    words = words_of([[0, 1], [0, 1], [0], [2], [2], [2]])
    expected = np.log((2 / 6) / (3 / 6 * 2 / 6)) / -np.log(2 / 6)
    assert coherence(words, np.array([0, 0, 0, 1, 1, 1])) == pytest.approx([expected, 0])


def test_pairs_that_overlap_are_one_phrase():
    wishes = ["High speed internet", "We want high speed internet", "High speed internet now"]
    assert labels_of(wishes, ["Plant trees"])[0] == "high speed internet"


OTHERS = [
    f"Plant trees, {word}" for word in ["oak", "elm", "ash", "lime", "fir", "yew", "pine", "birch"]
] * 5


def description_of(texts):
    series = pl.Series([*texts, *OTHERS])
    corpus = parse(tokenize(series), series)
    rows = corpus.distinct_rows[corpus.distinct_rows < len(texts)]
    members = corpus, rows, np.zeros(len(rows), int)
    return typical_sentences(*members, name_themes(*members).terms)[0]


@pytest.mark.parametrize(
    ("texts", "label"),
    [
        (["Bring us a grocery", "A grocery, people!", "Grocery"], "grocery"),
        (["Die Leute wollen ein Kino", "Ein Kino ist gut", "Wir sind für das Kino"], "kino"),
        (["Good", "All good", "Fine"], "good, fine"),
    ],
)
def test_a_word_that_names_no_subject_counts_only_where_most_use_it(texts, label):
    assert labels_of(texts * 4, ["Radweg"] * 40)[0] == label


def test_a_word_that_few_members_use_is_not_in_the_label():
    texts = ["Police"] * 16 + ["Police. Murderer."] * 4
    assert labels_of(texts, OTHERS)[0] == "police"
    assert labels_of(texts[8:], OTHERS)[0] == "police, murderer"


def test_a_word_that_other_themes_use_as_much_is_not_in_the_label():
    others = [f"{text}. Springfield" for text in OTHERS[:20]] + OTHERS[20:]
    assert labels_of(["Buses. Springfield"] * 6 + ["Buses"] * 4, others)[0] == "buses"


@pytest.mark.parametrize(
    ("claim", "label"),
    [
        ("It should{} be a criminal offence", "(not) criminal offence"),
        ("It is{} a crime", "(not) a crime"),
    ],
)
def test_a_disputed_term_is_named_without_a_run_of_function_words(claim, label):
    assert labels_of([claim.format(""), claim.format(" not")] * 6, OTHERS)[0] == label


def test_a_word_that_names_no_subject_does_not_follow_one_that_does():
    assert labels_of(["Library. Important."] * 8 + ["Library"] * 2, OTHERS)[0] == "library"


def test_a_word_that_names_no_subject_gives_way_to_those_that_cover_as_much():
    texts = ["Useful. Police"] * 4 + ["Useful. Alarm"] * 3 + ["Alarm", "Locks", "Gates"]
    assert labels_of(texts, OTHERS)[0] == "alarm, police"


def test_a_label_takes_rarer_words_until_it_reaches_most_members():
    texts = ["Packaging"] * 9 + ["Plastic"] * 4 + ["Cartons"] * 3 + ["Jars", "Tins", "Foil", "Lids"]
    assert labels_of(texts, OTHERS)[0] == "packaging, plastic"


def test_a_theme_with_no_subject_is_not_named_by_filler():
    texts = [f"People. Word{n}x" if n < 5 else f"Word{n}x" for n in range(12)]
    assert labels_of(texts, OTHERS)[0] == "miscellaneous"


def test_a_phrase_that_most_members_repeat_stays_whole():
    assert (
        labels_of(["Lower fares for short trips"] * 6, OTHERS)[0] == "lower fares for short trips"
    )


def test_a_label_that_is_part_of_another_is_lengthened():
    first = ["Ward"] * 12 + ["Ward. Noise"] * 3
    assert labels_of(first, ["Ward. Room"] * 9, OTHERS * 3)[:2] == ["ward, noise", "room, ward"]


def test_a_large_theme_keeps_its_second_term_when_named_from_a_sample():
    corpus = parse(tokenize(["Buses. Fares"] * 300 + OTHERS * 20), copies_vote=True)
    assert name_themes(corpus, np.arange(10), np.zeros(10, int)).label == ["buses, fares"]


def test_less_is_asked_of_the_word_beside_one_that_names_no_subject():
    assert labels_of(["Issue. Gun"] * 3 + ["Issue"] * 4, OTHERS)[0] == "issue, gun"


def test_a_label_does_not_end_inside_a_compound():
    texts = ["Ban human cloning"] * 4 + ["Human cloning. Ban"] * 6
    others = [*OTHERS, *["Human cloning"] * 10]
    assert labels_of(texts, others)[0] == "ban human cloning"


def test_a_redacted_name_names_no_theme():
    assert labels_of(["XXXX", "XXXX. Nurse"] * 5, OTHERS)[0] == "nurse"


def test_a_compound_does_not_repeat_its_root():
    assert labels_of(["Radweg. Fahrradweg."] * 4, OTHERS)[0] in ("radweg", "fahrradweg")


def test_a_description_is_the_sentence_that_speaks_for_the_others():
    texts = [
        "I moved here in May. The night buses should run later on weekends. Thanks, Ann.",
        "Later buses",
        "Buses at night",
        "Weekends need buses",
    ]
    assert description_of(texts) == "The night buses should run later on weekends."


@pytest.mark.parametrize(("most", "few"), [("", " not"), (" not", "")])
def test_a_description_takes_the_side_of_most(most, few):
    places = ("river", "station", "market", "harbour", "school")
    texts = [f"We should{most} build the stadium by the {place} soon" for place in places]
    assert description_of([f"We should{few} build the stadium there soon", *texts]) in texts


def test_a_description_avoids_contacts_and_is_not_cut_inside_one():
    contact = "The night buses should run later, ring 020 7946 0958"
    assert "020" not in description_of([contact, "Night buses", "Buses should run later"])
    long = description_of(["buses and trams " * 9 + "ring 020 7946 0958 " + "and buses " * 9])
    assert long.endswith("trams ring … and…")
    assert len(long) <= 160


@pytest.mark.parametrize(
    "contact", ["7654321", "jo.bloggs@example.org", "jo (at) example (dot) org", "jo＠example.org"]
)
def test_a_description_leaves_out_a_contact_that_it_cannot_avoid(contact):
    assert description_of([f"Tel. {contact} for night buses"]).endswith("… for night buses")


@pytest.mark.parametrize(("most", "few"), [("", " not"), (" not", "")])
def test_a_divided_theme_is_described_by_both_sides_the_larger_first(most, few):
    places = [f"{a} {b}" for a in ("north", "south", "east", "west") for b in ("river", "market")]
    places += ["station", "harbour", "school", "bridge", "castle", "abbey"]
    larger = [f"We should{most} build it by the {place}" for place in places[:8]]
    smaller = [f"We should{few} build it by the {place}" for place in places[8:]]
    first, second = description_of(smaller + larger).split(" | ")
    assert first in larger
    assert second in smaller


def test_a_description_is_about_what_the_label_names():
    zoning = [f"Zoning {each}" for each in ("rules", "maps", "fees", "laws", "boards", "appeals")]
    others = [f"Give people new things, good {each}" for each in ("ways", "places", "times")] * 2
    others += [f"Give people good new {each}" for each in ("days", "areas", "options")]
    texts = zoning + others + [f"Zoning for {each}" for each in ("farms", "shops", "flats", "inns")]
    assert "Zoning" in description_of(texts)


def test_one_writers_bar_does_not_make_two_sides():
    assert description_of(["Night buses | late trams"]) == "Night buses / late trams"


def test_a_withdrawn_wording_is_not_quoted_for_the_copy_that_remains():
    texts = ["More night buses, please!!!"] * 3 + ["more night buses please", "Night buses"]
    texts += OTHERS[:3]
    for withdrawn, quoted in (([], texts[0]), (["1", "2", "3"], texts[3])):
        assert quoted in lla.analyze(texts, themes=2, exclude_ids=withdrawn).themes["description"]


def test_a_title_does_not_run_into_the_text_below_it():
    texts = [
        "Transport\nThe night buses should run\nlater on weekends",
        "Later buses",
        "Night buses",
    ]
    assert description_of(texts) == "The night buses should run later on weekends"


def test_a_description_does_not_depend_on_which_copy_comes_first():
    texts = ["more night buses please", "More night buses, please!", "Buses"]
    assert description_of(texts) == description_of(texts[::-1]) == texts[1]


def test_a_name_that_most_themes_use_is_in_no_label():
    small = ["Cable rates. Springfield", "Springfield: cable rates", "Cable rates, Springfield"] * 2
    others = [f"Springfield w{n}x" if n < 50 else f"Trees w{n}x" for n in range(400)]
    assert labels_of(small, others)[0] == "cable rates"


def test_a_sentence_that_is_cited_does_not_describe_its_theme():
    cited = '"Higher parking fees would help the town centre." Nonsense!'
    texts = [cited, "Parking fees would hurt my shop", "Higher parking fees", "Town centre parking"]
    assert "would help" not in description_of(texts)
