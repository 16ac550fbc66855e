import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import GammaRegressor, LogisticRegression, Ridge
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from werm import InverseVariance, WeightedERMClassifier, WeightedERMRegressor
from werm.selective import make_selective_scorer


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
