"""A JupyterLab on this machine, and a page of Chromium that shows it."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager

PATIENCE_MS = 120_000


@contextmanager
def server(arguments, scratch, cwd=None):
    """Run ``python ARGUMENTS`` with settings of its own. Give a function from paths to URLs."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    settings = {
        "ServerApp": {"ip": "127.0.0.1", "port": port, "open_browser": False, "allow_root": True},
        "IdentityProvider": {"token": "test"},
        "LabApp": {
            "expose_app_in_browser": True,
            "open_browser": False,
            "news_url": None,
            "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
            "extension_manager": "readonly",
        },
    }
    scratch.mkdir()
    (scratch / "jupyter_server_config.json").write_text(json.dumps(settings))
    folders = dict.fromkeys(["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR"], str(scratch))
    url = lambda path: f"http://127.0.0.1:{port}/{path}?token=test"
    with (scratch / "log").open("w") as log:
        process = subprocess.Popen(
            [sys.executable, *arguments], cwd=cwd, env=os.environ | folders, stdout=log, stderr=log
        )
        try:
            while not _answers(url("api/status")):
                assert process.poll() is None, (scratch / "log").read_text()
                time.sleep(0.3)
            yield url
        finally:
            process.terminate()
            process.wait()


def _answers(url):
    try:
        return urllib.request.urlopen(url).status == 200
    except OSError:
        return False


@contextmanager
def chromium():
    from playwright.sync_api import expect, sync_playwright

    program = shutil.which("chromium") or shutil.which("google-chrome")
    assert program, "these tests need chromium on the PATH"
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        page = browser.new_context(viewport={"width": 1300, "height": 1000}).new_page()
        page.set_default_timeout(PATIENCE_MS)
        yield page


class Notebook:
    """The notebook that is open in a page."""

    def __init__(self, page):
        self.page = page
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status"
            " == 'idle'"
        )

    def command(self, name, **arguments):
        script = "async ([name, args]) => { await jupyterapp.commands.execute(name, args) }"
        self.page.evaluate(script, [name, arguments])

    def cell(self, cell_id):
        """Scroll to a cell, select it, and return its element."""
        self.page.evaluate(
            """async id => {
                const notebook = jupyterapp.shell.currentWidget.content;
                const k = notebook.widgets.findIndex(cell => cell.model.id == id);
                notebook.deselectAll();
                notebook.activeCellIndex = k;
                notebook.widgets[k].node.dataset.cell = id;
                await notebook.scrollToItem(k, "start");
            }""",
            cell_id,
        )
        return self.page.locator(f'[data-cell="{cell_id}"]')

    def run(self, cell_id):
        cell = self.cell(cell_id)
        self.command("notebook:run-cell")
        return cell.locator(".jp-OutputArea")

    def replace_last_line(self, cell_id, code):
        self.cell(cell_id).locator(".cm-line").last.click()
        for key in ("End", "Shift+Home"):
            self.page.keyboard.press(key)
        self.page.keyboard.insert_text(code)
        self.run(cell_id)

    def outputs(self):
        cells = self.page.evaluate("jupyterapp.shell.currentWidget.model.toJSON().cells")
        return [output for cell in cells for output in cell.get("outputs", [])]
