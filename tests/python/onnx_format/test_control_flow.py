"""If, Loop, Scan, functions and sequences."""

import numpy as np
import pytest

from onnx_format.models import agree, as_source, assert_close, floats, ints, parse, refusal
from support.library import Session

YES, NO = np.array(True), np.array(False)


def test_branches_read_enclosing_graphs():
    model = parse(
        """main (bool a, bool b, float[N,3] x) => (y) {
            twice = Add(x, x)
            y = If(a) <
                then_branch = outer () => (float[] inner) {
                    own = Neg(x)
                    inner = If(b) <
                        then_branch = one () => (float[] p) { p = Mul(twice, weights) },
                        else_branch = two () => (float[] q) { q = Concat<axis=0>(own, x) }
                    >
                },
                else_branch = other () => (float[] r) { r = ReduceMax<keepdims=0>(twice) }
            >
        }""",
        weights=floats(3),
    )
    agree(model, *([a, b, floats(2 + a, 3)] for a in (YES, NO) for b in (YES, NO)))


@pytest.mark.parametrize("width", ["1", "4", "W"])
def test_a_branch_that_the_shapes_rule_out_is_never_read(width):
    model = parse(
        f"""main (float[2,{width}] x) => (y) {{
            last = Shape<start=-1>(x)
            is_thin = Equal(last, one)
            y = If(is_thin) <
                then_branch = thin () => (float[] p) {{ p = Squeeze(x, one) }},
                else_branch = wide () => (float[] q) {{ q = Identity(x) }}
            >
        }}""",
        one=ints(1),
    )
    session = Session(as_source(model), "reference")
    for size in (1, 4) if width == "W" else [int(width)]:
        assert_close(session.run([floats(2, size)]), [floats(2, size).squeeze()], share=0)


@pytest.mark.parametrize("operands", ["turns, go", 'turns, ""', '"", go'])
def test_loop(operands):
    model = parse(
        f"""main (int64 turns, bool go, float[2] x) => (grown, total, rows) {{
            grown, total, rows = Loop({operands}, x, x) <
                body = turn (int64 i, bool going, float[N] all, float[2] sum)
                        => (bool more, float[M] longer, float[2] next, float[2] row) {{
                    more = Less(i, last)
                    longer = Concat<axis=0>(all, sum)
                    next = Add(sum, x)
                    number = Cast<to=1>(i)
                    row = Mul(x, number)
                }}
            >
        }}""",
        last=np.int64(3),
    )
    limits = [(2, YES), (9, YES), (0, YES), (5, NO), (1, YES)]
    agree(model, *([np.int64(turns), go, floats(2)] for turns, go in limits))


def test_nested_loops_with_dynamic_rows():
    model = parse(
        """main (int64 turns, float[N] x) => (y) {
            y = Loop(turns, "") <body = outer (int64 i, bool a) => (bool a2, float[] block) {
                a2 = Identity(a)
                block = Loop(turns, "") <body = inner (int64 j, bool b) => (bool b2, float[] row) {
                    b2 = Identity(b)
                    place = Sub(i, j)
                    number = Cast<to=1>(place)
                    row = Add(x, number)
                }>
            }>
        }"""
    )
    agree(model, [np.int64(3), floats(2)], [np.int64(2), floats(5)])


SCAN_BODY = """
body = step (float[3] sum, float[3] a, float[3] b) => (float[3] next, float[3] seen) {
    product = Mul(a, b)
    next = Add(sum, product)
    seen = Tanh(next)
}"""


def test_scan_along_other_axes_and_backwards():
    model = parse(
        f"""main (float[3] first, float[3,T] x, float[T,3] y) => (last, all) {{
            last, all = Scan(first, x, y) <num_scan_inputs=2, scan_input_axes=[-1, 0],
                scan_input_directions=[0, 1], scan_output_axes=[1], scan_output_directions=[1],
                {SCAN_BODY}>
        }}"""
    )
    agree(model, *([floats(3), floats(3, steps), floats(steps, 3)] for steps in (4, 1, 7)))


def test_scan_over_a_batch_in_opset_8():
    model = parse(
        f"""main (float[2,3] first, float[2,4,3] x, float[2,4,3] y) => (last, all) {{
            last, all = Scan("", first, x, y) <num_scan_inputs=2, directions=[1, 0], {SCAN_BODY}>
        }}""",
        opset=8,
    )
    agree(model, [floats(2, 3), floats(2, 4, 3), floats(2, 4, 3, seed=1)])


LOCAL = '<domain: "local", opset_import: ["": 21, "local": 1]>'


def test_functions_pass_on_attributes_and_optional_inputs():
    model = parse(
        f"""main (float[N,4] x, bool go) => (a, b, c) {{
            a = local.Block<slope=0.5>(x, go, top)
            b = local.Block(a, go)
            c = local.Leak(x)
        }}
        {LOCAL} Block <slope: float = 0.25> (x, go, limit) => (y) {{
            clipped = Clip(x, , limit)
            y = If(go) <
                then_branch = yes () => (float[] p) {{
                    p = local.Leak<rate: float = @slope>(clipped)
                }},
                else_branch = no () => (float[] q) {{ q = Neg(x) }}
            >
        }}
        {LOCAL} Leak <rate> (x) => (y) {{ y = LeakyRelu<alpha: float = @rate>(x) }}""",
        top=np.float32(0.5),
    )
    agree(model, [floats(3, 4), YES], [floats(1, 4), NO])


def test_a_function_that_calls_itself_is_refused():
    model = parse(
        f"""main (float[2] x) => (y) {{ y = local.Again(x) }}
        {LOCAL} Again (x) => (y) {{ y = local.Again(x) }}"""
    )
    assert "nested more than" in refusal(model)


def test_functions_that_double_without_end_are_refused():
    twice = "{} F{} (x) => (y) {{ t = local.F{}(x) y = local.F{}(t) }}"
    functions = "".join(twice.format(LOCAL, i + 1, i, i) for i in range(28))
    model = parse(
        f"""main (float[2] x) => (y) {{ y = local.F28(x) }}
        {LOCAL} F0 (x) => (y) {{ y = Tanh(x) }} {functions}"""
    )
    assert "too large to be written out" in refusal(model)


def test_an_attribute_counts_each_time_a_function_refers_to_it():
    uses = " ".join(f"c{i} = Constant<value_ints: ints = @list>()" for i in range(1000))
    model = parse(
        f"""main () => (y) {{ y = local.Many<list={[1] * 50_000}>() }}
        {LOCAL} Many <list> () => (c0) {{ {uses} }}"""
    )
    assert "too large to be written out" in refusal(model)


def test_sequences_of_static_length():
    model = parse(
        """main (float[N,5] x) => (stacked, joined, length) {
            columns = SplitToSequence<axis=1, keepdims=0>(x)
            last = SequenceAt(columns, minus_one)
            fewer = SequenceErase(columns, two)
            more = SequenceInsert(fewer, last, minus_one)
            stacked = ConcatFromSequence<axis=-1, new_axis=1>(more)
            pairs = SplitToSequence<axis=1>(x, two)
            length = SequenceLength(pairs)
            tail = SequenceAt(pairs, two)
            listed = SequenceConstruct(tail, x)
            appended = SequenceInsert(listed, tail)
            joined = ConcatFromSequence<axis=1>(appended)
        }""",
        minus_one=np.int64(-1),
        two=np.int64(2),
    )
    agree(model, [floats(3, 5)], [floats(1, 5)])
