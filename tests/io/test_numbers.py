import polars as pl
import pytest

from lla.errors import LlaError
from lla.io.values import as_numbers, settle_decimals


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1", " 2.5 ", "-3e2", "+.5", "１２"], [1, 2.5, -300, 0.5, 12]),
        (["1,234", "12"], [1234, 12]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["1.234", "2,5"], [1234, 2.5]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["4.487", "5"], [4.487, 5]),
        (["1,234.5", "12,34,567"], [1234.5, 1234567]),
        (["1\u00a0234,5", "1'000"], [1234.5, 1000]),
        (["Yes", "no", "TRUE", "Falsch"], [1, 0, 1, 0]),
        (["45%", "2,5 %", "0"], [0.45, 0.025, 0]),
        (["$1,200", "-$5", "($7)", "−3 USD", "$ 2"], [1200, -5, -7, -3, 2]),
        (["", None, "n/a", "#DIV/0!", "NaN", "-", "1"], [None] * 6 + [1]),
        ([None, None], [None, None]),
        ([True, None], [1, None]),
        ([1.5, float("nan")], [1.5, None]),
        ([], []),
    ],
)
def test_a_column_is_read_one_way(cells, numbers):
    read = as_numbers(pl.Series("votes", cells))
    assert (read.to_list(), read.dtype, read.name) == (numbers, pl.Float64, "votes")


@pytest.mark.parametrize(
    ("cells", "value"),
    [
        (["1", "about 5"], "about 5"),
        (["1.5", "2,5"], "2,5"),
        (["£500", "20", "500 €"], "500 €"),
        (["1.200", "45"], "1.200"),
        (["1.200", "2.500"], "1.200"),
        (["1,333", "5"], "1,333"),
        (["12,125%", "40%"], "12,125%"),
        (["1,2,3"], "1,2,3"),
        (["2024-01-31"], "2024-01-31"),
        (["45%", "45"], "45"),
        ([1.0, float("inf")], "inf"),
    ],
)
def test_a_doubtful_cell_is_named(cells, value):
    with pytest.raises(LlaError, match=f"'votes', '{value}'"):
        as_numbers(pl.Series("votes", cells))


@pytest.mark.parametrize(
    ("cells", "mark", "settled"),
    [
        (["1,333", "5", "", "n/a"], ",", [1.333, 5, None, None]),
        (["4.125", "45"], ".", [4.125, 45]),
        (["4.125", "4.5"], ".", ["4.125", "4.5"]),
        (["1.200", "45"], ",", ["1.200", "45"]),
        (["1,333", "007"], ",", ["1,333", "007"]),
        (["12", "n.a."], ".", ["12", "n.a."]),
    ],
)
def test_a_known_decimal_mark_settles_only_a_doubtful_column(cells, mark, settled):
    assert settle_decimals(pl.Series(cells), mark).to_list() == settled
