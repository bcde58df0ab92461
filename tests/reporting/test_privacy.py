"""What reaches the page, and what stays in the CSV files."""

import json
from dataclasses import dataclass

import polars as pl
import pytest

import lla
from lla.analysis.result import Result
from lla.reporting.privacy import privacy_for

TEXTS = ["More bike lanes", "Safer bike lanes", "Plant trees", "Plant oak trees"]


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
    return lla.analyze(path, text="text", date="date", author="author", exclude_ids=["secret-row"])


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


@pytest.mark.parametrize("lens", [lla.compare, lla.tone])
def test_authors_given_as_a_group_for_each_row_stay_out(export, lens, tmp_path, data_of):
    result = lens(export, by=export.ideas["author"])
    data = data_of(lla.report(export, tmp_path, result))
    assert "tells the authors apart" in data["sections"][0]["lead"]
    assert "secret-1" not in str(data)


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


@pytest.mark.parametrize(
    ("name", "language", "ids", "readable"),
    [
        ("id", "danish", ["32123451", "32123452", "32123453", "32123454"], True),
        ("id", "english", ["44719021", "91827364", "20250213", "61234567"], True),
        ("id", "english", ["2024-000123", "150-0001", "MAD-2024-12-37094", "0000000123"], True),
        ("who", "spanish", ["934027000", "612345678", "699887766", "915881234"], False),
        ("Mobile", "english", ["61234567", "69876543", "61234568", "69876544"], False),
        ("id", "english", ["202-555-0147", "(202) 555-0148", "07700900123", "a@b.org"], False),
    ],
)
def test_ids_stay_distinct_and_reach_no_person(name, language, ids, readable, tmp_path, data_of):
    table = {name: ids, "text": TEXTS, "up": [90, 2, 50, 3], "down": [1, 80, 50, 3]}
    analysis = lla.analyze(table, id=name, text="text", language=language)
    data = data_of(lla.report(analysis, tmp_path, lla.support(analysis, "up", "down")))
    shown = ids if readable else ["row 1", "row 2", "row 3", "row 4"]
    assert sorted(data["columns"]["id"]) == sorted(shown)
    assert f"(idea {shown[0]})" in " ".join(data["sections"][0]["sentences"])
    assert readable or not any(id in json.dumps(data) for id in ids)


@pytest.mark.parametrize(
    ("groups", "shown"),
    [
        (["1000-1999", "2000-2999"], ["1000-1999", "2000-2999"]),
        (["250-0001", "260-0023"], ["250-0001", "260-0023"]),
        (["202-555-0147", "202-555-0199"], ["[phone 1]", "[phone 2]"]),
        (["al@example.org", "bo@example.org"], ["[e-mail 1]", "[e-mail 2]"]),
    ],
)
def test_each_group_opens_its_own_ideas(groups, shown, town_table, tmp_path, data_of):
    has_bus = pl.col("text").str.contains("(?i)bus|bike|cycl")
    table = town_table.select("text", band=has_bus.replace_strict([True, False], groups))
    analysis = lla.analyze(table, text="text")
    data = data_of(lla.report(analysis, tmp_path, lla.compare(analysis, "band")))
    assert data["facets"] == [{"name": "band", "values": shown}]
    section, columns = data["sections"][0], data["columns"]
    assert [head["name"] for head in section["blocks"][0]["across"]] == shown
    for name, rows in zip(shown, columns["facet_0"], strict=True):
        assert {columns["shown_0"][row] for row in rows} == {name}
    assert shown[0] in " ".join(section["sentences"])
    assert groups == shown or groups[0] not in json.dumps(data)


def test_a_quote_with_slashes_stays_whole(tmp_path, data_of):
    quote = "Reopen the Kiln End /Highcroft/Rookfield loop"
    table = {"text": [quote, *TEXTS], "up": [90, 3, 3, 3, 3], "down": [1, 3, 3, 3, 3]}
    analysis = lla.analyze(table, text="text")
    data = data_of(lla.report(analysis, tmp_path, lla.support(analysis, "up", "down")))
    assert quote in " ".join(data["sections"][0]["sentences"])


@dataclass(frozen=True, eq=False, repr=False)
class Flagged(Careless):
    def tables(self):
        return {"flagged": self.analysis.ideas["id", "flags"].drop_nulls()}

    def summary(self):
        return []


def test_flags_reach_the_analyst_and_not_the_page(town_table, tmp_path, data_of):
    texts = town_table["text"].to_list()
    analysis = lla.analyze([*texts, *(" ".join(texts[at : at + 8]) for at in range(0, 40, 8))])
    data = data_of(lla.report(analysis, tmp_path, Flagged(analysis)))
    assert "pasted together" in (tmp_path / "ideas.csv").read_text("utf-8")
    assert any("pasted together" in note for note in analysis.notes)
    assert "pasted together" not in json.dumps(data)
    assert "flags" not in data["columns"]


def test_a_respondent_id_names_a_row_but_is_not_shown():
    table = {"Respondent ID": ["41", "57", "63"], "text": ["Plant oaks", "Late buses", "Oak lanes"]}
    analysis = lla.analyze(table, exclude_ids="57")
    kept = analysis.ideas["set_aside"].is_null().arg_true()
    assert privacy_for(analysis, (), []).ids(kept).to_list() == ["row 1", "row 3"]


def test_a_description_in_the_page_has_no_contact_and_no_withdrawn_idea(tmp_path, data_of):
    places = ("river", "station", "market", "harbour", "school", "bridge")
    texts = [f"Tel. 765432{n} about night buses to the {each}" for n, each in enumerate(places)]
    texts += [f"Plant oak trees by the {each}" for each in ("abbey", "castle", "mill", "inn")]
    first = lla.analyze(texts, themes=2)
    (quoted,) = first.themes["description"].filter(first.themes["label"].str.contains("oak"))
    (id,) = first.ideas.filter(text=quoted)["id"]
    later = lla.analyze(texts, previous=first, exclude_ids=[id])
    for name, analysis in {"later": later, "edited": lla.edit(later, merge=[0, 1])}.items():
        page = (lla.report(analysis, tmp_path / name) / "report.html").read_text("utf-8")
        assert "76543" not in page
        assert quoted not in page
    shown = [theme["description"] for theme in data_of(tmp_path / "later")["themes"]]
    assert shown[0].startswith("… about night buses")
    assert shown[1].startswith("Plant oak trees")
