"""The Q-matrix: items by skills, with their parameters, edited like a spreadsheet."""

from gadgets.components.exports import csv_button, download_csv
from gadgets.components.grid import cell, grid, paged, pasted
from gadgets.components.messages import hint, problem
from gadgets.pages.network.inquiry import Inquiry
from gadgets.screen.page import action
from gadgets.screen.screen import Screen
from gadgets.screen.tree import Child, Element, el
from models.network import qmatrix
from models.network.model import Node
from models.network.qmatrix import Column

# Each cell is a text box, and a browser slows down beyond a few thousand of them.
_CELLS_A_PAGE = 1800

_HELP = (
    "Under a skill, type the item's alpha (its beta under an offset rule), x for a default, or nothing. "
    "“1; 0” gives each transition its own value. Type in the last row to add an item. To add many, paste from "
    "a spreadsheet into the Item column: with a header row, columns and items go by name and new skills are made."
)


def _listed(inquiry: Inquiry) -> list[Node]:
    """A search narrows the rows to the items that it finds, and to those of the skills that it finds."""
    found = {node.name for node in inquiry.matches}
    return [
        item for item in inquiry.items if not inquiry.memory.search or found.intersection((item.name, *item.parents))
    ]


@action("qmatrix")
def edit_cells(screen: Screen, row: int, column: int, text: str) -> None:
    shown = [item.name for item in _listed(Inquiry(screen))]
    model, notes = qmatrix.with_block(screen.model, shown, row, column, pasted(text))
    screen.workspace.commit(model, "Edit the Q-matrix")
    screen.say(*notes)


@action()
def download_qmatrix(screen: Screen) -> None:
    columns = qmatrix.columns(screen.model)
    rows = (qmatrix.row_of(item, digits=15) for item in Inquiry(screen).items)
    body = ([row.get(column, "") for column in columns] for row in rows)
    download_csv(screen, f"{screen.model.name} Q-matrix", [[column.title for column in columns], *body])


def draw(inquiry: Inquiry) -> Child:
    columns, items = qmatrix.columns(inquiry.model), _listed(inquiry)
    rows, pager = paged(inquiry.screen, "qmatrix", len(items), max(5, min(100, _CELLS_A_PAGE // len(columns))))
    headers = (
        el(f"th.{_style(column)}", el("span", column.title), scope="col", title=column.title) for column in columns
    )
    body = [_row(row, items[row].name, columns, qmatrix.row_of(items[row])) for row in rows]
    return [
        el("div.view-head", hint(_HELP), pager, csv_button("the Q-matrix", download_qmatrix())),
        el("div.qmatrix", grid("Q-matrix", headers, [*body, _row(len(items), "a new item", columns, {})])),
        problem(inquiry.screen, "qmatrix"),
    ]


def _style(column: Column) -> str:
    return "skill" if column.is_skill else column.title.lower()


def _row(row: int, name: str, columns: list[Column], cells: dict[Column, str]) -> Element:
    boxes = (
        el(
            f"td.{_style(column)}",
            cell(
                edit_cells(row, index),
                cells.get(column, ""),
                f"{column.title} of {name}",
                placeholder="New item" if column == qmatrix.NAME else " ",
                title=cells.get(column),
            ),
        )
        for index, column in enumerate(columns)
    )
    return el("tr", boxes)
