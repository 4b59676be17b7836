"""How nbval runs the chapters. This pytest plugin is named in pyproject.toml.

In solutions/ a failing check raises, and stable text must equal what is stored: what a cell
prints, its plain result, and the checks' verdicts. Timings and rounding errors are masked; a
cell whose text varies in other ways needs the tag ``nbval-ignore-output``. In notebooks/, which
store no output, every cell must run without a traceback.
"""

import re

import pytest
from nbformat import NotebookNode
from nbval.plugin import IPyNbCell

WIDGET = "application/vnd.jupyter.widget-view+json"
UNSTABLE = {
    r" *\d[\d,.]* ?(ns|µs|us|ms|s|seconds?|milliseconds?)\b": " <time>",
    r" *-?\b(\d(\.\d*)?e-(09|[1-9]\d+)|0(\.0*)?e\+00)\b": " <rounding error>",
    r"-(?=0\.0*(?!\d))": "",  # the sign of a zero
    r"0x[0-9a-fA-F]{6,}": "<address>",
}


def stable_text(outputs):
    texts = []
    for output in outputs:
        data = output.get("data", {})
        if output.get("name") == "stdout":
            texts.insert(0, output["text"])
        elif set(data) - {WIDGET} == {"text/plain"} or "mrf" in output.get("metadata", {}):
            texts.append(data["text/plain"] + "\n")
    text = "".join(texts)
    for pattern, mask in UNSTABLE.items():
        text = re.sub(pattern, mask, text)
    return [NotebookNode(output_type="stream", name="stdout", text=text)]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    if not isinstance(item, IPyNbCell):
        return (yield)
    compare = item.compare_outputs
    item.compare_outputs = lambda new, stored: compare(stable_text(new), stable_text(stored))
    item.output_timeout = 60
    earlier_kernel = item.parent.kernel
    with pytest.MonkeyPatch.context() as patch:  # A kernel that starts now inherits this.
        patch.delenv("MRF_STRICT", raising=False)
        if item.path.parent.name == "solutions":
            patch.setenv("MRF_STRICT", "1")
        yield
    if item.parent.kernel is not earlier_kernel:
        share_warning_filters(item.config, item.parent.kernel)


def share_warning_filters(config, kernel):
    """Give the kernel pytest's filters. IPython would override those in PYTHONWARNINGS."""
    for line in config.getini("filterwarnings"):
        action, message, category, module = line.split(":")
        call = f"filterwarnings({action!r}, {message!r}, {category}, {module!r})"
        reply = kernel.kc.execute_interactive(f"__import__('warnings').{call}", silent=True)
        assert reply["content"]["status"] == "ok", reply["content"]
