"""Everything that the page knows, as one JSON document.

Its small nested parts are the themes, the sections, the facts of the run and the drawn network.
Its long parts are columns, one value for each idea or word. Parts refer to an idea by its row in
the page. A corpus too large to mail is cut to a sample that is stratified by theme.
"""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from lla import __version__
from lla.analysis.analysis import Analysis
from lla.analysis.corrections import describe_corrections
from lla.analysis.model import CLASSES, own_pair_themes, pair_keys
from lla.analysis.result import Result
from lla.analysis.tables import network_tables
from lla.arrays import Ints, gather, look_up, rows_of, stable_order
from lla.io.table import as_text
from lla.messages import listed
from lla.reporting.blocks import Section
from lla.reporting.privacy import Privacy
from lla.reporting.sections import sections_for
from lla.text.pairs import is_negated

_THEME_COLUMNS = (
    *("theme", "label", "theme_class", "ideas", "share", "top_pairs", "top_words"),
    *("inner_links", "outer_links", "authors", "description", "sure"),
)

# With these the page stays well under 25 MB, which mail servers commonly accept.
MOST_IDEAS = 30_000
MOST_TEXT_BYTES = 14_000_000
# Of a longer text the page holds the start.
MOST_CHARACTERS = 20_000
# So that sorting by a score starts with its true best.
_BEST_BY_SCORE = 100
_BEST_BY_PHRASE = 3
_SCORES = ("authority", "expertise", "novelty", "value")

_REWARDS = ("mixed_value", "authority", "expertise", "novelty")
_UNCHANGED_COLUMNS = ("rank", "theme", "value", *CLASSES, "copies")
# As many as an explanation names.
_CONTRIBUTING_WORDS = 6
_CELL_CHARACTERS = 300

# More than this is a tangle at any zoom. The exported network has everything.
MOST_THEMES = 96
_MOST_WORDS = 700
_WORDS_PER_THEME = (14, 32)
_LINKS_PER_WORD = 3
_OUTER_LINKS_PER_THEME = 3
_HEAVIEST_PAIRS = 30_000
# A theme's bridges lead to its closest themes, and to its closest larger ones, so that it has some
# when only the largest are drawn.
_BRIDGES_PER_THEME, _BRIDGES_TO_LARGER = 3, 2
_WORDS_PER_BRIDGE = 3
# One idea's word may be chance.
_FEWEST_BRIDGING_IDEAS = 2
# Added to each word, spread as all ideas are, so that a rare word does not seem specific.
_PRIOR_IDEAS = 5

_POSITION = pl.int_range(pl.len())

Columns = dict[str, pl.Series]


def page_data(
    analysis: Analysis, results: list[Result], privacy: Privacy, subthemes: bool
) -> tuple[dict[str, Any], Columns]:
    """Return the page's small nested parts, and its long columns."""
    sections = sections_for(results, privacy)
    named = {
        "themes": _theme_records(analysis),
        "sections": [section.record() for section in sections],
    }
    nodes, links = _drawn_network(analysis)
    ids = [id for record in _records_with_ids(named) for id in record["ids"]]
    phrases = pl.concat([links["phrase"], analysis.themes["top_pairs"].explode()])
    rows = _page_rows(analysis, ids, phrases)
    places = analysis.ideas["id"].gather(rows).to_frame().with_row_index("place")
    _ids_to_rows(named, places)

    words, number = _word_columns(analysis, rows, nodes["word"].to_numpy(), privacy)
    shown = _shown_columns(analysis, rows, privacy)
    parts = {
        **named,
        "about": about_analysis(analysis, privacy),
        "nodes": nodes.with_columns(word=number[nodes["word"].to_numpy()]).rows(),
        "links": links.rows(),
        "bridges": _bridges(analysis, rows, nodes["theme"], number),
        "shown": list(shown),
        "subthemes": [],
        "facets": [],
        "measures": [],
    }
    columns = _idea_columns(analysis, rows, privacy) | words
    columns |= {f"shown_{at}": cells for at, cells in enumerate(shown.values())}
    if subthemes:
        parts["subthemes"] = analysis.subthemes["theme", "label", "ideas"].to_dicts()
        members = analysis.subthemes.select(id="ids").with_row_index("part").explode("id")
        columns["subtheme"] = places.join(members, "id", "left", maintain_order="left")["part"]
    for section in sections:
        _add_facets_and_measures(section, places, parts, columns)
    return privacy.data(parts), columns


