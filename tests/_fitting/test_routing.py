"""Weights reach the learner inside any wrapper, or the fit is refused."""

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose
from packaging.version import Version
from sklearn import config_context
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingRegressor,
    VotingClassifier,
    VotingRegressor,
)
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    GroupKFold,
    TunedThresholdClassifierCV,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from werm import (
    BlendedERMRegressor,
    InverseVariance,
    KnownWeight,
    Margin,
    WeightedERMClassifier,
    WeightedERMRegressor,
)
from werm.model_selection import VFoldSearchCV

KNOWN = KnownWeight(lambda X: 1 / (0.1 + X[:, 0]) ** 2)


def scaled(learner):
    return make_pipeline(StandardScaler(), learner)


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "learner",
    [
        scaled(Ridge()),
        make_pipeline("passthrough", scaled(Ridge())),
        TransformedTargetRegressor(scaled(Ridge())),
        scaled(TransformedTargetRegressor(Ridge())),
        scaled(VotingRegressor([("a", Ridge()), ("b", Ridge())])),
        scaled(GridSearchCV(Ridge(), {"alpha": [1.0]})),
        GridSearchCV(scaled(Ridge()), {"ridge__alpha": [1.0]}),
        VFoldSearchCV(scaled(Ridge()), {"ridge__alpha": [1.0]}),
    ],
)
def test_wrapped_ridge_equals_the_fit_by_hand(linear, learner, routing):
    X, y = linear
    with config_context(enable_metadata_routing=routing):
        model = WeightedERMRegressor(learner, KNOWN, clip=None).fit(X, y)
        prediction = model.predict(X)
    Z, weights = StandardScaler().fit_transform(X), KNOWN.predict(X)
    assert_allclose(prediction, Ridge().fit(Z, y, weights / weights.mean()).predict(Z))


@pytest.mark.parametrize("trainer", [WeightedERMRegressor, BlendedERMRegressor])
@pytest.mark.parametrize(
    "wrap",
    [
        clone,
        scaled,
        TransformedTargetRegressor,
        lambda knn: VotingRegressor([("a", Ridge()), ("b", knn)]),
        lambda knn: GridSearchCV(knn, {"n_neighbors": [3]}),
        lambda knn: VFoldSearchCV(knn, {"n_neighbors": [3]}),
    ],
)
def test_learner_without_weights_is_named_before_any_fit(
    linear, trainer, wrap, monkeypatch
):
    monkeypatch.setattr(KNeighborsRegressor, "fit", lambda self, X, y: pytest.fail())
    with pytest.raises(TypeError, match="KNeighborsRegressor does not accept"):
        trainer(wrap(KNeighborsRegressor())).fit(*linear)


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (LinearDiscriminantAnalysis(), "LinearDiscriminantAnalysis"),
        (CalibratedClassifierCV(LinearDiscriminantAnalysis()), "LinearDiscriminant"),
        (OneVsRestClassifier(LinearDiscriminantAnalysis()), "LinearDiscriminant"),
        (CalibratedClassifierCV(scaled(AdaBoostClassifier())), "Pipeline outside"),
    ],
)
def test_classifier_that_would_drop_weights_is_refused(linear, learner, message):
    X, y = linear
    with pytest.raises(TypeError, match=message):
        WeightedERMClassifier(learner).fit(X, y > 0)


def test_wrapper_that_needs_routing_works_with_it(linear):
    X, y = linear[0], linear[1] > 0
    with config_context(enable_metadata_routing=True):
        inner = LogisticRegression().set_fit_request(sample_weight=True)
        model = WeightedERMClassifier(OneVsRestClassifier(inner), KNOWN).fit(X, y)
    by_hand = LogisticRegression().fit(X, y, model.sample_weight_)
    assert_allclose(model.predict_proba(X), by_hand.predict_proba(X))


@pytest.mark.skipif(
    Version(sklearn.__version__) < Version("1.8"),
    reason="Until then, bagging refuses weights that its learner cannot take.",
)
def test_bagging_resamples_for_a_learner_without_weights(linear):
    X, y = linear
    learner = BaggingRegressor(KNeighborsRegressor())
    model = WeightedERMRegressor(learner, KNOWN, weight_fit="same", random_state=0)
    assert np.ptp(model.fit(X, y).predict(X) - model.erm_estimator_.predict(X)) > 0.1


def test_frozen_learner_is_refused_but_frozen_weight_model_is_used(linear):
    X, y = linear
    with pytest.raises(TypeError, match="FrozenEstimator"):
        WeightedERMRegressor(FrozenEstimator(Ridge().fit(X, y))).fit(X, y)
    earlier = InverseVariance().fit(X[:100], y[:100])
    model = WeightedERMRegressor(Ridge(), FrozenEstimator(earlier), weight_fit="same")
    model.fit(X[100:], y[100:])
    assert_allclose(model.score_samples(X[100:]), earlier.predict(X[100:]))


