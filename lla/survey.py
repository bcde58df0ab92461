"""A survey: a `Study` of each open question, from one table and with the same options.

The questions share their respondents, so a withdrawal from any of them holds for all.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from lla.analysis.analysis import in_memory, is_dask_frame
from lla.analysis.fit import Progress
from lla.analysis.options import check_columns
from lla.analysis.steering import read_steering
from lla.errors import LlaError
from lla.messages import about, quoted
from lla.pipeline import load_previous
from lla.study import Study, check_questions, is_set, run_study

# These describe the texts of one column, and would be wrong for another's.
_OF_ONE_QUESTION = ("known", "judged", "criteria")
_SHARED_STEERING = ("stop_words", "synonyms", "codebook", "withdraw", "mask")


@dataclass(frozen=True, eq=False, repr=False)
class Survey:
    """The ``studies`` by the names of their questions' columns. `lla.report` takes it whole."""

    studies: dict[str, Study]

    def __repr__(self) -> str:
        return "\n\n".join(f"{quoted(name)}\n{study!r}" for name, study in self.studies.items())


def run_survey(
    source: Any, question: str | Sequence[str], *, progress: Progress | None = None, **options: Any
) -> Survey:
    """Analyse each column in ``question`` apart. The options are those of `run_study`.

    >>> table = {"Likes": ["The parks", "The parks", ""], "Dislikes": ["Traffic", "", ""]}
    >>> studies = run_survey(table, ["Likes", "Dislikes"]).studies
    >>> {name: study.analysis.idea_count for name, study in studies.items()}
    {'Likes': 2, 'Dislikes': 1}
    """
    report: Progress = progress or (lambda stage, share: None)
    names = [*dict.fromkeys(check_columns(question, "question"))]
    _check_survey(source, names, options)
    source = list(source) if isinstance(source, Iterator) else source
    if options.get("previous") is not None:
        plug_ins = {name: options.get(name) for name in ("tokenizer", "stemmer")}
        earlier = options["previous"]
        if isinstance(earlier, Survey):
            earlier = [in_memory(study.analysis) for study in earlier.studies.values()]
        options["previous"] = replace(load_previous(earlier, **plug_ins), by_question=True)
    studies: dict[str, Study] = {}
    for done, name in enumerate(names):

        def advance(stage: str, share: float, done: int = done) -> None:
            report(stage, (done + share) / len(names))

        with about(f"Question {quoted(name)}"):
            study = run_study(source, progress=advance, **options | {"text": name})
        studies.setdefault(in_memory(study.analysis).options.text[0], study)
    return Survey(studies)


def _check_survey(source: Any, names: list[str], options: Mapping[str, Any]) -> None:
    if not names:
        raise LlaError("question names no column. Give the columns of the open questions.")
    if is_set(options.get("text")):
        raise LlaError(
            "--question / question= analyses each column apart, and --text / text= joins columns "
            "into one text. Give only one of them."
        )
    if is_dask_frame(source):
        check_questions({"question": names}, on_cluster=True)
    if hasattr(source, "read") or (isinstance(source, str | os.PathLike) and str(source) == "-"):
        raise LlaError("A pipe cannot be read once for each --question. Save it as a file.")
    own = [f"--{name} / {name}=" for name in _OF_ONE_QUESTION if is_set(options.get(name))]
    steering = read_steering(options.get("steering"))
    own += [f"The steering file's {quoted(key)}" for key in steering if key not in _SHARED_STEERING]
    if own and len(names) > 1:
        raise LlaError(
            f"{own[0]} belongs to one question, and would be applied to all. Use it in a run of "
            "that question alone, with --text, and its folder as --previous and --out."
        )
