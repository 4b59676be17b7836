"""Draw moon.png, a noisy bright disc on a dark sky, and moon_truth.png, the disc alone."""

from pathlib import Path

import numpy as np
from PIL import Image


def draw():
    """Return the noisy picture and the truth, each (128, 128) uint8."""
    rows, columns = np.mgrid[:128, :128]
    disc = np.hypot(rows - 60, columns - 68) <= 38
    grey = np.where(disc, 0.72, 0.28) + np.random.default_rng(0).normal(0, 0.19, disc.shape)
    return np.round(255 * grey.clip(0, 1)).astype(np.uint8), 255 * disc.astype(np.uint8)


if __name__ == "__main__":
    for name, pixels in zip(["moon.png", "moon_truth.png"], draw()):
        Image.fromarray(pixels).save(Path(__file__).with_name(name), optimize=True)
