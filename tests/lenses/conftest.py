from datetime import date

import numpy as np
import polars as pl
import pytest

import lla

TOPICS = {
    "bus": "bus fares timetable route driver ticket shelter depot commuter journey tram station",
    "tree": "tree oak planting meadow hedge orchard blossom woodland shade roots leaves garden",
    "school": "school teacher pupils classroom homework lesson exam nursery uniform term desk",
    "flood": "flood drain river rain barrier sewer storm gutter pump sandbag culvert bank",
}
FILLER = [f"{a}{b}{c}ix" for a in "bdfgklm" for b in "aeiou" for c in "bdgklmnprt"]


class Planted:
    """Makes corpora with known topics, whose texts vary too much to be copies."""

    topics = tuple(TOPICS)

    @staticmethod
    def table(topics, **columns):
        rng = np.random.default_rng(0)
        texts = [
            "The {} {} {} and the {} {}. A {} {} {}".format(
                topic, *rng.choice(TOPICS[topic].split()[1:], 4, False), *rng.choice(FILLER, 3)
            )
            for topic in topics
        ]
        ids = [str(number) for number in range(len(texts))]
        return pl.DataFrame({"id": ids, "text": texts, "topic": list(topics), **columns})

    @classmethod
    def by_month(cls, **counts):
        """Return a table with these numbers of ideas on each topic in each month from 2020."""
        rows = [
            (topic, date(2020 + month // 12, month % 12 + 1, 1))
            for topic, own in counts.items()
            for month, count in enumerate(own)
            for _ in range(count)
        ]
        topics, dates = zip(*rows, strict=True)
        return cls.table(topics, date=dates)

    @staticmethod
    def analyze(table, **options):
        """Analyse with a theme for each topic, named after it."""
        codebook = {topic: TOPICS[topic].split() for topic in table["topic"].unique().sort()}
        options |= {"date": "date"} if "date" in table.columns else {}
        return lla.analyze(
            table,
            text="text",
            language="english",
            codebook=codebook,
            themes=len(codebook),
            **options,
        )

    @staticmethod
    def row(table, label, **filters):
        return table.filter(label=label, **filters).row(0, named=True)


@pytest.fixture(scope="session")
def planted():
    return Planted
