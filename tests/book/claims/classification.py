assert 0.35 < risk.loc["ERM", 0.5] < 0.47
assert risk.loc["weighted ERM"].max() <= 0.005
assert risk.loc["weighted ERM, own margin", 0.5] > 0.3
cluster = np.digitize(X[:, 0], [-6.5, 0])
sureness = abs(erm.decision_function(X))
assert sureness[cluster == 0].mean() > 2 * sureness[cluster == 1].mean()
assert risk.loc["plug-in rule", 0.5] < 0.005 < risk.loc["plug-in rule", 1.0]
line, mlp = overall.loc["weighted ERM"], overall.loc["plug-in rule"]
assert abs(line.iloc[0] - mlp.iloc[0]) < 2 * np.hypot(line.iloc[1], mlp.iloc[1])
assert -0.7 < fit_rate(rates.query("method == 'ERM'"))["slope"].item() < -0.5
scaled = rates.pivot_table("scaled", "n", "method")
growth = scaled.loc[102_400] / scaled.loc[400]
assert growth.drop("ERM").max() < 1 < 4 < growth["ERM"]
over_erm = scaled["weighted ERM, estimated"] / scaled["ERM"]
assert over_erm.loc[:1600].min() > 0.95 and over_erm.loc[25_600:].max() < 0.2
assert (upper.loc["estimated"] > upper.loc["ERM"]).loc[:6400].all()
assert (missed["learned"] < 0.05).all() and (missed["constant"] == 1).all()
assert by_flip.is_monotonic_decreasing and by_flip[0.0] < 0.005
assert wrong.mean() < 0.005
moved = pd.DataFrame(by_rate)
assert moved[0.0].max() < 0.001 < 0.01 < moved[0.2].min()
assert moved.loc["ERM"].is_monotonic_increasing
assert moved.loc["weighted ERM"].idxmax() == 0.3
assert moved.loc["weighted ERM", 0.49] < 0.005
assert (upper[102_400] <= upper[400]).drop("ERM").all()
assert upper.loc["ERM", 102_400] > 4 * upper.loc["ERM", 400]
