import numpy as np
import pytest

from tflite_format.compare import OPTIMIZED
from tflite_format.draws import INDICES, MOVABLE, REAL, cases
from tflite_format.writer import Options, Quant, Spec, type_code


def movable(d, shape):
    return d.input(d.choice(MOVABLE), shape)


def like(x, count):
    return [Spec(x.type, x.quant)] * count


@cases
def test_reshape(d):
    shape = d.shape(0, 5)
    target = [shape[axis] for axis in d.order(len(shape))] + [1] * d.int(0, 1)
    if target and d.flag():
        target[d.axis(len(target))] = -1
    x = movable(d, shape)
    if d.flag():
        d.check("RESHAPE", [x, d.operand(target)], lsb=0)
    else:
        d.check("RESHAPE", [x], options=Options("Reshape", new_shape=target), lsb=0)


@cases
def test_squeeze(d):
    shape = d.shape(1, 5, 2)
    axes = [axis - len(shape) * d.flag() for axis in d.subset(len(shape)) if shape[axis] == 1]
    d.check("SQUEEZE", [movable(d, shape)], options=Options("Squeeze", squeeze_dims=axes), lsb=0)


@cases
def test_expand_dims(d):
    shape = d.shape(0, 4)
    axis = d.operand(np.full([1] * d.flag(), d.axis(len(shape) + 1)), d.choice(INDICES))
    d.check("EXPAND_DIMS", [movable(d, shape), axis], lsb=0)


@cases
def test_transpose(d):
    shape = d.shape(1, 6)
    order = [axis - len(shape) * d.flag() for axis in d.order(len(shape))]
    d.check("TRANSPOSE", [movable(d, shape), d.operand(order)], lsb=0)


@cases
def test_weights_with_a_scale_per_channel_can_be_moved(d):
    scales = d.array("float32", [4], 0.1, 1)
    weights = d.model.constant(d.array("qint8", [3, 4]), Quant(scales, 0, 1))
    name, operand, shape, axis = d.choice(
        [
            ("TRANSPOSE", [1, 0], [4, 3], 0),
            ("RESHAPE", [3, 1, 4], [3, 1, 4], 2),
            ("GATHER", [2, 0], [2, 4], 1),
        ]
    )
    output = Spec(np.int8, Quant(scales, 0, axis), shape)
    moved = d.model.op(name, [weights, d.operand(operand)], output)
    d.check("DEQUANTIZE", [moved], Spec(np.float32))


@cases
def test_tile(d):
    shape = d.shape()
    repeats = d.operand(d.ints(len(shape), 1, 3), d.choice(INDICES))
    d.check("TILE", [movable(d, shape), repeats], lsb=0)


@cases
def test_broadcast_to(d):
    shape = d.shape(1, 6, 3)
    inputs = [movable(d, d.broadcastable(shape)), d.operand(shape, d.choice(INDICES))]
    d.check("BROADCAST_TO", inputs, lsb=0)


@cases
def test_concatenation(d):
    """Only uint8 may come with mixed scales."""
    kind, shape = d.choice([*MOVABLE, "qint16", "bool"]), d.shape(1, 5)
    axis, output = d.axis(len(shape)), d.spec(kind)
    parts = []
    for size in d.ints(d.int(1, 4), 1, 3):
        shape[axis] = size
        parts.append(d.input(kind, shape, None if kind == "quint8" else output.quant))
    d.check("CONCATENATION", parts, output, Options("Concatenation", axis=axis))


@cases
def test_pack(d):
    shape, kind = d.shape(0, 3), d.choice(MOVABLE)
    quant, count = d.quant(kind), d.int(1, 4)
    options = Options("Pack", values_count=count, axis=d.axis(len(shape) + 1))
    d.check("PACK", [d.input(kind, shape, quant) for _ in range(count)], options=options, lsb=0)


@cases
def test_unpack(d):
    shape = d.shape()
    x, axis = d.input(d.choice([*REAL, "int32", "bool"]), shape), d.axis(len(shape))
    options = Options("Unpack", num=shape[axis], axis=axis)
    d.check("UNPACK", [x], like(x, shape[axis]), options, lsb=0)


