"""Score the ideas that a lexicon can read, and refuse those that it cannot."""

from typing import Any

import numpy as np
import polars as pl

from lla.analysis import Analysis
from lla.errors import LlaError
from lla.io.messages import counted, quoted
from lla.lenses.feeling.lexicon import DEGREE, DENIED, POLARITY, TURN, english_lexicon, read_lexicon
from lla.lenses.feeling.polarity import idea_tones, in_context
from lla.lenses.feeling.subjects import names_subject
from lla.lenses.feeling.words import find_entries
from lla.lenses.sentences import joined
from lla.lenses.voices import Voices
from lla.text.lexicon import NO_LANGUAGE, lexicon_of

# Text in an unknown language passes for English keywords. English has at least this share of
# words that are function words or in the lexicon, even in headlines.
_LEAST_ENGLISH = 0.06
_NAMED_SUBJECTS = 8
_REMEDY = (
    "Give a table of word, category and weight with --tone-lexicon / lexicon=, "
    "or --language english if that is what they are in."
)


def score_tones(voices: Voices, source: Any) -> tuple[Voices, pl.DataFrame, list[str]]:
    """Return the rows that can be scored, their tones, and notes. ``source`` is the lexicon."""
    crowd, notes = voices.analysis.crowd, []
    tokens = crowd.parsed.tokens
    # A row may have attributes and no text.
    voices = voices.where(tokens.answers[voices.rows])
    lexicon = english_lexicon() if source is None else read_lexicon(source)
    if len(voices) == 0:
        raise LlaError("The rows have no text to take a tone from. Name a column with --text.")
    if source is None:
        _check_english(voices.analysis, lexicon)
        english = tokens.words.languages[voices.rows] == 0
        if others := int((~english).sum()):
            notes.append(f"Not in English, and so not scored: {counted(others, 'idea')}.")
        voices = voices.where(english)
    found = find_entries(tokens, crowd.texts, lexicon)
    if source is not None and not np.isin(found["row"], voices.rows).any():
        raise LlaError("No word of the tone lexicon is in any idea. Give one in their language.")
    subject = names_subject(voices, found)
    uses = found.filter(subject).group_by("word").len().sort(-pl.col("len").cast(int), "word")
    if named := joined(map(quoted, uses["word"]), _NAMED_SUBJECTS):
        # A user's own lexicon is their word on what carries tone.
        notes.append(
            f"Words that name the subject of a theme count as no tone: {named}."
            if source is None
            else f"These words count as tone, but may only name the subject of a theme: {named}."
        )
    found = found.filter(~subject) if source is None else found
    tones = idea_tones(in_context(tokens, found), voices.rows)
    # What a lexicon has no words for is unknown, not neutral.
    categories = set(lexicon["category"])
    unknown = [] if categories & {POLARITY, DENIED} else ["polarity", "tone"]
    unknown += [] if categories - {POLARITY, DENIED, DEGREE, TURN} else ["emotion"]
    return voices, tones.with_columns(tones[name].clear(len(tones)) for name in unknown), notes


def _check_english(analysis: Analysis, lexicon: pl.DataFrame) -> None:
    tokens = analysis.crowd.parsed.tokens
    language = tokens.reading.languages[0]
    if language not in ("english", NO_LANGUAGE):
        name = (*tokens.reading.language_names, language)[0].title()
        raise LlaError(f"The ideas are in {name}, which has no tone lexicon. {_REMEDY}")
    spelling, uses = pl.col("bare"), pl.col("uses")
    known = [*lexicon_of("english").function, *lexicon_of("english").negations, *lexicon["word"]]
    words = tokens.entries.filter(pl.col("language") >= 0, spelling.str.contains(r"\p{L}{2}"))
    share = words.select(uses.filter(spelling.is_in(known)).sum() / uses.sum()).item()
    guessed = analysis.options.language_guessed
    if language == NO_LANGUAGE or (guessed and not share >= _LEAST_ENGLISH):
        raise LlaError(f"The ideas do not read as English, the only built-in language. {_REMEDY}")
