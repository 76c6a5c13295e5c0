"""Describes models of one layer in the JSON form of Arm NN's schema, for flatc."""

from dataclasses import dataclass, field

import numpy as np

TYPES = {
    "float16": "Float16",
    "float32": "Float32",
    "uint8": "QAsymmU8",
    "int8": "QAsymmS8",
    "int16": "QSymmS16",
    "int32": "Signed32",
    "int64": "Signed64",
    "bool": "Boolean",
}
STORAGE = {1: "ByteData", 2: "ShortData", 4: "IntData", 8: "LongData"}


@dataclass
class Tensor:
    """An input, a constant or, with only its array's shape and type, an output."""

    array: np.ndarray
    scale: float | list[float] = 0
    offset: int = 0
    axis: int = 0
    is_constant: bool = False
    is_symmetric: bool = False
    seen_as: tuple[int, ...] | None = None

    def info(self, shape=None):
        per_axis = isinstance(self.scale, list)
        is_symmetric = self.array.dtype == np.int8 and (per_axis or self.is_symmetric)
        return {
            "dimensions": list(shape or self.array.shape),
            "dataType": "QSymmS8" if is_symmetric else TYPES[self.array.dtype.name],
            "quantizationScale": self.scale[0] if per_axis else self.scale,
            "quantizationOffset": self.offset,
            **(
                {"quantizationScales": self.scale, "quantizationDim": self.axis} if per_axis else {}
            ),
        }

    def constant(self):
        words = self.array.ravel().view(f"i{self.array.itemsize}").tolist()
        kind = STORAGE[self.array.itemsize]
        return {"info": self.info(), "data_type": kind, "data": {"data": words}}


@dataclass
class Case:
    kind: str
    operands: list[Tensor]
    outputs: list[Tensor]
    descriptor: dict | None = None
    stored: dict = field(default_factory=dict)  # the layer's other fields
    releases: tuple[str, ...] = ("20.08", "23.08")
    # Arm NN would write this kind as a newer one, or cannot write it.
    keeps_draft: bool = False
    # For what CpuRef cannot run, or gets wrong: the answers, or a part of Ulna's refusal.
    expected: list[np.ndarray] | str | None = None
    unchecked: tuple[int, ...] = ()  # outputs
    lsb: tuple[int, ...] | None = None  # for each output; default: 1 if it is quantized

    @property
    def inputs(self):
        return [tensor.array for tensor in self.operands if not tensor.is_constant]


def as_json(value):
    if isinstance(value, Tensor):
        return value.constant()
    return {k: as_json(v) for k, v in value.items()} if isinstance(value, dict) else value


def draft(case, release):
    """The layer comes before its constants, as it does in Arm NN's own files."""
    layers = []

    def add(kind, name, sources, outputs, binding=None, **fields):
        base = {
            "index": len(layers),
            "layerName": name,
            "layerType": kind,
            "inputSlots": [
                {"index": slot, "connection": {"sourceLayerIndex": s, "outputSlotIndex": o}, **more}
                for slot, (s, o, more) in enumerate(sources)
            ],
            "outputSlots": [{"index": i, "tensorInfo": t.info()} for i, t in enumerate(outputs)],
        }
        base = base if binding is None else {"base": base, "layerBindingId": binding}
        layers.append({"layer_type": f"{kind}Layer", "layer": {"base": base, **as_json(fields)}})

    def override(tensor):
        info = tensor.info(tensor.seen_as)
        return {"isOverridden": True, "overriddenTensorInfo": info} if tensor.seen_as else {}

    sources = [(1 + i, 0, override(tensor)) for i, tensor in enumerate(case.operands)]
    descriptor = {} if case.descriptor is None else {"descriptor": case.descriptor}
    add(case.kind, "the layer", sources, case.outputs, **descriptor, **case.stored)
    bindings = iter(range(len(case.inputs)))
    for i, tensor in enumerate(case.operands):
        if tensor.is_constant:
            add("Constant", f"constant_{i}", [], [tensor], input=tensor)
        else:
            add("Input", f"input_{i}", [], [tensor], next(bindings))
    for i in range(len(case.outputs)):
        add("Output", f"output_{i}", [(0, i, {})], [], i)

    features = {"bindingIdsScheme": 1}
    if release != "20.08":
        features |= {"weightsLayoutScheme": 1, "constantTensorsAsInputs": 1}
    graph = {
        "layers": layers,
        "inputIds": list(range(len(case.inputs))),
        "outputIds": list(range(len(case.outputs))),
        "featureVersions": features,
    }
    if release == "19.11":  # no flags, so the lists name layers by their indices
        kinds = [layer["layer_type"] for layer in layers]
        for side in ("input", "output"):
            wanted = f"{side.title()}Layer"
            graph[f"{side}Ids"] = [i for i, kind in enumerate(kinds) if kind == wanted]
        del graph["featureVersions"]
    return graph
