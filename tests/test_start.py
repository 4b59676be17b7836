"""`mrf start`: a learner's own copies, and JupyterLab on top of them."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest
import websocket
from click.testing import CliRunner

from mrflib.cli import main

CLONE = Path(__file__).resolve().parents[1]
CHAPTERS = sorted((CLONE / "notebooks").glob("*.ipynb"))


def start(*arguments):
    return CliRunner().invoke(main, ["start", *map(str, arguments), "--no-lab"])


def test_it_copies_the_student_notebooks_and_points_to_the_solutions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = start()
    assert result.exit_code == 0
    copies = {path.name: path.read_bytes() for path in (tmp_path / "my-course").iterdir()}
    assert copies == {path.name: path.read_bytes() for path in CHAPTERS}
    assert str(CLONE / "solutions") in result.output


def test_work_is_kept_and_a_deleted_chapter_comes_back(tmp_path):
    folder = tmp_path / "année 1" / "my notes"
    start(folder)
    worked, deleted = (folder / path.name for path in CHAPTERS[:2])
    worked.write_text("my work")
    deleted.unlink()
    assert f"1 new, {len(CHAPTERS) - 1} left as they were" in start(folder).output
    assert worked.read_text() == "my work"
    assert deleted.read_bytes() == CHAPTERS[1].read_bytes()


@pytest.mark.parametrize(
    ("name", "cause"),
    [("notebooks", "belongs to the course"), ("solutions", "belongs to"), ("LICENSE", "is a file")],
)
def test_an_unsuitable_folder_is_refused(name, cause):
    result = start(CLONE / name)
    assert result.exit_code == 1
    assert cause in result.output


def running_server(lab, runtime):
    """Wait until the server has said where it listens."""
    for _ in range(1200):
        assert lab.poll() is None
        if any(runtime.glob("jpserver-*-open.html")):  # written after the JSON file
            return json.loads(next(runtime.glob("jpserver-*.json")).read_bytes())
        time.sleep(0.1)
    raise TimeoutError("JupyterLab did not start")


def test_jupyterlab_opens_the_first_chapter_and_takes_a_large_photo(tmp_path):
    folder, settings = tmp_path / "mes cours d'été", tmp_path / "jupyter"
    settings.mkdir()
    quiet = {"LabApp": {"open_browser": False}, "ServerApp": {"open_browser": False}}
    (settings / "jupyter_server_config.json").write_text(json.dumps(quiet))
    places = {f"JUPYTER_{kind}_DIR": str(settings) for kind in ("CONFIG", "DATA", "RUNTIME")}
    command = [sys.executable, "-c", "from mrflib.cli import main; main()", "start", folder]
    lab = subprocess.Popen(command, env=os.environ | places, cwd=tmp_path)
    try:
        server = running_server(lab, settings)
        url, token = server["url"], f"?token={server['token']}"
        get = build_opener(ProxyHandler({})).open
        assert server["token"] and server["hostname"] == "localhost"
        assert f"/lab/tree/{CHAPTERS[0].name}" in get(url + token).url
        listing = json.load(get(f"{url}api/contents{token}"))["content"]
        assert sorted(file["name"] for file in listing) == [path.name for path in CHAPTERS]

        kernel = json.load(get(f"{url}api/kernels{token}", data=b"{}"))["id"]
        channels = f"ws{url[4:]}api/kernels/{kernel}/channels{token}"
        socket = websocket.create_connection(channels, timeout=120, http_no_proxy=["localhost"])
        header = {"msg_id": "photo", "msg_type": "kernel_info_request", "version": "5.3"}
        message = {"channel": "shell", "header": header, "parent_header": {}, "content": {}}
        socket.send(json.dumps(message | {"metadata": {"photo": "x" * 15_000_000}}))
        while json.loads(socket.recv())["parent_header"].get("msg_id") != "photo":
            pass  # Had the message been too large, the socket would be closed.
        socket.close()
    finally:
        lab.terminate()
        lab.wait(60)
