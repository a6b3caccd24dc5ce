from collections import Counter

import pytest

from tests.public import DATA, needs_data
from tests.simulation.classroom.talkers import write_lessons
from tutorloop.importers import import_files
from tutorloop.records import UserError

LESSON = """,TImeStamp,Turn,Speaker,Sentence,Teacher Tag,Student Tag
0,,1,T,Why is it  four?,9 - preS for reasoning,
1,,2,S,Because two and two.,7 - Context,5 - evidence
2,,3,T,4,1.0,
3,,3,T,Note that.,6 - Marking,
4,,3,T,Hm.,128,
5,,3,T,Well.,,
6,,4,S,,,1 - none
"""


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "lesson.csv").write_text(text, encoding)
    return import_files([tmp_path / "lesson.csv"], "talkmoves")


def test_roles_and_moves_follow_the_tags_and_the_rest_is_counted(tmp_path):
    imported = read(tmp_path, LESSON)
    (lesson,) = imported.records
    assert [(turn.role, turn.content, turn.labels["move"]) for turn in lesson.turns] == [
        ("tutor", "Why is it four?", "pressing_for_reasoning"),
        ("student", "Because two and two.", "providing_evidence"),
        ("tutor", "4", "none"),
    ]
    assert (imported.rows, list(imported.left_out.values())) == (7, [1] * 4)
    assert lesson.source.licence == "CC BY-NC-SA 4.0"
    assert read(tmp_path, "A title\n" + LESSON.replace(",", ";"), "utf-16").records == [lesson]


def test_with_no_tags_the_speaker_gives_the_role(tmp_path):
    (lesson,) = read(tmp_path, "Speaker,Sentence\nMs. Test,Why?\nT2,Well?\nS3,Because.\n,So.\n").records
    assert [turn.role for turn in lesson.turns] == ["tutor", "tutor", "student", "student"]
    with pytest.raises(UserError, match="none of 'A', 'B' is the teacher"):
        read(tmp_path, "Speaker,Sentence\nA,Why?\nB,Because.\n")


def test_an_index_keeps_the_official_split_for_a_folder_and_for_one_file(tmp_path):
    lessons = import_files([write_lessons(tmp_path / "own")], "talkmoves").records
    assert [own.split == "test" for own in lessons] == [False] * 24 + [True] * 4
    assert import_files([tmp_path / "own/27.csv"], "talkmoves").records == lessons[-1:]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xlsx", "PK broken", "not a readable workbook"),
        ("a.csv", "x,y\n1,2", "names Sentence"),
        ("a.csv", "Sentence,Teacher Tag\nHi,7", "no row has a sentence"),
        ("lessons.csv", "path,split\na.xlsx,held", "line 2: the split is 'held'"),
        ("lessons.csv", "path,split\na.xlsx,test", "a.xlsx: No such file"),
    ],
)
def test_an_unreadable_lesson_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(UserError, match=message):
        import_files([tmp_path if name == "lessons.csv" else tmp_path / name], "talkmoves")


@needs_data
def test_every_real_lesson_is_read_and_every_row_is_accounted_for():
    imported = import_files([DATA / "talkmoves"], "talkmoves")
    assert Counter(own.split == "test" for own in imported.records) == {False: 504, True: 25}
    rows = sum(count for reason, count in imported.left_out.items() if reason.startswith("row"))
    assert sum(len(own.turns) for own in imported.records) + rows == imported.rows


def test_an_index_holds_at_any_depth_and_its_absence_is_noted(tmp_path):
    (folder := tmp_path / "a/b/c").mkdir(parents=True)
    (folder / "one.csv").write_text(LESSON)
    assert "not in its official split (1)" in import_files([tmp_path], "talkmoves").summary()
    (tmp_path / "lessons.csv").write_text("path,split,grade\na/b/c/one.csv,test,5th")
    for given in (tmp_path, folder, folder / "one.csv"):
        (lesson,) = import_files([given], "talkmoves").records
        assert (lesson.split, lesson.labels["grade"]) == ("test", "5th")
