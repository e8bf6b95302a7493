"""Changes to a whole model. Each returns the new model and notes on what else had to change."""

from collections.abc import Container, Mapping
from itertools import count
from typing import NamedTuple

from models.errors import ModelError, quoted
from models.network.distributions import DiBello, Table
from models.network.drafts import Draft, stand_ins, with_rows_changed
from models.network.form import Form
from models.network.model import Model, Node


class Edited(NamedTuple):
    model: Model
    notes: list[str]


def unused_name(stem: str, taken: Container[str]) -> str:
    """
    >>> unused_name("item", {"item1"})
    'item2'
    """
    return next(name for number in count(1) if (name := f"{stem}{number}") not in taken)


def new_skill(model: Model) -> Node:
    """Three equally likely states and no parents."""
    states = ("High", "Mid", "Low")
    distribution = Form.neutral("normalLink", "Compensatory", (), len(states)).distribution(states)
    return Node.checked({"name": unused_name("skill", model.by_name), "states": states, "distribution": distribution})


def add_node(model: Model, node: Node) -> Model:
    _check_free(model, node.name)
    return model.changed(nodes=(*model.nodes, node))


def apply_draft(model: Model, draft: Draft) -> Edited:
    """Put a draft in its node's place, and bring the node's children along."""
    old, new = model.node(draft.base.name), draft.node
    if new.name != old.name:
        _check_free(model, new.name)
    # If the node has changed since the draft began, its states are found again by name.
    names = [None if origin is None else draft.base.states[origin] for origin in draft.origins]
    origins = [old.states.index(name) if name in old.states else None for name in names]
    states_moved = origins != list(range(len(old.states)))
    children = [model.node(name) for name in model.children[old.name]]
    replaced = {old.name: new}
    for child in children if states_moved or new.name != old.name else ():
        replaced[child.name] = _following(model, child, old.name, new.name, stand_ins(origins))
    notes = []
    tables = [child.name for child in children if isinstance(child.distribution, Table)]
    if tables and None in origins:
        notes.append(f"In {quoted(tables)}, the rows for a new state are copies of its neighbour's.")
    if tables and set(range(len(old.states))) - set(origins):
        notes.append(f"In {quoted(tables)}, the rows for a removed state were dropped.")
    if len(tables) < len(children) and states_moved and new.values is None:
        notes.append(f'The default state values of "{new.name}" moved, and so did its children\'s tables.')
    return Edited(model.changed(nodes=[replaced.get(node.name, node) for node in model.nodes]), notes)


def _following(model: Model, child: Node, old_name: str, new_name: str, sources: list[int]) -> Node:
    axis = child.parents.index(old_name)
    fields = with_rows_changed(child, model.parents_of(child), lambda rows: rows.take(sources, axis=axis))
    if isinstance(child.distribution, DiBello):
        fields["distribution"] = Form.of(child).with_parent_renamed(old_name, new_name).distribution(child.states)
    return child.changed(parents=[new_name if name == old_name else name for name in child.parents], **fields)


def _check_free(model: Model, name: str) -> None:
    if name in model.by_name:
        raise ModelError(f'There is already a node named "{name}". Choose another name.')


def intervened(model: Model, states: Mapping[str, str]) -> Model:
    """Pearl's `do`: each named node loses its parents and is certain to be in the given state."""

    def held(node: Node) -> Node:
        row = [float(state == states[node.name]) for state in node.states]
        return node.changed(parents=(), prior_weight=None, distribution={"table": [row]})

    return model.changed(nodes=[held(node) if node.name in states else node for node in model.nodes])
