import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from tflite_format.draws import ACTIVATIONS, BYTES, REAL, cases
from tflite_format.weights import DYNAMIC_RANGE, STATIC, operands
from tflite_format.writer import Options

SAME, VALID = 0, 1


def window(d, axes="hw", dilated=True):
    """A filter's size, an image's size that fits it, and the options."""
    fields = {"padding": d.choice([SAME, VALID])}
    fields["fused_activation_function"] = d.choice(ACTIVATIONS)
    sides, image = d.ints(len(axes), 1, 3), []
    for axis, side in zip(axes, sides, strict=True):
        fields[f"stride_{axis}"] = d.int(1, 3)
        dilation = d.int(1, 3) if dilated else 1
        if dilated:
            fields[f"dilation_{axis}_factor"] = dilation
        least = 1 if fields["padding"] == SAME else (side - 1) * dilation + 1
        image.append(least + d.int(0, 6))
    return sides, image, fields


def check_product(d, name, p, options):
    d.check(name, [p.x, p.weights, p.bias], p.output, options, kernels=p.kernels)


@pytest.mark.parametrize("scheme", STATIC + DYNAMIC_RANGE)
@cases
def test_conv_2d(scheme, d):
    sides, image, fields = window(d)
    groups = 1 if scheme == "dynamic range" else d.choice([1, 1, 2, 3])
    depth, filters = d.int(1, 9), d.int(2, 19)
    shape = [d.int(1, 2), *image, depth * groups]
    p = operands(d, scheme, shape, [filters * groups, *sides, depth], 0)
    check_product(d, "CONV_2D", p, Options("Conv2D", **fields))


@pytest.mark.parametrize("scheme", [*STATIC, "dynamic range per channel"])
@cases
def test_depthwise_conv_2d(scheme, d):
    sides, image, fields = window(d)
    depth, multiplier = d.int(2, 19), d.choice([1, 1, 2, 3])
    p = operands(d, scheme, [d.int(1, 2), *image, depth], [1, *sides, depth * multiplier], 3)
    options = Options("DepthwiseConv2D", depth_multiplier=d.choice([multiplier, 0]), **fields)
    check_product(d, "DEPTHWISE_CONV_2D", p, options)


@cases
def test_convolutions_with_int4_weights(d):
    sides, image, fields = window(d)
    depth = d.int(2, 9)
    name, table, weight_shape, axis = d.choice(
        [
            ("CONV_2D", "Conv2D", [d.int(2, 9), *sides, depth], 0),
            ("DEPTHWISE_CONV_2D", "DepthwiseConv2D", [1, *sides, depth], 3),
        ]
    )
    p = operands(d, "qint8 per channel", [1, *image, depth], weight_shape, axis, stored_as="int4")
    check_product(d, name, p, Options(table, **fields))


@cases
def test_conv_3d(d):
    sides, image, fields = window(d, "dhw")
    depth = d.int(1, 4)
    p = operands(d, "float32", [d.int(1, 2), *image, depth], [*sides, depth, d.int(1, 5)], 4)
    inputs = [p.x, p.weights] + [p.bias] * d.flag()
    d.check("CONV_3D", inputs, p.output, Options("Conv3D", **fields))


