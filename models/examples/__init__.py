"""The models and the data that ship with thetalab."""

from functools import cache
from pathlib import Path

from models.errors import DataError, ModelError
from models.formats import json_model
from models.network.model import Model

NAMES = ("tutorial", "fractions", "lsat")
_TABLES = {"lsat": "LSAT section 6 (Bock and Lieberman 1970)"}


@cache
def example(name: str) -> Model:
    if name not in NAMES:
        raise ModelError(f'There is no example named "{name}".')
    return json_model.read(Path(__file__).with_name(f"{name}.json"))


def table(name: str) -> tuple[str, Path]:
    """The title and the file of an example data set."""
    if name not in _TABLES:
        raise DataError(f'There is no example named "{name}".')
    return _TABLES[name], Path(__file__).with_name(f"{name}.csv")
