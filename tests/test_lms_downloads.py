"""Downloads from the four systems are sorted by student, and bad archives are refused."""

import io
import re
import stat
import zipfile

import pytest

from mrflib.classroom import archives, downloads
from mrflib.classroom.downloads import unpack

NB = "02_gibbs_sampling.ipynb"
DOWNLOADS = {
    "canvas": {
        f"student007_101_9001_{NB}": "a",
        f"student007_LATE_102_9002_{NB}": "b",
    },
    "moodle": {
        f"Student 007_101_assignsubmission_file/{NB}": "a",
        f"Student 007_102_assignsubmission_file_{NB}": "b",
    },
    "blackboard": {
        f"HW_2_s_101_attempt_2026-03-29-12-05-00_{NB}": "a",
        "HW_2_s_101_attempt_2026-03-29-12-05-00.txt": "Name: Student 007 (s_101)\r\n",
        f"HW_2_s_102_attempt_2026-03-29-12-06-00_{NB}": "b",
        "HW_2_s_102_attempt_2026-03-29-12-06-00.txt": "Name: Student 007 (s_102)\r\n",
    },
    "brightspace": {
        f"101-80551 - Student 007 - Mar 29, 2026 1205 PM - {NB}": "a",
        f"102-80551 - Student 007 - Mar 29, 2026 905 AM/{NB}": "b",
        "index.html": "contents",
    },
    "folder": {f"101/{NB}": "a", f"102/{NB}": "b"},
}
LITTER = {".DS_Store": "", f"__MACOSX/._{NB}": "", "Thumbs.db": ""}


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def link():
    member = zipfile.ZipInfo("a/link")
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


@pytest.fixture
def unpacked(tmp_path):
    def run(files):
        (tmp_path / "download.zip").write_bytes(zipped(files))
        return unpack(tmp_path / "download.zip", tmp_path / "out")

    return run


def contents(submission):
    return sorted(path.read_text() for path in submission.files)


@pytest.mark.parametrize("as_folder", [False, True])
@pytest.mark.parametrize("wrapper", ["", "Homework 2/"])
@pytest.mark.parametrize("lms", DOWNLOADS)
def test_namesakes_stay_apart_in_every_layout(tmp_path, lms, wrapper, as_folder):
    files = {wrapper + name: text for name, text in DOWNLOADS[lms].items()} | LITTER
    source = tmp_path / "download"
    if as_folder:
        zipfile.ZipFile(io.BytesIO(zipped(files))).extractall(source)
    else:
        source.write_bytes(zipped(files))
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    first, second = unpack(source, tmp_path / "out")
    prefix = "s_" if lms == "blackboard" else ""
    assert (first.lms_id, second.lms_id) == (f"{prefix}101", f"{prefix}102")
    assert first.lms == second.lms == lms
    assert first.name == {"canvas": "student007", "folder": "101"}.get(lms, "Student 007")
    assert (contents(first), contents(second)) == (["a"], ["b"])
    assert first.files == (tmp_path / "out" / first.student / NB,)
    assert (first.late, second.late) == (False, lms == "canvas")
    assert not (first.problem or first.notes)
    assert all(path.read_bytes() == data for path, data in before.items())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (f"s_1_999_{NB}", "s_LATE_1_1000_02_gibbs_sampling-1.ipynb"),
        ("s_1_5_02_gibbs_sampling-1.ipynb", "s_1_6_02_gibbs_sampling-2.ipynb"),
        ("HW_s_attempt_2026-03-29-23-00-00_a.ipynb", "HW_s_attempt_2026-03-30-01-00-00_b.ipynb"),
        ("1-2 - S - Mar 29, 2026 1205 PM - a", "1-2 - S - Mar 29, 2026 105 PM - a"),
        ("1-2 - S - Mar 29, 2026 1205 AM/a", "1-2 - S - Mar 29, 2026 105 AM/a"),
        ("1-2 - S - 29 March 2026 2305 - a", "1-2 - S - 1 April 2026 0900 - a"),
    ],
)
def test_the_latest_attempt_counts_and_the_earlier_is_reported(unpacked, old, new):
    (submission,) = unpacked({new: "new", old: "old"})
    assert contents(submission) == ["new"]
    assert "set aside" in submission.notes[0]


def test_files_that_may_not_be_attempts_are_all_kept(unpacked):
    (canvas,) = unpacked({"s_1_5_part-1.ipynb": "a", "s_1_6_part-2.ipynb": "b"})
    assert contents(canvas) == ["a", "b"]
    (french,) = unpacked({"1-2 - S - 2 août 2026 1205/a": "a", "1-2 - S - 3 août 2026 905/a": "b"})
    assert contents(french) == ["a", "b"]
    assert "dates" in french.notes[0]


