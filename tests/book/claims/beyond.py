assert scarce.max(axis=None) < 5.5 * t / c
assert abundant.loc["ERM"].min() > 3 * 5.5 * t / c
assert (scarce.loc["ERM"] < 10 * scarce.loc["weighted ERM"]).all()
assert np.allclose(wild.loc["ERM", "fitted"].pct_change().iloc[1:], 9, atol=2)
assert wild.loc["weighted", "fitted"].max() < 2
assert (wild.xs("fitted", level=1) < wild.xs("bound", level=1)).all(axis=None)
for risks, limits in contests.values():
    assert (risks[limits.columns] <= limits + 1e-9).all(axis=None)
assert (by_rule.loc["fine, plug-in"] <= by_rule.loc["fine, two steps"] + 0.01).all()
assert by_rule.loc[["fine, plug-in", "fine, two steps"], 25_600].max() < 0.02
assert by_rule.loc["coarse, plug-in"].min() > 0.9
assert by_rule.loc["coarse, two steps", 25_600] < by_rule.loc["ERM", 25_600] / 2
assert spoiled.loc[K].lt(limit, axis=0).all(axis=None)
assert np.allclose(spoiled.loc[16] / spoiled.loc[4], 16, rtol=0.4)
apart = spoiled[1e-5] / spoiled[1e-3]
assert apart[K].between(0.6, 1.6).all() and 60 < apart["ERM"] < 160
assert (
    1.1 < crude["rounded"] / crude["true"] < 1.23
    and crude["ERM"] > 2 * crude["rounded"]
)
assert np.isclose(crude["true"], 2)
assert np.allclose(slopes, [[-0.5, -1], [-1, -1]], atol=0.04)
assert exact["largest residual"].max() < 0.01
assert exact.loc["gradient descent", "relative gap"] < 0.01
assert 0.5 < exact.loc["Adam", "relative gap"] < 0.9
by_ridge = ridges.pivot_table("risk", "penalty", "method")
assert np.isclose(*by_ridge.iloc[0], rtol=0.01)
assert np.isclose(*by_ridge.min(), rtol=0.2)
gain = by_ridge["weighted ERM"] / by_ridge["ERM"]
assert gain.iloc[-1] < 0.7 and gain[gain.index < 0.1].max() > 1.1
table = powers.pivot_table("risk", ["degree", "method"], "p")
assert (
    table.loc[(12, "quietest fifth"), -1] > 2 * table.loc[(12, "quietest fifth"), 1]
)
assert (
    table.loc[(12, "noisiest fifth"), -1]
    > 0.95 * table.loc[(12, "noisiest fifth"), 1]
)
assert table.loc[(3, "noisiest fifth"), -1] < table.loc[(3, "noisiest fifth"), 1]
assert table.loc[(3, "quietest fifth"), -1] > table.loc[(3, "quietest fifth"), 1]
assert 1 < needless["needless weights"] / needless["ERM"] < 1.4
