"""`save` and `load`: an analysis as one zip file. docs/saving.md gives the format.

Members are Parquet tables, npy arrays and JSON. Nothing is pickled.
"""

import io
import json
import os
import warnings
import zlib
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, ZipInfo

import numpy as np
import polars as pl

from lla import __version__
from lla.analysis.result import Analysis, SpreadAnalysis, in_memory
from lla.analysis.saving.migration import from_format_1
from lla.analysis.saving.schema import Members, from_members, to_members
from lla.errors import LlaError
from lla.io.messages import about, reason
from lla.io.writing import whole_file
from lla.text.reading import check_callable
from lla.text.stemming import version_warning

FILE_NAME = "analysis.lla"
FORMAT = 2
_MANIFEST = "lla.json"
_PLUG_IN_METHODS = {"tokenizer": "tokenize", "stemmer": "stem"}
_DAMAGE = (BadZipFile, EOFError, zlib.error, pl.exceptions.PolarsError, NotImplementedError)
_NONSENSE = (AttributeError, LookupError, RuntimeError, TypeError, ValueError)


def save(analysis: Analysis | SpreadAnalysis, path: str | os.PathLike[str]) -> None:
    """Write an analysis to a file, whole or not at all. It holds every input column."""
    members = dict(sorted(to_members(in_memory(analysis)).items()))
    manifest = {"format": FORMAT, "version": __version__, "members": list(members)}
    with whole_file(_file(path)) as file, ZipFile(file, "w") as archive:
        for name, value in {_MANIFEST: manifest, **members}.items():
            _write_member(archive, name, value)


def load(path: str | os.PathLike[str], *, tokenizer: Any = None, stemmer: Any = None) -> Analysis:
    """Read a saved analysis, or the one in an output folder.

    Code is never saved. The tables open without the fit's own ``tokenizer`` or ``stemmer``, but
    whatever reads text again needs them.
    """
    file, given = _file(path), {"tokenizer": tokenizer, "stemmer": stemmer}

    def plug_in(name: str) -> Any:
        return check_callable(given[name], _PLUG_IN_METHODS[name], name) or _Missing(name)

    with about(str(file)):
        try:
            with ZipFile(file) as archive:
                analysis = from_members(_read_members(archive), plug_in)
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


def _write_member(archive: ZipFile, name: str, value: Any) -> None:
    # No time and no trace of a table's chunks is written, so equal analyses give equal files.
    with archive.open(ZipInfo(name), "w", force_zip64=True) as member:
        if name.endswith(".parquet"):
            value.rechunk().write_parquet(member, compression="lz4", statistics=False)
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


class _Missing:
    """Stands in for a user's function, and asks for it when it is needed."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, text: str) -> Any:
        raise LlaError(
            f"This analysis was made with your own {self.name}. "
            f"Pass it again, as in lla.load(path, {self.name}=...)."
        )
