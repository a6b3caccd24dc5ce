import re

import pytest

from tutorloop.annotation.argilla.account_list import Person, read_people
from tutorloop.annotation.argilla.passwords import PasswordSheet, new_password
from tutorloop.records import UserError

PEOPLE = [Person("教师甲", "教师甲", "lead"), Person("Teacher B", "Teacher B", "annotator")]


@pytest.fixture
def read(tmp_path):
    def read(text, saved_as="utf-8", **options):
        (tmp_path / "list.csv").write_bytes(text.encode(saved_as))
        return read_people(tmp_path / "list.csv", **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "name,role\n教师甲,lead\nTeacher B,annotator\n",
        "教师甲,lead\nTeacher B,teacher",
        "教师甲，组长\r\n\r\nTeacher B，教师\r\n",
        "Role;NAME \rLead;教师甲\r;\rAnnotator; Teacher  B\r",
        "Maths, year 7\n\n序号\t姓名\t角色（选填）\t电话\n1\t教师甲\t组长\t1\n2\tTeacher B\t老师\t2\n",
        '"Teacher","Role"\n"教师甲","Lead teacher"\n"Teacher","Role"\n"Teacher B","Teacher"\n',
        "# This term\n1. 教师甲, lead\n2) Teacher\u00a0B\u200b, annotator\n",
        "role,name\nlead,教师甲\nannotator,Teacher B\n",
        "#,name,role\n1,教师甲,lead\n2,Teacher B,annotator\n",
    ],
)
def test_lists_as_people_save_them_give_the_same_people(read, text):
    assert read(text) == PEOPLE


@pytest.mark.parametrize("saved_as", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("names", [["张三"], ["张三", "李四", "王五"], ["教师甲", "Teacher B"]])
def test_a_few_chinese_names_are_read_in_any_usual_encoding(read, names, saved_as):
    assert read("\r\n".join(names) + "\r\n", saved_as) == [Person(name, name) for name in names]


def test_windows_latin_text_is_read(read):
    assert read("name\nTéacher A\nTeacher Ü\n", "cp1252")[0].name == "Téacher A"


def test_the_encoding_can_be_given(read):
    assert read("張三\n", "big5", encoding="big5")[0].name == "張三"
    with pytest.raises(UserError, match="--encoding"):
        read("張三\n", encoding="no-such")


def test_a_padded_chinese_name_is_closed_up(read):
    assert read("张\u3000三\n")[0].username == "张三"


def test_usernames_tell_two_people_with_one_name_apart(read):
    assert read("name,username\n张三,first\n张三,second\n李四\n") == [
        Person("张三", "first"),
        Person("张三", "second"),
        Person("李四", "李四"),
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no names"),
        ("name,role\n", "no names"),
        ("Teacher A\nteacher a\n", "line 2: 'teacher a' is also on line 1"),
        ("name,role\nTeacher A,boss\n", "line 2: 'boss' is not a role"),
        ("name,role\n,lead\n", "line 2: the name is empty"),
        ("Teacher A,Teacher B\n", "line 1: with no header"),
        ("张三、李四\n", "line 1: '张三、李四' does not look like one name"),
        ("张三 组长\n", "ends in a role"),
        ("张三（组长）\n", "ends in a role"),
        ("x" * 61, "does not look like one name"),
        *[
            (f"name,role\n{name},lead\n", "does not look like")
            for name in ("=1+1", "@A1", "-1", "+1", "a;=1", '"A,=1+1"')
        ],
    ],
)
def test_a_mistake_is_named_with_its_line(read, text, words):
    with pytest.raises(UserError, match=rf"list\.csv.*{re.escape(words)}"):
        read(text)


def test_a_missing_file_and_a_workbook_are_refused(tmp_path):
    with pytest.raises(UserError, match="check the path"):
        read_people(tmp_path / "list.xlsx")
    (tmp_path / "list.xlsx").write_bytes(b"PK\x03\x04")
    with pytest.raises(UserError, match="as CSV"):
        read_people(tmp_path / "list.xlsx")


def test_the_sheet_is_empty_until_there_is_a_password_and_then_opens_in_excel():
    written = []
    sheet = PasswordSheet(written.append, for_a_file=True)
    assert written == []
    for person in PEOPLE:
        sheet.add(person, "abcd")
    assert written == [
        "\ufeffname,username,role,password\n教师甲,教师甲,lead,abcd\n",
        "Teacher B,Teacher B,annotator,abcd\n",
    ]


def test_passwords_differ_and_are_never_a_number_or_a_formula():
    passwords = {new_password() for _ in range(100)}
    assert len(passwords) == 100
    assert all(re.fullmatch(r"[a-z]{4}(-[a-z]{4}){3}", password) for password in passwords)
