"""Binning a table ahead of histogram boosting."""

import numpy as np

from werm._inputs.bins import MAX_BINS, quantile_edges
from werm._inputs.tables import CodedTable
from werm._inputs.types import Array


class TableBinner:
    """Replace numbers by quantile bins, and keep the most frequent categories.

    Boosting bins its input anyway, but with sample weights it computes a weighted
    quantile for every edge, which takes most of the fit. It skips that for columns
    that have few enough values already.
    """

    def __init__(self, table: CodedTable) -> None:
        self.bins = [
            _ranks(column) if is_category else quantile_edges(column)
            for column, is_category in zip(
                table.values.T, table.is_category, strict=True
            )
        ]

    def __call__(self, table: CodedTable) -> Array:
        codes = np.empty(table.shape, dtype=np.float32, order="F")
        for j, bins in enumerate(self.bins):
            column = np.ascontiguousarray(table.values[:, j])
            if table.is_category[j]:
                codes[:, j] = bins[np.fmin(column, len(bins) - 1).astype(np.intp)]
            else:
                codes[:, j] = np.searchsorted(bins, column)
                codes[np.isnan(column), j] = np.nan
        return codes


def _ranks(codes: Array) -> Array:
    """Number the categories from the commonest. The last entry is for a missing one."""
    counts = np.bincount(codes[~np.isnan(codes)].astype(np.intp))
    commonest = np.argsort(-counts, kind="stable")[:MAX_BINS]
    ranks = np.full(len(counts) + 1, np.nan)
    ranks[commonest] = np.arange(len(commonest))
    return ranks