def as_json(parts: dict[str, Any], columns: Columns) -> bytes:
    """Join the parts and the columns. Polars writes the long ones many times faster.

    It is UTF-8, as a single emoji would make a string take four bytes a letter.
    """
    lists = io.BytesIO()
    pl.DataFrame({name: column.implode() for name, column in columns.items()}).write_ndjson(lists)
    small = json.dumps(parts, ensure_ascii=False, separators=(",", ":"), default=_json_value)
    return b'%b,"columns":%b}' % (small[:-1].encode(errors="replace"), lists.getvalue().rstrip())


def page_title(analysis: Analysis, title: str | None) -> str:
    """Return the title that was asked for, or else one from the name of the input file."""
    if title is not None and str(title).strip():
        return str(title)
    paths = analysis.options.paths
    stem = Path(paths[0]).name.split(".")[0] if len(paths) == 1 else ""
    name = " ".join(stem.replace("_", " ").split())
    return name[:1].upper() + name[1:] if name and name != "ideas" else "What people wrote"


def _theme_records(analysis: Analysis) -> list[dict[str, Any]]:
    """Return the themes, largest first. ``ids`` are their typical ideas."""
    themes = analysis.themes.sort(-pl.col("ideas"), "theme")
    columns = [name for name in _THEME_COLUMNS if name in themes.columns]
    return themes.select(*columns, ids="examples").to_dicts()


def at_least(analysis: Analysis) -> str:
    """Return what goes before a count of people. It falls short if some ideas name no author."""
    corpus = analysis.corpus
    return "at least " * bool(
        corpus.authors is not None and (corpus.authors[corpus.active] < 0).any()
    )


def about_analysis(analysis: Analysis, privacy: Privacy) -> dict[str, Any]:
    """Return the headline figures, and the facts for the last section."""
    ideas, options, notes = analysis.ideas, analysis.options, privacy.notes()
    active = ideas["set_aside"].is_null()
    about: dict[str, Any] = {
        "version": __version__,
        "rows": len(ideas),
        "ideas": active.sum(),
        "total": analysis.idea_count,
        "voters": len(analysis.corpus.distinct_rows),
        "attributes": bool(options.attributes),
        "paper": options.paper,
        "english": analysis.model.preprocessor.languages[:1] == ("english",),
        "weighted": options.weight is not None,
        "at_least": at_least(analysis),
        "embeddings": analysis.embeddings is not None,
        "learned": analysis.learning is not None,
        "within": None if privacy.is_author(options.within) else options.within,
        "date": options.date,
        "length_correlation": analysis.quality.length_correlation,
        "set_aside": sorted(ideas["set_aside"].drop_nulls().value_counts().rows()),
        "notes": notes,
        "private_notes": len(analysis.notes) - len(notes),
        "options": _options(analysis, privacy),
    }
    if about["total"] > about["ideas"]:
        return about
    if options.author is not None:
        names = as_text(analysis.column(options.author)).filter(active).str.strip_chars()
        about["people"] = names.str.to_lowercase().replace("", None).drop_nulls().n_unique()
    dates = None if options.date not in privacy.shown else analysis.dates
    if dates is not None and len(known := dates.filter(active).drop_nulls()):
        about["span"] = [str(known.min())[:10], str(known.max())[:10]]
    return about


def _options(analysis: Analysis, privacy: Privacy) -> list[tuple[str, str]]:
    options, reading, quality = analysis.options, analysis.model.preprocessor, analysis.quality
    attributes = [each.column for each in options.attributes if not privacy.is_author(each.column)]
    # A folder's file names are the ids of its rows, and some of those may be set aside.
    files = [Path(path).name for path in options.paths]
    rows = {
        "Input": listed(files) if len(files) == 1 else files and f"{len(files):,} files",
        "Text": ", ".join(options.text),
        "Language": ", ".join(name.title() for name in reading.language_names or reading.languages),
        "Method": options.method,
        "Themes wanted": options.themes or "as many as the text shows",
        "Ranked within": None if privacy.is_author(options.within) else options.within,
        "Shares weighted by": options.weight,
        "Attributes": ", ".join(attributes),
        "Columns in this page": ", ".join(["id", "text", *privacy.shown]),
        "Own stop words": len(reading.stop_words),
        "Own synonyms": len(reading.synonyms),
        "Changed by a person": describe_corrections(analysis),
        "Seed": str(options.seed),
        "Modularity": f"{quality.modularity:.2f} (near 0 themes blur; above 0.3 they stand apart)",
    }
    return [(name, str(value)) for name, value in rows.items() if value]


