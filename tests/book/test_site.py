"""The built site, as a reader meets it in Chromium."""

import functools
import re
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import expect, sync_playwright

pytestmark = pytest.mark.site
ROOT = Path(__file__).parents[2]
SITE = ROOT / "_build/html"
PAGES = re.findall(r"(?:file|root): (\S+)", (ROOT / "_toc.yml").read_text())
PAGES += ["book/reference/generated/werm.WeightedERMRegressor"]
WIDTHS = {"desktop": 1400, "phone": 375}


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@pytest.fixture(scope="module")
def address():
    assert SITE.exists(), "Run `make book` first."
    handler = functools.partial(QuietHandler, directory=SITE)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("google-chrome")
    assert path, "Install Chromium."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(params=WIDTHS)
def page(request, browser, address):
    """A tab that fails its test on an outside request, missing file or script error."""
    context = browser.new_context(
        base_url=address,
        viewport={"width": WIDTHS[request.param], "height": 900},
        permissions=["clipboard-read", "clipboard-write"],
    )
    tab, faults = context.new_page(), []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    tab.route(lambda url: not url.startswith(address), refuse)
    tab.on("response", lambda reply: reply.status >= 400 and faults.append(reply.url))
    tab.on("pageerror", lambda error: faults.append(str(error)))
    yield tab
    context.close()
    assert faults == []


@functools.cache
def soup(path):
    return BeautifulSoup(path.read_text(), "html.parser")


@pytest.mark.parametrize("name", PAGES)
def test_math_renders_and_nothing_overflows(page, name):
    page.goto(f"{name}.html")
    expect(page.locator("article .math:not(:has(mjx-container))")).to_have_count(0)
    assert page.locator("mjx-merror").count() == 0
    prose = page.evaluate(
        """() => {
            const copy = document.querySelector("article.bd-article").cloneNode(true);
            const literal = copy.querySelectorAll("pre, code, style, mjx-container");
            literal.forEach(element => element.remove());
            return copy.textContent;
        }"""
    )
    assert not re.findall(r"\\[a-z(\[]+|\$|:::", prose)
    spilling = page.evaluate(
        """() => {
            const article = document.querySelector("article.bd-article");
            return Math.max(
                document.documentElement.scrollWidth - window.innerWidth,
                article.scrollWidth - article.clientWidth,
            );
        }"""
    )
    assert spilling <= 1


def test_menu(page):
    page.goto("book/start-here.html")
    link = page.locator(".bd-sidebar-primary").get_by_role("link", name="Limits")
    toggle = page.locator(".primary-toggle:visible")
    if page.viewport_size["width"] == WIDTHS["desktop"]:
        toggle.click()
        expect(link).not_to_be_in_viewport()
    toggle.click()
    link.click()
    expect(page.locator("article h1")).to_contain_text("Limits")


def test_search(page):
    page.goto("book/index.html")
    page.locator(".search-button__button:visible").click()
    field = page.locator("input[type=search]:visible")
    field.fill("Tsybakov")
    field.press("Enter")
    expect(page.locator("#search-results a", has_text="Limits").first).to_be_visible()


def test_copy_button(page):
    page.goto("book/start-here.html")
    cell = page.locator(".tag_standalone .cell_input")
    cell.hover()
    cell.locator(".copybtn").click()
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.strip() == cell.locator("pre").inner_text().strip()


def test_solutions_unfold(page):
    page.goto("book/start-here.html")
    solution = page.locator(".tag_hide-cell").first
    expect(solution.locator(".cell_output")).to_be_hidden()
    solution.get_by_text("Show solution").click()
    expect(solution.locator(".cell_output")).to_be_visible()


def test_figures_stay_legible_in_the_dark_theme(page):
    page.emulate_media(color_scheme="dark")
    page.goto("book/start-here.html")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    corner = page.locator("figure img").first.evaluate(
        """async image => {
            await image.decode();
            const canvas = document.createElement("canvas").getContext("2d");
            canvas.drawImage(image, 0, 0);
            return [...canvas.getImageData(0, 0, 1, 1).data];
        }"""
    )
    assert corner == [255, 255, 255, 255]


@pytest.mark.parametrize("name", PAGES)
def test_figures_are_described_and_outputs_are_clean(name):
    article = soup(SITE / f"{name}.html").select_one("article.bd-article")
    for image in article.select("img"):
        assert len(image["alt"].split()) >= 8
        assert image.find_parent("figure").select_one(".caption-text").text
    assert article.select(".stderr, .traceback") == []
    for output in article.select(".cell_output"):
        assert not re.search(
            r"Warning|it/s|\d%\||/(home|tmp|usr)/|<Axes| at 0x", output.text
        )
        assert str(ROOT) not in output.text


def test_api_pages_show_inherited_methods():
    page = soup(SITE / f"{PAGES[-1]}.html")
    assert page.find(id="werm.WeightedERMRegressor.score_samples")


def test_local_links_resolve():
    broken = []
    for path in SITE.glob("book/**/*.html"):
        for element in soup(path).select("[href], [src]"):
            link = urlsplit(element.get("href") or element.get("src"))
            if link.scheme:
                continue
            target = (path.parent / unquote(link.path)).resolve() if link.path else path
            anchor = unquote(link.fragment)
            if not target.exists() or (anchor and not soup(target).find(id=anchor)):
                broken.append((path.name, link.geturl()))
    assert broken == []
