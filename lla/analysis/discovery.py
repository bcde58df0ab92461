"""Find the themes of a corpus, around the seeds of a codebook if there is one."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lla.analysis.model import ThemeAssignment, distinct_pairs
from lla.analysis.options import Options
from lla.arrays import Ints, group_sizes
from lla.errors import LlaError
from lla.graph.mixture import Grouping
from lla.graph.network import weigh_pairs
from lla.graph.paper import paper_themes
from lla.graph.themes import fit_themes
from lla.graph.weighting import fit_sample
from lla.messages import listed, quoted
from lla.text.corpus import Corpus
from lla.text.tokens import tokenize
from lla.text.vocabulary import Preprocessor


@dataclass(frozen=True)
class Seeds:
    """The word ids of each theme in a codebook, and remarks on the words that were not found."""

    words: dict[str, Ints]
    remarks: tuple[str, ...]


def read_codebook(codebook: Mapping[Any, Any], corpus: Corpus, preprocessor: Preprocessor) -> Seeds:
    """Look up each theme's words. A word that several themes list tells none of them apart."""
    found, missing = {}, []
    for name, given in codebook.items():
        terms = re.split(r"\s*,\s*", given) if isinstance(given, str) else given
        terms = list(terms) if isinstance(terms, Iterable) else [terms]
        if not str(name).strip() or not all(isinstance(term, str) for term in terms):
            raise LlaError('A codebook maps names to words, such as {"Cycling": ["bike", "lane"]}.')
        words = tokenize(terms or [""], preprocessor).words
        known = np.isin(words.ids, np.flatnonzero(corpus.word_ideas))
        missing += [term for row, term in enumerate(terms) if row not in words.rows[known]]
        found[str(name).strip()] = np.unique(words.ids[known])
    themes = np.bincount(np.concatenate([np.zeros(0, int), *found.values()]))
    for name, ids in found.items():
        found[name] = ids[themes[ids] == 1]
        if len(found[name]) == 0:
            cause = "is also listed for another theme" if len(ids) else "is missing from the ideas"
            raise LlaError(
                f"Every word of the codebook's theme {quoted(name)} {cause}. "
                "Give it other words, or take it out."
            )
    remarks = [f"No idea uses the codebook's words {listed(missing)}."] if missing else []
    return Seeds(found, tuple(remarks))


def discover(
    corpus: Corpus,
    options: Options,
    seeds: Seeds,
    start: Ints | None,
    progress: Callable[[float], None],
) -> tuple[Grouping, ThemeAssignment]:
    """Find the themes, and number them by falling size."""
    if options.themes is not None and options.themes < len(seeds.words):
        raise LlaError(f"The codebook has {len(seeds.words)} themes. Ask for at least as many.")
    if not options.paper:
        sample = corpus.sample[fit_sample(corpus.within(corpus.sample), corpus.sample)]
        # The heaviest links of a large corpus show in its sample, at a fraction of the cost.
        whole = len(corpus.sample) == len(corpus.distinct_rows)
        grouping = fit_themes(
            corpus.words.take(sample),
            weigh_pairs(corpus).network() if whole else None,
            count=options.themes,
            seeds=list(seeds.words.values()),
            start=None if start is None else start[corpus.distinct_index[sample]],
            seed=options.seed,
        )
        if not np.array_equal(sample, corpus.distinct_rows):
            theme, weak = grouping.model.place(corpus.distinct_words)
            grouping = replace(grouping, theme=theme, weak=weak)
    elif seeds.words:
        raise LlaError("The paper's method takes no codebook. Use the default method.")
    else:
        grouping = paper_themes(distinct_pairs(corpus), corpus.words.size, count=options.themes)
    progress(1.0)
    count = grouping.model.count
    sizes = group_sizes(corpus.by_row(grouping.theme, -1), count)
    numbers = np.argsort(np.argsort(-sizes, kind="stable"))
    names = (*seeds.words, *[None] * (count - len(seeds.words)))
    moved = np.zeros(len(grouping.theme), bool)
    return grouping, ThemeAssignment(grouping.theme, moved, numbers, names, count)
