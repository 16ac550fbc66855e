import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from werm import KnownWeight, WeightedERMRegressor, WermWarning

pytestmark = pytest.mark.filterwarnings("error")
MODEL = WeightedERMRegressor(Ridge(), KnownWeight(lambda X: np.ones(len(X))))


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame])
@pytest.mark.parametrize("n_copied", [60, 240])
def test_copies_are_named_unless_they_have_groups(linear, form, n_copied):
    rows = np.append(np.arange(240), np.arange(n_copied))
    X, y = form(linear[0][rows]), linear[1][rows]
    with pytest.warns(WermWarning, match=f"{n_copied} of {len(y)} rows repeat.*groups"):
        MODEL.fit(X, y)
    MODEL.fit(X, y, groups=rows)
    MODEL.fit(X, y, sample_weight=np.arange(len(y)) < 240)


@pytest.mark.parametrize(("n_values", "n_columns"), [(3, 3), (50, 1), (200, 1), (8, 0)])
def test_few_distinct_values_raise_no_alarm(n_values, n_columns):
    rng = np.random.default_rng(0)
    codes = rng.integers(n_values, size=(1000, n_columns or 1))
    X = codes if n_columns else np.eye(n_values)[codes[:, 0]]
    y = codes[:, 0] % 2 + (rng.random(1000) < 0.2)
    assert MODEL.fit(X, y).effective_sample_size_ == pytest.approx(1000)
