"""The built site, as a reader meets it in Chromium and in Firefox."""

import doctest
import re
from urllib.parse import unquote, urlsplit

import matplotlib
import pandas as pd
import pytest
from built_site import PAGES, ROOT, SITE, WIDTHS, link_target, settle, soup
from notebooks import code_cells, source
from playwright.sync_api import expect

from werm.selective import aurc

pytestmark = pytest.mark.site
BLOCKS = "article :is(div.math, .text_html, .pst-scrollable-table-container)"


def wider_than_their_box(blocks):
    return blocks.evaluate_all(
        """blocks => blocks.filter(block => block.scrollWidth > block.clientWidth + 1)
            .map(block => block.innerText.slice(0, 80))"""
    )


def pasted(page):
    """Return what the clipboard gives when it is pasted into a new field."""
    page.evaluate(
        "document.querySelector('article').append(document.createElement('textarea'))"
    )
    field = page.locator("article > textarea")
    field.press("Control+v")
    return field.input_value()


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
    settle(page)
    spilling = page.evaluate(
        """() => {
            const root = document.documentElement;
            const article = document.querySelector("article.bd-article");
            return Math.max(
                root.scrollWidth - root.clientWidth,
                article.scrollWidth - article.clientWidth,
            );
        }"""
    )
    assert spilling <= 1
    needless_scrollbars = page.locator("article span.math").evaluate_all(
        """formulas => formulas.filter(formula =>
            formula.offsetHeight > formula.clientHeight + 1
            && formula.querySelector("mjx-math").offsetWidth <= formula.clientWidth
        ).map(formula => formula.textContent)"""
    )
    assert needless_scrollbars == []

    page.locator("article details").evaluate_all("all => all.forEach(d => d.open = 1)")
    settle(page)
    assert wider_than_their_box(page.locator(BLOCKS)) == []
    if page.viewport_size["width"] == WIDTHS["desktop"]:
        assert wider_than_their_box(page.locator("article .cell_input pre")) == []


def test_no_line_starts_with_the_comma_after_a_formula(page):
    page.goto("book/regression.html")
    settle(page)
    drops = page.locator("article span.math:visible").evaluate_all(
        """formulas => formulas
            .filter(formula => /^[,.]/.test(formula.nextSibling?.data))
            .map(formula => {
                const comma = new Range();
                comma.setStart(formula.nextSibling, 0);
                comma.setEnd(formula.nextSibling, 1);
                const left = part => part.getBoundingClientRect().left;
                return left(comma) < left(formula);
            })"""
    )
    assert set(drops) == {False}


def test_a_wide_table_in_the_text_becomes_a_list_with_its_headings(page):
    page.goto("book/reference/differences.html")
    settle(page)
    row = page.locator("article tbody tr").first
    on_phone = page.viewport_size["width"] == WIDTHS["phone"]
    labels = row.locator(".row-label:visible").all_inner_texts()
    assert labels == (["the paper", "this book", "why"] if on_phone else [])
    expect(page.locator("article thead").first).to_be_visible(visible=not on_phone)


def test_menu(page):
    page.goto("book/start-here.html")
    link = page.locator(".bd-sidebar-primary").get_by_role(
        "link", name="The general case"
    )
    toggle = page.locator(".primary-toggle:visible")
    if page.viewport_size["width"] == WIDTHS["desktop"]:
        toggle.click()
        expect(link).not_to_be_in_viewport()
    toggle.click()
    link.click()
    expect(page.locator("article h1")).to_contain_text("The general case")


def test_the_contents_leave_a_chosen_section_in_view(page):
    page.goto("book/regression.html")
    if page.viewport_size["width"] == WIDTHS["phone"]:
        page.locator(".secondary-toggle:visible").click()
    page.locator(".page-toc:visible").get_by_role("link", name="Summary").click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator("#summary > h2")).to_be_in_viewport()


def test_see_also_is_not_clipped(page):
    page.goto("book/reference/generated/werm.learners.stack_learners.html")
    assert wider_than_their_box(page.locator(".seealso, .seealso dl")) == []


def test_a_wide_formula_says_that_it_scrolls(page):
    page.set_viewport_size({"width": 280, "height": 900})
    page.goto("book/proof.html")
    settle(page)
    blocks = page.locator("article div.math:visible").evaluate_all(
        """blocks => blocks.map(block => ({
            wide: block.scrollWidth > block.clientWidth + 1,
            hinted: block.previousElementSibling.matches(".scroll-hint:not([hidden])"),
        }))"""
    )
    assert {block["wide"] for block in blocks} == {True, False}
    assert all(block["wide"] == block["hinted"] for block in blocks)


