"""Quantizes trained models with default options, and measures what they lose and gain.

`classifiers` takes a folder with one picture for each of ImageNet's classes, in their order. Every
tenth is a sample, and the others judge. Ulna races the peers on the float file, and on the files of
ONNX Runtime's quantizer and of NNCF. Times are in ms, on one thread.
"""

import argparse
import os
import pydoc_data.topics
import re
import statistics
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import answers
import exporting
import peers
import race
import speech
import ulna
from report import three_digits

os.environ["NNCF_CI"] = "1"  # or it reports to its makers

CLASSIFIERS = [
    "resnet18.a1_in1k",
    "mobilenetv2_100.ra_in1k",
    "efficientnet_b0.ra_in1k",
    "mobilenetv3_large_100.ra_in1k",
    "resnet50.a1_in1k",
    "convnext_tiny.fb_in1k",
    "vit_base_patch16_224.augreg2_in21k_ft_in1k",
]
SAMPLES, JUDGED_SENTENCES, JUDGED_PAGES = 100, 200, 50


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def quantized_by_ulna(source: Path, samples: Iterable[Any], folder: Path, **options: Any) -> Path:
    path = folder / f"{source.stem}.ulna"
    folder.mkdir(parents=True, exist_ok=True)
    graph, report = ulna.quantize(source, samples, **options)
    graph.save(path)
    counts = Counter(layer.precision for layer in report.layers)
    print(f"{path.name}: an error of {report.error:.3f}, with {dict(counts)}", file=sys.stderr)
    return path


def engine_for(model: Path) -> speech.Engine:
    session = ulna.load(model, threads=1).session()
    return lambda inputs: session.run(*inputs)


def sentences() -> list[str]:
    """Those of the language reference that comes with Python, shuffled."""
    text = " ".join(" ".join(pydoc_data.topics.topics.values()).split())
    found = sorted(set(re.findall(r"[A-Z][\w ,’'()-]{20,300}\.", text)))  # noqa: RUF001
    return [found[index] for index in np.random.default_rng(1).permutation(len(found))]


# Classifiers


def export_classifier(name: str, args: argparse.Namespace) -> tuple[Path, np.ndarray]:
    import timm
    from PIL import Image

    network = timm.create_model(name, pretrained=True)
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    files = sorted(args.pictures.glob("*.JPEG"))
    inputs = np.stack([prepare(Image.open(file).convert("RGB")).numpy()[None] for file in files])
    export = partial(exporting.export, network, inputs[0])
    return exporting.once(args.folder / f"{name}.onnx", export), inputs


def quantize_with_nncf(source: Path, path: Path, examples: np.ndarray) -> None:
    import nncf
    import onnx

    model = onnx.load(source)
    samples = nncf.Dataset([{model.graph.input[0].name: example} for example in examples])
    onnx.save(nncf.quantize(model, samples, subset_size=len(examples)), path)


def top_1(model: Path, inputs: np.ndarray) -> float:
    """Ulna runs every file, since the peers' 8-bit kernels can saturate."""
    run = ulna.load(model).run
    judged = [index for index in range(len(inputs)) if index % 10]
    return 100 * statistics.mean(int(run(inputs[i])[0].argmax() == i) for i in judged)


def best_times(ours: Path, theirs: list[Path], example: np.ndarray, program: Path) -> list[float]:
    """Ulna's, and then the fastest peer's on each file. All take turns."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(picture := folder / "input.npy", example)
        commands = {"ulna": [program, "bench", ours, "-i", picture, "--threads", 1, "--json"]}
        for index, model in enumerate(theirs):
            for peer, file in answers.files_for_peers(
                model, [example], [*peers.PEERS], folder
            ).items():
                timing = [sys.executable, peers.__file__, peer, file, 1, 1, folder / "outputs.npz"]
                commands[f"{index} {peer}"] = [*timing, picture]
        figures = race.best_figures(commands, rounds=3)
    return [
        min(own["median_ms"] for engine, own in figures.items() if engine.split()[0] == key)
        for key in ["ulna", *map(str, range(len(theirs)))]
    ]


def classifiers(args: argparse.Namespace) -> None:
    tools = {"onnxruntime": exporting.quantize_statically, "nncf": quantize_with_nncf}
    titles = ["Float top-1", "Ulna", "ONNX Runtime", "NNCF", "Ulna, ms"]
    print_row("Model", *titles, "Lead over float32", "Lead over 8 bits")
    print_row("---", *["---:"] * (len(titles) + 2))
    leads = []
    for name in args.names:
        source, inputs = export_classifier(name, args)
        ours = quantized_by_ulna(source, inputs[::10], args.folder)
        theirs = [
            exporting.once(
                source.with_suffix(f".{tool}.onnx"), partial(write, source, examples=inputs[::10])
            )
            for tool, write in tools.items()
        ]
        ms, float_ms, *others = best_times(ours, [source, *theirs], inputs[0], args.ulna)
        leads.append((float_ms / ms, min(others) / ms))
        scores = [f"{top_1(model, inputs):.1f}" for model in (source, ours, *theirs)]
        print_row(name, *scores, *map(three_digits, (ms, *leads[-1])))
    means = [statistics.geometric_mean(column) for column in zip(*leads, strict=True)]
    print_row("Mean", *[""] * len(titles), *map(three_digits, means))


# Other kinds of model


def embeddings(args: argparse.Namespace) -> None:
    """MiniLM, whose embedding is the mean over a sentence's tokens."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(speech.download(speech.MINILM, "tokenizer.json")))
    tokenizer.no_padding()
    encoded = tokenizer.encode_batch(sentences()[: SAMPLES + JUDGED_SENTENCES])
    requests: list[peers.Arrays] = [
        tuple(np.array([x], np.int64) for x in (e.ids, e.attention_mask, e.type_ids))
        for e in encoded
    ]
    source, published = (speech.published(speech.MINILM, args.folder, q) for q in (False, True))
    ours = quantized_by_ulna(source, requests[:SAMPLES], args.folder)
    engines = [engine_for(source), engine_for(ours), speech.load_engines(published, 1)[1]]
    vectors = np.array([[run(r)[0][0].mean(0) for r in requests[SAMPLES:]] for run in engines])
    vectors /= np.linalg.norm(vectors, axis=-1, keepdims=True)
    times, _ = speech.take_turns(engines[1:], requests[SAMPLES:], seconds=3)
    for name, own, ms in zip(["Ulna", "Published"], vectors[1:], times, strict=True):
        print(f"{name}: least cosine {(own * vectors[0]).sum(-1).min():.4f}, {ms:.3f} ms")


