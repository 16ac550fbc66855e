"""The theorems' rates, in well-specified parametric classes."""

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import minimize

from werm.dgp import BoundedRegression, PowerMargin, ThresholdTrap
from werm.experiments import replicate
from werm.learners import ThresholdClassifier

GRID = np.linspace(-1, 1, 200)[:, np.newaxis]
MARGIN, LINE = PowerMargin(), BoundedRegression()


def theorem_4_1(rng, n):
    X, y = MARGIN.sample(n, rng)
    cut = ThresholdClassifier().fit(X, y, MARGIN.weight(X)).thresholds_[0]
    return {"risk": min(abs(cut), 1) ** 3 / 6}


def theorem_4_3(rng, n):
    X, y = MARGIN.sample(n, rng)
    eta = np.polyval(np.polyfit(X[:, 0], y, 1), GRID[:, 0]).clip(0, 1)
    return {"risk": np.mean((np.abs(2 * eta - 1) - MARGIN.weight(GRID)) ** 2)}


def theorem_4_5(rng, n):
    X, y = LINE.sample(n, rng)
    line = np.polyfit(X[:, 0], y, 1, w=np.sqrt(LINE.weight(X)))
    errors = np.polyval(line, GRID[:, 0]) - LINE.bayes(GRID)
    return {"risk": np.mean(LINE.weight(GRID) * errors**2)}


def theorem_4_6(rng, n):
    X, y = LINE.sample(n, rng)
    x, side = X[:, 0], (X[:, 0] > 0).astype(int)

    def likelihood(p):
        log_variance = p[2:][side]
        return np.mean(log_variance + (y - p[0] - p[1] * x) ** 2 / np.exp(log_variance))

    weights = np.exp(-minimize(likelihood, np.zeros(4)).x[2:])
    return {"risk": np.mean((weights - LINE.weight([[-1], [1]])) ** 2)}


@pytest.mark.parametrize(
    ("theorem", "n_runs"),
    [(theorem_4_1, 500), (theorem_4_3, 150), (theorem_4_5, 150), (theorem_4_6, 100)],
)
def test_risk_falls_as_one_over_n(theorem, n_runs):
    runs = replicate(theorem, n_runs, grid={"n": [100, 600, 3600]}, random_state=0)
    risk = runs.groupby("n")["risk"].mean()
    assert stats.linregress(np.log(risk.index), np.log(risk)).slope == pytest.approx(
        -1, abs=0.2
    )


def test_theorem_4_2_erm_falls_into_the_trap_and_weighted_erm_does_not():
    process, n = ThresholdTrap(gamma=0.02), 12_800

    def mislabels(rng):
        X, y = process.sample(n, rng)
        return {
            name: ThresholdClassifier().fit(X, y, weights).thresholds_[0] >= 0.1
            for name, weights in [("erm", None), ("weighted", process.weight(X))]
        }

    rates = replicate(mislabels, 300, random_state=0).mean()
    assert rates["erm"] == pytest.approx(np.exp(-n * 0.02**2 / 16), abs=0.1)
    assert rates["weighted"] <= 0.02
