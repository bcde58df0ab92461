import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lla
from lla.errors import LlaError
from lla.io.dataset import read_dataset

GAPPED = "id,text\n3,Trees\n1,Secret\n2,Buses\n,Paper form\n"
TEXTS = ["Plant oaks", "Later buses", "Fix the bridge"]


def excluded(dataset):
    return dataset.texts.filter(dataset.set_aside == "excluded").to_list()


def as_file(*rows):
    file = io.StringIO()
    csv.writer(file).writerows(rows)
    return io.StringIO(file.getvalue())


SPELLINGS = ["{}", "{}", "{}", " {} ", "0{}", "00{}", "{}.0", "{}.00", "#{}", "a{}", "A{}", ""]
messy = st.builds(str.format, st.sampled_from([*SPELLINGS, "{0},{0}"]), st.integers(0, 5))


def reached(cells, named):
    """The rows that a person would say that an id names: 12.0 is how pandas writes 12."""
    cells, named = [cell.strip() for cell in cells], named.strip()
    rows = [row for row, cell in enumerate(cells) if cell and cell == named]
    whole = named.removesuffix(".0")
    return rows or [r for r, cell in enumerate(cells) if cell and cell.removesuffix(".0") == whole]


@settings(max_examples=200)
@given(
    st.lists(messy, min_size=2, max_size=7).filter(lambda cells: any(cells)),
    messy.filter(bool),
    st.sampled_from(["id", "Idea ID", "comment-id"]),
    st.data(),
)
def test_no_messy_id_sends_an_exclusion_or_a_join_to_another_row(cells, stranger, header, data):
    named = data.draw(st.sampled_from([stranger, *filter(None, cells)]))
    texts = [f"Plant oaks in street {'abcdefg'[row]}" for row in range(len(cells))]
    rows = [(header, "text"), *zip(cells, texts, strict=True)]
    right = reached(cells, named)
    plain = [cell.strip() for cell in cells].count(named.strip()) == 1
    if "," in named and not right:
        right = reached(cells, named.partition(",")[0])
    for option in ({"exclude_ids": [named]}, {"join": {"id": [named], "mark": ["x"]}}):
        try:
            dataset = read_dataset(as_file(*rows), **option)
        except LlaError:
            assert not plain
            continue
        hit = dataset.columns["mark"] if "join" in option else dataset.set_aside
        assert hit.is_not_null().arg_true().to_list() == right
        assert len(right) == 1
        assert dataset.ids.n_unique() == len(cells)


@pytest.mark.parametrize("option", [{"exclude_ids": "1.0"}, {"join": {"id": ["1.0"], "m": ["x"]}}])
def test_a_repeated_id_never_reaches_its_other_spelling(option):
    with pytest.raises(LlaError, match=r"no idea '1\.0'"):
        read_dataset({"id": ["1.0", "1.0", "1"], "text": TEXTS}, **option)


def test_one_blank_id_changes_no_other(saved):
    marks = saved("id,mark\n1,a\n2,b\n3,c\n", "marks.csv")
    dataset = read_dataset(saved(GAPPED), exclude_ids="1", join=marks)
    assert excluded(dataset) == ["Secret"]
    assert dataset.columns["mark"].to_list() == ["c", "a", "b", None]


def test_new_ids_do_not_depend_on_the_order_of_rows():
    table = {"id": ["7", "7", None, "1"], "text": [*TEXTS, "Lanes"]}
    backwards = {name: cells[::-1] for name, cells in table.items()}
    ids = read_dataset(table).ids.to_list()
    assert read_dataset(backwards).ids.to_list() == ids[::-1]
    assert excluded(read_dataset(backwards, exclude_ids=ids[1])) == ["Later buses"]
    with pytest.raises(LlaError, match=ids[0]):
        read_dataset(table, exclude_ids="7")


@pytest.mark.parametrize("named", ["2 3", "2;3", "7", "2,77", 77])
def test_an_id_that_matches_nothing_stops_the_run(named):
    with pytest.raises(LlaError, match="no idea"):
        read_dataset({"id": ["0007", "2", "3"], "text": TEXTS}, exclude_ids=named)


@pytest.mark.parametrize("name", ["out.txt", "out.csv"])
@pytest.mark.parametrize("content", ["3,asked to withdraw,2", "3,2\n1,2\n", "R77\n3\n", "77\n3"])
def test_a_doubtful_file_of_ids_stops_the_run(content, name, saved):
    with pytest.raises(LlaError, match=r"no idea|No column"):
        read_dataset(saved(GAPPED), exclude_ids=saved(content, name))


@pytest.mark.parametrize("content", ["withdrawn\n1\n", "id,why,count\n1,asked,2\n"])
def test_a_file_of_ids_gives_only_its_ids(content, saved):
    listed = saved(content, "out.csv")
    assert excluded(read_dataset(saved(GAPPED), exclude_ids=listed)) == ["Secret"]
    both = read_dataset(saved(GAPPED), exclude_ids=[str(listed), "2"])
    assert excluded(both) == ["Secret", "Buses"]


def test_a_join_stops_at_ids_that_lost_their_zeros():
    ideas = {"id": ["007", "120", "121"], "text": TEXTS}
    with pytest.raises(LlaError, match=r"'7'.*'007'"):
        read_dataset(ideas, join={"id": [7, 120], "mark": [1, 2]})


