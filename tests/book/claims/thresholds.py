# > The largest deviation is within twice the Rademacher average, as promised. Here the
# > two are nearly equal.
assert (sides["deviation"] <= 2 * sides["Rademacher"]).all()
assert np.isclose(*sides.iloc[-1], rtol=0.15)

# > The series adds up to $6.9 \sqrt T$.
j = np.arange(1, 200)
assert round(np.sqrt(2 * j * np.log(2) / 2.0 ** (j - 1)).sum(), 1) == 6.9
# > For the walk it stays near 0.8.
assert peaks["one walk"].between(0.68, 0.88).all()
# > For unrelated sums it grows, as the union bound does.
assert (peaks["unrelated sums"].diff().dropna() > 0.4).all()
assert (peaks["unrelated sums"] < peaks["union bound"]).all()
# > whose sum is below $541/\sqrt{ns}$
assert 540 < 112 * 2**0.5 / (1 - 2**-0.5) < 541

means = runs.pivot_table("risk", "n", "method")
growth = means.iloc[-1] / means.iloc[0]
spread = upper[16_000] / upper[250]
# > the mean in the plot and the quantile in the table both stay level
assert 0.75 < growth["weighted ERM"] < 1.3
assert 0.7 < spread["weighted ERM"] < 1.4
# > Without them both double each time that $n$ grows fourfold
assert 6 < growth["ERM"] < 10
assert 6 < spread["ERM"] < 11

# > For these thresholds it grows about as $\sqrt r$.
over_root = averages / np.sqrt(radii)
assert over_root.max() < 1.6 * over_root.min()
