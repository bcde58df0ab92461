"""Hide e-mail addresses, phone numbers and the analyst's own words in text.

A run of digits is a phone number if a word such as "tel" stands before it, if it is written as only
phone numbers are, or if libphonenumber finds it valid in a region of the corpus's languages. Dates,
sums and parts of codes are ruled out first, as some plans accept nearly any eight digits.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import polars as pl

from lla.analysis.search import is_same_word
from lla.arrays import slices
from lla.io.columns import Role, role_of
from lla.text import clean
from lla.text.lexicon import entries_of
from lla.text.vocabulary import Preprocessor, stem_words

EMAIL, PHONE, WORD = "[e-mail]", "[phone]", "[masked]"

Regions = tuple[str, ...]
# The forms of each of a term's words, with the one that was typed last.
_Term = tuple[tuple[str, ...], ...]

# Each further region takes more references for phone numbers, so these are the largest only.
_REGIONS = {
    "arabic": "EG SA AE MA DZ TN JO KW QA", "armenian": "AM", "basque": "ES", "catalan": "ES",
    "chinese": "CN TW HK", "czech": "CZ", "danish": "DK", "dutch": "NL BE",
    "english": "US GB IE AU NZ IN", "estonian": "EE", "finnish": "FI", "french": "FR BE CH CA",
    "german": "DE AT CH", "greek": "GR CY", "hindi": "IN", "hungarian": "HU", "indonesian": "ID",
    "irish": "IE", "italian": "IT CH", "japanese": "JP", "korean": "KR", "lithuanian": "LT",
    "nepali": "NP", "norwegian": "NO", "persian": "IR", "polish": "PL", "portuguese": "PT BR",
    "romanian": "RO MD", "russian": "RU", "serbian": "RS", "sesotho": "LS ZA",
    "spanish": "ES MX AR CO CL PE", "swedish": "SE FI", "tamil": "IN LK", "turkish": "TR",
    "yiddish": "US IL",
}  # fmt: skip
# The shortest local numbers, and the longest international ones with their prefix.
_FEWEST_DIGITS, _MOST_DIGITS = 7, 17
# How far before and after a number a word still speaks of it.
_CONTEXT = 40
# "+33 (0) 1 23 45 67 89" has this many.
_MOST_GROUPS = 7
# A line of more groups than this is a table of figures. Some would be valid by chance.
_TABLE_GROUPS = 100
# A column holds phone numbers if this share of a sample are valid. Random digits are less often.
_SAMPLE, _VALID_SHARE = 200, 0.8
# Serial numbers lie closer together than this, on average.
_SERIAL_STEP = 1000

# The look-behind makes one attempt for each run of letters, so the time stays linear.
_EMAIL = re.compile(rf"(?<![\w.+%-]){clean.EMAIL}", re.IGNORECASE)
_GAP = r"(?:[\s./()（）．·‐-―−－ー\u200b-\u200f\u202a-\u202e-]|&nbsp;|<br ?/?>){0,4}"
_RUN = re.compile(rf"(?<!\d)(?:[+＋] ?)?\d(?:{_GAP}\d){{{_FEWEST_DIGITS - 1},}}")
_LONG = rf"\d(?:{_GAP}\d){{{_FEWEST_DIGITS - 1}}}"
_CANDIDATE = rf"[@＠]|%40|&#|&commat|{clean.SPELLED_OUT}|{_LONG}"

_PHONE_WORDS = (
    r"\b(?:t[eé]l|tlfn?o?|tfno|t[eé]l[eéè](?:f|ph)o+n\w*|(?:cell|mobile)? ?phone|mobile?"
    r"|m[oóò][bv]il|cell|celular|cellulare|handy|gsm|fax|whatsapp|puh|puhelin\w*"
    r"|тел|телефон\w*|τηλ\w*|هاتف)"
    r"|電話|电话|手机|携帯|전화"
)
_CUE = re.compile(
    rf"(?:{_PHONE_WORDS}|\b(?:call|ring|wa\.me/|my number|meine nummer|m(?:i|on|eu) n[uú]m[eé]ro))"
    r"(?:\W{1,2}(?:me|us|on|at|is|no|nr|number|es|ist|est)){0,2}[\s.:：(]{0,4}$",
    re.IGNORECASE,
)
# After such a word, a number without a dialling prefix is a reference or a list.
_REFERENCE = re.compile(
    r"\b(?:invoice|ticket|(?<!in )case|ref|reference|permit|isbn|routes|bus lines|buses|pages|rooms"
    r"|rechnung|aktenzeichen|linien|factura|expediente|facture|dossier|siret|siren|sag|sak|ärende)"
    r"(?:\W{1,2}(?:no|nr|number))?[ .:#]{1,3}$",
    re.IGNORECASE,
)
# Shapes that need no region: international, North American, and national with a trunk prefix.
_DIALLED = re.compile(
    r"\+ ?[1-9](?:\D*\d){7,14}|00 ?[1-9](?:\D*\d){9,14}"
    r"|(?:1\W{1,2})?[2-9]\d\d\W{1,3}\d{3}\W{1,3}\d{4}"
    r"|(?!\d\d0-\d\d(?:\d0|99))[2-9]\d\d-\d{4}"
    r"|0[1-9](?:\D*\d){6,9}\D*\d\d"
)
# Much of Europe writes these. In a longer run they are as likely to be a list.
_TRIPLES = re.compile(r"[2-9]\d\d([ -])\d{3}\1\d{3}")
_YEAR, _MONTH, _DAY = r"(?:1[89]|20)\d\d", r"(?:0?[1-9]|1[0-2])", r"(?:0?[1-9]|[12]\d|3[01])"
_HOUR = r"(?:[01]?\d|2[0-4])\.?[0-5][05]"
_DATE = (
    rf"{_YEAR}[-./]{_MONTH}[-./]{_DAY}|{_DAY}[-./]{_DAY}[-./](?:{_YEAR}|\d\d(?![-./]\d))"
    rf"|{_YEAR}(?:[-/]{_YEAR}|[-/]\d\d)?|{_YEAR}[01]\d[0-3]\d|{_HOUR} ?- ?{_HOUR}"
)
_THOUSANDS = r"[1-9]\d{0,2}(?:[ .]?\d{3})*"
_FIGURE = re.compile(
    rf"(?>(?:{_DATE})(?:\D+|$))+(?:\d\d?(?:\.\d\d)?)?"  # Dates, years and hours.
    rf"|{_DAY}[./]{_DAY}[./]{_YEAR} {_HOUR}"
    rf"|{_YEAR}[-/]\d+|\d+/{_YEAR}"  # The number of a law or a file.
    r"|(?:0|[1-9]\d{0,2})\.\d+|[1-9]\d*\.\d\d?"  # A decimal.
    rf"|\+?{_THOUSANDS}[ .]?\d00[ .]?000"  # Round millions.
    rf"|{_THOUSANDS}(?<=00) ?- ?{_THOUSANDS}(?<=00|99)"  # A range of round numbers.
    rf"|{_THOUSANDS}(?<=01) ?- ?{_THOUSANDS}(?<=000)"
    r"|\d{5}-\d{4}(?<=^[0-8].{9})"  # A ZIP code. Brazil's mobile numbers start with 9.
)
_TABLE = re.compile(
    r"^\d+\D+\d+\D.*(?<!\d)\d(?!\d)"  # Figures side by side: a lone digit after the area code,
    r"|^(?:0|[1-9]\d*)(?:\.\d+)+ ?[ /]"  # a decimal and then more,
    r"|^\d{5}\. \d|^[1-9]\d? - \d{9}"  # or two numbers that punctuation parts.
)
_SUM = re.compile(rf"\+?{_THOUSANDS}(?:\.\d\d)?")
_CURRENCY = r"[$£€¥₹₩₽]|\b(?:eur|usd|gbp|chf|[nsd][oek]k|kr|rs)\b\.?"
_UNIT_BEFORE = re.compile(rf"(?:{_CURRENCY}) ?$", re.IGNORECASE)
_UNIT_AFTER = re.compile(
    rf"(?:,\d\d?)? ?(?:de )?(?:(?:{_CURRENCY})(?! ?\d)|[%円元원]|m[2²]"
    r"|(?:euro?s?|d[oó]ll?ar|pound|peso|kron|zł|kč|руб)\w*)",
    re.IGNORECASE,
)
# Digits that continue a web address, a file's name, a code or a decimal.
_CODE_BEFORE = re.compile(r"(?:[a-zA-Z0-9]_|[a-zA-Z#=]|[A-Z]-|\d,|\.[a-z]{2,4}/\S*)$")
_CODE_AFTER = re.compile(r"_\w|(?!(?:x|ext)\d{1,5}\b)[a-zA-Z]{1,4}\d")
# Shorter or bare numbers are as likely to be postcodes, amounts or serial numbers.
_CONTACT_SHAPE = rf"@|＠|[+＋]\d|(?:^|\D)0\d{{9}}|\d[\s.()/-]+\d.*\d|{clean.SPELLED_OUT}"
_HASH = r"(?i)[0-9a-f]{8}-?[0-9a-f]{4}-?[0-9a-f]{4}-?[0-9a-f]{4}-?[0-9a-f]{12}"
_LOOK_ALIKES = str.maketrans("‐‑‒–—―−－ー．（）＋", "---------.()+")

# Combining accents, the vowel signs of Hebrew and Arabic, and what has no width.
_ACCENT = "[\u0300-\u036f\u05b0-\u05bd\u064b-\u0652\u00ad\u200b-\u200d\u2060]"
# Letters that people type without their marks, though Unicode does not part the two.
_UNDECOMPOSED = str.maketrans("ıłøđ", "ilod")
# Thai, Lao, kana, Han, and Hangul, whose particles follow a name directly.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# A digit ends a name too, as in a user's "jane85". The vowel signs of Indic scripts do not.
# To ignore case in it, `re` would go through each of those letters for every term.
_LETTER = rf"(?-i:[^\W\d_{_UNSPACED}]|[\u0900-\u0963\u0981-\u0de3])"
_TERM_GAP = r"(?:&nbsp;|<br ?/?>|%20|[\W_]){0,6}"
_INITIAL = r"(?:\w\.|(?-i:[B-HJ-Z])\s)"
_WORD_LETTER = r"[\p{L}\p{M}]"
_WORDS_A_PATTERN = 40
# A name's forms all hold its root, which is what the ending of Kowalski, Kazlauskas or Virtanen
# leaves. A shorter one would be in unrelated words.
_NAME_ENDING, _SHORTEST_ROOT = "(?:nen|[aeiouyаеиоуыэюяьαεηιουω]+[sσ]?)", 3
# A word with a capital that is a name of this length and an ending is hardly another word.
_TELLING_NAME = 5
# A capital makes no name of a word that is in lower case this many times as often.
_ORDINARY = 2
# Here a name takes only -s or -es, so its stem's other spellings are other words: Mark, marking.
_UNDECLINED = (
    *("english", "german", "dutch", "danish", "norwegian", "swedish"),
    *("french", "spanish", "catalan", "portuguese", "italian"),
)
# A name keeps its own language's endings among texts in another.
_BY_SCRIPT = {"[а-я]": "russian", "[α-ω]": "greek"}
# Where the words of a hashtag or a user name meet, but not those of McDonald.
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?<!Mc)(?<!Mac)(?=[A-Z])")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


def regions_of(languages: Iterable[str]) -> Regions:
    """Return the regions whose national numbers may be expected in these languages."""
    named = " ".join(_REGIONS.get(name, "") for name in languages) or _REGIONS["english"]
    return tuple(dict.fromkeys(named.split()))


@dataclass(frozen=True)
class Words:
    """Words and names to hide: whole, in any case, with or without accents, and however spaced.

    >>> masked("JOSE  pena's dog, josé_Peña and Josefa", words=Words(("José Peña",)))
    "[masked]'s dog, [masked] and Josefa"

    ``forms`` pairs a word of a term with another that may stand for it, both as `parts_of` gives.
    """

    terms: tuple[str, ...] = ()
    forms: tuple[tuple[str, str], ...] = ()

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Return where the terms stand. Those that overlap are one."""
        spans: list[tuple[int, int]] = []
        for start, end in sorted(self._matches(text)):
            if spans and start < spans[-1][1]:
                start, end = spans[-1][0], max(end, spans.pop()[1])
            spans.append((start, end))
        return spans

    def are_in(self, texts: pl.Series) -> pl.Series:
        """Mark the texts that hold a term."""
        if not self.terms:
            return pl.repeat(False, len(texts), eager=True)
        # Polars cannot match the word boundaries, and limits the size of a pattern.
        last = [*map(_any_spelling, self._by_last_word)]
        patterns = ("(?i)" + "|".join(last[at]) for at in slices(len(last), _WORDS_A_PATTERN))
        possible = pl.concat(texts.filter(texts.str.contains(each)) for each in patterns)
        found = [text for text in possible.unique() if any(self._matches(text))]
        return texts.is_in(found).fill_null(False)

    def _matches(self, text: str) -> Iterator[tuple[int, int]]:
        """Yield each match. A term's pattern is slow to compile, so that waits until it may fit."""
        bare = _bare(text) if self.terms else ""
        for last, terms in self._by_last_word.items():
            for term in terms if last in bare else ():
                at = 0
                while found := _pattern(term, text.isascii()).search(text, at):
                    yield found.span()
                    at = found.start() + 1

    @cached_property
    def _by_last_word(self) -> dict[str, list[_Term]]:
        """The terms by each form of their last word, which any mention has."""
        terms: dict[str, list[_Term]] = {}
        for parts in filter(None, map(parts_of, self.terms)):
            term = tuple((*(f for word, f in self.forms if word == part), part) for part in parts)
            for form in term[-1]:
                terms.setdefault(form, []).append(term)
        return terms


