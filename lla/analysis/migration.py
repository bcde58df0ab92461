"""Format 1's plain data → format 2's. Both are fixed, so this file knows none of our classes.

Format 1's manifest is a tree. A node is a JSON scalar, or an object whose one key says what it
holds: a member's name, other nodes, or a record with the class and field names of lla 0.1.0.
"""

import json
from collections.abc import Callable
from typing import Any

import polars as pl

# Format 2's members that format 1 holds as they are, each with its path in the tree.
_MOVED = {
    "tables/ideas.parquet": "ideas",
    "tables/themes.parquet": "themes",
    "tables/changes.parquet": "changes",
    "tables/population.parquet": "population",
    "rows/merit.npy": "merit",
    "rows/copy_group.npy": "crowd.leader",
    # Its copy groups also hold the texts that are only much alike.
    "rows/campaign.npy": "crowd.leader",
    "distinct/row.npy": "crowd.voters",
    "distinct/sample_weight.npy": "crowd.votes",
    "distinct/theme.npy": "placement.theme",
    "distinct/moved.npy": "placement.moved",
    "themes/number.npy": "placement.numbers",
    "themes/word_term.npy": "model.themes.column",
    "themes/term_weight.npy": "model.themes.focus",
    "themes/log_likelihood.npy": "model.themes.weights",
    "themes/log_prior.npy": "model.themes.bias",
    "themes/markers.npy": "model.themes.marks",
    "themes/word_theme.npy": "model.themes.word_theme",
    "themes/catalog.parquet": "model.catalog",
    "themes/pair_keys.npy": "model.pair_keys",
    "themes/pair_theme.npy": "model.pair_theme",
    "game/document_frequency.npy": "model.game.word_ideas",
    "game/word_weight.npy": "model.game.word_weight",
    "game/word_support.npy": "model.game.word_support",
    "game/word_frequent.npy": "model.game.word_frequent",
    "game/word_authority.npy": "model.game.word_authority",
    "game/word_expertise.npy": "model.game.word_expertise",
    "game/keyword_list_limits.npy": "model.game.list_limits",
    "game/novelty_histograms.npy": "model.game.novelty_histograms",
    "ranker/sparse_coefficients.npy": "model.weights.sparse",
    "ranker/dense_coefficients.npy": "model.weights.dense",
    "ranker/word_ngram_hashes.npy": "model.weights.features.wording.phrases.keys",
    "ranker/word_ngram_idf.npy": "model.weights.features.wording.phrases.idf",
    "ranker/character_ngram_hashes.npy": "model.weights.features.wording.runs.keys",
    "ranker/character_ngram_idf.npy": "model.weights.features.wording.runs.idf",
    "ranker/latent_words.npy": "model.weights.features.subjects.words",
    "ranker/latent_idf.npy": "model.weights.features.subjects.idf",
    "ranker/latent_vectors.npy": "model.weights.features.subjects.vectors",
    "ranker/latent_mean.npy": "model.weights.features.subjects.centre",
    "ranker/landmarks.npy": "model.weights.features.subjects.landmarks",
    "learning/validation.parquet": "learning.validation",
    "learning/words.parquet": "learning.words",
    "learning/judges.parquet": "learning.judges",
    "learning/disagreements.parquet": "learning.disagreements",
    "learning/suggestions.parquet": "learning.suggestions",
    "learning/judgement.npy": "learning.judgement",
    "learning/out_of_fold.npy": "learning.blind_merit",
}
_SAME_OPTIONS = (
    *("method", "themes", "seed", "text", "id", "date", "date_order", "author", "within"),
    *("attributes", "passages", "columns"),
)


