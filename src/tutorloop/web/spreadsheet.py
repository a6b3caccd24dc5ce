"""The overview of a class as a CSV file that Excel opens as it was meant."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from tutorloop.records import Language
from tutorloop.records.spreadsheets import as_text
from tutorloop.tutor.overview import LearnerRow

# Excel would make a number or a date of these, such as the id 007 and the class 7-1.
_CONVERTED = re.compile(r"\d[\d\s.,:/%-]*(?:e\d+|[ap]m?)?|true|false", re.IGNORECASE)
_WORDS: dict[str, dict[Language, str]] = {
    "name": {"en": "Name", "zh": "姓名"},
    "school_id": {"en": "Student ID", "zh": "学号"},
    "class_name": {"en": "Class", "zh": "班级"},
    "lessons": {"en": "Lessons", "zh": "课次"},
    "last_active": {"en": "Last active (UTC)", "zh": "最近学习（UTC）"},
    "stuck": {"en": "Stuck", "zh": "遇到困难"},
    "flagged": {"en": "Flagged lessons", "zh": "已标记的课次"},
    "wrong_answers": {"en": "Several wrong answers", "zh": "多次答错"},
    "not_passing": {"en": "Two lessons without a pass", "zh": "连续两课未通过"},
}
_COLUMNS = ("name", "school_id", "class_name", "lessons", "last_active", "stuck", "flagged")


def spreadsheet_of(rows: Iterable[LearnerRow], concepts: Sequence[str], language: Language) -> bytes:
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow([*(_WORDS[name][language] for name in _COLUMNS), *map(_text_cell, concepts)])
    for row in rows:
        writer.writerow(
            [
                *map(_text_cell, (row.name, row.school_id, row.class_name)),
                row.lessons,
                (row.last_active or "")[:16].replace("T", " "),
                _WORDS[row.stuck][language] if row.stuck else "",
                row.flagged,
                *(f"{row.mastery[name]:.0%}" if name in row.mastery else "" for name in concepts),
            ]
        )
    return file.getvalue().encode("utf-8-sig")  # Without the mark, Excel reads it in the system's encoding.


def _text_cell(text: str) -> str:
    """A tab at the start is not seen, and keeps a cell from being converted."""
    return f"\t{text}" if _CONVERTED.fullmatch(text) else as_text(text)
