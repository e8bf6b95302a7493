"""What a calibration found, kept so that the user can accept it node by node."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel
from scipy.special import betaincinv

from models.arrays import Array
from models.errors import ModelError, quoted
from models.network.model import Model, Node


class Misfit(NamedTuple):
    """Between observed proportions and a table."""

    gap: float
    """The root mean square difference, with rows weighted by their counts."""
    chi_square: float
    """Pearson's, for each free cell of the rows that have cases."""


class Change(BaseModel):
    before: Node
    after: Node | None
    """None if the node was held fixed."""
    counts: list[list[float]]
    """Expected, and shaped like the table."""

    def misfit(self, table: Array) -> Misfit:
        counts = np.array(self.counts)
        totals = counts.sum(axis=1, keepdims=True)
        squares = (counts - totals * table) ** 2 / np.maximum(totals, 1e-300)
        free = max(np.count_nonzero(totals >= 0.5), 1) * (table.shape[1] - 1)
        gap = np.sqrt(squares.mean(axis=1).sum() / max(totals.sum(), 1e-300))
        return Misfit(float(gap), float((squares / np.maximum(table, 1e-12)).sum() / free))


class Calibration(BaseModel):
    changes: dict[str, Change]
    cases: float
    objectives: list[float]
    log_likelihoods: tuple[float, float]
    """Before and after."""
    has_converged: bool
    data_name: str = ""
    data_key: str = ""

    @property
    def verdict(self) -> str:
        steps = len(self.objectives) - 1
        return f"Converged in {steps} steps." if self.has_converged else f"Not converged after {steps} steps."

    def applied(self, model: Model, names: Iterable[str]) -> Model:
        changes = {name: self.changes[name] for name in names}
        if stale := [name for name, own in changes.items() if model.by_name.get(name) not in (own.before, own.after)]:
            raise ModelError(f"{quoted(stale)} changed after the calibration began, and would be overwritten.")
        fitted = {name: own.after for name, own in changes.items() if own.after}
        return model.changed(nodes=[fitted.get(node.name, node) for node in model.nodes])


def proportions(hits: Array, totals: Array) -> tuple[Array, Array, Array]:
    """Shares with their 95% Jeffreys intervals. NaN where there is less than half a case."""
    totals = np.where(totals < 0.5, np.nan, totals)
    lower, upper = (betaincinv(hits + 0.5, np.maximum(totals - hits, 0) + 0.5, tail) for tail in (0.025, 0.975))
    return hits / totals, np.minimum(lower, hits / totals), np.maximum(upper, hits / totals)
