# > Boosting takes most of it.
assert shares[0] > 0.8
# > The least sure rows give the plain fits over half, and the surest go over to the
for each in (moving, model.mix_.to_numpy()):
    assert each[0, 2:].sum() < 0.5 < each[-1, 2:].sum()
# > plain stack by a quarter, and our version by less
assert 0.58 < gain.loc[0.3, "package"] < 0.92
assert gain.loc[0.3, "package"] < gain.loc[0.3, "from scratch"] < 1
# > On all rows, both are within several percent of their plain stacks
assert gain.loc[1.0].between(0.93, 1.07).all()

# > Nobody told the stack which column names the school.
assert "school" in by_school.effects_.index
# > their errors are larger. The std grows too, and can overshoot.
assert (by_kind.loc["a new school"] > by_kind.loc["a known school"]).all()
caution = by_kind["std²"] / by_kind["squared error"]
assert 0.8 < caution["a known school"] < 1.2
assert 0.8 < caution["a new school"] < 1.35

# > they typically remove about a third of the error, and on all stones they cost next
assert 0.48 < own_gain[0] < 0.84
assert own_gain[1] < 1.04
# > Little or nothing. Moving the shares
assert left > max(0.9, gain.loc[0.3, "from scratch"])
