assert (broken.drop(columns="ERM") <= delta).all(axis=None)
assert broken.loc[400_000, "ERM"] > 0.5
assert broken.loc[100_000, "ERM"] == 0 and broken["ERM"].iloc[-1] < delta
assert weighted_risk.max() < 8 / 3 * np.log(22 / delta) / 100_000
assert worst.drop("ERM").max() < 0.2 < 10 < worst["ERM"]
assert (len(thresholds), len(cells)) == (22, 23) and np.isclose(mass.sum(), 1)
plain, weighted = (means[:, -1] for means in running_means.values())
assert 0.35 < weighted.mean() / plain.mean() < 0.7
assert weighted.std() < plain.std() / 4
# The fit from counts is the package's exact minimiser.
ones, zeros = draw(400_000, runs=20)
for run, chosen in enumerate(fit(ones, zeros, margin)):
    counts = np.r_[margin * ones[run], margin * zeros[run]]
    exact = ThresholdClassifier().fit(
        np.r_[cells, cells], np.repeat([1, 0], 23), counts
    )
    assert (exact.predict(cells) == says_one[:, chosen]).all()
