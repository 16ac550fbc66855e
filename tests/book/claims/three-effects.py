right, wrong, early = (errors(**dials) for dials in examples.values())
over = [each["weighted ERM"] / each["ERM"] for each in (right, wrong, early)]
assert 6.5 < 1 / over[0]["quiet half"] < 7.5 and over[0]["noisy half"] < 1
assert np.allclose(over[1], [0.2, 8], rtol=0.1)
assert over[2]["quiet half"] < 1 / 3 and over[2]["noisy half"] > 1
assert np.allclose(*errors(contrast=1).T.to_numpy())
assert np.allclose(100 * errors(n=10_000), right, rtol=0.01)
remains = gaps.iloc[1:] / gaps.loc["as it is"]
stays = np.array([[0, 1, 1], [1, 1, 0], [0, 1, 1]])
assert (gaps.loc["as it is"] > 0).all() and np.allclose(remains, stays, atol=0.05)

# The closed forms agree with a loop of descent on simulated samples.
x, features, variance, _ = problem()
noise = np.random.default_rng(0).normal(0, np.sqrt(variance), (4000, 100))
for name, w in [("ERM", np.ones(100)), ("weighted ERM", 1 / variance)]:
    hessian, pull = features.T * w @ features, (truth(x) + noise) * w @ features
    fitted, rate = np.zeros((4000, 4)), 1 / np.linalg.norm(hessian, 2)
    for _ in range(1000):
        fitted += rate * (pull - fitted @ hessian)
    for found, exact in [(fitted, early), (pull @ np.linalg.inv(hessian), right)]:
        squares = (found @ features.T - truth(x))[:, :50] ** 2
        assert np.isclose(squares.mean(), exact.loc["quiet half", name], rtol=0.07)
