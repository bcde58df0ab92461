"""Placeholders, acronyms and bare stances. All texts are model-written."""

import pytest

import lla
from lla.text.tokens import tokenize
from lla.text.vocabulary import Preprocessor

PLACEHOLDERS = {
    "english": [
        *("Did not answer", "<DK>", "<RF>", "Not provided", "Nothing to say", "[deleted]"),
        *("See attached file(s)", "Skipped", "Please see the attached document.", "[removed]"),
        *("DON'T KNOW//NO", "Not sure. No comment.", "Click or tap here to enter text."),
    ],
    "german": ["Nicht beantwortet", "siehe Anhang", "[gelöscht]", "Did not answer"],
    "french": ["Non renseigné", "Voir la pièce jointe", "Ne se prononce pas"],
    "spanish": ["Sin respuesta", "Ver archivo adjunto", "No sabe / No contesta"],
    "japanese": ["無回答", "別紙参照"],
    "chinese": ["未填写", "详见附件"],
}


@pytest.mark.parametrize("language", PLACEHOLDERS)
def test_a_placeholder_is_no_answer(language):
    assert not tokenize(PLACEHOLDERS[language], Preprocessor((language,))).answers.any()


def test_a_short_answer_is_one():
    texts = ["Price", "They did not answer", "Answer the phone", "Food not provided", "[Parking]"]
    assert tokenize(
        [*texts, "No reply", "Not sure, parking", "Deleted files", "Skipped meals"]
    ).answers.all()


def test_an_answer_that_most_rows_give_is_pointed_out(example_texts):
    notes = lla.analyze(["Code 99 entry"] * 50 + ["code 99 entry."] * 10 + example_texts[:40]).notes
    assert any("60 of" in note and "“code 99 entry”" in note for note in notes)
    assert not any("same short answer" in note for note in lla.analyze(example_texts[:40]).notes)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("IT", ["IT"]),
        ("Better IT support, it is slow", ["better", "IT", "support", "slow"]),
        ("HR/IT", ["hr", "IT"]),
        ("The US and the WHO.", ["US", "WHO"]),
        ("The U.S. border", ["US", "border"]),
        ("FIX IT", ["fix"]),
        ("WHO WILL HELP US", ["help"]),
        ("The lamp, please FIX IT NOW", ["lamp", "fix"]),
        ("It is ALL VERY dirty for us", ["dirty"]),
    ],
)
def test_an_acronym_is_a_word_unless_it_is_shouted(text, words, shown):
    assert shown([text], languages=("english",)) == [words]


def test_an_acronym_of_another_language_and_as_a_stop_word(shown):
    assert shown(["Diamo corsi di AI ai ragazzi della scuola e non solo"])[0][-3] == "AI"
    assert shown(["Slow IT"], stop_words=("it",)) == [["slow"]]


@pytest.mark.parametrize(
    ("language", "against", "in_favour"),
    [
        ("english", "Oppose", "Support"),
        ("english", "Against", "For"),
        ("english", "I am against it.", "In favour"),
        ("german", "Ich bin dagegen", "Dafür!"),
        ("french", "Contre", "Pour"),
        ("spanish", "En contra", "A favor"),
        ("russian", "Против", "За"),
        ("japanese", "反対", "賛成"),
        ("japanese", "反対です", "賛成です"),
        ("chinese", "反对", "赞成"),
        ("korean", "반대", "찬성"),
    ],
)
def test_both_sides_of_a_question_are_answers(language, against, in_favour):
    ideas = lla.analyze([against, in_favour], language=language).ideas
    assert ideas["set_aside"].null_count() == ideas["duplicate_of"].null_count() == 2


def test_a_stance_in_a_sentence_stays_a_function_word(shown):
    texts = ["Against", "Against the bypass", "Thanks for everything"]
    assert shown(texts, languages=("english",)) == [["against"], ["bypass"], []]


@pytest.mark.parametrize(
    ("yes", "no"),
    [("Yes", "No"), ("Ja", "Nein"), ("Sí", "No"), ("Да", "Нет"), ("はい", "いいえ"), ("是", "否")],
)
def test_yes_and_no_are_ideas_where_they_are_the_answers(yes, no):
    ideas = lla.analyze([yes] * 30 + [no] * 19 + [f"{no}!", "n/a"]).ideas
    assert ideas.drop_nulls("set_aside")["text"].to_list() == ["n/a"]
    themes = ideas.drop_nulls("theme").group_by("theme").len()
    assert sorted(themes["len"]) == [20, 30]


def test_yes_and_no_get_themes_among_longer_answers(example_texts, tmp_path):
    analysis = lla.analyze(["Yes"] * 30 + ["No"] * 20 + example_texts[:100])
    theme = dict(analysis.ideas.select("text", "theme").iter_rows())
    assert None not in (theme["Yes"], theme["No"])
    assert theme["Yes"] != theme["No"]
    lla.save(analysis, tmp_path)
    assert lla.score(lla.load(tmp_path), ["no."])["theme"].to_list() == [theme["No"]]


