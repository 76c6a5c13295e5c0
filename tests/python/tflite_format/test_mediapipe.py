"""LiteRT runs the first three of these through XNNPACK. NumPy stands in for the others."""

import numpy as np

from tflite_format.compare import XNNPACK, check, expect
from tflite_format.draws import cases
from tflite_format.writer import Spec

SAME, VALID = 1, 2


def struct(*fields):
    """TfLitePoolParams, or its beginning: the padding, then strides and sizes with width first."""
    return np.array([*fields, *[0] * (10 - len(fields))], np.int32).tobytes()


def floats(*shape):
    return Spec(np.float32, shape=shape)


@cases
def test_convolution_transpose_bias(d):
    padding, strides = d.choice([SAME, VALID]), np.array(d.ints(2, 1, 2))
    sides, image, (depth, filters) = strides + d.ints(2, 0, 2), d.ints(2, 1, 5), d.ints(2, 1, 5)
    size = image * strides + (sides - strides if padding == VALID else 0)
    inputs = [d.model.input(d.array("float32", [1, *image, depth]))]
    for shape in ([filters, *sides, depth], [filters]):
        inputs.append(d.model.constant(d.array("float32", shape)))
    options = struct(padding, *strides[::-1])[:12]
    output = floats(1, *size, filters)
    d.check("Convolution2DTransposeBias", inputs, output, options, kernels=XNNPACK)


@cases
def test_pooling_with_argmax_and_unpooling(d):
    sides, size, depth = np.array([d.int(2, 3), d.int(1, 3)]), d.ints(2, 1, 4), d.int(1, 5)
    x = d.model.input(d.array("float32", [1, *(size * sides), depth]))
    options = struct(VALID, *sides[::-1], *sides[::-1])
    pooled = d.model.op("MaxPoolingWithArgmax2D", [x], [floats(1, *size, depth)] * 2, options)
    unpooled = d.model.op("MaxUnpooling2D", pooled, floats(*x.table.shape), options)
    d.model.output(pooled[0], unpooled)
    check(d.model, kernels=XNNPACK)


@cases
def test_argmax_names_the_first_winner_within_its_window(d):
    sides, strides = np.array(d.ints(2, 1, 3)), np.array(d.ints(2, 1, 3))
    x = d.array("int32", [1, *d.ints(2, 1, 7), 2], 0, 3).astype(np.float32)
    size = -(-np.array(x.shape[1:3]) // strides)
    before = np.maximum((size - 1) * strides + sides - x.shape[1:3], 0) // 2
    padded = np.pad(x[0], [(before[0], 3), (before[1], 3), (0, 0)], constant_values=-1)
    windows = np.lib.stride_tricks.sliding_window_view(padded, sides, (0, 1))
    windows = windows[:: strides[0], :: strides[1]][: size[0], : size[1]].reshape(1, *size, 2, -1)
    options = struct(SAME, *strides[::-1], *sides[::-1])
    d.finish("MaxPoolingWithArgmax2D", [d.feed(x)], [Spec(np.float32)] * 2, options)
    expect(d.model, [[windows.max(-1), (windows.argmax(-1) + 0.1).astype(np.float32)]])


@cases
def test_batch_norm_uses_the_statistics_of_its_input(d):
    x = d.array("float32", [d.int(1, 2), *d.ints(3, 2, 5)])
    scale, bias, *running = (d.array("float32", x.shape[-1:]) for _ in range(4))
    inputs = [d.feed(x), *map(d.model.constant, [scale, bias, *running])]
    d.model.output(d.model.op("FusedBatchNormV3", inputs, [Spec(np.float32)] * 6)[0])
    normal = (x - x.mean((0, 1, 2))) / np.sqrt(x.var((0, 1, 2)) + 1e-3)
    expect(d.model, [[normal * scale + bias]])


def sampled(image, points):
    """Bilinear, with zeros around the image."""
    across = np.maximum(0, 1 - np.abs(points[..., :1] - np.arange(image.shape[2])))
    down = np.maximum(0, 1 - np.abs(points[..., 1:] - np.arange(image.shape[1])))
    return np.einsum("nyxh,nyxw,nhwc->nyxc", down, across, image).astype(np.float32)


@cases
def test_resampler(d):
    image = d.array("float32", d.shape(4, 4))
    points = d.array("float32", [*image.shape[:3], 2], -2, 5)
    d.expect(sampled(image, points), "Resampler", [d.feed(image), d.feed(points)])


def transformed(points, matrix):
    return points @ matrix[0, :2, :2].T + matrix[0, :2, 3]


@cases
def test_transform_tensor_bilinear(d):
    image, size = d.array("float32", [1, *d.ints(2, 3, 8), 2]), d.ints(2, 1, 6)
    matrix = d.array("float32", [1, 4, 4], -0.5, 1.5)
    points = transformed(np.indices(size)[::-1].transpose(1, 2, 0)[None] + 0.5, matrix) - 0.5
    inside = ((points >= 0) & (points <= np.array(image.shape[2:0:-1]) - 1)).all(-1, keepdims=True)
    inputs, output = [d.feed(image), d.feed(matrix)], floats(1, *size, 2)
    d.expect(sampled(image, points) * inside, "TransformTensorBilinear", inputs, output)


@cases
def test_transform_landmarks(d):
    landmarks = d.array("float32", [1, d.int(1, 9), d.int(2, 3)])
    matrix = d.array("float32", [1, 4, 4])
    expected = landmarks.copy()
    expected[..., :2] = transformed(landmarks[..., :2], matrix)
    d.expect(expected, "TransformLandmarks", [d.feed(landmarks), d.feed(matrix)])


def plane(linear=((1, 0), (0, 1)), shift=(0, 0)):
    matrix = np.eye(4)
    matrix[:2, :2], matrix[:2, 3] = linear, shift
    return matrix


@cases
def test_landmarks_to_transform_matrix(d):
    landmarks, (left, right, *subset) = d.array("float32", [1, 9, 3]), d.order(9)[: d.int(4, 9)]
    size, scales, target = np.array(d.ints(2, 1, 16)), np.array([1.5, 2.0]), d.int(-3, 3) / 2
    options = {"left_rotation_idx": left, "right_rotation_idx": right, "subset_idxs": subset}
    options |= {"output_width": int(size[0]), "output_height": int(size[1])}
    options |= {"scale_x": scales[0], "scale_y": scales[1], "target_rotation_radians": target}

    points = landmarks[0, :, :2]
    angle = target - np.arctan2(*(points[right] - points[left])[::-1])
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    upright = points[subset] @ turn.T
    centre = turn.T @ (upright.min(0) + upright.max(0)) / 2
    stretch = np.diag(scales * np.ptp(upright, axis=0) / size)
    expected = plane(turn.T, centre) @ plane(stretch) @ plane(shift=-size / 2)
    expected = expected[None].astype(np.float32)
    d.expect(expected, "Landmarks2TransformMatrix", [d.feed(landmarks)], options=options)
