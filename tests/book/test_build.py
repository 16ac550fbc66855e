"""The build's configuration, tried on a miniature of the book."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import nbformat
import pytest
from bs4 import BeautifulSoup

pytestmark = pytest.mark.site
ROOT = Path(__file__).parents[2]


@pytest.fixture
def miniature(tmp_path):
    for folder in ("_ext", "_static", "_templates"):
        shutil.copytree(ROOT / "book" / folder, tmp_path / "book" / folder)
    for file in ("_config.yml", "book/refs.bib"):
        shutil.copy(ROOT / file, tmp_path / file)
    pages = [{"file": f"book/{name}"} for name in ("one", "two", "reference/api")]
    pages.append({"file": "book/install"})
    toc = {"format": "jb-book", "root": "book/index", "chapters": pages}
    (tmp_path / "_toc.yml").write_text(json.dumps(toc))
    (tmp_path / "book/index.md").write_text("# Index\n")
    install = (ROOT / "book/install.md").read_text()
    (tmp_path / "book/install.md").write_text(install.partition("\n## ")[0])
    (tmp_path / "book/reference").mkdir()
    (tmp_path / "book/reference/api.md").write_text(
        "# API\n\n- `werm.selective.augrc`\n"
    )
    for name in ("one", "two"):
        write_chapter(tmp_path, name, "print(6 * 7, 'computed')")
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    return tmp_path


def write_chapter(folder, name, code, text=""):
    cells = [
        nbformat.v4.new_markdown_cell(f"# {name}\n\n{text}"),
        nbformat.v4.new_code_cell(code),
    ]
    metadata = json.loads((ROOT / "book/index.ipynb").read_text())["metadata"]
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells, metadata=metadata),
        folder / f"book/{name}.ipynb",
    )


def build(folder, **variables):
    command = [
        Path(sys.executable).with_name("jupyter-book"),
        "build",
        ".",
        "-W",
        "--keep-going",
    ]
    environment = {**os.environ, **variables}
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True
    )


def page(folder, name):
    return (folder / f"_build/html/book/{name}.html").read_text()


def test_buttons_and_downloads_lead_to_the_repository(miniature):
    write_chapter(miniature, "one", "", "[a](two.ipynb#its-here) [b](reference/api.md)")
    write_chapter(miniature, "two", "", "## It's here")
    remote = "https://someone:secret@github.com/made-up/book.git"
    subprocess.run(
        ["git", "remote", "add", "origin", remote], cwd=miniature, check=True
    )
    assert build(miniature).returncode == 0
    html = "".join(
        path.read_text() for path in miniature.glob("_build/html/book/**/*.html")
    )
    launches = re.findall(
        r'mybinder\.org/v2/gh/made-up/book/main\?urlpath=lab/tree/([^"]+)', html
    )
    sources = re.findall(r'github\.com/made-up/book/blob/main/([^"?]+)', html)
    notebooks = {"book/one.ipynb", "book/two.ipynb"}
    assert set(map(unquote, launches)) == notebooks
    texts = {"book/index.md", "book/install.md", "book/reference/api.md"}
    assert set(sources) == texts | notebooks
    install = BeautifulSoup(page(miniature, "install"), "html.parser")
    assert install.pre.text == "git clone https://github.com/made-up/book\ncd book\n"
    assert "secret" not in html

    download = nbformat.read(miniature / "_build/html/_sources/book/one.ipynb", 4)
    assert re.findall(r"\]\((.+?)\)", download.cells[0].source) == [
        "https://made-up.github.io/book/book/two.html#it-s-here",
        "https://made-up.github.io/book/book/reference/api.html",
    ]
    assert 'id="it-s-here"' in page(miniature, "two")


def test_chapters_run_side_by_side_on_one_thread_and_check_their_claims(miniature):
    # Each waits for the other, so one after the other they would fail.
    code = """
import os, pathlib, time
pathlib.Path("{}.started").touch()
deadline = time.monotonic() + 60
while len(list(pathlib.Path().glob("*.started"))) < 2:
    assert time.monotonic() < deadline
    time.sleep(0.1)
print("threads", os.environ["OMP_NUM_THREADS"])
print("claims", os.environ["WERM_CHECK_CLAIMS"])
"""
    for name in ("one", "two"):
        write_chapter(miniature, name, code.format(name))
    assert build(miniature, OMP_NUM_THREADS="4", WERM_CHECK_CLAIMS="").returncode == 0
    assert "threads 1\nclaims 1" in page(miniature, "one")


def test_make_starts_afresh_after_a_failure_in_a_folder_with_a_space(tmp_path):
    folder = tmp_path / "my book"
    folder.mkdir()
    for file in ("Makefile", "pyproject.toml", "constraints.txt"):
        shutil.copy(ROOT / file, folder)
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


def test_one_chapter_rebuilds_alone_and_without_a_remote_has_no_buttons(miniature):
    write_chapter(miniature, "two", "1 / 0")
    assert build(miniature, WERM_CHAPTER="one").returncode == 0
    assert "42 computed" in page(miniature, "one")
    assert not re.search(r"mybinder|github\.com", page(miniature, "one"))
    assert "<pre>" not in page(miniature, "install")

    write_chapter(miniature, "two", "print(6 * 8, 'computed')")
    assert build(miniature, WERM_CHAPTER="two").returncode == 0
    assert "48 computed" in page(miniature, "two")
    assert "42 computed" in page(miniature, "one")


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("import warnings; warnings.warn('careful')", "stderr"),
        ("import matplotlib.pyplot as plt; plt.plot([1]); plt.xlabel('x')", "stderr"),
    ],
)
def test_an_error_a_warning_or_a_bare_axis_fails_the_build(miniature, code, message):
    write_chapter(miniature, "one", code)
    done = build(miniature)
    assert done.returncode != 0
    assert message in done.stderr
