"""Random values of nodes, parents first."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from models.network.tables import Network


def extended(
    network: Network, values: dict[str, Any], names: Iterable[str], generator: np.random.Generator, count: int
) -> dict[str, Any]:
    """`values`, and draws given them of the named nodes and of whatever lies between."""
    model, values = network.model, dict(values)
    needed = model.with_ancestors(names, values)
    for name in model.parents_first:
        if name in needed:
            node = model.node(name)
            drawn = network.law(node, values).draw(generator, count)
            values[name] = drawn.astype(np.uint8) if node.states else drawn
    return values
