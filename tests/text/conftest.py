from pathlib import Path

import polars as pl
import pytest

from lla.text.tokens import tokenize
from lla.text.vocabulary import Preprocessor


@pytest.fixture(scope="session")
def example_texts():
    path = Path(__file__).parents[2] / "examples" / "ideas.csv"
    return pl.read_csv(path)["text"].fill_null("").to_list()


@pytest.fixture(scope="session")
def shown():
    """Give each text's content words, in the spelling that a label would use."""

    def words_of(texts, preprocessor=None, **options):
        tokens = tokenize(texts, preprocessor or Preprocessor(**options))
        words = tokens.spellings.gather(tokens.words.ids).to_list()
        offsets = tokens.words.offsets
        return [words[offsets[row] : offsets[row + 1]] for row in range(len(texts))]

    return words_of
