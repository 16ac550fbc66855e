assert np.isclose(by_hand, by_refitting)
assert np.isclose(by_pairs, -refit.best_score_)
gains = [1 - 1 / relative[name][10] for name in "LS"]
assert np.allclose(gains, [0.11, 0.02], atol=0.007)
means = tables.xs("ours", axis=1, level=1)
assert (means.loc["C* × pen 10"] < means.loc["pen 500"]).all()
assert factors.mean().idxmin() == 1.5
assert len(dya2) == 2268
assert all(np.allclose(simulated[k], formula[k], rtol=0.15) for k in formula)
assert 1.8 < formula["criterion"][0] / formula["criterion"][-1] < 2.5
assert formula["increment"][0] / formula["increment"][-1] > 4
assert tables.xs("z", axis=1, level=1).abs().max(axis=None) <= 3
assert (
    len(selectable[2])
    > len(selectable[5])
    >= len(selectable[10])
    >= len(selectable[n])
)
assert factors[1.5].mean() < factors[1].mean() < factors[3].mean()
assert variances[1.5] > variances[1]
assert np.allclose(uncorrected["theorem"], uncorrected["simulated"], rtol=0.12)
assert np.allclose(uncorrected["factor"], [10, 2.27, 1.5], atol=0.01)
for V, variance in uncorrected["theorem"].items():
    C = (V - 0.5) / (V - 1)
    exact = criterion_variance(densities["L"], n, V, *pair.models, overpenalty=C)
    assert np.isclose(variance, exact)
assert np.allclose(by_pair.loc["uniform"].iloc[:3], [10, 20, 19])
assert np.allclose(by_pair.loc["L"] / by_pair.loc["uniform"], 1, atol=0.25)
assert 12 < by_pair.loc["uniform"].iloc[3] < 14
