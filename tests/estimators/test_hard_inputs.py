"""Awkward inputs to the trainers either work or fail clearly."""

import inspect

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyRegressor
from sklearn.exceptions import DataConversionWarning, NotFittedError
from sklearn.linear_model import GammaRegressor, LogisticRegression, Ridge
from sklearn.model_selection import RepeatedKFold, ShuffleSplit
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.validation import validate_data

from werm import (
    BlendedERMRegressor,
    InverseVariance,
    KnownWeight,
    Margin,
    StackedERMRegressor,
    WeightedERMClassifier,
    WeightedERMRegressor,
)
from werm._inputs.tables import column_names, record_columns
from werm.learners import BoostedRegressor
from werm.selective import ConformalRegressor
from werm.weights import learn_weights

TWO_STEP = [WeightedERMRegressor, BlendedERMRegressor, WeightedERMClassifier]
REGRESSORS = [WeightedERMRegressor, BlendedERMRegressor, StackedERMRegressor]
TRAINERS = [*REGRESSORS, WeightedERMClassifier]


def quick(trainer, **params):
    if trainer is StackedERMRegressor:
        return trainer([("ridge", Ridge())], cv=3, random_state=0).set_params(**params)
    if trainer is WeightedERMClassifier:
        parts = LogisticRegression(), Margin(LogisticRegression())
    else:
        parts = Ridge(), InverseVariance(GammaRegressor(alpha=0.01))
    return trainer(*parts, cv=3, random_state=0).set_params(**params)


def target(model, y):
    return (y > np.median(y)).astype(int) if is_classifier(model) else y


def outputs(model, X):
    return np.array([model.predict(X), model.score_samples(X)], dtype=float)


@pytest.mark.parametrize("trainer", TRAINERS)
def test_defaults_fit_a_messy_table_by_position(messy, trainer):
    table, y = messy
    model, before = trainer(cv=2, random_state=0), table.copy()
    y = target(model, y)
    result = outputs(model.fit(table, pd.Series(y, index=np.arange(300)[::-1])), table)
    assert model.score(table, y) > 0.8
    assert_array_equal(
        result, outputs(model.fit(table.reset_index(drop=True), y), table)
    )
    pd.testing.assert_frame_equal(table, before)

    unseen, missing = table.assign(text="east"), table.assign(text=None)
    assert_array_equal(outputs(model, unseen), outputs(model, missing))
    for wrong in (table.iloc[:, ::-1], table.iloc[:, 1:]):
        with pytest.raises(ValueError, match="feature names should match"):
            model.predict(wrong)


def test_a_table_reaches_the_learner_intact(messy):
    table, y = messy
    seen = []

    class Spy(DummyRegressor):
        def fit(self, X, y, sample_weight=None):
            seen.append(X.dtypes)
            return super().fit(X, y, sample_weight)

    WeightedERMRegressor(Spy(), InverseVariance(Spy()), cv=2).fit(table, y)
    assert len(seen) == 4 * (2 + 1)
    assert all(dtypes.equals(table.dtypes) for dtypes in seen)


@pytest.mark.parametrize("trainer", TRAINERS)
def test_forms_of_y(linear, trainer):
    model = quick(trainer)
    X, y = linear[0], target(model, linear[1])
    expected = outputs(model.fit(X, y), X)
    assert_array_equal(outputs(model.fit(X.tolist(), y.tolist()), X), expected)
    with pytest.warns(DataConversionWarning):
        assert_array_equal(outputs(model.fit(X, pd.DataFrame(y)), X), expected)


@pytest.mark.parametrize("names", [[-1, 1], ["no", "yes"], [False, True]])
def test_forms_of_labels(linear, names):
    model, names = quick(WeightedERMClassifier), np.array(names)
    X, y = linear[0], target(model, linear[1])
    expected = names[model.fit(X, y).predict(X)]
    assert_array_equal(model.fit(X, pd.Categorical(names[y])).predict(X), expected)


