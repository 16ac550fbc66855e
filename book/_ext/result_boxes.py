"""Title each result as the paper numbers it, and lead mentions to it.

A chapter writes ``{prf:theorem} 4.5, weighted ERM``, which JupyterLab can also show.
"""

import re

from docutils import nodes
from sphinx.transforms import SphinxTransform
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util.nodes import make_refnode

NUMBER = r"\d+(?:\.\d+)?"
NUMBERED_TITLE = re.compile(rf" \(({NUMBER}|[A-Z]), ")
# One result or a list, as in "Theorems 4.1, 4.3 and 4.5".
MENTION = re.compile(
    rf"\b(Assumption|Corollary|Lemma|Theorem)(?:\s{NUMBER}"
    rf"|s\s{NUMBER}(?:(?:,\s|\sand\s){NUMBER})+)"
)
UNLINKED = (
    nodes.reference,
    nodes.title,
    nodes.literal,
    nodes.math,
    nodes.FixedTextElement,
)


class TitleBoxes(SphinxTransform):
    default_priority = 200

    def apply(self):
        page = self.env.metadata[self.env.docname]
        for old in list(self.document.findall(is_box)):
            title, content = old.children
            name, anchor = old["realtype"].title(), old["label"]
            rest = title.children
            if rest and (match := NUMBERED_TITLE.match(rest[0].astext())):
                name = f"{name} {match[1]}"
                rest = [nodes.Text(" (" + rest[0][match.end() :]), *rest[1:]]
                page.setdefault("results", {})[name] = anchor
            heading = nodes.title("", "", nodes.strong(text=name), *rest)
            box = nodes.admonition(
                "", heading, content, ids=[anchor], classes=old["classes"]
            )
            old.parent.replace(old, box)
            # Lets a Markdown link end in "#label", as it may for a heading.
            page.setdefault("myst_slugs", {})[anchor] = (old.line, anchor, name)


def is_box(node):
    return isinstance(node, nodes.Element) and "realtype" in node


def is_prose(text):
    node = text.parent
    while node is not None and not isinstance(node, UNLINKED):
        node = node.parent
    return node is None


class LinkMentions(SphinxPostTransform):
    default_priority = 20  # after links are resolved

    def run(self):
        self.boxes = {
            name: (docname, anchor)
            for docname, page in self.env.metadata.items()
            for name, anchor in page.get("results", {}).items()
        }
        # A result's name that links to a whole chapter moves on to the box.
        for link in list(self.document.findall(nodes.reference)):
            if link.get("internal") and (name := link.astext()) in self.boxes:
                link.parent.replace(link, self.link(name, name))
        for text in list(self.document.findall(nodes.Text)):
            if MENTION.search(text) and is_prose(text):
                text.parent.replace(text, list(self.split(str(text))))

    def split(self, text):
        done = 0
        for mention in MENTION.finditer(text):
            numbers = re.compile(NUMBER).finditer(text, *mention.span())
            for position, number in enumerate(numbers):
                if (name := f"{mention[1]} {number[0]}") in self.boxes:
                    start = number.start() if position else mention.start()
                    yield nodes.Text(text[done:start])
                    done = number.end()
                    yield self.link(name, text[start:done])
        yield nodes.Text(text[done:])

    def link(self, name, words):
        return make_refnode(
            self.app.builder, self.env.docname, *self.boxes[name], nodes.Text(words)
        )


def setup(app):
    app.add_transform(TitleBoxes)
    app.add_post_transform(LinkMentions)
    return {"parallel_read_safe": True}
