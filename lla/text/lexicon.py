"""The function words, negations and non-answers of each language."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_FOLDER = Path(__file__).parent / "lexicons"
# English is first, so that it wins a tie.
LANGUAGES = tuple(
    sorted((path.stem for path in _FOLDER.glob("*.txt")), key=lambda n: (n != "english", n))
)
NO_LANGUAGE = "none"


@dataclass(frozen=True)
class Lexicon:
    """One language's lists. ``elisions`` stand before an apostrophe, ``clitics`` after one."""

    function: tuple[str, ...] = ()
    negations: tuple[str, ...] = ()
    elisions: tuple[str, ...] = ()
    clitics: tuple[str, ...] = ()
    suffixes: tuple[str, ...] = ()
    non_answers: tuple[str, ...] = ()


@cache
def lexicon_of(language: str) -> Lexicon:
    """Read a language's lists.

    >>> "the" in lexicon_of("english").function, "not" in lexicon_of("english").negations
    (True, True)
    """
    if language == NO_LANGUAGE:
        return Lexicon()
    text = (_FOLDER / f"{language}.txt").read_text("utf-8")
    parts = re.split(r"\n\[(.+)\]\n", re.sub(r"\n#.*", "", text))
    sections = dict(zip(parts[1::2], parts[2::2], strict=True))
    names = ("function", "negation", "elision", "clitic", "suffix")
    return Lexicon(
        *(tuple(sections.get(name, "").split()) for name in names),
        non_answers=tuple(sections.get("non-answers", "").strip().splitlines()),
    )
