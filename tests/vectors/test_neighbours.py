import numpy as np
import pytest
from scipy.sparse import csr_array

from lla.vectors import neighbours
from lla.vectors.neighbours import nearest, unit_rows

forms = pytest.mark.parametrize("form", [np.asarray, csr_array])


@forms
@pytest.mark.parametrize("count", [3, 40, 99])
@pytest.mark.parametrize("size", [1, 50])
def test_the_search_equals_a_plain_loop(form, count, size, monkeypatch):
    monkeypatch.setattr(neighbours, "_BLOCK_CELLS", 350)
    rows, group = unit_rows(np.random.default_rng(0).normal(size=(50, 6))), np.arange(50) // 2
    found = nearest(form(rows[:size]), form(rows), count, groups=(group[:size], group))
    for i in range(size):
        others = [j for j in range(50) if group[j] != group[i] and rows[i] @ rows[j] > 0]
        expected = sorted(others, key=lambda j: -rows[i] @ rows[j])[:count]
        assert found.rows[i][found.cosine[i] > 0].tolist() == expected
        assert found.cosine[i, : len(expected)] == pytest.approx(rows[expected] @ rows[i], abs=1e-8)


@forms
def test_the_earliest_of_equals_comes_first(form):
    rows = form(np.array([[0.0, 1.0], [1.0, 0.0], [1.0, 0.0]]))
    found = nearest(rows[1:], rows, 2)
    assert found.rows.tolist() == [[1, 2], [1, 2]]
    assert found.graph(3).toarray().tolist() == [[0, 1, 1], [0, 1, 1]]


@forms
def test_nothing_to_search(form):
    rows = form(np.eye(2))
    assert nearest(rows, rows[:0], 3).rows.shape == (2, 0)
    assert nearest(rows[:0], rows, 3).rows.shape == (0, 2)
