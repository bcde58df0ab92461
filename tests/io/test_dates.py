import datetime as dt

import polars as pl
import pytest
from babel.dates import format_date
from hypothesis import given, settings
from hypothesis import strategies as st

from lla.errors import LlaError, Question
from lla.io.values import as_dates


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("2024-01-31", "2024-01-31"),
        ("2024-01-31T10:00:00.5Z", "2024-01-31 10:00:00.5"),
        ("2024-01-31T00:30:00+05:30", "2024-01-30 19:00"),
        ("2024-01-31 10:00:00 -0100", "2024-01-31 11:00"),
        ("2017-06-29 14:09:49 UTC", "2017-06-29 14:09:49"),
        ("2024/01/31 12:02:03 AM GMT+1", "2024-01-30 23:02:03"),
        ("1/31/24 1:05 pm", "2024-01-31 13:05"),
        ("31.01.2024", "2024-01-31"),
        ("02/02/2024", "2024-02-02"),
        ("Wed Apr 27 07:51:34 PDT 2022", "2022-04-27 14:51:34"),
        ("Wed Jan 31 2024 10:00:00 GMT+0100 (Central European Time)", "2024-01-31 09:00"),
        ("Wed, 31 Jan 2024 10:00:00 GMT", "2024-01-31 10:00"),
        ("January 3rd, 2024", "2024-01-03"),
        ("31/12/69", "1969-12-31"),
        ("31/12/68", "2068-12-31"),
        ("2024 Mar 3", "2024-03-03"),
        ("03-Feb-99", "1999-02-03"),
        ("26-FEB-1987 15:01:01.79", "1987-02-26 15:01:01.79"),
        ("mar., 2 de enero de 2024", "2024-01-02"),
        ("3. März 2024", "2024-03-03"),
        ("2024年1月31日", "2024-01-31"),
        ("24年1月15日(月) 13時05分", "2024-01-15 13:05"),
        ("15. marraskuuta 2024", "2024-11-15"),
        ("15.3.2024 klo 13.05.00", "2024-03-15 13:05"),
        ("2024. 3. 14 오후 1:05:00", "2024-03-14 13:05"),
        ("2024년 3월 14일 오전 12:05", "2024-03-14 00:05"),
        ("2024/03/14 1:05:00 午後 GMT+9", "2024-03-14 04:05"),
        ("2024/3/14 下午1:05:00", "2024-03-14 13:05"),
        ("14/3/2024 1:05:00 μ.μ.", "2024-03-14 13:05"),
        ("14/03/2024 1:05:00 p. m.", "2024-03-14 13:05"),
        ("15 марта 2024 г.", "2024-03-15"),
        ("15 października 2024", "2024-10-15"),
        ("15 Ağustos 2024", "2024-08-15"),
        ("1er août 2024 à 13h05", "2024-08-01 13:05"),
        ("3 d’abril de 2024", "2024-04-03"),
        ("13:05 31/01/2024", "2024-01-31 13:05"),
        ("2024-03-14 13:05:00-06:00", "2024-03-14 19:05"),
        ("July 2024", "2024-07-01"),
        ("2024-07", "2024-07-01"),
        ("07/2024", "2024-07-01"),
        ("2024-Q3", "2024-07-01"),
        ("2024", "2024-01-01"),
        (2024.0, "2024-01-01"),
        (20240131, "2024-01-31"),
        ("45322,5", "2024-01-31 12:00"),
        (1518501496, "2018-02-13 05:58:16"),
        ("1518501496471", "2018-02-13 05:58:16.471"),
        (dt.date(2024, 1, 31), "2024-01-31"),
    ],
)
def test_a_spelling(cell, moment):
    read = as_dates(pl.Series("date", [cell, None]))
    assert read.to_list() == [dt.datetime.fromisoformat(moment), None]
    assert (read.dtype, read.name) == (pl.Datetime("us"), "date")


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    st.lists(st.datetimes(dt.datetime(1970, 1, 1), dt.datetime(2060, 1, 1)), max_size=4),
    st.sampled_from(["%m/%d/%y %I:%M:%S %p", "%a %b %d %H:%M:%S UTC %Y", "%Y-%m-%d %H:%M:%S"]),
)
def test_what_strftime_writes_is_read_back(moments, layout):
    moments = [moment.replace(microsecond=0) for moment in moments]
    cells = pl.Series([moment.strftime(layout) for moment in moments], dtype=pl.String)
    assert as_dates(cells, date_order="mdy").to_list() == moments


