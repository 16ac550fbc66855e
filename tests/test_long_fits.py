"""What a fit shows while it runs and afterwards: progress, warnings and its shares."""

import re
import warnings

import numpy as np
import pytest
from sklearn import config_context
from sklearn.base import clone
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge

from werm import BlendedERMRegressor, StackedERMRegressor, WeightedERMRegressor
from werm.experiments import compare

RIDGE = [("ridge", Ridge())]


def bars(printed):
    """A bar redraws itself on one line, and ends that line when it closes."""
    return [
        re.findall(r"\r([\w ,]+): +(\d+)%", line) for line in printed.split("\n")[:-1]
    ]


@pytest.mark.parametrize("n_jobs", [None, 2])
@pytest.mark.parametrize(
    ("model", "names"),
    [
        (WeightedERMRegressor(Ridge()), "plain fit|weights|weighted fit|std|guard"),
        (BlendedERMRegressor(Ridge()), "plain fit|weights|weighted fit|std|guard"),
        (
            StackedERMRegressor(RIDGE),
            "ridge|effects|weights|weighted ridge|confidence|guard",
        ),
    ],
)
def test_one_bar_names_each_step_and_only_grows(linear, capsys, model, names, n_jobs):
    quiet = clone(model).set_params(cv=2, random_state=0).fit(*linear)
    assert capsys.readouterr().err == ""
    shown = clone(quiet).set_params(progress=True, n_jobs=n_jobs).fit(*linear)
    (bar,) = bars(capsys.readouterr().err)
    assert list(dict(bar)) == names.split("|")
    shares = [int(share) for _, share in bar]
    assert shares == sorted(shares) and shares[-1] == 100 and len({*shares}) > 6
    np.testing.assert_allclose(shown.predict(linear[0]), quiet.predict(linear[0]))


def test_compare_shows_one_bar_even_around_a_trainer_that_has_its_own(linear, capsys):
    model = WeightedERMRegressor(Ridge(), cv=2, progress=True)
    compare(model, *linear, cv=4, progress=True)
    (bar,) = bars(capsys.readouterr().err)
    assert {int(share) for _, share in bar} == {0, 25, 50, 75, 100}
    assert model.progress


def test_a_fitted_stack_displays_its_shares(linear):
    model = StackedERMRegressor([("<b>", Ridge()), ("mean", DummyRegressor())], cv=2)
    assert "share" not in model._repr_mimebundle_()["text/html"].split("</style>")[-1]
    table = model.fit(*linear)._repr_mimebundle_()["text/html"].split("surest")[-1]
    assert "weighted &lt;b&gt;" in table and "<b>" not in table
    assert re.findall(r"\d+%", table) == [f"{s:.0%}" for s in model.mix_.T.values.flat]
    with config_context(display="text"):
        assert list(model._repr_mimebundle_()) == ["text/plain"]


def messages(function, *arguments, **keywords):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        function(*arguments, **keywords)
    return [
        re.sub(r"^[\d ]+of \d+ (.*) dwarf.*", r"\1", str(w.message)) for w in caught
    ]


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_a_warning_from_the_folds_comes_once(linear, n_jobs):
    X, y = linear[0], np.append(1e4, linear[1][1:])
    model = WeightedERMRegressor(DummyRegressor(strategy="median"), n_jobs=n_jobs)
    model.set_params(random_state=0)
    assert messages(model.fit, X, y) == ["values of y", "residuals"]
    assert messages(compare, model, X, y, n_jobs=n_jobs) == ["values of y", "residuals"]


def test_a_row_that_its_weight_makes_harmless_gets_no_warning(linear):
    X, y = linear[0], np.append(1e4, linear[1][1:])
    weights = np.append(1e-8, np.ones(239))
    assert (
        messages(BlendedERMRegressor(Ridge(), random_state=0).fit, X, y, weights) == []
    )
