"""A random effect: each entity's mean, drawn towards 0 by how little is known of it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar

from werm._inputs.types import Array

# The prior counts as a number of rows, whose log is sought in this range.
_LOG_PRIOR_ROWS = -7.0, 12.0


@dataclass(frozen=True)
class RandomEffect:
    """The one-way model ``value = mean + effect[entity] + noise``.

    An entity's effect is ``sum / (rows + prior_rows)``. That weights its own mean and
    the prior's 0 by one over their variances, if ``prior_rows`` is the variance of the
    noise over that of the effects.
    """

    mean: float
    variance: float
    prior_rows: float
    #: For each entity: its total weight, and the weighted sum of ``value - mean``.
    rows: Array
    sums: Array

    @classmethod
    def fit(cls, entities: Array, values: Array, weights: Array) -> Self:
        """Estimate both variances by restricted maximum likelihood (REML)."""
        rows = np.bincount(entities, weights)
        means = np.bincount(entities, weights * values) / rows
        within = weights @ (values - means[entities]) ** 2
        n_free = max(len(values) - 1, 1)

        def profile(log_prior_rows: float) -> tuple[float, float, float]:
            """Return the deviance, with the best mean and variance of the noise."""
            precisions = 1 / (1 / rows + np.exp(-log_prior_rows))
            mean = np.average(means, weights=precisions)
            noise = (within + precisions @ (means - mean) ** 2) / n_free
            deviance = n_free * np.log(noise or 1) + np.log(precisions.sum())
            return deviance - np.log(precisions).sum(), mean, noise

        best = minimize_scalar(lambda x: profile(x)[0], bounds=_LOG_PRIOR_ROWS).x
        _, mean, noise = profile(best)
        prior_rows = np.exp(best)
        return cls(mean, noise / prior_rows, prior_rows, rows, rows * (means - mean))

    def effects(self, entities: Array) -> Array:
        """Return each row's effect. The entity -1 is a new one, and gets 0."""
        return np.append(self.sums / (self.rows + self.prior_rows), 0)[entities]

    def doubts(self, entities: Array) -> Array:
        """Return the variance of each row's true effect, given its entity's rows."""
        rows = np.append(self.rows, 0)[entities]
        return self.variance * self.prior_rows / (rows + self.prior_rows)

    def held_out_effects(
        self,
        entities: Array,
        values: Array,
        weights: Array,
        parts: Array,
        ordered: bool,
    ) -> Array:
        """Return each training row's effect from other parts, or from earlier ones."""
        terms = pd.DataFrame({"sum": weights * (values - self.mean), "rows": weights})
        by_entity = terms.groupby(entities)
        by_part = terms.groupby([entities, parts])
        if ordered:
            known = by_entity.cumsum() - by_part.cumsum()
        else:
            known = by_entity.transform("sum") - by_part.transform("sum")
        return (known["sum"] / (known["rows"] + self.prior_rows)).to_numpy()
