"""Items as rows of text: a Q-matrix that also holds each item's parameters.

A skill's column has the number that the item's rule takes for that skill: an alpha or, under an offset
rule, a beta. It is blank where the item does not use the skill. In any cell, one value is shared by all
transitions, and values parted by semicolons go to the transitions from the highest down.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from models import typed
from models.errors import ModelError, ThetalabError, quoted, suggestion
from models.network.distributions import DiBello, ItemResponse
from models.network.drafts import Draft
from models.network.edits import Edited, default_states, new_node, new_skill, unused_name
from models.network.families import COMPENSATORY
from models.network.form import Form, Role, Step
from models.network.links import LINKS
from models.network.model import Model, Node
from models.network.roles import items_of, skills_of
from models.network.rules import RULES

_MOST_FAULTS = 5
_USED = ("x", "✓", "yes", "true")
_UNUSED = ("", "-", "–", "no", "false", "na")
_FLAGS = (*_USED, *_UNUSED)
_ITEM_LINKS = [name for name, link in LINKS.items() if not link.has_scale]


class Column(NamedTuple):
    title: str
    is_skill: bool = False


NAME, BETA, ALPHA, RULE, LINK, STATES = map(Column, ("Item", "Beta", "Alpha", "Rule", "Link", "States"))
_HEADERS = {column.title.casefold(): column for column in (NAME, BETA, ALPHA, RULE, LINK, STATES)} | {
    "difficulty": BETA,
    "discrimination": ALPHA,
    "rules": RULE,
}
Cells = Mapping[Column, str]


def columns(model: Model) -> list[Column]:
    return [NAME, *(Column(skill.name, True) for skill in skills_of(model)), BETA, ALPHA, RULE, LINK, STATES]


def row_of(node: Node, digits: int = 4) -> dict[Column, str]:
    """The cells that are not blank."""
    cells = {NAME: node.name, STATES: "; ".join(node.states)}
    if isinstance(node.distribution, ItemResponse):
        slopes = {Column(name, True): f"{slope:.{digits}g}" for name, slope in node.distribution.a.items()}
        return cells | slopes | {RULE: f"Item response: {node.distribution.irt}"}
    if not isinstance(node.distribution, DiBello):
        return cells | {RULE: "Plain table"} | {Column(name, True): "✓" for name in node.parents}
    form = Form.of(node)

    def joined(values: Sequence[object], role: Role) -> str:
        texts = [f"{value:.{digits}g}" if isinstance(value, float) else str(value or "-") for value in values]
        if set(texts) == {"-"}:
            return ""
        return texts[0] if len(set(texts)) == 1 and (role == "rule" or form.is_shared(role)) else "; ".join(texts)

    offsets = [RULES[step.rule].offset for step in form.steps]
    for name in node.parents:
        by_parent = [step.by_parent.get(name) for step in form.steps]
        cells[Column(name, True)] = joined(by_parent, "difficulty" if offsets[0] else "slope") or "-"
    return cells | {
        BETA: joined(
            [None if isinstance(step.difficulty, dict) else step.difficulty for step in form.steps], "difficulty"
        ),
        ALPHA: joined([None if isinstance(step.slope, dict) else step.slope for step in form.steps], "slope"),
        RULE: joined([step.rule for step in form.steps], "rule"),
        LINK: form.link,
    }


def with_block(model: Model, shown: Sequence[str], row: int, column: int, block: Sequence[Sequence[str]]) -> Edited:
    """Apply cells typed or pasted at a place in a grid that shows the named items.

    Rows past the last item become new items. A block that begins with a header goes by names, not places.
    """
    if column == 0 and _has_header(block):
        return _with_table(model, block)
    targets = columns(model)[column:]
    if any(any(entries[len(targets) :]) for entries in block):
        raise ModelError(
            f"The pasted block has more than the {len(targets)} columns that there is room for. "
            "To add skills, copy it with its header row and paste it into the Item column."
        )
    names = [*shown[row:], *[None] * len(block)]
    rows = [(name, dict(zip(targets, entries, strict=False))) for name, entries in zip(names, block, strict=False)]
    return _with_rows(model, rows)


def _has_header(block: Sequence[Sequence[str]]) -> bool:
    """A header has no numbers or ticks in it, and a row of data nearly always has."""
    titles = [title for title in block[0][1:] if title]
    data = (*_FLAGS, *map(str.casefold, (*RULES, *LINKS)))
    return (
        len(block) > 1 and bool(titles) and not any(_is_number(title) or title.casefold() in data for title in titles)
    )


def _is_number(text: str) -> bool:
    return not set(text) - set("0123456789.,;+-−/ ")


def _with_table(model: Model, block: Sequence[Sequence[str]]) -> Edited:
    known = _HEADERS | {skill.name.casefold(): Column(skill.name, True) for skill in skills_of(model)}
    exact = {column.title: column for column in columns(model)}
    heads = {
        index: exact.get(title) or known.get(title.casefold()) or Column(title, True)
        for index, title in enumerate(block[0])
        if title
    } | {0: NAME}
    if len(set(heads.values())) < len(heads):
        raise ModelError("The header names a column more than once.")
    added = [head.title for head in heads.values() if head.is_skill and head.title not in exact]
    items = {item.name for item in items_of(model)}
    rows, seen = [], set()
    for entries in (entries for entries in block[1:] if any(entries)):
        if any(entry and index not in heads for index, entry in enumerate(entries)):
            raise ModelError(f'The row for "{entries[0]}" has an entry in a column without a header.')
        if entries[0] in seen:
            raise ModelError(f'The block has more than one row for "{entries[0]}".')
        seen |= {entries[0]} - {""}
        cells = {head: entries[index] if index < len(entries) else "" for index, head in heads.items()}
        rows.append((entries[0] if entries[0] in items else None, cells))
    edited = _with_rows(model.changed(nodes=[*model.nodes, *map(new_skill, added)]), rows)
    return Edited(edited.model, [f"New skills, from the header: {quoted(added)}."] * bool(added) + edited.notes)


def _with_rows(model: Model, rows: Sequence[tuple[str | None, Cells]]) -> Edited:
    """All rows or none. A row without the name of an item is a new one."""
    nodes, notes, faults, added = dict(model.by_name), [], [], 0
    for name, cells in rows:
        if name is None and not any(cells.values()):
            continue
        label = name or cells.get(NAME) or unused_name("item", nodes)
        try:
            if name is None and label in nodes:
                raise ModelError("there is already a node with that name.")
            node = model.node(name) if name else new_node(label, (), _implied_states(cells), COMPENSATORY)
            nodes[label], changes = _edited(model, node, cells)
            notes += [f'"{label}": {change}' for change in changes if name]
            added += name is None
        except ThetalabError as error:
            faults.append(f'Item "{label}": ' + str(error).removeprefix(f'Node "{label}": '))
    if faults:
        more = [f"There are {len(faults) - _MOST_FAULTS} more."] * (len(faults) > _MOST_FAULTS)
        raise ModelError("\n".join([*faults[:_MOST_FAULTS], *more, "Nothing was changed."]))
    notes = notes[:_MOST_FAULTS] + [f"And {len(notes) - _MOST_FAULTS} more."] * (len(notes) > _MOST_FAULTS)
    return Edited(model.changed(nodes=list(nodes.values())), [f"Items added: {added}."] * bool(added) + notes)


def _parts(text: str) -> list[str]:
    # A leading apostrophe is how an exported cell is kept from being run as a formula.
    return [part.strip() for part in text.removeprefix("'").split(";")]


def _implied_states(cells: Cells) -> Sequence[str]:
    if cells.get(STATES):
        return _states(cells[STATES])
    return default_states(1 + max((len(_parts(text)) for column, text in cells.items() if column != NAME), default=1))


def _states(text: str) -> Sequence[str]:
    if text.isdecimal():
        return default_states(int(text))
    return _parts(text if ";" in text else text.replace(",", ";"))


def _word(text: str, choices: Sequence[str], what: str) -> str:
    """In any letter case, and cut as short as leaves no doubt."""
    matches = [choice for choice in choices if choice.casefold().startswith(text.casefold().replace(" ", ""))]
    if len(matches) != 1:
        raise ModelError(f'the {what} must be one of {quoted(choices)}, not "{text}".{suggestion(text, choices)}')
    return matches[0]


def _edited(model: Model, node: Node, cells: Cells) -> tuple[Node, list[str]]:
    # A cell that still reads as it was shown keeps its full precision. Only a skill can be blanked.
    shown = row_of(node)
    cells = {
        column: text for column, text in cells.items() if text != shown.get(column, "") and (text or column.is_skill)
    }
    draft = Draft.of(node)
    notes: list[str] = []
    if STATES in cells and not (cells[STATES].isdecimal() and int(cells[STATES]) == len(node.states)):
        draft = draft.with_state_list(_states(cells[STATES]))
        notes += draft.notes
    skills = {column.title: text for column, text in cells.items() if column.is_skill}
    if isinstance(node.distribution, DiBello):
        form = Form.of(draft.node)
    elif RULE in cells:
        form = COMPENSATORY.new_form(node.parents, len(draft.node.states))
        notes.append("it now has a rule and a link, with starting values, in place of what it had.")
    elif cells.keys() & {LINK, BETA, ALPHA}:
        raise ModelError("it has no rule. Type one in the Rule column first, to replace what it has.")
    else:
        draft = _with_skills(model, draft, skills)
        return draft.node.changed(name=cells.get(NAME, node.name)), [*notes, *draft.notes]

    form = _edited_form(form, cells, len(draft.node.states))
    if (
        LINKS[form.link].ordered
        and len(form.steps) > 1
        and form.agrees_on("difficulty")
        and cells.keys() & {LINK, BETA}
    ):
        form = form.laddered()
        notes.append("its betas were spread out, since equal ones would leave middle states empty.")
    parents = _parents(node, {name: any(name in step.by_parent for step in form.steps) for name in skills})
    node = draft.with_parents(model, parents).node
    return node.changed(name=cells.get(NAME, node.name), distribution=form.distribution(node.states)), notes


def _with_skills(model: Model, draft: Draft, skills: Mapping[str, str]) -> Draft:
    """For an item without a rule. A number is an item response node's slope; a plain table has only 0 and 1."""
    numbers = {name: typed.number(text, name) for name, text in skills.items() if text.casefold() not in _FLAGS}
    used = {name: bool(numbers.get(name, text.casefold() in _USED)) for name, text in skills.items()}
    draft = draft.with_parents(model, _parents(draft.node, used))
    distribution, slopes = draft.node.distribution, {name: value for name, value in numbers.items() if value}
    if isinstance(distribution, ItemResponse):
        return draft.changed(node=draft.node.changed(distribution=distribution.changed(a=distribution.a | slopes)))
    if set(slopes.values()) - {1}:
        raise ModelError("a plain table has no number for a skill. Type x, or give the item a rule.")
    return draft


