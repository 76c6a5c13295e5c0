"""LiteRT has kernels for a few of these operators. NumPy stands in for the others."""

import numpy as np
import pytest

from tflite_format.compare import OPTIMIZED
from tflite_format.draws import INDICES, cases
from tflite_format.writer import Graph, Options, Spec

UNARY = {
    "ABS": np.abs,
    "CBRT": np.cbrt,
    "COSINE": np.cos,
    "EXPONENTIAL": np.exp,
    "FLOOR": np.floor,
    "LOGISTIC": lambda x: 1 / (1 + np.exp(-x)),
    "NEGATE": np.negative,
    "TANH": np.tanh,
}
ON_POSITIVES = {
    "DIVIDE": np.divide,
    "LOG": np.log,
    "POWER": np.power,
    "RSQRT": np.frompyfunc(lambda x: x**-0.5, 1, 1),
}
ON_INTEGERS = {"OR": np.bitwise_or, "REMAINDER": np.fmod, "SUBTRACT": np.subtract}
COMPARISONS = [np.equal, np.not_equal, np.greater_equal, np.greater, np.less_equal, np.less]
REDUCERS = {"ADD": np.add, "MULTIPLY": np.multiply, "MAXIMUM": np.maximum, "MINIMUM": np.minimum}


def expect(d, expected, name, arrays, options=None):
    output = Spec(expected.dtype, shape=expected.shape)
    d.expect(expected, f"STABLEHLO_{name}", [d.feed(array) for array in arrays], output, options)


def function(model, name, kind):
    """A subgraph that combines two scalars, or gives the second if `name` is None."""
    body = Graph(model)
    scalar = Spec(kind, shape=())
    arguments = [body.parameter(scalar) for _ in range(2)]
    body.output(body.op(f"STABLEHLO_{name}", arguments, scalar) if name else arguments[1])
    return body.index


@pytest.mark.parametrize("name", UNARY)
@cases
def test_unary(name, d):
    x = d.array("float32", d.shape())
    expect(d, UNARY[name](x), name, [x])


@pytest.mark.parametrize("name", ON_POSITIVES)
@cases
def test_on_positive_numbers(name, d):
    shape = d.shape()
    arrays = [d.array("float32", shape, low=0.1) for _ in range(ON_POSITIVES[name].nin)]
    expect(d, ON_POSITIVES[name](*arrays).astype(np.float32), name, arrays)


@pytest.mark.parametrize("name", ON_INTEGERS)
@cases
def test_on_integers(name, d):
    shape = d.shape()
    arrays = [d.array("int32", shape), d.array("int32", shape, low=1)]
    expect(d, ON_INTEGERS[name](*arrays), name, arrays)


@pytest.mark.parametrize("name", [*REDUCERS, "AND", "SHIFT_LEFT"])
@cases
def test_binary(name, d):
    kind, shape = d.choice(["float32", "int32"] if name in REDUCERS else ["int32"]), d.shape()
    inputs = [d.input(kind, shape), d.input(kind, shape, low=0, high=9)]
    d.check(f"STABLEHLO_{name}", inputs, kernels=OPTIMIZED)


@cases
def test_compare(d):
    direction, shape = d.int(0, 5), d.shape()
    arrays = [d.array("int32", shape, 0, 2) for _ in range(2)]
    options = Options("StablehloCompare", comparison_direction=direction)
    expect(d, COMPARISONS[direction](*arrays), "COMPARE", arrays, options)


@cases
def test_clamp_select_and_convert(d):
    shape = d.shape()
    low, x, high = (d.array("float32", size) for size in ([], shape, shape))
    name, arrays, expected = d.choice(
        [
            ("CLAMP", [low, x, high], np.clip(x, low, high)),
            ("SELECT", [x > 0, x, high], np.where(x > 0, x, high)),
            ("CONVERT", [x], x.astype(np.int32)),
        ]
    )
    expect(d, expected, name, arrays)


@cases
def test_reshape(d):
    x = d.array("float32", d.shape())
    expect(d, x.reshape(x.shape[::-1]), "RESHAPE", [x])


@cases
def test_transpose(d):
    x = d.array("float32", d.shape())
    order = d.order(x.ndim)
    expect(
        d, x.transpose(order), "TRANSPOSE", [x], Options("StablehloTranspose", permutation=order)
    )


@cases
def test_concatenate(d):
    shape = d.shape()
    arrays, axis = [d.array("int32", shape) for _ in range(3)], d.int(0, len(shape) - 1)
    options = Options("StablehloConcatenate", dimension=axis)
    expect(d, np.concatenate(arrays, axis), "CONCATENATE", arrays, options)


