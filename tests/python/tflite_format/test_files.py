"""The file format itself: ways of storing tensors, and files that Ulna must refuse."""

import functools
import io
import itertools
import zipfile
from ctypes import byref, c_size_t, c_void_p

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

from support import BACKENDS, ROOT, UlnaError
from support.cli import run_model
from support.library import Session, call, library
from tflite_format.compare import assert_close, check, expect
from tflite_format.draws import cases
from tflite_format.writer import Graph, Model, Options, Quant, Spec

CASES = sorted((ROOT / "tests" / "cases").glob("*.tflite"))


def numbered(answer, prefix):
    return [answer[key] for key in sorted(answer) if key.startswith(prefix)]


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_faults_reported_against_other_engines(path, backend):
    answer = np.load(f"{path}.npz")
    outputs = run_model(path, numbered(answer, "input"), backends=backend)
    for actual, expected in zip(outputs, numbered(answer, "output"), strict=True):
        assert_close(actual, expected, lsb=1)


def adding(weights=(1, 2, 3)):
    model = Model()
    x = model.input(np.float32([10, 20, 30]))
    model.output(model.op("ADD", [x, model.constant(np.float32(weights))]))
    return model


def assert_adds(data):
    for backend in BACKENDS:
        assert Session(data, backend).run([np.float32([10, 20, 30])])[0].tolist() == [11, 22, 33]


def refusal(model):
    with pytest.raises(UlnaError) as caught:
        Session(model if isinstance(model, bytes) else model.to_bytes(), "reference")
    return caught.value.stderr


def test_metadata_may_follow_the_flatbuffer():
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        files.writestr("labels.txt", "one\ntwo\n")
    assert_adds(adding().to_bytes() + archive.getvalue())


def with_weights_after_the_end(offset):
    model = adding()
    buffer = model.table.buffers[1]
    weights, buffer.data = buffer.data.tobytes(), None
    buffer.offset, buffer.size = offset, len(weights)
    return model.to_bytes().ljust(offset, b"\0") + weights


@pytest.mark.parametrize("offset", [1024, 1025])
def test_buffers_may_follow_the_flatbuffer_at_any_alignment(offset):
    assert_adds(with_weights_after_the_end(offset))
    assert "truncated" in refusal(with_weights_after_the_end(offset)[:-1])


def test_old_files_have_only_the_narrow_operator_code():
    model = Model()
    model.output(model.op("MUL", [model.input(np.float32([2, 3]))] * 2))
    model.table.operatorCodes[0].builtinCode = 0
    check(model)


def test_outputs_may_be_inputs_constants_or_repeats():
    model = adding()
    model.subgraph.outputs += [0, 1, 2]
    check(model)


@pytest.mark.parametrize(("name", "bits"), [("float8_e4m3fn", 0x44), ("float8_e5m2", 0x42)])
def test_float8_constants(name, bits):
    model = Model()
    stored = model.constant(np.uint8([0, bits, bits | 0x80, 1]), stored_as=name)
    model.output(model.op("CAST", [stored], Spec(np.float32)))
    least = 2**-9 if name == "float8_e4m3fn" else 2**-16
    expect(model, [[np.float32([0, 3, -3, least])]], tolerance=0)


def compressed(d, tree):
    """The levels of `tree`, each dense or CSR at random, and the values that are left."""
    nodes, levels = [tree], []
    for depth, size in enumerate(tree.shape):
        level = schema.DimensionMetadataT(denseSize=size)
        kept = [range(size) for _ in nodes]
        if depth < 2 and d.flag():
            kept = [[index for index in range(size) if node[index].any()] for node in nodes]
            name = d.choice(["Int32Vector", "Uint16Vector", "Uint8Vector"])
            vector = getattr(schema, f"{name}T")
            level.format = schema.DimensionType.SPARSE_CSR
            level.arraySegmentsType = level.arrayIndicesType = getattr(
                schema.SparseIndexVector, name
            )
            level.arraySegments = vector([0, *itertools.accumulate(map(len, kept))])
            level.arrayIndices = vector(list(itertools.chain(*kept)))
        nodes = [
            node[index] for node, indices in zip(nodes, kept, strict=True) for index in indices
        ]
        levels.append(level)
    return levels, np.array(nodes)


