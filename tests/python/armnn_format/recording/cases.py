"""A model for each of Arm NN's layers, in each of its forms."""

import itertools
from dataclasses import replace

import numpy as np
from drafts import Case, Tensor

OLD, NEW = ("20.08",), ("23.08",)
# Releases that Debian lacks, for which the draft stands in.
OLDEST, NEWEST = ("19.11",), ("24.05",)
LAYOUTS = ("NHWC", "NCHW")
rng = np.random.default_rng(0)


def real(*shape, low=-16, dtype=np.float32, **options):
    return Tensor((rng.integers(low, 17, shape) / 8).astype(dtype), **options)


def quantized(dtype, scale, offset, *shape, limit=None, **options):
    low, high = (-limit, limit) if limit else (np.iinfo(dtype).min + 1, np.iinfo(dtype).max)
    return Tensor(rng.integers(low, high, shape).astype(dtype), scale, offset, **options)


def integers(values, **options):
    return Tensor(np.array(values, np.int32), **options)


def truths(*shape):
    return Tensor(rng.integers(0, 2, shape).astype(bool))


def out(*shape, dtype=np.float32, scale=0, offset=0):
    return Tensor(np.zeros(shape, dtype), scale, offset)


def laid(layout, *shape):
    return shape if layout.endswith("C") else (shape[0], shape[-1], *shape[1:-1])


def same_shape(kind, x, descriptor=None, **options):
    return Case(kind, [x], [replace(x)], descriptor, **options)


