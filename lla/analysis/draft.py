"""An analysis while it is edited, and its rebuild.

An edit changes the theme assignment, estimates the mixture from it again, and rebuilds what depends
on the themes. One that sets rows aside or changes the copy groups also reads the texts and plays
the game again, so that nothing is left of a withdrawn text. No theme is searched for anew.

A theme keeps its label while it keeps its rows. All else depends on the fit, the log and the
assignment, and not on the analyses in between. So `apply_effects` needs one rebuild for any number
of edits.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
import polars as pl

from lla.analysis.analysis import Analysis
from lla.analysis.fit import (
    DescribedThemes,
    assemble,
    describe_themes,
    fit_and_play,
    play,
    read_corpus,
    weigh_sample,
    with_learned_order,
    with_logged_copies,
)
from lla.analysis.log import Edit, Log
from lla.analysis.model import ThemeAssignment, theme_columns, themes_at
from lla.analysis.options import (
    MERIT_COLUMNS,
    Options,
    carried_names,
)
from lla.analysis.previous import change_remarks
from lla.analysis.quality import dominant_answer, reading_remarks
from lla.analysis.references import find_theme, plain_label
from lla.arrays import Flags, Floats, Ints, group_count, group_sizes, renumber
from lla.errors import LlaError
from lla.graph.confidence import theme_confidence
from lla.graph.labels import read_sentences
from lla.graph.mixture import MODEL_SAMPLE, ThemeModel, fit_model
from lla.graph.weighting import TermMatrix, fit_sample, term_matrix
from lla.io.dataset import Dataset
from lla.io.filters import EXCLUDED, FILTERED, set_aside
from lla.io.ids import among, match_ids, unknown_ids
from lla.io.table import Table, text_series
from lla.messages import quoted
from lla.text.corpus import Corpus
from lla.text.vocabulary import Preprocessor, first_rows

# The sentences of so many words are read in under a second, which opening an analysis can spare.
_WARM_WORDS = 200_000


class Unsampled(Protocol):
    """The ideas outside a cluster's sample. Each method gets the edits ``made`` so far."""

    def split(self, made: list[Edit], corpus: Corpus, members: Ints, numbers: list[int]) -> Ints:
        """Divide a theme into those ``numbers``, and return the parts of its sampled members."""

    def follow(self, made: list[Edit], ideas: pl.DataFrame, corpus: Corpus) -> pl.DataFrame:
        """Move the followers of the sample's ideas, and return their ``id`` and ``theme``."""


@dataclass
class Draft:
    """An analysis while it is edited. ``into`` is the theme that each old one is now part of.

    ``shown`` has the resulting labels by theme number, where they are known already.
    """

    before: Analysis
    rows: pl.DataFrame
    corpus: Corpus
    theme: Ints
    moved: Flags
    names: list[str | None]
    into: Ints
    unsampled: Unsampled | None = None
    shown: dict[int, str] | None = None

    @classmethod
    def of(cls, analysis: Analysis) -> "Draft":
        """Return the draft with no edit made."""
        old = analysis.assignment
        rows = analysis.ideas[["id", "text", "set_aside", *analysis.options.columns.values()]]
        copies = old.theme.copy(), old.moved.copy(), list(old.names)
        return cls(analysis, rows, analysis.corpus, *copies, np.arange(len(old.names)))

    def find(self, reference: object) -> int:
        """Return the index that a theme of the unedited analysis now has."""
        return int(self.into[find_theme(self.before, reference)])

    def numbers(self, themes: Iterable[int]) -> list[int]:
        """Return the public numbers of theme indices. A new theme has one that was never used."""
        old = self.before.assignment
        offset = old.next_number - len(old.names)
        return [int(old.numbers[at] if at < len(old.names) else offset + at) for at in themes]

    def ideas(self, given: Sequence[Any], *, active: bool = True) -> tuple[Ints, list[str]]:
        """Return the rows of ideas, and their ids as spelled here. ``active`` ones take part."""
        ids = self.rows["id"]
        named = match_ids(text_series("id", list(map(str, given))), ids).fill_null("")
        found = among(ids, named).arg_true()
        row_of = dict(zip(ids.gather(found).to_list(), found.to_list(), strict=True))
        rows = np.array([row_of.get(id, -1) for id in named.to_list()], np.int64)
        if (rows < 0).any():
            raise LlaError(unknown_ids(named.filter(rows < 0), ids))
        if active and len(idle := np.flatnonzero(~self.corpus.active[rows])):
            id, why = given[idle[0]], self.rows["set_aside"][int(rows[idle[0]])]
            raise LlaError(
                f"Idea {quoted(id)} was set aside ({why}), so it has no theme or copies."
            )
        return rows, named.to_list()


