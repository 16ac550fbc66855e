"""The book's source files follow its conventions."""

import ast
import dis
import re
import tomllib
from types import CodeType

import pytest
import yaml
from check_claims import claims_file, quotes
from notebooks import CHAPTERS, NOTEBOOKS, ROOT, all_cells, code_cells, source, tags
from packaging.requirements import Requirement


def globals_read(code):
    names = {each.argval for each in dis.Bytecode(code) if each.opname == "LOAD_GLOBAL"}
    inner = [each for each in code.co_consts if isinstance(each, CodeType)]
    return names.union(*map(globals_read, inner))


def inputs_and_bindings(text):
    """Return the names that a cell takes from others, and those it binds itself.

    An import binds nothing here, since repeating it does no harm.
    """
    inputs, bound, previous = set(), set(), ""
    for step in dis.Bytecode(compile(text, "cell", "exec")):
        if step.opname == "STORE_NAME" and not previous.startswith("IMPORT"):
            bound.add(step.argval)
        elif step.opname == "LOAD_NAME":
            inputs |= {step.argval} - bound
        elif isinstance(step.argval, CodeType):
            # A function reads its globals whenever it is called, even from elsewhere.
            anonymous = step.argval.co_name.startswith("<")
            inputs |= globals_read(step.argval) - (bound if anonymous else set())
        if step.opname != "EXTENDED_ARG":
            previous = step.opname
    return inputs, bound


def overwritten_inputs(texts):
    """Return the names that would differ if a cell were rerun after all the others."""
    needed, overwritten = set(), set()
    for inputs, bound in map(inputs_and_bindings, texts):
        overwritten |= bound & needed
        needed |= inputs
    return overwritten


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_stores_no_output(path):
    assert [cell["outputs"] for cell in code_cells(path) if cell["outputs"]] == []


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_the_last_cell_is_the_one_to_copy(path):
    cells = code_cells(path)
    assert [cell for cell in cells if "standalone" in tags(cell)] == cells[-1:]


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_any_cell_can_be_rerun_after_run_all(path):
    texts = [source(cell) for cell in code_cells(path)]
    *earlier, standalone = (inputs_and_bindings(text)[1] for text in texts)
    assert standalone & set().union(*earlier) == set()
    assert overwritten_inputs(texts) == set()


@pytest.mark.parametrize(
    ("texts", "names"),
    [
        (["model = 1", "print(model)", "model = 2"], {"model"}),
        (["X = 1\ndef f(): return X", "for X in []: pass"], {"X"}),
        (["ax = 1\nprint(ax)", "ax = 2"], set()),
        (["import os", "print(os)", "import os"], set()),
    ],
)
def test_overwritten_inputs_are_found(texts, names):
    assert overwritten_inputs(texts) == names


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_each_claim_stands_under_words_that_its_chapter_says(path):
    said = " ".join(
        f"{source(cell)} {cell['metadata'].get('mystnb', '')}"
        for cell in all_cells(path)
    )
    quoted = quotes(claims_file(path))
    assert [words for words in quoted.values() if words not in said] == []
    tree = ast.parse(claims_file(path).read_text())
    claims = [node.lineno for node in ast.walk(tree) if isinstance(node, ast.Assert)]
    assert min(quoted) < min(claims)


def test_map_of_results_names_real_tests():
    names = re.findall(r"`(\S+\.py)`", (ROOT / "book/reference/results.md").read_text())
    assert names
    assert [name for name in names if not (ROOT / "tests" / name).exists()] == []


def test_conda_environment_agrees_with_pyproject():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = project["dependencies"] + project["optional-dependencies"]["book"]
    *conda, pip = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    listed = {
        line.replace("matplotlib-base", "matplotlib") for line in conda + pip["pip"]
    }

    # These two are pinned to a minor version, under conda's own names and syntax.
    pins = dict(
        line.split("=") for line in listed if re.fullmatch(r"[\w-]+=[\d.]+", line)
    )
    ranges = {each.name: each.specifier for each in map(Requirement, wanted)}
    assert pins["pytorch-cpu"] in ranges["torch"]
    assert f"torch=={pins['pytorch-cpu']}." in (ROOT / "constraints.txt").read_text()
    assert str(ranges["jupyter-book"]).startswith(f"=={pins['jupyter-book']}.")
    assert project["requires-python"] == f">={pins['python']}"

    rest = {
        line
        for line in wanted
        if Requirement(line).name not in ("torch", "jupyter-book")
    }
    pinned = {f"{name}={version}" for name, version in pins.items()}
    assert listed - pinned - {"-e .", "./lab", "pip", "jupyterlab>=4.6,<5"} == rest