def test_one_date_settles_the_order_and_iso_dates_are_never_swapped():
    cells = ["01/02/2024", "2024-01-02", "", "n/a"]
    for last, month in (("13/01/2024", 2), ("01/13/2024", 1)):
        assert as_dates(pl.Series([*cells, last])).dt.month().to_list() == [month, 1, None, None, 1]
    assert as_dates(pl.Series(cells), date_order="dmy").dt.month().to_list()[:2] == [2, 1]


def test_a_year_of_two_digits_may_come_first():
    cells = pl.Series("date", ["24-01-15", "24-02-20", "24-03-02"])
    with pytest.raises(Question) as asked:
        as_dates(cells)
    assert asked.value.option == "date_order"
    choices = {choice.value: choice.sample for choice in asked.value.choices}
    assert choices == {"dmy": "2015-01-24", "ymd": "2024-01-15"}
    assert as_dates(cells, date_order="ymd")[1] == dt.datetime(2024, 2, 20)
    assert set(as_dates(pl.Series(["15/01/24", "20/02/24", "02/03/24"])).dt.year()) == {2024}


def test_the_other_cells_tell_the_language_of_a_month():
    for other, month in (("15 grudnia 2024", 11), ("15 siječnja 2024", 10)):
        assert as_dates(pl.Series(["15 listopada 2024", other]))[0].month == month


@pytest.mark.parametrize(
    "locale", ["ca", "cs", "da", "el", "fi", "fr", "hi", "hu", "ko", "pt", "uk"]
)
@pytest.mark.parametrize("style", ["medium", "long", "full"])
def test_a_year_of_dates_is_read_back_in_any_language(locale, style):
    days = [dt.date(2024, month, 12 + month) for month in range(1, 13)]
    cells = pl.Series([format_date(day, style, locale) for day in days])
    assert as_dates(cells).dt.date().to_list() == days


def test_a_zone_is_turned_into_utc():
    noon = pl.Series([dt.datetime(2024, 1, 1, 12)]).dt.replace_time_zone("Asia/Tokyo")
    assert as_dates(noon)[0] == dt.datetime(2024, 1, 1, 3)


@pytest.mark.parametrize(
    ("cells", "order", "cause"),
    [
        (["01/02/2024"], None, "'01/02/2024'.*--date-order"),
        (["13/01/2024", "01/13/2024"], None, "mixes"),
        (["13/01/2024"], "mdy", "'13/01/2024' is not a date in the order mdy"),
        (["2024-02-30"], None, "'2024-02-30'"),
        (["2024-01-31", "soon"], None, "'soon'"),
        (["2024-01-31 25:00"], None, "25:00"),
        (["2024-W05"], None, "W05"),
        (["Jan-24"], None, "Jan-24"),
        (["2024", "2025", "45322"], None, "'45322'"),
        ([1, 2], None, "'1'"),
        (["2024"], "ydm", "'dmy', 'mdy' or 'ymd'"),
        (["15 listopada 2024"], None, "listopada"),
        (["15 marbles 2024"], None, "marbles"),
        (["before 31/01/2024"], None, "before"),
        (["2024-01-31 10:00 IST"], None, "IST"),
        (["2024-01-31 10:00 to 11:00"], None, "11:00"),
        (["令和6年3月14日"], None, "令和"),
        (["14/3/2567"], None, "2567"),
    ],
)
def test_a_doubtful_cell_is_named(cells, order, cause):
    with pytest.raises(LlaError, match=cause):
        as_dates(pl.Series("date", cells), date_order=order)
