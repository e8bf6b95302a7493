"""A workspace's uploaded table: the file exactly as it came, and how the user wants it read."""

import re
import secrets
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO

from pydantic import BaseModel

from gadgets.workspace.cache import remembered
from gadgets.workspace.store import Store, StoreError
from models import examples
from models.data.binary import Binary, binary, complete
from models.data.cases import Cases, read_cases
from models.data.files import read_sheet
from models.data.reading import Layout, Reading
from models.data.responses import Responses, understand
from models.data.sheet import Sheet
from models.errors import DataError
from models.network.model import Model

_ENTRY = "table"
# An upload is claimed by the request that follows it. One that still waits after this long never will be.
_UNCLAIMED_SECONDS = 3600


class Upload(BaseModel):
    name: str
    token: str


class _Stored(BaseModel):
    upload: Upload | None = None
    readings: dict[str, Reading] = {}
    """By the upload's token, or the name of an example."""


@dataclass(frozen=True)
class Table:
    """A file, and each stage of understanding it. A stage that fails raises, and those before it still serve."""

    source: str
    name: str
    path: Path
    reading: Reading
    is_example: bool = False

    @cached_property
    def key(self) -> str:
        return self.source + self.reading.model_dump_json(exclude_defaults=True)

    @property
    def stem(self) -> str:
        return self.source if self.is_example else Path(self.name).stem

    @property
    def sheet(self) -> Sheet:
        return self._sheet(self.reading.layout)

    def cases(self, model: Model) -> Cases:
        [cases] = read_cases(lambda layout: iter([self._sheet(layout)]), self.reading, model)
        return cases

    def _sheet(self, layout: Layout) -> Sheet:
        name = None if self.is_example else self.name
        return remembered((self.path, name, layout), lambda: read_sheet(self.path, layout, name))

    @property
    def responses(self) -> Responses:
        return remembered((self.key, "responses"), lambda: understand(self.sheet, self.reading))

    @property
    def binary(self) -> Binary:
        return remembered((self.key, "binary"), lambda: binary(self.responses))

    def complete(self, rarest: int) -> Binary:
        return remembered((self.key, "complete", rarest), lambda: complete(self.binary, rarest))


class Tables:
    def __init__(self, store: Store, key: str) -> None:
        self._store, self._key = store, key
        self._folder = store.folder / "uploads" / key

    def current(self, example: str) -> Table:
        """The upload if there is one, and otherwise a page's own example."""
        stored = _parsed(self._store.entry(self._key, _ENTRY))
        if stored.upload:
            token = stored.upload.token
            return Table(token, stored.upload.name, self._folder / token, stored.readings.get(token, Reading()))
        title, path = examples.table(example)
        return Table(example, title, path, stored.readings.get(example, Reading()), is_example=True)

    def receive(self, stream: IO[bytes]) -> str:
        """Keep a file until `claim` makes it the table."""
        token = secrets.token_hex(16)
        waiting = self._folder / f"{token}.waiting"
        try:
            self._folder.parent.mkdir(mode=0o700, exist_ok=True)
            self._folder.mkdir(exist_ok=True)
            for other in self._folder.glob("*.waiting"):
                if time.time() - other.stat().st_mtime > _UNCLAIMED_SECONDS:
                    other.unlink(missing_ok=True)
            with waiting.open("wb") as file:
                shutil.copyfileobj(stream, file)
        except OSError as error:
            waiting.unlink(missing_ok=True)
            raise StoreError(f"The server could not store it ({error.strerror}).") from None
        return token

    def claim(self, token: str, name: str) -> None:
        """A file that cannot be read leaves the table as it was."""
        waiting, path = self._folder / f"{token}.waiting", self._folder / token
        if not re.fullmatch("[0-9a-f]{32}", token) or not waiting.exists():
            raise DataError("The upload did not arrive. Try again.")
        waiting.rename(path)
        try:
            Table(token, name, path, Reading()).sheet  # noqa: B018 (reading it is the check)
        except BaseException:
            path.unlink()
            raise
        self._replace(Upload(name=name, token=token))

    def remove(self) -> None:
        self._replace(None)

    def set_reading(self, source: str, reading: Reading) -> None:
        self._update(lambda stored: stored.readings.update({source: reading}))

    def _replace(self, upload: Upload | None) -> None:
        replaced = []

        def change(stored: _Stored) -> None:
            if stored.upload:
                replaced.append(stored.upload.token)
                stored.readings.pop(stored.upload.token, None)
            stored.upload = upload

        self._update(change)
        for token in replaced:
            (self._folder / token).unlink(missing_ok=True)

    def _update(self, change: Callable[[_Stored], None]) -> None:
        def rewritten(content: bytes | None) -> bytes:
            stored = _parsed(content)
            change(stored)
            return stored.model_dump_json(exclude_defaults=True).encode()

        self._store.update(self._key, _ENTRY, rewritten)


def _parsed(content: bytes | None) -> _Stored:
    return _Stored.model_validate_json(content or b"{}")