def convolved(image, sides, fields, axes):
    """The size that a convolution makes of `image`."""
    for size, side, axis in zip(image, sides, axes, strict=True):
        if fields["padding"] == VALID:
            size -= (side - 1) * fields.get(f"dilation_{axis}_factor", 1)
        yield -(-size // fields[f"stride_{axis}"])


@pytest.mark.parametrize("scheme", STATIC + DYNAMIC_RANGE)
@cases
def test_transpose_conv(scheme, d):
    sides, image, fields = window(d, dilated=False)
    batch, depth, filters = d.int(1, 2), d.int(1, 9), d.int(2, 9)
    shape = [batch, *convolved(image, sides, fields, "hw"), depth]
    p = operands(d, scheme, shape, [filters, *sides, depth], 0)
    inputs = [d.operand([batch, *image, filters]), p.weights, p.x] + [p.bias] * d.flag()
    d.check("TRANSPOSE_CONV", inputs, p.output, Options("TransposeConv", **fields))


@cases
def test_conv_3d_transpose(d):
    sides, image, fields = window(d, "dhw")
    depth, filters = d.ints(2, 1, 4)
    shape = [1, *convolved(image, sides, fields, "dhw"), depth]
    p = operands(d, "float32", shape, [*sides, filters, depth], 3)
    inputs = [d.operand([1, *image, filters]), p.weights, p.x] + [p.bias] * d.flag()
    d.check("CONV_3D_TRANSPOSE", inputs, p.output, Options("Conv3D", **fields))


@pytest.mark.parametrize("name", ["AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D"])
@cases
def test_pool_2d(name, d):
    (height, width), image, fields = window(d, dilated=False)
    kind = "float32" if name == "L2_POOL_2D" else d.choice(REAL)
    options = Options("Pool2D", filter_height=height, filter_width=width, **fields)
    d.check(name, [d.input(kind, [d.int(1, 2), *image, d.int(1, 19)])], options=options)


@pytest.mark.parametrize(
    ("name", "pool"), [("AveragePool3D", np.nanmean), ("MaxPool3D", np.nanmax)]
)
@cases
def test_pool_3d(name, pool, d):
    """LiteRT's Python package lacks these two."""
    sides, image, fields = window(d, "dhw", dilated=False)
    strides = [fields[f"stride_{axis}"] for axis in "dhw"]
    kind = d.choice(["float32", "qint8", "qint16"])
    x = d.array(kind, [d.int(1, 2), *image, d.int(1, 3)])
    reach = (np.array(list(convolved(image, sides, fields, "dhw"))) - 1) * strides + sides
    pads = [(total // 2, total - total // 2) for total in np.maximum(reach - image, 0)]
    padded = np.pad(x.astype(np.float64), [(0, 0), *pads, (0, 0)], constant_values=np.nan)
    windows = sliding_window_view(padded, sides, (1, 2, 3))
    y = pool(windows[:, :: strides[0], :: strides[1], :: strides[2]], (-3, -2, -1))
    options = {"ksize": [1, *sides, 1], "strides": [1, *strides, 1], "data_format": "NDHWC"}
    options["padding"] = "SAME" if fields["padding"] == SAME else "VALID"
    y = (y if kind == "float32" else np.rint(y)).astype(x.dtype)
    d.expect(y, name, [d.feed(x, d.quant(kind))], options=options)


def resize_options(d, table):
    mode = d.choice([{}, {"align_corners": True}, {"half_pixel_centers": True}])
    return Options(table, **mode)


@cases
def test_resize_nearest_neighbor(d):
    x = d.input(d.choice(REAL), [d.int(1, 2), *d.ints(2, 1, 14), d.int(1, 5)])
    size, options = d.operand(d.ints(2, 1, 30)), resize_options(d, "ResizeNearestNeighbor")
    d.check("RESIZE_NEAREST_NEIGHBOR", [x, size], options=options, lsb=0)


@cases
def test_resize_nearest_neighbor_with_both_flags(d):
    x = d.input(d.choice(REAL), [d.int(1, 2), *d.ints(2, 1, 14), d.int(1, 5)])
    options = Options("ResizeNearestNeighbor", align_corners=True, half_pixel_centers=True)
    d.check("RESIZE_NEAREST_NEIGHBOR", [x, d.operand(d.ints(2, 1, 30))], options=options, lsb=0)


@pytest.mark.parametrize("kind", ["float32", *BYTES])
@cases
def test_resize_bilinear(kind, d):
    x = d.input(kind, [d.int(1, 2), *d.ints(2, 1, 9), d.int(1, 5)])
    size, options = d.operand(d.ints(2, 1, 40)), resize_options(d, "ResizeBilinear")
    d.check("RESIZE_BILINEAR", [x, size], options=options)


@cases
def test_resize_bilinear_in_16_bits(d):
    image = np.array(d.ints(2, 1, 9))
    x, size = d.input("qint16", [1, *image, 3]), d.operand(image * d.choice([1, 2, 4]))
    d.check("RESIZE_BILINEAR", [x, size], options=resize_options(d, "ResizeBilinear"))