@cases
def test_split(d):
    shape, count = d.shape(), d.int(1, 3)
    axis = d.axis(len(shape))
    shape[axis] *= count
    x = d.input(d.choice([*REAL, "int32"]), shape)
    d.check("SPLIT", [d.operand(axis), x], like(x, count), Options("Split", num_splits=count))


@cases
def test_split_v(d):
    shape, sizes = d.shape(), d.ints(d.int(1, 4), 1, 3)
    axis = d.axis(len(shape))
    shape[axis] = sum(sizes)
    if d.flag():
        sizes[d.axis(len(sizes))] = -1
    x = movable(d, shape)
    inputs = [x, d.operand(sizes, d.choice(INDICES)), d.operand(axis)]
    d.check("SPLIT_V", inputs, like(x, len(sizes)), Options("SplitV", num_splits=len(sizes)))


@pytest.mark.parametrize("name", ["PAD", "PADV2"])
@cases
def test_pad(name, d):
    kind, shape = d.choice([*MOVABLE, "qint16"]), d.shape(1, 5, 3)
    x = d.input(kind, shape)
    inputs = [x, d.operand([d.ints(2, 0, 2) for _ in shape], d.choice(INDICES))]
    if name == "PADV2":
        inputs.append(d.operand(d.array(kind, [1] * d.flag()), kind, x.quant))
    d.check(name, inputs, lsb=0)


@cases
def test_mirror_pad(d):
    shape, mode = d.shape(), d.int(0, 1)
    pads = d.operand([d.ints(2, 0, size - 1 + mode) for size in shape], d.choice(INDICES))
    d.check("MIRROR_PAD", [movable(d, shape), pads], options=Options("MirrorPad", mode=mode))


@cases
def test_space_to_depth(d):
    block = d.int(1, 3)
    x = movable(d, np.array(d.shape(4, 4, 3)) * [1, block, block, 1])
    d.check("SPACE_TO_DEPTH", [x], options=Options("SpaceToDepth", block_size=block), lsb=0)


@cases
def test_depth_to_space(d):
    block = d.int(1, 3)
    x = movable(d, np.array(d.shape(4, 4, 3)) * [1, 1, 1, block**2])
    d.check("DEPTH_TO_SPACE", [x], options=Options("DepthToSpace", block_size=block), lsb=0)


@cases
def test_space_to_batch(d):
    blocks = d.ints(d.int(1, 2), 1, 3)
    pads = [d.ints(2, 0, 1) for _ in blocks]
    image = [block * d.int(3, 4) - sum(pad) for block, pad in zip(blocks, pads, strict=True)]
    x = movable(d, [d.int(1, 2), *image, d.int(1, 3)])
    d.check("SPACE_TO_BATCH_ND", [x, d.operand(blocks), d.operand(pads)], lsb=0)


@cases
def test_batch_to_space(d):
    blocks = d.ints(d.int(1, 2), 1, 3)
    crops = [d.ints(2, 0, 1) for _ in blocks]
    x = movable(d, [d.int(1, 2) * np.prod(blocks), *d.ints(len(blocks), 3, 4), d.int(1, 3)])
    d.check("BATCH_TO_SPACE_ND", [x, d.operand(blocks), d.operand(crops)], lsb=0)


@cases
def test_slice(d):
    shape, index = d.shape(1, 5), d.choice(INDICES)
    begins = [d.int(0, size - 1) for size in shape]
    sizes = [d.int(-1, size - begin) for size, begin in zip(shape, begins, strict=True)]
    d.check("SLICE", [movable(d, shape), d.operand(begins, index), d.operand(sizes, index)], lsb=0)


def mask(entries, name):
    return sum(1 << position for position, entry in enumerate(entries) if entry == name)