@pytest.mark.parametrize("trainer", TRAINERS)
def test_bad_y_and_weights(linear, trainer):
    model = quick(trainer)
    X, y = linear[0], target(model, linear[1])
    for arguments, message in [
        ((np.append(np.nan, y[1:]),), "y contains NaN in 1 of 240"),
        ((y[1:],), "y has 239 values for 240 rows"),
        ((y, -np.ones(240)), "sample_weight must not be negative"),
        ((y, np.full(240, np.nan)), "sample_weight contains NaN"),
        ((y, np.zeros(240)), "sample_weight is zero for every row"),
        ((y, None, [1, 2]), "groups has 2 values"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(X, *arguments)


def test_missing_label_in_a_list_of_text(linear):
    with pytest.raises(ValueError, match="y contains NaN in 80 of 240"):
        quick(WeightedERMClassifier).fit(linear[0], ["a", "b", float("nan")] * 80)


@pytest.mark.parametrize("trainer", REGRESSORS)
def test_numbers_read_as_text(linear, trainer):
    with pytest.raises(ValueError, match="text such as '1,5'"):
        quick(trainer).fit(linear[0], pd.Series(["1,5"] * 240))


@pytest.mark.usefixtures("few_trees")
@pytest.mark.parametrize("trainer", REGRESSORS)
def test_defaults_rescale_with_y(linear, trainer):
    X, y = linear
    model = trainer(cv=2, random_state=0)
    prediction, confidence = outputs(model.fit(X, y), X)
    for factor, shift in [(1e6, 0), (1e-6, 0), (1, 1e6)]:
        moved, moved_confidence = outputs(model.fit(X, factor * y + shift), X)
        assert_allclose((moved - shift) / factor, prediction, atol=1e-4)
        assert_allclose(moved_confidence * factor**2, confidence, rtol=1e-4)


@pytest.mark.usefixtures("few_trees")
@pytest.mark.parametrize("trainer", REGRESSORS)
@pytest.mark.parametrize("learner", [Ridge(), DecisionTreeRegressor(), None])
def test_degenerate_noise_gives_finite_weights(linear, trainer, learner):
    X, y = linear
    if trainer is StackedERMRegressor and learner is not None:
        learner = [("only", learner)]
    model = trainer(learner, cv=2, random_state=0)
    for awkward in (np.append(1e12, y[1:]), np.where(X[:, 0] < 0.5, 0, y)):
        assert np.isfinite(outputs(model.fit(X, awkward), X)).all()
        assert np.isfinite(model.sample_weight_).all()
    assert_allclose(model.fit(X, np.full(240, 0.1)).sample_weight_, 1)
    assert_allclose(model.predict(X), 0.1)


def test_interpolating_learner_gives_uniform_weights_in_sample(linear):
    model = WeightedERMRegressor(DecisionTreeRegressor(), weight_fit="same")
    assert_allclose(model.fit(*linear).sample_weight_, 1)


@pytest.mark.parametrize("trainer", TRAINERS)
def test_weightless_outlier_has_no_effect(linear, trainer):
    model = quick(trainer)
    X, y = linear[0], target(model, linear[1])
    clean = outputs(model.fit(X[1:], y[1:], np.ones(239)), X)
    spoiled = np.vstack([np.full(3, 1e9), X[1:]])
    y[0] = 1 if is_classifier(model) else 1e12
    assert_allclose(outputs(model.fit(spoiled, y, np.arange(240) > 0), X), clean)
    assert model.sample_weight_[0] == 0


def test_collapsed_weights_warn(linear):
    X, y = linear
    steep = KnownWeight(lambda X: np.exp(300 * X[:, 0]))
    with pytest.warns(UserWarning, match=r"effective sample size is \d\.\d of 240"):
        WeightedERMRegressor(Ridge(), steep, clip=None).fit(X, y)
    with pytest.warns(UserWarning, match="weight 0 to every row"):
        WeightedERMRegressor(Ridge(), KnownWeight(lambda X: 0 * X[:, 0])).fit(X, y)


def test_class_without_weight_warns(linear):
    X = linear[0]
    blind = KnownWeight(lambda X: X[:, 0] < 0.7)
    model = WeightedERMClassifier(LogisticRegression(), blind)
    with pytest.warns(UserWarning, match=r"class \[2\].*effective sample size"):
        model.fit(X, np.digitize(X[:, 0], [0.3, 0.7]))


@pytest.mark.filterwarnings("ignore:The least populated class")
def test_class_missing_from_a_fold_keeps_its_column(linear):
    X, y = linear[0], np.where(linear[1] > 0, "high", "low")
    y[0] = "a"
    model = quick(WeightedERMClassifier).fit(X, y)
    assert model.classes_.tolist() == ["a", "high", "low"]
    assert_array_equal(
        model.classes_[model.predict_proba(X).argmax(1)], model.predict(X)
    )


@pytest.mark.parametrize("trainer", TRAINERS)
def test_unusable_folds(linear, trainer):
    model = quick(trainer)
    X, y = linear[0], target(model, linear[1])
    with pytest.raises(ValueError, match="cv=3 folds from n_samples=2"):
        model.fit(X[:2], y[:2])
    with pytest.raises(ValueError, match="cv=3 folds from n_groups=2"):
        model.fit(X, y, groups=np.arange(240) % 2)
    for splitter in (RepeatedKFold(n_repeats=2), ShuffleSplit(random_state=0)):
        with pytest.raises(ValueError, match=r"must partition.*earlier period"):
            model.set_params(cv=splitter).fit(X, y)


@pytest.mark.parametrize("trainer", TWO_STEP)
def test_sparse_input(linear, trainer):
    model = quick(trainer)
    X, y = linear[0], target(model, linear[1])
    expected = outputs(model.fit(X, y), X)
    stored = sparse.coo_array(X)
    assert_allclose(
        outputs(model.fit(stored, y), stored), expected, atol=0.02, rtol=0.02
    )
    with pytest.raises(TypeError, match="Sparse data was passed"):
        trainer().fit(stored, y)


@pytest.mark.parametrize("trainer", TRAINERS)
def test_fit_leaves_global_seed_and_arguments_alone(linear, trainer):
    model = quick(trainer, random_state=None)
    if trainer is StackedERMRegressor:
        model.set_params(estimators=None)
    elif not is_classifier(model):
        model.set_params(estimator=DecisionTreeRegressor(max_depth=3))
    X, y, weights = linear[0], target(model, linear[1]), np.ones(240)
    for array in (X, y, weights):
        array.setflags(write=False)
    before = np.random.get_state()  # noqa: NPY002
    model.fit(X, y, weights)
    np.testing.assert_equal(np.random.get_state(), before)  # noqa: NPY002


@pytest.mark.parametrize("trainer", TWO_STEP)
def test_interrupted_fit_changes_nothing(linear, trainer):
    def interrupt(X):
        raise KeyboardInterrupt

    fitted = quick(trainer)
    X, y = linear[0], target(fitted, linear[1])
    expected, fresh = outputs(fitted.fit(X, y), X), clone(fitted)
    for model in (fitted, fresh):
        with pytest.raises(KeyboardInterrupt):
            model.set_params(weight_model=KnownWeight(interrupt)).fit(X[:, :2], y)
    assert_array_equal(outputs(fitted, X), expected)
    with pytest.raises(NotFittedError):
        fresh.predict(X)


@pytest.mark.parametrize(
    ("params", "error", "message"),
    [
        ({"weight_fit": "both"}, ValueError, "weight_fit must be one of"),
        ({"clip": 0.5}, ValueError, "clip must be"),
        ({"n_iter": 0}, ValueError, "n_iter must be"),
        ({"cv": 1}, ValueError, "cv must be"),
        ({"cv": 1, "weight_fit": "same"}, ValueError, "cv must be"),
        ({"cv": 2.5}, ValueError, "cv must be"),
        ({"random_state": "x"}, ValueError, "random_state must be"),
        ({"estimator": LogisticRegression()}, TypeError, "must be a scikit-learn regr"),
        ({"estimator": Ridge}, TypeError, "must be a scikit-learn regr"),
        ({"weight_model": Margin()}, TypeError, "Use InverseVariance"),
        ({"weight_model": np.abs}, TypeError, "KnownWeight"),
        ({"weight_model": Ridge()}, ValueError, "negative weight"),
    ],
)
def test_bad_arguments(linear, params, error, message):
    with pytest.raises(error, match=message):
        quick(WeightedERMRegressor, **params).fit(*linear)


@pytest.mark.parametrize("names", [[False, True], [3, 7], [1.0, 2.0]])
def test_labels_and_groups_held_as_objects(linear, names):
    model = quick(WeightedERMClassifier)
    X, groups = linear[0], np.arange(240) % 12
    y = np.array(names)[target(model, linear[1])]
    expected = model.fit(X, y, groups=groups).predict(X)
    model.fit(X, pd.Series(y, dtype=object), groups=groups.astype(object))
    assert_array_equal(model.predict(X), expected, strict=True)


@pytest.mark.parametrize("form", [list, pd.Series])
def test_mixed_labels_and_groups_are_named(linear, form):
    model, mixed = quick(WeightedERMClassifier), form(["no", 1, 2] * 80)
    with pytest.raises(ValueError, match=r"y mixes values.*'no'"):
        model.fit(linear[0], mixed)
    with pytest.raises(ValueError, match="groups mixes values"):
        model.fit(linear[0], linear[1] > 0, groups=mixed)


@pytest.mark.parametrize("trainer", TRAINERS)
def test_no_cv_means_five_folds(linear, trainer):
    X, y = linear[0], target(quick(trainer), linear[1])
    assert_array_equal(*(outputs(quick(trainer, cv=v).fit(X, y), X) for v in (None, 5)))


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
def test_rows_of_weight_0_are_no_collapse():
    X = np.random.default_rng(0).normal(size=(20_000, 1))
    model = WeightedERMRegressor(Ridge(), KnownWeight(lambda X: np.ones(len(X))))
    model.fit(X, X[:, 0], np.arange(20_000) < 150)
    assert model.effective_sample_size_ == pytest.approx(150)


def test_a_subclass_of_a_default_learner_gets_the_table_as_it_is(messy):
    seen = set()

    class Mine(BoostedRegressor):
        def fit(self, X, y, sample_weight=None):
            seen.update(X["text"].dropna())
            return super().fit(X, y, sample_weight)

    WeightedERMRegressor(Mine(max_iter=2), cv=2).fit(*messy)
    assert seen == {"north", "south"}


@pytest.mark.parametrize("trainer", TRAINERS)
def test_a_row_of_weight_0_needs_no_y(linear, trainer):
    model, used = quick(trainer), np.arange(240) % 4 > 0
    X, y = linear[0], target(model, linear[1])
    expected = outputs(model.fit(X, y, used), X)
    assert_array_equal(
        outputs(model.fit(X, np.where(used, y, np.nan), used), X), expected
    )


@pytest.mark.parametrize("trainer", REGRESSORS)
def test_a_known_weight_is_never_clipped(linear, trainer):
    X, y = linear
    known, weights = (
        KnownWeight(lambda X: (0.05 + X[:, 0]) ** -2),
        (0.05 + X[:, 0]) ** -2,
    )
    model = quick(trainer, weight_model=known).fit(X, y)
    assert weights.max() > 50 * np.median(weights)
    assert_allclose(model.sample_weight_, weights / weights.mean())
    assert_allclose(learn_weights(known, X, y), weights / weights.mean())


@pytest.mark.parametrize(
    "model",
    [
        *map(quick, TRAINERS),
        BoostedRegressor(max_iter=3),
        InverseVariance(),
        Margin(LogisticRegression()),
        ConformalRegressor(Ridge()),
    ],
)
def test_an_interrupt_at_the_very_end_changes_nothing(linear, model, monkeypatch):
    def interrupt(*arguments, **keywords):
        if arguments[0] is model:
            raise KeyboardInterrupt
        return validate_data(*arguments, **keywords)

    X, y = linear[0], (linear[1] > 0).astype(int)
    before = vars(model.fit(X, y)).copy()
    monkeypatch.setattr(inspect.getmodule(record_columns), "validate_data", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X[:200, :2], y[:200])
    assert all(value is before[name] for name, value in vars(model).items())


@pytest.mark.parametrize("name", ["dtype", "nnz", "num_rows"])
def test_a_columns_name_does_not_pass_for_an_attribute(linear, name):
    answers = []
    for first in name, "usual":
        X = pd.DataFrame(linear[0], columns=[first, "b", "c"])
        model = WeightedERMRegressor(Ridge(), InverseVariance(Ridge()), random_state=0)
        model.fit(pd.concat([X, X]), np.tile(linear[1], 2))
        answers.append(model.predict(3 * X, return_std=True))
        assert column_names(X) == [first, "b", "c"]
    assert_allclose(*answers)


def test_each_numbered_column_gets_its_own_warning():
    text = [*map(str, range(99)), "oops"]
    with pytest.warns(UserWarning) as caught:
        BoostedRegressor().fit(pd.DataFrame({3: text, 7: text}), range(100))
    assert [str(each.message)[:8] for each in caught] == ["Column 3", "Column 7"]


@pytest.mark.filterwarnings("ignore:The weights collapse", "error::RuntimeWarning")
@pytest.mark.parametrize("decay", [0.95, 0.5])
@pytest.mark.parametrize("trainer", TRAINERS)
def test_weights_that_fade_over_many_powers_of_ten(trainer, decay):
    """Only the latest rows count, and in them the sign of the effect has changed."""
    X = np.random.default_rng(0).choice([-1.0, 1.0], (1000, 1))
    X += np.random.default_rng(1).normal(0, 0.01, X.shape)
    model = trainer(cv=3, random_state=0)
    y = target(model, np.where(np.arange(1000) < 700, -1, 1) * X[:, 0])
    model.fit(X, y, decay ** (np.arange(1000)[::-1] / (1 if decay > 0.9 else 2)))
    assert np.isfinite(outputs(model, X)).all()
    assert model.score(X[700:], y[700:]) > (0.5 if decay > 0.9 else -1)