@lru_cache(maxsize=4096)
def _pattern(term: _Term, for_ascii: bool) -> re.Pattern[str]:
    """Compile a term. For a text with no accents, that takes far less time."""
    spelled, letter = (str, "[a-z]") if for_ascii else (_any_spelling, _LETTER)
    parts = [forms[-1] for forms in term]
    words = [f"(?:{'|'.join(map(spelled, forms))})" for forms in term]
    body = _TERM_GAP.join(words)
    if len(parts) == 2 and all(part.isalpha() for part in parts):
        # Jo A. Smith, J. Smith and Smith, Jo.
        first, last, initial = *words, spelled(parts[0][0])
        body = rf"(?:{body}|(?:{first}\s+{_INITIAL}|{initial}\.)\s*{last}|{last}, {first})"
    before, after = (
        "" if is_unspaced(end) else look.format(r"\d" if end.isdigit() else letter)
        for end, look in ((parts[0][0], "(?<!{})"), (parts[-1][-1], "(?!{})"))
    )
    return re.compile(before + body + after, re.IGNORECASE)


NO_WORDS = Words()


def inflected(terms: Iterable[str], reading: Preprocessor, *texts: pl.Series) -> Words:
    """Return the terms with their forms in -s, and with the other forms that some texts hold.

    >>> texts = pl.Series(["Müllers Müll", "Иванова и Иван"])
    >>> words = inflected(["Müller", "Иванов"], Preprocessor(("german",)), texts)
    >>> masked_texts(texts, words=words).to_list()
    ['[masked] Müll', '[masked] и Иван']
    """
    terms, forms = tuple(terms), set()
    function = {*entries_of(reading.languages, "function")}
    normal = pl.Series(terms, dtype=pl.String).str.normalize("NFC")
    for typed in _words_in(normal, _WORD_LETTER).unique():
        word = _bare(typed)
        if len(word) < _SHORTEST_ROOT or is_unspaced(word[0]):
            continue
        root = _any_spelling(re.sub(rf"(?<=.{{{_SHORTEST_ROOT}}}){_NAME_ENDING}$", "", word))
        uses = Counter(form for each in texts for form in _words_in(each, root, "[#@]?"))
        found, names = {form.lstrip("#@") for form in uses}, _names_among(uses)
        bases = {typed.lower(), typed.lower().translate(_UMLAUTS)}
        written = bases | ({f"{base}s" for base in bases} - function)
        written.update(_forms_among(found, names, typed, reading))
        written.update(each for each in names if word in map(_bare, _CAMEL_CASE.split(each)))
        forms |= {(word, form) for form in map(_bare, written) if form != word}
    return Words(terms, tuple(sorted(forms)))


