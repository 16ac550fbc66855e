import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from statsmodels.stats.meta_analysis import combine_effects

from werm import WermWarning
from werm.learners import BoostedRegressor
from werm.weights import weights_by_source
from werm.weights._sources import _drawn_in

pytestmark = pytest.mark.filterwarnings("error::werm.WermWarning")


def readings(n, spreads, seed=0):
    rng = np.random.default_rng(seed)
    X, source = rng.normal(size=(n, 5)), np.arange(n) % len(spreads)
    return X, X.sum(axis=1) + np.take(spreads, source) * rng.normal(size=n), source


def labels(n, reliabilities, cuts):
    X, _, source = readings(n, reliabilities)
    rng, truth = np.random.default_rng(1), np.digitize(X[:, 0], cuts)
    careful = rng.random(n) < np.take(reliabilities, source)
    return X, np.where(careful, truth, rng.integers(len(cuts) + 1, size=n)), source


def weigh(learner, *data, **settings):
    return weights_by_source(learner, *data, random_state=0, **settings)


def test_a_regressor_gets_one_over_each_variance():
    spreads = np.array([0.2, 1, 3])
    weights = weigh(Ridge(), *readings(30_000, spreads))
    assert_allclose(weights[:3], spreads**-2 / np.mean(spreads**-2), rtol=0.07)
    assert weights.mean() == pytest.approx(1)


@pytest.mark.parametrize("learner", [LogisticRegression(), RidgeClassifier()])
@pytest.mark.parametrize("cuts", [[0], [-0.5, 0.5], [0.8]])
def test_a_classifier_gets_each_reliability(learner, cuts):
    reliabilities = np.array([1, 0.7, 0.3, 0])
    weights = weigh(learner, *labels(40_000, reliabilities, cuts))
    assert_allclose(weights[:4], reliabilities / reliabilities.mean(), atol=0.12)


def test_a_source_that_always_names_the_common_class_gets_nothing():
    X, y, source = labels(3000, [1, 1, 1], [1])
    weights = weigh(LogisticRegression(), X, np.where(source == 2, 0, y), source)
    assert weights[2] < 0.1


def test_the_weights_pay_and_equal_weights_do_not():
    errors = []
    for seed in range(10):
        X, y, source = readings(600, [0.3, 3, 3, 3], seed)
        each = weigh(Ridge(), X, y, source), weigh(Ridge(), X, y, 0 * source), None
        errors.append([np.sum((Ridge().fit(X, y, w).coef_ - 1) ** 2) for w in each])
    weighted, one_source, plain = np.mean(errors, axis=0)
    assert weighted < 0.2 * plain
    assert one_source == pytest.approx(plain)


def test_shrinkage_agrees_with_statsmodels():
    rng = np.random.default_rng(0)
    scores, variances = 2 * rng.normal(size=9), rng.uniform(0.2, 2, 9)
    pooled = combine_effects(scores, variances, method_re="dl")
    kept = pooled.tau2 / (pooled.tau2 + variances)
    expected = pooled.mean_effect_re + kept * (scores - pooled.mean_effect_re)
    assert_allclose(_drawn_in(scores, variances, np.full(9, 5))[0], expected)


@pytest.mark.parametrize("classify", [False, True])
def test_sources_that_are_alike_or_have_one_row_each(classify):
    X, y, source = (
        labels(3000, [0.6] * 12, [0]) if classify else readings(3000, [1] * 12)
    )
    learner = LogisticRegression() if classify else Ridge()
    assert weigh(learner, X, y, source).std() < 0.1
    for lone in (np.arange(3000), np.zeros(3000)):
        assert_allclose(weigh(learner, X, y, lone), 1)


def test_a_source_with_few_rows_is_drawn_towards_the_average():
    X, y, source = readings(3000, [0.5, 1, 2])
    source[:600] = 3 + np.arange(600) % 300  # two rows each, from one instrument
    weights = weigh(Ridge(), X, y, source)
    good, middling, poor = weights[600:603]
    assert poor < weights[2:300:3].mean() and weights[:300:3].mean() < good
    assert weights[2:300:3].mean() < middling < 2 * weights[:300:3].mean()


@pytest.mark.parametrize(
    "names", [["a", "b", None], [0.5, 7, np.nan], ["a", 1, pd.NA], [True, False, None]]
)
def test_sources_may_be_text_numbers_or_missing(names):
    X, y, source = readings(300, [0.5, 1, 2])
    expected, named = weigh(Ridge(), X, y, source), [names[each] for each in source]
    backwards = pd.Series(named, index=-np.arange(300))
    for form in (named, backwards, backwards.astype("category"), backwards.to_frame()):
        assert_array_equal(weigh(Ridge(), X, y, form), expected)


def test_the_units_of_y_and_a_flawless_fit():
    X, y, source = readings(300, [0.5, 1, 2])
    assert_allclose(
        weigh(Ridge(), X, 1e9 + 1e6 * y, source), weigh(Ridge(), X, y, source)
    )
    assert_allclose(weigh(Ridge(), X, np.ones(300), source), 1)


def test_groups_keep_a_source_from_vouching_for_itself():
    """Source 1 labels at random, but gives each of its items that label twice."""
    X, y, source = labels(2000, [1, 0], [0])
    rows = np.append(np.arange(2000), np.flatnonzero(source))
    data = KNeighborsClassifier(1), X[rows], y[rows], source[rows]
    assert weigh(*data, groups=rows)[1] < 0.4
    with pytest.warns(WermWarning, match="groups"):
        assert weigh(*data)[1] > 1


def test_a_table_as_it_comes_and_a_source_too_early_to_judge(messy):
    X, y = messy
    source = np.where(np.arange(300) < 20, "early", X["string"].fillna("none"))
    weights = weigh(BoostedRegressor(max_iter=5), X, y, source, cv=TimeSeriesSplit(2))
    assert weights[0] == pytest.approx(weights[100:].mean())


def test_an_estimator_that_learns_nothing_is_named():
    with pytest.warns(WermWarning, match="more than by chance"):
        weights = weigh(
            DummyClassifier(strategy="most_frequent"), *labels(300, [1, 1], [1])
        )
    assert_array_equal(weights, 1)


def test_bad_input():
    X, y, source = readings(30, [1, 2])
    for wrong in (source[:-1], "annotator", None):
        with pytest.raises(ValueError, match="sources must have one value"):
            weigh(Ridge(), X, y, wrong)
    with pytest.raises(TypeError, match="a classifier or a regressor"):
        weigh(StandardScaler(), X, y, source)
