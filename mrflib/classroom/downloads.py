"""Sort a Canvas, Moodle, Blackboard or Brightspace download, or a plain folder, by student."""

import hashlib
import os
import re
import shutil
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from . import archives
from .archives import Entry

MAX_DOWNLOAD_BYTES = 10_000_000_000
MAX_STUDENT_BYTES = 500_000_000  # what one student's own zip files may unpack to, in all
MAX_STUDENT_FILES = 5_000
MAX_ZIP_DEPTH = 3

# How each system names a file or folder at the top of its download. The loosest comes last.
NAMING = {
    "moodle": re.compile(
        r"(?P<name>.*)_(?P<id>\d+)_assignsubmission_(?:file|onlinetext|[a-z]+)_?(?P<file>.*)"
    ),
    "blackboard": re.compile(
        r"(?P<id>.+?)_attempt_(?P<when>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|(?P<receipt>\.txt))"
    ),
    "brightspace": re.compile(
        r"(?P<id>\d+)-\d+ - (?P<name>.+?) ?- (?P<when>[^-]*\d{4}[^-]*?)(?: - (?P<file>.+))?"
    ),
    "canvas": re.compile(
        r"(?P<name>.*?)_(?:(?P<late>LATE|late)_)?(?P<id>\d+)_"
        r"(?:(?P<when>\d+)_|(?=(?:text|link)\.html$))(?P<file>.+)"
    ),
}
_MONTH = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905


class Submission(NamedTuple):
    """What one student handed in."""

    student: str
    """Unique, the same in every download, and safe as a folder name and an nbgrader id."""
    name: str
    """As the download spells it."""
    lms: str
    """``canvas``, ``moodle``, ``blackboard``, ``brightspace`` or ``folder``."""
    lms_id: str
    """The user id, participant number, username or folder name."""
    late: bool
    """Only Canvas says so in a download."""
    files: tuple[Path, ...]
    """Copies of every file of the attempt that counts, with zip files opened."""
    problem: str = ""
    """Why something could not be read. ``files`` still holds the rest."""
    notes: tuple[str, ...] = ()
    """Which earlier attempts were set aside, and the like."""


class _Upload(NamedTuple):
    """An entry of the download, what its name says, and its path as the student named it."""

    lms: str
    lms_id: str
    name: str
    entry: Entry
    when: str = ""
    late: bool = False


def unpack(source: Path, into: Path) -> list[Submission]:
    """Copy each student's files to ``into/<student>/``, replacing what that folder held.

    Parameters
    ----------
    source
        A zip file or folder from one of the four systems, or one with a subfolder for each
        student. A file or folder that follows no system's naming is a submission of its own.
    into
        A scratch folder, apart from ``source``.

    Returns
    -------
    list of Submission
        Sorted by ``student``.

    Raises
    ------
    ValueError
        If ``source`` is missing, empty or past the limits, or is an archive with a link or a
        path that escapes. The same fault in a student's own zip is that student's ``problem``.
    """
    source, into = Path(source).resolve(), Path(into).resolve()
    if into.is_relative_to(source):
        raise ValueError(f"the submissions, {source}, must not contain the work folder {into}")
    with archives.entries(source, MAX_DOWNLOAD_BYTES) as listed:
        uploads = _identify(_unwrap(listed, zipped=source.is_file()))
        if not uploads:
            raise ValueError(f"{source.name} holds no submissions")
        owners = defaultdict(list)
        for upload in uploads:
            owners[upload.lms, upload.lms_id].append(upload)
        folders = {owner: into / student for owner, student in _student_ids(owners).items()}
        if any(map(source.is_relative_to, folders.values())):
            raise ValueError(f"the submissions, {source}, must not be in the work folder {into}")
        submissions = [_collect(owners[owner], folder) for owner, folder in folders.items()]
    return sorted(submissions, key=lambda submission: submission.student)


def _recognise(entry: Entry) -> _Upload | None:
    """Read the first part of an entry's path as one of the systems' names."""
    top, *below = entry.parts
    is_folder = bool(below) or entry.open is None
    for lms, pattern in NAMING.items():
        match = pattern.fullmatch(top)
        if match and not (is_folder and lms == "canvas"):
            field = defaultdict(str, match.groupdict(""))
            own = (field["file"], *below) if field["file"] else tuple(below)
            named = entry._replace(parts=own)
            return _Upload(
                lms, field["id"], field["name"], named, field["when"], bool(field["late"])
            )
    return None