@pytest.mark.parametrize(
    ("language", "answers"),
    [
        ("english", ["Up", "Down", "Freeze"]),
        ("english", ["Too much", "Not enough", "About right"]),
        ("english", ["Yes", "No", "Maybe"]),
        ("english", ["A", "B", "C"]),
        ("german", ["Mehr", "Weniger", "Gleich"]),
    ],
)
def test_function_words_are_ideas_where_they_are_the_answers(language, answers, tmp_path):
    texts = [*answers * 20, "Not sure", "Nothing else"]
    analysis = lla.analyze(texts, language=language)
    assert analysis.ideas.drop_nulls("set_aside")["text"].sort().to_list() == texts[-2:]
    assert analysis.themes["ideas"].to_list() == [20] * 3
    lla.save(analysis, tmp_path)
    assert lla.score(lla.load(tmp_path), answers)["theme"].drop_nulls().n_unique() == 3


def test_a_few_answers_of_function_words_stay_aside(example_texts):
    ideas = lla.analyze(["Me too"] * 12 + example_texts).ideas
    assert set(ideas.filter(text="Me too")["set_aside"]) == {"no content word"}


def test_no_stays_a_non_answer_where_yes_is_rare(example_texts):
    answers = tokenize(["No"] * 40 + ["Yes"] * 2 + example_texts[:60]).answers
    assert not answers[:40].any()


@pytest.mark.parametrize(
    ("language", "notice", "idea"),
    [
        ("english", "Comment removed by moderator", "Graffiti removed by the council"),
        ("english", "[This post has been deleted by its author.]", "Moderators removed my post"),
        ("english", "Your comment is awaiting moderation.", "More moderation"),
        ("german", "Dieser Kommentar wurde von der Moderation entfernt.", "Bänke wurden entfernt"),
        ("french", "Commentaire supprimé par le modérateur", "Bus supprimé par la ville"),
        ("spanish", "Comentario eliminado por el moderador", "Carril eliminado por el alcalde"),
        ("russian", "Комментарий удалён модератором", "Парк удалён от центра"),
        ("japanese", "このコメントは管理者により削除されました", "バス停が削除されました"),
    ],
)
def test_a_moderation_notice_is_no_answer(language, notice, idea):
    assert tokenize([notice, idea], Preprocessor((language,))).answers.tolist() == [False, True]


@pytest.mark.parametrize(
    "answers",
    [("Preis", "Service", "Qualität", "keine Angabe"), ("precio", "servicio", "calidad", "NS/NC")],
)
def test_a_placeholder_tells_the_language_of_one_word_answers(answers):
    ideas = lla.analyze([*answers] * 20).ideas
    assert ideas["set_aside"].to_list() == [None, None, None, "non-answer"] * 20


def test_the_letters_of_n_a_tell_no_language():
    assert lla.analyze(["Prices", "Staff", "n/a"] * 20).corpus.preprocessor.languages == (
        "english",
    )


@pytest.mark.parametrize("prose", [0, 200])
@pytest.mark.parametrize(
    ("language", "first", "second"),
    [
        ("english", "Option A", "Option B"),
        ("english", "Option 1.", "I prefer option 2"),
        ("english", "Before 9", "After 9"),
        ("english", "20 mph", "30 mph"),
        ("english", "1.5", "15"),
        ("german", "Variante A", "Variante B"),
        ("spanish", "Opción A", "Opción E"),
        ("chinese", "方案A", "方案B"),
    ],
)
def test_options_are_told_apart(language, first, second, prose, example_texts, tmp_path):
    texts = [first] * 70 + [second] * 30 + example_texts[:prose]
    analysis = lla.analyze(texts, language=language)
    themes = analysis.ideas["theme"][[0, 70]].to_list()
    assert None not in themes
    assert themes[0] != themes[1]
    lla.save(analysis, tmp_path)
    assert lla.score(lla.load(tmp_path), [first, second])["theme"].to_list() == themes


def test_an_option_is_the_same_word_beside_its_reason(shown):
    texts = ["Route 3 is shorter", "Route", "3 trees", "Route 5", *["Route 3", "Route 4"] * 6]
    assert shown(texts)[:4] == [["route 3", "shorter"], ["route"], ["trees"], ["route 5"]]


@pytest.mark.parametrize(
    "answers",
    [
        [f"Save the pool {number}" for number in range(60)],
        [str(number) for number in range(60)],
        ["99"] * 60,
        ["-99", "-77"] * 30,
        ["Covid 19"] * 60,
        ["Route 3", "Route 4"] * 4,
        ["The bus is always late on route 3", "The bus is never clean on route 4"] * 30,
    ],
)
def test_other_numbers_are_no_options(answers, example_texts):
    stances = tokenize(answers + example_texts[:100]).preprocessor.stances
    assert stances == tokenize(example_texts[:100]).preprocessor.stances
