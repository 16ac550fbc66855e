"""Risk against coverage. The accumulated loss is piecewise linear in the coverage."""

from typing import Any

import numpy as np

from werm._inputs.arguments import check_coverage
from werm._inputs.bins import rank
from werm._inputs.sample import check_numbers, check_sample_weight
from werm._inputs.types import Array, ArrayLike


def selective_risk(
    losses: ArrayLike,
    confidence: ArrayLike,
    coverage: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
) -> Any:
    """Return the mean loss over the most confident share of the rows.

    Rows with equal confidence share their mean loss, and a row on the cut counts in
    part, so the result does not depend on row order.

    Parameters
    ----------
    losses : array-like of shape (n_samples,)
        The loss of each row.
    confidence : array-like of shape (n_samples,)
        Higher is surer. Only the order matters.
    coverage : float or array-like
        The share of rows to keep, in (0, 1].
    sample_weight : array-like of shape (n_samples,), default=None
        How much each row counts, towards both risk and coverage.

    Returns
    -------
    float or ndarray
        The risk, in the shape of ``coverage``.

    See Also
    --------
    werm.selective.risk_coverage_curve : The risk at every coverage.
    werm.selective.make_selective_scorer : Selective risk as a scorer.

    Examples
    --------
    >>> from werm.selective import selective_risk
    >>> selective_risk([0, 1, 2, 9], [4, 3, 2, 1], [0.5, 1.0])
    array([0.5, 3. ])
    """
    levels = check_coverage(coverage)
    covered, accumulated, _ = _accumulate(losses, confidence, sample_weight)
    risk = np.interp(levels, np.append(0, covered), np.append(0, accumulated)) / levels
    return risk if levels.ndim else float(risk)


def risk_coverage_curve(
    losses: ArrayLike, confidence: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> tuple[Array, Array, Array]:
    """Return the selective risk at every distinct confidence.

    Parameters
    ----------
    losses, confidence, sample_weight : array-like of shape (n_samples,)
        As in :func:`selective_risk`.

    Returns
    -------
    coverage : ndarray
        Increasing shares of the rows, ending at 1.
    risk : ndarray
        The mean loss of those rows.
    thresholds : ndarray
        Decreasing confidences. Point k keeps ``confidence >= thresholds[k]``.

    See Also
    --------
    werm.selective.selective_risk : The risk at one coverage.
    werm.selective.aurc : The area under the risk-coverage curve.

    Examples
    --------
    >>> from werm.selective import risk_coverage_curve
    >>> risk_coverage_curve([0, 1, 2, 1], [0.9, 0.5, 0.5, 0.1])
    (array([0.25, 0.75, 1.  ]), array([0., 1., 1.]), array([0.9, 0.5, 0.1]))
    """
    covered, accumulated, thresholds = _accumulate(losses, confidence, sample_weight)
    return covered, accumulated / covered, thresholds


def aurc(
    losses: ArrayLike, confidence: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Return the area under the risk-coverage curve; lower is better.

    This is the exact integral of :func:`selective_risk` over coverage, and it takes
    the same arguments.

    See Also
    --------
    werm.selective.augrc : An area that the surest rows sway less.
    werm.selective.risk_coverage_curve : The risk at every coverage.

    Examples
    --------
    >>> from werm.selective import aurc
    >>> round(aurc([0, 1], [2, 1]), 4)  # (1 - log 2) / 2
    0.1534
    """
    covered, accumulated, _ = _accumulate(losses, confidence, sample_weight)
    # Between two knots the risk is slope + intercept / coverage.
    widths = np.diff(covered)
    rises = np.diff(accumulated)
    slopes = np.divide(rises, widths, out=np.zeros_like(rises), where=widths > 0)
    intercepts = accumulated[:-1] - slopes * covered[:-1]
    return float(accumulated[-1] + intercepts @ np.log1p(widths / covered[:-1]))


def augrc(
    losses: ArrayLike, confidence: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Return the area under the generalised risk-coverage curve; lower is better.

    The generalised risk is coverage times :func:`selective_risk`, so the few surest
    rows sway this area less than they do :func:`aurc`. The arguments are the same.

    See Also
    --------
    werm.selective.aurc : The area under the risk-coverage curve.

    References
    ----------
    Traub et al., "Overcoming common flaws in the evaluation of selective classification
    systems", NeurIPS, 2024.

    Examples
    --------
    >>> from werm.selective import augrc
    >>> augrc([0, 1], [2, 1])
    0.125
    """
    covered, accumulated, _ = _accumulate(losses, confidence, sample_weight)
    return float(np.trapezoid(np.append(0, accumulated), np.append(0, covered)))


def _accumulate(
    losses: ArrayLike, confidence: ArrayLike, sample_weight: ArrayLike | None
) -> tuple[Array, Array, Array]:
    """Return coverage, coverage times risk, and each distinct confidence."""
    losses = check_numbers(losses, "losses")
    if len(losses) == 0:
        raise ValueError("losses is empty; the risk needs at least one row.")
    confidence = check_numbers(confidence, "confidence", len(losses))
    if sample_weight is None:
        order, ranked, ends = rank(confidence)
        mass = np.arange(1.0, len(losses) + 1)
    else:
        weights = check_sample_weight(sample_weight, len(losses))
        losses = (weights * losses)[weights > 0]
        confidence = confidence[weights > 0]
        order, ranked, ends = rank(confidence)
        mass = weights[weights > 0][order].cumsum()
    accumulated = losses[order].cumsum()[ends]
    return mass[ends] / mass[-1], accumulated / mass[-1], ranked[ends]
