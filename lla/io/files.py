"""A file's bytes: fetched within the limits, unpacked, and turned into UTF-8."""

import codecs
import io
import lzma
import re
import zipfile
import zlib
from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import IO, Any

from charset_normalizer import from_bytes

from lla.errors import LlaError
from lla.io import limits
from lla.io.messages import listed, quoted, reason

# Windows-1250, -1254 and -1257 are left to `encoding=`: as candidates they claim Western files.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "cp1251", "cp1253", "cp1255", "cp1256"]
ENCODINGS += ["cp932", "cp949", "gb18030"]
# A file's first bytes, and the standard module that unpacks it.
COMPRESSIONS = {rb"\x1f\x8b": "gzip", rb"BZh\d1AY&SY": "bz2", rb"\xfd7zXZ\x00": "lzma"}
ZIP = b"PK\x03\x04"
# Read in blocks, so that a limit stops an archive before it fills the memory.
BLOCK_BYTES = 1 << 24

_OTHER_ENCODING = "save it as UTF-8, or name its encoding with --encoding / encoding="


def read_file(path: Path) -> bytes:
    """Return a file's bytes, or say why they cannot be had."""
    try:
        limits.check_size(path.stat().st_size)
        with path.open("rb") as stream:
            return read_stream(stream)
    except FileNotFoundError:
        raise LlaError("There is no such file or folder. Check the path.") from None
    except (OSError, ValueError) as error:
        raise LlaError(
            f"The file cannot be opened ({reason(error)}). Check the path and its permissions."
        ) from error


def read_stream(stream: IO[Any], *, unpacked: bool = False) -> bytes:
    """Return all that is left in an open file."""
    content = io.BytesIO()
    while block := stream.read(BLOCK_BYTES):
        content.write(block.encode(errors="replace") if isinstance(block, str) else block)
        limits.check_size(content.tell(), unpacked=unpacked)
    return content.getvalue()


def unpack(data: bytes, name: str) -> tuple[bytes, str]:
    """Return a file's content without its compression, and the extension of that content.

    >>> import gzip
    >>> unpack(gzip.compress(b"More trees"), "ideas.TXT.gz")
    (b'More trees', '.txt')
    """
    try:
        if data.startswith(ZIP):
            data, name = _unzip(data, name)
        for start, module in COMPRESSIONS.items():
            if re.match(start, data):
                data = read_stream(import_module(module).open(io.BytesIO(data)), unpacked=True)
    except (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as e:
        raise LlaError(
            f"The file is damaged, cut short or locked ({reason(e)}). Export or download it again."
        ) from e
    return data, PurePosixPath(re.sub(r"\.(gz|bz2|xz)$", "", name.lower())).suffix


def _unzip(data: bytes, name: str) -> tuple[bytes, str]:
    """Return an archive's only file. An office document is an archive too, and stays whole."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    limits.check_size(sum(member.file_size for member in archive.infolist()), unpacked=True)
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
    return read_stream(archive.open(files[0]), unpacked=True), files[0]


def to_utf8(data: bytes, encoding: str | None, notes: list[str]) -> bytes:
    r"""Return text as UTF-8, with plain line ends and no byte-order mark.

    >>> to_utf8("Café\r\n".encode("utf-16"), None, []).decode()
    'Café\n'
    """
    encoding = encoding or _find_encoding(data, notes)
    if encoding != "utf_8":
        try:
            data = data.decode(encoding).encode()
        except (LookupError, UnicodeError) as error:
            raise LlaError(
                f"The file cannot be read as {quoted(encoding)} ({reason(error)}). "
                "Give --encoding / encoding= a name such as utf-8 or cp1250."
            ) from error
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data.removeprefix(codecs.BOM_UTF8).replace(b"\0", b"")


def _find_encoding(data: bytes, notes: list[str]) -> str:
    match = from_bytes(data, cp_isolation=ENCODINGS, preemptive_behaviour=False).best()
    if match is None:
        raise LlaError(
            f"The file is not text in a known encoding. If it is text, {_OTHER_ENCODING}."
        )
    if not match.encoding.startswith("utf"):
        notes.append(
            f"The file was read as {match.encoding}. If letters look wrong, {_OTHER_ENCODING}."
        )
    return match.encoding
