import pytest
import xlsxwriter

import lla

FRENCH = "Nr;Idée\n1;Un café près de la gare pour les élèves\n2;Plus d’arbres à côté de l’école\n"


def test_the_guesses_are_those_of_the_analysis(town_path, town):
    found = lla.preview(town_path)
    assert (found.text, found.id, found.problem) == (town.options.text, town.options.id, None)
    assert found.languages == ("english",)
    assert found.table.shape == (388, 9)


def test_an_encoding_is_asked_for_with_samples_that_differ(tmp_path):
    (path := tmp_path / "excel.csv").write_bytes(FRENCH.encode("cp1252"))
    question = lla.preview(path).problem
    samples = {choice.value: choice.sample for choice in question.choices}
    assert question.option == "encoding"
    assert list(samples.values()).count(samples["cp1252"]) == 1
    found = lla.preview(path, encoding="cp1252")
    assert (found.text, found.languages, found.problem) == (("Idée",), ("french",), None)


def test_the_rows_come_with_a_question_about_them():
    table = {
        "What is good?": ["The parks are kept very well", "Our buses run on time"],
        "What is bad?": ["Too much litter in the street", "The rents are far too high"],
    }
    found = lla.preview(table)
    assert (found.problem.option, found.text, len(found.table)) == ("text", (), 2)


def test_dates_in_doubt_are_a_question():
    table = {"text": ["Plant more trees", "Run more buses"], "day": ["01/02/2025", "03/04/2025"]}
    assert lla.preview(table, date="day").problem.option == "date_order"
    assert lla.preview(table, date="day", date_order="dmy").problem is None


@pytest.mark.parametrize(("asked", "read"), [(None, "Ideas"), ("Read me", "Read me")])
def test_a_workbook_names_all_its_sheets(tmp_path, asked, read):
    with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
        book.add_worksheet("Read me").write_column(0, 0, ["About", "Exported in May"])
        book.add_worksheet("Ideas").write_column(0, 0, ["text", "Plant more trees", "More buses"])
    found = lla.preview(path, sheet=asked)
    assert (found.sheets, found.sheet) == (("Read me", "Ideas"), read)


def test_a_file_that_cannot_be_read_is_a_problem_and_no_exception(tmp_path):
    assert "no such file" in str(lla.preview(tmp_path / "gone.csv").problem)
