import claims
import pytest


@pytest.mark.parametrize(
    ("hold", "holds", "misses"),
    [
        (claims.hold, [0.99, 1.01], [0.97, 1.03, float("nan")]),
        (claims.hold_cost, [0.1, 1.2], [1.4]),
        (claims.hold_speed_up, [0.8, 9], [0.7]),
        (claims.hold_limit, [1], [1.01]),
    ],
)
def test_a_miss_fails_the_script(monkeypatch, hold, holds, misses):
    for value in holds + misses:
        monkeypatch.setattr(claims, "_missed", [])
        hold("a figure", value, 1)
        if value in holds:
            claims.fail_on_a_miss()
        else:
            with pytest.raises(SystemExit, match="a figure"):
                claims.fail_on_a_miss()
