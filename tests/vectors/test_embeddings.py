import shutil
import zipfile
from hashlib import sha256

import huggingface_hub
import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import lla
from lla import LlaError
from lla.cli import main
from lla.vectors import embeddings
from lla.vectors.embeddings import ENGLISH_MODEL, MULTILINGUAL_MODEL, load_model, on_grid

# Model-written. The words of one subject mean the same to `Thesaurus`, and no two texts share both.
SUBJECTS = [
    "bike bicycle cyclist pedal saddle helmet tandem spoke",
    "tree oak forest birch willow maple woodland sapling",
    "bus coach tram shuttle metro ferry railway timetable",
]
TEXTS = [
    f"{first} {second}"
    for words in map(str.split, SUBJECTS)
    for first, second in zip(words, words[1:] + words[:1], strict=True)
]
SYNONYMS = {"velocipede": 0, "conifer": 1, "omnibus": 2}


class Thesaurus:
    """A model that knows the three subjects, with a little noise for each text."""

    def __init__(self):
        self.read = []
        self.subject = {w: k for k, words in enumerate(SUBJECTS) for w in words.split()} | SYNONYMS

    def encode(self, texts):
        self.read += texts
        vectors = []
        for text in texts:
            vector = np.random.default_rng(list(sha256(text.encode()).digest())).normal(0, 0.05, 64)
            np.add.at(vector, [self.subject[w] for w in text.split() if w in self.subject], 1)
            vectors.append(vector)
        return vectors


def analyzed(texts=TEXTS, **options):
    return lla.analyze(texts, language="english", **{"embeddings": Thesaurus()} | options)


@pytest.fixture
def hub(monkeypatch):
    """Stand in for every model's name, and list the names that were asked for."""
    asked = []

    def load(name, download=True):
        asked.append((name, download))
        return Thesaurus()

    monkeypatch.setattr(embeddings, "load_model", load)
    return asked


def test_a_plain_analysis_has_no_embeddings(town):
    assert town.embeddings is None


def test_each_distinct_idea_is_encoded_once_and_no_row_that_is_set_aside():
    model = Thesaurus()
    table = {"id": list(range(27)), "text": [*TEXTS, TEXTS[0], "", "a secret"]}
    analysis = analyzed(table, embeddings=model, exclude_ids=[26])
    assert model.read == sorted(TEXTS)
    rows = analysis.embeddings.rows()
    assert np.array_equal(rows[24], rows[0])
    assert np.linalg.norm(rows, axis=1) == pytest.approx([1] * 25 + [0, 0], abs=1e-3)
    assert np.array_equal(analysis.embeddings.encode([TEXTS[5], " "]), rows[[5, 25]])


def test_an_array_gives_what_its_model_gives():
    given = analyzed(embeddings=np.array(Thesaurus().encode(TEXTS)))
    assert given.embeddings.rows() == pytest.approx(analyzed().embeddings.rows(), abs=2e-3)
    assert_frame_equal(given.ideas, analyzed().ideas)
    assert given.embeddings.encode(["oak"]) is None
    assert lla.score(given, ["oak forest birch"])["theme"][0] == given.ideas["theme"][9]


@pytest.mark.parametrize("as_array", [False, True])
def test_row_order_changes_nothing(as_array, town_table):
    table = town_table["id", "text"]
    vectors = np.random.default_rng(0).normal(size=(len(table), 32))
    order = np.random.default_rng(1).permutation(len(table))
    first, second = (
        lla.analyze(table[rows], embeddings=vectors[rows] if as_array else Thesaurus())
        for rows in (np.arange(len(table)), order)
    )
    assert np.array_equal(first.embeddings.rows(order), second.embeddings.rows())
    assert_frame_equal(first.ideas[order], second.ideas)


def test_cosines_are_exact_in_single_precision():
    rows = on_grid(np.random.default_rng(0).normal(size=(50, 384)))
    assert np.array_equal(rows @ rows.T, rows.astype(float) @ rows.astype(float).T)


