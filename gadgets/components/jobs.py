"""A long job on a page: the button that starts it, its progress, and why it failed."""

import time
from collections.abc import Callable
from typing import TypeVar

from gadgets.components.controls import button
from gadgets.components.messages import alert, hint, problem
from gadgets.screen.page import Bound, action
from gadgets.screen.screen import Screen
from gadgets.screen.tree import Child, el
from gadgets.workspace.cache import remembered

Parsed = TypeVar("Parsed")

PLACE = "job"
_POLL_MS = 400


@action(harmless=True)
def poll(_screen: Screen) -> None:
    """Asks only to be drawn again."""


@action(harmless=True)
def cancel(screen: Screen, name: str) -> None:
    screen.workspace.jobs.cancel(name)


def job_control(screen: Screen, name: str, subject: str, label: str, start: Bound, *options: Child) -> Child:
    job = screen.workspace.jobs.status(name)
    is_ours = job.subject == subject
    if not (job.is_active and is_ours):
        return [
            el("div.row.job", *options, button(label, start, "primary")),
            job.is_active
            and el(
                "div.row", hint("A run on earlier data is still going."), button("Cancel it", cancel(name), "quiet")
            ),
            job.state == "failed" and is_ours and alert(job.failure),
            problem(screen, PLACE),
        ]
    words = (
        "Waiting for its turn"
        if job.state == "waiting"
        else f"{job.done:,} of {job.total:,}"
        if job.total
        else f"Step {job.done:,}"
        if job.done
        else "Starting"
    )
    return el(
        "div.progress.job",
        words,
        el("progress", value=job.done / job.total if job.total else None, aria_label=label),
        button("Cancel", cancel(name)),
        el("Passing", on=poll(), ms=_POLL_MS, key=time.time()),
    )


def job_result(screen: Screen, name: str, subject: str, parse: Callable[[bytes], Parsed]) -> Parsed | None:
    jobs = screen.workspace.jobs
    result_id = jobs.result_id(name, subject)
    return None if result_id is None else remembered(("result", result_id), lambda: parse(jobs.result(result_id)))
