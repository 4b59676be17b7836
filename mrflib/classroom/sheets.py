"""Read the grade sheet of Canvas, Moodle, Blackboard or Brightspace, and find its columns."""

import json
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

MAX_SHEET_BYTES = 20_000_000
_HEADER_WITHIN = 30  # rows
_NAMES = ("student", "full name", "first name", "last name", "firstname", "lastname")
_IDS = (
    *("id", "sis user id", "sis login id", "username", "student id", "orgdefinedid"),
    *("id number", "email", "email address"),
)
_CANVAS_COLUMN = re.compile(r".+\(\d+\)", re.DOTALL)
_BLACKBOARD_COLUMN = re.compile(r".*\[[^]:]*: ?(\d[\d.,]*) ?([^]]*)\] ?(\|\d+)?")
_BRIGHTSPACE_COLUMN = re.compile(r".* points grade(?: ?<.*?(?:maxpoints: ?([\d.,]+).*)?>)?")
_PARTICIPANT = re.compile(r"(\D+?) ?(\d+)")


class Layout(NamedTuple):
    """Which rows and columns of a sheet hold what."""

    lms: str
    header: int
    students: list[int]
    """The rows that are students."""
    key: int | None
    """The column with the id that the system's download also has. Brightspace has none."""
    maxima: dict[int, str]
    """The columns that take points, each with its maximum as written ("" if not given)."""


class Sheet(NamedTuple):
    """A table that can be written back byte for byte."""

    raw: list[list[str]]
    """Each row's cells as in the file, quotes included, followed by its line end."""
    cells: list[list[str]]
    """The cells' text, with all rows of one length."""
    separator: str
    encoding: str
    layout: Layout

    def columns(self, titles: tuple[str, ...]) -> list[int]:
        header = self.cells[self.layout.header]
        return [column for column, title in enumerate(header) if plain(title) in titles]

    @property
    def name_columns(self) -> list[int]:
        translated_moodle = [1] if self.layout.lms == "moodle" else []
        return self.columns(_NAMES) or translated_moodle

    def name(self, row: int) -> str:
        return " ".join(self.cells[row][column] for column in self.name_columns).strip()

    def key(self, row: int) -> str:
        """The student's id as the download gives it, or ""."""
        text = "" if self.layout.key is None else plain_id(self.cells[row][self.layout.key])
        return re.sub(r"\D", "", text) if self.layout.lms == "moodle" else text

    def ids(self, row: int) -> list[str]:
        """Everything that the sheet knows the student by, names aside."""
        found = [self.key(row), *(plain_id(self.cells[row][c]) for c in self.columns(_IDS))]
        return [text for text in dict.fromkeys(found) if text]

    def encode(self, changes: dict[tuple[int, int], str]) -> bytes:
        """The file, with new text in the cells at the given (row, column)."""
        rows = [list(row) for row in self.raw]
        for (row, column), text in changes.items():
            cells = rows[row]
            cells[-1:-1] = [""] * (column + 2 - len(cells))
            if cells[column].lstrip().startswith('"') or self.separator in text:
                text = '"' + text.replace('"', '""') + '"'
            cells[column] = text
        lines = (self.separator.join(row[:-1]) + row[-1] for row in rows)
        return "".join(lines).encode(self.encoding, "surrogateescape")


def plain(text: str) -> str:
    """``text`` without differences of letter case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def plain_id(text: str) -> str:
    """An id without Brightspace's leading # or a spreadsheet's trailing .0."""
    return re.sub(r"^(\d+)\.0+$", r"\1", plain(text).removeprefix("#"))


def number(text: str) -> float | None:
    """Read "12.5" or "12,5". None for all else, and for "1,250", which can be read two ways."""
    text = plain(text)
    is_number = re.fullmatch(r"-?\d+([.,]\d+)?(e[+-]?\d\d?)?", text)
    if not is_number or re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        return None
    return float(text.replace(",", "."))


def read_sheet(path: Path) -> Sheet:
    """Read a comma-, semicolon- or tab-separated sheet, or say why it is none of the four."""
    if path.stat().st_size > MAX_SHEET_BYTES:
        raise ValueError(f"{path.name} is past the limit of {MAX_SHEET_BYTES / 1e6:.0f} MB")
    data = path.read_bytes()
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise ValueError(f"{path.name} is a workbook or zip file: expected a grade sheet in CSV")
    encoding = json.detect_encoding(data)  # by the byte-order mark: Blackboard writes UTF-16
    text = data.decode(encoding, "surrogateescape")
    for separator in ",;\t":
        raw = _split(text, separator)
        cells = [[_unquote(cell) for cell in row[:-1]] for row in raw]
        width = max(map(len, cells))
        if width * len(cells) > MAX_SHEET_BYTES:
            continue
        cells = [row + [""] * (width - len(row)) for row in cells]
        if layout := _find_layout(cells):
            if not layout.students:
                raise ValueError(f"{path.name} has a header but no students")
            _refuse_shifted_rows(raw, layout)
            return Sheet(raw, cells, separator, encoding, layout)
    raise ValueError(
        f"{path.name} {'has no header that I know' if text.strip() else 'is empty'}. Expected "
        "Canvas's gradebook (columns Student and ID), Moodle's grading worksheet (Identifier "
        "and Grade), Blackboard's Grade Center (Username and [Total Pts: ...]) or Brightspace's "
        "export (OrgDefinedId or Username, and ... Points Grade)"
    )


def _refuse_shifted_rows(raw: list[list[str]], layout: Layout) -> None:
    """An unquoted separator moves a row's later cells, so a score would land in another column."""
    usual = max(len(raw[layout.header]), min(len(raw[row]) for row in layout.students))
    for row in layout.students:
        if len(raw[row]) > usual:
            raise ValueError(
                f"row {row + 1} has {len(raw[row]) - 1} cells, and the header {usual - 1}: put "
                "quotes around any cell that holds a separator, or download the sheet again"
            )


