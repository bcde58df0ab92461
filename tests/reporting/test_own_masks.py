"""Words and names that the analyst masks."""

import json
import unicodedata
import zipfile

import polars as pl
import pytest

import lla
from lla.cli import main
from lla.reporting.masking import Words, inflected, masked, masked_texts
from lla.text.vocabulary import Preprocessor


@pytest.mark.parametrize(
    ("term", "text", "shown"),
    [
        ("Ann", "Ann, ANN's annual plan, ann85", "[masked], [masked]'s annual plan, [masked]85"),
        ("Jose Pena", "José\nPeña and Josefa Peña", "[masked] and Josefa Peña"),
        ("Peña", unicodedata.normalize("NFD", "Señor Peña."), "Sen\u0303or [masked]."),
        ("Jo Smith", "Smith, Jo; Jo A. Smith; J. Smith", "[masked]; [masked]; [masked]"),
        ("Jo Smith", "A. Smith, Joe. Is Jo a smith?", "A. Smith, Joe. Is Jo a smith?"),
        ("Strauss", "Herr Strauß, STRAUSS", "Herr [masked], [masked]"),
        ("Işık", "IŞIK ve ışık", "[masked] ve [masked]"),
        ("O'Neil", "O’Neil or ONeil", "[masked] or [masked]"),
        ("田中", "隣の田中さんが", "隣の[masked]さんが"),
        ("김철수", "김철수는 왔다", "[masked]는 왔다"),
        ("Иванов", "ИВАНОВ и Иван", "[masked] и Иван"),
        ("राम", "राम ने कहा", "[masked] ने कहा"),
        ("12 Elm Road", "12 Elm Road, not 112 Elm Road", "[masked], not 112 Elm Road"),
        ("a.*(b", "a.*(b and axxb", "[masked] and axxb"),
        ("jo", "jo: jo@example.org", "[masked]: [e-mail]"),
        ("jo", "jo.smith@example,com, niñ@s,como", "[e-mail], niñ@s,como"),
        ("phone", "My phone: +44 1632 960123", "My [masked]: [phone]"),
    ],
)
def test_a_term_is_masked_however_it_is_typed(term, text, shown):
    assert masked(text, words=Words((term,))) == shown
    assert masked_texts(pl.Series([text, None]), words=Words((term,))).to_list() == [shown, None]


def test_terms_that_overlap_are_masked_whole():
    assert masked("Ann Lee Hall said", words=Words(("Ann Lee", "Lee Hall"))) == "[masked] said"


@pytest.fixture(scope="module")
def table():
    about = ["parks badly", "blocks the bike lane", "shouts at night", "dumps rubbish", "speeds"]
    texts = [f"Zelda Quorn {each}" for each in about]
    texts += [f"Plant more trees in the {each}" for each in ("park", "square", "school", "street")]
    return {
        "id": ["Quorn-Zelda Quorn", *map(str, range(2, 10))],
        "text": texts,
        "ward": ["Zelda Quorn ward"] * 5 + ["North"] * 4,
        "seen": ["by ZELDA QUORN", *["no"] * 8],
    }


def test_no_shared_file_holds_a_masked_name_or_a_part_of_it(table, tmp_path):
    pl.DataFrame(table).write_csv(source := tmp_path / "ideas.csv")
    options = ["--group", "ward", "--show", "seen", "--title", "On Zelda Quorn", "--brief"]

    def shared(*more):
        out = tmp_path / str(len(more))
        assert main(["analyze", str(source), "--id", "id", "--out", str(out), *options, *more]) == 0
        brief = zipfile.ZipFile(out / "brief.docx")
        whole = b"".join(map(brief.read, brief.namelist())).decode(errors="replace")
        return (out / "report.html").read_text("utf-8").lower(), whole.lower()

    assert all("quorn" in each for each in shared())
    for each in shared("--mask", "zelda quorn"):
        assert "zelda" not in each
        assert "quorn" not in each
        assert "[masked] " in each


