"""SPSS, Stata and Parquet files, whose columns come with names and types."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from models.data.reading import Layout
from models.data.sheet import Column, Sheet, check_bytes, check_shape
from models.errors import DataError


def read_spss(path: Path, _layout: Layout) -> Sheet:
    return _read_labelled(path, "read_sav", "an SPSS")


def read_stata(path: Path, _layout: Layout) -> Sheet:
    return _read_labelled(path, "read_dta", "a Stata")


def _read_labelled(path: Path, reader: str, kind: str) -> Sheet:
    """Codes that the file declares missing arrive as missing."""
    import pyreadstat

    read = getattr(pyreadstat, reader)
    try:
        _, about = read(path, metadataonly=True)
        check_shape(about.number_rows or 0, about.number_columns)
        frame, about = read(path)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
        raise DataError(f"The file is damaged, or is not {kind} file ({error}).") from None
    return _sheet([Column.of(name, frame.pop(name), about.variable_value_labels.get(name)) for name in list(frame)])


def read_parquet(path: Path, _layout: Layout) -> Sheet:
    import pyarrow
    from pyarrow import parquet

    try:
        about = parquet.read_metadata(path)
        check_shape(about.num_rows, about.num_columns)
        groups = map(about.row_group, range(about.num_row_groups))
        check_bytes(sum(group.total_byte_size for group in groups), "The file unpacks to")
        # As dictionaries, a text that a million rows repeat is held once.
        with parquet.ParquetFile(path, read_dictionary=about.schema.to_arrow_schema().names) as file:
            return _sheet(list(_parquet_columns(file)))
    except (pyarrow.ArrowException, OSError) as error:
        raise DataError(f"The file is damaged, or is not a Parquet file ({error}).") from None


def _parquet_columns(file: Any) -> Iterator[Column]:
    for field in file.schema_arrow:
        if field.type.num_fields:
            raise DataError(f'The column "{field.name}" holds lists or records. Each cell must be one value.')
        # As objects, whole numbers with gaps among them keep all their digits.
        values = file.read([field.name], use_pandas_metadata=False).column(0).to_pandas(integer_object_nulls=True)
        yield Column.of("" if field.name.startswith("__index_level_") else field.name, values)


def _sheet(columns: Sequence[Column]) -> Sheet:
    return Sheet(columns, np.arange(len(columns[0].codes) if columns else 0, dtype=np.int32) + 1)
