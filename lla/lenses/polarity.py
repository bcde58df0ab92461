"""Each idea's polarity and emotion from a lexicon: ours for English, or a user's in any language.

The rules are VADER's (Hutto and Gilbert, 2014). The lexicon's words, phrases and emoji are found,
and weighted by negation, degree and "but". Their sum s gives the polarity s / √(s² + 15). A word
that names a theme's subject counts as no tone: a cheerful idea about disaster relief is cheerful.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import polars as pl

from lla.analysis.analysis import Analysis
from lla.arrays import Flags, Ints, look_up, rows_of
from lla.errors import LlaError
from lla.io.read import read_table
from lla.io.table import as_text, match_column, text_series
from lla.io.values import as_numbers
from lla.lenses.rows import Rows
from lla.messages import Detail, about, counted, joined, listed, quoted
from lla.text.forms import BREAK, split_forms
from lla.text.lexicon import NO_LANGUAGE, lexicon_of
from lla.text.pairs import find_clauses
from lla.text.tokens import Tokens
from lla.text.vocabulary import CLAUSE_END, CONTENT, NEGATION, stem_words

# Categories that are no emotion. `DENIED` is a polarity that counts only under a negation.
POLARITY, DENIED, DEGREE, TURN = "polarity", "denied", "degree", "turn"
_SIGNS = {"positive": 1.0, "negative": -1.0}
# A user's polarities are scaled to this mean size, which is near that of VADER's.
_USUAL_WEIGHT = 1.5
_SCHEMA = {"word": pl.String, "category": pl.String, "weight": pl.Float64}

_word, _category, _weight = pl.col("word"), pl.col("category"), pl.col("weight")

# An entry without a letter is a picture or a face, and so is ":d". The tokens have lost these.
_SYMBOL = r"^[^\p{L}]+$|^[:;=]"
_HITS = ("row", "at", "last", "word", "category", "weight")

NEUTRAL = "neutral"
# These are VADER's (Hutto and Gilbert, 2014): "not good" is milder than "bad"; what follows "but"
# outweighs what precedes it; a sum s becomes s / √(s² + 15); and under 0.05 is neutral.
_NEGATED = -0.74
_BEFORE_TURN, _AFTER_TURN = 0.5, 1.5
_SOFTENING = 15
_NEUTRAL_BELOW = 0.05
# A negation does not reach past these: "not bad but expensive".
_CONJUNCTIONS = ["but", "however", "because", "although", "though", "while", "if", "unless", "and"]
# Enough words to show why an idea got its tone.
_EVIDENCE = 5

# A word that fewer ideas hold names no subject, however small its theme.
_LEAST_IDEAS = 5
# A word judges when this share of its uses follow "very" or "is", as an adjective's do.
_PREDICATIVE = 0.1
_COPULAS = ("is", "are", "was", "were", "been", "be", "am", "feel", "felt", "not")
# How the English emotion words start that are also things to write about.
_TOPICAL = (
    *("trash", "garbage", "scam", "toxic", "anxiety", "depression", "loneliness", "grief", "pain"),
    *("abandoned", "isolated", "danger", "threat", "hazard", "terror", "panic"),
)

# Text in an unknown language passes for English keywords. English has at least this share of
# words that are function words or in the lexicon, even in headlines.
_LEAST_ENGLISH = 0.06
_NAMED_SUBJECTS = 8
_REMEDY = (
    "Give a table of word, category and weight with --tone-lexicon / lexicon=, "
    "or --language english if that is what they are in."
)


def score_tones(rows: Rows, source: Any) -> tuple[Rows, pl.DataFrame, list[str]]:
    """Return the rows that can be scored, their tones, and notes. ``source`` is the lexicon."""
    corpus, notes = rows.analysis.corpus, []
    tokens = corpus.tokens
    # A row may have attributes and no text.
    rows = rows.where(tokens.answers[rows.positions])
    lexicon = _english_lexicon() if source is None else _read_lexicon(source)
    if len(rows) == 0:
        raise LlaError("The rows have no text to take a tone from. Name a column with --text.")
    if source is None:
        _check_english(rows.analysis, lexicon)
        english = tokens.words.languages[rows.positions] == 0
        if others := int((~english).sum()):
            notes.append(f"Not in English, and so not scored: {counted(others, 'idea')}.")
        rows = rows.where(english)
    found = _find_entries(tokens, corpus.texts, lexicon)
    if source is not None and not np.isin(found["row"], rows.positions).any():
        raise LlaError("No word of the tone lexicon is in any idea. Give one in their language.")
    subject = _names_subject(rows, found)
    uses = found.filter(subject).group_by("word").len().sort(-pl.col("len").cast(int), "word")
    if named := joined(map(quoted, uses["word"]), _NAMED_SUBJECTS):
        # A user's own lexicon is their word on what carries tone.
        notes.append(
            Detail(f"Words that name the subject of a theme count as no tone: {named}.")
            if source is None
            else f"These words count as tone, but may only name the subject of a theme: {named}."
        )
    found = found.filter(~subject) if source is None else found
    tones = _idea_tones(_in_context(tokens, found), rows.positions)
    # What a lexicon has no words for is unknown, not neutral.
    categories = set(lexicon["category"])
    unknown = [] if categories & {POLARITY, DENIED} else ["polarity", "tone"]
    unknown += [] if categories - {POLARITY, DENIED, DEGREE, TURN} else ["emotion"]
    return rows, tones.with_columns(tones[name].clear(len(tones)) for name in unknown), notes


def _check_english(analysis: Analysis, lexicon: pl.DataFrame) -> None:
    tokens = analysis.corpus.tokens
    language = tokens.preprocessor.languages[0]
    if language not in ("english", NO_LANGUAGE):
        name = (*tokens.preprocessor.language_names, language)[0].title()
        raise LlaError(f"The ideas are in {name}, which has no tone lexicon. {_REMEDY}")
    spelling, uses = pl.col("bare"), pl.col("uses")
    known = [*lexicon_of("english").function, *lexicon_of("english").negations, *lexicon["word"]]
    words = tokens.entries.filter(pl.col("language") >= 0, spelling.str.contains(r"\p{L}{2}"))
    share = words.select(uses.filter(spelling.is_in(known)).sum() / uses.sum()).item()
    guessed = analysis.options.language_guessed
    if language == NO_LANGUAGE or (guessed and not share >= _LEAST_ENGLISH):
        raise LlaError(f"The ideas do not read as English, the only built-in language. {_REMEDY}")


@cache
def _english_lexicon() -> pl.DataFrame:
    """Return ``word``, ``category``, ``weight`` and ``inflects``: ours first, then VADER's.

    Hutto and Gilbert (2014) had people rate VADER's words from −4 to 4.

    >>> _english_lexicon().filter(word="awful")["category"].to_list()
    ['polarity', 'disgust']
    """
    text = (files("lla.lenses") / "english_tone.txt").read_text("utf-8")
    parts = re.split(r"\n\[(\w+) (.+)\]\n", re.sub(r"(?m)^#.*", "", text))
    rows = [
        (word, category, float(weight))
        for category, weight, words in zip(parts[1::3], parts[2::3], parts[3::3], strict=True)
        for word in words.split()
    ]
    rated = (files("vaderSentiment") / "vader_lexicon.txt").read_text("utf-8").splitlines()
    cells = (line.split("\t") for line in rated)
    # Its emoticons and codes, such as "143" and "d8", are more often something else.
    rows += [(c[0], POLARITY, float(c[1])) for c in cells if re.fullmatch("[a-z]{3,}", c[0])]
    return (
        pl.DataFrame(rows, _SCHEMA, orient="row")
        .unique(["word", "category"], keep="first", maintain_order=True)
        .with_columns(inflects=~_category.is_in([POLARITY, DENIED, DEGREE, TURN]))
    )


def _read_lexicon(source: Any) -> pl.DataFrame:
    """Read a file or frame of word, category and weight, or a dict from word to either.

    The categories "positive" and "negative" give polarity, and so does a signed weight with no
    category. Any other category is an emotion.

    >>> _read_lexicon({"gut": 1, "Wut": "anger"}).select("word", "category", "weight").rows()
    [('gut', 'polarity', 1.5), ('wut', 'anger', 1.0)]
    """
    with about("The tone lexicon"):
        table = _columns(source).filter(_word != "")
        if table.is_empty():
            raise LlaError("It has no words. Give one a row, under the heading 'word'.")
        if len(bare := table.filter(_category.is_null(), _weight.is_null())):
            raise LlaError(f"{quoted(bare['word'][0])} needs a category or a weight. Give it one.")
    sign = _category.replace_strict(_SIGNS, default=None)
    is_polarity = _category == POLARITY
    size = _weight.abs().filter(is_polarity & (_weight != 0)).mean().fill_null(1)
    return (
        table.with_columns(_weight.fill_null(1), _category.fill_null(POLARITY))
        .with_columns(
            weight=(sign * _weight.abs()).fill_null(_weight),
            category=pl.when(sign.is_null()).then(_category).otherwise(pl.lit(POLARITY)),
        )
        .group_by("word", "category")
        .agg(_weight.mean())
        .sort("word", "category")
        .with_columns(
            weight=pl.when(is_polarity).then(_weight * _USUAL_WEIGHT / size).otherwise(_weight),
            inflects=True,
        )
    )


def _columns(source: Any) -> pl.DataFrame:
    if isinstance(source, Mapping) and all(
        isinstance(v, str | float | int) for v in source.values()
    ):
        values = list(source.values())
        table = pl.DataFrame(
            [
                text_series("word", list(source)),
                text_series("category", [v if isinstance(v, str) else None for v in values]),
                text_series("weight", [None if isinstance(v, str) else v for v in values]),
            ]
        )
    else:
        table = read_table(source)
    word, category, weight = (match_column(table.columns, name) for name in _SCHEMA)
    if word is None or not (category or weight):
        raise LlaError(
            f"Its columns are {listed(table.columns)}. "
            "Head them 'word', and 'category' or 'weight' or both."
        )
    nothing = pl.repeat(None, len(table), dtype=pl.String, eager=True)
    cells = {
        "word": as_text(table[word]),
        "category": as_text(table[category]) if category else nothing,
        "weight": as_numbers(table[weight] if weight else nothing),
    }
    plain = pl.col("word", "category").str.strip_chars().str.to_lowercase()
    return pl.DataFrame(cells).with_columns(plain).with_columns(_category.replace("", None))


def _find_entries(tokens: Tokens, texts: pl.Series, lexicon: pl.DataFrame) -> pl.DataFrame:
    """Return each use of an entry: its ``row``, ``word``, ``category`` and ``weight``.

    It covers the forms from ``at`` to ``last``, which are null for an emoji. A phrase takes the
    place of the words inside it.

    >>> from lla.text.tokens import tokenize
    >>> texts = pl.Series(["We are fed up with the delays", "They fed the ducks 👍"])
    >>> lexicon = _read_lexicon({"fed up": -1, "delay": -1, "👍": 1})
    >>> _find_entries(tokenize(texts), texts, lexicon).select("row", "word").rows()
    [(0, 'fed up'), (0, 'delays'), (1, '👍')]
    """
    is_symbol = _word.str.contains(_SYMBOL)
    written = lexicon.remove(is_symbol)
    forms = split_forms(
        written["word"], tokens.preprocessor.languages, tokens.preprocessor.tokenizer
    )
    parts = pl.DataFrame({"entry": rows_of(forms.offsets), "part": forms.spellings[forms.ids]})
    written = written.with_row_index("entry").join(
        parts.filter(pl.col("part") != BREAK).group_by("entry").agg(parts="part"), "entry"
    )
    is_phrase = pl.col("parts").list.len() > 1
    words = written.remove(is_phrase).with_columns(word=pl.col("parts").list.first())
    found = _words(tokens, words.sort("entry"))
    for _, phrases in written.filter(is_phrase).group_by(pl.col("parts").list.len()):
        found = pl.concat([found, _phrases(tokens, phrases)])
    found = _outermost(found, len(tokens.forms))
    row = np.searchsorted(tokens.offsets, found["at"].to_numpy(), "right") - 1
    hits = [found.with_columns(row=row), _symbols(texts, lexicon.filter(is_symbol))]
    return pl.concat([part.select(_HITS) for part in hits], how="vertical_relaxed").sort(
        "row", "at", "word", "category", nulls_last=True
    )


def _words(tokens: Tokens, lexicon: pl.DataFrame) -> pl.DataFrame:
    """Match each spelling as it stands, or else, where the entry inflects, by its stem."""
    entries, preprocessor = tokens.entries.with_row_index("form"), tokens.preprocessor
    values = ["category", "weight"]
    matches = [
        entries.join(lexicon, left_on=side, right_on="word").select("form", *values)
        for side in ("spelling", "bare")
    ]
    inflecting, content = lexicon.filter("inflects"), entries.filter(_word >= 0)
    content = content.with_columns(stem=tokens.stems.gather(content["word"]))
    for language in preprocessor.languages:
        stems = inflecting.with_columns(stem=stem_words(inflecting["word"], language, preprocessor))
        stems = stems.group_by("stem", "category").agg(pl.col("weight").sort().mean())
        matches.append(content.join(stems, "stem").select("form", *values))
    matched = pl.concat(matches).unique(["form", "category"], keep="first", maintain_order=True)
    matched = matched.with_columns(word=entries["bare"].gather(matched["form"]))
    return _uses(tokens, matched["form"]).join(matched, "form").select("at", *_HITS[3:], last="at")


def _phrases(tokens: Tokens, phrases: pl.DataFrame) -> pl.DataFrame:
    """Match phrases of one length, part by part."""
    spellings, length = tokens.entries["spelling"], len(phrases["parts"][0])
    openers = spellings.is_in(phrases["parts"].list.first().implode()).arg_true()
    at = _uses(tokens, openers)["at"].to_numpy()
    at = at[at + length <= tokens.offsets[np.searchsorted(tokens.offsets, at, "right")]]
    runs = pl.DataFrame({str(step): spellings[tokens.forms[at + step]] for step in range(length)})
    runs = runs.select(key=pl.concat_str(pl.all(), separator=" ")).with_columns(at=at)
    keyed = phrases.with_columns(key=pl.col("parts").list.join(" "))
    return runs.join(keyed, "key").select("at", *_HITS[3:], last=pl.col("at") + length - 1)


def _uses(tokens: Tokens, forms: pl.Series) -> pl.DataFrame:
    wanted = np.zeros(len(tokens.entries), bool)
    wanted[forms.to_numpy()] = True
    at = np.flatnonzero(wanted[tokens.forms])
    return pl.DataFrame({"at": at, "form": tokens.forms[at].astype(np.uint32)})


def _outermost(found: pl.DataFrame, size: int) -> pl.DataFrame:
    """Drop the entries that lie inside a longer one."""
    at, last = found["at"].to_numpy(), found["last"].to_numpy()
    reach = np.full(size + 1, -1)
    np.maximum.at(reach, at + 1, last)
    reach = np.maximum.accumulate(reach)
    return found.filter((last > reach[at]) & (last == reach[at + 1]))


def _symbols(texts: pl.Series, lexicon: pl.DataFrame) -> pl.DataFrame:
    """Match emoji anywhere, and typed faces where no letter or digit follows."""
    lexicon = lexicon.with_columns(_word.str.replace_all("\ufe0f", ""))
    symbols = sorted(set(lexicon["word"]) - {""}, key=lambda symbol: (-len(symbol), symbol))
    ends = [pl.escape_regex(s) + (r"(?-u:\b{end-half})" if s.isascii() else "") for s in symbols]
    pattern = f"(?i){'|'.join(ends)}" if ends else r"[^\s\S]"
    found = texts.str.extract_all(pattern).to_frame("word").with_row_index("row").explode("word")
    found = found.drop_nulls().with_columns(_word.str.to_lowercase()).join(lexicon, "word")
    return found.with_columns(at=pl.lit(None, pl.Int64), last=pl.lit(None, pl.Int64))


def _in_context(tokens: Tokens, hits: pl.DataFrame) -> pl.DataFrame:
    """Weigh the hits of `_find_entries` by negation, degree and "but", and drop the weightless.

    A negation turns a polarity round, and cancels an emotion: "not happy" is no joy.
    """
    degrees, turns = (hits.filter(_category == kind).drop_nulls("at") for kind in (DEGREE, TURN))
    hits = hits.remove(_category.is_in([DEGREE, TURN]))
    at = hits["at"].fill_null(-1).to_numpy()
    degree = np.concatenate([degrees["weight"], [1]])[look_up(degrees["last"].to_numpy(), at - 1)]
    degree[at == tokens.offsets[hits["row"].to_numpy()]] = 1
    last_turn = turns.group_by("row").agg(turn=pl.col("at").max())
    negated, side = pl.col("negated"), pl.col("at") > pl.col("turn")
    turned = pl.when(side).then(_AFTER_TURN).when(~side).then(_BEFORE_TURN).otherwise(1)
    is_polarity = _category.is_in([POLARITY, DENIED])
    negation = (
        pl.when(is_polarity, negated)
        .then(_NEGATED)
        .when(negated | (_category == DENIED))
        .then(0)
        .otherwise(1)
    )
    return (
        hits.with_columns(negated=_negated(tokens, at, hits["last"].fill_null(-1).to_numpy()))
        .with_columns(weight=_weight * degree)
        .join(last_turn, "row", "left", maintain_order="left")
        .with_columns(
            weight=_weight * negation * turned, category=_category.replace(DENIED, POLARITY)
        )
        .filter(_weight != 0)
    )


def _negated(tokens: Tokens, at: Ints, last: Ints) -> Flags:
    """Say which hits a negation governs. Function words such as "like" can carry tone too."""
    # A negation inside an entry, as in "no problem", belongs to the entry and denies nothing.
    inside = np.zeros(len(tokens.forms) + 1, np.int32)
    np.add.at(inside, at[at >= 0], 1)
    np.add.at(inside, last[at >= 0] + 1, -1)
    covered = np.cumsum(inside[:-1]) > 0
    counted = covered.copy()
    counted[tokens.positions] = True
    positions = np.flatnonzero(counted).astype(np.int32)
    words = replace(tokens.words, offsets=np.searchsorted(positions, tokens.offsets))
    wider = replace(tokens, positions=positions, words=words)
    english = tokens.entries["language"] == (*tokens.preprocessor.languages, "english").index(
        "english"
    )
    joins = (english & tokens.entries["spelling"].is_in(_CONJUNCTIONS)).to_numpy()[tokens.forms]
    roles = np.where(covered & (tokens.roles == NEGATION), CONTENT, tokens.roles)
    clauses = find_clauses(wider, np.where(joins, CLAUSE_END, roles))
    distance = np.concatenate([clauses.negation, [0]])[look_up(positions, at)]
    # English never denies a word from behind: "whether it is biased or not".
    return (distance < 0) | ((distance > 0) & ~english.to_numpy()[tokens.forms[at]])


def _idea_tones(hits: pl.DataFrame, rows: Ints) -> pl.DataFrame:
    """Return the ``polarity``, ``tone``, ``emotion`` and ``words`` of some rows.

    The emotion is the category with most weight; of equals, the one that the text names first.
    """
    total = pl.col("total").fill_null(0)
    polarity = pl.col("polarity")
    sums = hits.filter(_category == POLARITY).group_by("row").agg(total=_weight.sum().round(9))
    emotions = (
        hits.filter(_category != POLARITY)
        .group_by("row", emotion=_category, maintain_order=True)
        .agg(_weight.sum().round(9))
        .filter(_weight > 0, _weight == _weight.max().over("row"))
        .unique("row", keep="first")
    )
    shown = pl.when("negated").then("¬" + pl.col("word")).otherwise("word")
    words = (
        hits.select("row", "weight", words=shown)
        .sort("row", -_weight.abs(), maintain_order=True)
        .unique(["row", "words"], keep="first", maintain_order=True)
        .group_by("row")
        .agg(pl.col("words").head(_EVIDENCE))
    )
    table = pl.DataFrame({"row": rows})
    for part in (sums, emotions, words):
        table = table.join(part, "row", "left", maintain_order="left")
    return table.with_columns(polarity=total / (total**2 + _SOFTENING).sqrt()).select(
        polarity,
        tone=pl.when(polarity.abs() < _NEUTRAL_BELOW)
        .then(pl.lit(NEUTRAL))
        .when(polarity > 0)
        .then(pl.lit("positive"))
        .otherwise(pl.lit("negative")),
        emotion=pl.col("emotion").fill_null(NEUTRAL),
        words=pl.col("words").fill_null([]),
    )


def _names_subject(rows: Rows, hits: pl.DataFrame) -> pl.Series:
    """Mark the hits of `_find_entries` whose word is a top word of a theme, and does not judge.

    A word judges if the lexicon gives it an emotion, or if people use it as an adjective.
    """
    analysis = rows.analysis
    tokens = analysis.corpus.tokens
    tops = analysis.themes["top_words"].explode().drop_nulls()
    top = np.append(tokens.spellings.is_in(tops.implode()).to_numpy(), False)
    at = hits["at"].fill_null(-1).to_numpy()
    word = np.maximum(tokens.entries["word"].to_numpy()[tokens.forms[at]], -1)
    single = (hits["at"] == hits["last"]).fill_null(False).to_numpy()
    degrees = hits.filter(_category == DEGREE)["last"].drop_nulls().to_numpy()
    before = tokens.entries["spelling"].is_in(_COPULAS).to_numpy()[tokens.forms[at - 1]]
    first = at == tokens.offsets[hits["row"].to_numpy()]
    topical = pl.col("word").str.contains(f"^({'|'.join(_TOPICAL)})")
    emotional = ~_category.is_in([POLARITY, DENIED, DEGREE, TURN]) & ~topical
    uses = hits.with_columns(
        stem=np.where(single, word, -1), predicative=(before | np.isin(at - 1, degrees)) & ~first
    )
    judges = (emotional.any() | (pl.col("predicative").mean() >= _PREDICATIVE)).over("stem", "word")
    common = pl.col("row").n_unique().over("stem") >= _LEAST_IDEAS
    named = pl.Series(top[uses["stem"].to_numpy()])
    toned = ~_category.is_in([DENIED, DEGREE, TURN]) & (pl.col("weight") != 0)
    return uses.select(named & toned & common & ~judges).to_series()