def test_a_join_by_row_number_stops_if_the_rows_have_moved():
    marks = {"id": [1, 2, 3], "text": TEXTS, "mark": [5, 6, 7]}
    assert read_dataset(TEXTS, join=marks).columns["mark"].to_list() == [5, 6, 7]
    with pytest.raises(LlaError, match="another idea's"):
        read_dataset(TEXTS[::-1], join=marks)


@pytest.mark.parametrize(
    "name",
    [
        "Employee ID",
        "Patient ID",
        "student_id",
        "Mitarbeiter-ID",
        "ID del alumno",
        "社員ID",
        "Phone",
    ],
)
def test_a_persons_number_is_no_id(name):
    table = {name: ["E3", "E1", "E2"], "Comment": TEXTS}
    dataset = read_dataset(table)
    assert (dataset.ids.to_list(), dataset.id_column) == (["1", "2", "3"], None)
    assert read_dataset(table, id=name).ids.to_list() == ["E3", "E1", "E2"]


@pytest.mark.parametrize("form", ["p{}@example.org", "+44 7700 90012{}"])
def test_contact_details_are_no_ids(form):
    assert read_dataset({"id": [*map(form.format, "123")], "text": TEXTS}).id_column is None


@pytest.mark.parametrize("name", ["Employee ID", "Respondent ID"])
def test_the_author_is_never_the_id(name):
    ideas = lla.analyze({name: ["E3", "E1", "E2"], "Comment": TEXTS}, author=name).ideas
    assert ideas["id", name].rows() == [("1", "E3"), ("2", "E1"), ("3", "E2")]


@pytest.mark.parametrize("name", ["Nr.", "Ref", "番号", "Ticket ID", "ID de la propuesta"])
def test_ids_are_known_by_other_names(name):
    assert excluded(read_dataset({name: [3, 1, 2], "text": TEXTS}, exclude_ids=1)) == [TEXTS[1]]


@pytest.mark.parametrize("name", ["Pitch ID", "Sorszám"])
@pytest.mark.parametrize("option", [{"exclude_ids": 1}, {"join": {"id": [1], "mark": [5]}}])
def test_a_number_that_could_name_two_rows_is_a_question(name, option):
    table = {name: [3, 1, 2], "text": TEXTS}
    with pytest.raises(lla.Question) as asked:
        read_dataset(table, **option)
    assert (asked.value.option, [c.value for c in asked.value.choices]) == ("id", [name, "row"])
    assert excluded(read_dataset(table, id="row", exclude_ids=1)) == [TEXTS[0]]


def test_two_id_columns_are_a_question_unless_one_repeats():
    table = {"Idea ID": [1, 2, 3], "Comment ID": [3, 1, 2], "text": TEXTS}
    with pytest.raises(lla.Question, match="Comment ID"):
        read_dataset(table)
    assert read_dataset(table | {"Idea ID": [1, 1, 1]}).id_column == "Comment ID"


def test_a_dirty_cell_is_named_as_no_number():
    with pytest.raises(LlaError, match=r"'lots'.*number"):
        read_dataset({"score": ["5", "1500", "lots"], "text": TEXTS}, where="score>1000")


@pytest.mark.parametrize("name", ["Entry", "Proposal", "Folio"])
@pytest.mark.parametrize("step", [1, -1])
def test_ids_under_any_name_are_not_mistaken_for_row_numbers(name, step):
    columns = [(name, [3, 1, 2]), ("text", ["Trees", "Secret", "Buses"])][::step]
    with pytest.raises(lla.Question, match=name):
        read_dataset(dict(columns), exclude_ids=1)


@pytest.mark.parametrize("name", ["Likes", "Number of votes", "Amount paid", "age"])
def test_counts_that_all_differ_are_not_mistaken_for_ids(name):
    dataset = read_dataset({"text": ["Trees", "Secret", "Buses"], name: [2, 9, 4]}, exclude_ids=2)
    assert dataset.set_aside.to_list() == [None, "excluded", None]


def test_a_hash_sign_after_a_name_marks_the_ids():
    dataset = read_dataset({"Idea #": [2, 1], "text": ["Trees", "Secret"]}, exclude_ids=1)
    assert dataset.set_aside.to_list() == [None, "excluded"]


@pytest.mark.parametrize(
    "read",
    [
        lambda analysis, path: lla.learn(analysis, path),
        lambda analysis, path: lla.select(analysis, budget=9, cost=path),
        lambda analysis, path: lla.code(analysis, {"Green": "oaks"}, known=path),
    ],
    ids=["marks", "costs", "known"],
)
def test_a_side_table_is_refused_if_it_numbers_its_own_rows_or_is_no_unicode(read, saved):
    analysis = lla.analyze(TEXTS)
    table = "id,idea_id,judge,mark,cost,code\n1,3,Zoë,9,5,Green\n2,1,Zoë,2,7,Green\n"
    with pytest.raises(LlaError, match="'id', 'idea_id' could each hold the ids"):
        read(analysis, saved(table))
    with pytest.raises(LlaError, match=r'calls "CSV UTF-8"\.$'):
        read(analysis, saved(table.encode("cp1252")))


def test_a_criterion_named_idea_is_no_id(saved):
    marks = saved("id,judge,idea\n1,a,3\n2,a,1\n")
    assert lla.learn(lla.analyze(TEXTS), marks, criteria="idea").marks["mark"].to_list() == [3, 1]
