"""`save` and `load`: an analysis as one zip file of Parquet tables, npy arrays and JSON.

docs/saving.md gives the format. An analysis first becomes plain data, which maps each member's name
to a table, an array or a JSON value. Every member and key is spelt out here, so no class or field
name decides what a file holds. Each part has its writer beside its reader. An optional member takes
a line in each: None is not written, and ``get`` reads it back.
"""

import io
import json
import os
import warnings
import zlib
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, ZipInfo

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla import __version__
from lla.analysis.analysis import Analysis, SpreadAnalysis, in_memory
from lla.analysis.features import Features, HashedTerms, LandmarkKernel, Ngrams, Ranker
from lla.analysis.history import History, exclusive, replay, settings_after, with_mask
from lla.analysis.log import Edit, Log
from lla.analysis.migration import from_format_1
from lla.analysis.model import METHODS, Model, ThemeAssignment, fitted_confidence
from lla.analysis.options import Options, carried_names
from lla.analysis.quality import Quality
from lla.analysis.result import Learning
from lla.analysis.tables import theme_descriptions
from lla.errors import LlaError, MissingExtraError
from lla.game.model import GameModel, PaperGame
from lla.graph.confidence import DECIMALS, SURE
from lla.graph.mixture import ThemeModel
from lla.io.filters import EXCLUDED
from lla.io.write import whole_file
from lla.messages import about, reason
from lla.parallel import release_free_memory
from lla.text.attributes import Attribute
from lla.text.copies import CopyIndex
from lla.text.corpus import Corpus, with_cached
from lla.text.vocabulary import Preprocessor, check_callable, version_warning
from lla.vectors.embeddings import Embeddings, check_source

Members = dict[str, Any]
# Given "tokenizer" or "stemmer", returns the user's function that the fit had.
PlugIn = Callable[[str], Any]

FILE_NAME = "analysis.lla"
# The folder of Parquet files that takes the place of ideas.csv when a cluster writes the ideas.
PARTS = "ideas"
# The list of questions, which marks the output folder of a survey.
QUESTIONS = "questions.csv"
FORMAT = 2
_MANIFEST = "lla.json"
# Bounds the working memory of the Parquet writer.
_ROW_GROUP = 1 << 15
_PLUG_IN_METHODS = {"tokenizer": "tokenize", "stemmer": "stem"}
_DAMAGE = (BadZipFile, EOFError, zlib.error, pl.exceptions.PolarsError, NotImplementedError)
_NONSENSE = (AttributeError, LookupError, RuntimeError, TypeError, ValueError)


def save(analysis: Analysis | SpreadAnalysis, path: str | os.PathLike[str]) -> None:
    """Write an analysis to a file, whole or not at all. It holds every input column."""
    members = dict(sorted(_to_members(in_memory(analysis)).items()))
    manifest = {"format": FORMAT, "version": __version__, "members": list(members)}
    release_free_memory()
    target = _file(path)
    free = exclusive(target.parent) if target.name == FILE_NAME else nullcontext()
    with free, whole_file(target) as file, ZipFile(file, "w") as archive:
        for name, value in {_MANIFEST: manifest, **members}.items():
            _write_member(archive, name, value)


