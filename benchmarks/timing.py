"""Timing in the browser, and the table that reports it."""

import random
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path

from playwright.sync_api import Locator, Page
from tabulate import tabulate

from benchmarks.harness import serving, settle

# From the key going down to the frame after every chart that was waited for has been drawn again.
_ARM = """(charts) => {
    window.timed = new Promise((resolve, reject) => addEventListener("keydown", async ({timeStamp}) => {
        setTimeout(() => reject(new Error(`Nothing was redrawn at ${location.href}`)), 10000);
        const plots = [...document.querySelectorAll(charts)];
        await Promise.all(plots.map((plot) => new Promise((drawn) => plot.once("plotly_afterplot", drawn))));
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
    }, {once: true, capture: true}));
}"""

# From an event to the frame after the first change within an element. A region changes all in one update.
_ARM_CHANGE = """([watched, event]) => {
    window.timed = new Promise((resolve, reject) => addEventListener(event, ({timeStamp}) => {
        setTimeout(() => reject(new Error("Nothing was redrawn")), 20000);
        const observer = new MutationObserver(() => {
            observer.disconnect();
            requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
        });
        const changes = {subtree: true, attributes: true, childList: true, characterData: true};
        observer.observe(document.querySelector(watched), changes);
    }, {once: true, capture: true}));
}"""

_PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""

Trial = Callable[[], float]


def floor_server() -> AbstractContextManager[str]:
    return serving([sys.executable, "-m", "benchmarks.floor"])


def key_press(page: Page, slider: Locator, charts: str = ".view .front .js-plotly-plot") -> Trial:
    """Milliseconds from an arrow key to the redrawn chart.

    The pause before a press varies, so that some presses meet the work that the last one left behind.
    """
    pauses = random.Random(0)
    presses = iter(range(sys.maxsize))

    def trial() -> float:
        slider.focus()
        page.wait_for_timeout(pauses.uniform(20, 200))
        page.evaluate(_ARM, charts)
        page.keyboard.press("ArrowRight" if next(presses) % 10 < 5 else "ArrowLeft")
        return float(page.evaluate("window.timed"))

    return trial


def click(page: Page, control: Locator, watched: str) -> Trial:
    def trial() -> float:
        page.evaluate(_ARM_CHANGE, [watched, "click"])
        control.click()
        return float(page.evaluate("window.timed"))

    return trial


def key_press_on_drawing(page: Page, slider: Locator) -> Trial:
    """As `key_press`, for an SVG drawing that changes with every press."""
    presses = iter(range(sys.maxsize))

    def trial() -> float:
        slider.focus()
        settle(page)
        page.evaluate(_ARM_CHANGE, [".canvas", "keydown"])
        page.keyboard.press("ArrowLeft" if next(presses) % 2 else "ArrowRight")
        return float(page.evaluate("window.timed"))

    return trial


def command(*words: str | Path) -> Trial:
    return clocked(lambda: subprocess.run(words, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))


def peak_memory(*words: str | Path) -> float:
    """Of a command, in MB. It is started from a small process, since a child's peak begins at its parent's."""
    return float(subprocess.check_output([sys.executable, "-c", _PEAK, *words])) / 1000


def floor_trial(page: Page, address: str) -> Trial:
    page.goto(address)
    page.wait_for_selector(".js-plotly-plot .point")
    return key_press(page, page.get_by_role("slider"), ".js-plotly-plot")


def clocked(work: Callable[[], object]) -> Trial:
    def trial() -> float:
        start = time.perf_counter()
        work()
        return 1000 * (time.perf_counter() - start)

    return trial


def medians(trials: Mapping[str, Trial], rounds: int, each: int = 1) -> dict[str, float]:
    """The trials take turns, so that a slow spell of the machine falls on all. The first round only warms up."""
    times: dict[str, list[float]] = {name: [] for name in trials}
    for _ in range(rounds + 1):
        for name, trial in trials.items():
            times[name] += [trial() for _ in range(each)]
    return {name: statistics.median(taken[each:]) for name, taken in times.items()}


def report(
    title: str, times: Mapping[str, float], targets: Mapping[str, float] | float | None = None, unit: str = "ms"
) -> None:
    """The first entry is the peer. A target is the largest ratio to it that is allowed."""
    peer_name, peer = next(iter(times.items()))
    rows = []
    for name, taken in times.items():
        target = targets.get(name) if isinstance(targets, Mapping) else None if name == peer_name else targets
        verdict = "" if target is None else f"{target:g}" + (" (missed)" if taken / peer > target else "")
        rows.append(
            [name, f"{taken:,.1f}", f"{taken / peer:.2f}" if taken > peer / 10 else f"{taken / peer:.2g}", verdict]
        )
    print(tabulate(rows, [title, unit, "Ratio", "Target"], tablefmt="github", disable_numparse=True), end="\n\n")
