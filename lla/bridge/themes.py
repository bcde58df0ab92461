"""Themes as events, and the map between themes and events."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.sparse import csr_array, hstack

from lla.analysis import Analysis
from lla.bridge.events import Events, name_key
from lla.text.ragged import Ints
from lla.text.vectors import with_values

# A link holds this share of its theme or of its event. Each one's largest link is always shown.
_LINK_SHARE = 0.25
_LINK_WORDS = 5
_SCHEMA = {
    "theme": pl.Int64,
    "theme_label": pl.String,
    "event": pl.String,
    "status": pl.String,
    "ideas": pl.Int64,
    "share_of_theme": pl.Float64,
    "share_of_event": pl.Float64,
    "words": pl.List(pl.String),
}


def no_theme_map() -> pl.DataFrame:
    """Return the map of a result that has no texts."""
    return pl.DataFrame(schema=_SCHEMA)  # type: ignore[arg-type]


def theme_events(analysis: Analysis) -> Events:
    """Return the themes as events, named by their labels and described by their top words."""
    themes = analysis.themes
    uses = Counter(map(name_key, themes["label"]))
    names = [
        label if name_key(label) and uses[name_key(label)] == 1 else f"{label} (theme {theme})"
        for theme, label in themes.select("theme", "label").rows()
    ]
    return Events(names, themes["top_words"].list.join(", ").to_list(), np.full(len(names), np.nan))


def theme_scores(analysis: Analysis) -> tuple[csr_array, csr_array]:
    """Return each row's share in its own theme, and a 1 for each other theme that it touches on.

    The columns are in the order of ``analysis.themes``, and a theme has its one size.
    """
    members = analysis.memberships
    rows = _places(members["id"], analysis.ideas["id"])
    columns = _places(members["theme"], analysis.themes["theme"])
    own = columns == _places(analysis.ideas["theme"], analysis.themes["theme"])[rows]
    shape = len(analysis.ideas), len(analysis.themes)
    shares = members["share"].to_numpy().round(6)
    return (
        csr_array((shares[own], (rows[own], columns[own])), shape),
        csr_array((np.ones((~own).sum(), np.int64), (rows[~own], columns[~own])), shape),
    )


def map_themes(analysis: Analysis, scores: csr_array, names: Sequence[str]) -> pl.DataFrame:
    """Return the links between themes and events, with the words that mark their shared ideas.

    A theme in which most ideas have no event gets a row without one, and so does the reverse.
    """
    themes, none = analysis.themes, len(names)
    theme = _places(analysis.ideas["theme"], themes["theme"])
    held = with_values(scores, np.ones(scores.nnz))
    cells = hstack([held, csr_array((np.diff(held.indptr) == 0)[:, None])], "coo")
    rows, events = (each[theme[cells.row] >= 0] for each in (cells.row, cells.col))
    keys = theme[rows] * (none + 1) + events
    shared = np.bincount(keys, minlength=len(themes) * (none + 1)).reshape(-1, none + 1)
    of_theme = shared / np.maximum(np.bincount(theme + 1, minlength=len(themes) + 1), 1)[1:, None]
    sizes = held.sum(axis=0)
    of_event = shared / np.append(np.maximum(sizes, 1), np.nan)

    linked = np.fmax(of_theme, of_event) >= _LINK_SHARE
    linked[:, none] = of_theme[:, none] > 0.5
    linked[np.arange(len(themes)), shared[:, :none].argmax(axis=1)] |= ~linked.any(axis=1)
    linked[:, :none] |= shared[:, :none] == shared[:, :none].max(axis=0, initial=0)
    linked &= shared > 0
    at, event = np.nonzero(linked)
    link = np.where(linked.ravel(), linked.cumsum() - 1, -1)[keys]
    table = {
        "theme": themes["theme"].gather(at),
        "theme_label": themes["label"].gather(at),
        "event": pl.Series([*names, None], dtype=pl.String).gather(event),
        "status": np.where(event == none, "uncovered", "linked"),
        "ideas": shared[linked],
        "share_of_theme": of_theme[linked],
        "share_of_event": of_event[linked],
        "words": _link_words(analysis, link[link >= 0], rows[link >= 0], len(at)),
    }
    links = pl.DataFrame(table, no_theme_map().schema).fill_nan(None)
    unwritten = [
        {"event": names[j], "status": "unwritten", "ideas": 0} for j in (sizes == 0).nonzero()[0]
    ]
    links = links.sort("theme", -pl.col("ideas"), maintain_order=True)
    return pl.concat([links, pl.DataFrame(unwritten, links.schema)])


def _link_words(analysis: Analysis, links: Ints, rows: Ints, count: int) -> list[list[str]]:
    """Rank each link's words by c·ln(share in the link / share overall). Copies count once."""
    parsed = analysis.crowd.parsed
    words = parsed.voter_words.counts
    members = csr_array(
        (np.ones(len(rows)), (links, parsed.speaker[rows])), (count, words.shape[0])
    )
    members.data[:] = 1
    uses = members @ with_values(words, np.ones(words.nnz))
    uses.sort_indices()
    best = []
    for link, size in enumerate(np.diff(members.indptr)):
        span = slice(*uses.indptr[link : link + 2])
        word, ideas = uses.indices[span], uses.data[span]
        merit = ideas * np.log(ideas / size * (words.shape[0] + 1) / parsed.word_ideas[word])
        top = word[np.argsort(-merit, kind="stable")[:_LINK_WORDS]]
        best.append(parsed.tokens.spellings.gather(top).to_list())
    return best


def _places(values: pl.Series, among: pl.Series) -> Ints:
    places = pl.int_range(len(among), eager=True)
    return values.replace_strict(among, places, default=-1, return_dtype=pl.Int64).to_numpy()
