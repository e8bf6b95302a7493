"""What surrounds every page: navigation, the open model, and Open, Save, Undo and Redo."""

import base64
from collections.abc import Sequence
from urllib.parse import parse_qsl

from gadgets.components.controls import button, icon_button
from gadgets.components.messages import caution, notice, problem
from gadgets.pages.hybrid.study import untaken_constants
from gadgets.pages.tuning.descriptions import editor_for
from gadgets.pages.tuning.drafts import commit_draft, open_drafts
from gadgets.screen.page import BANNER, Page, Regions, action
from gadgets.screen.screen import Screen, address
from gadgets.screen.tree import Child, Element, el
from models import examples, limits
from models.errors import ModelError, quoted
from models.formats import json_model
from models.hybrid.building import with_values
from models.network.model import Model, Node
from models.notation import counted


def view(screen: Screen, page: Page, pages: Sequence[Page]) -> Regions:
    return {
        "navigation": lambda: _navigation(page, pages),
        "toolbar": lambda: _toolbar(screen, page),
        "messages": lambda: [
            el("div.banner", problem(screen, BANNER), _save_question(screen)),
            notice(screen),
        ],
    }


def _navigation(current: Page, pages: Sequence[Page]) -> Element:
    links = (
        el("Link", page.title, to=page.path, aria_current="page" if page is current else None)
        for page in pages
        if page.path
    )
    return el(
        "nav",
        el("Link.brand", el("i", "θ", aria_hidden=True), "thetalab", to=""),
        links,
        el("ThemeButton.icon.theme", aria_label="Switch between light and dark", title="Light or dark"),
        aria_label="Pages",
    )


def _toolbar(screen: Screen, page: Page) -> Element:
    workspace = screen.workspace
    undo_label, redo_label = workspace.undo_label, workspace.redo_label
    drafts = list(open_drafts(screen).values())
    name = screen.model.name or "Untitled model"
    return el(
        "div.toolbar",
        el("div.purpose", el("h1", page.title), el("p", page.purpose, title=page.purpose)),
        el(
            "div.tools",
            el("Link.model-name", name, to="", title=f"The open model: {name}"),
            not workspace.is_saved and el("span.badge", "Unsaved changes"),
            [
                el(
                    "Link.badge",
                    counted(len(drafts), "draft"),
                    to=address(_draft_path(drafts[0].node), node=drafts[0].base.name),
                    title=f"Not yet confirmed with OK: {quoted(draft.base.name for draft in drafts)}",
                )
            ]
            if drafts
            else None,
            icon_button("undo", "Undo", undo(), disabled=undo_label is None, title=f"Undo: {undo_label or 'nothing'}"),
            icon_button("redo", "Redo", redo(), disabled=redo_label is None, title=f"Redo: {redo_label or 'nothing'}"),
            el("button", "Examples", popovertarget="examples"),
            el("div.menu", example_buttons(popovertarget="examples"), id="examples", popover="auto"),
            el(
                "FileButton",
                "Open",
                on=open_file(),
                largest=limits.FILE_BYTES,
                accept=".json,application/json",
            ),
            button("Save as JSON", save(None)),
        ),
    )


def _draft_path(node: Node) -> str:
    """The network page has no drafts, but any gadget can confirm or cancel one."""
    path = editor_for(node)[1]
    return "compensatory" if path == "network" else path


def example_buttons(**properties: str) -> Child:
    models = {name: examples.example(name) for name in examples.NAMES}
    choices = [(open_example(name), model.name, model.description) for name, model in models.items()]
    choices.append((new_model(), "Empty model", "Start from nothing."))
    return [el("button.choice", el("b", name), el("span", about), on=on, **properties) for on, name, about in choices]


def _unconfirmed(screen: Screen) -> list[str]:
    return [*open_drafts(screen), *dict.fromkeys(name for name, _ in untaken_constants(screen))]


def _save_question(screen: Screen) -> Child:
    return screen.tab.asking_to_save and caution(
        f"Your changes to {quoted(_unconfirmed(screen))} are still a draft, not yet confirmed.",
        button("Confirm and save", save(True), "primary", autoFocus=True),
        button("Save without them", save(False)),
    )


@action(harmless=True)
def visit(screen: Screen, where: str) -> None:
    path, _, query = where.partition("?")
    tab = screen.tab
    tab.path, tab.query, tab.problems, tab.notice = path.strip("/"), dict(parse_qsl(query)), {}, []


@action(harmless=True)
def refresh(_screen: Screen) -> None:
    """Asks only to be drawn again."""


@action()
def undo(screen: Screen) -> None:
    if (label := screen.workspace.undo_label) is not None:
        screen.workspace.travel(-1)
        screen.say(f"Undone: {label}.")


@action()
def redo(screen: Screen) -> None:
    if (label := screen.workspace.redo_label) is not None:
        screen.workspace.travel(+1)
        screen.say(f"Redone: {label}.")


@action()
def open_file(screen: Screen, name: str, size: int, content: str) -> None:
    try:
        json_model.check_size(size)
        model = json_model.loads(base64.b64decode(content))
    except ModelError as error:
        raise ModelError(f"{name} was not opened, and your model is as it was.\n{error}") from None
    _open(screen, model, name)


@action()
def open_example(screen: Screen, name: str) -> None:
    model = examples.example(name)
    _open(screen, model, f"the example {model.name}")


@action()
def new_model(screen: Screen) -> None:
    _open(screen, Model.empty("New model"), "an empty model")


def _open(screen: Screen, model: Model, what: str) -> None:
    had_work = not screen.workspace.is_saved or open_drafts(screen)
    screen.workspace.open_model(model, f"Open {what}")
    screen.go(screen.tab.path)
    screen.say(f"Opened {what}, with {counted(len(model.nodes), 'node')}.")
    if had_work:
        screen.say("The model before it had unsaved changes: Undo brings it back.")


@action()
def save(screen: Screen, with_drafts: bool | None) -> None:
    """A file without the numbers that are on the sliders would be a nasty surprise, so ask first."""
    if _unconfirmed(screen) and with_drafts is None:
        screen.tab.asking_to_save = True
        return
    for name in list(open_drafts(screen)) if with_drafts else ():
        commit_draft(screen, name)
    if with_drafts:
        screen.workspace.commit(with_values(screen.model, untaken_constants(screen)), "Change constants")
    screen.download(screen.model.name, "json", screen.workspace.content.decode(), "application/json")
    screen.workspace.mark_saved()
