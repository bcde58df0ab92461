"""The ``themes`` table: each theme's size, class, label and evidence."""

import numpy as np
import polars as pl

from lla.analysis.model import CLASSES, Placement
from lla.graph import Classes, classify_themes, coherence
from lla.graph.classes import size_classes
from lla.graph.evidence import EXAMPLES, typical_ideas
from lla.graph.fitting import MODEL_SAMPLE
from lla.graph.grouping import Floats, group_count, group_sizes, ranks_within
from lla.graph.labels import name_themes
from lla.graph.sampling import resample
from lla.text import Parsed
from lla.text.cores import side_by_side
from lla.text.ragged import Ints
from lla.text.vectors import inverse_frequency, word_vectors

# A theme's first voters are a random sample of it. More change neither its label nor its examples.
_DESCRIBED = 600
_TEXTS = pl.List(pl.String)


def firm_people(parsed: Parsed, theme: Ints, weak: np.ndarray) -> Ints:
    """Return the voters that speak for their groups, as often as `resample` lists them.

    Weakly placed ideas would blur a group, so they only speak for one with too few others.
    """
    people = resample(parsed, parsed.voters, theme)
    group, blurs = theme[people], weak[people]
    firm = np.append(group_sizes(group[~blurs], group_count(theme)) >= EXAMPLES, False)
    return people[(group >= 0) & ~(blurs & firm[group])]


def describe(
    parsed: Parsed, theme: Ints, weak: np.ndarray, placed: Ints, shown_ids: pl.Series
) -> pl.DataFrame:
    """Return each group's label, key terms and examples. ``theme`` and ``weak`` are by voter.

    ``placed`` are the `firm_people`, and ``shown_ids`` has, for each row, the id of the first
    member of its copy group.
    """
    sample = placed[ranks_within(theme[placed], np.zeros(len(placed))) < _DESCRIBED]
    names = name_themes(parsed, parsed.voters[sample], theme[sample])
    sample = np.unique(sample)
    rows = parsed.voters[sample]
    vectors = word_vectors(
        parsed.words.counts[rows], inverse_frequency(parsed.word_ideas, len(parsed.voters))
    )
    typical = typical_ideas(vectors, theme[sample], weak[sample])
    examples = [shown_ids.gather(rows[each]).unique(maintain_order=True) for each in typical]
    return pl.DataFrame(
        {
            "label": pl.Series(names.label, dtype=pl.String),
            "top_pairs": pl.Series(names.top_pairs, dtype=_TEXTS),
            "top_words": pl.Series(names.top_words, dtype=_TEXTS),
            "examples": pl.Series([each.to_list() for each in examples], dtype=_TEXTS),
            "central_word": pl.Series(names.central_word, dtype=pl.String),
        }
    )


def theme_table(
    parsed: Parsed,
    placement: Placement,
    shown_ids: pl.Series,
    authors: pl.Series | None,
    *,
    paper: bool,
) -> pl.DataFrame:
    """Return a row for each theme, in the order of the model's indexes."""
    count = len(placement.numbers)
    theme = parsed.by_row(placement.theme, -1)
    weak = parsed.by_row(placement.weak, False)
    ideas = group_sizes(theme, count)
    people = firm_people(parsed, placement.theme, placement.weak)

    def measure() -> tuple[Classes, Floats]:
        words, group = parsed.voter_words, placement.theme
        sample = None if paper else np.flatnonzero(np.bincount(people))[: MODEL_SAMPLE[0]]
        classes = classify_themes(
            parsed.voter_pairs, group, words, ideas, sample=sample, paper=paper
        )
        return classes, coherence(words, group, count)

    described, measured = side_by_side(
        lambda: describe(parsed, placement.theme, placement.weak, people, shown_ids),
        measure,
        len(parsed.words.ids),
    )
    classes, coherent = measured
    # A codebook's last themes may have no ideas.
    described = pl.concat([described, described.clear(count - len(described))]).with_columns(
        pl.col(pl.String).fill_null(""), pl.col(_TEXTS).fill_null([])
    )
    table = pl.DataFrame(
        {
            "theme": placement.numbers.astype(np.int64),
            "label": pl.Series(placement.names, dtype=pl.String).fill_null(described["label"]),
            "theme_class": pl.Series(CLASSES).gather(classes.theme_class),
            "ideas": ideas,
            "share": ideas / parsed.active.sum(),
            "inner_links": classes.inner_links.astype(np.int64),
            "outer_links": classes.outer_links.astype(np.int64),
            **described.drop("label").to_dict(),
            "distinct_ideas": group_sizes(theme[parsed.leader == np.arange(len(theme))], count),
            "weakly_placed": group_sizes(theme[weak], count),
            "connection": classes.score.astype(float),
            "coherence": coherent.astype(float),
        }
    )
    return table if authors is None else table.with_columns(authors=_people(theme, authors, count))


def with_size_classes(themes: pl.DataFrame) -> pl.DataFrame:
    """Class the themes again, once ``ideas`` counts more rows than they were fitted to."""
    classes = size_classes(themes["ideas"].to_numpy(), themes["connection"].to_numpy())
    return themes.with_columns(theme_class=pl.Series(CLASSES).gather(classes))


def _people(theme: Ints, authors: pl.Series, count: int) -> Ints:
    """Count the different named authors of each theme."""
    names = authors.cast(pl.String).str.strip_chars().str.to_lowercase()
    people = pl.DataFrame({"theme": theme, "name": names}).filter(pl.col("name") != "").unique()
    return group_sizes(people["theme"].to_numpy(), count)
