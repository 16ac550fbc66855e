assert 0.25 < ratios.loc[0.3, "weighted ERM"] < 0.42
assert ratios.loc[1.0, "blended"] < 1 < ratios.loc[1.0, "weighted ERM"]
assert blended.lambdas_[0] < 0.1 < 0.9 < blended.lambdas_[-1]
assert selection > 2 * weighting
by_tenth = stones.groupby(tenth).median()
assert (2 * by_tenth.loc[9] < by_tenth.loc[0]).all()
assert sketch.estimator_.coef_ < sketch.erm_estimator_.coef_
