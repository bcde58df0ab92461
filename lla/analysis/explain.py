"""Why an idea stands where it does, and which ideas are nearest to it or to a text.

Nearness is the cosine of tf-idf vectors, found on demand in one pass over the distinct ideas.
"""

from dataclasses import dataclass
from html import escape
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.analysis.model import CLASSES, Model, own_pair_themes, themes_at
from lla.analysis.options import check_count
from lla.analysis.tables import pair_phrases
from lla.arrays import Floats
from lla.errors import LlaError
from lla.messages import counted, printable, quoted
from lla.text.corpus import Corpus
from lla.text.tokens import tokenize
from lla.vectors.embeddings import EMBEDDING_SHARE
from lla.vectors.neighbours import cosines
from lla.vectors.tfidf import word_vectors

# So much fits on a screen: nearest ideas, words for each reward, and characters of the text.
_NEIGHBOURS = 5
_NAMED = 6
_SHOWN_TEXT = 600


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """One idea's row of ``ideas``, and the evidence for it. It prints in plain words.

    ``pairs`` has each pair's theme and class. ``words`` has the authority and the expertise that
    each word earns. ``percentiles`` says what share of the ideas lies below each reward.
    """

    idea: dict[str, Any]
    pairs: pl.DataFrame
    words: pl.DataFrame
    neighbours: pl.DataFrame
    percentiles: dict[str, float]
    standing: str

    def __repr__(self) -> str:
        return "\n".join(map(printable, self._lines()))

    def _repr_html_(self) -> str:
        return f"<pre style='white-space: pre-wrap'>{escape(repr(self))}</pre>"

    def _lines(self) -> list[str]:
        idea = self.idea
        text = idea["text"][:_SHOWN_TEXT] + "…" * (len(idea["text"]) > _SHOWN_TEXT)
        lines = [f"Idea {idea['id']}: {text}", "", self.standing]
        if idea["set_aside"]:
            return lines
        lines.append(_theme_sentence(idea))
        if idea["copies"] > 1:
            first = idea["duplicate_of"] or idea["id"]
            lines.append(f"It is one of {idea['copies']:,} copies of idea {first}.")
        if idea["flags"]:
            lines.append(f"It is flagged: {idea['flags'].replace('|', '; ')}.")
        lines += ["", self._reward("authority", "saying what others say too")]
        lines += [self._reward("expertise", "adding specific content"), ""]
        for name in CLASSES:
            if phrases := self.pairs.filter(theme_class=name)["phrase"].to_list():
                more = ", …" * (len(phrases) > 2 * _NAMED)
                shown = ", ".join(phrases[: 2 * _NAMED]) + more
                lines.append(f"{counted(len(phrases), 'pair')} in {name} themes: {shown}")
        lines += ["", "Nearest ideas:" if len(self.neighbours) else "No other idea shares a word."]
        near = self.neighbours.select("id", "similarity", "text").rows()
        return lines + [f"  {id} ({cosine:.0%} alike): {quoted(text)}" for id, cosine, text in near]

    def _reward(self, name: str, meaning: str) -> str:
        below = min(self.percentiles[name], 0.99)  # No idea lies above all: it is one of them.
        sentence = f"{name.title()}, for {meaning}: above {below:.0%} of the ideas."
        earning = self.words.filter(pl.col(name) > 0).sort(-pl.col(name), "word").head(_NAMED)
        total = self.words[name].sum()
        parts = [f"{word} ({part / total:.0%})" for word, part in earning["word", name].rows()]
        return f"{sentence} It comes from {', '.join(parts)}." if parts else sentence


def explain_idea(
    ideas: pl.DataFrame, model: Model, corpus: Corpus, votes: Floats, row: int, standing: str
) -> Explanation:
    """Gather the evidence for one row of ``ideas``. ``standing`` says what its rank rests on."""
    idea = ideas.row(row, named=True)
    chosen = np.array([row] if corpus.active[row] else [], int)
    counts = corpus.words.counts[chosen]
    authority, expertise = model.game.by_word(corpus, votes, chosen)
    words = {
        "word": corpus.tokens.spellings.gather(authority.indices),
        "ideas": corpus.word_ideas[authority.indices],
        "authority": authority.data,
        "expertise": expertise.data,
    }
    active = ideas.filter(pl.col("set_aside").is_null())
    rewards = ("mixed_value", "authority", "expertise", "novelty")
    neighbours = _nearest_ideas(
        ideas, corpus, counts, _NEIGHBOURS, outside=corpus.representative[row]
    )
    if corpus.features is not None:
        idea["text"] = _text_or_values(ideas, corpus.features, idea["id"])
        texts = [_text_or_values(ideas, corpus.features, id) for id in neighbours["id"]]
        neighbours = neighbours.with_columns(text=pl.Series(texts, dtype=pl.String))
    return Explanation(
        idea,
        _pairs(model, corpus, row, idea["theme"]),
        pl.DataFrame(words).sort(-pl.col("authority") - pl.col("expertise"), "word"),
        neighbours,
        {name: (active[name] < idea[name]).sum() / len(active) for name in rewards},
        standing,
    )


