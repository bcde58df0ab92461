"""Which numbers the page leaves readable."""

import pytest

import lla
from lla.reporting.masking import masked, regions_of
from lla.reporting.privacy import privacy_for

ENGLISH = regions_of(["english"])


@pytest.mark.parametrize(
    "text", ["invoice 2024001234", "routes 201 202 203", "pages 234-1250", "on 01.02.2024 1030"]
)
def test_references_stay(text):
    assert masked(text, ENGLISH) == text


@pytest.mark.parametrize(
    ("before", "number"),
    [("my number is", "7946 0958"), ("in case", "2025550147"), ("ticket", "020 7946 0958")],
)
def test_phones_after_such_words_go(before, number):
    assert masked(f"{before} {number}", ENGLISH) == f"{before} [phone]"


def test_a_long_line_of_figures_loses_only_a_dialled_number():
    figures = " ".join(map(str, range(200, 400)))
    assert masked(f"{figures} 020 7946 0958", ENGLISH) == f"{figures} [phone]"


def test_a_long_list_of_phones_is_masked():
    assert masked("202 555 0147\n" * 60, ENGLISH) == "[phone]\n" * 60


def test_a_respondent_id_names_a_row_but_is_not_shown():
    table = {"Respondent ID": ["41", "57", "63"], "text": ["Plant oaks", "Late buses", "Oak lanes"]}
    analysis = lla.analyze(table, exclude_ids="57")
    kept = analysis.ideas["set_aside"].is_null().arg_true()
    assert privacy_for(analysis, (), []).ids(kept).to_list() == ["row 1", "row 3"]
