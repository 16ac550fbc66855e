assert (result_a["weighted ERM"] < result_a["bound A"]).all()
assert (result_a["ERM"] > result_a["bound A"]).loc[6400:].all()
assert np.allclose(result_a.iloc[-1, :2], [0.05, 0.009], rtol=0.01)
# Learned weights, on random problems with five cells and four functions.
rng = np.random.default_rng(0)
true, estimate, D = np.split(rng.random((20_000, 6, 5)) ** 3, [1, 2], axis=1)
risks, chosen = (true**2 * D).mean(2), (estimate * true * D).mean(2).argmin(1)
moved = np.sqrt(risks[np.arange(20_000), chosen]) - np.sqrt(risks.min(1))
assert 0.5 < (moved / np.sqrt(((estimate - true) ** 2).mean((1, 2)))).max() <= 1
# Result C's ratio stays bounded at any error, and does not with σ alone.
xi, shifts = np.linspace(-1, 1, 2001), np.geomspace(1e-2, 1e3, 30)
for p in (2, 3, 4, 6):
    h = abs(xi - shifts[:, None]) ** p - abs(xi) ** p
    moment_ratio = (h**2).mean(1) / h.mean(1)
    assert (moment_ratio / (1 + shifts) ** p).max() < 2 < moment_ratio[-1] / 1e5
assert np.allclose(rates, [-2 / 3, -2 / 3, -2 / 3, -1], atol=0.04)
assert all((result_b[k, "weighted ERM"] < bounds[k]).all() for k in bounds)
assert result_b["clean rows", "ERM"].iloc[-1] > weighted_bound[-1]
assert harm.stack().between(1.5, 4.5).all()
for power, rows in runs.groupby("power"):
    predicted = -(1 / power + 1) / (1 / power + 2)
    assert np.allclose(fit_rate(rows)["slope"], predicted, atol=0.1)
assert result_c.idxmin() == 4 and result_c[4] < result_c[0] / 10
assert result_c[2] > 2 * result_c[4]
assert np.allclose(result_c, formula[::10], rtol=0.12)
assert np.allclose(result_d[["weighted ERM", "result D"]], 5, rtol=0.1)
assert np.allclose(result_d.filter(like="formula"), 1, rtol=0.1)
assert 70 < result_d["ERM"].iloc[-1] / 5 < 170
assert np.allclose(tails["mean"], 5, rtol=0.1)
assert tails.iloc[1, 1] > 2 * tails.iloc[0, 1]
loss = degrees["weighted ERM"] / degrees["ERM"]
assert loss[[9, 11, 13]].max() < 1.1 < loss[[3, 5, 7]].min()
