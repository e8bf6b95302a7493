"""Results that a web worker keeps so as not to work them out again. Losing them loses nothing."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from cachetools import LRUCache, cached

Result = TypeVar("Result")

_BYTES = 1_500_000_000
# Also for what does not say its size, so that the number of results is bounded too.
_LEAST_BYTES = 2_000_000


@cached(
    LRUCache(_BYTES, getsizeof=lambda result: getattr(result, "nbytes", 0) + _LEAST_BYTES),
    key=lambda key, _work: key,
    condition=threading.Condition(),
)
def _remembered(_key: Hashable, work: Callable[[], Any]) -> Any:
    return work()


def remembered(key: Hashable, work: Callable[[], Result]) -> Result:
    """`key` says all that the result depends on. Requests that want it at the same time share one computation."""
    result: Result = _remembered(key, work)
    return result


def forget_all() -> None:
    _remembered.cache_clear()
