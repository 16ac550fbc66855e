# > Dots mark the minima.
assert expected.idxmin().tolist() == [32, 26]
# > The training loss of the full fit plus this penalty is the **corrected** criterion
assert np.isclose(by_hand, -search.best_score_)

# > Hold-out and plain V-fold both charge about $V/(V-1)$ times the true variance term
for name in ("hold-out", "V-fold"):
    assert np.allclose(charged[name, "mean"], [2, 1.25, 1.11], rtol=0.1)
# > The corrected criterion charges about the right amount, even with two folds.
assert np.allclose(charged["corrected", "mean"], 1, atol=0.1)
# > A smaller test part makes hold-out noisier, whereas more folds make V-fold steadier.
assert charged["hold-out", "std"].is_monotonic_increasing
assert charged["V-fold", "std"].is_monotonic_decreasing
assert (charged["V-fold", "std"] < charged["hold-out", "std"]).all()

largest = chosen.query("n == 500_000").groupby("method").mean()
# > For $V = 2$ that is 1.058, and for five folds only 1.006.
assert round(limits["oracle ratio"], 3) == 1.058
assert round((0.8 ** (-2 / 3) + 2 * 0.8 ** (1 / 3)) / 3, 3) == 1.006
# > keeps choosing about a fifth too few bins
assert abs(largest.loc["2-fold", "bins over m*"] - rho) < 0.06
# > levels off near the predicted 1.058, or a little above it
assert 1.04 < largest.loc["2-fold", "oracle ratio"] < 1.11
# > The corrected criterion centres on the best number, and its ratio falls towards 1.
assert abs(largest.loc["corrected", "bins over m*"] - 1) < 0.06
assert largest.loc["corrected", "oracle ratio"] < 1.04

curves = knn.pivot_table("risk", "k", "method")
# > rates one neighbour as about the best, when its true risk is nearly twice the best
assert curves.loc[1, "corrected"] < 1.1 * curves["corrected"].min()
assert curves.loc[1, "true risk"] > 1.7 * curves["true risk"].min()
# > A middle setting wins
middle = [
    str(learner.set_params(**{setting: values[1]}))
    for learner, setting, values in families.values()
]
assert winners.isin(middle).all()
