"""A file's bytes: read within the size limits, decompressed, and decoded to UTF-8.

Almost any bytes are valid in a code page, so a wrong guess at one would garble text with no error.
Only Unicode is therefore read unasked.
"""

import codecs
import io
import json
import lzma
import re
import zipfile
import zlib
from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import IO, Any

import polars as pl

from lla.errors import Choice, LlaError, Question
from lla.messages import ask, listed, quoted, reason, shortened

# About 14 million short ideas. It holds for a file on disk, and again once it is unpacked.
FILE_BYTES = 1_000_000_000
# Three very long novels. A larger cell is a whole file that was read as one text.
CELL_BYTES = 10_000_000
# Real tables pack to a tenth or a twentieth. A file that grows more could fill the memory.
MOST_GROWTH = 100
# Any file may grow to this size, which every machine can hold several times over.
FREE_BYTES = 100_000_000
# What a table spends on each cell, even an empty one.
SLOT_BYTES = 16


# A file's first bytes, and the standard module that unpacks it.
COMPRESSIONS = {rb"\x1f\x8b": "gzip", rb"BZh\d1AY&SY": "bz2", rb"\xfd7zXZ\x00": "lzma"}
ZIP = b"PK\x03\x04"
# Read in blocks, so that a limit stops an archive before it fills the memory.
BLOCK_BYTES = 1 << 24


UNICODE = [
    "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be",
]  # fmt: skip
# What Windows and its spreadsheets save. Rarer encodings only draw short files away from these.
CODE_PAGES = [
    "cp874", "cp932", "cp949", "gb18030", "big5hkscs", *(f"cp{page}" for page in range(1250, 1259)),
]  # fmt: skip
# The right code page is nearly always among the first few that are suggested.
SUGGESTIONS = 3
# Enough text to suggest a code page from.
SAMPLE_BYTES = 100_000
# Enough lines to find one that the suggested code pages read differently.
COMPARED_LINES = 100
# Of a long line, a few words on each side of its first letter beyond ASCII are shown.
LEAD_CHARACTERS = 18
ENCODING_REMEDY = " Save the file as UTF-8, or name its encoding."


def read_file(path: Path) -> bytes:
    """Return a file's bytes, or say why they cannot be had."""
    try:
        check_size(path.stat().st_size)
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
        check_size(content.tell())
    return content.getvalue()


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


