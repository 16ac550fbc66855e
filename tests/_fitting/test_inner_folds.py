"""A learner's own folds keep groups whole, or the fit is refused."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import (
    GradientBoostingRegressor,
    HistGradientBoostingRegressor,
    StackingRegressor,
    VotingRegressor,
)
from sklearn.linear_model import LassoCV, LogisticRegression, RidgeCV, SGDRegressor
from sklearn.model_selection import (
    GridSearchCV,
    GroupShuffleSplit,
    KFold,
    LeaveOneOut,
    RepeatedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
    TunedThresholdClassifierCV,
    check_cv,
)
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from werm import (
    InverseVariance,
    KnownWeight,
    WeightedERMClassifier,
    WeightedERMRegressor,
)
from werm.model_selection import VFoldSearchCV

GROUPS = np.random.default_rng(0).permutation(120) // 6
X = np.column_stack([GROUPS, np.random.default_rng(1).normal(size=120)])
Y = X[:, 1] + np.random.default_rng(2).normal(size=120)
EVEN = KnownWeight(lambda X: np.ones(len(X)))
SPLITTERS = [
    3,
    KFold(3, shuffle=True, random_state=0),
    RepeatedKFold(n_splits=2, n_repeats=2, random_state=0),
    ShuffleSplit(2, test_size=0.3, random_state=0),
    GroupShuffleSplit(2, random_state=0),
    LeaveOneOut(),
]


def fit(learner, groups=GROUPS):
    model = WeightedERMRegressor(learner, EVEN, weight_fit="same", random_state=0)
    return model.fit(X, Y, groups=groups).estimator_


class SelfTuning(RegressorMixin, BaseEstimator):
    """A user's own learner, which counts the groups on both sides of its folds."""

    def __init__(self, cv=None):
        self.cv = cv

    def fit(self, X, y, sample_weight=None):
        folds = check_cv(self.cv).split(X)
        self.n_shared_ = sum(len(np.intersect1d(X[a, 0], X[b, 0])) for a, b in folds)
        return self

    def predict(self, X):
        return np.zeros(len(X))


class Remembering(DummyRegressor):
    """It predicts 1 for a group that it has seen."""

    def fit(self, X, y, sample_weight=None):
        self.seen_ = X[:, 0]
        return super().fit(X, y, sample_weight)

    def predict(self, X):
        return 1.0 * np.isin(X[:, 0], self.seen_)


def share_seen(model, X, y, sample_weight=None):
    return model.predict(X).mean()


@pytest.mark.parametrize("cv", SPLITTERS, ids=lambda cv: type(cv).__name__)
def test_any_class_with_any_splitter(cv):
    piped = fit(make_pipeline("passthrough", SelfTuning(cv)))[-1]
    assert fit(SelfTuning(cv)).n_shared_ == 0 and piped.n_shared_ == 0
    assert repr(piped.cv) == repr(cv)  # so that a clone can take other rows
    if not isinstance(cv, GroupShuffleSplit):
        assert fit(SelfTuning(cv), groups=None).n_shared_ > 0
    for kind in GridSearchCV, VFoldSearchCV:
        search = kind(Remembering(), {"strategy": ["mean"]}, scoring=share_seen, cv=cv)
        assert fit(search).best_score_ == 0


def test_a_repeated_search_alone_reports_an_honest_score():
    rows = X[:, :1] + 1e-3 * X[:, 1:]
    y = np.random.default_rng(0).normal(size=20)[GROUPS]
    search = VFoldSearchCV(KNeighborsRegressor(), {"n_neighbors": [1]}, cv=SPLITTERS[2])
    assert search.fit(rows, y).best_score_ > 0.7
    assert search.fit(rows, y, groups=GROUPS).best_score_ < 0


def test_forward_folds_inside_a_learner_stay_as_they_are():
    by_hand = SelfTuning(TimeSeriesSplit(2)).fit(X, Y)
    assert fit(clone(by_hand)).n_shared_ == by_hand.n_shared_


def test_a_stack_of_scikit_learns_is_judged_on_new_groups():
    stack = StackingRegressor([("memory", Remembering())], Remembering())
    assert not fit(stack).final_estimator_.seen_.any()
    assert fit(stack, groups=None).final_estimator_.seen_.mean() > 0.9


@pytest.mark.parametrize("kind", [CalibratedClassifierCV, TunedThresholdClassifierCV])
def test_classifiers_that_hold_rows_out(kind):
    n_groups = []

    class Counting(LogisticRegression):
        def fit(self, X, y, sample_weight=None):
            n_groups.append(len(np.unique(X[:, 0])))
            return super().fit(X, y, sample_weight)

    model = WeightedERMClassifier(kind(Counting(), cv=2), EVEN, weight_fit="same")
    model.fit(X, Y > 0, groups=GROUPS)
    assert set(n_groups) <= {10, 20} and 10 in n_groups


@pytest.mark.parametrize(
    "around",
    [
        lambda search: GridSearchCV(search, {"refit": [True]}, cv=2),
        lambda search: VFoldSearchCV(search, {"refit": [True]}, scoring="r2", cv=2),
    ],
)
def test_folds_within_folds(around):
    shares = []

    def recorded(model, X, y, sample_weight=None):
        shares.append(share_seen(model, X, y))
        return 0

    fit(
        around(
            GridSearchCV(Remembering(), {"strategy": ["mean"]}, scoring=recorded, cv=2)
        )
    )
    assert len(shares) >= 12 and not any(shares)


@pytest.mark.parametrize(
    "learner",
    [
        StackingRegressor([("lasso", LassoCV())]),
        GridSearchCV(SelfTuning(), {"cv": [2]}),
        GridSearchCV(RidgeCV(cv=ShuffleSplit(2)), {"fit_intercept": [True]}),
    ],
)
def test_folds_that_groups_cannot_reach_are_refused(learner):
    with pytest.raises(TypeError, match="groups cannot reach"):
        fit(learner)


@pytest.mark.parametrize("is_series", [False, True])
@pytest.mark.parametrize(
    ("learner", "setting"),
    [
        (GradientBoostingRegressor(n_iter_no_change=2), "n_iter_no_change=2"),
        (make_pipeline(StandardScaler(), SGDRegressor(early_stopping=True)), "early_"),
        (
            VotingRegressor(
                [("a", HistGradientBoostingRegressor(early_stopping=True))]
            ),
            "early_stopping=True",
        ),
    ],
)
def test_stopping_on_random_rows_is_refused(learner, setting, is_series):
    flat = InverseVariance(DummyRegressor())
    model = WeightedERMRegressor(
        learner, flat, cv=TimeSeriesSplit(2) if is_series else 2
    )
    with pytest.raises(ValueError, match=f"{setting}.*validation_fraction"):
        model.fit(X, Y, groups=None if is_series else GROUPS)
    model.set_params(cv=2).fit(X, Y, groups=np.arange(120))


def test_learners_that_do_not_stop_are_left_alone():
    for learner in GradientBoostingRegressor(), HistGradientBoostingRegressor():
        assert fit(VotingRegressor([("a", learner)])).score(X, Y) > 0.3


@pytest.mark.parametrize("scoring", ["neg_max_error", ["r2", "neg_max_error"]])
@pytest.mark.parametrize("piped", [False, True])
def test_a_metric_that_takes_no_weights_is_named(scoring, piped):
    learner = make_pipeline(StandardScaler(), RidgeCV()) if piped else RidgeCV()
    with pytest.raises(
        TypeError, match="'neg_max_error' does not accept sample_weight"
    ):
        fit(GridSearchCV(learner, {}, scoring=scoring, refit="r2"), groups=None)
