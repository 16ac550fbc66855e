unevenness = ratios.max(axis=1) / ratios.min(axis=1)
# > the unweighted ratio grows with the noise, and the weight $1/\sigma$ makes it flat
assert unevenness[-0.2, "1/σ"] < 2 < unevenness[-0.2, "1"]
# > At $\Delta = -5$ that weight overcorrects
assert unevenness[-5, "1/(σ + |Δ|)"] < 2 < unevenness[-5, "1/σ"]

by_x = quantiles.pivot_table("risk", "x", "method")
over_erm = by_x["weighted ERM"] / by_x["ERM"]
# > Weighting helps most at the quiet end, where it typically removes about half
assert 0.27 < over_erm[0] < 0.8
# > At the noisy end it gains less, if anything.
assert over_erm[0] < over_erm[1] < 1.2

# > Weighting changes that loss by a few percent at most, which the intervals can barely
assert verdict["ratio"].between(0.95, 1.05).all()
assert verdict["ratio_high"].min() > 0.98

dispersed, divided_twice = on_counts["deviance over plain"].iloc[1:]
plain_total, weighted_total = on_counts["total over true"].iloc[:2]
# > typically lowers the deviance by about 2% here
assert 0.95 < dispersed < 1.01
# > The inverse variance, which discounts twice, raises it.
assert divided_twice > max(dispersed, 1)
# > each total is within a few percent of the truth
assert abs(plain_total - 1) < 0.04 and abs(weighted_total - 1) < 0.06
# > the weighted fit predicts about 5% fewer murders than the plain one
assert 0.92 < weighted_total / plain_total < 0.98

many = runs.query("n == 51_200").pivot_table("risk", "ε", "method")
above = many["weighted ERM"] - many.index
# > down to just above $\varepsilon$, and never below it
assert above.between(0, 0.1 * gamma / 32).all()
# > ERM keeps improving, and overtakes the badly weighted fit.
assert many["weighted ERM"].iloc[0] < many["ERM"].min() / 10
assert many["weighted ERM"].iloc[-1] > many["ERM"].max()

# > Fit the same line as QuantileRegressor
ours = quantile_line(income["income"].values, food.values, spending.sample_weight_)
theirs = *spending.estimator_.coef_, spending.estimator_.intercept_
assert np.allclose(ours, theirs, rtol=1e-3)
# > takes about a sixth off the unweighted error, and the inverse variance adds about
# > two fifths
of_power = by_power.mean() / by_power["p = 0"].mean()
assert 0.75 < of_power["p = 1"] < 0.93
assert 1.2 < of_power["p = 2"] < 1.7
# > The weighted prediction varies less.
assert spread.idxmin() == "weighted ERM"
