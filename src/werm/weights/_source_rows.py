"""Which source gave each row, and how much evidence its rows amount to."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from werm._inputs.types import Array


@dataclass(frozen=True)
class SourceRows:
    #: Each row's source, numbered from 0.
    codes: Array
    #: Each row's group or set of copies. None if the rows are independent.
    units: Array | None = None

    @property
    def n_rows(self) -> Array:
        return np.bincount(self.codes)

    def sums(self, values: Array) -> Array:
        return np.bincount(self.codes, values)

    def means(self, values: Array) -> Array:
        return means_by(values, self.codes)

    def design_effect(self, values: Array) -> Array:
        """Return how many times groups enlarge the variance of each source's mean.

        It is Kish's ``1 + correlation * (size - 1)``, where a cluster is one source's
        rows in one group. An analysis of variance gives the correlation in clusters.
        """
        n_sources = len(self.n_rows)
        if self.units is None:
            return np.ones(n_sources)
        cluster = pd.factorize(pd.factorize(self.units)[0] * n_sources + self.codes)[0]
        n_clusters = cluster.max() + 1
        if n_clusters == len(values) or not values.var():
            return np.ones(n_sources)
        sizes = self.means(np.bincount(cluster)[cluster])
        of_cluster = means_by(values, cluster)[cluster]
        within = np.sum((values - of_cluster) ** 2) / (len(values) - n_clusters)
        shared = 0.0
        if n_clusters > n_sources:
            between = np.sum((of_cluster - self.means(values)[self.codes]) ** 2)
            excess = between - (n_clusters - n_sources) * within
            shared = max(0.0, excess / (len(values) - sizes.sum()))
        # Copies have no variance within a cluster, and so a correlation of 1.
        correlation = 1 - within / max(within + shared, 1e-12 * values.var())
        return 1 + correlation * (sizes - 1)


def means_by(values: Array, codes: Array) -> Array:
    return np.bincount(codes, values) / np.bincount(codes).clip(min=1)