def distinct_ideas(draft: Draft, rows: Ints | Flags) -> Flags:
    """Mark the distinct ideas of some rows."""
    marked = np.zeros(len(draft.theme) + 1, bool)
    marked[draft.corpus.distinct_index[rows]] = True
    return marked[:-1]


def apply_effects(
    analysis: Analysis, log: Log, by_row: ThemeAssignment, shown: Sequence[str], *, refit: bool
) -> Analysis:
    """Return what any number of edits made of an analysis, from their effects, in one rebuild.

    ``log`` goes on from the analysis's own. ``by_row`` has each row's theme as a number, or -1, and
    ``shown`` those themes' labels. ``refit`` says that the mixture was estimated again on the way,
    if only for a move and back.
    """
    old = analysis.assignment
    numbers = np.concatenate([old.numbers, np.arange(old.next_number, by_row.next_number)])
    index = np.full(by_row.next_number + 1, -1, old.theme.dtype)
    index[numbers] = np.arange(len(numbers))
    names = dict(zip(by_row.numbers.tolist(), by_row.names, strict=True))
    draft = replace(Draft.of(analysis), names=[names.get(number) for number in numbers.tolist()])
    draft.shown = dict(zip(by_row.numbers.tolist(), shown, strict=False))
    read_again(draft, log.edits, len(analysis.log.edits))
    distinct = draft.corpus.distinct_rows
    draft.theme, draft.moved = index[by_row.theme[distinct]], by_row.moved[distinct]
    return rebuild(draft, log, refit)


def with_vocabulary(analysis: Analysis, dataset: Dataset, preprocessor: Preprocessor) -> Analysis:
    """Read an analysis's rows again by other rules. Each idea stays in its theme."""
    draft = Draft.of(analysis)
    draft.rows, corpus = read_corpus(dataset, preprocessor, analysis.options, analysis.log)
    _replace_corpus(draft, corpus)
    return rebuild(draft, analysis.log)


def warm_up(analysis: Analysis) -> None:
    """Read a loaded analysis's texts and describe its themes, as its first edit would have to."""
    # What fails here, such as a missing plug-in, is reported by the edit that needs it.
    with suppress(LlaError):
        _describe(Draft.of(analysis), analysis.assignment, analysis.options, analysis.log)
        # A merge brings up other sentences, and reading a few takes nearly as long as reading many.
        if len((corpus := analysis.corpus).distinct_words.ids) <= _WARM_WORDS:
            read_sentences(corpus, corpus.texts.gather(corpus.distinct_rows).to_list())


def saved_filter(analysis: Analysis) -> Any:
    """Return the run's ``where``, or None if it could not be saved."""
    options = analysis.options
    unknown = not (options.keywords or options.sampled) and FILTERED in analysis.ideas["set_aside"]
    return None if unknown else options.keywords.get("where", ())


