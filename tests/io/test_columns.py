"""Choosing the table and its columns. All texts are model-written."""

import datetime as dt
import json
import pickle

import polars as pl
import pytest
import xlsxwriter

import lla
from lla.errors import LlaError
from lla.io.dataset import read_dataset
from lla.io.table import find_column
from lla.io.values import as_dates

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


IDEAS = ["Plant more oaks", "Run the buses at night", "Fix the roads", "Open the pool earlier"]
NAMES = ["Aa Bb", "Cc Dd", "Ee van Ff", "Gg Hh"]
PROSE = [f"I have lived by the {place} all my life" for place in ("sea", "mill", "park", "lake")]
DETAILS = {
    "english": "{name}, {n} High Street, Oldtown OT1 4AB, a{n}@example.org",
    "no commas": "{name} {n} High Street Oldtown",
    "lines": "{name}\n{n} Elm Road\nOldtown",
    "lower case": "aa bb, {n} high street, oldtown",
    "french": "{name}, {n} rue de la Paix, 75002 Paris",
    "german": "{name}, Hauptstraße {n}, 10115 Berlin",
    "russian": "Аа Бб, ул. Мира, д. {n}, Москва",
    "arabic": "اسم الشخص، {n} شارع النيل، القاهرة",
    "japanese": "山田某 東京都新宿区西新宿{n}-2-3",
    "chinese": "王某 北京市朝阳区建国路{n}号",
    "sentence": "You can write to me at a{n}@example.org or ring in the evening",
    "names": "{name}",
}


def details(kind):
    return [DETAILS[kind].format(name=name, n=n) for n, name in enumerate(NAMES, 11)]


def question(source, **options):
    with pytest.raises(lla.Question) as caught:
        read_dataset(source, **options)
    assert "\n" not in str(caught.value)
    return caught.value


def values(asked):
    return [choice.value for choice in asked.choices]


def test_a_question_carries_its_choices_through_a_file_name_and_a_pickle(saved):
    content = "Good?,Bad?\n" + "".join(f"{a},{b}\n" for a, b in zip(IDEAS, PROSE, strict=True))
    paths = [saved(content, "a.csv"), saved(content, "b.csv")]
    asked = pickle.loads(pickle.dumps(question(paths)))
    assert str(asked).startswith("a.csv: ") and "such as 'Open the pool earlier'" in str(asked)
    assert (asked.option, asked.multiple, values(asked)) == ("text", True, ["Good?", "Bad?"])
    assert asked.choices[0].sample == "Open the pool earlier"
    answered = read_dataset(paths[0], **{asked.option: asked.choices[0].value})
    assert answered.texts.to_list() == IDEAS


@pytest.mark.parametrize("kind", DETAILS)
@pytest.mark.parametrize("label", ["Your details", "Details", "Tiedot"])
@pytest.mark.parametrize("asked", ["What would you improve?", "Idea", "Anliegen"])
def test_contact_details_are_not_the_text(kind, label, asked):
    assert read_dataset({asked: IDEAS, label: details(kind)}).texts.to_list() == IDEAS


@pytest.mark.parametrize(
    "column",
    [
        {"Details": details("english")},
        {"Wer": NAMES},
        {"bio": PROSE},
        {"Tell us about yourself": PROSE},
        {"Moderator note": PROSE},
        {"region": ["North"] * 3 + ["South"]},
    ],
    ids=lambda column: next(iter(column)),
)
def test_the_least_bad_column_is_not_taken(column):
    assert values(question({"id": [1, 2, 3, 4]} | column)) == list(column)


@pytest.mark.parametrize(
    "table",
    [
        {"What would you improve?": IDEAS, "Description": PROSE},
        {"Toive": IDEAS, "Kuka": [f"{line}, and {line}" for line in PROSE]},
        {"One word for the town?": ["calm", "dull", "green", "wet"], "Kuka": PROSE},
        {"Title": IDEAS, "Anliegen": PROSE},
    ],
)
def test_two_likely_columns_get_a_question(table):
    assert sorted(values(question(table))) == sorted(table)


@pytest.mark.parametrize(
    "title",
    [
        "Comment from {}",
        "Comment submitted by {}",
        "Stellungnahme von {}",
        "Comentario de {}",
        "{} wrote",
        "{}さんのコメント",
        "{}",
    ],
)
@pytest.mark.parametrize("body", ["Comment", "text"])
def test_a_title_that_names_the_writer_is_left_out(title, body):
    table = {"Title": [title.format(name) for name in NAMES], body: IDEAS}
    assert read_dataset(table).texts.to_list() == IDEAS


