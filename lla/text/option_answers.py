"""Options that a letter or a number tells apart: "Option A", "Before 9", "20 mph" or a bare "2".

Letters and numbers are no words. Where many short answers name such options, each option is one.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from lla.arrays import look_up
from lla.text.forms import BREAK, Forms, encode
from lla.text.vocabulary import STANCE

_NUMBER = r"[0-9][0-9.,:-]{0,4}"
_MARK = rf"{_NUMBER}|[a-hа-д]"
_OPTION = rf"^(?:(?:\p{{L}}+ )?{_NUMBER}|\p{{L}}+ (?:{_MARK})|{_NUMBER} \p{{L}}+)$"
# "I prefer option A" is as long as a bare choice gets.
_MOST_WORDS = 4
# An option is chosen this often on average, and a serial number once.
_LEAST_USES = 3


def count_options(forms: Forms) -> Counter[str]:
    """Count the short answers by the possible option in which they end.

    >>> from lla.text.forms import split_forms
    >>> count_options(split_forms(pl.Series(["I prefer option A.", "2", "A park", "-99"])))
    Counter({'2': 1, 'option a': 1})
    """
    lengths = np.diff(forms.offsets)
    rows = np.flatnonzero((lengths > 0) & (lengths <= _MOST_WORDS + 1))
    first, last = forms.offsets[rows], forms.offsets[rows + 1] - 1
    last = last - (forms.spellings.gather(forms.ids[last]) == BREAK).to_numpy()
    fits = (last >= first) & (last - first < _MOST_WORDS)
    first, last = first[fits], last[fits]
    before, end = (forms.spellings.gather(forms.ids[at]) for at in (last - 1, last))
    endings = (before + " " + end).zip_with(pl.Series(last > first), end)
    return Counter(endings.filter(endings.str.contains(_OPTION)).sort().to_list())


def chosen_options(counts: Mapping[str, int], least: float, bare: Collection[str]) -> list[str]:
    """Return the options, if at least so many answers name one. ``bare`` words are no content.

    >>> chosen_options({"plan a": 9, "plan b": 1, "covid 19": 9, "no 1": 1, "no 2": 1}, 10, ["no"])
    ['plan a', 'plan b']
    """
    kinds: dict[str, list[str]] = {}
    for option in counts:
        words = [word for word in option.split(" ") if not re.fullmatch(_MARK, word)]
        kinds.setdefault(" ".join(words), []).append(option)
    options = sorted(
        option
        for word, kind in kinds.items()
        if len(kind) > 1 or word in bare
        if sum(counts[each] for each in kind) >= _LEAST_USES * len(kind)
        for option in kind
    )
    return options if sum(counts[option] for option in options) >= least else []


def with_options(forms: Forms, stances: tuple[str, ...]) -> Forms:
    """Respell the word of each option among the ``stances``, wherever it has its mark beside it."""
    options = [each for each in stances if " " in each]
    if not options:
        return forms
    held = forms.spellings.is_in([word for each in options for word in each.split(" ")])
    index = dict(zip(forms.spellings.filter(held), held.arg_true(), strict=True))
    options = sorted(
        (each for each in options if all(word in index for word in each.split(" "))),
        key=lambda each: [index[word] for word in each.split(" ")],
    )
    if not options:
        return forms
    pairs = np.array([[index[word] for word in each.split(" ")] for each in options], np.int64)
    may_open = held.to_numpy()[forms.ids]
    may_open[forms.offsets[1:] - 1] = False
    at = np.flatnonzero(may_open)
    found = look_up(
        pairs[:, 0] << 32 | pairs[:, 1], forms.ids[at].astype(np.int64) << 32 | forms.ids[at + 1]
    )
    at, found = at[found >= 0], found[found >= 0]
    number, spellings = encode(pl.concat([forms.spellings, pl.Series(options) + STANCE]))
    ids = number.take(forms.ids)
    word_is_last = np.array([each[0].isdigit() for each in options])
    ids[at + word_is_last[found]] = number[len(forms.spellings) + found]
    return replace(forms, ids=ids, spellings=spellings)
