"""The store that the settings name."""

from functools import cache
from pathlib import Path

from gadgets.settings import settings
from gadgets.workspace.local_store import LocalStore
from gadgets.workspace.store import Store


def configured_store() -> Store:
    chosen = settings()
    return _store(chosen.redis_url, chosen.data_dir)


@cache
def _store(redis_url: str, folder: Path) -> Store:
    if not redis_url:
        return LocalStore(folder)
    from gadgets.workspace.redis_store import RedisStore

    return RedisStore(redis_url)
