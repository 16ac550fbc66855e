import pickle
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from werm import WeightedERMClassifier, WeightedERMRegressor
from werm.dgp import NoisyMixture
from werm.selective import Abstainer, tolerance_loss


class PredictsZero(BaseEstimator):
    """Its confidence is the feature, so tests can set the risk at each confidence."""

    def fit(self, X=None, y=None):
        self.fitted_ = True
        return self

    def predict(self, X):
        return np.zeros(len(X))

    def score_samples(self, X):
        return X[:, 0]


MODEL = FrozenEstimator(PredictsZero().fit())


def test_coverage_target():
    X = np.arange(100.0)[:, np.newaxis]
    assert_array_equal(Abstainer(MODEL, coverage=0.07).fit(X).accept(X), X[:, 0] >= 93)
    assert Abstainer(MODEL, coverage=0.07).fit(X // 10).coverage_ == 0.1
    assert Abstainer(MODEL, coverage=1.0).fit(X).accept(X - 5).all()


SHAPES = {
    "falling": lambda u: 0.6 * (1 - u),
    "flat just above the target": lambda u: 0.201 + 0 * u,
    "worst on the surest rows": lambda u: np.where(u > 0.8, 0.5, 0.13),
    "in waves": lambda u: 0.205 - 0.2 * np.sin(40 * (1 - u)),
    "clean, then a cliff": lambda u: np.where(u > 0.5, 0.02, 0.9),
}


@pytest.mark.filterwarnings("ignore:Abstainer accepts nothing")
@pytest.mark.parametrize(
    ("loss", "n_levels", "shape"),
    [
        *(("zero_one", n_levels, shape) for n_levels in (4, 1000) for shape in SHAPES),
        # Another loss changes only the p-value, and not the order of the tests.
        ("absolute_error", 4, "flat just above the target"),
        ("absolute_error", 1000, "falling"),
    ],
)
def test_risk_is_exceeded_at_most_delta_of_the_time(loss, n_levels, shape):
    rng, levels = np.random.default_rng(0), np.arange(n_levels)
    risk = SHAPES[shape](np.linspace(0, 1, n_levels))
    exceeded, coverage = [], []
    for _ in range(200):
        x = rng.choice(levels, 600)
        y = rng.random(600) < risk[x]
        gate = Abstainer(MODEL, max_risk=0.2, loss=loss, delta=0.1).fit(x[:, None], y)
        accepted = gate.accept(levels[:, None])
        exceeded.append(accepted.any() and risk[accepted].mean() > 0.2)
        coverage.append(accepted.mean())
    assert np.mean(exceeded) <= 0.1
    # Refusing everything would pass the line above. The best coverage is about 0.7.
    assert shape != "falling" or np.mean(coverage) > 0.35


def test_fixed_sequences_give_up_little_coverage():
    rng, shares = np.random.default_rng(0), []
    for _ in range(200):
        u = rng.random(1000)
        gate = Abstainer(MODEL, max_risk=0.1, delta=0.1)
        shares.append(-gate.fit(-u[:, None], rng.random(1000) < 0.4 * u**2).threshold_)
    # The risk of accepting u < t is 0.4 t² / 3.
    assert np.mean(np.array(shares) > 0.75**0.5) <= 0.1
    assert np.mean(shares) >= 0.75


def test_decision_matches_the_exact_binomial_test():
    X = np.zeros((400, 1))
    # Of 20 starts, those of 20 and 40 rows can never pass. The last gets the others'.
    level = 0.05 * 17 / 18
    most = max(
        k for k in range(40) if stats.binomtest(k, 400, 0.1, "less").pvalue <= level
    )
    gate = Abstainer(MODEL, max_risk=0.1)
    assert gate.fit(X, np.arange(400) < most).coverage_ == 1
    with pytest.warns(UserWarning, match="no threshold passed"):
        assert gate.fit(X, np.arange(400) <= most).coverage_ == 0


def test_a_users_own_0_1_loss_gets_exact_intervals():
    X = np.arange(100.0)[:, np.newaxis]
    gate = Abstainer(MODEL, coverage=0.3, loss=lambda y, p: 1.0 * (y - p > 4)).fit(X)
    exact = stats.binomtest(0, 30).proportion_ci()
    assert_allclose(gate.report(X, np.zeros(100)).loc["all"][3:], exact)


@pytest.mark.parametrize("loss", ["zero_one", "squared_error"])
def test_small_calibration_set_says_how_many_rows_it_needs(loss):
    gate, X = Abstainer(MODEL, max_risk=0.05, loss=loss), np.arange(59.0)[:, None]
    with pytest.warns(UserWarning, match="at least 59 calibration rows"):
        assert not gate.fit(X[:58], np.zeros(58)).accept(1e300 * X).any()
    assert gate.fit(X, np.zeros(59)).accept(X).all()


def test_works_through_a_pipeline_and_in_a_search():
    process = NoisyMixture()
    trainer = WeightedERMClassifier(LogisticRegression(), weight_fit="same")
    model = make_pipeline(StandardScaler(), trainer).fit(*process.sample(3000, 0))
    X, y = process.sample(3000, 1)
    gate = Abstainer(FrozenEstimator(model), max_risk=0.1)

    def share_accepted(gate, X, y):
        return gate.accept(X).mean()

    search = GridSearchCV(
        gate, {"max_risk": [0.05, 0.15]}, scoring=share_accepted, cv=2
    )
    assert search.fit(X, y).best_params_ == {"max_risk": 0.15}
    assert_array_equal(clone(gate).fit(X, y).predict(X), model.predict(X))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({}, "exactly one"),
        ({"coverage": 0.5, "max_risk": 0.1}, "exactly one"),
        ({"coverage": 0}, "coverage must be"),
        ({"max_risk": 1.5}, "max_risk must be"),
        ({"max_risk": 0.1, "delta": 0}, "delta must be"),
        ({"max_risk": 0.1, "loss": "squared_error"}, r"losses in \[0, loss_bound=1\]"),
    ],
)
def test_bad_settings(linear, params, message):
    with pytest.raises(ValueError, match=message):
        Abstainer(MODEL, **params).fit(*linear)


