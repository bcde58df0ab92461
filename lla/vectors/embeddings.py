"""Sentence embeddings: find a model, encode each distinct idea once, and keep the vectors.

A text's vector depends on that text alone. Unit rows are rounded to a grid on which single
precision multiplies exactly, so their cosines are the same on any number of threads.
"""

import json
import os
import re
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np
import polars as pl

from lla.arrays import Flags, Floats, Ints, indicator
from lla.errors import LlaError, MissingExtraError
from lla.messages import counted, quoted, reason
from lla.vectors.neighbours import unit_rows

ENGLISH_MODEL = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_MEGABYTES = {ENGLISH_MODEL: 24, MULTILINGUAL_MODEL: 480}

# A model's time grows with the length of a text, whose subject shows in its start.
MOST_TOKENS, MOST_CHARACTERS = 128, 2_000
# More distinct texts than this would take a model many minutes.
MOST_TEXTS = 50_000
# In a blended cosine the embeddings have this share. The words keep names and rare terms exact.
EMBEDDING_SHARE = 0.7
# Products of multiples of 2⁻¹¹ in unit rows add up within the 24 bits of single precision.
_GRID = 2048
# The mean of a few ideas is shrunk by this many, or two ideas would always be opposites.
_CENTRE_PSEUDOCOUNT = 10
# Progress is reported after this many texts.
_BATCH = 256

# These words and marks tell no subject, and would take a quarter of the English model's time.
_SKIPPED_WORDS = frozenset(
    """a an the of to in on at by for with from as and or that this these those there so just very
    is are was were be been being am do does did has have had would
    i me my we our you your he him his she her they them their its""".split()  # noqa: SIM905
)
_SKIPPED_MARKS = '.,!?:;()[]"“”…-–—|*'

# Eight-bit weights come first, as they are twice as fast.
_ONNX_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TORCH_FILES = ("model.safetensors", "pytorch_model.bin")
_TOKENIZER_FILE = "tokenizer.json"
_POOLING_FILE, _FIRST_TOKEN = "1_Pooling/config.json", "pooling_mode_cls_token"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


@runtime_checkable
class Encoder(Protocol):
    """Anything that turns a list of texts into an array with a row for each."""

    def encode(self, texts: list[str], /) -> Any:
        """Return the vectors of the texts."""


# A model's name or folder, an encoder, or a vector for each input row.
Source = str | Encoder | np.ndarray


@dataclass(frozen=True, eq=False)
class Embeddings:
    """Unit ``vectors`` in half precision, and each row's ``place`` among them, or -1.

    All of a corpus's texts share its subject, so their ``centre`` is taken out before they are
    compared. New texts need the ``encoder``, or the name of a ``model`` that is on this machine.
    ``partial`` says that only a sample of the ideas was encoded.
    """

    vectors: np.ndarray
    place: Ints
    centre: Floats
    model: str | None = None
    encoder: Encoder | None = None
    partial: bool = False

    def rows(self, rows: Ints | slice = slice(None)) -> Floats:
        """Return the centred unit vector of each row, or zeros for a row without one.

        >>> stored = Embeddings(np.array([[1.0, 0.0]]), np.array([0, -1]), np.array([1.0, 1.0]))
        >>> stored.rows().tolist()
        [[0.0, -1.0], [0.0, 0.0]]
        """
        place = self.place[rows]
        found = np.zeros((len(place), len(self.centre)), np.float32)
        own = self.vectors[place[place >= 0]]
        found[place >= 0] = (own - self.centre) * own.any(axis=1, keepdims=True)
        return on_grid(found)

    def encode(self, texts: Sequence[str] | pl.Series) -> Floats | None:
        """Return the same for new texts, or None if the vectors came without a model."""
        new = self.of_texts(pl.Series(texts, dtype=pl.String))
        return None if new is None else new.rows()

    def of_texts(self, texts: pl.Series) -> "Embeddings | None":
        """Return the embeddings of other texts about the same centre, or None without a model."""
        if self.encoder is None and self.model is None:
            return None
        distinct, place = _distinct_texts(texts)
        if len(distinct) > MOST_TEXTS:
            raise LlaError(
                f"The analysis uses embeddings, so it takes at most {MOST_TEXTS:,} new texts at "
                f"a time, and these are {len(distinct):,}. Give them in parts."
            )
        if not distinct:
            return replace(self, place=place)
        encoder = self.encoder
        if encoder is None:
            encoder = load_model(str(self.model), download=False)
        return replace(self, vectors=_encode(encoder, distinct, len(self.centre)), place=place)

    def take(self, rows: Ints | slice) -> "Embeddings":
        """Return the embeddings of the chosen rows, in the order given."""
        return replace(self, place=self.place[rows])

    def only(self, kept: Flags) -> "Embeddings":
        """Forget the vectors of all rows but the ``kept``, since a vector betrays its text."""
        kept = kept & (self.place >= 0)
        used = np.unique(self.place[kept])
        place = np.where(kept, np.searchsorted(used, self.place), -1)
        return replace(self, vectors=self.vectors[used], place=place)

    def centred_on(self, rows: Ints | slice = slice(None)) -> "Embeddings":
        """Return the embeddings with the mean of these rows as their centre."""
        place = self.place[rows]
        # Half-precision numbers add up exactly in double precision, and so in any order.
        total = self.vectors[place[place >= 0]].sum(axis=0, dtype=np.float64)
        centre = total / ((place >= 0).sum() + _CENTRE_PSEUDOCOUNT)
        return replace(self, centre=centre.astype(np.float32))

    def with_source(self, source: Source | bool) -> "Embeddings":
        """Return the embeddings with their model: the given one, or for True the one they name."""
        given = self.model if source is True else source
        if isinstance(given, str):
            return replace(self, model=given, encoder=load_model(given))
        if isinstance(given, Encoder):
            return replace(self, encoder=given)
        raise LlaError("The analysis has its vectors. Give embeddings= the model that made them.")


