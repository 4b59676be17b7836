"""Sphinx settings for the pages that build_site.py stages."""

from docutils import nodes
from sphinx.application import Sphinx

project = html_title = "Markov random fields"
copyright = "the mrflib authors"

extensions = [
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.githubpages",
    "sphinx.ext.mathjax",
    "sphinx.ext.napoleon",
    "sphinx-mathjax-offline",
]
nb_execution_mode = "off"
myst_enable_extensions = ["amsmath", "dollarmath", "html_image"]
myst_dmath_double_inline = True
myst_heading_anchors = 4
default_role = "code"
autodoc_typehints = "none"
napoleon_use_ivar = True
napoleon_use_rtype = False

html_theme = "furo"
html_static_path = ["static"]
html_css_files = ["course.css"]
html_copy_source = False


def display_math_as_written(app: Sphinx, doctree: nodes.document) -> None:
    r"""Stop Sphinx wrapping formulas of several lines in ``split``, which forbids ``\tag``."""
    for formula in doctree.findall(nodes.math_block):
        if not (formula.get("nowrap") or formula.get("no-wrap")):
            formula["nowrap"] = formula["no-wrap"] = True
            formula[:] = [nodes.Text(rf"\[{formula.astext()}\]")]


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", display_math_as_written)