def test_a_wide_table_says_so_and_keeps_its_index_in_view(page):
    table = pd.DataFrame([range(1000, 1040)], index=["first row"])._repr_html_()
    output = f'<div class="cell_output"><div class="text_html">{table}</div></div>'
    # A table of our own, which stays wide whatever the chapters print.
    html = (SITE / "book/install.html").read_text()
    html = html.replace("</article>", f"{output}</article>")
    page.route(
        "**/install.html",
        lambda route: route.fulfill(body=html, content_type="text/html"),
    )
    page.goto("book/install.html")
    expect(page.locator(".cell_output .scroll-hint")).to_be_visible()
    box = page.locator("article .text_html")
    box.scroll_into_view_if_needed()
    box.evaluate("box => box.scrollTo(box.scrollWidth, 0)")
    expect(page.get_by_text("1039")).to_be_in_viewport()
    expect(page.get_by_text("first row")).to_be_in_viewport(ratio=0.9)


@pytest.mark.parametrize("name", ["start-here", "index"], ids=["plain", "slider"])
def test_a_plot_enlarges_by_tap_and_by_keyboard(page, name):
    page.goto(f"book/{name}.html")
    plot = page.locator(".cell_output figure img:visible").first
    enlarged = page.locator(".enlarged-plot img")
    plot.click()
    assert enlarged.bounding_box()["width"] > plot.bounding_box()["width"]
    page.get_by_role("button", name="Close").click()
    expect(enlarged).to_have_count(0)
    plot.press("Enter")
    expect(enlarged).to_be_visible()


@pytest.fixture(scope="module")
def scan_at_twice_the_dose():
    """Run the chapter as far as its slider, as a reader who changed the dose."""
    cells = [source(cell) for cell in code_cells(ROOT / "book/measurements.ipynb")]
    code = "\n".join(cells).replace("30_000", "60_000", 1)
    before, slider = re.split(r"\n(SliderFigure\(.*)", code, maxsplit=1)[:2]
    names = {}
    with matplotlib.rc_context():
        exec(before.replace("seed in range(4)", "seed in [0]"), names)
        return eval(slider, names)._repr_html_()


def test_the_scans_slider_names_a_changed_dose(page, scan_at_twice_the_dose):
    page.set_content(scan_at_twice_the_dose)
    slider, labels = page.get_by_role("slider"), []
    for key in ["Home", "ArrowRight", "ArrowRight"]:
        slider.press(key)
        labels.append(slider.locator("+ span").inner_text())
    assert labels == ["20,000", "60,000", "600,000"]


def test_a_phone_is_told_that_plots_enlarge(page):
    page.goto("book/classification.html")
    settle(page)
    on_phone = page.viewport_size["width"] == WIDTHS["phone"]
    n_plots = page.locator("article figure:visible").count()
    assert n_plots > 0
    expect(page.locator(".enlarge-hint:visible")).to_have_count(n_plots * on_phone)


def test_the_links_to_the_longest_names_stay_on_the_screen(page):
    pages = SITE.glob("book/reference/generated/*.html")
    lengths = {
        path: len(title.text)
        for path in pages
        for title in soup(path).select(".right-next .prev-next-title")
    }
    for path in sorted(lengths, key=lengths.get)[-3:]:
        page.goto(str(path.relative_to(SITE)))
        settle(page)
        edges = page.locator(".prev-next-area *:visible").evaluate_all(
            "parts => parts.map(part => part.getBoundingClientRect().right)"
        )
        assert max(edges) <= page.evaluate("document.documentElement.clientWidth")


def test_a_table_of_sentences_is_not_squeezed(page):
    page.goto("book/reference/inputs.html")
    settle(page)
    cells = page.locator("article table").first.locator("td").all()
    widths = [c.bounding_box()["width"] for c in cells if len(c.inner_text()) > 150]
    assert min(widths) >= 170


