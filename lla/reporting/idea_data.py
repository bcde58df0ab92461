"""The held ideas as columns of plain values, and their words as numbers."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.analysis import Analysis
from lla.analysis.model import CLASSES
from lla.analysis.scoring import own_pair_themes
from lla.reporting.holding import MOST_CHARACTERS
from lla.reporting.privacy import Privacy
from lla.text.phrases import is_negated
from lla.text.ragged import Ints, gather, rows_of

_REWARDS = ("mixed_value", "authority", "expertise", "novelty")
_PLAIN = ("rank", "theme", "value", *CLASSES, "copies")
# As many as an explanation names.
_EARNING_WORDS = 6
_CELL_CHARACTERS = 300

Columns = dict[str, pl.Series]


def idea_columns(analysis: Analysis, rows: Ints, privacy: Privacy) -> Columns:
    """Return the ideas' texts and scores. A reward is the number of ideas that lie below."""
    ideas, active = analysis.ideas, analysis.ideas["set_aside"].is_null().to_numpy()
    held = ideas["id", "text", "duplicate_of", "weakly_placed", *_PLAIN][rows]
    texts = privacy.texts(held["text"])
    too_long = texts.str.len_chars() > MOST_CHARACTERS
    if too_long.any():
        texts = (texts.str.slice(0, MOST_CHARACTERS) + " […]").zip_with(too_long, texts)
    first = held["duplicate_of"].fill_null(held["id"]).to_frame("id").with_row_index()
    columns = {
        "id": privacy.ids(pl.Series(rows)),
        "text": texts,
        "group": first.select(pl.col("index").first().over("id")).to_series(),
        "weak": held["weakly_placed"].cast(pl.Int8),
        **held[_PLAIN].to_dict(),
    }
    for name in _REWARDS:
        scores = ideas[name].to_numpy()
        columns[name] = pl.Series(np.searchsorted(np.sort(scores[active]), scores[rows]))
    if (rounds := analysis.rounds) is not None:
        columns["rivals"] = pl.Series(np.bincount(rounds, active).astype(int)[rounds[rows]])
    return columns


def shown_columns(analysis: Analysis, rows: Ints, privacy: Privacy) -> Columns:
    """Return the input columns that the page may hold, as text."""
    columns = {}
    for name in privacy.shown:
        if name == analysis.options.date and analysis.dates is not None:
            columns[name] = analysis.dates.gather(rows).dt.to_string("%Y-%m-%d")
        else:
            columns[name] = privacy.cells(name, pl.Series(rows)).str.slice(0, _CELL_CHARACTERS)
    return columns


def word_columns(
    analysis: Analysis, rows: Ints, mapped: Ints, privacy: Privacy
) -> tuple[Columns, Ints]:
    """Return the vocabulary and each idea's words, and the number in the page of every word.

    ``words`` has the ideas' content words in reading order, each as ten times its number plus a
    digit for the pair that it starts: 0 for none, 1 to 3 for its class, 4 for no class, and 5 more
    if it is negated. The commonest words get the shortest numbers.
    """
    parsed, model = analysis.crowd.parsed, analysis.model
    at, offsets = gather(parsed.words.offsets, rows)
    words = parsed.words.ids[at]
    authority, expertise = map(_earning, model.game.by_word(parsed, analysis.crowd.votes, rows))
    uses = np.bincount(
        np.concatenate([words, mapped, authority[0], expertise[0]]), minlength=parsed.words.size
    )
    kept = np.argsort(-uses, kind="stable")[: np.count_nonzero(uses)]
    number = np.full(len(uses), -1, np.int32)
    number[kept] = np.arange(len(kept))

    columns = {
        "words": pl.Series(number[words] * 10 + _pair_digits(analysis, at, rows[rows_of(offsets)])),
        "word_counts": pl.Series(np.diff(offsets)),
        "vocabulary": privacy.texts(parsed.tokens.spellings.gather(kept)),
        "word_ideas": pl.Series(parsed.word_ideas[kept]),
        **_other_spellings(analysis, number, privacy),
    }
    for name, (word, percent, counts) in {"authority": authority, "expertise": expertise}.items():
        columns[f"{name}_words"] = pl.Series(number[word] * 100 + percent - 1)
        columns[f"{name}_counts"] = pl.Series(counts)
    return columns, number


def _pair_digits(analysis: Analysis, at: Ints, row: Ints) -> Ints:
    parsed, model = analysis.crowd.parsed, analysis.model
    pair = parsed.pairs.starting[at]
    starts = np.flatnonzero(pair >= 0)
    own = own_pair_themes(model, parsed.pairs)[pair[starts]]
    theme = np.where(own >= 0, own, analysis.theme_index[row[starts]])
    kind = np.array([*map(CLASSES.index, model.catalog["theme_class"]), len(CLASSES)]) + 1
    digits = np.zeros(len(at), np.int32)
    digits[starts] = kind[theme] + 5 * is_negated(parsed.clauses, at[starts], at[starts] + 1)
    return digits


def _earning(rewards: csr_array) -> tuple[Ints, Ints, Ints]:
    """Return the words that earn each idea most, their percentages, and how many each idea has."""
    row, earned = rows_of(rewards.indptr), np.maximum(rewards.data, 0)
    totals = np.bincount(row, earned, minlength=rewards.shape[0])
    share = earned / np.where(totals > 0, totals, 1)[row]
    order = np.argsort(2.0 * row - share, kind="stable")
    percent = np.rint(100 * share).astype(np.int32)
    leading = np.arange(len(row)) - rewards.indptr[row] < _EARNING_WORDS
    best = order[leading & (percent[order] > 0)]
    return rewards.indices[best], percent[best], np.bincount(row[best], minlength=len(totals))


def _other_spellings(analysis: Analysis, number: Ints, privacy: Privacy) -> Columns:
    """Return the words' other spellings, by which the page marks them in a text."""
    tokens = analysis.crowd.parsed.tokens
    entries = tokens.entries.filter(pl.col("word") >= 0)
    word = entries["word"].to_numpy()
    other = (entries["bare"] != tokens.spellings.gather(word)).to_numpy() & (number[word] >= 0)
    return {
        "spellings": privacy.texts(entries["bare"].filter(other)),
        "spelling_words": pl.Series(number[word[other]]),
    }
