assert (sides["deviation"] <= 2 * sides["Rademacher"]).all()
assert np.isclose(*sides.iloc[-1], rtol=0.15)
j = np.arange(1, 200)
assert round(np.sqrt(2 * j * np.log(2) / 2.0 ** (j - 1)).sum(), 1) == 6.9
assert 540 < 112 * 2**0.5 / (1 - 2**-0.5) < 541
assert peaks["one walk"].between(0.68, 0.88).all()
assert (peaks["unrelated sums"].diff().dropna() > 0.4).all()
assert (peaks["unrelated sums"] < peaks["union bound"]).all()
means = runs.pivot_table("risk", "n", "method")
growth = means.iloc[-1] / means.iloc[0]
assert 0.75 < growth["weighted ERM"] < 1.3 and 6 < growth["ERM"] < 10
assert tails.loc["weighted ERM", 4] < 0.1 and tails.loc["weighted ERM", 16] < 0.005
assert tails.loc["ERM", 16] > 0.6 * tails.loc["ERM", 1]
spread = upper[16_000] / upper[250]
assert 0.7 < spread["weighted ERM"] < 1.4 and 6 < spread["ERM"] < 11
