import numpy as np
import pandas as pd
import pytest

from werm.experiments import fit_rate


def test_interval_covers_a_known_slope_at_its_level():
    rng, n = np.random.default_rng(0), np.repeat([10, 40, 900], 100)
    runs = pd.concat(
        pd.DataFrame({"method": i, "n": n, "risk": rng.exponential(n**-0.5)})
        for i in range(400)
    )
    rates = fit_rate(runs)
    assert rates["slope"].mean() == pytest.approx(-0.5, abs=0.01)
    assert rates.eval("low < -0.5 < high").mean() == pytest.approx(0.95, abs=0.03)


def test_needs_positive_means():
    with pytest.raises(ValueError, match="positive mean risk"):
        fit_rate(pd.DataFrame({"method": "a", "n": [1, 2], "risk": [1, 0]}))