def _words_in(texts: pl.Series, part: str, before: str = "") -> pl.Series:
    """Return the words that hold a pattern."""
    holding = texts.filter(texts.str.contains(f"(?i){part}"))
    found = holding.str.extract_all(f"(?i){before}{_WORD_LETTER}*{part}{_WORD_LETTER}*")
    return found.explode().drop_nulls()


def _names_among(uses: Counter[str]) -> set[str]:
    """Return the spellings that are no ordinary word, with a capital by chance or by a slip."""
    lead: Counter[str] = Counter()
    for form, count in uses.items():
        is_plain = form[0].islower() and form.islower()
        lead[_bare(form)] += count if is_plain else -_ORDINARY * count
    return {form.lstrip("#@") for form in uses if lead[_bare(form)] <= 0}


def _bare(word: str) -> str:
    return "".join(parts_of(word))


def _forms_among(
    found: set[str], names: set[str], typed: str, reading: Preprocessor
) -> Iterator[str]:
    """Yield the spellings that the analysis's stemmer takes for forms of a word.

    A stemmer cuts a name as if it were any word, so Иванов is the stem of Иванова but not its own.
    """
    word, lower = _bare(typed), pl.Series([typed, *found]).str.normalize("NFC").str.to_lowercase()
    plain, itself = [*map(_bare, lower)], [each for each in found if _bare(each) == word]
    is_name = not typed.islower() or (itself and not any(map(str.islower, itself)))
    by_script = [name for script, name in _BY_SCRIPT.items() if re.match(script, word)]
    declined = not by_script and {*reading.languages} - {*_UNDECLINED}
    # The other stemmers miss some endings, and some languages have none.
    if is_name and len(word) >= _TELLING_NAME and declined:
        titled = (_bare(each) for each in names if each.istitle())
        yield from (form for form in titled if re.fullmatch(f"{word[:-1]}.{{1,4}}", form))
    for language in {*reading.languages, *by_script}:
        stems = [*map(_bare, stem_words(lower, language, reading))]
        own = {word, *(stem for stem, bare in zip(stems, plain, strict=True) if bare == word)}
        for form, stem in zip(plain, stems, strict=True):
            if is_name and language in _UNDECLINED:
                fits = form == f"{word}es"
            else:
                fits = language != "english" or is_same_word(word, form)
            if fits and not own.isdisjoint((stem, form)):
                yield form


