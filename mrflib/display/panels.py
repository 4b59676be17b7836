"""Panels: pictures that are encoded directly, fast enough for frames and sliders."""

import functools
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

import matplotlib as mpl
import numpy as np
from IPython.display import display
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from PIL import Image

from .figures import encode, render


class Panel(NamedTuple):
    """A titled picture, `width` pixels wide on screen, perhaps drawn over a `background`."""

    title: str
    image: Image.Image
    width: int
    background: Image.Image | None = None
    colour_bar: str = ""

    def flattened(self) -> Image.Image:
        """Return the image over its background."""
        if self.background is None:
            return self.image
        return Image.alpha_composite(self.background, self.image)


Panels = Sequence[Panel | str]


def picture(
    values: ArrayLike,
    title: str = "",
    cmap: str = "gray",
    limits: tuple[float, float] | None = None,
    width: int = 210,
    colour_bar: bool = False,
) -> Panel:
    """Return a panel that shows an array as an image.

    Parameters
    ----------
    values : (H, W) array, or (H, W, 3) colours in [0, 1]
        Values that are not finite are shown in pink. A bool array makes the smallest frames.
    title : str
    cmap : str
        The name of a matplotlib colour map.
    limits : (float, float), optional
        The values at the ends of the colour map; by default the array's range. Give them in
        an animation, so that a colour keeps its meaning.
    width : int
        On screen, in pixels.
    colour_bar : bool
        Add a key under the picture.
    """
    array = np.asarray(values)
    if array.ndim == 3 and array.shape[2] == 3:
        return Panel(title, Image.fromarray((array.clip(0, 1) * 255).astype(np.uint8)), width)
    if array.ndim != 2:
        raise ValueError(f"values: expected shape (H, W) or (H, W, 3), got {array.shape}")
    if array.dtype == bool:
        low, high = 0.0, 1.0
        image = _paint(array, _palette(cmap, 2))
    else:
        known = np.isfinite(array)
        ends = limits or ((array[known].min(), array[known].max()) if known.any() else (0, 1))
        low, high = map(float, ends)
        shades = ((array - low) * (254 / (high - low or 1))).clip(0, 254) + 0.5
        image = _paint(np.where(known, shades, 255), _palette(cmap, 255) + b"\xcc\x79\xa7")
    return Panel(title, image, width, None, _colour_bar(cmap, low, high) if colour_bar else "")


@functools.cache
def _palette(cmap: str, shades: int) -> bytes:
    return mpl.colormaps[cmap](np.linspace(0, 1, shades), bytes=True)[:, :3].tobytes()


def _paint(shades: np.ndarray, palette: bytes) -> Image.Image:
    image = Image.fromarray(shades.astype(np.uint8))
    image.putpalette(palette)
    return image


def _colour_bar(cmap: str, low: float, high: float) -> str:
    ramp = data_uri(_paint(np.arange(64)[None], _palette(cmap, 64)))
    bar = f'<img src="{ramp}" alt="colour scale" style="width:100px;height:9px;margin:0">'
    return f"<div>{low:.3g} {bar} {high:.3g}</div>"


class LivePlot:
    """A matplotlib figure in which only some artists change, and only those are redrawn.

    Fix the axis limits first: axes, ticks and legends are drawn once. Then change the artists
    (``line.set_data``, ``bar.set_height``, ``text.set_text``) and take a `snapshot`.

    Parameters
    ----------
    figure : Figure
    *artists : Artist
        The lines, bars, texts and so on that change.
    """

    def __init__(self, figure: Figure, *artists: Artist):
        for artist in artists:
            artist.set_animated(True)
        self.artists = artists
        self.background = render(figure)
        self.renderer = RendererAgg(*self.background.size, figure.dpi)

    def snapshot(self, title: str = "") -> Panel:
        """Return a panel of the figure as it is now."""
        self.renderer.clear()
        for artist in self.artists:
            artist.draw(self.renderer)
        layer = Image.fromarray(np.array(self.renderer.buffer_rgba()))
        return Panel(title, layer, layer.width, self.background)


def data_uri(image: Image.Image) -> str:
    """Encode a photograph as a JPEG, and anything else as a PNG with a palette."""
    if image.mode == "RGBA":
        image = image.quantize(method=Image.Quantize.FASTOCTREE)
    kind = "jpeg" if image.mode == "RGB" else "png"
    return f"data:image/{kind};base64,{encode(image, kind)}"


def panels_html(panels: Panels, alt: str) -> str:
    """Lay panels out in rows, with each caption on a line of its own."""
    parts = []
    for panel in panels:
        if isinstance(panel, str):
            style = "width:100%;white-space:pre-wrap;text-align:left"
            parts.append(f'<div class="mrf-text" style="{style}">{escape(panel)}</div>')
            continue
        crisp = ";image-rendering:pixelated" if panel.image.width < panel.width else ""
        parts.append(
            f'<div style="width:{panel.width}px;max-width:100%;text-align:center">'
            f'<div class="mrf-text">{escape(panel.title)}</div>'
            f'<img class="mrf-image" src="{data_uri(panel.flattened())}" '
            f'alt="{escape(panel.title or alt)}" style="width:100%;margin:0;'
            f'outline:1px solid #8884;background-size:100% 100%{crisp}">{panel.colour_bar}</div>'
        )
    return (
        f'<div class="tex2jax_ignore" role="figure" aria-label="{escape(alt)}" '
        f'style="display:flex;flex-wrap:wrap;gap:6px 10px;padding:2px">{"".join(parts)}</div>'
    )


def show_panels(panels: Panels, alt: str) -> None:
    """Show panels and captions side by side. `alt` describes them in words."""
    display({"text/html": panels_html(panels, alt), "text/plain": alt}, raw=True)
