"""Only the words that a person meant become words."""

import pytest

from lla.text.pairs import extract_pairs, find_clauses
from lla.text.tokens import tokenize

ENGLISH = {"languages": ("english",)}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('<p class="x">Bike <b>la</b>nes</p><br/>', "bike lanes"),
        ("<td nowrap>Trees</td><script>var x = 1</script><!-- note -->", "trees"),
        ("Caf&eacute;&nbsp;terrace &amp;amp; trees&#33;", "café terrace trees"),
        ('<w:sdt id="1">Trees</w:sdt><svg><path d="M0"/></svg>', "trees"),
        ("Trees_x000D_\nBuses", "trees buses"),
        ("&lt;p&gt;Trees&lt;/p&gt;", "trees"),
        ("cost < budget and speed > limit", "cost budget speed limit"),
        ("# Parks\n- **Bold** _plans_ `now`", "parks bold plans"),
        ('[River walk](maps/walk_(old).md "Old map") ![photo](a.png)', "river walk"),
        ("```python\nbuses\n```", "buses"),
        ("Trees https://example.org/a?b=c#d www.town.es/plan town.gov.uk", "trees"),
        ("Mail ann.lee+x@example.com or @mayor", "mail"),
        ("Mail ann.lee (at) example.org or Bob [AT] town [dot] es today", "mail today"),
        ("Mail ann @ example.org, bob%40example.org or mary.o'neil@example.ie", "mail"),
        ("Mail ann at example dot org or bob@town dot es", "mail"),
        ("Buses @ night, and art at polka dot walls", "buses night art polka dot walls"),
        ("Parks🎉👍🏽trees 👩‍🔬 ❤️ :smile::+1: :-) xD", "parks trees"),
        ("“Smart” ‘lights’ in the town’s centre", "smart lights town centre"),
        ("li\u00adbra\u00adry \ufeffbike\u200blanes\u00a0today", "library bike lanes today"),
        ("cafe\u0301 ＰＡＲＫ ﬁeld", "café park field"),
        ("\x1b[32mTrees\x1b[0m", "trees"),
        ("C++ C# CO₂ 5G e-bike R&D COVID-19", "c++ c# co2 5g e-bike r&d covid-19"),
        ("node.js Wi-Fi U.S.A.", "node.js wi-fi u.s.a."),
        ("Spend £1,200.50 or 45% on 24/7 buses", "spend buses"),
        ("Trees " + "qwerty" * 20, "trees"),
    ],
)
def test_the_words_of_a_text(text, words, shown):
    assert shown([text], **ENGLISH) == [words.split()]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("LIBRARIES", "library"),
        ("e-bikes", "ebike"),
        ("Café", "cafe"),
        ("buses", "bus"),
        ("parked", "parking"),
        ("children's", "child"),
    ],
)
def test_two_spellings_are_one_word(first, second, shown):
    one, other = shown([first, second], **ENGLISH)
    assert one == other != []


@pytest.mark.parametrize("words", ["parks parking", "trains training", "markets marketing"])
def test_different_nouns_with_one_root_stay_apart(words, shown):
    assert shown([words], **ENGLISH) == [words.split()]


def test_an_elided_article_is_dropped(shown):
    assert shown(["L’escola del col·legi"], languages=("catalan",)) == [["escola", "col·legi"]]


@pytest.mark.parametrize(
    "between", [". ", ".", "\n", ", ", " - ", "—", " (", "<li>", " http://a.org/b ", "。"]
)
def test_no_pair_spans_a_break(between):
    assert len(extract_pairs(tokenize([f"Parks{between}Trees"]))) == 0


def test_non_answers_keep_their_rows():
    empty = ["No comment.", "none", "N/A", "n.a.", "-", "I don’t know", "👍", "", None]
    real = ["No parking", "Comment boxes", "Nothing but trees"]
    assert tokenize(empty + real).answers.tolist() == [False] * len(empty) + [True] * len(real)


@pytest.mark.parametrize(
    ("text", "negated"),
    [
        ("Don’t close libraries", [True, True]),
        ("Libraries, not stadiums", [False, True]),
        ("Not only buses but also trams", [False, False]),
        ("Never. Buses", [False]),
    ],
)
def test_what_a_negation_governs(text, negated):
    assert (find_clauses(tokenize([text])).negation != 0).tolist() == negated
