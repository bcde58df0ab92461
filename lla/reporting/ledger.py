"""Which files of an output folder are lla's.

A hidden ledger holds the size and checksum of each file that lla wrote. Any other file, or one
that has been edited since, is the user's.
"""

import json
import re
import zlib
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from lla.io.writing import whole_file

PAGE, SAVED = "report.html", "analysis.lla"
# The folder of Parquet files that takes the place of ideas.csv when a cluster writes the ideas.
PARTS = "ideas"
LEDGER = ".lla-files.json"
# Lists the single tables that `lla score` and `lla check` wrote, which no analysis may clear away.
TABLES = ".lla-tables.json"
DRAFTS = ".lla-drafts"
_LITTER = re.compile(r"(?i)\.DS_Store|\._.*|Thumbs\.db|desktop\.ini|\.directory")


def read_ledger(folder: Path, ledger: str = LEDGER) -> dict[str, list[str]]:
    """Return the fingerprints of each file that lla wrote. A damaged ledger claims none."""
    try:
        files = json.loads((folder / ledger).read_bytes())["files"]
        return {name: list(prints) for name, prints in files.items() if Path(name).name == name}
    except (FileNotFoundError, ValueError, LookupError, TypeError, AttributeError):
        return {}


def write_ledger(folder: Path, files: dict[str, list[str]]) -> None:
    """Replace the ledger in one step."""
    draft = folder / DRAFTS / LEDGER
    draft.write_text(json.dumps({"files": files}, indent=1), "utf-8")
    draft.replace(folder / LEDGER)


def record_table(path: Path) -> None:
    """Note a single table as lla's, so that the same command may write it again."""
    if path.is_file() and not path.is_symlink():
        files = read_ledger(path.parent, TABLES) | {path.name: [fingerprint(path)]}
        with whole_file(path.with_name(TABLES)) as file:
            file.write(json.dumps({"files": files}, indent=1).encode())


def fingerprint(path: Path) -> str:
    """Return a file's fingerprint. Unlike its time, this survives a copy of the folder."""
    if path.is_dir():
        # File browsers leave such files in any folder that they show.
        parts = sorted(part for part in path.iterdir() if not _LITTER.fullmatch(part.name))
        return " ".join(f"{part.name}={fingerprint(part)}" for part in parts)
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(1 << 18):
            checksum = zlib.crc32(block, checksum)
        return f"{file.tell()}:{checksum:08x}"


def is_ours(path: Path, ledger: dict[str, list[str]]) -> bool:
    """Say whether a file is as lla wrote it."""
    if path.is_symlink() or not (path.is_file() or (path.name == PARTS and path.is_dir())):
        return False
    if path.name == SAVED:  # `lla.save` writes it too, and keeps no ledger.
        with suppress(BadZipFile), ZipFile(path) as archive:
            return "lla.json" in archive.namelist()
    return path.name in ledger and fingerprint(path) in ledger[path.name]
