"""What the weight models that wrap a learner share."""

from dataclasses import replace
from typing import Self

from werm._fitting.estimators import Wrapper
from werm._fitting.periods import in_order_of_time
from werm._fitting.rollback import all_or_nothing
from werm._inputs.sample import Sample, check_rows
from werm._inputs.tables import record_columns
from werm._inputs.types import ArrayLike, Estimator, Table


class LearnedWeight(Wrapper):
    """Base of the weight models that turn a learner's output into a weight."""

    #: What ``fit`` takes as y: "labels" or "residuals".
    fitted_on: str

    def __init__(self, estimator: Estimator = None) -> None:
        self.estimator = estimator

    @all_or_nothing
    def fit(
        self,
        X: Table,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        X_val: Table = None,
        y_val: ArrayLike | None = None,
        sample_weight_val: ArrayLike | None = None,
        ordered: bool = False,
        time: ArrayLike | None = None,
    ) -> Self:
        """Learn how the weight depends on X.

        For :class:`~werm.Margin`, ``y`` holds the labels. For the others it holds the
        signed residuals of a fitted model, and not the original target. The remaining
        arguments go to the learner, as in :meth:`werm.learners.BoostedRegressor.fit`.
        """
        target = "labels" if self.fitted_on == "labels" else "numbers"
        sample = check_rows(X, y, sample_weight, groups, target)
        validation = None
        if X_val is not None:
            validation = check_rows(X_val, y_val, sample_weight_val, target=target)
        self._fit(in_order_of_time(replace(sample, ordered=ordered), time), validation)
        record_columns(self, sample.X)
        return self

    def _fit(self, sample: Sample, validation: Sample | None) -> None:
        raise NotImplementedError
