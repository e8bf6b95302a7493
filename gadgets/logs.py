"""Logs that say where a fault happened, and nothing of whose work it met."""

import logging
import traceback
from typing import Any


class _WithoutMessages(logging.Formatter):
    def formatException(self, ei: Any) -> str:  # noqa: N802 (the name is the standard library's)
        """An exception's message often quotes the value that caused it."""
        kind, _, trace = ei
        return f"Traceback (most recent call last):\n{''.join(traceback.format_tb(trace))}{kind.__name__}"


def start_logging() -> None:
    """Unless the host program has its own."""
    handler = logging.StreamHandler()
    handler.setFormatter(_WithoutMessages("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.basicConfig(handlers=[handler])