@pytest.mark.parametrize(
    "titles",
    [
        ["More Oaks", "Night Buses", "Better Roads", "Early Pool"],
        ["Trees in Elm Road", "A bus to Old Town", "Potholes", "Swimming at 6"],
    ],
)
def test_a_real_title_is_kept(titles):
    assert read_dataset({"Title": titles, "Comment": IDEAS}).text_columns == ("Title", "Comment")


def test_single_words_need_a_question_if_they_may_be_first_names():
    words = [f"A{letter}" for letter in "abcdefghijklmnop"]
    assert values(question({"id": range(16), "Etunimi": words})) == ["Etunimi"]
    assert read_dataset({"id": range(16), "In a word, why?": words}).texts.to_list() == words


@pytest.mark.parametrize(
    "value",
    [[{f"key{n}": "Oaks"} for n in range(3000)], {f"key{n}": ["Oaks"] * n for n in range(300)}],
    ids=["fields", "lists"],
)
def test_json_without_common_fields_is_refused(value, saved):
    with pytest.raises(lla.LlaError, match="limit"):
        read_dataset(saved(json.dumps(value), "a.json"))


def test_ideas_that_give_a_number_are_still_ideas():
    ideas = [f"{idea} and ring me on 020 7946 001{n}" for n, idea in enumerate(IDEAS)]
    for name in ("Comment", "Description", "What would you improve?"):
        assert read_dataset({"id": [1, 2, 3, 4], name: ideas}).texts.to_list() == ideas


