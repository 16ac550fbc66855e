import numpy as np
import pytest
from interval_level import interval_covers
from numpy.testing import assert_allclose
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import GammaRegressor, LogisticRegression, Ridge
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    PredefinedSplit,
    ShuffleSplit,
)

from werm import (
    BlendedERMRegressor,
    InverseVariance,
    KnownWeight,
    WeightedERMClassifier,
    WeightedERMRegressor,
)
from werm.dgp import NoisyMixture
from werm.experiments import compare, replicate
from werm.model_selection import VFoldSearchCV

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
    surest = np.ravel(np.argsort(X[:, 0].reshape(3, 80))[:, :20] + [[0], [80], [160]])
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
    def width(copies, groups=None):
        X, y = (part.repeat(copies, axis=0) for part in linear)
        model = WeightedERMRegressor(Ridge(0), KNOWN, weight_fit="same")
        table = compare(model, X, y, groups=groups, coverages=[1], random_state=0)
        return (table["ratio_high"] - table["ratio_low"]).item()

    assert width(9) == pytest.approx(width(1, np.arange(240)), rel=0.01)
    assert width(9) == width(9, np.arange(240).repeat(9))
    assert width(9, np.arange(9 * 240)) < width(9) / 2


def test_intervals_hold_their_level_at_each_coverage():
    """Few runs catch only a gross fault; the benchmark measures the level."""
    grid = {"slope": [2.0], "inner_folds": [2]}
    runs = replicate(interval_covers, 40, grid=grid, random_state=0)
    assert runs.groupby("coverage")["covered"].mean().min() >= 0.875


def test_interval_is_the_widened_normal_one_for_fixed_models():
    rng = np.random.default_rng(0)
    X, y = rng.uniform(size=(4000, 1)), rng.normal(size=4000)

    class Fixed(DummyRegressor):
        def fit(self, X, y, sample_weight=None):
            return super().fit(X, np.full(len(y), 0 if sample_weight is None else 0.3))

    table = compare(WeightedERMRegressor(Fixed(), KNOWN), X, y, random_state=0).iloc[-1]
    influence = ((y - 0.3) ** 2 - table["ratio"] * y**2) / np.mean(y**2)
    width = 2 * 1.96 * 1.5**0.5 * influence.std() / 4000**0.5
    assert table["ratio_high"] - table["ratio_low"] == pytest.approx(width, rel=0.08)


def test_few_distinct_confidences_give_no_bias():
    """The quiet rows are exchangeable, so any share of them has the risk of all."""
    rng = np.random.default_rng(0)
    X = (rng.uniform(size=(2000, 1)) < 0.2) * 1.0
    y = rng.lognormal(size=2000) * (1 + 9 * X[:, 0])
    model = WeightedERMRegressor(Ridge(), cv=2)
    risks = compare(model, X, y, coverages=[0.1, 0.7], random_state=0)["erm_risk"]
    assert_allclose(risks, y[X[:, 0] == 0].var(), rtol=0.05)


def test_integer_weights_equal_repeated_rows(linear):
    X, y = linear
    counts, fold = np.arange(240) % 4, np.arange(240) // 80
    model = WeightedERMRegressor(Ridge(), KNOWN)
    spoiled = np.where(counts, y, 1e12)
    weighted = compare(
        model, X, spoiled, sample_weight=counts, cv=PredefinedSplit(fold)
    )
    X, y, fold = (part.repeat(counts, axis=0) for part in (X, y, fold))
    repeated = compare(model, X, y, cv=PredefinedSplit(fold))
    assert_allclose(weighted[COLUMNS[:4]], repeated[COLUMNS[:4]])


@pytest.mark.parametrize("search", [GridSearchCV, VFoldSearchCV])
def test_a_search_around_a_trainer_is_judged_by_its_winner(linear, search):
    model = WeightedERMRegressor(Ridge(), InverseVariance(GammaRegressor()), cv=2)
    tuned = search(model, {"estimator__alpha": [1e6, 1.0]}, cv=2)
    data = {"groups": np.arange(240) % 30, "sample_weight": 1 + linear[0][:, 1]}
    assert_allclose(
        *(
            compare(each, *linear, cv=2, random_state=0, **data)
            for each in (tuned, model)
        )
    )


def test_folds_too_small_to_rank_are_named(linear):
    with pytest.raises(ValueError, match="less than one row"):
        compare(WeightedERMRegressor(Ridge(), KNOWN), *linear, cv=30)


def test_bad_arguments(linear):
    model = WeightedERMRegressor(Ridge(), KNOWN)
    with pytest.raises(TypeError, match="needs a trainer"):
        compare(Ridge(), *linear)
    for arguments, message in [
        ({"coverages": [0]}, "coverage must lie"),
        ({"loss": "log_loss"}, "must be one of"),
        ({"cv": ShuffleSplit(random_state=0)}, "must partition"),
        ({"block": 0}, "block must be"),
        ({"block": 100, "cv": KFold()}, "too long"),
        ({"block": 5, "groups": np.arange(240) % 9}, "not by both"),
    ]:
        with pytest.raises(ValueError, match=message):
            compare(model, *linear, **arguments)