def on_grid(rows: Floats) -> Floats:
    """Scale dense rows to length 1, and round them so that their products are exact.

    >>> (on_grid(np.array([[3.0, 4.0], [0.0, 0.0]])) * 2048).tolist()
    [[1229.0, 1638.0], [0.0, 0.0]]
    """
    return (np.rint(unit_rows(rows) * _GRID) / _GRID).astype(np.float32)


def check_source(given: Any) -> Source | bool:
    """Return the ``embeddings`` option in one of its forms, or whether to choose a model."""
    if given is None or isinstance(given, bool | np.bool_):
        return bool(given)
    if isinstance(given, str | os.PathLike) and given != "":
        folder = Path(given).expanduser()
        return str(folder.resolve()) if folder.is_dir() else os.fspath(given)
    if isinstance(given, Encoder) and not isinstance(given, str | bytes):
        return given
    return _matrix(given, "embeddings= takes True, a model, or")


def default_model(languages: set[str]) -> str:
    """Return the small English model for English alone, and else the multilingual one."""
    return ENGLISH_MODEL if languages == {"english"} else MULTILINGUAL_MODEL


def is_installed() -> bool:
    """Say whether the libraries of the ``embeddings`` extra are there."""
    return all(map(find_spec, ("onnxruntime", "tokenizers", "huggingface_hub")))


def download_megabytes(model: str) -> int:
    """Return how much a default model's first use would download: 0 if it is on this machine."""
    here = _local_file(model, _TOKENIZER_FILE) and any(_local_file(model, f) for f in _ONNX_FILES)
    return 0 if here else _MEGABYTES[model]


def embed_ideas(
    source: Source, texts: pl.Series, idea: Ints, sample: int, progress: Callable[[float], None]
) -> Embeddings:
    """Give each row the vector of its ``idea``, a place in ``texts`` or -1.

    An array has a vector for each row, and an idea gets the mean of its rows'. Of too many ideas,
    a model encodes the first ``sample``.

    >>> given, texts = np.array([[2.0, 0.0], [0.0, 1.0], [3.0, 0.0]]), pl.Series(["a", "b"])
    >>> embed_ideas(given, texts, np.array([1, 0, 1]), 2, print).vectors.tolist()
    [[0.0, 1.0], [1.0, 0.0]]
    """
    model = encoder = None
    partial = len(texts) > MOST_TEXTS and not isinstance(source, np.ndarray)
    if isinstance(source, np.ndarray):
        if len(source) != len(idea):
            raise LlaError(
                f"embeddings= has {counted(len(source), 'row')}, and there are {len(idea):,} to "
                "analyse. Give one for each, blank and filtered ones too. Passages need a model."
            )
        sums = indicator(idea, len(texts)).T @ _half_precision(source).astype(np.float64)
        vectors, place = _half_precision(sums), np.arange(len(texts))
    else:
        model, encoder = (source, load_model(source)) if isinstance(source, str) else (None, source)
        distinct, place = _distinct_texts(texts.head(sample) if partial else texts)
        vectors = _encode(encoder, distinct, progress=progress)
    found = Embeddings(vectors, place, np.zeros(0), model, encoder, partial).centred_on()
    place = np.pad(place, (0, len(texts) + 1 - len(place)), constant_values=-1)
    return replace(found, place=place[idea].astype(np.int32))


