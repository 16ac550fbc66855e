"""Let the search find the paper's numbered parts and the package's parameters.

A search for "Lemma 2" or "section 6" goes where the map of results first links by that
name. The page's scripts spell out "Thm" and "§", and typeset the excerpts' formulas.
"""

import posixpath
import re

from docutils import nodes
from sphinx import addnodes
from sphinx.domains import ObjType
from sphinx.transforms.post_transforms import SphinxPostTransform

MAP = "book/reference/results"
LINK = re.compile(r"\[([^][]+)\]\(([\w./-]+)\.ipynb(?:#([\w-]+))?\)")
# search-names.js has the same kinds and "problem set", with their abbreviations.
KINDS = (
    "appendix|assumption|corollary|definition|equation|figure|lemma|proposition"
    "|remark|result|section|table|theorem"
)
NUMBER = r"\(\d+\)|\b(?:\d+|[a-d])(?:\.\d+)?\b"
# One part or a list, as in "equations (1), (3) and (4)".
PARTS = re.compile(rf"\b({KINDS})s? ((?:(?:{NUMBER})(?:, | and )?)+)")
# Sphinx adds points for the priorities 0 to 2. With none added, a parameter ranks below
# a heading, and above a mere mention such as a cell's call of NumPy's `clip`.
PARAMETER_PRIORITY = 3


def names_in(words):
    for kind, numbers in PARTS.findall(words.lower().replace("appendices", "appendix")):
        for number in re.findall(NUMBER, numbers):
            yield f"{kind} {number}"
            # "4.5" and "A.7" can stand alone, and "4.1" means the theorem.
            if "." in number and kind != "section":
                yield number
            # The box of "result A" is titled as a theorem.
            if kind == "result":
                yield f"theorem {number}"


def read_map(app, docname, source):
    if docname != MAP:
        return
    landings = app.env.metadata[MAP]["landings"] = {}
    for words, path, slug in LINK.findall(source[0]):
        page = posixpath.normpath(posixpath.join(posixpath.dirname(MAP), path))
        for name in names_in(words):
            landings.setdefault(name, (page, slug))


class IndexThePapersParts(SphinxPostTransform):
    default_priority = 20

    def run(self):
        landings = self.env.metadata.get(MAP, {}).get("landings", {})
        slugs = self.env.metadata[self.env.docname].get("myst_slugs", {})
        # The search ranks a main index entry above any other match.
        entries = [
            ("single", name, slugs[slug][1] if slug in slugs else "", "main", None)
            for name, (page, slug) in landings.items()
            if page == self.env.docname
        ]
        if problem_set := re.search(r"problem-set-\d+$", self.env.docname):
            name = problem_set[0].replace("-", " ")
            entries.append(("single", name, "", "main", None))
        self.document += addnodes.index(entries=entries)


def index_parameters(app, domain, objtype, content):
    """Give each documented parameter an anchor, and a place in the search."""
    owner = content.parent[0]["ids"]
    if domain != "py" or not owner:
        return
    fields = [
        field
        for child in content.children
        if isinstance(child, nodes.field_list)
        for field in child
        if field[0].astext() == "Parameters"
    ]
    for term in (term for field in fields for term in field.findall(nodes.term)):
        # Related parameters share a line, as in "X, y". One letter is no search.
        for name in re.findall(r"\w\w+", term[0].astext()):
            # Not a dot, since a class may have a method of the same name.
            anchor = f"{owner[0]}-{name}"
            term["ids"].append(anchor)
            app.env.get_domain("std").note_object(
                "parameter", f"{owner[0]}.{name}", anchor
            )


def add_parameter_type(app):
    parameter = ObjType("parameter", searchprio=PARAMETER_PRIORITY)
    app.env.get_domain("std").add_object_type("parameter", parameter)


def add_scripts(app, pagename, templatename, context, doctree):
    if pagename == "search":
        app.add_js_file(app.config.mathjax_path, loading_method="defer")
        app.add_js_file("search-excerpts.js", loading_method="defer")
        app.add_js_file("search-names.js", loading_method="defer")


def setup(app):
    app.connect("builder-inited", add_parameter_type)
    app.connect("source-read", read_map)
    app.connect("object-description-transform", index_parameters)
    app.add_post_transform(IndexThePapersParts)
    app.connect("html-page-context", add_scripts)
    return {"parallel_read_safe": True}
