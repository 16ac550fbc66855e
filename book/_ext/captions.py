"""Make a cell of text that starts with "**Plot.**" the caption of the figure above it.

A caption that is kept in a cell's metadata would not show in JupyterLab.
"""

import nbformat

OPENING = "**Plot.** "


def attach_captions(app, docname, source):
    if not str(app.env.doc2path(docname)).endswith(".ipynb"):
        return
    notebook = nbformat.reads(source[0], 4)
    kept = []
    for cell in notebook.cells:
        if cell.cell_type == "markdown" and cell.source.startswith(OPENING):
            rendering = kept[-1].metadata.setdefault("mystnb", {})
            rendering.setdefault("figure", {})["caption"] = cell.source[len(OPENING) :]
        else:
            kept.append(cell)
    notebook.cells = kept
    source[0] = nbformat.writes(notebook)


def setup(app):
    app.connect("source-read", attach_captions)
    return {"parallel_read_safe": True}
