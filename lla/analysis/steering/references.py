"""Find the theme that a user means by a number, a label or a word."""

import unicodedata
from numbers import Integral

import numpy as np

from lla.analysis.result import Analysis
from lla.errors import LlaError
from lla.io.messages import listed, quoted
from lla.text import tokenize


def find_theme(analysis: Analysis, reference: object) -> int:
    """Return the index of the theme with that number or label, or else of the words' theme."""
    catalog, wanted = analysis.model.catalog, str(reference).strip()
    labels = [plain_label(label) for label in catalog["theme_label"]]
    numbers = [str(number) for number in catalog["theme"]]
    if isinstance(reference, str | Integral):
        for names, name in ((numbers, wanted.removesuffix(".0")), (labels, plain_label(wanted))):
            if name in names:
                return names.index(name)
        if (theme := _theme_of_words(analysis, wanted)) is not None:
            return theme
    raise LlaError(
        f"There is no theme {quoted(reference)}. Give a number "
        f"({listed(analysis.themes['theme'].to_list(), 3)}), a whole label, or a theme's key word."
    )


def plain_label(label: str) -> str:
    """Return a label without the case and spacing that people type differently."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split())


def _theme_of_words(analysis: Analysis, text: str) -> int | None:
    """Return the theme with over half of the ideas that use all the words."""
    words, parsed = (
        np.unique(tokenize([text], analysis.model.reading).words.ids),
        analysis.crowd.parsed,
    )
    if len(words) == 0 or words.max() >= parsed.words.size:
        return None
    holders = np.diff(parsed.voter_words.counts[:, words].indptr) == len(words)
    theme = analysis.placement.theme[holders]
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
