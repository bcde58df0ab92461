from datetime import date

import numpy as np
import polars as pl
import pytest
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

import lla
from lla.lenses.tone import forecast_table, lag_table

GERMAN = ["Der Park ist sehr schön", "Die Straße ist nicht schön", "Wir haben Angst vor den Autos"]


def tones(texts, language="english", **options):
    return lla.tone(lla.analyze(texts, language=language), **options).ideas


def test_plain_sentences_score_as_in_vader():
    texts = ["The park is great", "The bus is not good", "A horrible, ugly bridge", "Open at nine"]
    texts.append("The park is good but the toilets are horrible")
    expected = [SentimentIntensityAnalyzer().polarity_scores(text)["compound"] for text in texts]
    assert tones(texts)["polarity"].to_list() == pytest.approx(expected, abs=1e-4)


CASES = {
    "I am not happy with the bus": ("negative", "neutral"),
    "The bus is not bad": ("positive", "neutral"),
    "Not now. The park is lovely": ("positive", "joy"),
    "The park is not only lovely": ("positive", "joy"),
    "I never walk there because it is terrifying": ("negative", "fear"),
    "Say whether the water is disgusting or not": ("negative", "disgust"),
    "I don't like the new bridge": ("negative", "neutral"),
    "Please build a bridge like the old one": ("neutral", "neutral"),
    "The new timetable 😡": ("negative", "anger"),
    "The new timetable :(": ("negative", "sadness"),
    "Topic:Drains": ("neutral", "neutral"),
    "Thanks for the benches": ("positive", "joy"),
}


def test_negation_function_words_and_emoji():
    assert dict(zip(CASES, tones(list(CASES))["tone", "emotion"].rows(), strict=True)) == CASES


def test_degree_counts_and_stays_in_its_text():
    texts = ["A very good park", "A good park", "A slightly good park", "Parks, very", "Good park"]
    strong, plain, weak, _, after = tones(texts)["polarity"]
    assert strong > plain == after > weak > 0


def test_the_words_behind_a_tone_are_shown():
    assert tones(["A horrible bus, and not cheerful"])["words"][0].to_list() == [
        "horrible",
        "¬cheerful",
    ]


@pytest.mark.parametrize(
    ("texts", "language", "message"),
    [
        (GERMAN, "auto", "in German, which has no tone lexicon"),
        (["Tunahitaji barabara nzuri mjini", "Shule zinahitaji walimu"], "auto", "--tone-lexicon"),
        (["A good park"], "none", "do not read as English"),
    ],
)
def test_a_language_without_a_lexicon_is_refused(texts, language, message):
    with pytest.raises(lla.LlaError, match=message):
        tones(texts, language)


def test_keywords_are_scored_once_they_are_said_to_be_english():
    assert tones(["bus timetable", "oak trees"])["tone"].to_list() == ["neutral"] * 2


def test_foreign_rows_among_english_ones_are_not_called_neutral():
    analysis = lla.analyze(["The park is lovely", *GERMAN], language="english,german")
    result = lla.tone(analysis)
    assert result.ideas["tone"].to_list() == ["positive", None, None, None]
    assert "Not in English, and so not scored: 3 ideas." in result.summary()


def test_a_lexicon_file_in_another_language(tmp_path):
    path = tmp_path / "words.csv"
    path.write_text(
        "Word;Category;Weight\nSchöne;positive;2\nAngst;negative;2\nAngst;Furcht;1\n", "utf-8"
    )
    ideas = tones(GERMAN, "german", lexicon=path)
    assert ideas["tone"].to_list() == ["positive", "negative", "negative"]
    assert ideas["emotion"].to_list() == ["neutral", "neutral", "furcht"]


def test_a_phrase_overrules_its_words_and_keeps_its_negation():
    lexicon = {"problem": -1, "no problem": 1, "cheap": 1}
    texts = ["Parking is no problem", "Parking is a problem", "Say no", "Problem parking"]
    assert tones(texts, lexicon=lexicon)["tone"].to_list() == [
        *("positive", "negative", "neutral", "negative")
    ]


def test_what_a_lexicon_lacks_is_unknown():
    result = lla.tone(lla.analyze(GERMAN), lexicon={"angst": "furcht"})
    assert result.ideas["polarity"].count() == result.themes["polarity"].count() == 0
    assert result.themes["neutral"].count() == 0
    assert result.summary()[0] == "The commonest emotions: furcht (33%)."
    assert tones(GERMAN, "german", lexicon={"angst": -1})["emotion"].count() == 0


@pytest.mark.parametrize(
    ("lexicon", "message"),
    [
        ({"lovely": 1}, "No word of the tone lexicon"),
        ({"term": ["schön"], "score": [1]}, "Head them 'word'"),
        ({"word": ["schön"], "weight": ["high"]}, "'high' is not a number"),
        ({"word": ["schön", "gut"], "weight": [1, None]}, "'gut' needs a category or a weight"),
        ("no-such-file.csv", "no-such-file.csv"),
    ],
)
def test_unusable_lexicons_are_explained(lexicon, message):
    with pytest.raises(lla.LlaError, match=message):
        tones(GERMAN, "german", lexicon=lexicon)


