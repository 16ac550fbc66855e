"""Results A to D, each against a brute-force calculation."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import brentq, minimize

from werm.dgp import TsybakovTrap
from werm.theory import (
    misspecified_bound,
    offset_complexity,
    power_loss_variance,
    tsybakov_bound,
)


@given(best=st.floats(0, 1), n=st.integers(10, 10**6))
def test_a_covers_every_risk_that_bernsteins_inequality_allows(best, n):
    t = np.log(21 / 0.05) / n
    limit = best + np.sqrt(2 * best * t) + 2 * t / 3
    largest = brentq(lambda r: r - np.sqrt(2 * r * t) - limit, t / 2, 1e3)
    bound = misspecified_bound(best, n, 0.05, n_functions=20)
    assert largest <= bound <= min(2 * best + 10 * t, 2 * largest)


@given(q=st.floats(0.2, 4), wrong_below=st.floats(0.01, 1))
def test_b_bounds_the_worst_classifier(q, wrong_below):
    """With the density q * u ** (q - 1), the cheapest margins to lose are the least."""
    plain, weighted = (q / (q + k) * wrong_below ** (q + k) for k in (1, 2))
    assert plain <= tsybakov_bound(weighted, q) <= 4 * plain


@pytest.mark.parametrize("q", [0.5, 1, 2])
def test_the_trap_meets_tsybakovs_condition(q):
    trap = TsybakovTrap(0.2, 0.05, q)
    X, y = trap.sample(100_000, 0)
    margins = trap.weight(X)
    assert np.mean(margins < 1) == pytest.approx(0.2**q, abs=0.005)
    assert np.mean(2 * y[margins < 1] - 1) == pytest.approx(margins.min(), abs=0.05)
    assert np.mean(y[X[:, 0] < 1]) == pytest.approx(0.05 / (1 - 0.2**q), abs=0.005)
    with pytest.raises(ValueError, match="clean_mass"):
        TsybakovTrap(0.5, 0.9, q)


@pytest.mark.parametrize("p", [2, 3, 4])
def test_c_the_best_weight_is_the_scale_to_minus_p(p):
    scales = np.array([1, 1.5, 2.0])
    best = minimize(lambda w: power_loss_variance(scales, np.exp(w), p), np.zeros(3))
    np.testing.assert_allclose(np.exp(best.x - best.x[0]), scales**-p, rtol=0.01)


@pytest.mark.parametrize("power", [0, 1, 2])
def test_d_is_the_mean_weighted_error_of_least_squares(power):
    rng = np.random.default_rng(0)
    X, scales = rng.normal(size=(30, 3)), rng.lognormal(size=30)
    w, errors = scales**-power, 0
    for noise in np.diag(scales):  # the rows' errors add, as they are uncorrelated
        errors += np.mean(w * sm.WLS(noise, X, w).fit().fittedvalues ** 2)
    assert offset_complexity(X, scales, w) == pytest.approx(errors)
    assert (errors == pytest.approx(3 / 30)) == (power == 2)
