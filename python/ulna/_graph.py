"""The editable graph: read from a file or built node by node, and then saved or compiled."""

import os
import pickle
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any, Self, TypeAlias, TypedDict

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ulna import _attributes, _core, _operators
from ulna._constants import own_array, stored_bytes
from ulna._model import Model, to_nanoseconds
from ulna._operators import Operator
from ulna._pickling import Recipe
from ulna._pixels import Pixels, conversion_for
from ulna._runtime import Limits, Path, create_runtime
from ulna._tensors import (
    WIDER_TYPES,
    Array,
    Layout,
    Quantization,
    TensorInfo,
    is_channels_first,
    read_description,
    to_array,
    type_name,
)
from ulna._threads import shared_thread_pool

Source: TypeAlias = Path | bytes | bytearray | memoryview
Sizes: TypeAlias = Sequence[int | None] | None


class CompileOptions(TypedDict, total=False):
    """The keywords of Graph.compile()."""

    threads: int | None
    backends: str | Sequence[str] | None
    options: Mapping[str, object] | None
    pins: Mapping[str, str] | None
    fast_math: bool
    passes: bool
    cache: Path | None
    timeout: float | None
    keep_mapped: bool


@dataclass(frozen=True, eq=False)
class Tensor(TensorInfo):
    """A tensor of a graph."""

    graph: "Graph" = field(repr=False)
    id: int
    is_constant: bool

    def values(self) -> Array | None:
        """A copy of a constant's stored numbers, or None for any other tensor."""
        data = self.graph._call(_core.constant_bytes, self.id)
        if data is None:
            return None
        if self.type in WIDER_TYPES or self.type not in np.sctypeDict:
            raise TypeError(f"constant '{self.name}' is {self.type}, which NumPy lacks")
        return (
            np.frombuffer(data, self.dtype).reshape([size or 0 for size in self.shape or ()]).copy()
        )


