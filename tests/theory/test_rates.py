"""The theorems' rates, through the trainers. Each has a control that misses it."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from werm import (
    InverseVariance,
    KnownWeight,
    WeightedERMClassifier,
    WeightedERMRegressor,
)
from werm.dgp import BoundedRegression, ThresholdTrap
from werm.experiments import replicate
from werm.learners import Regressogram, ThresholdClassifier

GRID = np.linspace(-1, 1, 200)[:, np.newaxis]


def thresholds(X, y, weight):
    """Return the thresholds of ERM and of weighted ERM."""
    model = WeightedERMClassifier(
        ThresholdClassifier(), KnownWeight(weight), weight_fit="same"
    ).fit(X, y)
    return {
        "erm": model.erm_estimator_.thresholds_[0],
        "weighted": model.estimator_.thresholds_[0],
    }


def trap_risks(rng, n, gamma, blind=False):
    """Return each method's weighted excess risk, over the clean point's mass."""
    trap = ThresholdTrap(gamma)

    def weight(X):
        return trap.weight(X) * ~(blind & (X[:, 0] == 0.1))

    return {
        name: (abs(cut) > 0.1)
        + np.clip(-1 - cut, 0, 1)
        + np.clip(cut - 1, 0, 1) * gamma * (32 - 3 * gamma)
        for name, cut in thresholds(*trap.sample(n, rng), weight).items()
    }


def test_theorem_4_1_weights_keep_the_rate_as_the_margin_shrinks():
    def n_times_risk(rng, n):
        gamma = 2 / np.sqrt(n)
        risks = trap_risks(rng, n, gamma)
        return {name: n * risk * gamma / 32 for name, risk in risks.items()}

    runs = replicate(n_times_risk, 60, grid={"n": [400, 10_000]}, random_state=0)
    small, large = (rows[["erm", "weighted"]].mean() for _, rows in runs.groupby("n"))
    assert large["weighted"] < small["weighted"]
    assert large["erm"] > 2.5 * small["erm"]


def test_theorem_4_2_erm_falls_into_the_trap_and_weighted_erm_does_not():
    n, gamma = 12_800, 0.02
    runs = replicate(lambda rng: trap_risks(rng, n, gamma), 150, random_state=0)
    trapped = (runs >= 1).mean()
    assert trapped["erm"] == pytest.approx(np.exp(-n * gamma**2 / 16), abs=0.1)
    assert trapped["weighted"] <= 0.02


def test_theorem_4_7_more_rows_do_not_remove_an_error_in_the_weights():
    # No weight on the clean point is a mean squared error equal to its mass.
    runs = replicate(
        lambda rng: trap_risks(rng, 10_000, 0.2, blind=True), 10, random_state=0
    )
    assert runs["weighted"].mean() == pytest.approx(1, abs=0.05)
    assert runs["erm"].max() == 0


def test_finite_class_bound_holds_with_weights_and_fails_without():
    gamma, n, delta = 0.002, 400_000, 0.05
    trap, rng = ThresholdTrap(gamma), np.random.default_rng(0)
    cells = np.r_[-1.5, -0.1, 0.1, 1.025 + np.arange(20) / 20][:, np.newaxis]
    mass = np.r_[[gamma / 32] * 3, [(1 - 3 * gamma / 32) / 20] * 20]
    chances = np.r_[mass * trap.eta(cells), mass * (1 - trap.eta(cells))]
    X, y = np.r_[cells, cells], np.repeat([1, 0], len(cells))
    n_functions = len(cells) + 1
    bound = 8 / 3 * np.log(n_functions / delta) / n

    model = WeightedERMClassifier(
        ThresholdClassifier(), KnownWeight(trap.weight), weight_fit="same"
    )
    risks = []
    for counts in rng.multinomial(n, chances, 100):
        model.fit(X, y, sample_weight=counts)
        fits = model.erm_estimator_, model.estimator_
        wrong = np.array([fit.predict(cells) != trap.bayes(cells) for fit in fits])
        risks.append(wrong @ (mass * trap.weight(cells) ** 2))
    erm, weighted = np.mean(np.array(risks) > bound, axis=0)
    assert weighted <= delta
    assert erm > 0.4


@pytest.mark.parametrize(("gamma", "weight_fit"), [(0.01, "same"), (0.001, "split")])
def test_theorem_4_5_weights_remove_gamma_from_the_risk(gamma, weight_fit):
    line, n = BoundedRegression(gamma), 2000
    by_side = InverseVariance(Regressogram(2, bounds=(-1, 1)))
    model = WeightedERMRegressor(
        LinearRegression(), by_side, weight_fit=weight_fit, clip=None
    )

    def n_times_risk(rng):
        model.set_params(random_state=rng).fit(*line.sample(n, rng))
        errors = {
            name: fit.predict(GRID) - line.bayes(GRID)
            for name, fit in [("erm", model.erm_estimator_), ("weighted", model)]
        }
        return {k: n * np.mean(line.weight(GRID) * e**2) for k, e in errors.items()}

    risk = replicate(n_times_risk, 80, random_state=0).mean()
    # Least squares with the true weights costs 1 for each parameter, and "split" has
    # half the rows. ERM's figure is the sandwich formula's, for a small gamma.
    assert risk["weighted"] == pytest.approx(2 if weight_fit == "same" else 4, rel=0.35)
    assert risk["erm"] == pytest.approx(0.25 / gamma, rel=0.45)
