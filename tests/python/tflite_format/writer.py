"""Writes .tflite files straight from the schema, with no converter in between.

model = Model()
x = model.input(np.ones((1, 4), np.float32))
model.output(model.op("SOFTMAX", [x], options=Options("Softmax", beta=1.0)))
data = model.to_bytes()
"""

from dataclasses import dataclass

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from flatbuffers import flexbuffers

PACKED_BITS = {"int2": 2, "int4": 4, "uint4": 4}


@dataclass
class Quant:
    """One scale and zero point, or lists of them along `axis`."""

    scale: object
    zero_point: object = 0
    axis: int = 0

    def to_schema(self):
        table = schema.QuantizationParametersT()
        table.scale = np.atleast_1d(self.scale).astype(np.float32)
        table.zeroPoint = np.broadcast_to(self.zero_point, table.scale.shape).astype(np.int64)
        table.quantizedDimension = self.axis
        return table


@dataclass
class Spec:
    """A tensor's declaration. A shape of None is a dynamic rank, and -1 a dynamic dimension."""

    type: object
    quant: Quant | None = None
    shape: tuple | None = None


@dataclass
class Tensor:
    index: int
    type: str
    quant: Quant | None
    table: schema.TensorT


class Options:
    """An options table by its name without "Options", and its fields as the schema spells them."""

    def __init__(self, table, /, **fields):
        self.name = f"{table}Options"
        self.table = getattr(schema, f"{self.name}T")()
        for field, value in fields.items():
            first, *rest = field.split("_")
            attribute = first + "".join(word.capitalize() for word in rest)
            assert hasattr(self.table, attribute), f"{self.name} has no field {field}"
            setattr(self.table, attribute, value)

    def attach(self, operator):
        if hasattr(schema.BuiltinOptions, self.name):
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, self.name)
            operator.builtinOptions = self.table
        else:
            operator.builtinOptions2Type = getattr(schema.BuiltinOptions2, self.name)
            operator.builtinOptions2 = self.table


def type_name(element_type):
    """NumPy's name. Types that NumPy lacks are given as strings, such as "int4" or "resource"."""
    return element_type if isinstance(element_type, str) else np.dtype(element_type).name


def type_code(element_type):
    return getattr(schema.TensorType, type_name(element_type).upper())


def _stored_bytes(array, name):
    if name == "bfloat16":
        return (array.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16).tobytes()
    if name in PACKED_BITS:
        bits = np.unpackbits(array.astype(np.uint8).reshape(-1, 1), axis=1, bitorder="little")
        return np.packbits(bits[:, : PACKED_BITS[name]], bitorder="little").tobytes()
    return array.tobytes()


