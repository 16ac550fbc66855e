"""Execute the chapters that have changed, side by side, and hand Sphinx the outputs.

With WERM_CHAPTER set, only that chapter may run, and the others keep what they have.
"""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
from chapter_cache import AT_ONCE, CHAPTER_ERRORS, ChapterCache, execute, longest_first
from sphinx.util import logging

logger = logging.getLogger(__name__)


class Runner:
    def __init__(self, root):
        self.cache = ChapterCache(root)
        self.pool = ThreadPoolExecutor(AT_ONCE)
        self.runs = {}

    def run(self, path):
        start = time.perf_counter()
        notebook, subpackages, _ = execute(path)
        self.cache.store(path, notebook, subpackages)
        return time.perf_counter() - start

    def start(self, app, env, docnames):
        only = os.environ.get("WERM_CHAPTER")
        names = {Path(env.doc2path(name)): name for name in env.found_docs}
        for path in longest_first(path for path in names if path.suffix == ".ipynb"):
            if (not only or path.stem == only) and not self.cache.is_fresh(path):
                self.runs[names[path]] = self.pool.submit(self.run, path)
        # Sphinx reads the other pages while it waits.
        docnames[:] = [name for name in docnames if name not in self.runs]
        docnames += self.runs

    def collect(self, app, docname, source):
        path = Path(app.env.doc2path(docname))
        if docname in self.runs:
            try:
                logger.info(f"{docname} ran in {self.runs[docname].result():.0f} s")
            except CHAPTER_ERRORS as error:
                # The other chapters go on, and -W fails the build at its end.
                logger.warning(f"The chapter failed.\n{error}", location=docname)
                return
        if path.suffix == ".ipynb":
            source[0] = nbformat.writes(self.cache.with_outputs(path))

    def stop(self, app, exception):
        self.pool.shutdown(wait=False, cancel_futures=True)


def setup(app):
    runner = Runner(app.srcdir)
    app.connect("env-before-read-docs", runner.start)
    # Early, since this replaces the source that other extensions edit.
    app.connect("source-read", runner.collect, priority=100)
    app.connect("build-finished", runner.stop)
    return {"parallel_read_safe": False}
