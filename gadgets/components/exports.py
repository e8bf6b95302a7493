"""Figures with their downloads, and numbers as CSV."""

import csv
import io
from collections.abc import Iterable, Sequence

from gadgets.components.controls import button
from gadgets.figures.style import PRINT_LAYOUT, Figure, shades
from gadgets.screen.page import Bound
from gadgets.screen.screen import Screen, file_stem
from gadgets.screen.tree import Child, Element, el

Rows = Iterable[Sequence[str | float]]


def figure(label: str, name: str, drawn: Figure, numbers: Bound, *caption: Child) -> Element:
    """`name` is for the downloaded files, and `numbers` the action that downloads the CSV."""
    return el(
        "Figure",
        el("div.caption", *caption),
        csv_button(label, numbers),
        **drawn.layers(),
        print=PRINT_LAYOUT | drawn.print_layout,
        minHeight=drawn.least_height,
        label=label,
        name=file_stem(name),
        key=label,
    )


def csv_button(label: str, on: Bound) -> Element:
    return button("CSV", on, "quiet", aria_label=f"Download {label} as CSV")


def legend(states: Sequence[str]) -> Element:
    """In HTML, because Plotly's own legend is laid out anew at every redraw."""
    keys = zip(states, shades(len(states)), strict=True)
    return el("ul.legend", (el("li", el("i", style={"background": shade}), state) for state, shade in keys))


def download_csv(screen: Screen, name: str, rows: Rows) -> None:
    # The byte-order mark is what makes Excel read accents rightly.
    text = io.StringIO("\ufeff")
    text.seek(1)
    csv.writer(text).writerows([_inert(entry) for entry in row] for row in rows)
    screen.download(name, "csv", text.getvalue(), "text/csv")


def _inert(entry: str | float) -> str | float:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{entry}" if isinstance(entry, str) and entry.lstrip().startswith(("=", "+", "-", "@")) else entry