def load(
    path: str | os.PathLike[str],
    *,
    tokenizer: Any = None,
    stemmer: Any = None,
    embeddings: Any = None,
) -> Analysis:
    """Read a saved analysis, or the one in an output folder with all that a project did to it.

    Code is never saved. The tables open without the fit's own ``tokenizer`` or ``stemmer``, but
    whatever reads text again needs them. Only new texts need the model of any ``embeddings``.
    """
    if folders := question_folders(path):
        raise LlaError(
            f"{path} holds an analysis for each question. "
            f"Name the folder of one: {', '.join(map(str, folders))}."
        )
    file, given = _file(path), {"tokenizer": tokenizer, "stemmer": stemmer}

    history = History.read(file.parent) if file.name == FILE_NAME else None
    if history and history.is_current(file):
        analysis = replay(
            history.standing, lambda name: load(history.path(name), embeddings=embeddings, **given)
        )
        return with_mask(analysis, settings_after(history.standing, {}))

    def plug_in(name: str) -> Any:
        return check_callable(given[name], _PLUG_IN_METHODS[name], name) or _Missing(name)

    with about(str(file)):
        try:
            with ZipFile(file) as archive:
                analysis = _from_members(_read_members(archive), plug_in)
        except FileNotFoundError:
            raise LlaError("There is no such file. Make one with lla analyze --out.") from None
        except (OSError, *_DAMAGE, *_NONSENSE) as error:
            raise LlaError(
                f"This is not a saved analysis, or it is damaged ({reason(error)}). "
                "Restore it, or run lla analyze again."
            ) from error
    if warning := version_warning(analysis.model.preprocessor):
        warnings.warn(warning, stacklevel=2)
    if analysis.embeddings and (source := check_source(embeddings)) is not False:
        corpus = analysis.corpus.embedded(analysis.embeddings.with_source(source))
        return with_cached(replace(analysis), **vars(analysis) | {"corpus": corpus})
    return analysis


def question_folders(path: Any) -> list[Path]:
    """Return the folder of each question, if a path is the output folder of a survey."""
    if not isinstance(path, str | os.PathLike) or not Path(path, QUESTIONS).is_file():
        return []
    if _file(path).exists():
        return []
    return sorted(file.parent for file in Path(path).glob(f"*/{FILE_NAME}"))


def saved_rows(folder: str | os.PathLike[str], *columns: str) -> pl.DataFrame | None:
    """Read some columns of a saved analysis's ideas, without the cost of `load`, if they can be."""
    with suppress(OSError, *_DAMAGE, *_NONSENSE), ZipFile(_file(folder)) as archive:
        [name] = {"tables/ideas.parquet", "analysis/ideas.parquet"} & {*archive.namelist()}
        return pl.read_parquet(archive.read(name), columns=list(columns))
    return None


def has_withdrawals(folder: Path) -> bool:
    """Say whether a saved analysis has ever withdrawn a row, without the cost of `load`."""
    with suppress(OSError, *_DAMAGE, *_NONSENSE), ZipFile(_file(folder)) as archive:
        return any(each["kind"] == "withdraw" for each in _read_member(archive, "edits.json"))
    rows = saved_rows(folder, "set_aside")  # Format 1 has no log.
    return rows is not None and EXCLUDED in rows["set_aside"]


