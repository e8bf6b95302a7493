"""What belongs to one browser tab. The tab keeps it and sends it with each request."""

from typing import Any

from pydantic import BaseModel

from models.network.drafts import Draft


class Desk(BaseModel):
    """A tab's work in progress on one opened model."""

    drafts: dict[str, Draft] = {}
    """By the name that the node has in the model."""
    memories: dict[str, dict[str, Any]] = {}
    """Each page's own choices."""


class Tab(BaseModel):
    path: str = ""
    query: dict[str, str] = {}
    revision: int | None = None
    """The workspace's revision when this tab last drew it."""
    desks: dict[str, Desk] = {}
    """By document, so that undoing an Open also brings back the drafts."""
    notice: list[str] = []
    problems: dict[str, str] = {}
    """By the place on the page that shows them."""
    asking_to_save: bool = False
