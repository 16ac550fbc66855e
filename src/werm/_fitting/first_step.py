"""The first step of every fit: checking its data, and reading its table once."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import issparse

from werm._inputs.sample import Sample, check_rows, source_codes
from werm._inputs.tables import ReadTable
from werm._inputs.types import ArrayLike, Table
from werm.tables._reader import MOST_COLUMNS, TableReader, read_table


def check_sample(
    X: Table,
    y: Any,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    sources: ArrayLike | None = None,
    *,
    target: str | None,
    parse_text: bool = False,
) -> Sample:
    """Check the data of a fit, leave out the rows of weight 0, and read the table.

    ``target`` is "labels", "numbers" or None for any. Without ``parse_text``, no
    learner depends on the reading. Then text is categories, and an X that is no
    ordinary table goes unread.
    """
    sample = check_rows(X, y, sample_weight, groups, target=target)
    if sources is not None:
        codes = source_codes(sources, len(sample.kept))[0]
        sample = replace(sample, sources=codes[sample.kept])
    X = sample.X
    if isinstance(X, ReadTable):
        return replace(sample, table=X)
    is_table = len(X.shape) == 2 and 0 < X.shape[1] <= MOST_COLUMNS
    is_boxed = isinstance(X, np.ndarray) and X.dtype == object
    if not parse_text and (not is_table or is_boxed or issparse(X)):
        return sample
    return replace(sample, table=read_table(X, TableReader(X, parse_text)))