def test_ids_are_safe_unique_and_independent_of_the_rest_of_the_class(unpacked):
    names = ["Élève 1", "Eleve 1", "Eleve_1", "学生", "生徒", "a+b[1]*", "nul", "x" * 250, "-rf"]
    ids = {s.name: s.student for s in unpacked({f"{name}/{NB}": "" for name in names})}
    assert len(set(ids.values())) == len(names)
    assert all(re.fullmatch(r"[A-Za-z0-9][\w.-]{0,70}", id_, re.ASCII) for id_ in ids.values())
    assert ids["nul"] != "nul"
    for name in names:
        assert unpacked({f"{name}/{NB}": ""})[0].student == ids[name]
    assert len({s.student.lower() for s in unpacked({"ab/x": "", "AB/x": ""})}) == 2
    assert unpacked({"old_1_2_x": ""})[0].student == unpacked({"new_1_3_x": ""})[0].student


def test_strays_and_empty_folders_are_reported(unpacked):
    found = unpacked(DOWNLOADS["canvas"] | {"by mail.ipynb": "c", "absent/": ""})
    by_name = {submission.name: submission for submission in found}
    assert contents(by_name["by mail"]) == ["c"]
    assert by_name["absent"].problem == "no file was handed in"


def test_nested_zips_are_opened_and_clashing_names_kept(unpacked):
    inner = zipped({"w\\a?": "1", "w/a*": "2", "more.ZIP": zipped({NB: "3"})} | LITTER)
    (submission,) = unpacked({"s_1_2_work.zip": inner, "s_1_3_work": "4"})
    assert contents(submission) == ["1", "2", "3", "4"]


def test_a_second_download_leaves_nothing_of_the_first(unpacked):
    (first,) = unpacked({"s_1_2_a": ""})
    unpacked({"s_1_3_b": ""})
    assert not first.files[0].exists()


BAD = [
    ({"../x": ""}, "escapes"),
    ({"a\\..\\..\\x": ""}, "escapes"),
    ({"/x": ""}, "escapes"),
    ({"C:\\x": ""}, "escapes"),
    ({link(): "target"}, "link"),
    ({"a/big": bytes(2_000_000)}, "limit of 1 MB"),
    ({f"a/{number}": "" for number in range(51)}, "limit of 50 files"),
]


@pytest.fixture
def low_limits(monkeypatch):
    monkeypatch.setattr(downloads, "MAX_DOWNLOAD_BYTES", 1_000_000)
    monkeypatch.setattr(downloads, "MAX_STUDENT_BYTES", 1_000_000)
    monkeypatch.setattr(archives, "MAX_FILES", 50)


@pytest.mark.parametrize(("files", "cause"), [*BAD, (LITTER, "no submissions")])
def test_a_bad_download_is_refused_before_anything_is_written(
    unpacked, tmp_path, low_limits, files, cause
):
    with pytest.raises(ValueError, match=cause):
        unpacked(files)
    assert [path.name for path in tmp_path.iterdir()] == ["download.zip"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [(zipped(files), cause) for files, cause in BAD]
    + [
        (zipped({NB: "a"})[:40], "not a readable zip"),
        (zipped({NB: "a" * 99}).replace(b"KL", b"XX", 1), "could not be read"),
        (zipped({"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({})})})}), "nested"),
    ],
    ids=lambda value: value if isinstance(value, str) else "zip",
)
def test_a_bad_inner_zip_is_one_students_problem(unpacked, low_limits, data, cause):
    bad, good = unpacked({"s_1_2_work.zip": data, f"s_3_4_{NB}": "a"})
    assert cause in bad.problem
    assert (good.problem, contents(good)) == ("", ["a"])


def test_links_in_a_folder_are_not_followed(tmp_path):
    (tmp_path / "in" / "s1").mkdir(parents=True)
    (tmp_path / "private").write_text("private")
    try:
        (tmp_path / "in" / "s1" / NB).symlink_to(tmp_path / "private")
    except OSError:
        pytest.skip("this account may not make links")
    (submission,) = unpack(tmp_path / "in", tmp_path / "out")
    assert submission.files == ()
    assert "link" in submission.problem


def test_the_originals_cannot_be_the_work_folder(tmp_path):
    (tmp_path / "s1" / "s1").mkdir(parents=True)
    (tmp_path / "s1" / "s1" / NB).write_text("a")
    for into in (tmp_path, tmp_path / "s1", tmp_path / "s1" / "out"):
        with pytest.raises(ValueError, match="work folder"):
            unpack(tmp_path / "s1", into)
    assert (tmp_path / "s1" / "s1" / NB).read_text() == "a"
