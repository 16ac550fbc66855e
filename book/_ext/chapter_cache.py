"""Execute a chapter, and keep its outputs until something that made them changes.

jupyter-cache finds the outputs by the chapter's code. They also depend on the installed
libraries and on the package, so each record carries a fingerprint of those.
"""

import ast
import copy
import hashlib
import os
import sys
import threading
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path

import nbformat
from jupyter_cache import get_cache
from jupyter_cache.base import CacheBundleIn
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError

AT_ONCE = 2
CHAPTER_ERRORS = (CellExecutionError, DeadKernelError)
# Chapters run side by side, so each keeps to one thread.
ONE_THREAD = {
    "MKL_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
}
PRINT_SUBPACKAGES = """
import sys
print(*{m.__package__ for n, m in sys.modules.copy().items() if n.startswith("werm")})
"""
DOCUMENTED = ast.Module | ast.ClassDef | ast.FunctionDef


def longest_first(paths):
    """Order the chapters so that no core waits for a long one at the end."""
    return sorted(paths, key=lambda path: -path.stat().st_size)


def execute(path, *, startup=None, epilogue=None):
    """Run a chapter in a new kernel.

    The kernel runs the code ``startup`` before the chapter, and ``epilogue`` after it.
    Return the notebook, the subpackages that it loaded, and what ``epilogue`` printed.
    """
    notebook = nbformat.read(path, 4)
    extra = [nbformat.v4.new_code_cell(PRINT_SUBPACKAGES)]
    extra.append(nbformat.v4.new_code_cell(epilogue or ""))
    notebook.cells += extra
    NotebookClient(
        notebook,
        timeout=None,  # a slow computer is no fault
        startup_timeout=300,
        record_timing=False,
        shutdown_kernel="immediate",  # unloading the libraries takes half a second
        extra_arguments=[f"--IPKernelApp.code_to_run={startup}"] if startup else [],
        resources={"metadata": {"path": path.parent}},
    ).execute(env=os.environ | ONE_THREAD)
    del notebook.cells[-len(extra) :]
    subpackages, printed = map(_printed, extra)
    return notebook, sorted(subpackages.split()), printed


def _printed(cell):
    return "".join(each.text for each in cell.outputs if each.get("name") == "stdout")


class ChapterCache:
    """The outputs of the book whose top folder is ``root``. Threads may share it."""

    def __init__(self, root):
        self._cache = get_cache(Path(root, "_build/.jupyter_cache"))
        self._lock = threading.Lock()
        # Both are read now, so that an edit during a run leaves its outputs stale.
        self._code = _code_by_subpackage()
        self._libraries = sorted({f"{d.name} {d.version}" for d in distributions()})

    def is_fresh(self, path):
        notebook = _without_alt_text(nbformat.read(path, 4))
        try:
            with self._lock:
                data = self._cache.match_cache_notebook(notebook).data
        except KeyError:
            return False
        return data["fingerprint"] == self._fingerprint(data["subpackages"])

    def with_outputs(self, path):
        """Return today's notebook, with the outputs that its code last gave, if any."""
        notebook = nbformat.read(path, 4)
        try:
            with self._lock:
                _, merged = self._cache.merge_match_into_notebook(
                    _without_alt_text(notebook)
                )
        except KeyError:
            return notebook
        for cell, original in zip(merged.cells, notebook.cells, strict=True):
            cell.metadata = original.metadata
        return merged

    def store(self, path, notebook, subpackages):
        fingerprint = self._fingerprint(subpackages)
        data = {"subpackages": subpackages, "fingerprint": fingerprint}
        with self._lock:
            self._cache.cache_notebook_bundle(
                CacheBundleIn(_without_alt_text(notebook), str(path), data=data),
                check_validity=False,  # which would refuse an empty cell
                overwrite=True,
            )

    def _fingerprint(self, subpackages):
        code = [self._code.get(name) for name in subpackages]
        everything = repr([sys.version, self._libraries, code])
        return hashlib.sha256(everything.encode()).hexdigest()


def _without_alt_text(notebook):
    """jupyter-cache takes a change to a cell's metadata for a change to its code."""
    notebook = copy.deepcopy(notebook)
    for cell in notebook.cells:
        cell.metadata.pop("mystnb", None)
    return notebook


def _code_by_subpackage():
    package = Path(find_spec("werm").origin).parent
    code = {}
    for path in sorted(package.rglob("*.py")):
        name = ".".join(path.parent.relative_to(package.parent).parts)
        code.setdefault(name, {})[path.name] = _without_prose(path)
    return code


def _without_prose(path):
    """Return a module's code, less its docstrings, comments and layout."""
    tree = ast.parse(path.read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, DOCUMENTED) and ast.get_docstring(node) is not None:
            del node.body[0]
    return ast.dump(tree)
