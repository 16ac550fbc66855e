import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from werm import theory
from werm.dgp import BoundedRegression, HiddenSigns


@pytest.mark.parametrize("gamma", [0.3, 0.01])
def test_classification_ratio_has_its_closed_form(gamma):
    process = HiddenSigns((1,), margin=gamma, mass=1.0)
    hypotheses = [lambda X: np.zeros(len(X)), process.bayes]
    plain, balanced = (
        theory.bernstein_ratio(
            process, hypotheses, "zero_one", weight=weight, n_samples=9
        )
        for weight in (None, process.weight)
    )
    assert_allclose(plain, [1 / gamma - gamma, 0])
    assert_allclose(balanced, [1 - gamma**2, 0])


def test_regression_ratio_has_its_closed_form():
    process = BoundedRegression(gamma=0.25, min_variance=0.5)
    shifted = [lambda X: process.bayes(X) + 0.5]
    plain, weighted = (
        theory.bernstein_ratio(
            process, shifted, "squared_error", weight=weight, random_state=0
        )
        for weight in (None, process.weight)
    )
    weights = np.array([2, 0.25])
    assert_allclose(plain, 4 * (4 + 0.5) / 2, rtol=0.04)
    assert_allclose(weighted, 4 + 0.25 * weights.var() / weights.mean(), rtol=0.04)


@pytest.mark.parametrize("star_hull", [False, True])
def test_rademacher_average_by_enumeration(star_hull, monkeypatch):
    monkeypatch.setattr("werm.theory._rademacher._CELLS_PER_CHUNK", 999)
    values = np.random.default_rng(0).normal(size=(4, 6)) * [[0.3], [0.6], [1], [2]]
    shrinks = np.linspace(0, 1, 501) if star_hull else [0, 1]
    hull = np.vstack([shrink * values for shrink in shrinks])
    signs = np.array(list(itertools.product([-1, 1], repeat=6)))
    radii = [0.05, 0.5, np.inf]
    exact = [(signs @ hull[(hull**2).mean(1) <= r].T / 6).max(1).mean() for r in radii]
    estimate = theory.local_rademacher(
        values, radii, star_hull=star_hull, n_draws=40_000, random_state=0
    )
    assert_allclose(estimate, exact, rtol=0.03)


def test_fixed_point_is_one():
    values = np.random.default_rng(0).normal(size=(20, 100))
    radius = theory.rademacher_fixed_point(values, scale=3, random_state=0)
    assert radius > 0
    assert_allclose(3 * theory.local_rademacher(values, radius, random_state=0), radius)
    assert theory.rademacher_fixed_point(0 * values) == 0


def test_table_1():
    settings = {"gamma": 0.1, "level": 0.5, "mass": 0.99}
    classification = theory.risk_bounds("classification", 0.01, **settings)
    expected = np.array([[0.1, 0.1], [0.1 / 0.99, 0.02 / 0.99], [0.04, 0.04]])
    assert_allclose(classification, expected)
    expected[2, 0] = 0.01 / 0.5 + 0.01 / (0.5 * 0.1) ** 0.5
    assert_allclose(theory.risk_bounds("regression", 0.01, **settings), expected)


@pytest.mark.parametrize("gamma", [1e-2, 1e-4, 1e-6])
def test_one_wild_row_costs_erm_the_order_of_its_diminishing_bound(gamma):
    # A constant is fitted to one row of size 1 / sqrt(gamma) and to `quiet` exact ones.
    n, quiet = 2**20, np.arange(10_000)
    fits = np.minimum(gamma**-0.5 / (quiet + 1), 1)
    worst = np.max(fits**2 * (quiet + 1) / n)
    bounds = theory.risk_bounds(
        "regression", 1 / n, gamma=gamma, level=1, mass=1 - 1 / n
    )
    assert 0.9 < worst / bounds.loc["diminishing", "erm"] <= 1


def test_what_counts_as_diminishing_depends_on_the_task():
    # The mass outside is 0.03: below epsilon / level**2, but above epsilon / level.
    settings = {"gamma": 0.1, "level": 0.5, "mass": 0.97}
    missing = [
        theory.risk_bounds(task, 0.01, **settings).loc["diminishing"].isna().all()
        for task in ("classification", "regression")
    ]
    assert missing == [False, True]


@pytest.mark.parametrize("gamma", [0.1, 0.001])
def test_regression_bounds_have_the_order_of_the_exact_risks(gamma):
    # A constant, fitted to n rows of which half have variance 1 and half 1 / gamma.
    n, variances = 10**6, np.array([1, 1 / gamma])
    exact = np.array([variances.mean(), 1 / np.mean(1 / variances)]) / n
    bounds = theory.risk_bounds("regression", 1 / n, gamma=gamma, level=1, mass=0.5)
    assert (exact / bounds.loc["region"]).between(0.2, 1).all()

    size = theory.regression_sample_size(
        1e-4, 0.05, dimension=1, gamma=gamma, min_variance=1
    )
    plain, weighted = exact * n / size * np.mean(1 / variances)
    assert weighted < 1e-4
    assert (plain < 1e-4) == (gamma == 0.1)


@pytest.mark.parametrize("gamma", [0.1, 0.001])
def test_general_size_is_enough_for_a_vote_on_a_faint_margin(gamma):
    # The wrong constant has weighted risk gamma**2, so it must be ruled out.
    size = theory.general_sample_size(
        gamma**2 / 2, 0.05, dimension=1, max_weight=gamma, loss_bound=1, lipschitz=1
    )
    assert stats.binom.cdf(size // 2, int(size), (1 + gamma) / 2) < 0.05


def test_sample_sizes_at_points_worked_by_hand():
    e = np.e
    shared = {"epsilon": 1 / e, "delta": 1 / e, "dimension": 2, "constant": 3}
    sizes = [
        theory.classification_sample_size(**shared),
        theory.separation_sample_size(**shared, gamma=0.5),
        theory.regression_sample_size(**shared, gamma=1 / e, min_variance=1 / e),
        theory.variance_sample_size(**shared, gamma=1, min_variance=1, noise_bound=1),
        theory.general_sample_size(**shared, max_weight=1, loss_bound=2, lipschitz=e),
    ]
    assert_allclose(sizes, 3 * e * np.array([3, 4, 8 * e**2, 6 * (np.log(3) + 2), 38]))


def test_bad_arguments():
    with pytest.raises(ValueError, match="epsilon must be"):
        theory.classification_sample_size(0, 0.1, dimension=1)
    with pytest.raises(ValueError, match="level must be"):
        theory.risk_bounds("classification", 0.1, gamma=0.5, level=0.1, mass=1)
    with pytest.raises(ValueError, match="radius must be"):
        theory.local_rademacher([[1.0]], -1)
    with pytest.raises(ValueError, match="hypotheses is empty"):
        theory.bernstein_ratio(HiddenSigns(), [], "zero_one")
