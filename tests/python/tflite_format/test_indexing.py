import numpy as np
import pytest

from support import BACKENDS, UlnaError
from support.library import Session
from tflite_format.compare import OPTIMIZED
from tflite_format.draws import BYTES, INDICES, MOVABLE, cases
from tflite_format.writer import Model, Options, Quant, Spec, type_code


def coordinates(d, outer, dims):
    """Random positions within `dims`, as an array [*outer, len(dims)]."""
    return d.random.integers(0, dims, [*outer, len(dims)])


@cases
def test_gather(d):
    shape = d.shape()
    axis = d.int(0, len(shape) - 1)
    batch_dims = d.int(0, axis)
    indices = d.array("int32", shape[:batch_dims] + d.shape(0, 2), 0, shape[axis] - 1)
    if batch_dims < indices.ndim and d.flag():
        batch_dims -= indices.ndim
    options = Options("Gather", axis=axis - len(shape) * d.flag(), batch_dims=batch_dims)
    x = d.input(d.choice([*MOVABLE, "bool"]), shape)
    indices = d.operand(indices, d.choice([*INDICES, "int16"]))
    d.check("GATHER", [x, indices], options=options, lsb=0)


@cases
def test_gather_nd(d):
    shape = d.shape()
    indices = coordinates(d, d.shape(0, 2), shape[: d.int(1, len(shape))])
    inputs = [d.input(d.choice(MOVABLE), shape), d.operand(indices, d.choice(INDICES))]
    d.check("GATHER_ND", inputs, lsb=0)


@cases
def test_one_hot(d):
    shape, depth, kind = d.shape(0, 3), d.int(1, 5), d.choice(["float32", *INDICES, "bool", "int8"])
    inputs = [d.input(d.choice(INDICES), shape, low=-1, high=depth), d.operand(depth)]
    inputs += [d.operand(d.array(kind, []), kind) for _ in range(2)]
    d.check("ONE_HOT", inputs, Spec(kind), Options("OneHot", axis=d.int(-1, len(shape))))


@cases
def test_reverse_sequence(d):
    shape = d.shape(2, 4)
    batch, time = d.order(len(shape))[:2]
    lengths = d.input(d.choice(INDICES), [shape[batch]], low=0, high=shape[time])
    x = d.input(d.choice(["float32", "quint8", *INDICES]), shape)
    options = Options("ReverseSequence", seq_dim=time, batch_dim=batch)
    d.check("REVERSE_SEQUENCE", [x, lengths], options=options, lsb=0)


@cases
def test_where(d):
    kind = d.choice(["bool", "float32", "int32", "int8"])
    d.check("WHERE", [d.feed(d.array("bool", d.shape()).astype(kind))], Spec(np.int64))


@cases
def test_unique(d):
    x, index = d.input(d.choice(MOVABLE), [d.int(1, 20)], low=0, high=6), d.choice(INDICES)
    options = Options("Unique", idx_out_type=type_code(index))
    d.check("UNIQUE", [x], [Spec(x.type, x.quant), Spec(index)], options, lsb=0)


@cases
def test_bucketize(d):
    x = d.feed(
        d.array("int32", d.shape(), -5, 5).astype(d.choice(["float32", "float64", *INDICES]))
    )
    boundaries = sorted(bound / 2 for bound in d.ints(d.int(1, 9), -9, 9))
    d.check("BUCKETIZE", [x], Spec(np.int32), Options("Bucketize", boundaries=boundaries))


@pytest.mark.parametrize("stored", ["float32", "int8", "int4", "int2", "quantized"])
@cases
def test_embedding_lookup(stored, d):
    shape = [d.int(2, 9), *d.shape(0, 1), 4 * d.int(1, 3)]
    ids = d.input("int32", [d.int(1, 6)], low=0, high=shape[0] - 1)
    output = Spec(np.float32)
    if stored == "float32":
        table = d.operand(d.array(stored, shape), stored)
    elif stored == "quantized":
        output = d.spec("qint8")
        table = d.model.constant(d.array("qint8", shape), output.quant)
    else:
        most = 2 ** (int(stored[-1]) - 1) - 1
        quant = Quant(d.array("float32", [d.choice([1, shape[0]])], 0.01, 0.1))
        table = d.model.constant(d.array("qint8", shape, -most - 1, most), quant, stored)
    d.check("EMBEDDING_LOOKUP", [ids, table], output, lsb=0, delegated=stored != "int2")


@cases
def test_embedding_lookup_sparse(d):
    count, dims = d.int(1, 8), d.shape(2, 3)
    inputs = [
        d.input("int32", [count], low=0, high=4),
        d.feed(np.array(sorted(coordinates(d, [count], dims).tolist()), np.int32), static=[1]),
        d.operand(dims),
        d.input("float32", [count], low=0.5),
        d.input("float32", [5, *d.shape(1, 2)]),
    ]
    options = Options("EmbeddingLookupSparse", combiner=d.int(0, 2))
    d.check("EMBEDDING_LOOKUP_SPARSE", inputs, Spec(np.float32), options)


@cases
def test_hashtable_lookup(d):
    keys, kind = sorted(set(d.ints(d.int(1, 9), -6, 6))), d.choice(["float32", "int32", "quint8"])
    values = d.input(kind, [len(keys), *d.shape(0, 2)])
    inputs = [d.input("int32", [d.int(1, 9)], low=-7, high=7), d.operand(keys), values]
    d.check("HASHTABLE_LOOKUP", inputs, [Spec(values.type, values.quant), Spec(np.uint8)], lsb=0)


