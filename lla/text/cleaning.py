"""Take out what is not language: markup, addresses, emoji and invisible characters."""

import html

import polars as pl

# Only real tag names count, so "x < y and y > z" and "<TWA>" keep their words.
_BLOCK_TAGS = (
    "address|article|aside|blockquote|body|br|caption|center|dd|details|div|dl|dt|figcaption|"
    "figure|footer|h[1-6]|head|header|hr|html|iframe|li|main|nav|ol|p|pre|section|summary|table|"
    "tbody|td|tfoot|th|thead|title|tr|ul|o:p"
)
_INLINE_TAGS = (
    "a|abbr|b|big|cite|code|del|em|font|i|img|ins|kbd|link|mark|meta|s|small|source|span|strike|"
    "strong|sub|sup|time|tt|u|video|wbr"
)
_HIDDEN = r"(?is)<script\b.*?</script>|<style\b.*?</style>|<!--.*?-->|<!doctype[^>]*>"
_ENTITY = r"&(?:[a-zA-Z][a-zA-Z0-9]{1,30}|#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6});"

EMAIL = r"[\w.+%-]+@[\w-]+(?:\.[\w-]+)+"
_ADDRESS = (
    rf"(?:https?://|ftp://|mailto:|www\.)[!-~\p{{Latin}}]+|{EMAIL}|\B@\w+"
    r"|[a-z0-9.-]+\.(?:(?:com|org|gov|edu)\b[!-~]*|[a-z]{2,4}/[!-~]*)"
)
# Markdown's link targets, emoji and their short codes, and pictures such as ™.
_DECORATION = r"\]\([^)]*\)|^:[a-z_]+:$|[\p{So}\p{Emoji_Modifier}]"
# Soft hyphens and direction marks, variation selectors, and Arabic vowel marks and stretching.
# The non-joiner stays, as Persian spells with it.
_INVISIBLE = r"[[\p{Cf}--\u200c]\ufe00-\ufe0f\u20e3\u064b-\u0652\u0640]"


def strip_markup(texts: pl.Series) -> pl.Series:
    """Remove HTML tags and decode entities. A tag that starts a block becomes a line break.

    >>> strip_markup(pl.Series(["<p>Caf&eacute; <b>open</b></p>", "1 < 2"])).to_list()
    ['\\nCafé open\\n', '1 < 2']
    """
    rows = texts.str.contains(f"<[a-zA-Z/!]|{_ENTITY}").arg_true()
    if rows.is_empty():
        return texts
    marked = texts.gather(rows)
    for _ in range(2):  # Exports often escape text that was already escaped.
        entities = marked.str.extract_all(_ENTITY).explode().unique().to_list()
        if entities:
            marked = marked.str.replace_many(entities, [html.unescape(each) for each in entities])
    attributes = r"(?:\s[^<>]*=[^<>]*|\s*/?)"
    marked = (
        marked.str.replace_all(_HIDDEN, " ")
        .str.replace_all(f"(?i)</?(?:{_BLOCK_TAGS}){attributes}>", "\n")
        .str.replace_all(f"(?i)</?(?:{_INLINE_TAGS}){attributes}>", "")
    )
    return texts.clone().scatter(rows, marked)


def normalize(chunks: pl.Series) -> pl.Series:
    """Return lower-case NFKC text with plain apostrophes, and a full stop for each address.

    >>> normalize(pl.Series(["L’Escola", "li\\u00adbrary🎉", "see:www.example.org"])).to_list()
    ["l'escola", 'library ', 'see:.']
    """
    return (
        chunks.str.replace_all(_INVISIBLE, "")
        .str.replace_all(_DECORATION, " ")
        .str.replace_all(r"\b[’‘ʼ´`]\b", "'")
        .str.normalize("NFKC")
        .str.to_lowercase()
        .str.replace_many(["i\u0307", "\u2010"], ["i", "-"])
        .str.replace_all(_ADDRESS, ".")
    )
