"""Rates from Zhang et al. (2024). The paper gives no constants, so the caller does."""

from math import log, sqrt

import pandas as pd

from werm._inputs.arguments import check_choice, check_count, check_number


def risk_bounds(
    task: str,
    epsilon: float,
    *,
    gamma: float,
    level: float,
    mass: float,
    constant: float = 1.0,
) -> pd.DataFrame:
    """Return Table 1: bounds on the excess risk after about ``1 / epsilon`` rows.

    The paper's regression entries are larger by a needless factor ``1 / gamma``. Its
    last row also overcharges ERM, which gains from scarce noise too: it then matches
    weighted ERM in classification, and is of order ``epsilon / sqrt(level * gamma)``
    in regression.

    Parameters
    ----------
    task : {"classification", "regression"}
        Which half of the table.
    epsilon : float in (0, 1)
        The accuracy that the sample size buys.
    gamma : float in (0, 1]
        The smallest true weight.
    level : float
        The paper's c, at least ``gamma``. The region is where the weight exceeds it.
    mass : float in (0, 1]
        The probability of that region.
    constant : float, default=1.0
        Multiplies every bound.

    Returns
    -------
    DataFrame
        Columns "erm" and "weighted". Row "overall" bounds the excess risk, and
        "region" the excess risk given the region. Row "diminishing" bounds the former
        when little mass lies outside the region, and is NaN when too much does.

    See Also
    --------
    werm.theory.classification_sample_size : The rows to fit a classifier.
    werm.theory.regression_sample_size : The rows to fit the mean.

    References
    ----------
    Zhang, Lin, Li, Zheng, Raj, Schneider and Nevmyvaka, "Reweighting Improves
    Conditional Risk Bounds", TMLR, 2024.

    Examples
    --------
    >>> from werm.theory import risk_bounds
    >>> risk_bounds("classification", 0.001, gamma=0.01, level=0.5, mass=0.5)
                 erm  weighted
    overall      0.1     0.100
    region       0.2     0.004
    diminishing  NaN       NaN
    """
    check_choice(task, "task", ["classification", "regression"])
    classify = task == "classification"
    check_number(epsilon, "epsilon", 0, 1)
    check_number(gamma, "gamma", 0, 1, "(]")
    check_number(level, "level", gamma, 1 if classify else float("inf"), "[]")
    check_number(mass, "mass", 0, 1, "(]")
    check_number(constant, "constant", 0)

    scale = constant * epsilon
    erm = scale / gamma
    weighted = scale / level
    diminishing = (1 - mass) * level ** (2 if classify else 1) <= epsilon
    # The region and the rest each add a term.
    rest = weighted if classify else sqrt(erm * weighted)
    scarce = [weighted + rest, 2 * weighted]
    rows = {
        "overall": [erm, erm],
        "region": [erm / mass, weighted / mass],
        "diminishing": scarce if diminishing else [float("nan")] * 2,
    }
    return pd.DataFrame.from_dict(rows, orient="index", columns=["erm", "weighted"])


def classification_sample_size(
    epsilon: float, delta: float, *, dimension: int, constant: float = 1.0
) -> float:
    """Return the rows that Theorem 4.1 (the classifier) or 4.3 (the margin) asks for.

    Parameters
    ----------
    epsilon : float in (0, 1)
        The accuracy wanted.
    delta : float in (0, 1)
        The chance of failure allowed.
    dimension : int
        The VC dimension or pseudo-dimension of the class.
    constant : float, default=1.0
        The factor that the theorem leaves open.

    Returns
    -------
    float
        ``constant * (dimension * log(1/epsilon) + log(1/delta)) / epsilon``.

    See Also
    --------
    werm.theory.general_sample_size : The bound for a general loss.
    werm.theory.risk_bounds : The rates, side by side.

    References
    ----------
    Zhang, Lin, Li, Zheng, Raj, Schneider and Nevmyvaka, "Reweighting Improves
    Conditional Risk Bounds", TMLR, 2024.

    Examples
    --------
    >>> from werm.theory import classification_sample_size
    >>> round(classification_sample_size(0.01, 0.05, dimension=3))
    1681
    """
    _check_common(epsilon, delta, dimension, constant)
    return constant * (dimension * log(1 / epsilon) + log(1 / delta)) / epsilon


def separation_sample_size(
    epsilon: float, delta: float, *, dimension: int, gamma: float, constant: float = 1.0
) -> float:
    """Return the rows at which Theorem 4.2 separates ERM from weighted ERM.

    That is ``constant * d * log(d) * log(1/delta) / (gamma * epsilon)``, where the
    paper's constant is 64. We keep ``log(d)`` at 1 or more, or one dimension would
    need no data. ``gamma`` is the smallest margin. ERM fails only if it is of order
    ``epsilon / (log(d) * log(1/delta))`` or less, and weighted ERM needs weights with
    a mean squared error of order ``gamma * epsilon``. For the other arguments see
    :func:`classification_sample_size`.

    See Also
    --------
    werm.dgp.ThresholdTrap : The process on which ERM fails.

    References
    ----------
    Zhang, Lin, Li, Zheng, Raj, Schneider and Nevmyvaka, "Reweighting Improves
    Conditional Risk Bounds", TMLR, 2024.
    """
    _check_common(epsilon, delta, dimension, constant)
    check_number(gamma, "gamma", 0, 1, "(]")
    complexity = dimension * max(log(dimension), 1)
    return constant * complexity * log(1 / delta) / (gamma * epsilon)


