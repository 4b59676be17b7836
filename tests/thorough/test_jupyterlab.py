"""A student works on chapter 02 in JupyterLab. Screenshots go to pytest's temporary folder."""

import re

import lab
import numpy as np
import pytest
from PIL import Image

from mrflib.paths import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.browser]
CHAPTER = "02_gibbs_sampling.ipynb"


@pytest.fixture(scope="module")
def expect():
    from playwright.sync_api import expect

    return expect


@pytest.fixture(scope="module")
def notebook(tmp_path_factory):
    """The untouched chapter, after Run All, in a folder that `mrf start` made."""
    home = tmp_path_factory.mktemp("student")
    start = ["-c", "from mrflib.cli import main; main()", "start", str(home / "mon été")]
    with lab.server(start, home / "jupyter") as url, lab.chromium() as page:
        page.goto(url(f"lab/tree/{CHAPTER}"))
        notebook = lab.Notebook(page)
        notebook.command("notebook:run-all-cells")
        notebook.url, notebook.folder = url, home / "mon été"
        yield notebook


def test_untouched_chapter_runs_to_the_end(notebook, expect):
    outputs = notebook.outputs()
    assert not [o for o in outputs if o["output_type"] == "error" or o.get("name") == "stderr"]
    expect(notebook.cell("frozen-demo")).to_contain_text("All four chains agree on")
    expect(notebook.cell("ex-2-1-check")).to_contain_text("Not attempted yet")
    expect(notebook.cell("vote-demo")).to_contain_text("Running the library's prob_foreground")
    expect(notebook.cell("vote-demo").get_by_alt_text("Five sigmoid curves")).to_be_visible()


def test_wrong_answer_then_hint_then_right_answer(notebook, expect, tmp_path):
    answer = "return 1 / (1 + np.exp(-({} * gamma * sum(neighbours) + 4 * eta * intensity) / T))"
    notebook.replace_last_line("ex-2-1", answer.format(4))
    expect(notebook.run("ex-2-1-check")).to_contain_text("each edge counted twice")
    notebook.command("notebook:insert-cell-below")
    notebook.command("notebook:enter-edit-mode")
    notebook.page.keyboard.insert_text('hint("2.1")')
    notebook.page.keyboard.press("Control+Enter")
    expect(notebook.page.get_by_text("Hint 1 of 2.")).to_be_visible()
    notebook.cell("ex-2-1")
    notebook.page.screenshot(path=tmp_path / "wrong.png")
    notebook.replace_last_line("ex-2-1", answer.format(2))
    expect(notebook.run("ex-2-1-check")).to_have_text("✓ 2.1 Probability of foreground")
    expect(notebook.run("vote-demo")).to_contain_text("Running your prob_foreground")


def test_animation_plays_pauses_and_scrubs(notebook, expect):
    cell = notebook.cell("film-demo")
    picture = cell.locator("img.mrf-image").nth(1)
    last = picture.get_attribute("src")
    cell.get_by_role("button", name="Play").click()
    expect(cell).to_contain_text(re.compile(r"sweep ([2-9]|1\d):"))
    cell.get_by_role("button", name="Pause").click()
    frame = cell.get_by_label("Frame").input_value()
    notebook.page.wait_for_timeout(1000)
    assert cell.get_by_label("Frame").input_value() == frame
    cell.get_by_label("Frame").fill("0")
    expect(cell).to_contain_text("sweep 0:")
    assert picture.get_attribute("src") != last


def test_slider_redraws_the_sample(notebook, expect):
    cell = notebook.cell("play-demo")
    expect(cell).to_contain_text("a sample: 0.")
    handle = cell.locator(".noUi-handle").first
    handle.hover()
    notebook.page.mouse.down()
    notebook.page.mouse.move(0, handle.bounding_box()["y"], steps=12)
    notebook.page.mouse.up()
    expect(cell).to_contain_text("a sample: 2")  # with γ = 0, over a fifth of the pixels


