"""Copy the chapters' exercises for pencil and paper into the problem sets.

A set asks for each with a line such as ``<!-- problem: proof 3 -->``.
"""

import itertools
import re
from pathlib import Path

import nbformat
from docutils import nodes
from sphinx.errors import ExtensionError
from sphinx.transforms import SphinxTransform

REQUEST = re.compile(r"<!-- problem: ([\w-]+) (\d+) -->")
EXERCISE = re.compile(
    r"\*\*(\d+)\.\*\* With pencil and paper \((\w+)\): (.+?)\n\n"
    r":::\{admonition\} Solution",
    re.S,
)
LINK = re.compile(r"\[([^][]+)\]\([^\s)]+\)")


def title_and_exercises(path):
    """Return the chapter's title, and each exercise's level and question by number."""
    cells = nbformat.read(path, 4).cells
    text = "\n\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    exercises = {number: rest for number, *rest in EXERCISE.findall(text)}
    return text.partition("\n")[0].removeprefix("# "), exercises


def with_problems(text, folder):
    """Replace each request in a set by its problem, from the chapters in ``folder``."""
    running_numbers = itertools.count(1)

    def problem(request):
        chapter, number = request.groups()
        title, exercises = title_and_exercises(folder / f"{chapter}.ipynb")
        if number not in exercises:
            raise ExtensionError(
                f"{chapter} has no exercise {number} for pencil and paper."
            )
        level, question = exercises[number]
        # Paper has no links, so the set's own box states what they lead to.
        question = LINK.sub(r"\1", question)
        place = f"{chapter}.ipynb#exercise-{number}"
        solution = f"[Solution: {title}, exercise {number}]({place})"
        return (
            f"**Problem {next(running_numbers)}** ({level}). "
            f"{question[0].upper()}{question[1:]} "
            f'<span class="solution-link">{solution}</span>'
        )

    return REQUEST.sub(problem, text)


def insert_problems(app, docname, source):
    folder = Path(app.env.doc2path(docname)).parent
    for chapter, _ in REQUEST.findall(source[0]):
        app.env.note_dependency(folder / f"{chapter}.ipynb")
    source[0] = with_problems(source[0], folder)


class AnchorExercises(SphinxTransform):
    """Let a link end in ``#exercise-3``."""

    default_priority = 200

    def apply(self):
        slugs = self.env.metadata[self.env.docname].setdefault("myst_slugs", {})
        for section in self.document.findall(nodes.section):
            if "exercises" not in section["ids"]:
                continue
            for part in section.children:
                if number := re.match(r"(\d+)\. ", part.astext()):
                    anchor = f"exercise-{number[1]}"
                    part["ids"].append(anchor)
                    slugs[anchor] = part.line, anchor, f"Exercise {number[1]}"


def setup(app):
    app.connect("source-read", insert_problems)
    app.add_transform(AnchorExercises)
    return {"parallel_read_safe": True}
