"""Take out what is not language: markup, addresses, emoji and invisible characters."""

import html
from collections.abc import Callable

import polars as pl

# Only real tag names count, so "x < y and y > z" and "<TWA>" keep their words.
_BLOCK_TAGS = (
    "address|article|aside|blockquote|body|br|button|caption|center|dd|details|div|dl|dt|"
    "figcaption|figure|footer|form|h[1-6]|head|header|hr|html|iframe|input|label|li|main|nav|ol|"
    "option|p|pre|section|select|summary|table|tbody|td|textarea|tfoot|th|thead|title|tr|ul|o:p"
)
_INLINE_TAGS = (
    "a|abbr|b|big|cite|code|del|em|font|i|img|ins|kbd|link|mark|meta|s|small|source|span|strike|"
    "strong|sub|sup|time|tt|u|video|wbr|[mosvw]:[a-z]+"  # The last are Word's.
)
_ATTRIBUTES = r"(?:\s[^<>]*=[^<>]*|(?:\s+(?:checked|controls|disabled|hidden|nowrap|open))*\s*/?)"
_HIDDEN = (
    r"(?is)<script\b.*?</script>|<style\b.*?</style>|<svg\b.*?</svg>|<!--.*?-->|<!doctype[^>]*>"
)
_ENTITY = r"&(?:[a-zA-Z][a-zA-Z0-9]{1,30}|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});"
_EXCEL_BREAK = "_x000[9ABDabd]_"  # Excel's escape for a tab or a line's end.
_COLOUR = r"\x1b\[[0-9;]*m"  # Text pasted from a terminal.
# Markdown's pictures, the targets of its links, and the language of a block of code.
_TARGET = r"\((?:[^()\n]|\([^()\n]*\))*\)"
_MARKDOWN = rf"!\[[^\]\n]*\]{_TARGET}|\](?:{_TARGET}|\[[^\]\s]*\])|```[a-z]+\n"

# An e-mail address, plain or spelled out. These two patterns suit both polars and `re`.
_AT = r"(?:\\?[@＠]|%40|&#64;|&#x40;|&commat;| ?[(\[{]at[)\]}] ?| ?@ )"
_DOT = r"(?:[.．]| ?[(\[{]dot[)\]}] ?| dot )"
EMAIL = (
    rf"[\w.+%-]+(?:['’][\w.+%-]+)?(?:{_AT}[\w-]+(?:{_DOT}[\w-]+)*{_DOT}[^\W\d_]{{2}}\w*"
    rf"|(?: at [\w-]+ dot | @[\w-]+\.|@[\w-]+,)(?:com|org|net|gov|edu|co{_DOT}uk)\b)"
)
# What a spelled-out address has, and other text seldom.
SPELLED_OUT = (
    r"[(\[{][aA][tT][)\]}]|[(\[{ ](?:dot|Dot|DOT)[)\]} ]|\\@|(?: @|@ )[a-zA-Z0-9-]+\.[a-zA-Z]"
)
_ADDRESS = (
    rf"(?:https?://|ftp://|mailto:|www\.)[!-~\p{{Latin}}]+|{EMAIL}|\B@\w+"
    r"|[a-z0-9.-]+\.(?:(?:com|org|gov|edu|io|co\.uk)\b[!-~]*|[a-z]{2,4}/[!-~]*)"
    r"|^(?::[a-z0-9_+-]+:)+[.,!?]*$"  # :smile:
)
# Emoji, pictures such as ™, and the space of no width.
_PICTURE = r"[\p{So}\p{Emoji_Modifier}\u200b]"
# Soft hyphens and direction marks, variation selectors, and Arabic vowel marks and stretching.
# The non-joiner stays, as Persian spells with it.
_INVISIBLE = r"[[\p{Cf}--\u200c]\ufe00-\ufe0f\u20e3\u064b-\u0652\u0640]"
_LOOK_ALIKES = {"i\u0307": "i", "\u2010": "-"} | dict.fromkeys("’‘ʼ`", "'")


