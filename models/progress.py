"""Long work on every core, with a way to watch it and to stop it."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol, TypeVar

Part = TypeVar("Part")
Result = TypeVar("Result")


class Progress(Protocol):
    def __call__(self, done: int, total: int, value: float | None = None, /) -> None:
        """Is told how many steps are done, of how many (0 if that is not known), and perhaps what they have come to.

        It may raise, to cancel the work.
        """


CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def unwatched(_done: int, _total: int, _value: float | None = None) -> None:
    pass


def in_parallel(work: Callable[[Part], Result], parts: Sequence[Part], progress: Progress) -> Iterator[Result]:
    """In the order of `parts`. Threads serve, because the work is in kernels that let go of the interpreter."""
    pool = ThreadPoolExecutor(CORES)
    try:
        for done, result in enumerate(pool.map(work, parts), start=1):
            progress(done, len(parts))
            yield result
    finally:
        pool.shutdown(cancel_futures=True)
