# > ERM lets their noise in at full strength
assert np.allclose([plain, weighted], [0.505, 1 / 50.5], rtol=0.06)

# > With weight 1, the ratio is too large on noisy rows: $1/\gamma = 50$
assert np.isclose(labels["1"].max(), 50, rtol=0.12)
assert numbers["1"].max() > 7 * numbers["1"].min()
# > repairs that, but gives the quiet rows a fiftieth of their ideal weight
assert labels["γ"].max() <= 1
assert np.isclose(1 / labels["γ"].min(), 50, rtol=0.12)
assert numbers["γ"].min() < 0.14
# > a curve that is nearly flat, and close to the predicted level
assert labels["ω*"].between(0.9, 1).all()
exact = 4 + 0.3**2 * SineRegression().weight(np.c_[numbers.index])
assert np.allclose(numbers["ω*"], exact, rtol=0.25)

# > The measured errors differ by a factor of about 25.
gains = instruments.loc["ERM"] / instruments.loc["weighted ERM"]
assert np.allclose(gains, [100, 25], rtol=0.1)
assert (instruments["fitted"] < 1.05 * instruments["bound"]).all()

# > The best power is 2, the inverse variance. Higher powers cost about 1%
assert min(mse, key=mse.get) == 2
assert mse[4] < 1.02 * mse[2]
# > The power 1 costs about two thirds more
assert 1.5 < mse[1] / mse[2] < 1.8
