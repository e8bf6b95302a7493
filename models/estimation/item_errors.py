"""Standard errors of an item response fit, from the observed information.

By Louis's (1982) identity that is the information which known abilities would give, less each respondent's
posterior variance of the score. At a point of the grid, an item's score is its residual times a fixed gradient.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from models.arrays import Array, Integers
from models.estimation.blocks import Curves

_SHIFT = 1e-3
# A respondent's share of a grid point below this changes no standard error.
_NEGLIGIBLE = 1e-6
# A direction that keeps less than this share of its information is flat, to the precision at which EM stops.
_FLAT = 3e-4


class Term(NamedTuple):
    block: Curves
    points: Array
    counts: Array
    columns: Sequence[int]
    """Of its items among the responses. None at all means that the block is the abilities' prior."""
    rows: Integers
    """For each point of the grid, its row in the block's tables."""


def covariance(
    terms: Sequence[Term], codes: Integers, weights: Array, posteriors: Iterable[tuple[slice, Array]]
) -> list[Array] | None:
    """For each term, tables × parameters × parameters. None if the likelihood is flat in some direction."""
    complete = block_diag(*(own for term in terms for own in _curvatures(term)))
    information = complete - _missing_information(terms, codes, weights, posteriors)
    scales = np.sqrt(np.maximum(complete.diagonal(), 1e-300))
    values, vectors = np.linalg.eigh((information + information.T) / 2 / np.outer(scales, scales))
    if not values[0] > _FLAT:
        return None
    whole, found, at = (vectors / values) @ vectors.T / np.outer(scales, scales), [], 0
    for term in terms:
        places = at + np.arange(term.points.size).reshape(term.points.shape)
        found.append(whole[places[:, :, None], places[:, None, :]])
        at += term.points.size
    return found


def _curvatures(term: Term) -> Array:
    block, shifts = term.block, _SHIFT * np.eye(term.points.shape[1])
    falls = [
        block.gradient(term.points - shift, term.counts) - block.gradient(term.points + shift, term.counts)
        for shift in shifts
    ]
    return np.stack(falls, axis=1) / (2 * _SHIFT)


def _missing_information(
    terms: Sequence[Term], codes: Integers, weights: Array, posteriors: Iterable[tuple[slice, Array]]
) -> Array:
    # The prior is one more column, whose residual is always 1.
    prior_column = codes.shape[1]
    chances, gradients, owners = np.zeros((len(terms[0].rows), prior_column + 1)), [], []
    for term in terms:
        tables, slopes = term.block.slopes(term.points)
        if term.columns:
            chances[:, term.columns] = tables[:, term.rows, 0].T
            # From the rarer outcome, whose derivative has kept its digits.
            signed = np.where(tables[..., 0] < 0.5, slopes[..., 0], -slopes[..., 1])
            own = (signed / np.maximum(tables.prod(axis=-1), 1e-300))[..., term.rows]
        else:
            own = (slopes / np.maximum(tables, 1e-300))[:, :, 0]
        gradients.append(own.transpose(2, 1, 0).reshape(len(term.rows), -1))
        owners += np.repeat(term.columns or [prior_column], len(slopes)).tolist()
    gradient, found = np.hstack(gradients), np.zeros((len(owners), len(owners)))
    products = np.zeros((len(chances), prior_column + 1, prior_column + 1))
    for part, shares in posteriors:
        right = np.column_stack([codes[part] == 0, np.ones(shares.shape[1])])
        answered = np.column_stack([codes[part] >= 0, np.zeros(shares.shape[1])])
        for point, own in enumerate(shares):
            near = np.flatnonzero(own > _NEGLIGIBLE)
            residuals = (right[near] - answered[near] * chances[point]) * np.sqrt(weights[part][near] * own[near])[
                :, None
            ]
            products[point] += residuals.T @ residuals
        means = right[:, owners] * (shares.T @ gradient) - answered[:, owners] * (
            shares.T @ (chances[:, owners] * gradient)
        )
        found -= means.T @ (means * weights[part, None])
    for own, product in zip(gradient, products, strict=True):
        found += np.outer(own, own) * product[np.ix_(owners, owners)]
    return found
