# > All three agree.
assert np.allclose([by_family, by_refitting], by_hand)
# > They agree. Our first theorem
assert np.isclose(by_pairs, -refit.best_score_)
# > The formula fits.
for name in formula:
    assert np.allclose(simulated[name], formula[name], rtol=0.15)
# > halves its variance, but divides that of the increment by more than four
assert 1.8 < formula["criterion"][0] / formula["criterion"][-1] < 2.5
assert formula["increment"][0] / formula["increment"][-1] > 4

# > For a uniform one it is exactly $m - m'$.
assert np.allclose(by_pair.loc["uniform"].iloc[:3], [10, 20, 19])
assert np.allclose(by_pair.loc["L"] / by_pair.loc["uniform"], 1, atol=0.25)
# > for 20 bins against 19 it is 13
assert 12 < by_pair.loc["uniform"].iloc[3] < 14
# > We check the theorem on the same 4,000 samples.
assert np.allclose(uncorrected["theorem"], uncorrected["simulated"], rtol=0.12)
for V, variance in uncorrected["theorem"].items():
    C = (V - 0.5) / (V - 1)
    exact = criterion_variance(densities["L"], n, V, *pair.models, overpenalty=C)
    assert np.isclose(variance, exact)
# > With two folds, the factor is twice the corrected criterion's 5.
assert np.allclose(uncorrected["factor"], [10, 2.27, 1.5], atol=0.01)
# > Five folds remove the worst of them, and beyond ten little changes.
n_selectable = {V: len(models) for V, models in selectable.items()}
assert n_selectable[2] > n_selectable[5] >= n_selectable[10] >= n_selectable[n]

means = tables.xs("ours", axis=1, level=1)
# > choose among the 2,268 models of Dya2
assert len(dya2) == 2268
# > Our values agree with the published ones.
assert largest < 4
# > With the penalty, more folds help
assert (means.loc["pen 2"] > means.loc["pen 5"]).all()
assert (means.loc["pen 5"] > means.loc["pen 500"]).all()
# > With plain cross-validation, $V$ hardly matters.
of_plain = means.filter(like="CV", axis=0)
assert (of_plain.max() < 1.15 * of_plain.min()).all()
# > typically lowers the oracle ratio by about 7% on L and 2% on S
assert 0.015 < 1 - 1 / relative["L"][10] < 0.135
assert 0 < 1 - 1 / relative["S"][10] < 0.045
# > Over-penalising the 10-fold penalty gains more than that on both
assert (means.loc["C* × pen 10"] < means.loc["pen 500"]).all()

# > About 1.5. Too light a penalty overfits, and a factor of 3 underfits.
assert factors.mean().idxmin() == 1.5
assert factors[1].mean() < factors[3].mean()