def _unwrap(listed: list[Entry], zipped: bool) -> list[Entry]:
    """Step into a lone top folder, unless it is the folder of the only student."""
    while len({entry.parts[0] for entry in listed}) == 1 and not _recognise(listed[0]):
        inner = [entry._replace(parts=entry.parts[1:]) for entry in listed if entry.parts[1:]]
        work = [e.parts for e in inner if e.parts[-1].lower().endswith((".ipynb", ".zip"))]
        subfolders = {parts[0] for parts in work if len(parts) > 1}
        only_subfolders = bool(work) and all(len(parts) > 1 for parts in work)
        if not (any(map(_recognise, inner)) or len(subfolders) > 1 or zipped and only_subfolders):
            break
        listed = inner
    return listed


def _identify(listed: list[Entry]) -> list[_Upload]:
    """Give every entry an owner."""
    recognised = [_recognise(entry) for entry in listed]
    systems = {upload.lms for upload in recognised if upload}
    uploads = []
    for entry, upload in zip(listed, recognised):
        top, *below = entry.parts
        if upload:
            uploads.append(upload)
        elif below or entry.open is None:
            uploads.append(_Upload("folder", top, top, entry._replace(parts=tuple(below))))
        elif not (top == "index.html" and "brightspace" in systems):  # its table of contents
            stem = PurePosixPath(top).stem
            uploads.append(_Upload("folder", stem, stem, entry))
    others = [upload for upload in uploads if upload.lms != "blackboard"]
    return others + _with_usernames([upload for upload in uploads if upload.lms == "blackboard"])


def _with_usernames(uploads: list[_Upload]) -> list[_Upload]:
    """Split Blackboard's "<assignment>_<username>", in which both may hold underscores.

    The receipt beside each attempt starts "Name: Full Name (username)". Without receipts,
    the assignment is taken to be what all the names start with.
    """
    known = {}
    for upload in uploads:
        if not upload.entry.parts and upload.entry.open:
            try:
                with upload.entry.open() as receipt:
                    line = receipt.readline(1000).decode(errors="replace").strip()
            except archives.UNREADABLE:
                continue
            match = re.fullmatch(r"[^:]*:\s*(.*?)\s*\(([^()]+)\)", line)
            if match and upload.lms_id.endswith(f"_{match[2]}"):
                known[upload.lms_id] = match[2], match[1]
    starts = [both.removesuffix(username) for both, (username, _) in known.items()]
    shared = os.path.commonprefix(starts or [upload.lms_id for upload in uploads])
    assignment = shared[: shared.rfind("_") + 1]
    named = []
    for upload in uploads:
        guess = upload.lms_id.removeprefix(assignment)
        username, name = known.get(upload.lms_id, (guess, guess))
        named.append(upload._replace(lms_id=username, name=name))
    return named


