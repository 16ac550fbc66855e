"""The book's source files follow its conventions."""

import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
NOTEBOOKS = sorted((ROOT / "book").glob("*.ipynb"))
CHAPTERS = [path for path in NOTEBOOKS if path.stem != "index"]


def code_cells(path):
    cells = json.loads(path.read_text())["cells"]
    return [cell for cell in cells if cell["cell_type"] == "code"]


def run_alone(code, folder):
    command = [sys.executable, "-I", "-W", "error::UserWarning", "-c", code]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebook_is_listed_stores_no_output_and_reads_no_local_file(path):
    assert f"book/{path.stem}\n" in (ROOT / "_toc.yml").read_text()
    for cell in code_cells(path):
        assert cell["outputs"] == []
        assert not re.search(r"sys\.path|\bopen\(|%run|\.\./", "".join(cell["source"]))


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_last_cell_stands_alone(path, tmp_path):
    cells = code_cells(path)
    tagged = [
        cell for cell in cells if "standalone" in cell["metadata"].get("tags", [])
    ]
    assert tagged == cells[-1:]
    run_alone("".join(cells[-1]["source"]), tmp_path)


def test_readme_example_runs(tmp_path):
    (example,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S
    )
    run_alone(example, tmp_path)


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
    assert listed - pinned - {"-e .", "pip", "jupyterlab-myst"} == rest
