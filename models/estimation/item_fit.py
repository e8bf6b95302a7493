"""Item response models by marginal maximum likelihood (Bock and Aitkin 1981).

The abilities are standard normal, on a grid. That makes the model a network with one node for each ability, which
the same tree and the same EM serve. Under the 3PL, c has a Beta(5, 17) prior. It enters as 4 right and 16 wrong
answers from an ability so low that only guessing is left.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from scipy.special import logit, softmax

from models import limits
from models.arrays import Array, Integers, Mask
from models.data.binary import Binary
from models.data.coding import MISSING
from models.errors import DataError, quoted, suggestion
from models.estimation.blocks import Curves, ItemTables
from models.estimation.em import MOST_STEPS, State, ascend, distinct_cases
from models.estimation.item_errors import Term, covariance
from models.estimation.item_results import FittedItem, ItemFit, Point, signed_slope
from models.estimation.outcome import proportions
from models.irt.items import Item
from models.irt.settings import Level
from models.progress import Progress, unwatched
from models.scoring.tree import Tree

_GUESSING_COUNTS = (4.0, 16.0)
_TOLERANCE = 1e-4
_RUNAWAY_SLOPE = 10
_BIN_EDGES = np.array([-1.9, -1.3, -0.7, -0.3, 0.3, 0.7, 1.3, 1.9])
_ROWS_AT_ONCE = 8192
# The tree's variables, whose names no item can have.
_ABILITIES = ("\0first", "\0second")


class _Guessing(ItemTables):
    def tables(self, points: Array) -> Array:
        guessing = self._split(points)[3][..., None]
        return np.concatenate([super().tables(points), np.concatenate([guessing, 1 - guessing], axis=-1)], axis=-2)


class _Correlation(Curves):
    """The abilities' joint prior, as a table of one row."""

    reach = 2.3

    def __init__(self, grid: Array) -> None:
        self.names, self.start, self.prior_counts = [""], np.zeros((1, 1)), np.zeros((1, 1, len(grid)))
        self._grid = grid

    def tables(self, points: Array) -> Array:
        return _normal(self._grid, np.tanh(points)[..., None])


def _normal(grid: Array, correlation: Array | float = 0) -> Array:
    cross = 2 * correlation * grid[:, 0] * grid[:, -1]
    return np.asarray(softmax((cross - np.square(grid).sum(axis=1)) / (2 * (1 - np.square(correlation))), axis=-1))


def loadings_of(names: Sequence[str], first: Sequence[str], second: Sequence[str]) -> Mask:
    """Items × abilities. If one ability is given no items, it takes those that the other lacks."""
    for name in (*first, *second):
        if name not in names:
            raise DataError(f'"{name}" is not among the items.{suggestion(name, names)}')
    if not first and not second:
        return np.ones((len(names), 1), dtype=bool)
    return np.array(
        [
            [name in own if own else name not in other for own, other in ((first, second), (second, first))]
            for name in names
        ]
    )