def _split(text: str, separator: str) -> list[list[str]]:
    """Cut CSV into rows and cells. The csv module would not keep the quotes and line ends."""
    cell = rf'((?: *"(?:[^"]|"")*+")?[^{separator}\r\n]*)({separator}|\r\n?|\n|\Z)'
    rows: list[list[str]] = [[]]
    for content, end in re.findall(cell, text):
        rows[-1].append(content)
        if end != separator:
            rows[-1].append(end)
            rows.append([])
    return rows[:-1]


def _unquote(cell: str) -> str:
    cell = cell.strip()
    return cell[1:-1].replace('""', '"').strip() if cell[:1] == cell[-1:] == '"' else cell


def _find_layout(cells: list[list[str]]) -> Layout | None:
    for recognise in (_canvas, _brightspace, _blackboard, _moodle, _translated_moodle):
        for header, row in enumerate(cells[:_HEADER_WITHIN]):
            if layout := recognise(cells, header, [plain(title) for title in row]):
                return layout
    return None


def _rows_with(cells: list[list[str]], header: int, columns: list[int]) -> list[int]:
    return [row for row in range(header + 1, len(cells)) if any(cells[row][c] for c in columns)]


def _canvas(cells: list[list[str]], header: int, titles: list[str]) -> Layout | None:
    if "id" not in titles or not {"student", "lastname", "sis login id"} & set(titles):
        return None
    key = titles.index("id")
    below = (row for row in cells[header:] if "points possible" in map(plain, row))
    possible = next(below, [""] * len(titles))
    maxima = {
        column: possible[column]
        for column, title in enumerate(titles)
        if _CANVAS_COLUMN.fullmatch(title) and plain(possible[column]) != "(read only)"
    }
    students = [row for row in _rows_with(cells, header, [key]) if cells[row] is not possible]
    return Layout("canvas", header, students, key, maxima)


def _brightspace(cells: list[list[str]], header: int, titles: list[str]) -> Layout | None:
    keys = [c for c, title in enumerate(titles) if title in ("orgdefinedid", "username")]
    found = enumerate(map(_BRIGHTSPACE_COLUMN.fullmatch, titles))
    maxima = {column: match[1] or "" for column, match in found if match}
    if not (keys and (maxima or "end-of-line indicator" in titles)):
        return None
    return Layout("brightspace", header, _rows_with(cells, header, keys), None, maxima)


def _blackboard(cells: list[list[str]], header: int, titles: list[str]) -> Layout | None:
    found = {c: match for c, match in enumerate(map(_BLACKBOARD_COLUMN.fullmatch, titles)) if match}
    if not (found and "username" in titles):
        return None
    key = titles.index("username")
    not_points = ("percentage", "letter", "text", "complete/incomplete")
    maxima = {column: match[1] for column, match in found.items() if match[2] not in not_points}
    return Layout("blackboard", header, _rows_with(cells, header, [key]), key, maxima)


def _participants(cells: list[list[str]], header: int, key: int) -> list[int]:
    rows = range(header + 1, len(cells))
    return [row for row in rows if _PARTICIPANT.fullmatch(plain(cells[row][key]))]


def _moodle(cells: list[list[str]], header: int, titles: list[str]) -> Layout | None:
    if not {"identifier", "grade"} <= set(titles):
        return None
    key = titles.index("identifier")
    students = _participants(cells, header, key)
    maximum = ""
    if students and "maximum grade" in titles:
        written = (cells[row][titles.index("maximum grade")] for row in students)
        maximum = " or ".join({number(text) or text: text for text in written if text}.values())
    maxima = {} if "scale" in titles else {titles.index("grade"): maximum}
    return Layout("moodle", header, students, key, maxima)


def _translated_moodle(cells: list[list[str]], header: int, titles: list[str]) -> Layout | None:
    """Go by shape: "<word> <number>" comes first; later the grade, its maximum, and yes or no."""
    students = _participants(cells, header, 0)
    words = {re.sub(r"[\d\s]", "", cells[row][0]) for row in students}
    if len(words) != 1 or students[0] != header + 1:
        return None
    for column in range(len(titles) - 2, 2, -1):
        grades, maxima, flags = zip(*(cells[row][column - 1 : column + 2] for row in students))
        if (
            all(titles[column - 1 : column + 2])
            and len(set(maxima)) == 1
            and number(maxima[0])
            and all(not grade or number(grade) is not None for grade in grades)
            and all(flag and not re.search(r"\d", flag) for flag in flags)
        ):
            return Layout("moodle", header, students, 0, {column - 1: maxima[0]})
    return None
