"""From a weight model's output to the weights that a learner is given."""

import numpy as np

from werm._fitting.statistics import effective_sample_size, weighted_quantile
from werm._inputs.types import Array
from werm._inputs.warning import warn


def training_weights(learned: Array, user: Array | None, clip: float | None) -> Array:
    """Clip the learned weights, multiply by the user's, and keep the user's total.

    Any other total would change how strongly a learner regularises.
    """
    user = np.ones(len(learned)) if user is None else user
    positive = learned > 0
    if not positive.any():
        warn(
            "The weight model gave weight 0 to every row, so the rows count equally "
            "and the fit is plain ERM. It may have too few rows to learn from."
        )
        return user
    learned = learned / learned.max()
    if clip is not None:
        # A weight of exactly 0 says "ignore this row", so it stays 0.
        median = weighted_quantile(learned[positive], 0.5, user[positive])
        learned = np.where(positive, learned.clip(median / clip, median * clip), 0)
    weights = user * learned
    return weights * (user.sum() / weights.sum())


def warn_if_degenerate(weights: Array, labels: Array | None) -> None:
    size = effective_sample_size(weights)
    summary = f"The effective sample size is {size:.1f} of {len(weights)} rows."
    if size < max(0.01 * len(weights), min(0.1 * len(weights), 10)):
        warn(
            f"The weights collapse onto a few rows. {summary} Use a smoother weight "
            "model, or for a regressor a lower clip."
        )
    if labels is not None and len(lost := np.setdiff1d(labels, labels[weights > 0])):
        warn(
            f"The weights leave nothing on class {lost.tolist()}, so it will not be "
            f"predicted. {summary}"
        )
