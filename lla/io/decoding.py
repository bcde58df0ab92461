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

_REMEDY = "save it as UTF-8, or name its encoding with --encoding / encoding="


def to_utf8(data: bytes, encoding: str | None, notes: list[str]) -> bytes:
    r"""Return text as UTF-8, with plain line ends and no byte-order mark.

    >>> to_utf8("Café\r\n".encode("utf-16"), None, []).decode()
    'Café\n'
    """
    if encoding is None:
        from chardet import detect

        size = max(len(data), 1)
        found = detect(data, max_bytes=size, include_encodings=ENCODINGS, compat_names=False)
        if (encoding := found["encoding"]) is None:
            raise LlaError(f"The file is not text in a known encoding. If it is text, {_REMEDY}.")
        if not encoding.startswith(("ascii", "utf")):
            notes.append(
                f"The file was read as {encoding}. If letters look wrong, {_REMEDY}. If only some "
                "rows do, it mixes two encodings: pass the files that it was made from instead."
            )
    try:
        if encoding == "utf-8":
            # Only a check is needed, which polars does without a Python string of 4 bytes a letter.
            pl.Series([data]).cast(pl.String)
        else:
            data = data.decode(encoding).encode()
    except (LookupError, UnicodeError, pl.exceptions.PolarsError) as error:
        raise LlaError(
            f"The file cannot be read as {quoted(encoding)} ({reason(error)}). "
            "Give --encoding / encoding= a name such as utf-8 or cp1250."
        ) from error
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data.removeprefix(codecs.BOM_UTF8).replace(b"\0", b"")
