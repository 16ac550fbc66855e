import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

from werm import (
    BlendedERMRegressor,
    StackedERMRegressor,
    WeightedERMRegressor,
    plotting,
)
from werm.dgp import LocationScale


@pytest.fixture
def ax():
    yield plt.subplots()[1]
    plt.close("all")


@pytest.fixture(scope="module")
def model():
    return BlendedERMRegressor(Ridge(), random_state=0).fit(
        *LocationScale().sample(4000, 0)
    )


def test_risk_coverage(ax):
    losses = {"weighted ERM": [0, 2], "ERM": [3, 3]}
    assert plotting.plot_risk_coverage(losses, [2, 1], ax=ax) is ax
    assert_allclose(ax.lines[0].get_ydata()[[0, -1]], [0, 1])
    assert [line.get_color() for line in ax.lines] == [
        plotting.COLORS[k] for k in losses
    ]


def test_replicates(ax):
    runs = pd.DataFrame({"coverage": [1, 1, 2, 2], "risk": [1, 3, 5, 5]})
    plotting.plot_replicates(runs.assign(method="ERM, tuned"), ax=ax)
    assert_allclose(ax.lines[0].get_ydata(), [2, 5])
    assert ax.lines[0].get_color() == plotting.COLORS["ERM"]
    with pytest.raises(ValueError, match=r"lacks \['method'\]"):
        plotting.plot_replicates(runs, ax=ax)


@pytest.mark.parametrize("scale", ["linear", "log"])
@pytest.mark.parametrize(("band", "half"), [("sd", 2), ("ci", 1.96)])
def test_replicates_show_the_same_mean_and_band_on_any_scale(ax, scale, band, half):
    runs = pd.DataFrame({"coverage": 1, "risk": [0, 4, 4, 4], "method": "ERM"})
    ax.set_yscale(scale)
    plotting.plot_replicates(runs, band=band, ax=ax)
    edges = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert_allclose(ax.lines[0].get_ydata(), [3])
    assert_allclose([edges.min(), edges.max()], [3 - half, 3 + half])


def test_band_stops_at_the_lowest_run(ax):
    runs = pd.DataFrame({"coverage": 1, "risk": [1, 1, 1, 9], "method": "ERM"})
    plotting.plot_replicates(runs, ax=ax)
    assert ax.collections[0].get_paths()[0].vertices[:, 1].min() == 1


def test_comparison_makes_its_own_axes(ax):
    table = pd.DataFrame({"coverage": [1, 0.5], "ratio": [1.2, 0.6]})
    own = plotting.plot_comparison(table.assign(ratio_low=0.4, ratio_high=1.5))
    assert own is not ax
    assert_allclose(own.lines[0].get_xydata(), [[0.5, 0.6], [1, 1.2]])
    assert set(own.collections[0].get_paths()[0].vertices[:, 1]) == {0.4, 1.5}


def test_weights(ax, model):
    plotting.plot_weights(model, ax=ax)
    assert sum(bar.get_height() for bar in ax.patches) == 4000


def test_blend(ax, model, linear):
    plotting.plot_blend(model, ax=ax)
    assert_allclose([bar.get_height() for bar in ax.patches], model.lambdas_)
    with pytest.raises(TypeError, match="needs a BlendedERMRegressor"):
        plotting.plot_blend(
            WeightedERMRegressor(Ridge(), weight_fit="same").fit(*linear)
        )


@pytest.mark.parametrize("n_bands", [1, 3])
def test_blend_draws_a_stack(ax, linear, n_bands):
    stack = StackedERMRegressor([("ridge", Ridge())], n_bands=n_bands, random_state=0)
    plotting.plot_blend(stack.fit(*linear), ax=ax)
    assert [area.get_label() for area in ax.collections] == ["ridge", "weighted ridge"]
    corners = ax.collections[0].get_paths()[0].vertices
    tops = [corners[corners[:, 0] == end, 1].max() for end in (0, 1)]
    assert_allclose(tops, stack.mix_["ridge"].iloc[[0, -1]])


def test_calibrated_variance_lies_on_the_diagonal(ax, model):
    plotting.plot_variance_calibration(model, *LocationScale().sample(20_000, 1), ax=ax)
    predicted, observed = np.array(ax.lines[0].get_xydata()).T
    assert len(predicted) == 10
    assert_allclose(observed, predicted, rtol=0.3)


def test_each_model_may_have_its_own_confidence():
    losses, up = {"a": [0, 1], "b": [0, 1]}, np.array([0, 1])
    a, b = plotting.plot_risk_coverage(losses, {"b": up, "a": -up}).lines
    assert (a.get_ydata()[0], b.get_ydata()[0]) == (0, 1)
    with pytest.raises(ValueError, match=r"confidence lacks \['b'\]"):
        plotting.plot_risk_coverage(losses, {"a": up})


def test_sources_are_drawn_from_the_poorest_up():
    columns = {"weight": [1.5, 0.2, 1], "low": [1, 0, 0], "high": [2, 0.5, np.inf]}
    ax = plotting.plot_sources(pd.DataFrame(columns, ["a", "$b^$", "c"]))
    ax.figure.canvas.draw()
    assert [label.get_text() for label in ax.get_yticklabels()] == ["$b^$", "c", "a"]
    assert [line.get_xdata().tolist() for line in ax.lines[:2]] == [[0.2], [1, 1.5]]


def test_labels_lie_beside_their_own_curves_and_cover_none():
    ax, x = plt.subplots()[1], np.linspace(1, 10, 500)
    curves = [ax.semilogy(x, x**k, label=f"power {k}")[0] for k in (1, 2, 3)]
    ax.legend()
    plotting.label_curves(ax, "higher powers\ngrow faster")
    assert ax.get_legend() is None and len(ax.texts) == 4
    points = [ax.transData.transform(curve.get_xydata()) for curve in curves]
    for k, text in enumerate(ax.texts):
        box = text.get_window_extent()
        assert not any(box.count_contains(each) for each in points)
        if k < 3:
            assert [bool(box.padded(15).count_contains(each)) for each in points] == [
                j == k for j in range(3)
            ]
            assert text.get_color() == curves[k].get_color()
