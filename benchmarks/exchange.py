"""Opening a large Peanut project, beside the same model as JSON plus a bare read of its tables."""

import io
import tempfile
import zipfile
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.harness import THETALAB
from benchmarks.simulated import project
from benchmarks.timing import Trial, clocked, command, medians, report
from models.exchange import files
from models.exchange.sources import Source
from models.formats import json_model
from models.network.model import Model
from models.network.tables import Network


def _build_tables(model: Model) -> None:
    network = Network(model)
    for node in model.nodes:
        network.table(node.name)


def _opening(path: Path) -> Trial:
    return clocked(lambda: _build_tables(files.read([Source(path.name, path)]).model))


def _bare(folder: Path) -> None:
    _build_tables(json_model.read(folder / "model.json"))
    for path in (folder / "tables").iterdir():
        pd.read_csv(path)


def run() -> None:
    for tasks in (130, 1300):
        with tempfile.TemporaryDirectory() as scratch:
            folder, model = Path(scratch), project(tasks)
            for extension in (".json", ".xlsx", ".dne", ".bif", ".xdsl", ".net"):
                (folder / f"model{extension}").write_bytes(files.write(model, extension)[0])
            zipfile.ZipFile(io.BytesIO(files.write(model, ".zip")[0])).extractall(folder / "tables")
            trials = {"JSON and pandas": clocked(partial(_bare, folder)), "Peanut CSV": _opening(folder / "tables")}
            trials |= {
                extension: _opening(folder / f"model{extension}")
                for extension in (".xlsx", ".dne", ".bif", ".xdsl", ".net")
            }
            trials["thetalab convert, CSV"] = command(
                *THETALAB, "convert", folder / "tables", "-o", folder / "out.json"
            )
            report(
                f"{tasks:,} task models, {len(model.nodes):,} nodes",
                medians(trials, rounds=3 if tasks < 1000 else 1),
                {"Peanut CSV": 3},
            )