@cases
def test_slice(d):
    x = d.array("float32", d.ints(d.int(1, 3), 4, 6))
    starts, ends, strides = (d.ints(x.ndim, *limits) for limits in ((0, 2), (2, 4), (1, 2)))
    options = Options("StablehloSlice", start_indices=starts, limit_indices=ends, strides=strides)
    expect(d, x[tuple(map(slice, starts, ends, strides))], "SLICE", [x], options)


@cases
def test_dynamic_slices(d):
    x = d.array("float32", d.shape(1, 3))
    sizes = np.array([d.int(1, size) for size in x.shape])
    starts = np.array(d.ints(x.ndim, -1, 4), np.int32)
    origin = starts.clip(0, x.shape - sizes)
    block = tuple(map(slice, origin, origin + sizes))
    if d.flag():
        options = Options("StablehloDynamicSlice", slice_sizes=sizes.tolist())
        expect(d, x[block], "DYNAMIC_SLICE", [x, *starts], options)
    else:
        updated = x.copy()
        updated[block] = d.array("float32", sizes)
        expect(d, updated, "DYNAMIC_UPDATE_SLICE", [x, updated[block], *starts])


@cases
def test_broadcast_in_dim(d):
    shape = d.shape()
    targets = d.subset(len(shape))
    x = d.array("float32", [d.choice([shape[axis], 1]) for axis in targets])
    added = [axis for axis in range(len(shape)) if axis not in targets]
    expected = np.broadcast_to(np.expand_dims(x.transpose(np.argsort(targets)), added), shape)
    options = Options("StablehloBroadcastInDim", broadcast_dimensions=targets)
    expect(d, expected, "BROADCAST_IN_DIM", [x], options)


@cases
def test_iota(d):
    shape = d.shape()
    axis = d.int(0, len(shape) - 1)
    expected = np.indices(shape, d.choice(["float32", "int32"]))[axis]
    expect(d, expected, "IOTA", [], Options("StablehloIota", iota_dimension=axis))


@cases
def test_dot_general(d):
    batch, summed, rows, columns = (letters[: d.int(0, 2)] for letters in ("ab", "kl", "mn", "pq"))
    sizes = {letter: d.int(1, 3) for letter in batch + summed + rows + columns}
    fields, arrays, terms = {}, [], []
    for side, free in (("lhs", rows), ("rhs", columns)):
        letters = batch + summed + free
        term = "".join(letters[position] for position in d.order(len(letters)))
        fields[f"{side}_batching_dimensions"] = [term.index(letter) for letter in batch]
        fields[f"{side}_contracting_dimensions"] = [term.index(letter) for letter in summed]
        arrays.append(d.array("float32", [sizes[letter] for letter in term]))
        terms.append(term)
    kept = "".join(letter for letter in "".join(terms) if letter in rows + columns)
    expected = np.asarray(np.einsum(f"{','.join(terms)}->{batch}{kept}", *arrays))
    expect(d, expected, "DOT_GENERAL", arrays, Options("StablehloDotGeneral", **fields))


def layout(d, prefix, first, last):
    """Random places for four axes: as options, and as the order that transposes to them."""
    places = d.order(4)
    fields = {f"{prefix}_{first}_dimension": places[0], f"{prefix}_{last}_dimension": places[3]}
    return fields | {f"{prefix}_spatial_dimensions": places[1:3]}, np.argsort(places)


@cases
def test_convolution(d):
    groups, (depth, filters) = d.int(1, 2), d.ints(2, 1, 3)
    x = d.array("float32", [2, *d.ints(2, 3, 5), groups * depth])
    weights = d.array("float32", [groups * filters, *d.ints(2, 1, 2), depth])
    strides, gaps, dilations = (d.ints(2, 1, 2) for _ in range(3))
    pads, flips = d.ints(4, 0, 2), [d.flag(), d.flag()]

    spread = np.zeros([2, *((np.array(x.shape[1:3]) - 1) * gaps + 1), x.shape[3]], np.float32)
    spread[:, :: gaps[0], :: gaps[1]] = x
    spread = np.pad(spread, [(0, 0), pads[:2], pads[2:], (0, 0)])
    spans = (np.array(weights.shape[1:3]) - 1) * dilations + 1
    taps = np.lib.stride_tricks.sliding_window_view(spread, spans, (1, 2))
    taps = taps[:, :: strides[0], :: strides[1], :, :: dilations[0], :: dilations[1]]
    kernel = np.flip(weights, 1 + np.flatnonzero(flips))
    parts = zip(np.split(taps, groups, 3), np.split(kernel, groups), strict=True)
    y = np.concatenate([np.einsum("nyxchw,ohwc->nyxo", *part) for part in parts], 3)

    x_fields, x_order = layout(d, "input", "batch", "feature")
    weight_fields, weight_order = layout(d, "kernel", "output_feature", "input_feature")
    y_fields, y_order = layout(d, "output", "batch", "feature")
    options = Options(
        "StablehloConvolution",
        window_strides=strides,
        padding=pads,
        lhs_dilation=gaps,
        rhs_dilation=dilations,
        window_reversal=flips,
        feature_group_count=groups,
        **x_fields | weight_fields | y_fields,
    )
    arrays = [x.transpose(x_order), weights.transpose(weight_order)]
    expect(d, y.transpose(y_order), "CONVOLUTION", arrays, options)