def _file(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise LlaError(f"Expected the path of a saved analysis, and got a {type(path).__name__}.")
    return Path(path) / FILE_NAME if Path(path).is_dir() else Path(path)


def _write_member(archive: ZipFile, name: str, value: Any) -> None:
    # No time and no trace of a table's chunks is written, so equal analyses give equal files.
    with archive.open(ZipInfo(name), "w", force_zip64=True) as member:
        if name.endswith(".parquet"):
            value.rechunk().write_parquet(
                member, compression="lz4", statistics=False, row_group_size=_ROW_GROUP
            )
        elif name.endswith(".npy"):
            np.save(member, value, allow_pickle=False)
        else:
            member.write(json.dumps(value, default=np.generic.item).encode())


def _read_member(archive: ZipFile, name: str) -> Any:
    data = archive.read(name)
    if name.endswith(".parquet"):
        return pl.read_parquet(data)
    if name.endswith(".npy"):
        return np.load(io.BytesIO(data), allow_pickle=False)
    return json.loads(data)


def _read_members(archive: ZipFile) -> Members:
    """Return a file's plain data in the present format."""
    read = partial(_read_member, archive)
    manifest = read(_MANIFEST)
    if manifest["format"] > FORMAT:
        raise LlaError(
            f"A newer lla ({manifest['version']}) saved this in format {manifest['format']}, and "
            f"this one reads up to format {FORMAT}. Upgrade lla."
        )
    if manifest["format"] == 1:
        return from_format_1(manifest, read)
    return {name: read(name) for name in manifest["members"]}


class _MissingPlugInError(LlaError):
    """Text must be read again, and `load` was not given the user's function."""


class _Missing:
    """Stands in for a user's function, and asks for it when it is needed."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, text: str) -> Any:
        raise _MissingPlugInError(
            f"This analysis was made with your own {self.name}. "
            f"Pass it again, as in lla.load(path, {self.name}=...)."
        )


def _to_members(analysis: Analysis) -> Members:
    """Return the plain data of an analysis. It does not depend on which tables have been used."""
    members = {
        "tables/ideas.parquet": analysis.ideas,
        "tables/themes.parquet": analysis.themes,
        "tables/pairs.parquet": analysis.pairs,
        "tables/changes.parquet": analysis.changes,
        "tables/population.parquet": analysis.population,
        "tables/subthemes.parquet": analysis.inherited_tables.get("subthemes"),
        "tables/memberships.parquet": analysis.inherited_tables.get("memberships"),
        "rows/merit.npy": analysis.merit,
        "notes.json": {"fit": analysis.remarks, "all": analysis.notes},
        "quality.json": {
            "modularity": analysis.quality.modularity,
            "coherence": analysis.quality.coherence,
            "length_correlation": analysis.quality.length_correlation,
        },
        **_write_options(analysis.options),
        **_write_log(analysis.log),
        **_write_vocabulary(analysis.model.preprocessor),
        "distinct/sample_weight.npy": analysis.votes,
        **_write_corpus(analysis.corpus),
        **_write_embeddings(analysis.corpus),
        **_write_copy_index(analysis.corpus),
        **_write_assignment(analysis.assignment),
        **_write_themes(analysis.model),
        **_write_game(analysis.model.game),
        **(_write_ranker(analysis.model.weights) if analysis.model.weights else {}),
        **(_write_learning(analysis.learning) if analysis.learning else {}),
    }
    return {name: value for name, value in members.items() if value is not None}


def _from_members(saved: Mapping[str, Any], plug_in: PlugIn) -> Analysis:
    """Return the analysis that `_to_members` described."""
    preprocessor, quality = _read_vocabulary(saved, plug_in), saved["quality.json"]
    analysis = Analysis(
        ideas=saved["tables/ideas.parquet"],
        themes=saved["tables/themes.parquet"],
        options=_read_options(saved),
        model=Model(
            preprocessor=preprocessor,
            themes=_read_themes(saved),
            catalog=saved["themes/catalog.parquet"],
            pair_keys=saved["themes/pair_keys.npy"],
            pair_theme=saved["themes/pair_theme.npy"],
            game=_read_game(saved),
            method=METHODS[saved["options.json"]["method"]],
            weights=_read_ranker(saved) if "ranker.json" in saved else None,
        ),
        corpus=_read_corpus(saved, preprocessor),
        votes=saved["distinct/sample_weight.npy"],
        assignment=_read_assignment(saved),
        merit=saved["rows/merit.npy"],
        remarks=tuple(saved["notes.json"]["fit"]),
        changes=saved.get("tables/changes.parquet"),
        population=saved.get("tables/population.parquet"),
        learning=_read_learning(saved) if "learning.json" in saved else None,
        log=_read_log(saved),
        inherited_tables={
            name: saved[f"tables/{name}.parquet"]
            for name in ("subthemes", "memberships")
            if f"tables/{name}.parquet" in saved
        },
    )
    if "description" not in analysis.themes.columns:
        analysis = _with_format_2_columns(analysis)
    return with_cached(
        analysis,
        pairs=saved["tables/pairs.parquet"],
        notes=saved["notes.json"]["all"],
        quality=Quality(
            modularity=quality["modularity"],
            coherence=quality["coherence"],
            length_correlation=quality["length_correlation"],
        ),
    )


def _with_format_2_columns(analysis: Analysis) -> Analysis:
    """Add the columns that format 1 lacks, which need the texts' words. No saved value changes.

    The confidence stays on the side of `SURE` that the saved ``weakly_placed`` says.
    """
    corpus, assignment = analysis.corpus, analysis.assignment
    weak = analysis.ideas["weakly_placed"].to_numpy()
    try:
        found = corpus.by_row(fitted_confidence(analysis.model.themes, corpus, assignment), 0)
        texts = theme_descriptions(corpus, assignment, weak[corpus.distinct_rows])
    except (_MissingPlugInError, MissingExtraError):
        found, texts = (
            np.zeros(len(weak)),
            pl.Series([""] * len(assignment.numbers), dtype=pl.String),
        )
    found = np.where(weak, np.minimum(found, SURE - 0.1**DECIMALS), np.maximum(found, SURE))
    # An input column may have had a name that is now ours.
    old = analysis.options.columns
    columns = carried_names(list(old)) if "theme_confidence" in old else old
    ideas = analysis.ideas.rename({old[name]: columns[name] for name in old})
    confidence = pl.Series("theme_confidence", (found * corpus.active).round(DECIMALS))
    ideas.insert_column(ideas.get_column_index("weakly_placed"), confidence)
    themes = analysis.themes.with_columns(
        description=texts.gather(np.argsort(assignment.numbers)),
        sure=pl.col("ideas") - pl.col("weakly_placed"),
    )
    options = replace(analysis.options, columns=columns)
    return replace(analysis, ideas=ideas, themes=themes, options=options)


def _write_options(options: Options) -> Members:
    return {
        "options.json": {
            "method": options.method,
            "themes": options.themes,
            "seed": options.seed,
            "text": options.text,
            "id": options.id,
            "date": options.date,
            "date_order": options.date_order,
            "author": options.author,
            "within": options.within,
            "weight": options.weight,
            "attributes": [
                {"column": each.column, "cuts": each.cuts, "period": each.period}
                for each in options.attributes
            ],
            "passages": options.passages,
            "codebook": options.codebook,
            "columns": options.columns,
            "sources": options.paths,
            "language_detected": options.language_guessed,
            "keywords": options.keywords,
            "mask": options.mask,
        },
    }


def _read_options(saved: Mapping[str, Any]) -> Options:
    options = saved["options.json"]
    return Options(
        method=options["method"],
        themes=options["themes"],
        seed=options["seed"],
        text=tuple(options["text"]),
        id=options["id"],
        date=options["date"],
        date_order=options["date_order"],
        author=options["author"],
        within=options["within"],
        weight=options["weight"],
        attributes=tuple(
            Attribute(column=each["column"], cuts=tuple(each["cuts"]), period=each["period"])
            for each in options["attributes"]
        ),
        passages=options["passages"],
        codebook=options["codebook"],
        columns=options["columns"],
        paths=tuple(options["sources"]),
        language_guessed=options["language_detected"],
        keywords=options.get("keywords", {}),
        mask=tuple(options.get("mask", ())),
    )


def _write_log(log: Log) -> Members:
    return {
        "edits.json": [
            {
                "kind": each.kind,
                "themes": each.themes,
                "label": each.label,
                "id": each.id,
                "group": each.group,
                "steering_step": each.step,
                "trace": each.trace,
            }
            for each in log.edits
        ],
        "steps.json": {"keys": log.steps} if log.steps else None,
        "marks.parquet": log.marks[
            "id", "judge", "criterion", "weight", "mark", "current", "trace"
        ],
    }


def _read_log(saved: Mapping[str, Any]) -> Log:
    edits = tuple(
        Edit(
            kind=each["kind"],
            themes=each["themes"],
            label=each["label"],
            id=each["id"],
            group=each.get("group"),
            step=each["steering_step"],
            trace=each["trace"],
        )
        for each in saved["edits.json"]
    )
    return Log(
        edits=edits,
        marks=saved["marks.parquet"],
        steps=tuple(saved["steps.json"]["keys"] if "steps.json" in saved else ()),
    )


def _write_vocabulary(preprocessor: Preprocessor) -> Members:
    return {
        "vocabulary.json": {
            "languages": preprocessor.languages,
            "detected_languages": preprocessor.language_names,
            "stop_words": preprocessor.stop_words,
            "synonyms": dict(preprocessor.synonyms),
            "acronyms": preprocessor.acronyms,
            "stance_words": preprocessor.stances,
            "boilerplate": preprocessor.shared,
            "custom_tokenizer": preprocessor.tokenizer is not None,
            "custom_stemmer": preprocessor.stemmer is not None,
            "library_versions": dict(preprocessor.versions),
        },
        "vocabulary/stems.parquet": preprocessor.stems.to_frame("stem"),
        "vocabulary/spellings.parquet": preprocessor.known,
    }


def _read_vocabulary(saved: Mapping[str, Any], plug_in: PlugIn) -> Preprocessor:
    vocabulary = saved["vocabulary.json"]
    return Preprocessor(
        languages=tuple(vocabulary["languages"]),
        language_names=tuple(vocabulary["detected_languages"]),
        stop_words=tuple(vocabulary["stop_words"]),
        synonyms=vocabulary["synonyms"],
        acronyms=tuple(vocabulary["acronyms"]),
        stances=tuple(vocabulary["stance_words"]),
        shared=tuple(map(tuple, vocabulary["boilerplate"])),
        tokenizer=plug_in("tokenizer") if vocabulary["custom_tokenizer"] else None,
        stemmer=plug_in("stemmer") if vocabulary["custom_stemmer"] else None,
        versions=tuple(vocabulary["library_versions"].items()),
        stems=saved["vocabulary/stems.parquet"]["stem"],
        known=saved["vocabulary/spellings.parquet"],
    )


def _write_corpus(corpus: Corpus) -> Members:
    features = corpus.features
    return {
        "rows/blank.npy": (corpus.texts == "").to_numpy(),
        "rows/copy_group.npy": corpus.representative,
        "rows/campaign.npy": corpus.near_representative,
        "rows/author.npy": corpus.authors,
        "rows/attributes.parquet": None if features is None else features.to_frame("values"),
        "distinct/row.npy": corpus.distinct_rows,
    }


def _read_corpus(saved: Mapping[str, Any], preprocessor: Preprocessor) -> Corpus:
    attributes = saved.get("rows/attributes.parquet")
    corpus = Corpus(
        texts=saved["tables/ideas.parquet"]["text"].set(pl.Series(saved["rows/blank.npy"]), ""),
        preprocessor=preprocessor,
        representative=saved["rows/copy_group.npy"],
        near_representative=saved["rows/campaign.npy"],
        authors=saved.get("rows/author.npy"),
        features=None if attributes is None else attributes["values"],
        distinct_rows=saved["distinct/row.npy"],
        embeddings=_read_embeddings(saved) if "embeddings.json" in saved else None,
    )
    if "copies/signature.npy" in saved:
        return with_cached(corpus, copy_index=_read_copy_index(saved))
    return corpus


def _write_embeddings(corpus: Corpus) -> Members:
    if corpus.embeddings is None:
        return {}
    embeddings = corpus.embeddings.only(corpus.active)
    return {
        "embeddings.json": {"model": embeddings.model},
        "embeddings/vectors.npy": embeddings.vectors,
        "embeddings/mean.npy": embeddings.centre,
        "rows/embedding.npy": embeddings.place.astype(np.int32),
    }


def _read_embeddings(saved: Mapping[str, Any]) -> Embeddings:
    return Embeddings(
        model=saved["embeddings.json"]["model"],
        vectors=saved["embeddings/vectors.npy"],
        centre=saved["embeddings/mean.npy"],
        place=saved["rows/embedding.npy"],
    )


def _write_copy_index(corpus: Corpus) -> Members:
    try:
        index = corpus.copy_index
    except _MissingPlugInError:
        return {}
    return {
        "copies/signature.npy": index.whole,
        "copies/signature_without_serial.npy": index.without_serial,
        "copies/words.npy": index.held.indices.astype(np.int32, copy=False),
        "copies/word_offsets.npy": index.held.indptr.astype(np.int64),
        "copies/negated.npy": index.negated,
        "copies/word_hashes.npy": index.hashes,
    }


def _read_copy_index(saved: Mapping[str, Any]) -> CopyIndex:
    words, offsets = saved["copies/words.npy"], saved["copies/word_offsets.npy"]
    hashes = saved["copies/word_hashes.npy"]
    held = csr_array((np.ones(len(words), bool), words, offsets), (len(offsets) - 1, len(hashes)))
    held.check_format()
    return CopyIndex(
        whole=saved["copies/signature.npy"],
        without_serial=saved["copies/signature_without_serial.npy"],
        held=held,
        negated=saved["copies/negated.npy"],
        hashes=hashes,
    )


def _write_assignment(assignment: ThemeAssignment) -> Members:
    return {
        "distinct/theme.npy": assignment.theme,
        "distinct/moved.npy": assignment.moved,
        "themes/number.npy": assignment.numbers,
        "theme_names.json": {"labels": assignment.names, "next_number": assignment.next_number},
    }


def _read_assignment(saved: Mapping[str, Any]) -> ThemeAssignment:
    return ThemeAssignment(
        theme=saved["distinct/theme.npy"],
        moved=saved["distinct/moved.npy"],
        numbers=saved["themes/number.npy"],
        names=tuple(saved["theme_names.json"]["labels"]),
        next_number=saved["theme_names.json"]["next_number"],
    )


def _write_themes(model: Model) -> Members:
    themes = model.themes
    return {
        "themes.json": {
            "assign_by_pairs": themes.by_pairs,
            "assign_unmarked": themes.assign_unmarked,
        },
        "themes/word_term.npy": themes.column,
        "themes/term_weight.npy": themes.term_weight,
        "themes/log_likelihood.npy": themes.log_likelihood,
        "themes/log_prior.npy": themes.log_prior,
        "themes/markers.npy": themes.markers,
        "themes/eligible.npy": themes.eligible,
        "themes/centroids.npy": themes.centroids,
        "themes/word_theme.npy": themes.word_theme,
        "themes/catalog.parquet": model.catalog,
        "themes/pair_keys.npy": model.pair_keys,
        "themes/pair_theme.npy": model.pair_theme,
    }


def _read_themes(saved: Mapping[str, Any]) -> ThemeModel:
    return ThemeModel(
        by_pairs=saved["themes.json"]["assign_by_pairs"],
        assign_unmarked=saved["themes.json"]["assign_unmarked"],
        column=saved["themes/word_term.npy"],
        term_weight=saved["themes/term_weight.npy"],
        log_likelihood=saved["themes/log_likelihood.npy"],
        log_prior=saved["themes/log_prior.npy"],
        markers=saved["themes/markers.npy"],
        eligible=saved.get("themes/eligible.npy"),
        centroids=saved.get("themes/centroids.npy"),
        word_theme=saved["themes/word_theme.npy"],
    )


def _write_game(game: GameModel) -> Members:
    return {
        "game.json": {
            "paper": game.paper,
            "mean_square_weight": game.mean_square,
            "median_distinct_words": game.usual_size,
            "unshared_word_share": game.usual_unshared,
            "total_expertise": game.total_expertise,
        },
        "game/document_frequency.npy": game.word_ideas,
        "game/word_weight.npy": game.word_weight,
        "game/word_support.npy": game.word_support,
        "game/word_frequent.npy": game.word_frequent,
        "game/word_authority.npy": game.word_authority,
        "game/word_expertise.npy": game.word_expertise,
        "game/keyword_list_limits.npy": game.list_limits,
        "game/novelty_histograms.npy": game.novelty_histograms,
    }


def _read_game(saved: Mapping[str, Any]) -> GameModel:
    game = saved["game.json"]
    return (PaperGame if game["paper"] else GameModel)(
        mean_square=game["mean_square_weight"],
        usual_size=game["median_distinct_words"],
        usual_unshared=game["unshared_word_share"],
        total_expertise=game["total_expertise"],
        word_ideas=saved["game/document_frequency.npy"],
        word_weight=saved["game/word_weight.npy"],
        word_support=saved["game/word_support.npy"],
        word_frequent=saved["game/word_frequent.npy"],
        word_authority=saved["game/word_authority.npy"],
        word_expertise=saved["game/word_expertise.npy"],
        list_limits=saved["game/keyword_list_limits.npy"],
        novelty_histograms=saved["game/novelty_histograms.npy"],
    )


def _write_ranker(weights: Ranker) -> Members:
    ngrams, kernel = weights.features.ngrams, weights.features.kernel
    return {
        "ranker.json": {
            "offset": weights.offset,
            "quantile_maps": [scale.tolist() for scale in weights.features.scales],
        },
        "ranker/sparse_coefficients.npy": weights.sparse,
        "ranker/dense_coefficients.npy": weights.dense,
        "ranker/word_ngram_hashes.npy": ngrams.words.keys,
        "ranker/word_ngram_idf.npy": ngrams.words.idf,
        "ranker/character_ngram_hashes.npy": ngrams.characters.keys,
        "ranker/character_ngram_idf.npy": ngrams.characters.idf,
        "ranker/latent_words.npy": kernel.words,
        "ranker/latent_idf.npy": kernel.idf,
        "ranker/latent_vectors.npy": kernel.vectors,
        "ranker/latent_mean.npy": kernel.centre,
        "ranker/landmarks.npy": kernel.landmarks,
    }


def _read_ranker(saved: Mapping[str, Any]) -> Ranker:
    ngrams = Ngrams(
        words=HashedTerms(
            keys=saved["ranker/word_ngram_hashes.npy"], idf=saved["ranker/word_ngram_idf.npy"]
        ),
        characters=HashedTerms(
            keys=saved["ranker/character_ngram_hashes.npy"],
            idf=saved["ranker/character_ngram_idf.npy"],
        ),
    )
    kernel = LandmarkKernel(
        words=saved["ranker/latent_words.npy"],
        idf=saved["ranker/latent_idf.npy"],
        vectors=saved["ranker/latent_vectors.npy"],
        centre=saved["ranker/latent_mean.npy"],
        landmarks=saved["ranker/landmarks.npy"],
    )
    scales = tuple(map(np.array, saved["ranker.json"]["quantile_maps"]))
    return Ranker(
        features=Features(ngrams=ngrams, kernel=kernel, scales=scales),
        sparse=saved["ranker/sparse_coefficients.npy"],
        dense=saved["ranker/dense_coefficients.npy"],
        offset=saved["ranker.json"]["offset"],
    )


def _write_learning(learning: Learning) -> Members:
    return {
        "learning.json": {"trust": learning.trust, "notes": learning.remarks},
        "learning/validation.parquet": learning.validation,
        "learning/words.parquet": learning.words,
        "learning/judges.parquet": learning.judges,
        "learning/disagreements.parquet": learning.disagreements,
        "learning/suggestions.parquet": learning.suggestions,
        "learning/judgement.npy": learning.judgement,
        "learning/out_of_fold.npy": learning.out_of_fold,
        **({} if learning.merit_sd is None else {"learning/merit_sd.npy": learning.merit_sd}),
    }


def _read_learning(saved: Mapping[str, Any]) -> Learning:
    return Learning(
        trust=saved["learning.json"]["trust"],
        remarks=tuple(saved["learning.json"]["notes"]),
        validation=saved["learning/validation.parquet"],
        words=saved["learning/words.parquet"],
        judges=saved["learning/judges.parquet"],
        disagreements=saved["learning/disagreements.parquet"],
        suggestions=saved["learning/suggestions.parquet"],
        judgement=saved["learning/judgement.npy"],
        out_of_fold=saved["learning/out_of_fold.npy"],
        merit_sd=saved.get("learning/merit_sd.npy"),
    )
