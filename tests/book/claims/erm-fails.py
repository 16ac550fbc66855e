assert np.allclose(chance.loc["ERM"], chance.loc["formula for ERM"], atol=0.08)
assert np.allclose(chance.loc["weighted ERM, true"], [0.39, 0.06, 0], atol=0.07)
assert chance.loc["weighted ERM, estimated", 25_600] < 0.02
assert np.allclose(chance.loc["weighted ERM, true"], chance.iloc[-1], atol=0.05)
assert (chance.loc["plug-in rule"] <= chance.iloc[:3].min()).all()
assert floors[1] == chance.loc["ERM", 6400]
assert slack.min() >= 1
assert fit_rate(votes)["slope"].between(-1.1, -0.9).all()
assert scaled.between(0.13, 0.19).all()
assert overall["weighted ERM"].mean() < overall["ERM"].mean() / 10
assert (
    floors[0.1] > 3 * floors[0.02] and floors[0.3] > (floors[0.02] + floors[1]) / 2
)
assert shares["weighted ERM"] == 0 and abs(shares["ERM"] - shares.iloc[-1]) < 0.1
assert abs(shares["ERM"] - 1 / 3) < 0.1
assert (
    losses["ERM, 0-1 loss"].mean()
    < 0.003
    < 0.3
    < losses["ERM, logistic loss"].mean()
)
assert dips[0.02, 25_600, "ERM"] > dips[0.02, 25_600, "weighted ERM"]
