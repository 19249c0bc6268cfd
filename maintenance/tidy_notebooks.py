"""Lay out every chapter for JupyterLab. Run this after adding a cell's tag or a solution.

python maintenance/tidy_notebooks.py
"""

import nbformat

from bearingdx.site.layout import tidy
from bearingdx.site.notebooks import chapters

for path in chapters().values():
    notebook = nbformat.read(path, 4)
    tidy(notebook)
    nbformat.write(notebook, path)
