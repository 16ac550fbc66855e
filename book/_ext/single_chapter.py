"""With WERM_CHAPTER set, leave every other notebook unexecuted."""

import os


def skip_other_chapters(app, env, docnames):
    if chapter := os.environ.get("WERM_CHAPTER"):
        notebooks = {name for name in docnames if env.doc2path(name).endswith(".ipynb")}
        others = notebooks - {f"book/{chapter}"}
        # Pages that were built before keep their outputs; new ones get text only.
        docnames[:] = sorted(set(docnames) - (others & set(env.all_docs)))
        env.mystnb_config.execution_excludepatterns = [f"{n}.ipynb" for n in others]


def setup(app):
    app.connect("env-before-read-docs", skip_other_chapters)
    return {"parallel_read_safe": True}
