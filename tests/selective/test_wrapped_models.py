"""Intervals and gates around the usual wrappers, and serving from one call."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import GammaRegressor, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PowerTransformer, StandardScaler
from sklearn.tree import DecisionTreeRegressor

from werm import BlendedERMRegressor, InverseScale, StackedERMRegressor
from werm.selective import Abstainer, ConformalRegressor, tolerance_loss

SCALE = InverseScale(GammaRegressor(alpha=0))
BLEND = BlendedERMRegressor(Ridge(), SCALE, cv=3, random_state=0)
BOOSTED = BlendedERMRegressor(Ridge(), cv=3, random_state=0)


def prices(n, seed):
    """The costly ones are known to within 5%, and the cheap ones to within 40%."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(size=(n, 2))
    spread = np.where(X[:, 0] < 0.5, 0.05, 0.4)
    return X, np.exp(12 - 6 * X[:, 0] + X[:, 1] + spread * rng.normal(size=n))


def transformed(model, func=np.log, inverse=np.exp):
    return TransformedTargetRegressor(model, func=func, inverse_func=inverse)


def share_covered(model, X, y):
    low, high = model.predict_interval(X).T
    return np.mean((low <= y) & (y <= high))


@pytest.mark.parametrize("frozen", [False, True])
def test_a_log_target_gives_the_exponent_of_the_intervals_of_log_y(frozen):
    (X, y), (X_held, y_held) = prices(600, 0), prices(600, 1)
    limits = []
    for model, scale in [(BLEND, np.log), (transformed(BLEND), np.asarray)]:
        model = FrozenEstimator(clone(model).fit(X, scale(y))) if frozen else model
        intervals = ConformalRegressor(model).fit(X_held, scale(y_held))
        limits.append(intervals.predict_interval(X))
    assert_allclose(np.exp(limits[0]), limits[1])


@pytest.mark.parametrize(
    "model",
    [
        transformed(BOOSTED),
        make_pipeline(StandardScaler(), transformed(BOOSTED)),
        TransformedTargetRegressor(BOOSTED, transformer=PowerTransformer("box-cox")),
    ],
)
def test_the_costliest_tenth_is_covered_with_positive_limits(model):
    intervals, (X, y) = ConformalRegressor(model).fit(*prices(3000, 0)), prices(9000, 1)
    costly = X[:, 0] < 0.1
    assert share_covered(intervals, X[costly], y[costly]) > 0.85
    assert share_covered(intervals, X, y) == pytest.approx(0.9, abs=0.025)
    assert intervals.predict_interval(X).min() > 0
    gate = Abstainer(FrozenEstimator(intervals.estimator_), coverage=0.3).fit(X)
    assert X[gate.accept(X), 0].mean() < 0.3


@pytest.mark.parametrize(
    ("func", "inverse", "least"), [(np.sqrt, np.square, 0), (np.reciprocal,) * 2 + (1,)]
)
def test_limits_beyond_the_range_of_the_transform(func, inverse, least):
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(6000, 1))
    y = least + rng.poisson(30 * X[:, 0] ** 3) + least * rng.random(6000)
    model = ConformalRegressor(transformed(Ridge(), func, inverse)).fit(
        X[:2000], y[:2000]
    )
    low, high = model.predict_interval(X).T
    assert (low >= 0).all() and (low <= high).all()
    assert share_covered(model, X[2000:], y[2000:]) == pytest.approx(0.9, abs=0.03)


class Subclass(BlendedERMRegressor):
    def fit(self, X, y, sample_weight=None, groups=None):
        self.was_called_ = True
        return super().fit(X, y, sample_weight, groups)


@pytest.mark.parametrize(
    "wrapped",
    [
        make_pipeline("passthrough", BLEND),
        GridSearchCV(
            BlendedERMRegressor(Ridge(), cv=3, random_state=0),
            {"weight_model": [SCALE]},
            cv=2,
        ),
        Subclass(**BLEND.get_params(deep=False)),
    ],
)
def test_a_wrapper_changes_neither_intervals_nor_gate(linear, wrapped):
    decisions = []
    for model in (BLEND, wrapped):
        intervals = ConformalRegressor(FrozenEstimator(clone(model).fit(*linear)))
        gate = Abstainer(FrozenEstimator(intervals.fit(*linear)), coverage=0.5)
        decisions.append(gate.fit(linear[0]).decide(linear[0]))
    pd.testing.assert_frame_equal(*decisions)


def test_a_subclass_is_fitted_by_its_own_fit(linear):
    own = ConformalRegressor(Subclass(**BLEND.get_params(deep=False))).fit(*linear)
    assert own.estimator_.was_called_
    assert_allclose(own.quantiles_, ConformalRegressor(BLEND).fit(*linear).quantiles_)


def test_a_record_of_another_target_is_not_used():
    class OnLog(BlendedERMRegressor):
        def fit(self, X, y):
            return super().fit(X, np.log(y))

        def predict(self, X):
            return np.exp(super().predict(X))

    model = ConformalRegressor(OnLog(**BLEND.get_params(deep=False)))
    assert share_covered(model.fit(*prices(900, 0)), *prices(3000, 1)) > 0.85