def elementwise():
    functions = "Sigmoid TanH Linear ReLu BoundedReLu SoftReLu LeakyReLu Abs Square Elu HardSwish"
    for name in [*functions.split(), "Sqrt"]:
        x = real(2, 6, low=0 if name == "Sqrt" else -16)
        yield same_shape("Activation", x, {"activationFunction": name, "a": 1.5, "b": -0.5})
    byte, result = quantized("u1", 0.03, 120, 2, 6), out(2, 6, dtype="u1", scale=1 / 64, offset=128)
    for a in (1, 1.5):
        yield Case("Activation", [byte], [result], {"activationFunction": "TanH", "a": a, "b": a})
    gelu = {"activationFunction": "Gelu"}
    answer = [np.float32([-0.15865525, 0.84134475])]
    x = Tensor(np.float32([-1, 1]))
    yield same_shape("Activation", x, gelu, releases=NEWEST, expected=answer)

    # 20.08 cannot read back its own ElementwiseUnary.
    for name in ["Abs", "Rsqrt", "Sqrt", "Exp", "Neg", "Log", "Sin", "Ceil"]:
        x = real(2, 6, low=1 if name in ("Rsqrt", "Sqrt", "Log") else -16)
        yield same_shape("ElementwiseUnary", x, {"operation": name}, releases=NEW)
    yield same_shape("ElementwiseUnary", truths(8), {"operation": "LogicalNot"}, releases=NEW)
    yield same_shape("Floor", real(2, 6))
    yield same_shape("Abs", real(2, 6), releases=NEW, keeps_draft=True)
    yield same_shape("Rsqrt", real(2, 6, low=1), releases=NEW, keeps_draft=True)

    pair = [real(2, 1, 3, low=1), real(1, 4, 3, low=1)]
    for kind in ["Addition", "Division", "Maximum", "Minimum", "Multiplication", "Subtraction"]:
        yield Case(kind, pair, [out(2, 4, 3)])
    for name in ["Add", "Div", "Maximum", "Minimum", "Mul", "Sub", "SqDiff", "Power"]:
        yield Case("ElementwiseBinary", pair, [out(2, 4, 3)], {"operation": name}, releases=NEW)
    yield Case("Addition", [byte, quantized("u1", 0.01, 3, 1, 6, is_constant=True)], [result])
    f16_operands = [real(2, 3, dtype="f2"), real(2, 3, dtype="f2", is_constant=True)]
    yield Case("Multiplication", f16_operands, [out(2, 3, dtype="f2")])
    column = real(2, seen_as=(2, 1))
    yield Case("Addition", [real(2, 2), column], [out(2, 2)], releases=NEW)
    yield Case("Prelu", [real(1, 2, 2, 3), real(1, 1, 1, 3, is_constant=True)], [out(1, 2, 2, 3)])

    pair, verdict = [integers([1, 2, 3]), integers([2, 2, 2])], [out(3, dtype=bool)]
    for name in ["Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "NotEqual"]:
        yield Case("Comparison", pair, verdict, {"operation": name})
    for kind in ("Equal", "Greater"):
        yield Case(kind, pair, verdict, keeps_draft=True)
    for name in ("LogicalAnd", "LogicalOr"):
        pair = [truths(12), truths(12)]
        yield Case("LogicalBinary", pair, [out(12, dtype=bool)], {"operation": name}, releases=NEW)

    yield Case("Quantize", [real(2, 6)], [result])
    yield Case("Quantize", [byte], [out(2, 6, dtype="i2", scale=0.001)])
    yield Case("Dequantize", [quantized("i1", 0.1, -3, 2, 6)], [out(2, 6)])
    yield Case("Cast", [byte], [out(2, 6)], releases=NEW)
    yield Case("Cast", [real(2, 6)], [out(2, 6, dtype="i4")], releases=NEW)
    yield Case("Cast", [integers([[-5, 7, 300]])], [out(1, 3, dtype="u1", scale=2)], releases=NEW)


def with_weights(kind, x, weights, bias, y, descriptor, old_weights=None):
    """Inside the layer for the old releases, and as inputs for the new one."""
    descriptor = descriptor | {"biasEnabled": bias is not None}
    stored = {"weights": old_weights or weights} | ({"biases": bias} if bias else {})
    yield Case(kind, [x], [y], descriptor, stored, releases=OLDEST + OLD)
    constants = [replace(tensor, is_constant=True) for tensor in (weights, bias) if tensor]
    yield Case(kind, [x, *constants], [y], descriptor, releases=NEW)


def convolutions_and_matmuls():
    window = {"padLeft": 2, "padRight": 1, "padTop": 1, "strideX": 2, "strideY": 1, "dilationX": 2}
    for layout in LAYOUTS:
        fields = window | {"dataLayout": layout}
        x, y = real(*laid(layout, 1, 4, 6, 2)), out(*laid(layout, 1, 4, 3, 4))
        weights = real(*laid(layout, 4, 2, 3, 2))
        yield from with_weights("Convolution2d", x, weights, real(4), y, fields)
        old = real(2, 2, 2, 3)
        new = Tensor(old.array.transpose(2, 3, 1, 0).reshape(1, 2, 3, 4))
        yield from with_weights("DepthwiseConvolution2d", x, new, None, y, fields, old)

        fields = {"padLeft": 1, "padBottom": 1, "strideX": 2, "strideY": 3, "dataLayout": layout}
        stored = {"weights": real(*laid(layout, 4, 3, 3, 2)), "biases": real(4)}
        y = out(*laid(layout, 1, 11, 12, 4))
        yield Case("TransposeConvolution2d", [x], [y], fields | {"biasEnabled": True}, stored)

    fields, scales = window | {"dataLayout": "NHWC"}, [0.004, 0.002, 0.001, 0.003]
    x, y = quantized("i1", 0.5, 3, 1, 4, 6, 2), out(1, 4, 3, 4, dtype="i1", scale=0.5, offset=-9)
    bias = quantized("i4", [scale / 2 for scale in scales], 0, 4, limit=9000)
    yield from with_weights(
        "Convolution2d", x, quantized("i1", scales, 0, 4, 2, 3, 2), bias, y, fields
    )
    old = quantized("i1", scales, 0, 1, 4, 2, 3)
    new = Tensor(old.array.transpose(2, 3, 1, 0).reshape(1, 2, 3, 4), scales, axis=3)
    x = quantized("i1", 0.5, 3, 1, 4, 6, 4)
    yield from with_weights("DepthwiseConvolution2d", x, new, bias, y, fields, old)

    for layout in ("NDHWC", "NCDHW"):
        fields = window | {"padBack": 1, "strideZ": 2, "biasEnabled": True, "dataLayout": layout}
        operands = [real(*laid(layout, 1, 3, 2, 6, 2)), real(2, 2, 3, 2, 4), real(4)]
        yield Case(
            "Convolution3d", operands, [out(*laid(layout, 1, 2, 2, 3, 4))], fields, releases=NEW
        )

    for shape, is_transposed in [((6, 4), False), ((4, 6), True)]:
        fields = {"transposeWeightsMatrix": is_transposed}
        yield from with_weights(
            "FullyConnected", real(2, 3, 2, 1), real(*shape), real(4), out(2, 4), fields
        )
    x, weights = quantized("u1", 0.5, 120, 2, 6), quantized("u1", 0.01, 130, 6, 4)
    bias, y = quantized("i4", 0.005, 0, 4, limit=9000), out(2, 4, dtype="u1", scale=1, offset=128)
    yield from with_weights("FullyConnected", x, weights, bias, y, {})

    # 20.08 cannot read back its own QAsymmS8 constants.
    x, stored = Tensor(np.int8([[2, -3]]), 1), {"weights": Tensor(np.int8([[5], [7]]), 1, 1)}
    y, answer = out(1, 1, dtype="i1", scale=1), [np.int8([[-10]])]
    yield Case("FullyConnected", [x], [y], {}, stored, releases=OLD, expected=answer)

    both = {"transposeX": True, "transposeY": True}
    yield Case("BatchMatMul", [real(2, 3, 4), real(1, 4, 5)], [out(2, 3, 5)], {}, releases=NEW)
    yield Case("BatchMatMul", [real(2, 4, 3), real(2, 5, 4)], [out(2, 3, 5)], both, releases=NEW)
    fields = {"dataLayoutX": "NHWC", "dataLayoutY": "NHWC"}
    operands = [real(1, 3, 4, 2), real(1, 4, 5, 2)]
    yield Case("BatchMatMul", operands, [out(1, 3, 5, 2)], fields, releases=NEW)


def windows():
    window = {"poolWidth": 3, "poolHeight": 2, "strideX": 2, "strideY": 2, "padLeft": 1}
    window |= {"padTop": 1, "padBottom": 1}
    forms = [("NHWC", "IgnoreValue", "Ceiling", 3), ("NCHW", "Exclude", "Floor", 2)]
    for kind, (layout, padding, rounding, width) in itertools.product(
        ["Max", "Average", "L2"], forms
    ):
        fields = window | {
            "poolType": kind,
            "paddingMethod": padding,
            "outputShapeRounding": rounding,
        }
        x, y = real(*laid(layout, 1, 4, 5, 2)), out(*laid(layout, 1, 3, width, 2))
        yield Case(
            "Pooling2d",
            [x],
            [y],
            fields | {"dataLayout": layout},
            releases=NEW if kind == "L2" else OLD + NEW,
        )
        layout = "NDHWC" if layout == "NHWC" else "NCDHW"
        fields |= {"poolDepth": 2, "strideZ": 1, "padFront": 1, "dataLayout": layout}
        x, y = real(*laid(layout, 1, 2, 4, 5, 1)), out(*laid(layout, 1, 2, 3, width, 1))
        yield Case("Pooling3d", [x], [y], fields, releases=NEW)
    whole = {"poolType": "Average", "poolWidth": 3, "poolHeight": 2}
    y = out(1, 1, 1, 4, dtype="u1", scale=0.1, offset=5)
    yield Case("Pooling2d", [quantized("u1", 0.1, 5, 1, 2, 3, 4)], [y], whole)

    size = {"targetHeight": 5, "targetWidth": 3}
    alignments = [
        ("NHWC", {}),
        ("NCHW", {"alignCorners": True}),
        ("NHWC", {"halfPixelCenters": True}),
    ]
    for layout, alignment in alignments:
        x, y = real(*laid(layout, 1, 3, 4, 2)), out(*laid(layout, 1, 5, 3, 2))
        fields = size | alignment | {"dataLayout": layout}
        for method in ("NearestNeighbor", "Bilinear"):
            yield Case("Resize", [x], [y], fields | {"method": method})
        yield Case("ResizeBilinear", [x], [y], fields, keeps_draft=True)


def reductions():
    x = real(2, 3, 4)
    yield Case("Mean", [x], [out(1)], {"axis": []})
    yield Case("Mean", [x], [out(1, 3, 1)], {"axis": [0, 2], "keepDims": True})
    for name in ["Sum", "Max", "Mean", "Min", "Prod"]:
        yield Case("Reduce", [x], [out(2, 4)], {"axis": [1], "reduceOperation": name}, releases=NEW)
    for name in ("Min", "Max"):
        yield Case(
            "ArgMinMax", [x], [out(2, 4, dtype="i4")], {"argMinMaxFunction": name, "axis": -2}
        )
    yield Case("ArgMinMax", [real(5)], [out(1, dtype="i8")], {}, releases=NEW)
    yield same_shape("Softmax", x, {"beta": 0.5})
    yield same_shape("Softmax", x, {"beta": 1, "axis": 1}, releases=NEW)
    yield same_shape("LogSoftmax", x, {"beta": 2, "axis": 0})
    yield same_shape("L2Normalization", real(3, 4), {"dataLayout": "NHWC", "eps": 6})
    for layout in LAYOUTS:
        image, fields = real(*laid(layout, 1, 3, 4, 5)), {"dataLayout": layout}
        stored = {"mean": real(5), "variance": real(5, low=1), "beta": real(5), "gamma": real(5)}
        yield same_shape("BatchNormalization", image, fields | {"eps": 0.1}, stored=stored)
        yield same_shape(
            "InstanceNormalization", image, fields | {"gamma": 2, "beta": 1, "eps": 0.1}
        )
        yield same_shape("L2Normalization", image, fields)
        fields = fields | {
            "normSize": 3 if layout == "NHWC" else 4,
            "alpha": 0.5,
            "beta": 0.75,
            "k": 2,
        }
        yield same_shape("Normalization", image, fields)
    yield same_shape("Normalization", image, fields | {"normChannelType": "Within"})

    anchors = Tensor(np.float32([[0.5, 0.5 + 10 * (i // 2), 1, 1] for i in range(6)]))
    scores = Tensor(np.float32(rng.permutation(18).reshape(1, 6, 3) + 1) / 20)
    fields = {"maxDetections": 3, "maxClassesPerDetection": 1, "detectionsPerClass": 2}
    fields |= {"nmsScoreThreshold": 0.01, "nmsIouThreshold": 0.3, "numClasses": 2}
    fields |= {"scaleY": 10, "scaleX": 12, "scaleH": 9, "scaleW": 11}
    results = [out(1, 3, 4), out(1, 3), out(1, 3), out(1)]
    for is_regular in (False, True):
        descriptor = fields | {"useRegularNms": is_regular}
        yield Case(
            "DetectionPostProcess",
            [real(1, 6, 4), scores],
            results,
            descriptor,
            {"anchors": anchors},
        )


def points(*corners):
    return [{"data": corner} for corner in corners]


def origins(*corners):
    return {
        "numViews": len(corners),
        "numDimensions": len(corners[0]),
        "viewOrigins": points(*corners),
    }


def layouts():
    x = real(2, 3, 4)
    yield Case("Reshape", [x], [out(4, 6)], {"targetShape": [4, 6]})
    yield Case("Permute", [x], [out(4, 2, 3)], {"dimMappings": [1, 2, 0]})
    yield Case("Transpose", [x], [out(3, 4, 2)], {"dimMappings": [1, 2, 0]})
    yield Case("Slice", [x], [out(1, 2, 3)], {"begin": [1, 0, 1], "size": [1, 2, 3]})
    fields = {"begin": [1, 0, 3], "end": [2, 1, 0], "stride": [1, 2, -2]}
    yield Case("StridedSlice", [x], [out(2, 2)], fields | {"endMask": 2, "shrinkAxisMask": 1})
    yield Case("Tile", [x], [out(2, 6, 4)], {"m_Multiples": [1, 2, 1]}, releases=NEW)
    yield Case("ReverseV2", [x, integers([0, 2], is_constant=True)], [x], releases=NEW)
    for axis, groups in [(1, 3), (2, 2)]:
        fields = {"axis": axis, "numGroups": groups}
        yield same_shape("ChannelShuffle", real(1, 6, 6, 1), fields, releases=NEW)
    pads = {"padList": [0, 0, 1, 2, 2, 0]}
    yield Case("Pad", [x], [out(2, 6, 6)], pads | {"padValue": 1.5})
    y = out(2, 6, 6, dtype="u1", scale=0.5, offset=9)
    yield Case("Pad", [quantized("u1", 0.5, 9, 2, 3, 4)], [y], pads | {"padValue": 20})
    for mode in ("Reflect", "Symmetric"):
        yield Case("Pad", [x], [out(2, 6, 6)], pads | {"paddingMode": mode}, releases=NEW)
    for layout in LAYOUTS:
        space, batch = real(*laid(layout, 1, 3, 4, 2)), real(*laid(layout, 6, 2, 2, 2))
        fields, margins = {"blockShape": [2, 3], "dataLayout": layout}, [1, 0, 0, 2]
        yield Case("SpaceToBatchNd", [space], [batch], fields | {"padList": margins})
        yield Case("BatchToSpaceNd", [batch], [space], fields | {"crops": margins})
        space, depth = real(*laid(layout, 1, 2, 4, 2)), real(*laid(layout, 1, 1, 2, 8))
        fields = {"blockSize": 2, "dataLayout": layout}
        yield Case("SpaceToDepth", [space], [depth], fields)
        yield Case("DepthToSpace", [depth], [space], fields)

    parts, fields = [x, real(2, 3, 1)], origins([0, 0, 0], [0, 0, 4]) | {"concatAxis": 2}
    yield Case("Concat", parts, [out(2, 3, 5)], fields)
    yield Case("Merger", parts, [out(2, 3, 5)], fields, keeps_draft=True)
    yield Case("Concat", parts, [out(2, 3, 5)], origins([0, 0, 1], [0, 0, 0]))
    parts = [quantized("u1", 0.5, 9, 2, 2), quantized("u1", 0.25, 99, 1, 2)]
    yield Case(
        "Concat", parts, [out(3, 2, dtype="u1", scale=0.6, offset=50)], origins([0, 0], [2, 0])
    )
    tiles = [real(1, 2), real(2, 3), real(1, 1)]
    yield Case("Concat", tiles, [out(3, 3)], origins([0, 1], [1, 0], [0, 0]))
    views = {"origins": origins([0, 0, 0], [0, 1, 0]), "viewSizes": points([2, 1, 4], [2, 2, 4])}
    yield Case("Splitter", [x], [out(2, 1, 4), out(2, 2, 4)], views)
    fields = {"axis": 1, "numInputs": 2, "inputShape": [2, 3]}
    yield Case("Stack", [real(2, 3), real(2, 3)], [out(2, 2, 3)], fields)

    yield Case("Gather", [x, integers([[1, 0, 1]])], [out(1, 3, 3, 4)], {})
    yield Case("Gather", [x, integers([3, 1])], [out(2, 3, 2)], {"axis": 2}, releases=NEW)
    yield Case("GatherNd", [x, integers([[1, 2], [0, 1]])], [out(2, 4)], releases=NEW)
    yield Case("Fill", [integers([2, 3], is_constant=True)], [out(2, 3)], {"value": 2.5})
    yield Case("Shape", [x], [out(3, dtype="i4")], releases=NEW)
    yield Case("Rank", [x], [out(1, dtype="i4")], releases=OLDEST, expected=[np.int32([3])])
    places, updates = integers([[2], [0]]), integers([5, 1])
    answers = {
        "Update": [1, 3, 5],
        "Add": [3, 3, 9],
        "Sub": [1, 3, -1],
        "Max": [2, 3, 5],
        "Min": [1, 3, 4],
    }
    forms = [
        (integers([2, 3, 4]), {"m_Function": name}, answer) for name, answer in answers.items()
    ]
    forms.append((integers([3], is_constant=True), {"m_InputEnabled": False}, [1, 0, 5]))
    for first, fields, answer in forms:
        operands, y = [first, places, updates], [out(3, dtype="i4")]
        yield Case("ScatterNd", operands, y, fields, releases=NEWEST, expected=[np.int32(answer)])


def lstm_parameters(make, outputs, parts):
    """For 2 inputs and 4 units. `make` takes a parameter's role and its shape."""
    gates = ["Forget", "Cell", "Output"] + ["Input"] * (not parts.get("cifgEnabled", True))
    stored = {}
    for gate in gates:
        stored[f"inputTo{gate}Weights"] = make("weights", 4, 2)
        stored[f"recurrentTo{gate}Weights"] = make("weights", 4, outputs)
        stored["cellBias" if gate == "Cell" else f"{gate.lower()}GateBias"] = make("bias", 4)
        if parts.get("peepholeEnabled") and gate != "Cell":
            stored[f"cellTo{gate}Weights"] = make("peephole", 4)
        if parts.get("layerNormEnabled"):
            stored[f"{gate.lower()}LayerNormWeights"] = make("norm", 4)
    if parts.get("projectionEnabled"):
        stored["projectionWeights"] = make("weights", outputs, 4)
        stored["projectionBias"] = make("bias", outputs)
    return {"inputParams": stored}


def quantized_lstm():
    def make(role, *shape):
        if role == "bias":
            return quantized("i4", 0.004 / 128, 0, *shape, limit=9000)
        return quantized("u1", 0.004, 100, *shape)

    def value(tensor):
        return (tensor.array.astype(float) - tensor.offset) * tensor.scale

    stored = lstm_parameters(make, 4, {"cifgEnabled": False})
    x, hidden = quantized("u1", 1 / 128, 128, 2, 2), quantized("u1", 1 / 128, 128, 2, 4)
    cell = quantized("i2", 1 / 2048, 0, 2, 4, limit=4000)
    p = {name: value(tensor) for name, tensor in stored["inputParams"].items()}
    i, f, c, o = (
        value(x) @ p[f"inputTo{gate}Weights"].T
        + value(hidden) @ p[f"recurrentTo{gate}Weights"].T
        + p["cellBias" if gate == "Cell" else f"{gate.lower()}GateBias"]
        for gate in ("Input", "Forget", "Cell", "Output")
    )
    new_cell = value(cell) / (1 + np.exp(-f)) + np.tanh(c) / (1 + np.exp(-i))
    y = np.tanh(new_cell) / (1 + np.exp(-o))
    answers = [np.rint(new_cell * 2048).astype("i2"), np.rint(y * 128 + 128).astype("u1")]
    return Case("QuantizedLstm", [x, cell, hidden], [cell, hidden], None, stored, expected=answers)


def lstms():
    whole = {"cifgEnabled": False, "peepholeEnabled": True}
    whole |= {"projectionEnabled": True, "layerNormEnabled": True}
    clips = {"clippingThresCell": 0.9, "clippingThresProj": 1.2}
    for parts, activation in [({}, 4), ({"peepholeEnabled": True}, 1), ({}, 6), (whole | clips, 4)]:
        width = 3 if parts.get("projectionEnabled") else 4
        stored = lstm_parameters(lambda _, *shape: real(*shape), width, parts)
        states, fields = [real(2, width), real(2, 4)], parts | {"activationFunc": activation}
        results = [out(2, 12 if width == 4 else 16), *states, states[0]]
        yield Case("Lstm", [real(2, 2), *states], results, fields, stored, unchecked=(0,))
        shape = (3, 2) if width == 3 else (2, 3)
        fields = fields | {"timeMajor": width == 3}
        operands, results = [real(*shape, 2), *states], [*states, out(*shape, width)]
        # CpuRef leaves the last states unwritten.
        kind = "UnidirectionalSequenceLstm"
        yield Case(kind, operands, results, fields, stored, releases=NEW, unchecked=(0, 1))

    def make(role, *shape):
        dtype, scale = {"weights": ("i1", 0.008), "bias": ("i4", 0.008**2)}.get(
            role, ("i2", 2**-15)
        )
        limit = {"weights": 127, "bias": 2000}.get(role, 30000)
        return quantized(dtype, scale, 0, *shape, limit=limit, is_symmetric=True)

    for parts in ({"layerNormEnabled": True}, whole):
        width = 3 if parts.get("projectionEnabled") else 4
        gates = ("input", "forget", "cell", "output")
        fields = parts | {f"{gate}IntermediateScale": 2**-12 for gate in gates}
        fields |= {"hiddenStateScale": 0.008, "hiddenStateZeroPoint": 5}
        hidden = quantized("i1", 0.008, 5, 2, width)
        cell = quantized("i2", 2**-12, 0, 2, 4, limit=4000)
        operands = [quantized("i1", 0.008, -2, 2, 2), hidden, cell]
        stored = lstm_parameters(make, width, parts)
        # CpuRef works in floats, and rounds the 16-bit cell in other places.
        yield Case("QLstm", operands, [hidden, cell, hidden], fields, stored, lsb=(1, 8, 1))
    yield quantized_lstm()


def refusals():
    x, square = real(2), real(2, 2)
    yield Case("Merge", [x, x], [x], expected="layers that Ulna lacks: Merge")
    yield Case("Switch", [x, x], [x, x], expected="layers that Ulna lacks: Switch")
    yield Case(
        "StandIn", [x], [x], {"numInputs": 1, "numOutputs": 1}, expected="the stand-in 'the layer'"
    )
    yield Case(
        "BatchMatMul",
        [square, square],
        [square],
        {"adjointX": True},
        releases=NEW,
        expected="adjointX",
    )
    fields = {"normMethodType": "LocalContrast", "normSize": 3}
    yield same_shape("Normalization", real(1, 2, 2, 2), fields, expected="LocalContrast")
    yield Case("Concat", [x, x], [out(5)], origins([0], [3]), expected="overlap or leave gaps")
    yield Case(
        "Floor",
        [x],
        [out(3)],
        expected="layer 'the layer' (Floor): it has [2] where the model declares [3]",
    )


def all_cases():
    families = (
        elementwise,
        convolutions_and_matmuls,
        windows,
        reductions,
        layouts,
        lstms,
        refusals,
    )
    return [case for family in families for case in family()]
