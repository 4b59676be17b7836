"""Loading a 48-megapixel photo at the size that a chapter uses."""

import io

import numpy as np
from PIL import Image, ImageOps

import mrflib as mrf

from .harness import Case


def photo():
    """Return an 8000 x 6000 JPEG with a camera's noise, stored on its side as phones do."""
    scene = Image.fromarray(np.uint8(240 * mrf.course_image("coffee", color=True)))
    noise = np.random.default_rng(0).integers(12, size=(6000, 8000, 1), dtype=np.uint8)
    exif = Image.Exif()
    exif[0x0112] = 6
    file = io.BytesIO()
    Image.fromarray(scene.resize((8000, 6000)) + noise).save(file, "JPEG", quality=90, exif=exif)
    return file.getvalue()


def decode_then_shrink(data):
    picture = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    return np.asarray(picture.convert("L").resize((192, 256), Image.Resampling.BILINEAR))


def cases():
    data = photo()
    yield Case(
        "`load_image`, 48-megapixel JPEG, `max_side=256`",
        lambda: mrf.load_image(data, 256),
        "Pillow, decoding it all",
        lambda: decode_then_shrink(data),
        lambda ours, theirs: np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.999,
        repeats=3,
        note=f"a file of {len(data) / 1e6:.0f} MB",
    )