@pytest.mark.parametrize("name", ["reference/inputs", "conclusion", "teachers"])
def test_no_column_has_its_sentences_at_two_words_a_line(page, name):
    page.goto(f"book/{name}.html")
    # A real phone is wider than ours, whose scrollbar takes up room.
    width = page.viewport_size["width"]
    for more in [0, 15, 45]:
        page.set_viewport_size({"width": width + more, "height": 900})
        settle(page)
        paragraphs = page.locator("article td p").evaluate_all(
            """all => all.map(p => [
                p.innerText,
                Math.round(p.offsetHeight / parseFloat(getComputedStyle(p).lineHeight)),
            ])"""
        )
        assert len(paragraphs) > 10
        assert [
            text
            for text, n_lines in paragraphs
            if n_lines >= 5 and len(text.split()) <= 2 * n_lines
        ] == []


def test_no_formula_of_a_solution_is_cut(page):
    page.goto("book/why-weights.html")
    settle(page)
    solution = page.locator("#exercise-4 ~ .dropdown").first
    solution.locator(".admonition-title").click()
    settle(page)
    assert solution.locator("div.math").count() > 0
    assert wider_than_their_box(solution.locator(".math")) == []


def test_the_saved_predictions_stand_beside_their_heading(page):
    page.goto("book/own-data.html")
    row = page.locator("#predict-new-rows tbody tr", has_text="prediction")
    tops = {cell.bounding_box()["y"] for cell in row.locator("> *").all()}
    assert len(tops) == 1
    assert (pd.to_numeric(row.locator("td").all_inner_texts()) > 10_000).sum() == 3


def test_api_names_stay_whole(page):
    page.goto(f"{PAGES[-1]}.html")
    lines = page.locator("dt.sig .pre, dl.field-list dt strong").evaluate_all(
        """names => names.filter(name => /^\\w+$/.test(name.textContent))
            .map(name => name.getClientRects().length)"""
    )
    assert set(lines) == {1}


def test_an_api_example_is_copied_without_prompts_or_output(page):
    page.goto("book/reference/generated/werm.selective.aurc.html")
    example = page.locator(".doctest").first
    example.hover()
    example.locator(".copybtn").click()
    copied = pasted(page)
    examples = doctest.DocTestParser().get_examples(aurc.__doc__)
    assert copied.strip() == "".join(each.source for each in examples).strip()


def test_copy_button(page):
    page.goto("book/start-here.html")
    cell = page.locator(".tag_standalone .cell_input")
    cell.hover()
    cell.locator(".copybtn").click()
    copied = pasted(page)
    assert copied.strip() == cell.locator("pre").inner_text().strip()


def test_solutions_unfold(page):
    page.goto("book/start-here.html")
    solution = page.locator(".tag_hide-cell").first
    expect(solution.locator(".cell_output")).to_be_hidden()
    solution.get_by_text("Show solution").click()
    expect(solution.locator(".cell_output")).to_be_visible()


def test_figures_stay_legible_in_the_dark_theme(page):
    # Firefox denies its storage to the blank page that a tab opens with.
    page.add_init_script("if (location.host) localStorage.mode = 'dark'")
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


def test_captions_are_as_strong_as_the_text_and_printed_text_wraps(page):
    page.goto("book/start-here.html")
    text = page.locator("article section > p").first
    caption = page.locator("figcaption .caption-text").first
    for name in ("color", "font-weight"):
        script = "(text, name) => getComputedStyle(text).getPropertyValue(name)"
        expect(caption).to_have_css(name, text.evaluate(script, name))
    expect(page.locator(".cell_output pre").first).to_have_css(
        "white-space", "pre-wrap"
    )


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


def test_names_in_the_text_link_to_their_api_pages():
    name = "book/reference/notation"
    code = soup(SITE / f"{name}.html").find("code", string="vfold_penalty")
    target = link_target(name, code.find_parent("a"))
    assert target["id"] == "werm.model_selection.vfold_penalty"


def test_api_pages_point_to_related_names():
    pages = set(SITE.glob("book/reference/generated/*.html"))
    assert pages
    assert [path.stem for path in pages if not soup(path).select(".seealso a")] == []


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


def test_the_front_slider_is_on_the_first_screen(page):
    page.set_viewport_size({"width": 1280, "height": 800})
    page.goto("book/index.html")
    settle(page)
    expect(page.locator(".werm-slider img:visible")).to_be_in_viewport(ratio=1)
    expect(page.get_by_role("slider")).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("name", ["index", "three-effects", "measurements"])
def test_a_sliders_track_is_long_enough_for_a_thumb(page, name):
    page.goto(f"book/{name}.html")
    settle(page)
    tracks = [each.bounding_box()["width"] for each in page.get_by_role("slider").all()]
    assert min(tracks) >= 150
