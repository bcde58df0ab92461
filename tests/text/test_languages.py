"""Finding a corpus's languages, and reading each. All texts are model-written."""

from pathlib import Path

import pytest
import Stemmer

import lla
from lla.errors import LlaError
from lla.text.languages import check_languages
from lla.text.lexicon import LANGUAGES, lexicon_of
from lla.text.pairs import find_clauses, rank_pairs
from lla.text.tokens import tokenize
from lla.text.vocabulary import NEGATION, Preprocessor

LINES = Path(__file__).with_name("sentences.tsv").read_text("utf-8").splitlines()[1:]
SENTENCES = {language: texts for language, *texts in (line.split("\t") for line in LINES)}


def test_every_snowball_language_has_a_lexicon():
    assert {name for name in Stemmer.algorithms() if "porter" not in name} <= set(LANGUAGES)


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_language_is_detected(language):
    assert tokenize(SENTENCES[language]).preprocessor.languages == (language,)


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_entry_of_a_lexicon_survives_splitting(language):
    lexicon = lexicon_of(language)
    # Alone, some would be an answer.
    entries = [f"{entry} 1" for entry in (*lexicon.negations, *lexicon.function)]
    tokens = tokenize(entries, Preprocessor((language,)))
    assert tokens.stems.to_list() == []
    for row, negation in enumerate(lexicon.negations):
        assert NEGATION in tokens.roles[tokens.offsets[row] : tokens.offsets[row + 1]], negation


@pytest.mark.parametrize(
    ("texts", "phrase"),
    [
        (["सरकारी स्कूलों में शिक्षक कम हैं", "यह सरकारी स्कूल बहुत दूर है"], "सरकारी स्कूल"),
        (["हमें साफ़ पानी चाहिए", "गाँव में साफ पानी हो", "साफ पानी"], "साफ पानी"),
        (["تحسين النَّقل العامّ في المدينة", "والنقل العام بطيء", "النقل العام"], "النقل العام"),
        (["Нужны велосипедные дорожки", "Мало велосипедных дорожек в городе"], "велосипедны"),
        (["Daha fazla bisiklet yolu olmalı", "BİSİKLET YOLLARI çok dar"], "bisiklet yol"),
        (["Julkinen liikenne on kallis", "Julkisen liikenteen pitää olla halpa"], "julki"),
        (["希望延长开放时间", "图书馆的开放时间太短了"], "开放时间"),
        (["図書館の開館時間を延ばしてほしい", "開館時間が短いです"], "開館時間"),
        (["駐車場を増やしてほしい", "駐車場を増やすべきだ"], "駐車場を増や"),
        (["자전거 도로를 만들어 주세요", "자전거 도로가 너무 좁습니다"], "자전거 도로"),
        (["어린이 안전을 지켜 주세요", "어린이가 안전한 길", "어린이 안전"], "어린이 안전"),
    ],
)
def test_inflected_texts_share_one_pair(texts, phrase):
    (shared,) = rank_pairs(texts, least=len(texts))["phrase"]
    assert shared.startswith(phrase)


@pytest.mark.parametrize(
    ("language", "text", "negated"),
    [
        ("japanese", "駐車場を増やさないで公園を作ってほしい", ["駐車場", "増やさ"]),
        ("japanese", "駐車場は必要ありません", ["駐車場"]),
        ("japanese", "公園を作らなければならない", []),
        ("japanese", "公園がほしいんです", []),
        ("korean", "주차장 말고 공원", ["주차장"]),
        ("turkish", "Otopark değil park", ["otopark"]),
        ("turkish", "Otopark kurulmasın", ["otopark"]),
        ("hindi", "पार्किंग नहीं पार्क चाहिए", ["पार्किंग"]),
        ("chinese", "不要停车场", ["停车场"]),
        ("german", "Parkplätze brauchen wir nicht", ["parkplätze"]),
        ("german", "Nicht nur Parkplätze", []),
    ],
)
def test_a_negation_reaches_the_way_its_language_does(language, text, negated):
    tokens = tokenize([text], Preprocessor((language,)))
    denied = tokens.words.ids[find_clauses(tokens).negation != 0]
    assert tokens.spellings.gather(denied).to_list() == negated


