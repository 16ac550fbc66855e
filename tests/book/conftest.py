"""The built site, served to Chromium and to Firefox, and a miniature of the book."""

import functools
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from built_site import SITE, WIDTHS
from miniature import write_book
from playwright.sync_api import expect, sync_playwright

# The claims run in their chapters' kernels, by `make claims`.
collect_ignore = ["claims"]
BROWSERS = {
    "chromium": ["chromium", "google-chrome"],
    "firefox": ["firefox-esr", "firefox"],
}
# Typesetting a long chapter can hold up a busy machine for many seconds.
expect.set_options(timeout=30_000)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


@pytest.fixture(scope="module")
def address():
    assert SITE.exists(), "Run these tests by `make test-site`, which builds the site."
    handler = functools.partial(QuietHandler, directory=SITE)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request):
    path = next(filter(None, map(shutil.which, BROWSERS[request.param])), None)
    assert path, f"Install {request.param}."
    with sync_playwright() as playwright:
        if request.param == "firefox":
            # This channel drives an ordinary Firefox, and not Playwright's own build.
            yield playwright.firefox.launch(executable_path=path, channel="moz-firefox")
        else:
            # Scrollbars take up room, as they do on Windows and Linux.
            yield playwright.chromium.launch(
                executable_path=path, ignore_default_args=["--hide-scrollbars"]
            )


@pytest.fixture(params=WIDTHS)
def page(request, browser, address):
    """A tab that fails its test on an outside request, missing file or script error."""
    context = browser.new_context(
        base_url=address,
        viewport={"width": WIDTHS[request.param], "height": 900},
    )
    tab, faults = context.new_page(), []

    def note_outside(request):
        if not request.url.startswith((address, "data:")):
            faults.append(request.url)

    tab.on("request", note_outside)
    tab.on("response", lambda reply: reply.status >= 400 and faults.append(reply.url))
    tab.on("pageerror", lambda error: faults.append(str(error)))
    yield tab
    context.close()
    assert faults == []


@pytest.fixture
def miniature(tmp_path):
    write_book(tmp_path)
    return tmp_path
