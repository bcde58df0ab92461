"""Which columns are taken for the text and the ids."""

import polars as pl
import pytest

from lla.errors import LlaError
from lla.io.dataset import read_dataset
from lla.io.table import find_column

EXPORTS = {
    "polis": (
        "timestamp,datetime,comment-id,author-id,agrees,disagrees,moderated,comment-body\n"
        "1518501496471,Tue Feb 13 12:58:16 WIB 2018,8,1,4,8,1,Widen the road\n",
        ("comment-body",),
        "comment-id",
    ),
    "all our ideas": (
        "Wikisurvey ID,Idea ID,Idea Text,Wins,Session ID,Info\n11,68,Books at home,18,49,NA\n",
        ("Idea Text",),
        "Idea ID",
    ),
    "decidim": (
        "id;category/id;category/name/en;title/en;body/en;state;reference;answer/en;comments;url\n"
        "4;2;Parks and green space;Trees;Plant oaks;rejected;P-4;The council has no land;3;"
        "https://example.org/4\n",
        ("title/en", "body/en"),
        "id",
    ),
    "consul": (
        "id,title,description,cached_votes_up,comments_count,created_at,summary,video_url\n"
        "4,Trees,<p>Plant oaks</p>,3,1,2024-01-01 10:00,A longer summary of it,\n",
        ("title", "description"),
        "id",
    ),
    "ideascale": (
        "Idea Number,Campaign Name,Title,Details,Author Name,Author Email,Comments,Moderator Note\n"
        "4,Our green town,Trees,Plant oaks,A B,a@example.org,2,We will look at this in spring\n",
        ("Title", "Details"),
        "Idea Number",
    ),
    "qualtrics": (
        "StartDate,Status,IPAddress,ResponseId,UserLanguage,Q1,Q2,Q3\n"
        "Start Date,Response Type,IP Address,Response ID,User Language,Agree?,Why?,Your address\n"
        "2024-01-01 10:00:00,IP Address,192.0.2.1,R_1a2,EN,Strongly agree,We need oaks,1 Elm Road\n"
        "2024-01-02 10:00:00,IP Address,192.0.2.2,R_3b4,EN,Agree,The bus is late,2 Oak Road\n",
        ("Q2",),
        "ResponseId",
    ),
    "google forms": (
        "Timestamp,Email Address,What is your name?,Which do you use?,What would you change?\n"
        '2024/01/31 1:02:03 PM GMT+1,a@example.org,Aa Bb Cc,"Bus, Car, Town bike",Plant more oaks\n'
        '2024/01/31 1:02:04 PM GMT+1,b@example.org,Dd Ee Ff,"Bus, Town bike",Run later buses\n'
        '2024/01/31 1:02:05 PM GMT+1,c@example.org,Gg Hh Ii,"Car, Town bike",Fix the roads\n',
        ("What would you change?",),
        None,
    ),
    "surveymonkey": (
        "Respondent ID,Collector ID,What would you change?\n,,Open-Ended Response\n7,2,Oaks\n",
        ("What would you change?",),
        "Respondent ID",
    ),
    "spanish": (
        "Descripción;Título;Autor\nPlantar robles;Árboles;A B\n",
        ("Título", "Descripción"),
        None,
    ),
    "idea and description": ("Idea,Description\nTrees,Plant oaks\n", ("Idea", "Description"), None),
    "one word": ("user_id,group,wish\n1,a,parks\n2,a,buses\n3,a,trees\n", ("wish",), None),
    "unspaced": (
        "番号,地区,要望\n1,北,自転車専用レーンを増やして\n2,北,夜間バスの運行\n",
        ("要望",),
        None,
    ),
    "links": ("content,wish\nhttps://example.org/a,Plant more oaks\n", ("wish",), None),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_needs_no_options(name, saved):
    content, text_columns, id_column = EXPORTS[name]
    dataset = read_dataset(saved(content))
    assert (dataset.text_columns, dataset.id_column) == (text_columns, id_column)
    assert dataset.set_aside.count() == 0
    assert any(text_columns[0] in note for note in dataset.notes)


def test_each_row_takes_the_language_that_it_has(saved):
    content = (
        "title/ca,title/es,body/ca,body/es\nA,,Roures,\nB,X,Busos,Buses\n,C,,Parques\nD,,Pins,"
    )
    texts = read_dataset(saved(content)).texts.to_list()
    assert texts == ["A\nRoures", "B\nBusos", "C\nParques", "D\nPins"]


def test_several_open_questions_are_listed(saved):
    path = saved(
        "ResponseId,Q1,Q2\nResponse ID,What is good?,What is bad?\n"
        "R_1,The old park,The late bus to the middle of the town on a Sunday\n"
    )
    with pytest.raises(LlaError, match=r"Q1.*What is good.*Q2.*What is bad.*--text"):
        read_dataset(path)
    assert read_dataset(path, text="What is good?").texts.to_list() == ["The old park"]
    assert read_dataset(path, text=["q1", "Q2"]).texts[0].startswith("The old park\nThe late")


def test_a_closing_remark_does_not_win_over_the_question():
    table = {"What would you change?": ["Plant more oaks"], "Comments": ["Thanks for asking"]}
    with pytest.raises(LlaError, match="Several columns"):
        read_dataset(table)


def test_the_guess_does_not_depend_on_the_order_of_rows():
    wishes = [None] * 3000 + [f"Plant oak number {i}" for i in range(3000)]
    frame = pl.DataFrame({"wish": wishes, "mood": ["Neither glad nor sad"] * 6000})
    assert (
        read_dataset(frame).text_columns == read_dataset(frame.reverse()).text_columns == ("wish",)
    )


def test_only_the_id_and_a_lone_text_column_leave_the_other_columns():
    table = {"id": [1], "text": ["Oaks"], "rank": [3]}
    assert read_dataset(table).columns.schema == {"rank": pl.Int64}
    assert read_dataset(table | {"title": ["Trees"]}).columns.columns == ["text", "rank", "title"]


def test_a_table_without_text():
    table = {"id": [1, 2], "colour": ["red", "blue"], "size": ["big", "small"]}
    assert read_dataset(table, text_optional=True).texts.to_list() == ["", ""]
    with pytest.raises(LlaError, match=r"no text.*'votes'.*--text"):
        read_dataset({"id": [1], "votes": [2]})


def test_ids_survive(saved):
    ids = ["007", "1234567890123456789", "1234567890123456788", "7"]
    assert (
        read_dataset(saved("ID,text\n" + "".join(f"{i},Oaks\n" for i in ids))).ids.to_list() == ids
    )
    assert read_dataset({"id": [1.0, 2.0], "text": ["a", "b"]}).ids.to_list() == ["1", "2"]


@pytest.mark.parametrize(("ids", "fault"), [(["a", "b", "a"], "'a'"), (["a", " ", "b"], "row 2")])
def test_faulty_ids_are_refused_if_named_and_reported_if_guessed(ids, fault):
    table = {"id": ids, "text": ["Oaks"] * 3}
    with pytest.raises(LlaError, match=fault):
        read_dataset(table, id="id")
    dataset = read_dataset(table)
    assert dataset.ids.n_unique() == 3
    assert dataset.ids[ids.index("b")] == "b"
    assert dataset.columns["id"].to_list() == ids
    assert any(fault in note for note in dataset.notes)


def test_find_column_prefers_the_exact_name_and_never_picks_between_two():
    assert find_column(["Votes", "votes"], "votes") == "votes"
    assert find_column(["Votes for", "text"], " VOTES_FOR") == "Votes for"
    with pytest.raises(LlaError, match="'Votes', 'votes'"):
        find_column(["Votes", "votes"], "VOTES")
