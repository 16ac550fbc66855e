"""LightGBM, XGBoost and CatBoost stop on held-out rows, and get text as categories."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from catboost import CatBoostClassifier, CatBoostRegressor, Pool
from lightgbm import LGBMClassifier, LGBMRegressor
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import KFold, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier, XGBRegressor
from xgboost.callback import EarlyStopping

from werm import (
    BlendedERMRegressor,
    InverseScale,
    Margin,
    StackedERMRegressor,
    WeightedERMClassifier,
    WeightedERMRegressor,
)
from werm._fitting.cross_fit import cross_fit
from werm._fitting.first_step import check_sample
from werm.selective import ConformalRegressor
from werm.tables._types import Ordered

pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid feature names")

LONG = {"n_estimators": 400, "learning_rate": 0.2, "random_state": 0}
LIGHT = LONG | {"early_stopping_round": 5, "verbose": -1, "n_jobs": 1}
XG = LONG | {"early_stopping_rounds": 5, "max_depth": 2, "n_jobs": 1}
CAT = LONG | {"early_stopping_rounds": 5, "depth": 3, "thread_count": 1, "verbose": 0}
CAT |= {"allow_writing_files": False}
BOOSTERS = {
    "LightGBM": LGBMRegressor(**LIGHT),
    "XGBoost": XGBRegressor(**XG),
    "CatBoost": CatBoostRegressor(**CAT),
}
each_library = pytest.mark.parametrize("name", BOOSTERS)
FAST = {"cv": 3, "random_state": 0}


def by_hand(name, X, y, w, X_val, y_val, w_val):
    """Call each library as its own manual says."""
    more = {
        "LightGBM": {"eval_X": X_val, "eval_y": y_val, "eval_sample_weight": [w_val]},
        "XGBoost": {"eval_set": [(X_val, y_val)], "sample_weight_eval_set": [w_val]},
        "CatBoost": {"eval_set": Pool(X_val, y_val, weight=w_val)},
    }
    return clone(BOOSTERS[name]).fit(X, y, sample_weight=w, **more[name])


def n_trees(model):
    if isinstance(model, XGBRegressor):
        return model.get_booster().num_boosted_rounds()
    return model.n_iter_ if isinstance(model, LGBMRegressor) else model.tree_count_


@each_library
@pytest.mark.parametrize("piped", [False, True])
def test_each_fold_stops_on_its_own_weighted_rows(linear, name, piped):
    (X, y), folds = linear, list(KFold(3).split(linear[0]))
    w = (0.1 + X[:, 0]) ** -2
    learner = (
        make_pipeline(StandardScaler(), BOOSTERS[name]) if piped else BOOSTERS[name]
    )
    fit = cross_fit(learner, check_sample(X, y, w, target="numbers"), folds)
    unweighted = np.empty(len(y))
    for a, b in folds:
        Z = StandardScaler().fit(X[a]).transform(X) if piped else X
        model, other = (
            by_hand(name, Z[a], y[a], w[a], Z[b], y[b], each)
            for each in (w[b], w[b] ** 0)
        )
        assert_allclose(fit.predictions[b], model.predict(Z[b]), rtol=1e-6)
        unweighted[b] = other.predict(Z[b])
    assert not np.allclose(fit.predictions, unweighted)


@pytest.mark.parametrize(
    "booster",
    [
        *BOOSTERS.values(),
        LGBMRegressor(num_iterations=400, n_iter_no_change=5, verbose=-1, n_jobs=1),
        XGBRegressor(**LONG, n_jobs=1, callbacks=[EarlyStopping(rounds=5)]),
        CatBoostRegressor(eta=0.2, **{k: CAT[k] for k in CAT if "rate" not in k}),
        CatBoostRegressor(od_wait=5, **{k: CAT[k] for k in CAT if "early" not in k}),
    ],
)
@pytest.mark.filterwarnings("ignore:Found `num_iterations`")
@pytest.mark.parametrize("cv", [3, TimeSeriesSplit(2)])
def test_every_model_that_is_served_has_stopped(linear, booster, cv):
    model = WeightedERMRegressor(booster, cv=cv, random_state=0).fit(*linear)
    for served in model.estimator_, model.erm_estimator_:
        models = served.estimators_ if cv == 3 else [served]
        assert all(1 < n_trees(each) < 80 for each in models)


@pytest.mark.usefixtures("few_trees")
@each_library
@pytest.mark.parametrize("cv", [2, TimeSeriesSplit(2)])
def test_a_table_as_it_comes_in_every_regressor(messy, name, cv):
    (X, y), booster = messy, BOOSTERS[name]
    for model in [
        StackedERMRegressor([("own", booster)]),
        BlendedERMRegressor(make_pipeline("passthrough", booster)),
        WeightedERMRegressor(booster, InverseScale(booster)),
    ]:
        model.set_params(cv=cv, random_state=0).fit(X[:220], y[:220])
        assert model.score(X[220:], y[220:]) > 0.6  # without the text, near 0
        assert model.erm_estimator_.score(X[220:], y[220:]) > 0.6
        assert_allclose(*(model.predict(X.assign(text=v)) for v in ("east", None)))


@pytest.mark.parametrize(
    "booster", [LGBMClassifier(**LIGHT), XGBClassifier(**XG), CatBoostClassifier(**CAT)]
)
def test_classifiers_stop_and_take_text(messy, booster):
    X, y = messy[0], (messy[1] > 1.5).astype(int)
    model = WeightedERMClassifier(booster, Margin(booster), **FAST).fit(
        X[:220], y[:220]
    )
    assert model.score(X[220:], y[220:]) > 0.9
    assert_allclose(model.predict_proba(X).sum(axis=1), 1, rtol=1e-6)


@each_library
def test_text_is_categories_and_not_their_codes(name):
    rng = np.random.default_rng(0)
    level = rng.integers(12, size=900)
    X, y = pd.DataFrame({"town": [f"t{k:02}" for k in level]}), 1.0 * (level % 2)
    stump = clone(BOOSTERS[name]).set_params(n_estimators=1, learning_rate=1)
    for table in X, X.astype("category"), pl.from_pandas(X):
        model = WeightedERMRegressor(stump, weight_fit="same").fit(table, y)
        assert model.erm_estimator_.score(table, y) > 0.9


def test_a_wrapper_that_hides_the_booster_is_refused(linear):
    hidden = TransformedTargetRegressor(BOOSTERS["CatBoost"])
    with pytest.raises(TypeError, match=r"set to stop early.*TransformedTarget"):
        WeightedERMRegressor(hidden).fit(*linear)


def test_stopping_on_the_held_out_fold_leaves_the_level():
    rng, shares = np.random.default_rng(0), []
    for _ in range(10):
        X = rng.uniform(0, 1, (2400, 3))
        y = 3 * X[:, 1] + (0.2 + X[:, 0]) * rng.normal(size=2400)
        stack = StackedERMRegressor([("own", BOOSTERS["LightGBM"])], random_state=0)
        low, high = (
            ConformalRegressor(stack).fit(X[:400], y[:400]).predict_interval(X).T
        )
        shares.append(np.mean(((low <= y) & (y <= high))[400:]))
    assert 0.89 < np.mean(shares) < 0.935


@pytest.mark.usefixtures("few_trees")
@pytest.mark.parametrize(
    "booster", [LGBMClassifier(**LIGHT), CatBoostClassifier(**CAT)]
)
@pytest.mark.parametrize("names", [[1, 2], ["no", "yes"]])
def test_the_names_of_the_classes_do_not_change_the_stopping(linear, booster, names):
    X, y = linear[0], (linear[1] > np.median(linear[1])).astype(int)
    model = WeightedERMClassifier(booster, **FAST)
    assert_allclose(
        *(model.fit(X, each).predict_proba(X) for each in (y, np.take(names, y)))
    )


@each_library
def test_dates_without_text_and_lists_with_text(name):
    days = np.arange(120)
    dated = pl.DataFrame({"day": np.datetime64("2020-01-01") + days.astype("m8[D]")})
    listed = [[k % 7, "early" if k < 60 else "late"] for k in days]
    for X in dated, listed:
        model = WeightedERMRegressor(BOOSTERS[name], **FAST).fit(X, 1.0 * (days >= 60))
        assert model.score(X, days >= 60) > 0.8


@each_library
@pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")
def test_a_constant_y(linear, name):
    X, y, booster = linear[0], np.full(len(linear[1]), 3.0), BOOSTERS[name]
    for model in StackedERMRegressor([("own", booster)]), WeightedERMRegressor(booster):
        assert_allclose(model.set_params(**FAST).fit(X, y).predict(X), 3, rtol=1e-4)


@each_library
def test_times_are_exact_to_the_second(name):
    seconds = np.arange(200) % 20
    X = pd.DataFrame({"at": pd.Timestamp("2024-05-01") + pd.to_timedelta(seconds, "s")})
    X.loc[0, "at"] = pd.Timestamp("1990-01-01")
    model = WeightedERMRegressor(BOOSTERS[name], **FAST).fit(X, 1.0 * (seconds >= 10))
    assert model.score(X, seconds >= 10) > 0.95


@each_library
def test_a_category_column_and_the_same_rows_as_an_array(name):
    grade = np.random.default_rng(0).integers(1, 5, 300)
    X = pd.DataFrame({"grade": pd.Categorical(grade), "x": np.arange(300)})
    model = WeightedERMRegressor(BOOSTERS[name], **FAST).fit(X, 3.0 * grade)
    assert_allclose(model.predict(X.to_numpy(float)), model.predict(X))


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("LightGBM", {"categorical_feature": [0]}),
        ("LightGBM", {"cat_column": "name:shop"}),
        ("XGBoost", {"feature_types": ["c", "q"], "enable_categorical": True}),
        ("CatBoost", {"cat_features": ("shop",)}),
    ],
)
def test_columns_that_the_user_named_stay_categories_beside_dates(name, setting):
    shop = np.random.default_rng(0).integers(12, size=900)
    days = pd.date_range("2020-01-01", periods=900).strftime("%d/%m/%Y")
    X = pd.DataFrame({"shop": shop, "day": days})
    stump = clone(BOOSTERS[name]).set_params(n_estimators=1, learning_rate=1, **setting)
    model = WeightedERMRegressor(stump, weight_fit="same").fit(X, shop % 2)
    assert model.erm_estimator_.score(X, shop % 2) > 0.9


@each_library
def test_no_fold_reads_the_text_again(name, monkeypatch):
    parsed = []
    parse = Ordered.parse
    monkeypatch.setattr(Ordered, "parse", lambda *a: parsed.append(a) or parse(*a))
    X = pd.DataFrame({"size": [f"{k}.5" for k in range(200)]})
    booster = BOOSTERS[name]
    BlendedERMRegressor(booster, InverseScale(booster), **FAST).fit(X, range(200))
    assert len(parsed) == 1


def test_a_sparse_matrix_reaches_a_booster(linear):
    X, y = linear
    booster = BOOSTERS["LightGBM"]
    model = WeightedERMRegressor(booster, InverseScale(booster), **FAST)
    X = sparse.csr_matrix(X)
    assert model.fit(X, y).score(X, y) > 0.4
