# > The package runs both steps in one call
model.set_params(random_state=0).fit(X, y)  # the experiment has refitted it
assert np.allclose(model.estimator_.coef_, weighted.coef_)

moved = pd.DataFrame(by_rate)
# > With no flips the two fits agree. A few flips move *both* boundaries
assert moved[0.0].max() < 0.001 < 0.01 < moved[0.2].min()
# > Beyond a flip rate of about 0.3, the cluster has lost enough weight
assert moved.loc["weighted ERM"].idxmax() == 0.3
assert moved.loc["weighted ERM", 0.49] < 0.005
# > ERM's boundary goes on drifting.
assert moved.loc["ERM"].is_monotonic_increasing

# > ERM gets about two rows in five wrong
assert 0.35 < risk.loc["ERM", 0.5] < 0.47
# > Weighted ERM gets under one row in a hundred wrong, at every coverage.
assert risk.loc["weighted ERM"].max() < 0.01
# > is worse than no weights
assert risk.loc["weighted ERM, own margin", 0.5] > risk.loc["ERM", 0.5]
# > So the model trusts the noisy cluster more than that clean one.
cluster = np.digitize(X[:, 0], [-6.5, 0])
sureness = abs(erm.decision_function(X))
assert sureness[cluster == 0].mean() > 2 * sureness[cluster == 1].mean()
# > is as good as weighted ERM on the clean half. On the noisy half, the MLP starts to
assert risk.loc["plug-in rule", 0.5] < 0.005 < risk.loc["plug-in rule", 1.0]
# > are both within a percentage point of the best classifier
assert overall.loc[["weighted ERM", "plug-in rule"], "excess risk"].max() < 0.01

scaled = rates.pivot_table("scaled", "n", "method")
growth = scaled.loc[102_400] / scaled.loc[400]
over_erm = scaled["weighted ERM, estimated"] / scaled["ERM"]
# > its risk falls with a slope of about $-0.6$, not $-1$
assert -0.7 < fit_rate(rates.query("method == 'ERM'"))["slope"].item() < -0.5
assert upper.loc["ERM", 102_400] > 4 * upper.loc["ERM", 400]
# > The fit with true margins and the plug-in rule both meet the rate.
assert growth.drop("ERM").max() < 1 < 4 < growth["ERM"]
assert (upper[102_400] <= upper[400]).drop("ERM").all()
# > tends to be larger than ERM's, and at 1,600 it is about the same
assert over_erm.loc[:1600].mean() > 0.87
# > Even at 6,400 rows, its 90% quantile is near ERM's.
assert upper.loc["estimated", 6400] > 0.6 * upper.loc["ERM", 6400]
# > At the two largest sizes, the estimated margin is far ahead.
assert over_erm.loc[25_600:].max() < 0.2

# > in fewer than the allowed 5% of runs. The constant's error always does.
assert (missed["learned"] < 0.05).all()
assert (missed["constant"] == 1).all()
# > It does, because the margins here are all near 0 or near 1.
assert wrong.mean() < 0.005
