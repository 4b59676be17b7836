"""An instructor marks a written answer in formgrader, and the mark reaches the grades."""

import lab
import pytest
from classes import CHAPTER, FULL, Copy, feedback, grades, hand_in, mrf

pytestmark = [pytest.mark.slow, pytest.mark.browser]


def test_a_mark_and_a_comment_reach_the_grades_and_the_feedback(tmp_path):
    from playwright.sync_api import expect

    root, answer = (
        tmp_path / "class",
        "There are $20$ edges. <img src=x onerror='document.title=1'>",
    )
    mrf("class", "new", root, "-c", "1")
    handed_in = hand_in(tmp_path / "in", {"a": Copy().edit("ex-1-A", source=answer)})
    mrf("grade", root, CHAPTER, handed_in, "--no-sandbox")
    assert grades(root)["a"]["status"] == "pending"

    with (
        lab.server(["-m", "jupyterlab"], tmp_path / "jupyter", root) as url,
        lab.chromium() as page,
    ):
        page.goto(url("lab"))  # which sets the cookie that formgrader needs
        page.goto(url(f"formgrader/gradebook/{CHAPTER}/{CHAPTER}"))
        page.goto(page.get_by_role("link", name="Submission #1").evaluate("link => link.href"))
        expect(page.get_by_text("edges. < img")).to_contain_text("onerror")
        for field, text in [("#ex-1-A", "2.5"), ("#ex-1-A-comment", "Count the cliques.")]:
            with page.expect_response(lambda response: response.request.method == "PUT"):
                page.locator(field).fill(text)
                page.locator(field).blur()
        page.screenshot(path=tmp_path / "marking.png")
        assert page.title() != "1"

    mrf("grade", root, CHAPTER, "--no-sandbox")
    assert (grades(root)["a"]["score"], grades(root)["a"]["status"]) == (str(FULL + 2.5), "graded")
    assert "Count the cliques." in feedback(root, "a")
