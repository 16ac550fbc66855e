"""What a GitHub remote adds to the site: buttons, a clone command and full links."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from urllib.parse import unquote

import nbformat
import pytest
from built_site import PAGES, SITE, soup
from notebooks import NOTEBOOKS, ROOT, code_cells, source
from packaging.requirements import Requirement
from playwright.sync_api import expect

pytestmark = pytest.mark.site
REPOSITORY = "https://github.com/made-up/werm"
ADDRESS = "https://made-up.github.io/werm/"
BINDER = "https://mybinder.org/v2/gh/made-up/werm/main?urlpath=lab/tree/"


def addresses(name, opening):
    links = soup(SITE / f"{name}.html").select(f'a[href^="{opening}"]')
    return {unquote(link["href"]).removeprefix(opening) for link in links}


def download(path):
    page = SITE / f"book/{path.stem}.html"
    link = soup(page).select_one("a.btn-download-source-button")
    return nbformat.read(page.parent / link["href"], 4)


def imports(path):
    tree = ast.parse("\n".join(map(source, code_cells(path))))
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            yield node.module.split(".")[0]
        elif isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)


def test_each_pages_buttons_lead_to_its_own_file():
    for name in PAGES:
        files = {path.suffix: f"{name}{path.suffix}" for path in ROOT.glob(f"{name}.*")}
        files.pop(".rst", None)  # generated, and so not in the repository
        sources = addresses(name, f"{REPOSITORY}/blob/main/")
        assert {each.partition("?")[0] for each in sources} == set(files.values())
        assert addresses(name, BINDER) == {files.get(".ipynb")} - {None}


def test_a_reader_can_reach_the_binder_button(page):
    page.goto("book/regression.html")
    page.locator(".dropdown-launch-buttons > button").click()
    link = page.get_by_role("link", name="Binder")
    expect(link).to_be_in_viewport(ratio=1)
    assert unquote(link.get_attribute("href")) == f"{BINDER}book/regression.ipynb"


def test_the_install_page_gives_the_clone_command():
    command = soup(SITE / "book/install.html").article.pre
    assert command.text == f"git clone {REPOSITORY}\ncd werm\n"


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_downloads_links_land_on_the_site(path):
    text = [cell.source for cell in download(path).cells if cell.cell_type != "code"]
    links = re.findall(r"\]\(([^\s)]+)\)", "\n".join(text))
    assert [link for link in links if not link.startswith(("https://", "#"))] == []
    ours = [link.removeprefix(ADDRESS) for link in links if link.startswith(ADDRESS)]
    assert ours
    for link in ours:
        file, _, anchor = link.partition("#")
        assert soup(SITE / file).find(id=anchor or "main-content"), link
    # A link to a section has not become a link to its page.
    sections = re.findall(r"\]\([\w./-]+#", path.read_text())
    assert sum("#" in link for link in ours) == len(sections)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_download_opens_with_all_that_it_needs(path):
    note, *cells = download(path).cells
    code = [cell.source for cell in cells if cell.cell_type == "code"]
    assert code == [source(cell) for cell in code_cells(path)]
    (command,) = re.findall(r"^python -m pip install (.+)", note.source, re.M)
    assert command.startswith(f'"werm @ {REPOSITORY}/archive/')
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    installed = {Requirement(each).name for each in project["dependencies"]}
    installed.update(command.split())
    providers = packages_distributions()
    libraries = set(imports(path)) - sys.stdlib_module_names - {"werm"}
    assert [name for name in libraries if installed.isdisjoint(providers[name])] == []


def test_a_download_asks_for_torch_only_if_it_trains_a_network():
    notes = {path.stem: download(path).cells[0].source for path in NOTEBOOKS}
    assert " torch " in notes["regression"]
    assert " torch " not in notes["start-here"]
