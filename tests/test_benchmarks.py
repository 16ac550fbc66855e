import ast
from pathlib import Path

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


def test_a_figure_is_read_from_its_own_place(monkeypatch, tmp_path):
    page = tmp_path / "page.md"
    page.write_text("| a | 0.5 (0.6) | 1,200 |\nLater:\n| a | 7 | |\n| b | 8 |\n")
    monkeypatch.setattr(claims, "_PAGE", page)
    assert claims.published("| a | 0.5 (") == 0.6
    assert claims.published("0.6) |") == claims.published("(0.6)", cell=1) == 1200
    assert claims.published("Later", "| a |") == 7
    with pytest.raises(LookupError, match="2 times"):
        claims.published("| a |")


SCRIPTS = [
    p
    for p in Path(claims.__file__).parent.glob("*.py")
    if "__main__" in p.read_text()
    and p.stem != "autogluon_fit"  # it only serves the others
]


@pytest.mark.parametrize("path", sorted(SCRIPTS), ids=lambda path: path.stem)
def test_the_page_still_has_each_figure_that_a_benchmark_looks_up(path):
    tree = ast.parse(path.read_text())
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    figures = [
        eval(ast.unparse(call), vars(claims))
        for call in calls
        if ast.unparse(call.func) in ("published", "published_row")
    ]
    assert figures
