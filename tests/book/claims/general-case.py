assert beside.loc["weighted ERM", "bound"] < 1 < beside.loc["ERM", "bound"]
assert (beside["fitted"] < beside["bound"]).all()
assert beside.loc["weighted ERM", "wrong at +0.1"] < 0.01
assert beside.loc["ERM", "wrong at +0.1"] > 0.5
many = runs.query("n == 51_200").pivot_table("risk", "ε", "method")
assert np.allclose(many["weighted ERM"], many.index, atol=0.05 * gamma / 32)
assert many["weighted ERM"].iloc[0] < many["ERM"].min() / 10
assert many["weighted ERM"].iloc[-1] > many["ERM"].max()
unevenness = ratios.max(axis=1) / ratios.min(axis=1)
assert unevenness[-0.2, "1/σ"] < 2 < unevenness[-0.2, "1"]
assert unevenness[-5, "1/(σ + |Δ|)"] < 2 < unevenness[-5, "1/σ"]
at_zero = quantiles.query("x == 0").groupby("method")["risk"].mean()
assert at_zero["weighted ERM"] < 0.7 * at_zero["ERM"]
assert verdict["ratio"].between(0.97, 1).all()
assert verdict["ratio_high"].between(0.99, 1.02).all()
dispersed, divided_twice = on_counts["deviance over plain"].iloc[1:]
assert 0.91 < dispersed < 0.95 < divided_twice < 1
assert np.allclose(
    on_counts["total over true"].iloc[:2], [1, 0.97], atol=[0.025, 0.01]
)
assert by_power.mean().idxmin() == "p = 1"
ours = quantile_line(income["income"].values, food.values, spending.sample_weight_)
theirs = *spending.estimator_.coef_, spending.estimator_.intercept_
assert np.allclose(ours, theirs, rtol=1e-3)
assert spread.idxmin() == "weighted ERM"
# Localising by the variance leads to the same fixed points as by the mean square.
for name, (values, B) in classes.items():
    centred = values - values.mean(axis=1, keepdims=True)
    by_variance = rademacher_fixed_point(centred, scale=B, random_state=0)
    assert np.isclose(by_variance, fixed[name], rtol=0.1)
