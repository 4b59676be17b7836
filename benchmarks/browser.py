"""Every slider in JupyterLab, from a key press to the new picture. It needs chromium."""

import itertools
import tempfile
from pathlib import Path

import nbformat

from mrflib.paths import ROOT
from tests.thorough import lab

from .harness import Case
from .learner import slowest

# Move a slider one step, and wait until its cell has been drawn again.
NUDGE = """async (handle, key) => {
    const outputs = handle.closest(".jp-OutputArea");
    const picture = () => [...outputs.querySelectorAll("img")].at(-1);
    const frame = () => new Promise(requestAnimationFrame);
    const before = picture(), patience = performance.now() + 60000;
    handle.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
    while (picture() == before) {
        if (performance.now() > patience) throw Error("the slider drew nothing");
        await frame();
    }
    if (!picture()) throw Error(outputs.innerText);
    await picture().decode();
    await frame();
}"""


def nudges(notebook, cell_id):
    """Yield each slider's name, and a function that moves it to and fro."""
    sliders = notebook.cell(cell_id).locator(".widget-hslider")
    sliders.first.wait_for()
    for slider in sliders.all():
        handle = slider.locator(".noUi-handle")
        now, top = (float(handle.get_attribute(f"aria-value{end}")) for end in ("now", "max"))
        keys = itertools.cycle(["ArrowRight", "ArrowLeft"][:: 1 if now < top else -1])

        def nudge(handle=handle, keys=keys):
            handle.evaluate(NUDGE, next(keys))

        nudge()  # a first move may have something to compile
        yield slider.locator("label").inner_text(), nudge


def cases():
    for path in sorted((ROOT / "notebooks").glob("*.ipynb")):
        cells = nbformat.read(path, 4).cells
        views = [c.id for c in cells if "viz.explore(" in c.source and "viz.slider(" in c.source]
        if not views:
            continue
        with tempfile.TemporaryDirectory() as scratch:
            home = Path(scratch)
            start = ["-c", "from mrflib.cli import main; main()", "start", str(home / "course")]
            with lab.server(start, home / "jupyter") as url, lab.chromium() as page:
                page.goto(url(f"lab/tree/{path.name}"))
                notebook = lab.Notebook(page)
                notebook.command("notebook:run-all-cells")
                for view in views:
                    name, nudge = slowest(list(nudges(notebook, view)))
                    work = f"Chapter {int(path.name[:2])}, {view}, slowest slider in the browser"
                    yield Case(work, nudge, target=0.15, repeats=9, note=name)
