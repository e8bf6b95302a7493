"""Excel workbooks in which text stays text."""

from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

from xlsxwriter import Workbook

from models import limits
from models.errors import ThetalabError


def write(file: BinaryIO, sheets: Iterable[tuple[str, Iterable[Sequence[Any]]]]) -> None:
    """Each sheet's first row is its header."""
    with Workbook(file, {"constant_memory": True}) as book:
        bold = book.add_format({"bold": True})
        for name, rows in sheets:
            sheet = book.add_worksheet(name)
            # Otherwise some text would become a formula or a link.
            sheet.add_write_handler(str, lambda own, *where: own.write_string(*where))
            sheet.freeze_panes(1, 0)
            for number, row in enumerate(rows):
                check_size(number, len(row))
                sheet.write_row(number, 0, row, None if number else bold)


def check_size(rows: int, columns: int) -> None:
    if rows >= 2**20 or columns > 2**14 or rows * columns > limits.WRITTEN_WORKBOOK_CELLS:
        raise ThetalabError(
            f"This is too much for a workbook, whose limit is {limits.WRITTEN_WORKBOOK_CELLS:,} cells. Use CSV."
        )
