"""Pictures load as a viewer shows them, and what is not a picture is refused with the cause."""

import io
import runpy
import struct
import zlib

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms

import mrflib as mrf
from mrflib import images

pytestmark = pytest.mark.filterwarnings("error")

RED, YELLOW, BLUE, WHITE, BLACK = (1, 0, 0), (1, 1, 0), (0, 0, 1), (1, 1, 1), (0, 0, 0)
QUARTERS = np.uint8([[RED, YELLOW], [BLUE, BLACK]]).repeat(16, axis=0).repeat(24, axis=1) * 255


def saved(picture, format="PNG", **options):
    if isinstance(picture, np.ndarray):
        picture = Image.fromarray(picture)
    file = io.BytesIO()
    picture.save(file, format, **options)
    return file.getvalue()


def assert_shows_the_quarters(data, max_side=None, shape=(32, 48, 3)):
    colour = mrf.load_image(data, max_side, color=True)
    assert colour.shape == shape
    assert_allclose(colour[[1, 1, -2, -2], [1, -2, 1, -2]], [RED, YELLOW, BLUE, BLACK], atol=0.1)


# Each file's shape, and the colours of its top left and bottom right corners.
REFERENCE = {
    "16bit.cropped.tif": ((64, 64), BLACK, BLACK),
    "Landscape_1.jpg": ((1200, 1800), (0.44, 0.62, 0.85), (0.13, 0.12, 0.11)),
    "Landscape_6.jpg": ((1200, 1800), (0.44, 0.62, 0.85), (0.13, 0.12, 0.11)),
    "RGB_10__128x128.heif": ((128, 128), BLUE, YELLOW),
    "basi0g08.png": ((32, 32), BLACK, BLACK),
    "basn0g01.png": ((32, 32), WHITE, BLACK),
    "basn0g16.png": ((32, 32), BLACK, BLACK),
    "basn2c16.png": ((32, 32), YELLOW, BLUE),
    "basn3p04.png": ((32, 32), RED, (1, 0, 0.73)),
    "basn4a08.png": ((32, 32), WHITE, BLACK),
    "basn6a08.png": ((32, 32), WHITE, (0, 0.13, 1)),
    "hopper.gif": ((128, 128), (0.08, 0.08, 0.25), (0.52, 0.6, 0.78)),
    "hopper.webp": ((128, 128), (0.08, 0.08, 0.25), (0.52, 0.6, 0.78)),
    "pil_sample_cmyk.jpg": ((100, 100), (1, 0.05, 0.1), BLACK),
    "s01n3p01.png": ((1, 1), BLUE, BLUE),
}


@pytest.mark.parametrize("name", REFERENCE)
def test_every_reference_picture(shared_data, name):
    path, (shape, *corners) = shared_data / "images" / name, REFERENCE[name]
    grey, colour = mrf.load_image(path), mrf.load_image(path, color=True)
    assert grey.shape == shape and colour.shape == (*shape, 3)
    assert_allclose(colour[[0, -1], [0, -1]], corners, atol=0.03)
    if grey.size == 1:
        assert grey.item() == 0
    else:
        assert (grey.min(), grey.max()) == (-1, 1)
        assert np.corrcoef(grey.ravel(), (colour @ [0.299, 0.587, 0.114]).ravel())[0, 1] > 0.999
        assert max(mrf.load_image(path, max_side=20).shape) == 20


@pytest.mark.parametrize("pair", ["Landscape_1.jpg Landscape_6.jpg", "hopper.gif hopper.webp"])
def test_two_files_of_one_scene_look_alike(shared_data, pair):
    a, b = (mrf.load_image(shared_data / "images" / name, 90, True) for name in pair.split())
    assert abs(a - b).mean() < 0.02


@pytest.mark.parametrize("name", ["16bit.cropped.tif", "basn0g16.png"])
def test_deep_grey_keeps_every_level(shared_data, name):
    with Image.open(shared_data / "images" / name) as picture:
        stored = np.asarray(picture, float)
    expected = 2 * (stored - stored.min()) / np.ptp(stored) - 1
    assert_allclose(mrf.load_image(shared_data / "images" / name), expected, atol=1e-6)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_exif_orientation_comes_out_upright(format, orientation):
    upright, turned = QUARTERS, QUARTERS.swapaxes(0, 1)
    stored = [
        *(upright, upright[:, ::-1], upright[::-1, ::-1], upright[::-1]),
        *(turned, turned[::-1], turned[::-1, ::-1], turned[:, ::-1]),
    ][orientation - 1]
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = saved(stored, format, exif=exif.tobytes())
    assert_shows_the_quarters(data)
    assert_shows_the_quarters(data, max_side=12, shape=(8, 12, 3))


@pytest.mark.parametrize(
    ("mode", "format"),
    [("P", "GIF"), ("P", "PNG"), ("RGBA", "PNG"), ("CMYK", "JPEG"), ("CMYK", "TIFF")]
    + [("RGB", "BMP"), ("YCbCr", "JPEG"), ("LAB", "TIFF")],
)
def test_every_way_of_storing_colour(mode, format):
    assert_shows_the_quarters(saved(Image.fromarray(QUARTERS).convert(mode), format))


