"""Item response fits, against R's mirt on LSAT and against a likelihood written out plainly."""

import json

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import chi2
from statsmodels.tools.numdiff import approx_fprime, approx_hess

from models import examples
from models.data.binary import binary
from models.data.files import read_sheet
from models.data.reading import Layout, Reading
from models.data.responses import understand
from models.errors import DataError
from models.estimation.item_fit import Test, fit_items, loadings_of
from tests.builders import responses_of
from tests.conftest import REFERENCE

TWO_ABILITIES = np.array([[1.5, 0], [1.2, 0], [1, 0], [0.8, 1], [0, 1.5], [0, 1], [0, 1.3]])
MIRT = json.loads((REFERENCE / "lsat.json").read_text())["irt"]
LSAT = binary(understand(read_sheet(examples.table("lsat")[1], Layout()), Reading()))


def one_ability(data, level, **options):
    return fit_items(data, level, loadings_of(data.names, [], []), **options)


def simulated(slopes, difficulties, count, guessing=0.0, correlation=0.0, seed=5):
    generator = np.random.default_rng(seed)
    thetas = generator.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], count)[:, : slopes.shape[1]]
    right = generator.random((count, len(slopes))) < guessing + (1 - guessing) * expit(thetas @ slopes.T - difficulties)
    answers = np.where(generator.random(right.shape) < 0.1, np.nan, right)
    return binary(responses_of({f"i{at}": column for at, column in enumerate(answers.T)})), thetas


@pytest.mark.parametrize("level", MIRT)
def test_lsat(level):
    fit, expected = one_ability(LSAT, level), MIRT[level]
    assert fit.log_likelihood == pytest.approx(expected["log_likelihood"], abs=0.01)
    for key in "ab":
        assert [own.values[key] for own in fit.items.values()] == pytest.approx(expected[key], abs=0.01)
        if f"se_{key}" in expected:
            assert [own.errors[key] for own in fit.items.values()] == pytest.approx(expected[f"se_{key}"], rel=0.05)
    count = 5 * int(level[0])
    assert (fit.aic, fit.bic) == pytest.approx(np.array([2, np.log(1000)]) * count - 2 * fit.log_likelihood)


def assert_summit_with_these_errors(objective, estimates, errors):
    """A slope times a standard error is the distance from the summit, in standard errors."""
    assert np.abs(approx_fprime(estimates, objective, centered=True) * errors).max() < 0.01
    np.testing.assert_allclose(errors, np.sqrt(np.diag(np.linalg.inv(-approx_hess(estimates, objective)))), rtol=0.02)


def log_likelihood(data, chances, shares):
    logs = (data.values.T == 1) @ np.log(chances.T) + (data.values.T == 0) @ np.log1p(-chances.T)
    return np.log(np.exp(logs) @ shares / shares.sum()).sum()


def test_the_3pl_with_missing_responses():
    data, _ = simulated(np.linspace(1, 2, 6)[:, None], np.linspace(-1, 1.5, 6), 2500, guessing=0.2)
    fit, (points, shares) = one_ability(data, "3PL"), np.polynomial.hermite_e.hermegauss(41)

    def objective(numbers):
        a, b, c = numbers.reshape(3, -1)
        chances = np.minimum(c + (1 - c) * expit(a * (points[:, None] - b)), 1 - 1e-15)
        return log_likelihood(data, chances, shares) + (4 * np.log(c) + 16 * np.log1p(-c)).sum()

    estimates, errors = (
        np.array([getattr(own, part)[key] for key in "abc" for own in fit.items.values()])
        for part in ("values", "errors")
    )
    assert_summit_with_these_errors(objective, estimates, errors)


def test_two_correlated_abilities():
    data, _ = simulated(TWO_ABILITIES, np.linspace(-1, 1, 7), 1500, correlation=0.5)
    loadings = loadings_of(data.names, data.names[:4], data.names[3:])
    fit, (points, shares) = fit_items(data, "2PL", loadings), np.polynomial.hermite_e.hermegauss(17)
    first, second = (own.ravel() for own in np.meshgrid(points, points))

    def objective(numbers):
        own, rho = np.zeros((7, 2)), numbers[-1]
        own[loadings] = numbers[:8]
        grid = np.column_stack([first, rho * first + np.sqrt(1 - rho**2) * second])
        return log_likelihood(data, expit(grid @ own.T - numbers[8:-1]), np.outer(shares, shares).ravel())

    def listed(part):
        items = [getattr(own, part) for own in fit.items.values()]
        return [*(items[at][f"a{k + 1}"] for at, k in np.argwhere(loadings)), *(own["d"] for own in items)]

    estimates = np.array([*listed("values"), fit.correlation])
    assert_summit_with_these_errors(objective, estimates, [*listed("errors"), fit.correlation_error])
    assert fit.log_likelihood == pytest.approx(objective(estimates), abs=0.01)


def test_the_correlation_and_the_abilities_are_recovered_within_their_errors():
    correlations, abilities = [], []
    for seed in range(20):
        data, thetas = simulated(TWO_ABILITIES, np.linspace(-1, 1, 7), 1500, correlation=0.5, seed=seed)
        fit = fit_items(data, "2PL", TWO_ABILITIES > 0)
        eaps, sds = Test(data, fit.loadings).abilities(fit)
        correlations.append((fit.correlation - 0.5) / fit.correlation_error)
        abilities.append((eaps - thetas.T) / sds)
    assert chi2.ppf(0.001, 20) < np.square(correlations).sum() < chi2.ppf(0.999, 20)
    assert np.square(abilities).mean() == pytest.approx(1, abs=0.05)


def test_models_that_are_not_identified_say_so():
    data, _ = simulated(np.ones((4, 1)), np.zeros(4), 300)
    with pytest.raises(DataError, match=r"not identified.*rotation"):
        fit_items(data, "2PL", loadings_of(data.names, data.names, data.names))
    with pytest.raises(DataError, match="not identified: it has 4 parameters"):
        one_ability(binary(responses_of({"a": [0, 1, 1, 0], "b": [0, 1, 0, 1]})), "2PL")
    data.values[3, :150] = data.values[:3, 150:] = -1
    fit = one_ability(data, "2PL")
    assert not fit.is_identified
    assert "do not identify" in fit.faults[-1]


def test_fits_that_do_not_converge_say_so():
    assert "did not converge" in one_ability(LSAT, "2PL", most_steps=2).faults[0]
    data, _ = simulated(np.ones((5, 1)), np.zeros(5), 300)
    data.values[1] = data.values[0]
    assert not one_ability(data, "2PL").has_converged
