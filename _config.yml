title: Full Rank, Yet Useless
author: The elmbook authors
copyright: "2026"
only_build_toc_files: true
exclude_patterns:
  [.venv, _build, .pytest_cache, .mypy_cache, .ruff_cache, "**.ipynb_checkpoints", elmbook, tests]

execute:
  execute_notebooks: force
  timeout: 900
  stderr_output: error

parse:
  myst_enable_extensions: [colon_fence, dollarmath]

html:
  home_page_in_navbar: true

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx_proof
    - sphinx_exercise
    - sphinx-mathjax-offline
  local_extensions:
    book_build: tools
  config:
    nb_execution_raise_on_error: true
    nb_execution_show_tb: true
    nb_code_prompt_show: "Show the code"
    nb_code_prompt_hide: "Hide the code"
    myst_heading_anchors: 2
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_theme_options:
      use_download_button: false
      navigation_with_keys: false # the arrow keys belong to the sliders
    autodoc_member_order: bysource
    autodoc_typehints: none
    napoleon_use_param: false
    napoleon_use_rtype: false
    napoleon_custom_sections: [[Attributes, params_style]]
