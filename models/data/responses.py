"""A sheet with a role for each column, and a row for each respondent or pattern."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.arrays import Array
from models.data import cells, long
from models.data.reading import AmbiguityError, Answer, Reading, Role
from models.data.roles import guess_role, may_be_a_score
from models.data.sheet import Column, Sheet
from models.errors import DataError, quoted
from models.notation import counted

# Sums of whole numbers stay exact in a float below 2⁵³.
_MOST_RESPONDENTS = 1e15


@dataclass(frozen=True, eq=False)
class Responses:
    sheet: Sheet
    reading: Reading
    roles: dict[str, Role]

    def columns(self, role: Role) -> list[Column]:
        names = self.reading.items if role == "item" and self.reading.items else self.roles
        return [self.sheet.by_name[name] for name in names if self.roles[name] == role]

    @property
    def nbytes(self) -> int:
        return self.sheet.nbytes

    def where(self, column: Column, key: str) -> tuple[str, str]:
        """A value as it was typed, and the first row that has it."""
        row = column.first_with(key)
        if isinstance(self.reading.shape, tuple):
            return column.cell(row), f'the row of "{self.sheet.columns[0].cell(row)}"'
        return column.cell(row), f"row {self.sheet.rows[row]:,}"

    @cached_property
    def weights(self) -> Array | None:
        """How many respondents each row stands for, if the file says."""
        columns = self.columns("count")
        if not columns:
            return None
        if len(columns) > 1:
            names = [column.name for column in columns]
            raise AmbiguityError(
                f"Only one column can hold counts, and {quoted(names)} all seem to.",
                [Answer(f'Use "{name}"', {"roles": dict.fromkeys(set(names) - {name}, "unused")}) for name in names],
            )
        column = columns[0]
        counts = {key: cells.number(key) for key in column.tally}
        for key, count in counts.items():
            if count is None or count < 0 or _is_thousands(key, column):
                text, row = self.where(column, key)
                raise DataError(
                    f'The column of counts, "{column.name}", has "{text}" in {row}. '
                    "A count is a number of 0 or more, with no separator of thousands."
                )
        weights = np.array([counts.get(key) or 0.0 for key in column.keys])[column.codes]
        if column.name not in self.reading.roles and may_be_a_score(column, len(self.columns("item"))):
            raise AmbiguityError(
                f'Is "{column.name}" the number of respondents that each row stands for, or a score?',
                [
                    Answer("The number of respondents", {"roles": {column.name: "count"}}),
                    Answer("A score", {"roles": {column.name: "identifier"}}),
                ],
            )
        if not 0 < weights.sum() <= _MOST_RESPONDENTS:
            raise DataError(f'The counts in "{column.name}" add up to {weights.sum():g}, which cannot be analysed.')
        return weights

    def summary(self) -> list[str]:
        lines = [f"{counted(len(self.sheet.rows), 'row')} of {counted(len(self.columns('item')), 'item')}."]
        if self.weights is not None:
            lines.append(
                f'The counts in "{self.columns("count")[0].name}" make {counted(self.weights.sum(), "respondent")}.'
            )
        for role, title in (("identifier", "Identifiers, not analysed"), ("unused", "Not used")):
            if names := [name for name, own in self.roles.items() if own == role]:
                lines.append(f"{title}: {quoted(names, 6)}.")
        return [*lines, *self.sheet.notes]


def understand(sheet: Sheet, reading: Reading) -> Responses:
    chosen = dict(reading.roles)
    if isinstance(reading.shape, tuple):
        sheet = long.pivoted(sheet, reading.shape)
        for name in sheet.by_name:
            chosen.setdefault(name, "identifier" if name == reading.shape[0] else "item")
    elif reading.shape is None:
        long.ask_if_long(sheet)
    for name in [*chosen, *reading.items, *reading.nodes]:
        sheet.column(name)
    roles = {column.name: chosen.get(column.name) or guess_role(column) for column in sheet.columns}
    if reading.items:
        roles |= {name: "unused" for name, role in roles.items() if role == "item"}
        roles |= dict.fromkeys(reading.items, "item")
    return Responses(sheet, reading, roles)


def _is_thousands(key: str, column: Column) -> bool:
    """Where the decimal mark is a comma, 1.000 is a thousand. Among whole numbers, it cannot be told from 1."""
    spellings = [level for level, own in zip(column.levels, column.keys, strict=True) if own == key]
    return any(text[-4:-3] == "." and text[0] != "0" for text in spellings) and any(map(str.isdigit, column.levels))
