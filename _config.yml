title: Weighted ERM
author: the werm authors
copyright: "2026"
# only_build_toc_files would drop the generated API pages, and it crawls .venv.
only_build_toc_files: false
exclude_patterns:
  [".*", _build, build, dist, lab, src, tests, benchmarks, README.md, CHANGELOG.md, CONTRIBUTING.md, book/_templates, "**/.ipynb_checkpoints"]

execute:
  # run_chapters executes them instead, side by side.
  execute_notebooks: "off"
  # A warning can come by chance, so it fails `make claims` and not the build.
  stderr_output: show

bibtex_bibfiles: [book/refs.bib]

sphinx:
  local_extensions:
    api_pages: book/_ext
    captions: book/_ext
    downloads: book/_ext
    problem_sets: book/_ext
    repository_buttons: book/_ext
    result_boxes: book/_ext
    run_chapters: book/_ext
    site_search: book/_ext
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
      - api_pages
      - captions
      - downloads
      - problem_sets
      - repository_buttons
      - result_boxes
      - run_chapters
      - site_search
    # The GitHub address for the Binder and source buttons. Empty means the git
    # remote "origin"; if that is not on GitHub, the buttons are left out.
    werm_repository_url: ""
    autodoc_typehints: none
    # api_pages writes them instead.
    autosummary_generate: false
    bibtex_default_style: plain
    # Prompts and output are not copied.
    copybutton_exclude: .linenos, .gp, .go
    html_css_files: [book.css]
    html_js_files: [close-contents.js, enlarge-plots.js, wide-content.js]
    html_static_path: [book/_static]
    myst_heading_anchors: 3
    nb_code_prompt_hide: Hide code
    nb_code_prompt_show: Show code
    nb_merge_streams: true
    # Inherited methods link to scikit-learn's own site.
    nitpick_ignore_regex:
      - ["py:.*", 'sklearn\..*']
      - ["std:ref", "(r2|accuracy)_score"]
      - ["std:term", "fit|classes_"]
    # "Figure 2" always means the paper's, so ours are called plots.
    numfig_format: {figure: "Plot %s."}
    numpydoc_class_members_toctree: false
    numpydoc_show_class_members: false
    # autosummary adds its own table of contents, for the API pages.
    suppress_warnings: [etoc.toctree]
    templates_path: [book/_templates]
