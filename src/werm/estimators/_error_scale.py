"""The size of a trainer's errors: from residuals to a calibrated std, and back."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from werm._fitting.cross_fit import OutOfFold
from werm._inputs.sample import Sample, capped_sizes
from werm._inputs.types import Array

# As a share of the mean of y. It keeps a predicted mean of 0 from having no variance.
_MEAN_FLOOR = 1e-3


@dataclass(frozen=True)
class ErrorScale:
    """How a weight model's output ``w`` stands for the size of the error::

        std = (factor / w) ** (1 / error_power) * mean ** (variance_power / 2)

    The confidence is ``std ** -error_power``.
    """

    #: 2 for a weight of one over a variance, and 1 for one over a mean absolute error.
    error_power: int
    #: Poisson loss, for which this is 1, already divides each row by its mean. The
    #: weight model then learns only the dispersion, which is the rest of the variance.
    variance_power: float
    least_mean: float
    factor: float = 1.0

    @classmethod
    def of(cls, sample: Sample, error_power: int, variance_power: float) -> Self:
        return cls(error_power, variance_power, _MEAN_FLOOR * abs(sample.y).mean() or 1)

    def variance_at_mean(self, mean: Any, power: float | None = None) -> Any:
        """Return the variance that the loss assumes, or that one of this power does."""
        power = self.variance_power if power is None else power
        return mean.clip(min=self.least_mean) ** power if power else 1.0

    def residual_sample(self, sample: Sample, residuals: Array, mean: Array) -> Sample:
        """Return the weight model's sample, whose y is the residuals."""
        if not self.variance_power:
            return replace(sample, y=residuals)
        # These are Pearson's. A weight is an exposure, which divides a rate's variance.
        exposure = sample.weights / sample.weights.mean()
        pearson = residuals * np.sqrt(exposure / self.variance_at_mean(mean))
        return replace(sample, y=pearson, sample_weight=None)

    def calibrated(self, residuals: Sample, learned: OutOfFold) -> Self:
        """Set the factor so that held-out errors are on average as large as stated.

        Outliers are capped twice: before each error is divided by its std, and after.
        """
        rows = learned.held_out
        power = self.error_power
        sizes = capped_sizes(residuals.y[rows])
        standardised = capped_sizes(sizes * learned.predictions[rows] ** (1 / power))
        factor = np.average(standardised**power, weights=residuals.weights[rows])
        return replace(self, factor=float(factor) or 1.0)

    def confidence(self, learned: Array, mean: Any, added_variance: Any = 0.0) -> Array:
        half = self.error_power / 2
        confidence = learned / self.factor / self.variance_at_mean(mean) ** half
        return confidence / (1 + added_variance * confidence ** (1 / half)) ** half

    def std(self, confidence: Array) -> Array:
        with np.errstate(divide="ignore"):
            return confidence ** (-1 / self.error_power)
