"""`Analysis.search` and the page's search are two programs of one rule."""

import polars as pl
import pytest

import lla

TEXTS = [
    "More buses at night",
    "A bus for the business park",
    "The office is closed",
    "Police officers near the offices",
    "Don’t cut the high-speed line",
    "We don't need high speed",
    "Safe bike\nlanes, and a bike lane",
    "A Café with cafe music",
    "Parkour in the parks, and parking",
    "Plant trees; the news was planted",
    "C++ classes for 20% less (really)",
    "公園に木を植える and İstanbul ΟΔΟΣ",
    "An animal animation, pushed for animals",
    "n/a",
]
QUERIES = [
    *(
        "bus",
        '"bus"',
        "buses night",
        "office",
        "officers",
        "animal",
        "push",
        "don’t",
        "high-speed",
        '"bike lanes"',
    ),
    *("“bike lane", "cafe", "CAFÉ", "park", "parkour", "par", "planting", "new", "tree,", "c++"),
    *(
        "20%",
        "(really)",
        "公園",
        "istanbul",
        "οδος",
        "the",
        "7",
        "north",
        "n/a",
        "",
        '""',
        "\\",
        "-",
    ),
]
SELECT = """async queries => {
    const { selectRows } = await import("lla/selection.js");
    const { ideas } = await import("lla/data.js");
    return queries.map(search => selectRows({ search }).map(row => ideas.id[row]).sort());
}"""


def assert_agree(page, analysis, queries, columns=()):
    ours = {query: sorted(analysis.search(query, columns)["id"]) for query in queries}
    assert ours == dict(zip(queries, page.evaluate(SELECT, queries), strict=True))
    return ours


@pytest.mark.parametrize("language", ["english", "spanish"])
def test_hard_queries_find_the_same_ideas(visit, tmp_path, language):
    table = pl.DataFrame({"text": TEXTS, "area": ["North", *["South"] * (len(TEXTS) - 1)]})
    analysis = lla.analyze(table, text="text", language=language)
    page = visit(lla.report(analysis, tmp_path, show="area"))
    found = assert_agree(page, analysis, QUERIES, ["area"])
    assert (found["don’t"], found["north"], found["par"]) == (["5", "6"], ["1"], [])
    assert language != "english" or (found["bus"], found["officers"]) == (["1", "2"], ["4"])


def test_the_examples_words_find_the_same_ideas(visit, town, tmp_path):
    words = town.ideas["text"].str.split(" ").explode().unique().sort()[::12].to_list()
    phrases = [f'"{phrase}"' for phrase in town.pairs["phrase"][:20]]
    found = assert_agree(visit(lla.report(town, tmp_path)), town, words + phrases)
    assert sum(map(bool, found.values())) > 0.9 * len(found)


def test_a_very_long_query_is_refused(small):
    with pytest.raises(lla.LlaError, match="at most 300 characters"):
        small.search("bus " * 100)
