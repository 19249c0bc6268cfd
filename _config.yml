title: Bearing fault diagnosis, reproduced
author: the bearingdx contributors
copyright: "2027"
logo: book/static/logo.svg
only_build_toc_files: true
exclude_patterns:
  [".*", venv, bearingdx, benchmarks, tests, shared, dist, book/results, "*.md", "*.ipynb"]

# The one place for the repository's address. `bearingdx link URL` sets it, and copies it to each
# chapter's Colab cell. While it is empty, the book shows no launch or repository button.
repository:
  url: ""
  branch: main
launch_buttons:
  notebook_interface: jupyterlab
  binderhub_url: https://mybinder.org
  colab_url: https://colab.research.google.com

execute:
  execute_notebooks: "off" # bearingdx.site runs every chapter afresh, and hands Sphinx the outputs

html:
  favicon: book/static/logo.svg
  home_page_in_navbar: true

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

sphinx:
  recursive_update: true
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinxcontrib.bibtex
    - sphinx-mathjax-offline
    - bearingdx.site.sphinx
  config:
    html_context: { default_mode: auto }
    html_theme_options:
      logo: { text: "Bearing fault diagnosis, reproduced", alt_text: "" }
      use_fullscreen_button: false
      show_toc_level: 1
    autodoc_typehints: none # the docstrings give shapes and units, which say more
    napoleon_use_param: false # names that share a description stay on one line
    napoleon_custom_sections: [[Attributes, params_style]]
    default_role: code
    myst_heading_anchors: 3
    nb_ipywidgets_js: {} # or any widget would load scripts from a CDN
    nb_merge_streams: true
    nb_render_markdown_format: myst
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    bibtex_reference_style: author_year
    bibtex_default_style: plain
    suppress_warnings: [myst.domains]
