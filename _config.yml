title: Weighted ERM
author: the werm authors
copyright: "2026"
# only_build_toc_files would drop the generated API pages, and it crawls .venv.
only_build_toc_files: false
exclude_patterns:
  [".*", _build, build, dist, src, tests, README.md, book/_templates, "**/.ipynb_checkpoints"]

execute:
  # The cache would miss changes in src/.
  execute_notebooks: force
  timeout: 300
  stderr_output: error

bibtex_bibfiles: [book/refs.bib]

sphinx:
  local_extensions:
    labelled_axes: book/_ext
    repository_buttons: book/_ext
    single_chapter: book/_ext
  config:
    # The whole list, to leave out sphinx_thebe, whose script fails on every page.
    extensions:
      - sphinx_togglebutton
      - sphinx_copybutton
      - myst_nb
      - jupyter_book
      - sphinx_comments
      - sphinx_external_toc
      - sphinx_book_theme
      - numpydoc
      - sphinx-mathjax-offline
      - sphinx.ext.autodoc
      - sphinx.ext.autosummary
      - sphinx_proof
      - sphinxcontrib.bibtex
      - labelled_axes
      - repository_buttons
      - single_chapter
    # The GitHub address for the Binder and source buttons. Empty means the git
    # remote "origin"; if that is not on GitHub, the buttons are left out.
    werm_repository_url: ""
    autodoc_typehints: none
    autosummary_generate: true
    bibtex_default_style: plain
    html_css_files: [book.css]
    html_static_path: [book/_static]
    myst_heading_anchors: 2
    nb_execution_raise_on_error: true
    nb_merge_streams: true
    # The inherited score methods link to scikit-learn's own site.
    nitpick_ignore_regex: [["std:ref", "(r2|accuracy)_score"], ["py:.*", 'sklearn\..*']]
    # "Figure 2" always means the paper's, so ours are called plots.
    numfig_format: {figure: "Plot %s."}
    numpydoc_class_members_toctree: false
    numpydoc_show_class_members: false
    # autosummary adds its own table of contents, for the API pages.
    suppress_warnings: [etoc.toctree]
    templates_path: [book/_templates]
