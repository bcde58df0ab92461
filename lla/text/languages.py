"""Find a corpus's languages, and each idea's, from their function words."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array

from lla.arrays import Ints, distinct, gather, row_sums
from lla.errors import LlaError
from lla.text.clean import beyond_ascii
from lla.text.forms import HAN, KANA, Forms, split_forms
from lla.text.lexicon import LANGUAGES, NO_LANGUAGE, lexicon_of

# Prose in any language has more function words than this. Below it, the hits are chance.
_LEAST_SHARE = 0.08
# An idea speaks for a further language when it has this many more of that one's function words.
_MARGIN = 2
# A further language needs this share of the ideas, and two at least.
_LEAST_IDEAS = 0.005
# Among texts of under so many forms, a non-answer with this share of the rows names a language.
_SHORT_FORMS, _LEAST_NON_ANSWERS = 3, 0.02
# These tell themselves by script: a run of their letters weighs as much as several function words.
_SCRIPTS = {"chinese": (HAN, 3), "japanese": (KANA, 6), "korean": (r"\p{Hangul}", 2)}
_CHINESE, _JAPANESE = LANGUAGES.index("chinese"), LANGUAGES.index("japanese")
_ONLY_CHINESE = "[们們这這没沒吗嗎很请應应该]|的.|.是"

# English prose has twice this share of function words, and no other language comes near it.
_PLAINLY = 0.2
# Prose in the lists' own language reaches this share, with so many different function words in
# the forms that the identifier would read. Galician and Afrikaans, as near as relatives come, had
# at most 43% and 67 by their neighbours' lists, in the messages of translated software.
_OWN_SHARE, _OWN_FUNCTION_WORDS = 0.48, 120
# The lists of a related language are better than none when they cover this share of the words.
_RELATED = 0.15
# The identifier reads this many forms. A name that it gives less than this chance is not used.
_IDENTIFIED_FORMS, _SURE = 2000, 0.7
UNKNOWN = "not known"
_NAMES = """
    af=afrikaans am=amharic ar=arabic ary=arabic arz=arabic as=assamese az=azerbaijani
    be=belarusian bg=bulgarian bn=bengali br=breton ca=catalan cs=czech cy=welsh da=danish
    de=german el=greek en=english eo=esperanto es=spanish et=estonian eu=basque fa=persian
    fi=finnish fo=faroese fr=french fy=frisian ga=irish gd=gaelic gl=galician gu=gujarati ha=hausa
    he=hebrew hi=hindi hu=hungarian hy=armenian id=indonesian is=icelandic it=italian ja=japanese
    ka=georgian kk=kazakh km=khmer kn=kannada ko=korean ku=kurdish ky=kyrgyz lb=luxembourgish
    lo=lao lt=lithuanian lv=latvian mk=macedonian ml=malayalam mn=mongolian mr=marathi ms=malay
    mt=maltese my=burmese ne=nepali nl=dutch nn=norwegian no=norwegian pa=punjabi pl=polish
    ps=pashto pt=portuguese ro=romanian ru=russian si=sinhala sk=slovak sl=slovenian so=somali
    sq=albanian sr=serbian st=sesotho sv=swedish sw=swahili ta=tamil te=telugu th=thai tl=tagalog
    tr=turkish uk=ukrainian ur=urdu uz=uzbek vi=vietnamese wuu=chinese yo=yoruba yue=chinese
    zh=chinese zu=zulu
