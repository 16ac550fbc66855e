assert np.allclose([plain, weighted], [0.505, 1 / 50.5], rtol=0.06)
for _, table, level in panels:
    assert table["1"].max() > 7 * level > 200 * table["γ"].min()
assert labels["ω*"].min() > 0.9
exact = 4 + 0.3**2 * SineRegression().weight(np.c_[numbers.index])
assert np.allclose(numbers["ω*"], exact, rtol=0.12)
assert labels[["γ", "ω*"]].max(axis=None) <= 1
assert np.allclose([labels["1"].max(), 1 / labels["γ"].min()], 50, rtol=0.12)
assert np.isclose(levels[np.argmin(costs)], 0.6)
gains = instruments.loc["ERM"] / instruments.loc["weighted ERM"]
assert np.allclose(gains, [100, 25], rtol=0.1)
assert (instruments["fitted"] < 1.05 * instruments["bound"]).all()
assert min(mse, key=mse.get) == 2
assert mse[4] < 1.02 * mse[2] and 1.5 < mse[1] / mse[2] < 1.8
