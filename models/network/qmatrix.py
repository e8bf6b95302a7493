"""The Q-matrix: items by skills, changed by typing into a cell or pasting a block from a spreadsheet."""

import re
from collections.abc import Sequence

from models.errors import ModelError, ThetalabError, quoted
from models.network.edits import Edited, new_node, new_skill, unused_name
from models.network.families import COMPENSATORY
from models.network.item_rows import ALPHA, BETA, FLAGS, LINK, NAME, RULE, STATES, Cells, Column, edited, implied_states
from models.network.links import LINKS
from models.network.model import Model
from models.network.record import repeated
from models.network.roles import items_of, skills_of
from models.network.rules import RULES

Block = Sequence[Sequence[str]]

_MOST_FAULTS = 5
_HEADERS = (
    {column.title.casefold(): column for column in (BETA, ALPHA, RULE, LINK, STATES)}
    | {"difficulty": BETA, "discrimination": ALPHA, "rules": RULE}
    | dict.fromkeys(("item", "items", "node", "name", "id", "task", "question"), NAME)
)
# In lower case only, since A and B are common names for skills.
_LETTERS = {"a": ALPHA, "b": BETA}


def columns(model: Model) -> list[Column]:
    return [NAME, *(Column(skill.name, True) for skill in skills_of(model)), BETA, ALPHA, RULE, LINK, STATES]


def with_block(model: Model, shown: Sequence[str], row: int, column: int, block: Block) -> Edited:
    """Apply cells typed or pasted at a place in a grid that shows the named items.

    Rows past the last item become new items. A header says which column is which, and then rows go by their
    items' names. So they do in a block that lists the items in another order.
    """
    if len(block) > 1 and len(block[0]) == 1 and re.match(r"\w*[,;].*[,;]", block[0][0]) and column == 0:
        raise ModelError("This looks like the text of a CSV file. Open it in a spreadsheet, and copy the cells.")
    grid, has_header = columns(model), _has_header(model, column, block)
    heads: Sequence[Column | None] = _heads(model, column, block) if has_header else grid[column:]
    body = [entries for entries in block[1:] if any(entries)] if has_header else block
    for entries in body:
        if any(entry and (index >= len(heads) or heads[index] is None) for index, entry in enumerate(entries)):
            raise ModelError(
                f'The row that begins "{entries[0]}" has an entry in a column without a header.'
                if has_header
                else f"The pasted block has more than the {len(heads)} columns that there is room for. "
                "To add skills, copy it with its header row and paste it into the Item column."
            )
    padded = [[*entries, *[""] * len(heads) * has_header] for entries in body]
    rows = [{head: entry for head, entry in zip(heads, entries, strict=False) if head} for entries in padded]

    items = {item.name for item in items_of(model)}
    targets: list[str | None] = [*shown[row:], *[None] * len(rows)][: len(rows)]
    named = [cells.get(NAME, "") for cells in rows]
    is_resorted = len(rows) > 1 and any(name in items and name != at for name, at in zip(named, targets, strict=True))
    if NAME in heads and (has_header or is_resorted):
        if twice := repeated(filter(None, named)):
            raise ModelError(f"The block has more than one row for {twice}.")
        targets = [name if name in items else None for name in named]

    added = [head.title for head in heads if head and head not in grid]
    widened = model.changed(nodes=[*model.nodes, *map(new_skill, added)]) if added else model
    model, notes = _with_rows(widened, list(zip(targets, rows, strict=True)))
    return Edited(model, [f"New skills, from the header: {quoted(added)}."] * bool(added) + notes)


def _known_head(model: Model, title: str) -> Column | None:
    exact = {skill.name: Column(skill.name, True) for skill in skills_of(model)}
    folded = _HEADERS | {name.casefold(): column for name, column in exact.items()}
    return exact.get(title) or folded.get(title.casefold()) or _LETTERS.get(title)


def _has_header(model: Model, column: int, block: Block) -> bool:
    """A header begins with a column's name, or else has none of the numbers and ticks that a row of data has."""
    first, *titles = block[0] or [""]
    if len(block) < 2 or first in {item.name for item in items_of(model)}:
        return False
    words = (*FLAGS, *map(str.casefold, (*RULES, *LINKS)))
    is_data = [not set(title) - set("0123456789.,;+-−/ ") or title.casefold() in words for title in block[0]]
    known = _known_head(model, first)
    if known and (known == NAME or not any(is_data)):
        return True
    return (
        column == 0 and any(titles) and not any(data for data, title in zip(is_data[1:], titles, strict=True) if title)
    )


def _heads(model: Model, column: int, block: Block) -> list[Column | None]:
    """A title that is neither a column nor a skill is a new skill, unless the items' names stand under it."""
    heads = [_known_head(model, title) or Column(title, True) if title else None for title in block[0]]
    under_first = {entries[0].casefold() for entries in block[1:] if entries}
    if column == 0 and NAME not in heads and under_first - {"0", "1", *FLAGS} and not _known_head(model, block[0][0]):
        heads[0] = NAME
    if twice := repeated(head.title for head in heads if head):
        raise ModelError(f"The header has more than one column for {twice}.")
    return heads


def _with_rows(model: Model, rows: Sequence[tuple[str | None, Cells]]) -> Edited:
    """All rows or none. A row without the name of an item is a new one."""
    nodes, notes, faults, added = dict(model.by_name), [], [], 0
    under_skills = [text for _, cells in rows for column, text in cells.items() if column.is_skill]
    is_binary = len(under_skills) > 1 and set(under_skills) <= {"0", "1"}
    for name, cells in rows:
        if name is None and not any(cells.values()):
            continue
        label = name or cells.get(NAME) or unused_name("item", nodes)
        try:
            if name is None and label in nodes:
                raise ModelError("there is already a node with that name.")
            node = model.node(name) if name else new_node(label, (), implied_states(cells), COMPENSATORY)
            nodes[label], changes = edited(model, node, cells, is_binary=is_binary)
            notes += [f'"{label}": {change}' for change in changes if name]
            added += name is None
        except ThetalabError as error:
            faults.append(f'Item "{label}": ' + str(error).removeprefix(f'Node "{label}": '))
    if faults:
        more = [f"There are {len(faults) - _MOST_FAULTS} more."] * (len(faults) > _MOST_FAULTS)
        raise ModelError("\n".join([*faults[:_MOST_FAULTS], *more, "Nothing was changed."]))
    bare = [node.name for name, node in nodes.items() if name not in model.by_name and not node.parents]
    notes += [f"No skill yet: {quoted(bare, most=4)}."] * bool(bare and under_skills)
    notes = notes[:_MOST_FAULTS] + [f"And {len(notes) - _MOST_FAULTS} more."] * (len(notes) > _MOST_FAULTS)
    return Edited(model.changed(nodes=list(nodes.values())), [f"Items added: {added}."] * bool(added) + notes)