class Graph:
    """A subgraph. `examples` holds the arrays that its inputs were made from."""

    def __init__(self, model):
        self.model = model
        self.index = len(model.table.subgraphs)
        self.examples = []
        self.subgraph = schema.SubGraphT()
        self.subgraph.tensors, self.subgraph.operators = [], []
        self.subgraph.inputs, self.subgraph.outputs = [], []
        model.table.subgraphs.append(self.subgraph)

    def tensor(self, spec):
        index = len(self.subgraph.tensors)
        table = schema.TensorT()
        table.name = f"t{self.index}_{index}"
        table.type = type_code(spec.type)
        table.hasRank = spec.shape is not None
        table.shape = [1 if size < 0 else int(size) for size in spec.shape or ()]
        if -1 in (spec.shape or ()):
            table.shapeSignature = list(spec.shape)
        table.quantization = spec.quant and spec.quant.to_schema()
        self.subgraph.tensors.append(table)
        return Tensor(index, type_name(spec.type), spec.quant, table)

    def parameter(self, spec):
        """An input for which there is no example, as in a loop's body."""
        tensor = self.tensor(spec)
        self.subgraph.inputs.append(tensor.index)
        return tensor

    def input(self, example, quant=None, dynamic_axes=()):
        example = np.asarray(example)
        self.examples.append(example)
        shape = [-1 if axis in dynamic_axes else size for axis, size in enumerate(example.shape)]
        tensor = self.parameter(Spec(example.dtype, quant, shape))
        tensor.table.shape = list(example.shape)
        return tensor

    def constant(self, array, quant=None, stored_as=None):
        array = np.asarray(array)
        tensor = self.tensor(Spec(stored_as or array.dtype, quant, array.shape))
        buffer = schema.BufferT()
        buffer.data = np.frombuffer(_stored_bytes(array, tensor.type), np.uint8)
        tensor.table.buffer = len(self.model.table.buffers)
        self.model.table.buffers.append(buffer)
        return tensor

    def ints(self, values):
        return self.constant(np.asarray(values, np.int32))

    def variable(self, spec):
        """A variable tensor, such as an LSTM's state."""
        tensor = self.tensor(spec)
        tensor.table.isVariable = True
        return tensor

    def op(self, name, inputs, outputs=None, options=None, intermediates=()):
        """Adds a builtin operator or, if the schema lacks `name`, a custom one.

        None among the inputs leaves one out. `outputs` is a Spec or a list of them, and the
        result a Tensor or a list likewise; by default it is like the first input. A custom
        operator's options are bytes, or a dict that is written as FlexBuffers.
        """
        if outputs is None:
            outputs = Spec(inputs[0].type, inputs[0].quant)
        is_single = isinstance(outputs, Spec)
        results = [self.tensor(spec) for spec in ([outputs] if is_single else outputs)]
        operator = schema.OperatorT()
        operator.opcodeIndex = self.model.opcode(name)
        operator.inputs = [tensor.index if tensor else -1 for tensor in inputs]
        operator.outputs = [tensor.index for tensor in results]
        operator.intermediates = [self.tensor(spec).index for spec in intermediates]
        if isinstance(options, Options):
            options.attach(operator)
        elif options is not None:
            data = flexbuffers.Dumps(options) if isinstance(options, dict) else options
            operator.customOptions = list(data)
        self.subgraph.operators.append(operator)
        return results[0] if is_single else results

    def output(self, *tensors):
        self.subgraph.outputs += [tensor.index for tensor in tensors]

    def sign(self, key, input_names, output_names):
        """Makes this subgraph the model's signature `key`."""

        def aliases(names, indices):
            return [
                schema.TensorMapT(name, index) for name, index in zip(names, indices, strict=True)
            ]

        signature = schema.SignatureDefT()
        signature.signatureKey = key
        signature.subgraphIndex = self.index
        signature.inputs = aliases(input_names, self.subgraph.inputs)
        signature.outputs = aliases(output_names, self.subgraph.outputs)
        self.model.table.signatureDefs.append(signature)


class Model(Graph):
    """A file, which is also its own main graph. `Graph(model)` adds another."""

    def __init__(self):
        self.table = schema.ModelT()
        self.table.version = 3
        self.table.subgraphs, self.table.operatorCodes, self.table.signatureDefs = [], [], []
        self.table.buffers = [schema.BufferT()]
        self._opcodes = {}
        super().__init__(self)

    def opcode(self, name):
        if name not in self._opcodes:
            code = schema.OperatorCodeT()
            code.builtinCode = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
            code.version = 2 if name == "BROADCAST_TO" else 1
            code.deprecatedBuiltinCode = min(code.builtinCode, 127)
            if code.builtinCode == schema.BuiltinOperator.CUSTOM:
                code.customCode = name
            self._opcodes[name] = len(self.table.operatorCodes)
            self.table.operatorCodes.append(code)
        return self._opcodes[name]

    def to_bytes(self):
        builder = flatbuffers.Builder()
        builder.Finish(self.table.Pack(builder), file_identifier=b"TFL3")
        return bytes(builder.Output())