def _distinct_texts(texts: pl.Series) -> tuple[list[str], Ints]:
    """Return what a model reads of the texts, once each and sorted, and each text's place or -1."""
    read = texts.str.strip_chars().str.head(MOST_CHARACTERS).str.replace_all(r"\s+", " ")
    read = read.replace("", None)
    place = read.rank("dense").cast(pl.Int64).fill_null(0).to_numpy() - 1
    return read.drop_nulls().unique().sort().to_list(), place


def _encode(
    encoder: Encoder,
    texts: list[str],
    width: int | None = None,
    progress: Callable[[float], None] = lambda done: None,
) -> np.ndarray:
    """Return a unit vector for each text, and check that the model gives ``width`` numbers."""
    parts = []
    for start in range(0, len(texts), _BATCH):
        batch = texts[start : start + _BATCH]
        vectors = _matrix(encoder.encode(batch), "The model's encode() must return")
        width = width or vectors.shape[1]
        if vectors.shape != (len(batch), width):
            raise LlaError(
                f"The model gave {counted(len(vectors), 'vector')} of {vectors.shape[1]} numbers "
                f"for {counted(len(batch), 'text')}. Use one that gives {width} for each text."
            )
        parts.append(_half_precision(vectors))
        progress((start + len(batch)) / len(texts))
    return np.vstack(parts) if parts else np.zeros((0, width or 1), np.float16)


def _half_precision(vectors: Floats) -> np.ndarray:
    return unit_rows(vectors).astype(np.float16)


def _matrix(given: Any, demand: str) -> Floats:
    try:
        matrix = np.asarray(given, np.float64)
    except (TypeError, ValueError):
        matrix = np.zeros(0)
    if matrix.ndim != 2 or matrix.shape[1] == 0:
        raise LlaError(f"{demand} an array of numbers with a row for each text.")
    if not np.isfinite(matrix).all():
        raise LlaError("The embeddings hold NaN or infinity. Give zeros for a text that has none.")
    return matrix


