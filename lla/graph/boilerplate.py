"""Words that say less than they seem to: a form's headings, and a name that everybody repeats."""

import numpy as np
from scipy.sparse import csr_array

from lla.graph.grouping import Floats, first_rows
from lla.text.ragged import Flags, Ints, distinct
from lla.text.vectors import with_values
from lla.text.words import Words

# A form that matters shows in this many word uses.
_SAMPLE_WORDS = 200_000
# A heading stands in this share of the ideas, and in so many at least.
_LEAST_SHARE, _LEAST_IDEAS = 0.02, 10
_CANDIDATES = 100
# Two headings of one form come together in this share of the ideas that hold either.
_TOGETHER = 0.6
# An answer of at least this many content words lies between them. A long name has none.
_ANSWER_WORDS = 5
# A form's word is in this share of the ideas with the form, and they make this share of its uses.
_WORD_SHARE, _FORM_SHARE = 0.25, 0.4
# However common the form is, its words are so many times rarer in the other ideas.
_WORD_LIFT = 4
# When such words are more of the text than this, they are the subject, as in a report of earnings.
_MOST_TEXT = 0.25
# A name in this share of the ideas would make a theme. Its words come together in this share.
_NAME_SHARE, _NAME_TOGETHER = 0.05, 0.8
# Such a word still counts a little, since an idea may say nothing else.
_NAME_WORTH = 0.25


def word_worth(words: Words) -> Floats:
    """Return 0 for a form's words, ¼ for the words of a common name, and 1 for the others.

    A form shows in its headings, such as "challenges we ran into": frequent pairs that the same
    ideas hold, in the same order and far apart. A name, such as the town's, is the only frequent
    pair whose words seldom come apart. Where there are several, they are the subjects.

    >>> ids = np.arange(4, 604).reshape(20, 30)
    >>> words = Words(ids.ravel(), np.arange(21) * 30, 604, np.zeros(20, int))
    >>> ids[:10, :2] = [0, 1]
    >>> word_worth(words)[:5].tolist()
    [0.25, 0.25, 1.0, 1.0, 1.0]
    >>> ids[:10, 15:17] = [2, 3]
    >>> word_worth(Words(ids.ravel(), words.offsets, 604, words.languages))[:5].tolist()
    [0.0, 0.0, 0.0, 0.0, 1.0]
    """
    words = first_rows(words, len(words), _SAMPLE_WORDS)
    ends, place = _frequent_pairs(words)
    ideas = np.bincount(place.indices, minlength=place.shape[1])
    alone = np.bincount(words.counts.indices, minlength=words.size)[ends].max(axis=0, initial=0)
    worth = np.ones(words.size, np.float32)
    names = (ideas >= _NAME_SHARE * len(words)) & (ideas >= _NAME_TOGETHER * alone)
    if names.sum() == 1:
        worth[ends[:, names]] = _NAME_WORTH
    if (filled := _filled_in(place)).any():
        worth[_form_words(words, filled)] = 0
    return worth


def _form_words(words: Words, filled: Flags) -> Flags:
    """Mark the words that come with the ideas that were ``filled`` into a form."""
    holds = words.counts.sign()
    inside, outside = (part @ holds / max(part.sum(), 1) for part in (filled * 1.0, 1.0 - filled))
    form = (inside >= _WORD_SHARE) & (inside > _WORD_LIFT * outside)
    form &= inside * filled.sum() >= _FORM_SHARE * holds.sum(axis=0)
    return form & (inside[form].sum() <= _MOST_TEXT * inside.sum())


def _frequent_pairs(words: Words) -> tuple[Ints, csr_array]:
    """Return the two words of each frequent pair, and its (column) first place in each idea."""
    ids, rows = words.ids.astype(np.int64), words.rows
    at = np.flatnonzero(rows[1:] == rows[:-1])
    keys, pair = distinct(ids[at] * words.size + ids[at + 1])
    uses = np.bincount(pair)
    frequent = np.flatnonzero(uses >= max(_LEAST_SHARE * len(words), _LEAST_IDEAS))
    frequent = np.sort(frequent[np.argsort(-uses[frequent], kind="stable")[:_CANDIDATES]])
    kept = np.isin(pair, frequent)
    at, column = at[kept], np.searchsorted(frequent, pair[kept])
    _, first = np.unique(rows[at] * len(frequent) + column, return_index=True)
    at, column = at[first], column[first]
    place = csr_array((at + 1.0, (rows[at], column)), shape=(len(words), len(frequent)))
    return np.array(np.divmod(keys[frequent], max(words.size, 1))), place


def _filled_in(place: csr_array) -> Flags:
    """Say which ideas hold a heading."""
    held = with_values(place, np.ones(place.nnz))
    both, places = (held.T @ held).toarray(), (place.T @ held).toarray()
    either = both.diagonal()[:, None] + both.diagonal() - both
    together = (both >= _TOGETHER * either) & (both >= _LEAST_IDEAS)
    apart = np.abs(places - places.T) >= (_ANSWER_WORDS + 2) * both
    return held @ (together & apart).any(axis=0) > 0
