assert np.isclose(by_hand, -search.best_score_)
for name in ("hold-out", "V-fold"):
    assert np.allclose(charged[name, "mean"], [2, 1.25, 1.11], rtol=0.1)
assert np.allclose(charged["corrected", "mean"], 1, atol=0.1)
assert charged["hold-out", "std"].is_monotonic_increasing
assert charged["V-fold", "std"].is_monotonic_decreasing
assert (charged["V-fold", "std"] < charged["hold-out", "std"]).all()
largest = chosen.query("n == 500_000").groupby("method").mean()
assert np.allclose(
    largest.loc[["2-fold", "corrected"], "bins over m*"], [rho, 1], atol=0.06
)
assert (
    largest.loc["corrected", "oracle ratio"]
    < 1.05
    < largest.loc["2-fold", "oracle ratio"]
)
middle = NadarayaWatson(bandwidth=0.3), KNeighborsRegressor(15)
assert set(winners) == set(map(str, middle))
assert expected.idxmin().tolist() == [32, 26]
assert round(limits["oracle ratio"], 3) == 1.058
curves = knn.pivot_table("risk", "k", "method")
assert curves.loc[1, "corrected"] < 1.1 * curves["corrected"].min()
assert curves.loc[1, "true risk"] > 1.7 * curves["true risk"].min()