def parts_of(term: str) -> list[str]:
    """Return a term's words, in lower case and without accents.

    >>> parts_of("O'Brien-Müller, Straße 7")
    ['o', 'brien', 'muller', 'strasse', '7']
    """
    plain = re.sub(_ACCENT, "", unicodedata.normalize("NFKD", term).casefold())
    plain = plain.translate(_UNDECOMPOSED)
    kept = (c if unicodedata.category(c)[0] in "LMN" else " " for c in plain)
    return unicodedata.normalize("NFC", "".join(kept)).split()


def is_unspaced(letter: str) -> bool:
    """Say whether a letter's script sets no space between a name and what follows it."""
    return bool(re.match(f"[{_UNSPACED}]", letter))


def masked(text: str, regions: Regions = (), words: Words = NO_WORDS) -> str:
    """Return a text without its e-mail addresses, phone numbers and ``words``. Dates and sums stay.

    >>> masked("Ask jo@example.org or +44 (0)1632 960123 by 2025-03-01 about the £1 250 000")
    'Ask [e-mail] or [phone] by 2025-03-01 about the £1 250 000'
    >>> masked("22 123 456"), masked("22 123 456", ("NO",))
    ('22 123 456', '[phone]')
    """
    kept, at = [], 0
    for start, end, mask in masked_spans(text, regions, words):
        kept += [text[at:start], mask]
        at = end
    return "".join(kept) + text[at:]


