"""Bytes in any usual encoding, as UTF-8."""

import codecs

from charset_normalizer import CharsetMatch, from_bytes

from lla.errors import LlaError
from lla.io.messages import quoted, reason

# The likeliest first. Windows-1254 and -1257 cannot be told from -1252, and need `encoding=`.
ENCODINGS = [
    "utf_8", "utf_16", "utf_32", "cp1252", "cp1251", "cp1253", "cp1255", "cp1256", "cp932", "cp949",
    "gb18030", "cp1250",
]  # fmt: skip
# The default of 0.2 turns away short UTF-8 files that are rich in emoji or symbols.
MOST_CHAOS = 2.0

_REMEDY = "save it as UTF-8, or name its encoding with --encoding / encoding="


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
    matches = from_bytes(
        data, cp_isolation=ENCODINGS, threshold=MOST_CHAOS, preemptive_behaviour=False
    )
    if not matches:
        raise LlaError(f"The file is not text in a known encoding. If it is text, {_REMEDY}.")
    encoding = ENCODINGS[min(map(_doubt, matches))[-1]]
    if not encoding.startswith("utf"):
        notes.append(f"The file was read as {encoding}. If letters look wrong, {_REMEDY}.")
    return encoding


def _doubt(match: CharsetMatch) -> tuple[bool, float, float, int]:
    """Order the matches. The library's own order gives a near tie to the multi-byte encoding,
    which reads a Western "don’t" as Japanese."""
    place = min(map(ENCODINGS.index, match.could_be_from_charset))
    is_legacy = not ENCODINGS[place].startswith("utf")
    return is_legacy, round(match.chaos, 2), -round(match.coherence, 1), place
