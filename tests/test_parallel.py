"""Neither the size of the blocks nor the threads may change a result."""

import numpy as np
import pytest

import lla
from lla import arrays, parallel
from lla.errors import LlaError

SMALL_BLOCKS = {
    "lla.parallel._WORTH_THREADS": 0,
    "lla.arrays.CACHED_ROWS": 7,
    "lla.hashing.CACHED_ROWS": 97,
    "lla.text.tokens.CACHED_ROWS": 7,
    "lla.text.forms._CLEANED_BYTES": 9000,
    "lla.text.copies._BLOCK_ROWS": 31,
    "lla.graph.mixture._BLOCK_CELLS": 4000,
    "lla.graph.confidence.BLOCK_ROWS": 31,
    "lla.analysis.tables._BLOCK_PAIRS": 1000,
}


def test_small_blocks_on_threads_write_the_same_files(town_table, monkeypatch, tmp_path):
    letter = "Save the old swimming pool from closure"
    texts = [*town_table["text"], "", f"1. {letter}", *(f"{letter}, {n}" for n in range(40)), ""]
    whole = lla.report(lla.analyze(texts), tmp_path / "whole")
    for name, size in SMALL_BLOCKS.items():
        monkeypatch.setattr(name, size)
    cut = lla.report(lla.analyze(texts), tmp_path / "cut")
    for name in ("ideas.csv", "themes.csv", "pairs.csv", "analysis.lla", "report.html"):
        assert (cut / name).read_bytes() == (whole / name).read_bytes(), name


@pytest.mark.parametrize("least", [0, 10**9])
def test_a_page_that_fails_leaves_no_file(least, monkeypatch, tmp_path):
    def fail(*_):
        raise LlaError("No page.")

    analysis = lla.analyze(["More bike lanes", "Safer bike lanes"])
    monkeypatch.setattr(parallel, "_WORTH_THREADS", least)
    monkeypatch.setattr("lla.reporting.report.render_questions", fail)
    with pytest.raises(LlaError, match="No page"):
        lla.report(analysis, tmp_path / "out")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint64])
def test_row_sums_equal_a_plain_loop(dtype, monkeypatch):
    monkeypatch.setattr(arrays, "CACHED_ROWS", 4)
    random = np.random.default_rng(0)
    offsets = arrays.offsets_of(random.integers(0, 4, 50))
    values = random.integers(0, 2 if dtype is bool else 2**64, offsets[-1], np.uint64).astype(dtype)
    sums = [sum(row.tolist()) for row in np.split(values, offsets[1:-1])]
    wrapped = [each % 2**64 for each in sums] if dtype is np.uint64 else sums
    assert arrays.row_sums(values, offsets).tolist() == wrapped
