"""Still matplotlib figures, in one style and with alt text."""

import base64
import io
from html import escape

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
from IPython.display import display
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from PIL import Image

from ..progress import watch_cells

COLOURS = {
    "blue": "#0072b2",
    "red": "#d55e00",
    "green": "#009e73",
    "purple": "#cc79a7",
    "orange": "#e69f00",
    "sky": "#56b4e9",
    "grey": "#777777",
}
"""The Okabe-Ito colours and a grey, which colour-blind readers can tell apart: C0 to C6."""


def use_course_style() -> None:
    """Give all later matplotlib figures the course's look, and long cells a sign of life."""
    watch_cells()
    mpl.rcParams.update(
        {
            "axes.prop_cycle": mpl.rcsetup.cycler(color=list(COLOURS.values())),
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.titlesize": 11,
            "figure.constrained_layout.use": True,
            "figure.dpi": 100,
            "figure.figsize": (7, 3),
            "image.interpolation": "nearest",
            "legend.frameon": False,
        }
    )


def render(figure: Figure) -> Image.Image:
    """Draw a figure, and take it from pyplot so that the notebook does not show it as well."""
    plt.close(figure)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return Image.fromarray(np.array(canvas.buffer_rgba()))


def encode(image: Image.Image, kind: str = "png") -> str:
    """Return a picture as a PNG or JPEG file in base 64."""
    file = io.BytesIO()
    image.save(file, kind, quality=88, compress_level=4)
    return base64.b64encode(file.getvalue()).decode()


def show(alt: str, figure: Figure | None = None, photo: bool = False) -> None:
    """Show a matplotlib figure.

    Parameters
    ----------
    alt : str
        What the figure shows, for a reader who cannot see it.
    figure : Figure, optional
        The default is the current figure.
    photo : bool
        Store it as a JPEG, which is smaller for photographs, and not in 256 colours.
    """
    image = render(figure or plt.gcf()).convert("RGB")
    kind = "jpeg" if photo else "png"
    data = encode(image if photo else image.quantize(method=Image.Quantize.MAXCOVERAGE), kind)
    # As HTML, because JupyterLab gives a plain image output no alt text.
    tag = f'<img src="data:image/{kind};base64,{data}" alt="{escape(alt)}" style="max-width:100%">'
    display({"text/html": tag, "text/plain": alt}, raw=True)


def show_difference(expected: ArrayLike, yours: ArrayLike) -> None:
    """Show two arrays of one shape and their difference. Further axes are stacked as rows."""
    pair = np.ma.masked_invalid(np.array([expected, yours], dtype=float))
    arrays = [pair[0], pair[1], pair[1] - pair[0]]
    low, high = (pair.min(), pair.max()) if pair.count() else (0, 1)
    gap = np.abs(arrays[2].filled(0)).max() or 1
    figure = Figure(figsize=(8, 2.3), layout="constrained")
    titles = ["expected", "yours", "yours − expected"]
    for k, (ax, values) in enumerate(zip(figure.subplots(1, 3), arrays)):
        if values.ndim == 1:
            ax.bar(np.arange(len(values)), values.filled(0), color=list(COLOURS.values())[k])
            ax.set(xlabel="index", ylabel="value")
            if k < 2:
                ax.update_datalim([(0, low), (0, high)])
        else:
            cmap, vmin, vmax = ("cividis", low, high) if k < 2 else ("RdBu_r", -gap, gap)
            rows = values.reshape(-1, values.shape[-1])
            figure.colorbar(ax.imshow(rows, cmap=cmap, vmin=vmin, vmax=vmax, aspect="auto"))
            ax.set(xlabel="last index", ylabel="row")
            ax.yaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
        ax.set_title(titles[k])
    show("The expected array, yours, and the difference between them.", figure)
