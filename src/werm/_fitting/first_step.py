"""The first step of every fit: checking its data, and reading its table once."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import issparse

from werm._fitting.estimators import boosters_in, layers, learns_from_read_table
from werm._fitting.periods import in_order_of_time
from werm._inputs.sample import Sample, check_rows, source_codes
from werm._inputs.tables import ReadTable
from werm._inputs.types import ArrayLike, Estimator, Table
from werm.tables._reader import MOST_COLUMNS, learn_table


def check_sample(
    X: Table,
    y: Any,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    sources: ArrayLike | None = None,
    time: ArrayLike | None = None,
    *,
    target: str | None,
    learners: Sequence[Estimator] = (),
) -> Sample:
    """Check a fit's data, leave out the rows of weight 0, sort by time, and read X.

    ``target`` is "labels", "numbers" or None for any. If none of the ``learners``
    depends on the reading, text is categories, and an X that is no ordinary table goes
    unread. A learner that is None is a default one.
    """
    sample = check_rows(X, y, sample_weight, groups, target=target)
    sample = in_order_of_time(sample, time)
    if sources is not None:
        codes = source_codes(sources, sample.n_given)[0]
        sample = replace(sample, sources=codes[sample.positions])
    X = sample.X
    if isinstance(X, ReadTable):
        return replace(sample, table=X)
    readers = [each for each in learners if learns_from_read_table(each)]
    if not is_readable(X):
        # An outside booster takes such an X as it is. Our own learners must refuse it.
        readers = [each for each in readers if not any(map(boosters_in, layers(each)))]
    is_boxed = isinstance(X, np.ndarray) and X.dtype == object
    if not readers and (is_boxed or not is_readable(X)):
        return sample
    return replace(sample, table=learn_table(X, parse_text=bool(readers)))


def is_readable(X: Table) -> bool:
    return len(X.shape) == 2 and 0 < X.shape[1] <= MOST_COLUMNS and not issparse(X)
