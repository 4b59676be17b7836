"""`mrf export`: the right score in the right cell, and every other byte as it was."""

import csv
import io

import pytest

from mrflib.classroom import sheets
from mrflib.classroom.export import fill_sheet

CHAPTER = "02_gibbs_sampling"
NAMES = ["Zoë Alpha", "Student Beta", "Student Gamma", "Student Delta"]

# The braces are the cells that an export may fill.
SHEETS = {
    "canvas": (
        "Student,ID,SIS User ID,SIS Login ID,Section,Energy functions (71),Gibbs sampling (72),"
        "Current Score\n"
        ",,,,,Manual Posting,,\n"
        "    Points Possible,,,,,10.00,20.00,(read only)\n"
        '"Alpha, Zoë",101,007,z_alpha,A,9.50,{},95.00\n'
        '"Beta, Student",102,008,sbeta,A,EX,{},\n'
        '"Gamma, Student",103,009,sgamma,B,,{},\n'
        '"Delta, Student",104,010,sdelta,B,3.00,{},30.00\n'
    ),
    "moodle": (
        '\ufeffIdentifier,"Full name","Email address",Status,Grade,"Maximum Grade",'
        '"Grade can be changed","Last modified (grade)","Feedback comments"\n'
        '"Participant 101","Zoë Alpha",a@example.org,Submitted,{},20.00,Yes,-,"Two\n""lines"""\n'
        '"Participant 102","Student Beta",b@example.org,Submitted,{},20.00,Yes,-,\n'
        '"Participant 103","Student Gamma",c@example.org,Submitted,{},20.00,Yes,-,\n'
        '"Participant 104","Student Delta",d@example.org,"No submission",{},20.00,Yes,-,\n'
    ),
    "blackboard": (
        '\ufeff"Last Name","First Name","Username","Student ID",'
        '"Total [Total Pts: up to 30 Score] |70","Gibbs sampling [Total Pts: 20 Score] |72"\r\n'
        '"Alpha","Zoë","z_alpha","007","9.50","{}"\r\n'
        '"Beta","Student","sbeta","008","","{}"\r\n'
        '"Gamma","Student","sgamma","009","","{}"\r\n'
        '"Delta","Student","sdelta","010","3.00","{}"\r\n'
    ),
    "brightspace": (
        "OrgDefinedId,Username,Last Name,First Name,"
        "Gibbs sampling Points Grade <Numeric MaxPoints:20 Weight:5>,End-of-Line Indicator\r\n"
        "#007,#z_alpha,Alpha,Zoë,{},#\r\n"
        "#008,#sbeta,Beta,Student,{},#\r\n"
        "#009,#sgamma,Gamma,Student,{},#\r\n"
        "#010,#sdelta,Delta,Student,{},#\r\n"
    ),
}
IDS = {
    "canvas": ["101", "102", "103"],
    "moodle": ["101", "102", "103"],
    "blackboard": ["z_alpha", "sbeta", "sgamma"],
    "brightspace": ["5501", "5502", "5503"],  # these are nowhere in its sheet
}
SCORES = ("17.5", "0", "20", "")
every_system = pytest.mark.parametrize("lms", SHEETS)


def grade(lms, lms_id, name, score, status="graded", cause=""):
    return {
        "student": f"{lms}_{lms_id}",
        "name": name,
        "lms": lms,
        "lms_id": lms_id,
        "score": score,
        "max_score": "20",
        "status": status,
        "cause": cause,
    }


def three_grades(lms):
    return [grade(lms, *student) for student in zip(IDS[lms], NAMES, SCORES)]


def sheet(lms, *cells):
    return SHEETS[lms].format(*cells, *[""] * 4)


