import json
from dataclasses import dataclass

import polars as pl
import pytest

import lla
from lla.analysis import Result
from lla.reporting.masking import masked, masked_texts

PRIVATE = [
    *(
        "jo.bloggs+town@mail.example.co.uk",
        "o'neil@example.org",
        "josé@correo.es",
        "JO@EXAMPLE.ORG",
    ),
    *("jo@ example.org", "jo @example.org", "jo\\@example.org"),
    *("jo at example dot org", "jo{at}example.org", "jo@example dot org"),
    *("jo (at) example (dot) org", "jo&#64;example.org", "jo＠example.jp", "jo @ example.org"),
    *("01632 960123", "+44 (0)1632 960123", "(555) 123-4567", "555.123.4567", "555-1234"),
    *("06 12 34 56 78", "06.12.34.56.78", "612 345 678", "+1-800-555-0199", "030/1234567"),
    *("07700900123", "０９０-１２３４-５６７８", "٠٥٠١٢٣٤٥٦٧", "(+34) 612345678", "0800 100 000"),
]
PUBLIC = [
    *("2025-01-02", "02/01/2025", "2.1.2025", "2025-01-02 14:30", "2016-2019", "2019 2020 2021"),
    *("£290,000", "1.000.000", "1 500 000", "€1234567", "3.1415926", "9.30-17.00", "10000-20000"),
    *("2025-09 (-0.07)", "@council", "5 @ 3.50", "routes 12, 14, 16 and 18", "In 2019. 300 came"),
]


@pytest.mark.parametrize("contact", PRIVATE)
def test_contacts_are_masked(contact):
    text = f"Write to {contact}, please"
    assert masked(text) in ("Write to [e-mail], please", "Write to [phone], please")
    assert masked_texts(pl.Series([text, None])).to_list() == [masked(text), None]


@pytest.mark.parametrize("figure", PUBLIC)
def test_dates_and_sums_stay(figure):
    assert masked(f"It was {figure} then") == f"It was {figure} then"


@pytest.fixture(scope="module")
def export(town_table, tmp_path_factory):
    """The example as a platform would export it, with secrets wherever they can be."""
    number = pl.int_range(pl.len()).cast(pl.String)
    contact = " Ring 01632 960123 today or mail secret.sender@example.org about flood barriers."
    table = town_table.with_columns(
        text=pl.when(pl.col("id") == "7")
        .then(pl.lit("Secretplan zebrafish aquarium on the high street"))
        .when(number.str.ends_with("5"))
        .then(pl.col("text") + contact)
        .otherwise("text"),
        id=pl.col("id").replace({"7": "secret-row", "8": "secret.id@example.org"}),
        author="secret-" + pl.col("author").str.slice(-1),
        secret_address="203.0.113." + number,
    )
    path = tmp_path_factory.mktemp("secret-folder") / "export.csv"
    table.write_csv(path)
    return lla.analyze(
        path, text="text", date="date", author="author", exclude_ids=["secret-row", "secret-typo"]
    )


@dataclass(frozen=True, eq=False, repr=False)
class Careless(Result):
    title = "Careless"
    analysis: lla.Analysis

    def tables(self):
        ideas = self.analysis.ideas
        return {
            "everything": ideas["id", "text", "author", "secret_address", "rank"],
            "renamed": ideas.select("theme", who="author"),
            "texts": ideas.select("text"),
        }

    def summary(self):
        return [f"Read {self.analysis.options.paths[0]}.", "It says “mail secret.sender@exam…”"]


def assert_no_secret(folder):
    page = (folder / "report.html").read_text("utf-8")
    assert 'type="application/json"' in page
    for secret in ("secret", "zebrafish", "203.0.113", "960123", "example.org", "pytest-"):
        assert secret not in page.lower()


def test_no_secret_reaches_the_page(export, town_path, tmp_path, data_of):
    results = [
        Careless(export),
        lla.shortlist(export, 30),
        lla.support(export, "votes_for", "votes_against"),
        lla.compare(export, "district"),
        lla.cross_impact(export, town_path.with_name("events.csv")),
        lla.trends(export),
    ]
    assert_no_secret(lla.report(export, tmp_path, *results, subthemes=True))
    data = data_of(tmp_path)
    assert data["shown"] == ["date", "district"]
    assert any("Ring [phone] today or mail [e-mail]" in text for text in data["columns"]["text"])
    assert "row 8" in data["columns"]["id"]
    assert data["about"]["private_notes"] >= 1
    assert "secret.sender@example.org" in (tmp_path / "ideas.csv").read_text("utf-8")


@dataclass(frozen=True, eq=False, repr=False)
class ByAuthor(Careless):
    def tables(self):
        return {"by_author": self.analysis.ideas.group_by(group="author").len()}

    def summary(self):
        return ["Most ideas came from secret-1."]


def test_a_result_by_author_stays_in_the_csv_files(export, tmp_path):
    assert_no_secret(lla.report(export, tmp_path, ByAuthor(export)))
    assert "secret-1" in (tmp_path / "by_author.csv").read_text("utf-8")


def test_the_author_stays_out_in_any_other_role(tmp_path):
    table = {
        "text": ["More bike lanes", "Safer bike lanes", "Plant trees", "Plant oak trees"],
        "who": ["Secret Ann", "Secret Ann", "Secret Bob", "Secret Bob"],
    }
    analysis = lla.analyze(table, text="text", author="who", within="who", attributes=["who"])
    assert_no_secret(lla.report(analysis, tmp_path, lla.shortlist(analysis, 3)))


def test_show_adds_a_column_but_never_the_author(town, tmp_path, data_of):
    plain = json.dumps(data_of(lla.report(town, tmp_path)))
    assert "votes_for" not in plain
    assert data_of(lla.report(town, tmp_path, show="VOTES_FOR"))["shown"] == ["date", "votes_for"]
    with pytest.raises(lla.LlaError, match="never shows the author"):
        lla.report(town, tmp_path, show=["author"])


def test_a_shown_column_keeps_amounts_and_loses_phone_numbers(tmp_path, data_of):
    table = {
        "text": ["Bike lanes", "Oak trees"],
        "cost": [1234567, 80],
        "tel": [61234567, 69876543],
    }
    columns = data_of(lla.report(lla.analyze(table), tmp_path, show=["cost", "tel"]))["columns"]
    assert sorted(columns["shown_0"]) == ["1234567", "80"]
    assert columns["shown_1"] == ["[phone]", "[phone]"]
