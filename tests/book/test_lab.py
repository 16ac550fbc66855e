"""The chapters in a real JupyterLab, set up as it is in Binder."""

import json
import os
import posixpath
import re
import secrets
import shutil
import subprocess
import sys
import time

import pytest
from notebooks import ROOT
from playwright.sync_api import expect

pytestmark = [
    pytest.mark.site,
    pytest.mark.parametrize("browser", ["chromium"], indirect=True),
]
BOOK = ROOT / "book"
FILES = [*BOOK.glob("*.ipynb"), *BOOK.glob("*.md"), *BOOK.glob("reference/*.md")]
OPEN_PAGE = ".jp-MainAreaWidget:not(.lm-mod-hidden)"


@pytest.fixture(scope="module")
def lab_address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    shutil.copytree(BOOK, folder / "book")
    token = secrets.token_hex()
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--port=0",
        "--expose-app-in-browser",
        # Nothing may ask the internet.
        "--LabApp.extension_manager=readonly",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    variables = {"JUPYTER_TOKEN": token}
    for name in ("CONFIG", "DATA", "RUNTIME"):
        variables[f"JUPYTER_{name}_DIR"] = str(folder / name)
    command = [sys.executable, "-m", "jupyterlab", *options]
    with subprocess.Popen(command, cwd=folder, env=os.environ | variables) as server:
        # The server writes this page just after the file that has its port.
        while not list(folder.glob("RUNTIME/jpserver-*.html")):
            assert server.poll() is None
            time.sleep(0.2)
        (details,) = folder.glob("RUNTIME/jpserver-*.json")
        port = json.loads(details.read_text())["port"]
        yield f"http://127.0.0.1:{port}/lab?reset&token={token}"
        server.terminate()


@pytest.fixture
def lab(browser, lab_address):
    tab = browser.new_page(viewport={"width": 1280, "height": 900})
    tab.goto(lab_address)
    expect(tab.locator(".jp-Launcher")).to_be_visible()
    yield tab
    tab.close()


def open_file(lab, name):
    """Open a file of the book with no kernel, and wait for its title."""
    lab.evaluate(
        """async path => {
            const kernelPreference = {shouldStart: false, canStart: false};
            const options = {path, kernelPreference};
            await jupyterapp.commands.execute("docmanager:open", options);
        }""",
        f"book/{name}",
    )
    page = lab.locator(OPEN_PAGE)
    expect(page.locator("h1").first).to_be_visible()
    return page


def sections_linked():
    """Return the places that the book links to, by their files."""
    places = {}
    for path in FILES:
        folder = path.parent.relative_to(BOOK).as_posix()
        for file, place in re.findall(r"\]\(([\w./-]*)#([\w-]+)\)", path.read_text()):
            name = posixpath.normpath(f"{folder}/{file or path.name}")
            places.setdefault(name, set()).add(place)
    return places


def test_links_stand_out_from_the_text(lab):
    link = open_file(lab, "sources.ipynb").get_by_role("link", name="Why weights help")
    around = link.evaluate("link => getComputedStyle(link.parentElement).color")
    expect(link).not_to_have_css("color", around)


@pytest.mark.parametrize(
    ("start", "words", "target"),
    [
        ("sources.ipynb", "this chapter", "rows-from-unequal-sources"),
        ("sources.ipynb", "Theorem 4.1", "thm-classification"),
        ("reference/results.md", "Section 5.2", "the-papers-experiment-with-controls"),
        ("start-here.ipynb", "what gain to expect", "does-weighting-pay-for-me"),
        ("proof.ipynb", "the finite proof", "many-rivals"),
    ],
)
def test_a_link_lands_on_its_place(lab, start, words, target):
    link = open_file(lab, start).get_by_role("link", name=words)
    link.hover()
    lab.wait_for_timeout(2000)
    # A mouse can miss the link while JupyterLab is still laying out the cells.
    link.dispatch_event("click")
    place = lab.locator(f'{OPEN_PAGE} [id="{target}"]').first
    expect(place).to_be_in_viewport()
    lab.wait_for_timeout(2000)  # the rest of the page is drawn, and must not move it
    expect(place).to_be_in_viewport()


def test_a_plot_has_its_caption_below_it(lab):
    page = open_file(lab, "start-here.ipynb")
    cell = page.locator(".jp-CodeCell", has_text="plot_risk_coverage(losses")
    below = cell.locator("xpath=following-sibling::*[1]")
    expect(below).to_contain_text("Plot. Selective risk of two fits")


def test_a_progress_bar_is_not_shown_as_an_error(lab):
    code = "from werm.experiments import replicate\n"
    code += "runs = replicate(lambda rng: {'x': 1}, 3, progress=True)"
    # Not awaited, since a wait inside the page would have no time limit.
    lab.evaluate(
        """code => {
            const options = {kernelPreference: {name: "python3"}};
            jupyterapp.commands.execute("console:create", options).then(async panel => {
                await panel.sessionContext.ready;
                panel.console.inject(code);
            });
        }""",
        code,
    )
    bar = lab.locator(".jp-OutputArea-output", has_text="100%")
    expect(bar).to_have_css("background-color", "rgba(0, 0, 0, 0)")
    lab.evaluate("void jupyterapp.serviceManager.sessions.shutdownAll()")


def test_every_page_renders_and_has_the_places_that_others_link_to(lab):
    places = sections_linked()
    for name in (path.relative_to(BOOK).as_posix() for path in FILES):
        page = open_file(lab, name)
        for place in places.get(name, ()):
            expect(page.locator(f'[id="{place}"]').first).to_be_attached()
        drawn = " ".join(page.locator(".myst").all_text_contents())
        # Only the built site fills the bibliography.
        if name != "reference/bibliography.md":
            assert not re.findall(":::|Unknown (?:Directive|Role)|ParseError", drawn)
        lab.evaluate("jupyterapp.shell.currentWidget.dispose()")
