"""Findings: a node's state, or a likelihood over its states."""

import math
from collections.abc import Mapping, Sequence

from models import typed
from models.errors import EvidenceError, ThetalabError, quoted
from models.network.model import Node

Finding = str | Sequence[float]
Evidence = Mapping[str, Finding]


def check_finding(node: Node, finding: Finding) -> None:
    if isinstance(finding, str):
        if finding not in node.states:
            raise EvidenceError(f'"{finding}" is not a state of "{node.name}". Its states are {quoted(node.states)}.')
    elif not isinstance(finding, Sequence) or len(finding) != len(node.states):
        raise EvidenceError(
            f'A finding on "{node.name}" is a state, or a likelihood for each of its {len(node.states)} states.'
        )
    elif not all(0 <= float(weight) < math.inf for weight in finding) or not any(finding):
        raise EvidenceError(f'A likelihood on "{node.name}" needs numbers of 0 or more, not all of them 0.')


def typed_state(node: Node, text: str) -> str:
    """The state that someone means: by its name, or, where the node has bounds, by a measured number."""
    if text in node.states:
        return text
    if node.bounds:
        try:
            value = typed.number(text, f'A finding on "{node.name}"')
        except ThetalabError as error:
            raise EvidenceError(f"{error} The node's states are {quoted(node.states)}.") from None
        return state_holding(node, value)
    check_finding(node, text)
    return text


def state_holding(node: Node, value: float) -> str:
    """A range holds its lower bound; an upper bound counts too where no other range begins there."""
    ranges = node.ranges.items()
    holding = [state for state, (lower, upper) in ranges if lower <= value < upper]
    holding += [state for state, (_, upper) in ranges if value == upper]
    if not holding:
        listed = "; ".join(f"{state}: {lower:g} to {upper:g}" for state, (lower, upper) in ranges)
        raise EvidenceError(f'{value:g} is outside the bounds of "{node.name}" ({listed}).')
    return holding[0]
