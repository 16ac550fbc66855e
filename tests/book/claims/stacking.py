assert shares[0] > 0.8
for each in (moving, model.mix_.to_numpy()):
    assert each[0, 2:].sum() < 0.5 < each[-1, 2:].sum()
assert (
    gain.loc[0.3].between(0.7, 0.87).all()
    and gain.loc[1.0].between(0.97, 1.03).all()
)
assert factors["geometric mean"].idxmin() == "better confidence"
assert list(factors.columns[factors.loc["better confidence"] > 1]) == ["Computers"]
assert list(factors.columns[factors.loc["averaging"] < 1]) == ["concrete"]
by_weights = factors.iloc[2:, :4].prod()
assert 0.74 < by_weights["diamonds"] < 0.84
assert by_weights.drop("diamonds").between(0.965, 1.01).all()
assert 0.97 < left < 1.01
assert lower == 0
stones, wages = growth[:3], growth[3:]
assert stones["over the forest"].between(0.45, 0.7).all()
assert stones["over its plain stack"].between(0.2, 0.5).all()
assert stones["over its plain stack"].argmax() == 2
assert wages["over its plain stack"].between(0.98, 1.02).all()
assert (wages["over the forest"] > 1).tolist() == [True, False, False]
assert wages["share of the worst row"][:2].between(0.4, 0.6).all()
assert own_gain[0] < 0.68 and own_gain[1] < 1.01