def test_an_ideas_words_do_not_spell_out_a_name_whose_parts_stay(tmp_path, data_of):
    texts = ["Rose Baker blocks lanes", "Plant a rose garden", "We need a baker", "Wider lanes"]
    data = data_of(lla.report(lla.analyze(texts, mask="Rose Baker"), tmp_path))
    columns = data["columns"]
    assert sorted(columns["text"]) == sorted(["[masked] blocks lanes", *texts[1:]])
    row = columns["id"].index("1")

    def words(name, counts, base):
        start = sum(columns[counts][:row])
        codes = columns[name][start : start + columns[counts][row]]
        return {columns["vocabulary"][code // base] for code in codes}

    assert words("words", "word_counts", 10) == {"blocks", "lanes"}
    assert words("expertise_words", "expertise_counts", 100) <= {"blocks", "lanes"}
    assert "rose baker" not in json.dumps(data).lower()


def test_a_mask_does_not_touch_what_the_script_reads_as_code(town_path, tmp_path, data_of):
    study = lla.run_study(town_path, mask=["popular", "ideas", "table"], shortlist=3)
    data = data_of(lla.report(study, tmp_path))
    assert "popular" in {theme["theme_class"] for theme in data["themes"]}
    assert "ideas" in {block["kind"] for block in data["sections"][0]["blocks"]}


def test_masks_are_saved_and_carried_on_and_reach_the_judges(table, tmp_path):
    import openpyxl

    lla.save(lla.analyze(table, text="text", mask="Quorn"), tmp_path)
    later = lla.analyze(table, text="text", previous=tmp_path, mask=["Zelda"])
    assert later.options.mask == ("Quorn", "Zelda")
    jury = lla.run_jury(lla.report(later, tmp_path / "out"), ["Ana"])
    sheets = openpyxl.load_workbook(jury.written[0])
    cells = " ".join(str(cell) for sheet in sheets for row in sheet.values for cell in row)
    assert "[masked] [masked] speeds" in cells
    assert "Quorn" not in cells


@pytest.mark.parametrize("term", ["", " ?", 7, "x" * 301])
def test_a_term_that_cannot_be_masked_is_refused(term):
    with pytest.raises(lla.LlaError, match="mask"):
        lla.analyze(["Plant trees"], mask=[term])


def test_the_pieces_are_listed_by_kind_with_their_ideas():
    table = {
        "id": ["a", "jo@example.org", "c", "d"],
        "text": [
            "Trees. Ring +44 1632 960123 or write to al@example.org",
            "Buses, see www.example.org/x and ask @busfan, case 4471902",
            "Lanes, say Quorn and Mrs. Ada Byron",
            "Withdrawn: ed@example.org",
        ],
        "note": ["fine", "fine", "bo@example.org", "fine"],
    }
    analysis = lla.analyze(table, text="text", id="id", mask="quorn", exclude_ids=["d"])
    assert sorted(lla.masked_pieces(analysis, show="note").rows()) == [
        ("a", "text", "e-mail", "al@example.org", True),
        ("a", "text", "phone", "+44 1632 960123", True),
        ("c", "note", "e-mail", "bo@example.org", True),
        ("c", "text", "name", "Ada Byron", False),
        ("c", "text", "word", "Quorn", True),
        ("jo@example.org", "id", "id", "jo@example.org", True),
        ("jo@example.org", "text", "link", "www.example.org/x", False),
        ("jo@example.org", "text", "number", "4471902", False),
        ("jo@example.org", "text", "user name", "@busfan", False),
    ]


def test_possible_names_put_people_before_places_and_headings():
    texts = [
        "We ask for: Better Buses. More buses would be better",
        "Trees along Abbey Grove",
        "Benches in the park, Abbey Grove",
        "Shade, Cedar Vale" + " and so on" * 20,
        "Mend the pool. Regards, Yann Ziegler",
        "Thanks to Dr. Zoe Young for the trees",
    ]
    names = lla.masked_pieces(lla.analyze(texts))["piece"].unique(maintain_order=True).to_list()
    assert names == ["Zoe Young", "Yann Ziegler", "Cedar Vale", "Abbey Grove", "Better Buses"]


@pytest.mark.parametrize(
    ("language", "term", "forms", "others"),
    [
        ("english", "Smith", "Smiths Smith's SMITHS", "Smithfield blacksmith smithy"),
        ("english", "Donald", "DrDonald ThanksDonaldDuck Don\u200bald", "McDonald MacDonald"),
        ("english", "Jones", "Joneses", "Jon Jonestown"),
        ("english", "Mark", "Marks", "marked Marking market"),
        ("english", "manning", "Manning Mannings", "man manned manner"),
        ("english", "bribe", "bribes bribed bribing", "bribery"),
        ("english", "office", "offices", "officers official"),
        ("english", "Иванов", "Иванова Ивановым", "Иван Иваном"),
        ("german", "Müller", "Müllers Mueller Muellers", "Müll Mülls Mülleimer"),
        ("german", "Otto", "Ottos", "Ottomotor"),
        ("german", "Koch", "Kochs", "kochen"),
        ("spanish", "María", "Marías", "Mario mar marido"),
        ("russian", "Иванова", "Иванов Ивановой Иванову", "Иван Ивана"),
        ("russian", "Анна", "Анны Анне Анной", "аннотация ванна"),
        ("finnish", "Virtanen", "Virtasen Virtaselle", "virtaus"),
        ("hungarian", "Kovács", "Kovácsnak Kovácsot", "kova"),
        ("polish", "Kowalski", "Kowalskiego Kowalska Kowalskim", "kowal Kowalczyk"),
        ("turkish", "Ahmet", "Ahmete Ahmetin", "Ahmak"),
        ("hindi", "राम", "राम", "रामायण आराम"),
        ("greek", "Παπαδόπουλος", "Παπαδόπουλου Παπαδόπουλο", "παπάς"),
    ],
)
def test_a_terms_forms_are_masked_and_other_words_are_not(language, term, forms, others):
    texts = pl.Series([forms, others])
    words = inflected([term], Preprocessor((language,)), texts)
    hidden, kept = masked_texts(texts, words=words)
    assert (hidden.replace("'s", "").split(), kept) == (["[masked]"] * len(forms.split()), others)


@pytest.mark.parametrize(
    ("language", "term", "names", "root"),
    [
        ("english", "Zelda Quorn", ["Zelda Quorns", "Zelda Quorn's", "ZELDA QUORN"], "quorn"),
        ("russian", "Иванов", ["Иванова", "Ивановым", "Иванову"], "иванов"),
    ],
)
def test_no_form_of_a_name_is_in_the_page_or_the_network(language, term, names, root, tmp_path):
    texts = [
        f"{name} {act}" for name in names for act in ("dumps rubbish", "blocks lanes", "speeds")
    ]
    analysis = lla.analyze([*texts, "Plant tall trees"], language=language, mask=term)
    out = lla.report(analysis, tmp_path, network="gexf")
    for name in ("report.html", "network.gexf"):
        content = (out / name).read_text("utf-8").lower()
        assert (root in content, "rubbish" in content) == (False, True)


def test_a_judges_comment_is_masked_in_the_forms_that_only_it_has():
    taught = lla.learn(lla.analyze(["Free buses", "Plant trees"], mask="Иванов"), [2, 5])
    said = pl.DataFrame({"id": ["1"], "judge": ["Ana"], "comment": ["Ask Иванова"]})
    letters = lla.feedback(taught, lla.select(taught, 1), said).entrants
    assert letters["comments"].drop_nulls().to_list() == ["Ask [masked]"]


@pytest.mark.parametrize(
    ("language", "term", "text", "hidden"),
    [
        ("english", "Pat", "PatIents patients patients patients Pat", 1),
        ("polish", "Costa", "Costs costs costs costs Costa", 1),
        ("english", "Quorn", "#SackQuorn #sackquorn #sackquorn #sackquorn", 4),
        ("none", "Quorn", "Quornovi quornovi quornovi", 3),
    ],
)
def test_a_stray_capital_makes_no_name_of_an_ordinary_word(language, term, text, hidden):
    words = inflected([term], Preprocessor((language,)), pl.Series([text]))
    assert masked(text, words=words).count("[masked]") == hidden


def test_a_long_list_of_names_is_masked():
    endings = [a + b for a in "bcdfghjklmnprst" for b in "aeiou"]
    names = [f"Zelda{each} Quorn{each}" for each in endings]
    texts = pl.Series([f"Ask {names[0]} or {names[-1]}", "Ask Quornba"])
    words = inflected(names, Preprocessor(("english",)), texts)
    assert masked_texts(texts, words=words).to_list() == ["Ask [masked] or [masked]", "Ask Quornba"]
