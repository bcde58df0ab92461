import csv
import datetime as dt
from decimal import Decimal

import polars as pl
import pytest

from lla.errors import LlaError
from lla.io.dataset import read_dataset
from lla.io.write import write_csv


def written(frame, folder):
    write_csv(frame, folder / "out.csv")
    with (folder / "out.csv").open(encoding="utf-8", newline="") as file:
        assert file.read(1) == "\ufeff"
        return list(csv.reader(file))


def test_text_is_guarded_and_numbers_are_not(tmp_path):
    formulas = ["=1+1", "+a", "-1+1", "@a", "\ta", "\ra", "-"]
    harmless = ["-1", "-0.5", "+1e3", "a=b", "Café"]
    frame = pl.DataFrame({"=name": formulas + harmless}).with_columns(
        number=-2.5, kind=pl.lit("=a", pl.Categorical), tags=pl.lit(["=a", "b"])
    )
    header, *rows = written(frame, tmp_path)
    assert header == ["'=name", "number", "kind", "tags"]
    assert [row[0] for row in rows] == ["'" + text for text in formulas] + harmless
    assert rows[0][1:] == ["-2.5", "'=a", "'=a|b"]
    assert frame["=name"][0] == "=1+1"


def test_every_type_is_written(tmp_path):
    cells = [
        (pl.Series([[1, None, 2]]), "1|2"),
        (pl.Series([[[1], [2]]]), "1|2"),
        (pl.Series([[1, 2]], dtype=pl.Array(pl.Int8, 2)), "1|2"),
        (pl.Series([{"a": dt.date(2024, 1, 31)}]), '{"a": "2024-01-31"}'),
        (pl.Series([b"ab"]), "ab"),
        (pl.Series([dt.timedelta(hours=1)]), "1:00:00"),
        (pl.Series([dt.datetime(2024, 1, 31, 10)]), "2024-01-31 10:00:00"),
        (pl.Series([Decimal("-1.50")]), "-1.50"),
        (pl.Series([1j], dtype=pl.Object), "1j"),
        (pl.Series([float("nan")]), ""),
        (pl.Series([None]), ""),
    ]
    frame = pl.DataFrame([series.alias(str(i)) for i, (series, _) in enumerate(cells)])
    assert written(frame, tmp_path)[1] == [text for _, text in cells]
    assert written(frame.clear(), tmp_path) == [frame.columns]


def test_our_ideas_file_is_read_back_as_it_was(tmp_path):
    ids, texts = ["-a", "007", "@b"], ["- Trees\nOaks", "'=Bus\nElms", '=Say "no"\n, twice']
    titles, bodies = zip(*(text.split("\n") for text in texts), strict=True)
    frame = pl.DataFrame({"id": ids, "text": texts, "rank": 1, "title": titles, "body": bodies})
    write_csv(frame, tmp_path / "ideas.csv")
    dataset = read_dataset(tmp_path / "ideas.csv")
    assert (dataset.ids.to_list(), dataset.texts.to_list()) == (ids, texts)


def test_a_failed_write_leaves_the_earlier_file_whole(tmp_path, monkeypatch):
    def fail(*args, **options):
        raise OSError(28, "No space left on device")

    (tmp_path / "out.csv").write_text("earlier")
    monkeypatch.setattr(pl.DataFrame, "write_csv", fail)
    with pytest.raises(LlaError, match="No space"):
        write_csv(pl.DataFrame({"a": [1]}), tmp_path / "out.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