def similar_ideas(ideas: pl.DataFrame, corpus: Corpus, text: str, size: int) -> pl.DataFrame:
    """Return the ideas most like a new text."""
    if not isinstance(text, str):
        raise LlaError("similar() takes one text. For many, use lla.score.")
    counts = tokenize([text], corpus.preprocessor).words.counts
    size = check_count(size, "size")
    meaning = None if corpus.embeddings is None else corpus.embeddings.encode([text])
    return _nearest_ideas(ideas, corpus, counts, size, embedded=meaning)


def _nearest_ideas(
    ideas: pl.DataFrame,
    corpus: Corpus,
    counts: csr_array,
    size: int,
    outside: int = -1,
    embedded: Floats | None = None,
) -> pl.DataFrame:
    """Return the ideas nearest to one row of word counts, outside the copy group ``outside``.

    With the text's ``embedded`` row, the similarity blends the cosines of embeddings and of words.
    """
    known, rows = len(corpus.idf), corpus.distinct_rows
    # A word that the corpus lacks weighs as much as its rarest, and matches nothing.
    idf = np.pad(corpus.idf, (0, max(counts.shape[1] - known, 0)), "maximum")
    query = word_vectors(counts, idf)
    query.resize((1, known))
    barred = (corpus.representative[rows] != rows) | (rows == outside)
    cosine = cosines(query, corpus.vectors)[0]
    if embedded is not None and corpus.embeddings:
        meaning = np.minimum(corpus.embeddings.rows(rows) @ embedded[0], 1)
        cosine = ((1 - EMBEDDING_SHARE) * cosine + EMBEDDING_SHARE * meaning).round(9)
    near = np.flatnonzero((cosine > 0) & ~barred)
    near = near[np.argsort(-cosine[near], kind="stable")[:size]]
    first = pl.coalesce("duplicate_of", "id").gather(rows[near])
    shown = ideas.select("id", "text", "rank", "theme", "theme_label", "copies")
    table = ideas.select(id=first).with_columns(similarity=cosine[near])
    return table.join(shown, "id", maintain_order="left")


def _text_or_values(ideas: pl.DataFrame, features: pl.Series, id: str) -> str:
    """Return a row's text, or its attribute values if it has none."""
    row = (ideas["id"] == id).arg_true()[0]
    text: str = ideas["text"][row]
    return text if text.strip() else ", ".join(features[row])


def _pairs(model: Model, corpus: Corpus, row: int, number: int | None) -> pl.DataFrame:
    """Return a row's pairs. One with no theme of its own takes the row's, which has ``number``."""
    theme = -1 if number is None else model.catalog["theme"].to_list().index(number)
    at = np.arange(*corpus.words.offsets[row : row + 2])
    at = at[(corpus.pairs.starting[at] >= 0) & corpus.active[row]]
    pair = np.sort(corpus.pairs.held[[row] if corpus.active[row] else []].indices)
    own = own_pair_themes(model, corpus.pairs)[pair]
    table = {
        "phrase": pair_phrases(corpus, pair, at),
        "ideas": np.maximum(corpus.pair_ideas[pair], 1),
        **themes_at(model, np.where(own >= 0, own, theme)).to_dict(),
    }
    return pl.DataFrame(table).sort(-pl.col("ideas"), "phrase")


def _theme_sentence(idea: dict[str, Any]) -> str:
    if idea["theme"] is None:
        return "It fits no theme."
    theme = f"{idea['theme_class']} theme {idea['theme']}, “{idea['theme_label']}”"
    if idea["weakly_placed"]:
        return f"It fits no theme well. The nearest is the {theme}."
    return f"It belongs to the {theme}."