def test_a_colour_profile_is_applied_and_a_damaged_one_ignored():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    assert_shows_the_quarters(saved(QUARTERS[..., ::-1], icc_profile=swapped))
    assert_shows_the_quarters(saved(QUARTERS, icc_profile=b"not a profile"))


@pytest.mark.parametrize(
    "data",
    [
        saved(np.uint8([[[0, 0, 0, 0], [0, 0, 0, 255]]])),
        saved(np.uint8([[[0, 0], [0, 255]]])),
        saved(np.uint8([[9, 0]]), transparency=9),
        saved(np.uint16([[900, 0]]), transparency=900),
        saved(np.uint8([[9, 0]]), "GIF", transparency=9),
    ],
    ids=["RGBA", "grey with alpha", "grey", "16-bit grey", "GIF"],
)
def test_what_is_transparent_is_white(data):
    assert_array_equal(mrf.load_image(data, color=True), [[WHITE, BLACK]])
    assert_array_equal(mrf.load_image(data), [[1, -1]])


def test_an_animation_gives_its_first_frame():
    later = [Image.new("RGB", (48, 32))]
    assert_shows_the_quarters(saved(QUARTERS, "GIF", save_all=True, append_images=later))


@pytest.mark.parametrize("mode", ["1", "L", "LA", "RGB", "RGBA", "CMYK", "I;16", "I", "F"])
@pytest.mark.parametrize("size", [(1, 1), (301, 173)])
def test_a_constant_picture_is_all_zeros(mode, size):
    data = saved(Image.new(mode, size, 77), "TIFF")
    for max_side in (None, 7, 64):
        assert not mrf.load_image(data, max_side).any()


def test_max_side_never_enlarges_or_loses_a_side():
    assert mrf.load_image(saved(QUARTERS), 1000).shape == (32, 48)
    assert mrf.load_image(saved(Image.new("L", (1000, 1))), 10).shape == (1, 10)
    with pytest.raises(ValueError, match="max_side: expected an integer of at least 1, got 0"):
        mrf.load_image(saved(QUARTERS), 0)


def test_a_48_megapixel_photo():
    photo = Image.fromarray(QUARTERS).resize((8000, 6000), Image.Resampling.NEAREST)
    assert_shows_the_quarters(saved(photo, "JPEG"), max_side=128, shape=(96, 128, 3))


def test_paths_bytes_and_files_are_all_read_and_can_be_read_again(tmp_path):
    data = saved(QUARTERS)
    path = tmp_path / "mon été.JPG"  # the content counts, not the suffix
    path.write_bytes(data)
    with path.open("rb") as file:
        for source in 2 * [path, str(path), data, memoryview(data), io.BytesIO(data), file]:
            assert_shows_the_quarters(source)


def test_a_missing_file_or_a_folder_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"no such file: .*cat\.jpg.*working folder"):
        mrf.load_image(tmp_path / "cat.jpg")
    with pytest.raises(IsADirectoryError, match="is a folder"):
        mrf.load_image(tmp_path)


@pytest.mark.parametrize("content", [b"", b"my notes", b"%PDF-1.7\n", b"<svg></svg>"])
def test_a_file_that_is_no_picture_is_named(tmp_path, content):
    (tmp_path / "cat.png").write_bytes(content)
    with pytest.raises(ValueError, match=r"cat\.png' is not an image file"):
        mrf.load_image(tmp_path / "cat.png")


@pytest.mark.parametrize("format", ["JPEG", "PNG", "GIF", "WEBP", "TIFF", "HEIF", "BMP"])
def test_half_a_download_is_refused(format):
    data = saved(np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8), format)
    with pytest.raises(ValueError, match="is damaged"):
        mrf.load_image(data[: len(data) // 2])


@pytest.mark.parametrize("side", [13_200, 60_000])
def test_a_picture_past_the_limit_is_refused_from_its_header(side):
    data = saved(Image.new("L", (1, 1)))
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    with pytest.raises(ValueError, match="at most 170,000,000 pixels"):
        mrf.load_image(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])


@pytest.mark.parametrize("source", [None, QUARTERS, io.StringIO("text")])
def test_what_is_not_a_file_is_named(source):
    with pytest.raises(TypeError, match=f"expected a path.*got {type(source).__name__}"):
        mrf.load_image(source)


@pytest.mark.parametrize("name", images._DRAWN + images._SKIMAGE)
def test_the_courses_pictures(name):
    grey = mrf.course_image(name, 64)
    assert (max(grey.shape), grey.min(), grey.max()) == (64, -1, 1)
    assert mrf.course_image(name, 64, color=True).shape == (*grey.shape, 3)


def test_an_unknown_picture_lists_the_known_ones():
    with pytest.raises(ValueError, match="'camera'.*got 'camra'"):
        mrf.course_image("camra")


def test_the_moon_is_what_its_script_draws():
    drawn = runpy.run_path(str(mrf.data_path("draw_moon.py")))["draw"]()
    for name, pixels in zip(["moon", "moon_truth"], drawn):
        assert_allclose(mrf.course_image(name, color=True)[..., 0], pixels / 255)
