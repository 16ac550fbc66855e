"""The bounds of the chapter on the paper's open questions."""

from math import log, sqrt

import numpy as np
from sklearn.utils.validation import check_array

from werm._inputs.arguments import check_count, check_number
from werm._inputs.sample import check_numbers, check_sample_weight
from werm._inputs.types import Array, ArrayLike


def misspecified_bound(
    best_risk: float, n: int, delta: float, *, n_functions: int, loss_bound: float = 1.0
) -> float:
    """Bound the weighted excess risk of a fit whose class need not hold the truth.

    With ``t = log((n_functions + 1) / delta) / n``, it is result A of
    :doc:`/book/open-questions`::

        (sqrt(best_risk) + (sqrt(2) + sqrt(2 * loss_bound / 3)) * sqrt(t)) ** 2

    Parameters
    ----------
    best_risk : float
        The least weighted excess risk in the class.
    n : int
        The number of rows.
    delta : float in (0, 1)
        The chance that the bound fails.
    n_functions : int
        The size of the class.
    loss_bound : float, default=1.0
        A bound on the weighted excess loss. It is 1 for margins.

    Returns
    -------
    float
        The bound, for the fit with the true weights.

    See Also
    --------
    werm.theory.tsybakov_bound : Turns a weighted risk into a plain one.

    Examples
    --------
    >>> from werm.theory import misspecified_bound
    >>> round(misspecified_bound(0.01, 10_000, 0.05, n_functions=20), 3)
    0.024
    """
    check_number(best_risk, "best_risk", 0, brackets="[)")
    check_count(n, "n")
    check_number(delta, "delta", 0, 1)
    check_count(n_functions, "n_functions")
    check_number(loss_bound, "loss_bound", 0)
    t = log((n_functions + 1) / delta) / n
    return (sqrt(best_risk) + sqrt(2 * t) + sqrt(2 * loss_bound * t / 3)) ** 2


def tsybakov_bound(
    weighted_risk: float, exponent: float, constant: float = 1.0
) -> float:
    """Bound a classifier's plain excess risk by its weighted one, under Tsybakov noise.

    Let a margin of u or less have a chance of at most ``constant * u ** exponent``.
    With q the exponent, result B of :doc:`/book/open-questions` gives::

        2 * (constant * weighted_risk ** (q + 1)) ** (1 / (q + 2))

    See Also
    --------
    werm.dgp.TsybakovTrap : A process that meets the condition.

    Examples
    --------
    >>> from werm.theory import tsybakov_bound
    >>> round(tsybakov_bound(0.001, exponent=1), 3)
    0.02
    """
    check_number(weighted_risk, "weighted_risk", 0, brackets="[)")
    check_number(exponent, "exponent", 0)
    check_number(constant, "constant", 0)
    return 2 * (constant * weighted_risk ** (exponent + 1)) ** (1 / (exponent + 2))


def power_loss_variance(scales: ArrayLike, weights: ArrayLike, power: float) -> float:
    """Return n times the limiting variance of a constant fitted by a power loss.

    The loss is the absolute error to a ``power`` p of at least 2. Each row has a weight
    w, and symmetric noise of one shape and the scale s. The result is::

        mean(w ** 2 * s ** (2 * p - 2)) / mean(w * s ** (p - 2)) ** 2

    That leaves out a factor which depends only on the shape, and is 1 for squared loss.
    It is least at ``w = s ** -p``, the weight of result C of
    :doc:`/book/open-questions`.

    See Also
    --------
    werm.theory.bernstein_ratio : Checks a weight for any loss.

    Examples
    --------
    >>> from werm.theory import power_loss_variance
    >>> power_loss_variance([1, 3], [1, 1], power=2)
    5.0
    """
    check_number(power, "power", 2, brackets="[)")
    s = _checked_scales(scales)
    w = check_sample_weight(weights, len(s))
    noise = np.mean(w**2 * s ** (2 * power - 2))
    curvature = np.mean(w * s ** (power - 2))
    return float(noise / curvature**2)


def offset_complexity(X: ArrayLike, scales: ArrayLike, weights: ArrayLike) -> float:
    """Return the mean offset complexity of linear functions of the columns of X.

    It equals the mean weighted squared error of weighted least squares, on these rows.
    With H the hat matrix of the weighted columns, it is result D of
    :doc:`/book/open-questions`::

        mean(weights * scales ** 2 * diag(H))

    ``scales`` holds each row's standard deviation. With one over its square as the
    weight, the result is the rank of X over its number of rows.

    See Also
    --------
    werm.theory.local_rademacher : The measure of complexity for bounded losses.

    References
    ----------
    Liang, Rakhlin and Sridharan, "Learning with Square Loss: Localization through
    Offset Rademacher Complexity", COLT, 2015.

    Examples
    --------
    >>> from werm.theory import offset_complexity
    >>> round(offset_complexity([[1], [1]], [1, 10], [1, 0.01]), 3)
    0.5
    """
    columns = check_array(X, input_name="X")
    s = _checked_scales(scales, len(columns))
    w = check_sample_weight(weights, len(columns))
    columns = columns * np.sqrt(w)[:, np.newaxis]
    leverage = np.sum(columns * np.linalg.pinv(columns).T, axis=1)
    return float(np.mean(w * s**2 * leverage))


def _checked_scales(scales: ArrayLike, n_rows: int | None = None) -> Array:
    checked = check_numbers(scales, "scales", n_rows)
    if not len(checked) or checked.min() <= 0:
        raise ValueError("scales must be positive, and there must be at least one.")
    return checked