class Test:
    """Responses, and the grid of abilities that they are read against."""

    __test__ = False

    def __init__(self, data: Binary, loadings: Mask) -> None:
        self.data, self.loadings, self._names = data, loadings, _ABILITIES[: loadings.shape[1]]
        # The longer the test, the narrower each posterior, and the finer the grid must be.
        self.axis = np.linspace(-6, 6, (61 if len(loadings) <= 100 else 181) if loadings.shape[1] == 1 else 31)
        self.grid = self.thetas(np.ones(loadings.shape[1], dtype=bool))
        columns = [tuple(name for name, loads in zip(self._names, own, strict=True) if loads) for own in loadings]
        sizes = dict.fromkeys(self._names, len(self.axis))
        self._counting = Tree(sizes, [self._names], columns, [self._names, *columns])
        self._scoring = Tree(sizes, [self._names], columns, [self._names])
        # Right is the first state.
        self.codes = np.where(data.values.T == MISSING, MISSING, 1 - data.values.T).astype(np.int8, order="C")

    def thetas(self, loads: Mask) -> Array:
        count = int(loads.sum())
        return np.stack(np.meshgrid(*[self.axis] * count, indexing="ij"), axis=-1).reshape(-1, count)

    def logs(self, tables: Mapping[str, Array]) -> tuple[list[Array], list[Array]]:
        rows = len(self.axis) ** self.loadings.sum(axis=1)
        with np.errstate(divide="ignore"):
            columns = [np.log(tables[name][:count].T) for name, count in zip(self.data.names, rows, strict=True)]
            return [np.log(tables[""] if "" in tables else _normal(self.grid))], columns

    def expect(self, tables: Mapping[str, Array], codes: Integers, weights: Array) -> tuple[float, dict[str, Array]]:
        found = self._counting.counts(*self.logs(tables), codes, weights)
        counts = {name: own.T for name, own in zip(self.data.names, found.columns, strict=True)}
        return float(weights @ found.log_likelihoods), counts | {"": found.scopes[self._names][None]}

    def posteriors(self, tables: Mapping[str, Array], codes: Integers) -> Iterator[tuple[slice, Array]]:
        """Grid points × cases, for some cases at a time."""
        logs = self.logs(tables)
        for first in range(0, len(codes), _ROWS_AT_ONCE):
            part = slice(first, first + _ROWS_AT_ONCE)
            yield part, self._scoring.posteriors(*logs, codes[part]).posteriors[self._names]

    def abilities(self, fit: ItemFit) -> tuple[Array, Array]:
        """The EAPs and the posterior SDs, each abilities × respondents."""
        tables = {"": _normal(self.grid, fit.correlation or 0)}
        for (name, fitted), loads in zip(fit.items.items(), self.loadings, strict=True):
            thetas = np.zeros((len(self.axis) ** int(loads.sum()), len(loads)))
            thetas[:, loads] = self.thetas(loads)
            tables[name] = fitted.item.outcomes(thetas)
        powers = np.hstack([self.grid, self.grid**2]).T
        moments = np.hstack([powers @ shares for _, shares in self.posteriors(tables, self.codes)])
        means, squares = np.split(moments, 2)
        return means, np.sqrt(np.maximum(squares - means**2, 0))


def fit_items(
    data: Binary, level: Level, loadings: Mask, progress: Progress = unwatched, most_steps: int = MOST_STEPS
) -> ItemFit:
    has_correlation = _check_identified(data.names, level, loadings)
    test = Test(data, loadings)
    firsts, weights = distinct_cases(test.codes, data.weights)
    codes = test.codes[firsts]
    blocks: list[Curves] = [*_item_blocks(test, level), *[_Correlation(test.grid)] * has_correlation]
    ascent = ascend(blocks, lambda tables: test.expect(tables, codes, weights), _TOLERANCE, progress, most_steps)
    last, places = ascent.last, {name: place for place, name in enumerate(data.names)}
    terms = [
        Term(
            block,
            points,
            last.all_counts(block),
            [places[name] for name in block.names if name],
            _spread(test, block, places),
        )
        for block, points in zip(blocks, last.points, strict=True)
    ]
    variances = covariance(terms, codes, weights, test.posteriors(last.tables, codes))
    items: dict[str, FittedItem] = {}
    correlation: tuple[float | None, float | None] = None, None
    for place, term in enumerate(terms):
        own = None if variances is None else variances[place]
        if isinstance(term.block, ItemTables):
            items |= dict(_fitted(test, term.block, term.points, own, last))
        else:
            value = float(np.tanh(term.points[0, 0]))
            correlation = value, None if own is None else float(np.sqrt(own[0, 0, 0]) * (1 - value**2))
    runaway = [name for name, fitted in items.items() if max(map(abs, fitted.slopes)) > _RUNAWAY_SLOPE]
    for name in runaway:
        items[name].errors = {}
    is_one = abs(correlation[0] or 0) > np.tanh(_Correlation.reach) - 1e-3
    faults = [f"The fit did not converge in {len(ascent.objectives) - 1} steps."] * (not ascent.has_converged)
    faults += [f"The fit does not converge: the slope of {quoted(runaway, 6)} grows without limit."] * bool(runaway)
    faults += [
        "These data do not identify the model: other parameters fit as well, so there are no standard errors."
    ] * (variances is None)
    faults += ["The correlation has run to its limit: these data show one ability, and not two."] * bool(is_one)
    return ItemFit(
        level=level,
        items={name: items[name] for name in data.names},
        correlation=correlation[0],
        correlation_error=None if is_one else correlation[1],
        log_likelihood=last.log_likelihood,
        parameters=sum(block.start.size for block in blocks),
        respondents=weights[(codes != MISSING).any(axis=1)].sum(),
        has_converged=ascent.has_converged and not runaway and not is_one,
        is_identified=variances is not None,
        faults=faults,
    )


