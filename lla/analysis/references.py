"""Find the theme that a user names by its number, its label or its words."""

import re
import unicodedata
from difflib import SequenceMatcher
from numbers import Integral

import numpy as np

from lla.analysis.analysis import Analysis
from lla.errors import LlaError
from lla.messages import listed, quoted
from lla.text.tokens import tokenize

# A label with one wrong letter is a slip, and a long one may have another for so many letters.
_LETTERS_A_SLIP = 12


def find_theme(analysis: Analysis, reference: object) -> int:
    """Return the index of the theme with that number or label, or else of the words' theme."""
    catalog, wanted = analysis.model.catalog, str(reference).strip()
    labels = [plain_label(label) for label in catalog["theme_label"]]
    numbers = [str(number) for number in catalog["theme"]]
    if isinstance(reference, str | Integral):
        for names, name in ((numbers, wanted.removesuffix(".0")), (labels, plain_label(wanted))):
            if name in names:
                return names.index(name)
        if (theme := theme_of_words(analysis, wanted)) is not None:
            return theme
    raise LlaError(
        f"There is no theme {quoted(reference)}. Give a number "
        f"({listed(analysis.themes['theme'].to_list(), 3)}), a whole label, or a theme's key word."
    )


def plain_label(label: str) -> str:
    """Return a label without the case and spacing that people type differently."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split())


def theme_of_words(analysis: Analysis, text: str) -> int | None:
    """Return the theme with over half of the ideas that use all the words."""
    words, corpus = (
        np.unique(tokenize([text], analysis.model.preprocessor).words.ids),
        analysis.corpus,
    )
    if len(words) == 0 or words.max() >= corpus.words.size:
        return None
    holders = np.diff(corpus.distinct_words.counts[:, words].indptr) == len(words)
    theme = analysis.assignment.theme[holders]
    sizes = np.bincount(theme[theme >= 0])
    if len(sizes) == 0:
        return None
    if 2 * sizes.max() <= sizes.sum():
        largest = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        labels = analysis.model.catalog["theme_label"].gather(largest).to_list()
        raise LlaError(
            f"{quoted(text)} is spread over the themes {listed(labels, 3)}. "
            "Give a theme's number or its whole label."
        )
    return int(sizes.argmax())


def is_slip(typed: str, label: str) -> bool:
    """Say whether a label was mistyped. Another number or lone letter is meant as a difference.

    >>> [is_slip(typed, "Zone A buses") for typed in ("zone-a busses", "Zone B buses", "Trams")]
    [True, False, False]
    """
    words = [re.findall(r"\w+", plain_label(each)) for each in (typed, label)]
    marks, other_marks = ([w for w in each if len(w) == 1 or w.isdigit()] for each in words)
    first, second = map("".join, words)
    longer = max(len(first), len(second))
    shared = sum(block.size for block in SequenceMatcher(None, first, second).get_matching_blocks())
    near = 2 * shared > longer and longer - shared <= 1 + longer // _LETTERS_A_SLIP
    return near and marks == other_marks
