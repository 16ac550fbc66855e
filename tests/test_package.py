import ast
import importlib
import inspect
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import werm

SOURCE = Path(werm.__file__).parent
LAYERS = {
    "_inputs": 0,
    "tables": 1,
    "_fitting": 2,
    **dict.fromkeys(["dgp", "learners"], 3),
    "weights": 4,
    **dict.fromkeys(["estimators", "selective", "model_selection", "theory"], 5),
    **dict.fromkeys(["plotting", "experiments"], 6),
}
HEAVY = {"matplotlib", "skrub", "torch"}
PUBLIC = [part for part in LAYERS if not part.startswith("_")]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_heavy_libraries_load_only_on_use():
    parts = ", ".join(f"werm.{part}" for part in LAYERS if part != "plotting")
    code = f"import sys, {parts}; print({HEAVY} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_imports_point_down_and_stay_out_of_private_sklearn():
    for path in set(SOURCE.rglob("*.py")) - {SOURCE / "__init__.py"}:
        own = path.relative_to(SOURCE).parts[0]
        for name in imports(path):
            package, *rest = name.split(".")
            if package == "werm" and rest[0] != own:
                assert LAYERS[rest[0]] < LAYERS[own], (path, name)
            assert package != "sklearn" or "._" not in name, (path, name)


def test_the_api_page_lists_the_public_names_and_no_others():
    page = (Path(__file__).parents[1] / "book/reference/api.md").read_text()
    listed = [
        getattr(importlib.import_module(module), name)
        for module, name in re.findall(r"^- `(werm[\w.]*)\.(\w+)`$", page, re.M)
    ]
    modules = [werm, *(importlib.import_module(f"werm.{part}") for part in PUBLIC)]
    public = [getattr(module, name) for module in modules for name in module.__all__]
    assert set(listed) == set(filter(callable, public))
    assert [each for each in listed if not each.__doc__] == []


def test_a_fit_writes_nothing_to_the_home_folder(tmp_path):
    code = """
import pandas as pd
from werm import StackedERMRegressor
X = pd.DataFrame({"code": ["A1", "B2"] * 20, "day": ["3 May 2020", "?"] * 20})
StackedERMRegressor(cv=2).fit(X, range(40))
"""
    home = os.environ | {"HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-B", "-c", code], env=home, check=True)
    assert list(tmp_path.iterdir()) == []


def test_warnings_have_one_category_and_point_at_the_caller():
    X, y = [[i] for i in range(40)], [1e9, *range(39)]
    with pytest.warns(werm.WermWarning, match="dwarf") as caught:
        werm.WeightedERMRegressor(cv=2, random_state=0).fit(X, y)
    assert {each.filename for each in caught} == {__file__}
    assert issubclass(werm.WermWarning, UserWarning)


def test_no_class_overrides_a_private_method_of_scikit_learn():
    private = "_(?!_|abc|sklearn_auto|repr_(html|mimebundle)_$)"  # those are IPython's
    for part in PUBLIC:
        module = importlib.import_module(f"werm.{part}")
        for kind in (getattr(module, name) for name in module.__all__):
            names = {"werm": set(), "sklearn": set()}
            for base in getattr(kind, "__mro__", []):
                names.get(base.__module__.split(".")[0], set()).update(vars(base))
            shared = names["werm"] & names["sklearn"]
            assert [n for n in shared if re.match(private, n)] == []


def public_callables():
    for part in PUBLIC:
        module = importlib.import_module(f"werm.{part}")
        for each in filter(callable, (getattr(module, n) for n in module.__all__)):
            members = inspect.getmembers(each, inspect.isfunction)
            for name, function in [("", each), *members]:
                is_ours = inspect.unwrap(function).__module__.startswith("werm")
                if (
                    is_ours
                    and not name.startswith("_")
                    and function is not werm.WermWarning
                ):
                    yield function


def test_help_shows_types_by_their_short_names():
    signatures = {each: str(inspect.signature(each)) for each in public_callables()}
    assert "y: ArrayLike," in signatures[werm.WeightedERMRegressor.fit]
    assert [each for each, text in signatures.items() if "numpy." in text] == []


def test_a_line_holds_one_assignment():
    for path in SOURCE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Assign):
                sides = node.targets[0], node.value
                is_packed = all(isinstance(side, ast.Tuple) for side in sides)
                assert len(node.targets) == 1 and not is_packed, (path, node.lineno)
