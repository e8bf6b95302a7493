import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from gadgets.workspace import workspace as workspace_module
from gadgets.workspace.store import ConflictError, Store, StoreError
from gadgets.workspace.workspace import Workspaces
from models.examples import example
from tests.conftest import ROOT

TUTORIAL = example("tutorial")


def test_of_many_writers_from_one_revision_exactly_one_wins(tmp_path):
    home = Workspaces(Store(tmp_path), TUTORIAL)
    tabs = {f"tab {number}": home.open("key") for number in range(8)}

    def write(name):
        try:
            tabs[name].commit(TUTORIAL.changed(name=name), "Rename")
        except ConflictError:
            return None
        return name

    with ThreadPoolExecutor(8) as pool:
        [winner] = filter(None, pool.map(write, tabs))
    assert Workspaces(Store(tmp_path), TUTORIAL).open("key").network.model.name == winner


def test_history_is_bounded_and_old_files_go(tmp_path, monkeypatch):
    monkeypatch.setattr(workspace_module, "UNDO_STEPS", 3)
    workspace = Workspaces(Store(tmp_path), TUTORIAL).open("key")
    for name in "abcabd":
        workspace.commit(TUTORIAL.changed(name=name), name)
    names = []
    while workspace.undo_label is not None:
        workspace.travel(-1)
        names.append(Workspaces(Store(tmp_path), TUTORIAL).open("key").network.model.name)
    assert names == ["b", "a", "c"]
    assert sqlite3.connect(tmp_path / "workspaces.sqlite3").execute("SELECT count(*) FROM files").fetchone() == (4,)


def test_restarting_with_the_same_model_keeps_the_work_on_it(tmp_path):
    Workspaces(Store(tmp_path), TUTORIAL, open_everywhere=True).open("key").commit(TUTORIAL.changed(name="x"), "Rename")
    assert Workspaces(Store(tmp_path), TUTORIAL, open_everywhere=True).open("key").network.model.name == "x"


def test_a_store_from_a_later_version_is_left_alone(tmp_path):
    sqlite3.connect(tmp_path / "workspaces.sqlite3").execute("PRAGMA user_version = 2")
    with pytest.raises(StoreError, match="later thetalab"):
        Store(tmp_path)


def test_a_version_1_store_still_opens_whole(tmp_path):
    """The dump is never regenerated: it stands for what users already have."""
    sqlite3.connect(tmp_path / "workspaces.sqlite3").executescript((ROOT / "tests/stored/workspace-1.sql").read_text())
    workspace = Workspaces(Store(tmp_path), TUTORIAL).open("key")
    assert (workspace.network.model.name, workspace.is_saved, workspace.redo_label) == ("Saved", True, "Rename")
    workspace.travel(+1)
    assert workspace.network.model.node("x").distribution.a == {"a": 1, "b": 2}
    assert not workspace.is_saved
