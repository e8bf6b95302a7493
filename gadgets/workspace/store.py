"""Workspaces on disk, in one SQLite file that any number of threads and processes can share."""

import os
import sqlite3
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_data_path

from models.errors import ThetalabError

STORE_VERSION = 1

_SCHEMA = f"""
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS heads (workspace TEXT PRIMARY KEY, revision INTEGER NOT NULL, head TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS files (
    workspace TEXT NOT NULL, digest TEXT NOT NULL, content BLOB NOT NULL, PRIMARY KEY (workspace, digest)
);
CREATE TABLE IF NOT EXISTS entries (
    workspace TEXT NOT NULL, name TEXT NOT NULL, content BLOB NOT NULL, PRIMARY KEY (workspace, name)
);
PRAGMA user_version = {STORE_VERSION};
"""


class ConflictError(ThetalabError):
    def __init__(self) -> None:
        super().__init__(
            "The model was changed in another tab, so your last step was not applied. "
            "This tab now shows the current model: check it, and repeat the step if you still want it."
        )


class StoreError(ThetalabError):
    pass


def data_folder() -> Path:
    return Path(os.environ.get("THETALAB_DATA_DIR") or user_data_path("thetalab", appauthor=False))


class Store:
    """For each workspace, a small head with a revision number, files named by their digests, and named entries."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self._path = folder / "workspaces.sqlite3"
        self._local = threading.local()
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path.touch(mode=0o600)
            # Not kept open: a server may fork its workers after this.
            connection = sqlite3.connect(self._path, timeout=30)
            if connection.execute("PRAGMA user_version").fetchone()[0] > STORE_VERSION:
                raise StoreError(f"The workspaces in {folder} are from a later thetalab. Upgrade to open them.")
            connection.executescript(_SCHEMA)
            connection.close()
        except (OSError, sqlite3.Error) as error:
            raise StoreError(
                f"Cannot keep workspaces in {folder}: {error}. Set THETALAB_DATA_DIR to another folder."
            ) from None

    @property
    def _connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            self._local.connection = sqlite3.connect(self._path, timeout=30)
        connection: sqlite3.Connection = self._local.connection
        return connection

    def head(self, workspace: str) -> tuple[int, str] | None:
        query = "SELECT revision, head FROM heads WHERE workspace = ?"
        found: tuple[int, str] | None = self._connection.execute(query, (workspace,)).fetchone()
        return found

    def file(self, workspace: str, digest: str) -> bytes:
        query = "SELECT content FROM files WHERE workspace = ? AND digest = ?"
        found = self._connection.execute(query, (workspace, digest)).fetchone()
        if found is None:
            raise ConflictError
        return bytes(found[0])

    def entry(self, workspace: str, name: str) -> bytes | None:
        query = "SELECT content FROM entries WHERE workspace = ? AND name = ?"
        found = self._connection.execute(query, (workspace, name)).fetchone()
        return found and bytes(found[0])

    def put(self, workspace: str, name: str, content: bytes | None) -> None:
        self.update(workspace, name, lambda _: content)

    def update(self, workspace: str, name: str, change: Callable[[bytes | None], bytes | None]) -> None:
        """No other writer comes between reading the entry and writing it. None stands for no entry."""
        with self._transaction() as connection:
            connection.execute("BEGIN IMMEDIATE")
            if (content := change(self.entry(workspace, name))) is None:
                connection.execute("DELETE FROM entries WHERE workspace = ? AND name = ?", (workspace, name))
            else:
                connection.execute("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", (workspace, name, content))

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._connection as connection:
                yield connection
        except sqlite3.OperationalError as error:
            raise StoreError(f"The change could not be stored ({error}). Your work is as it was.") from None

    def write(
        self,
        workspace: str,
        before: int,
        after: int,
        head: str,
        files: Mapping[str, bytes],
        dropped: Collection[str],
    ) -> None:
        """All or nothing, and only if the workspace is still at revision `before`."""
        with self._transaction() as connection:
            written = connection.execute(
                "INSERT INTO heads VALUES (?, ?, ?) ON CONFLICT (workspace) "
                "DO UPDATE SET revision = excluded.revision, head = excluded.head WHERE revision = ?",
                (workspace, after, head, before),
            )
            if written.rowcount == 0:
                raise ConflictError
            connection.executemany(
                "INSERT OR IGNORE INTO files VALUES (?, ?, ?)",
                [(workspace, *file) for file in files.items()],
            )
            connection.executemany(
                "DELETE FROM files WHERE workspace = ? AND digest = ?",
                [(workspace, name) for name in dropped],
            )
