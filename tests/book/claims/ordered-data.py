assert surest["selection"].max() < 0.75
assert 0.885 < surest.loc["riders, boosted", "ratio"] < 0.925
assert surest.loc["riders, boosted", "ratio_high"] < 1
assert surest.loc["riders, linear", "ratio"] > 1
assert (
    surest.loc["riders, linear", "erm_risk"]
    < 0.6 * surest.loc["riders, boosted", "erm_risk"]
)
assert abs(surest.loc["returns, linear", "ratio"] - 1) < 0.01
assert yearly.loc[0, "ratio_low"] < 1 and yearly.loc[0, "ratio_high"] > 1.05
assert by_year["fixed"].min() == 0 and by_year["fixed"].max() > 0.9
assert by_year["rolling"].between(0.15, 0.5).all()
assert widths[1] < widths[0]
assert risks["rolling"] > 2 * risks["fixed"]
