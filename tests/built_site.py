"""Reading the built site."""

import functools
import re

from bs4 import BeautifulSoup
from notebooks import ROOT

# `make test-site` builds it as if the remote were on GitHub, as it is for readers.
SITE = ROOT / "_build/with-remote/_build/html"
PAGES = re.findall(r"(?:file|root): (\S+)", (ROOT / "_toc.yml").read_text())
PAGES += ["book/reference/generated/werm.WeightedERMRegressor"]
WIDTHS = {"desktop": 1280, "phone": 390}


@functools.cache
def soup(path):
    return BeautifulSoup(path.read_text(), "html.parser")


def settle(page):
    """Wait for the fonts, and for the scripts that react to a change of size."""
    page.evaluate(
        """async () => {
            await window.MathJax?.startup?.promise;
            await document.fonts.ready;
            for (let i = 0; i < 4; i++) await new Promise(requestAnimationFrame);
        }"""
    )


def link_target(name, link):
    path, _, anchor = link["href"].partition("#")
    page = SITE / f"{name}.html"
    target = soup((page.parent / path).resolve() if path else page)
    return target.find(id=anchor) if anchor else target.article
