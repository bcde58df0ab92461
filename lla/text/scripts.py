"""Writing systems that put no space between words: Chinese and Japanese."""

import re
from collections.abc import Callable, Iterable

import polars as pl

HAN = r"\p{Han}"
KANA = r"\p{Hiragana}\p{Katakana}"
UNSPACED = f"[{HAN}{KANA}ー]"
_UNSPACED_RUN = re.compile(r"[\u3005\u3040-\u30ff\u3400-\u9fff]+")


def segment(chunks: pl.Series, languages: tuple[str, ...]) -> pl.Series:
    """Put spaces between the words of Chinese and Japanese, if the corpus has either.

    >>> segment(pl.Series(["延长图书馆开放时间"]), ("chinese",)).item().split()[:2]
    ['延长', '图书馆']
    """
    cutters = {name: make() for name, make in _CUTTERS.items() if name in languages}
    if not cutters:
        return chunks
    rows = chunks.str.contains(UNSPACED).arg_true()
    chosen = chunks.gather(rows)

    def spaced(chunk: str, has_kana: bool) -> str:
        cut = cutters.get("japanese" if has_kana else "chinese") or next(iter(cutters.values()))
        return _UNSPACED_RUN.sub(lambda run: f" {' '.join(cut(run[0]))} ", chunk)

    cut_up = list(map(spaced, chosen, chosen.str.contains(f"[{KANA}]")))
    return chunks.clone().scatter(rows, pl.Series(cut_up, dtype=pl.String))


def _chinese() -> Callable[[str], Iterable[str]]:
    import rjieba

    return rjieba.cut


def _japanese() -> Callable[[str], Iterable[str]]:
    from janome.tokenizer import Tokenizer

    return Tokenizer(wakati=True).tokenize


_CUTTERS = {"chinese": _chinese, "japanese": _japanese}