@pytest.fixture
def fill(tmp_path):
    """Export to a sheet with this text. Return the filled sheet's text, and the result."""

    def run(text, grades, encoding="utf-8", chapter=CHAPTER, **options):
        path = tmp_path / "sheet.csv"
        path.write_bytes(text.encode(encoding))
        try:
            result = fill_sheet(grades, chapter, path, **options)
        finally:
            assert path.read_bytes() == text.encode(encoding)
        return result.path.read_bytes().decode(encoding), result

    return run


@every_system
def test_only_the_scores_change(fill, lms):
    text, result = fill(sheet(lms), three_grades(lms))
    assert text == sheet(lms, *SCORES)
    assert result.filled == 3
    [absent] = result.remarks.pop("In the sheet, but no submission found")
    assert "Delta" in absent
    assert not result.remarks


def resave(text, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(csv.reader(io.StringIO(text.lstrip("\ufeff"))))
    return file.getvalue()


SAVED = {
    "semicolons": lambda text: resave(text, delimiter=";"),
    "tabs": lambda text: resave(text, delimiter="\t"),
    "all quoted": lambda text: resave(text, quoting=csv.QUOTE_ALL),
    "old line ends": lambda text: resave(text, lineterminator="\r"),
    "no last line end": lambda text: text.rstrip(),
    "title above": lambda text: "Grades, spring term\n\n" + text.lstrip("\ufeff"),
    "empty rows": lambda text: text + ",,,\n\n",
    "capitals": str.upper,
    "decomposed accents": lambda text: text.replace("ë", "e\u0308"),
}


@every_system
@pytest.mark.parametrize("how", SAVED)
def test_sheets_as_people_save_them(fill, lms, how):
    text, _ = fill(SAVED[how](sheet(lms)), three_grades(lms))
    assert text == SAVED[how](sheet(lms, *SCORES))


@every_system
def test_utf_16_is_written_back_as_it_came(fill, lms):
    before, after = (
        "\ufeff" + resave(t, delimiter="\t") for t in (sheet(lms), sheet(lms, *SCORES))
    )
    assert fill(before, three_grades(lms), "utf-16-le")[0] == after


def test_a_windows_code_page_is_kept_where_ids_match(fill):
    text, _ = fill(sheet("canvas"), three_grades("canvas"), "cp1252")
    assert text == sheet("canvas", *SCORES)


def test_a_windows_code_page_is_refused_where_names_must_match(fill):
    with pytest.raises(ValueError, match="row 2 is not in UTF-8"):
        fill(sheet("brightspace"), three_grades("brightspace"), "cp1252")


def test_a_translated_moodle_sheet_with_decimal_commas(fill):
    german = (
        "ID,Vollständiger Name,Status,Bewertung,Bestwertung,Bewertung kann geändert werden,"
        "Zuletzt\n"
        'Teilnehmer/in101,Zoë Alpha,Abgegeben,{},"10,00",Ja,-\n'
        'Teilnehmer/in102,Student Beta,Abgegeben,{},"10,00",Ja,-\n'
    )
    text, _ = fill(german.format("", ""), three_grades("moodle")[:2])
    assert text == german.format('"8,75"', "0")


@every_system
def test_unmarked_and_ungraded_work_is_left_blank_and_listed(fill, lms):
    grades = three_grades(lms)
    grades[0].update(status="pending", score="14")
    grades[1].update(status="not graded", score="", cause="a PDF was handed in")
    text, result = fill(sheet(lms), grades)
    assert text == sheet(lms, "", "", "20")
    assert "Alpha" in result.remarks["Not filled, written answers are not marked yet"][0]
    assert "a PDF was handed in" in result.remarks["Not filled, not graded"][0]


def test_an_old_grade_beside_ungraded_work_is_pointed_out(fill):
    grades = three_grades("canvas")
    grades[0].update(status="not graded", score="")
    text, result = fill(sheet("canvas", "12"), grades)
    assert text == sheet("canvas", "12", "0", "20")
    assert "the sheet still has 12" in str(result)


def test_a_different_grade_in_the_sheet_needs_a_decision(fill, tmp_path):
    before, grades = sheet("canvas", "19.00", "0.00"), three_grades("canvas")
    with pytest.raises(ValueError, match=r"(?s)--existing.*Alpha.*19.00 in the sheet, 17.5 here"):
        fill(before, grades)
    assert [path.name for path in tmp_path.iterdir()] == ["sheet.csv"]
    assert fill(before, grades, existing="keep")[0] == sheet("canvas", "19.00", "0.00", "20")
    assert fill(before, grades, existing="replace")[0] == sheet("canvas", "17.5", "0.00", "20")


@pytest.mark.parametrize("mark", ["EX", "N/A"])
def test_an_excused_student_stays_excused(fill, mark):
    text, _ = fill(sheet("canvas", mark), three_grades("canvas"), existing="replace")
    assert text == sheet("canvas", mark, "0", "20")


def test_blackboard_placeholders_are_not_grades(fill):
    before = sheet("blackboard", "Needs Grading", "Needs Grading(3.00)", "In Progress")
    assert fill(before, three_grades("blackboard"))[0] == sheet("blackboard", *SCORES)


@every_system
def test_scores_are_scaled_to_the_column(fill, lms):
    def out_of_100(text):
        return text.replace("20.00", "100.00").replace(": 20", ": 100").replace(":20", ":100")

    text, result = fill(out_of_100(sheet(lms)), three_grades(lms))
    assert text == out_of_100(sheet(lms, "87.5", "0", "100"))
    assert "20 points to 100" in str(result)
    assert fill(sheet(lms), three_grades(lms), out_of=3)[0] == sheet(lms, "2.63", "0", "3")


@pytest.mark.parametrize("out_of", [0, -1, float("nan"), float("inf")])
def test_a_bad_maximum_is_refused(fill, out_of):
    with pytest.raises(ValueError, match="--out-of: expected a positive number"):
        fill(sheet("canvas"), three_grades("canvas"), out_of=out_of)


def test_an_ambiguous_maximum_is_not_guessed(fill):
    with pytest.raises(ValueError, match="'1,000' as the maximum.*--out-of"):
        fill(sheet("canvas").replace("20.00", '"1,000"'), three_grades("canvas"))


def test_canvas_without_its_points_possible_row_is_not_filled_unscaled(fill):
    def shortened(text):
        return "".join(line for line in text.splitlines(True) if "Possible" not in line)

    with pytest.raises(ValueError, match="gives no maximum.*--out-of"):
        fill(shortened(sheet("canvas")), three_grades("canvas"))
    text, _ = fill(shortened(sheet("canvas")), three_grades("canvas"), out_of=20)
    assert text == shortened(sheet("canvas", *SCORES))


def test_the_column_is_chosen_only_when_there_is_no_doubt(fill):
    def numbered(text):
        return text.replace("Energy functions", "Lab 10").replace("Gibbs sampling", "Lab 1")

    before, grades = numbered(sheet("canvas")), three_grades("canvas")
    with pytest.raises(ValueError, match=r"(?s)--column.*Lab 10 \(71\).*Lab 1 \(72\)"):
        fill(before, grades)
    with pytest.raises(ValueError, match="2 columns fit 'lab'"):
        fill(before, grades, column="lab")
    with pytest.raises(ValueError, match="no columns fit 'Current Score'"):
        fill(before, grades, column="Current Score")
    for column in ("lab 1", "72", "Lab 1 (72)"):
        assert fill(before, grades, column=column)[0] == numbered(sheet("canvas", *SCORES))


def test_a_column_for_a_chapter_with_a_longer_name_is_not_taken(fill):
    before = sheet("canvas").replace("Gibbs sampling", "Loopy belief propagation")
    with pytest.raises(ValueError, match="no columns fit"):
        fill(before, three_grades("canvas"), chapter="03_chain_belief_propagation")


@pytest.mark.parametrize("lms", ["canvas", "moodle", "blackboard"])
def test_namesakes_are_told_apart_by_id(fill, lms):
    grades = [{**row, "name": "Student Beta"} for row in three_grades(lms)]
    text, _ = fill(sheet(lms).replace("Gamma", "Beta"), grades)
    assert text == sheet(lms, *SCORES).replace("Gamma", "Beta")


def test_a_namesake_who_left_the_class_gives_nobody_a_grade(fill):
    grades = [*three_grades("canvas"), grade("canvas", "999", "Student Delta", "5")]
    text, result = fill(sheet("canvas"), grades)
    assert text == sheet("canvas", *SCORES)
    assert result.remarks["Handed in, but not in the sheet"] == [
        "Student Delta [canvas_999], 5 of 20"
    ]


def test_brightspace_namesakes_are_listed_and_not_guessed(fill):
    text, result = fill(sheet("brightspace").replace("Delta", "Beta"), three_grades("brightspace"))
    assert text == sheet("brightspace", "17.5", "", "20").replace("Delta", "Beta")
    [doubt] = result.remarks["Not filled, no one-to-one match"]
    assert "0 of 20" in doubt and "[008]" in doubt and "[010]" in doubt


def test_two_submissions_for_one_row_fill_nothing(fill):
    grades = [*three_grades("canvas"), grade("folder", "sbeta", "sbeta", "11")]
    text, result = fill(sheet("canvas"), grades)
    assert text == sheet("canvas", "17.5", "", "20")
    assert len(result.remarks["Not filled, no one-to-one match"]) == 2


@pytest.mark.parametrize("lms", ["canvas", "blackboard", "brightspace"])
def test_plain_folders_match_by_name_or_any_id(fill, lms):
    folders = ["alpha_zoë", "SBeta", "009"]
    grades = [grade("folder", name, name, score) for name, score in zip(folders, SCORES)]
    assert fill(sheet(lms), grades)[0] == sheet(lms, *SCORES)


def test_the_sheet_of_another_class_is_refused(fill):
    with pytest.raises(ValueError, match="none of the 3 submissions"):
        fill(sheet("moodle").replace("Participant 1", "Participant 2"), three_grades("moodle"))


def test_names_stay_text(fill):
    def renamed(text, first):
        return text.replace("Alpha, Zoë", first).replace("Beta, Student", '=""=Beta""')

    grades = three_grades("canvas")
    grades.append(grade("canvas", "999", "\x1b[2JStudent Epsilon", "1"))
    text, result = fill(renamed(sheet("canvas"), "=1+1"), grades)
    assert text == renamed(sheet("canvas", *SCORES), "'=1+1")
    assert "Epsilon" in str(result) and "\x1b" not in str(result)


def test_no_file_is_overwritten_by_default(fill, tmp_path):
    paths = [fill(sheet("canvas"), three_grades("canvas"))[1].path.name for _ in range(2)]
    assert paths == ["sheet-filled.csv", "sheet-filled (2).csv"]
    with pytest.raises(ValueError, match="other than the sheet itself"):
        fill(sheet("canvas"), three_grades("canvas"), output=tmp_path / "sheet.csv")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("PK\x03\x04", "workbook or zip"),
        ("name,mark\nStudent Beta,3\n", "no header"),
        (SHEETS["brightspace"].splitlines()[0], "no students"),
        ("Student,ID,Section\nBeta,102,A\n", "no column that takes points"),
        (sheet("canvas").replace('"Beta, Student"', "Beta, Student"), "row 5 has 9 cells"),
    ],
)
def test_an_unusable_sheet_gets_its_cause(fill, text, cause):
    with pytest.raises(ValueError, match=cause):
        fill(text, three_grades("canvas"))


def test_a_huge_sheet_is_refused(fill, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_SHEET_BYTES", 100)
    with pytest.raises(ValueError, match="past the limit"):
        fill(sheet("canvas"), three_grades("canvas"))
