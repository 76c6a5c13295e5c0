"""Compiled models, and the sessions that run them."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from ulna import _core
from ulna._generator import Generator, count_or_default, seed_or_default
from ulna._reports import Finding, Memory, Step, Timing, VerificationError
from ulna._tensors import Array, Shape, TensorInfo, coerce, read_description
from ulna._threads import ThreadPool, check_threads

if TYPE_CHECKING:
    from ulna._graph import Graph


@dataclass(frozen=True, eq=False)
class Port(TensorInfo):
    """An input or output of a session."""

    alias: str | None
    """Its name in the signature."""
    first_shape: Shape
    """For an input, with dynamic dimensions as the model suggests them."""


def to_nanoseconds(timeout: float | None) -> int:
    if timeout is not None and not timeout > 0:
        raise ValueError(f"timeout must be above 0, not {timeout}")
    return int(min(max(timeout * 1e9, 1), 2**63)) if timeout else 0


class Session:
    """One caller's working memory and state. Calls from several threads take turns."""

    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]

    def __init__(self, handle: object) -> None:
        """For Model.session()."""
        self._handle = handle
        self._select(None)

    def _select(self, signature: str | None) -> None:
        self._signature = signature
        self._subgraph, *sides = _core.session_ports(self._handle, signature)
        self.inputs, self.outputs = (
            tuple(
                Port(**read_description(description), alias=alias, first_shape=shape)
                for description, alias, shape in side
            )
            for side in sides
        )
        self._positions = {port.name: index for index, port in enumerate(self.inputs)}
        self._positions |= {port.alias: i for i, port in enumerate(self.inputs) if port.alias}

    def signature(self, name: str | None) -> "Session":
        """The same session, with its state, at another of the model's entry points."""
        other = copy.copy(self)
        other._select(name)
        return other

    def _in_order(self, arrays: tuple[Any, ...], named: Mapping[str, Any]) -> tuple[Any, ...]:
        if len(arrays) == 1 and isinstance(mapping := arrays[0], dict):
            arrays, named = (), {**mapping, **named}
        given = dict(enumerate(arrays))
        for name, array in named.items():
            if name not in self._positions:
                raise TypeError(f"the model has no input '{name}'; {self._list_inputs()}")
            if self._positions[name] in given:
                raise TypeError(f"input '{name}' is given twice")
            given[self._positions[name]] = array
        if len(given) != len(self.inputs):
            raise TypeError(f"the model is given {len(given)} input(s); {self._list_inputs()}")
        return tuple(given[index] for index in range(len(given)))

    def _list_inputs(self) -> str:
        return f"it takes {[port.alias or port.name for port in self.inputs]}"

    def run(self, /, *arrays: Any, **named: Any) -> list[Array]:
        """Takes the inputs by position, by name or as one dict, and gives new arrays."""
        return self._run(arrays, named)

    def _run(self, arrays: tuple[Any, ...], named: Mapping[str, Any]) -> list[Array]:
        if named or len(arrays) != len(self.inputs) or (arrays and isinstance(arrays[0], dict)):
            arrays = self._in_order(arrays, named)
        return _core.run(self._handle, self._signature, arrays, True)

    def output_shapes(self, /, *arrays: Any, **named: Any) -> list[Shape]:
        """Without running. Sizes that depend on data are None."""
        return _core.run(self._handle, self._signature, self._in_order(arrays, named), False)

    def run_into(
        self, outputs: Sequence[Array | None], /, *arrays: Any, **named: Any
    ) -> list[Array]:
        """As run(), but it writes into an array for each output, or makes a new one for None.

        The kernels write to a dense array directly. Any other gets a copy.
        """
        if len(outputs) != len(self.outputs):
            raise TypeError(f"the model has {len(self.outputs)} output(s), not {len(outputs)}")
        inputs = self._in_order(arrays, named)
        # Kernels must not write to what others still read, or write too.
        shared = [array for array in (*inputs, *outputs) if isinstance(array, np.ndarray)]
        direct = tuple(
            None if y is None or sum(np.may_share_memory(y, x) for x in shared) > 1 else y
            for y in outputs
        )
        results = _core.run(self._handle, self._signature, inputs, direct)
        for port, target, result in zip(self.outputs, outputs, results, strict=True):
            if target is None or target is result:
                continue
            if (target.dtype, target.shape) != (result.dtype, result.shape):
                raise ValueError(
                    f"output '{port.name}' is {result.dtype}{list(result.shape)}, but its array is "
                    f"{target.dtype}{list(target.shape)}"
                )
            target[...] = result
        return [new if own is None else own for own, new in zip(outputs, results, strict=True)]

    def _profile(self, inputs: tuple[Any, ...]) -> tuple[list[Array], list[Timing]]:
        outputs, events = _core.run_watched(self._handle, self._signature, inputs, False)
        return outputs, [Timing(Step(*step), *figures) for step, *figures in events]

    def profile(self, /, *arrays: Any, **named: Any) -> list[Timing]:
        """Runs once, and times each step."""
        return self._profile(self._in_order(arrays, named))[1]

    def observe(self, graph: "Graph", /, *arrays: Any, **named: Any) -> dict[str, Array]:
        """Runs once, and gives what each step makes, by its name in the graph that was compiled.

        A tensor inside a fused step is missing, unless it was made an output before compiling.
        """
        if self._subgraph != 0:
            raise ValueError("only the main graph can be observed")
        inputs = self._in_order(arrays, named)
        outputs, made = _core.run_watched(self._handle, self._signature, inputs, True)
        tensors = {tensor.id: tensor for tensor in graph.tensors.values()}
        seen = {}
        for origin, order, array in made:
            found = graph._call(_core.find_counterpart, origin, order)
            if found and (tensor := tensors.get(found[0])):
                turned = array.transpose(list(found[1]))
                seen[tensor.name] = turned.reshape(tensor.shape) if found[2] else turned
        return seen | {port.name: array for port, array in zip(self.outputs, outputs, strict=True)}

    def verify(
        self, graph: "Graph", /, *arrays: Any, tolerance: float | None = None, **named: Any
    ) -> list[Finding]:
        """Compares each layer with `graph`, which the model was compiled from, on the reference.

        It raises VerificationError if one is wrong. `tolerance` is a share of a float tensor's
        largest value. It starts from fresh state, and leaves this session's as it is.
        """
        if tolerance is not None and not tolerance > 0:
            raise ValueError(f"tolerance must be above 0, not {tolerance}")
        inputs = self._in_order(arrays, named)
        rows, fault = graph._call(
            _core.verify, self._handle, self._signature, inputs, tolerance or 0
        )
        findings = [Finding(step and Step(*step), *fields) for step, *fields in rows]
        if fault:
            raise VerificationError(fault, findings)
        return findings

    def memory(self) -> Memory:
        """Complete once the session has run."""
        return Memory(*_core.memory(self._handle))

    def reset(self) -> None:
        """Returns the state to what it is in a new session."""
        _core.reset(self._handle)

    def trim(self) -> None:
        """Gives up the working memory until the next run."""
        _core.trim(self._handle)

    def cancel(self) -> None:
        """Ends the run that another thread is in, which raises RuntimeError."""
        _core.cancel(self._handle)


