"""Borrowing a chapter's functions, so that a benchmark measures the book's own code."""

import ast
import json
from pathlib import Path


def definitions(chapter):
    """Run only the chapter's imports and ``def`` statements. Return their names."""
    path = Path(__file__).parents[1] / f"book/{chapter}.ipynb"
    cells = json.loads(path.read_text())["cells"]
    sources = ["".join(each["source"]) for each in cells if each["cell_type"] == "code"]
    tree = ast.parse("\n".join(sources))
    kinds = ast.Import | ast.ImportFrom | ast.FunctionDef
    tree.body = [each for each in tree.body if isinstance(each, kinds)]
    names = {}
    exec(compile(tree, path.name, "exec"), names)
    return names
