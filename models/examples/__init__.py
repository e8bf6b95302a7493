"""The models that ship with thetalab."""

from functools import cache
from pathlib import Path

from models.errors import ModelError
from models.formats import json_model
from models.network.model import Model

NAMES = ("tutorial", "fractions")


@cache
def example(name: str) -> Model:
    if name not in NAMES:
        raise ModelError(f'There is no example named "{name}".')
    return json_model.read(Path(__file__).with_name(f"{name}.json"))