"""


def check_languages(language: str | Sequence[str]) -> tuple[str, ...]:
    """Return the languages that a user named; none for ``"auto"``."""
    names = language.split(",") if isinstance(language, str) else language
    named = tuple(dict.fromkeys(str(name).strip().lower() for name in names))
    if named == ("auto",):
        return ()
    for name in named:
        if name not in (*LANGUAGES, NO_LANGUAGE):
            choices = ", ".join(sorted(LANGUAGES))
            raise LlaError(f"Unknown language {name!r}. Use auto, none, or any of: {choices}.")
    return named


def detect_languages(forms: Forms, sample: Ints) -> tuple[str, ...]:
    """Return the languages of the sampled texts, the main one first.

    >>> from lla.text.forms import split_forms
    >>> forms = split_forms(pl.Series(["Wir brauchen mehr Radwege in der Stadt"]))
    >>> detect_languages(forms, forms.sample(10))
    ('german',)
    """
    held, spellings = forms.held(sample)
    uses = held.sum(axis=0) * spellings.str.contains(r"\p{L}").to_numpy()
    listed = _listed(spellings, LANGUAGES)
    hits = (held @ listed).toarray()
    main = int(hits.sum(axis=0).argmax())
    # The letters of "n/a" are words in Catalan.
    variety = listed.T @ ~spellings.str.contains("^[a-z]$").to_numpy()
    if hits[:, main].sum() < _LEAST_SHARE * uses.sum() or variety[main] < _MARGIN:
        main = _by_non_answers(forms) or _by_alphabet(spellings, uses)
    chosen = [main]
    while True:
        outscores = (hits >= hits[:, chosen].max(axis=1, keepdims=True) + _MARGIN).astype(np.int64)
        further = int((outscores * hits).sum(axis=0).argmax())
        if outscores[:, further].sum() < max(2, _LEAST_IDEAS * len(sample)):
            break
        chosen.append(further)
    if _JAPANESE in chosen and _CHINESE in chosen:
        # Japanese headings have no kana either.
        telling = held @ spellings.str.contains(_ONLY_CHINESE).to_numpy()
        if not (telling > 0)[hits[:, _CHINESE] > hits[:, _JAPANESE]].any():
            chosen.remove(_CHINESE)
    ideas = np.bincount(hits[:, chosen].argmax(axis=1), minlength=len(chosen))
    order = np.argsort(-ideas, kind="stable")
    return tuple(LANGUAGES[chosen[at]] for at in order if ideas[at] or at == order[0])


def name_languages(
    forms: Forms, sample: Ints, languages: tuple[str, ...]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the lists to read with, and what the texts of the detected languages really are.

    Function words find the nearest language that has lists, which for Ukrainian is Russian. So
    py3langid names the texts of each. It takes most of a second to load, so plain cases skip it.
    """
    positions, offsets = gather(forms.offsets, sample)
    used, ids = distinct(forms.ids[positions])
    drawn = Forms(ids, offsets, forms.spellings.gather(used), forms.keys[sample])
    owner = np.repeat(row_languages(drawn, languages), np.diff(offsets))
    is_word = drawn.spellings.str.contains(r"\p{L}").to_numpy()[ids]
    listed = _listed(drawn.spellings, languages).toarray() > 0
    lists, names = [], []
    for index, language in enumerate(languages):
        own = ids[is_word & (owner == index)]
        share = listed[own, index].sum() / max(len(own), 1)
        read = own[:_IDENTIFIED_FORMS]
        text = drawn.spellings.gather(read).str.join(" ").item()
        # A script's letters all count as listed, whatever the language.
        variety = 0 if language in _SCRIPTS else listed[np.unique(read), index].sum()
        is_own = share >= _OWN_SHARE and variety >= _OWN_FUNCTION_WORDS
        # py3langid does not know Yiddish.
        if is_own or (language in ("english", "yiddish") and share >= _PLAINLY):
            name = language
        elif language == "english" and share < _LEAST_SHARE and _is_mostly_ascii(text):
            name = UNKNOWN
        else:
            name = _identified(text, language)
        names.append(name)
        if name in LANGUAGES:
            lists.append(name)
        elif name == UNKNOWN or share >= _RELATED:
            lists.append(language)
        else:
            lists.append(NO_LANGUAGE)
    return tuple(dict.fromkeys(lists)), tuple(dict.fromkeys(names))


