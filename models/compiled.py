"""Loops compiled by Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compiled once and kept on disk. It lets other threads run, and may reorder sums, but keeps NaN and infinity."""
    return cast(Function, njit(function, cache=True, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy"))
