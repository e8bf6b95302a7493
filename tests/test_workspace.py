import io
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from gadgets.workspace import workspace as workspace_module
from gadgets.workspace.local_store import LocalStore
from gadgets.workspace.redis_store import RedisStore
from gadgets.workspace.store import FullError, StoreError
from gadgets.workspace.workspace import ConflictError, Workspaces
from models.examples import example
from tests.conftest import ROOT
from tests.services import Redis

TUTORIAL = example("tutorial")


@pytest.fixture(params=["local", "redis"])
def store(request, tmp_path):
    if request.param == "local":
        yield LocalStore(tmp_path)
    else:
        with Redis(tmp_path) as redis:
            yield RedisStore(redis.url)


def test_of_many_writers_from_one_revision_exactly_one_wins(store):
    home = Workspaces(store, TUTORIAL)
    tabs = {f"tab {number}": home.open("key") for number in range(8)}

    def write(name):
        try:
            tabs[name].commit(TUTORIAL.changed(name=name), "Rename")
        except ConflictError:
            return None
        return name

    with ThreadPoolExecutor(8) as pool:
        [winner] = filter(None, pool.map(write, tabs))
    assert Workspaces(store, TUTORIAL).open("key").network.model.name == winner


def test_history_is_bounded_and_old_files_go(store, monkeypatch):
    monkeypatch.setattr(workspace_module, "UNDO_STEPS", 3)
    workspace = Workspaces(store, TUTORIAL).open("key")
    for name in "abcabd":
        workspace.commit(TUTORIAL.changed(name=name), name)
    names = []
    while workspace.undo_label is not None:
        workspace.travel(-1)
        names.append(Workspaces(store, TUTORIAL).open("key").network.model.name)
    assert names == ["b", "a", "c"]
    assert sum(name.startswith("model:") for name in store.names("key")) == 4


def test_restarting_with_the_same_model_keeps_the_work_on_it(tmp_path):
    Workspaces(LocalStore(tmp_path), TUTORIAL, open_everywhere=True).open("key").commit(
        TUTORIAL.changed(name="x"), "Rename"
    )
    assert Workspaces(LocalStore(tmp_path), TUTORIAL, open_everywhere=True).open("key").network.model.name == "x"


def test_a_store_from_a_later_version_is_left_alone(tmp_path):
    sqlite3.connect(tmp_path / "workspaces.sqlite3").execute("PRAGMA user_version = 3")
    with pytest.raises(StoreError, match="later thetalab"):
        LocalStore(tmp_path)


def test_a_version_1_store_still_opens_whole(tmp_path):
    """The dump is never regenerated: it stands for what users already have."""
    sqlite3.connect(tmp_path / "workspaces.sqlite3").executescript((ROOT / "tests/stored/workspace-1.sql").read_text())
    workspace = Workspaces(LocalStore(tmp_path), TUTORIAL).open("key")
    assert (workspace.network.model.name, workspace.is_saved, workspace.redo_label) == ("Saved", True, "Rename")
    workspace.travel(+1)
    assert workspace.network.model.node("x").distribution.a == {"a": 1, "b": 2}
    assert not workspace.is_saved
    assert workspace.deleted().used_bytes == LocalStore(tmp_path).total_bytes()


def upload(workspace, size):
    content = b"a,b\n" + b"0,1\n" * (size // 4)
    workspace.tables.claim(workspace.tables.receive(io.BytesIO(content), len(content)), "data.csv")


def test_storage_is_bounded_for_each_workspace_and_overall(store, monkeypatch):
    monkeypatch.setenv("THETALAB_WORKSPACE_MB", "1")
    monkeypatch.setenv("THETALAB_TOTAL_MB", "1.21")
    home = Workspaces(store, TUTORIAL)
    first, second = home.open("first"), home.open("second")
    upload(first, 600_000)
    with pytest.raises(FullError, match="may hold 1 MB"):
        upload(first, 600_000)
    assert len(first.tables.current("lsat").sheet.rows) == 150_000
    upload(second, 603_000)
    with pytest.raises(FullError, match="storage is full"):
        upload(second, 10_000)
    late = home.open("late")
    assert (late.revision, late.network.model) == (0, TUTORIAL)
    first.tables.remove()
    late.commit(TUTORIAL.changed(name="mine"), "Rename")
    late.travel(-1)
    assert Workspaces(store, example("lsat")).open("late").network.model == TUTORIAL


def test_deleting_a_workspace_leaves_nothing_of_it(store, tmp_path):
    home = Workspaces(store, TUTORIAL)
    other, mine = home.open("other"), home.open("mine")
    upload(mine, 5000)
    file = mine.tables.current("lsat").file
    mine.commit(TUTORIAL.changed(name="private"), "Rename")
    store.delete("mine")
    assert (list(store.workspaces()), store.total_bytes()) == (["other"], other.used_bytes)
    with file() as path:
        assert not (path.exists() and path.read_bytes())
    home.open("mine")
    with pytest.raises(ConflictError):
        mine.commit(TUTORIAL, "From a tab that was left open")


def test_nothing_goes_before_the_date_that_was_given(store, monkeypatch):
    home, now = Workspaces(store, TUTORIAL), time.time()
    home.open("for ever")
    monkeypatch.setenv("THETALAB_KEEP_DAYS", "30")
    promised = home.open("a month").expiry
    monkeypatch.setenv("THETALAB_KEEP_DAYS", "1")
    assert home.open("a month").expiry == promised > now + 30 * 86_400
    for when, left in ((promised - 1, ["a month", "for ever"]), (promised + 1, ["for ever"])):
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda when=when: when)
            store.sweep()
        assert sorted(store.workspaces()) == left


def test_a_claim_that_arrives_twice_keeps_the_upload_and_one_that_never_does_frees_its_room(store, monkeypatch):
    workspace = Workspaces(store, TUTORIAL).open("key")
    claimed, _ = (workspace.tables.receive(io.BytesIO(b"a,b\n0,1\n" * 1000), 8000) for _ in range(2))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: workspace.tables.claim(claimed, "data.csv"), range(4)))
    before, later = workspace.used_bytes, time.time() + 4000
    monkeypatch.setattr(time, "time", lambda: later)
    assert Workspaces(store, TUTORIAL).open("key").used_bytes == before - 8000
    with workspace.tables.current("lsat").file() as path:
        assert path.stat().st_size == 8000
