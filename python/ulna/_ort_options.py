"""ONNX Runtime's options. One that only tunes that engine is kept, and changes nothing."""

import enum
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from ulna._model import Session
from ulna._ort_errors import Fail

PROVIDER = "CPUExecutionProvider"
Providers: TypeAlias = Sequence[str | tuple[str, Mapping[str, Any]]] | None


class GraphOptimizationLevel(enum.IntEnum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(enum.IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class ExecutionOrder(enum.IntEnum):
    DEFAULT = 0
    PRIORITY_BASED = 1
    MEMORY_EFFICIENT = 2


def warn_of_other_providers(providers: Providers) -> None:
    """As ONNX Runtime does where it lacks them."""
    for provider in providers or ():
        name = provider if isinstance(provider, str) else provider[0]
        if name != PROVIDER:
            warnings.warn(
                f"Ulna has no {name}; choose its back ends with backends=[...]", stacklevel=3
            )


def _look_up(entries: Mapping[str, str], key: str) -> str:
    if key not in entries:
        raise RuntimeError(f"the options have no entry '{key}'")
    return entries[key]


@dataclass
class SessionOptions:
    intra_op_num_threads: int = 0
    graph_optimization_level: GraphOptimizationLevel = GraphOptimizationLevel.ORT_ENABLE_ALL
    inter_op_num_threads: int = 0
    execution_mode: ExecutionMode = ExecutionMode.ORT_SEQUENTIAL
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    log_severity_level: int = -1
    log_verbosity_level: int = 0
    enable_profiling: bool = False
    execution_order: ExecutionOrder = ExecutionOrder.DEFAULT
    logid: str = ""
    optimized_model_filepath: str = ""
    profile_file_prefix: str = "onnxruntime_profile_"
    use_deterministic_compute: bool = False
    use_per_session_threads: bool = True
    _entries: dict[str, str] = field(default_factory=dict, repr=False)
    _sizes_by_name: dict[str, int] = field(default_factory=dict, repr=False)
    _sizes_by_denotation: dict[str, int] = field(default_factory=dict, repr=False)

    def add_session_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def get_session_config_entry(self, key: str) -> str:
        return _look_up(self._entries, key)

    def add_free_dimension_override_by_name(self, name: str, size: int) -> None:
        self._sizes_by_name[name] = size

    def add_free_dimension_override_by_denotation(self, denotation: str, size: int) -> None:
        self._sizes_by_denotation[denotation.lower()] = size

    def add_provider(self, provider_name: str, options: Mapping[str, str]) -> None:
        warn_of_other_providers([provider_name])

    def has_providers(self) -> bool:
        return False

    def register_custom_ops_library(self, path: str) -> None:
        raise Fail(f"Ulna cannot load '{path}', which is for ONNX Runtime; see ulna.Operator")

    def add_initializer(self, *replacements: object) -> None:
        raise Fail("Ulna cannot replace initializers, but feeds those that are listed as inputs")

    add_external_initializers = add_external_initializers_from_files_in_memory = add_initializer


class RunOptions:
    def __init__(self) -> None:
        self.log_severity_level, self.log_verbosity_level, self.logid = -1, 0, ""
        self.only_execute_path_to_fetches = False
        self._entries: dict[str, str] = {}
        self._terminates = False
        self._running: list[Session] = []

    @property
    def terminate(self) -> bool:
        """Setting it ends the runs that have these options, and fails later ones."""
        return self._terminates

    @terminate.setter
    def terminate(self, terminates: bool) -> None:
        self._terminates = terminates
        for session in list(self._running) if terminates else ():
            session.cancel()

    def add_run_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def get_run_config_entry(self, key: str) -> str:
        return _look_up(self._entries, key)
