"""A network's parameters, corrected by data. The starting tables are the prior, worth their prior weights."""

from collections.abc import Collection, Mapping

import numpy as np

from models.arrays import Array
from models.data.cases import Cases
from models.errors import DataError
from models.estimation.em import MOST_STEPS, ascend, distinct_cases
from models.estimation.node_blocks import blocks_of, nodes_at, row_weights
from models.estimation.outcome import Calibration, Change
from models.network.model import Model, Node
from models.network.tables import Network
from models.notation import counted
from models.progress import Progress, unwatched
from models.scoring.binding import Binding

TOLERANCE = 0.01


def calibrate(
    network: Network,
    cases: Cases,
    fixed: Collection[str] = (),
    progress: Progress = unwatched,
    *,
    tolerance: float = TOLERANCE,
    most_steps: int = MOST_STEPS,
) -> Calibration:
    model = network.model
    answered = [node.name for node, codes in zip(cases.nodes, cases.codes.T, strict=True) if codes.max() >= 0]
    informed = model.with_ancestors(answered)
    tabled = [node for node in model.nodes if node.name in informed and not node.has_family]
    blocks = blocks_of(network, [node for node in tabled if node.name not in fixed])
    if not blocks:
        raise DataError("There is nothing to calibrate: every table that the data bear on is held fixed.")
    ascent = ascend(blocks, _Counting(network, cases), tolerance, progress, most_steps)
    last = ascent.last
    fitted = {
        node.name: _reweighted(model, node, last.counts[node.name])
        for block, points in zip(blocks, last.points, strict=True)
        for node in nodes_at(model, block, points)
    }
    changes = {
        node.name: Change(before=node, after=fitted.get(node.name), counts=last.counts[node.name].tolist())
        for node in tabled
    }
    return Calibration(
        changes=changes,
        cases=len(cases) if cases.weights is None else cases.weights.sum(),
        objectives=ascent.objectives,
        log_likelihoods=(ascent.first_log_likelihood, last.log_likelihood),
        has_converged=ascent.has_converged,
    )


def _reweighted(model: Model, node: Node, counts: Array) -> Node:
    """By row, so that a row which the data never reached stays open to later data."""
    weights = np.round(row_weights(model, node) + counts.sum(axis=1), 6).tolist()
    return node.changed(prior_weight=weights if node.parents else weights[0])


class _Counting:
    """The E-step. A missing response is summed out, so it adds nothing to its own node's counts."""

    def __init__(self, network: Network, cases: Cases) -> None:
        firsts, self._weights = distinct_cases(cases.codes, cases.weights)
        self._network, self._cases, self._binding = network, cases.taken(firsts), Binding(network, cases.nodes, None)
        self._is_first = True

    def __call__(self, tables: Mapping[str, Array]) -> tuple[float, Mapping[str, Array]]:
        binding, cases = self._binding, self._cases

        def log_table(name: str) -> Array:
            return np.log(tables[name]) if name in tables else self._network.log_table(name)

        with np.errstate(divide="ignore"):
            found = binding.tree.counts(*binding.log_tables(cases, log_table), cases.codes, self._weights)
        if self._is_first and (impossible := np.isneginf(found.log_likelihoods)).any():
            rows = np.sort(cases.rows[impossible])
            raise DataError(
                f"The model gives {counted(self._weights[impossible].sum(), 'case')} probability 0, first in row "
                f"{', '.join(map(str, rows[:8]))}, and no calibration can lift a zero. Score the file to see which "
                "responses these are. Then correct them, declare a code as missing, or give them a small probability."
            )
        self._is_first = False
        counts = {node.name: own.T for node, own in zip(cases.nodes, found.columns, strict=True)}
        for node in binding.inner:
            counts[node.name] = found.scopes[(*node.parents, node.name)].reshape(-1, len(node.states))
        return float(self._weights @ found.log_likelihoods), counts
