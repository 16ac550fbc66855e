plain = running_means["ERM"][:, -1]
weighted = running_means["weighted ERM"][:, -1]
# > The weights halve the mean, but they shrink the swings far more
# The twenty samples show a mean only to within its standard error.
expected = trap.gamma / 32 * np.array([2, 1 + trap.gamma])
for means, mean in zip([plain, weighted], expected, strict=True):
    assert abs(means.mean() - mean) < 4 * means.std(ddof=1) / np.sqrt(20)
assert weighted.std() < plain.std() / 4

# > $M = 22$ thresholds
assert (len(thresholds), len(cells)) == (22, 23)
assert np.isclose(mass.sum(), 1)
# > a fit depends only on how many rows of each label fall in each cell
ones, zeros = draw(400_000, runs=20)
for run, chosen in enumerate(fit(ones, zeros, margin)):
    counts = np.r_[margin * ones[run], margin * zeros[run]]
    exact = ThresholdClassifier().fit(
        np.r_[cells, cells], np.repeat([1, 0], 23), counts
    )
    assert (exact.predict(cells) == says_one[:, chosen]).all()

# > The weighted fits keep to the bound at every size.
assert (broken.drop(columns="ERM") <= delta).all(axis=None)
# > ERM breaks it in more than half of the runs
assert broken.loc[400_000, "ERM"] > 0.5
# > On the left the bound is larger than the cost of any mistake
assert weighted_risk.max() < 8 / 3 * np.log(22 / delta) / 100_000
assert broken.loc[100_000, "ERM"] == 0
# > even ERM has found the best threshold
assert broken["ERM"].iloc[-1] < delta
# > With the assumptions, no run breaks the bound.
assert failures["all assumptions hold"] == 0
# > Both controls break it far more often than the 5% allowed.
assert failures.iloc[1:].min() > 0.1
# > is at most $Bm$
u, s = np.meshgrid(np.geomspace(np.exp(-6), 4, 60), np.linspace(-1, 1, 41))
s = s * np.sqrt(4 / u)
for xi, chances in [([-1, 1], [0.5, 0.5]), ([-0.5, 2], [0.8, 0.2])]:
    h = np.array([u * (each - s) ** 2 - each**2 - np.log(u) for each in xi])
    m, square = (np.tensordot(chances, each, 1) for each in (h, h**2))
    B = 10 * 4 * max(xi) ** 2 + 6
    assert (square <= B * m).all() and np.abs(h).max() <= B
    assert ((u - 1) ** 2 <= 2 * 4 * m).all()
# > use less than a fifth of the bound. Even so, ERM exceeds it more than tenfold.
assert worst.drop("ERM").max() < 0.2 < 10 < worst["ERM"]