def sparse_matrix(d, kind):
    """A matrix in blocks, as a tensor and as an array."""
    counts, block = d.ints(2, 1, 4), d.choice([[], [1, 4], [2, 2]])
    tree = d.array(kind, counts + block, low=1)
    tree[d.random.random(counts) < 0.5] = 0
    tree.flat[0] = 1
    dense = tree.transpose(0, 2, 1, 3).reshape(np.multiply(counts, block)) if block else tree
    order = [0, 1, 2, 3] if block else d.order(2)
    levels, values = compressed(d, tree.transpose(order))
    tensor = d.model.constant(values, Quant(0.5) if kind == "qint8" else None)
    tensor.table.shape = list(dense.shape)
    tensor.table.sparsity = schema.SparsityParametersT(order, [0, 1] if block else None, levels)
    return tensor, dense


@cases
def test_densify(d):
    tensor, _ = sparse_matrix(d, d.choice(["float32", "float16", "qint8"]))
    d.check("DENSIFY", [tensor], lsb=0)


@cases
def test_sparse_weights_need_no_densify(d):
    weights, dense = sparse_matrix(d, "float32")
    x = d.array("float32", [2, dense.shape[1]])
    d.expect(
        x @ dense.T, "FULLY_CONNECTED", [d.feed(x), weights], options=Options("FullyConnected")
    )


def test_one_message_lists_every_missing_operator():
    model = adding()
    x = model.input(np.float32([1]))
    for name in ["Mystery", "SKIP_GRAM", "Mystery", "FlexSvd"]:
        model.op(name, [x])
    inner = Graph(model)
    inner.op("Hidden", [inner.input(np.float32([1]))])
    model.opcode("NeverUsed")
    model.op("Future", [x])
    model.table.operatorCodes[-1].builtinCode = 999
    message = refusal(model)
    assert "Ulna lacks: Mystery, SKIP_GRAM, FlexSvd, builtin 999, Hidden;" in message
    assert "SELECT_TF_OPS" in message


def set_field(pick, field, value):
    return lambda model: setattr(pick(model), field, value)


def weights_of(model):
    return model.subgraph.tensors[1]


def operator_of(model):
    return model.subgraph.operators[0]


