"""The function words, negations and non-answers of each language."""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from pathlib import Path

_FOLDER = Path(__file__).parent / "lexicons"
# English is first, so that it wins a tie.
LANGUAGES = tuple(
    sorted((path.stem for path in _FOLDER.glob("*.txt")), key=lambda n: (n != "english", n))
)
NO_LANGUAGE = "none"


@dataclass(frozen=True)
class Lexicon:
    """One language's lists.

    ``elisions`` stand before an apostrophe and ``clitics`` after one. ``trailing`` negations follow
    what they deny, and so does a verb with one of the ``negative_endings``. A negation before one
    of the ``limiters`` denies nothing, as in "not only". ``wholes`` are function words that a
    segmenter would cut up. ``irregular`` holds "buses=bus", for forms that the stemmer misses.
    ``apart`` holds "parked=parking", a form and its final stem, for words that it wrongly joins.
    ``acronyms`` are spelt like function words. ``stances`` are function words that can be a whole
    answer, alone or among ``stance_fillers``, as in "I am against it".
    """

    function: tuple[str, ...] = ()
    negations: tuple[str, ...] = ()
    elisions: tuple[str, ...] = ()
    clitics: tuple[str, ...] = ()
    suffixes: tuple[str, ...] = ()
    trailing: tuple[str, ...] = ()
    negative_endings: tuple[str, ...] = ()
    limiters: tuple[str, ...] = ()
    wholes: tuple[str, ...] = ()
    irregular: tuple[str, ...] = ()
    apart: tuple[str, ...] = ()
    acronyms: tuple[str, ...] = ()
    stances: tuple[str, ...] = ()
    stance_fillers: tuple[str, ...] = ()
    non_answer_patterns: str = ""
    light_patterns: str = ""

    # Finding the language reads every lexicon, so only those in use are written out.
    @cached_property
    def non_answers(self) -> tuple[str, ...]:
        """The whole answers that say nothing."""
        return _expanded(self.non_answer_patterns)

    @cached_property
    def light(self) -> tuple[str, ...]:
        """The content words that name no subject, such as "thing". Only labels avoid them."""
        return _expanded(self.light_patterns)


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

    def words(name: str) -> tuple[str, ...]:
        return tuple(sections.get(name, "").split())

    return Lexicon(
        function=words("function") + words("whole"),
        negations=words("negation") + words("trailing negation"),
        elisions=words("elision"),
        clitics=words("clitic"),
        suffixes=words("suffix"),
        trailing=words("trailing negation"),
        negative_endings=words("negative ending"),
        limiters=words("limiter"),
        wholes=words("whole"),
        irregular=words("irregular"),
        apart=words("apart"),
        acronyms=words("acronym"),
        stances=words("stance"),
        stance_fillers=words("stance filler"),
        non_answer_patterns=sections.get("non-answers", ""),
        light_patterns="\n".join(words("light")),
    )


def _expanded(lines: str) -> tuple[str, ...]:
    """Write out each line with every choice in its braces.

    >>> _expanded("no {|further} {comment|reply}")
    ('no comment', 'no reply', 'no further comment', 'no further reply')
    """
    choices = ([part.split("|") for part in re.split("[{}]", line)] for line in lines.splitlines())
    phrases = (" ".join("".join(parts).split()) for line in choices for parts in product(*line))
    return tuple(filter(None, phrases))


def entries_of(languages: tuple[str, ...], name: str) -> list[str]:
    """Return one of the lexicon's lists for all these languages together."""
    return [entry for language in languages for entry in getattr(lexicon_of(language), name)]


def function_words(languages: tuple[str, ...]) -> list[str]:
    """Return the words that are no content in these languages, the negations among them."""
    return entries_of(languages, "function") + entries_of(languages, "negations")
