"""Ulna behind the onnx.backend interface. It needs the onnx package."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper
from onnx.backend import base

from ulna._loading import load
from ulna._model import Model

__all__ = ["Backend", "is_compatible", "prepare", "run_model", "run_node", "supports_device"]

# ONNX has dtypes of its own for the types that Ulna's arrays hold in wider ones.
_TYPES_BEYOND_NUMPY = {
    "bfloat16": onnx.TensorProto.BFLOAT16,
    "int4": onnx.TensorProto.INT4,
    "uint4": onnx.TensorProto.UINT4,
}


class BackendRep(base.BackendRep):
    def __init__(self, model: Model) -> None:
        self.model = model
        self._results = base.namedtupledict("Outputs", [port.name for port in model.outputs])

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Takes a list, a dict or one array. The outputs can be indexed by position or by name."""
        if isinstance(inputs, Mapping):
            outputs = self.model.run(**inputs)
        else:
            outputs = self.model.run(*(inputs if isinstance(inputs, list | tuple) else [inputs]))
        for index, port in enumerate(self.model.outputs):
            if port.type in _TYPES_BEYOND_NUMPY:
                dtype = helper.tensor_dtype_to_np_dtype(_TYPES_BEYOND_NUMPY[port.type])
                outputs[index] = outputs[index].astype(dtype)
        return self._results(*outputs)


class Backend(base.Backend):
    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.partition(":")[0] == "CPU"

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> BackendRep:
        """Keywords are those of ulna.load()."""
        if not cls.supports_device(device):
            raise ValueError(f"the device must be CPU, not {device}; backends=[...] may name a GPU")
        kwargs = {key: value for key, value in kwargs.items() if key not in ("rtol", "atol")}
        return BackendRep(load(model.SerializeToString(), **kwargs))

    @classmethod
    def is_compatible(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> bool:
        try:
            return cls.supports_device(device) and bool(cls.prepare(model, device, **kwargs))
        except NotImplementedError:
            return False

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Sequence[tuple[np.dtype[Any], tuple[int, ...]]] | None = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        if not isinstance(inputs, Mapping):
            inputs = dict(zip(filter(None, node.input), inputs, strict=True))
        arrays = {name: np.asarray(value) for name, value in inputs.items()}
        graph = helper.make_graph(
            [node],
            "node",
            [
                helper.make_tensor_value_info(
                    name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape
                )
                for name, x in arrays.items()
            ],
            [helper.make_empty_tensor_value_info(name) for name in node.output if name],
        )
        version = kwargs.pop("opset_version", onnx.defs.onnx_opset_version())
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid(node.domain, version)])
        return cls.prepare(model, device, **kwargs).run(arrays)


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
