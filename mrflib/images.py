"""Pictures as arrays: your own files, and the course's."""

import io
import os
import warnings
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pillow_heif
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from . import validate
from .paths import data_path

pillow_heif.register_heif_opener()

MAX_PIXELS = 170_000_000
"""The largest picture that `load_image` opens."""

_DRAWN = ("moon", "moon_truth")
_SKIMAGE = (
    *("astronaut", "brick", "camera", "chelsea", "coffee"),
    *("coins", "grass", "gravel", "horse", "text"),
)


def load_image(
    path_or_file: str | os.PathLike | bytes | bytearray | memoryview | BinaryIO,
    max_side: int | None = None,
    color: bool = False,
) -> np.ndarray:
    """Return a picture as a viewer shows it: upright, in sRGB, and on white where transparent.

    Parameters
    ----------
    path_or_file : path, bytes or binary file
        A JPEG, PNG, HEIC, WebP, GIF, TIFF or other picture, of at most 170 megapixels.
        An animation gives its first frame.
    max_side : int, optional
        Shrink the picture, keeping its proportions, until no side is longer than this.
    color : bool
        Whether to keep the colours.

    Returns
    -------
    (H, W) or (H, W, 3) array of float
        Grey, stretched so that the darkest pixel is -1 and the brightest +1 (a constant
        picture is all 0). With `color`, red, green and blue in [0, 1].
    """
    if max_side is not None:
        max_side = validate.count("max_side", max_side, 1)
    file, name = _open(path_or_file)
    too_large = f"path_or_file: expected at most {MAX_PIXELS:,} pixels, but {name} has more"
    with file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Pillow's, on large pictures and on damaged metadata
        try:
            picture = Image.open(file)
            if picture.width * picture.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            size = _fitted(picture.size, max_side)
            picture.draft(None, (2 * size[0], 2 * size[1]))  # JPEG can decode at a small scale
            picture.load()
            ImageOps.exif_transpose(picture, in_place=True)
        except Image.DecompressionBombError:
            raise ValueError(too_large) from None
        except UnidentifiedImageError:
            raise ValueError(
                "path_or_file: expected a picture such as a JPEG, PNG or HEIC, "
                f"but {name} is not an image file"
            ) from None
        except (OSError, SyntaxError, EOFError, ValueError, RuntimeError) as error:
            raise ValueError(
                f"path_or_file: expected a whole picture, but {name} is damaged ({error})"
            ) from None
    if (picture.width > picture.height) != (size[0] > size[1]):
        size = size[::-1]  # it was stored on its side
    return _as_array(picture, size, color)


def course_image(name: str, max_side: int | None = None, color: bool = False) -> np.ndarray:
    """Return one of the course's pictures, in the form that `load_image` gives.

    Parameters
    ----------
    name : str
        "moon", a noisy bright disc, or "moon_truth", that disc without the noise. Or one that
        comes with scikit-image: "astronaut", "brick", "camera", "chelsea", "coffee", "coins",
        "grass", "gravel", "horse" (dark on a bright background) or "text".
    max_side, color
        As for `load_image`.
    """
    if name in _DRAWN:
        return load_image(data_path(f"{name}.png"), max_side, color)
    if name not in _SKIMAGE:
        raise ValueError(f"name: expected one of {sorted(_DRAWN + _SKIMAGE)}, got {name!r}")
    import skimage.data

    picture = Image.fromarray(getattr(skimage.data, name)())
    return _as_array(picture, _fitted(picture.size, max_side), color)


def _open(source: object) -> tuple[BinaryIO, str]:
    """Return a file that is ours to close, and what to call it in an error."""
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        if path.is_dir():
            raise IsADirectoryError(f"path_or_file: expected a picture, but '{path}' is a folder")
        if not path.exists():
            raise FileNotFoundError(
                f"path_or_file: no such file: '{path}' (the working folder is '{Path.cwd()}')"
            )
        return path.open("rb"), f"'{path}'"
    if isinstance(source, io.IOBase) and source.seekable():
        source.seek(0)  # so that a cell can be run twice
    if hasattr(source, "read") and not isinstance(source, io.TextIOBase):
        source = source.read()
    if not isinstance(source, bytes | bytearray | memoryview):
        raise TypeError(
            "path_or_file: expected a path, bytes or a file opened with 'rb', "
            f"got {type(source).__name__}"
        )
    return io.BytesIO(source), "the data given"


def _fitted(size: tuple[int, int], max_side: int | None) -> tuple[int, int]:
    """Return `size`, scaled down if a side is longer than `max_side`."""
    if max_side is None:
        return size
    scale = min(1, validate.count("max_side", max_side, 1) / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _as_array(picture: Image.Image, size: tuple[int, int], color: bool) -> np.ndarray:
    """Resize a picture of any mode, and put it on the course's scale."""
    if picture.mode.startswith(("I", "F")):
        picture = _deep_grey(picture)
        values = np.asarray(picture.resize(size, Image.Resampling.BILINEAR), dtype=float)
        if color:
            return np.dstack([values.clip(0, 1)] * 3)
    else:
        picture = _as_viewed(picture, size)
        if color:
            return np.asarray(picture) / 255
        values = np.asarray(picture.convert("L"), dtype=float)
    low, high = values.min(), values.max()
    return 2 * (values - low) / (high - low) - 1 if high > low else np.zeros_like(values)


def _deep_grey(picture: Image.Image) -> Image.Image:
    """Scale grey of more than 8 bits to [0, 1]. Pillow's own conversion would clip it."""
    stored = np.asarray(picture)
    values = np.nan_to_num(stored.astype(np.float32), posinf=0, neginf=0)
    if picture.mode.startswith("I;16"):
        values /= 65535
    elif values.min() < 0 or values.max() > 1:  # a measurement, with no white level of its own
        values = (values - values.min()) / (np.ptp(values) or 1)
    if "transparency" in picture.info:
        values[stored == picture.info["transparency"]] = 1
    return Image.fromarray(values)


def _as_viewed(picture: Image.Image, size: tuple[int, int]) -> Image.Image:
    """Return opaque 8-bit sRGB, of the given size."""
    profile = picture.info.get("icc_profile")
    grey = picture.mode in ("1", "L", "LA")
    if picture.has_transparency_data:
        picture = picture.convert("LA" if grey else "RGBA")
    elif picture.mode not in ("L", "RGB", "CMYK"):
        picture = picture.convert("L" if grey else "RGB")
    picture = picture.resize(size, Image.Resampling.BILINEAR, reducing_gap=3)
    alpha = picture.getchannel("A") if picture.has_transparency_data else None
    if profile:
        try:
            srgb = ImageCms.createProfile("sRGB")
            opaque = picture.convert(picture.mode.removesuffix("A"))
            picture = (
                ImageCms.profileToProfile(opaque, io.BytesIO(profile), srgb, outputMode="RGB")
                or picture
            )
        except ImageCms.PyCMSError:
            pass  # viewers, too, ignore a profile that is damaged or does not fit
    picture = picture.convert("RGB")
    if alpha is None:
        return picture
    return Image.composite(picture, Image.new("RGB", size, "white"), alpha)
