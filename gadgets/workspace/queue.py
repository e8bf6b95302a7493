"""The queue of long jobs, on Huey, and the worker process that empties it."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path

from filelock import FileLock
from huey import SqliteHuey

from gadgets.workspace.store import Store

RUNNING_AT_ONCE = 2
_ROOT = Path(__file__).parents[2]


class Queue:
    def __init__(self, folder: Path) -> None:
        self._store, self._path = Store(folder), folder / "jobs.sqlite3"
        self._path.touch(mode=0o600)
        self._huey = SqliteHuey("thetalab", filename=str(self._path), results=False, timeout=30)
        self._task = self._huey.task(name="job")(lambda work: work(self._store))
        self._worker: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def add(self, work: Callable[[Store], None]) -> None:
        """`work` must be something that can be pickled."""
        self._task(work)
        self.wake()

    def __len__(self) -> int:
        return int(self._huey.pending_count())

    def wake(self) -> None:
        """Start a worker unless this process already has one. It ends when this process does."""
        with self._lock:
            if self._worker is None or self._worker.poll() is not None:
                self._worker = subprocess.Popen(
                    [sys.executable, "-m", "gadgets.cli", "worker", "--attached"],
                    stdin=subprocess.PIPE,
                    cwd=_ROOT,
                    env=os.environ | {"THETALAB_DATA_DIR": str(self._store.folder)},
                    start_new_session=True,
                )

    def serve(self) -> None:
        """Of the workers of several web processes, one serves and the others stand by, so that the cap holds."""
        with FileLock(self._path.with_suffix(".lock")):
            self._huey.create_consumer(workers=RUNNING_AT_ONCE, periodic=False, initial_delay=0.05, max_delay=0.2).run()


@cache
def queue_at(folder: Path) -> Queue:
    return Queue(folder)
