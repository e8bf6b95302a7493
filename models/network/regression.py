"""The normal link read as a regression: intercept = −β, and R² = v / (v + scale²) with v = Σ α² / K."""

import math

from models.errors import ModelError
from models.network.dibello import Address, with_parameters
from models.network.model import Node


def intercept(node: Node) -> float:
    return 0.0 - float(node.dibello.get(None, "beta"))


def with_intercept(node: Node, value: float) -> Node:
    return with_parameters(node, {Address("beta"): 0.0 - value})


def r_squared(node: Node) -> float:
    explained = _explained_sd(node)
    return (explained / math.hypot(explained, node.dibello.get(None, "scale"))) ** 2


def with_r_squared(node: Node, value: float) -> Node:
    if not 0 < value < 1:
        raise ModelError(f"R² must be above 0 and below 1, not {value:g}.")
    scale = _explained_sd(node) * math.sqrt(1 / value - 1)
    # Without the last few bits, a slider that comes back to its place brings the scale back exactly.
    return with_parameters(node, {Address("scale"): float(f"{scale:.10g}")})


def _explained_sd(node: Node) -> float:
    alphas = node.dibello.alphas or {}
    return math.hypot(*alphas.values()) / math.sqrt(len(alphas)) if alphas else 0.0
