"""Drawings of graphs: variables as circles, factors as squares, messages as arrows."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, FancyArrow, Rectangle

from .figures import COLOURS


def draw_graph(
    ax: Axes,
    nodes: Mapping[Any, tuple[float, float]],
    edges: Iterable[tuple[Any, Any]],
    observed: Collection[Any] = (),
    factors: Collection[Any] = (),
    colours: Mapping[Any, str] | None = None,
    labels: Mapping[Any, str] | None = None,
    messages: Iterable[tuple[Any, Any, str, str]] = (),
    radius: float = 0.22,
) -> None:
    """Draw a graph whose neighbours lie about one unit apart.

    Parameters
    ----------
    ax : Axes
    nodes : dict
        The position (x, y) of each node, by its name.
    edges : list of pairs of names
    observed, factors : lists of names
        Nodes to draw shaded, and nodes to draw as small squares.
    colours : dict, optional
        Fill colours of nodes by name, and colours of edges by pair of names.
    labels : dict, optional
        The text of each node. The default is its name, or nothing for a factor.
    messages : list of (sender, recipient, text, colour)
        Arrows beside the edges, on the left as seen from the sender.
    radius : float
        Of the circles.
    """
    colours = colours or {}
    for a, b in edges:
        colour = colours.get((a, b)) or colours.get((b, a))
        x, y = np.transpose([nodes[a], nodes[b]])
        ax.plot(x, y, color=colour or COLOURS["grey"], linewidth=3.5 if colour else 1.3, zorder=1)
    for name, (x, y) in nodes.items():
        default = "" if name in factors else str(name)
        text = default if labels is None else labels.get(name, "")
        if name in factors:
            side, fill = 0.7 * radius, colours.get(name, "black")
            ax.add_patch(Rectangle((x - side / 2, y - side / 2), side, side, color=fill, zorder=2))
            ax.text(x + 0.6 * side, y + 0.6 * side, text, ha="left", va="bottom")
        else:
            fill = colours.get(name, "#d0d0d0" if name in observed else "white")
            ax.add_patch(Circle((x, y), radius, facecolor=fill, edgecolor="black", zorder=2))
            ax.text(x, y, text, ha="center", va="center", zorder=3)
    for sender, recipient, text, colour in messages:
        start, end = np.array([nodes[sender], nodes[recipient]], dtype=float)
        along = (end - start) / np.linalg.norm(end - start)
        left = np.array([-along[1], along[0]])
        x, y = start + 1.15 * radius * along + 0.5 * radius * left
        dx, dy = end - start - 2.3 * radius * along
        head: dict[str, Any] = {
            "head_width": 0.4 * radius,
            "head_length": 0.45 * radius,
            "width": 0.08 * radius,
        }
        ax.add_patch(FancyArrow(x, y, dx, dy, length_includes_head=True, color=colour, **head))
        x, y = (start + end) / 2 + 0.85 * radius * left
        ha = ("right", "center", "left")[round(left[0]) + 1]
        va = ("top", "center", "bottom")[round(left[1]) + 1]
        ax.text(x, y, text, color=colour, ha=ha, va=va)
    corners = np.array(list(nodes.values()), dtype=float)
    (x0, y0), (x1, y1) = corners.min(axis=0) - 2 * radius, corners.max(axis=0) + 2 * radius
    ax.set(xlim=(x0, x1), ylim=(y0, y1), aspect="equal")
    ax.set_axis_off()