def test_cv_n_jobs_and_random_state(linear):
    X, y = linear
    residuals = np.sort(y - cross_val_predict(Ridge(), X, y, cv=KFold(4)))
    model = ConformalRegressor(Ridge(), cv=KFold(4), n_jobs=2).fit(X, y)
    assert_allclose(model.quantiles_, [residuals[[11, -12]]])
    tree = ConformalRegressor(DecisionTreeRegressor(max_features=1))
    same, again, other = (
        tree.set_params(random_state=seed).fit(X, y).quantiles_ for seed in (0, 0, 1)
    )
    assert_array_equal(same, again)
    assert not np.array_equal(same, other)


def test_a_relative_tolerance_needs_a_relative_confidence():
    model = StackedERMRegressor(cv=3, random_state=0).fit(*prices(1500, 0))
    (X, y), loss = prices(1500, 1), tolerance_loss(relative=0.15)
    gate = Abstainer(FrozenEstimator(model), max_risk=0.2, loss=loss)
    with pytest.warns(UserWarning, match="try confidence='relative'"):
        gate.fit(X, y)
    assert gate.set_params(confidence="relative").fit(X, y).coverage_ > 0.4
    prediction, std = model.predict(X, return_std=True)
    assert_allclose(gate.score_samples(X), np.abs(prediction) / std)


@pytest.mark.parametrize("confidence", [None, "relative", lambda X: X["a"]])
def test_decide_agrees_with_the_separate_calls(confidence):
    X, y = prices(400, 0)
    X = pd.DataFrame(X, 7 * np.arange(400), ["a", "b"])
    intervals = ConformalRegressor(transformed(BLEND)).fit(X, y)
    gate = Abstainer(FrozenEstimator(intervals), coverage=0.3, confidence=confidence)
    gate.fit(X)
    expected = {
        "prediction": gate.predict(X),
        "confidence": gate.score_samples(X),
        "accept": gate.accept(X),
    }
    expected["low"], expected["high"] = intervals.predict_interval(X).T
    pd.testing.assert_frame_equal(gate.decide(X), pd.DataFrame(expected, X.index))


def test_decide_for_a_classifier(linear):
    X, y = linear[0], np.where(linear[1] > 0, "up", "down")
    model = FrozenEstimator(LogisticRegression().fit(X, y))
    table = Abstainer(model, coverage=0.25, confidence="margin").fit(X).decide(X)
    assert list(table) == ["prediction", "confidence", "accept"]
    assert table["prediction"].tolist() == model.predict(X).tolist()
    assert table["accept"].sum() == 60


@pytest.mark.parametrize("confidence", [None, "relative"])
@pytest.mark.parametrize(
    "model", [BLEND, StackedERMRegressor([("ridge", Ridge())], cv=2)]
)
def test_decide_asks_each_fitted_model_once(linear, monkeypatch, model, confidence):
    intervals = FrozenEstimator(ConformalRegressor(model).fit(*linear))
    gate = Abstainer(intervals, coverage=0.5, confidence=confidence).fit(linear[0])
    calls = Counter()
    for kind in (Ridge, GammaRegressor):

        def counted(self, X, predict=kind.predict):
            calls[id(self)] += 1
            return predict(self, X)

        monkeypatch.setattr(kind, "predict", counted)
    gate.decide(linear[0])
    assert set(calls.values()) == {1}


class PassesOptions(BlendedERMRegressor):
    def predict(self, X, **options):
        return super().predict(X, **options)


class PassesStd(BlendedERMRegressor):
    def predict(self, X, return_std=False):
        return super().predict(X, return_std)


class HidesStd(BlendedERMRegressor):
    def predict(self, X):
        return super().predict(X)


class IgnoresOptions(BlendedERMRegressor):
    def predict(self, X, **options):
        return super().predict(X)


class Holder(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.model_ = clone(BLEND).fit(X, y)
        return self

    def predict(self, X, **options):
        return self.model_.predict(X, **options)

    def score_samples(self, X):
        return self.model_.score_samples(X)


@pytest.mark.parametrize("kind", [PassesOptions, PassesStd])
def test_a_subclass_that_hands_on_the_std_has_the_same_intervals(kind):
    X, y = prices(400, 0)
    models = BLEND, kind(**BLEND.get_params(deep=False))
    assert_allclose(
        *(ConformalRegressor(m).fit(X, y).predict_interval(X) for m in models)
    )


def test_so_has_a_wrapper_of_the_users_own():
    X, y = prices(400, 0)
    frozen = (FrozenEstimator(clone(m).fit(*prices(400, 1))) for m in (BLEND, Holder()))
    assert_allclose(
        *(ConformalRegressor(m).fit(X, y).predict_interval(X) for m in frozen)
    )


@pytest.mark.parametrize("kind", [HidesStd, IgnoresOptions])
def test_a_subclass_that_hides_the_std_keeps_the_level(kind):
    model = ConformalRegressor(kind(**BLEND.get_params(deep=False)))
    share = share_covered(model.fit(*prices(1500, 0)), *prices(3000, 1))
    assert share == pytest.approx(0.9, abs=0.03)


def test_a_subclass_that_ranks_in_its_own_way_is_obeyed(linear):
    class ByFirstColumn(BlendedERMRegressor):
        def score_samples(self, X):
            return X[:, 0]

    model = ByFirstColumn(**BLEND.get_params(deep=False)).fit(*linear)
    said = (
        Abstainer(FrozenEstimator(model), coverage=0.5).fit(linear[0]).decide(linear[0])
    )
    assert_array_equal(said["confidence"], linear[0][:, 0])