def from_format_1(manifest: dict[str, Any], read: Callable[[str], Any]) -> dict[str, Any]:
    """Return format 2's members. ``read`` gives the table or array in a member of the old file."""
    old, derived = _plain(manifest["analysis"], read), _plain(manifest["derived"], read)
    options, model, crowd, placement = (old[k] for k in ("options", "model", "crowd", "placement"))
    reading, game, features = model["reading"], model["game"], crowd["features"]
    members: dict[str, Any] = {name: _at(old, path) for name, path in _MOVED.items()} | {
        "tables/pairs.parquet": derived["pairs"],
        "tables/subthemes.parquet": derived.get("subthemes"),
        "tables/memberships.parquet": derived.get("memberships"),
        "notes.json": {"fit": old["remarks"], "all": derived["notes"]},
        "quality.json": derived["quality"],
        "options.json": {name: options[name] for name in _SAME_OPTIONS}
        | {
            "codebook": {},
            "weight": None,
            "sources": options["paths"],
            "language_detected": options["language_guessed"],
        },
        "edits.json": _edits(old),
        "marks.parquet": _marks(old),
        "vocabulary.json": {
            "languages": reading["languages"],
            "detected_languages": [],
            "stop_words": reading["stop_words"],
            "synonyms": reading["synonyms"],
            "acronyms": [],
            "stance_words": [],
            "boilerplate": [],
            "custom_tokenizer": "tokenizer" in manifest["plug_ins"],
            "custom_stemmer": "stemmer" in manifest["plug_ins"],
            "library_versions": {},
        },
        "vocabulary/stems.parquet": reading["stems"].to_frame("stem"),
        # Format 1 did not count the spellings, so each is taken to recur.
        "vocabulary/spellings.parquet": reading["known"].with_columns(uses=pl.lit(2, pl.Int64)),
        "rows/blank.npy": crowd["texts"].to_numpy(),
        "rows/attributes.parquet": None if features is None else features.to_frame("values"),
        "theme_names.json": {"labels": placement["names"], "next_number": placement["next_number"]},
        "themes.json": {
            "assign_by_pairs": model["themes"]["by_pairs"],
            "assign_unmarked": model["themes"]["guesses"],
        },
        "game.json": {
            "paper": game["paper"],
            "mean_square_weight": game["mean_square"],
            "median_distinct_words": game["usual_size"],
            "unshared_word_share": game["usual_unshared"],
            "total_expertise": game["total_expertise"],
        },
    }
    if weights := model["weights"]:
        maps = [scale.tolist() for scale in weights["features"]["scales"]]
        members["ranker.json"] = {"offset": weights["offset"], "quantile_maps": maps}
    if learning := old["learning"]:
        members["learning.json"] = {"trust": learning["trust"], "notes": learning["remarks"]}
    return {name: value for name, value in members.items() if value is not None}


def _edits(old: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the steering steps that were made, and the moves and withdrawals that rows show."""
    ideas, options = old["ideas"], old["options"]
    moved = ideas[old["crowd"]["voters"][old["placement"]["moved"]]]
    withdrawn = ideas.filter(set_aside="excluded")["document" if options["passages"] else "id"]
    edits = [{"kind": json.loads(step)[0], "steering_step": step} for step in options["edits"]]
    edits += [{"kind": "move", "id": id, "themes": [n]} for id, n in moved["id", "theme"].rows()]
    edits += [{"kind": "withdraw", "id": id} for id in withdrawn.unique(maintain_order=True)]
    blank = dict.fromkeys(("label", "id", "steering_step", "trace"))
    return [{"themes": [], **blank, **each} for each in edits]


def _marks(old: dict[str, Any]) -> pl.DataFrame:
    """Return the evened-out judgements as one judge's marks, as format 1 has no others."""
    marks = old["ideas"].select(
        "id",
        judge=pl.lit("judged"),
        criterion=pl.lit(None, pl.String),
        weight=pl.lit(1.0),
        mark=pl.lit(_at(old, "learning.judgement"), pl.Float64),
        current=True,
        trace=pl.lit(None, pl.String),
    )
    return marks.filter(pl.col("mark").is_not_nan())


def _plain(node: Any, read: Callable[[str], Any]) -> Any:
    """Return a node as dicts, lists, tables and arrays."""
    if not isinstance(node, dict):
        return node
    ((kind, content),) = node.items()
    match kind:
        case "table" | "array":
            return read(content)
        case "series":
            return _plain(content, read).to_series()
        case "record":
            return _plain(content[1], read)
        case "dict":
            return {key: _plain(value, read) for key, value in content.items()}
        case "tuple" | "list":
            return [_plain(item, read) for item in content]
    raise ValueError(f"unknown entry {kind!r}")


def _at(tree: Any, path: str) -> Any:
    """Return the value at a dotted path, or None if a part on the way is None."""
    for key in path.split("."):
        tree = None if tree is None else tree[key]
    return tree
