"""A trainer's confidence falls for a new value, if its column matters."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.dummy import DummyRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge

from werm import (
    BlendedERMRegressor,
    InverseVariance,
    StackedERMRegressor,
    WeightedERMClassifier,
    WeightedERMRegressor,
)
from werm.selective import Abstainer, ConformalRegressor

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


def test_the_guard_names_the_column_and_what_it_adds(model):
    X = houses(4, 1)[0].set_axis(list("abcd")).assign(area=[5, 100, 5, 5.0])
    X = X.assign(town=["Bath", "Bath", "Ely", "York"], agent=["a", "a", "a", "z"])
    guard = model.guard_
    expected = {"a": None, "b": "area", "c": "town", "d": None}
    assert guard.doubted_column(X).to_dict() == expected
    parts = guard.variance_by_column(X)
    assert parts.columns.equals(X.columns)
    assert_allclose(parts.sum(axis=1), guard.added_variance(X))
    # A town adds 0 or 30, and an area is uniform from 0 to 100.
    assert parts.loc["c", "town"] == pytest.approx(30**2 / 4, rel=0.15)
    assert guard.explained_variance["area"] == pytest.approx(100**2 / 12, rel=0.15)
    std = model.predict(X, return_std=True)[1]
    assert_allclose(std[1:3] ** 2, guard.added_variance(X)[1:3], rtol=0.2)
    with pytest.raises(ValueError, match="feature names should match"):
        guard.doubted_column(X.iloc[:, ::-1])


def test_the_columns_of_an_array_are_numbered():
    X = np.random.default_rng(0).normal(size=(200, 600))
    model = WeightedERMRegressor(Ridge(), InverseVariance(DummyRegressor()), cv=2)
    model.set_params(random_state=0).fit(X, X[:, 555])
    assert model.guard_.doubted_column(100 * np.eye(600)[[555]]).tolist() == [555]


def test_a_rare_large_feature_is_not_doubted_in_the_training_rows():
    rng = np.random.default_rng(0)
    X = (rng.random((5000, 1)) < 0.008) * np.exp(rng.normal(7, 1.8, (5000, 1)))
    y = np.log1p(X[:, 0]) + rng.normal(size=5000)
    guard = WeightedERMRegressor(Ridge(), cv=2, random_state=0).fit(X, y).guard_
    assert not guard.added_variance(X).any()
    assert guard.added_variance(10 * X).any()


def test_a_classifiers_gate_refuses_a_new_category_only_if_its_column_matters():
    rng = np.random.default_rng(0)
    side = rng.choice(["North", "South"], 2000, p=[0.8, 0.2])
    x = rng.normal(size=2000)
    X = pd.DataFrame({"side": side, "x": x, "clerk": rng.choice(["a", "b"], 2000)})
    y = x * np.where(side == "North", 1, -1) + rng.normal(0, 0.2, 2000) > 0
    model = WeightedERMClassifier(cv=3, random_state=0).fit(X[:1000], y[:1000])
    gate = Abstainer(FrozenEstimator(model), max_risk=0.1).fit(X[1000:], y[1000:])
    assert gate.accept(X.assign(clerk="c")).mean() > 0.7
    assert not gate.accept(X.assign(side="NORTH")).any()
    assert set(model.guard_.doubted_column(X.assign(side="NORTH"))) == {"side"}
