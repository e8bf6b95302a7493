"""The parts that give pages the same shape."""

from collections.abc import Mapping

from gadgets.screen.tree import Element, el, region


def bench(readings: str | None = None) -> Element:
    """The region "controls" on the left, "result" under "views", and on the right perhaps a region of readings."""
    return el(
        "div.bench.three" if readings else "div.bench",
        el("aside.panel.controls", el("div.scroll", region("controls")), aria_label="Controls"),
        el(
            "section.panel.results",
            region("views"),
            el("div.view", region("result"), role="tabpanel", aria_label="Result"),
        ),
        readings and el("aside.panel.readings", region(readings), aria_label="Detail", tabIndex=0),
    )


def facts(figures: Mapping[str, str]) -> Element:
    return el("div.facts", (el("span", f"{name} ", el("b", figure)) for name, figure in figures.items()))