def workbook(path, sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, columns in sheets.items():
            sheet = book.add_worksheet(name)
            for place, (header, cells) in enumerate(columns.items()):
                sheet.write_column(0, place, [header, *cells])
    return path


OURS = {"id": [1, 2, 3, 4], "What would you improve?": IDEAS}
LOG = {"id": list(range(8)), "Comment": [*PROSE, *(f"{line} too" for line in PROSE)]}


@pytest.mark.parametrize(
    "sheets",
    [
        {"Moderator log": LOG, "Sheet1": OURS},
        {"Merkinnät": LOG, "Ideas": OURS},
        {"Sheet1": OURS, "Sheet2": {"name": NAMES * 2, "bio": LOG["Comment"]}},
        {"Sheet1": {"district": ["North", "South"], "count": [3, 1]}, "Sheet2": OURS},
        {"Read me": {"Exported for the town hall": []}, "Sheet1": OURS},
    ],
)
def test_the_only_sheet_of_ideas_is_taken(sheets, tmp_path):
    assert read_dataset(workbook(tmp_path / "a.xlsx", sheets)).texts.to_list() == IDEAS


def test_two_sheets_of_text_get_a_question(tmp_path):
    path = workbook(tmp_path / "a.xlsx", {"Toiveet": OURS, "Merkinnät": LOG})
    asked = question(path)
    assert (asked.option, values(asked)) == ("sheet", ["Toiveet", "Merkinnät"])
    assert asked.choices[0].sample in IDEAS
    assert read_dataset(path, sheet="Toiveet").texts.to_list() == IDEAS
    assert read_dataset(path, text="What would you improve?").texts.to_list() == IDEAS


RECORDS = [{"id": n, "text": idea} for n, idea in enumerate(IDEAS)]
USERS = [{"id": n, "description": line} for n, line in enumerate(LOG["Comment"])]


@pytest.mark.parametrize(
    "value",
    [
        {"ideas": RECORDS, "users": USERS},
        {"data": {"items": RECORDS, "users": USERS}},
        {"ideas": IDEAS, "jäsenet": USERS},
        {"ideas": {str(n): {"text": idea} for n, idea in enumerate(IDEAS)}, "users": USERS},
        {"ideas": [record | {"comments": USERS} for record in RECORDS]},
        [record | {"tags": ["green", "town"]} for record in RECORDS],
        {"data": {"proposals": {"edges": [{"node": {"title": idea}} for idea in IDEAS]}}},
    ],
)
def test_the_only_json_list_of_ideas_is_taken(value, saved):
    assert read_dataset(saved(json.dumps(value), "a.json")).texts.to_list() == IDEAS


def test_two_json_lists_of_text_get_a_question(saved):
    path = saved(json.dumps({"toiveet": RECORDS, "jäsenet": USERS}), "a.json")
    assert values(question(path)) == ["toiveet", "jäsenet"]
    dataset = read_dataset(path, sheet="toiveet")
    assert dataset.texts.to_list() == IDEAS
    assert not any("no effect" in note for note in dataset.notes)
    assert values(question(path, sheet="ideas")) == ["toiveet", "jäsenet"]


@pytest.mark.parametrize("wrap", [lambda idea: idea, lambda idea: {"value": idea}])
def test_answers_in_nested_lists_get_a_question(wrap, saved):
    answers = [list(map(wrap, IDEAS[:3])), [], [wrap(IDEAS[3])]]
    areas = ["North side of town", "Middle of the town", "South side of town"]
    value = [{"area": area, "answers": own} for area, own in zip(areas, answers, strict=True)]
    path = saved(json.dumps(value), "a.json")
    asked = question(path)
    assert (asked.option, values(asked)) == ("sheet", ["top level", "answers"])
    dataset = read_dataset(path, sheet="answers")
    assert dataset.texts.to_list() == IDEAS
    assert dataset.columns["parent/area"].to_list() == [areas[0]] * 3 + [areas[2]]


@pytest.mark.parametrize(
    ("header", "second"),
    [
        ("Respondent ID,Collector ID,Start Date,End Date,Agree?,Why?", ",,,,Response,"),
        ("Respondent ID,Collector ID,Start Date,End Date,Agree?,Why?", ",,,,Parks,Your answer"),
        ("ID de encuestado,ID de recopilador,Inicio,Fin,¿Sí?,¿Por qué?", ",,,,Respuesta,Abierta"),
    ],
)
def test_surveymonkeys_second_header_is_no_idea(header, second, saved):
    rows = [f"1{n},9,2024-01-31,2024-01-31,Yes,{idea}" for n, idea in enumerate(IDEAS)]
    assert read_dataset(saved("\n".join([header, second, *rows]))).texts.to_list() == IDEAS


def test_the_box_for_other_is_no_rival(saved):
    content = (
        "Respondent ID,How do you travel?,,What would you change?\n"
        ",Bus,Other (please specify),Open-Ended Response\n"
        "1,Bus,,Plant more oaks\n2,,On my old horse,Fix the roads\n"
    )
    assert read_dataset(saved(content)).text_columns == ("What would you change?",)


@pytest.mark.parametrize(
    ("first", "others"),
    [
        (IDEAS[0], ["North", "South", "East", "South"]),
        (IDEAS[0], NAMES),
        ("Longer opening time", ["North", "South", "East", "South"]),
        ("Oaks", ["A1", "A2", "A3", "A4"]),
    ],
)
def test_two_columns_without_a_header_keep_the_first_idea(first, others, saved):
    ideas = [first, *IDEAS[1:]]
    lines = "".join(f"{other},{idea}\n" for other, idea in zip(others, ideas, strict=True))
    assert read_dataset(saved(lines)).texts.to_list() == ideas


@pytest.mark.parametrize("header", ["Ort,Anliegen", "Area,Describe one change for the town"])
def test_an_unknown_header_is_no_idea(header, saved):
    lines = "".join(f"North,{idea}\n" for idea in IDEAS)
    assert read_dataset(saved(f"{header}\n{lines}")).texts.to_list() == IDEAS


def test_qualtrics_times_are_in_the_zone_of_the_export(saved):
    content = (
        "StartDate,ResponseId,Q1\nStart Date,Response ID,Why?\n"
        '"{""ImportId"":""startDate"",""timeZone"":""America/Denver""}",'
        '"{""ImportId"":""_recordId""}","{""ImportId"":""QID1_TEXT""}"\n'
        "2024-01-31 20:00:00,R_1,Plant more oaks\n2024-07-01 10:00:00,R_2,Fix the roads\n"
    )
    moments = as_dates(read_dataset(saved(content)).columns["StartDate"])
    assert moments.to_list() == [dt.datetime(2024, 2, 1, 3), dt.datetime(2024, 7, 1, 16)]


@pytest.mark.parametrize(
    "statuses",
    [["IP Address", "Survey Preview", "Survey Test", "Spam"], [0, 1, 2, 8]],
    ids=["labels", "codes"],
)
def test_qualtrics_previews_tests_and_spam_are_set_aside(statuses):
    table = {"StartDate": ["2024-01-31"] * 4, "Status": statuses, "Q1": IDEAS}
    table["ResponseId"] = ["R_1", "R_2", "R_3", "R_4"]
    assert read_dataset(table).set_aside.to_list() == [None, *["test or spam"] * 3]
    assert read_dataset(table, where="Status!=Imported").set_aside.count() == 0


def test_a_retired_proposal_is_set_aside_and_another_status_is_not():
    table = {"title": IDEAS, "retired_at": ["", "31/01/2024", None, ""], "status": [0, 1, 2, 8]}
    assert read_dataset(table).set_aside.to_list() == [None, "retired by author", None, None]


@pytest.mark.parametrize(
    ("column", "usual", "marked", "why"),
    [
        ("state", "rejected", "Withdrawn", "retired by author"),
        ("withdrawn", "no", "yes", "retired by author"),
        ("deleted_at", "0000-00-00 00:00:00", "2024-01-31", "rejected by moderator"),
        ("deleted_at", "9999-12-31 23:59:59", "2024-01-31", "rejected by moderator"),
        ("hidden_on", "01/01/1970", "31/01/2024", "rejected by moderator"),
        ("isHidden", "0", "1", "rejected by moderator"),
        ("is_spam", False, True, "test or spam"),
        ("spam", "0.0125", "1", "test or spam"),
    ],
)
def test_a_row_that_its_platform_flags_is_set_aside(column, usual, marked, why):
    table = {"title": IDEAS, column: [usual, marked, usual, usual]}
    assert read_dataset(table).set_aside.to_list() == [None, why, None, None]


def test_a_count_of_one_is_no_raised_flag():
    assert read_dataset({"title": IDEAS, "spam": [0, 1, 4, 0]}).set_aside.count() == 0


def test_qualtrics_wording_and_previews_are_known_in_any_language(saved):
    content = (
        "StartDate,Status,ResponseId,DistributionChannel,Q1\n"
        "Startdatum,Antworttyp,Antwort-ID,Verteilungskanal,Ihr Anliegen\n"
        "2024-03-01,IP-Adresse,R_a,anonymous,Mehr Bäume am Markt\n"
        "2024-03-02,Umfragevorschau,R_b,preview,Das ist nur ein Versuch\n"
    )
    dataset = read_dataset(saved(content))
    assert [*zip(dataset.ids, dataset.set_aside, strict=True)] == [
        ("R_a", None),
        ("R_b", "test or spam"),
    ]


@pytest.mark.parametrize(
    ("top", "first"),
    [
        ("Q1,Q2\nHow often?,What would you change?", "Later buses"),
        ("Q1,Q2\nOften,Why not plant oaks?", "Why not plant oaks?"),
        ("StartDate,Q2\nsoon,Plant oaks", "Plant oaks"),
    ],
)
def test_a_row_of_questions_is_skipped_and_an_answer_is_not(top, first, saved):
    assert read_dataset(saved(f"{top}\nNever,Later buses\n"), text="Q2").texts[0] == first


def test_the_text_columns_of_platforms():
    decidim = {"title/fi": ["Puut", None], "body/fi": ["Lisää", None]}
    decidim |= {"title/fi-plain": [None, "Bussit"], "body/fi-plain": [None, "Yöllä"]}
    assert read_dataset(decidim).texts.to_list() == ["Puut\nLisää", "Bussit\nYöllä"]
    consul = read_dataset({"node/id": [7], "node/title": ["Trees"], "node/description": ["Oaks"]})
    assert (consul.ids[0], consul.texts[0]) == ("7", "Trees\nOaks")
    solution = "Describe your solution to the problem"
    ideascale = read_dataset({"Title": IDEAS, "Details": PROSE, solution: PROSE[::-1]})
    assert ideascale.text_columns == ("Title", "Details")
    assert any(solution in note and "not used" in note for note in ideascale.notes)


def test_an_html_column_becomes_paragraphs():
    bodies = [
        "<p><strong>Plant</strong>\noaks&nbsp;now</p>\r\n<ul><li>Caf&eacute;s</li></ul>",
        '<p>Type &lt;b&gt; <a href="https://example.org">here</a><br>x < y</p>',
        "One\nTwo",
    ]
    assert read_dataset({"title": ["A", "B", "C"], "body": bodies}).texts.to_list() == [
        "A\nPlant oaks\xa0now\nCafés",
        "B\nType <b> here\nx < y",
        "C\nOne\nTwo",
    ]


def test_a_tag_typed_in_a_plain_column_stays():
    texts = [*IDEAS, "<p>Use <b> &amp; less</p>"]
    assert read_dataset(texts).texts.to_list() == texts


def test_yes_and_no_are_the_text_only_if_nothing_else_could_be():
    table = {"id": [1, 2, 3, 4], "Do you support the plan?": ["Yes", "No", "yes", "No"]}
    assert read_dataset(table).texts.to_list() == ["Yes", "No", "yes", "No"]
    with pytest.raises(LlaError, match="no text in 'comment'"):
        read_dataset(table | {"comment": [""] * 4})