def _names(names: Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _setting(
    plugins: Iterable[Path], limits: Limits | None, operators: Iterable[Operator]
) -> dict[str, Any]:
    """The keywords of Graph.load() that make a runtime."""
    folders = (plugins,) if isinstance(plugins, str | os.PathLike) else tuple(plugins)
    return {"plugins": folders, "limits": limits, "operators": tuple(operators)}


def _create_runtime(
    plugins: Iterable[Path], limits: Limits | None, operators: Iterable[Operator]
) -> object:
    runtime = create_runtime(plugins, limits)
    for operator in operators:
        _operators.register(runtime, operator)
    return runtime


@dataclass
class _History:
    recipe: Recipe | None = None
    edit_count: int = 0


class Graph:
    """A network that can still be changed. Each node is checked as it is added."""

    index: int = 0
    """The number by which the attributes of control-flow nodes name a subgraph."""

    def __init__(self, *, plugins: Iterable[Path] = (), limits: Limits | None = None) -> None:
        """An empty graph. `plugins` are folders in which to look for back ends."""
        setting = _setting(plugins, limits, ())
        self._adopt(_core.create_graph(_create_runtime(**setting)), setting)

    def _adopt(self, handle: object, setting: dict[str, Any]) -> None:
        self._handle = self._owner = handle
        self._setting = setting
        self._history = _History()  # which subgraphs share
        # By process, since a fork copies a lock but not the thread that holds it. The graph itself
        # is sound in the child: only compiling gives up the GIL, and that leaves it as it is.
        self._locks: dict[int, threading.RLock] = defaultdict(threading.RLock)

    def _call(self, function: Callable[..., Any], *arguments: object) -> Any:
        with self._locks[os.getpid()]:
            return function(self._handle, *arguments)

    def _edit(self, function: Callable[..., Any], *arguments: object) -> Any:
        result = self._call(function, *arguments)
        history = self._history
        history.edit_count += 1
        # The others add weights or subgraphs.
        is_small = function in (_core.set_input_shape, _core.accept_pixels, _core.add_output)
        if history.recipe:
            history.recipe = history.recipe.then(function, arguments) if is_small else None
        return result

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Graph.load, **self._setting), (b"".join(self._call(_core.write_graph)),)

    def _as_it_is_now(self) -> Callable[[], "Graph"]:
        """A function that gives this graph later. Only if it must does it keep the graph alive."""
        if self._history.recipe:
            return partial(self._history.recipe.follow, Graph.load)
        return partial(self._if_unchanged, self._history.edit_count)

    def _if_unchanged(self, edit_count: int) -> "Graph":
        if edit_count != self._history.edit_count:
            raise pickle.PicklingError("the graph has changed since the model was compiled from it")
        return self

    @classmethod
    def load(
        cls,
        source: Source,
        *,
        inputs: Sequence[str] = (),
        outputs: Sequence[str] = (),
        check_weights: bool = False,
        plugins: Iterable[Path] = (),
        limits: Limits | None = None,
        operators: Iterable[Operator] = (),
        timeout: float | None = None,
        keep_mapped: bool = False,
    ) -> Self:
        """Reads a file or bytes. `inputs` and `outputs` name tensors at which to cut the graph.

        With `keep_mapped`, which is quicker, the file must not be rewritten while the graph lives.
        """
        setting = _setting(plugins, limits, operators)
        cuts = {"inputs": _names(inputs), "outputs": _names(outputs)}
        recipe = Recipe.of(source, setting | cuts)
        is_path = isinstance(source, str | os.PathLike)
        if isinstance(source, str | os.PathLike):
            os.stat(source)  # noqa: PTH116 - raises the OSError that says exactly what is wrong
            source = os.fsencode(source)
        graph = cls.__new__(cls)
        runtime = _create_runtime(**setting)
        choices = check_weights, keep_mapped, to_nanoseconds(timeout)
        graph._adopt(_core.load_graph(runtime, source, is_path, *cuts.values(), *choices), setting)
        graph._history.recipe = recipe
        return graph

    def save(self, path: Path) -> None:
        """In the format that the extension names, such as .ulna."""
        self._call(_core.save_graph, os.fsencode(path))

    def compile(
        self,
        *,
        threads: int | None = None,
        backends: str | Sequence[str] | None = None,
        options: Mapping[str, object] | None = None,
        pins: Mapping[str, str] | None = None,
        fast_math: bool = False,
        passes: bool = True,
        cache: Path | None = None,
        timeout: float | None = None,
        keep_mapped: bool = False,
    ) -> Model:
        """Compiles a copy.

        `backends` is the whole list, in order of preference. `options` are their settings, such as
        {"cpu.winograd": False}, and `pins` sends named nodes to back ends. `cache` is a file that
        keeps packed weights, for later starts. `timeout` is in seconds. `keep_mapped` leaves the
        weights that need no packing in the file, if the graph was loaded with it too.
        """
        settings = [
            (key, str(int(value) if isinstance(value, bool) else value))
            for key, value in (options or {}).items()
        ]
        pool = shared_thread_pool(threads)
        handle = self._call(
            _core.compile,
            None if backends is None else ",".join(_names(backends)),
            tuple(chain(*settings)),
            tuple(chain(*(pins or {}).items())),
            pool.handle,
            fast_math,
            passes,
            b"" if cache is None else os.fsencode(cache),
            keep_mapped,
            to_nanoseconds(timeout),
        )
        compiling: dict[str, Any] = {
            "threads": threads,
            "backends": backends,
            "fast_math": fast_math,
            "passes": passes,
        }
        compiling |= {"options": dict(settings), "pins": dict(pins or {}), "cache": cache}
        return Model(handle, pool, self._as_it_is_now(), compiling)

    def dot(self) -> str:
        """The graph for Graphviz."""
        return b"".join(self._call(_core.write_dot)).decode()

    @property
    def format(self) -> str:
        """Such as "onnx", or "builder"."""
        return self._call(_core.graph_format)

    @property
    def inputs(self) -> list[TensorInfo]:
        return [TensorInfo(**read_description(port)) for port in self._call(_core.graph_ports)[0]]

    @property
    def outputs(self) -> list[TensorInfo]:
        return [TensorInfo(**read_description(port)) for port in self._call(_core.graph_ports)[1]]

    @property
    def metadata(self) -> dict[str, bytes]:
        """A copy of what the file says besides its graph. Saving and quantizing keep it."""
        return dict(self._call(_core.graph_metadata))

    @property
    def files(self) -> dict[str, bytes]:
        """The files of the ZIP archive in its metadata, such as a TFLite model's labels."""
        return dict(self._call(_core.graph_files))

    @property
    def class_names(self) -> list[str]:
        """From its metadata, or empty."""
        return self._call(_core.class_names)

    @property
    def tensors(self) -> dict[str, Tensor]:
        """Its constants, inputs and computed tensors. Of several with one name, the last counts."""
        return {tensor.name: tensor for tensor in map(self._wrap, self._call(_core.graph_tensors))}

    # Changing

    def add_metadata(self, name: str, value: str | bytes) -> None:
        """Text is stored as UTF-8."""
        self._edit(_core.add_metadata, name, value)

    def _find_input(self, key: int | str) -> int:
        names = [port.name for port in self.inputs]
        if key not in (names if isinstance(key, str) else range(len(names))):
            raise ValueError(f"the graph has no input {key!r}; it has {names}")
        return names.index(key) if isinstance(key, str) else key

    def set_input_shape(self, input: int | str, shape: Sizes) -> None:
        """Makes dimensions dynamic, with None, or gives dynamic ones a static size."""
        self._edit(
            _core.set_input_shape, self._find_input(input), None if shape is None else tuple(shape)
        )

    def accept_pixels(self, pixels: Pixels, input: int | str = 0) -> None:
        """Makes an input of four axes take a batch of uint8 frames."""
        index = self._find_input(input)
        self._edit(_core.accept_pixels, index, *conversion_for(pixels, self.inputs[index].shape))

    # Building

    def _describe(
        self,
        function: Callable[..., Any],
        name: str | None,
        dtype: DTypeLike | None,
        shape: Sizes,
        quantization: Quantization | None,
        values: ArrayLike | None = None,
    ) -> Any:
        element_type = None if dtype is None else type_name(dtype)
        data = None if values is None else stored_bytes(values, str(element_type))
        scales = quantization.pack() if quantization else (b"", b"", 0, 0)
        return self._edit(function, name, element_type, shape, data, scales)

    def _wrap(self, made: tuple[int, bool, tuple[Any, ...]]) -> Tensor:
        return Tensor(**read_description(made[2]), graph=self, id=made[0], is_constant=made[1])

    def _id_of(self, operand: Tensor | ArrayLike | None) -> int | None:
        if operand is None:
            return None
        tensor = operand if isinstance(operand, Tensor) else self.constant(operand)
        if tensor.graph is not self:
            raise ValueError(f"tensor '{tensor.name}' belongs to another graph")
        return tensor.id

    def input(
        self,
        shape: Sizes,
        dtype: DTypeLike = np.float32,
        *,
        name: str | None = None,
        quantization: Quantization | None = None,
    ) -> Tensor:
        return self._wrap(self._describe(_core.add_input, name, dtype, shape, quantization))

    def constant(
        self,
        values: ArrayLike,
        dtype: DTypeLike | None = None,
        *,
        name: str | None = None,
        quantization: Quantization | None = None,
    ) -> Tensor:
        """Copies the stored numbers. Python's floats become float32."""
        array = own_array(values) if dtype is None else to_array(values)
        dtype = array.dtype if dtype is None else dtype
        made = self._describe(_core.add_constant, name, dtype, array.shape, quantization, array)
        return self._wrap(made)

    def declare(
        self,
        dtype: DTypeLike | None = None,
        *,
        name: str | None = None,
        quantization: Quantization | None = None,
    ) -> Tensor:
        """An output for a node to come, to give it a type, a name or a quantization."""
        return self._wrap(self._describe(_core.add_tensor, name, dtype, None, quantization))

    def variable(
        self,
        initial: ArrayLike,
        *,
        name: str | None = None,
        quantization: Quantization | None = None,
    ) -> int:
        """Adds state, and gives its index for the nodes that read and assign it."""
        array = own_array(initial)
        return self._describe(
            _core.add_variable, name, array.dtype, array.shape, quantization, array
        )

    def node(
        self,
        operator: str,
        /,
        *inputs: Tensor | ArrayLike | None,
        output: Tensor | None = None,
        **details: Any,
    ) -> Tensor:
        """Adds a node with one output, which may have been declared. See multi_node()."""
        return self.multi_node(operator, *inputs, outputs=[output], **details)[0]

    def multi_node(
        self,
        operator: str,
        /,
        *inputs: Tensor | ArrayLike | None,
        outputs: int | Sequence[Tensor | None],
        name: str | None = None,
        layout: Layout = "channels_last",
        **attributes: Any,
    ) -> list[Tensor]:
        """Adds a node with any number of outputs.

        Arrays and numbers among the inputs become constants, and None leaves an optional one out.
        Attributes that are not given are zero.
        """
        code, packed = _attributes.pack(operator, attributes)
        results = [None] * outputs if isinstance(outputs, int) else outputs
        ids = [tuple(map(self._id_of, operands)) for operands in (inputs, results)]
        made = self._edit(_core.add_node, code, name, packed, *ids, is_channels_first(layout))
        return [self._wrap(tensor) for tensor in made]

    def output(self, tensor: Tensor, name: str | None = None) -> None:
        self._edit(_core.add_output, self._id_of(tensor), name)

    def subgraph(self) -> "Graph":
        """An empty graph for a control-flow node or a signature."""
        subgraph = Graph.__new__(Graph)
        vars(subgraph).update(vars(self))
        subgraph._handle, subgraph.index = self._edit(_core.add_subgraph)
        return subgraph

    def sign(self, name: str) -> None:
        """Names this graph as an entry point."""
        self._edit(_core.add_signature, name)
