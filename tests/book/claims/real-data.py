assert 0.3 < linear["blended"].min() < 0.38 < linear["blended"].max() < 1
full = over_erm.loc[1.0]
assert (full["weighted ERM"] > 1).mean() >= 0.5 and full[
    "weighted ERM"
].max() < 1.27
assert full["blended"].max() < 1.01
assert over_forest["stacked"].max() < 1
lead = 1 - over_forest.loc[0.3]
assert (lead["plain stack"] > lead["stacked"] / 2).drop("diamonds").all()
assert summary["selection alone"].max() < 0.4
assert 0.72 < summary.loc["blended", "at 0.3"] / summary.loc["ERM", "at 0.3"] < 0.78
assert (
    0.81
    < summary.loc["stacked", "at 0.3"] / summary.loc["plain stack", "at 0.3"]
    < 0.87
)
assert (linear["forest"] < linear["blended"]).all()
assert linear.loc["diamonds", "log y"] < linear.loc["diamonds", "blended"]
assert linear.loc[["concrete", "Computers"], "log y"].min() > 1
by_method = scores.unstack()
assert (by_method["log-loss", "weighted ERM"] > by_method["log-loss", "ERM"]).all()
assert (by_method["AURC", "weighted ERM"] > 0.97 * by_method["AURC", "ERM"]).all()
losses = by_method["log-loss"]
assert np.allclose(losses["ensemble"], losses["ERM"], rtol=0.06)
assert set(doubt.index) == {"clarity", "color", "y", "z"}
assert np.allclose(totals["ERM"], 1) and totals.loc["min", "weighted ERM"] < 0.5
assert 0.6 < totals.loc["mean", "weighted ERM"] < 0.72
assert 0.08 < abs(totals["blended"] - 1).max() < 0.14
assert agreement > 0.4
assert by_clip.loc["weighted"].is_monotonic_increasing
assert by_clip.loc["blended"].max() < 1
