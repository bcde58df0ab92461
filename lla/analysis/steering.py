"""A steering file: an analyst's words and edits in TOML, from one run to the next."""

import json
import os
import shlex
import tomllib
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from lla.analysis.analysis import Analysis
from lla.analysis.edits import KINDS, Step, edit_steps, make_steps, step_name
from lla.analysis.options import as_list, check_mapping
from lla.errors import LlaError
from lla.io.files import read_file
from lla.io.ids import digest
from lla.messages import about, listed, printable, quoted, reason
from lla.text.vocabulary import check_synonyms

WORDS = ("stop_words", "synonyms", "codebook")
_KEYS = (*WORDS, "mask", *KINDS, "step", "earlier")
_TOP_KEYS = set(_KEYS) - {"synonyms", "codebook", "split", "rename", "move", "step", "earlier"}
_STEP_KEYS = (*KINDS, "note", "made")
# The keywords of `analyze` that an earlier run may have. It shares this run's embeddings.
_RUN_KEYS = (
    *("source", "previous", "steering", "text", "id", "sheet", "encoding", "date", "date_order"),
    *("author", "weight", "within", "attributes", "passages", "where", "join", "on"),
    *("exclude_ids", "restore_ids", "language", "themes", "method", "seed", *WORDS),
)
# The command takes these lists in one value, and any other by repeating its flag.
_WITH_COMMAS = ("language", "votes", "stop_words")
_PREAMBLE = """\
# Save this file as steering.toml, and run that command. It gives the project's tables again.
# Each step is one call of lla.edit, and names the themes as they were just before it.
"""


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
    """Return the ids that a steering file moves, joins, parts or restores."""
    steps = [
        each
        for edits in (steering, *map(_edits, steering.get("step", ())))
        for each in edit_steps(edits)
    ]
    moved = [each[0] for kind, each in steps if kind == "move"]
    kinds = ("same", "apart", "restore")
    return moved + [id for kind, each in steps if kind in kinds for id in as_list(each)]


def apply_steering(
    analysis: Analysis, steering: dict[str, Any], make: Callable[..., Analysis] = make_steps
) -> Analysis:
    """Make the file's edits, but not those that the log shows to be made already.

    Its withdrawals are made when the rows are read, so that they have no part in the fit.
    A cluster has its own way to ``make`` steps.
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
        analysis = make(analysis, steps, steered=True) if steps else analysis
        # The file may restore an idea that its own drop has only now set aside.
        if {"drop", "restore"} <= {kind for kind, _ in steps}:
            analysis = make(analysis, [s for s in steps if s[0] == "restore"], steered=True)
    seen: Counter[str] = Counter()
    for number, entry in enumerate(steering.get("step", ()), 1):
        first = step_key(entry)
        key = f"{first}.{seen[first]}" if seen[first] else first
        seen[first] += 1
        if key not in analysis.log.steps:
            with about(f"Steering, step {number}"):
                analysis = make(analysis, edit_steps(_edits(entry)), steered=True)
            analysis = replace(
                analysis, log=replace(analysis.log, steps=(*analysis.log.steps, key))
            )
    return analysis


def step_key(step: Mapping[str, Any]) -> str:
    """Return the digest by which a log knows that it has made a step. Its note has no part."""
    entries = {key: value for key, value in _for_toml(step).items() if key != "note"}
    return digest(json.dumps(entries, sort_keys=True, default=str))


def state_key(analysis: Analysis) -> str:
    """Return a digest that tells an analysis from its edited or continued forms."""
    themes, log = analysis.themes["theme", "label", "ideas"].rows(), analysis.log
    return digest(
        json.dumps([themes, len(analysis.ideas), len(log.edits), len(log.marks), log.steps])
    )


def earlier_runs(steering: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return the keywords of `analyze` for each earlier export, oldest first."""
    runs = []
    for run in steering.get("earlier", ()):
        files = [Path(str(each)) for each in as_list(run["source"])]
        runs.append({**run, "source": files[0] if len(files) == 1 else files})
    return runs


