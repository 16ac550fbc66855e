import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.linear_model import GammaRegressor, LogisticRegression, Ridge
from sklearn.metrics import get_scorer, log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from werm import (
    InverseVariance,
    KnownWeight,
    WeightedERMClassifier,
    WeightedERMRegressor,
)
from werm.selective import make_selective_scorer, selective_risk


def test_tunes_through_a_pipeline(linear):
    X, y = linear
    trainer = WeightedERMRegressor(
        Ridge(), InverseVariance(GammaRegressor()), random_state=0
    )
    pipeline = Pipeline([("scale", StandardScaler()), ("model", trainer)])
    scorer = pickle.loads(pickle.dumps(make_selective_scorer("squared_error", 0.25)))
    grid = {"model__estimator__alpha": [1e5, 1.0]}
    search = GridSearchCV(pipeline, grid, scoring=scorer, cv=2).fit(X, y)
    assert search.best_index_ == 1
    surest = np.argsort(-search.score_samples(X))[:60]
    assert_allclose(search.score(X, y), -np.mean((search.predict(X) - y)[surest] ** 2))


def test_classification_losses_match_sklearn(linear):
    X, y = linear[0], np.array(["b", "c", "a"])[np.digitize(linear[1], [-0.7, 0.2])]
    model = WeightedERMClassifier(LogisticRegression(), weight_fit="same").fit(X, y)
    assert_allclose(
        make_selective_scorer("zero_one", 1)(model, X, y), model.score(X, y) - 1
    )
    assert_allclose(
        make_selective_scorer("log_loss", 1)(model, X, y),
        -log_loss(y, model.predict_proba(X)),
    )


def test_bad_arguments_fail_at_once():
    with pytest.raises(ValueError, match="must be one of"):
        make_selective_scorer("r2", 0.5)
    with pytest.raises(ValueError, match="coverage must be"):
        make_selective_scorer("zero_one", 0)


@pytest.mark.parametrize(
    ("routing", "several"), [(False, False), (True, False), (True, True)]
)
def test_a_search_gives_it_the_weights(linear, routing, several):
    X, y = linear
    weights, (train, test) = 1 + 9 * X[:, 1], np.split(np.arange(240), 2)
    model = WeightedERMRegressor(Ridge(), KnownWeight(lambda X: 2 - X[:, 0]))
    scorer, other = make_selective_scorer("squared_error", 0.5), get_scorer("r2")
    model.fit(X[train], y[train], weights[train])
    losses = (model.predict(X[test]) - y[test]) ** 2
    risk = selective_risk(losses, -X[test, 0], 0.5, sample_weight=weights[test])
    with config_context(enable_metadata_routing=routing):
        if routing:
            model.set_fit_request(sample_weight=True)
            scorer.set_score_request(sample_weight=True)
            other.set_score_request(sample_weight=True)
        scoring = {"score": scorer, "other": other} if several else scorer
        search = GridSearchCV(
            model, {"clip": [10]}, scoring=scoring, cv=[(train, test)], refit=False
        ).fit(X, y, sample_weight=weights)
    assert_allclose(search.cv_results_["mean_test_score"], -risk)


@pytest.mark.usefixtures("few_trees")
@pytest.mark.parametrize("loss", ["zero_one", "log_loss"])
def test_labels_of_another_type_are_refused(linear, loss):
    X, y = linear[0], (linear[1] > 0).astype(int)
    for then, now in [(y, y.astype(str)), (y.astype(str), y)]:
        model = WeightedERMClassifier(LogisticRegression(), cv=2).fit(X, then)
        with pytest.raises(ValueError, match="y holds labels such as"):
            make_selective_scorer(loss, 0.5)(model, X, now)
        with pytest.raises(ValueError, match="y holds labels such as"):
            model.weight_model_.score(X, now)
