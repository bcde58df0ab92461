"""Invariants of tokenising, and the frozen reading of new texts."""

from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lla.text.forms import encode
from lla.text.lexicon import LANGUAGES
from lla.text.pairs import extract_pairs
from lla.text.tokens import tokenize
from lla.text.vocabulary import Preprocessor

PIECES = [
    *" .,-/'<>&;[]()@:\n\0",
    "the",
    "not",
    "bus",
    "Trees",
    "é",
    "\u0301",
    "I",
    "図",
    "の",
    "7",
]
TEXTS = st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), max_size=5)
MIXED = [
    "Volem més arbres als carrers i un parc amb fonts per als nens",
    "Cal que hi hagi més bancs a les places i als parcs del barri",
    "Els veïns volem un mercat amb més parades i més llum",
    "Queremos más árboles en las calles y un parque con fuentes para los niños",
    "Hay que poner más bancos en las plazas y en los parques para todos",
]


def stems_of(tokens):
    stems = tokens.stems.gather(tokens.words.ids).to_list()
    return [stems[start:end] for start, end in pairwise(tokens.words.offsets)]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.none() | st.text("abé", max_size=4), max_size=300))
def test_strings_are_numbered_as_a_dictionary_would(strings):
    ids, names = encode(pl.Series(strings, dtype=pl.String))
    expected = sorted({string for string in strings if string is not None})
    assert names.to_list() == expected
    assert ids.tolist() == [-1 if each is None else expected.index(each) for each in strings]


@settings(derandomize=True, max_examples=25, deadline=None)
@given(TEXTS, st.sampled_from([(), ("none",), ("turkish", "english"), ("korean",)]))
def test_any_texts_give_the_same_words_in_any_order(texts, languages):
    forward, backward = (tokenize(rows, Preprocessor(languages)) for rows in (texts, texts[::-1]))
    assert len(forward) == len(texts) == extract_pairs(forward).held.shape[0]
    assert stems_of(forward) == stems_of(backward)[::-1]
    assert forward.entries.equals(backward.entries)


def test_neither_blocks_nor_row_order_change_anything(example_texts, monkeypatch):
    texts = [*example_texts, "Keep the libary open in the evening"]
    whole = tokenize(texts)
    monkeypatch.setattr("lla.text.forms._BLOCK_BYTES", 3000)
    monkeypatch.setattr("lla.text.forms._SHARE_BYTES", 3000)
    order = np.random.default_rng(0).permutation(len(texts))
    cut = tokenize([texts[row] for row in order])
    assert cut.entries.equals(whole.entries)
    assert np.array_equal(cut.words.ids, whole.words.take(order).ids)


@pytest.mark.parametrize("texts", [[], [""], [None, " "], ["the"], ["7", "..."]])
@pytest.mark.parametrize("frozen", [False, True])
def test_texts_without_a_word(texts, frozen):
    tokens = tokenize(texts, tokenize(texts).frozen_preprocessor() if frozen else None)
    assert (len(tokens), len(tokens.stems), len(extract_pairs(tokens))) == (len(texts), 0, 0)
    assert tokens.preprocessor.languages[0] in LANGUAGES


def test_a_frozen_reading_gives_a_corpus_its_own_words_again(example_texts):
    texts = [*example_texts, "Keep the libary open in the evening"]
    fitted = tokenize(texts, Preprocessor(stop_words=("town",), synonyms={"bicycle": "bike"}))
    rows = np.array([3, 40, len(texts) - 1])
    again = tokenize([texts[row] for row in rows], fitted.frozen_preprocessor())
    assert np.array_equal(again.words.ids, fitted.words.take(rows).ids)
    assert again.stems.equals(fitted.stems)


def test_new_words_come_after_the_known_ones():
    preprocessor = Preprocessor(stop_words=("town",), synonyms={"bicycle": "bike"})
    fitted = tokenize(["Bike lanes", "Trees"], preprocessor)
    new = tokenize(["Towns need a lane for bicycles and aardvarks"], fitted.frozen_preprocessor())
    assert new.stems.to_list() == ["bike", "lane", "tree", "aardvark"]
    assert new.words.ids.tolist() == [1, 0, 3]


def test_a_new_text_is_read_alike_whatever_comes_with_it():
    frozen = tokenize(MIXED).frozen_preprocessor()
    assert frozen.languages == ("catalan", "spanish")
    new = [
        "Hay que abrir las bibliotecas y los parcs amb todos",
        "Cal que hi hagi bibliotecas i més bibliotecas, pero als barris",
        "Pero los vecinos también, pero con luz",
    ]
    alone = [stems_of(tokenize([text], frozen))[0] for text in new]
    assert stems_of(tokenize(new, frozen)) == alone
    assert "parc" in alone[0]
