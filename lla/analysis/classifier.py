"""The supervised learner: P(class | idea) for every idea, from the classes of some.

A kernel ridge regression reads each idea in several views, whose cosines are summed:

- tf-idf of its content words;
- the character 3- to 5-grams of all its words, which join compounds and misspellings;
- a dense point: its embedding, if the analysis has them, and any that the caller adds.

The method is stacking (Wolpert, 1992). A pooled logistic regression weighs the ridge's
leave-one-out values and the caller's cues, so the errors on labelled ideas are like those on the
rest. An idea may have several classes, or none.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla.analysis.features import entry_counts
from lla.arrays import Floats, Hashes, Ints, look_up, rows_of, scale_columns, spans
from lla.hashing import hash_strings
from lla.parallel import run_pair
from lla.stats import kernel_ridge, pooled_logistic, standardised
from lla.text.corpus import Corpus
from lla.text.tokens import Tokens
from lla.vectors.neighbours import unit_rows
from lla.vectors.tfidf import inverse_frequency, word_vectors

# The kernel and the logistic model take at most this many labelled ideas, to bound their cost.
_KERNEL_IDEAS, _MODEL_IDEAS = 2000, 6000
_NGRAM_SIZES = (3, 4, 5)
# The cues of so many ideas stay in the processor's cache while they are summed.
_BLOCK_ROWS = 512
# Each view's weight in the kernel, and λ of the ridge.
_WORDS, _CHARACTERS, _POINTS, _EMBEDDINGS, _RIDGE = 1.0, 2.0, 0.5, 3.0, 2.0
# Precision of the normal priors on the shared weights, and on each class's departure from them.
_SHARED_PRECISION, _OWN_INTERCEPT, _OWN_SLOPE = 1.0, 1.0, 5.0

# Values that broadcast to the ideas by the classes, and their weight before any label is seen.
Cue = tuple[Floats, float]


@dataclass(frozen=True, eq=False)
class Views:
    """The distinct ideas as unit rows of ``words`` and ``forms``, and perhaps of two dense views.

    ``ngrams`` has a unit row for each form, so ``forms @ ngrams`` are the ideas' character n-grams,
    whose hashes are ``keys``. That product is only ever made for the labelled ideas.
    """

    words: csr_array
    forms: csr_array
    ngrams: csr_array
    keys: Hashes
    embeddings: Floats | None
    points: Floats | None = None


def idea_views(corpus: Corpus) -> Views:
    """Return the views of a corpus's distinct ideas."""
    tokens, rows = corpus.tokens, corpus.distinct_rows
    counts = entry_counts(tokens, rows)
    used = np.bincount(counts.indices, minlength=counts.shape[1])
    forms = word_vectors(counts, inverse_frequency(used, len(rows)))[:, np.flatnonzero(used)]
    ngrams, keys = _character_ngrams(tokens.entries["spelling"].filter(used > 0))
    embeddings = None if corpus.embeddings is None else corpus.embeddings.rows(rows)
    return Views(corpus.vectors, forms, ngrams, keys, embeddings)


def ngram_cosines(views: Views, texts: Tokens) -> Floats:
    """Return each idea's cosine to each of a few texts, by their character n-grams.

    An n-gram that u of the texts share weighs idf / √u, and one that no idea has is left out.
    """
    ngrams, keys = _character_ngrams(texts.entries["spelling"])
    column = look_up(views.keys, keys)
    found = np.flatnonzero(column >= 0)
    theirs = (entry_counts(texts, np.arange(len(texts))) @ ngrams)[:, found]
    ours = views.ngrams[:, column[found]]
    form_ideas = np.bincount(views.forms.indices, minlength=ours.shape[0])
    ideas = views.forms.shape[0]
    idf = inverse_frequency(np.minimum((ours > 0).T @ form_ideas, ideas), ideas)
    sharing = np.maximum(np.bincount(theirs.indices, minlength=len(found)), 1)
    queries = unit_rows(scale_columns(theirs, idf / np.sqrt(sharing)))
    return views.forms @ (ours @ queries.T).toarray()


