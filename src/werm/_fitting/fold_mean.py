"""The mean of fold models, which is how a learner that stops early is served."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin, is_classifier
from sklearn.utils import Tags

from werm._fitting.copies import find_copies
from werm._fitting.estimators import Wrapper, output, probabilities, tags_of
from werm._fitting.first_step import check_sample
from werm._fitting.folds import stopping_folds
from werm._fitting.rollback import all_or_nothing
from werm._fitting.single_fit import fit_once
from werm._inputs.sample import Sample
from werm._inputs.tables import predict_table, record_columns
from werm._inputs.types import Array, Estimator, Table
from werm.tables._reader import read_table


class FoldMean(Wrapper):
    """Clones of a learner, in ``estimators_``, that each stopped on a held-out fold."""

    def __init__(self, estimator: Estimator) -> None:
        self.estimator = estimator

    @all_or_nothing
    def fit(
        self, X: Table, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> Self:
        """Fit a clone without each random fifth of the rows, and stop it on those."""
        target = "labels" if is_classifier(self) else "numbers"
        data = (X, y, sample_weight, groups)
        sample = check_sample(*data, target=target, learners=[self.estimator])
        return self.fit_or_keep(find_copies(sample))

    def fit_or_keep(self, sample: Sample, models: Sequence[Estimator] = ()) -> Self:
        """Keep models that were cross-fitted on the sample, or else fit some."""
        self.estimators_ = list(models) or [
            fit_once(self.estimator, sample.take(train), sample.take(validation))
            for train, validation in stopping_folds(sample, 0)
        ]
        if sample.classes is not None:
            self.classes_ = sample.classes
        self._reader = sample.reader
        record_columns(self, sample.table if sample.X is None else sample.X)
        return self

    def _features(self, X: Table) -> Table:
        X = predict_table(self, X)
        reads_once = self._reader and self._takes_read_table
        return read_table(X, self._reader) if reads_once else X

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags = tags_of(self.estimator).target_tags
        return tags


class FoldMeanRegressor(RegressorMixin, FoldMean):
    def predict(self, X: Table) -> Array:
        """Return the mean of the fold models' predictions."""
        X = self._features(X)
        return np.array([output(m, X) for m in self.estimators_], float).mean(axis=0)


class FoldMeanClassifier(ClassifierMixin, FoldMean):
    def predict_proba(self, X: Table) -> Array:
        """Return the mean of the fold models' probabilities."""
        X = self._features(X)
        models = self.estimators_
        return np.mean([probabilities(m, X, self.classes_) for m in models], axis=0)

    def decision_function(self, X: Table) -> Array:
        """Return the log-odds, or with over two classes the log of each probability."""
        logs = np.log(self.predict_proba(X).clip(min=1e-300))
        return logs[:, 1] - logs[:, 0] if logs.shape[1] == 2 else logs

    def predict(self, X: Table) -> Array:
        """Return the likeliest class."""
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def fold_mean(estimator: Estimator) -> FoldMean:
    kind = FoldMeanClassifier if is_classifier(estimator) else FoldMeanRegressor
    return kind(estimator)
