"""All that an action may change and a view may read, for the length of one request."""

import base64
import re
from typing import Any, TypeVar
from urllib.parse import urlencode

from pydantic import BaseModel

from gadgets.screen.tab import Desk, Tab
from gadgets.workspace.cache import forget_all
from gadgets.workspace.workspace import Workspace
from models.network.model import Model
from models.network.tables import Network

Memory = TypeVar("Memory", bound=BaseModel)

_DESKS_KEPT = 8


def address(path: str, **query: str) -> str:
    """Relative to the application's root."""
    return f"{path}?{urlencode(query)}" if query else path


def file_stem(name: str) -> str:
    """
    >>> file_stem('../Café: "A"/B')
    'Café-A-B'
    """
    return re.sub(r"\W+", "-", name).strip("-")[:80] or "model"


class Screen:
    def __init__(self, workspace: Workspace, tab: Tab) -> None:
        self.workspace, self.tab = workspace, tab
        self.has_moved = False
        self.file: dict[str, Any] | None = None
        self.picture: dict[str, Any] | None = None
        self._memories: dict[tuple[str | None, type[BaseModel]], Any] = {}

    @property
    def network(self) -> Network:
        return self.workspace.network

    @property
    def model(self) -> Model:
        return self.network.model

    @property
    def desk(self) -> Desk:
        desks, document = self.tab.desks, self.workspace.step.document
        desks[document] = desks.pop(document) if document in desks else Desk()
        return desks[document]

    def memory(self, kind: type[Memory], *, of_model: bool = True) -> Memory:
        """A page's own state. Changes to it are kept; if `of_model`, apart for each model that is opened."""
        key = (self.workspace.step.document if of_model else None, kind)
        if key not in self._memories:
            owner = self.desk if of_model else self.tab
            self._memories[key] = kind.model_validate(owner.memories.get(kind.__name__, {}))
        memory: Memory = self._memories[key]
        return memory

    def packed_tab(self) -> str:
        for (document, kind), memory in self._memories.items():
            owner = self.tab if document is None else self.tab.desks[document]
            owner.memories[kind.__name__] = memory.model_dump(mode="json")
        self.tab.desks = dict(list(self.tab.desks.items())[-_DESKS_KEPT:])
        self.tab.revision = self.workspace.revision
        return self.tab.model_dump_json(exclude_defaults=True)

    def start_afresh(self) -> None:
        """Delete the workspace, and all that this tab holds of it."""
        self.workspace, self.tab, self._memories = self.workspace.deleted(), Tab(path=self.tab.path), {}
        forget_all()

    def say(self, *sentences: str) -> None:
        self.tab.notice += sentences

    def go(self, path: str, **query: str) -> None:
        self.tab.path, self.tab.query, self.tab.problems = path, query, {}
        self.has_moved = True

    def download(self, name: str, extension: str, content: str | bytes, media_type: str) -> None:
        self.file = {"filename": f"{file_stem(name)}.{extension}", "content": content, "type": media_type}
        if isinstance(content, bytes):
            self.file |= {"content": base64.b64encode(content).decode(), "base64": True}
