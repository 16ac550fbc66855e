"""A book of two short chapters, with the real book's configuration."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
from notebooks import ROOT


def write_book(folder):
    for name in ("_ext", "_static", "_templates"):
        shutil.copytree(ROOT / "book" / name, folder / "book" / name)
    for file in ("_config.yml", "book/refs.bib"):
        shutil.copy(ROOT / file, folder / file)
    names = ["one", "two", "reference/api", "install"]
    pages = [{"file": f"book/{name}"} for name in names]
    toc = {"format": "jb-book", "root": "book/index", "chapters": pages}
    (folder / "_toc.yml").write_text(json.dumps(toc))
    (folder / "book/index.md").write_text("# Index\n")
    install = (ROOT / "book/install.md").read_text()
    (folder / "book/install.md").write_text(install.partition("\n## ")[0])
    (folder / "book/reference").mkdir()
    (folder / "book/reference/api.md").write_text("# API\n\n- `werm.selective.augrc`\n")
    for name in ("one", "two"):
        write_chapter(folder, name, "print(6 * 7, 'computed')")
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)


def write_chapter(folder, name, code, text="", caption=None, alt=""):
    cells = [
        nbformat.v4.new_markdown_cell(f"# {name}\n\n{text}"),
        nbformat.v4.new_code_cell(f"open('{name}.ran', 'w').close()"),
        nbformat.v4.new_code_cell(code, metadata={"mystnb": {"image": {"alt": alt}}}),
    ]
    if caption:
        cells.append(nbformat.v4.new_markdown_cell(f"**Plot.** {caption}"))
    metadata = json.loads((ROOT / "book/index.ipynb").read_text())["metadata"]
    nbformat.write(
        nbformat.v4.new_notebook(cells=cells, metadata=metadata),
        folder / f"book/{name}.ipynb",
    )


def chapters_run(folder):
    """Return the chapters that have run since the last call."""
    marks = sorted(folder.glob("book/*.ran"))
    for mark in marks:
        mark.unlink()
    return [mark.stem for mark in marks]


def build(folder, **variables):
    program = Path(sys.executable).with_name("jupyter-book")
    command = [program, "build", ".", "--all", "-W", "--keep-going"]
    environment = {**os.environ, **variables}
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True
    )


def page(folder, name):
    return (folder / f"_build/html/book/{name}.html").read_text()