def test_equal_vectors_make_no_copies_and_change_no_reward():
    texts = ["I support the new bypass", "I oppose the new bypass", *TEXTS]
    analysis = analyzed(texts, embeddings=np.ones((len(texts), 4)))
    columns = "duplicate_of", "copies", "authority", "expertise", "novelty", "rank"
    assert_frame_equal(analysis.ideas[columns], analyzed(texts, embeddings=False).ideas[columns])


def test_similar_finds_a_paraphrase_and_explain_stays_in_words():
    analysis = analyzed()
    assert set(analysis.similar("conifer", 8)["text"]) == set(TEXTS[8:16])
    assert analysis.similar(TEXTS[3], 1).select("text", "similarity").row(0) == (
        TEXTS[3],
        pytest.approx(1, abs=2e-3),
    )
    assert analyzed(embeddings=False).similar("conifer").is_empty()
    assert set(analysis.explain("2").neighbours["text"]) == {TEXTS[0], TEXTS[2]}


def test_a_footer_is_not_encoded(town_table):
    footer = " This message was sent through the residents association portal and is confidential."
    model = Thesaurus()
    lla.analyze(town_table["text"].head(80) + footer, embeddings=model)
    assert sum("confidential" in text for text in model.read) == 0
    assert len(model.read) > 70


def test_true_picks_a_model_for_the_language(hub):
    analyzed(embeddings=True)
    lla.analyze(["Mehr Radwege in der Stadt", "Bäume am Fluss"], language="german", embeddings=True)
    lla.analyze(["price", "delivery speed", "customer service"], embeddings=True)
    assert [name for name, _ in hub] == [ENGLISH_MODEL, MULTILINGUAL_MODEL, ENGLISH_MODEL]


def test_a_saved_analysis_needs_its_model_only_for_new_texts(hub, tmp_path):
    analysis = analyzed(embeddings="some/model")
    lla.save(analysis, tmp_path)
    hub.clear()
    loaded = lla.load(tmp_path)
    theme = loaded.ideas["theme"][0]
    for change in ({"rename": {theme: "Bikes"}}, {"move": {"9": theme}}):
        assert_frame_equal(lla.edit(loaded, **change).ideas, lla.edit(analysis, **change).ideas)
    marks = list(range(len(TEXTS)))
    assert_frame_equal(lla.learn(loaded, marks).ideas, lla.learn(analysis, marks).ideas)
    assert_frame_equal(lla.shortlist(loaded, 3), lla.shortlist(analysis, 3))
    assert lla.score(loaded, TEXTS)["theme"].equals(analysis.ideas["theme"])
    assert hub == []
    assert_frame_equal(lla.score(loaded, ["omnibus"]), lla.score(analysis, ["omnibus"]))
    assert hub == [("some/model", False)]


def test_load_takes_the_users_model_again(tmp_path):
    lla.save(analyzed(), tmp_path)
    assert lla.load(tmp_path).similar("conifer").is_empty()
    again = lla.load(tmp_path, embeddings=Thesaurus())
    assert_frame_equal(again.similar("conifer"), analyzed().similar("conifer"))


def test_the_vector_of_a_withdrawn_row_is_not_saved(tmp_path):
    vectors = np.eye(len(TEXTS))
    table = {"id": list(range(len(TEXTS))), "text": TEXTS}
    lla.save(analyzed(table, embeddings=vectors, exclude_ids=[5]), tmp_path)
    with zipfile.ZipFile(tmp_path / "analysis.lla") as archive:
        saved = np.load(archive.open("embeddings/vectors.npy"))
    assert saved.sum(axis=0).tolist() == [float(row != 5) for row in range(len(TEXTS))]