def masked_spans(text: str, regions: Regions, words: Words) -> list[tuple[int, int, str]]:
    """Return the start, the end and the mask of each piece that `masked` hides, in order."""
    spans = []
    if may_hold_contact(text):
        spans = [(*found.span(), EMAIL) for found in _EMAIL.finditer(text)]
        rest, at = _EMAIL.sub(lambda found: "[" * len(found[0]), text), 0
        for run in _RUN.finditer(rest):
            for start, end in _phones(run, regions):
                # "(030) 1234567" starts with a bracket that closes inside it.
                opened = re.search(r"[(（] ?$", rest[max(start - 2, at) : start])
                if opened and re.match(r"[^(（]*[)）]", rest[start:end]):
                    start -= len(opened[0])
                spans.append((start, end, PHONE))
                at = end
    if not words.terms:
        return sorted(spans)
    joined: list[tuple[int, int, str]] = []
    spans += [(*span, WORD) for span in words.spans(text)]
    for start, end, mask in sorted(spans, key=lambda span: (span[0], -span[1])):
        if joined and start < joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1]), joined[-1][2]
        else:
            joined.append((start, end, mask))
    return joined


def maskable(texts: pl.Series, words: Words = NO_WORDS) -> pl.Series:
    """Mark the texts with an at sign, seven digits or a term. Only these need reach Python."""
    return texts.str.contains(_CANDIDATE).fill_null(False) | words.are_in(texts)


