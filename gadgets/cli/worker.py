"""`thetalab worker`"""

import os
import sys
import threading
from argparse import Namespace

from gadgets.logs import start_logging
from gadgets.workspace.queue import queue_of
from gadgets.workspace.stores import configured_store


def run(options: Namespace) -> None:
    start_logging()
    if hasattr(os, "nice"):
        # So that sliders stay live while every core is at work.
        os.nice(10)
    queue = queue_of(configured_store())
    if options.attached:
        threading.Thread(target=_leave_with_parent, daemon=True).start()
        queue.serve_in_turn()
    else:
        queue.serve()


def _leave_with_parent() -> None:
    """The pipe closes however the web server ends, even if it is killed."""
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(0)