def regression_sample_size(
    epsilon: float,
    delta: float,
    *,
    dimension: int,
    gamma: float,
    min_variance: float,
    constant: float = 1.0,
) -> float:
    """Return the rows that Theorem 4.5 asks for, to fit the mean with weights.

    The weights must have a mean squared error of order ``gamma * epsilon``, and be at
    most a fixed multiple of the true ones. Then ``gamma`` enters only through a
    logarithm. The paper's size is this one over ``gamma``; it needs no such multiple,
    but is enough for plain ERM too.

    The variance lies between ``min_variance``, the paper's c₃, and ``1 / gamma``.
    For the other arguments see :func:`classification_sample_size`.

    See Also
    --------
    werm.theory.variance_sample_size : The rows to fit the variance.

    References
    ----------
    Zhang, Lin, Li, Zheng, Raj, Schneider and Nevmyvaka, "Reweighting Improves
    Conditional Risk Bounds", TMLR, 2024.
    """
    _check_common(epsilon, delta, dimension, constant)
    _check_variances(gamma, min_variance)
    logs = -log(epsilon * gamma * min_variance * delta)
    return constant * dimension * logs / (epsilon * min_variance**2)


def variance_sample_size(
    epsilon: float,
    delta: float,
    *,
    dimension: int,
    gamma: float,
    min_variance: float,
    noise_bound: float,
    constant: float = 1.0,
) -> float:
    """Return the rows that Theorem 4.6 asks for, to fit the inverse variance.

    ``dimension`` is the sum of the pseudo-dimensions of the mean and variance
    classes, and ``noise_bound``, the paper's c₂, bounds the standardised noise. For
    the other arguments see :func:`regression_sample_size`.

    See Also
    --------
    werm.theory.regression_sample_size : The rows to fit the mean.

    References
    ----------
    Zhang, Lin, Li, Zheng, Raj, Schneider and Nevmyvaka, "Reweighting Improves
    Conditional Risk Bounds", TMLR, 2024.
    """
    _check_common(epsilon, delta, dimension, constant)
    _check_variances(gamma, min_variance)
    check_number(noise_bound, "noise_bound", 1, brackets="[)")
    noise = noise_bound**2
    precision = min_variance**-2
    factors = (1 + noise + precision) * (noise + log(gamma) ** 2) / noise
    logs = log(precision * (1 + noise + noise / gamma) / (epsilon * delta))
    return constant * factors * dimension * logs / epsilon


def general_sample_size(
    epsilon: float,
    delta: float,
    *,
    dimension: int,
    max_weight: float,
    loss_bound: float,
    lipschitz: float,
    constant: float = 1.0,
) -> float:
    """Return the rows that Theorem 4.7 asks for, under Assumption 1.

    ``max_weight``, ``loss_bound`` and ``lipschitz`` are the paper's c₁, a and L. The
    leading factor is ``(1 + c₁ a) ** 2``; the paper's ``(c₁ a) ** 2`` asks for too few
    rows when c₁ a is small. A negative ``log(c₁ L)`` counts as 0. For the other
    arguments see :func:`classification_sample_size`.

    See Also
    --------
    werm.theory.classification_sample_size : The rows to fit a classifier.
    werm.theory.regression_sample_size : The rows to fit the mean.

    References
    ----------
    Zhang, Lin, Li, Zheng, Raj, Schneider and Nevmyvaka, "Reweighting Improves
    Conditional Risk Bounds", TMLR, 2024.
    """
    _check_common(epsilon, delta, dimension, constant)
    check_number(max_weight, "max_weight", 0)
    check_number(loss_bound, "loss_bound", 0)
    check_number(lipschitz, "lipschitz", 0)
    size = max_weight * loss_bound
    logs = dimension * log(1 / epsilon) + log(max(max_weight * lipschitz, 1) / delta)
    return constant * ((1 + size) ** 2 * logs + size * log(1 / delta)) / epsilon


def _check_common(epsilon: float, delta: float, d: int, constant: float) -> None:
    check_number(epsilon, "epsilon", 0, 1)
    check_number(delta, "delta", 0, 1)
    check_count(d, "dimension")
    check_number(constant, "constant", 0)


def _check_variances(gamma: float, min_variance: float) -> None:
    check_number(gamma, "gamma", 0, 1, "(]")
    check_number(min_variance, "min_variance", 0, 1, "(]")
