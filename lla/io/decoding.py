"""Bytes as UTF-8, decoded strictly.

Almost any bytes are valid in a code page, so a wrong guess at one would garble text with no error.
Only Unicode is therefore read unasked.
"""

import codecs
import re

import polars as pl

from lla.errors import Choice, LlaError, Question
from lla.io.guessing import ask
from lla.io.messages import quoted, reason, shortened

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
# Of a long line, a few words on each side of its first letter beyond ASCII are shown.
LEAD_CHARACTERS = 18


def to_utf8(data: bytes, encoding: str | None, notes: list[str]) -> bytes:
    r"""Return text as UTF-8, with plain line ends and no byte-order mark.

    `encoding` may end in `:replace`, as in PYTHONIOENCODING. UTF-8's mark overrules its name.

    >>> to_utf8("Café\r\n".encode("utf-16"), None, []).decode()
    'Café\n'
    >>> to_utf8(b"Caf\xe9", "utf-8:replace", []).decode()
    'Caf�'
    """
    if encoding is None:
        from chardet import detect

        found = detect(
            data, include_encodings=UNICODE, no_match_encoding="utf-8", compat_names=False
        )
        encoding = found["encoding"] or "utf-8"
    data = _decoded(data, encoding.removesuffix("-sig"), notes)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data.removeprefix(codecs.BOM_UTF8).replace(b"\0", b"")


def _decoded(data: bytes, encoding: str, notes: list[str]) -> bytes:
    name = encoding.removesuffix(":replace")
    if data.startswith(codecs.BOM_UTF8):
        name, encoding = "utf-8", encoding.replace(name, "utf-8")
    if name == "utf-8" and _is_utf8(data):
        return data
    try:
        try:
            return data.decode(name).encode()
        except UnicodeDecodeError as error:
            start = error.start
        line = len((data[:start].decode(name, "replace") + ".").encode().splitlines())
        if name == encoding:
            raise _which_encoding(data, name, line, start)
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


def _which_encoding(data: bytes, failed: str, line: int, start: int) -> Question:
    """Ask for an encoding, since the byte at `start` is not valid in the one that `failed`."""
    from chardet import detect_all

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
    names = [*(each["encoding"] for each in ranked[:SUGGESTIONS]), "cp1252"]
    shown = below[:1]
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
        if name and name != failed
    ]
    return ask(f"{problem} Save the file as UTF-8, or name its encoding.", "encoding", choices)


def _excerpt(line: str) -> str:
    """Return the part of a line in which encodings differ, short enough to show two."""
    first = re.search(r"[^\x00-\x7f]|$", line).start()  # type: ignore[union-attr]
    return shortened(line[max(first - LEAD_CHARACTERS, 0) : first + LEAD_CHARACTERS])
