"""Learn-then-Test: the lowest threshold whose risk is provably small enough."""

import bisect
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betainc, rel_entr

from werm._inputs.bins import rank
from werm._inputs.types import Array
from werm.selective._counting import Counting

_N_STARTS = 20
#: Maps total losses, numbers of draws and a risk to p-values for a risk that large.
Test = Callable[[Array, Any, float], Array]


def rows_needed(max_risk: float, delta: float) -> int:
    """Return the fewest rows, all without loss, that can certify a risk in [0, 1]."""
    return math.ceil(math.log(delta) / math.log1p(-max_risk))


class Evidence:
    """What the calibration rows say about each threshold, from the highest down."""

    def __init__(
        self, losses: Array, confidence: Array, countings: list[Counting], test: Test
    ) -> None:
        order, self.ranked, ends = rank(confidence)
        self.test = test
        #: How many rows each threshold accepts.
        self.n_accepted = np.arange(1, len(order) + 1)[ends]
        sums = [_running(losses[order], each.take(order)) for each in countings]
        #: For each counting and threshold, the total loss and the number of draws.
        self.totals, self.sizes = np.array(sums)[..., ends].swapaxes(0, 1)


def _running(losses: Array, counting: Counting) -> tuple[Array, Array]:
    """Return the total loss and the number of draws, as rows are accepted in turn."""
    by_draw = pd.Series(losses).groupby(counting.draws)
    # For each row: how many rows of its own draw came before it, and their losses.
    n_before = by_draw.cumcount().to_numpy()
    loss_before = by_draw.cumsum().to_numpy() - losses
    if counting.by_draw:
        # A draw's loss is the mean of its accepted rows, which each new row shifts.
        shifts = (losses - loss_before / n_before.clip(min=1)) / (n_before + 1)
        return shifts.cumsum(), np.cumsum(n_before == 0)
    n_rows = np.arange(1, len(losses) + 1)
    effective_size = n_rows**2 / np.cumsum(2 * n_before + 1)
    return losses.cumsum() / n_rows * effective_size, effective_size


def certified_threshold(evidence: Evidence, max_risk: float, delta: float) -> float:
    """Return the lowest threshold that passes, or infinity. Losses lie in [0, 1].

    Thresholds are tested from the highest down. Each start has an equal share of
    ``delta``. A test that passes hands its shares on, and one that fails loses them.
    """
    p_values = evidence.test(evidence.totals, evidence.sizes, max_risk).max(axis=0)
    ranked = evidence.ranked
    starts = _starts(evidence, max_risk, delta)
    fresh = np.bincount(starts).tolist()
    carried = fresh[0]
    accepted = 0
    for size, p in zip(evidence.n_accepted.tolist(), p_values.tolist(), strict=True):
        if p <= delta * max(carried, fresh[size]) / len(starts):
            carried = carried + fresh[size]
            accepted = size
        else:
            carried = 0
    if accepted in (0, len(ranked)):
        # Rows less sure than any of these were never tested, so they stay refused.
        return float(ranked[-1]) if accepted else math.inf
    # Given the best rejected row, those above it are an i.i.d. sample of what this
    # threshold accepts, even with ties.
    return float(np.nextafter(ranked[accepted], np.inf))


def _starts(evidence: Evidence, max_risk: float, delta: float) -> Array:
    """Return how many rows each start accepts. The losses play no part."""
    ranked = evidence.ranked
    n_rows = len(evidence.ranked)
    sizes = np.unique(-(-n_rows * np.arange(1, _N_STARTS + 1) // _N_STARTS))
    fewest = evidence.sizes.min(axis=0)
    draws = np.interp(sizes, [0, *evidence.n_accepted], [0, *fewest])
    # A start that is too small ever to pass would only use up a share of delta.
    while len(sizes) > 1 and draws[0] < rows_needed(max_risk, delta / len(sizes)):
        sizes = sizes[1:]
        draws = draws[1:]
    return np.append(np.searchsorted(-ranked, -ranked[sizes[:-1]]), n_rows)


def least_certifiable_risk(evidence: Evidence, delta: float) -> float:
    """Return the least target, to three decimals, at which some threshold passes."""

    def passes(thousandths: int) -> bool:
        return certified_threshold(evidence, thousandths / 1000, delta) < np.inf

    return (1 + bisect.bisect(range(1, 1000), False, key=passes)) / 1000


def binomial(totals: Array, sizes: Any, max_risk: float) -> Array:
    """Return the chance of at most this total, in a form that takes any real size."""
    totals = np.ceil(totals.round(6))
    chance = betainc(sizes - totals, totals + 1, 1 - max_risk)
    return np.where(totals < sizes, chance, 1)


def hoeffding_bentkus(totals: Array, sizes: Any, max_risk: float) -> Array:
    risk = (totals / sizes).clip(0, max_risk)
    divergence = rel_entr(risk, max_risk) + rel_entr(1 - risk, 1 - max_risk)
    hoeffding = np.exp(-sizes * divergence)
    return np.minimum(hoeffding, math.e * binomial(totals, sizes, max_risk))
