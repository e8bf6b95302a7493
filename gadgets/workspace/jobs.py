"""A workspace's long jobs. Their state and results are in the store, so they outlast a reload or a restart.

A job has a name, such as "bootstrap", and a subject, which says what it was run on. A new job of a name
replaces the one in progress, and replaces the last result only once it has its own.
"""

import logging
import os
import pickle
import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel

from gadgets.workspace.queue import queue_of
from gadgets.workspace.store import Changes, Store, StoreError, UnreachableError
from models.errors import ThetalabError
from models.progress import Progress

_log = logging.getLogger(__name__)

MOST_WAITING = 100
MOST_IN_A_WORKSPACE = 2
_BEAT_SECONDS = 0.25
SILENT_SECONDS = 15
_STORING_SECONDS = 120
_DIED = (
    "The job stopped without finishing: its worker ran out of memory, was shut down, or lost the store. Run it again."
)

Work = Callable[[Progress], bytes]


class Result(BaseModel):
    id: str
    subject: str


class Job(BaseModel):
    id: str = ""
    subject: str = ""
    state: Literal["idle", "waiting", "running", "failed"] = "idle"
    done: int = 0
    total: int = 0
    values: list[float] = []
    """What each step has come to, for a job that says."""
    heard: float = 0
    """When it last gave a sign of life."""
    failure: str = ""
    result: Result | None = None

    @property
    def is_active(self) -> bool:
        return self.state in ("waiting", "running")


class _CancelledError(Exception):
    pass


class Jobs:
    def __init__(self, store: Store, key: str) -> None:
        self._store, self._key = store, key

    def start(self, name: str, subject: str, work: Work) -> None:
        queue = queue_of(self._store)
        others = [own.removeprefix("job:") for own in self._store.names(self._key) if own.startswith("job:")]
        if sum(self.status(other).is_active for other in others if other != name) >= MOST_IN_A_WORKSPACE:
            raise ThetalabError(f"You already have {MOST_IN_A_WORKSPACE} jobs in progress. Wait for one, or cancel it.")
        if len(turns := queue.turns()) >= MOST_WAITING and (self._key, name) not in turns:
            queue.wake()
            raise ThetalabError(f"The server already has {MOST_WAITING} jobs waiting. Try again in a few minutes.")
        job_id = secrets.token_hex(8)
        fresh = {
            "id": job_id,
            "subject": subject,
            "state": "waiting",
            "done": 0,
            "total": 0,
            "values": [],
            "failure": "",
        }
        self._change(name, None, lambda _: {f"work:{name}": pickle.dumps((job_id, work))}, **fresh)
        # A job that replaces a waiting one takes over its turn, so that no workspace can fill the queue.
        if (self._key, name) not in queue.turns():
            queue.add(_take_turn, self._key, name)
        queue.wake()

    def take_turn(self, name: str) -> None:
        """In the worker."""
        taken: bytes | None = None

        def take(content: bytes | None) -> None:
            nonlocal taken
            taken = content

        self._store.update(self._key, f"work:{name}", take)
        if taken:
            self._perform(name, *pickle.loads(taken))

    def cancel(self, name: str) -> None:
        self._change(name, None, lambda _: {f"work:{name}": None}, id="", state="idle")

    def status(self, name: str) -> Job:
        job = self._job(name)
        if job.state == "waiting" and (self._key, name) in (queue := queue_of(self._store)).turns():
            queue.wake()
            self._change(name, job.id)
        elif job.is_active and time.time() - job.heard > SILENT_SECONDS:
            # A worker that was only asleep, as in a closed laptop, takes the job up again with its next beat.
            return job.model_copy(update={"state": "failed", "failure": _DIED})
        return job

    def keep(self, name: str, subject: str, content: bytes) -> None:
        """A result that needed no job."""
        job_id = secrets.token_hex(8)
        self._change(name, None, id=job_id, subject=subject)
        self._perform(name, job_id, lambda _: content)

    def result_id(self, name: str, subject: str) -> str | None:
        result = self._job(name).result
        return result.id if result and result.subject == subject else None

    def result(self, result_id: str) -> bytes:
        if (content := self._store.entry(self._key, f"result:{result_id}")) is None:
            raise ThetalabError("This result has just been replaced by a newer one. Reload the page.")
        return content

    def _perform(self, name: str, job_id: str, work: Work) -> None:
        if not (job := self._change(name, job_id, state="running")):
            return
        steps, values, is_over = {"done": 0, "total": 0}, list[float](), threading.Event()

        def beat() -> None:
            while not is_over.wait(_BEAT_SECONDS):
                # The work goes on while the store is away.
                with suppress(StoreError):
                    if not self._change(name, job_id, **steps, values=values.copy()):
                        is_over.set()

        def progress(done: int, total: int, value: float | None = None) -> None:
            steps.update(done=done, total=total)
            values.extend([] if value is None else [value])
            if is_over.is_set():
                raise _CancelledError

        threading.Thread(target=beat, daemon=True).start()
        try:
            with ThreadPoolExecutor(1, initializer=_give_way) as pool:
                self._finish(name, Result(id=job_id, subject=job.subject), pool.submit(work, progress).result())
        except _CancelledError:
            pass
        except ThetalabError as error:
            self._change(name, job_id, state="failed", failure=str(error))
        except Exception:
            _log.exception("The job %s failed", name)
            self._change(
                name, job_id, state="failed", failure="The job ran into a fault. The server's log has the details."
            )
        finally:
            is_over.set()

    def _job(self, name: str) -> Job:
        return Job.model_validate_json(self._store.entry(self._key, f"job:{name}") or b"{}")

    def _finish(self, name: str, result: Result, content: bytes) -> None:
        """The new result takes the old one's place in one step, which waits out a restart of the store."""

        def exchanged(job: Job) -> Changes:
            return ({f"result:{job.result.id}": None} if job.result else {}) | {f"result:{result.id}": content}

        for _ in range(_STORING_SECONDS):
            with suppress(UnreachableError):
                self._change(name, result.id, exchanged, state="idle", result=result)
                return
            time.sleep(1)

    def _change(
        self, name: str, job_id: str | None, also: Callable[[Job], Changes] = lambda _: {}, /, **fields: object
    ) -> Job | None:
        """Gives the job as it then is. With an id, nothing changes unless that is still the job of this name."""
        changed: Job | None = None

        def changes() -> Changes:
            nonlocal changed
            job = self._job(name)
            changed = job.model_copy(update=fields | {"heard": time.time()}) if job_id in (None, job.id) else None
            return {**also(job), f"job:{name}": changed.model_dump_json().encode()} if changed else {}

        self._store.change(self._key, changes)
        return changed


def _give_way() -> None:
    """On Linux this thread, and those that it starts, then run only on idle cores. The heartbeat is not among them."""
    with suppress(AttributeError, OSError):
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))


def _take_turn(store: Store, key: str, name: str) -> None:
    Jobs(store, key).take_turn(name)
