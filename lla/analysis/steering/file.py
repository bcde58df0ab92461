"""The steering file: an analyst's words and edits in TOML, kept from one run to the next."""

import json
import os
import tomllib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from lla.analysis.result import Analysis
from lla.analysis.steering.editing import as_mapping, edit, merge_groups, split_counts
from lla.errors import LlaError
from lla.io.files import read_file
from lla.io.messages import about, listed, quoted, reason

KEYS = ("stop_words", "synonyms", "codebook", "merge", "split", "rename", "move")


def read_steering(source: Any) -> dict[str, Any]:
    """Return the entries of a TOML file, or of a dict with the same keys."""
    if source is None or isinstance(source, Mapping):
        return _checked(dict(source or {}))
    if not isinstance(source, str | os.PathLike):
        raise LlaError("steering must be the path of a TOML file, or a dict with its keys.")
    with about(os.fspath(source)):
        try:
            return _checked(tomllib.loads(read_file(Path(source)).decode("utf-8-sig")))
        except UnicodeDecodeError:
            raise LlaError("A TOML file must be UTF-8. Save it in that encoding.") from None
        except tomllib.TOMLDecodeError as error:
            raise LlaError(
                f"This is not valid TOML: {reason(error)}. Put text in straight double quotes."
            ) from error


def apply_steering(analysis: Analysis, steering: dict[str, Any], done: tuple[str, ...]) -> Analysis:
    """Make the file's edits, but not those ``done`` to the analysis that this one continues."""
    steps: list[tuple[str, Any]] = [("merge", g) for g in merge_groups(steering.get("merge"))]
    steps += [("split", step) for step in split_counts(steering.get("split")).items()]
    for kind in ("rename", "move"):
        steps += [(kind, step) for step in as_mapping(steering.get(kind), kind, "a table").items()]
    names = [json.dumps(step, ensure_ascii=False, default=str) for step in steps]
    edits: dict[str, Any] = {"merge": [], "split": [], "rename": [], "move": []}
    for name, (kind, step) in zip(names, steps, strict=True):
        if name not in done:
            edits[kind].append(step)
    if any(edits.values()):
        with about("Steering"):
            analysis = edit(
                analysis, merge=edits.pop("merge"), **{k: dict(edits[k]) for k in edits}
            )
    if not names and not done:
        return analysis
    applied = tuple(dict.fromkeys([*done, *names]))
    return replace(analysis, options=replace(analysis.options, edits=applied))


def _checked(entries: dict[str, Any]) -> dict[str, Any]:
    for key, value in entries.items():
        if key not in KEYS:
            raise LlaError(f"Unknown entry {quoted(key)}. Choose from {listed(KEYS, len(KEYS))}.")
        # TOML files a line under the last [table] above it, which is an easy slip.
        if isinstance(value, Mapping) and (stray := {"stop_words", "merge"} & set(value)):
            raise LlaError(f"{min(stray)} stands under [{key}]. Move it to the top of the file.")
    return entries
