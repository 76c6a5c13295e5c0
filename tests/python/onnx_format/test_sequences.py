"""Sequences whose lengths or positions are known only when the model runs."""

import numpy as np
import pytest

from onnx_format.models import agree, as_source, floats, ints, parse
from support import UlnaError
from support.library import Session

PREFIXES = """
    n = Shape<end = 1>(x)
    count = Squeeze(n)
    empty = SequenceEmpty()
    s = Loop(count, yes, empty) <body = b (int64 i, bool c, seq(float[]) in) => (d, out) {
        d = Identity(c)
        end = Add(i, one)
        item = Slice(x, zero, end, axis)
        out = SequenceInsert(in, item)
    }>
"""
CONSTANTS = {"yes": np.array(True), "zero": ints(0), "one": ints(1)}
RUNS = [[floats(3, 4, 5)], [floats(1, 2, 2)], [floats(6, 7, 6)]]


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_a_loop_appends_items_that_differ_along_an_axis(axis):
    text = f"g (float[N,M,K] x) => (y) {{ {PREFIXES} y = ConcatFromSequence<axis = {axis}>(s) }}"
    agree(parse(text, axis=ints(axis), **CONSTANTS), *RUNS)


def test_items_are_read_inserted_and_erased_at_computed_positions():
    text = f"""g (float[N,M,K] x, int64 at) => (picked, length, y) {{ {PREFIXES}
        picked = SequenceAt(s, at)
        longer = SequenceInsert(s, x, at)
        shorter = SequenceErase(longer, at)
        last = SequenceErase(shorter)
        length = SequenceLength(last)
        y = ConcatFromSequence<axis = 1>(shorter)
    }}"""
    model = parse(text, axis=ints(1), **CONSTANTS)
    agree(model, *([floats(3, 4, 5), np.int64(at)] for at in (0, 2, -1, -3)))
    with pytest.raises(UlnaError, match=r"out of range|outside"):
        Session(as_source(model), "cpu").run([floats(3, 4, 5), np.array(5)])


@pytest.mark.parametrize("axis", [0, 1, -1])
@pytest.mark.parametrize(
    ("split", "new_axis"), [("<AXIS, keepdims = 0>(x)", 1), ("<AXIS>(x)", 0), ("<AXIS>(x, two)", 0)]
)
def test_an_open_axis_is_split_and_mapped(axis, split, new_axis):
    text = f"""g (float[N,M,K] x) => (y, last) {{
        s = SplitToSequence{split.replace("AXIS", f"axis = {axis}")}
        t = SequenceMap(s, half)
            <body = b (float[] a, float[] h) => (float[] c) {{ c = Mul(a, h) }}>
        y = ConcatFromSequence<axis = {1 if new_axis else axis}, new_axis = {new_axis}>(t)
        last = SequenceAt(s, back)
    }}"""
    agree(parse(text, two=np.array(2), back=np.array(-1), half=np.array(0.5, np.float32)), *RUNS)


def test_the_lengths_of_the_parts_are_data():
    text = """g (float[N,M] x, int64[P] lengths) => (y, second) {
        s = SplitToSequence<axis = 1>(x, lengths)
        second = SequenceAt(s, one)
        y = ConcatFromSequence<axis = 1>(s)
    }"""
    x = floats(3, 6)
    agree(parse(text, one=np.array(1)), [x, ints(1, 3, 2)], [x, ints(0, 4, 0, 2, 0)])


def test_branches_give_sequences_of_different_lengths():
    text = """g (float[2,3] x, bool c) => (y) {
        one = SequenceConstruct(x)
        s = If(c) <then_branch = t () => (seq(float[]) a) { n = Neg(x) a = SequenceInsert(one, n) },
                   else_branch = e () => (seq(float[]) b) { b = Identity(one) }>
        y = ConcatFromSequence<axis = 2, new_axis = 1>(s)
    }"""
    agree(parse(text), *([floats(2, 3), np.array(c)] for c in (True, False)))