def read_again(draft: Draft, edits: Sequence[Edit], start: int) -> None:
    """Read the rows as a new run would, if the edits from ``start`` on change them or their copies.

    Each idea stays in its theme.
    """
    kinds, log = {each.kind for each in edits[start:]}, Log(tuple(edits))
    if not kinds & {"restore", "withdraw", "apart", "same", "drop"}:
        return
    analysis, rows, old = draft.before, draft.rows, draft.corpus
    if analysis.population is not None:
        raise LlaError("Edits of rows and copies need all rows, and this is only a sample.")
    options = replace(analysis.options, columns=carried_names(list(analysis.options.columns)))
    regrouped = any(each.kind in ("apart", "same") for each in edits[:start])
    ungrouped = old.ungrouped if regrouped else old
    if ungrouped is not None and not kinds & {"restore", "withdraw", "drop"}:
        draft.rows = rows.rename(dict(zip(rows.columns[3:], options.columns.values(), strict=True)))
        corpus = with_logged_copies(ungrouped, rows["id"], log, options)
    else:
        # The reasons that reading itself gave are found again.
        reasons, latest = rows["set_aside"].set(old.texts != "", None), Log(tuple(edits[start:]))
        dataset = dataset_of(analysis, rows)
        if "restore" in kinds:
            back = among(rows["id"], latest.ids("restore"))
            reasons = _reasons_of_input(analysis, dataset).zip_with(back, reasons)
        withdrawn = among(rows["id"], latest.ids("withdraw"))
        dataset = replace(dataset, set_aside=reasons.set(withdrawn, EXCLUDED))
        # A cluster's sample keeps the vocabulary of all rows until they are counted again.
        rules = old.preprocessor if options.sampled else _unfitted(analysis)
        draft.rows, corpus = read_corpus(dataset, rules, options, log)
    _replace_corpus(draft, corpus)


def _replace_corpus(draft: Draft, corpus: Corpus) -> None:
    old, corpus = draft.corpus, weigh_sample(corpus, draft.rows, draft.before.options)
    source = _source_rows(corpus, old.active)
    if old.embeddings is not None:
        kept = old.embeddings.take(source).only(corpus.active)
        corpus = corpus.embedded(kept.centred_on(corpus.distinct_rows))
    theme, moved = old.by_row(draft.theme, -1)[source], old.by_row(draft.moved, False)
    moved &= corpus.active
    # Where a person placed one of several copies, all go there.
    placed = np.full(len(corpus.distinct_rows), -2)
    np.maximum.at(placed, corpus.distinct_index[moved], theme[moved])
    draft.corpus, draft.moved = corpus, placed > -2
    own = moved[corpus.distinct_rows] | ~draft.moved
    draft.theme = np.where(own, theme[corpus.distinct_rows], placed).astype(theme.dtype)


def _source_rows(corpus: Corpus, known: Flags) -> Ints:
    """Return each row itself or, if it is not ``known`` and a copy is, that copy."""
    rows, group = np.arange(len(corpus)), corpus.representative
    if not (corpus.active & ~known).any():
        return rows
    copy = np.full(len(rows) + 1, -1)
    copy[group[known & corpus.active]] = rows[known & corpus.active]
    return np.where(known | (copy[group] < 0), rows, copy[group])


def dataset_of(analysis: Analysis, rows: pl.DataFrame) -> Dataset:
    """Return a draft's rows as they were read."""
    options = analysis.options
    columns = pl.DataFrame(dict(zip(options.columns, rows[:, 3:], strict=True)))
    ids, texts, reasons = rows["id", "text", "set_aside"]
    return Dataset(ids, texts, columns, reasons, options.text, options.id, (), ())


def _reasons_of_input(analysis: Analysis, dataset: Dataset) -> pl.Series:
    if analysis.options.sampled:
        return dataset.columns["hidden"]
    if analysis.options.passages or (where := saved_filter(analysis)) is None:
        return dataset.set_aside.clear(len(dataset.ids))
    return hidden_reasons(dataset, where, analysis.options)


def hidden_reasons(dataset: Dataset, where: Any, options: Options) -> pl.Series:
    """Return why the filter or a moderator leaves each row out, which a withdrawal hides."""
    cells = dict.fromkeys(options.text, dataset.texts) | dataset.columns.to_dict()
    table = Table(pl.DataFrame(({options.id: dataset.ids} if options.id else {}) | cells))
    none = pl.repeat(False, len(dataset.ids), eager=True)
    return set_aside(table, none, where, options.date_order, whole=False).cast(pl.String)