def _parents(node: Node, used: Mapping[str, bool]) -> list[str]:
    return [name for name in dict.fromkeys([*node.parents, *used]) if used.get(name, True)]


def _edited_form(form: Form, cells: Cells, state_count: int) -> Form:
    if LINK in cells:
        form = form.with_link(_word(cells[LINK], _ITEM_LINKS, "link"), state_count)
    count = len(form.steps)
    lists = {column: _parts(text) for column, text in cells.items() if column not in (NAME, LINK, STATES)}
    for column, parts in lists.items():
        if len(parts) not in (1, count):
            raise ModelError(
                f"{column.title} has {len(parts)} values, but {state_count} states make {count} transitions."
            )
    steps = [
        _edited_step(step, {column: (parts[index % len(parts)], len(parts) > 1) for column, parts in lists.items()})
        for index, step in enumerate(form.steps)
    ]
    return replace(form, steps=tuple(steps))


def _edited_step(step: Step, entries: Mapping[Column, tuple[str, bool]]) -> Step:
    """Each entry is this transition's text, and whether the cell gave the transitions a value each."""
    rule = _word(entries[RULE][0], list(RULES), "rule") if RULE in entries else step.rule
    offset = RULES[rule].offset
    used, numbers = dict.fromkeys(step.by_parent, True), {}
    for column, (text, _) in entries.items():
        if column.is_skill and text.casefold() in _FLAGS:
            used[column.title] = text.casefold() in _USED
        elif column.is_skill:
            numbers[column.title] = typed.number(text, column.title)
            used[column.title] = offset or numbers[column.title] != 0
    step = step.using([name for name, is_used in used.items() if is_used]).with_rule(rule)
    by_parent = {name: numbers.get(name, value) for name, value in step.by_parent.items()}
    step = replace(step, difficulty=by_parent) if offset else replace(step, slope=by_parent)

    single, other = (ALPHA, BETA) if offset else (BETA, ALPHA)
    if entries.get(other, ("", False))[0].casefold() not in _UNUSED:
        raise ModelError(f"{rule} takes its {other.title.lower()}s by skill. Put them in the skills' columns.")
    parent_role: Role = "difficulty" if offset else "slope"
    single_role: Role = "slope" if offset else "difficulty"
    own = set(step.own)
    if single in entries and entries[single][0].casefold() not in _UNUSED:
        value = typed.number(entries[single][0], single.title)
        step = replace(step, slope=value) if offset else replace(step, difficulty=value)
        own.discard(single_role)
    roles: dict[Column, Role] = {RULE: "rule", single: single_role}
    own |= {roles.get(column, parent_role) for column, (_, each) in entries.items() if each and column != other}
    return replace(step, own=frozenset(own))
