"""The pools of threads that models share."""

from weakref import WeakValueDictionary

from ulna import _core


class ThreadPool:
    """Its threads end when the last model that uses it does."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self.handle: object = _core.create_thread_pool(threads)


_pools: WeakValueDictionary[int, ThreadPool] = WeakValueDictionary()


def check_threads(threads: int | None) -> int:
    """Gives the count as the C API takes it, where 0 is the default."""
    if threads is not None and threads < 1:
        raise ValueError(f"threads must be at least 1, not {threads}")
    return threads or 0


def shared_thread_pool(threads: int | None) -> ThreadPool:
    """One for each count, so that neither more models nor more callers add threads."""
    count = check_threads(threads)
    return _pools.get(count) or _pools.setdefault(count, ThreadPool(count))
