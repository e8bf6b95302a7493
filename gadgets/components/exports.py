"""Figures with their downloads, and numbers as CSV."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from gadgets.components.controls import button
from gadgets.figures.style import PRINT_LAYOUT, Figure, shades
from gadgets.screen.page import Bound
from gadgets.screen.screen import Screen, file_stem
from gadgets.screen.tree import Child, Element, el
from models.arrays import Array
from models.network.model import Node
from models.network.tables import all_row_states

# A plain negative number is no formula.
_FORMULA = re.compile(r"\s*(?!-\d+(\.\d+)?(e[+-]\d+)?\Z)[=+\-@]")

Rows = Iterable[Sequence[str | float | None]]


def figure(label: str, name: str, drawn: Figure, numbers: Bound, *caption: Child) -> Element:
    """`name` is for the downloaded files, and `numbers` the action that downloads the CSV."""
    return el(
        "Figure",
        el("div.caption", *caption),
        csv_button(label, numbers),
        **drawn.layers(),
        print=PRINT_LAYOUT | drawn.print_layout,
        size={"minHeight": drawn.least_height, "maxHeight": drawn.greatest_height},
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


def table_rows(parents: Sequence[Node], columns: Sequence[str], numbers: Array) -> Rows:
    yield [*(parent.name for parent in parents), *columns]
    for states, row in zip(all_row_states(parents), numbers.tolist(), strict=True):
        yield [*states, *row]


def download_csv(screen: Screen, name: str, rows: Rows) -> None:
    # The byte-order mark is what makes Excel read accents rightly.
    text = io.StringIO("\ufeff")
    text.seek(1)
    csv.writer(text).writerows([_inert(entry) for entry in row] for row in rows)
    screen.download(name, "csv", text.getvalue(), "text/csv")


def _inert(entry: str | float | None) -> str | float | None:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{entry}" if isinstance(entry, str) and _FORMULA.match(entry) else entry
