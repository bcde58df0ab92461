"""Split long documents where the topic changes, in time linear in their length.

A passage repeats its own words. Each candidate is scored by the Dirichlet-multinomial likelihood
of its words, and dynamic programming finds the likeliest division into passages. Its word
number t, used c times before in the passage, scores ln((1 + c / αp) / (1 + t / α)), where p is the
word's smoothed share of the document. Each new passage has a cost, which is lower at a paragraph.
"""

import numpy as np
import polars as pl

from lla.arrays import Flags, Floats, Ints, distinct, offsets_of, rows_of
from lla.text.tokens import tokenize
from lla.text.vocabulary import Preprocessor, Words

LONGEST = 60
# Further uses of a word in one passage say little more about it.
_REPEATS = 6
# How many words of a passage weigh as much as the document's own word frequencies.
_CONCENTRATION = 100.0
# A document's frequencies are blended with this many words spread over a whole language, so that
# a short document's topic words still count as rare.
_PSEUDO_WORDS = 8000.0
# The log-likelihood that a new passage must gain, in running text and at a paragraph mark.
_COST, _COST_AT_PARAGRAPH = 4.0, 1.5
# A transcript may have no full stops. A longer sentence is cut at line ends and every 25 words.
_LONG_SENTENCE = 700
_MARK = "\U0010fffe"
_END = r"""[.!?…।؟]["'”’»)\]]*\s+"""


def split_sentences(texts: pl.Series) -> tuple[pl.Series, Ints]:
    """Return the sentences, which put together are the texts, and where each text's start.

    >>> split_sentences(pl.Series(["It rained, e.g. here. We left.", ""]))[0].to_list()
    ['It rained, e.g. here. ', 'We left.', '']
    """
    marked = (
        texts.str.replace_all(rf"([^\s.]{{3}}{_END})", f"${{1}}{_MARK}")
        .str.replace_all(rf"([^\s\p{{Lu}}]{_END})(\p{{Lu}})", f"${{1}}{_MARK}${{2}}")
        .str.replace_all(r"([。！？]+[」』”]*\s*|\n[ \t\r]*\n\s*)", f"${{1}}{_MARK}")
    )
    parts = pl.DataFrame({"part": marked.str.split(_MARK)}).with_row_index().explode("part")
    part = pl.col("part")
    long = pl.when(part.str.len_chars() > _LONG_SENTENCE).then(part)
    cut = long.str.replace_all(r"(\n\s*|(?:\S+[ \t]+){25})", f"${{1}}{_MARK}")
    parts = parts.with_columns(part=pl.coalesce(cut, part).str.split(_MARK)).explode("part")
    parts = parts.filter((part != "") | pl.col("index").is_first_distinct())
    return parts["part"], offsets_of(np.bincount(parts["index"], minlength=len(texts)))


def split_passages(
    texts: pl.Series, preprocessor: Preprocessor | None = None
) -> tuple[pl.Series, Ints]:
    """Return the passages, and the text that each comes from. No word is lost.

    A text's passages depend on that text alone, and hold at most 60 sentences.
    """
    sentences, offsets = split_sentences(texts)
    paragraph = np.append(False, sentences.str.contains(r"\n\s*$").to_numpy()[:-1])
    words = tokenize(sentences, preprocessor).words
    starts = _passage_starts(words, offsets, paragraph)
    table = pl.DataFrame({"sentence": sentences, "passage": np.cumsum(starts)})
    joined = table.group_by("passage", maintain_order=True).agg(pl.col("sentence").str.join(""))
    return joined["sentence"].str.strip_chars(), rows_of(offsets)[starts]


def _passage_starts(words: Words, offsets: Ints, paragraph: Flags) -> Flags:
    """Mark the sentences (rows of ``words``) that start a passage. ``offsets`` bound the texts."""
    gains, ends = _repeat_gains(words, offsets), words.offsets
    # Word t of a passage is drawn against t + α words, where the first was drawn against α.
    longest = int((ends[np.minimum(np.arange(len(ends)) + LONGEST, len(words))] - ends).max())
    dilution = np.append(0, np.cumsum(np.log1p(np.arange(longest) / _CONCENTRATION)))
    cost = np.where(paragraph, _COST_AT_PARAGRAPH, _COST)
    # For each sentence, the best score of a division whose open passage starts there.
    opened, best_start = np.zeros(len(words)), np.zeros(len(words), int)
    # All texts advance together, a sentence a step. The longest stand first, and stay to the end.
    order = np.argsort(-np.diff(offsets))
    first, end, best = offsets[order], offsets[order + 1], np.zeros(len(order))
    for step, texts in enumerate(len(order) - np.cumsum(np.bincount(end - first))[:-1]):
        last, back = first[:texts] + step, min(step, LONGEST - 1)
        window = last[:, None] + np.arange(-back, 1)
        opened[last] = best[:texts] - cost[last]
        opened[window] = scores = opened[window] + gains[last, back::-1]
        scores -= dilution[ends[last + 1, None] - ends[window]]
        best, best_start[last] = scores.max(axis=1), last - back + scores.argmax(axis=1)
    starts = np.zeros(len(words), bool)
    while (left := end > first).any():
        first, end = first[left], best_start[end[left] - 1]
        starts[end] = True
    return starts


def _repeat_gains(words: Words, offsets: Ints) -> Floats:
    """Return Σ ln(1 + c / αp) over each sentence's words, for a passage begun 0, 1, … before it.

    c counts a word's earlier uses in the passage, and p is its share of the document.
    """
    sentence = words.rows
    text = rows_of(offsets)[sentence]
    _, term = distinct(text.astype(np.int64) * max(words.size, 1) + words.ids)
    share = (np.bincount(term)[term] + 1) / (np.bincount(text)[text] + _PSEUDO_WORDS)
    order = np.argsort(term, kind="stable")
    term, sentence, prior = term[order], sentence[order], _CONCENTRATION * share[order]
    gains = np.zeros((len(words), LONGEST), np.float32)
    for back in range(1, _REPEATS + 1):
        lag = sentence[back:] - sentence[:-back]
        at = np.flatnonzero((term[back:] == term[:-back]) & (lag < LONGEST))
        step = np.log1p(1 / (prior[at] + back - 1)).astype(np.float32)
        np.add.at(gains, (sentence[at + back], lag[at]), step)
    return np.cumsum(gains, axis=1, out=gains)
