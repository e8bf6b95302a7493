"""A model as Peanut's five tables."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from models.errors import ModelError
from models.exchange import r_literals
from models.exchange.peanut_tables import COLUMNS, Kind
from models.exchange.plain_tables import safe_names
from models.exchange.report import Notes
from models.network.distributions import DiBello
from models.network.form import ROLES, Form, Step
from models.network.model import Model, Node
from models.network.roles import is_skill
from models.network.rules import RULES

Cell = str | float | None
Grid = list[list[Cell]]

_HUB = "Hub"
_STATISTICS = ("Margin", "EAP", "SD", "Median", "Mode")
_TAKEN = {name.casefold() for telling, rest in COLUMNS.values() for name in (*telling, *rest) if len(name) > 1}
# What a cell would not give back as it was, or a column's name would be mistaken for.
_UNFIT = re.compile(r"[AB](\..*)?|NA|N/A|#N/A|NaN|NULL|<NA>|['=+\-@].*|//.*", re.DOTALL)


def tables(model: Model, notes: Notes) -> dict[Kind, Grid]:
    return _Writer(model, notes).tables()


def _fitting(names: Sequence[str], notes: Notes, owner: str | None = None) -> dict[str, str]:
    """The names themselves, if all of them would read back."""

    def fits(name: str) -> bool:
        is_clean = name.isprintable() and name == " ".join(name.split())
        return is_clean and (owner is not None or not (_UNFIT.fullmatch(name) or name.casefold() in _TAKEN))

    found = {name: name for name in names if fits(name) and name[0] != "'"}
    for name in (name for name in names if name not in found):
        safe = safe_names([name], Notes())[name] + "_" * (not owner)
        while safe in found.values():
            safe += "_"
        found[name] = safe
        notes.add(
            "renamed", f'{"The state " * bool(owner)}"{name}" is {safe}{" in" * bool(owner)}', *filter(None, [owner])
        )
    return {name: found[name] for name in names}


class _Writer:
    def __init__(self, model: Model, notes: Notes) -> None:
        self._model, self._notes = model, notes
        self._nodes = [node for node in model.nodes if node.states]
        if not self._nodes:
            raise ModelError("The model has no discrete nodes to export.")
        if numeric := [node.name for node in model.nodes if not node.states]:
            notes.add("lost", "Continuous nodes are left out; discretise them first", *numeric)
        self._names = _fitting([node.name for node in self._nodes], notes)
        self._states = {node.name: list(_fitting(node.states, notes, node.name).values()) for node in self._nodes}
        self._skills = [node.name for node in self._nodes if is_skill(model, node)]
        self._places = self._nets()

    def _nets(self) -> dict[str, tuple[str, str]]:
        """Each node's net, and its name there. Items such as task1.isCorrect and task2.isCorrect share a name."""
        parts = {name: own.rpartition(".")[::2] for name, own in self._names.items() if name not in set(self._skills)}
        sharing, taken = (
            Counter(node for net, node in parts.values() if net not in ("", _HUB)),
            set(self._names.values()),
        )
        places = {name: (_HUB, self._names[name]) for name in self._skills}
        for name, (net, node) in parts.items():
            reads_back = all(own and own == own.strip() and not _UNFIT.fullmatch(own) for own in (net, node))
            is_shared = sharing[node] > 1 and node not in taken and net != _HUB and reads_back
            places[name] = (net, node) if is_shared else (f"{self._names[name]}_task", self._names[name])
        return places

    def tables(self) -> dict[Kind, Grid]:
        skills = [self._names[name] for name in self._skills]
        alphas, betas = ([f"{letter}.{name}" for name in skills] for letter in "AB")
        omega, q = list[dict[str, Cell]](), list[dict[str, Cell]]()
        for node in self._nodes:
            if not isinstance(node.distribution, DiBello):
                self._notes.add("lost", "No rule and link, so only the states are written", node.name)
            elif (
                self._places[node.name][0] == _HUB and node.dibello.scale and not RULES[node.dibello.rule or ""].offset
            ):
                omega.append(self._omega_row(node))
            else:
                q += self._q_rows(node)
        model, ending = self._model, ["PriorWeight", *["Parents"] * any("Parents" in row for row in omega + q)]
        nets: list[dict[str, Cell]] = [
            {"Name": _HUB, "Title": model.name, "Description": model.description, "PriorWeight": model.prior_weight}
        ]
        nets += [
            {"Name": net, "Hub": _HUB} for net in dict.fromkeys(net for net, _ in self._places.values()) if net != _HUB
        ]
        statistics = [
            {"Name": f"{name}_{own}", "Fun": f"Pnode{own}", "Node": name} for name in skills for own in _STATISTICS
        ]
        node_columns = "Model NodeName ModelHub NodeTitle NodeDescription NodeLabels Continuous Nstates StateName"
        return {
            "Nets": _grid(["Name", "Title", "Hub", "Pathname", "Description", "PriorWeight"], nets),
            "Nodes": _grid(
                f"{node_columns} StateTitle StateDescription StateValue LowerBound UpperBound".split(),
                [row for node in self._nodes for row in self._node_rows(node)],
            ),
            "Omega": _grid(["Node", *skills, "Link", "Rules", *alphas, "Intercept", *ending], omega),
            "Q": _grid(
                [
                    "Model",
                    "Node",
                    "NStates",
                    "State",
                    "Link",
                    "LinkScale",
                    *skills,
                    "Rules",
                    *alphas,
                    "A",
                    *betas,
                    "B",
                    *ending,
                ],
                q,
            ),
            "Statistics": _grid(["Name", "Fun", "Node"], statistics),
        }

    def _node_rows(self, node: Node) -> Iterator[dict[str, Cell]]:
        net, name = self._places[node.name]
        first: dict[str, Cell] = {
            "ModelHub": _HUB * (net != _HUB),
            "NodeTitle": node.title,
            "NodeDescription": node.description,
            "NodeLabels": ",".join(node.labels),
            "Continuous": str(bool(node.bounds)).upper(),
            "Nstates": len(node.states),
        }
        for place, state in enumerate(self._states[node.name]):
            row = {
                "Model": net,
                "NodeName": name,
                "StateName": state,
                "StateValue": node.values[place] if node.values else None,
            }
            if node.bounds:
                lower, upper = node.bounds[place]
                row |= {
                    "LowerBound": "-Inf" if lower is None else lower,
                    "UpperBound": "Inf" if upper is None else upper,
                }
            yield row | ({} if place else first)

    def _flags(self, step: Step) -> dict[str, Cell]:
        return {self._names[name]: int(name in step.by_parent) for name in self._skills}

    def _ending(self, node: Node) -> dict[str, Cell]:
        weight, form = node.prior_weight, Form.of(node)
        flagged = [name for name in self._skills if any(name in step.by_parent for step in form.steps)]
        order = (
            {} if flagged == list(node.parents) else {"Parents": r_literals.written(map(self._names.get, node.parents))}
        )
        return {"PriorWeight": f"c({', '.join(map(repr, weight))})" if isinstance(weight, tuple) else weight, **order}

    def _omega_row(self, node: Node) -> dict[str, Cell]:
        form, name = Form.of(node), self._names[node.name]
        [step] = form.steps
        assert isinstance(step.difficulty, float)
        own: dict[str, Cell] = {
            "Node": name,
            name: 1,
            "Link": form.link,
            "Rules": step.rule,
            f"A.{name}": form.scale,
            "Intercept": step.difficulty,
        }
        alphas = {f"A.{self._names[parent]}": alpha for parent, alpha in step.by_parent.items()}
        return self._flags(step) | own | alphas | self._ending(node)

    def _q_rows(self, node: Node) -> Iterator[dict[str, Cell]]:
        form, (net, name) = Form.of(node), self._places[node.name]
        first = {"NStates": len(node.states), "Link": form.link, "LinkScale": form.scale, **self._ending(node)}
        for place, step in enumerate(form.steps):
            row = {"Model": net, "Node": name, "State": self._states[node.name][place], **self._flags(step)}
            for role, column in zip(ROLES, ("Rules", "A", "B"), strict=True):
                if not place or not (form.is_shared(role) and form.agrees_on(role)):
                    value = getattr(step, role)
                    row |= (
                        {f"{column}.{self._names[key]}": own for key, own in value.items()}
                        if isinstance(value, dict)
                        else {column: value}
                    )
            yield row | ({} if place else first)


def _grid(header: Sequence[str], rows: Sequence[Mapping[str, Cell]]) -> Grid:
    return [list(header), *([row.get(name) for name in header] for row in rows)]
