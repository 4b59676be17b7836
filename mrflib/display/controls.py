"""Sliders and other controls. ipywidgets is imported on first use, since grading needs none."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from IPython.display import display

from .panels import Panels, panels_html

if TYPE_CHECKING:
    from ipywidgets import Widget


def _control(kind: str, label: str, **traits: Any) -> "Widget":
    import ipywidgets

    look = {"style": {"description_width": "initial"}, "layout": {"margin": "2px 16px 2px 0"}}
    return getattr(ipywidgets, kind)(description=label, **look, **traits)


def slider(
    label: str, low: float, high: float, value: float, step: float = 1, log: bool = False
) -> "Widget":
    """Return a slider from `low` to `high`, of integers if `low` and `step` are.

    With `log` it has a logarithmic scale, and `step` is in powers of ten.
    """
    if log:
        from math import log10

        return _control(
            "FloatLogSlider", label, min=log10(low), max=log10(high), value=value, step=step
        )
    kind = "IntSlider" if isinstance(low + step, int) else "FloatSlider"
    return _control(kind, label, min=low, max=high, value=value, step=step)


def choice(label: str, options: Iterable[Any], value: Any = None) -> "Widget":
    """Return a menu of values or of (name, value) pairs. It starts at `value`, or at the first."""
    start = {} if value is None else {"value": value}
    return _control("Dropdown", label, options=list(options), **start)


def switch(label: str, value: bool = False) -> "Widget":
    """Return a tick box."""
    return _control("Checkbox", label, value=value, indent=False)


def upload(label: str) -> "Widget":
    """Return a button that uploads a picture. Its value is a tuple of files with ``.content``."""
    return _control("FileUpload", label, accept="image/*,.heic,.heif")


def explore(view: Callable[..., Panels], alt: str, **controls: "Widget") -> None:
    """Show controls, and redraw a view whenever one of them moves.

    The view is an ordinary output, so its latest picture stays in the saved notebook.

    Parameters
    ----------
    view : callable
        Takes each control's value by name, and returns panels and captions.
    alt : str
        What the view shows, for a reader who cannot see it.
    **controls
        From `slider`, `choice`, `switch` and `upload`, or any ipywidgets control.
    """
    import ipywidgets

    def bundle(panels: Panels) -> dict[str, str]:
        return {"text/html": panels_html(panels, alt), "text/plain": alt}

    def current() -> Panels:
        return view(**{name: control.value for name, control in controls.items()})

    def redraw(_: object) -> None:
        try:
            panels = current()
        except Exception as error:  # in a callback it would go to a log that nobody reads
            panels = [f"{type(error).__name__}: {error}"]
        output.update(bundle(panels), raw=True)

    box = ipywidgets.HBox(list(controls.values()), layout={"flex_flow": "row wrap"})
    labels = ", ".join(control.description for control in controls.values())
    without_kernel = {"text/plain": f"Run this cell to get its controls: {labels}."}
    display(box._repr_mimebundle_() | without_kernel, raw=True)
    output = display(bundle(current()), raw=True, display_id=True)
    for control in controls.values():
        control.observe(redraw, "value")
