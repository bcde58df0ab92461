"""Writing systems that put no space between words: Chinese and Japanese."""

import re
from collections.abc import Callable, Iterable
from functools import cache
from threading import Lock
from typing import Any

import polars as pl

from lla.text.cleaning import rewrite
from lla.text.lexicon import entries_of

HAN = r"\p{Han}"
KANA = r"\p{Hiragana}\p{Katakana}"
UNSPACED = f"[{HAN}{KANA}ー]"
# Left to `re` to compile on first use, which takes milliseconds.
_UNSPACED_RUN = r"[\u3005\u3040-\u30ff\u3400-\u9fff]+"
_KANJI = r"[\u3400-\u9fff]+"


def segment(chunks: pl.Series, languages: tuple[str, ...]) -> pl.Series:
    """Put spaces between the words of Chinese and Japanese, if the corpus has either.

    >>> segment(pl.Series(["延长图书馆开放时间"]), ("chinese",)).item().split()[:2]
    ['延长', '图书馆']
    """
    names = [name for name in _CUTTERS if name in languages]
    if not names:
        return chunks
    wholes = re.compile("|".join(" ?".join(word) for word in entries_of(languages, "wholes")))

    def spaced(chunk: str, has_kana: bool) -> str:
        cut = _CUTTERS[names[-1] if has_kana else names[0]]()
        words = re.sub(_UNSPACED_RUN, lambda run: f" {' '.join(cut(run[0]))} ", chunk)
        return wholes.sub(lambda whole: whole[0].replace(" ", ""), words)

    def all_spaced(found: pl.Series) -> pl.Series:
        return pl.Series(list(map(spaced, found, found.str.contains(f"[{KANA}]"))))

    return rewrite(chunks, chunks.str.contains(UNSPACED), all_spaced)


def _chinese() -> Callable[[str], Iterable[str]]:
    import rjieba

    return rjieba.cut


@cache
def _japanese() -> Callable[[str], Iterable[str]]:
    from janome.tokenizer import Tokenizer

    tokenizer: Any = Tokenizer()
    lock = Lock()

    def cut(run: str) -> list[str]:
        words: list[str] = []
        with lock:  # Its cache of matches is shared.
            for token in tokenizer.tokenize(run):
                # A noun keeps its suffix: 駐車場 is a car park, and 場 alone is no topic.
                is_suffix = token.part_of_speech.startswith("名詞,接尾,一般")
                if words and is_suffix and re.fullmatch(_KANJI, words[-1][-1] + token.surface):
                    words[-1] += token.surface
                else:
                    words.append(token.surface)
        return words

    return cut


_CUTTERS: dict[str, Callable[[], Callable[[str], Iterable[str]]]] = {
    "chinese": _chinese,
    "japanese": _japanese,
}