def check_strided_slice(d, shape, entries):
    count = len(entries)
    strides = [d.choice([1, 1, 2, 3, -1, -2]) if entry == "range" else 1 for entry in entries]
    begins = [d.int(-6, 6) if entry == "range" else d.int(-2, 1) for entry in entries]
    ends = [d.int(-6, 6) for _ in entries]
    ranges = mask(entries, "range")
    options = Options(
        "StridedSlice",
        begin_mask=d.int(0, 2**count - 1) & ranges,
        end_mask=d.int(0, 2**count - 1) & ranges,
        ellipsis_mask=mask(entries, "..."),
        new_axis_mask=mask(entries, "new"),
        shrink_axis_mask=mask(entries, "index"),
    )
    bounds = [d.operand(values) for values in (begins, ends, strides)]
    d.check("STRIDED_SLICE", [movable(d, shape), *bounds], options=options, lsb=0)


@cases
def test_strided_slice(d):
    shape = d.ints(d.int(1, 5), 2, 5)
    check_strided_slice(d, shape, [d.choice(["range", "index"]) for _ in shape])


@cases
def test_strided_slice_with_ellipsis_and_new_axes(d):
    shape = d.ints(d.int(1, 3), 2, 5)
    entries = [d.choice(["range", "index"]) for _ in range(d.int(0, len(shape) - 1))]
    entries += ["..."] + ["new"] * d.int(0, 2)
    check_strided_slice(d, shape, [entries[position] for position in d.order(len(entries))])


@cases
def test_an_ellipsis_may_stand_for_no_axes(d):
    """As in TensorFlow. LiteRT gives it an axis all the same."""
    x = d.array("float32", [3, 4])
    bounds = [d.operand(values) for values in ([1, 0, 0, -1], [3, 0, 0, 0], [1, 1, 1, 1])]
    options = Options("StridedSlice", ellipsis_mask=2, new_axis_mask=4, shrink_axis_mask=8)
    d.expect(x[1:3, ..., None, -1], "STRIDED_SLICE", [d.feed(x), *bounds], options=options)


@cases
def test_strided_slice_with_lengths_for_ends(d):
    shape = d.ints(d.int(1, 3), 4, 6)
    bounds = [d.operand(d.ints(len(shape), 0, 2))]
    bounds += [d.model.ints(d.ints(len(shape), 1, 2)) for _ in range(2)]
    options = Options("StridedSlice", offset=True)
    d.check("STRIDED_SLICE", [movable(d, shape), *bounds], options=options, lsb=0)


@cases
def test_reverse(d):
    """LiteRT takes only axes that are neighbours."""
    shape = d.shape()
    first = d.int(0, len(shape) - 1)
    axes = [axis - len(shape) * d.flag() for axis in range(first, d.int(first + 1, len(shape)))]
    d.check("REVERSE_V2", [movable(d, shape), d.operand(axes)], lsb=0)


@cases
def test_shape(d):
    index = d.choice(INDICES)
    options = Options("Shape", out_type=type_code(index))
    d.check("SHAPE", [movable(d, d.shape(0, 5))], Spec(index), options)


@cases
def test_rank(d):
    d.check("RANK", [movable(d, d.shape(0, 5))], Spec(np.int32))


@cases
def test_range(d):
    kind, delta = d.choice(["float32", *INDICES]), d.choice([1, 2, -1, -3])
    start = d.int(-5, 5)
    values = np.array([start, start + np.sign(delta) * d.int(0, 9), delta])
    d.check("RANGE", [d.operand(value, kind) for value in values / (1 + (kind == "float32"))])


@cases
def test_fill(d):
    kind = d.choice(["float32", "int32", "int64", "bool", "qint8", "qint16"])
    value = d.operand(d.array(kind, []), kind, d.quant(kind))
    inputs = [d.operand(d.shape(), d.choice(INDICES)), value]
    d.check("FILL", inputs, Spec(value.type, value.quant), lsb=0)


@cases
def test_zeros_like(d):
    d.check("ZEROS_LIKE", [d.input(d.choice(["float32", *INDICES]), d.shape(0, 4))])


@cases
def test_broadcast_args(d):
    shape, index = d.shape(1, 5), d.choice(INDICES)
    shapes = [d.operand(d.broadcastable(shape), index) for _ in range(2)]
    d.check("BROADCAST_ARGS", shapes, kernels=OPTIMIZED)
