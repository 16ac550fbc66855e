"""Time, memory and saved size of the default stack, from 20,000 to 200,000 rows."""

from scale import peak_bytes, uneven_rows
from timing import report, timed
from versus import saved_megabytes

from werm import StackedERMRegressor

if __name__ == "__main__":
    (X, y), model = uneven_rows(200_000), StackedERMRegressor(random_state=0)
    small, _ = timed(lambda: model.fit(X[:20_000], y[:20_000]))
    large, _ = timed(lambda: model.fit(X, y))
    print(f"seconds: {small:.1f} and {large:.1f}")
    report("time for ten times the rows", large / small, at_most=12)
    report("peak GB, imports and data included", peak_bytes() / 1e9, at_most=2)
    report("MB saved", saved_megabytes(model), at_most=100)
