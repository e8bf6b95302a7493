"""The probability of a right answer, and its information, for any number of abilities.

Every form is P = c + (1 − c) · Q, where Q is a product of logistic curves:

    compensatory      logistic(Σ aₖθₖ − d)
    partial           logistic(a₁θ₁ + a₂θ₂ + a₃θ₁θ₂ − d)
    noncompensatory   Π logistic(aₖθₖ − dₖ)

Information is the matrix ∇P ∇Pᵀ / (P(1 − P)), of which the trace is given. With one ability the compensatory
form is the usual curve, with d = a · b.

Reckase (2009), *Multidimensional Item Response Theory*.
"""

import math
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from scipy.special import expit, log_expit

from models.arrays import Array

ItemForm = Literal["compensatory", "partial", "noncompensatory"]
FORMS: tuple[ItemForm, ...] = get_args(ItemForm)

# Far beyond where any curve saturates, yet a product of three, squared, is still finite.
_HUGE = 1e50


@dataclass(frozen=True)
class Item:
    """Methods take `thetas` with the abilities along the last axis."""

    form: ItemForm
    slopes: tuple[float, ...]
    difficulties: tuple[float, ...]
    """One d, or under the noncompensatory form one for each ability."""
    interaction: float = 0.0
    guessing: float = 0.0

    def probability(self, thetas: Array) -> Array:
        """
        >>> float(Item("noncompensatory", (1, 1), (0, 0), guessing=0.2).probability(np.zeros(2)))
        0.4
        """
        return self.outcomes(thetas)[..., 0]

    def outcomes(self, thetas: Array) -> Array:
        """Right and wrong along the last axis, each accurate even where it is tiny."""
        log_known = log_expit(self._logits(thetas)[0]).sum(axis=-1)
        rest = 1 - self.guessing
        return np.stack([self.guessing + rest * np.exp(log_known), 0.0 - rest * np.expm1(log_known)], axis=-1)

    def information(self, thetas: Array) -> Array:
        """
        >>> float(Item("compensatory", (2,), (0,)).information(np.zeros(1)))
        1.0
        """
        logits, gradients = self._logits(thetas)
        right, wrong = np.moveaxis(self.outcomes(thetas), -1, 0)
        log_gradient = (expit(-logits)[..., None] * gradients).sum(axis=-2)
        length = (1 - self.guessing) * np.exp(log_expit(logits).sum(axis=-1)) * np.hypot.reduce(log_gradient, axis=-1)
        # Where an outcome has underflowed to 0, the gradient has vanished faster.
        spread = np.sqrt(right * wrong)
        return np.asarray(np.divide(length, spread, out=np.zeros_like(length), where=spread > 0) ** 2)

    @property
    def mdisc(self) -> float:
        return math.hypot(*self.slopes)

    @property
    def mdiff(self) -> float | None:
        """None where there is no single d, or no slope to divide it by."""
        return self.difficulties[0] / self.mdisc if len(self.difficulties) == 1 and self.mdisc else None

    def _logits(self, thetas: Array) -> tuple[Array, Array]:
        """Each curve's logit (…, curves) and its gradient (…, curves, abilities)."""
        thetas, slopes, difficulties, interaction = (
            np.clip(numbers, -_HUGE, _HUGE) for numbers in (thetas, self.slopes, self.difficulties, self.interaction)
        )
        if self.form == "noncompensatory":
            return slopes * thetas - difficulties, np.diag(slopes)
        logits = (slopes * thetas).sum(axis=-1, keepdims=True) - difficulties
        if self.form == "compensatory":
            return logits, slopes[None]
        crossed = interaction * thetas.prod(axis=-1, keepdims=True)
        return logits + crossed, (slopes + interaction * thetas[..., ::-1])[..., None, :]


def plane(axis: Array) -> Array:
    """Every pair of abilities from `axis`: θ₂ down the rows and θ₁ along the columns, as a heatmap has them."""
    return np.stack(np.meshgrid(axis, axis), axis=-1)
