"""Hide e-mail addresses and phone numbers in text."""

import re

import polars as pl

from lla.text import cleaning

EMAIL, PHONE = "[e-mail]", "[phone]"

# The look-behind makes one attempt for each run of letters, so the time stays linear.
_EMAIL = re.compile(rf"(?<![\w.+%-]){cleaning.EMAIL}", re.IGNORECASE)
_BETWEEN = r"(?:[ \u00a0\u202f]?[-/－‐-–][ \u00a0]?|[ \u00a0\u202f.]| ?\((?=\d+\))|\)[ .-]?\(?)"
_DIGITS = re.compile(rf"(?<!\d)(?:\(?[+＋] ?)?(?:\((?=\d+\)))?\d(?:{_BETWEEN}?\d){{6,}}")
_YEAR = r"(?:1[89]|20)\d\d"
_DAY = r"[0-3]?\d"
_NO_PHONE = re.compile(
    rf"\(?(?:(?:{_YEAR}[-./][01]?\d[-./]{_DAY}|{_DAY}[-./]{_DAY}[-./](?:{_YEAR}|\d\d(?=\D|$)(?![-./]\d))"
    rf"|{_YEAR}(?:[-/–]\d\d)?)(?:\D+|$))+(?:\d\d?)?"  # Dates and years, and then an hour.
    r"|\d+\.\d+"  # A decimal.
    r"|[1-9]\d{0,2}(?:[ .\u00a0\u202f]\d{3})*[ .\u00a0\u202f]?000"  # A round sum.
    r"|[1-9]\d?(?:[ .\u00a0\u202f]\d{3}){2}"  # Millions.
    r"|[0-2]?\d\.[0-5]\d ?[-–] ?[0-2]?\d\.[0-5]\d"  # Opening hours.
    r"|[1-9]\d{0,2}[ .]?\d00 ?[-–] ?[1-9]\d{0,2}[ .]?\d00"  # A range of round numbers.
)
_CURRENCY = "$£€¥₹"
# Only texts with one of these need a closer look.
_SUSPECT = rf"[@＠]|%40|&#|&commat|{cleaning.SPELLED_OUT}|(?:\d[^\d,:a-z]{{0,3}}){{7}}"
_ANY_SIGN = re.compile(rf"[@＠&\d]|{cleaning.SPELLED_OUT}")


def masked(text: str) -> str:
    """Return a text without its e-mail addresses and phone numbers. Dates and sums stay.

    >>> masked("Ask jo@example.org or +44 (0)1632 960123 by 2025-03-01 about the £1 250 000")
    'Ask [e-mail] or [phone] by 2025-03-01 about the £1 250 000'
    """
    if not _ANY_SIGN.search(text):
        return text
    return _DIGITS.sub(_phone_or_not, _EMAIL.sub(EMAIL, text))


def masked_texts(texts: pl.Series) -> pl.Series:
    """Apply `masked` to a column."""
    suspects = texts.str.contains(_SUSPECT).fill_null(False)
    return cleaning.rewrite(texts, suspects, lambda found: pl.Series(list(map(masked, found))))


def masked_ids(ids: pl.Series, rows: pl.Series) -> pl.Series:
    """Replace each id that is an e-mail address or an international phone number by its row."""
    personal = ids.str.contains(r"@.+\.|^\+[0-9 ()-]{8,}$")
    return ("row " + (rows + 1).cast(pl.String)).zip_with(personal, ids)


def _phone_or_not(found: re.Match[str]) -> str:
    digits, text = found.group(), found.string
    around = (
        text[max(found.start() - 1, 0) : found.start()]
        + text[found.end() : found.end() + 2].strip()[:1]
    )
    is_sum = any(sign in around for sign in _CURRENCY) and digits[0] not in "0+("
    is_id = text.endswith("(idea ", 0, found.start())
    if is_sum or is_id or _NO_PHONE.fullmatch(digits):
        return digits
    return "(" * (digits.count("(") > digits.count(")")) + PHONE
