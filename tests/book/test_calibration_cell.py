"""The cell for a calibration curve gives narrower errors, and honest ones."""

import numpy as np
import pandas as pd
import pytest
from laboratory import bent_line, calibrate, coverage_by_fifth, two_instruments
from notebooks import run_last_cell
from numpy.testing import assert_allclose


def line(seed, std=lambda x: 0.05 + x):
    rng = np.random.default_rng(seed)
    x = rng.random(100)
    columns = {"x": x, "y": rng.normal(10 * x, std(x)), "std": std(x)}
    return pd.DataFrame(columns).assign(day=rng.choice(list("abcdefghij"), 100))


def test_known_errors_are_used_uncapped_with_hc3():
    table = line(0, lambda x: 10 ** (3 * x - 2))
    found = calibrate("y ~ x", table, known_errors="std")[1]["weighted"]
    design = np.c_[np.ones(100), table.x] / table[["std"]].to_numpy()
    y, solver = (table.y / table["std"]).to_numpy(), np.linalg.pinv(design)
    hat = design @ solver
    left_out = (y - hat @ y) / (1 - hat.diagonal())
    assert_allclose(found["estimate"], solver @ y)
    assert_allclose(found["error"], np.sqrt(solver**2 @ left_out**2))


def test_learned_weights_sharpen_the_intercept_and_its_interval_covers():
    fits = [calibrate("y ~ x", line(seed)) for seed in range(40)]
    found = pd.DataFrame([table.loc["Intercept"] for _, table, _ in fits])
    squares = (found.xs("estimate", axis=1, level=1) ** 2).mean()
    assert squares["weighted"] < 0.6 * squares["plain"]
    assert (
        np.mean([fit.conf_int().loc["Intercept"].prod() < 0 for fit, *_ in fits]) > 0.87
    )


def test_days_that_read_high_or_low_widen_the_clustered_error():
    table = line(0)
    table["y"] += table["day"].isin(list("abcde"))
    alone, by_day = (
        calibrate("y ~ x", table, groups)[0].bse["Intercept"]
        for groups in (None, "day")
    )
    assert by_day > 1.5 * alone


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("std", 0, "positive error"),
        ("std", np.nan, "positive error"),
        ("y", np.nan, "missing values"),
        ("day", None, "needs a value"),
    ],
)
def test_a_bad_row_is_refused(column, value, message):
    table = line(0)
    table.loc[3, column] = value
    with pytest.raises(Exception, match=message):
        calibrate("y ~ x", table, groups="day", known_errors="std")


def test_the_variance_may_follow_any_column():
    runs = pd.DataFrame(map(two_instruments, np.random.default_rng(0).spawn(15)))
    assert (runs["ours"] ** 2).mean() < 0.6**2 * (runs["plain"] ** 2).mean()
    assert runs["warned"].mean() < 0.3


def test_the_band_covers_each_fifth_of_a_skewed_survey():
    assert coverage_by_fifth(0).between(0.85, 0.97).all()


def test_a_wrong_formula_brings_a_warning():
    assert bent_line(np.random.default_rng(0))["warned"]


def test_a_triplicate_fits_and_says_what_it_cannot_give():
    cell = run_last_cell("measurements")
    rows = cell["readings"].query("Run <= 3")
    with pytest.warns(UserWarning, match="3 runs or rows cannot test"):
        fit, table = cell["calibrate"](cell["equation"], rows, groups="Run")
    others = cell["readings"].query("Run > 3")
    band = fit.band(others)
    assert np.isfinite(table).all(axis=None) and fit.df_resid_inference == 2
    assert others["density"].between(band["low"], band["high"]).mean() > 0.7
    with pytest.raises(ValueError, match="48 readings are too few"):
        fit.band(others, level=0.99)
