"""An answer whose writer said no is not published by accident. All texts are model-written."""

import pytest

import lla
from lla.cli import main

TEXTS = ["Plant more trees in town", "Run the buses at night", "Open the library on Sundays"]


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("May we publish your response?", ["Yes", "No", "yes"]),
        ("Consent to publish", [True, False, True]),
        ("consent", ["I agree", None, "I agree"]),
        ("OK to publish?", [1, 0, 1]),
        ("Can we quote you?", ["Yes, with my name", "No, thanks", "Yes, but not my name"]),
        ("Publishing preference", ["Publish with name", "Do not publish", "Publish response only"]),
        ("Do you want your response kept confidential?", ["No", "Yes", None]),
        ("Do not publish", [None, "x", None]),
        ("Dürfen wir Ihre Antwort veröffentlichen?", ["Ja", "Nein", "Ja"]),
        ("¿Podemos publicar su respuesta?", ["Sí", "No", "Sí"]),
    ],
)
def test_a_refusal_stops_the_run_and_each_choice_goes_on(name, cells):
    table = {"text": TEXTS, name: cells}
    with pytest.raises(lla.Question, match="1 answer may not") as asked:
        lla.analyze(table)
    assert asked.value.option == "where"
    agreed, everyone = (lla.analyze(table, where=each.value) for each in asked.value.choices)
    assert agreed.ideas["set_aside"].to_list() == [None, "filtered out", None]
    assert everyone.idea_count == len(lla.score(agreed, table)) == 3


@pytest.mark.parametrize(
    "name",
    [
        "Do you use public transport?",
        "Should the council publish its spending?",
        "Should planning consent be given?",
        "Have you published a paper?",
        "May we contact you about your response?",
    ],
)
def test_an_ordinary_question_asks_nothing(name):
    assert lla.preview({"text": TEXTS, name: ["Yes", "No", "Yes"]}).problem is None


def test_nothing_is_asked_unless_a_refusal_takes_part():
    table = {"id": [1, 2, 3], "text": TEXTS, "Consent to publish": ["Yes", "No", "Yes"]}
    assert lla.analyze(table, exclude_ids=[2]).idea_count == 2
    assert lla.analyze(table | {"Consent to publish": ["Yes"] * 3}).idea_count == 3
    with pytest.raises(lla.Question):
        lla.analyze(table, where="id<3")


def test_the_command_names_the_whole_filter_and_writes_nothing(tmp_path, capsys):
    name = "We would like to publish your response in full on our website. Do you agree to that?"
    (source := tmp_path / "in.csv").write_text(f"text,{name}\n{TEXTS[0]},Yes\n{TEXTS[1]},No\n")
    assert main(["analyze", str(source), "--out", str(tmp_path / "out")])
    assert f"{name}=Yes" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
