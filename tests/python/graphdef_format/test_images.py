"""Operators on images, with their channels last and first."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from graphdef_format.graphs import check, evaluate, expect, normal, ops, tf, trace

both_layouts = pytest.mark.parametrize("channels_first", [False, True])
channels = st.integers(1, 5)


def spatial(lowest, highest, axes=2):
    return st.lists(st.integers(lowest, highest), min_size=axes, max_size=axes)


class Layout:
    def __init__(self, channels_first, axes=2):
        self.is_first = channels_first
        names = "DHW"[-axes:]
        self.name = f"NC{names}" if channels_first else f"N{names}C"

    def order(self, entries, batch=1, channel=1):
        return [batch, channel, *entries] if self.is_first else [batch, *entries, channel]

    def arrange(self, image):
        return np.ascontiguousarray(np.moveaxis(image, -1, 1)) if self.is_first else image

    def padding(self, padding):
        """`padding` is a name, or a pair for each spatial axis."""
        if isinstance(padding, str):
            return {"padding": padding}
        pairs = self.order(padding, (0, 0), (0, 0))
        return {"padding": "EXPLICIT", "explicit_paddings": np.ravel(pairs).tolist()}


def check_layout(function, image, channels_first, tolerance=1e-5):
    """`function` takes an image and a Layout. TensorFlow runs only channels-last on a CPU."""
    layout, last = Layout(channels_first, image.ndim - 2), Layout(False, image.ndim - 2)
    expected = [layout.arrange(y) for y in evaluate(lambda x: function(x, last), image)]
    example = layout.arrange(image)
    for shape in (example.shape, layout.order([None] * (image.ndim - 2), None, image.shape[-1])):
        graph = trace(lambda x: function(x, layout), example, shapes=[shape])
        expect(graph, [example], expected, tolerance)


named_paddings = st.sampled_from(["SAME", "VALID"])
paddings = named_paddings | st.lists(spatial(0, 1), min_size=2, max_size=2)


@both_layouts
@given(spatial(5, 9), spatial(1, 3), spatial(1, 2), spatial(1, 2), paddings, st.integers(1, 2))
def test_convolution(channels_first, size, kernel, strides, dilations, padding, groups):
    def function(x, layout):
        return ops.Conv2D(
            input=x,
            filter=normal(*kernel, 3, 2 * groups),
            strides=layout.order(strides),
            dilations=layout.order(dilations),
            data_format=layout.name,
            **layout.padding(padding),
        )

    check_layout(function, normal(2, *size, 3 * groups), channels_first)


@both_layouts
@given(spatial(3, 9), spatial(1, 3), st.integers(1, 2), paddings, channels, st.integers(1, 3))
def test_depthwise(channels_first, size, kernel, stride, padding, depth, multiplier):
    def function(x, layout):
        return ops.DepthwiseConv2dNative(
            input=x,
            filter=normal(*kernel, depth, multiplier),
            strides=layout.order([stride, stride]),
            data_format=layout.name,
            **layout.padding(padding),
        )

    check_layout(function, normal(1, *size, depth), channels_first)


@both_layouts
@pytest.mark.parametrize("is_depthwise", [False, True])
@settings(max_examples=15)
@given(spatial(4, 9), spatial(1, 4), st.integers(1, 3), paddings, channels)
def test_transposed_convolution(channels_first, is_depthwise, size, kernel, stride, padding, depth):
    weights = normal(*kernel, depth, 2)
    forward, backward = (
        (ops.DepthwiseConv2dNative, ops.DepthwiseConv2dNativeBackpropInput)
        if is_depthwise
        else (ops.Conv2D, ops.Conv2DBackpropInput)
    )

    def window(layout):
        strides = layout.order([stride, stride])
        return {"strides": strides, "data_format": layout.name, **layout.padding(padding)}

    def function(x, layout):
        shape = layout.order(size, 2, depth)
        return backward(input_sizes=shape, filter=weights, out_backprop=x, **window(layout))

    small = forward(input=normal(2, *size, depth), filter=weights, **window(Layout(False)))
    check_layout(function, small.numpy(), channels_first)


def test_transposed_convolution_to_a_computed_size():
    def function(x):
        shape = tf.shape(x) * [1, 2, 2, 0] + [0, 0, 0, 5]
        return tf.nn.conv2d_transpose(x, normal(3, 3, 5, 2), shape, 2)

    check(function, normal(1, 4, 3, 2))


def test_atrous_convolution_by_way_of_the_batch():
    def function(x):
        blocks = ops.SpaceToBatchND(input=x, block_shape=[2, 2], paddings=[[2, 3], [2, 2]])
        y = tf.nn.conv2d(blocks, normal(3, 3, 2, 4), 1, "VALID")
        return ops.BatchToSpaceND(input=y, block_shape=[2, 2], crops=[[0, 1], [0, 0]])

    check(function, normal(1, 7, 6, 2))


def test_square_blocks():
    def function(x):
        blocks = ops.SpaceToBatch(input=x, paddings=[[1, 0], [0, 2]], block_size=2)
        return blocks, ops.BatchToSpace(input=blocks, crops=[[0, 1], [1, 1]], block_size=2)

    check(function, normal(2, 3, 4, 2))


@both_layouts
@settings(max_examples=6)
@given(spatial(1, 3, 3), spatial(1, 2, 3), named_paddings)
def test_volumes(channels_first, kernel, strides, padding):
    weights = normal(*kernel, 2, 3)

    def function(x, layout):
        window = {"strides": layout.order(strides), "padding": padding, "data_format": layout.name}
        y = ops.Conv3D(input=x, filter=weights, **window)
        shape = layout.order([4, 5, 3], 1, 2)
        return (
            y,
            ops.Conv3DBackpropInputV2(input_sizes=shape, filter=weights, out_backprop=y, **window),
            ops.MaxPool3D(input=x, ksize=layout.order(kernel), **window),
            ops.AvgPool3D(input=x, ksize=layout.order(kernel), **window),
        )

    check_layout(function, normal(1, 4, 5, 3, 2), channels_first)


@both_layouts
@given(spatial(4, 9), spatial(2, 4), spatial(1, 3), paddings)
def test_pooling(channels_first, size, kernel, strides, padding):
    def function(x, layout):
        window = {"ksize": layout.order(kernel), "strides": layout.order(strides)}
        window |= {"data_format": layout.name, **layout.padding(padding)}
        if not isinstance(padding, str):
            return ops.MaxPool(input=x, **window)
        largest = ops.MaxPool(input=x, **window), ops.MaxPoolV2(input=x, **window)
        return *largest, ops.AvgPool(value=x, **window)

    check_layout(function, normal(2, *size, 3), channels_first)


@both_layouts
@pytest.mark.parametrize("version", ["", "V2", "V3"])
@pytest.mark.parametrize("is_training", [False, True])
def test_batch_normalization(channels_first, version, is_training):
    scale, offset, mean, deviation = normal(4, 3)

    def function(x, layout):
        return getattr(ops, f"FusedBatchNorm{version}")(
            x=x,
            scale=scale,
            offset=offset,
            mean=mean,
            variance=deviation**2,
            epsilon=0.01,
            is_training=is_training,
            data_format=layout.name,
        )[0]

    check_layout(function, normal(2, 4, 5, 3), channels_first)


@pytest.mark.parametrize("is_scaled", [False, True])
def test_the_first_inception_models_batch_normalization(is_scaled):
    """TensorFlow no longer writes it, so the node is made from a newer one."""
    x, (mean, deviation, offset, scale) = normal(1, 2, 2, 3), normal(4, 3)
    graph = trace(lambda x: ops.IdentityN(input=[x, mean, deviation**2, offset, scale])[0], x)
    node = next(node for node in graph.node if node.op == "IdentityN")
    node.op, node.attr["T"].type = "BatchNormWithGlobalNormalization", tf.float32.as_datatype_enum
    node.attr["variance_epsilon"].f, node.attr["scale_after_normalization"].b = 0.01, is_scaled
    normalized = (x - mean) / np.sqrt(deviation**2 + np.float32(0.01))
    expect(graph, [x], [normalized * (scale if is_scaled else 1) + offset])


@both_layouts
def test_depth_and_bias(channels_first):
    def function(x, layout):
        return (
            ops.DepthToSpace(input=x, block_size=2, data_format=layout.name),
            ops.SpaceToDepth(input=x, block_size=2, data_format=layout.name),
            ops.BiasAdd(value=x, bias=normal(8), data_format=layout.name),
        )

    check_layout(function, normal(2, 4, 6, 8), channels_first)


@pytest.mark.parametrize("shape", [(2, 3), (2, 3, 4), (2, 3, 1, 3, 2)])
def test_bias_on_the_second_axis_of_any_rank(shape):
    def function(x):
        return ops.BiasAdd(value=x, bias=normal(3), data_format="NCHW")

    x = normal(*shape)
    expect(trace(function, x, shapes=[None]), [x], evaluate(function, x))
    check(lambda x: ops.BiasAddV1(value=x, bias=normal(shape[-1])), x)


@pytest.mark.parametrize(
    "attributes", [{}, {"depth_radius": 2, "bias": 2, "alpha": 0.3, "beta": 0.75}]
)
def test_local_response_normalization(attributes):
    check(lambda x: ops.LRN(input=x, **attributes), normal(1, 2, 3, 13))


@pytest.mark.parametrize("name", ["ResizeNearestNeighbor", "ResizeBilinear", "ResizeBicubic"])
@given(spatial(1, 9), spatial(1, 20), st.booleans(), st.booleans(), st.booleans())
def test_resize(name, size, new_size, aligned, centred, as_uint8):
    assume(not (aligned and centred))
    image = normal(1, *size, 2)

    def function(x):
        resize = getattr(ops, name)
        return resize(images=x, size=new_size, align_corners=aligned, half_pixel_centers=centred)

    # TensorFlow takes its cubic weights from a table with 1024 places between two pixels.
    tolerance = 2 / 1024 if name == "ResizeBicubic" else 1e-5
    check(function, np.uint8(np.abs(image) * 50) if as_uint8 else image, tolerance=tolerance)
