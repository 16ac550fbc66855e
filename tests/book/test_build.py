"""The build's configuration, tried on a miniature of the book."""

import os
import re
import shutil
import subprocess

import nbformat
import pytest
from miniature import build, chapters_run, page, write_chapter
from notebooks import ROOT

pytestmark = pytest.mark.site


def test_a_token_in_the_remote_is_not_published(miniature):
    remote = "https://someone:secret@github.com/made-up/book.git"
    subprocess.run(
        ["git", "remote", "add", "origin", remote], cwd=miniature, check=True
    )
    assert build(miniature).returncode == 0
    published = [*miniature.glob("_build/html/**/*.html")]
    published += miniature.glob("_build/html/**/*.ipynb")
    text = "".join(path.read_text() for path in published)
    assert "https://github.com/made-up/book" in text
    assert "secret" not in text


def test_without_a_remote_there_are_no_buttons(miniature):
    assert build(miniature).returncode == 0
    assert not re.search(r"mybinder|github\.com", page(miniature, "one"))
    assert "<pre>" not in page(miniature, "install")
    download = nbformat.read(miniature / "_build/html/_sources/book/one.ipynb", 4)
    assert "pip install . jupyterlab" in download.cells[0].source


def test_chapters_run_side_by_side_on_one_thread(miniature):
    # Each waits for the other, so one after the other they would fail.
    code = """
import os, pathlib, time
pathlib.Path("{}.started").touch()
deadline = time.monotonic() + 60
while len(list(pathlib.Path().glob("*.started"))) < 2:
    assert time.monotonic() < deadline
    time.sleep(0.1)
print("threads", os.environ["OMP_NUM_THREADS"])
"""
    for name in ("one", "two"):
        write_chapter(miniature, name, code.format(name))
    assert build(miniature, OMP_NUM_THREADS="4").returncode == 0
    assert "threads 1\n" in page(miniature, "one")


def test_make_starts_afresh_after_a_failure_in_a_folder_with_a_space(tmp_path):
    folder = tmp_path / "my book"
    folder.mkdir()
    for file in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / file, folder)
    shutil.copytree(ROOT / "lab", folder / "lab")
    # Stands in for Python: its environment's tools all exit with $STATUS.
    python = folder / "python"
    python.write_text(
        """#!/bin/sh
case "$*" in *--clear*) rm -rf .venv;; esac
mkdir -p .venv/bin
for tool in .venv/bin/python .venv/bin/ruff .venv/bin/mypy; do
  test -f $tool || { printf '#!/bin/sh\\nexit %s\\n' $STATUS > $tool; chmod +x $tool; }
done
"""
    )
    python.chmod(0o755)

    def make(status):
        environment = {"PATH": os.environ["PATH"], "STATUS": status}
        command = ["make", "lint", f"PYTHON={python}"]
        return subprocess.run(command, cwd=folder, env=environment).returncode

    assert make(status="1") != 0
    assert make(status="0") == 0


def test_make_uses_an_active_conda_environment_only_if_it_is_the_books(tmp_path):
    def commands():
        environment = {"PATH": os.environ["PATH"], "CONDA_PREFIX": str(tmp_path)}
        command = ["make", "--dry-run", "--always-make", "claims"]
        return subprocess.check_output(command, cwd=ROOT, env=environment, text=True)

    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/jupyter-book").touch()
    assert str(tmp_path) not in commands()
    (tmp_path / "lib/python3.11/site-packages/werm-1.dist-info").mkdir(parents=True)
    assert str(tmp_path) in commands()
    assert ".venv" not in commands()


def test_only_a_chapter_whose_code_has_changed_runs_again(miniature):
    plot = "import matplotlib.pyplot as plt; plt.plot([1]);"
    write_chapter(miniature, "one", plot, "Old words.", caption="Old", alt="Old alt")
    assert build(miniature).returncode == 0
    assert chapters_run(miniature) == ["one", "two"]

    write_chapter(miniature, "one", plot, "New words.", caption="New", alt="New alt")
    write_chapter(miniature, "two", "print(6 * 8, 'computed')")
    assert build(miniature).returncode == 0
    assert chapters_run(miniature) == ["two"]
    assert "48 computed" in page(miniature, "two")
    html = page(miniature, "one")
    assert "New words." in html
    assert '<img alt="New alt"' in html
    assert '<span class="caption-text">New</span>' in html
    assert "Old" not in html


def test_a_change_to_what_a_chapter_loads_runs_it_again(miniature):
    # The kernels and the build find this copy of the package first.
    libraries = miniature / "src"
    shutil.copytree(ROOT / "src/werm", libraries / "werm")
    write_chapter(miniature, "one", "import werm.theory")
    write_chapter(miniature, "two", "import werm")

    def rebuilt():
        assert build(miniature, PYTHONPATH=str(libraries)).returncode == 0
        return chapters_run(miniature)

    assert rebuilt() == ["one", "two"]
    with (libraries / "werm/theory/_bounds.py").open("a") as module:
        module.write("NEW = 1\n")
    shared = libraries / "werm/__init__.py"
    shared.write_text("# A comment.\n" + shared.read_text().replace('"""', '"""A ', 1))
    assert rebuilt() == ["one"]

    (libraries / "new-1.dist-info").mkdir()
    (libraries / "new-1.dist-info/METADATA").write_text("Name: new\nVersion: 1\n")
    assert rebuilt() == ["one", "two"]


def test_a_chapter_that_fails_does_not_throw_away_the_others(miniature):
    write_chapter(miniature, "one", "1 / 0")
    failed = build(miniature)
    assert failed.returncode != 0
    assert "ZeroDivisionError" in failed.stderr
    assert "42 computed" in page(miniature, "two")
    assert chapters_run(miniature) == ["one", "two"]

    assert build(miniature).returncode != 0
    assert chapters_run(miniature) == ["one"]


def test_one_chapter_can_run_alone(miniature):
    write_chapter(miniature, "two", "1 / 0")
    assert build(miniature, WERM_CHAPTER="one").returncode == 0
    assert "42 computed" in page(miniature, "one")
    assert chapters_run(miniature) == ["one"]


def test_a_warning_is_shown_and_does_not_stop_a_readers_build(miniature):
    write_chapter(miniature, "one", "import warnings; warnings.warn('care' + 'ful')")
    assert build(miniature).returncode == 0
    assert "UserWarning: careful" in page(miniature, "one")