def test_a_model_reads_only_a_sample_of_a_large_corpus(monkeypatch, town_path):
    monkeypatch.setattr(embeddings, "MOST_TEXTS", 200)
    monkeypatch.setattr("lla.analysis.fit.GROWING_SAMPLE", (150, 10**6))
    monkeypatch.setattr("lla.graph.themes.GROWING_SAMPLE", (150, 10**6))
    model = Thesaurus()
    analysis = lla.analyze(town_path, embeddings=model)
    assert len(model.read) == 150
    assert analysis.embeddings is None
    assert any("in a sample of 150" in note for note in analysis.notes)
    with pytest.raises(LlaError, match="at most 200 new texts"):
        lla.score(analyzed(), town_path)


def test_the_cluster_refuses_embeddings():
    dd = pytest.importorskip("dask.dataframe")
    frame = dd.from_dict({"text": TEXTS}, npartitions=1)
    for call in (lambda: analyzed(frame), lambda: lla.score(analyzed(), frame)):
        with pytest.raises(LlaError, match="'embeddings' needs all rows on one machine"):
            call()


class Short:
    def encode(self, texts):
        return np.ones((2, 3))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"embeddings": np.ones((5, 3))}, "has 5 rows, and there are 24"),
        ({"embeddings": np.ones(24)}, "an array of numbers with a row for each text"),
        ({"embeddings": {"a": 1}}, "takes True, a model, or an array"),
        ({"embeddings": np.full((24, 3), np.nan)}, "NaN or infinity"),
        ({"embeddings": Short()}, "gave 2 vectors of 3 numbers for 24 texts"),
        ({"embeddings": "./no/such/folder"}, "There is no model folder"),
        ({"embeddings": ""}, "takes True, a model"),
        ({"embeddings": True, "method": "paper"}, "paper's method takes no embeddings"),
    ],
)
def test_a_bad_option_gets_a_clear_error(options, message):
    with pytest.raises(LlaError, match=message):
        analyzed(**options)


def test_a_folder_without_a_whole_model_gets_a_clear_error(tmp_path):
    with pytest.raises(LlaError, match="holds no model"):
        analyzed(embeddings=tmp_path)
    for name in ("model.onnx", "tokenizer.json"):
        (tmp_path / name).write_text("cut short")
    with pytest.raises(LlaError, match="Cannot open the model"):
        analyzed(embeddings=tmp_path)


@pytest.fixture
def empty_cache(monkeypatch):
    """No model is cached. The hub has the files in the returned list, and no others."""
    served = []

    def download(name, file):
        if file not in served:
            raise huggingface_hub.errors.LocalEntryNotFoundError("no connection")
        return file

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda name, file: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    return served


def test_without_a_network_the_error_says_what_to_do(empty_cache, town_path, capsys):
    assert main(["analyze", str(town_path), "--embeddings"]) != 0
    error = capsys.readouterr().err
    assert f"Downloading the model {ENGLISH_MODEL} (about 24 MB)" in error
    assert "--embeddings FOLDER" in error


def test_a_saved_analysis_downloads_nothing(empty_cache, capsys):
    with pytest.raises(LlaError, match="not on this machine"):
        load_model(ENGLISH_MODEL, download=False)
    assert capsys.readouterr().err == ""


def test_a_missing_extra_is_named(empty_cache, monkeypatch):
    empty_cache.append("tokenizer.json")
    monkeypatch.setattr(embeddings, "find_spec", lambda name: name != "sentence_transformers")
    with pytest.raises(LlaError, match=r"pip install '\.\[sentence-transformers\]'"):
        analyzed(embeddings=MULTILINGUAL_MODEL)
    monkeypatch.setattr(embeddings, "find_spec", lambda name: None)
    with pytest.raises(LlaError, match=r"pip install '\.\[embeddings\]'"):
        analyzed(embeddings=True)


