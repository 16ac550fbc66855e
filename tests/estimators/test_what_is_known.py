"""The sign of y, a monotone constraint, and the stated limits of size."""

import numpy as np
import pytest
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from werm import BlendedERMRegressor, StackedERMRegressor, WeightedERMRegressor
from werm.selective import ConformalRegressor

FAST = {"cv": 3, "random_state": 0}


def counts():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1500, 3))
    return X, rng.poisson(np.exp(X[:, 0] - 1))


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    "trainer",
    [
        WeightedERMRegressor(**FAST),
        BlendedERMRegressor(Ridge(), **FAST),
        StackedERMRegressor(**FAST),
    ],
)
def test_predictions_and_limits_keep_the_sign_of_y(trainer, sign):
    X, y = counts()
    model = ConformalRegressor(trainer).fit(X[:600], sign * y[:600])
    limits = model.predict_interval(X)
    assert (sign * model.predict(X)).min() >= 0 and (sign * limits).min() == 0
    assert np.mean((limits[:, 0] <= sign * y) & (sign * y <= limits[:, 1])) > 0.87


def test_a_users_learner_in_a_plain_weighted_fit_is_untouched():
    X, y = counts()
    model = WeightedERMRegressor(Ridge(), **FAST).fit(X, y)
    assert_allclose(
        model.predict(X), Ridge().fit(X, y, model.sample_weight_).predict(X)
    )
    assert model.predict(X).min() < 0


@pytest.mark.parametrize("stack", [False, True])
@pytest.mark.parametrize(
    "learner",
    [
        HistGradientBoostingRegressor(max_iter=30, monotonic_cst=[1, 0]),
        make_pipeline(LGBMRegressor(monotone_constraints=[1, 0], verbose=-1, n_jobs=1)),
    ],
)
def test_a_monotone_learner_gives_a_monotone_mix(learner, stack):
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 10, (800, 2))
    y = 0.1 * X[:, 0] + np.sin(X[:, 1]) + (0.1 + 0.3 * X[:, 0]) * rng.normal(size=800)
    grid = np.stack(np.meshgrid(np.linspace(0, 10, 200), np.arange(10.0)), axis=-1)
    trainer = StackedERMRegressor if stack else BlendedERMRegressor
    model = trainer([("only", learner)] if stack else learner, **FAST).fit(X, y)
    steps = np.diff(model.predict(grid.reshape(-1, 2)).reshape(10, 200))
    assert steps.min() > -1e-9 and steps.max() > 0


def test_a_stack_of_monotone_and_free_learners_is_refused(linear):
    bound = HistGradientBoostingRegressor(monotonic_cst=[1, 0, 0])
    with pytest.raises(ValueError, match="'a' has a monotone constraint and 'b'"):
        StackedERMRegressor([("a", bound), ("b", Ridge())]).fit(*linear)


@pytest.mark.parametrize(
    ("model", "shape", "limit"),
    [
        (StackedERMRegressor(n_bands=10**5), (200, 3), "100"),
        (BlendedERMRegressor(n_bands=101), (200, 3), "100"),
        (BlendedERMRegressor(cv=3000), (3000, 3), "500"),
        (StackedERMRegressor(), (20, 10_001), "10,000"),
    ],
)
def test_sizes_past_a_limit_are_refused(model, shape, limit):
    X = np.random.default_rng(0).normal(size=shape)
    with pytest.raises(ValueError, match=f"past the limit of {limit}"):
        model.fit(X, X[:, 0])
