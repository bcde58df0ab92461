"""Bytes in any usual encoding, as UTF-8."""

import codecs

import polars as pl

from lla.errors import LlaError
from lla.io.messages import quoted, reason

# What Windows and its spreadsheets save. Rarer encodings only draw short files away from these.
ENCODINGS = [
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp874", "cp932",
    "cp949", "gb18030", "big5hkscs", *(f"cp{page}" for page in range(1250, 1259)),
]  # fmt: skip
# In a code page, a line of a letter or two can be valid UTF-8 by chance. Many lines cannot.
CHANCE_SHARE = 0.05

_REMEDY = "save it as UTF-8, or name its encoding with --encoding / encoding="


def to_utf8(
    data: bytes, encoding: str | None, notes: list[str], *, declared: bool = False
) -> bytes:
    r"""Return text as UTF-8, with plain line ends and no byte-order mark.

    `encoding` may end in `:replace`, as in PYTHONIOENCODING. `declared` marks a web page that
    names its own encoding, which may be a rare one.

    >>> to_utf8("Café\r\n".encode("utf-16"), None, []).decode()
    'Café\n'
    >>> to_utf8(b"Caf\xe9", "utf-8:replace", []).decode()
    'Caf�'
    """
    if encoding is None:
        from chardet import detect

        encoding = detect(
            data,
            max_bytes=max(len(data), 1),
            include_encodings=None if declared else ENCODINGS,
            prefer_superset=declared,
            compat_names=False,
        )["encoding"]
        if encoding is None:
            raise LlaError(f"The file is not text in a known encoding. If it is text, {_REMEDY}.")
        if not encoding.startswith(("ascii", "utf")):
            _check_unmixed(data, encoding)
            notes.append(f"The file was read as {encoding}. If letters look wrong, {_REMEDY}.")
    data = _decoded(data.removeprefix(codecs.BOM_UTF8), encoding, notes)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data.removeprefix(codecs.BOM_UTF8).replace(b"\0", b"")


def _decoded(data: bytes, encoding: str, notes: list[str]) -> bytes:
    name = encoding.removesuffix(":replace")
    if name in ("ascii", "utf-8", "utf-8-sig") and _is_utf8(data):
        return data
    try:
        try:
            return data.decode(name).encode()
        except UnicodeDecodeError as error:
            line = len((data[: error.start].decode(name, "replace") + ".").encode().splitlines())
        if name == encoding:
            raise LlaError(
                f"Line {line:,} is not valid {name}. Retype that line, name another encoding, or "
                f"give --encoding {name}:replace to read the bad bytes as '�'."
            )
        notes.append(f"Bytes that are not {name} were read as '�', the first on line {line:,}.")
        return data.decode(name, "replace").encode()
    except (LookupError, ValueError) as error:
        raise LlaError(
            f"The file cannot be read as {quoted(encoding)} ({reason(error)}). "
            "Give --encoding / encoding= a name such as utf-8 or cp1250."
        ) from error


def _is_utf8(data: bytes) -> bool:
    # Polars needs no Python string of up to 4 bytes a letter for this.
    try:
        pl.Series([data]).cast(pl.String)
    except pl.exceptions.PolarsError:
        return False
    return True


def _check_unmixed(data: bytes, encoding: str) -> None:
    """Refuse a file that is UTF-8 in part. A code page would garble that part silently."""
    text = pl.Series([data.decode(errors="replace").replace("\r\n", "\n").replace("\r", "\n")])
    lines = text.str.split("\n").explode()
    invalid = lines.str.contains("\ufffd", literal=True)
    valid = lines.str.contains(r"[^\x00-\x7f]") & ~invalid
    if invalid.any() and (
        data.startswith(codecs.BOM_UTF8) or valid.sum() > CHANCE_SHARE * int(invalid.sum())
    ):
        first = invalid.arg_true()[0]
        raise LlaError(
            f"The file mixes encodings: line {first + 1:,} is not UTF-8 ({quoted(lines[first])}), "
            f"though others are. Retype such lines ({invalid.sum():,} in all), or give --encoding "
            f"utf-8:replace to read them as shown. If all of it is {encoding}, give that."
        )
