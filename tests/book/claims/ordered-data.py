boosted_riders = surest.loc["riders, boosted"]
linear_riders = surest.loc["riders, linear"]
# > Selection works everywhere.
assert surest["selection"].max() < 0.75
# > Weighting cuts the booster's error by about a tenth
assert 0.885 < boosted_riders["ratio"] < 0.925
assert boosted_riders["ratio_high"] < 1
# > the linear model's error is far lower on its own surest days
assert linear_riders["erm_risk"] < 0.6 * boosted_riders["erm_risk"]
# > Weighting makes that model worse.
assert linear_riders["ratio"] > 1
# > The noise is very uneven, and there is still no gain.
assert abs(surest.loc["returns, linear", "ratio"] - 1) < 0.01

# > All three cover nine months in ten or more, since the test years were calmer
assert panel["covered"].between(0.89, 0.98).all()
assert change[recent].std() < change[old].std()
# > one width does so by failing the small cities
assert by_city["one width"][usual_sales < 60].mean() < 0.82
# > both hold the level far more evenly
assert by_city.std().drop("one width").max() < 0.7 * by_city["one width"].std()
# > by that the stack is a little ahead
assert 0.85 < panel["score"]["stacked"] / panel["score"]["LightGBM"] < 1

# > accepts no day at all in some years, and over nine in ten in another
assert by_year["fixed"].min() == 0
assert by_year["fixed"].max() > 0.9
# > The rolling one stays between about a sixth and a half in every year.
assert by_year["rolling"].between(0.15, 0.5).all()

# > The interval is wide, and includes 1.
assert yearly.loc[0, "ratio_low"] < 1 < 1.05 < yearly.loc[0, "ratio_high"]
# > Its risk is much higher.
assert risks["rolling"] > 2 * risks["fixed"]
