"""What a reader copies runs in a new process, and on a table of their own."""

import re
import subprocess
import sys

import pytest
from notebooks import CHAPTERS, ROOT, code_cells, source

pytestmark = pytest.mark.site
NOT_A_TABLE = re.compile(r"# (or )?your own (arrays|network|rows|sample|series)")
OWN_TABLE = re.compile(r"^(\w+, \w+) = .*# put your own.*$", re.M)
WITHOUT_TORCH = """
import sys

class NoTorch:
    def find_spec(name, *_):
        if name == "torch":
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, NoTorch)
"""
MESSY_TABLE = """
import numpy
import pandas

def messy_table(labels):
    rng = numpy.random.default_rng(0)
    size, town = rng.random(1000), rng.choice(["Bath", "York", None], 1000)
    outcome = size + (town == "York") + (0.2 + size) * rng.normal(size=1000) / 2
    size[::10] = numpy.nan
    table = pandas.DataFrame({"size": size, "town": town})
    return table, pandas.Series(outcome > 0.8 if labels else outcome)
"""


def run_alone(code, folder):
    command = [sys.executable, "-I", "-W", "error::UserWarning", "-c", code]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_last_cell_stands_alone_and_takes_a_messy_table(path, tmp_path):
    code = source(code_cells(path)[-1])
    own, invited = OWN_TABLE.subn(rf"\1 = messy_table({'Classifier' in code})", code)
    # An invitation in other words would go untried.
    assert "your own" not in NOT_A_TABLE.sub("", own)
    code = code + MESSY_TABLE + own if invited else code
    run_alone(code if "torch" in code.lower() else WITHOUT_TORCH + code, tmp_path)


def test_readme_example_runs(tmp_path):
    (example,) = re.findall(
        r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.S
    )
    run_alone(example, tmp_path)