def _page_rows(analysis: Analysis, named: list[str], phrases: pl.Series) -> Ints:
    """Return the rows for the page, best rank first.

    First come the ideas that are ``named``, the best by each score and the best with each of the
    ``phrases``. Then each theme gives its best in proportion to its size, and copies come last.
    """
    ideas = analysis.ideas
    order = np.flatnonzero(ideas["set_aside"].is_null().to_numpy())
    for rank in ideas.select(pl.col("^overall_rank$"), "rank"):
        order = order[stable_order(rank.to_numpy()[order])]
    sizes = np.minimum(ideas["text"].str.len_bytes().to_numpy()[order], 4 * MOST_CHARACTERS)
    if len(order) <= MOST_IDEAS and sizes.sum() <= MOST_TEXT_BYTES:
        return order

    theme = analysis.theme_index[order] + 1
    place = pl.DataFrame({"theme": theme}).select(pl.int_range(pl.len()).over("theme"))
    priority = place.to_series().to_numpy() / np.bincount(theme)[theme]
    priority += ideas["duplicate_of"].is_not_null().to_numpy()[order]
    priority[:_BEST_BY_SCORE] = -1
    for score in _SCORES:
        values = -ideas[score].to_numpy()[order]
        priority[np.argpartition(values, min(_BEST_BY_SCORE, len(order) - 1))[:_BEST_BY_SCORE]] = -1
    priority[_first_with_phrase(analysis, order, phrases)] = -1
    wanted = pl.Series(named, dtype=pl.String)
    priority[ideas["id"].is_in(wanted.implode()).to_numpy()[order]] = -2
    last = min(MOST_IDEAS, len(order) - 1)
    chosen = np.flatnonzero(priority <= np.partition(priority, last)[last])
    chosen = chosen[np.argsort(priority[chosen], kind="stable")[:MOST_IDEAS]]
    return order[np.sort(chosen[np.cumsum(sizes[chosen]) <= MOST_TEXT_BYTES])]


def _first_with_phrase(analysis: Analysis, order: Ints, phrases: pl.Series) -> Ints:
    """Return the places in ``order`` of the first few ideas with each phrase's pair."""
    corpus = analysis.corpus
    words = corpus.tokens.spellings.to_frame("name").with_row_index("word")
    wanted = (
        analysis.pairs.filter(pl.col("phrase").is_in(phrases.implode()))
        .join(words.select(first="name", a="word"), "first")
        .join(words.select(second="name", b="word"), "second")
    )
    keys = wanted["a"].to_numpy().astype(np.int64) << 32 | wanted["b"].to_numpy()
    pairs = look_up(pair_keys(corpus.pairs), keys)
    with_pair = corpus.pairs.held[:, pairs[pairs >= 0]][order].tocsc()
    position = np.arange(with_pair.nnz) - with_pair.indptr[rows_of(with_pair.indptr)]
    return with_pair.indices[position < _BEST_BY_PHRASE]


def _idea_columns(analysis: Analysis, rows: Ints, privacy: Privacy) -> Columns:
    """Return the ideas' texts and scores. A reward is the number of ideas that lie below."""
    ideas, active = analysis.ideas, analysis.ideas["set_aside"].is_null().to_numpy()
    chosen = ideas["id", "text", "duplicate_of", "weakly_placed", *_UNCHANGED_COLUMNS][rows]
    texts = privacy.texts(chosen["text"])
    too_long = texts.str.len_chars() > MOST_CHARACTERS
    if too_long.any():
        texts = (texts.str.slice(0, MOST_CHARACTERS) + " […]").zip_with(too_long, texts)
    first = chosen["duplicate_of"].fill_null(chosen["id"]).to_frame("id").with_row_index()
    columns = {
        "id": privacy.ids(pl.Series(rows)),
        "text": texts,
        "group": first.select(pl.col("index").first().over("id")).to_series(),
        "weak": chosen["weakly_placed"].cast(pl.Int8),
        "moved": pl.Series(analysis.corpus.by_row(analysis.assignment.moved, False)[rows] * 1),
        **chosen[_UNCHANGED_COLUMNS].to_dict(),
    }
    for name in _REWARDS:
        scores = ideas[name].to_numpy()
        columns[name] = pl.Series(np.searchsorted(np.sort(scores[active]), scores[rows]))
    if (rounds := analysis.rounds) is not None:
        columns["rivals"] = pl.Series(np.bincount(rounds, active).astype(int)[rounds[rows]])
    return columns


