# > Move the sliders to find the sizes in between.
assert dips[0.02, 25_600, "ERM"] > dips[0.02, 25_600, "weighted ERM"]

# > The formula for ERM fits, and the weighted one is at most a few points too high.
assert np.allclose(chance.loc["ERM"], chance.loc["formula for ERM"], atol=0.08)
too_high = chance.loc["formula for weighted"] - chance.loc["weighted ERM, true"]
assert too_high.between(-0.03, 0.09).all()
# > where weighted ERM has stopped failing
assert chance.filter(like="weighted ERM", axis=0)[25_600].max() < 0.02
# > Estimated weights need somewhat more data
assert chance[1600]["weighted ERM, estimated"] > chance[1600]["weighted ERM, true"]
# > The plug-in rule beats them all
assert (chance.loc["plug-in rule"] <= chance.iloc[:3].min()).all()
# > Exact binomial tails let us check it.
assert slack.min() >= 1

# > The slopes are $-1$, and the risk times $cn/d$ is nearly constant.
assert fit_rate(votes)["slope"].between(-1.1, -0.9).all()
assert scaled.between(0.13, 0.19).all()
# > Here the weights win on the whole as well as on the region.
assert overall["weighted ERM"].mean() < overall["ERM"].mean() / 10
# > Unweighted 0-1 minimisation is already almost perfect.
assert losses["ERM, 0-1 loss"].mean() < 0.003
assert losses["ERM, logistic loss"].mean() > 0.3

# > At 0.1 the failures multiply, and at 0.3 most of the benefit is gone.
assert floors[0.1] > 3 * floors[0.02]
assert floors[0.3] > (floors[0.02] + floors[1]) / 2
# > and weight 1 is ERM
assert floors[1] == chance.loc["ERM", 6400]
