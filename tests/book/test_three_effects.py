"""The cell that names the effect of the weights is right where the answer is known."""

import numpy as np
import pytest
from notebooks import ROOT, code_cells, source
from sklearn.linear_model import LinearRegression


class Descent(LinearRegression):
    """Least squares, stopped after so many steps of gradient descent."""

    def __init__(self, steps):
        super().__init__()
        self.steps = steps

    def fit(self, X, y, sample_weight=None):
        w = np.ones(len(y)) if sample_weight is None else sample_weight
        design = np.c_[np.ones(len(y)), X]
        hessian, pull = design.T * w @ design, design.T * w @ y
        found, rate = np.zeros(len(pull)), 1 / np.linalg.norm(hessian, 2)
        for _ in range(self.steps):
            found += rate * (pull - hessian @ found)
        self.intercept_, self.coef_ = found[0], found[1:]
        return self


@pytest.fixture(scope="module")
def which_effect():
    """The cell's function, without the example that follows it."""
    cell = source(code_cells(ROOT / "book/three-effects.ipynb")[-1])
    names = {}
    exec(cell.partition("\nstones = ")[0], names)
    return names["which_effect"]


def cubic(seed, n, degree, noisy_std):
    rng = np.random.default_rng(seed)
    x = rng.random(n)
    y = rng.normal(20 * x * (x - 0.45) * (x - 0.95), np.where(x < 0.5, 0.1, noisy_std))
    return np.vander(x, degree + 1)[:, :-1], y


EXACT = LinearRegression(), LinearRegression()
CASES = {
    "cut the variance": (EXACT, (400, 3, 1)),
    "change the target": (EXACT, (1000, 2, 1)),
    "steer the optimiser": ((Descent(300), Descent(10_000)), (1000, 3, 1)),
    "show no clear gain": (EXACT, (400, 3, 0.1)),
}


@pytest.mark.parametrize("effect", CASES)
def test_a_known_effect_is_named(which_effect, effect):
    learners, settings = CASES[effect]
    for seed in range(3):
        assert which_effect(*learners, *cubic(seed, *settings))[0] == effect
