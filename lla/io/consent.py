"""Consent to publish: a column in which people say whether their answer may be shown.

It is known by its name. Its wordings are too many to act on, so the user is asked which rows count.
"""

import re
from collections.abc import Collection

import polars as pl

from lla.errors import Choice, Question
from lla.io.columns import IDEAS, REMARKS, SCALE_STEPS
from lla.io.table import Table, as_text, name_words
from lla.io.values import TRUTHS
from lla.messages import counted, printable, quoted

# These match `name_words`, which have no accents.
_PUBLISH = (
    r"publish\w*|publi(?:cation|cacion?|cacao|catie|cad[ao]|car|er|ee?s?|ceren)|(?:made?|make) "
    r"(?:\w+ ){0,2}public|publicly|quoted?|veroffentlich\w*|pubblica(?:re|zione|t[ao])"
)
_SECRET = r"confiden[tc]i[ae]l\w*|vertraulich"
_CONSENT = (
    r"consent\w*|consenso|permission|permiso|autori[sz]\w*|einwilligung|zustimmung|toestemming"
)
_OWN = r"your|my|this|ihre?n?|meine?n?|votre|vos|ma|mon|sus?|tu|mi|uw|mijn|sua|tua"
_ANSWER = rf"(?:{_OWN}) (?:\w+ )?(?:{'|'.join((*IDEAS, *REMARKS))}|views|beitrag)|(?:you|this|it)$"
_BARE = rf"{_PUBLISH}|{_SECRET}|{_CONSENT}|i|we|is|to|for|ok|can|may|do|not|keep|given|preference"
_NOT = r"\b(not|don.t|nicht|pas|niet|private)\b"


def check_consent(ideas: Table, reasons: pl.Series, settled: Collection[str]) -> None:
    """Ask, if by a column that is not yet `settled` a row that takes part may not be shown."""
    for column in ideas.frame:
        label = " ".join(name_words(ideas.questions.get(column.name, column.name)))
        if column.name in settled or column.dtype.is_nested() or not _asks_consent(label):
            continue
        cells = as_text(column).fill_null("").str.strip_chars()
        values = cells.unique().sort().to_list()
        # Yes to "Keep it confidential" is a refusal, and an empty cell there is none.
        is_reversed = _has(_SECRET, label) and not _has(_PUBLISH, label)
        is_reversed |= _has("^(i )?do not", label)
        stances = {value: _agrees(value, is_reversed) for value in values[: SCALE_STEPS + 1]}
        if len(values) > SCALE_STEPS or all(stances[value] is None for value in values if value):
            continue
        agreed = [value for value in values if stances[value] or (is_reversed and not value)]
        refused = ~cells.is_in(pl.Series(agreed, dtype=pl.String).implode())
        if count := int((refused & reasons.is_null()).sum()):
            raise _question(column.name, count, agreed, values)


def _question(name: str, count: int, agreed: list[str], values: list[str]) -> Question:
    """Spell each filter out in full, however long the name, so that it can be pasted."""
    ways = {"only those who agreed": agreed, "everyone": values}
    choices = [Choice(f"{name}={'|'.join(kept)}", label=way) for way, kept in ways.items() if kept]
    shown = ", ".join(f"{printable(each.value)!r} ({each.label})" for each in choices)
    return Question(
        f"By column {quoted(name)}, {counted(count, 'answer')} may not be for publication, and the "
        f"report shows every answer that takes part. Choose from {shown} with --where / where=.",
        "where",
        choices,
    )


def _has(pattern: str, words: str) -> bool:
    return re.search(rf"\b(?:{pattern})\b", words) is not None


def _asks_consent(label: str) -> bool:
    """Tell a question about publishing the answer from one about publishing anything else.

    >>> [_asks_consent(f"may we publish {what}") for what in ("your response", "the accounts")]
    [True, False]
    """
    if not _has(f"{_PUBLISH}|{_SECRET}|{_CONSENT}", label):
        return False
    is_bare = all(re.fullmatch(_BARE, word) for word in label.split())
    return is_bare or (
        _has(f"{_PUBLISH}|{_SECRET}", label) and _has(f"{_CONSENT}|{_ANSWER}", label)
    )


def _agrees(value: str, is_reversed: bool) -> bool | None:
    """Read a cell as leave to publish, or return None if it says neither."""
    first = re.split(r"[\s,.;:!]", value.lower())[0]
    words = " ".join(name_words(value))
    if (truth := TRUTHS.get(first, first)) in ("0", "1"):
        return (truth == "1") != is_reversed and (is_reversed or not _has(_SECRET, words))
    if re.search(_NOT, words) or _has(_SECRET, words):
        return False
    return not is_reversed if _has(f"{_PUBLISH}|{_CONSENT}|agree|anonym\\w*", words) else None
