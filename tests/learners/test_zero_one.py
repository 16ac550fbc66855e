import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from werm.dgp import NoisyMixture
from werm.learners import HalfPlaneClassifier, ThresholdClassifier


def cost(model, X, y, weights):
    return weights @ (model.fit(X, y, weights).predict(X) != y)


@given(seed=st.integers(0, 9999))
def test_thresholds_match_brute_force(seed):
    rng = np.random.default_rng(seed)
    axis, value = rng.integers(2, size=25), rng.choice([-2, -1, 1, 2, 3], 25)
    y, weights = rng.integers(2, size=25), rng.random(25)
    best = min(
        weights @ ((value > np.array(cuts)[axis]) != y)
        for cuts in itertools.product(range(-3, 4), repeat=2)
    )
    X = np.eye(2)[axis] * value[:, np.newaxis]
    assert cost(ThresholdClassifier(), X, y, weights) == pytest.approx(best)


@pytest.mark.parametrize("on_grid", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_half_plane_matches_the_best_separable_labelling(seed, on_grid):
    rng = np.random.default_rng(seed)
    # A small grid forces repeated and collinear points.
    X = rng.integers(3, size=(9, 2)) if on_grid else rng.normal(size=(9, 2))
    y, weights = rng.integers(2, size=9), rng.random(9)
    labellings = np.array(list(itertools.product([0, 1], repeat=9)))

    def separable(labels):
        signed = (1 - 2 * labels)[:, np.newaxis] * np.column_stack([X, np.ones(9)])
        return linprog(np.zeros(3), signed, -np.ones(9), bounds=(None, None)).success

    by_cost = labellings[np.argsort((labellings != y) @ weights)]
    best = weights @ (next(filter(separable, by_cost)) != y)
    assert cost(HalfPlaneClassifier(), X, y, weights) == pytest.approx(best)


def test_angle_search_says_so_and_comes_close():
    X, y = NoisyMixture().sample(150, 0)
    exact, search = HalfPlaneClassifier(), HalfPlaneClassifier(max_exact=0)
    gap = cost(search, X, y, np.ones(150)) - cost(exact, X, y, np.ones(150))
    assert (exact.exact_, search.exact_) == (True, False)
    assert 0 <= gap <= 2


def test_limits():
    X, y = NoisyMixture().sample(1001, 0)
    with pytest.raises(ValueError, match="limited to 1000 rows"):
        HalfPlaneClassifier(max_exact=10**6).fit(X, y)
    with pytest.raises(ValueError, match="exactly 2 feature"):
        HalfPlaneClassifier().fit(X[:, :1], y)
    with pytest.raises(ValueError, match="Only binary"):
        HalfPlaneClassifier().fit(X, np.arange(1001) % 3)


def test_neighbouring_floats_are_separated():
    low = np.nextafter(1.0, 2)
    X = [[low], [np.nextafter(low, 2)]]
    assert ThresholdClassifier().fit(X, ["a", "b"]).predict(X).tolist() == ["a", "b"]
