"""The ratio of variance to mean of an excess loss."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from werm._fitting.losses import Loss, check_loss, prediction_losses
from werm._inputs.arguments import check_count
from werm._inputs.sample import check_weights
from werm._inputs.types import Array, ArrayLike, Seed


def bernstein_ratio(
    process: Any,
    hypotheses: Iterable[Callable[[Array], ArrayLike]],
    loss: Loss,
    *,
    weight: Callable[[Array], ArrayLike] | None = None,
    n_samples: int = 200_000,
    random_state: Seed = None,
) -> Array:
    """Estimate Var[h] / E[h] for the excess loss h of each hypothesis.

    Here ``h = weight(x) * (loss(y, f(x)) - loss(y, bayes(x)))``. The largest ratio
    over a class is the constant B of its Bernstein condition, in the paper's form.
    The form with the mean square, E[h²] <= B E[h], has a ratio larger by E[h].

    Parameters
    ----------
    process : object
        Has ``sample(n, random_state)`` and ``bayes(X)``. If it also has ``eta(X)``,
        the chance of label 1 against 0, the labels are averaged out exactly and only
        x is sampled.
    hypotheses : iterable of callables
        Each maps X to predictions.
    loss : {"squared_error", "absolute_error", "zero_one"} or callable
        A callable maps ``(y, prediction)`` to one loss per row.
    weight : callable, default=None
        Maps X to weights, as ``process.weight`` does. None gives the plain ratio.
    n_samples : int, default=200_000
        The size of the Monte Carlo sample that all hypotheses share.
    random_state : int, Generator or RandomState, default=None
        Seeds that sample.

    Returns
    -------
    ndarray of shape (n_hypotheses,)
        The ratios: 0 where h is always 0, and infinite where h varies but its mean
        is not positive. That can also mean that ``n_samples`` is too small.

    See Also
    --------
    werm.theory.rademacher_fixed_point : The radius that sets the rate.

    References
    ----------
    Zhang, Lin, Li, Zheng, Raj, Schneider and Nevmyvaka, "Reweighting Improves
    Conditional Risk Bounds", TMLR, 2024.

    Examples
    --------
    >>> from werm.dgp import HiddenSigns
    >>> from werm.theory import bernstein_ratio
    >>> process = HiddenSigns(signs=(1,), margin=0.1, mass=1.0)
    >>> wrong = [lambda X: 1 - process.bayes(X)]
    >>> bernstein_ratio(process, wrong, "zero_one").round(2)
    array([9.9])
    >>> bernstein_ratio(process, wrong, "zero_one", weight=process.weight).round(2)
    array([0.99])
    """
    check_loss(loss, probabilities=False)
    check_count(n_samples, "n_samples", 2)
    X, y = process.sample(n_samples, random_state)
    omega = 1.0 if weight is None else check_weights(weight(X), n_samples)
    outcomes = [(y, 1.0)]
    if hasattr(process, "eta"):
        eta = process.eta(X)
        outcomes = [(np.ones_like(y), eta), (np.zeros_like(y), 1 - eta)]
    best = process.bayes(X)
    floors = [prediction_losses(loss, outcome, best) for outcome, _ in outcomes]

    ratios = []
    for hypothesis in hypotheses:
        prediction = hypothesis(X)
        mean = 0.0
        second_moment = 0.0
        for (outcome, chance), floor in zip(outcomes, floors, strict=True):
            excess = omega * (prediction_losses(loss, outcome, prediction) - floor)
            mean += float(np.mean(chance * excess))
            second_moment += float(np.mean(chance * excess**2))
        if mean > 0:
            ratios.append(max(second_moment - mean**2, 0) / mean)
        else:
            ratios.append(np.inf if second_moment else 0.0)
    if not ratios:
        raise ValueError("hypotheses is empty; pass at least one function of X.")
    return np.array(ratios)
