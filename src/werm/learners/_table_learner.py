"""What the default learners share: they read a table, and ignore units."""

from dataclasses import replace

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from werm._inputs.bins import weighted_quantile
from werm._inputs.sample import Sample, sign_limits
from werm._inputs.tables import ReadTable, predict_table, record_columns
from werm._inputs.types import Array, Table
from werm.tables._reader import read_table

# Trees get a node's weight by subtraction, in which a smaller share would vanish.
_LEAST_WEIGHT = 1e-9


class TableLearner(BaseEstimator):
    """Base of the learners that take a table as it comes."""

    _takes_read_table = True

    def _read(self, sample: Sample, ordered: bool = False) -> tuple[Sample, ReadTable]:
        """Read the training table, and remember how."""
        table = read_table(sample.X)
        self._reader = table.reader
        record_columns(self, sample.X)
        return replace(sample, X=None, table=table, ordered=ordered), table

    def _codes(self, X: Table) -> Array:
        return read_table(predict_table(self, X), self._reader).codes

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.categorical = True
        tags.input_tags.string = True
        return tags


class TargetUnits:
    """Measures y from its median, in units of its usual distance from there."""

    def __init__(self, sample: Sample) -> None:
        self.centre = float(weighted_quantile(sample.y, 0.5, sample.weights))
        apart = np.abs(sample.y - self.centre)
        weights = sample.weights * (apart > 0) if apart.any() else sample.weights
        self.unit = float(weighted_quantile(apart, 0.5, weights))
        self._limits = sign_limits(sample.y, sample.ordered)

    def from_y(self, y: Array) -> Array:
        # Dropping the last digits keeps a change of units from breaking trees' ties.
        return ((y - self.centre) / (self.unit or 1)).round(5)

    def to_y(self, standard: Array) -> Array:
        return (self.centre + self.unit * standard).clip(*self._limits)


class RateUnits:
    """Measures y in units of its mean, for a loss that needs y's own zero."""

    def __init__(self, sample: Sample) -> None:
        self.unit = abs(float(np.average(sample.y, weights=sample.weights))) or 1.0

    def from_y(self, y: Array) -> Array:
        return _without_last_digits(y / self.unit)

    def to_y(self, relative: Array) -> Array:
        return self.unit * relative


def of_mean_one(weights: Array) -> Array:
    """Scale the weights. One too small to matter is raised, so that it never gets 0."""
    return _without_last_digits(weights / weights.mean()).clip(min=_LEAST_WEIGHT)


def _without_last_digits(values: Array) -> Array:
    """Drop the digits in which an old scale shows. They could break a tree's ties."""
    mantissas, exponents = np.frexp(values)
    return np.ldexp(mantissas.astype(np.float32).astype(np.float64), exponents)