def write_steering(runs: Sequence[Mapping[str, Any]], mask: Sequence[str]) -> str:
    """Return a steering file, headed by the command that makes the last run with it.

    Each run has the keywords of `run_study` as plain data, and the ``step`` list that followed it.
    """
    import tomli_w

    def table(name: str, entries: Mapping[str, Any]) -> str:
        # An array of short tables would be written inline, so each gets its own header here.
        nested = {"": "", **entries}
        for part in reversed(name.split(".")):
            nested = {part: nested}
        return f"\n[[{name}]]\n" + tomli_w.dumps(nested).split("\n", 2)[2]

    *before, last = (_with_steering(run) for run in runs)
    entries = last.pop("steering") | ({"mask": list(mask)} if mask else {})
    inherited = [] if "previous" in last or before else entries.get("earlier", [])
    if before and "previous" not in before[0]:
        inherited = before[0]["steering"].get("earlier", [])
    for name in ("synonyms", "codebook"):  # The command has no flag for these.
        if last.get(name):
            entries[name] = _joined_words(name, entries.get(name), last.pop(name))
    text = tomli_w.dumps(
        _for_toml({k: v for k, v in entries.items() if k not in ("step", "earlier")})
    )
    for run in [*inherited, *before]:
        own = {key: value for key, value in run.get("steering", {}).items() if key != "earlier"}
        steps = own.pop("step", ())
        run = {key: run[key] for key in _RUN_KEYS if key in run} | {"steering": own}
        text += table("earlier", _for_toml(run))
        text += "".join(table("earlier.steering.step", _for_toml(step)) for step in steps)
    text += "".join(table("step", _for_toml(step)) for step in entries["step"])
    return f"{_command(last)}{_PREAMBLE}\n{text.lstrip()}"


def _with_steering(run: Mapping[str, Any]) -> dict[str, Any]:
    """Put the steps that followed a run after those of its steering file, and drop its masks."""
    steering = {key: value for key, value in (run.get("steering") or {}).items() if key != "mask"}
    steering["step"] = [*steering.get("step", ()), *run["step"]]
    return {key: value for key, value in run.items() if key not in ("step", "mask")} | {
        "steering": steering
    }


def _joined_words(name: str, filed: Any, given: Any) -> dict[str, Any]:
    if name == "codebook":
        return {**(filed or {}), **given}
    return dict(check_synonyms(filed) | check_synonyms(given))


def _command(keywords: Mapping[str, Any]) -> str:
    """Return a comment with the command, and another if it lacks what only Python can give."""
    words, lacking = ["lla", "analyze", *(keywords["source"] or ["FILE"])], []
    for name, value in keywords.items():
        flag = "--attribute" if name == "attributes" else f"--{name.replace('_', '-')}"
        values = as_list(value)
        if name == "criteria" and isinstance(value, dict):
            values = [",".join(f"{key}={weight}" for key, weight in value.items())]
        if value is None or not all(isinstance(each, str | int | float) for each in values):
            lacking.append(f"{name}=")
        elif isinstance(value, bool):
            words.append(flag if value else f"--no-{name}")
        elif name != "source":
            for each in [",".join(values)] if name in _WITH_COMMAS else map(str, values):
                words += [f"{flag}={each}"] if each.startswith("-") else [flag, each]
    words += ["--steering", "steering.toml", "--out", "reproduced"]
    note = f"# Given in Python, and missing from that command: {', '.join(lacking)}\n"
    return f"# {printable(shlex.join(words))}\n{note if lacking else ''}"


def _for_toml(value: Any) -> Any:
    """Spell None, which TOML lacks, as a move to no theme does."""
    if isinstance(value, Mapping):
        return {str(key): _for_toml(each) for key, each in value.items()}
    return (
        [*map(_for_toml, value)] if isinstance(value, list) else "none" if value is None else value
    )


def _edits(step: Mapping[str, Any]) -> dict[str, Any]:
    """Return a step's edits. Here "none" is never a label, as it stands for a project's None."""
    moves = check_mapping(step.get("move"), "move", '{"1042" = 3}')
    return {**step, "move": {id: None if to == "none" else to for id, to in moves.items()}}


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
    edit_steps({kind: entries.get(kind) for kind in ("withdraw", "restore")})
    for name, known in (("step", _STEP_KEYS), ("earlier", _RUN_KEYS)):
        tables = entries.get(name, [])
        if not isinstance(tables, list) or not all(isinstance(each, Mapping) for each in tables):
            raise LlaError(f"Start each {name} with [[{name}]], in double brackets.")
        if unknown := [key for each in tables for key in each if key not in known]:
            raise LlaError(
                f"Unknown entry {quoted(unknown[0])} under [[{name}]]. "
                f"Choose from {listed(known, len(known))}, or move it to the top of the file."
            )
    for run in entries.get("earlier", ()):
        if not as_list(run.get("source")) or not isinstance(run.get("steering", {}), Mapping):
            raise LlaError("[[earlier]] needs a file as its source, and a table as any steering.")
    return entries
