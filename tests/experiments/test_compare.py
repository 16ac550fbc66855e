import numpy as np
import pytest
from benchmarks.interval_level import interval_covers
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, TimeSeriesSplit

from werm import (
    BlendedERMRegressor,
    KnownWeight,
    WeightedERMClassifier,
    WeightedERMRegressor,
)
from werm.dgp import NoisyMixture
from werm.experiments import compare, replicate

KNOWN = KnownWeight(lambda X: 1 / (0.1 + X[:, 0]) ** 2)
COLUMNS = ["coverage", "erm_risk", "weighted_risk", "ratio", "ratio_low", "ratio_high"]


@pytest.mark.parametrize("trainer", [WeightedERMRegressor, BlendedERMRegressor])
def test_risks_match_a_loop_by_hand(linear, trainer):
    X, y = linear
    model, losses = trainer(Ridge(), KNOWN, random_state=0), np.empty((2, 240))
    table = compare(
        model, X, y, coverages=[0.25, 1], cv=KFold(3), loss="absolute_error"
    )
    for train, test in KFold(3).split(X):
        fits = Ridge().fit(X[train], y[train]), model.fit(X[train], y[train])
        losses[:, test] = [abs(fit.predict(X[test]) - y[test]) for fit in fits]
    surest = np.argsort(X[:, 0])[:60]
    assert table.columns.tolist() == COLUMNS
    assert_allclose(table[COLUMNS[1:3]], [losses[:, surest].mean(1), losses.mean(1)])
    assert_allclose(table["ratio"], table["weighted_risk"] / table["erm_risk"])


def test_classification_with_no_errors_on_the_surest_rows():
    process = NoisyMixture()
    model = WeightedERMClassifier(LogisticRegression(), KnownWeight(process.weight))
    table = compare(model, *process.sample(3000, 0), random_state=0)
    assert table.notna().all(axis=None)
    assert table.loc[0, COLUMNS[1:]].tolist() == [0, 0, 1, 1, 1]
    assert table.loc[3, "ratio_high"] < 0.1


def test_copies_within_a_group_do_not_narrow_the_interval(linear):
    def width(copies, grouped):
        X, y = (part.repeat(copies, axis=0) for part in linear)
        groups = np.arange(240).repeat(copies) if grouped else None
        model = WeightedERMRegressor(Ridge(0), KNOWN, weight_fit="same")
        table = compare(model, X, y, groups=groups, coverages=[1], random_state=0)
        return (table["ratio_high"] - table["ratio_low"]).item()

    assert width(9, True) == pytest.approx(width(1, True), rel=0.01)
    assert width(9, False) < width(9, True) / 2


@pytest.mark.parametrize("slope", [0.0, 2.0])
def test_intervals_hold_their_level(slope):
    runs = replicate(interval_covers, 60, grid={"slope": [slope]}, random_state=0)
    assert runs["covered"].mean() >= 0.9


def test_bad_arguments(linear):
    model = WeightedERMRegressor(Ridge(), KNOWN)
    with pytest.raises(TypeError, match="needs a trainer"):
        compare(Ridge(), *linear)
    for arguments, message in [
        ({"coverages": [0]}, "coverage must lie"),
        ({"loss": "log_loss"}, "must be one of"),
        ({"cv": TimeSeriesSplit()}, "must partition"),
    ]:
        with pytest.raises(ValueError, match=message):
            compare(model, *linear, **arguments)
