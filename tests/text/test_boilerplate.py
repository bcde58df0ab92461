"""Footers and form letters are left out of the comparison. All texts are model-written."""

import pytest
from polars.testing import assert_frame_equal

import lla
from lla.text.tokens import tokenize

FOOTER = "Submitted through the Northfield Borough consultation portal, reference LP/2024/117."
LETTER = (
    "Dear councillors, I am writing as a resident about the draft local plan. It fails to protect "
    "the green belt and ignores the pressure on our surgeries. My own suggestion follows."
)
SAME = ["rank", "theme", "theme_label", "mixed_value", "authority", "expertise", "duplicate_of"]
NAMES = [f"{a} {b}" for a in ("Alfa", "Bravo", "Delta", "Echo") for b in ("Kilo", "Lima", "Zulu")]


@pytest.fixture(scope="module")
def ideas(example_texts):
    return [text for text in example_texts if len(text.split()) > 5][:200]


@pytest.fixture(scope="module")
def plain(ideas):
    return lla.analyze(ideas)


@pytest.mark.parametrize(
    ("pattern", "rows"),
    [
        (f"{{text}} {FOOTER}", 200),
        (f"{{text}} {FOOTER}", 30),
        (f"{LETTER} {{text}}", 100),
        (f"{LETTER}\n\n{{text}}\n\n{FOOTER}", 160),
        ("{text}\nSent from my phone", 40),
        ("Re: Local Plan consultation. {text}", 40),
        (f"{LETTER[:-1]}, {{text}}", 100),
        ("{text} (Ref: CONS/2024/{row})", 160),
        ("Dear Councillor Kilo,\n\n{text}", 60),
        ("(Translated by machine) {text}", 60),
        ("Suggestion: {text}", 70),
    ],
)
def test_the_result_is_as_without_the_shared_text(pattern, rows, ideas, plain):
    texts = [pattern.format(text=text, row=row) for row, text in enumerate(ideas[:rows])]
    analysis = lla.analyze(texts + ideas[rows:])
    assert_frame_equal(analysis.ideas[SAME], plain.ideas[SAME])
    assert any("left out of the comparison" in note for note in analysis.notes)
    assert not any("left out of the comparison" in note for note in plain.notes)


@pytest.mark.parametrize(
    ("pattern", "rest"),
    [
        ("My name is {name} and I am writing as a resident about the draft plan. {text}", "{both}"),
        ("{name}, resident of the northern ward, submits this for the budget. {text}", "{both}"),
        ("I am writing about the draft local plan as a resident of {name}. {text}", "{both}"),
        ("{text} This card was handed in by {name} at the town forum.", "{text} {name}"),
    ],
)
def test_a_letter_with_blanks_leaves_only_what_was_filled_in(pattern, rest, ideas, shown):
    def filled(form):
        rows = zip(NAMES * 8, ideas, strict=False)
        return [form.format(name=n, text=t, both=f"{n} {t}") for n, t in rows] + ideas[96:]

    assert shown(filled(pattern)) == shown(filled(rest))
    (note,) = [note for note in lla.analyze(filled(pattern)).notes if "comparison" in note]
    assert note.count("“") == 1


def test_a_footer_needs_no_mark_before_it_and_no_row_order(ideas, shown):
    bare = [text.rstrip(".!?") for text in ideas]
    texts = [f"{text} {FOOTER}" for text in bare]
    assert shown(texts) == shown(bare)
    assert tokenize(texts[::-1]).preprocessor.shared == tokenize(texts).preprocessor.shared


def test_a_saved_analysis_leaves_it_out_of_new_rows(ideas, tmp_path):
    lla.save(lla.analyze([f"{LETTER} {text}" for text in ideas[:50]] + ideas[50:]), tmp_path)
    new = "Build a boathouse on the canal"
    scored = lla.score(lla.load(tmp_path), [new, f"{LETTER.upper()} {new}"])
    assert scored[SAME[:-1]].row(0) == scored[SAME[:-1]].row(1)


