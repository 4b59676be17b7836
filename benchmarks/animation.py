"""An animation of a sampler's states, beside matplotlib's."""

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.animation import FuncAnimation

import mrflib as mrf
from mrflib.display import picture
from mrflib.display.animation import animation_html

from .harness import Case


def with_matplotlib(frames):
    figure, ax = plt.subplots()
    image = ax.imshow(frames[0], "gray")
    html = FuncAnimation(figure, image.set_data, frames).to_jshtml()
    plt.close(figure)
    return html


def cases():
    model = mrf.ising(np.zeros((256, 256)), 0.5, 0)
    frames = list(mrf.gibbs(model, 60, 0, keep_every=1, rng=0).samples > 0)
    yield Case(
        "An animation of 60 frames, 256²",
        lambda: animation_html(lambda frame: [picture(frame)], frames, "A sampler"),
        "matplotlib `to_jshtml`",
        lambda: with_matplotlib(frames),
        lambda *pages: all(page.count("data:image/png") >= 60 for page in pages),
        target=50,
        repeats=3,
    )
