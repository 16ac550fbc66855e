# > the refitted line is flatter
assert sketch.estimator_.coef_ < sketch.erm_estimator_.coef_
# > At full coverage, however, weighted ERM is **worse** than ERM.
assert ratios.loc[1.0, "weighted ERM"] > 1
# > At coverage 0.3, weighted ERM has about a third of the squared error of ERM.
assert 0.25 < ratios.loc[0.3, "weighted ERM"] < 0.42
# > The blend keeps that gain, and does no worse than ERM at full coverage.
assert ratios.loc[0.3, "blended"] < 0.42
assert ratios.loc[1.0, "blended"] < 1
# > In the least confident band, where errors are largest, the blend uses ERM.
assert blended.lambdas_[0] < 0.1 < 0.9 < blended.lambdas_[-1]

# > it divides the error by five or so, and weighting by about three
assert 2.4 < weighting < 4 < selection < 7
# > On this small table, the gain is a few percent at most.
assert verdict["ratio"].min() > 0.93
