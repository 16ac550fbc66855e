from werm.experiments import fit_rate

# > The weighted fit keeps under the bound, and settles at $R_0 = 0.009$.
assert (result_a["weighted ERM"] < result_a["bound A"]).all()
assert np.allclose(result_a.iloc[-1, :2], [0.05, 0.009], rtol=0.01)
# > from a few thousand rows on it breaks the bound for good
assert (result_a["ERM"] > result_a["bound A"]).loc[6400:].all()
# > Errors in the weights move the target too.
# The bound is tried on random problems with five cells and four functions.
rng = np.random.default_rng(0)
true, estimate, D = np.split(rng.random((20_000, 6, 5)) ** 3, [1, 2], axis=1)
risks = (true**2 * D).mean(2)
chosen = (estimate * true * D).mean(2).argmin(1)
moved = np.sqrt(risks[np.arange(20_000), chosen]) - np.sqrt(risks.min(1))
assert 0.5 < (moved / np.sqrt(((estimate - true) ** 2).mean((1, 2)))).max() <= 1

# > On all rows both methods fall as $n^{-2/3}$.
assert np.allclose(rates, [-2 / 3, -2 / 3, -2 / 3, -1], atol=0.04)
# > and in the end breaks the bound, while the weighted fit falls as $1/n$
assert all((result_b[k, "weighted ERM"] < bounds[k]).all() for k in bounds)
assert result_b["clean rows", "ERM"].iloc[-1] > weighted_bound[-1]
# > The same rate does not mean the same constant.
for power, rows in runs.groupby("power"):
    predicted = -(1 / power + 1) / (1 / power + 2)
    assert np.allclose(fit_rate(rows)["slope"], predicted, atol=0.1)
# > weighted ERM is about two to four times worse
assert harm.stack().between(1.5, 4.5).all()

# > where $B_p$ depends only on $p$ and the law of $\xi$
# The ratio stays bounded at any error, and does not with σ alone.
xi = np.linspace(-1, 1, 2001)
shifts = np.geomspace(1e-2, 1e3, 30)
for p in (2, 3, 4, 6):
    h = abs(xi - shifts[:, None]) ** p - abs(xi) ** p
    moment_ratio = (h**2).mean(1) / h.mean(1)
    assert (moment_ratio / (1 + shifts) ** p).max() < 2 < moment_ratio[-1] / 1e5
# > The error is least at $k = 4$, where it is under a tenth of ERM's.
assert result_c.idxmin() == 4
assert result_c[4] < result_c[0] / 10
assert np.allclose(result_c, formula[::10], rtol=0.12)
# > The inverse variance, $k = 2$, is far from enough for this loss.
assert result_c[2] > 2 * result_c[4]

# > The weighted fit stays near $d = 5$ however wide the range is
assert np.allclose(result_d["result D"], 5)
assert result_d["weighted ERM"].between(4.5, 6.5).all()
# > ERM's error grows about a hundredfold
assert 60 < result_d["ERM"].iloc[-1] / 5 < 170
# > The means agree, up to sampling error, but the 99.9% quantile is more than
assert tails["mean"].between(4.5, 6.5).all()
assert tails.iloc[1, 1] > 2 * tails.iloc[0, 1]
