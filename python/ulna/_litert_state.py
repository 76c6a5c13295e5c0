"""When LiteRT returns a model's variables to their initial values.

It restarts variable tensors, such as a recurrent layer's, in reset_all_variables() and whenever it
allocates their subgraph's tensors anew. For an entry point that is after a resize, and for the body
of an IF or a WHILE each time that operator runs. Seeded random operators restart only on such an
allocation, and resource variables never.
"""

from collections.abc import Iterable

from ulna import _core
from ulna._graph import Graph
from ulna._model import Model, Session


class State:
    def __init__(
        self, graph: Graph, model: Model, session: Session, signed: Iterable[Session]
    ) -> None:
        self._session = session
        self._tells_kinds = model.format == "tflite"
        # Not those of the model, whose passes may have moved a body into its caller.
        variables = graph._call(_core.graph_variables) if self._tells_kinds else []
        self._plain = [index for _, index, kind in variables if kind == "plain"]
        self._by_entry: dict[int, list[int]] = {e._subgraph: [] for e in (session, *signed)}
        self._of_bodies: list[int] = []
        for subgraph, index, kind in variables:
            if kind != "lasting":
                self._by_entry.get(subgraph, self._of_bodies).append(index)

    def _reset(self, variables: list[int]) -> None:
        for index in variables:
            _core.reset_variable(self._session._handle, index)

    def reset_all(self) -> None:
        if self._tells_kinds:
            self._reset(self._plain)
        else:
            self._session.reset()

    def reset_for_allocation(self, entry: Session) -> None:
        self._reset(self._by_entry[entry._subgraph])

    def reset_for_run(self) -> None:
        self._reset(self._of_bodies)


def carry_over(old: Session, new: Session) -> None:
    _core.copy_state(new._handle, old._handle)
