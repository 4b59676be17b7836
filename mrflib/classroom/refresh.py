"""Running a chapter of the solutions and storing its outputs."""

import os
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

_WIDGET = "application/vnd.jupyter.widget-view+json"


def refresh(path: Path) -> None:
    """Run a notebook, in which every check must pass, and save it with its outputs.

    Widget state is left out, since it can stop GitHub from rendering the notebook, and so is
    whatever differs from one machine to the next.
    """
    notebook = nbformat.read(path, as_version=4)
    client = NotebookClient(
        notebook, timeout=600, record_timing=False, store_widget_state=False, coalesce_streams=True
    )
    with tempfile.TemporaryDirectory() as folder:
        try:
            client.execute(cwd=folder, env=os.environ | {"MRF_STRICT": "1"})
        except CellExecutionError as error:
            raise ValueError(f"{path.name} is unchanged, because a cell failed.\n{error}") from None
    notebook.metadata.language_info = {"name": "python", "pygments_lexer": "ipython3"}
    for cell in notebook.cells:
        if cell.cell_type == "code":  # a progress bar leaves an empty output
            cell.outputs = [output for output in cell.outputs if output.get("data") != {}]
        for output in cell.get("outputs", []):
            output.get("data", {}).pop(_WIDGET, None)
            if output.get("name") == "stderr":
                raise ValueError(f"{path.name} is unchanged: cell {cell.id} warns.\n{output.text}")
    nbformat.write(notebook, path)
