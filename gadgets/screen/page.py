"""A page is a set of actions and a view that draws its regions."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, validate_call

from gadgets.screen.screen import Screen, address
from gadgets.screen.tab import Tab
from gadgets.screen.tree import Child, Element, el

Bound = list[Any]
"""An action's name and its first arguments. A control adds its value as the last."""

Regions = Mapping[str, Callable[[], Child]]

BANNER = "banner"
"""The place for problems that belong to no one control."""


@dataclass(frozen=True)
class Action:
    name: str
    run: Callable[..., None]
    place: str
    """Where on the page a failure is shown."""
    continuous: bool
    """Fired many times a second, so only the page's live regions are drawn at once."""
    harmless: bool
    """Changes nothing, so it may run in a tab that has not yet seen the latest model."""

    def __call__(self, *arguments: Any) -> Bound:
        return [self.name, *arguments]


def action(
    place: str = BANNER, *, continuous: bool = False, harmless: bool = False
) -> Callable[[Callable[..., None]], Action]:
    """Let the browser call a function of the screen. Its other arguments are checked against their types."""

    def declare(function: Callable[..., None]) -> Action:
        checked = validate_call(config=ConfigDict(arbitrary_types_allowed=True))(function)
        name = f"{function.__module__.removeprefix('gadgets.')}.{function.__name__}"
        return Action(name, checked, place, continuous, harmless)

    return declare


def actions_in(*modules: ModuleType) -> dict[str, Action]:
    return {item.name: item for module in modules for item in vars(module).values() if isinstance(item, Action)}


class Download(NamedTuple):
    name: str
    extension: str
    content: Iterable[bytes]


FileMakers = Mapping[str, Callable[[Screen], Download]]


def download_link(label: str, name: str, choices: BaseModel, style: str = "") -> Element:
    """To one of a page's `files`. Its maker gets a screen that remembers only `choices`."""
    tab = Tab(memories={type(choices).__name__: choices.model_dump(mode="json", exclude_defaults=True)})
    return el(
        f"DownloadLink.button.{style}",
        label,
        to=address(f"download/{name}", tab=tab.model_dump_json(exclude_defaults=True)),
    )


@dataclass(frozen=True)
class Page:
    path: str
    title: str
    purpose: str
    view: Callable[[Screen], Regions]
    """Gives a way to draw each region. The one named "page" holds the places of the others."""
    live: frozenset[str] = frozenset()
    """Regions that follow a slider at once. The others catch up a moment later."""
    slow: frozenset[str] = frozenset()
    """Regions that never hold the others back."""
    files: FileMakers = field(default_factory=dict)
    """Downloads that may be too large to pass through the page."""