def rewrite(
    strings: pl.Series, marked: pl.Series, change: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    """Change the marked strings only. With none, no costly pattern is even compiled."""
    rows = marked.arg_true()
    return strings.clone().scatter(rows, change(strings.gather(rows))) if len(rows) else strings


def beyond_ascii(strings: pl.Series) -> pl.Series:
    """Mark the strings that hold a character outside ASCII."""
    return strings.str.contains(r"[^\x00-\x7f]")


def strip_markup(texts: pl.Series) -> pl.Series:
    """Remove HTML and Markdown, and decode entities. A tag that starts a block ends a line.

    >>> strip_markup(pl.Series(["<p>Caf&eacute; <b>open</b></p>", "1 < 2"])).to_list()
    ['\\nCafé open\\n', '1 < 2']
    """
    marked = texts.str.contains(r"<[a-zA-Z/!]|&[a-zA-Z0-9#]+;|\][(\[]|```|\x1b|_x000")
    return rewrite(texts, marked, _unmarked)


def strip_spelled_addresses(texts: pl.Series) -> pl.Series:
    """Put a full stop for each address that `normalize` would only see in parts.

    >>> strip_spelled_addresses(pl.Series(["Ask jo (at) x.org", "Bus @ night"])).to_list()
    ['Ask .', 'Bus @ night']
    """
    suspects = texts.str.contains(SPELLED_OUT)
    return rewrite(texts, suspects, lambda found: found.str.replace_all(f"(?i){EMAIL}", "."))


def dotted(acronym: str) -> str:
    """Spell an acronym so that it is still one in lower case."""
    return "".join(f"{letter}." for letter in acronym.lower())


def dot_acronyms(texts: pl.Series, acronyms: tuple[str, ...]) -> pl.Series:
    """Put dots in the acronyms, except where they are shouted.

    Shouting is three words of capitals in a row, or a text with no lower case and another word.

    >>> dot_acronyms(pl.Series(["Slow IT", "FIX IT", "Do FIX IT NOW"]), ("IT",)).to_list()
    ['Slow i.t.', 'FIX IT', 'Do FIX IT NOW']
    """
    capitals = r"\p{Lu}[\p{Lu}'’]*"
    run = rf"\b{capitals}(?:,? +{capitals}){{2,}}\b"

    def marked(found: pl.Series) -> pl.Series:
        quiet = found.str.replace_all(run, " ")
        is_loud = ~found.str.contains(r"\p{Ll}") & found.str.contains(r"\p{Lu} +\p{Lu}")
        for acronym in acronyms:
            alone = rf"(^|[^\w'’.@-]){acronym}($|[^\w'’$@])"
            spoken = quiet.str.contains(alone) & ~is_loud
            if spoken.any():
                spelt = found.str.replace_all(alone, f"${{1}}{dotted(acronym)}${{2}}")
                found = spelt.zip_with(spoken, found)
        return found

    return rewrite(texts, may_hold_acronyms(texts, acronyms), marked)


def may_hold_acronyms(texts: pl.Series, acronyms: tuple[str, ...]) -> pl.Series:
    """Mark the texts in which one of the acronyms stands between ASCII word boundaries."""
    return texts.str.contains(rf"(?-u:\b)(?:{'|'.join(acronyms)})(?-u:\b)")


def normalize(chunks: pl.Series) -> pl.Series:
    """Return lower-case NFKC text with plain apostrophes, and a full stop for each address.

    >>> normalize(pl.Series(["L’Escola", "li\\u00adbrary🎉", "see:www.example.org"])).to_list()
    ["l'escola", 'library ', 'see:.']
    """
    chunks = rewrite(chunks, chunks.str.contains(r"[^\x00-\x5f\x61-\x7f]"), _plain)
    chunks = chunks.str.to_lowercase()
    suspects = chunks.str.contains(r"@|^:|://|\.[a-z0-9]")
    return rewrite(chunks, suspects, lambda found: found.str.replace_all(_ADDRESS, "."))


def _unmarked(texts: pl.Series) -> pl.Series:
    for _ in range(2):  # Exports often escape text that was already escaped.
        if entities := texts.str.extract_all(_ENTITY).explode().unique().to_list():
            texts = texts.str.replace_many(entities, [html.unescape(each) for each in entities])
    return (
        texts.str.replace_all(f"{_MARKDOWN}|{_COLOUR}|{_HIDDEN}", " ")
        .str.replace_all(f"(?i)</?(?:{_BLOCK_TAGS}){_ATTRIBUTES}>|{_EXCEL_BREAK}", "\n")
        .str.replace_all(f"(?i)</?(?:{_INLINE_TAGS}){_ATTRIBUTES}>", "")
    )


def _plain(chunks: pl.Series) -> pl.Series:
    return (
        chunks.str.replace_all(_PICTURE, " ")
        .str.replace_all(_INVISIBLE, "")
        .str.replace_all("´", "'", literal=True)  # NFKC would make it a space and an accent.
        .str.normalize("NFKC")
        .str.to_lowercase()
        .str.replace_many(_LOOK_ALIKES)
    )