def test_bad_models(linear):
    model = WeightedERMRegressor(Ridge(), weight_fit="same").fit(*linear)
    with pytest.raises(TypeError, match="FrozenEstimator"):
        Abstainer(model, coverage=0.5).fit(*linear)
    with pytest.raises(TypeError, match="Ridge has no score_samples"):
        Abstainer(FrozenEstimator(model.estimator_), coverage=0.5).fit(*linear)
    with pytest.raises(ValueError, match="suits classifiers"):
        Abstainer(FrozenEstimator(model), max_risk=0.5).fit(*linear)


def test_ties_that_overshoot_the_coverage_are_named():
    X = np.arange(100.0)[:, np.newaxis] // 50
    with pytest.warns(UserWarning, match="accepts 50%.*coverage=0.3.*tie"):
        Abstainer(MODEL, coverage=0.3).fit(X)


def test_scorers_see_the_kind_of_model(linear):
    X, y = linear[0], linear[1] > 0
    model = WeightedERMClassifier(LogisticRegression(), cv=2).fit(X, y)
    gate = Abstainer(FrozenEstimator(model), coverage=0.5).fit(X)
    for name in ("roc_auc", "neg_log_loss", "accuracy"):
        assert get_scorer(name)(gate, X, y) == get_scorer(name)(model, X, y)


def test_any_model_by_its_margin_or_a_function(linear):
    X, y = linear[0], np.digitize(linear[1], [-0.7, 0.2])
    model = FrozenEstimator(LogisticRegression().fit(X, y))
    ranked = np.sort(model.predict_proba(X))
    margin = ranked[:, 2] - ranked[:, 1]
    for confidence, values in [("margin", margin), (lambda X: -X[:, 0], -X[:, 0])]:
        gate = Abstainer(model, coverage=0.25, confidence=confidence).fit(X)
        assert_array_equal(gate.accept(X), values > np.quantile(values, 0.75))
    with pytest.raises(ValueError, match=r"confidence, .* \['margin', 'relative'\]"):
        gate.set_params(confidence="entropy").fit(X)


