"""Fill one column of the instructor's own grade sheet with a chapter's scores."""

import re
from collections import Counter, defaultdict
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import NamedTuple

from .archives import free_path
from .sheets import Sheet, number, plain, plain_id, read_sheet

Grade = dict[str, str]
"""A row of ``grades/CHAPTER.csv``."""

_NO_GRADE_YET = re.compile(r"-?|needs (grading|marking).*|in progress.*")
_EXCUSED = ("ex", "excused", "exempt", "n/a")  # Canvas writes N/A where work was not assigned
_FORMULA = re.compile(r'(?!="[^"]*"$)[=+@-].', re.DOTALL)  # ="..." is how Canvas guards a name


class Export(NamedTuple):
    """What was written, and who needs the instructor's attention."""

    path: Path
    column: str
    filled: int
    scale: str
    """How the chapter's points became the column's."""
    remarks: dict[str, list[str]]
    """Students, listed under what happened to them."""

    def __str__(self) -> str:
        lines = [f"Wrote {self.path}", f'Scores in "{self.column}": {self.filled}. {self.scale}']
        for heading, students in self.remarks.items():
            lines += ["", f"{heading} ({len(students)}):", *(f"  {text}" for text in students)]
        # A name must not be able to send control codes to the terminal.
        return "\n".join("".join(c if c.isprintable() else " " for c in line) for line in lines)


def fill_sheet(
    grades: list[Grade],
    chapter: str,
    sheet_path: Path,
    *,
    output: Path | None = None,
    column: str | None = None,
    out_of: float | None = None,
    existing: str | None = None,
) -> Export:
    """Write a copy of a grade sheet in which the finished scores are filled in.

    Parameters
    ----------
    grades, chapter
        The rows of ``grades/CHAPTER.csv``, and the chapter's name.
    sheet_path
        The sheet as Canvas, Moodle, Blackboard or Brightspace gave it. It is not changed.
    output
        By default a new file beside the sheet, with "-filled" in its name.
    column
        The title, or part of it. By default the only grade column, or the one named after
        the chapter.
    out_of
        What full marks become. By default the column's maximum.
    existing
        ``"keep"`` or ``"replace"``: what to do where the sheet has a different grade. By
        default that is a ValueError, since it may be a stale score or a deliberate change.
    """
    sheet = read_sheet(sheet_path)
    output = output or free_path(sheet_path.with_stem(f"{sheet_path.stem}-filled"))
    if output.exists() and output.samefile(sheet_path):
        raise ValueError(f"--output: expected a file other than the sheet itself, got {output}")
    target = _choose_column(sheet, chapter, column)
    maximum = _maximum(sheet, target, out_of)
    matched, remarks = _match(grades, sheet)
    decimal_mark = _decimal_mark(sheet, target)

    changes, conflicts = {}, []
    for row, grade in matched.items():
        who, old = _describe(sheet, row), sheet.cells[row][target]
        is_empty = _NO_GRADE_YET.fullmatch(plain(old))
        if grade["status"] != "graded":
            pending = grade["status"] == "pending"
            heading = "written answers are not marked yet" if pending else "not graded"
            cause = f": {grade['cause']}" if grade["cause"] and not pending else ""
            held = "" if is_empty else f" (the sheet still has {old})"
            remarks[f"Not filled, {heading}"].append(who + cause + held)
            continue
        score = _score(grade, maximum)
        new = f"{score:.2f}".rstrip("0").rstrip(".").replace(".", decimal_mark)
        if plain(old) in _EXCUSED:
            remarks["Not filled, excused or not assigned in the sheet"].append(who)
        elif is_empty or number(old) == score:
            changes[row, target] = new if is_empty else old
        else:
            conflicts.append(f"{who}: {old} in the sheet, {new} here")
            if existing == "replace":
                changes[row, target] = new
    title = sheet.cells[sheet.layout.header][target]
    if conflicts and existing is None:
        raise ValueError(
            f"{title!r} already holds other grades, so nothing was written. Choose "
            "--existing keep or --existing replace.\n  " + "\n  ".join(map(repr, conflicts))
        )
    if conflicts:
        remarks["Replaced" if existing == "replace" else "Kept as in the sheet"] = conflicts
    filled = len(changes)

    for row in sheet.layout.students:
        for name_column in sheet.name_columns:
            name = sheet.cells[row][name_column]
            if _FORMULA.match(name):
                changes[row, name_column] = f"'{name}"
                remarks["Given a leading ' so as not to be read as a formula"].append(name)
    output.write_bytes(sheet.encode(changes))
    return Export(output, title, filled, _explain_scale(grades, maximum), dict(remarks))


def _words(text: str) -> list[str]:
    return [word for word in re.split(r"[\s,._:()\[\]-]+", plain(text)) if word]


