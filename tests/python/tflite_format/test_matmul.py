import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from tflite_format.compare import OPTIMIZED, REFERENCE
from tflite_format.draws import ACTIVATIONS, cases
from tflite_format.weights import DYNAMIC_RANGE, STATIC, operands
from tflite_format.writer import Options, Quant, Spec


def check_fully_connected(d, scheme, stored_as=None):
    keeps = d.flag()
    parts, units = [d.int(1, 5), 2 * d.int(1, 9)], d.int(2, 20)
    depth = parts[0] * parts[1]
    shape = d.shape(1, 3) + ([depth] if keeps or d.flag() else parts)
    p = operands(d, scheme, shape, [units, depth], 0, (), stored_as)
    options = Options(
        "FullyConnected",
        fused_activation_function=d.choice(ACTIVATIONS),
        keep_num_dims=keeps,
        asymmetric_quantize_inputs=d.flag(),
    )
    inputs = [p.x, p.weights, *d.choice([[p.bias], [None], []])]
    d.check(
        "FULLY_CONNECTED", inputs, p.output, options, kernels=REFERENCE if stored_as else p.kernels
    )


@pytest.mark.parametrize("scheme", STATIC + DYNAMIC_RANGE)
@cases
def test_fully_connected(scheme, d):
    check_fully_connected(d, scheme)


@pytest.mark.parametrize("scheme", ["qint8", "qint8 per channel", *DYNAMIC_RANGE])
@cases
def test_fully_connected_with_int4_weights(scheme, d):
    check_fully_connected(d, scheme, "int4")


def blockwise(d, rows, depth, block_size, stored_as="int4"):
    most = 7 if stored_as == "int4" else 1
    weights = d.model.constant(d.array("qint8", [rows, depth], -most - 1, most), None, stored_as)
    scales = d.model.constant(d.array("float16", [rows, depth // block_size], 0.05, 0.2))
    weights.table.quantization = schema.QuantizationParametersT(
        detailsType=schema.QuantizationDetails.BlockwiseQuantization,
        details=schema.BlockwiseQuantizationT(scales.index, -1, block_size),
    )
    return weights


@cases
def test_fully_connected_with_blockwise_weights(d):
    block_size, units = d.choice([32, 64]), d.int(4, 20)
    depth = block_size * d.int(1, 3)
    x = d.input("float32", [d.int(1, 5), depth])
    bias = d.model.constant(d.array("float32", [units]))
    inputs = [x, blockwise(d, units, depth, block_size), bias]
    d.check(
        "FULLY_CONNECTED",
        inputs,
        options=Options("FullyConnected"),
        kernels=OPTIMIZED,
        delegated=False,
    )


@cases
def test_embedding_lookup_with_blockwise_weights(d):
    table = blockwise(d, 9, 32 * d.int(1, 3), 32, d.choice(["int4", "int2"]))
    ids = d.input("int32", [d.int(1, 6)], low=0, high=8)
    d.check("EMBEDDING_LOOKUP", [ids, table], Spec(np.float32), delegated=False)


def matrix_shapes(d):
    batch, (rows, depth, columns) = d.shape(0, 3, 3), d.ints(3, 1, 18)
    flips = {"adj_x": d.flag(), "adj_y": d.flag()}
    left = d.broadcastable(batch) + ([depth, rows] if flips["adj_x"] else [rows, depth])
    right = d.broadcastable(batch) + ([columns, depth] if flips["adj_y"] else [depth, columns])
    return left, right, flips


@pytest.mark.parametrize("kind", ["float32", "qint8", "qint16"])
@cases
def test_batch_matmul(kind, d):
    left, right, flips = matrix_shapes(d)
    inputs = [d.input(kind, left), d.operand(d.array(kind, right), kind, d.quant(kind))]
    d.check("BATCH_MATMUL", inputs, d.spec(kind, 60), Options("BatchMatMul", **flips))


@cases
def test_batch_matmul_gives_int32_sums_unscaled(d):
    (left, right, flips), kind = matrix_shapes(d), d.choice(["int8", "qint8"])
    inputs = [d.input(kind, left), d.input(kind, right)]
    d.check("BATCH_MATMUL", inputs, Spec(np.int32), Options("BatchMatMul", **flips))


@cases
def test_batch_matmul_with_dynamic_range(d):
    left, right, flips = matrix_shapes(d)
    weights = d.model.constant(d.array("qint8", right, low=-127), Quant(0.01))
    options = Options("BatchMatMul", asymmetric_quantize_inputs=d.flag(), **flips)
    d.check("BATCH_MATMUL", [d.input("float32", left), weights], options=options)


@cases
def test_hadamard_rotation(d):
    size = 2 ** d.int(0, 11)
    shape = [*d.shape(1, 2, 2), size * d.int(1, 2)]
    signs = d.random.choice([-1, 1], size).tolist()
    options = {"hadamard_size": size, "random_binary_vector": signs}
    output = Spec(np.float32, shape=shape)
    d.check(
        "aeq.hadamard_rotation", [d.input("float32", shape)], output, options, kernels=OPTIMIZED
    )