@pytest.mark.parametrize(
    "forms", ["arbre arbres", "plaça places", "gos gossos", "autobús autobusos", "botiga botigues"]
)
def test_a_catalan_plural_meets_its_singular(forms):
    assert len(tokenize([forms], Preprocessor(("catalan",))).stems) == 1


def test_a_mixed_corpus_loses_the_function_words_of_each_language():
    tokens = tokenize([*SENTENCES["catalan"], *SENTENCES["spanish"], *SENTENCES["german"]])
    assert set(tokens.preprocessor.languages) == {"catalan", "spanish", "german"}
    listed = {word for name in tokens.preprocessor.languages for word in lexicon_of(name).function}
    assert listed.isdisjoint(tokens.spellings)


def test_a_function_word_of_one_language_may_be_a_noun_of_another(shown):
    texts = ["Das war die Idee von uns", "We want an end to the war"]
    assert shown(texts, languages=("german", "english")) == [["idee"], ["end", "war"]]


def test_japanese_headings_are_not_chinese():
    headings = ["駐車場増設", "図書館開館時間延長", "公園整備"]
    assert tokenize(SENTENCES["japanese"] + headings).preprocessor.languages == ("japanese",)
    both = tokenize(SENTENCES["japanese"] + SENTENCES["chinese"])
    assert set(both.preprocessor.languages) == {"chinese", "japanese"}


def test_a_stray_chinese_text_keeps_a_word(example_texts, shown):
    assert shown([*example_texts, "希望延长图书馆的开放时间" * 5])[-1]


def test_keywords_are_read_by_their_alphabet():
    assert tokenize(["parks", "bike lanes"]).preprocessor.languages == ("english",)
    assert tokenize(["парки", "автобусы"]).preprocessor.languages == ("russian",)


def test_languages_can_be_named():
    assert check_languages("Catalan, spanish") == ("catalan", "spanish")
    assert tokenize(["the parks"], Preprocessor(("none",))).stems.to_list() == ["parks", "the"]
    with pytest.raises(LlaError, match="english"):
        check_languages("en")


UNLISTED = {
    "vietnamese": [
        "Chúng tôi cần thêm cây xanh và công viên cho trẻ em trong thành phố",
        "Xe buýt nên chạy thường xuyên hơn vào buổi tối do có nhiều người đi làm",
    ],
    "ukrainian": [
        "Нам потрібно більше дерев і парків для дітей у місті",
        "Автобуси не їздять увечері, а на зупинках немає світла",
    ],
    "welsh": [
        "Mae angen mwy o goed a pharciau i blant yn y dref",
        "Dylai y bysiau redeg yn amlach gyda'r nos ac ar y penwythnos",
    ],
    "hebrew": ["אנחנו צריכים יותר עצים ופארקים לילדים בעיר", "האוטובוסים לא מגיעים בזמן בערב"],
    "thai": ["เราต้องการต้นไม้และสวนสาธารณะเพิ่มขึ้นในเมือง", "รถเมล์ควรวิ่งบ่อยขึ้นในตอนเย็น"],
    "bulgarian": [
        "Имаме нужда от повече дървета и паркове за децата в града",
        "Автобусите трябва да се движат по-често вечер и през почивните дни",
    ],
}


@pytest.mark.parametrize("language", UNLISTED)
def test_a_language_without_lists_gets_its_own_name(language):
    assert f"The language is {language.title()}." in " ".join(lla.analyze(UNLISTED[language]).notes)


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_listed_language_gets_its_name_or_none(language):
    assert tokenize(SENTENCES[language]).preprocessor.language_names in [
        (language,),
        ("not known",),
    ]


def test_english_and_plain_keywords_load_no_identifier(example_texts, monkeypatch):
    monkeypatch.delattr("lla.text.languages._identifier")
    assert tokenize(example_texts).preprocessor.language_names == ("english",)
    assert tokenize(["maji safi", "barabara"]).preprocessor.language_names == ("not known",)


@pytest.mark.parametrize(("different", "name"), [(150, "spanish"), (60, "galician")])
def test_many_different_function_words_need_no_identifier(different, name, monkeypatch):
    monkeypatch.setattr("lla.text.languages._identified", lambda text, nearest: "galician")
    words = [word for word in lexicon_of("spanish").function if word.isalpha()][:different]
    texts = [f"parque de {word} barrio que" for word in words]
    assert tokenize(texts).preprocessor.language_names == (name,)
