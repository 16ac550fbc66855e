"""Gather the chapters' exercises for pencil and paper, without their solutions.

A page asks for them with a line such as ``<!-- problem set 1: proof thresholds -->``.
"""

import re
from pathlib import Path

import nbformat

LEVELS = ["routine", "moderate", "hard"]
REQUEST = re.compile(r"<!-- problem set (\d+): (.+) -->")
EXERCISE = re.compile(
    r"\*\*(\d+)\.\*\* With pencil and paper \((\w+)\): (.+?)\n\n"
    r":::\{admonition\} Solution",
    re.S,
)


def title_and_exercises(path):
    """Return the title, and the numbers, levels and questions, easiest first."""
    cells = nbformat.read(path, 4).cells
    text = "\n\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    exercises = sorted(EXERCISE.findall(text), key=lambda each: LEVELS.index(each[1]))
    return text.partition("\n")[0].removeprefix("# "), exercises


def insert_problem_sets(app, docname, source):
    def problem_set(request):
        parts = [f"(problem-set-{request[1]})=\n### Problem set {request[1]}"]
        for name in request[2].split():
            path = Path(app.env.doc2path(docname)).with_name(f"{name}.ipynb")
            app.env.note_dependency(path)
            title, exercises = title_and_exercises(path)
            parts.append(f"#### [{title}]({path.name}#exercises)")
            parts += [
                f"**{number}** ({level}). {question[0].upper()}{question[1:]}"
                for number, level, question in exercises
            ]
        return "\n\n".join(parts)

    source[0] = REQUEST.sub(problem_set, source[0])


def setup(app):
    app.connect("source-read", insert_problem_sets)
    return {"parallel_read_safe": True}
