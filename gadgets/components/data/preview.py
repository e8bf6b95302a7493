"""What was understood of a file, with a control for each decision."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress

from gadgets.components.controls import button, check, field, labelled, select
from gadgets.components.data import actions
from gadgets.components.data.picker import Picker
from gadgets.components.grid import grid, paged
from gadgets.components.messages import hint, problem
from gadgets.figures.style import clipped
from gadgets.screen.tree import Child, Element, el
from models.data import cells
from models.data.coding import MISSING, item_columns
from models.data.delimited import SEPARATORS
from models.data.responses import Responses
from models.data.roles import MOST_VALUES
from models.data.sheet import Column, Sheet
from models.errors import DataError

_ROWS, _COLUMNS, _MOST_VALUES = 12, 40, 24
_ROLES = {"item": "Item", "identifier": "Identifier", "count": "Count", "unused": "Not used"}
_MEANINGS = {0: "0", 1: "1", MISSING: "missing"}
_ENCODINGS = {
    "utf-8": "Unicode or plain",
    "utf-16": "Unicode, UTF-16",
    "cp1252": "Western or plain",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp932": "Japanese",
    "gb18030": "Chinese, simplified",
    "cp950": "Chinese, traditional",
    "cp949": "Korean",
    "mac-roman": "Old Macintosh",
}

Bits = Mapping[str, Mapping[str, int]]
Meanings = Mapping[str, Mapping[str, str]]
"""By column and value, what it was taken for."""


def draw(picker: Picker) -> Child:
    table = picker.table
    responses, bits = None, dict[str, Mapping[str, int]]()
    # The stage that fails is the picker's fault, shown at the top.
    with suppress(DataError):
        responses = table.responses
        bits = dict(table.binary.coding.bits)
    meanings = {name: {key: _MEANINGS[bit] for key, bit in own.items()} for name, own in bits.items()}
    return frame(picker, responses, responses is not None and _coding(picker, responses, bits), meanings)


def frame(picker: Picker, responses: Responses | None, coding: Child, meanings: Meanings) -> Element:
    sheet = picker.table.sheet
    return el(
        "div.preview",
        picker.fault is not None and picker.complaint(picker.fault),
        problem(picker.screen, actions.PREVIEW),
        el("div.row.wrap.settings", _layout(picker, sheet)),
        coding,
        _cells(picker, responses.sheet if responses else sheet, responses, meanings),
    )


def _layout(picker: Picker, sheet: Sheet) -> Iterator[Child]:
    found, shape = sheet.found, picker.table.reading.shape
    if sheet.sheet_names[1:]:
        yield labelled("Sheet", select(picker.bind(actions.set_layout, "sheet"), found["sheet"], sheet.sheet_names))
    if "header_row" in found:
        row = field(picker.bind(actions.set_layout, "header_row"), str(found["header_row"]), size=4)
        yield labelled("Header row (0: none)", row)
    if "separator" in found:
        yield labelled(
            "Separator", select(picker.bind(actions.set_layout, "separator"), found["separator"], SEPARATORS)
        )
        encodings = _ENCODINGS | {found["encoding"]: _ENCODINGS.get(found["encoding"], found["encoding"])}
        yield labelled("Alphabet", select(picker.bind(actions.set_layout, "encoding"), found["encoding"], encodings))
    is_long = isinstance(shape, tuple)
    shapes = {"wide": "Respondent", "long": "Response"}
    yield labelled("A row for each", select(picker.bind(actions.set_shape), "long" if is_long else "wide", shapes))
    if isinstance(shape, tuple):
        for place, (part, name) in enumerate(zip(("Respondents", "Items", "Responses"), shape, strict=True)):
            yield labelled(f"{part} in", select(picker.bind(actions.set_long_column, place), name, list(sheet.by_name)))
    yield button("Undo all corrections", picker.bind(actions.start_again), "quiet")


def _coding(picker: Picker, responses: Responses, bits: Bits) -> Element:
    reading, tally, found = responses.reading, Counter[str](), dict[str, set[int]]()
    for column in item_columns(responses):
        if column.variety <= 10 * MOST_VALUES and (column.name in bits or not bits):
            tally.update(column.tally)
        for key, bit in bits.get(column.name, {}).items():
            found.setdefault(key, set()).add(bit)
    keys = sorted({*reading.meanings, *(key for key, _ in tally.most_common(_MOST_VALUES))}, key=cells.in_order)

    def value(key: str) -> Element:
        own = {MISSING} if key in cells.MISSING else found.get(key, set())
        as_found = " or ".join(_MEANINGS[bit] for bit in sorted(own)) if key not in reading.meanings else ""
        options = {"found": f"{as_found}, as found" if as_found else "as found"} | {
            text: text for text in _MEANINGS.values()
        }
        name = f'"{clipped(key, 20)}"' if key else "Empty"
        control = select(
            picker.bind(actions.set_meaning, key),
            reading.meanings.get(key, "found"),
            options,
            aria_label=f"Meaning of {name}",
        )
        return labelled(f"{name} × {tally[key]:,}", control)

    has_ratings = reading.cut is not None or len(cells.numbers(tally)) > 2
    cut = field(picker.bind(actions.set_cut), cells.text_of(reading.cut), placeholder="3, or median", size=10)
    return el(
        "section",
        el("h2", "What the items' values count as"),
        el(
            "div.row.wrap.settings",
            map(value, keys),
            has_ratings and labelled("Ratings count as 1 from", cut),
            check("Exchange 0 and 1", picker.bind(actions.set_flip), reading.flip),
        ),
    )


def _cells(picker: Picker, sheet: Sheet, responses: Responses | None, meanings: Meanings) -> Element:
    shown, pager = paged(picker.screen, "columns", len(sheet.columns), _COLUMNS, "Columns")
    coded = {column.name: column for column in item_columns(responses)} if responses else {}
    columns = [coded.get(column.name, column) for column in sheet.columns[shown.start : shown.stop]]

    def header(column: Column) -> Element:
        role = responses is not None and select(
            picker.bind(actions.set_role, column.name),
            responses.roles[column.name],
            _ROLES,
            aria_label=f"Role of {column.name}",
        )
        return el("th.text", el("span", column.name, title=column.name), role, scope="col", key=column.name)

    def cell(column: Column, row: int) -> Element:
        text = column.cell(row)
        meaning = meanings.get(column.name, {}).get(cells.key(text))
        if meaning is None:
            return el("td.text.plain", clipped(text, 40))
        return el(
            f"td.text.{'one' if meaning == '1' else 'coded'}",
            clipped(text, 40),
            text != meaning and el("small", f"→ {meaning}"),
        )

    rows = (
        el("tr", el("th", f"{number:,}", scope="row"), [cell(column, row) for column in columns])
        for row, number in enumerate(sheet.rows[:_ROWS].tolist())
    )
    return el(
        "section.cells",
        el(
            "div.view-head",
            el("h2", "The first rows"),
            hint("Choose what each column is."),
            responses is not None
            and [
                button(f"Use {word} items", picker.bind(actions.use_all, word == "all"), "quiet")
                for word in ("all", "no")
            ],
            pager,
        ),
        grid("The first rows of the data", [el("th", "Row", scope="col"), *map(header, columns)], rows),
    )
