"""Workspaces in a folder: one SQLite file, and the uploads beside it."""

import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from huey import Huey, SqliteHuey

from gadgets.workspace.store import STORE_VERSION, Changes, Store, StoreError, unstored

_SCHEMA = """
CREATE TABLE IF NOT EXISTS entries (
    workspace TEXT NOT NULL, name TEXT NOT NULL, content BLOB NOT NULL, PRIMARY KEY (workspace, name)
);
CREATE TABLE totals (bytes INTEGER NOT NULL);
INSERT INTO totals VALUES (0)"""
_FROM_VERSION_1 = """
INSERT INTO entries SELECT workspace, 'head', CAST(json_set(head, '$.revision', revision) AS BLOB) FROM heads;
INSERT INTO entries SELECT workspace, 'model:' || digest, content FROM files;
DROP TABLE heads;
DROP TABLE files;
UPDATE totals SET bytes = (SELECT coalesce(sum(length(content)), 0) FROM entries);
INSERT INTO entries SELECT workspace, 'bytes', CAST(sum(length(content)) AS BLOB) FROM entries GROUP BY workspace"""


class LocalStore(Store):
    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self._path = self.folder / "workspaces.sqlite3"
        self._local = threading.local()
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path.touch(mode=0o600)
            # Not kept open: a server may fork its workers after this.
            connection = sqlite3.connect(self._path, timeout=30)
            self._bring_up_to_date(connection)
            connection.close()
        except (OSError, sqlite3.Error) as error:
            raise StoreError(
                f"Cannot keep workspaces in {folder}: {error}. Set THETALAB_DATA_DIR to another folder."
            ) from None

    def __reduce__(self) -> tuple[Any, ...]:
        return LocalStore, (self.folder,)

    def _bring_up_to_date(self, connection: sqlite3.Connection) -> None:
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            if version > STORE_VERSION:
                raise StoreError(f"The workspaces in {self.folder} are from a later thetalab. Upgrade to open them.")
            if version < STORE_VERSION:
                script = [_SCHEMA, *[_FROM_VERSION_1] * version, f"PRAGMA user_version = {STORE_VERSION}"]
                for statement in ";".join(script).split(";"):
                    connection.execute(statement)
        connection.execute("PRAGMA journal_mode = WAL")

    def _execute(self, statement: str, *values: object) -> list[Any]:
        try:
            if not hasattr(self._local, "connection"):
                self._local.connection = sqlite3.connect(self._path, timeout=30, isolation_level=None)
                self._local.connection.execute("PRAGMA secure_delete = ON")
            return [row[0] for row in self._local.connection.execute(statement, values)]
        except sqlite3.OperationalError as error:
            raise unstored(error) from None

    def entry(self, workspace: str, name: str) -> bytes | None:
        found = self._execute("SELECT content FROM entries WHERE workspace = ? AND name = ?", workspace, name)
        return bytes(found[0]) if found else None

    def names(self, workspace: str) -> list[str]:
        return self._execute("SELECT name FROM entries WHERE workspace = ?", workspace)

    def workspaces(self) -> Iterable[str]:
        return self._execute("SELECT DISTINCT workspace FROM entries")

    def total_bytes(self) -> int:
        return int(self._execute("SELECT bytes FROM totals")[0])

    def _length(self, workspace: str, name: str) -> int:
        return sum(
            self._execute("SELECT length(content) FROM entries WHERE workspace = ? AND name = ?", workspace, name)
        )

    def _transact(self, workspace: str, work: Callable[[], tuple[Changes, int]]) -> None:
        self._execute("BEGIN IMMEDIATE")
        try:
            changes, growth = work()
            for name, content in changes.items():
                if content is None:
                    self._execute("DELETE FROM entries WHERE workspace = ? AND name = ?", workspace, name)
                else:
                    self._execute("INSERT OR REPLACE INTO entries VALUES (?, ?, ?)", workspace, name, content)
            self._execute("UPDATE totals SET bytes = bytes + ?", growth)
            self._execute("COMMIT")
        finally:
            self._local.connection.rollback()

    def _upload_path(self, workspace: str, token: str) -> Path:
        return self.folder / "uploads" / workspace / token

    def write_upload(self, workspace: str, token: str, blocks: Iterable[bytes]) -> None:
        path = self._upload_path(workspace, token)
        try:
            path.parents[1].mkdir(mode=0o700, exist_ok=True)
            path.parent.mkdir(exist_ok=True)
            with path.open("wb") as file:
                file.writelines(blocks)
        except OSError as error:
            raise unstored(error.strerror) from None

    @contextmanager
    def upload_file(self, workspace: str, token: str) -> Iterator[Path]:
        yield self._upload_path(workspace, token)

    def drop_upload(self, workspace: str, token: str) -> None:
        path = self._upload_path(workspace, token)
        path.unlink(missing_ok=True)
        with suppress(OSError):
            path.parent.rmdir()

    def queue(self) -> Huey:
        path = self.folder / "jobs.sqlite3"
        path.touch(mode=0o600)
        return SqliteHuey("thetalab", filename=str(path), results=False, timeout=30)
