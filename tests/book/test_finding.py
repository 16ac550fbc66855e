"""Finding things in the built site, by its search and by its map of results."""

import re

import pytest
from built_site import PAGES, SITE, link_target, settle, soup
from playwright.sync_api import expect

pytestmark = pytest.mark.site
MAP = "book/reference/results"
BOXED = r"(?:Theorem|Lemma|Corollary|Assumption) \d+(?:\.\d+)?"
SPELLINGS = {
    "why-weights": ["§1", "section 1"],
    "why-weights#related-work": ["Sec. 2"],
    "why-weights#table-1": ["Table 1", "tab. 1"],
    "classification": ["§4", "§ 4.1", "sect 4.1", "§§4.1"],
    "classification#thm-classification": ["4.1", "Th. 4.1", "eq. 7", "Appendix A.4"],
    "classification#def-vc": ["Def. 5", "defn 6"],
    "classification#the-guarantee": ["Remark 1", "rmk 2"],
    "regression": ["section 4.2"],
    "regression#thm-regression": ["thm4.5", "THM. 4.5", "proof of Thm 4.5", "A.8"],
    "regression#cor-regression": ["Cor 2", "corollary 2"],
    "regression#the-paper-s-experiment": ["§5.1", "Fig. 1", "figure 1b"],
    "general-case#thm-general": ["Theorems 4.7", "Prop. 1"],
    "localisation#weights-that-are-not-exact": ["Rem. 5"],
    "localisation": ["appendix B", "app. A.10"],
    "proof": ["appendix A"],
    "proof#assumption-balanceable": ["Assumption 1", "assump. 1"],
    "erm-fails#why-the-trap-works": ["App A7"],
    "classification#thm-separation": ["Theorem 4.2"],
    "open-questions#thm-misspecified": ["Theorem A", "thm a"],
    "problem-set-2": ["problem set 2", "Problem Set 2", "pset 2"],
    "erm-fails#lem-chernoff": ["Lem 2", "lemma 2"],
    "erm-fails#from-the-region-to-the-whole": ["equation 9", "Eq. (9)", "eqn(9)"],
    "open-questions": ["Section 6", "the paper's §6"],
    "open-questions#thm-tsybakov": ["result B"],
}
# Every numbered part of the paper's main text, and the appendices' named parts.
THE_PAPER = {
    "section": "1 2 3 4 4.1 4.2 4.3 5 5.1 5.2 6",
    "theorem": "4.1 4.2 4.3 4.4 4.5 4.6 4.7",
    "appendix": "A A.1 A.2 A.3 A.4 A.5 A.6 A.7 A.8 A.9 A.10 B",
    "equation": " ".join(f"({number})" for number in range(1, 18)),
    "definition": "1 2 3 4 5 6",
    "remark": "1 2 3 4 5",
    **dict.fromkeys(["corollary", "figure", "lemma"], "1 2"),
    **dict.fromkeys(["assumption", "proposition", "table"], "1"),
}


def best_matches(page, queries):
    """Return the address and the score of each query's first result."""
    page.goto("search.html")
    page.wait_for_function("Search.hasIndex()")
    settle(page)
    matches = page.evaluate(
        """queries => queries.map(query => {
            const results = Search._performSearch(...Search._parseQuery(query));
            const [name, , anchor, , score] = results.at(-1) ?? [];
            return [name + anchor, score];
        })""",
        queries,
    )
    return dict(zip(queries, matches, strict=True))


def test_search(page):
    page.goto("book/index.html")
    page.locator(".search-button__button:visible").click()
    field = page.locator("input[type=search]:visible")
    field.fill("Tsybakov")
    field.press("Enter")
    found = page.locator("#search-results a", has_text="open questions")
    expect(found.first).to_be_visible()


@pytest.mark.parametrize(
    ("query", "chapter"),
    [("Thm 4.5", "regression"), ("4.5", "regression"), ("Lemma 1", "localisation")],
)
def test_search_for_a_result_gives_its_box_first(page, query, chapter):
    page.goto(f"search.html?q={query}")
    first = page.locator("#search-results li").first
    expect(first.locator(".context mjx-container").first).to_be_visible()
    assert "\\" not in first.inner_text()
    # Leaving would cut off the other excerpts, which Firefox reports as an error.
    tab = page.context.new_page()
    tab.goto(first.locator("a").get_attribute("href"))
    expect(tab).to_have_url(re.compile(f"book/{chapter}.html#"))
    title = tab.locator(".proof:target > .admonition-title")
    expect(title).to_contain_text(query.replace("Thm", "Theorem"))


