"""The distribution of scores, the table of cases, and one case's balance sheet."""

import numpy as np

from gadgets.components.balance import ABOUT_WEIGHTS, balance_table, hypothesis_choice, lowest_state
from gadgets.components.bars import signed
from gadgets.components.controls import button, group
from gadgets.components.exports import PictureOptions, download_csv, download_picture, figure, keyed
from gadgets.components.frames import facts
from gadgets.components.grid import Paging, grid, paged
from gadgets.components.messages import caution, hint
from gadgets.figures.lines import DISTINCT
from gadgets.figures.score_charts import histogram, histogram_chart
from gadgets.pages.score.scoring import Order, Scoring
from gadgets.screen.page import action
from gadgets.screen.screen import Screen
from gadgets.screen.tree import Child, Element, el
from models.arrays import Array
from models.data import cells
from models.hybrid.reduction import Reduction
from models.network.dibello import state_values
from models.network.value_of_evidence import balance_sheet
from models.notation import counted, fixed
from models.scoring.summary import reliability

_ROWS, _MOST_SKILLS, _MOST_CARRIED = 25, 16, 2


@action(harmless=True)
def sort_by(screen: Screen, order: Order) -> None:
    choices = Scoring(screen).choices
    choices.is_falling = not choices.is_falling if order == choices.order else order[0] == "skill"
    choices.order = order
    screen.memory(Paging).first_rows.pop("scores", None)


@action(harmless=True)
def choose_person(screen: Screen, place: int) -> None:
    scoring = Scoring(screen)
    scoring.choices.person = (scoring.picker.key, place)
    screen.memory(Paging).first_rows.pop("person", None)


@action(harmless=True)
def choose_lowest(screen: Screen, state: str) -> None:
    Scoring(screen).choices.lowest = state


@action()
def picture(screen: Screen, options: PictureOptions) -> None:
    scoring = Scoring(screen)
    name = f"EAP of {scoring.skill.name}"
    download_picture(screen, name, histogram_chart(name, *_histogram(scoring)), options)


@action()
def download_histogram(screen: Screen) -> None:
    scoring = Scoring(screen)
    download_csv(
        screen, f"EAP of {scoring.skill.name}", [["EAP", "Cases"], *np.column_stack(_histogram(scoring)).tolist()]
    )


def _histogram(scoring: Scoring) -> tuple[Array, Array]:
    values, eaps = state_values(scoring.skill), scoring.summary.eaps[scoring.skills.index(scoring.skill)]
    return histogram(eaps, scoring.picker.cases.weights, (values.min(), values.max()))


def draw(scoring: Scoring) -> Child:
    skill, summary, cases = scoring.skill, scoring.summary, scoring.picker.cases
    place = scoring.skills.index(skill)
    own = float(summary.eaps[place, scoring.person])
    chart = histogram_chart(f"EAP of {skill.name}", *_histogram(scoring), None if np.isnan(own) else own)
    figures = {"Reliability": fixed(reliability(summary.eaps[place], summary.sds[place], cases.weights), 3)}
    impossible = int(np.isneginf(summary.log_likelihoods).sum())
    rows, pager = paged(scoring.screen, "scores", len(cases), _ROWS)
    return [
        el(
            "div.brief",
            figure(
                "the scores",
                chart,
                picture(),
                download_histogram(),
                facts(figures),
                keyed([(scoring.label(scoring.person), DISTINCT[0])]),
            ),
        ),
        bool(impossible)
        and caution(
            f"Not scored, since the model says that it cannot occur: {counted(impossible, 'case')}.",
            scoring.choices.order[0] != "likelihood" and button("Show first", sort_by(("likelihood", ""))),
        ),
        el(
            "div.view-head", hint("EAP, with its SD. Click a heading to sort, and a case for its balance sheet."), pager
        ),
        _table(scoring, scoring.order[rows.start : rows.stop].tolist()),
    ]


def _table(scoring: Scoring, shown: list[int]) -> Element:
    summary, choices = scoring.summary, scoring.choices
    first = scoring.skills.index(scoring.skill)
    places = [first, *(place for place in range(len(summary.skills)) if place != first)][:_MOST_SKILLS]
    carried = scoring.identifiers[:_MOST_CARRIED]

    def header(title: str, order: Order) -> Element:
        way = ("descending" if choices.is_falling else "ascending") if order == choices.order else None
        kind = "th.text" if order[0] in ("row", "carried") else "th"
        return el(kind, button(title, sort_by(order), "sorter", title=title), scope="col", aria_sort=way)

    def row(case: int) -> Element:
        is_possible = not np.isneginf(summary.log_likelihoods[case])
        scores = (
            el(
                "td",
                is_possible and [signed(summary.eaps[place, case]), el("small", f"{summary.sds[place, case]:.2f}")],
            )
            for place in places
        )
        return el(
            "tr.chosen" if case == scoring.person else "tr",
            el("th.text", button(scoring.label(case), choose_person(case), "quiet"), scope="row"),
            [el("td.text", column.cell(case)) for column in carried[1:]],
            el("td", fixed(summary.log_likelihoods[case], 1) if is_possible else "impossible"),
            scores,
        )

    headers = [header(column.name, ("carried", column.name)) for column in carried] or [header("Case", ("row", ""))]
    headers.append(header("Log-likelihood", ("likelihood", "")))
    headers += [header(summary.skills[place].name, ("skill", summary.skills[place].name)) for place in places]
    return grid("Scores", headers, map(row, shown))


def person(scoring: Scoring) -> Child:
    skill, findings = scoring.skill, scoring.picker.cases.findings(scoring.person)
    lowest = lowest_state(skill, scoring.choices.lowest)
    rows, pager = paged(scoring.screen, "person", len(findings), _ROWS, "Findings")
    network = Reduction(scoring.screen.network, findings)
    sheet = balance_sheet(network, {name: network.findings[name] for name in findings}, skill.name, lowest, rows)
    return group(
        f"{scoring.label(scoring.person)}: {skill.name}",
        hypothesis_choice(choose_lowest(), skill, lowest),
        balance_table(sheet, {name: cells.text_of(finding) for name, finding in findings.items()}),
        pager,
        hint(ABOUT_WEIGHTS),
    )
