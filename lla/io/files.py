"""A file's bytes: read within the limits, and unpacked."""

import io
import lzma
import re
import zipfile
import zlib
from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import IO, Any

from lla.errors import LlaError
from lla.io import limits
from lla.io.messages import listed, reason

# A file's first bytes, and the standard module that unpacks it.
COMPRESSIONS = {rb"\x1f\x8b": "gzip", rb"BZh\d1AY&SY": "bz2", rb"\xfd7zXZ\x00": "lzma"}
ZIP = b"PK\x03\x04"
# Read in blocks, so that a limit stops an archive before it fills the memory.
BLOCK_BYTES = 1 << 24


def read_file(path: Path) -> bytes:
    """Return a file's bytes, or say why they cannot be had."""
    try:
        limits.check_size(path.stat().st_size)
        with path.open("rb") as stream:
            # A pipe has no size to check beforehand.
            return stream.read() if path.is_file() else read_stream(stream)
    except FileNotFoundError:
        raise LlaError("There is no such file or folder. Check the path.") from None
    except (OSError, ValueError) as error:
        raise LlaError(
            f"The file cannot be opened ({reason(error)}). Check the path and its permissions."
        ) from error


def read_stream(stream: IO[Any]) -> bytes:
    """Return all that is left in an open file."""
    content = io.BytesIO()
    while block := stream.read(BLOCK_BYTES):
        content.write(block.encode(errors="replace") if isinstance(block, str) else block)
        limits.check_size(content.tell())
    return content.getvalue()


def open_archive(data: bytes) -> zipfile.ZipFile:
    """Open a zip archive, such as an office document, whose members are within the limits."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    size = sum(member.file_size for member in archive.infolist())
    limits.check_size(size, unpacked=True)
    limits.check_growth(size, len(data), "Unpack it, or save it as a plain CSV or text file.")
    return archive


def unpack(data: bytes, name: str) -> tuple[bytes, str]:
    """Return a file's content without its compression, and the extension of that content.

    >>> import gzip
    >>> unpack(gzip.compress(b"More trees"), "ideas.TXT.gz")
    (b'More trees', '.txt')
    """
    packed = len(data)
    try:
        if data.startswith(ZIP):
            data, name = _unzip(data, name)
        for start, module in COMPRESSIONS.items():
            if re.match(start, data):
                data = _inflate(import_module(module).open(io.BytesIO(data)), packed)
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as e:
        raise LlaError(
            f"The file is damaged, cut short or locked ({reason(e)}). Export or download it again."
        ) from e
    return data, PurePosixPath(re.sub(r"\.(gz|bz2|xz)$", "", name.lower())).suffix


def _unzip(data: bytes, name: str) -> tuple[bytes, str]:
    """Return an archive's only file. An office document is an archive too, and stays whole."""
    archive = open_archive(data)
    names = archive.namelist()
    if "word/document.xml" in names:
        return data, "document.docx"
    if "[Content_Types].xml" in names or "mimetype" in names:
        return data, name
    files = [name for name in names if not re.search(r"/$|(^|/)(\.|__MACOSX)", name)]
    if len(files) != 1:
        raise LlaError(
            f"The archive holds {listed(files) or 'no file'}. "
            "Unpack it, and name a file or the folder."
        )
    return _inflate(archive.open(files[0]), len(data)), files[0]


def _inflate(stream: IO[bytes], packed: int) -> bytes:
    """Unpack a stream. A separator counts as the cell that it will become."""
    content, cells = io.BytesIO(), 0
    while block := stream.read(BLOCK_BYTES):
        content.write(block)
        cells += len(block) - len(block.translate(None, b"\r\n\t,;|"))
        limits.check_size(content.tell(), unpacked=True)
        size = content.tell() + cells * limits.SLOT_BYTES
        limits.check_growth(size, packed, "Unpack it, and name the file inside.")
    return content.getvalue()
