"""Run each chapter from its own folder, and report its time and peak memory.

It needs only what environment.yml installs, so it also checks that environment.
"""

import contextlib
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
import psutil
from claims import fail_on_a_miss, hold_limit, published
from nbclient import NotebookClient

BOOK = Path(__file__).parents[1] / "book"


def kernel_bytes():
    """Add up the kernel and any workers that it has started."""
    total = 0
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total


def run(path):
    client = NotebookClient(
        nbformat.read(path, 4), timeout=300, resources={"metadata": {"path": BOOK}}
    )
    start, peak = time.perf_counter(), 0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(client.execute)
        while not running.done():
            peak = max(peak, kernel_bytes())
            time.sleep(0.1)
        running.result()
    return time.perf_counter() - start, peak / 1e9


if __name__ == "__main__":
    for path in [BOOK / f"{name}.ipynb" for name in sys.argv[1:]] or sorted(
        BOOK.glob("*.ipynb")
    ):
        seconds, gigabytes = run(path)
        hold_limit(
            f"{path.stem}, seconds", seconds, published("fails if one takes over")
        )
        hold_limit(
            f"{path.stem}, GB", gigabytes, published("fails if one takes over", " s or")
        )
    fail_on_a_miss()
