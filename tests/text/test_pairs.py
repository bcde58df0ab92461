"""Pairs and their measures, against nltk."""

import re
from collections import Counter

import pytest
from nltk import bigrams
from nltk.collocations import BigramCollocationFinder
from nltk.metrics import BigramAssocMeasures
from nltk.probability import FreqDist
from Stemmer import Stemmer

from lla.errors import LlaError
from lla.text.lexicon import lexicon_of
from lla.text.pairs import MEASURES, extract_pairs, rank_pairs
from lla.text.tokens import tokenize
from lla.text.vocabulary import Preprocessor


@pytest.fixture(scope="module")
def plain_texts(example_texts):
    """The example's texts that hold only letters, spaces, commas and full stops."""
    english = lexicon_of("english")
    irregular = {entry.partition("=")[0] for entry in english.irregular + english.apart}
    texts = [text for text in example_texts if re.fullmatch(r"([A-Za-z]+[.,]?( |$))+", text)]
    return [text for text in texts if irregular.isdisjoint(re.findall("[a-z]+", text.lower()))]


def slow_pairs(text):
    english = lexicon_of("english")
    dropped = {*english.function, *english.negations}
    for clause in re.split("[.,]", text.lower()):
        words = [word for word in clause.split() if word not in dropped and len(word) > 1]
        yield from (
            pair for pair in bigrams(Stemmer("english").stemWords(words)) if len({*pair}) > 1
        )


def test_each_idea_holds_the_bigrams_that_nltk_finds(plain_texts):
    tokens = tokenize(plain_texts)
    pairs = extract_pairs(tokens)
    names = list(zip(tokens.stems[pairs.first], tokens.stems[pairs.second], strict=True))
    held = [{names[pair] for pair in row} for row in pairs.held.tolil().rows]
    assert len(held) > 100
    assert held == [set(slow_pairs(text)) for text in plain_texts]


@pytest.mark.parametrize("measure", MEASURES)
def test_a_measure_is_that_of_nltk(measure):
    # In a closed walk each word starts as many pairs as it ends, so nltk's margins are ours.
    walk = ["bus", "stop", "bus", "lane", "bike", "lane", "bus", "stop", "sign", "bike", "bus"]
    finder = BigramCollocationFinder(FreqDist(walk[1:]), FreqDist(bigrams(walk)))
    expected = dict(finder.score_ngrams(getattr(BigramAssocMeasures, measure)))
    ranked = rank_pairs(tokenize([" ".join(walk)], Preprocessor(("english",))), measure, least=1)
    scores = {(first, second): score for first, second, *_, score in ranked.rows()}
    assert scores == pytest.approx(expected)
    assert ranked["score"].is_sorted(descending=True)


def test_uses_are_counted_as_nltk_counts_them(plain_texts):
    uses = Counter(pair for text in plain_texts for pair in slow_pairs(text))
    assert sorted(rank_pairs(plain_texts, least=1)["uses"]) == sorted(uses.values())


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("The Cost of Living", "cost of living"),
        ("No new taxes", "no new taxes"),
        ("Cannabis should not be legal", "cannabis should not be legal"),
        ("Park-and-ride", "park-and-ride"),
    ],
)
def test_a_pair_is_shown_as_it_was_written(text, phrase):
    assert rank_pairs([text, text])["phrase"].to_list() == [phrase]


def test_an_unknown_measure_lists_the_known_ones():
    with pytest.raises(LlaError, match="pmi"):
        rank_pairs(["Bike lanes"], "best")
