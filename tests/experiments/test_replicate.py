import warnings

import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from werm import KnownWeight, WeightedERMRegressor
from werm.experiments import replicate


def draw(rng, n=1):
    return {"value": rng.random() * n}


def test_streams_are_distinct_and_survive_more_runs():
    few, many = (
        replicate(draw, n, grid={"n": [1, 1.0]}, random_state=0) for n in (2, 5)
    )
    assert many.columns.tolist() == ["run", "n", "value"]
    assert many["value"].nunique() == 10
    assert few["value"].tolist() == many.query("run < 2")["value"].tolist()


@pytest.mark.parametrize("form", [list, pd.DataFrame])
def test_several_rows_a_run(form):
    runs = replicate(lambda rng: form([{"a": 1}, {"a": 2}]), 2)
    assert runs.to_numpy().tolist() == [[0, 1], [0, 2], [1, 1], [1, 2]]


def test_progress_shows_on_a_terminal_or_on_request(capsys, monkeypatch):
    replicate(draw, 3)
    assert capsys.readouterr().err == ""
    replicate(draw, 3, progress=True)
    assert "3/3" in capsys.readouterr().err
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    replicate(draw, 4)
    assert "4/4" in capsys.readouterr().err


def test_bad_simulations():
    with pytest.raises(TypeError, match="must return a dict"):
        replicate(lambda rng: 1.0)
    with pytest.raises(ValueError, match="adds itself"):
        replicate(lambda rng: {"run": 1})
    with pytest.raises(ValueError, match="n_runs"):
        replicate(draw, 0)


def test_a_simulation_can_catch_its_own_warnings():
    def count_warnings(rng):
        X, nothing = rng.random((30, 1)), KnownWeight(lambda X: 0 * X[:, 0])
        with warnings.catch_warnings(record=True, action="always") as caught:
            WeightedERMRegressor(Ridge(), nothing).fit(X, X[:, 0])
        return {"warnings": len(caught)}

    assert replicate(count_warnings, 2)["warnings"].tolist() == [1, 1]