def test_the_real_model(town_table, tmp_path, monkeypatch):
    """The only test that needs the network, until the model is cached."""
    texts = town_table["text"].head(60).to_list()
    query = "Pedalling feels perilous"
    analysis = lla.analyze([*texts, "Riding a bicycle is dangerous"], embeddings=True)
    assert analysis.similar(query, 1)["text"][0] == "Riding a bicycle is dangerous"

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", None, raising=False)
    model = load_model(ENGLISH_MODEL)
    together = model.encode([texts[0], query, "long " * 2000, texts[1]])
    assert together.shape == (4, 384)
    assert np.array_equal(together[1], model.encode([query])[0])

    for name, file in (("model.onnx", "onnx/model_quantized.onnx"), ("tokenizer.json",) * 2):
        shutil.copy(huggingface_hub.try_to_load_from_cache(ENGLISH_MODEL, file), tmp_path / name)
    monkeypatch.setattr(pl, "thread_pool_size", lambda: 1)
    whole, bare = load_model(str(tmp_path)).encode([f"The {query}!", query])
    assert np.array_equal(bare, together[1]) and not np.array_equal(whole, bare)
    assert np.array_equal(model.encode([f"The {query}!"])[0], bare)


def partition(analysis):
    return sorted(analysis.ideas.group_by("theme").agg(pl.col("id").cast(int))["id"].to_list())


def test_themes_join_ideas_that_share_only_their_meaning():
    assert partition(analyzed()) == [list(range(start, start + 8)) for start in (1, 9, 17)]
    assert partition(analyzed(embeddings=False)) != partition(analyzed())


def test_a_new_idea_joins_a_theme_without_a_word_of_it():
    analysis = analyzed()
    scored = lla.score(analysis, [*SYNONYMS, "zeppelin"])
    assert scored["theme"].to_list() == [*analysis.ideas["theme"].gather([0, 8, 16]), None]


def test_ideas_that_share_no_word_at_all_form_themes():
    words = " ".join(SUBJECTS).split()
    assert partition(analyzed(words)) == [list(range(start, start + 8)) for start in (1, 9, 17)]


def test_unrelated_vectors_form_no_theme():
    words = " ".join(SUBJECTS).split()
    analysis = analyzed(words, embeddings=np.random.default_rng(0).normal(size=(24, 384)))
    assert len(analysis.themes) == len(analyzed(words, embeddings=False).themes)


def test_a_count_a_codebook_and_a_split_work_with_embeddings():
    assert len(analyzed(themes=2).themes) == 2
    seeded = analyzed(codebook={"Trees": ["oak"]})
    assert seeded.ideas.filter(theme_label="Trees")["text"].to_list() == TEXTS[8:16]
    whole = analyzed(themes=1)
    assert partition(lla.edit(whole, split={0: 3})) == partition(analyzed())


def test_the_shortlist_takes_one_of_each_meaning():
    picks = lla.shortlist(analyzed(themes=1), 3)["text"]
    assert sorted(TEXTS.index(text) // 8 for text in picks) == [0, 1, 2]


def test_learn_carries_marks_to_ideas_that_share_no_word():
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("bcdfghklmnpqrtvwxz"), 9)) for _ in range(120)]
    liked = np.arange(120) % 2
    vectors = np.column_stack([liked, 1 - liked, random.normal(0, 0.1, (120, 30))])
    marks = [*liked[:80].tolist(), *[None] * 40]
    ranks = lla.learn(analyzed(words, embeddings=vectors), marks).ideas["rank"].to_numpy()[80:]
    assert ranks[1::2].max() < ranks[::2].min()


def test_the_summary_of_a_small_corpus_mentions_the_option(hub, town_path, capsys, monkeypatch):
    def mentioned(*options):
        assert main(["analyze", str(town_path), *options]) == 0
        return "Add --embeddings" in capsys.readouterr().out

    assert mentioned()
    assert not mentioned("--embeddings", "some/model")
    assert hub == [("some/model", True)]
    monkeypatch.setattr("lla.cli.summary._FEW_IDEAS", 100)
    assert not mentioned()