def _shown_columns(analysis: Analysis, rows: Ints, privacy: Privacy) -> Columns:
    """Return the input columns that the page may hold, as text."""
    columns = {}
    for name in privacy.shown:
        if name == analysis.options.date and analysis.dates is not None:
            columns[name] = analysis.dates.gather(rows).dt.to_string("%Y-%m-%d")
        else:
            columns[name] = privacy.cells(name, pl.Series(rows)).str.slice(0, _CELL_CHARACTERS)
    return columns


def _word_columns(
    analysis: Analysis, rows: Ints, mapped: Ints, privacy: Privacy
) -> tuple[Columns, Ints]:
    """Return the vocabulary and each idea's words, and the number in the page of every word.

    ``words`` has the ideas' content words in reading order, each as ten times its number plus a
    digit for the pair that it starts: 0 for none, 1 to 3 for its class, 4 for no class, and 5 more
    if it is negated. The commonest words get the shortest numbers.
    """
    corpus, model = analysis.corpus, analysis.model
    at, offsets = gather(corpus.words.offsets, rows)
    words, place = corpus.words.ids[at], rows_of(offsets)
    digits = _pair_digits(analysis, at, rows[place])
    rewards = model.game.by_word(corpus, analysis.votes, rows)
    if analysis.options.mask:
        shown = ~privacy.hides(rows[place], words)
        digits[:-1] *= shown[1:]
        words, digits, place = words[shown], digits[shown], place[shown]
        for each in rewards:
            each.data[privacy.hides(rows[rows_of(each.indptr)], each.indices)] = 0
    authority, expertise = map(_top_contributions, rewards)
    uses = np.bincount(
        np.concatenate([words, mapped, authority[0], expertise[0]]), minlength=corpus.words.size
    )
    kept = np.argsort(-uses, kind="stable")[: np.count_nonzero(uses)]
    number = np.full(len(uses), -1, np.int32)
    number[kept] = np.arange(len(kept))

    columns = {
        "words": pl.Series(number[words] * 10 + digits),
        "word_counts": pl.Series(np.bincount(place, minlength=len(rows))),
        "vocabulary": privacy.texts(corpus.tokens.spellings.gather(kept)),
        "word_ideas": pl.Series(corpus.word_ideas[kept]),
        **_other_spellings(analysis, number, privacy),
    }
    for name, (word, percent, counts) in {"authority": authority, "expertise": expertise}.items():
        columns[f"{name}_words"] = pl.Series(number[word] * 100 + percent - 1)
        columns[f"{name}_counts"] = pl.Series(counts)
    return columns, number


def _pair_digits(analysis: Analysis, at: Ints, row: Ints) -> Ints:
    corpus, model = analysis.corpus, analysis.model
    pair = corpus.pairs.starting[at]
    starts = np.flatnonzero(pair >= 0)
    own = own_pair_themes(model, corpus.pairs)[pair[starts]]
    theme = np.where(own >= 0, own, analysis.theme_index[row[starts]])
    kind = np.array([*map(CLASSES.index, model.catalog["theme_class"]), len(CLASSES)]) + 1
    digits = np.zeros(len(at), np.int32)
    digits[starts] = kind[theme] + 5 * is_negated(corpus.clauses, at[starts], at[starts] + 1)
    return digits


def _top_contributions(rewards: csr_array) -> tuple[Ints, Ints, Ints]:
    """Return the words that add most to each idea's reward, their percentages, and their count."""
    row, positive = rows_of(rewards.indptr), np.maximum(rewards.data, 0)
    totals = np.bincount(row, positive, minlength=rewards.shape[0])
    share = positive / np.where(totals > 0, totals, 1)[row]
    order = np.argsort(2.0 * row - share, kind="stable")
    percent = np.rint(100 * share).astype(np.int32)
    leading = np.arange(len(row)) - rewards.indptr[row] < _CONTRIBUTING_WORDS
    best = order[leading & (percent[order] > 0)]
    return rewards.indices[best], percent[best], np.bincount(row[best], minlength=len(totals))