def test_a_long_cell_shows_a_bar_until_it_is_stopped(notebook, expect, tmp_path):
    notebook.cell("ex-2-1-check")
    notebook.command("notebook:insert-cell-below")
    notebook.command("notebook:enter-edit-mode")
    notebook.page.keyboard.insert_text("while True: pass")
    notebook.page.keyboard.press("Control+Enter")
    cell = notebook.page.locator(".jp-Cell.jp-mod-active")
    expect(cell).to_contain_text(re.compile(r"Still running \(\d+ s\)"))
    expect(cell.locator("progress")).to_be_visible()
    notebook.page.screenshot(path=tmp_path / "bar.png")
    notebook.command("notebook:interrupt-kernel")
    expect(cell).to_contain_text("KeyboardInterrupt")
    expect(cell.locator("progress")).to_have_count(0)
    notebook.page.screenshot(path=tmp_path / "stopped.png")


def upload(notebook, path):
    cell = notebook.cell("yours-demo")
    with notebook.page.expect_file_chooser() as chooser:
        cell.get_by_role("button", name="Upload").click()
    chooser.value.set_files(path)
    return cell


def test_uploaded_photo_is_segmented(notebook, expect, tmp_path):
    (tmp_path / "notes.png").write_text("not a picture")
    expect(upload(notebook, tmp_path / "notes.png")).to_contain_text("ValueError")

    photo = np.random.default_rng(0).integers(150, 256, (2000, 3000, 3), dtype=np.uint8)
    photo[500:1500, 750:2250] -= 140  # a dark quarter; the file is past Jupyter's usual 10 MiB
    Image.fromarray(photo).save(tmp_path / "photo.png", compress_level=1)
    cell = upload(notebook, tmp_path / "photo.png")
    cell.get_by_role("checkbox").check()
    mask = cell.get_by_alt_text("mask (θ = 0.00, dark)")
    share = mask.evaluate(
        """async image => {
            await image.decode();
            const {naturalWidth: W, naturalHeight: H} = image;
            const canvas = new OffscreenCanvas(W, H).getContext("2d");
            canvas.drawImage(image, 0, 0);
            const pixels = canvas.getImageData(0, 0, W, H).data;
            return pixels.filter((x, k) => k % 4 == 0 && x > 127).length / (W * H);
        }"""
    )
    assert share == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize("theme", ["Dark", "Light"])
def test_verdicts_and_captions_take_the_colours_of_the_theme(notebook, expect, theme, tmp_path):
    notebook.command("apputils:change-theme", theme=f"JupyterLab {theme}")
    expect(notebook.page.locator("body")).to_have_attribute(
        "data-jp-theme-name", f"JupyterLab {theme}"
    )
    expect(notebook.page.locator("#jupyterlab-splash")).to_have_count(0)
    for name, text in [
        ("ex-2-2-check", "pre b"),
        ("film-demo", ".mrf-text"),
        ("yours-demo", ".mrf-text"),
    ]:
        element = notebook.cell(name).locator(text).first
        element.scroll_into_view_if_needed()
        colour = element.evaluate("e => getComputedStyle(e).color")
        assert colour.startswith("rgb(255, 255, 255" if theme == "Dark" else "rgba(0, 0, 0")
        notebook.page.screenshot(path=tmp_path / f"{name}.png")


def test_stored_chapter_shows_its_pictures_though_it_is_not_trusted(notebook, expect, tmp_path):
    (notebook.folder / "stored.ipynb").write_bytes((ROOT / "solutions" / CHAPTER).read_bytes())
    notebook.command("docmanager:open", path="stored.ipynb")
    notebook.page.wait_for_function(
        "jupyterapp.shell.currentWidget.context.path == 'stored.ipynb'"
        " && jupyterapp.shell.currentWidget.content.widgets.length > 9"
    )
    for name in ("play-demo", "film-demo"):
        picture = notebook.cell(name).last.locator("img").last
        picture.scroll_into_view_if_needed()
        notebook.page.screenshot(path=tmp_path / f"{name}.png")
        assert picture.evaluate("image => image.naturalWidth") > 100