def _is_mostly_ascii(text: str) -> bool:
    return len(text.encode()) <= 1.01 * len(text)


def _identified(text: str, nearest: str) -> str:
    code, chance = _identifier().classify(text)
    name = dict(entry.split("=") for entry in _NAMES.split()).get(code, UNKNOWN)
    return name if name == nearest or chance >= _SURE else UNKNOWN


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def row_languages(forms: Forms, languages: tuple[str, ...]) -> Ints:
    """Return each text's index into ``languages``: the one with most function words in it."""
    if len(languages) == 1:
        return np.zeros(len(forms), np.int8)
    listed = _listed(forms.spellings, languages).toarray().astype(np.int8)
    hits = [row_sums(column[forms.ids], forms.offsets) for column in listed.T]
    return np.argmax(hits, axis=0).astype(np.int8)


def _listed(spellings: pl.Series, languages: tuple[str, ...]) -> csr_array:
    """Return how strongly each spelling (row) points to each language (column)."""
    found = spellings.to_frame("spelling").with_row_index().join(_entries(languages), "spelling")
    cells = [(found["index"].to_numpy(), found["language"].to_numpy(), np.ones(len(found)))]
    foreign = beyond_ascii(spellings).arg_true()
    for column, language in enumerate(languages):
        if language in _SCRIPTS and len(foreign):
            script, weight = _SCRIPTS[language]
            rows = foreign.filter(spellings.gather(foreign).str.contains(f"[{script}]")).to_numpy()
            cells.append((rows, np.full(len(rows), column), np.full(len(rows), weight)))
    rows, columns, weights = map(np.concatenate, zip(*cells, strict=True))
    return csr_array((weights, (rows, columns)), (len(spellings), len(languages)), np.float32)


@cache
def _entries(languages: tuple[str, ...]) -> pl.DataFrame:
    """Return the ``spelling`` and ``language`` of each listed word, but for those of `_SCRIPTS`."""
    lexicons = [lexicon_of(NO_LANGUAGE if name in _SCRIPTS else name) for name in languages]
    lists = [dict.fromkeys(lexicon.function + lexicon.negations) for lexicon in lexicons]
    spellings = pl.Series([word for words in lists for word in words], dtype=pl.String)
    columns = np.repeat(np.arange(len(lists)), [len(words) for words in lists])
    return pl.DataFrame({"spelling": spellings, "language": columns})


def _by_non_answers(forms: Forms) -> int:
    """Choose for one-word answers by a phrase such as "keine Angabe". 0 is English, or none."""
    if len(forms.ids) >= _SHORT_FORMS * len(forms):
        return 0
    lists = [() if name in _SCRIPTS else lexicon_of(name).non_answers for name in LANGUAGES]
    phrases = split_forms(pl.Series([each for own in lists for each in own], dtype=pl.String))
    keys, owner = np.sort(forms.keys), np.repeat(np.arange(len(lists)), list(map(len, lists)))
    rows = np.searchsorted(keys, phrases.keys, "right") - np.searchsorted(keys, phrases.keys)
    # A single word may be an answer in another language.
    rows *= (np.diff(phrases.offsets) > 1) & ~np.isin(phrases.keys, phrases.keys[owner == 0])
    return int(owner[rows.argmax()]) if rows.max() >= _LEAST_NON_ANSWERS * len(forms) else 0


def _by_alphabet(spellings: pl.Series, uses: NDArray) -> int:
    """Choose for keywords: English, unless another alphabet spells clearly more of them."""
    spelt = []
    for language in LANGUAGES:
        letters = "".join(filter(str.isalpha, set("".join(lexicon_of(language).function))))
        # A Latin alphabet's rare letters may be missing from its function words.
        letters += "a-z" if "a" in letters else ""
        spelt.append(uses @ ~spellings.str.contains(rf"[\p{{L}}--[{letters}]]").to_numpy())
    best = int(np.argmax(spelt))
    return best if spelt[best] > 1.05 * spelt[0] else 0
