"""Questions about rows that may not be respondents, and about respondents that may look like no row."""

from collections.abc import Sequence

from models.data import cells
from models.data.reading import AmbiguityError, Answer
from models.data.responses import Responses
from models.data.sheet import Column
from models.notation import counted

_FEWEST_ROWS = 12


def ask_about_rows(responses: Responses, items: Sequence[Column]) -> None:
    _ask_about_summary_row(responses, items)
    _ask_about_ticks(responses, items)


def _ask_about_summary_row(responses: Responses, items: Sequence[Column]) -> None:
    """A row of sums or means under 0/1 items has, in most of them, the only other value."""
    rows = responses.sheet.rows
    for row in (-1, 0) if len(rows) >= _FEWEST_ROWS else ():
        odd = [column for column in items if _is_lone_third_value(column, cells.key(column.cell(row)))]
        if len(odd) > 1 and 2 * len(odd) > len(items):
            skipped = [*responses.reading.layout.skip_rows, int(rows[row])]
            raise AmbiguityError(
                f'Row {rows[row]:,} has values that no other row has, such as "{odd[0].cell(row)}" in '
                f'"{odd[0].name}". Is it a row of totals or means?',
                [Answer(f"Leave out row {rows[row]:,}", {"layout": {"skip_rows": skipped}})],
            )


def _is_lone_third_value(column: Column, key: str) -> bool:
    values = column.tally.keys() - cells.MISSING
    return column.tally[key] == 1 and key in values and sum(column.tally[value] > 1 for value in values) == 2


def _ask_about_ticks(responses: Responses, items: Sequence[Column]) -> None:
    reading, empty_rows = responses.reading, responses.sheet.empty_rows
    if "" not in reading.meanings and all(column.tally.keys() - {""} for column in items):
        values = {key for column in items for key in column.tally}
        if len(values) == 2 and "" in values:
            tick = max(values)
            raise AmbiguityError(
                f'The items hold only "{tick}" and empty cells. Are they tick boxes?',
                [Answer(f'Count "{tick}" as 1, and an empty cell as 0', {"meanings": {tick: "1", "": "0"}})],
            )
    if reading.meanings.get("", "missing") != "missing" and empty_rows and reading.layout.empty_rows is None:
        raise AmbiguityError(
            f"The file has {counted(empty_rows, 'row')} with no cell filled, and an empty cell is a response here.",
            [
                Answer("They are respondents", {"layout": {"empty_rows": "keep"}}),
                Answer("They are blank lines", {"layout": {"empty_rows": "drop"}}),
            ],
        )