@pytest.mark.parametrize("query", ["section 6", "§6"])
def test_search_for_a_section_gives_its_chapter_first(page, query):
    page.goto(f"search.html?q={query}")
    first = page.locator("#search-results li a").first
    expect(first).to_have_attribute("href", "book/open-questions.html")


def test_search_knows_the_usual_abbreviations(page):
    wanted = {
        query: f"book/{place}"
        for place, queries in SPELLINGS.items()
        for query in queries
    }
    found = best_matches(page, list(wanted))
    assert {query: place for query, (place, _) in found.items()} == wanted


def test_search_has_an_exact_entry_for_every_part_of_the_paper(page):
    names = [f"{kind} {n}" for kind in THE_PAPER for n in THE_PAPER[kind].split()]
    found = best_matches(page, names)
    assert [name for name, (_, score) in found.items() if score != 100] == []


def test_ordinary_words_are_not_taken_for_a_part_of_the_paper(page):
    queries = ["table data", "width 4.5", "result above", "the d dimension", "lambda 1"]
    found = best_matches(page, queries)
    assert [query for query, (_, score) in found.items() if score == 100] == []


def test_search_for_a_parameter_gives_it_before_the_cells_that_use_the_word(page):
    page.goto("search.html?q=clip")
    links = page.locator("#search-results li > a")
    expect(page.locator(".search-summary")).to_contain_text("finished")
    ours = [text.endswith(".clip") for text in links.all_inner_texts()]
    assert ours == sorted(ours, reverse=True) and set(ours) == {True, False}
    tab = page.context.new_page()
    tab.goto(links.filter(has_text="WeightedERMRegressor.clip").get_attribute("href"))
    expect(tab.locator("dt:target > strong")).to_have_text("clip")
    expect(tab.locator("dt:target")).to_be_in_viewport()


def test_a_parameter_does_not_outrank_a_class_or_a_heading(page):
    found = best_matches(page, ["Margin", "sources", "overpenalty", "max_risk"])
    assert found["Margin"][0].endswith("/werm.Margin")
    assert "/generated/" not in found["sources"][0]
    assert found["overpenalty"][0].endswith("-overpenalty")
    assert found["max_risk"][0].endswith("-max_risk")


def test_mentions_of_results_land_on_their_boxes():
    landed = {}
    for name in PAGES:
        for link in soup(SITE / f"{name}.html").select("article a.internal"):
            if re.fullmatch(r"(Theorem|Lemma|Corollary|Assumption) [\d.]+", link.text):
                title = link_target(name, link).select_one(".admonition-title")
                assert title.text.startswith(f"{link.text} ("), name
                landed.setdefault(name, set()).add(link.text)
    assert {"Theorem 4.5", "Lemma 1"} <= landed["book/reference/differences"]


def test_the_maps_link_for_lemma_2_lands_on_lemma_2(page):
    page.goto(f"{MAP}.html")
    settle(page)
    page.get_by_role("link", name="Lemma 2").click()
    title = page.locator(".proof:target > .admonition-title")
    expect(title).to_contain_text("Lemma 2 (")
    settle(page)
    expect(title).to_be_in_viewport()


def test_each_of_the_maps_links_lands_on_every_result_that_it_names():
    mapped = set()
    for link in soup(SITE / f"{MAP}.html").select("article td a"):
        target = link_target(MAP, link)
        assert target, link.text
        assert not re.search("Theorems|Lemmas|Corollaries", link.text)
        for name in re.findall(BOXED, link.text):
            assert target.text.strip().startswith(f"{name} ("), link.text
            mapped.add(name)
        for letter in re.findall(r"result ([A-D])\b", link.text):
            assert target.text.strip().startswith(f"Theorem {letter} ("), link.text
    titles = [
        title.text
        for name in PAGES
        for title in soup(SITE / f"{name}.html").select(".proof > .admonition-title")
    ]
    assert mapped == {match[0] for t in titles if (match := re.match(BOXED, t))}