def _check_identified(names: Sequence[str], level: Level, loadings: Mask) -> bool:
    """Gives whether the abilities' correlation can be estimated. Without an item of its own for each, it is 0."""
    count, dimensions = loadings.shape
    if count > limits.FITTED_ITEMS:
        raise DataError(f"There are {count:,} items, and the limit for a fit is {limits.FITTED_ITEMS:,}.")
    if idle := [name for name, own in zip(names, loadings, strict=True) if not own.any()]:
        raise DataError(f"{quoted(idle, 6)} must load on an ability, or be left out.")
    own_items = loadings[loadings.sum(axis=1) == 1].any(axis=0)
    if dimensions == 2 and (not own_items.any() or loadings.sum(axis=0).min() < 2):
        raise DataError(
            "The model is not identified. Each ability needs at least two items, and some item must load on only "
            "one of them, or any rotation of the two would fit as well."
        )
    has_correlation = bool(dimensions == 2 and own_items.all())
    parameters = count + int(loadings.sum()) * (level != "1PL") + count * (level == "3PL") + has_correlation
    if parameters >= 2 ** min(count, 30):
        raise DataError(
            f"The model is not identified: it has {parameters} parameters, and the patterns of {count} items have "
            f"only {2**count - 1} free frequencies. Use more items or a simpler model."
        )
    return has_correlation


def _item_blocks(test: Test, level: Level) -> Iterator[ItemTables]:
    right, wrong = test.data.tally(1), test.data.tally(0)
    guessing = 0.2 * (level == "3PL")
    difficulties = -1.2 * logit(np.clip((right / (right + wrong) - guessing) / (1 - guessing), 0.02, 0.98))
    for loads in np.unique(test.loadings, axis=0):
        places = np.flatnonzero((test.loadings == loads).all(axis=1)).tolist()
        items = [Item("compensatory", (1.0,) * loads.sum(), (difficulties[at],), 0, guessing) for at in places]
        names, thetas = [test.data.names[at] for at in places], test.thetas(loads)
        block = (_Guessing if guessing else ItemTables)(names, items, thetas, has_slopes=level != "1PL")
        block.prior_counts = np.zeros((len(names), len(thetas) + bool(guessing), 2))
        block.prior_counts[:, len(thetas) :] = _GUESSING_COUNTS
        yield block


def _spread(test: Test, block: Curves, places: Mapping[str, int]) -> Integers:
    """For each point of the grid, the row of the block's tables that it falls in."""
    loads = test.loadings[places[block.names[0]]] if block.names[0] else np.ones(2, dtype=bool)
    cells = np.searchsorted(test.axis, test.grid[:, loads])
    return np.asarray(np.ravel_multi_index(tuple(cells.T), [len(test.axis)] * cells.shape[1]))


def _fitted(
    test: Test, block: ItemTables, points: Array, variances: Array | None, state: State
) -> Iterator[tuple[str, FittedItem]]:
    loads = test.loadings[list(test.data.names).index(block.names[0])]
    for place, (name, item) in enumerate(zip(block.names, block.items(points), strict=True)):
        whole = np.zeros((len(block.is_free),) * 2)
        whole[np.ix_(block.is_free, block.is_free)] = 0 if variances is None else variances[place]
        # With two abilities, the points run along the direction in which the item measures best.
        along = test.thetas(loads) @ item.slopes / (signed_slope(item) or 1)
        yield name, FittedItem.of(item, loads, None if variances is None else whole, _points(along, state.counts[name]))


def _points(thetas: Array, counts: Array) -> list[Point]:
    """The expected counts, pooled into bins of ability."""
    bins, totals = np.searchsorted(_BIN_EDGES, thetas), counts.sum(axis=1)
    sizes, hits, moments = (np.bincount(bins, own).astype(float) for own in (totals, counts[:, 0], totals * thetas))
    kept = sizes >= 2
    columns = (moments[kept] / sizes[kept], *proportions(hits[kept], sizes[kept]), sizes[kept])
    return [Point(*row) for row in np.column_stack(columns).tolist()]
