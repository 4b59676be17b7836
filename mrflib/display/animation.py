"""Animations that play, pause and scrub with no kernel behind them."""

import json
from collections.abc import Callable, Iterable
from typing import Any

from IPython.display import display

from .panels import Panel, Panels, data_uri, panels_html

# The page holds the last frame as a still. Where scripts may run, this adds the controls.
_PLAYER = """
const root = document.currentScript.parentElement;
const images = root.querySelectorAll("img.mrf-image"), texts = root.querySelectorAll(".mrf-text");
const bar = root.appendChild(document.createElement("div"));
bar.style = "display:flex;gap:8px;align-items:center;max-width:520px;margin:6px 2px";
bar.dataset.lmSuppressShortcuts = "true";
bar.innerHTML = '<button style="width:5em">Play</button>' +
  '<input type="range" aria-label="Frame" style="flex:1">';
const [button, scrubber] = bar.children, last = film.frames.length - 1;
scrubber.max = scrubber.value = last;
let timer = null;
function draw() {
  const frame = film.frames[scrubber.value];
  frame.texts.forEach((text, k) => texts[k].textContent = text);
  frame.images.forEach((file, k) => {
    if (film.backgrounds[k]) images[k].style.backgroundImage ||= `url(${film.backgrounds[k]})`;
    images[k].src = film.files[file];
  });
}
function pause() { clearInterval(timer); timer = null; button.textContent = "Play"; }
scrubber.oninput = () => { pause(); draw(); };
button.onclick = () => {
  if (timer) return pause();
  if (scrubber.value == last) { scrubber.value = 0; draw(); }
  button.textContent = "Pause";
  timer = setInterval(() => {
    scrubber.value++;
    draw();
    if (scrubber.value == last) pause();
  }, 1000 / film.fps);
};
"""


def animation_html(
    view: Callable[[Any], Panels], frames: Iterable[Any], alt: str, fps: float = 8
) -> str:
    """Return the self-contained HTML that `animate` shows."""
    files: dict[str, int] = {}  # a picture that recurs is stored once
    script, panels = [], None
    for frame in frames:
        panels = view(frame)
        pictures = [panel for panel in panels if isinstance(panel, Panel)]
        images = [files.setdefault(data_uri(panel.image), len(files)) for panel in pictures]
        texts = [panel.title if isinstance(panel, Panel) else panel for panel in panels]
        script.append({"images": images, "texts": texts})
    if panels is None:
        raise ValueError("frames: expected at least one frame, got none")
    backgrounds = [panel.background and data_uri(panel.background) for panel in pictures]
    film = {"fps": fps, "frames": script, "files": list(files), "backgrounds": backgrounds}
    data = json.dumps(film).replace("<", r"\u003c")  # a caption cannot close the script
    return (
        f"<div>{panels_html(panels, alt)}<script>{{const film = {data};{_PLAYER}}}</script></div>"
    )


def animate(view: Callable[[Any], Panels], frames: Iterable[Any], alt: str, fps: float = 8) -> None:
    """Show an animation with a play button and a scrubber.

    It is stored in the notebook, so it plays in a saved or exported copy. Where scripts are
    blocked, as in a notebook that is not trusted, the last frame is shown.

    Parameters
    ----------
    view : callable
        ``view(frame)`` returns panels and captions, laid out alike in every frame.
    frames : iterable
        For example ``range(30)``.
    alt : str
        What happens, for a reader who cannot see it.
    fps : float
        Frames per second.
    """
    display({"text/html": animation_html(view, frames, alt, fps), "text/plain": alt}, raw=True)