@pytest.mark.parametrize(
    "wrap",
    [
        OneVsRestClassifier,
        FixedThresholdClassifier,
        lambda learner: OneVsRestClassifier(make_pipeline("passthrough", learner)),
        lambda learner: TunedThresholdClassifierCV(learner, cv=2),
        lambda learner: VotingClassifier(
            [("only", make_pipeline("passthrough", learner))], voting="soft"
        ),
    ],
)
def test_wrappers_that_need_routing_get_it_without_set_up(linear, wrap):
    X, y = linear[0], linear[1] > 0
    learner = scaled(wrap(LogisticRegression()))
    model = WeightedERMClassifier(learner, KNOWN).fit(X, y)
    Z = StandardScaler().fit_transform(X)
    by_hand = LogisticRegression().fit(Z, y, model.sample_weight_)
    assert_allclose(model.predict_proba(X), by_hand.predict_proba(Z))
    margin = Margin(learner).fit(X, y, model.sample_weight_).predict(X)
    assert_allclose(margin, np.ptp(by_hand.predict_proba(Z), axis=1))


def weighted_error(model, X, y, sample_weight=None):
    return -np.average(np.abs(model.predict(X) - y), weights=sample_weight)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"scoring": "neg_mean_squared_error"},
        {"scoring": weighted_error},
        {"scoring": ["r2", "neg_mean_absolute_error"], "refit": "r2"},
    ],
)
def test_a_search_around_a_pipeline_scores_with_the_weights(linear, settings):
    X, y = linear
    pipeline = make_pipeline(StandardScaler(with_mean=False, with_std=False), Ridge())
    search = GridSearchCV(pipeline, {"ridge": [Ridge(1), Ridge(9)]}, **settings)
    model = WeightedERMRegressor(search, KNOWN).fit(X, y)
    plain = GridSearchCV(Ridge(), {"alpha": [1, 9]}, **settings)
    plain.fit(X, y, sample_weight=model.sample_weight_)
    for key in [key for key in plain.cv_results_ if key.startswith("mean_test")]:
        assert_allclose(model.estimator_.cv_results_[key], plain.cv_results_[key])


def test_a_scorer_that_would_drop_the_weights_is_refused(linear):
    search = GridSearchCV(
        scaled(Ridge()), {"ridge__alpha": [1]}, scoring=lambda m, X, y: 0
    )
    with pytest.raises(TypeError, match="does not accept sample_weight"):
        WeightedERMRegressor(search, KNOWN).fit(*linear)


TREE, DEPTHS = DecisionTreeRegressor(random_state=0), [1, 30]
SEARCHES = {
    "ours": lambda: VFoldSearchCV(TREE, {"max_depth": DEPTHS}, cv=2),
    "theirs": lambda: GridSearchCV(TREE, {"max_depth": DEPTHS}, cv=2),
    "with a splitter": lambda: GridSearchCV(
        TREE, {"max_depth": DEPTHS}, cv=GroupKFold(2)
    ),
    "around a pipeline": lambda: GridSearchCV(
        scaled(TREE), {"decisiontreeregressor__max_depth": DEPTHS}, cv=2
    ),
}


@pytest.mark.parametrize("name", SEARCHES)
@pytest.mark.parametrize(
    ("wrap", "unwrap"),
    [
        (clone, lambda fit: fit),
        (scaled, lambda fit: fit[-1]),
        (TransformedTargetRegressor, lambda fit: fit.regressor_),
        (lambda s: VotingRegressor([("only", s)]), lambda fit: fit.estimators_[0]),
    ],
)
def test_groups_reach_a_search_anywhere(name, wrap, unwrap):
    """A deep tree wins only by recognising groups that it has seen."""
    rng, groups = np.random.default_rng(0), np.arange(400) % 100
    X, y = rng.normal(size=(100, 3))[groups], rng.normal(size=100)[groups]
    y = y + 1e-3 * rng.normal(size=400)  # or they would be copies, and need no groups
    search = wrap(SEARCHES[name]())
    model = WeightedERMRegressor(search, InverseVariance(search), cv=2, random_state=0)
    model.fit(X, y, groups=groups)
    for fit in (model.erm_estimator_, model.estimator_, model.weight_model_.estimator_):
        assert unwrap(fit).best_index_ == 0
    if name != "with a splitter":
        assert unwrap(search.fit(X, y)).best_index_ == 1