@cases
def test_scatter_nd_adds_up_repeats(d):
    shape, outer = d.shape(), d.shape(1, 2)
    depth = d.int(1, len(shape))
    updates = d.input(d.choice([*MOVABLE, "bool"]), outer + shape[depth:], low=0, high=5)
    inputs = [d.operand(coordinates(d, outer, shape[:depth])), updates, d.operand(shape)]
    d.check("SCATTER_ND", inputs, Spec(updates.type, updates.quant), lsb=0)


@cases
def test_sparse_to_dense(d):
    shape, kind, index = d.shape(), d.choice(["float32", "int8", *INDICES]), d.choice(INDICES)
    indices = np.unique(coordinates(d, [d.int(1, 6)], shape), axis=0)
    values = d.input(kind, d.choice([[], [len(indices)]]))
    if len(shape) == 1 and d.flag():
        indices = indices.ravel()
    inputs = [d.operand(indices, index), d.operand(shape, index), values, d.input(kind, [])]
    d.check("SPARSE_TO_DENSE", inputs, Spec(kind), Options("SparseToDense"))


@cases
def test_segment_sum(d):
    shape = d.shape(1, 3, 6)
    ids = np.cumsum([0, *d.ints(shape[0] - 1, 0, 1)])
    d.check("SEGMENT_SUM", [d.input(d.choice(["float32", "int32"]), shape), d.operand(ids)])


@pytest.mark.parametrize("name", ["SUM", "PROD", "MAX", "MIN"])
@cases
def test_unsorted_segments(name, d):
    shape, count = d.shape(1, 3, 3), d.int(1, 4)
    x = d.input(d.choice(["float32", "int32"]), shape, low=-2, high=2)
    ids = d.input("int32", shape[: d.int(1, len(shape))], low=-2, high=count - 1)
    inputs = [x, ids, d.operand(np.full([1] * d.flag(), count))]
    d.check(f"UNSORTED_SEGMENT_{name}", inputs, kernels=OPTIMIZED)


@cases
def test_matrix_diag(d):
    d.check("MATRIX_DIAG", [d.input(d.choice(MOVABLE), d.shape(1, 3))], lsb=0)


@cases
def test_matrix_set_diag(d):
    shape, kind = d.shape(2, 4), d.choice(MOVABLE)
    x = d.input(kind, shape)
    diagonal = d.input(kind, [*shape[:-2], min(shape[-2:])], x.quant)
    d.check("MATRIX_SET_DIAG", [x, diagonal], lsb=0)


@cases
def test_dynamic_update_slice_moves_the_update_inside(d):
    shape, kind = d.shape(), d.choice(["float32", "int32", "bool", "qint8"])
    x = d.input(kind, shape)
    update = d.input(kind, [d.int(1, size) for size in shape], x.quant)
    starts = d.operand(d.ints(len(shape), -1, 4), d.choice(INDICES))
    d.check("DYNAMIC_UPDATE_SLICE", [x, update, starts], lsb=0)


def updating(width, dynamic_axes=()):
    model = Model()
    x = model.input(np.zeros((3, 2), np.float32))
    update = model.input(np.ones((1, width), np.float32), dynamic_axes=dynamic_axes)
    model.output(model.op("DYNAMIC_UPDATE_SLICE", [x, update, model.ints([0, 0])]))
    return model


def test_an_update_wider_than_its_operand_is_refused():
    with pytest.raises(UlnaError, match=r"an update of \[1,3\] does not fit in \[3,2\]"):
        Session(updating(3).to_bytes(), "reference")


@pytest.mark.parametrize("backend", BACKENDS)
def test_an_update_that_grows_wider_than_its_operand_is_refused(backend):
    model = updating(2, dynamic_axes=[1])
    session = Session(model.to_bytes(), backend)
    assert session.run(model.examples)[0].tolist() == [[1, 1], [0, 0], [0, 0]]
    with pytest.raises(UlnaError, match=r"node 't0_3'.*updates"):
        session.run(updating(3).examples)


def slicing(name, width, dynamic_axes=()):
    """Takes the first three elements of the first row."""
    model = Model()
    options = Options(f"Stablehlo{name.title().replace('_', '')}", slice_sizes=[1, 3])
    if name == "GATHER":
        options.table.offsetDims = options.table.startIndexMap = [0, 1]
    x = model.input(
        np.arange(3 * width, dtype=np.float32).reshape(3, width), dynamic_axes=dynamic_axes
    )
    model.output(model.op(f"STABLEHLO_{name}", [x, model.ints([0, 0])], options=options))
    return model


@pytest.mark.parametrize("name", ["DYNAMIC_SLICE", "GATHER"])
def test_a_slice_wider_than_its_operand_is_refused(name):
    with pytest.raises(UlnaError, match=r"a slice of \[1,3\] does not fit in \[3,2\]"):
        Session(slicing(name, 2).to_bytes(), "reference")


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("name", ["DYNAMIC_SLICE", "GATHER"])
def test_an_operand_that_grows_narrower_than_its_slice_is_refused(name, backend):
    model = slicing(name, 4, dynamic_axes=[1])
    session = Session(model.to_bytes(), backend)
    assert session.run(model.examples)[0].tolist() == [[0, 1, 2]]
    with pytest.raises(UlnaError, match="t0_2"):
        session.run(slicing(name, 2).examples)


@cases
def test_dilate(d):
    shape, kind = d.shape(), d.choice(["float32", "int32", *BYTES])
    x = d.input(kind, shape)
    inputs = [x, d.operand(d.ints(len(shape), 1, 3)), d.input(kind, [], x.quant)]
    d.check("DILATE", inputs, kernels=OPTIMIZED, lsb=0)
