"""A steering file: an analyst's words and edits in TOML, from one run to the next."""

import json
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from lla.analysis.analysis import Analysis
from lla.analysis.edits import KINDS, Step, as_list, edit_steps, make_steps, step_name
from lla.errors import LlaError
from lla.io.files import read_file
from lla.messages import about, listed, quoted, reason

_KEYS = ("stop_words", "synonyms", "codebook", *KINDS)
_TOP_KEYS = set(_KEYS) - {"synonyms", "codebook", "split", "rename", "move"}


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


def steered_ids(steering: dict[str, Any]) -> list[Any]:
    """Return the ids that a steering file moves, joins or parts."""
    steps = edit_steps(steering)
    moved = [each[0] for kind, each in steps if kind == "move"]
    return moved + [id for kind, each in steps if kind in ("same", "apart") for id in as_list(each)]


def apply_steering(analysis: Analysis, steering: dict[str, Any]) -> Analysis:
    """Make the file's edits, but not those that the log shows to be made already.

    Its withdrawals are made when the rows are read, so that they have no part in the fit.
    """
    done = {_subject(each.step): each.step for each in analysis.log.edits if each.step}
    steps: list[Step] = []
    for step in edit_steps(steering | {"withdraw": ()}):
        name = step_name(step)
        again = step[0] == "follow" and any(kind == "move" for kind, _ in steps)
        if again or done.get(_subject(name)) != name:
            steps.append(step)
    if not analysis.assignment.moved.any() and all(kind != "move" for kind, _ in steps):
        steps = [step for step in steps if step[0] != "follow"]
    with about("Steering"):
        return make_steps(analysis, steps, steered=True) if steps else analysis


def _subject(step: str) -> str:
    """Return what a step is about. A later rename or move of the same thing overrules it."""
    kind, arguments = json.loads(step)
    return f"{kind} {arguments[0]}" if kind in ("rename", "move") else step


def _checked(entries: dict[str, Any]) -> dict[str, Any]:
    for key, value in entries.items():
        if key not in _KEYS:
            raise LlaError(f"Unknown entry {quoted(key)}. Choose from {listed(_KEYS, len(_KEYS))}.")
        # TOML files a line under the last [table] above it, which is an easy slip.
        if isinstance(value, Mapping) and (stray := _TOP_KEYS & set(value)):
            raise LlaError(
                f"{min(stray)} stands under [{key}]. Move it to the top of the file, "
                "or give it a capital if it is a word of the ideas."
            )
    return entries