def felt(table, angry):
    endings = pl.Series(np.where(angry, ". I am furious", ". I am delighted"))
    return table.with_columns(text=pl.col("text") + endings)


def test_groups_differ_only_where_planted(planted):
    ward = np.repeat(["east", "west"], 100)
    angry = np.random.default_rng(0).random(200) < np.where(ward == "east", 0.8, 0.3)
    shuffles = {f"w{seed}": pl.Series(ward).shuffle(seed) for seed in range(10)}
    analysis = planted.analyze(
        felt(planted.table(["bus", "tree"] * 100, ward=ward, **shuffles), angry)
    )
    result = lla.tone(analysis, by="ward")
    assert result.groups["finding", "emotion"].rows() == [("colder", "anger"), ("warmer", "joy")]
    assert ("anger", "east") in result.group_emotions.filter(finding="over")[
        "emotion", "group"
    ].rows()
    assert result.themes["finding"].count() == 0
    assert sum(lla.tone(analysis, by=name).groups["finding"].count() > 0 for name in shuffles) <= 2


def test_an_angry_campaign_does_not_set_a_groups_tone(planted):
    table = felt(planted.table(["bus"] * 60, ward=["a", "b"] * 30), np.arange(60) % 4 < 2)
    flooded = pl.concat([table, *[table[0]] * 100]).drop("id")
    groups = lla.tone(planted.analyze(flooded), by="ward").groups
    assert groups["polarity"][0] == pytest.approx(groups["polarity"][1])


@pytest.fixture(scope="module")
def moody(planted):
    """Three years of ideas, and each month's share of angry ones."""
    rng = np.random.default_rng(0)
    anger = rng.random(36)
    table = felt(planted.by_month(bus=[25] * 36), rng.random(900) < anger.repeat(25))
    return planted.analyze(table), anger


@pytest.mark.parametrize(("lag", "words"), [(3, "leads"), (-2, "follows"), (0, "moves with")])
def test_a_planted_lag_is_found(moody, lag, words):
    analysis, anger = moody
    months = pl.date_range(date(2020, 1, 28), date(2022, 12, 28), "1mo", eager=True)
    series = pl.DataFrame({"complaints": 100 * anger, "month": months.dt.offset_by(f"{lag}mo")})
    result = lla.tone(analysis, series=series)
    assert (result.period, result.lag) == ("month", lag)
    assert result.forecast["improves"][0] == (lag > 0)
    assert any(line.startswith(f"Tone {words} the series") for line in result.summary())


def test_the_index_follows_the_planted_mood(moody):
    index = lla.tone(moody[0], period="month").index
    assert np.corrcoef(index["polarity"], moody[1])[0, 1] < -0.9
    assert (index["low"] < index["polarity"]).all()


def test_unrelated_drifting_series_show_no_lead():
    walks = np.random.default_rng(0).normal(size=(40, 2, 40)).cumsum(axis=2)
    assert sum(lag_table(*pair)["significant"].any() for pair in walks) <= 4
    assert sum(forecast_table(*pair)["improves"].any() for pair in walks) <= 4


@pytest.mark.parametrize(
    ("series", "message"),
    [
        ({"date": ["1990-01-01", "1990-02-01"], "value": [1, 2]}, "share 0 months"),
        ({"date": ["2020-01-01", "2020-02-01"], "value": [1, 1]}, "does not vary"),
        ({"a": [1], "b": [2], "c": [3]}, "head them 'date' and 'value'"),
    ],
)
def test_unusable_series_are_explained(moody, series, message):
    with pytest.raises(lla.LlaError, match=message):
        lla.tone(moody[0], series=series)


def test_the_options_say_whether_the_language_was_guessed():
    texts = ["Tunahitaji barabara nzuri mjini", "Shule zinahitaji walimu"]
    assert lla.analyze(texts).options.language_guessed
    told = lla.analyze(texts, language="english")
    assert not told.options.language_guessed
    assert len(lla.tone(told).ideas) == 2


def test_a_themes_subject_is_not_its_mood(planted):
    table = planted.table(["bus", "tree", "flood"] * 40)
    endings = {"bus": " of the rude crew, so rude", "tree": "", "flood": " for disaster victims"}
    table = table.with_columns(text=pl.col("text") + pl.col("topic").replace(endings))
    result = lla.tone(planted.analyze(table))
    assert planted.row(result.themes, "flood")["polarity"] == pytest.approx(0, abs=0.05)
    assert result.themes.filter(finding="colder")["label"].to_list() == ["bus"]
    assert any("subject" in line and "'disaster'" in line for line in result.summary())


def test_a_period_that_differs_is_named(planted):
    table = felt(planted.by_month(bus=[30] * 8), np.arange(240) // 30 == 2)
    (line,) = [
        each for each in lla.tone(planted.analyze(table)).summary() if "negative than" in each
    ]
    assert line.startswith("Months")
    assert "'2020-03'" in line
