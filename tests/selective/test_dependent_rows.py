"""A level or a guarantee holds for groups, accidental copies and real repeats."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats
from sklearn.dummy import DummyRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge

from werm import BlendedERMRegressor
from werm.selective import Abstainer, ConformalRegressor, tolerance_loss
from werm.selective._counting import Counting
from werm.selective._guarantee import Evidence, hoeffding_bentkus

pytestmark = pytest.mark.filterwarnings("ignore:Abstainer accepts nothing")
ZERO = FrozenEstimator(DummyRegressor().fit([[0]], [0]))


def gate(**target):
    """It predicts 0, so a y of 1 is a mistake. Its confidence is the feature."""
    loss = tolerance_loss(absolute=0.5)
    return Abstainer(ZERO, loss=loss, confidence=lambda X: X[:, 0], **target)


def standard_normal_covered(model):
    return np.diff(special.ndtr(model.predict_interval([[0.5]])[0]))[0]


@pytest.mark.parametrize("n_groups", [19, 30, 100])
def test_intervals_cover_a_new_group(n_groups):
    rng, shares = np.random.default_rng(0), []
    for _ in range(150):
        group = np.arange(n_groups).repeat(rng.geometric(0.1, n_groups))
        X = rng.random((len(group), 1))
        y = 0.99 * rng.normal(size=n_groups)[group] + 0.141 * rng.normal(size=len(X))
        fits = (ConformalRegressor(ZERO).fit(X, y, groups=g) for g in (group, None))
        shares.append([standard_normal_covered(fit) for fit in fits])
    declared, undeclared = np.mean(shares, axis=0)
    assert undeclared < 0.895 and 0.9 < declared < 0.975


@pytest.mark.parametrize("model", [ZERO, Ridge(), BlendedERMRegressor(Ridge())])
def test_too_few_groups_are_refused_with_the_number_needed(linear, model):
    with pytest.raises(ValueError, match="at least 19 calibration groups; got 18"):
        ConformalRegressor(model).fit(*linear, groups=np.arange(240) % 18)


def test_a_group_for_each_row_changes_nothing(linear):
    (X, y), each = linear, np.arange(240)
    fits = [ConformalRegressor(ZERO).fit(X, y, groups=g) for g in (each, None)]
    assert_allclose(*(fit.quantiles_ for fit in fits))
    wrong = each % 3 * (X[:, 0] < 0.4)
    gates = [gate(max_risk=0.1).fit(X, wrong, groups=g) for g in (each, None)]
    assert 0.2 < gates[0].threshold_ == gates[1].threshold_ < 0.5


def test_the_gate_holds_for_new_groups():
    """A whole group is wrong or right, and a fifth of them are wrong."""
    rng, group, accepts = np.random.default_rng(0), np.arange(60).repeat(20), []
    for _ in range(100):
        X, y = rng.random((1200, 1)), (rng.random(60) < 0.21)[group]
        fits = (gate(max_risk=0.2).fit(X, y, groups=g) for g in (group, None))
        accepts.append([fit.coverage_ > 0 for fit in fits])
    declared, undeclared = np.mean(accepts, axis=0)
    assert declared <= 0.05 and undeclared > 0.15
    assert gate(max_risk=0.2).fit(X, group < 2, groups=group).coverage_ == 1


def test_the_gate_says_how_many_groups_it_needs():
    X, group = np.arange(500.0)[:, np.newaxis], np.arange(500) % 10
    with pytest.warns(UserWarning, match="at least 59 calibration groups.*got 10"):
        assert gate(max_risk=0.05).fit(X, 0 * group, groups=group).coverage_ == 0


def test_the_running_evidence_equals_a_count_at_each_threshold():
    rng = np.random.default_rng(0)
    losses, draws, n_rows = rng.random(50), rng.integers(8, size=50), np.arange(1, 51)
    countings = [Counting.of(draws, True), Counting.of(draws, False)]
    evidence = Evidence(losses, -n_rows, countings, hoeffding_bentkus)
    for n in n_rows:
        parts = [losses[:n][draws[:n] == k] for k in set(draws[:n])]
        size = n**2 / sum(len(part) ** 2 for part in parts)
        totals = sum(part.mean() for part in parts), size * losses[:n].mean()
        assert_allclose(evidence.sizes[:, n - 1], [len(parts), size])
        assert_allclose(evidence.totals[:, n - 1], totals)


def visits(rng, popular):
    """Return 2,000 items, their shares of the traffic, and 800 independent visits."""
    share = np.r_[[popular / 3] * 3, np.full(1997, (1 - popular) / 1997)]
    return rng.random((2000, 1)), share, rng.choice(2000, 800, p=share)


def test_popular_items_count_at_every_visit():
    rng = np.random.default_rng(0)
    for _ in range(10):
        X, share, rows = visits(rng, 0.2)
        wrong, y = np.arange(2000) < 3, rng.normal(size=2000) + 9 * (share > 0.01)
        accepted = share * gate(max_risk=0.05).fit(X[rows], wrong[rows]).accept(X)
        assert accepted @ wrong <= 0.05 * accepted.sum()
        low, high = ConformalRegressor(ZERO).fit(X[rows], y[rows]).predict_interval(X).T
        assert share @ ((low <= y) & (y <= high)) > 0.88
        report = gate(coverage=1).fit(X).report(X[rows], wrong[rows])
        assert_allclose(report["risk"], wrong[rows].mean())


def test_items_that_take_most_of_the_traffic_still_get_intervals_and_a_gate():
    X, _, rows = visits(np.random.default_rng(0), 0.8)
    y = np.random.default_rng(1).normal(size=2000) * (np.arange(2000) > 2)
    assert (
        standard_normal_covered(ConformalRegressor(ZERO).fit(X[rows], y[rows])) > 0.85
    )
    assert gate(max_risk=0.05).fit(X[rows], 0 * rows).coverage_ == 1


def test_rows_copied_unevenly_by_accident_keep_the_level_and_the_guarantee():
    rng, shares, accepts = np.random.default_rng(0), [], []
    for _ in range(100):
        rows = np.arange(40).repeat(rng.geometric(0.1, 40))
        X, y, wrong = rng.random((40, 1)), rng.normal(size=40), rng.random(40) < 0.21
        model = ConformalRegressor(ZERO).fit(X[rows], y[rows])
        shares.append(standard_normal_covered(model))
        accepts.append(gate(max_risk=0.2).fit(X[rows], wrong[rows]).coverage_ > 0)
    assert np.mean(shares) > 0.9 and np.mean(accepts) <= 0.05


@pytest.mark.parametrize("declared", [False, True])
def test_a_report_is_as_unsure_as_its_independent_rows_make_it(declared):
    X, y, rows = np.arange(50.0)[:, None], np.arange(50) % 5 == 0, np.arange(500) % 50
    table = X[rows] + declared * np.linspace(0, 1, 500)[:, None]
    groups = rows if declared else None
    report = gate(coverage=1).fit(X).report(table, y[rows], groups=groups)
    exact = stats.binomtest(10, 50).proportion_ci()
    assert_allclose(report.loc["all"], [500, 1, 0.2, *exact])


def test_a_new_group_is_covered_when_small_groups_are_noisier():
    rng = np.random.default_rng(0)

    def draw(n_groups):
        sizes = rng.choice([1, 10], n_groups)
        groups = np.arange(n_groups).repeat(sizes)
        y = np.where(sizes[groups] == 1, 3, 1) * rng.normal(size=len(groups))
        return rng.random((len(y), 1)), y, groups

    X, y, groups = draw(4000)
    shares = []
    for _ in range(8):
        X_held, y_held, held = draw(1000)
        model = ConformalRegressor(ZERO, confidence=lambda X: 1 + X[:, 0])
        low, high = model.fit(X_held, y_held, groups=held).predict_interval(X).T
        covered = (low <= y) & (y <= high)
        shares.append(np.average(covered, weights=1 / np.bincount(groups)[groups]))
    assert np.mean(shares) == pytest.approx(0.9, abs=0.015)
