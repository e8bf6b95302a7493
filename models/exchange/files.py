"""Models from files of any known format, and to them. A format's module is loaded only when it is needed."""

import io
import tempfile
import zipfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from models.errors import ModelError, quoted
from models.exchange.report import Imported, Notes, Report
from models.exchange.sources import Source, opened_out
from models.formats import csv_table, json_model
from models.network.distributions import Table
from models.network.model import Model
from models.notation import counted

_TABLES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls")
_NETICA = (".dne", ".dnet")
_PGMPY = (".bif", ".xmlbif", ".xml", ".bifxml", ".xdsl", ".net")
READ_EXTENSIONS = (".json", *_NETICA, *_PGMPY, *_TABLES, ".zip")
FORMATS = {
    ".json": "thetalab",
    ".dne": "Netica",
    ".xlsx": "Peanut tables, one workbook",
    ".zip": "Peanut tables, CSV files",
    ".bif": "BIF",
    ".xmlbif": "XMLBIF",
    ".xdsl": "GeNIe",
    ".net": "Hugin",
}
WRITTEN_EXTENSIONS = (*FORMATS, ".xml", ".bifxml")


def read(sources: Sequence[Source]) -> Imported:
    notes = Notes()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            files = opened_out(sources, Path(scratch))
            model, unused = _model(files, notes)
        except OSError as error:
            raise ModelError(f"Cannot read {quoted(source.name for source in sources)}: {error.strerror}.") from None
    if unused:
        notes.add("lost", "Not part of the model, and passed over", *unused)
    kinds = Counter(isinstance(node.distribution, Table) for node in model.nodes)
    if len(files) > 1 or files[0].extension != ".json":
        notes.add(
            "read",
            f"{counted(len(model.nodes), 'node')}, {kinds[True]:,} of them plain tables",
        )
    return Imported(model, notes.report())


def _model(files: Sequence[Source], notes: Notes) -> tuple[Model, list[str]]:
    """Peanut's tables come first, since the networks beside them were made from them."""

    def other_than(chosen: Sequence[Source]) -> list[str]:
        return [own.name for own in files if own not in chosen]

    if sheets := [own for own in files if own.extension in _TABLES]:
        from models.exchange import peanut_reading, peanut_tables

        tables, others = peanut_tables.find_tables(sheets, notes)
        has_networks = any(own.extension in _NETICA for own in files)
        if any(table.kind in ("Omega", "Q") or not has_networks for table in tables):
            return peanut_reading.read(tables, notes), others + other_than(sheets)
        if len(sheets) == len(files):
            notes.check()
            raise ModelError(
                f"{quoted(others)}: no table there has the columns of Peanut's Nodes, Omega or Q. "
                "If these are responses, use Upload data on a page that takes them."
            )
    if networks := [own for own in files if own.extension in _NETICA]:
        from models.exchange import netica_reading

        notes.forget_faults()
        return netica_reading.read(networks, notes), other_than(networks)
    models = [own for own in files if own.extension in (".json", *_PGMPY)] or list(files if len(files) == 1 else ())
    if len(models) != 1:
        raise ModelError(
            f"Open one model at a time, not {quoted(own.name for own in models)}."
            if models
            else "There is no model among these files."
        )
    [source] = models
    notes.forget_faults()
    if source.extension in _PGMPY:
        from models.exchange import pgmpy_reading

        return pgmpy_reading.read(source, notes), other_than(models)
    if source.extension in (".neta", ".cas"):
        advice = "Save it from Netica as .dne." if source.extension == ".neta" else "Use Upload data for it."
        raise ModelError(
            f"{source.name} is {'encrypted or binary' if source.extension == '.neta' else 'a file of cases'}. {advice}"
        )
    try:
        return json_model.loads(source.content()), other_than(models)
    except ModelError as error:
        raise ModelError(f"{source.name}: {error}") from None


def write(model: Model, extension: str) -> tuple[bytes, Report]:
    notes = Notes()
    if extension == ".json":
        content = json_model.dumps(model).encode()
    elif extension == ".dne":
        from models.exchange import netica_writing

        content = netica_writing.write(model, notes)
    elif extension in _PGMPY:
        from models.exchange import pgmpy_writing

        content = pgmpy_writing.write(model, extension, notes)
    else:
        content = _peanut(model, extension, notes)
    return content, notes.report()


def _peanut(model: Model, extension: str, notes: Notes) -> bytes:
    from models.exchange import peanut_writing
    from models.formats import workbook

    tables, file = peanut_writing.tables(model, notes), io.BytesIO()
    if extension == ".xlsx":
        workbook.write(file, tables.items())
    else:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for kind, rows in tables.items():
                archive.writestr(f"{kind}.csv", csv_table.dumps(rows))
    return file.getvalue()