def _unfitted(analysis: Analysis) -> Preprocessor:
    """Return the rules for reading as the user gave them, with nothing learned from the texts."""
    fitted = analysis.model.preprocessor
    return Preprocessor(
        languages=() if analysis.options.language_guessed else fitted.languages,
        stop_words=fitted.stop_words,
        synonyms=fitted.synonyms,
        tokenizer=fitted.tokenizer,
        stemmer=fitted.stemmer,
    )


def rebuild(draft: Draft, log: Log, refit: bool = False) -> Analysis:
    """Return the analysis of a draft, whose edits the log ends with."""
    analysis, old = draft.before, draft.before.assignment
    numbers = np.array(draft.numbers(range(len(draft.names))), np.int64)
    kept = group_sizes(draft.theme, len(numbers)) > 0
    names = tuple(draft.names[index] for index in np.flatnonzero(kept))
    theme, added = renumber(draft.theme, kept), len(draft.names) - len(old.names)
    assignment = ThemeAssignment(theme, draft.moved, numbers[kept], names, old.next_number + added)
    regrouped = added or not np.array_equal(draft.into, range(len(old.names)))
    placed = not (np.array_equal(draft.theme, old.theme) and np.array_equal(draft.moved, old.moved))
    if draft.corpus is not analysis.corpus:
        edited = _with_rows(draft, assignment, log)
    elif refit or regrouped or placed:
        edited = _with_themes(draft, assignment, log)
    else:
        edited = _with_names(analysis, replace(old, names=tuple(draft.names)))
    labels = [plain_label(label) for label in edited.themes["label"]]
    for name in filter(None, edited.assignment.names):
        if labels.count(plain_label(name)) > 1:
            raise LlaError(f"Two themes would be called {quoted(name)}. Merge them, or rename one.")
    return replace(edited, log=log)


def _with_names(analysis: Analysis, assignment: ThemeAssignment) -> Analysis:
    """Return the analysis with other names for the same themes."""
    catalog = analysis.model.catalog
    labels = pl.Series(assignment.names, dtype=pl.String).fill_null(catalog["theme_label"])
    model = replace(analysis.model, catalog=catalog.with_columns(theme_label=labels))
    ideas = analysis.ideas.with_columns(themes_at(model, analysis.theme_index)["theme_label"])
    themes = analysis.themes.with_columns(label=labels.gather(np.argsort(assignment.numbers)))
    return replace(analysis, ideas=ideas, themes=themes, model=model, assignment=assignment)


def _with_themes(draft: Draft, assignment: ThemeAssignment, log: Log) -> Analysis:
    """Return the analysis with other themes for the same ideas."""
    analysis, corpus = draft.before, draft.corpus
    model, options = analysis.model, analysis.options
    described = _describe(draft, assignment, options, log)
    # The paper's scores depend on the themes, and a sample's ranks count rows that are not here.
    if model.game.paper or analysis.population is not None:
        game = play(model.game, corpus, analysis.votes)
        edited = assemble(draft.rows, corpus, described, game, options)
        if model.weights is not None:
            ours = analysis.ideas.drop(options.columns.values())
            columns = ours.select(name for name in MERIT_COLUMNS if name in ours.columns)
            edited = with_learned_order(edited, model.weights, analysis.merit, columns)
        return replace(
            edited, remarks=analysis.remarks, changes=analysis.changes, learning=analysis.learning
        )
    keys, own = described.pair_themes
    model = replace(
        model, themes=described.model, catalog=described.catalog, pair_keys=keys, pair_theme=own
    )
    placed = theme_columns(model, corpus, assignment.theme, described.confidence)
    return replace(
        analysis,
        ideas=analysis.ideas.with_columns(placed),
        themes=described.table.sort("theme"),
        model=model,
        assignment=assignment,
        inherited_tables={},
    )


