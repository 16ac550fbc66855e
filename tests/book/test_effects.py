"""The cell for an effect gives the average effect."""

import numpy as np
import pytest
from effects import CHAPTER
from notebooks import code_cells, source


@pytest.fixture(scope="module")
def estimate():
    """The function as a reader has it, from its own cell alone."""
    texts, names = map(source, code_cells(CHAPTER)), {}
    exec(next(text for text in texts if "def estimate_effects" in text), names)
    return names["estimate_effects"]


def test_an_effect_that_grows_with_the_noise(estimate):
    rng = np.random.default_rng(0)
    X, treated = rng.integers(2, size=(4000, 1)), rng.random(4000) < 0.5
    y = (1 + 2 * X[:, 0]) * (treated + rng.normal(size=4000))
    table = estimate(X, y, treated)
    assert (np.abs(table["estimate"] - [2, 1.2, -0.8]) < 3 * table["error"]).all()
    assert table["error"].iloc[0] == pytest.approx((21 / 4000) ** 0.5, rel=0.1)
    assert table.loc["their difference", "p"] < 0.001


def test_a_small_arm_with_no_conversion_raises_no_alarm(estimate):
    rng = np.random.default_rng(0)
    X, treated = rng.normal(size=(1000, 2)), np.arange(1000) < 100
    y = (rng.random(1000) < 0.015) & ~treated
    assert estimate(X, y, treated)["p"].min() > 0.05


def test_a_messy_table_and_bad_input(messy, estimate):
    (X, y), treated = messy, np.arange(300) % 2
    found, error, _ = estimate(X, y + 2 * treated, treated).iloc[0]
    assert abs(found - 2) < 3 * error < 0.4
    with pytest.raises(ValueError, match="treated must be 0 or 1"):
        estimate(X, y, np.where(treated, "new", "old"))