def test_survey_weights_equal_repeated_rows_in_a_coverage_target():
    X, counts = np.arange(100.0)[:, np.newaxis], np.arange(100) // 10
    weighted = Abstainer(MODEL, coverage=0.3).fit(X, sample_weight=counts)
    repeated = Abstainer(MODEL, coverage=0.3).fit(X.repeat(counts, axis=0))
    assert (weighted.threshold_, weighted.coverage_) == (84, repeated.coverage_)
    with pytest.raises(ValueError, match="cannot be guaranteed with unequal"):
        Abstainer(MODEL, max_risk=0.1).fit(X, np.zeros(100), counts)


def test_the_warning_names_the_least_risk_that_would_pass():
    X, y = np.arange(500.0)[:, np.newaxis], np.arange(500) % 5 == 0
    with pytest.warns(UserWarning, match="could have certified") as caught:
        Abstainer(MODEL, max_risk=0.1).fit(X, y)
    least = float(re.search(r"certified max_risk=(0\.\d+)", str(caught[0].message))[1])
    assert Abstainer(MODEL, max_risk=least).fit(X, y).coverage_ > 0
    with pytest.warns(UserWarning, match="accepts nothing"):
        Abstainer(MODEL, max_risk=least - 0.001).fit(X, y)


def test_tolerance_loss_pickles_and_gets_the_binomial_test():
    loss = pickle.loads(pickle.dumps(tolerance_loss(absolute=1, relative=0.1)))
    assert loss([0, 0, -100, -100], [1, 1.1, -110, -111]).tolist() == [0, 1, 0, 1]
    assert tolerance_loss(absolute=0.1)([1.0], [1.1]) == 0
    X, wrong = np.zeros((400, 1)), np.arange(400) < 29
    assert Abstainer(MODEL, max_risk=0.1, loss=loss).fit(X, 5 * wrong).coverage_ == 1
    with pytest.warns(UserWarning, match="accepts nothing"):
        Abstainer(MODEL, max_risk=0.1, loss=lambda y, p: loss(y, p)).fit(X, 5 * wrong)
    for bad in ({}, {"absolute": -1}):
        with pytest.raises(ValueError, match="absolute"):
            tolerance_loss(**bad)


def test_report_by_subgroup_matches_scipy():
    X, y = np.arange(200.0)[:, np.newaxis], np.arange(200) % 7 == 0
    by = pd.Series(["low"] * 80 + ["high"] * 110 + [None] * 10, index=-np.arange(200))
    table = Abstainer(MODEL, coverage=0.5).fit(X).report(X, y, by=by)
    assert list(table) == ["n", "coverage", "risk", "risk_low", "risk_high"]
    assert table.index.fillna("none").tolist() == ["high", "low", "none", "all"]
    assert_allclose(table.loc["low"], [80, 0, np.nan, np.nan, np.nan])
    for name, n, kept in [("high", 110, y[100:190]), ("all", 200, y[100:])]:
        exact = stats.binomtest(kept.sum(), len(kept)).proportion_ci()
        assert_allclose(table.loc[name], [n, len(kept) / n, kept.mean(), *exact])

    gate = Abstainer(MODEL, coverage=0.5, loss="absolute_error").fit(X)
    student = stats.ttest_1samp(X[100:, 0], 0).confidence_interval()
    assert_allclose(gate.report(X, X[:, 0]).loc["all"][3:], student)
    with pytest.raises(ValueError, match="by must have one value"):
        gate.report(X, y, by="region")


def test_report_covers_the_risk_of_the_weighted_population():
    rng, X = np.random.default_rng(0), np.zeros((400, 1))
    weights = np.where(np.arange(400) < 80, 8, 1)
    chance, gate = np.where(weights > 1, 0.3, 0.05), Abstainer(MODEL, coverage=1).fit(X)
    truth, draws = np.average(chance, weights=weights), rng.random((200, 400)) < chance
    reports = pd.concat([gate.report(X, y, sample_weight=weights) for y in draws])
    assert reports["risk"].mean() == pytest.approx(truth, abs=0.01)
    assert (
        (reports["risk_low"] < truth) & (truth < reports["risk_high"])
    ).mean() > 0.92
