import numpy as np
import pytest
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import GammaRegressor, LogisticRegression, Ridge
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.estimator_checks import (
    check_sample_weight_equivalence_on_dense_data,
    check_sample_weight_equivalence_on_sparse_data,
    parametrize_with_checks,
)
from sklearn.utils.validation import check_array

from werm import (
    BlendedERMRegressor,
    InverseScale,
    InverseVariance,
    Margin,
    StackedERMRegressor,
    WeightedERMClassifier,
    WeightedERMRegressor,
)
from werm.learners import (
    BoostedClassifier,
    BoostedRegressor,
    GaussianMLP,
    NadarayaWatson,
    ThresholdClassifier,
    TorchMLPClassifier,
    TorchMLPRegressor,
    stack_learners,
)
from werm.model_selection import VFoldSearchCV
from werm.selective import Abstainer, ConformalRegressor
from werm.tables import ColumnReader

pytestmark = pytest.mark.usefixtures("few_trees")
ridge = Ridge(solver="cholesky", fit_intercept=False)
logistic = LogisticRegression(tol=1e-10, solver="newton-cholesky")
variance = InverseVariance(GammaRegressor(tol=1e-10, solver="newton-cholesky"))
small = {"hidden_layer_sizes": (16,), "n_steps": 60, "learning_rate": 0.05}


class FirstColumn(BaseEstimator):
    """Stands for a model that was fitted to whatever table a check brings."""

    def fit(self, X=None, y=None):
        self.fitted_ = True
        return self

    def predict(self, X):
        return np.asarray(check_array(X)[:, 0], dtype=float)

    score_samples = predict


STACKED = {name: type(learner) for name, learner in stack_learners()}
ESTIMATORS = [
    Abstainer(FrozenEstimator(FirstColumn().fit()), coverage=0.5),
    *(kind() for kind in STACKED.values()),
    WeightedERMRegressor(cv=2),
    WeightedERMClassifier(logistic, Margin(logistic), weight_fit="same"),
    BlendedERMRegressor(ridge, variance, cv=2),
    StackedERMRegressor(cv=2),
    ConformalRegressor(ridge, level=0.5),
    ColumnReader(),
    InverseVariance(),
    InverseScale(DecisionTreeRegressor(max_depth=1, random_state=0)),
    Margin(logistic),
    BoostedRegressor(),
    BoostedClassifier(),
    TorchMLPRegressor(**small),
    TorchMLPClassifier(**small),
    GaussianMLP(**small),
    ThresholdClassifier(),
    NadarayaWatson(),
    VFoldSearchCV(ridge, {"alpha": [0.1, 1.0]}, cv=2, criterion="penalty"),
    VFoldSearchCV(logistic, {"fit_intercept": [False, True]}, cv=2),
]


def expected_failures(estimator):
    params = estimator.get_params()
    if isinstance(estimator, VFoldSearchCV):
        failures = {
            "check_dtype_object": "As in GridSearchCV, it is a ValueError when every "
            "candidate fails, whatever their own errors were."
        }
        if estimator.criterion == "penalty":
            failures["check_regressors_train"] = "score is minus squared error, not R²."
        return failures
    if isinstance(estimator, Abstainer):
        return {
            "check_estimators_unfitted": "predict needs no threshold, only the model.",
            "check_n_features_in_after_fitting": "The frozen model checks the columns.",
        }
    if type(estimator) in (STACKED["boosting"], STACKED["ridge"]):
        reason = "The booster counts rows, not weight, and the ridge draws rows."
    elif isinstance(estimator, BoostedRegressor | BoostedClassifier) or (
        "weight_fit" in params and params["estimator"] is None
    ):
        reason = "Boosting counts rows, not weight, towards a leaf's minimum size."
    elif "n_steps" in params:
        reason = "The held-out rows and the batches differ when rows are repeated."
    else:
        return {}
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": reason
        for kind in ["dense", "sparse"]
    }


@parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "variant",
    [
        variance,
        *(
            trainer(learner, weight_model, weight_fit=weight_fit, cv=2)
            for trainer, learner, weight_model in [
                (WeightedERMRegressor, ridge, variance),
                (WeightedERMClassifier, logistic, Margin(logistic)),
            ]
            for weight_fit in ["cross", "same"]
        ),
    ],
    ids=lambda variant: type(variant).__name__,
)
def test_around_a_linear_learner_weights_are_repeated_rows(variant):
    """The boosters above are excused from these two checks."""
    check_sample_weight_equivalence_on_dense_data(type(variant).__name__, variant)
    check_sample_weight_equivalence_on_sparse_data(type(variant).__name__, variant)
