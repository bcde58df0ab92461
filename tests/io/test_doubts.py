"""Files that could send a withdrawal or a mark to another row, or publish people's details."""

import json

import polars as pl
import pytest

from lla import LlaError, Question
from lla.io.dataset import read_dataset

TEXTS = ["Plant more trees in town", "Run the buses at night", "Open the library on Sundays"]
IDEAS = {"id": [3, 1, 2], "Proposal number": [1, 2, 3], "author-id": [2, 3, 1], "text": TEXTS}
NAMES = ["aa bb", "Cc Dd", "ee ff"]


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "table.csv"
        path.write_text(content, encoding="utf-8")
        return path

    return save


@pytest.mark.parametrize("heading", ["author-id", "Employee ID", "Proposal number", "row"])
def test_a_list_of_other_numbers_withdraws_nothing(saved, heading):
    with pytest.raises(LlaError, match=f"headed '{heading}'"):
        read_dataset(IDEAS, exclude_ids=saved(f"{heading}\n1\n2\n"))


@pytest.mark.parametrize("content", ["To withdraw\n1\n", "Idea ID\n1\n", "id,withdraw\n1,yes\n"])
def test_a_plain_list_is_still_taken(saved, content):
    dataset = read_dataset(IDEAS, exclude_ids=saved(content))
    assert dataset.set_aside.to_list() == [None, "excluded", None]


@pytest.mark.parametrize(
    ("content", "cause"),
    [("id,withdraw\n1,yes\n2,no\n", "says no"), ("id,idea_id\n1,3\n", "could each hold")],
)
def test_another_column_may_say_which_ideas_go(saved, content, cause):
    with pytest.raises(LlaError, match=cause):
        read_dataset(IDEAS, exclude_ids=saved(content))


@pytest.mark.parametrize("key", ["idea_id", "proposal"])
def test_marks_with_ids_of_their_own_are_asked_about(key):
    marks = pl.DataFrame({"id": [1, 2], key: [3, 1], "mark": [5, 6]})
    with pytest.raises(Question) as asked:
        read_dataset(IDEAS, join=marks)
    assert [choice.value for choice in asked.value.choices] == [key, "id"]
    assert read_dataset(IDEAS, join=marks, on=key).columns["mark"].to_list() == [5, 6, None]


@pytest.mark.parametrize(
    "ideas", [IDEAS, {"Nr": [1, 2, 3], "text": TEXTS}], ids=["beside the ids", "row count"]
)
def test_a_key_that_both_tables_have_is_joined_to_itself(ideas):
    marks = pl.DataFrame({list(ideas)[-3 if "id" in ideas else 0]: [1], "mark": [5]})
    assert read_dataset(ideas, join=marks).columns["mark"].to_list() == [5, None, None]


def test_names_are_no_ids():
    assert read_dataset({"ID": ["Aa Bb", "Cc de Dd", "Ee Ff"], "text": TEXTS}).id_column is None
    assert read_dataset({"ID": ["Idea A", "Idea B", "Idea C"], "text": TEXTS}).id_column == "ID"


@pytest.mark.parametrize(
    "cells", [NAMES, ["I am a nurse in town", "Retired teacher of maths", "Keen on cycling here"]]
)
def test_people_are_not_the_text_for_want_of_another(cells):
    with pytest.raises(Question):
        read_dataset({"Kuka": cells, "age": [30, 40, 50]})


@pytest.mark.parametrize("name", ["Über mich", "Sobre mí", "Officer notes", "Council response"])
def test_biographies_and_replies_give_way_to_short_answers(name):
    dataset = read_dataset({name: TEXTS, "Priority": ["Trees", "Buses", "Bins"]})
    assert dataset.text_columns == ("Priority",)


def test_answers_that_look_like_names_do_not_yield_to_a_place():
    with pytest.raises(Question):
        read_dataset(
            {"What is missing?": ["bike lanes", "tall trees", "late buses"], "Ort": [*"ABC"]}
        )


def test_lower_case_names_are_not_a_body():
    assert read_dataset({"Idea": TEXTS, "Details": NAMES}).text_columns == ("Idea",)


@pytest.mark.parametrize(
    ("titles", "used"),
    [
        (["Head of finance", "Senior nurse", "Clerk"], ("Comment",)),
        (["More trees", "Night buses", "Library"], ("Title", "Comment")),
    ],
)
def test_a_job_title_is_not_a_title(titles, used):
    table = {"Name": NAMES * 7, "Title": titles * 7, "Comment": TEXTS * 7}
    assert read_dataset(table).text_columns == used


def test_a_first_row_of_single_words_is_asked_about(saved):
    path = saved("Trees,North\nBuses,South\nLanes,South\nBins,South\n")
    with pytest.raises(Question, match="header or an idea"):
        read_dataset(path)
    assert read_dataset(path, text="column_1").texts.to_list() == [
        "Trees",
        "Buses",
        "Lanes",
        "Bins",
    ]
    assert read_dataset(path, text="Trees").texts.to_list() == ["Buses", "Lanes", "Bins"]


@pytest.mark.parametrize("name", ["Card number", "Document number", "Kennung", "아이디"])
def test_logins_and_papers_are_no_ids(name):
    assert read_dataset({name: [48213, 10022, 77310], "text": TEXTS}).id_column is None


def test_the_writers_own_record_is_not_the_text():
    table = {"user/description": TEXTS[::-1], "said": TEXTS}
    assert read_dataset(table).text_columns == ("said",)


def test_a_list_of_biographies_is_not_taken_for_its_length(tmp_path):
    path = tmp_path / "export.json"
    people = [{"id": 1, "description": f"I am a {job} in town"} for job in ("nurse", "cook")]
    path.write_text(json.dumps({"Anliegen": [{"id": 1, "x": "Trees"}], "Leute": people}))
    with pytest.raises(Question, match="which of the file's tables"):
        read_dataset(path)


@pytest.mark.parametrize(
    "first", ["Can we have more trees?", "What about a skate park?", "How do I pay?"]
)
def test_a_first_line_that_asks_may_be_an_idea(saved, first):
    path = saved("\n".join([first, *TEXTS]))
    with pytest.raises(Question) as asked:
        read_dataset(path)
    header, idea = (read_dataset(path, text=each.value).texts for each in asked.value.choices)
    assert (header.to_list(), idea.to_list()) == (TEXTS, [first, *TEXTS])


def test_a_question_above_questions_without_their_mark_may_be_an_idea(saved):
    with pytest.raises(Question, match="header or an idea"):
        read_dataset(saved("What is the fee?\nhow do we pay\nWhy so late? It was due in May.\n"))


@pytest.mark.parametrize("first", ["What would you change?", "Any comments?", "¿Qué cambiarías?"])
def test_a_surveys_question_is_a_header(saved, first):
    assert read_dataset(saved("\n".join([first, *TEXTS]))).texts.to_list() == TEXTS


@pytest.mark.parametrize(
    ("cells", "rival"),
    [
        (["Yes", "No", "Yes"], "Your idea"),
        (["Banner one here", "The second banner", "A third banner"], "What should change?"),
    ],
)
def test_a_column_named_text_does_not_win_over_better_answers(cells, rival):
    with pytest.raises(Question) as asked:
        read_dataset({"Text": cells, rival: TEXTS})
    assert [choice.value for choice in asked.value.choices] == ["Text", rival]
    ours = {"text": cells, "rank": [1, 2, 3], "theme": [0, 0, 0], rival: TEXTS}
    assert read_dataset(ours).text_columns == ("text",)
    assert read_dataset({"Text": TEXTS, rival: cells}).text_columns == ("Text",)
