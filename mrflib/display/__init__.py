"""Figures, animations and sliders for the chapters.

A *view* is a function that returns a list of panels (from `picture` or `LivePlot.snapshot`)
and captions (strings). `show_panels` shows one such list, `animate` plays a view over frames,
and `explore` ties a view to controls. `COLOURS` names the course's colour-blind-safe palette.
"""

from ..progress import track
from .animation import animate
from .controls import choice, explore, slider, switch, upload
from .figures import COLOURS, show, show_difference, use_course_style
from .graphs import draw_graph
from .panels import LivePlot, picture, show_panels

__all__ = [
    "COLOURS",
    "LivePlot",
    "animate",
    "choice",
    "draw_graph",
    "explore",
    "picture",
    "show",
    "show_difference",
    "show_panels",
    "slider",
    "switch",
    "track",
    "upload",
    "use_course_style",
]
