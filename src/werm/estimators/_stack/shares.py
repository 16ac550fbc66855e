"""Which weighted fits the stack makes, and the rows that judge their shares."""

import numpy as np

from werm._fitting.cross_fit import OutOfFold
from werm._inputs.sample import Sample
from werm._inputs.types import Array
from werm.estimators._mix import stepped_mix
from werm.estimators._stack.confidence import LearnedConfidence
from werm.estimators._stack.learners import held_out_outputs

# A learner with a smaller share than this gets no weighted fit, which saves time. On
# a table of fewer rows the shares are too unsure for that, and the fits are cheap.
_LEAST_SHARE = 0.05
_ROWS_FOR_SURE_SHARES = 10_000


def worth_weighting(
    sample: Sample, plain_fits: dict[str, OutOfFold], confidence: LearnedConfidence
) -> list[str]:
    """Name the learners whose plain fit earns a share at some level of confidence."""
    if sample.n_rows < _ROWS_FOR_SURE_SHARES:
        return list(plain_fits)
    rows = held_out_errors(sample, held_out_outputs(plain_fits).predictions, confidence)
    shares = stepped_mix(*rows, n_bands=3, constant=False).shares.max(axis=0)
    return [name for k, name in enumerate(plain_fits) if shares[k] >= _LEAST_SHARE]


def held_out_errors(
    sample: Sample, predictions: Array, confidence: LearnedConfidence
) -> tuple[Array, Array, Array]:
    """Return the errors, the confidence and the weights of the held-out rows."""
    rows = confidence.held_out
    errors = predictions - sample.y[:, np.newaxis]
    return errors[rows], confidence.of_rows[rows], sample.weights[rows]
