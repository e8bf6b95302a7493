"""Weighted draws of the nodes that bear on the evidence.

The enumerable nodes come from their exact posterior given the easy findings, so however many of those there
are, they cost no precision. The other nodes come from their own distributions, parents first, and the hard
findings make the weights (likelihood weighting; Fung and Chang 1990).

Each drawn node can also be read as a quantile at a standard normal *score*. Proposals are made for the scores,
which have the same prior in every model.
"""

from typing import Any, NamedTuple

import numpy as np

from models.arrays import Array
from models.hybrid.reduction import Reduction
from models.network.evidence import EVERYTHING
from models.network.inference import conditionals
from models.network.laws import Choice, Fixed, Law
from models.network.parametric import Parametric


class Draws(NamedTuple):
    values: dict[str, Any]
    log_weights: Array


class Sampler:
    def __init__(self, reduction: Reduction) -> None:
        self._reduction, model = reduction, reduction.source.model
        # The search stops at known nodes: what lies above them matters only through a finding's own parents.
        starts = [*reduction.hard, *reduction.intervals, *reduction.findings]
        starts += [parent for name in starts for parent in model.node(name).parents]
        core = model.with_ancestors(starts, reduction.known) | set(reduction.hard)
        self._listed, self.log_easy = conditionals(reduction, reduction.findings, core & reduction.supports.keys())
        self._nodes = [model.node(name) for name in model.parents_first if name in core - reduction.supports.keys()]
        # Hard findings may favour a state that is otherwise rare, so each possible one is drawn now and then.
        self._evening = min(0.02, 0.2 / max(len(self._listed), 1)) if reduction.hard else 0.0
        self._scored = [name for name, _, _ in self._listed] + [
            node.name
            for node in self._nodes
            if node.name not in reduction.known
            and not (isinstance(node.distribution, Parametric) and node.distribution.spec.kind == "computed")
        ]
        self.dimensions = len(self._scored)
        self.size = len(self._listed) + len(self._nodes)

    def draw(self, generator: np.random.Generator, count: int, scores: Array | None = None) -> Draws:
        """At `scores` (dimensions × count), parameters out of range give weight 0. Without, they are an error."""
        reduction, log_weights = self._reduction, np.zeros(count)
        by_name = {} if scores is None else dict(zip(self._scored, scores, strict=True))

        def value_of(name: str, law: Law) -> Any:
            within = EVERYTHING if name in reduction.supports else reduction.intervals.get(name, EVERYTHING)
            if isinstance(law, Fixed) or (scores is None and within is EVERYTHING):
                return law.draw(generator, count)
            return law.at_score(generator.standard_normal(count) if scores is None else by_name[name], within)

        places: dict[str, Any] = {}
        for name, given, table in self._listed:
            possible, rows = table > 0, tuple(places[other] for other in given)
            evened = table + self._evening * (possible / np.maximum(possible.sum(axis=-1, keepdims=True), 1) - table)
            places[name] = value_of(name, Choice(evened[rows]))
            if self._evening:
                with np.errstate(all="ignore"):
                    log_weights += np.log(table / evened)[(*rows, places[name])]
        values = reduction.known | {name: reduction.supports[name][own] for name, own in places.items()}
        for node in self._nodes:
            law = reduction.source.law(node, values, strict=scores is None)
            if node.name not in reduction.known:
                values[node.name] = value_of(node.name, law)
            if node.name in reduction.hard:
                log_weights += reduction.log_likelihood(node.name, law)
            if law.is_valid is not True:
                log_weights = np.where(law.is_valid, log_weights, -np.inf)
            if node.name in reduction.intervals and not node.states:
                # An interval too far out to have any mass in floating point gives no value either.
                log_weights = np.where(np.isfinite(values[node.name]), log_weights, -np.inf)
        drawn = {name: own for name, own in values.items() if name not in reduction.known}
        return Draws(drawn, np.where(np.isnan(log_weights), -np.inf, log_weights))