def _compile(graph: "Graph", compiling: dict[str, Any]) -> "Model":
    return graph.compile(**compiling)


class Model:
    """A compiled model. It runs for several threads at once, unless it has state."""

    format: str
    has_state: bool
    signatures: list[str]
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]

    def __init__(
        self,
        handle: object,
        pool: ThreadPool,
        find_graph: Callable[[], "Graph"],
        compiling: dict[str, Any],
    ) -> None:
        """For load() and Graph.compile()."""
        self._handle = handle
        self._find_graph, self._compiling = find_graph, compiling
        self._pool = pool  # keeps it listed, for the next model to share
        self._folder: Path | None = None  # of the file that it was loaded from
        self.format, self.has_state, self.signatures = _core.describe_model(handle)
        self._first = self.session()
        self._idle = [self._first]
        self.inputs, self.outputs = self._first.inputs, self._first.outputs

    def __reduce__(self) -> tuple[Any, ...]:
        """The pickle holds the graph, which is compiled again for the machine that reads it."""
        return _compile, (self._find_graph(), self._compiling), {"_folder": self._folder}

    def __repr__(self) -> str:
        inputs, outputs = (
            ", ".join(f"{port.name}: {port.type}{port.shape}" for port in side)
            for side in (self.inputs, self.outputs)
        )
        return f"<ulna.Model ({inputs}) -> ({outputs})>"

    def session(
        self,
        *,
        threads: int | None = None,
        cores: Sequence[int] = (),
        timeout: float | None = None,
        seed: int | None = None,
    ) -> Session:
        """A new session.

        `cores` gives it threads of its own there, and a run may take `timeout` seconds. Sessions
        with the same `seed` draw the same numbers in random operators that have none of their own.
        """
        count = check_threads(threads) or self._pool.threads
        core_bytes = np.array(cores, np.uint32).tobytes()
        limit = to_nanoseconds(timeout)
        nonzero_seed = seed_or_default(seed)
        return Session(
            _core.create_session(
                self._handle, count, core_bytes, limit, nonzero_seed, np.empty, coerce
            )
        )

    def generator(
        self,
        capacity: int | None = None,
        *,
        cache: DTypeLike = "float16",
        chunk: int | None = None,
        threads: int | None = None,
    ) -> Generator:
        """A new generator, for a language model.

        It has room for `capacity` tokens: by default 4,096, or the model's limit if that is lower.
        `cache` is float16, float32 or int8, and a prompt is run `chunk` tokens at a time.
        """
        handle = _core.create_generator(
            self._handle,
            count_or_default(capacity, "capacity"),
            np.dtype(cache).name,
            count_or_default(chunk, "chunk"),
            check_threads(threads) or self._pool.threads,
        )
        return Generator(handle, self._folder)

    def run(self, /, *arrays: Any, **named: Any) -> list[Array]:
        """As Session.run(), in a session that the model keeps."""
        if self.has_state:
            return self._first._run(arrays, named)
        try:
            session = self._idle.pop()
        except IndexError:
            session = self.session()
        try:
            return session._run(arrays, named)
        finally:
            self._idle.append(session)

    @contextmanager
    def _borrow(self) -> Iterator[Session]:
        """The session that run() would use. That spells this out, to save a microsecond."""
        if self.has_state:
            yield self._first
            return
        try:
            session = self._idle.pop()
        except IndexError:
            session = self.session()
        try:
            yield session
        finally:
            self._idle.append(session)

    def run_into(
        self, outputs: Sequence[Array | None], /, *arrays: Any, **named: Any
    ) -> list[Array]:
        """As Session.run_into()."""
        with self._borrow() as session:
            return session.run_into(outputs, *arrays, **named)

    def profile(self, /, *arrays: Any, **named: Any) -> list[Timing]:
        return self._first.profile(*arrays, **named)

    def observe(self, graph: "Graph", /, *arrays: Any, **named: Any) -> dict[str, Array]:
        """As Session.observe()."""
        return self._first.observe(graph, *arrays, **named)

    def verify(
        self, graph: "Graph", /, *arrays: Any, tolerance: float | None = None, **named: Any
    ) -> list[Finding]:
        """As Session.verify()."""
        return self._first.verify(graph, *arrays, tolerance=tolerance, **named)

    def reset(self) -> None:
        """Resets the state of run()."""
        self._first.reset()

    def steps(self) -> list[Step]:
        return [Step(*step) for step in _core.model_steps(self._handle)]

    def dot(self) -> str:
        """The optimized graph for Graphviz, coloured by back end."""
        return b"".join(_core.write_dot(self._handle)).decode()
