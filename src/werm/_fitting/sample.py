"""Training rows that travel together, and the one check of them."""

import sys
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from werm._fitting.routing import fit_weighted
from werm._fitting.wrappers import takes_coded
from werm._inputs.reader import TableReader
from werm._inputs.tables import as_table, copy_for, table_bytes, take_rows
from werm._inputs.targets import (
    check_column,
    check_groups,
    check_labels,
    check_numbers,
    check_sample_weight,
)
from werm._inputs.types import Array, Estimator, Table


@dataclass(frozen=True, eq=False)
class Sample:
    X: Table
    y: Any
    weights: Array | None = None
    groups: Array | None = None
    #: The labels of the whole sample, which a part of it may lack.
    classes: Array | None = None
    #: X as the default learners read it, so that no fold has to read it again.
    read_X: Table = None

    def __len__(self) -> int:
        return self.X.shape[0]

    def __sizeof__(self) -> int:
        # Dask sends an argument to its workers ahead of the tasks only if it is large.
        return table_bytes(self.X) + sys.getsizeof(self.y)

    @property
    def counts(self) -> Array:
        """How much each row counts."""
        return np.ones(len(self)) if self.weights is None else self.weights

    def take(self, rows: Array) -> "Sample":
        names = ["X", "y", "weights", "groups", "read_X"]
        return replace(self, **{n: take_rows(getattr(self, n), rows) for n in names})

    def where(self, chosen: Array) -> "Sample":
        return self if chosen.all() else self.take(np.flatnonzero(chosen))

    def counted(self) -> "Sample":
        """Leave out the rows of weight 0, so that they sway nothing."""
        if self.weights is None or self.weights.all():
            return self
        kept = self.where(self.weights > 0)
        return (
            kept if self.classes is None else replace(kept, classes=np.unique(kept.y))
        )

    def weighted(self, weights: Array | None) -> "Sample":
        return replace(self, weights=weights)

    def seen_by(self, estimator: Estimator) -> "Sample":
        """Keep only the form of X that the estimator needs in a fold."""
        use_read = self.read_X is not None and takes_coded(estimator)
        return replace(self, X=self.read_X if use_read else self.X, read_X=None)

    def fit(self, estimator: Estimator, watched: "Sample | None" = None) -> Estimator:
        """Fit a clone. If it can stop early, it does so on the ``watched`` rows."""
        model, more = clone(estimator), {}
        if watched is not None and _stops_early(model):
            parts = {"X_val": watched.X, "y_val": watched.y}
            if watched.weights is not None:
                parts["sample_weight_val"] = watched.weights
            more = {
                name: copy_for(model, part)
                for name, part in parts.items()
                if has_fit_parameter(model, name)
            }
        try:
            return fit_weighted(
                model, self.X, self.y, self.weights, self.groups, **more
            )
        except Exception as error:
            absent = (
                []
                if self.classes is None
                else np.setdiff1d(self.classes, self.y).tolist()
            )
            if not (absent and self._succeeds_with(absent, estimator)):
                raise
            raise ValueError(
                f"{estimator!r} failed on a fold that lacks the class "
                f"{absent}. Some learners, such "
                "as XGBoost, need every class in every fold. Merge or drop the rare "
                "class, or use another learner."
            ) from error

    def _succeeds_with(self, absent: list[Any], estimator: Estimator) -> bool:
        """Tell whether a failed fit works once each absent class has a row."""
        rows = np.arange(len(self) + len(absent)) % len(self)
        try:
            replace(self.take(rows), y=np.append(self.y, absent)).fit(estimator)
        except Exception:
            return False
        return True


def _stops_early(model: Estimator) -> bool:
    # scikit-learn's boosting refuses X_val if its early stopping is switched off.
    wanted = model.get_params().get("early_stopping") is not False
    return wanted and has_fit_parameter(model, "X_val")


def read_once(sample: Sample, *estimators: Estimator) -> Sample:
    """Read the table for all folds, so that they agree on what each column holds."""
    if not any(map(takes_coded, estimators)) or not hasattr(sample.X, "columns"):
        return sample
    return replace(sample, read_X=TableReader(sample.X)(sample.X))


def check_sample(
    X: Table,
    y: Any,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    *,
    target: str | None,
) -> Sample:
    """Check the data of a fit. ``target`` is "labels", "numbers" or None for any."""
    X, classes = as_table(X), None
    n_rows = X.shape[0]
    if target == "labels":
        y = check_labels(y, n_rows)
        classes = np.unique(y)
    elif target == "numbers":
        y = check_numbers(y, "y", n_rows)
    elif y is not None:
        y = as_table(y) if has_many_targets(y) else check_column(y, "y", n_rows)
    weights = check_sample_weight(sample_weight, n_rows)
    return Sample(X, y, weights, check_groups(groups, n_rows), classes)


def has_many_targets(y: Any) -> bool:
    return np.asarray(y).shape[1:] not in [(), (1,)]