def _character_ngrams(spellings: pl.Series) -> tuple[csr_array, Hashes]:
    """Return each spelling's unit row of n-grams, and their hashes. A space pads both ends.

    >>> ngrams, _ = _character_ngrams(pl.Series(["bike", "bikes", "tree"]))
    >>> (ngrams @ ngrams.T).toarray()[0].round(2).tolist()
    [1.0, 0.58, 0.0]
    """
    padded = " " + spellings + " "
    lengths = padded.str.len_chars().to_numpy().astype(np.int64)
    keys, owners = [], []
    for size in _NGRAM_SIZES:
        starts, offsets = spans(np.zeros_like(lengths), np.maximum(lengths - size + 1, 0))
        owners.append(rows_of(offsets))
        keys.append(hash_strings(padded.gather(owners[-1]).str.slice(pl.Series(starts), size)))
    distinct, column = np.unique(np.concatenate(keys), return_inverse=True)
    cells = np.ones(len(column)), (np.concatenate(owners), column)
    return unit_rows(csr_array(cells, shape=(len(spellings), len(distinct)))), distinct


def class_log_odds(
    views: Views, labelled: Ints, labels: Floats, cues: Sequence[Cue] = ()
) -> Floats:
    """Return logit P(class | idea) for every idea, from a row of ``labels`` for some.

    A labelled idea is predicted without its own label.
    """
    ridge = ridge_scores(views, labelled[:_KERNEL_IDEAS], labels[:_KERNEL_IDEAS])
    examples, best = labels.sum(axis=0), ridge.max(axis=1, keepdims=True)
    cues = [
        (np.ones((1, 1)), 0.0),
        (standardised(ridge), 0.7),
        (standardised(best), 0.0),
        (np.log((examples + 2) / (examples.mean() + 2)), 0.0),
        *cues,
    ]
    fitted = labelled[:_MODEL_IDEAS]
    values = [np.broadcast_to(each, ridge.shape) for each, _ in cues]
    features = np.stack([each[fitted].T for each in values], 2)
    start = np.array([weight for _, weight in cues])
    own = np.array([_OWN_INTERCEPT, *[_OWN_SLOPE] * (len(cues) - 1)])
    weights = pooled_logistic(features, labels[:_MODEL_IDEAS].T, start, _SHARED_PRECISION, own)
    odds = np.zeros(ridge.shape)
    for start_row in range(0, len(odds), _BLOCK_ROWS):
        rows = slice(start_row, start_row + _BLOCK_ROWS)
        for cue, weight in zip(values, weights.T.copy(), strict=True):
            odds[rows] += cue[rows] * weight
    return odds


def ridge_scores(
    views: Views, labelled: Ints, labels: Floats, weights: Floats | float = 1.0
) -> Floats:
    """Regress labels on k(i, j) = 1 + Σ weight·cosine in each view, and return every idea's values.

    A labelled idea gets its leave-one-out value. One with a weight of w counts as w ideas.
    """
    words, ngrams = views.words[labelled], views.forms[labelled] @ views.ngrams
    kernel = (_WORDS * (words @ words.T) + _CHARACTERS * (ngrams @ ngrams.T)).toarray() + 1
    weighted = (views.points, _POINTS), (views.embeddings, _EMBEDDINGS)
    dense = [(view, weight) for view, weight in weighted if view is not None]
    for view, weight in dense:
        kernel += weight * (view[labelled] @ view[labelled].T)
    dual, left_out = kernel_ridge(kernel, labels, _RIDGE / weights)
    values, by_ngrams = run_pair(
        lambda: views.words @ (words.T @ (_WORDS * dual)),
        lambda: views.forms @ (views.ngrams @ (ngrams.T @ (_CHARACTERS * dual))),
        views.forms.nnz,
    )
    values += by_ngrams
    for view, weight in dense:
        values += view @ (view[labelled].T @ (weight * dual))
    values += dual.sum(axis=0)
    values[labelled] = left_out
    return values
