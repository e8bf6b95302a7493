"""Long files: a row for each respondent and item."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from models.arrays import Integers
from models.data import cells
from models.data.reading import AmbiguityError, Answer
from models.data.roles import guess_role
from models.data.sheet import Column, Sheet, check_shape
from models.errors import DataError
from models.notation import counted

_ITEM = re.compile(r"(item|question|task|variable|itm|q)([ ._-]?(id|name|no|number|code))?|name|key")
_RESPONSE = re.compile(r"resp(onse)?|answer|score|value|(is[ ._-]?)?correct|result|outcome|y")
_MOST_COLUMNS = 20


def ask_if_long(sheet: Sheet) -> None:
    if shape := likely_shape(sheet):
        respondent, item, response = shape
        raise AmbiguityError(
            f'This looks like a long file, with respondents in "{respondent}", items in "{item}" '
            f'and responses in "{response}". Is it?',
            [
                Answer("Yes, a row for each response", {"shape": shape}),
                Answer("No, a row for each respondent", {"shape": "wide"}),
            ],
        )


def likely_shape(sheet: Sheet) -> tuple[str, str, str] | None:
    """Two columns that repeat their values but seldom a pair of them, and a third of responses."""
    columns, rows = sheet.columns, len(sheet.rows)
    if not 3 <= len(columns) <= _MOST_COLUMNS:
        return None
    items = [column for column in columns if _ITEM.fullmatch(column.name.casefold())]
    responses = [column for column in columns if _RESPONSE.fullmatch(column.name.casefold())]
    if len(columns) == 3 and not all(map(cells.is_response, columns[1].tally.keys() - cells.MISSING)):
        items, responses = items or [columns[1]], responses or [columns[2]]
    for item in items if responses else ():
        others = [column for column in columns if column not in (item, responses[0])]
        for respondent in sorted(others, key=lambda column: guess_role(column) != "identifier"):
            if item is not responses[0] and 1 < item.variety <= rows / 2 and 2 < respondent.variety < rows:
                pairs = respondent.codes.astype(np.int64) * len(item.levels) + item.codes
                if len(pd.unique(pairs)) > 0.9 * rows and guess_role(responses[0]) != "count":
                    return respondent.name, item.name, responses[0].name
    return None


def pivoted(sheet: Sheet, shape: tuple[str, str, str]) -> Sheet:
    """Respondents and items come in the order of their first rows."""
    if len(set(shape)) < 3:
        raise DataError("A long file needs three different columns: respondent, item and response.")
    respondent, item, response = map(sheet.column, shape)
    (people, who), (names, what) = _distinct(sheet, respondent), _distinct(sheet, item)
    check_shape(len(people), len(names))
    if respondent.name in names:
        raise DataError(f'An item has the name of the column of respondents, "{respondent.name}". Rename one.')
    levels = [*response.levels, ""]
    grid = np.full((len(names), len(people)), len(levels) - 1, dtype=np.min_scalar_type(len(levels)))
    grid[what, who] = response.codes
    values = pd.factorize(np.array([*response.keys, ""], dtype=object))[0]
    if len(clashes := np.flatnonzero(values[grid[what, who]] != values[response.codes])):
        first = clashes[0]
        last = np.flatnonzero((who == who[first]) & (what == what[first]))[-1]
        raise DataError(
            f'"{people[who[first]]}" has two responses to "{names[what[first]]}": "{response.cell(first)}" in row '
            f'{sheet.rows[first]:,} and "{response.cell(last)}" in row {sheet.rows[last]:,}. Keep one.'
        )
    columns = [Column(name, levels, codes, response.labels) for name, codes in zip(names, grid, strict=True)]
    note = f"{counted(len(sheet.rows), 'row')} of a long file are laid out with a row for each respondent."
    return replace(
        sheet,
        columns=[Column(respondent.name, people, np.arange(len(people))), *columns],
        rows=np.arange(len(people)) + 1,
        notes=[*sheet.notes, note],
    )


def _distinct(sheet: Sheet, column: Column) -> tuple[list[str], Integers]:
    if (blank := column.is_blank).any():
        raise DataError(f'Row {sheet.rows[blank.argmax()]:,} has nothing in "{column.name}".')
    places, texts = pd.factorize(np.array(column.labelled().levels, dtype=object))
    codes, used = pd.factorize(places[column.codes])
    return texts[used].tolist(), codes
