right, wrong, early = (errors(**dials) for dials in examples.values())
over = [each["weighted ERM"] / each["ERM"] for each in (right, wrong, early)]

# > The closed form gives it exactly
# It agrees with a loop of descent on simulated samples.
x, features, variance, _ = problem()
noise = np.random.default_rng(0).normal(0, np.sqrt(variance), (4000, 100))
for name, w in [("ERM", np.ones(100)), ("weighted ERM", 1 / variance)]:
    hessian = features.T * w @ features
    pull = (truth(x) + noise) * w @ features
    rate = 1 / np.linalg.norm(hessian, 2)
    fitted = np.zeros((4000, 4))
    for _ in range(1000):
        fitted += rate * (pull - fitted @ hessian)
    for found, exact in [(fitted, early), (pull @ np.linalg.inv(hessian), right)]:
        squares = (found @ features.T - truth(x))[:, :50] ** 2
        assert np.isclose(squares.mean(), exact.loc["quiet half", name], rtol=0.07)

# > At contrast 1 the fits are the same.
assert np.allclose(*errors(contrast=1).T.to_numpy())
# > ERM has about seven times the error on the quiet half. The weighted fit is better on
# > the noisy half as well.
assert 6.5 < 1 / over[0]["quiet half"] < 7.5
assert over[0]["noisy half"] < 1
# > Both errors fall as $1/n$.
assert np.allclose(100 * errors(n=10_000), right, rtol=0.01)
# > about a fifth of ERM's on the quiet half, and about eight times ERM's on the noisy
assert np.allclose(over[1], [0.2, 8], rtol=0.1)
# > under a third of ERM's error on the quiet half, and the noisy half pays
assert over[2]["quiet half"] < 1 / 3
assert over[2]["noisy half"] > 1

# > More rows remove only the variance gap, and longer training removes only the
# > optimiser gap.
assert (gaps.loc["as it is"] > 0).all()
remains = gaps.iloc[1:] / gaps.loc["as it is"]
assert np.allclose(remains, [[0, 1, 1], [1, 1, 0], [0, 1, 1]], atol=0.05)

line, booster = (table["surest 30%", "mean"] for table in evidence.values())
# > a line keeps a large gap in all three
assert 30 < line.min() <= line.max() < 2 * line.min()
# > A booster of 20 trees loses much of its gap when it may grow 200
assert booster["longer"] < 0.7 * booster["as it is"]
