"""The problem sets, as a student meets them who has only the printed sheet."""

import re

import pytest
from built_site import SITE, link_target, settle, soup
from notebooks import ROOT, all_cells, source
from playwright.sync_api import expect

SETS = [1, 2, 3, 4]
TEACHERS = (ROOT / "book/teachers.md").read_text()
# A letter or a TeX command, with its font or hat, and its index or star.
SYMBOL = r"(?:\\(?:mathbb|mathcal|hat|operatorname)\{.+?\}|\\[A-Za-z]+|[A-Za-z])"
SUFFIX = r"(?:_\w|\^\*)?"
# What a first course in probability has taught.
COMMON = {r"\mathbb{E}", r"\mathbb{P}", r"\operatorname{Var}", "e", r"\log"}
COMMON |= {r"\sqrt", r"\le", r"\ge", r"\mapsto"}
# The symbols that a problem introduces in its own words.
OWN_SYMBOLS = {
    "three-effects 2": "a b u v",
    "why-weights 1": r"\omega_i",
    "why-weights 3": "u",
    "why-weights 4": "a",
    "classification 1": r"\varepsilon c",
    "regression 3": "u_i K",
    "erm-fails 3": "k",
    "localisation 1": "r^*",
    "general-case 4": r"\mu \sigma",
    "beyond 1": "K_1 K_2",
    "open-questions 3": r"\theta w_i i \sigma_i \xi_i",
    "cross-validation 3": r"m m^* \rho",
    "choosing-v 3": "v",
    "tuning 1": "k",
}


def sheet(number):
    return (ROOT / f"book/problem-set-{number}.md").read_text()


def requested(number):
    return re.findall(r"<!-- problem: (.+) -->", sheet(number))


def exercises(chapter):
    """Return the questions for pencil and paper, by the names that a set asks for."""
    text = "\n".join(map(source, all_cells(ROOT / f"book/{chapter}.ipynb")))
    found = re.findall(r"\*\*(\d+)\.\*\* With pencil and paper(.+?):::", text, re.S)
    return {f"{chapter} {number}": question for number, question in found}


def questions(number):
    return {name: exercises(name.split()[0])[name] for name in requested(number)}


def box_entries(number):
    """Return the box's paragraphs, by their bold names without "the"."""
    entries = re.findall(r"^\*\*(?:The |A )?(.+?)\.?\*\*(.+)", sheet(number), re.M)
    return {name.lower(): text for name, text in entries}


def symbols(text):
    formulas = " ".join(re.findall(r"\$+(.+?)\$", text, re.S))
    formulas = re.sub(r"\\(mathbb|mathcal|hat) ?(\\[a-z]+|\w)", r"\\\1{\2}", formulas)
    return set(re.findall(SYMBOL + SUFFIX, formulas))


def chapters_in(text):
    return set(re.findall(r"\]\(([\w-]+)\.ipynb", text))


@pytest.mark.parametrize("number", SETS)
def test_a_set_holds_each_exercise_of_its_week_once(number):
    (week,) = re.findall(rf"^\| {number} \|.+", TEACHERS, re.M)
    wanted = [name for chapter in chapters_in(week) for name in exercises(chapter)]
    assert sorted(requested(number)) == sorted(wanted)


@pytest.mark.parametrize("number", SETS)
def test_the_box_states_every_result_that_a_problem_links_to_or_numbers(number):
    text = " ".join(questions(number).values())
    named = re.findall(r"\[(?:the )?([^][]+)\]\((?!http)", text)
    named += re.findall(r"(?:Theorem|Lemma|Corollary|Assumption) \d+(?:\.\d+)?", text)
    assert {name.lower() for name in named} <= set(box_entries(number))


@pytest.mark.parametrize("number", SETS)
def test_the_sheet_defines_every_symbol(number):
    listed = symbols(" ".join(re.findall(r"^\| (.+?) \|", sheet(number), re.M)))
    for name, question in questions(number).items():
        # A problem may also use the symbols of an entry that it names.
        entries = [
            text
            for entry, text in box_entries(number).items()
            if entry in question.lower()
        ]
        unlisted = symbols(question) - COMMON - listed - symbols(" ".join(entries))
        assert unlisted == set(OWN_SYMBOLS.get(name, "").split()), name