def _student_ids(owners: Iterable[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """An id for each (system, id in that system). Names stay out of it, as they can change."""
    wanted = {
        (lms, lms_id): lms_id if lms in ("folder", "blackboard") else f"{lms}_{lms_id}"
        for lms, lms_id in owners
    }
    uses = Counter(text.lower() for text in wanted.values())  # some disks ignore letter case
    ids = {}
    for owner, text in wanted.items():
        letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
        safe = re.sub(r"[^\w.-]+", "_", letters)[:60].strip("._-")
        if safe != text or archives.portable_name(safe) != safe or uses[text.lower()] > 1:
            digest = hashlib.sha256(ascii(owner).encode()).hexdigest()[:8]
            safe = f"{safe.replace('.', '_') or 'student'}-{digest}"
        ids[owner] = safe
    return ids


def _brightspace_time(text: str) -> tuple[int, ...] | None:
    """Make "Mar 29, 2018 1205 PM" or "29 March 2018 1205" sortable; None for other languages."""
    text = text.lower()
    month = [number for number, name in enumerate(_MONTH) if name in text]
    match = re.fullmatch(r"\D*(\d\d?)\D+(\d{4})\D+(\d\d?)[:_]?(\d\d)\s*(?:([ap])\.?m\.?)?", text)
    if not (month and match):
        return None
    day, year, hour, minute = map(int, match.groups()[:4])
    if match[5]:
        hour = hour % 12 + 12 * (match[5] == "p")
    return year, month[0], day, hour, minute


def _latest(uploads: list[_Upload]) -> list[_Upload]:
    """One student's uploads without those that a later attempt replaces."""
    if uploads[0].lms == "canvas":
        # Canvas adds -1, -2, ... to a name handed in before, and numbers files as they come.
        names = {upload.entry.parts[0] for upload in uploads}
        newest = {}
        for upload in sorted(uploads, key=lambda upload: int(upload.when or 0)):
            name = upload.entry.parts[0]
            first = re.sub(r"-\d+(?=\.\w+$)", "", name)
            is_chapter = re.fullmatch(r"\d\d_\w+\.ipynb", first)
            newest[first if first in names or is_chapter else name] = upload
        return list(newest.values())
    if uploads[0].lms == "brightspace":
        times = {upload.when: _brightspace_time(upload.when) for upload in uploads}
        if None in times.values():
            return uploads
        last = max(filter(None, times.values()))
        return [upload for upload in uploads if times[upload.when] == last]
    last_attempt = max(upload.when for upload in uploads)
    return [upload for upload in uploads if upload.when == last_attempt]


def _collect(uploads: list[_Upload], folder: Path) -> Submission:
    """Copy the attempt that counts."""
    counted = _latest(uploads)
    notes = [
        f"{'/'.join(upload.entry.parts)} was set aside: a later attempt replaces it"
        for upload in uploads
        if len(counted) < len(uploads) and _is_work(upload.entry) and upload not in counted
    ]
    last = counted[-1]
    if last.lms == "brightspace" and len({upload.when for upload in counted}) > 1:
        notes.append("the dates of the attempts could not be read, so all their files were kept")
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(parents=True)
    files, problems = copy_all([upload.entry for upload in counted], folder)
    files, zip_problems = _open_zips(files)
    problem = "; ".join(problems + zip_problems) or ("" if files else "no file was handed in")
    late = any(upload.late for upload in counted)
    return Submission(
        folder.name, last.name, last.lms, last.lms_id, late, tuple(files), problem, tuple(notes)
    )


def _is_work(entry: Entry) -> bool:
    """False for folders and for Blackboard's receipts, which have no name of their own."""
    return bool(entry.parts) and entry.open is not None


def copy_all(listed: list[Entry], folder: Path) -> tuple[list[Path], list[str]]:
    """Return the copies of the entries, and why any could not be made."""
    files, problems = [], []
    for entry in filter(_is_work, listed):
        try:
            files.append(archives.copy(entry, folder))
        except archives.UNREADABLE as error:
            cause = "it needs a password" if "password" in str(error) else error
            problems.append(f"{'/'.join(entry.parts)} could not be read: {cause}")
    return files, problems


def _open_zips(files: list[Path]) -> tuple[list[Path], list[str]]:
    """Replace each zip file by what it holds. One that is refused stays as it is."""
    kept, problems = [], []
    room, count = MAX_STUDENT_BYTES, 0
    queue = [(path, 1) for path in files]
    for path, depth in queue:
        if path.suffix.lower() in (".rar", ".7z", ".tar", ".gz", ".tgz"):
            problems.append(f"{path.name} was not opened: only zip archives are")
        if path.suffix.lower() != ".zip":
            kept.append(path)
            continue
        try:
            if depth > MAX_ZIP_DEPTH:
                raise ValueError(f"{path.name} is past the limit of {MAX_ZIP_DEPTH} nested zips")
            with archives.entries(path, room) as listed:
                if count + len(listed) > MAX_STUDENT_FILES:
                    raise ValueError(
                        f"{path.name} is past the limit of {MAX_STUDENT_FILES:,} files"
                    )
                room -= sum(entry.size for entry in listed)
                count += len(listed)
                inside, unread = copy_all(listed, archives.free_path(path.with_suffix("")))
        except ValueError as error:
            kept.append(path)
            problems.append(str(error))
        else:
            queue += [(file, depth + 1) for file in inside]
            problems += unread if inside or unread else [f"{path.name} is empty"]
    return kept, problems