def test_the_letter_alone_stays_an_idea_and_a_non_answer_stays_one(ideas):
    texts = [LETTER, LETTER, f"{LETTER} No comment", *(f"{LETTER} {text}" for text in ideas)]
    rows = lla.analyze(texts).ideas.head(3)
    assert rows["set_aside"].to_list() == [None, None, "non-answer"]
    assert rows["copies"][0] == rows["copies"][1] == 2


@pytest.mark.parametrize(
    "pattern",
    [
        f"{LETTER} {{name}}",
        f"{LETTER} {{row}}",
        "I oppose the bypass. {text}",
        "I support the new bypass around the town because of {name}",
        "Net {row} vs {row} and sales {row} vs {row} in {name}. {text}",
        "{text} I oppose the bypass.",
        "We should not build the new bypass around the town because {lower}",
        "We should not build the new bypass around the town, {lower}",
    ],
)
def test_a_signed_letter_a_short_sentence_and_half_a_sentence_are_the_idea(pattern, ideas):
    texts = [
        pattern.format(name=name, row=row, text=ideas[row], lower=ideas[row].lower())
        for row, name in enumerate(NAMES)
    ]
    assert tokenize(texts + ideas[len(texts) :]).preprocessor.shared == ()


def test_an_english_footer_does_not_hide_the_language():
    things = ["Bäume", "Bänke", "Radwege", "Busse", "Laternen", "Brunnen"]
    texts = [f"Mehr {x} für {y} bauen. {LETTER}" for x in things for y in ("Kinder", "Gäste")]
    texts = [text.replace("bauen", verb, 1) for text in texts for verb in ("bauen", "planen")]
    assert tokenize(texts).preprocessor.languages == ("german",)


def halves(text):
    words = text.split(" ")
    return " ".join(words[:4]), " ".join(words[4:])


@pytest.mark.parametrize("rows", [70, 200])
@pytest.mark.parametrize(
    "form",
    ["Problem statement: {} Proposed solution: {}", "**Need:** {} **What would help**: {}"],
)
def test_the_result_is_as_without_a_forms_labels(form, rows, ideas, plain, tmp_path):
    texts = [form.format(*halves(text)) for text in ideas[:rows]] + ideas[rows:]
    analysis = lla.analyze(texts)
    assert_frame_equal(analysis.ideas[SAME], plain.ideas[SAME])
    lla.save(analysis, tmp_path)
    assert_frame_equal(lla.score(lla.load(tmp_path), texts)[SAME[:3]], plain.ideas[SAME[:3]])


@pytest.mark.parametrize("opening", ["I object.", "Objection:", "Parking:"])
def test_a_stance_or_a_subject_is_no_label(opening, ideas):
    texts = [f"{opening} {text}" for text in ideas[:100]] + ideas[100:]
    assert tokenize(texts).preprocessor.shared == ()


def test_a_stance_stays_beside_a_label(ideas):
    texts = [f"{'Support' if n % 3 else 'Object'}: yes. Reason: {t}" for n, t in enumerate(ideas)]
    assert tokenize(texts).preprocessor.labels == ["Reason:"]


def test_the_same_words_under_other_labels_are_no_copies(ideas):
    texts = ["Good: staff", "Bad: staff", "Good: Bad: staff"]
    texts += ["Good: {} Bad: {}".format(*halves(text)) for text in ideas]
    assert lla.analyze(texts).ideas["copies"][:3].to_list() == [1, 2, 2]


def test_a_sentence_in_which_people_choose_a_side_is_their_idea(ideas):
    side = "I strongly {} the closure of the Northgate swimming pool in the town centre. {}"
    texts = [side.format(("support", "oppose", "oppose")[at % 3], ideas[at]) for at in range(60)]
    analysis = lla.analyze(texts + ideas[60:])
    assert not any("left out of the comparison" in note for note in analysis.notes)
    assert (
        analysis.themes.filter(analysis.themes["ideas"] >= 50)["label"].str.contains("pool").any()
    )
