"""Run each chapter, and then its claims in the same kernel. List all that fail.

A chapter also fails by an error, a warning or an axis with no label. With no shift, the
outputs go into the build's cache, so that `make book` need not run the chapters again.
"""

import argparse
import json
import sys
import textwrap
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
sys.path.append(str(ROOT / "book/_ext"))

from chapter_cache import (  # noqa: E402
    AT_ONCE,
    CHAPTER_ERRORS,
    ChapterCache,
    execute,
    longest_first,
)

# Loaded by its path, so that the chapter's kernel gains no name and no folder.
IN_KERNEL = f"__import__('runpy').run_path({str(HERE / 'in_kernel.py')!r})"
QUOTE = "# > "


def claims_file(chapter):
    return HERE / f"claims/{chapter.stem}.py"


def quotes(path):
    """Return the chapter's words that a file of claims quotes, by their first line."""
    found = {}
    first = None
    for number, line in enumerate(path.read_text("utf-8").splitlines(), 1):
        before, mark, words = line.partition(QUOTE)
        if mark and not before.strip():
            first = first or number
            found[first] = f"{found.get(first, '')} {words}".strip()
        else:
            first = None
    return found


def describe(path, line, failure):
    above = [words for start, words in quotes(path).items() if start < line]
    sentence = f' "{above[-1]}"' if above else ""
    place = f"{path.relative_to(ROOT).as_posix()}:{line}:"
    return f"{place}{sentence}\n{textwrap.indent(failure, '    ')}"


def warnings_in(notebook):
    outputs = [each for cell in notebook.cells for each in cell.get("outputs", [])]
    return [each.text for each in outputs if each.get("name") == "stderr"]


def check_chapter(chapter, shift, cache):
    """Return the number of claims that held, and a description of each failure."""
    start = time.perf_counter()
    claims = claims_file(chapter)
    try:
        notebook, subpackages, printed = execute(
            chapter,
            startup=f"{IN_KERNEL}['prepare'](get_ipython(), {shift})",
            epilogue=f"{IN_KERNEL}['check']({str(claims)!r}, globals(), {shift})",
        )
    except CHAPTER_ERRORS as error:
        return 0, [f"book/{chapter.name} failed:\n{error}"]
    finally:
        print(f"{chapter.stem} ran in {time.perf_counter() - start:.0f} s", flush=True)
    if not shift:
        cache.store(chapter, notebook, subpackages)
    verdicts = json.loads(printed.splitlines()[-1])
    false = [describe(claims, int(line), why) for line, why in verdicts.items() if why]
    warned = [f"book/{chapter.name} warned:\n{each}" for each in warnings_in(notebook)]
    return len(verdicts) - len(false), false + warned


def main():
    chapters = {path.stem: path for path in (ROOT / "book").glob("*.ipynb")}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="chapters to check; all by default")
    parser.add_argument("--shift", type=int, default=0, help="moves every seed")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(chapters):
        parser.error(f"book/ has no notebook named {', '.join(sorted(unknown))}")
    if arguments.shift < 0:
        parser.error("the shift must be 0 or more, since a seed cannot be negative")

    chosen = longest_first(chapters[name] for name in arguments.names or chapters)
    print(f"shift {arguments.shift}, with pandas {version('pandas')} in {sys.prefix}")
    cache = ChapterCache(ROOT)
    with ThreadPoolExecutor(AT_ONCE) as pool:
        results = list(
            pool.map(lambda path: check_chapter(path, arguments.shift, cache), chosen)
        )
    failures = [failure for _, found in results for failure in found]
    for failure in failures:
        print(f"\n{failure}")
    n_held = sum(held for held, _ in results)
    print(f"\nclaims: {n_held} passed, {len(failures)} failed")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
