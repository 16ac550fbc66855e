"""Execute the notebooks side by side, and hand Sphinx their results.

With WERM_CHAPTER set, only that notebook is executed.
"""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from sphinx.errors import SphinxError
from sphinx.util import logging

AT_ONCE = 2
KERNEL_VARIABLES = {
    "MKL_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    # Makes each chapter check its text against its results.
    "WERM_CHECK_CLAIMS": "1",
}
logger = logging.getLogger(__name__)


class ChapterError(SphinxError):
    category = "A chapter failed"


def execute(path, timeout):
    start = time.perf_counter()
    client = NotebookClient(
        nbformat.read(path, 4),
        timeout=timeout,
        record_timing=False,
        shutdown_kernel="immediate",  # unloading the libraries takes half a second
        resources={"metadata": {"path": path.parent}},
    )
    notebook = client.execute(env=os.environ | KERNEL_VARIABLES)
    return notebook, time.perf_counter() - start


class Runner:
    def __init__(self):
        self.pool = ThreadPoolExecutor(AT_ONCE)
        self.runs = {}

    def start(self, app, env, docnames):
        paths = {name: Path(env.doc2path(name)) for name in docnames}
        notebooks = [name for name in docnames if paths[name].suffix == ".ipynb"]
        if chapter := os.environ.get("WERM_CHAPTER"):
            others = set(notebooks) - {f"book/{chapter}"}
            # Pages that were built before keep their outputs; new ones get text only.
            docnames[:] = sorted(set(docnames) - (others & set(env.all_docs)))
            notebooks = [name for name in notebooks if name not in others]
        # Long chapters go first, so that no core waits for one at the end.
        notebooks.sort(key=lambda name: -paths[name].stat().st_size)
        timeout = app.config.nb_execution_timeout
        for name in notebooks:
            self.runs[name] = self.pool.submit(execute, paths[name], timeout)
        # Sphinx reads the other pages while it waits.
        docnames[:] = [name for name in docnames if name not in self.runs] + notebooks

    def collect(self, app, docname, source):
        if docname not in self.runs:
            return
        try:
            notebook, seconds = self.runs.pop(docname).result()
        except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
            raise ChapterError(f"{docname}\n{error}") from None
        logger.info(f"{docname} ran in {seconds:.0f} s")
        source[0] = nbformat.writes(notebook)

    def stop(self, app, exception):
        self.pool.shutdown(wait=False, cancel_futures=True)


def setup(app):
    runner = Runner()
    app.connect("env-before-read-docs", runner.start)
    app.connect("source-read", runner.collect)
    app.connect("build-finished", runner.stop)
    return {"parallel_read_safe": False}
