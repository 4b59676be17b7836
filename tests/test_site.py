"""The static site has every chapter with its pictures, and no answer."""

import re
import subprocess
import sys

import pytest
from answer_leaks import leaks

from mrflib.paths import ROOT

BUILD = [sys.executable, ROOT / "website" / "build_site.py"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    done = subprocess.run([*BUILD, folder], capture_output=True, text=True)
    assert done.returncode == 0 and "WARNING" not in done.stderr, done.stderr
    return folder


def test_every_chapter_and_guide_is_there_and_can_be_searched(site):
    index = (site / "searchindex.js").read_text("utf-8")
    for path in [*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("docs/*.md")]:
        page = (site / path.relative_to(ROOT)).with_suffix(".html").read_text("utf-8")
        assert path.stem in index
        assert path.suffix == ".md" or ("<img" in page and 'class="math' in page)
    assert "const film" in (site / "notebooks" / "02_gibbs_sampling.html").read_text("utf-8")
    assert "mrflib.sum_product" in (site / "api.html").read_text("utf-8")


def test_it_holds_no_answer(site):
    pages = [*site.rglob("*.html"), *site.rglob("*.ipynb"), *site.rglob("*.txt")]
    texts = {str(path): re.sub(r"<[^>]*>", "", path.read_text("utf-8")) for path in pages}
    assert not leaks(texts)
    assert not [name for name, text in texts.items() if "/notebooks/" in name and "Rubric" in text]


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    done = subprocess.run([*BUILD, tmp_path], capture_output=True, text=True)
    assert done.returncode == 1 and "holds other files" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]
