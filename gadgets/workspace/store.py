"""Where workspaces are kept: for each, named entries that change all together or not at all."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO

from huey import Huey

from gadgets.settings import settings
from models.errors import ThetalabError

STORE_VERSION = 2

UPLOAD = "upload:"
"""An entry of this prefix stands for an uploaded file, and begins with its size."""

_BYTES, _EXPIRES = "bytes", "expires"
# A full workspace must still be able to undo, cancel and delete, which may each add a few bytes.
_SLIGHT = 1000
_DAY = 86_400

Changes = Mapping[str, bytes | None]
"""By name. None stands for no entry."""


class StoreError(ThetalabError):
    pass


class UnreachableError(StoreError):
    """Worth trying again: a tab sends its whole request anew."""


class FullError(StoreError):
    pass


class Store(ABC):
    """Any number of threads and processes can share one."""

    @abstractmethod
    def entry(self, workspace: str, name: str) -> bytes | None: ...

    @abstractmethod
    def names(self, workspace: str) -> list[str]: ...

    @abstractmethod
    def workspaces(self) -> Iterable[str]: ...

    @abstractmethod
    def total_bytes(self) -> int: ...

    @abstractmethod
    def write_upload(self, workspace: str, token: str, blocks: Iterable[bytes]) -> None: ...

    @abstractmethod
    def upload_file(self, workspace: str, token: str) -> AbstractContextManager[Path]: ...

    @abstractmethod
    def queue(self) -> Huey: ...

    @abstractmethod
    def drop_upload(self, workspace: str, token: str) -> None: ...

    @abstractmethod
    def _length(self, workspace: str, name: str) -> int: ...

    @abstractmethod
    def _transact(self, workspace: str, work: Callable[[], tuple[Changes, int]]) -> None:
        """`work` gives the changes and what they add to the total. No other write to the workspace comes between."""

    def put(self, workspace: str, name: str, content: bytes | None) -> None:
        self.change(workspace, lambda: {name: content})

    def update(self, workspace: str, name: str, change: Callable[[bytes | None], bytes | None]) -> None:
        self.change(workspace, lambda: {name: change(self.entry(workspace, name))})

    def change(self, workspace: str, work: Callable[[], Changes]) -> None:
        """`work` may read the workspace, and may be run again if another writer gets in first."""
        changes: dict[str, bytes | None] = {}

        def counted() -> tuple[Changes, int]:
            changes.clear()
            changes.update(work())
            growth = sum(_size(name, content) - self._stored_size(workspace, name) for name, content in changes.items())
            used = self.used_bytes(workspace) + growth
            if growth > _SLIGHT:
                self._check_room(used, growth)
            return {**changes, _BYTES: b"%d" % used if used > 0 else None}, growth

        self._transact(workspace, counted)
        for name, content in changes.items():
            if name.startswith(UPLOAD) and content is None:
                self.drop_upload(workspace, name.removeprefix(UPLOAD))

    def used_bytes(self, workspace: str) -> int:
        return int(self.entry(workspace, _BYTES) or 0)

    def _stored_size(self, workspace: str, name: str) -> int:
        return _size(name, self.entry(workspace, name)) if name.startswith(UPLOAD) else self._length(workspace, name)

    def _check_room(self, used: int, growth: int) -> None:
        allowed = settings()
        if used > allowed.workspace_mb * 1e6:
            raise FullError(
                f"There is no room: a workspace may hold {allowed.workspace_mb:,.12g} MB, and your work is as it was. "
                "Delete the uploaded data, or save the model and delete the workspace on the home page."
            )
        if self.total_bytes() + growth > allowed.total_mb * 1e6:
            raise FullError("The server's storage is full, and your work is as it was. Tell whoever runs the server.")

    def delete(self, workspace: str, *, only_if_expired: bool = False) -> None:
        def everything() -> Changes:
            expires = self.expiry(workspace)
            if only_if_expired and (expires is None or expires > time.time()):
                return {}
            return {name: None for name in self.names(workspace) if name != _BYTES}

        self.change(workspace, everything)

    def expiry(self, workspace: str) -> float | None:
        return float(content) if (content := self.entry(workspace, _EXPIRES)) else None

    def renew(self, workspace: str) -> None:
        """The date is stored, and only ever put off. So a shorter setting later cannot break what a page has said."""
        days, expires = settings().keep_days, self.expiry(workspace)
        if not days and expires is not None:
            self.put(workspace, _EXPIRES, None)
        elif days and (expires or 0) < time.time() + days * _DAY:
            self.put(workspace, _EXPIRES, b"%d" % (time.time() + (days + 1) * _DAY))

    def sweep(self) -> None:
        for workspace in list(self.workspaces()):
            if (expires := self.expiry(workspace)) is not None and expires < time.time():
                self.delete(workspace, only_if_expired=True)


def _size(name: str, content: bytes | None) -> int:
    return 0 if not content else int(content.split()[0]) if name.startswith(UPLOAD) else len(content)


def blocks_of(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(lambda: stream.read(1 << 22), b"")


def unstored(cause: object) -> StoreError:
    return StoreError(f"The change could not be stored ({cause}). Your work is as it was.")
