"""Items as 0 and 1."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from models.arrays import Array
from models.data.coding import MISSING, Coding, find_coding
from models.data.responses import Responses
from models.errors import DataError, quoted
from models.notation import counted


@dataclass(frozen=True, eq=False)
class Binary:
    names: Sequence[str]
    values: NDArray[np.int8]
    """An item in each row and a respondent in each column: 0, 1 or MISSING."""
    weights: Array | None
    coding: Coding
    notes: Sequence[str]

    @property
    def nbytes(self) -> int:
        return self.values.nbytes

    @property
    def respondents(self) -> float:
        return self.values.shape[1] if self.weights is None else float(self.weights.sum())

    def tally(self, value: int) -> Array:
        """For each item, the number of respondents with this value."""
        if self.weights is None:
            return np.array([np.count_nonzero(item == value) for item in self.values], dtype=float)
        return np.array([self.weights[item == value].sum() for item in self.values])


def binary(responses: Responses) -> Binary:
    coding = find_coding(responses)
    values = np.empty((len(coding.columns), len(responses.sheet.rows)), dtype=np.int8)
    for column, row in zip(coding.columns, values, strict=True):
        bits = coding.bits[column.name]
        np.array([bits.get(key, MISSING) for key in column.keys], dtype=np.int8).take(
            column.codes, out=row, mode="clip"
        )
    gaps = sum(int(np.count_nonzero(row == MISSING)) for row in values)
    notes = [coding.summary(), *coding.notes, f"{counted(gaps, 'missing cell')}." if gaps else "No missing cells."]
    return Binary([column.name for column in coding.columns], values, responses.weights, coding, notes)


def complete(items: Binary, rarest: int = 1) -> Binary:
    """The rows without a gap, and the items whose rarer value occurs in them at least `rarest` times.

    An item that cannot be analysed in any case goes first, so that its gaps cost no rows.
    """
    if items.weights is not None and (items.weights % 1).any():
        raise DataError(
            "This analysis needs counts that are whole numbers. Leave the column of counts out, or round it."
        )
    items = varying(items, rarest)
    gaps = items.tally(MISSING)
    kept = np.ones(items.values.shape[1], dtype=bool) if items.weights is None else items.weights > 0
    for item in np.flatnonzero(gaps):
        kept &= items.values[item] != MISSING
    if kept.all():
        return items
    rest = replace(
        items,
        values=items.values.compress(kept, axis=1),
        weights=None if items.weights is None else items.weights[kept],
    )
    if not gaps.any():
        return rest
    worst = [
        f'"{items.names[item]}" ({gaps[item]:,.0f})' for item in np.argsort(-gaps, kind="stable")[:3] if gaps[item]
    ]
    costs = f"Most often missing: {', '.join(worst)}."
    if not kept.any():
        raise DataError(f"This analysis needs complete rows, and there are none. {costs} Leave such columns out.")
    lost = items.respondents - rest.respondents
    note = f"{lost:,.0f} of {counted(items.respondents, 'respondent')} left out as incomplete. {costs}"
    return varying(replace(rest, notes=[*rest.notes, note]), rarest, " in the complete rows")


def varying(items: Binary, rarest: int = 1, where: str = "") -> Binary:
    """Without the items whose rarer value occurs fewer than `rarest` times."""
    kept = np.minimum(items.tally(0), items.tally(1)) >= rarest
    aside = [name for name, is_kept in zip(items.names, kept, strict=True) if not is_kept]
    why = f"{'constant' if rarest == 1 else 'constant or all but constant'}{where}: {quoted(aside)}."
    if kept.sum() < 2:
        raise DataError("This analysis needs at least two items that vary." + f" These are {why}" * bool(aside))
    if not aside:
        return items
    names = [name for name, is_kept in zip(items.names, kept, strict=True) if is_kept]
    return replace(items, names=names, values=items.values[kept], notes=[*items.notes, f"Set aside as {why}"])