def _with_rows(draft: Draft, assignment: ThemeAssignment, log: Log) -> Analysis:
    """Return the analysis of rows that were read again.

    It has no learned order and no changes, which hold words of rows that may now be withdrawn.
    """
    analysis, corpus = draft.before, draft.corpus
    options = replace(analysis.options, columns=carried_names(list(analysis.options.columns)))
    described = _describe(draft, assignment, options, log)
    edited = assemble(draft.rows, corpus, described, fit_and_play(corpus, options), options)
    stale, fresh = _text_remarks(analysis), _text_remarks(edited)
    if any(each.kind == "restore" for each in log.edits[len(analysis.log.edits) :]):
        stale += [each for each in analysis.remarks if each.startswith("Still withdrawn: ")]
    remarks = [each for each in analysis.remarks if each in fresh or each not in stale]
    return replace(edited, remarks=tuple(dict.fromkeys([*remarks, *fresh])))


def _describe(
    draft: Draft, assignment: ThemeAssignment, options: Options, log: Log
) -> DescribedThemes:
    model = _refit(draft.corpus, assignment.theme)
    confidence = _confidence(draft, model, assignment, log)
    labels = draft.shown or _untouched_labels(draft, assignment)
    return describe_themes(draft.rows, draft.corpus, model, assignment, options, confidence, labels)


def _untouched_labels(draft: Draft, assignment: ThemeAssignment) -> dict[int, str]:
    """Return the label of each theme that has the same rows as before, by its number."""
    old = np.append(draft.before.assignment.numbers, -1)[draft.before.theme_index]
    new = np.append(assignment.numbers, -1)[draft.corpus.by_row(assignment.theme, -1)]
    touched = np.union1d(old[old != new], new[old != new])
    themes = draft.before.themes
    return dict(themes.filter(~np.isin(themes["theme"], touched))["theme", "label"].rows())


def _refit(corpus: Corpus, theme: Ints) -> ThemeModel:
    """Estimate the mixture from the assignment. Few edits change its sample, or the terms."""
    sample = fit_sample(corpus, corpus.distinct_rows, theme)

    def read(_: object) -> list[TermMatrix]:
        return [term_matrix(first_rows(corpus.distinct_words.take(sample), *MODEL_SAMPLE))]

    (terms,) = corpus.memoised("terms", [sample[: MODEL_SAMPLE[0]].tobytes()], read)
    return fit_model(terms, theme[sample[: len(terms)]], group_count(theme))


def _confidence(draft: Draft, model: ThemeModel, assignment: ThemeAssignment, log: Log) -> Floats:
    """Return each idea's confidence, which is still the fit's unless an edit was about it.

    The model of an assignment is not that of the fit, which left out the ideas that it doubted. A
    new estimate for all would reorder every theme's least sure ideas at the first move.
    """
    corpus, theme, before = draft.corpus, assignment.theme, draft.before.ideas
    regrouped = [n for each in log.edits if each.kind in ("merge", "split") for n in each.themes]
    named = pl.concat([log.ids(kind) for kind in ("follow", "same", "apart")])
    stale = np.append(np.isin(assignment.numbers, regrouped), False)[theme]
    if len(named):
        stale |= distinct_ideas(draft, among(before["id"], named).to_numpy())
    rows = corpus.distinct_rows
    if len(back := log.ids("restore")):
        fitted = ~among(before["id"], back).to_numpy()
        rows = _source_rows(corpus, fitted)[rows]
        stale |= ~fitted[rows]
    confidence = before["theme_confidence"].to_numpy()[rows]
    if len(at := np.flatnonzero(stale)):
        pairs = replace(corpus.pairs, held=corpus.distinct_pairs[at])
        confidence[at] = theme_confidence(model, corpus.distinct_words.take(at), theme[at], pairs)
    return np.where(assignment.moved, 1.0, confidence) * (theme >= 0)


def _text_remarks(analysis: Analysis) -> list[str]:
    """Return the remarks that may quote the texts."""
    corpus = analysis.corpus
    return [
        *(
            reading_remarks(_unfitted(analysis), corpus.preprocessor)
            if analysis.options.text
            else []
        ),
        *dominant_answer(corpus),
        *([] if analysis.changes is None else change_remarks(analysis.changes)),
    ]
