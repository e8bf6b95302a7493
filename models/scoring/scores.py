"""Each case's posteriors, and what they come to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.arrays import Array, Integers, Mask
from models.data.cases import Cases
from models.network.dibello import state_values
from models.network.model import Model, Node
from models.network.tables import Network
from models.scoring.binding import Binding

_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Beliefs:
    """About one node, in many cases. Those that are impossible have NaN."""

    node: Node
    probabilities: Array
    """States × cases."""

    @cached_property
    def eap(self) -> Array:
        return np.asarray(np.einsum("s,sc->c", state_values(self.node), self.probabilities))

    @property
    def sd(self) -> Array:
        return np.asarray(
            np.sqrt((self.probabilities * (state_values(self.node)[:, None] - self.eap) ** 2).sum(axis=0))
        )

    @property
    def mode(self) -> Integers:
        """Of states that tie, to rounding, the highest."""
        return np.asarray((self.probabilities >= self.probabilities.max(axis=0) - 1e-12).argmax(axis=0))

    @property
    def median(self) -> Integers:
        """The first state, from the top, at which the cumulative probability reaches a half."""
        return np.asarray((np.cumsum(self.probabilities, axis=0) < 0.5 - 1e-12).sum(axis=0))


@dataclass(frozen=True)
class Scores:
    cases: Cases
    beliefs: list[Beliefs]
    log_likelihoods: Array

    @property
    def is_impossible(self) -> Mask:
        return np.isneginf(self.log_likelihoods)


def unobserved(model: Model, observed: Sequence[Node]) -> list[Node]:
    names = {node.name for node in observed}
    return [node for name, node in model.discrete.items() if name not in names]


class Scorer:
    def __init__(self, network: Network, observed: Sequence[Node], asked: Sequence[Node]) -> None:
        self._network, self.asked, self._binding = network, asked, Binding(network, observed, asked)

    def score(self, cases: Cases) -> Scores:
        binding, network = self._binding, self._network
        found = binding.tree.posteriors(*binding.log_tables(cases, network.log_table), cases.codes)
        is_impossible, beliefs = np.isneginf(found.log_likelihoods), []
        for node in self.asked:
            shares = found.posteriors[binding.scope(node)]
            shares = shares if binding.is_inner(node) else network.table(node.name).T @ shares
            beliefs.append(Beliefs(node, np.where(is_impossible, np.nan, shares) if is_impossible.any() else shares))
        has_findings = (cases.codes >= 0).any(axis=1)
        return Scores(cases, beliefs, np.where(has_findings, found.log_likelihoods, 0))

    def in_parts(self, cases: Cases) -> Iterator[Scores]:
        """A part's size does not depend on the number of cases, and so neither does the memory."""
        cells = int(self._binding.tree.plan.scope_at[-1]) // 8 + sum(len(node.states) + 4 for node in self.asked)
        return map(self.score, cases.parts(max(_CELLS_AT_ONCE // (cells + 1), 32)))
