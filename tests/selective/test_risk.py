import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.integrate import quad

from werm.selective import augrc, aurc, risk_coverage_curve, selective_risk

LEVELS = np.array([0.01, 0.25, 0.4, 0.77, 1.0])
ROWS = st.lists(
    st.tuples(st.integers(0, 9), st.integers(0, 4), st.integers(1, 3)),
    min_size=1,
    max_size=6,
).map(lambda rows: np.array(rows).T)


@pytest.mark.parametrize("losses", set(itertools.permutations([1, 1, 0, 0])))
def test_equal_confidence_shares_the_loss(losses):
    assert_allclose(selective_risk(losses, [7] * 4, LEVELS), 0.5)
    assert_allclose([aurc(losses, [7] * 4), augrc(losses, [7] * 4)], [0.5, 0.25])


@given(ROWS)
def test_risk_is_the_mean_over_all_ways_to_break_ties(rows):
    losses, confidence, _ = rows
    n = len(losses)
    kept = np.clip(LEVELS[:, np.newaxis] * n - np.arange(n), 0, 1)
    risks = [
        kept @ losses[np.lexsort((order, -confidence))] / (LEVELS * n)
        for order in itertools.permutations(range(n))
    ]
    assert_allclose(selective_risk(losses, confidence, LEVELS), np.mean(risks, axis=0))
    assert_allclose(selective_risk(losses, confidence, 1), losses.mean())


@given(ROWS)
def test_curve_and_areas(rows):
    losses, confidence, _ = rows
    coverage, risk, thresholds = risk_coverage_curve(losses, confidence)
    assert_allclose(coverage, [np.mean(confidence >= t) for t in thresholds])
    assert_allclose(risk, [losses[confidence >= t].mean() for t in thresholds])
    for power, area in enumerate([aurc, augrc]):

        def height(c, power=power):
            return c**power * selective_risk(losses, confidence, c)

        expected, _ = quad(height, 0, 1, points=coverage)
        assert_allclose(area(losses, confidence), expected, atol=1e-8)


@given(ROWS)
def test_integer_weights_equal_repeated_rows(rows):
    losses, confidence, counts = rows
    with_outlier = np.append(losses, 1e300), np.append(confidence, 9)
    weighted = selective_risk(*with_outlier, LEVELS, sample_weight=[*counts, 0])
    repeated = selective_risk(losses.repeat(counts), confidence.repeat(counts), LEVELS)
    assert_allclose(weighted, repeated)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([1], [1], 0), "coverage must lie"),
        (([1], [1], [0.5, 1.1]), "coverage must lie"),
        (([1], [1], np.nan), "coverage must lie"),
        (([1], [np.nan], 1), "confidence contains NaN"),
        (([np.inf], [1], 1), "losses contains infinity"),
        (([1, 2], [1], 1), "confidence has 1 values for 2 rows"),
        (([], [], 1), "empty"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        selective_risk(*arguments)
