"""The parts that give pages the same shape."""

from collections.abc import Mapping

from gadgets.screen.tree import Element, el, region


def bench() -> Element:
    """The region "controls" on the left, and "result" under "views" on the right."""
    return el(
        "div.bench",
        el("aside.panel.controls", el("div.scroll", region("controls")), aria_label="Controls"),
        el(
            "section.panel.results",
            region("views"),
            el("div.view", region("result"), role="tabpanel", aria_label="Result"),
        ),
    )


def facts(figures: Mapping[str, str]) -> Element:
    return el("div.facts", (el("span", f"{name} ", el("b", figure)) for name, figure in figures.items()))
