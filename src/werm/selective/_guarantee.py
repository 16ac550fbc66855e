"""Learn-then-Test: the lowest threshold whose risk is provably small enough."""

import bisect
import math

import numpy as np
from scipy.special import bdtr, rel_entr

from werm._fitting.confidence import rank
from werm._inputs.types import Array

_N_STARTS = 20


def rows_needed(max_risk: float, delta: float) -> int:
    """Return the fewest rows, all without loss, that can certify a risk in [0, 1]."""
    return math.ceil(math.log(delta) / math.log1p(-max_risk))


def certified_threshold(
    losses: Array, confidence: Array, max_risk: float, delta: float, *, binary: bool
) -> float:
    """Return the lowest threshold that passes, or infinity. Losses lie in [0, 1].

    Thresholds are tested from the highest down. Each start has an equal share of
    ``delta``. A test that passes hands its shares on, and one that fails loses them.
    """
    order, ends = rank(confidence)
    ranked, sizes = confidence[order], np.arange(1, len(order) + 1)[ends]
    p_value = _binomial if binary else _hoeffding_bentkus
    p_values = p_value(losses[order].cumsum()[ends], sizes, max_risk)
    starts = _starts(ranked, max_risk, delta)
    fresh = np.bincount(starts).tolist()
    carried, accepted = fresh[0], 0
    for size, p in zip(sizes.tolist(), p_values.tolist(), strict=True):
        if p <= delta * max(carried, fresh[size]) / len(starts):
            carried, accepted = carried + fresh[size], size
        else:
            carried = 0
    if accepted in (0, len(ranked)):
        return -math.inf if accepted else math.inf
    # Given the best rejected row, those above it are an i.i.d. sample of what this
    # threshold accepts, even with ties.
    return float(np.nextafter(ranked[accepted], np.inf))


def _starts(ranked: Array, max_risk: float, delta: float) -> Array:
    """Return how many rows each start accepts. The losses play no part."""
    n_rows = len(ranked)
    sizes = np.unique(-(-n_rows * np.arange(1, _N_STARTS + 1) // _N_STARTS))
    # A start that is too small ever to pass would only use up a share of delta.
    while len(sizes) > 1 and sizes[0] < rows_needed(max_risk, delta / len(sizes)):
        sizes = sizes[1:]
    return np.append(np.searchsorted(-ranked, -ranked[sizes[:-1]]), n_rows)


def least_certifiable_risk(
    losses: Array, confidence: Array, delta: float, *, binary: bool
) -> float:
    """Return the least target, to three decimals, at which some threshold passes."""

    def passes(thousandths: int) -> bool:
        risk = thousandths / 1000
        return (
            certified_threshold(losses, confidence, risk, delta, binary=binary) < np.inf
        )

    return (1 + bisect.bisect(range(1, 1000), False, key=passes)) / 1000


def _binomial(totals: Array, sizes: Array, max_risk: float) -> Array:
    return bdtr(np.minimum(np.ceil(totals), sizes), sizes, max_risk)


def _hoeffding_bentkus(totals: Array, sizes: Array, max_risk: float) -> Array:
    risk = np.minimum(totals / sizes, max_risk)
    divergence = rel_entr(risk, max_risk) + rel_entr(1 - risk, 1 - max_risk)
    hoeffding = np.exp(-sizes * divergence)
    return np.minimum(hoeffding, math.e * _binomial(totals, sizes, max_risk))
