"""Learners from other libraries, and ones with unusual habits."""

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor
from lightgbm import LGBMClassifier, LGBMRegressor
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import GammaRegressor, LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier, XGBRegressor

from werm import (
    BlendedERMRegressor,
    InverseVariance,
    KnownWeight,
    Margin,
    WeightedERMClassifier,
    WeightedERMRegressor,
)
from werm.experiments import compare
from werm.model_selection import VFoldSearchCV

pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid feature names")

CAT = {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
FEW = {"n_estimators": 5, "random_state": 0}
LIGHT, XG = {"verbose": -1, "n_jobs": 1, **FEW}, {"n_jobs": 1, **FEW}
FAST = {"cv": 2, "random_state": 0}


@pytest.mark.parametrize(
    "learner",
    [CatBoostRegressor(**CAT, **FEW), LGBMRegressor(**LIGHT), XGBRegressor(**XG)],
    ids=["CatBoost", "LightGBM", "XGBoost"],
)
def test_boosting_libraries_as_regressors(linear, learner):
    X, y = linear
    model = BlendedERMRegressor(learner, InverseVariance(learner), **FAST).fit(X, y)
    by_hand = clone(learner).fit(X, y, sample_weight=model.sample_weight_).predict(X)
    assert_allclose(model.estimator_.predict(X), by_hand)
    assert not np.allclose(model.erm_estimator_.predict(X), by_hand)
    assert np.isfinite(compare(model, X, y, cv=2)["ratio"]).all()
    search = VFoldSearchCV(learner, {"n_estimators": [1, 9]}, cv=2).fit(X, y)
    assert search.best_params_ == {"n_estimators": 9}


@pytest.mark.parametrize(
    "learner",
    [CatBoostClassifier(**CAT, **FEW), LGBMClassifier(**LIGHT), XGBClassifier(**XG)],
    ids=["CatBoost", "LightGBM", "XGBoost"],
)
def test_boosting_libraries_as_classifiers(linear, learner):
    X, y = linear[0], np.digitize(linear[1], [-0.7, 0.2])
    model = WeightedERMClassifier(learner, Margin(learner), **FAST).fit(X, y)
    by_hand = clone(learner).fit(X, y, sample_weight=model.sample_weight_)
    assert_allclose(model.predict_proba(X), by_hand.predict_proba(X))
    assert_array_equal(model.predict(X), by_hand.predict(X).ravel())


def test_a_learner_that_cannot_be_cloned_says_what_to_do(linear):
    X = pd.DataFrame({"x": linear[0][:, 0], "side": ["left", "right"] * 120})
    listed = CatBoostRegressor(cat_features=["side"], **CAT, **FEW)
    with pytest.raises(TypeError, match=r"estimator is fitted many times.*as a tuple"):
        WeightedERMRegressor(listed).fit(X, linear[1])
    with pytest.raises(TypeError, match=r"weight_model is fitted many times"):
        WeightedERMRegressor(None, InverseVariance(listed)).fit(X, linear[1])
    mended = CatBoostRegressor(cat_features=("side",), **CAT, **FEW)
    assert WeightedERMRegressor(mended, **FAST).fit(X, linear[1]).predict(X).std() > 0


@pytest.mark.filterwarnings("ignore:The least populated class")
def test_a_fold_that_lacks_a_class_is_named(linear):
    X, y = linear[0], np.append(1, 2 * (linear[1][1:] > 0))
    model = WeightedERMClassifier(LogisticRegression(), Margin(XGBClassifier(**XG)))
    with pytest.raises(ValueError, match=r"lacks the class \[1\].*Merge or drop"):
        model.fit(X, y)


class Plain:
    """Weighted least squares through the origin, with no base class and no tags."""

    def get_params(self, deep=True):
        return {}

    def fit(self, X, y, sample_weight=None):
        self.ridge = Ridge(0, fit_intercept=False).fit(X, y, sample_weight)

    def predict(self, X):
        return self.ridge.predict(X)[:, np.newaxis]


@pytest.mark.parametrize("trainer", [WeightedERMRegressor, BlendedERMRegressor])
def test_any_base_class_and_a_column_of_predictions(linear, trainer):
    usual, plain = (
        trainer(learner, **FAST).fit(*linear).predict(linear[0])
        for learner in (Ridge(0, fit_intercept=False), Plain())
    )
    assert_array_equal(plain, usual, strict=True)


@pytest.mark.parametrize("frame", [np.array, pd.DataFrame])
@pytest.mark.parametrize("weight_fit", ["cross", "same", "split"])
def test_learners_that_work_in_place(linear, frame, weight_fit):
    X, y = frame(10 * linear[0] + 50), linear[1]

    def outputs(copy):
        learner, variance = (
            make_pipeline(StandardScaler(copy=copy), last)
            for last in (Ridge(copy_X=copy), GammaRegressor())
        )
        model = WeightedERMRegressor(
            learner, InverseVariance(variance), weight_fit=weight_fit, **FAST
        )
        verdict = compare(model, X, y, **FAST)["ratio"]
        return [*model.fit(X, y).predict(X), *model.score_samples(X), *verdict]

    assert_allclose(outputs(copy=False), outputs(copy=True))
    assert_array_equal(X, 10 * linear[0] + 50)


@pytest.mark.parametrize(
    ("weight_fit", "n_fits"), [("cross", 12), ("same", 2), ("split", 2)]
)
def test_known_weights_take_one_round(linear, weight_fit, n_fits, monkeypatch):
    fits, fit = [], Ridge.fit
    monkeypatch.setattr(Ridge, "fit", lambda *a, **k: fits.append(fit(*a, **k)))
    known = KnownWeight(lambda X: 1 + X[:, 0])
    WeightedERMRegressor(Ridge(), known, weight_fit=weight_fit, n_iter=3).fit(*linear)
    assert len(fits) == n_fits
