"""ATTENTION's operands and attributes on every back end, against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import ulna

SPECIALS = [np.nan, np.inf, -np.inf]
FORMS = [
    {},
    {"masking": "add", "fill": -np.inf},
    {"masking": "add", "fill": -1e9},
    {"masking": "add", "fill": -np.inf, "clearing": "nan"},
    {"masking": "replace", "fill": float(np.finfo(np.float32).min)},
    {"masking": "replace", "fill": -np.inf, "clearing": "hidden"},
    {"masking": "replace_biased", "fill": -2.0, "clearing": "hidden"},
    {"masking": "replace_biased", "fill": -1e4},
]


def seen_keys(shape, mask, count, first, offset, attributes):
    queries, keys = shape[2:]
    count = keys if count is None else count
    position = np.arange(queries)[:, None] + (0 if offset is None else offset)
    if attributes.get("bottom_right"):
        position = position + count - queries
    key = np.arange(keys)
    seen = (key < count) & (key >= (0 if first is None else first))
    if attributes.get("causal"):
        seen = seen & (key <= position)
    if attributes.get("window"):
        seen = seen & (key > position - attributes["window"])
    if attributes.get("window_ahead"):
        seen = seen & (key < position + attributes["window_ahead"])
    return np.broadcast_to(seen if mask is None else seen & mask, shape)


@np.errstate(all="ignore")
def attend(q, k, v, bias, mask, count, first, offset, **attributes):
    k, v = (x.repeat(max(q.shape[1] // x.shape[1], 1), 1) for x in (k, v))
    scores = (q[..., None, :] * k[..., None, :, :]).sum(-1) * np.float32(attributes["scale"])
    if cap := np.float32(attributes.get("softcap", 0)):
        scores = np.tanh(scores / cap) * cap
    others = [x.shape for x in (bias, mask, count, first, offset) if x is not None]
    shape = np.broadcast_shapes(scores.shape, (*v.shape[:2], 1, 1), *others)
    seen = seen_keys(shape, mask, count, first, offset, attributes)
    bias, fill = np.float32(0) if bias is None else bias, np.float32(attributes.get("fill", 0))
    masking = attributes.get("masking", "omit")
    hidden = {"add": scores + (bias + fill), "replace": bias + fill, "replace_biased": fill}
    scores = np.where(seen, scores + bias, hidden.get(masking, np.float32(-np.inf)))
    peaks = scores.max(-1, keepdims=True)
    weights = np.exp(scores - peaks)
    weights /= weights.sum(-1, keepdims=True)
    cleared = {"nan": np.isnan(weights), "hidden": ~seen}.get(attributes.get("clearing"), False)
    terms = np.where(cleared, 0, weights)[..., None] * v[..., None, :, :]
    if masking != "omit":
        return terms.sum(-2)
    has_key = (seen & (bias != -np.inf)).any(-1, keepdims=True) & (peaks != -np.inf)
    return np.where(has_key, np.where(seen[..., None], terms, 0).sum(-2), 0)


def draw(seed, key_counts, depths):
    """Operands that come heads first, and attributes."""
    random = np.random.default_rng(seed)
    queries, keys = int(random.choice([1, 3, 9, 37, 70])), int(random.choice(key_counts))
    scores = (2, 4, queries, keys)

    def sometimes():
        return random.random() < 0.35

    def part_of(shape):
        return [1 if sometimes() else size for size in shape[random.integers(3) :]]

    def indices(low, high):
        return random.integers(low, high, part_of((*scores[:3], 1)), np.int32)

    q, k, v = (
        random.standard_normal(shape, np.float32)
        for shape in [(2, 4, queries, depths[0]), *((2, 2, keys, depth) for depth in depths)]
    )
    bias = random.standard_normal(part_of(scores), np.float32)
    bias[..., random.integers(bias.shape[-1] + 1) :] = random.choice([-np.inf, -1e4, -1])
    mask = random.random(part_of(scores)) < random.choice([0.5, 0.999])
    mask[..., random.integers(mask.shape[-1] + 1) :] = sometimes()
    mask = mask[..., ::-1].copy() if sometimes() else mask
    optional = [bias, mask, indices(0, keys + 3), indices(-2, keys // 2 + 1), indices(-3, keys)]
    optional = [x if sometimes() else None for x in optional]
    # Not where a weight may be tiny, since infinity times that depends on rounding.
    for x, specials in [(q, [np.nan]), (k, SPECIALS), (v, [np.nan]), (bias, [np.nan])]:
        if sometimes():
            x.flat[random.integers(x.size)] = random.choice(specials)
    choices = {"causal": 1, "bottom_right": 1, "softcap": 1.5, "window": 7, "window_ahead": 3}
    attributes = {name: value for name, value in choices.items() if sometimes()}
    attributes |= FORMS[seed // 2 % len(FORMS)] if seed % 2 else {}
    if random.random() < 0.15:
        q, k, v = (x[: random.integers(1, 3)] for x in (q[:, :, :1], k, v))
        q, k, v = (x[:, :1] if sometimes() else x.repeat(4 // x.shape[1], 1) for x in (q, k, v))
        attributes["broadcasts"] = 1
    return [q, k, v, *optional], attributes | {"scale": 0.4}


def check(seed, key_counts, backends, folder=None, fast_math=False):
    # Tensor cores take eight numbers at a time, as float16.
    operands, attributes = draw(seed, key_counts, (8, 24) if fast_math else (5, 19))
    if fast_math:
        operands[:3] = (x.astype(np.float16).astype(np.float32) for x in operands[:3])
    expected = attend(*operands, **attributes)
    tokens_first = [seed >> (1 + bit) & 1 for bit in range(4)]
    for i in range(3):
        operands[i] = operands[i].swapaxes(1, 1 + tokens_first[i]).copy()
    graph = ulna.Graph()
    inputs = [None if x is None else graph.input(x.shape, x.dtype) for x in operands]
    graph.output(graph.node("attention", *inputs, tokens_first=tokens_first, **attributes))
    if folder:
        graph.save(folder / "model.ulna")
        graph = ulna.Graph.load(folder / "model.ulna")
    model = graph.compile(backends=backends, threads=1 + seed % 3, fast_math=fast_math)
    (y,) = model.run(*(x for x in operands if x is not None))
    # Beside a bias of -10,000, a float keeps only three decimals of a score.
    is_coarse = operands[3] is not None and (operands[3] == -1e4).any()
    assert_allclose(
        y.swapaxes(1, 1 + tokens_first[3]),
        expected,
        atol=3e-3 if is_coarse or fast_math else 2e-5,
        err_msg=f"seed {seed}: {attributes}",
    )


def test_the_reference_kernel_in_a_saved_model(tmp_path):
    for seed in range(120):
        check(seed, [1, 6, 50], "reference", tmp_path)


@pytest.mark.parametrize("isa", ["portable", "avx2", "avx512", ""])
def test_the_cpu_kernel(isa, monkeypatch):
    monkeypatch.setenv("ULNA_ISA", isa)
    for seed in range(300):
        check(seed, [1, 6, 50, 420], "cpu")


def test_the_tosa_form():
    for seed in range(120):
        check(seed, [1, 6, 50], "tosa")


@pytest.mark.parametrize("seed", range(18))
def test_the_opencl_kernels(seed):
    check(seed, [6, 50], "opencl")


@pytest.mark.parametrize("seed", range(18, 22))
def test_the_opencl_kernels_with_fast_math(seed):
    check(seed, [6, 50, 300], "opencl", fast_math=True)