def _other_spellings(analysis: Analysis, number: Ints, privacy: Privacy) -> Columns:
    """Return the words' other spellings, by which the page marks them in a text."""
    tokens = analysis.corpus.tokens
    entries = tokens.entries.filter(pl.col("word") >= 0)
    word = entries["word"].to_numpy()
    other = (entries["bare"] != tokens.spellings.gather(word)).to_numpy() & (number[word] >= 0)
    return {
        "spellings": privacy.texts(entries["bare"].filter(other)),
        "spelling_words": pl.Series(number[word[other]]),
    }


def _drawn_network(analysis: Analysis) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the leading words of the largest themes, and the heaviest links between them.

    Words have their ``word`` id, ``theme`` and ``ideas``. Links name their ends by row.
    """
    corpus = analysis.corpus
    themes = analysis.themes.sort(-pl.col("ideas"), "theme").head(MOST_THEMES)
    words, links = network_tables(analysis.model, corpus, analysis.pairs.head(_HEAVIEST_PAIRS))
    links = links.drop("theme").with_row_index("link")
    words = (
        _leading_words(words, links, themes)
        .join(
            corpus.tokens.spellings.to_frame("name").with_row_index("word"),
            "name",
            maintain_order="left_right",
        )
        .unique("name", keep="first", maintain_order=True)
        .with_row_index("row")
    )
    ends = _ends(links, words, "row").sort(-pl.col("weight"), "link", "row")
    # Each word keeps its heaviest links, and each theme its heaviest ties to the others.
    inner = ends.filter("inner").filter(_POSITION.over("row") < _LINKS_PER_WORD)
    outer = ends.filter(~pl.col("inner")).filter(_POSITION.over("theme") < _OUTER_LINKS_PER_THEME)
    kept = (
        ends.filter(pl.col("link").is_in(pl.concat([inner["link"], outer["link"]]).implode()))
        .group_by("link", maintain_order=True)
        .agg(low_row=pl.col("row").min(), high_row=pl.col("row").max())
        .join(links, "link", maintain_order="left")
    )
    return words["word", "theme", "ideas"], kept["low_row", "high_row", "phrase", "ideas"]


def _leading_words(words: pl.DataFrame, links: pl.DataFrame, themes: pl.DataFrame) -> pl.DataFrame:
    """Return each theme's top words, and then those most linked inside it."""
    fewest, most = _WORDS_PER_THEME
    per_theme = min(max(_MOST_WORDS // max(len(themes), 1), fewest), most)
    # A word that names a small theme is drawn there, even if a large one uses it more.
    naming = (
        themes.select(named="theme", name="top_words")
        .explode("name")
        .with_columns(place=_POSITION.over("named"))
        .sort("place", maintain_order=True)
        .unique("name", keep="first")
    )
    words = (
        words.join(naming, "name", "left")
        .with_columns(theme=pl.coalesce("named", "theme"))
        .filter(pl.col("theme").is_in(themes["theme"].implode()))
    )
    strength = _ends(links, words).filter("inner").group_by("name").agg(pl.col("weight").sum())
    return (
        words.join(strength, "name", "left")
        .sort("place", -pl.col("weight").round(6), -pl.col("ideas"), "name", nulls_last=True)
        .filter(_POSITION.over("theme") < per_theme)
    )


def _ends(links: pl.DataFrame, words: pl.DataFrame, *columns: str) -> pl.DataFrame:
    """Return both ends of each link among these words, and whether it is ``inner`` to a theme."""
    ends = pl.concat(links.select("link", "weight", name=end) for end in ("low", "high"))
    theme = pl.col("theme")
    return (
        ends.join(words.select("name", "theme", *columns), "name")
        .filter(pl.len().over("link") == 2)
        .with_columns(inner=theme.min().over("link") == theme.max().over("link"))
    )


def _bridges(analysis: Analysis, rows: Ints, drawn: pl.Series, number: Ints) -> list[dict]:
    """Return the pairs of related themes, closest first, each with the words that bridge it.

    A theme's profile has √share × specificity for each word. The share is that of its ideas with
    the word, and the specificity is the Kullback–Leibler divergence of the word's spread over the
    themes from that of all ideas. ``strength`` is the cosine of two profiles, and ``words`` are its
    largest terms, each with the page's ideas that use it in either theme.
    """
    by_size = analysis.themes.sort(-pl.col("ideas"), "theme")["theme"]
    themes = by_size.filter(by_size.is_in(drawn.implode())).to_numpy()
    member = themes[:, None] == analysis.ideas["theme"].fill_null(-1).to_numpy()[rows]
    themes, member = themes[member.any(axis=1)], member[member.any(axis=1)]
    if len(themes) < 2:
        return []
    uses = csr_array(member).astype(np.int32) @ (analysis.corpus.words.counts[rows] > 0)
    words = np.unique(uses.indices[uses.data >= _FEWEST_BRIDGING_IDEAS])
    # In the order of their spellings, which then breaks ties.
    words = words[analysis.corpus.tokens.spellings.gather(words).arg_sort().to_numpy()]
    ideas, sizes = uses[:, words].toarray(), member.sum(axis=1, keepdims=True)
    total, usual, share = ideas.sum(axis=0), sizes / sizes.sum(), ideas / sizes
    spread = (ideas + _PRIOR_IDEAS * usual) / (total + _PRIOR_IDEAS)
    specificity = (spread * np.log(spread / usual)).sum(axis=0)
    # The theme that uses a word most would raise the bar for all the others.
    elsewhere = (total - ideas.max(axis=0)) / (sizes.sum() - sizes[ideas.argmax(axis=0), 0])
    profile = np.sqrt(share) * specificity
    profile[(ideas < _FEWEST_BRIDGING_IDEAS) | (share < elsewhere)] = 0
    profile /= np.maximum(np.linalg.norm(profile, axis=1, keepdims=True), 1e-12)
    cosine = (csr_array(profile) @ profile.T).round(4)
    np.fill_diagonal(cosine, 0)
    pairs = {
        (min(a, b), max(a, b))
        for a, row in enumerate(cosine)
        for rivals, most in ((row, _BRIDGES_PER_THEME), (row[:a], _BRIDGES_TO_LARGER))
        for b in np.argsort(-rivals, kind="stable")[:most].tolist()
        if row[b] > 0
    }
    bridges = []
    for a, b in sorted(pairs, key=lambda pair: (-cosine[pair], pair)):
        terms = profile[a] * profile[b]
        shared = np.flatnonzero(terms)
        best = shared[np.argsort(-terms[shared].round(9), kind="stable")]
        counted = [(number[words[w]], ideas[a, w] + ideas[b, w]) for w in best[:_WORDS_PER_BRIDGE]]
        bridges.append({"themes": [*themes[[a, b]]], "strength": cosine[a, b], "words": counted})
    return bridges


def _json_value(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else str(value)


def _records_with_ids(value: Any) -> Iterator[dict[str, Any]]:
    """Yield every dict that has ``ids``."""
    if isinstance(value, dict) and "ids" in value:
        yield value
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _records_with_ids(each)


def _ids_to_rows(named: Any, places: pl.DataFrame) -> None:
    """Turn ``ids`` into ``rows`` of the page, so that an idea that it lacks leaves no trace."""
    records = list(_records_with_ids(named))
    wanted = pl.Series([id for record in records for id in record["ids"]], dtype=pl.String)
    place = dict(places.filter(pl.col("id").is_in(wanted.implode()))["id", "place"].rows())
    for record in records:
        record["rows"] = [place.get(id) for id in record.pop("ids")]


def _add_facets_and_measures(
    section: Section, places: pl.DataFrame, parts: dict[str, Any], columns: Columns
) -> None:
    for facet in section.facets:
        in_page = facet.members.join(places, "id").drop_nulls().sort("value", "place")
        members = in_page.group_by("value", maintain_order=True).agg("place")
        if facet.order is not None:
            members = members.sort(pl.col("value").cast(pl.Enum(facet.order)))
        columns[f"facet_{len(parts['facets'])}"] = members["place"]
        parts["facets"].append({"name": facet.name, "values": members["value"].to_list()})
    for measure in section.measures:
        values = places.join(measure.values, "id", "left", maintain_order="left")["value"]
        columns[f"measure_{len(parts['measures'])}"] = values.cast(pl.Float64).round(4)
        parts["measures"].append(measure.record())
