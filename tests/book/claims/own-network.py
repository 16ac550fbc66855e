assert errors["weighted"] < min(errors["ERM"], errors["shuffled"])
assert gaps["blocked"] < 1e-4 < 0.01 < gaps["let through"]
means = summary["error over ERM's"].unstack()
assert means.loc[0.3, ["weighted ERM", "Gaussian"]].between(0.28, 0.5).all()
assert means.loc[0.3, "β = 1/2"] > 1.2
assert np.allclose(means["faithful"], 1, atol=0.1)
assert means.loc[1.0].between(0.7, 1.3).all()
assert summary["wins of 6"][0.3][["weighted ERM", "Gaussian"]].min() >= 5
