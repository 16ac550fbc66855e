"""`make claims`, tried on a miniature of the book."""

import shutil
import subprocess
import sys

import pytest
from miniature import build, chapters_run, page, write_chapter
from notebooks import ROOT

pytestmark = pytest.mark.site


def check(folder, *arguments, one="", two=""):
    tests = folder / "tests/book"
    (tests / "claims").mkdir(parents=True, exist_ok=True)
    for name in ("check_claims.py", "in_kernel.py"):
        shutil.copy(ROOT / "tests/book" / name, tests)
    (tests / "claims/one.py").write_text(one)
    (tests / "claims/two.py").write_text(two)
    command = [sys.executable, tests / "check_claims.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_every_failure_is_listed_with_its_sentence_and_values(miniature):
    write_chapter(miniature, "one", "ratio = 0.75")
    claims = """\
# > Weights halve
# > the error.
assert ratio < 0.6
assert ratio < 1
# > No run loses.
for other in (2, 0.5):
    assert other < 1
lost = 1 / 0
assert ratio > 0
"""
    done = check(miniature, one=claims, two="assert missing")
    assert done.returncode == 1
    assert 'one.py:3: "Weights halve the error."\n    assert ratio < 0.6' in done.stdout
    assert "ratio =\n    0.75" in done.stdout
    assert 'one.py:7: "No run loses."' in done.stdout
    assert "one.py:8:" in done.stdout and "ZeroDivisionError" in done.stdout
    assert "two.py:1:" in done.stdout and "NameError" in done.stdout
    assert done.stdout.endswith("claims: 2 passed, 4 failed\n")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("import warnings; warnings.warn('careful')", "careful"),
        ("import matplotlib.pyplot as plt; plt.plot([1]); plt.xlabel('x')", "no label"),
    ],
)
def test_an_error_a_warning_or_a_bare_axis_is_a_failure(miniature, code, message):
    write_chapter(miniature, "one", code)
    done = check(miniature, two="assert True")
    assert done.returncode == 1
    assert message in done.stdout
    assert done.stdout.endswith("claims: 1 passed, 1 failed\n")


def test_the_build_reuses_the_run_and_shows_no_claim(miniature):
    assert check(miniature, one="print('from a claim')\nassert True").returncode == 0
    assert chapters_run(miniature) == ["one", "two"]
    assert build(miniature).returncode == 0
    assert chapters_run(miniature) == []
    assert "42 computed" in page(miniature, "one")
    assert "from a claim" not in page(miniature, "one")


def test_a_shift_moves_every_seed_and_never_reaches_the_site(miniature):
    code = """
import numpy as np

def given(random_state):
    return random_state

class Process:
    def sample(self, n, seed):
        return n, seed

rng = np.random.default_rng(1)
seeds = [given(random_state=seed) for seed in range(2)]
seeds.append(given(**{"random_state": 2}))
print("seeds", *seeds, *Process().sample(9, 3))
"""
    claims = """
assert seeds == [2000, 2001, 2002]
assert Process().sample(9, 3) == (9, 2003)
assert rng.bit_generator.seed_seq.entropy == 2001
assert given(random_state=rng) is rng and given(random_state=None) is None
"""
    write_chapter(miniature, "one", code)
    done = check(miniature, "--shift", "2", "one", one=claims)
    assert done.stdout.endswith("claims: 4 passed, 0 failed\n")
    assert chapters_run(miniature) == ["one"]
    assert build(miniature).returncode == 0
    assert "seeds 0 1 2 9 3" in page(miniature, "one")
