"""The MIRT page: key press to redrawn panels."""

from playwright.sync_api import Browser

from benchmarks.harness import SERVE, chromium, new_page, serving, settle
from benchmarks.timing import Trial, floor_server, floor_trial, key_press, medians, report


def _view(browser: Browser, address: str, *tabs: str) -> Trial:
    page = new_page(browser)
    page.goto(address + "mirt")
    for tab in tabs:
        page.get_by_role("tab", name=tab).click()
    settle(page)
    return key_press(page, page.get_by_role("slider").first)


def run() -> None:
    with floor_server() as floor, serving(SERVE) as ours, chromium() as browser:
        trials = {"floor": floor_trial(new_page(browser), floor), "Nine panels": _view(browser, ours)}
        singles = {
            name: _view(browser, ours, "One item", name) for name in ("Heatmap", "Information", "Difference", "Slice")
        }
        singles["One dimension"] = _view(browser, ours, "One dimension")
        singles["3-D surface"] = _view(browser, ours, "One item", "3-D surface")
        targets = {"Nine panels": 5} | dict.fromkeys(singles, 2)
        report("Key press to redrawn figure", medians(trials | singles, rounds=3, each=10), targets)
