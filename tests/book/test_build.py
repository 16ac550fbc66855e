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

pytestmark = pytest.mark.site
ROOT = Path(__file__).parents[2]


@pytest.fixture
def miniature(tmp_path):
    for folder in ("_ext", "_static", "_templates"):
        shutil.copytree(ROOT / "book" / folder, tmp_path / "book" / folder)
    for file in ("_config.yml", "book/refs.bib"):
        shutil.copy(ROOT / file, tmp_path / file)
    pages = [{"file": "book/one"}, {"file": "book/two"}, {"file": "book/api"}]
    toc = {"format": "jb-book", "root": "book/index", "chapters": pages}
    (tmp_path / "_toc.yml").write_text(json.dumps(toc))
    (tmp_path / "book/index.md").write_text("# Index\n")
    (tmp_path / "book/api.md").write_text(
        "# API\n\n```{eval-rst}\n.. autosummary::\n   :toctree: generated\n\n"
        "   werm.selective.augrc\n```\n"
    )
    for name in ("one", "two"):
        write_chapter(tmp_path, name, "print(6 * 7, 'computed')")
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    return tmp_path


def write_chapter(folder, name, code):
    cells = [
        nbformat.v4.new_markdown_cell(f"# {name}"),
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


def test_buttons_name_files_in_the_repository(miniature):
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
    assert set(sources) == {"book/index.md", "book/api.md", *notebooks}
    assert "secret" not in html


def test_one_chapter_rebuilds_alone_and_without_a_remote_has_no_buttons(miniature):
    write_chapter(miniature, "two", "1 / 0")
    assert build(miniature, WERM_CHAPTER="one").returncode == 0
    assert "42 computed" in page(miniature, "one")
    assert not re.search(r"mybinder|github\.com", page(miniature, "one"))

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
