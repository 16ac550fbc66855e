import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, cross_val_predict

from werm._fitting.cross_fit import cross_fit
from werm._fitting.estimators import probabilities
from werm._fitting.first_step import check_sample
from werm.learners import BoostedRegressor


def test_predictions_models_and_held_out_rows(linear):
    X, y = linear
    weights, folds = 1 + X[:, 0], list(KFold(4, shuffle=True, random_state=0).split(X))
    sample = check_sample(X, y, weights, target="numbers")
    fit = cross_fit(Ridge(), sample, folds[:3], keep_models=True)
    params = {"sample_weight": weights}
    expected = cross_val_predict(Ridge(), X, y, cv=folds, params=params)
    assert_array_equal(np.flatnonzero(~fit.held_out), folds[3][1])
    assert_allclose(fit.predictions[fit.held_out], expected[fit.held_out])
    for model, (_, test) in zip(fit.models, folds[:3], strict=True):
        assert_allclose(model.predict(X[test]), expected[test])
    assert cross_fit(Ridge(), sample, folds).models == []
    (refit,) = cross_fit(Ridge(), sample, folds, refit=True).models
    assert_allclose(refit.coef_, Ridge().fit(X, y, weights).coef_)


@pytest.mark.filterwarnings("ignore:Number of classes in training fold")
def test_probabilities_line_up_when_a_fold_lacks_a_class(linear):
    X, y = linear[0], np.where(linear[1] > 0, "a", "c")
    y[0], folds = "b", list(KFold(3).split(X))
    sample, learner = check_sample(X, y, target="labels"), LogisticRegression()

    def chances(model, rows):
        return probabilities(model, rows.X, rows.classes)

    assert_allclose(
        cross_fit(learner, sample, folds, chances).predictions,
        cross_val_predict(learner, X, y, cv=folds, method="predict_proba"),
    )


def test_a_fold_of_a_read_table_is_not_held_while_it_is_fitted():
    rng = np.random.default_rng(0)
    X, y = rng.random((20_000, 20)), rng.normal(size=20_000)
    sample = check_sample(X, y, target="numbers")
    folds, booster = list(KFold(5).split(X))[:2], BoostedRegressor(max_iter=1)
    tracemalloc.start()
    cross_fit(booster, sample, folds)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3.5 * X.nbytes  # with a copy of each fold it is over 4