def masked_texts(texts: pl.Series, regions: Regions = (), words: Words = NO_WORDS) -> pl.Series:
    """Apply `masked` to a column."""
    return clean.rewrite(
        texts,
        maskable(texts, words),
        lambda found: pl.Series([masked(text, regions, words) for text in found]),
    )


def holds_phones(column: pl.Series, regions: Regions) -> bool:
    """Say whether the long numbers in a text column are phone numbers, by its name or its values.

    >>> holds_phones(pl.Series("who", ["934027000", "612345678"]), ("ES",))
    True
    >>> holds_phones(pl.Series("id", ["934027000", "934027001"]), ("ES",))
    False
    """
    if re.search(rf"(?i)(?:{_PHONE_WORDS})(?:\b|n)", column.name.replace("_", " ")):
        return True
    if not (column.str.len_bytes() >= _FEWEST_DIGITS).any():
        return False
    numbers = column.filter(column.str.contains(r"^\W*\d[\d\W]*$")).unique()
    serials = numbers.filter(~numbers.str.starts_with("0")).cast(pl.Int64, strict=False).sort()
    if role_of(column.name) is Role.ID and len(serials) == len(numbers) > 1:
        steps = serials.diff().drop_nulls()
        if len(steps) and (steps < _SERIAL_STEP).mean() >= _VALID_SHARE:  # type: ignore[operator]
            return False
    sample = numbers.sort().gather_every(len(numbers) // _SAMPLE + 1)
    # Seven digits are a whole postcode in some countries, and a whole phone number in few.
    valid = [_digits(each) > _FEWEST_DIGITS and PHONE in masked(each, regions) for each in sample]
    return bool(valid) and sum(valid) >= _VALID_SHARE * len(valid)


def are_contacts(keys: pl.Series, regions: Regions, phones: bool) -> pl.Series:
    """Mark the ids or names of groups that hold an e-mail address or a phone number.

    `phones` is `holds_phones` of their column. Without it, a value must speak for itself.

    >>> keys = pl.Series(["jo@example.org", "202-555-0147", "2025550147", "150-0001"])
    >>> are_contacts(keys, ("US",), False).to_list()
    [True, True, False, False]
    """

    def is_contact(key: str) -> bool:
        shown = masked(key.replace("_", " "), regions)
        return EMAIL in shown or _digits(key) - _digits(shown) > _FEWEST_DIGITS + 1

    sure = keys.str.contains(r"\S@\S+\.\S") | (keys.str.contains(_LONG) & phones)
    possible = (
        keys.str.contains(_CONTACT_SHAPE)
        & keys.str.contains(_CANDIDATE)
        & ~keys.str.contains(_HASH)
    )
    found = [key for key in keys.filter(possible & ~sure).unique() if is_contact(key)]
    return (sure | keys.is_in(found)).fill_null(False)


def may_hold_contact(text: str) -> bool:
    """Say quickly whether a text has anything that a contact needs."""
    return bool(re.search(_CANDIDATE, text))


def without_cut_ends(text: str) -> str:
    """Drop what stands before each "…", as half of an address or a number would pass the mask.

    >>> without_cut_ends("Ring 01632 96…")
    'Ring…'
    """
    return re.sub(r"[\d ()+./-]{0,24}[A-Za-z0-9@._+%-]{0,80}…", "…", text) if "…" in text else text


def _any_spelling(word: str) -> str:
    """Return a pattern for a word of `parts_of`, with any accents."""
    letters = (
        "(?:ss|ß)" if each == "ss" else f"[{each}{_accented().get(each, '')}]{_ACCENT}*"
        for each in re.findall("ss|.", word)
    )
    return "".join(letters)


@lru_cache
def _accented() -> dict[str, str]:
    """Return the accented and full-width forms of each Latin, Greek and Cyrillic letter."""
    forms: dict[str, str] = {}
    for letter in map(chr, (*range(0xC0, 0x500), *range(0x1E00, 0x2000), *range(0xFF10, 0xFF5B))):
        if len(plain := "".join(parts_of(letter))) == 1 and letter.isalnum():
            forms[plain] = forms.get(plain, "") + letter
    return forms


def _phones(run: re.Match[str], regions: Regions) -> Iterator[tuple[int, int]]:
    """Yield the spans of the phone numbers in a run, which may hold other numbers too."""
    text = run.string
    # A space or a slash parts one number from the next, and so does a dash between long ones.
    groups = [
        (run.start() + group.start(), run.start() + group.end())
        for group in re.finditer(r"\d{9,}(?=-\d{9})|(?:[+＋] ?)?\d(?:[^\s/]*\d)?", run.group())
    ]
    if _is_phone(text, groups[0][0], run.end(), regions, whole=True):
        yield groups[0][0], run.end()
    elif not _FIGURE.fullmatch(_plain(run.group())):
        is_table = len(groups) > _TABLE_GROUPS * (run.group().count("\n") + 1)
        first = 0
        while first < len(groups):
            start = groups[first][0]
            reach = 1 if is_table and text[start] not in "+＋0" else _MOST_GROUPS
            for last in reversed(range(first, min(first + reach, len(groups)))):
                if _is_phone(text, start, groups[last][1], regions, whole=False):
                    yield start, groups[last][1]
                    first = last
                    break
            first += 1


def _is_phone(text: str, start: int, end: int, regions: Regions, whole: bool) -> bool:
    written = text[start:end]
    if not _FEWEST_DIGITS <= _digits(written) <= _MOST_DIGITS:
        return False
    number, before = _plain(written), text[max(start - _CONTEXT, 0) : start]
    if _SUM.fullmatch(number) and (_UNIT_BEFORE.search(before) or _UNIT_AFTER.match(text, end)):
        return False
    if whole and _CUE.search(before) and not re.fullmatch(_DATE, number):
        return True
    if _FIGURE.fullmatch(number) or _TABLE.search(number):
        return False
    if _REFERENCE.search(before) and re.fullmatch(r"[1-9][\d ]*|\d{3}-\d{4}", number):
        return False
    # Bare digits are part of what they touch. A number in groups shows its own ends.
    touches = _CODE_BEFORE.search(before) or _CODE_AFTER.match(text, end)
    if touches and number.isdigit() and not re.fullmatch(r"0[1-9]\d{8,9}", number):
        return False
    if not whole and not re.search(r"^\+|\d{3}|^0\d(?: \d\d){4}$", number):
        return False
    if _DIALLED.fullmatch(number) or (whole and _TRIPLES.fullmatch(number)):
        return True
    return _is_valid(number, regions, whole)


def _digits(text: str) -> int:
    return sum(map(str.isdecimal, text))


def _plain(written: str) -> str:
    """Return a number in ASCII, with single spaces."""
    if not written.isascii():
        written = re.sub(r"\d", lambda digit: str(int(digit[0])), written.translate(_LOOK_ALIKES))
    return re.sub(r"(?:[^\d.()/+<-]|<br ?/?>)+", " ", written).strip()


@lru_cache(maxsize=4096)
def _is_valid(number: str, regions: Regions, whole: bool) -> bool:
    """Ask libphonenumber. Part of a longer run must also be grouped as the region does it."""
    from phonenumbers import Leniency, PhoneNumberMatcher

    number = re.sub(r"\D+", " ", number).strip()
    for region in regions:
        if _national_shape(region).fullmatch(number.replace(" ", "")):
            # North Americans keep to one grouping.
            strict = not whole or region in ("US", "CA")
            leniency = Leniency.STRICT_GROUPING if strict else Leniency.VALID
            found = PhoneNumberMatcher(number, region, leniency, max_tries=1)
            if any(each.raw_string == number for each in found):
                return True
    return False


@lru_cache
def _national_shape(region: str) -> re.Pattern[str]:
    """Return the library's coarse pattern for a region, which rules out most runs cheaply."""
    from phonenumbers import PhoneMetadata

    plan = PhoneMetadata.metadata_for_region(region)
    assert plan is not None
    # India's landlines take nearly any ten digits. With their trunk prefix they need no region.
    kind = plan.mobile if region == "IN" else plan.general_desc
    assert kind is not None
    prefix = f"{plan.country_code}|{plan.national_prefix_for_parsing or ''}"
    return re.compile(f"(?:{prefix})?(?:{kind.national_number_pattern})")
