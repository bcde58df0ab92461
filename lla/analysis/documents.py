"""Long documents: make each passage a row, and roll the results up to the documents again."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import polars as pl

from lla.analysis.analysis import Analysis
from lla.analysis.options import admitted_texts, carried_names
from lla.analysis.result import Result
from lla.errors import LlaError
from lla.io.dataset import Dataset
from lla.messages import counted
from lla.text.pairs import key_pairs
from lla.text.passages import split_passages
from lla.text.vocabulary import Preprocessor

_REWARDS = ("mixed_value", "authority", "expertise", "novelty")
_COUNTS = ("value", "popular", "emerging", "anomalous")


@dataclass(frozen=True, eq=False, repr=False)
class Documents(Result):
    """A row for each document, and the share of its text that each theme and event takes.

    ``left_out`` names the documents whose passages were all set aside.
    """

    title: ClassVar[str] = "Documents"
    documents: pl.DataFrame
    themes: pl.DataFrame
    events: pl.DataFrame | None
    left_out: tuple[str, ...] = ()

    def tables(self) -> dict[str, pl.DataFrame]:
        tables = {"documents": self.documents, "document_themes": self.themes}
        return tables if self.events is None else tables | {"document_events": self.events}

    def summary(self) -> list[str]:
        documents = self.documents
        mixed = counted(int((documents["themes"] > 1).sum()), "document")
        lines = [
            f"{counted(len(documents), 'document')} gave "
            f"{counted(int(documents['passages'].sum()), 'passage')}, cut where the topic changes.",
            f"Several themes occur in {mixed}. A document ranks as its best passage does.",
        ]
        if self.left_out:
            count = counted(len(self.left_out), "document")
            lines.append(f"Set aside whole, and so in no table here: {count}.")
        return lines


def split_dataset(dataset: Dataset, preprocessor: Preprocessor) -> Dataset:
    """Return the passages as rows, with their ``document``, ``key_pairs`` and its other columns."""
    passages, owner = split_passages(admitted_texts(dataset.texts, dataset.set_aside), preprocessor)
    set_aside, document = dataset.set_aside.gather(owner), dataset.ids.gather(owner)
    number = pl.Series(np.arange(len(owner)) - np.searchsorted(owner, owner) + 1)
    # Each passage would otherwise carry its whole document with it.
    columns = dataset.columns.drop(dataset.text_columns, strict=False)
    ours = {"document": document, "key_pairs": key_pairs(passages, preprocessor)}
    columns = columns.rename(carried_names(columns.columns, tuple(ours)))
    carried = [column.gather(owner) for column in columns]
    return replace(
        dataset,
        ids=document + "#" + number.cast(pl.String),
        texts=passages.zip_with(set_aside.is_null(), dataset.texts.gather(owner)),
        columns=pl.DataFrame(ours).hstack(carried),
        set_aside=set_aside,
    )


def roll_up(analysis: Analysis, events: Any = None) -> Documents:
    """Sum up the passages of each document. ``events`` is the result of `lla.cross_impact`.

    Shares and mean rewards weigh each passage by its number of words.
    """
    if not getattr(getattr(analysis, "options", None), "passages", False):
        raise LlaError("There are no passages to roll up. Analyse with passages=True.")
    words, rank = pl.col("words"), "overall_rank" if analysis.options.within else "rank"
    passages = (
        analysis.ideas.select("id", "document", rank, "theme", "theme_label", *_REWARDS, *_COUNTS)
        .with_columns(words=analysis.corpus.tokens.lengths.astype(np.int64))
        .filter(analysis.ideas["set_aside"].is_null())
        .with_columns(share=words / words.sum().over("document"))
    )
    themes = _shares(passages.drop_nulls("theme"), "theme", "theme_label")
    main = themes.group_by("document").agg(
        pl.col("theme", "theme_label").first(), themes=pl.len().cast(pl.Int64)
    )
    documents = (
        passages.group_by("document")
        .agg(
            pl.col(rank).min().alias("rank"),
            pl.col("id").get(pl.col(rank).arg_min()).alias("best_passage"),
            pl.len().cast(pl.Int64).alias("passages"),
            words.sum(),
            (pl.col(_REWARDS) * pl.col("share")).sum(),
            pl.col(_COUNTS).sum(),
        )
        .with_columns(pl.col("rank").rank("min").cast(pl.Int64))
        .join(main, "document", "left")
        .with_columns(pl.col("themes").fill_null(0))
        .sort("rank", "document")
    )
    first = ("document", "rank", "theme", "theme_label", "themes")
    documents = documents.select(*first, pl.exclude(first))
    left_out = tuple(sorted(set(analysis.ideas["document"]) - set(documents["document"])))
    if events is None:
        return Documents(documents, themes, None, left_out)
    ids = passages["id"].implode()
    if not hasattr(events, "assignments") or not events.assignments["id"].is_in(ids).all():
        raise LlaError("events must be the result of lla.cross_impact for this analysis.")
    assigned = passages.join(events.assignments["id", "event"], "id", maintain_order="left")
    return Documents(documents, themes, _shares(assigned, "event"), left_out)


def _shares(passages: pl.DataFrame, *keys: str) -> pl.DataFrame:
    return (
        passages.group_by("document", *keys)
        .agg(pl.len().cast(pl.Int64).alias("passages"), pl.col("share").sum())
        .sort("document", -pl.col("share"), *keys)
    )
