"""Runs trained neural networks.

>>> model = ulna.load("model.onnx", threads=2)
>>> (scores,) = model.run(image)
"""

from ulna import _core
from ulna._graph import Graph, Limits, Pixels, Tensor, backends, load
from ulna._model import Memory, Model, Port, Session, Step, Timing
from ulna._tensors import Quantization, TensorInfo

__all__ = [
    "Graph",
    "Limits",
    "Memory",
    "Model",
    "Pixels",
    "Port",
    "Quantization",
    "Session",
    "Step",
    "Tensor",
    "TensorInfo",
    "Timing",
    "backends",
    "load",
]
__version__: str = _core.version()