def open_archive(data: bytes) -> zipfile.ZipFile:
    """Open a zip archive, such as an office document, whose members are within the limits."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    size = sum(member.file_size for member in archive.infolist())
    check_size(size, unpacked=True)
    check_growth(size, len(data), "Unpack it, or save it as a plain CSV or text file.")
    return archive


def to_utf8(
    data: bytes, encoding: str | None, notes: list[str], declared: str | None = None
) -> bytes:
    r"""Return text as UTF-8, with plain line ends and no byte-order mark.

    `encoding` may end in `:replace`, as in PYTHONIOENCODING. One name must serve a mixed set of
    files, so chardet chooses among it, Unicode, and any that the file has `declared`.

    >>> to_utf8("Café\r\n".encode("utf-16"), None, []).decode()
    'Café\n'
    >>> to_utf8(b"Caf\xe9", "utf-8:replace", []).decode()
    'Caf�'
    """
    given, _, errors = (encoding or "").partition(":")
    named = [name for name in (given, declared) if name]
    try:
        # Without a name or a zero byte there is nothing to weigh, and chardet is slow to load.
        name = _likeliest(data, named) if named or b"\0" in data else json.detect_encoding(data)
        name = name.removesuffix("-sig")
        text = data.decode(name, errors or "strict")
    except UnicodeDecodeError as error:
        raise _which_encoding(data, name, error.start) from None
    except (LookupError, ValueError) as error:
        raise LlaError(
            f"The file cannot be read as {quoted(encoding or declared)} ({reason(error)}). "
            "Give --encoding / encoding= a name such as utf-8 or cp1250."
        ) from error
    if given and name in UNICODE and not given.lower().startswith("utf") and not data.isascii():
        notes.append(f"Text that is {name} was read as such, not as {quoted(given)}.")
    if errors and (first := text.find("\ufffd")) >= 0:
        line = _last_line(text[:first])
        notes.append(f"Bytes that are not {name} were read as '�', the first on line {line:,}.")
    data = data if name == "utf-8" and not errors else text.encode()
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data.removeprefix(codecs.BOM_UTF8).replace(b"\0", b"")


def check_size(size: int, *, unpacked: bool = False) -> None:
    """Refuse a file of `size` bytes if it is above the limit."""
    if size > FILE_BYTES:
        raise LlaError(
            f"The file {'unpacks to' if unpacked else 'holds'} more than the limit of "
            f"{FILE_BYTES / 1e9:g} GB. Split it, or remove the columns that you do not need."
        )


def room(file_bytes: int) -> int:
    """Return the bytes that the content of a file may take up.

    >>> room(5_000), room(5_000_000)
    (100000000, 500000000)
    """
    return max(FREE_BYTES, MOST_GROWTH * file_bytes)


def check_growth(size: int, file_bytes: int, remedy: str = "Save it as a plain CSV file.") -> None:
    """Refuse content of `size` bytes if it is out of proportion to its file."""
    if size > room(file_bytes):
        raise LlaError(
            f"The file unpacks to more than {room(file_bytes) / 1e6:,.0f} MB, the limit for a file "
            f"of its size. {remedy}"
        )


def check_grid(
    rows: int,
    columns: int,
    file_bytes: int,
    remedy: str = "Remove the columns that you do not need.",
) -> None:
    """Refuse a table whose cells, mostly empty or repeated, are out of proportion to its file."""
    if rows * columns * SLOT_BYTES > room(file_bytes):
        raise LlaError(
            f"The table spans {rows:,} rows and {columns:,} columns, more than the limit of "
            f"{room(file_bytes) // SLOT_BYTES:,} cells for a file of its size. {remedy}"
        )


def check_cells(frame: pl.DataFrame) -> None:
    """Refuse a table that holds a cell above the limit."""
    for sizes in frame.select(pl.col(pl.String).str.len_bytes()):
        if (too_long := sizes > CELL_BYTES).any():
            raise LlaError(
                f"Row {too_long.arg_true()[0] + 1} of column {quoted(sizes.name)} holds more than "
                f"the limit of {CELL_BYTES / 1e6:g} MB for one cell. Split or shorten that text."
            )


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
        check_size(content.tell(), unpacked=True)
        size = content.tell() + cells * SLOT_BYTES
        check_growth(size, packed, "Unpack it, and name the file inside.")
    return content.getvalue()


def _likeliest(data: bytes, named: list[str]) -> str:
    from chardet import detect

    named = named or ["utf-8"]
    found = detect(
        data,
        max_bytes=len(data) + 1,
        include_encodings=[*UNICODE, *named],
        no_match_encoding=named[0],
        compat_names=False,
    )["encoding"]
    # For a code page, chardet gives the name of a superset, which may read a few signs otherwise.
    return found if found and (found in UNICODE or len(named) > 1) else named[0]


def _last_line(text: str) -> int:
    return len(f"{text}.".encode().splitlines())


def _which_encoding(data: bytes, failed: str, start: int) -> Question:
    """Ask for an encoding, since the byte at `start` is not valid in the one that `failed`."""
    from chardet import detect_all

    line = _last_line(data[:start].decode(failed, "replace"))
    problem = f"Line {line:,} is not valid {failed}."
    if "\n".encode(failed) != b"\n" or data.startswith(codecs.BOM_UTF8):
        # No code page is in question, as the file says that it is Unicode.
        text = data.decode(failed, "replace").removeprefix("\ufeff").encode().splitlines()[line - 1]
        choice = Choice(f"{failed}:replace", _excerpt(text.decode()))
        return ask(f"{problem} Retype it, or lose its bad bytes.", "encoding", [choice])
    begin = max(data.rfind(b"\n", 0, start), data.rfind(b"\r", 0, start)) + 1
    below = data[begin : start + SAMPLE_BYTES].splitlines()
    sample = b"\n".join(each for each in below if not each.isascii())
    ranked = detect_all(
        sample, ignore_threshold=True, include_encodings=CODE_PAGES, compat_names=False
    )
    suggested = [*(each["encoding"] for each in ranked[:SUGGESTIONS]), "cp1252"]
    # One that reads the whole file as the commonest code page does is no further choice.
    western = data.decode("cp1252", "replace")
    names = [
        "cp1252" if data.decode(name, "replace") == western else name for name in suggested if name
    ]

    def readings(line: bytes) -> int:
        return len({_excerpt(line.decode(name, "replace")) for name in names})

    # Code pages share many letters, so the bad line that best tells them apart is shown.
    first, *others = sample.split(b"\n")[:COMPARED_LINES]
    bad = [first, *(each for each in others if "\ufffd" in each.decode(failed, "replace"))]
    shown = [max(bad, key=readings)]
    # A code page that mends this line would garble the lines in UTF-8, so one is shown too.
    lines = pl.Series([data.decode(errors="replace")]).str.extract_all(r"[^\r\n]+").explode()
    valid = lines.filter(lines.str.contains(r"[^\x00-\x7f]") & ~lines.str.contains("\ufffd"))
    if len(valid):
        shown.append(valid[0].encode())
        problem += f" A code page would garble lines that are UTF-8: {quoted(_excerpt(valid[0]))}."
    choices = [
        Choice(
            name,
            " / ".join(_excerpt(each.decode(name.partition(":")[0], "replace")) for each in shown),
        )
        for name in dict.fromkeys([*names, "utf-8:replace"])
        if name != failed
    ]
    return ask(problem + ENCODING_REMEDY, "encoding", choices)


def _excerpt(line: str) -> str:
    """Return the part of a line in which encodings differ, short enough to show two."""
    first = re.search(r"[^\x00-\x7f]|$", line).start()  # type: ignore[union-attr]
    return shortened(line[max(first - LEAD_CHARACTERS, 0) : first + LEAD_CHARACTERS])
