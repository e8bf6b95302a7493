"""Results for other programs."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import orjson

from models.errors import ThetalabError

if TYPE_CHECKING:
    from models.formats.result_tables import Part

TABLES = (".csv", ".xlsx")


def print_json(document: object) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_APPEND_NEWLINE))


def write_table(path: Path | None, parts: Iterable["Part"]) -> None:
    """As a workbook or as CSV, by its extension. With no path, CSV goes to standard output."""
    # Imported only now, since Arrow is slow to load.
    from models.formats import result_tables, workbook

    if path is None:
        sys.stdout.buffer.writelines(result_tables.csv_blocks(parts))
        return
    with writing(path) as file:
        if path.suffix.lower() == ".xlsx":
            workbook.write(file, [("Cases", result_tables.rows_of(parts))])
        else:
            file.writelines(result_tables.csv_blocks(parts))


def check_output(path: Path | None, extensions: tuple[str, ...], *inputs: Path) -> None:
    """Before the work, so that none is wasted."""
    if path is None:
        return
    if path.suffix.lower() not in extensions:
        raise ThetalabError(f"The output, {path}, must end in {' or '.join(extensions)}.")
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise ThetalabError(f"The output, {path}, is also an input. Give it another name.")


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """The file changes all at once, and only if the block succeeds."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    except OSError as error:
        raise ThetalabError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        partial.unlink(missing_ok=True)
