# > hardly ever more than 12
assert abs(result["accept"].mean() - COVERAGE) < 0.12
# > The level of the [intervals](intervals.ipynb) is approximate.
prices = new[target].astype(float)
assert abs(prices.between(result["low"], result["high"]).mean() - LEVEL) < 0.08
