"""A tab's drafts, and how they reach the model."""

from gadgets.screen.screen import Screen
from models.errors import ModelError
from models.network.drafts import Draft
from models.network.edits import apply_draft


def open_drafts(screen: Screen) -> dict[str, Draft]:
    """A draft of a node that has gone is kept out of sight, for an Undo may bring the node back."""
    nodes = screen.model.by_name
    return {name: draft for name, draft in screen.desk.drafts.items() if name in nodes}


def is_overtaken(screen: Screen, draft: Draft) -> bool:
    """Whether the node has changed in the model since the draft began."""
    return screen.model.by_name.get(draft.base.name) != draft.base


def commit_draft(screen: Screen, name: str, *, overwrite: bool = False) -> None:
    draft = screen.desk.drafts[name]
    if is_overtaken(screen, draft) and not overwrite:
        raise ModelError(
            f'"{name}" has changed since your draft began. Open it in its gadget and choose which to keep.'
        )
    model, notes = apply_draft(screen.model, draft)
    screen.workspace.commit(model, f'Edit "{draft.node.name}"')
    del screen.desk.drafts[name]
    if screen.tab.query.get("node") == name:
        screen.go(screen.tab.path, **(screen.tab.query | {"node": draft.node.name}))
    screen.say(f'"{draft.node.name}" is written to the model.', *notes)
