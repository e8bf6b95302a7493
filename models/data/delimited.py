"""CSV, TSV and Netica's case files."""

import codecs
import csv
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

import chardet
import numpy as np
import pandas as pd

from models.data.heading import HEAD_ROWS, Heading, find_heading, is_comment
from models.data.reading import Layout
from models.data.sheet import Column, Sheet, check_shape
from models.errors import DataError

# Code pages cannot be told apart in a file that is nearly all digits, so any other has to be named.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
# Decimal commas go with semicolons and tabs, so those win a tie.
SEPARATORS = {"\t": "Tab", ";": "Semicolon", ",": "Comma", "|": "Bar", " ": "Spaces"}
_BLOCK = 1 << 20
_HEAD_LETTERS = 2_000_000


def read_delimited(path: Path, layout: Layout, *, favours_spaces: bool, part_cells: int | None) -> Iterator[Sheet]:
    """Whole, or in parts of about `part_cells`. Netica takes any run of tabs and spaces as one separator."""
    encoding = layout.encoding
    try:
        encoding, lines = _survey(path, layout)
        with path.open(encoding=encoding) as file:
            top = file.read(_HEAD_LETTERS).lstrip("\ufeff").split("\n")[: 2 * HEAD_ROWS]
            separator = layout.separator or _separator(top, favours_spaces)
            check_shape(0, len(max(_rows(top[:HEAD_ROWS], separator), key=len)))
            file.seek(0)
            head = list(islice(_rows(file, separator), min(HEAD_ROWS, len(top))))
            has_bare_cr = file.newlines == "\r" or (isinstance(file.newlines, tuple) and "\r" in file.newlines)
            heading = find_heading(head, layout.header_row)
            file.seek(0)
            # Given a path, pandas reads on every core, but it skips rows wrongly where lines end in a bare CR.
            source = file if has_bare_cr else path
            found = {"header_row": heading.row, "separator": separator, "encoding": encoding}
            part_rows = part_cells and max(part_cells // max(map(len, head)), 2 * HEAD_ROWS)
            part_rows = part_rows if part_rows and part_rows < lines else None
            # A line with nothing on it is never a respondent, although a row of empty cells may be.
            options = {"encoding": encoding, "chunksize": part_rows, "skip_blank_lines": layout.empty_rows == "keep"}
            first, notes = heading.skipped + 1, heading.notes
            for columns in _columns(source, separator, heading, head[heading.skipped :], lines, options):
                rows = np.arange(len(columns[0].codes), dtype=np.int32) + first
                yield Sheet(_named(columns, heading, first), rows, notes, found, is_part=bool(part_rows))
                first, notes = first + len(rows), []
    except (UnicodeError, LookupError):
        raise DataError(f'The file cannot be read as "{encoding}" text. Save it as CSV UTF-8.') from None
    except csv.Error:
        raise DataError(
            "A cell near the top of the file never ends. Look for a quotation mark that is not closed."
        ) from None


def _survey(path: Path, layout: Layout) -> tuple[str, int]:
    """The encoding, and the number of lines."""
    lines, telling = 0, b""
    with path.open("rb") as file:
        while block := file.read(_BLOCK) + file.readline(_BLOCK):
            lines += block.count(b"\n") or block.count(b"\r")
            # Plain ASCII says nothing about the encoding, and the first accent may be a million rows down.
            telling = telling or (b"" if block.isascii() else block)
    encoding = (
        layout.encoding or chardet.detect(telling, max_bytes=2 * _BLOCK, include_encodings=_ENCODINGS)["encoding"]
    )
    if encoding is None:
        raise DataError("This is not a table. Use CSV, TSV, Netica .cas, Excel, SPSS .sav, Stata .dta or Parquet.")
    return codecs.lookup(encoding).name, lines


def _rows(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    tidy = (line.replace("\t", " ").strip() + "\n" if separator == " " else line for line in lines)
    return csv.reader((line.lstrip("\ufeff") for line in tidy), delimiter=separator, skipinitialspace=True)


def _separator(lines: Sequence[str], favours_spaces: bool) -> str:
    """The one that gives the most rows of one width. Spaces count if nothing else divides most rows."""

    def evenness(separator: str) -> int:
        widths = Counter(len(row) for row in _rows(lines, separator) if len(row) > 1 and not is_comment(row))
        return max(widths.values(), default=0)

    best = max(list(SEPARATORS)[:-1], key=evenness)
    if favours_spaces and evenness(" ") >= evenness(best):
        return " "
    return " " if evenness(" ") > 2 * evenness(best) and 2 * evenness(" ") > sum(map(bool, lines)) else best


def _columns(
    source: Path | IO[str],
    separator: str,
    heading: Heading,
    top: Sequence[Sequence[str]],
    lines: int,
    options: dict[str, Any],
) -> Iterator[list[Column]]:
    # One more, for rows further down that end in a separator.
    width = max([len(heading.names), *map(len, top)]) + 1
    check_shape(lines - heading.skipped, width - 1)
    seen = [{row[place] for row in top if place < len(row)} for place in range(width)]
    with _complaints():
        found = pd.read_csv(
            source,
            compression=None,
            skiprows=heading.skipped,
            # pandas makes numbers of a column's categories, and 007 would become 7, unless the decimal mark is unusual.
            decimal="\x01",
            sep=r"\s+" if separator == " " else separator,
            names=range(width),
            index_col=False,
            dtype={place: "category" if _suits_categories(own) else str for place, own in enumerate(seen)},
            na_filter=False,
            skipinitialspace=True,
            **options,
        )
    frames = found if options["chunksize"] else iter([found])
    while True:
        with _complaints():
            frame = next(frames, None)
        if frame is None:
            return
        yield [Column.of("", values) for _, values in frame.items()]


def _suits_categories(seen: set[str]) -> bool:
    """Categories are quickest, but they would sort identifiers, and lose how true and false were spelt."""
    return len(seen) < HEAD_ROWS / 4 and {"true", "false"}.isdisjoint(cell.strip().casefold() for cell in seen)


@contextmanager
def _complaints() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            yield
    except pd.errors.ParserError as error:
        raise _complaint(str(error)) from None


def _named(columns: Sequence[Column], heading: Heading, first_row: int) -> list[Column]:
    extra = [~column.is_blank for column in columns[len(heading.names) if heading.row else -1 :]]
    # R's write.table gives its column of row names no cell in the header.
    has_row_names = bool(heading.row) and extra[0].any() and columns[0].variety >= (~columns[0].is_blank).sum() > 1
    has_row_names = bool(has_row_names and 2 * extra[0].sum() > len(extra[0]))
    for filled in extra[has_row_names:]:
        if filled.any():
            raise _too_long(first_row + int(filled.argmax()))
    names = [""] * has_row_names + [heading.name(place) for place in range(len(columns) - 1)]
    return [Column(name, column.levels, column.codes) for name, column in zip(names, columns[:-1], strict=False)]


def _complaint(message: str) -> DataError:
    if line := re.search(r"fields in line (\d+)", message):
        return _too_long(int(line[1]))
    if row := re.search(r"inside string starting at row (\d+)", message):
        return DataError(f"A quotation mark opens in row {int(row[1]) + 1:,} and is never closed.")
    return DataError(f"The file cannot be read as a table: {message.strip()}")


def _too_long(row: int) -> DataError:
    return DataError(
        f"Row {row:,} has more cells than there are columns. "
        "A cell that holds the separator, such as a decimal comma, needs quotation marks around it."
    )