class OnnxEncoder:
    """A transformer in ONNX. A text's vector is the mean over its tokens, or else the ``first``.

    With ``prune``, it reads a text as `pruned` leaves it.
    """

    def __init__(self, weights: Path, tokenizer: Path, first: bool, prune: bool) -> None:
        import onnxruntime
        import tokenizers

        cut = {"max_length": MOST_TOKENS, "strategy": "LongestFirst", "stride": 0}
        rules = {"padding": None, "truncation": cut | {"direction": "Right"}}
        spec = tokenizers.Tokenizer.from_str(json.dumps(json.loads(tokenizer.read_bytes()) | rules))
        # From version 1 on, only a compiled tokenizer encodes.
        self.tokenizer: Any = spec.compile() if hasattr(spec, "compile") else spec
        onnxruntime.disable_telemetry_events()
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(weights, settings, ["CPUExecutionProvider"])
        self.inputs = [each.name for each in self.session.get_inputs()]
        self.first, self.prune = first, prune

    def encode(self, texts: list[str], /) -> Floats:
        """Return the vectors of the texts."""
        return _one_by_one(self._vector, list(map(pruned, texts)) if self.prune else texts)

    def _vector(self, text: str) -> Floats:
        ids = np.array([self.tokenizer.encode(text).ids], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        tokens = self.session.run(None, {name: known[name] for name in self.inputs})[0][0]
        return tokens[0] if self.first else tokens.mean(axis=0)


class TorchEncoder:
    """A model of sentence-transformers, for one that has no ONNX file."""

    def __init__(self, name: str, download: bool) -> None:
        from sentence_transformers import SentenceTransformer

        self.model = SentenceTransformer(name, device="cpu", local_files_only=not download)
        self.model.max_seq_length = min(self.model.max_seq_length or MOST_TOKENS, MOST_TOKENS)
        # The tokenizer takes its settings at the first call, which threads must not share.
        self._vector("")

    def encode(self, texts: list[str], /) -> Floats:
        """Return the vectors of the texts."""
        import torch

        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            return _one_by_one(self._vector, texts)
        finally:
            torch.set_num_threads(threads)

    def _vector(self, text: str) -> Floats:
        return np.asarray(self.model.encode(text, show_progress_bar=False))


def pruned(text: str) -> str:
    """Leave out the commonest English stop words and the marks around words, unless that is all.

    >>> pruned("The C# course (in May) isn't for me!"), pruned("So do I.")
    ("C# course May isn't", 'So do I.')
    """
    words = (word.strip(_SKIPPED_MARKS) for word in text.split())
    return " ".join(word for word in words if word and word.lower() not in _SKIPPED_WORDS) or text


def _one_by_one(vector: Callable[[str], Floats], texts: list[str]) -> Floats:
    """Give each text a run and a thread of its own. In a batch, the others change its rounding."""
    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        return np.array(list(pool.map(vector, texts)))


def load_model(name: str, *, download: bool = True) -> Encoder:
    """Open the model in a folder, or the Hugging Face Hub's. One in its cache needs no network."""
    if not is_installed():
        raise MissingExtraError.of("Grouping by embeddings", "embeddings")
    try:
        if (found := _on_this_machine(name)) is not None:
            return found
        if not download:
            raise LlaError(
                f"New texts need the model {quoted(name)}, which is not on this machine. Analyse "
                "any file once with it (--embeddings), or use lla.load(embeddings=True)."
            )
        return _download(name)
    except LlaError:
        raise
    except Exception as error:  # Each of the libraries has errors of its own for a damaged file.
        raise LlaError(f"Cannot open the model {quoted(name)}: {reason(error)}.") from error


def _on_this_machine(name: str) -> Encoder | None:
    weights = next(filter(None, (_local_file(name, file) for file in _ONNX_FILES)), None)
    if weights and (tokenizer := _local_file(name, _TOKENIZER_FILE)):
        pooling = _local_file(name, _POOLING_FILE)
        first = pooling is not None and json.loads(pooling.read_bytes()).get(_FIRST_TOKEN, False)
        return _kept(OnnxEncoder, weights, tokenizer, first, name == ENGLISH_MODEL)
    for_torch = any(_local_file(name, file) for file in _TORCH_FILES)
    if for_torch and find_spec("sentence_transformers"):
        return _kept(TorchEncoder, name, False)
    if Path(name).is_dir():
        if for_torch:
            raise _needs_torch(name)
        raise LlaError(
            f"The folder {quoted(name)} holds no model. It needs model.onnx and {_TOKENIZER_FILE}."
        )
    return None


@lru_cache(maxsize=1)
def _kept(kind: Callable[..., Encoder], *arguments: object) -> Encoder:
    """Keep the latest model open, since opening one takes longer than encoding a query."""
    return kind(*arguments)


def _local_file(name: str, file: str) -> Path | None:
    if Path(name).is_dir():
        return path if (path := Path(name, file)).is_file() else None
    if not _HUB_NAME.fullmatch(name):
        raise LlaError(
            f"There is no model folder {quoted(name)}. Give a folder, or a model's full name on "
            f"the Hugging Face Hub, such as {ENGLISH_MODEL}."
        )
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(name, file)
    return Path(cached) if isinstance(cached, str) else None


def _download(name: str) -> Encoder:
    from huggingface_hub import hf_hub_download

    def fetch(file: str) -> bool:
        try:
            return bool(hf_hub_download(name, file))
        except OSError:
            return False

    size = f" (about {_MEGABYTES[name]} MB)" if name in _MEGABYTES else ""
    print(
        f"Downloading the model {name}{size} from the Hugging Face Hub, once. No text is sent.",
        file=sys.stderr,
    )
    if not fetch(_TOKENIZER_FILE):
        raise LlaError(
            f"Cannot download the model {quoted(name)}. Check its name and the network, or copy "
            "its folder here and name that (--embeddings FOLDER), or run without embeddings."
        )
    fetch(_POOLING_FILE)
    if any(map(fetch, _ONNX_FILES)) and (found := _on_this_machine(name)):
        return found
    if not find_spec("sentence_transformers"):
        raise _needs_torch(name)
    return TorchEncoder(name, download=True)


def _needs_torch(name: str) -> MissingExtraError:
    job = f"No ONNX file of the model {quoted(name)} could be had. Running it on torch"
    return MissingExtraError.of(job, "sentence-transformers")