def page_of_text(lines: list[str], random: np.random.Generator) -> np.ndarray:
    from PIL import Image, ImageDraw, ImageFont

    paper = random.integers(130, 256, 3)
    page = Image.new("RGB", (640, 480), tuple(paper))
    top = int(random.integers(5, 60))
    for line in lines:
        size, ink = int(random.integers(14, 44)), tuple(random.integers(0, 90, 3))
        place, font = (int(random.integers(5, 250)), top), ImageFont.load_default(size)
        ImageDraw.Draw(page).text(place, line[: random.integers(4, 30)], ink, font)
        top += size + int(random.integers(20, 50))
    pixels = (np.asarray(page) + random.normal(0, 4, (480, 640, 3))) / 255
    return ((pixels - 0.45) / 0.225).astype(np.float32).transpose(2, 0, 1)[None]


def text_regions(chances: np.ndarray) -> list[np.ndarray]:
    """Their masks, as PP-OCR's own post-processing finds them."""
    from scipy import ndimage

    labels, count = ndimage.label(chances.squeeze() > 0.3)
    regions = (labels == label for label in range(1, count + 1))
    return [mask for mask in regions if mask.sum() > 20 and chances.squeeze()[mask].mean() > 0.6]


def text_detector(args: argparse.Namespace) -> None:
    """PP-OCR's, on generated pages. Two regions are the same if they overlap by half."""
    random, lines = np.random.default_rng(1), sentences()
    pages = [page_of_text(lines[6 * i : 6 * i + 6], random) for i in range(SAMPLES + JUDGED_PAGES)]
    ours = quantized_by_ulna(args.model, pages[:SAMPLES], args.folder)
    engines = [engine_for(args.model), engine_for(ours)]
    counts = np.zeros(3, int)
    for page in pages[SAMPLES:]:
        expected, actual = (text_regions(run([page])[0]) for run in engines)
        same = sum(any(2 * (a & b).sum() > (a | b).sum() for b in actual) for a in expected)
        counts += len(expected), len(actual), same
    times, _ = speech.take_turns(engines, [pages[:1]], seconds=3)
    print("Regions in floats, quantized, and in both: {}, {}, {}".format(*counts))
    print("From {:.2f} ms to {:.2f} ms".format(*times))


def language_model(args: argparse.Namespace) -> None:
    """Writes it in 4 bits, for language.py to judge. That takes other text: the samples are from
    the docstrings of Python's library."""
    from ulna.text import Tokenizer

    modules = [argparse, os, re, statistics, tempfile, np]
    words = " ".join(str(getattr(m, name).__doc__) for m in modules for name in dir(m)).split()
    tokens = Tokenizer(args.model).encode(" ".join(words))[: SAMPLES * 128]
    samples = np.reshape(tokens, (SAMPLES, 1, -1))
    path = quantized_by_ulna(args.model, samples, args.folder, blocks=4)
    print(f"{path}: {path.stat().st_size:,} bytes")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default="build/quantized", help="for the models")
    parser.add_argument("--ulna", type=Path, default="build/ulna")
    commands = parser.add_subparsers(required=True)

    def add(function: Callable[[argparse.Namespace], None]) -> argparse.ArgumentParser:
        command = commands.add_parser(function.__name__, help=function.__doc__)
        command.set_defaults(function=function)
        return command

    command = add(classifiers)
    command.add_argument("pictures", type=Path)
    command.add_argument("names", nargs="*", default=CLASSIFIERS, help="in timm")
    add(embeddings)
    add(text_detector).add_argument("model", type=Path)
    add(language_model).add_argument("model", type=Path, help="a GGUF file of floats")
    args = parser.parse_args()
    args.function(args)
    return 0


if __name__ == "__main__":
    sys.exit(main())