@cases
def test_reduce(d):
    name, x, first = (
        d.choice(list(REDUCERS)),
        d.array("int32", d.shape(1, 3, 2), -3, 3),
        np.int32(2),
    )
    axes = d.subset(x.ndim)
    body = function(d.model, name, "int32")
    expected = np.asarray(REDUCERS[name].reduce(x, tuple(axes), np.int32, initial=first))
    options = Options("StablehloReduce", dimensions=axes, body_subgraph_index=body)
    expect(d, expected, "REDUCE", [x, first], options)


@cases
def test_pad(d):
    kind, shape = d.choice(["float32", "int32"]), d.ints(d.int(1, 3), 3, 4)
    low, high, gaps = (d.ints(len(shape), least, 2) for least in (-1, -1, 0))
    options = Options(
        "StablehloPad", edge_padding_low=low, edge_padding_high=high, interior_padding=gaps
    )
    inputs = [d.input(kind, shape), d.input(kind, [])]
    d.check("STABLEHLO_PAD", inputs, options=options, kernels=OPTIMIZED)


@cases
def test_stablehlo_reduce_window(d):
    name, kind = d.choice([(name, "float32") for name in REDUCERS] + [("AND", "bool")])
    shape = d.ints(d.int(1, 3), 3, 5)
    lists = ["window_dimensions", "window_strides", "base_dilations", "window_dilations"]
    options = Options(
        "StablehloReduceWindow",
        padding=d.ints(2 * len(shape), 0, 2),
        body_subgraph_index=function(d.model, name, kind),
        **{field: d.ints(len(shape), 1, 2) for field in lists},
    )
    inputs = [d.input(kind, shape), d.input(kind, [])]
    d.check("STABLEHLO_REDUCE_WINDOW", inputs, options=options, kernels=OPTIMIZED)


@cases
def test_reduce_window(d):
    code, shape = d.int(1, 6), d.ints(d.int(1, 3), 3, 5)
    kind = "bool" if code > 4 else "float32"
    inputs = [d.input(kind, shape), d.input(kind, [])]
    inputs += [d.model.constant(np.array(d.ints(len(shape), 1, 2))) for _ in range(3)]
    options = Options("ReduceWindow", reduce_function=code)
    d.check("REDUCE_WINDOW", inputs, options=options, kernels=OPTIMIZED)


def windows(d, shape):
    """Origins, the windows' sizes by axis, the axes dropped from them, and the other options."""
    dropped = sorted(d.subset(len(shape)))
    sizes = [1 if axis in dropped else d.int(1, size) for axis, size in enumerate(shape)]
    indexed, outer = d.subset(len(shape), 1), d.shape(1, 2, 3)
    vector_axis = d.int(0, len(outer))
    origins = d.array(d.choice(INDICES), [*outer, len(indexed)], 0, 4)
    rank = len(outer) + len(shape) - len(dropped)
    inner = sorted(d.order(rank)[len(outer) :])
    return np.moveaxis(origins, -1, vector_axis), sizes, dropped, indexed, vector_axis, inner


@cases
def test_gather(d):
    shape = d.shape(1, 3)
    origins, sizes, dropped, indexed, vector_axis, inner = windows(d, shape)
    options = Options(
        "StablehloGather",
        offset_dims=inner,
        collapsed_slice_dims=dropped,
        start_index_map=indexed,
        index_vector_dim=vector_axis,
        slice_sizes=sizes,
    )
    inputs = [d.input("float32", shape), d.feed(origins)]
    output = Spec(np.float32, shape=[-1] * (origins.ndim - 1 + len(inner)))
    d.check("STABLEHLO_GATHER", inputs, output, options, kernels=OPTIMIZED)


@cases
def test_scatter(d):
    shape = d.shape(1, 3)
    origins, sizes, dropped, indexed, vector_axis, inner = windows(d, shape)
    update_shape = np.delete(origins.shape, vector_axis).tolist()
    for axis, size in zip(inner, np.delete(sizes, dropped), strict=True):
        update_shape.insert(axis, size)
    options = Options(
        "StablehloScatter",
        update_window_dims=inner,
        inserted_window_dims=dropped,
        scatter_dims_to_operand_dims=indexed,
        index_vector_dim=vector_axis,
        update_computation_subgraph_index=function(d.model, d.choice([*REDUCERS, None]), "float32"),
    )
    inputs = [d.input("float32", shape), d.feed(origins), d.input("float32", update_shape)]
    d.check("STABLEHLO_SCATTER", inputs, options=options, kernels=OPTIMIZED)
