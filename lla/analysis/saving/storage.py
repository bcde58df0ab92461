"""`save` and `load`: an analysis as one versioned file. docs/saving.md gives the format."""

import json
import os
import warnings
import zlib
from dataclasses import fields, replace
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import polars as pl

from lla import __version__
from lla.analysis.features import Attribute
from lla.analysis.learned.result import Learning
from lla.analysis.learned.weights import RECORDS as WEIGHT_RECORDS
from lla.analysis.model import Crowd, Model, Placement
from lla.analysis.options import Options
from lla.analysis.quality import Quality
from lla.analysis.result import Analysis, SpreadAnalysis, in_memory
from lla.analysis.saving.archive import pack, put, unpack
from lla.errors import LlaError
from lla.game import GameModel
from lla.graph import Network, ThemeModel
from lla.io.messages import about, reason
from lla.io.writing import whole_file
from lla.text import Reading
from lla.text.copies import CopyIndex
from lla.text.parsing import knowing
from lla.text.reading import check_callable
from lla.text.stemming import version_warning

FILE_NAME = "analysis.lla"
FORMAT = 2
_MANIFEST = "lla.json"
_RECORDS = (
    Attribute,
    CopyIndex,
    Crowd,
    GameModel,
    Learning,
    Model,
    Network,
    Options,
    Placement,
    Quality,
    Reading,
    ThemeModel,
    *WEIGHT_RECORDS,
)
# Kept, so that they come back exactly and without reading the texts again.
_DERIVED = ("pairs", "quality", "notes")
# These are slow to make, so they are kept only if they have been asked for.
_IF_MADE = ("subthemes", "memberships")
_PLUG_INS = {"tokenizer": "tokenize", "stemmer": "stem"}
_DAMAGE = (BadZipFile, EOFError, zlib.error, pl.exceptions.PolarsError, NotImplementedError)
_NONSENSE = (AttributeError, LookupError, RuntimeError, TypeError, ValueError)


def save(analysis: Analysis | SpreadAnalysis, path: str | os.PathLike[str]) -> None:
    """Write an analysis to a file, whole or not at all. It holds every input column."""
    analysis = in_memory(analysis)
    reading = analysis.model.reading
    parts = {field.name: getattr(analysis, field.name) for field in fields(analysis)}
    parts["model"] = replace(analysis.model, reading=replace(reading, tokenizer=None, stemmer=None))
    # The texts and the reading are in the ideas and the model. The crowd keeps only its blanks.
    parts["crowd"] = replace(analysis.crowd, texts=analysis.crowd.texts == "", reading=Reading())
    derived = [*_DERIVED, *(name for name in _IF_MADE if name in vars(analysis))]
    with whole_file(_file(path)) as file, ZipFile(file, "w") as archive:
        manifest = {
            "format": FORMAT,
            "version": __version__,
            "plug_ins": [name for name in _PLUG_INS if getattr(reading, name)],
            "analysis": pack(archive, "analysis", parts),
            "derived": pack(
                archive, "derived", {name: getattr(analysis, name) for name in derived}
            ),
            "index": pack(archive, "index", analysis.crowd.index),
        }
        put(archive, _MANIFEST, lambda file: file.write(json.dumps(manifest).encode()))


def load(path: str | os.PathLike[str], *, tokenizer: Any = None, stemmer: Any = None) -> Analysis:
    """Read a saved analysis, or the one in an output folder.

    Code is never saved. The tables open without the fit's own ``tokenizer`` or ``stemmer``, but
    whatever reads text again needs them.
    """
    file = _file(path)
    with about(str(file)):
        try:
            with ZipFile(file) as archive:
                analysis = _read(archive, {"tokenizer": tokenizer, "stemmer": stemmer})
        except FileNotFoundError:
            raise LlaError("There is no such file. Make one with lla analyze --out.") from None
        except (OSError, *_DAMAGE, *_NONSENSE) as error:
            raise LlaError(
                f"This is not a saved analysis, or it is damaged ({reason(error)}). "
                "Restore it, or run lla analyze again."
            ) from error
    if warning := version_warning(analysis.model.reading):
        warnings.warn(warning, stacklevel=2)
    return analysis


def _file(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise LlaError(f"Expected the path of a saved analysis, and got a {type(path).__name__}.")
    return Path(path) / FILE_NAME if Path(path).is_dir() else Path(path)


def _read(archive: ZipFile, given: dict[str, Any]) -> Analysis:
    manifest = json.loads(archive.read(_MANIFEST))
    if manifest["format"] > FORMAT:
        raise LlaError(
            f"A newer lla ({manifest['version']}) saved this in format {manifest['format']}, and "
            f"this one reads up to format {FORMAT}. Upgrade lla."
        )
    records = {record.__name__: record for record in _RECORDS}
    if manifest["format"] == 1:
        # Its copy groups are the ones that shared a vote. Its index is made again when needed.
        crowd = manifest["analysis"]["dict"]["crowd"]["record"][1]["dict"]
        crowd["alike"] = crowd["leader"]
    parts, derived = (unpack(archive, manifest[name], records) for name in ("analysis", "derived"))
    plug_ins: dict[str, Any] = {
        name: check_callable(given[name], _PLUG_INS[name], name) or _Missing(name)
        for name in manifest["plug_ins"]
    }
    reading = replace(parts["model"].reading, **plug_ins)
    texts = parts["ideas"]["text"].set(parts["crowd"].texts, "")
    parts["model"] = replace(parts["model"], reading=reading)
    crowd = replace(parts["crowd"], texts=texts, reading=reading)
    if "index" in manifest:
        knowing(crowd, index=unpack(archive, manifest["index"], records))
    return knowing(Analysis(**parts | {"crowd": crowd}), **derived)


class _Missing:
    """Stands in for a user's function, and asks for it when it is needed."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, text: str) -> Any:
        raise LlaError(
            f"This analysis was made with your own {self.name}. "
            f"Pass it again, as in lla.load(path, {self.name}=...)."
        )
