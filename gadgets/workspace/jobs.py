"""A workspace's long jobs. Their state and results are in the store, so they outlast a reload or a restart.

A job has a name, such as "bootstrap", and a subject, which says what it was run on. A new job of a name
replaces the one in progress, and replaces the last result only once it has its own.
"""

import logging
import secrets
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Literal

from pydantic import BaseModel

from gadgets.workspace.queue import queue_at
from gadgets.workspace.store import Store
from models.errors import ThetalabError
from models.progress import Progress

_log = logging.getLogger(__name__)

MOST_WAITING = 20
_BEAT_SECONDS = 0.25
SILENT_SECONDS = 15
_DIED = "The job stopped without finishing: its worker ran out of memory, or was shut down. Run it again."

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
        queue, job_id = queue_at(self._store.folder), secrets.token_hex(8)
        if len(queue) >= MOST_WAITING:
            queue.wake()
            raise ThetalabError(f"The server already has {MOST_WAITING} jobs waiting. Try again in a few minutes.")
        self._change(name, None, id=job_id, subject=subject, state="waiting", done=0, total=0, values=[], failure="")
        queue.add(partial(_run, self._key, name, job_id, work))

    def cancel(self, name: str) -> None:
        self._change(name, None, id="", state="idle")

    def status(self, name: str) -> Job:
        job = self._job(name)
        if job.state == "waiting" and len(queue := queue_at(self._store.folder)):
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
        self.perform(name, job_id, lambda _: content)

    def result_id(self, name: str, subject: str) -> str | None:
        result = self._job(name).result
        return result.id if result and result.subject == subject else None

    def result(self, result_id: str) -> bytes:
        if (content := self._store.entry(self._key, f"result:{result_id}")) is None:
            raise ThetalabError("This result has just been replaced by a newer one. Reload the page.")
        return content

    def perform(self, name: str, job_id: str, work: Work) -> None:
        """In the worker."""
        if not (job := self._change(name, job_id, state="running")):
            return
        steps, values, is_over = {"done": 0, "total": 0}, list[float](), threading.Event()

        def beat() -> None:
            while not is_over.wait(_BEAT_SECONDS):
                if not self._change(name, job_id, **steps, values=values.copy()):
                    is_over.set()

        def progress(done: int, total: int, value: float | None = None) -> None:
            steps.update(done=done, total=total)
            values.extend([] if value is None else [value])
            if is_over.is_set():
                raise _CancelledError

        threading.Thread(target=beat, daemon=True).start()
        try:
            self._store.put(self._key, f"result:{job_id}", work(progress))
            is_wanted = self._change(name, job_id, state="idle", result=Result(id=job_id, subject=job.subject))
            if unwanted := (job.result and job.result.id) if is_wanted else job_id:
                self._store.put(self._key, f"result:{unwanted}", None)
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

    def _change(self, name: str, job_id: str | None, /, **fields: object) -> Job | None:
        """Gives the job as it then is. With an id, nothing changes unless that is still the job of this name."""
        changed = []

        def rewritten(content: bytes | None) -> bytes | None:
            job = Job.model_validate_json(content or b"{}")
            if job_id not in (None, job.id):
                return content
            changed.append(job.model_copy(update=fields | {"heard": time.time()}))
            return changed[0].model_dump_json().encode()

        self._store.update(self._key, f"job:{name}", rewritten)
        return next(iter(changed), None)


def _run(key: str, name: str, job_id: str, work: Work, store: Store) -> None:
    Jobs(store, key).perform(name, job_id, work)
