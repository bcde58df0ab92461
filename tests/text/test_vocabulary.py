"""A user's stop words, synonyms, tokenizer and stemmer."""

import pytest
from nltk.stem import LancasterStemmer
from nltk.tokenize import RegexpTokenizer, TreebankWordTokenizer, TweetTokenizer, WordPunctTokenizer

from lla.errors import LlaError
from lla.text.pairs import extract_pairs, find_clauses
from lla.text.tokens import tokenize
from lla.text.vocabulary import Preprocessor, check_callable, check_stop_words, check_synonyms


@pytest.mark.parametrize(
    ("stop_words", "text", "words"),
    [
        ("City", "Cities and the city's trees", "trees"),
        ("Bowling Green", "BOWLING GREEN needs green roofs", "green roofs"),
        (["park-and-ride"], "A Park and Ride near the park", "park"),
        ("visual c++, e-bike", "Visual C++ for e-bikes and trams", "trams"),
        ("unseen", "Trees", "trees"),
    ],
)
def test_stop_words_go_in_every_inflection(stop_words, text, words, shown):
    assert shown([text], stop_words=check_stop_words(stop_words)) == [words.split()]


def test_a_stop_word_never_hides_a_negation():
    tokens = tokenize(["Do not build"], Preprocessor(stop_words=("not",)))
    assert find_clauses(tokens).negation.tolist() == [-1]


def test_synonyms_are_shown_as_the_standard_word(shown):
    synonyms = check_synonyms({"bike": ["bicycle", "push bike"], "wku": "state university"})
    texts = ["Bicycles and bicycles", "A push bike", "Bike lanes", "WKU"]
    words = [["bike", "bike"], ["bike"], ["bike", "lanes"], ["state", "university"]]
    assert shown(texts, synonyms=synonyms) == words


def test_the_synonyms_of_a_stop_word_go_too(shown):
    assert shown(["Town trees"], synonyms={"town": "city"}, stop_words=("city",)) == [["trees"]]


def test_user_words_hold_in_each_language_of_a_corpus(shown):
    texts = ["Más árboles en las calles de la ciudad", "Més arbres als carrers de la ciutat"]
    options = {"languages": ("catalan", "spanish"), "stop_words": ("ciudades", "ciutat")}
    spanish, catalan = shown(texts, synonyms={"calle": "carrer", "árbol": "arbre"}, **options)
    assert spanish == catalan and len(catalan) == 2


@pytest.mark.parametrize(
    ("check", "given", "cause"),
    [
        (check_stop_words, [3], "not text"),
        (check_synonyms, ["bike"], "must be a dict"),
        (check_synonyms, {"a": "b", "b": "a"}, "circle"),
        (lambda given: check_callable(given, "stem", "stemmer"), "porter", "must be a function"),
        (
            lambda given: tokenize(["Trees"], Preprocessor(tokenizer=given)),
            str.lower,
            "list of strings",
        ),
        (lambda given: tokenize(["Trees"], Preprocessor(tokenizer=given)), len, "list of strings"),
    ],
)
def test_a_wrong_option_is_named(check, given, cause):
    with pytest.raises(LlaError, match=cause):
        check(given)


def test_an_nltk_stemmer_gives_the_stems():
    stemmer = LancasterStemmer()
    tokens = tokenize(
        ["Maximum provision"], Preprocessor(stemmer=check_callable(stemmer, "stem", ""))
    )
    assert tokens.stems.to_list() == ["maxim", "provid"]


@pytest.mark.parametrize(
    "tokenizer",
    [TreebankWordTokenizer(), TweetTokenizer(), WordPunctTokenizer(), RegexpTokenizer(r"\w+")],
)
def test_an_nltk_tokenizer_keeps_negations_sentences_and_non_answers(tokenizer):
    preprocessor = Preprocessor(tokenizer=check_callable(tokenizer, "tokenize", ""))
    tokens = tokenize(
        ["We won't pay <b>fares</b>. It's bike lanes!", "No comment", ""], preprocessor
    )
    assert tokens.spellings.gather(tokens.words.ids)[:4].to_list() == [
        "pay",
        "fares",
        "bike",
        "lanes",
    ]
    assert (find_clauses(tokens).negation != 0)[:4].tolist() == [True, True, False, False]
    assert len(extract_pairs(tokens)) == 2
    assert tokens.answers.tolist() == [True, False, False]


def test_a_tokenizer_decides_what_a_word_is(shown):
    words = shown(["town hall;bus stop"], tokenizer=lambda text: text.split(";"))
    assert words == [["town hall", "bus stop"]]