@pytest.mark.parametrize("number", SETS)
def test_no_long_formula_of_a_solution_is_printed_in_another_problem(number):
    def long_formulas(text):
        formulas = re.findall(r"\$+(.+?)\$", text, re.S)
        # Each side of an equation counts by itself, however its fractions are set.
        sides = re.split(r"=|\\[lg]e\b|\\\\", "=".join(formulas))
        bare = {re.sub(r"\\(frac|quad|end\{\w+\}|,)|[\s{}()/&.]", "", s) for s in sides}
        return {side for side in bare if len(re.findall(rf"{SYMBOL}|\d", side)) >= 5}

    asked = questions(number)
    for name, question in asked.items():
        cells = all_cells(ROOT / f"book/{name.split()[0]}.ipynb")
        after = "\n".join(map(source, cells)).partition(question)[2]
        answers = long_formulas(after.split(":::")[1]) - long_formulas(question)
        others = " ".join(text for other, text in asked.items() if other != name)
        assert answers & long_formulas(others) == set(), name


def test_the_one_lecture_sets_only_what_it_has_taught():
    lecture = TEACHERS.partition("## One lecture")[2].partition("\n## ")[0]
    setting = re.search(r"problems 1 to (\d) of \[Problem set (\d)", lecture)
    last, number = setting.groups()
    homework = requested(number)[: int(last)]
    assert {name.split()[0] for name in homework} <= chapters_in(lecture)
    # The lecture reaches neither the Bernstein condition nor the theory of labels.
    for name in homework:
        assert not re.search(r"Bernstein|excess|margin", questions(number)[name])


@pytest.mark.site
@pytest.mark.parametrize("theme", ["light", "dark"])
@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
@pytest.mark.parametrize("number", SETS)
def test_a_set_prints_in_black_with_its_title_and_running_numbers(page, number, theme):
    page.add_init_script(f"localStorage.mode = '{theme}'")
    page.goto(f"book/problem-set-{number}.html")
    expect(page.locator("html")).to_have_attribute("data-theme", theme)
    page.emulate_media(media="print")
    settle(page)
    printed = page.locator("body").inner_text().strip()
    (title,) = re.findall("^title: (.+)", (ROOT / "_config.yml").read_text(), re.M)
    assert printed.startswith(f"Problem set {number}")
    assert f"From the book {title}" in printed and "What you may use" in printed
    assert "Solution" not in printed and "Contents" not in printed
    numbers = [int(each) for each in re.findall(r"^Problem (\d+) \(", printed, re.M)]
    assert numbers == list(range(1, len(requested(number)) + 1))

    colours = """(parts, name) => parts.map(part => getComputedStyle(part)[name])"""
    inks = page.locator("article *:visible").evaluate_all(colours, "color")
    assert set(inks) == {"rgb(0, 0, 0)"}
    grounds = page.locator("html, body, main, main *:visible")
    papers = grounds.evaluate_all(colours, "backgroundColor")
    assert set(papers) <= {"rgb(255, 255, 255)", "rgba(0, 0, 0, 0)"}


@pytest.mark.site
@pytest.mark.parametrize("number", SETS)
def test_the_teachers_page_leads_to_the_set_and_the_set_to_its_solutions(number):
    name = f"book/problem-set-{number}"
    anchor = soup(SITE / "book/teachers.html").find(id=f"problem-set-{number}")
    assert anchor.a["href"] == f"problem-set-{number}.html"
    links = soup(SITE / f"{name}.html").select(".solution-link a")
    for link, request in zip(links, requested(number), strict=True):
        chapter, exercise = request.split()
        assert link["href"] == f"{chapter}.html#exercise-{exercise}"
        assert link.text.endswith(f"exercise {exercise}")
        assert link_target(name, link).text.startswith(f"{exercise}. With pencil")


@pytest.mark.site
def test_a_link_to_a_solution_brings_its_exercise_into_view(page):
    page.goto("book/problem-set-1.html")
    settle(page)
    page.get_by_role("link", name="Why weights help, exercise 4").click()
    expect(page).to_have_url(re.compile("why-weights"))
    settle(page)
    expect(page.locator("p:target")).to_contain_text("4. With pencil")
    expect(page.locator("p:target")).to_be_in_viewport()


@pytest.mark.site
@pytest.mark.parametrize("number", SETS)
def test_the_download_holds_the_problems(page, number):
    page.goto(f"book/problem-set-{number}.html")
    address = page.locator("a.btn-download-source-button").evaluate("link => link.href")
    text = page.evaluate("address => fetch(address).then(got => got.text())", address)
    assert "<!-- problem" not in text
    assert text.count("**Problem ") == len(requested(number))


@pytest.mark.site
@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
def test_a_set_that_a_search_found_prints_no_button(page):
    page.goto("book/problem-set-2.html?highlight=problem")
    button = page.get_by_text("Hide Search Matches")
    expect(button).to_be_visible()
    page.emulate_media(media="print")
    expect(button).to_be_hidden()
