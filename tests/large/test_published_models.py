"""Published models on the cpu back end, against ONNX Runtime. Each runs in one session."""

import json
from collections import Counter

import exports
import numpy as np
import pytest
from tokenizers import Tokenizer

from onnx_format.models import ask, assert_close, floats, oracle
from support.cli import inspect_model
from support.library import Session

MINILM = "Xenova/all-MiniLM-L6-v2"
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
SENTENCES = [
    "The ulna is the longer bone of the forearm.",
    "Rain.",
    "A small board reads its camera thirty times a second, and names what it sees. " * 6,
    "Which way is the station?",
]
EXPORTERS = pytest.mark.parametrize("exporter", exports.EXPORTERS)
SHARE = 1e-4


def tokenizer(repository):
    return Tokenizer.from_file(str(exports.download(repository, "tokenizer.json")))


def sentence_batches():
    words = tokenizer(MINILM)
    words.enable_padding()
    for sentences in (SENTENCES[:1], SENTENCES, SENTENCES[1:2], SENTENCES[::3]):
        encodings = words.encode_batch(sentences)
        fields = ("ids", "attention_mask", "type_ids")
        yield [np.int64([getattr(encoding, field) for encoding in encodings]) for field in fields]


def test_minilm():
    path = exports.download(MINILM, "onnx/model.onnx")
    ours, theirs = Session(path), oracle(path)
    for inputs in sentence_batches():
        assert_close(ours.run(inputs), ask(theirs, inputs), SHARE)


def test_minilm_quantized():
    """One step of rounding grows from layer to layer, so no two runtimes agree closely. Ulna must
    be nearer to ONNX Runtime than that is to the float model, and about as near to the latter."""
    path = exports.download(MINILM, "onnx/model_quantized.onnx")
    ours, theirs = Session(path), oracle(path)
    floating = oracle(exports.download(MINILM, "onnx/model.onnx"))
    for inputs in sentence_batches():
        (got,), (expected,), (exact,) = ours.run(inputs), ask(theirs, inputs), ask(floating, inputs)
        loss = np.linalg.norm(expected - exact)
        assert np.linalg.norm(got - expected) < loss
        assert np.linalg.norm(got - exact) < 1.1 * loss


@EXPORTERS
@pytest.mark.parametrize("export", [exports.resnet18, exports.vit])
def test_classifier(export, exporter):
    path = export(exporter)
    ours, theirs = Session(path), oracle(path)
    for batch in (1, 2):
        images = [floats(batch, 3, 224, 224)]
        assert_close(ours.run(images), ask(theirs, images), SHARE)


@EXPORTERS
@pytest.mark.parametrize(
    ("export", "expected"),
    [
        (exports.resnet18, {"transpose": 1, "batch_norm": 0}),
        (exports.vit, {"transpose": 1, "attention": 12, "normalize": 25, "unary": 12}),
        (exports.distilgpt2, {"attention": 6, "normalize": 13, "unary": 6}),
    ],
)
def test_layers_are_recognized(export, expected, exporter):
    nodes = inspect_model(export(exporter), "--backends", "reference")["nodes"]
    counts = Counter(node["op"] for node in nodes)
    assert {op: counts[op] for op in expected} == expected


@EXPORTERS
def test_distilgpt2_writes_with_its_cache(exporter):
    path = exports.distilgpt2(exporter)
    ours, theirs = Session(path), oracle(path)
    words = tokenizer("distilbert/distilgpt2")
    tokens = np.int64([words.encode(text).ids[:5] for text in SENTENCES[::2]])
    empty = np.zeros(
        (exports.GPT2_LAYERS, 2, exports.GPT2_HEADS, 0, exports.GPT2_DEPTH), np.float32
    )
    our_cache = their_cache = [empty, empty]
    for length in range(5, 11):
        mask = np.ones((2, length), np.int64)
        mask[1, 1] = 0
        got, expected = (
            ours.run([tokens, mask, *our_cache]),
            ask(theirs, [tokens, mask, *their_cache]),
        )
        assert_close(got, expected, SHARE)
        tokens = got[0][:, -1:].argmax(axis=2)
        np.testing.assert_array_equal(tokens, expected[0][:, -1:].argmax(axis=2))
        our_cache, their_cache = got[1:], expected[1:]


def test_piper_speaks():
    path = exports.download("rhasspy/piper-voices", VOICE)
    voice = json.loads(exports.download("rhasspy/piper-voices", f"{VOICE}.json").read_text("utf-8"))
    ours, theirs = Session(path), oracle(path)

    def request(phonemes, noise):
        symbols = "^_" + "".join(phoneme + "_" for phoneme in phonemes) + "$"
        ids = [number for symbol in symbols for number in voice["phoneme_id_map"][symbol]]
        return [np.int64([ids]), np.int64([len(ids)]), np.float32([noise, 1, noise])]

    # With no noise the voice is repeatable.
    greeting = "həlˈoʊ wˈɜːld."  # noqa: RUF001
    for phonemes in (greeting, "jˈɛs."):  # noqa: RUF001
        inputs = request(phonemes, noise=0)
        assert_close(ours.run(inputs), ask(theirs, inputs), share=1e-3)

    (plain,), (lively,) = ours.run(request(greeting, 0)), ours.run(request(greeting, 0.667))
    assert 0.5 < lively.size / voice["audio"]["sample_rate"] < 2
    assert 0.5 < lively.std() / plain.std() < 2
    assert not np.array_equal(plain, lively)
