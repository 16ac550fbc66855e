# > With scarce noise, ERM stays under our bound at every $\gamma$
assert scarce.max(axis=None) < 5.5 * t / c
# > Weights can still gain a constant factor, but not $c/\gamma$.
assert (scarce.loc["ERM"] < 10 * scarce.loc["weighted ERM"]).all()
# > With abundant noise ERM's risk is more than twice that bound
assert abundant.loc["ERM"].min() > 2 * 5.5 * t / c

# > ERM's grows tenfold when $\gamma$ falls a hundredfold, and the weighted fit's does
# > not grow.
assert np.allclose(wild.loc["ERM", "fitted"].pct_change().iloc[1:], 9, atol=2)
assert wild.loc["weighted", "fitted"].max() < 2
assert (wild.xs("fitted", level=1) < wild.xs("bound", level=1)).all(axis=None)

# > the plug-in rule has weighted excess risk at most
for risks, limits in contests.values():
    assert (risks[limits.columns] <= limits + 1e-9).all(axis=None)
# > With the fine model, the plug-in rule beats the two steps until both are near zero.
assert (by_rule.loc["fine, plug-in"] <= by_rule.loc["fine, two steps"] + 0.01).all()
assert by_rule.loc[["fine, plug-in", "fine, two steps"], 25_600].max() < 0.02
# > With the coarse one it never learns
assert by_rule.loc["coarse, plug-in"].min() > 0.9
# > in the end the two steps beat both it and ERM
assert by_rule.loc["coarse, two steps", 25_600] < by_rule.loc["ERM", 25_600] / 2

# > From $K = 2$ on, the risk grows about as $K^2$, and it stays under the bound.
exponents = np.polyfit(np.log(K[1:]), np.log(spoiled.loc[K[1:]]), 1)[0]
assert 1.63 < exponents.min() <= exponents.max() < 2.24
assert spoiled.loc[K].lt(limit, axis=0).all(axis=None)
# > It is the same for both values of $\gamma$, while ERM's differs a hundredfold.
apart = spoiled[1e-5] / spoiled[1e-3]
assert apart[K].between(0.6, 1.6).all()
assert 60 < apart["ERM"] < 160

by_weight = powers.pivot_table("risk", ["degree", "method"], "p")
hard_over_easy = by_weight[-1] / by_weight[1]
# > favouring the hard rows hurts the quiet region and does nothing for the noisy one
assert hard_over_easy[12, "quietest fifth"] > 2
assert hard_over_easy[12, "noisiest fifth"] > 0.95
# > each method wins on the region that it favours
assert hard_over_easy[3, "noisiest fifth"] < 1 < hard_over_easy[3, "quietest fifth"]

by_ridge = ridges.pivot_table("risk", "penalty", "method")
gain = by_ridge["weighted ERM"] / by_ridge["ERM"]
# > On the left the two fits are the same.
assert abs(gain.iloc[0] - 1) < 0.01
# > hurts when the penalty is too small and helps when it is too large
assert gain[gain.index < 0.1].max() > 1.1
assert gain.iloc[-1] < 0.7
# > At the best penalty, this local learner gains nothing, and may lose a little.
assert 0.75 < by_ridge["ERM"].min() / by_ridge["weighted ERM"].min() < 1.05

# > The risk rises by about a seventh
assert np.isclose(crude["true"], 2)
assert 1.1 < crude["rounded"] / crude["true"] < 1.23
# > Most of the gain over ERM is kept.
assert crude["ERM"] > 2 * crude["rounded"]
