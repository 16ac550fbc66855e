"""A trainer's confidence falls for a new value, if its column matters."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

from werm import BlendedERMRegressor, StackedERMRegressor, WeightedERMRegressor
from werm.selective import ConformalRegressor

TRAINERS = [WeightedERMRegressor, BlendedERMRegressor, StackedERMRegressor]


def houses(n, seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "area": rng.uniform(0, 10, n),
            "town": rng.choice(["Bath", "York"], n),
            "skewed": rng.lognormal(size=n),
            "agent": rng.choice(["a", "b", "c"], n),
            "day": pd.date_range("2022-01-01", periods=n),
        }
    )
    return X, 10 * X["area"] + 30 * (X["town"] == "York") + rng.normal(size=n)


@pytest.fixture(scope="module", params=TRAINERS)
def model(request):
    return request.param(cv=3, random_state=0).fit(*houses(600, 0))


@pytest.mark.parametrize(
    "change",
    [
        *({"area": value} for value in (-20, 30, 1e300, np.inf, np.nan)),
        *({"town": value} for value in ("Ely", None)),
    ],
    ids=str,
)
def test_a_column_that_matters(model, change):
    X = houses(200, 1)[0]
    assert model.score_samples(X.assign(**change)).max() < model.score_samples(X).min()
    assert np.isfinite(model.predict(X.assign(**change))).all()


def test_a_first_gap_costs_about_what_it_loses(model):
    X, y = houses(500, 1)
    prediction, std = model.predict(X.assign(area=np.nan), return_std=True)
    assert np.mean(((prediction - y) / std) ** 2) == pytest.approx(1, abs=0.35)


@pytest.mark.parametrize(
    "change",
    [
        {"day": pd.Timestamp("2040-01-01")},
        {"skewed": 1e6},
        {"skewed": np.nan},
        {"agent": "z"},
    ],
    ids=str,
)
def test_a_column_that_y_ignores(model, change):
    X = houses(200, 1)[0]
    before, after = (model.predict(each, True)[1] for each in (X, X.assign(**change)))
    assert_allclose(np.median(after / before), 1, atol=0.35)


def test_a_placeholder_in_a_column_does_not_stretch_its_range():
    X, y = houses(300, 0)
    X.loc[0, "area"] = 99999
    model = StackedERMRegressor(cv=2, random_state=0).fit(X, y)
    far = model.score_samples(X.assign(area=1000))
    assert far.max() < model.score_samples(X[1:]).min()


@pytest.mark.usefixtures("few_trees")
@pytest.mark.parametrize("trainer", TRAINERS)
def test_no_column_has_to_stand_out_and_the_intervals_widen(trainer):
    rng = np.random.default_rng(0)
    X, far = rng.normal(size=(400, 15)), 1000 * np.eye(15)
    model = ConformalRegressor(trainer(cv=3, random_state=0))
    model.fit(X, X.sum(axis=1) + rng.normal(size=400))
    assert model.score_samples(far).max() < model.score_samples(X).min()
    usual, wide = (np.ptp(model.predict_interval(each), axis=1) for each in (X, far))
    assert wide.min() > 50 * np.median(usual)


def test_without_a_trend_a_wild_value_gives_no_wild_prediction(model):
    X, y = houses(200, 1)
    prediction = model.predict(X.assign(area=1e6))
    assert prediction.max() < 1.2 * y.max()


def test_columns_that_only_interact_are_guarded():
    X = np.random.default_rng(0).uniform(-1, 1, (1000, 2))
    X[:, 1] = np.sign(X[:, 1])
    model = WeightedERMRegressor(Ridge(), cv=2, random_state=0).fit(X, X.prod(axis=1))
    usual, far = model.score_samples([[0.5, 1], [0.5, 100]])
    assert far < usual / 100


def test_the_stack_gives_a_row_that_it_doubts_the_plain_prediction():
    model = StackedERMRegressor(cv=2, random_state=0).fit(*houses(600, 0))
    X = houses(200, 1)[0]
    usual, doubted = (
        np.abs(model.predict(each) - model.erm_estimator_.predict(each)).mean()
        for each in (X, X.assign(area=1000))
    )
    assert doubted < usual / 100