FAULTS = {
    "schema version 2": set_field(lambda model: model.table, "version", 2),
    "no subgraph 0": set_field(lambda model: model.table, "subgraphs", []),
    "has no tensor 9": set_field(operator_of, "inputs", [0, 9]),
    "(ADD): input 1 is missing": set_field(operator_of, "inputs", [0, -1]),
    "0 outputs instead of 1": set_field(operator_of, "outputs", []),
    "code is not in its list": set_field(operator_of, "opcodeIndex", 1),
    "refers to buffer 7": set_field(weights_of, "buffer", 7),
    "nothing writes it": set_field(weights_of, "buffer", 0),
    "FLOAT32[4], but has 12 bytes": set_field(weights_of, "shape", [4]),
    "has 9 axes": set_field(weights_of, "shape", [1] * 9),
    "type STRING": set_field(weights_of, "type", schema.TensorType.STRING),
    "unknown type 99": set_field(weights_of, "type", 99),
    "in another file": set_field(weights_of, "externalBuffer", 1),
    "node 't0_2' (ADD)": set_field(weights_of, "shape", [2]),
    "fused activation 5": lambda model: Options("Add", fused_activation_function=5).attach(
        operator_of(model)
    ),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_refusal_names_its_cause(cause):
    model = adding()
    FAULTS[cause](model)
    assert cause in refusal(model)


@pytest.mark.parametrize(
    ("stored_as", "is_variable", "is_sparse", "cause"),
    [
        ("float8_e5m2", True, False, "variable tensor 't0_0' cannot have type FLOAT8_E5M2"),
        ("float8_e5m2", False, True, "sparse tensor 't0_0' cannot have type FLOAT8_E5M2"),
        ("uint8", True, True, "variable tensor 't0_0' cannot be sparse"),
    ],
)
def test_forms_of_storage_that_do_not_combine(stored_as, is_variable, is_sparse, cause):
    model = Model()
    stored = model.constant(np.uint8([[1, 2], [3, 4]]), stored_as=stored_as)
    stored.table.isVariable = is_variable
    if is_sparse:
        levels = [schema.DimensionMetadataT(denseSize=2)] * 2
        stored.table.sparsity = schema.SparsityParametersT([1, 0], None, levels)
    model.output(model.op("CAST", [stored], Spec(np.float32)))
    assert cause in refusal(model)


def test_a_subgraph_that_calls_itself_is_refused():
    model = Model()
    options = Options("StableHLOComposite", decomposition_subgraph_index=0)
    model.output(model.op("STABLEHLO_COMPOSITE", [model.input(np.float32(1))], options=options))
    assert "call themselves" in refusal(model)


def repeating(model, count):
    """The model's last operator, `count` times over, as references to one table."""
    operator = model.subgraph.operators[-1]
    operator.Pack = functools.cache(operator.Pack)
    model.subgraph.operators[-1:] = [operator] * count
    return model


def a_long_name_for_many_inputs(model, x):
    model.op("ADD_N", [x] * 2000).table.name = "n" * 100_000


def a_long_option_for_many_operators(model, x):
    options = Options("Bucketize", boundaries=np.zeros(50_000, np.float32))
    model.op("BUCKETIZE", [x], Spec(np.int32), options)
    repeating(model, 1000)


def one_buffer_for_many_variables(model, _):
    first = model.constant(np.zeros(100_000, np.float32))
    for _ in range(1000):
        variable = model.variable(Spec(np.float32, shape=[100_000]))
        variable.table.buffer = first.table.buffer
        model.output(variable)


def one_list_of_indices_for_many_sparse_tensors(model, _):
    """Each names its only row over and over, and that row is empty."""

    def level(segments, indices):
        kind, vector = schema.SparseIndexVector.Int32Vector, schema.Int32VectorT
        return schema.DimensionMetadataT(1, 1, kind, vector(segments), kind, vector(indices))

    zeros = np.zeros(20_000, np.int32)
    levels = [level([0, len(zeros) - 1], zeros), level(zeros, [])]
    sparsity = schema.SparsityParametersT([0, 1], None, levels)
    sparsity.Pack = functools.cache(sparsity.Pack)
    for _ in range(1000):
        tensor = model.tensor(Spec(np.float32, shape=[1, 1]))
        tensor.table.sparsity = sparsity
        model.output(tensor)


@pytest.mark.parametrize(
    "share",
    [
        a_long_name_for_many_inputs,
        a_long_option_for_many_operators,
        one_buffer_for_many_variables,
        one_list_of_indices_for_many_sparse_tensors,
    ],
)
def test_shared_parts_cannot_make_a_small_file_vast(share):
    model = Model()
    share(model, model.input(np.float32([1])))
    assert "out of all proportion" in refusal(model)


def test_a_file_cut_short_anywhere_is_refused():
    data = adding().to_bytes()
    for size in range(8, len(data.rstrip(b"\0"))):
        assert "truncated" in refusal(data[:size]), size


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_a_damaged_file_loads_or_is_refused(path):
    random = np.random.default_rng(1)
    refusals = []
    for _ in range(300):
        data = np.fromfile(path, np.uint8)
        data[random.integers(8, data.size, 2)] = random.choice([0, 1, 2, 4, 127, 255], 2)
        graph, source = c_void_p(), (data.tobytes(), c_size_t(data.size))
        try:
            call("ulna_graph_load_memory", *source, None, byref(graph))
        except UlnaError as error:
            refusals.append(error.stderr)
        library.ulna_graph_release(graph)
    assert 0 < len(refusals) < 300
    assert all(refusals)
