import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import minimize
from scipy.stats import spearmanr
from sklearn.base import clone
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, TimeSeriesSplit, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

from werm import (
    BlendedERMRegressor,
    InverseScale,
    InverseVariance,
    KnownWeight,
    StackedERMRegressor,
    WeightedERMRegressor,
)
from werm._inputs.sample import Sample
from werm.dgp import SineRegression
from werm.estimators._mix import simplex_shares, smooth_mix
from werm.experiments import compare
from werm.learners import BoostedRegressor, stack_learners
from werm.selective import selective_risk

RIDGE = [("ridge", Ridge())]
TWO = [*RIDGE, ("tree", DecisionTreeRegressor(max_depth=3, random_state=0))]


def uneven(n, seed):
    """Return X, y and the true standard deviation."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(0, 1, (n, 3))
    sd = 0.1 + 2 * X[:, 0] ** 2
    return X, 3 * X[:, 1] + np.sin(4 * X[:, 2]) + sd * rng.normal(size=n), sd


def by_general_solver(errors, counts):
    n = errors.shape[1]
    return minimize(
        lambda shares: np.average((errors @ shares) ** 2, weights=counts),
        np.full(n, 1 / n),
        bounds=[(0, 1)] * n,
        constraints={"type": "eq", "fun": lambda shares: shares.sum() - 1},
        tol=1e-14,
    ).x


@pytest.fixture(scope="module")
def default():
    return StackedERMRegressor(random_state=0).fit(*uneven(1000, 0)[:2])


@pytest.mark.parametrize("seed", range(5))
def test_shares_match_a_general_solver(seed):
    rng = np.random.default_rng(seed)
    errors, counts = rng.normal(size=(50, 4)) @ rng.random((4, 4)), rng.random(50)
    expected = by_general_solver(errors, counts)
    for unit in (1e-9, 1, 1e9):
        assert_allclose(simplex_shares(unit * errors, counts), expected, atol=1e-5)


def test_each_band_is_least_squares_with_rows_counted_by_a_tent_and_a_root():
    rng, level = np.random.default_rng(0), np.linspace(0, 1, 20_000)
    errors = rng.normal(size=(20_000, 2)) * np.column_stack([level, 1 - level])
    mix = smooth_mix(errors, level, np.ones(20_000), 3, prior=np.array([1.0, 0]))
    for shares, peak in zip(mix.shares, [0, 0.5, 1], strict=True):
        tent = (1 - 2 * np.abs(level - peak)).clip(min=0)
        counts = tent * np.sqrt(level.clip(min=0.005))
        assert_allclose(shares, by_general_solver(errors, counts), atol=0.005)
    share_of_first = mix(np.tile([1.0, 0.0], (20_000, 1)), level)
    assert_allclose(
        share_of_first, np.interp(level, [0, 0.5, 1], mix.shares[:, 0]), atol=1e-3
    )


def test_plain_stack_and_weighted_fits_match_loops_by_hand(linear):
    X, y = linear
    folds, user = list(KFold(3).split(X)), 1 + X[:, 1]
    model = StackedERMRegressor(TWO, cv=KFold(3), n_bands=1).fit(X, y, user)

    def fold_means(weights):
        fits = [
            [clone(m).fit(X[a], y[a], weights[a]) for a, _ in folds] for _, m in TWO
        ]
        return np.mean([[fit.predict(X) for fit in row] for row in fits], axis=1).T

    params = {"sample_weight": user}
    errors = [cross_val_predict(m, X, y, cv=folds, params=params) - y for _, m in TWO]
    plain = fold_means(user) @ by_general_solver(np.transpose(errors), user)
    assert_allclose(model.erm_estimator_.predict(X), plain, atol=1e-5)
    assert_allclose(
        clone(model.erm_estimator_).fit(X, y, user).predict(X), plain, atol=1e-5
    )

    every = np.hstack([fold_means(user), fold_means(model.sample_weight_)])
    assert_allclose(model.predict(X), every @ model.mix_.iloc[0])
    assert list(model.mix_) == ["ridge", "tree", "weighted ridge", "weighted tree"]
    assert model.sample_weight_.sum() == pytest.approx(user.sum())


def test_weights_pay_on_the_surest_rows_and_the_test_fails_without_them(monkeypatch):
    process = SineRegression()
    X_test, y_test = process.sample(5000, 1)

    def ratios():
        model = StackedERMRegressor(RIDGE, random_state=0).fit(*process.sample(1500, 0))
        confidence = model.score_samples(X_test)
        ours, plain = (
            selective_risk((fit.predict(X_test) - y_test) ** 2, confidence, [0.3, 1])
            for fit in (model, model.erm_estimator_)
        )
        return ours / plain

    surest, everything = ratios()
    assert surest < 0.9
    assert everything < 1.02
    monkeypatch.setattr(Sample, "reweighted", lambda sample, *_: sample)
    assert_allclose(ratios(), 1)


def test_beats_a_forest_and_knows_its_variance(default):
    X, y, sd = uneven(5000, 1)
    forest = RandomForestRegressor(min_samples_leaf=3, max_features=0.5, random_state=0)
    forest.fit(*uneven(1000, 0)[:2])
    squares, confidence = (default.predict(X) - y) ** 2, default.score_samples(X)
    assert selective_risk(squares, confidence, 0.3) < 0.8 * selective_risk(
        (forest.predict(X) - y) ** 2, confidence, 0.3
    )
    assert spearmanr(confidence, -sd)[0] > 0.9
    assert 0.7 < np.mean(squares * confidence) < 1.2
    assert_allclose(default.mix_.sum(axis=1), 1)


@pytest.mark.filterwarnings("error::werm.WermWarning")
def test_rare_large_values_keep_their_total():
    rng = np.random.default_rng(0)
    X, y = rng.uniform(size=(2000, 2)), rng.gamma(2, 1, 2000)
    y[5::200] += 1000 + np.arange(10)
    model = StackedERMRegressor(cv=3, random_state=0).fit(X, y)
    assert model.predict(X).sum() == pytest.approx(y.sum(), rel=0.15)
    assert_array_equal(model.out_of_fold_["y"], y)


def test_one_huge_value_is_named_and_gives_finite_results():
    X, y, _ = uneven(300, 0)
    y[7] = 1e12
    with pytest.warns(UserWarning, match=r"1e\+12 in row 7"):
        model = StackedERMRegressor(cv=3, random_state=0).fit(X, y)
    assert np.isfinite([*model.predict(X, return_std=True), model.sample_weight_]).all()


def test_the_default_list_equals_none_and_takes_one_more(messy):
    model = StackedERMRegressor(cv=2, random_state=0)
    expected = model.fit(*messy).predict(messy[0])
    model.set_params(estimators=stack_learners())
    assert_array_equal(model.fit(*messy).predict(messy[0]), expected)
    model.set_params(estimators=[*stack_learners(), ("mean", DummyRegressor())])
    assert list(model.fit(*messy).mix_)[3::4] == ["mean", "weighted mean"]


def test_a_given_weight_model_sees_the_table_the_prediction_and_the_spreads(linear):
    (X, y), seen = linear, []
    known = KnownWeight(lambda Z: seen.append(Z) or 1 / (0.1 + Z[:, 0]) ** 2)
    model = StackedERMRegressor(TWO, weight_model=known, clip=None).fit(X, y)
    truth = (0.1 + X[:, 0]) ** -2.0
    assert_allclose(model.sample_weight_, truth / truth.mean())
    seen.clear()
    assert spearmanr(model.score_samples(X), truth)[0] > 0.999
    assert_array_equal(seen[0][:, :3], X)
    assert_allclose(np.mean(seen, axis=0)[:, 3], model.erm_estimator_.predict(X))
    assert seen[0].shape == (240, 6)


@pytest.mark.parametrize(
    "model",
    [
        StackedERMRegressor(TWO),
        StackedERMRegressor(TWO, weight_model=InverseScale()),
        BlendedERMRegressor(Ridge(), InverseVariance()),
        BlendedERMRegressor(Ridge(), InverseScale()),
        WeightedERMRegressor(Ridge(), InverseVariance()),
        WeightedERMRegressor(Ridge(), InverseScale()),
    ],
)
def test_one_pass_gives_the_error_in_the_units_of_y(linear, model):
    X, y = linear[0], 1000 * linear[1]
    model = clone(model).set_params(cv=3, random_state=0).fit(X, y)
    prediction, std, confidence = model.predict(X, True, return_confidence=True)
    assert_array_equal(prediction, model.predict(X))
    assert_array_equal(confidence, model.score_samples(X))
    assert 0.5 < np.median(std / (1000 * (0.1 + X[:, 0]))) < 1.5


def test_the_record_is_out_of_fold_and_skips_weightless_rows(linear):
    (X, y), weights = linear, 1.0 * (np.arange(240) >= 30)
    even = KnownWeight(lambda Z: np.ones(len(Z)))
    model = StackedERMRegressor(RIDGE, weight_model=even, cv=KFold(2))
    record = model.fit(X, y, weights).out_of_fold_
    assert record.index.tolist() == list(range(30, 240))
    by_hand = Ridge().fit(X[30:120], y[30:120]).predict(X[120:])
    assert_allclose(record.loc[120:, "prediction"], by_hand)


def rmse(model, X, y):
    return np.sqrt(np.mean((model.predict(X) - y) ** 2))


def test_a_wide_table_is_no_worse_than_with_the_default_booster():
    ratios = []
    for seed in range(3):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(1200, 100))
        y = 30 * X[:, 0] + rng.normal(size=1200)
        ours, booster = (
            rmse(kind(random_state=0).fit(X[:200], y[:200]), X[200:], y[200:])
            for kind in (StackedERMRegressor, BoostedRegressor)
        )
        ratios.append(ours / booster)
    assert np.mean(ratios) < 1


def test_a_panel_whose_rows_repeat_with_a_round_period():
    errors = []
    for n_shops in (100, 101):
        rng = np.random.default_rng(0)
        shop, x = np.tile(np.arange(n_shops), 12), rng.normal(size=12 * n_shops)
        y = rng.normal(0, 5, n_shops)[shop] * (1 + (x > 0)) + rng.normal(size=len(x))
        X, n = pd.DataFrame({"shop": pd.Categorical(shop), "x": x}), 10 * n_shops
        model = StackedERMRegressor(cv=TimeSeriesSplit(3), random_state=0)
        errors.append(rmse(model.fit(X[:n], y[:n]), X[n:], y[n:]))
    assert errors[0] < 1.3 * errors[1]


def test_many_levels_are_predicted_in_chunks():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(100, size=(25_000, 12))).astype("category")
    model = StackedERMRegressor(cv=2, random_state=0).fit(X[:600], rng.normal(size=600))
    tracemalloc.start()
    predictions = model.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6  # a dense one-hot copy would take 240 MB
    assert_allclose(predictions[-3:], model.predict(X[-3:]))


def test_an_identifier_column_does_no_harm():
    (X, y, _), (X_test, y_test, _) = uneven(600, 0), uneven(2000, 1)

    def table(X, start):
        names = [f"n{start + i}" for i in range(len(X))]
        return pd.DataFrame(X, columns=list("abc")).assign(name=names)

    model = StackedERMRegressor(cv=3, random_state=0)
    without = model.fit(X, y).score(X_test, y_test)
    assert model.fit(table(X, 0), y).score(table(X_test, 600), y_test) > without - 0.02


def test_no_group_is_split():
    class Recall(DummyRegressor):
        def fit(self, X, y, sample_weight=None):
            self.seen_ = X[:, 0]
            return super().fit(X, y, sample_weight)

        def predict(self, X):
            assert not np.isin(X[:, 0], self.seen_).any()
            return super().predict(X)

    groups = np.arange(120) % 12
    model = StackedERMRegressor([("recall", Recall())], cv=3, random_state=0)
    model.fit(groups[:, np.newaxis], groups, groups=groups)
    with pytest.raises(AssertionError):
        model.fit(groups[:, np.newaxis], groups)


def test_workers_pickles_and_the_scale_of_the_weights_change_nothing(linear):
    X, y = linear
    model, weights = StackedERMRegressor(cv=2, random_state=0), 1 + X[:, 1]
    expected = model.fit(X, y, weights).predict(X)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), expected)
    assert_allclose(
        model.set_params(n_jobs=2).fit(X, y, weights / 1024).predict(X), expected
    )


def test_learners_are_tuned_by_name_and_compare_takes_it(linear):
    model = clone(StackedERMRegressor(TWO, cv=2))
    model.set_params(ridge__alpha=5, tree=Ridge(2))
    assert [each.alpha for _, each in model.estimators] == [5, 2]
    assert model.get_params()["tree__alpha"] == 2
    assert (
        compare(model, *linear, cv=2, random_state=0)["ratio"].between(0.5, 1.5).all()
    )


@pytest.mark.parametrize(
    ("params", "error", "message"),
    [
        ({"estimators": Ridge()}, TypeError, "list of .name, learner."),
        ({"estimators": [Ridge()]}, TypeError, "list of .name, learner."),
        ({"estimators": []}, TypeError, "list of .name, learner."),
        ({"estimators": RIDGE * 2}, ValueError, "must differ"),
        ({"estimators": [("cv", Ridge())]}, ValueError, "must differ"),
        ({"estimators": [("k", KNeighborsRegressor())]}, TypeError, "KNeighborsRegr"),
        (
            {"estimators": [("c", LogisticRegression())]},
            TypeError,
            r"estimators\['c'\]",
        ),
        ({"n_bands": 0}, ValueError, "n_bands"),
        ({"clip": 0.5}, ValueError, "clip"),
    ],
)
def test_bad_settings_leave_it_unfitted(linear, params, error, message):
    model = StackedERMRegressor(**params)
    with pytest.raises(error, match=message):
        model.fit(*linear)
    with pytest.raises(NotFittedError):
        model.predict(linear[0])


def test_sparse_input_is_named(linear):
    with pytest.raises(TypeError, match="Sparse data was passed"):
        StackedERMRegressor(RIDGE).fit(sparse.csr_array(linear[0]), linear[1])


@pytest.mark.filterwarnings("ignore:.*dwarf the rest")
@pytest.mark.parametrize("estimators", [None, [("line", Ridge(1e-6))]])
def test_a_rare_extreme_group_that_the_features_foretell_is_kept(estimators):
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.random(600), np.arange(600) % 100 == 0])
    y = X @ [1, 100] + 0.1 * rng.normal(size=600)
    model = StackedERMRegressor(estimators, random_state=0).fit(X, y)
    assert_allclose(model.predict([[0.5, 0], [0.5, 1]]), [0.5, 100.5], rtol=0.25)


def test_text_goes_to_a_learner_that_reads_it():
    notes = pd.Series([f"{'good' if i % 2 else 'poor'} item {i}" for i in range(60)])
    learner = make_pipeline(TfidfVectorizer(), Ridge())
    model = StackedERMRegressor([("words", learner)], cv=2, random_state=0)
    assert model.fit(notes, np.arange(60) % 2).score(notes, np.arange(60) % 2) > 0.9


def test_the_confidence_follows_a_noise_that_no_line_can():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (3000, 1))
    y = np.where(abs(X[:, 0]) < 0.5, 1, 20) * rng.normal(size=3000)
    model = StackedERMRegressor([("ridge", Ridge())], random_state=0).fit(X, y)
    confidence, quiet = model.score_samples(X), abs(X[:, 0]) < 0.5
    ratio = np.median(confidence[quiet]) / np.median(confidence[~quiet])
    assert np.sqrt(ratio) == pytest.approx(20, rel=0.2)


def test_a_row_of_confidence_zero_gets_the_least_sure_shares():
    X = np.random.default_rng(0).uniform(-1, 1, (600, 1))
    y, right = np.abs(X[:, 0]), KnownWeight(lambda X: 1.0 * (X[:, 0] > -0.8))
    model = StackedERMRegressor([("line", Ridge())], weight_model=right, n_bands=1)
    edge = model.set_params(random_state=0).fit(X, y).predict([[-0.801], [-0.799]])
    assert (
        abs(edge[0] - edge[1])
        < 0.001
        < abs(edge - model.erm_estimator_.predict([[-0.8]])).min()
    )


def test_one_band_too_moves_to_the_plain_stack_far_from_the_rows():
    X, y = SineRegression().sample(600, 0)
    model = StackedERMRegressor([("line", Ridge())], n_bands=1, random_state=0)
    near, far = model.fit(X, y).predict([[1], [999]]) - model.erm_estimator_.predict(
        [[1], [999]]
    )
    assert abs(far) < 0.1 * abs(near)
