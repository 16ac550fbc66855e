right, wrong, early = (errors(**dials) for dials in examples.values())
over = [each["weighted ERM"] / each["ERM"] for each in (right, wrong, early)]

# > so the hidden cells compute each fit's **error** exactly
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
# > the noisy half as well
assert 6.5 < 1 / over[0]["quiet half"] < 7.5
assert over[0]["noisy half"] < 1
# > Both errors fall as $1/n$.
assert np.allclose(100 * errors(n=10_000), right, rtol=0.01)
# > about a fifth of ERM's on the quiet half, and about eight times ERM's on the noisy
assert np.allclose(over[1], [0.2, 8], rtol=0.1)
# > under a third of ERM's error on the quiet half, and the noisy half pays
assert over[2]["quiet half"] < 1 / 3
assert over[2]["noisy half"] > 1

# > cut the quiet rows' error twelvefold
penalties = np.geomspace(0.01, 10, 5000)[:, np.newaxis]
noises = np.array([0.01, 1])
by_row = [
    (each**2 + noises) / (1 + each) ** 2
    for each in (penalties + 0 * noises, penalties * noises)
]
tuned_plain, tuned_weighted = (each[each.sum(axis=1).argmin(), 0] for each in by_row)
assert round(tuned_plain / tuned_weighted) == 12
# > they raise it, from 15,500 to 27,200
numbers = [np.linalg.cond(features.T * w @ features) for w in (1, 1 / variance)]
assert np.round(numbers, -2).tolist() == [15_500, 27_200]
# > from 30 steps to 1,000 the gap grows. It closes only as both fits reach their minima
gaps = [-errors(steps=k).loc["quiet half"].diff().iloc[1] for k in (30, 1000, np.inf)]
assert gaps[1] > 2 * gaps[0] and gaps[2] < gaps[1] / 10

# > It uses only $y$ and the predictions, and agrees with the closed form.
for name, dials in examples.items():
    whole, bias = (
        -errors(each, **dials).loc["quiet half"].diff().iloc[1]
        for each in (True, False)
    )
    assert np.allclose(measured[name], [whole - bias, bias], rtol=0.1, atol=0.002)

of_variance = splits["variance_gain"] / splits["gain"]
# > Typically seven tenths of the scan's gain is variance.
assert of_scan["variance_gain"].item() > 0.5 * of_scan["gain"].item() > 0
# > weights remove about half of the line's error, and nearly all of that is bias
assert 0.38 < splits["gain"]["line", "diamonds"] < 0.65
assert of_variance["line", "diamonds"] < 0.2
# > So is most of the booster's gain there.
assert of_variance["booster", "diamonds"] < 0.5
# > Variance makes more of the line's gain on College and RiceFarms
on_large = of_variance["line"][["diamonds", "deliveries"]].max()
assert on_large < min(0.3, of_variance["line"][["College", "RiceFarms"]].min())
# > The variance part falls severalfold, where the theorems expect $1/n$, and the bias
remains = in_dollars.iloc[-1] / in_dollars.iloc[0]
assert 1 / 50 < remains["variance_gain"] < 1 / 3
assert 0.6 < remains["bias_gain"] < 1.6
