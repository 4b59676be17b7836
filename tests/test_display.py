"""Pictures, animations and sliders show what they were given."""

import base64
import io
import json
import re

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from mrflib import display as viz
from mrflib.display import controls
from mrflib.display.animation import animation_html
from mrflib.display.panels import panels_html


def decode(uri):
    return np.array(Image.open(io.BytesIO(base64.b64decode(uri.split(",")[1]))).convert("RGB"))


def images(html):
    return [decode(uri) for uri in re.findall(r'class="mrf-image" src="([^"]+)"', html)]


def test_picture_maps_values_to_colours():
    panel = viz.picture([[-1, 0, 1, 7, np.nan]], limits=(-1, 1))
    [pixels] = images(panels_html([panel], "alt"))
    assert np.abs(pixels[0, :4, 0] - np.array([0, 128, 255, 255])).max() <= 1
    assert pixels[0, 4].tolist() == [0xCC, 0x79, 0xA7]
    with pytest.raises(ValueError, match=r"values: expected shape .* got \(3,\)"):
        viz.picture([1, 2, 3])


def test_animation_holds_every_frame_and_shows_the_last_without_scripts():
    frames = np.random.default_rng(0).random((4, 5, 7)) < 0.5
    html = animation_html(lambda n: [viz.picture(frames[n], f"frame {n}")], range(4), "alt")
    film = json.JSONDecoder().raw_decode(html.split("const film = ")[1])[0]
    stored = [decode(film["files"][frame["images"][0]])[..., 0] > 0 for frame in film["frames"]]
    assert np.array_equal(stored, frames)
    assert np.array_equal(images(html)[0][..., 0] > 0, frames[-1])


def test_text_stays_text():
    text = '</script><b id="x">'
    html = animation_html(lambda n: [viz.picture([[0]], text), text], range(2), text)
    assert "<b " not in html and html.count("</script>") == 1


def test_live_plot_redraws_its_artists_and_leaves_no_trace():
    figure = Figure(figsize=(2, 2))
    (line,) = figure.subplots().plot([0, 1], [0, 1])
    plot = viz.LivePlot(figure, line)
    shots = []
    for y in ([0, 1], [1, 0], [0, 1]):
        line.set_ydata(y)
        shots.append(np.array(plot.snapshot().flattened()))
    assert np.array_equal(shots[0], shots[2]) and not np.array_equal(shots[0], shots[1])


def test_slider_redraws_its_view_and_shows_an_error_in_place(monkeypatch):
    outputs = []

    class Handle:
        def __init__(self, bundle, **_):
            self.update(bundle)

        def update(self, bundle, **_):
            outputs.append(bundle.get("text/html", ""))

    monkeypatch.setattr(controls, "display", Handle)
    slider = viz.slider("n", 0, 4, 2)
    viz.explore(lambda n: [f"share {8 // n}"], "alt", n=slider)
    for value in (4, 0, 1):
        slider.value = value
    for html, words in zip(
        outputs[1:], ["share 4", "share 2", "ZeroDivisionError", "share 8"], strict=True
    ):
        assert words in html