def _choose_column(sheet: Sheet, chapter: str, wanted: str | None) -> int:
    header = sheet.cells[sheet.layout.header]
    titles = {column: plain(header[column]) for column in sheet.layout.maxima}
    if not titles:
        raise ValueError(
            f"this {sheet.layout.lms.title()} sheet has no column that takes points: create the "
            "assignment there, graded in points, and download the sheet again"
        )
    if wanted is not None:
        # The title as the instructor typed it comes before the system's id or maximum.
        whole = re.compile(re.escape(plain(wanted)) + r"( ?\(\d+\)| ?\[.*| points grade.*)?")
        found = [column for column, title in titles.items() if whole.fullmatch(title)]
        part = re.compile(rf"(?<!\w){re.escape(plain(wanted))}(?!\w)")
        found = found or [column for column, title in titles.items() if part.search(title)]
    elif len(titles) == 1:
        found = list(titles)
    else:
        topic = {word for word in _words(chapter) if not word.isdigit()} or {chapter}
        found = [column for column, title in titles.items() if topic <= set(_words(title))]
    if len(found) != 1:
        raise ValueError(
            f"{len(found) or 'no'} columns fit {wanted or chapter!r}. Choose one with --column:\n  "
            + "\n  ".join(repr(header[column]) for column in found or titles)
        )
    return found[0]


def _maximum(sheet: Sheet, column: int, out_of: float | None) -> float:
    """What full marks become. It is never guessed: 18 of 20 must not arrive as 18 of 100."""
    if out_of is not None:
        if not 0 < out_of < 1e9:
            raise ValueError(f"--out-of: expected a positive number, got {out_of}")
        return out_of
    written = sheet.layout.maxima[column]
    maximum = number(written)
    if maximum is None or not 0 < maximum < 1e9:
        found = f"{written!r} as the maximum" if written else "no maximum"
        raise ValueError(
            f"the sheet gives {found} for the column: say what full marks become with --out-of"
        )
    return maximum


def _score(grade: Grade, maximum: float) -> float:
    """The scaled score to two decimals, with halves rounded up as a person would."""
    score, possible = Decimal(grade["score"]), Decimal(grade["max_score"])
    scaled = score * Decimal(str(maximum)) / possible if possible else score
    return float(scaled.quantize(Decimal("0.01"), ROUND_HALF_UP))


def _explain_scale(grades: list[Grade], maximum: float) -> str:
    possible = max(float(grade["max_score"] or 0) for grade in grades)
    if maximum == possible:
        return f"They are out of {maximum:g}."
    return f"They are scaled from the chapter's {possible:g} points to {maximum:g}."


def _decimal_mark(sheet: Sheet, column: int) -> str:
    """Write decimals as the column's maximum does, or else as the rest of the sheet does."""
    below = sheet.cells[sheet.layout.header + 1 :]
    for text in (sheet.layout.maxima[column], *(cell for row in below for cell in row)):
        if match := re.fullmatch(r"\d+([.,])\d\d?", text):
            return match[1]
    return "."


def _describe(sheet: Sheet, row: int) -> str:
    return f"{sheet.name(row)} [{next(iter(sheet.ids(row)), f'row {row + 1}')}]".strip()


def _match(grades: list[Grade], sheet: Sheet) -> tuple[dict[int, Grade], dict[str, list[str]]]:
    """Pair sheet rows with grades, where each fits only the other.

    Where the download and the sheet share an id, only that counts: a namesake may have left
    the class. Brightspace's download has an id that its sheet lacks, so names are compared.
    A plain folder may be named for the student or for any of the sheet's ids.
    """
    by_key, by_id, by_name = defaultdict(set), defaultdict(set), defaultdict(set)
    for row in sheet.layout.students:
        by_key[sheet.key(row)].add(row)
        for text in sheet.ids(row):
            by_id[text].add(row)
        if words := _words(sheet.name(row)):
            by_name[tuple(sorted(words))].add(row)

    garbled = [r for r in sheet.layout.students if re.search("[\udc80-\udcff]", sheet.name(r))]

    def rows_for(grade: Grade) -> set[int]:
        lms_id = plain_id(grade["lms_id"] or grade["student"])
        if grade["lms"] == sheet.layout.lms and sheet.layout.key is not None:
            return by_key[lms_id]
        if garbled and not grade["name"].isascii():
            raise ValueError(
                f"students are matched by name here, but the name in row {garbled[0] + 1} is not "
                'in UTF-8: download the sheet again, or save it as "CSV UTF-8"'
            )
        rows = by_name[tuple(sorted(_words(grade["name"])))]
        return rows | by_id[lms_id] if grade["lms"] in ("folder", "blackboard", "") else rows

    candidates = [rows_for(grade) for grade in grades]
    claims = Counter(row for rows in candidates for row in rows)
    if not claims:
        systems = " and ".join(sorted({grade["lms"] for grade in grades}))
        advice = "" if by_name else " Export it with the students' first and last names."
        raise ValueError(
            f"none of the {len(grades)} submissions ({systems}) belongs to a student in this "
            f"{sheet.layout.lms.title()} sheet. Is it for this class and assignment?{advice}"
        )
    matched = {}
    remarks: dict[str, list[str]] = defaultdict(list)
    for grade, rows in zip(grades, candidates):
        if len(rows) == 1 and claims[min(rows)] == 1:
            matched[min(rows)] = grade
            continue
        result = grade["status"]
        if result == "graded":
            result = f"{float(grade['score']):g} of {float(grade['max_score']):g}"
        who = f"{grade['name']} [{grade['student']}], {result}"
        if rows:
            others = " or ".join(_describe(sheet, row) for row in sorted(rows))
            remarks["Not filled, no one-to-one match"].append(f"{who}: may be {others}")
        else:
            remarks["Handed in, but not in the sheet"].append(who)
    for row in sheet.layout.students:
        if row not in claims:
            remarks["In the sheet, but no submission found"].append(_describe(sheet, row))
    return matched, remarks
