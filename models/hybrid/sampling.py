"""Sampling that goes on until its error is small, and refuses where it cannot be trusted.

Every limit counts draws and not seconds, so the same seed gives the same answer on any machine.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logsumexp, softmax

from models import limits
from models.arrays import Array
from models.errors import SamplingError, quoted
from models.hybrid.draws import Draws, Sampler
from models.hybrid.proposals import REACH, Proposal, adapted, effective_size, log_normal, round_size
from models.hybrid.reduction import Reduction

_PILOT, _BATCH, _SCOUTS = 4096, 65_536, 400
_LEAST_EFFECTIVE = 400
_LEAST_EFFICIENCY = 0.02
# Plain draws all but never pass this score.
_UNSEEN = 4.0
# A draw at given scores inverts distribution functions, which takes about this many plain draws' time.
_SCORED_COST = 10
_KEPT_CELLS = 20_000_000


@dataclass(frozen=True)
class Effort:
    effective: int
    """The number of independent draws that the answer should be worth."""
    work: float
    """The most draws times nodes to spend."""


# As many independent draws would give a mean to 0.3% of its SD, and a probability to 0.0016.
FULL = Effort(100_000, 1.5e8)
QUICK = Effort(4000, 4e5)


@dataclass(frozen=True)
class Sample:
    values: dict[str, Any]
    weights: Array
    """They add up to 1."""
    log_evidence: float

    @property
    def effective(self) -> float:
        return float(1 / (self.weights @ self.weights))


def sample(reduction: Reduction, generator: np.random.Generator, effort: Effort, nodes_kept: int) -> Sample:
    sampler = Sampler(reduction)
    wanted = min(effort.effective, _KEPT_CELLS // (2 * max(nodes_kept, sampler.size, 1)))
    affordable = effort.work / max(sampler.size, 1)
    if not reduction.hard:
        return _gathered(reduction, sampler, None, generator, wanted, affordable)
    pilot = sampler.draw(generator, _PILOT).log_weights
    if effective_size(pilot) > _LEAST_EFFICIENCY * _PILOT and not _far_out_matters(sampler, generator, pilot):
        return _gathered(reduction, sampler, None, generator, wanted, affordable)
    affordable /= _SCORED_COST
    rounds = int(affordable / 2 // round_size(sampler.dimensions))
    if rounds < 5 or sampler.dimensions > limits.ADAPTED_NODES:
        raise _refusal(reduction)
    proposal = adapted(
        sampler.dimensions, lambda scores: _at(sampler, generator, scores).log_weights, generator, rounds
    )
    return _gathered(reduction, sampler, proposal, generator, wanted // 4, affordable / 2)


def _at(sampler: Sampler, generator: np.random.Generator, scores: Array) -> Draws:
    return sampler.draw(generator, scores.shape[1], scores)


def _far_out_matters(sampler: Sampler, generator: np.random.Generator, pilot: Array) -> bool:
    """Whether the evidence fits much better where plain draws do not go. Their own weights could not show that."""
    count = max(_SCOUTS, 10 * sampler.dimensions)
    scores = generator.standard_normal((sampler.dimensions, count))
    far = generator.uniform(_UNSEEN, REACH, count) * generator.choice([-1, 1], count)
    scores[np.arange(count) % sampler.dimensions, np.arange(count)] = far
    mean_there = logsumexp(_at(sampler, generator, scores).log_weights + log_normal(far)) - logsumexp(log_normal(far))
    return bool(mean_there > logsumexp(pilot) - math.log(len(pilot)) + math.log(15))


def _gathered(
    reduction: Reduction,
    sampler: Sampler,
    proposal: Proposal | None,
    generator: np.random.Generator,
    wanted: int,
    affordable: float,
) -> Sample:
    batches: list[Draws] = []
    drawn, effective, log_total, log_at_edge = 0, 0.0, -math.inf, -math.inf
    while effective < wanted * (1 - 1e-9) and drawn < affordable:
        lacking = 1.05 * (wanted / effective - 1) * drawn if effective else wanted
        count = int(np.clip(lacking, _PILOT, max(min(_BATCH, _KEPT_CELLS // 8 // max(sampler.size, 1)), _PILOT)))
        if proposal is None:
            batch = sampler.draw(generator, count)
        else:
            scores, ratios = proposal.draw(generator, count)
            batch = _at(sampler, generator, scores)
            batch.log_weights[:] += ratios
            at_edge = (np.abs(scores) > REACH - 0.5).any(axis=0)
            log_at_edge = np.logaddexp(log_at_edge, np.logaddexp.reduce(batch.log_weights[at_edge], initial=-np.inf))
        drawn += count
        if np.isfinite(batch.log_weights).any():
            log_total = np.logaddexp(log_total, logsumexp(batch.log_weights))
            batches.append(_thinned(batch, generator))
            log_weights = np.concatenate([kept.log_weights for kept in batches])
            effective = effective_size(log_weights)
            if len(log_weights) > 10 * wanted:
                break
    if effective < _LEAST_EFFECTIVE or log_at_edge - log_total > math.log(1e-3):
        raise _refusal(reduction)
    weights = softmax(log_weights)
    if weights.max() > 0.01:
        raise _refusal(reduction)
    values = {name: np.concatenate([kept.values[name] for kept in batches])[weights > 0] for name in batches[0].values}
    return Sample(values, weights[weights > 0], float(sampler.log_easy + log_total - math.log(drawn)))


def _thinned(batch: Draws, generator: np.random.Generator) -> Draws:
    """Light draws are kept only by chance, and then count for more (rejection control; Liu, Chen and Wong 1998)."""
    logs = batch.log_weights
    least = logsumexp(logs) - math.log(effective_size(logs)) + math.log(0.3)
    kept = np.flatnonzero(logs + generator.standard_exponential(len(logs)) > least)
    return Draws({name: own[kept] for name, own in batch.values.items()}, np.maximum(logs[kept], least))


def _refusal(reduction: Reduction) -> SamplingError:
    nodes = [reduction.source.model.node(name) for name in reduction.hard if name in reduction.known]
    if computed := [node.name for node in nodes if node.has_family and node.parametric.spec.kind == "computed"]:
        return SamplingError(
            f"No draw of {quoted(computed)} has exactly that value. A continuous computed node needs an interval."
        )
    return SamplingError(
        f"There is no trustworthy answer: too few draws fit the evidence on {quoted(reduction.hard, 6)}. "
        "It is impossible or extremely unlikely under the model, or pins down too many continuous nodes at once. "
        "Check the values, give intervals in their place, or discretise the nodes above them."
    )
