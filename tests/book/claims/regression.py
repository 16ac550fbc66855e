# > The package runs both steps in one call, and gets the same fit.
assert gap < 0.001
# > the estimated and true standard deviation of the noise
assert np.abs(variance.predict(grid) / process.variance(grid) - 1).mean() < 0.1

gain = risk.loc["weighted ERM"] / risk.loc["ERM"]
# > weighted ERM wins the great majority of the runs
assert risk.loc["wins of 10", :0.9].mean() > 7.5
# > it typically has about a third of ERM's risk
assert 0.15 < gain.loc[:0.5].mean() < 0.55
# > at coverage 0.5: [typically threefold]
assert 2 < 1 / gain[0.5] < 6
# > The gain then fades as the noisy rows come in.
assert gain.loc[:0.5].mean() < gain[0.9] < 1
assert gain[1.0] > 0.5
# > are far larger than ours
assert (2 * risk[published.columns].to_numpy()[:2] < published.to_numpy()).all()

# > `TorchMLPRegressor` does this by default.
by_default = TorchMLPRegressor(random_state=0).fit(X, y, weights)
by_hand = solved(weighted, X, y, weights)
assert np.allclose(by_default.predict(grid), by_hand(grid), atol=1e-4)
# > closes nearly all of the gap between the methods
before = risk.loc[:, :0.5].mean(axis=1)
after = solved_risk.loc[:, :0.5].mean(axis=1)
gap_before = before["ERM"] - before["weighted ERM"]
assert after["ERM"] - after["weighted ERM"] < gap_before / 10
# > It cuts ERM's risk there many times over
assert after["ERM"] < before["ERM"] / 6
# > ERM now beats the weighted network of Figure 1
assert (solved_risk.loc["ERM"] < risk.loc["weighted ERM"]).all()
# > Taken over all coverages, weighting now loses many of the runs
assert solved_risk.loc["wins of 10"].mean() < 8

ratio = ladder["ratio"]
# > With two parameters the gain is large at both coverages.
assert ratio[:, "two parameters"].max() < 0.7
# > So the polynomial gains less, and almost nothing at coverage 0.9.
assert ratio[0.1, "two parameters"] < ratio[0.1, "polynomial"] < 1
assert ratio[0.9, "polynomial"] > 0.8

mode_risk = means["risk"].groupby("weight_fit").mean()
bias_in_errors = means["bias"] / sems["bias"]
# > and so has roughly twice the risk
assert 1.4 < mode_risk["split"] / mode_risk["cross"] < 3.2
# > is fine with symmetric noise, but *biased* with skewed noise
assert abs(bias_in_errors["Gaussian", "same"]) < 3
assert bias_in_errors["skewed", "same"] < -4
# > has little or none of that bias
skewed = means["bias"]["skewed"].abs()
assert skewed["cross"] < 0.6 * skewed["same"]

# > The table's standard errors are about a twentieth of its entries.
by_entry = rates.groupby(["method", "n", "gamma"])["risk"]
assert 0.04 < (by_entry.sem() / by_entry.mean()).mean() < 0.07
# > With true weights, $n$ times the risk is about 2
assert np.allclose(scaled.loc["weighted ERM, true"], 2, rtol=0.3)
# > Learned weights double the risk
assert np.allclose(scaled.loc["weighted ERM, estimated"], 4, rtol=0.3)
# > ERM's risk grows as $1/\gamma$, and no faster.
assert np.allclose(scaled.loc["ERM"].mean(), [4.3, 29, 250], rtol=0.25)

# > a slope that is much nearer the promised $-1$ than $-1/2$
assert -1.35 < slopes.loc["two variances", "slope"] < -0.85
# > The control's error does not fall at all.
assert abs(slopes.loc["one variance", "slope"]) < 0.15
# > grows without limit as $\gamma$ falls
growth = broken["wrong weights"].to_numpy()
assert (growth[1:] > 5 * growth[:-1]).all()
assert growth[-1] > 10
assert broken["true weights"].max() < 0.01

# > At coverage 0.1 the noise has a variance of about 0.12
assert round(process.variance(grid[:50]).mean(), 2) == 0.12
# > The line goes below zero at the quiet end
assert predicted[X[:, 0] < 1].max() < 0
