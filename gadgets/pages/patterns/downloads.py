"""The numbers and the diagrams as files."""

from itertools import chain

from gadgets.components.exports import download_csv
from gadgets.pages.patterns.survey import Survey
from gadgets.screen.page import action
from gadgets.screen.screen import Screen
from models.formats.csv_table import Rows
from models.patterns.expected import Expectation
from models.patterns.graphviz import as_graphviz


def name(survey: Survey, what: str = "patterns") -> str:
    return f"{survey.picker.table.stem} {what}"


@action()
def patterns(screen: Screen) -> None:
    """With a column for each item, since a spreadsheet would read 00101 as a number."""
    survey = Survey(screen)
    found = survey.analysis.patterns
    headers, columns = [*found.items, "Freq", "Total"], [*found.unpacked().T, found.counts, found.totals]
    if found.rest:
        headers, columns = [*headers, "Rest score"], [*columns, found.groups]
    if isinstance(survey.expectation, Expectation):
        headers += ["Expected", "Residual"]
        columns += survey.expectation.compare(found.texts(), found.counts)
    rows = zip(*(column.tolist() for column in columns), strict=True)
    download_csv(screen, name(survey), [headers, *rows])


@action()
def violations(screen: Screen) -> None:
    survey = Survey(screen)
    items = survey.analysis.patterns.items
    headers = ["Rest score", "From", "To", "Count from", "Count to", "p", "Holm p", "Left item", "Right item"]
    rows: Rows = (
        # The brackets keep a spreadsheet from dropping the leading zeros.
        [
            each.group,
            f"[{each.source}]",
            f"[{each.target}]",
            *each.counts,
            each.p,
            each.holm,
            *items[each.position : each.position + 2],
        ]
        for each in survey.analysis.violations.listed()
    )
    download_csv(
        screen, name(survey, "violations"), (row[0 if survey.subset else 1 :] for row in chain([headers], rows))
    )


@action()
def graphviz(screen: Screen) -> None:
    survey = Survey(screen)
    screen.download(name(survey), "gv", as_graphviz(survey.analysis, survey.selection)[0], "text/vnd.graphviz")
