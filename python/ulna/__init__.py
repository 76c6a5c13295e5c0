"""Runs trained neural networks.

>>> model = ulna.load("model.onnx", threads=2)
>>> (scores,) = model.run(image)
"""

from ulna import _core
from ulna._generator import Generator
from ulna._graph import Graph, Tensor
from ulna._loading import load
from ulna._model import Model, Port, Session
from ulna._operators import Operator
from ulna._pixels import Pixels
from ulna._quantizing import LayerReport, QuantizationReport, quantize
from ulna._reports import Finding, Memory, Step, Timing, VerificationError
from ulna._runtime import Limits, backends
from ulna._tensors import Quantization, TensorInfo

__all__ = [
    "Finding",
    "Generator",
    "Graph",
    "LayerReport",
    "Limits",
    "Memory",
    "Model",
    "Operator",
    "Pixels",
    "Port",
    "Quantization",
    "QuantizationReport",
    "Session",
    "Step",
    "Tensor",
    "TensorInfo",
    "Timing",
    "VerificationError",
    "backends",
    "load",
    "quantize",
]
__version__: str = _core.version()
