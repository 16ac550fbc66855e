assert gap < 0.05
assert np.abs(variance.predict(grid) / process.variance(grid) - 1).mean() < 0.1
gain = risk.loc["weighted ERM"] / risk.loc["ERM"]
assert risk.loc["wins of 10", :0.9].min() >= 9
assert gain.loc[:0.5].max() < 0.38 and 0.5 < gain[0.9] < gain[1.0] < 1
assert (2 * risk[published.columns].to_numpy()[:2] < published.to_numpy()).all()
assert (10 * solved_risk.loc["ERM"] < risk.loc["ERM"]).loc[:0.5].all()
assert (solved_risk.loc["ERM"] < risk.loc["weighted ERM"]).all()
assert solved_risk.loc["wins of 10"].between(2, 8).all()
before, after = (t.loc["ERM"] - t.loc["weighted ERM"] for t in (risk, solved_risk))
assert (after < before / 10).all()
by_default = TorchMLPRegressor(random_state=0).fit(X, y, weights)
by_hand = solved(weighted, X, y, weights / weights.mean())
assert np.allclose(by_default.predict(grid), by_hand(grid), atol=1e-4)
ratio = ladder["ratio"]
assert ratio[0.1, "two parameters"] < ratio[0.1, "polynomial"] < 1
assert ratio[0.9, "two parameters"] < 0.7 < ratio[0.9, "polynomial"]
mode_risk, standard_errors = means["risk"], means["bias"] / sems["bias"]
assert standard_errors["skewed", "same"] < -4
assert standard_errors.drop(("skewed", "same")).abs().max() < 3
assert mode_risk[:, "split"].div(mode_risk[:, "cross"]).between(1.5, 2.7).all()
assert np.allclose(scaled.loc["weighted ERM, true"], 2, rtol=0.3)
assert np.allclose(scaled.loc["weighted ERM, estimated"], 4, rtol=0.3)
assert np.allclose(scaled.loc["ERM"].mean(), [4.3, 29, 250], rtol=0.25)
noise = rates.groupby(["method", "n", "gamma"])["risk"].agg(
    lambda v: v.sem() / v.mean()
)
assert 0.08 < noise.mean() < 0.14
assert np.allclose(slopes["slope"], [-1, 0], atol=0.15)
growth = broken["wrong weights"].to_numpy()
assert (growth[1:] > 5 * growth[:-1]).all() and growth[-1] > 10
assert broken["true weights"].max() < 0.01
assert np.isclose(best / plain, ratio[0.1, "two parameters"], rtol=0.4)
assert predicted[X[:, 0] < 1].max() < 0
assert round(process.variance(grid[:50]).mean(), 2) == 0.12
