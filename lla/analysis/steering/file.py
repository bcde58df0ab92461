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


def apply_steering(analysis: Analysis, steering: dict[str, Any]) -> Analysis:
    """Make the file's edits, but not those that the log shows to be made already."""
    steps: list[tuple[str, Any]] = [("merge", g) for g in merge_groups(steering.get("merge"))]
    steps += [("split", step) for step in split_counts(steering.get("split")).items()]
    for kind in ("rename", "move"):
        steps += [(kind, step) for step in as_mapping(steering.get(kind), kind, "a table").items()]
    done = {_subject(each.step): each.step for each in analysis.log.edits if each.step}
    edits: dict[str, Any] = {"merge": [], "split": [], "rename": [], "move": []}
    names = []
    for kind, step in steps:
        name = json.dumps((kind, step), ensure_ascii=False, default=str)
        if done.get(_subject(name)) != name:
            edits[kind].append(step)
            names.append(name)
    if not names:
        return analysis
    with about("Steering"):
        edited = edit(analysis, merge=edits.pop("merge"), **{k: dict(edits[k]) for k in edits})
    made = zip(edited.log.edits[len(analysis.log.edits) :], names, strict=True)
    return replace(edited, log=analysis.log.plus(replace(each, step=name) for each, name in made))


def _subject(step: str) -> str:
    """Return what a step is about. A later rename or move of the same thing overrules it."""
    kind, arguments = json.loads(step)
    return f"{kind} {arguments[0]}" if kind in ("rename", "move") else step


def _checked(entries: dict[str, Any]) -> dict[str, Any]:
    for key, value in entries.items():
        if key not in KEYS:
            raise LlaError(f"Unknown entry {quoted(key)}. Choose from {listed(KEYS, len(KEYS))}.")
        # TOML files a line under the last [table] above it, which is an easy slip.
        if isinstance(value, Mapping) and (stray := {"stop_words", "merge"} & set(value)):
            raise LlaError(f"{min(stray)} stands under [{key}]. Move it to the top of the file.")
    return entries
