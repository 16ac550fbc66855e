"""A report before the labels arrive, a gate's advice, and a classifier's confidence."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from werm import Margin, WeightedERMClassifier, WeightedERMRegressor, WermWarning
from werm.experiments import compare
from werm.selective import Abstainer, selective_risk, tolerance_loss


def gate_for(X, y):
    model = Ridge() if y.dtype == float else LogisticRegression()
    frozen = FrozenEstimator(model.fit(X, y))
    return Abstainer(frozen, coverage=0.5, confidence=lambda X: -X[:, 0]).fit(X)


@pytest.mark.parametrize("nothing", [None, [np.nan] * 240])
def test_with_no_labels_it_gives_the_coverage(linear, nothing):
    X, y = linear
    table = gate_for(X, y).report(X, nothing, by=X[:, 0] < np.median(X[:, 0]))
    assert table["coverage"].tolist() == [0, 1, 0.5]
    assert table["labelled"].tolist() == [0, 0, 0]
    assert table.filter(like="risk").isna().all(axis=None)


@pytest.mark.parametrize("dtype", [float, "Int64", "boolean", "string", "category"])
def test_with_some_labels_the_risk_is_that_of_those_rows(linear, dtype):
    X, y = linear
    labels = {"Int64": 1 * (y > 0), "boolean": y > 0, float: y}
    y = labels.get(dtype, np.where(y > 0, "up", "down"))
    gate, groups, known = gate_for(X, y), np.arange(240) // 2, np.arange(240) < 150
    table = gate.report(X, pd.Series(y).astype(dtype).where(known), groups=groups)
    alone = gate.report(X[known], y[known], groups=groups[known])
    assert_frame_equal(table.filter(like="risk"), alone.filter(like="risk"))
    assert table.loc["all", ["n", "labelled", "coverage"]].tolist() == [240, 150, 0.5]


def test_a_regressors_report_is_of_squared_error_by_default(linear):
    X, y = linear
    gate = gate_for(X, y)
    squares = (gate.predict(X) - y)[gate.accept(X)] ** 2
    assert_allclose(gate.report(X, y)["risk"], squares.mean())


def test_the_relative_confidence_is_advised_only_where_it_helps():
    rng = np.random.default_rng(0)
    X = rng.uniform(1, 30, (1200, 1))
    y = 2 + X[:, 0] + 0.1 * np.sqrt(X[:, 0]) * rng.normal(size=1200)
    on_log = TransformedTargetRegressor(
        WeightedERMRegressor(cv=2, random_state=0), func=np.log, inverse_func=np.exp
    )
    for model, helps in [(on_log.regressor, True), (on_log, False)]:
        frozen = FrozenEstimator(model.fit(X[:600], y[:600]))
        gate = Abstainer(frozen, max_risk=0.01, loss=tolerance_loss(relative=0.04))
        with pytest.warns(WermWarning, match="accepts nothing") as caught:
            gate.fit(X[600:], y[600:])
        assert ("confidence='relative'" in str(caught[0].message)) == helps


def rings():
    """A tree sees the ring, and a line cannot."""
    X = np.random.default_rng(0).normal(size=(600, 2))
    return X, np.where(np.hypot(*X.T) < 1, "in", "out")


@pytest.mark.parametrize("piped", [False, True])
def test_a_classifier_has_no_confidence_if_its_margin_is_for_another_class(piped):
    X, y = rings()
    margin = Margin(DecisionTreeClassifier())
    margin = make_pipeline(StandardScaler(), margin) if piped else margin
    model = WeightedERMClassifier(LogisticRegression(), margin, random_state=0).fit(
        X, y
    )
    assert model.score(X, y) < 0.8
    assert_array_equal(model.score_samples(X).round(12), model.predict(X) == y)


def test_compare_ranks_a_classifiers_rows_without_regard_to_either_answer():
    X, y = rings()
    model = WeightedERMClassifier(
        LogisticRegression(),
        Margin(DecisionTreeClassifier(max_depth=4)),
        random_state=0,
    )
    train, test = np.split(np.arange(600), 2)
    table = compare(model, X, y, cv=[(train, test)], coverages=[0.3])
    model.fit(X[train], y[train])
    weights = model.weight_model_.predict(X[test])
    wrong = model.predict(X[test]) != y[test]
    assert_allclose(table["weighted_risk"], selective_risk(wrong, weights, 0.3))
