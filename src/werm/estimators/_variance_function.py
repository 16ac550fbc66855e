"""The part of the variance that a Poisson, gamma or Tweedie loss already allows for."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from werm._inputs.sample import Sample
from werm._inputs.types import Array

# As a share of the mean of y. It keeps a predicted mean of 0 from having no variance.
_MEAN_FLOOR = 1e-3


@dataclass(frozen=True)
class VarianceFunction:
    """The V of a generalised linear model, in ``variance = dispersion * V(mean)``.

    The loss divides each row by V, so a weight model learns only the dispersion.
    """

    #: V is the mean to this power: 0 for squared loss, 1 for Poisson's, 2 for gamma's.
    power: float
    least_mean: float

    @classmethod
    def of(cls, sample: Sample, power: float) -> Self:
        return cls(power, _MEAN_FLOOR * abs(sample.y).mean() or 1)

    def __call__(self, mean: Any) -> Any:
        return mean.clip(min=self.least_mean) ** self.power if self.power else 1.0

    def residual_sample(self, sample: Sample, residuals: Array, mean: Array) -> Sample:
        """Return the weight model's sample, whose y is the residuals."""
        if not self.power:
            return replace(sample, y=residuals)
        # These are Pearson's. A weight is an exposure, which divides a rate's variance.
        exposure = sample.weights / sample.weights.mean()
        pearson = residuals * np.sqrt(exposure / self(mean))
        return replace(sample, y=pearson, sample_weight=None)
