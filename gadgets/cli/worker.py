"""`thetalab worker`"""

import os
import sys
import threading
from argparse import Namespace

from gadgets.workspace.queue import queue_at
from gadgets.workspace.store import data_folder


def run(options: Namespace) -> None:
    if options.attached:
        threading.Thread(target=_leave_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        # So that sliders stay live while every core is at work.
        os.nice(15)
    queue_at(data_folder()).serve()


def _leave_with_parent() -> None:
    """The pipe closes however the web server ends, even if it is killed."""
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(0)
