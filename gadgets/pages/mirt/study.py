"""The item under study: this tab's own, or a node of the model."""

from functools import cached_property
from typing import Literal

from pydantic import BaseModel

from gadgets.screen.screen import Screen
from models.irt.items import Item, ItemForm
from models.irt.settings import CurveSettings, Level, PlaneSettings
from models.network.distributions import ItemResponse
from models.network.drafts import Draft
from models.network.model import Node

FORM_TITLES: dict[str, str] = {
    "compensatory": "Compensatory",
    "partial": "Partially compensatory",
    "noncompensatory": "Noncompensatory",
}


class MirtMemory(BaseModel, validate_assignment=True):
    view: Literal["nine", "item", "curve"] = "nine"
    closeup: Literal["heatmap", "surface", "slice", "information", "difference"] = "heatmap"
    plane: PlaneSettings = PlaneSettings()
    curve: CurveSettings = CurveSettings()
    level: Level = "3PL"
    form: ItemForm = "compensatory"
    other_form: ItemForm = "noncompensatory"
    palette: Literal["Spectral", "Viridis"] = "Spectral"
    held_ability: Literal["1", "2"] = "2"
    held_at: float = -1
    varied: Literal["none", "a", "b", "c"] = "none"
    pinned: list[tuple[Level, CurveSettings]] = []
    opened: str | None = None
    """The node whose arrival has already set the view."""
    new_name: str = ""
    first_skill: str | None = None
    second_skill: str | None = None


def can_show(node: Node) -> bool:
    """One ability needs a slope, or there is no b."""
    distribution = node.distribution
    if not isinstance(distribution, ItemResponse):
        return False
    return len(node.parents) == 2 or (len(node.parents) == 1 and distribution.a[node.parents[0]] != 0)


class Study:
    def __init__(self, screen: Screen) -> None:
        self.screen, self.memory = screen, screen.memory(MirtMemory)
        memory, draft = self.memory, self.draft
        if draft is None:
            memory.opened = None
            return
        node = draft.node
        if memory.opened != draft.base.name or self.is_curve != (len(node.parents) == 1):
            memory.opened, memory.view = draft.base.name, "curve" if len(node.parents) == 1 else "item"
        # The node has the last word: it may have been changed by Undo, by Cancel or in another tab.
        assert isinstance(node.distribution, ItemResponse)
        item = node.distribution.item(node.parents)
        if item != self.item:
            memory.level = "3PL" if item.guessing else "2PL"
            if self.is_curve:
                memory.curve = memory.curve.holding(item)
            else:
                memory.plane, memory.form = memory.plane.holding(item), item.form

    @cached_property
    def draft(self) -> Draft | None:
        """Of the node that the address names, if the page can show it."""
        node = self.screen.model.by_name.get(self.screen.tab.query.get("node", ""))
        draft = self.screen.desk.drafts.get(node.name, Draft.of(node)) if node else None
        return draft if draft and can_show(draft.node) else None

    @property
    def is_curve(self) -> bool:
        return self.memory.view == "curve"

    @property
    def settings(self) -> PlaneSettings | CurveSettings:
        return self.memory.curve if self.is_curve else self.memory.plane

    @property
    def item(self) -> Item:
        memory = self.memory
        return memory.curve.item(memory.level) if self.is_curve else memory.plane.item(memory.level, memory.form)

    @property
    def title(self) -> str:
        return self.memory.level + ("" if self.is_curve else f", {FORM_TITLES[self.memory.form].lower()}")

    @property
    def other_form(self) -> ItemForm:
        memory = self.memory
        return (
            memory.other_form
            if memory.other_form != memory.form
            else "compensatory"
            if memory.form == "partial"
            else "partial"
        )

    def keep(self) -> None:
        """After a change to the item: an open node's draft follows it."""
        if self.draft:
            drafts, node = self.screen.desk.drafts, self.draft.node
            draft = self.draft.with_node(node.changed(distribution=ItemResponse.of(self.item, node.parents)))
            drafts[draft.base.name] = draft
            if draft == Draft.of(draft.base):
                del drafts[draft.base.name]
