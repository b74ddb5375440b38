title: Full Rank, Yet Useless
author: The elmbook authors
copyright: "2026"
only_build_toc_files: true
exclude_patterns:
  [.venv, .binder, .github, _build, .pytest_cache, .mypy_cache, .ruff_cache, "**.ipynb_checkpoints", elmbook, tests]

# tools/running.py runs the notebooks, one to a core.
execute:
  execute_notebooks: "off"
  stderr_output: show # it has refused the warnings that nobody meant

parse:
  myst_enable_extensions: [amsmath, colon_fence, dollarmath]

html:
  home_page_in_navbar: true

sphinx:
  extra_extensions:
    - sphinx_proof
    - sphinx_exercise
    - sphinx-mathjax-offline
  local_extensions:
    book_build: tools
  recursive_update: true
  config:
    suppress_warnings: [myst.header]  # a heading that skips a level need not stop the build
    html_copy_source: false # the sources hold the solutions
    nb_merge_streams: true
    nb_code_prompt_show: "Show the code"
    nb_code_prompt_hide: "Hide the code"
    myst_all_links_external: true # book_build.py has resolved them, and the browser tests follow each
    html_use_index: false # book/terms.md is the index
    nb_custom_formats: { .md: [nbformat.reads, { as_version: 4 }] } # book_build.py makes every page a notebook
    html_static_path: [book/_static/site]
    html_css_files: [book.css, type.css, figures.css, slides.css]
    html_js_files: [book.js, figures.js]
    html_favicon: book/_static/site/logo.svg
    html_theme_options:
      use_download_button: false # book_build.py adds its own
      navigation_with_keys: false # the arrow keys belong to the sliders
