from collections import Counter

import pytest

from tests import tiny
from tests.tutor.school import COURSE, SETTINGS, TITLE, Pupil, open_school
from tests.tutor.scripted import Scripted
from tests.tutor.test_courses import write_pdf
from tutorloop.tutor.courses.course import Course
from tutorloop.tutor.courses.reading import find_course, read_course

OUTLINE = r"""
title: Sums
concepts: [A]
tasks:
  - question: How many pens are in 6 boxes of 7 pens?
    answer: 42
    concepts: [A]
    checks:
      - {question: "How many pens are in 9 boxes of 7 pens?", answer: 63}
      - {question: 'What is $\frac{1}{4} + \frac{1}{3}$?', answer: 7/12}
      - {question: 一盒有 8 支铅笔，7 盒一共有多少支？, answer: 56}
      - {question: "Which number is prime?\nA. 21\nB. 23\nC. 25", answer: B}
  - {question: "Share 17 pens among 5 boxes.", answer: 3 r 2, concepts: [A]}
  - description: Read the story.
    concepts: [A]
    checks:
      - {question: "Why does Nia turn the ferry back?", answer: to fetch the baker's dog}
      - {question: 守林人生病那天，是谁挂的灯？, answer: 小禾}
      - {question: "At what temperature does water boil?", answer: 100}
      - {question: "What is the name of the longest river in Africa?", answer: the Nile}
"""
NOTES = "# Groups\n\nMultiplying counts equal groups, such as boxes of pens.\n"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "course/answers").mkdir(parents=True)
    (tmp_path / "course/course.yaml").write_text(OUTLINE, "utf-8")
    (tmp_path / "course/notes.md").write_text(NOTES)
    return tmp_path / "course"


def shown(folder, name, text):
    (folder / name).write_text(text, "utf-8")
    course = read_course(folder, SETTINGS.domains, Counter())
    assert any(own.file == "notes.md" for own in course.passages)
    return [own.text for own in course.passages if own.file == name]


@pytest.mark.parametrize(
    "key",
    [
        "How many pens are in 9 boxes of 7 pens? 63",
        "How many pens are there in nine boxes of seven pens? Sixty-three.",
        "1. How many pens are in 9 boxes\nof 7 pens?\n\n**63 pens**",
        "## How many pens are in 9 boxes of 7 pens?\n\n9 × 7 = 63",
        "| Question | Result |\n|---|---|\n| How many pens are in 9 boxes of 7 pens? | 63 |",
        "How many pens are in 9 boxes of 7 pens?\n63.",
        "Q: How many pens are in 9 boxes of 7 pens?\nA: 63",
        "Share 17 pens among 5 boxes. 3 remainder 2",
        "What is 1/4 + 1/3? 7/12",
        "一盒有8支铅笔,7盒一共有多少支?（５６支）",
        "一盒有 8 支铅笔，7 盒一共有多少支？\n答：五十六支。",
        "Why does Nia turn the ferry back? She fetches the dog.\n守林人生病那天，是谁挂的灯？\n小禾",
        "## Answer key\n\nThe first is sixty-odd.",
        "## 参考答案\n\n略",
        "Answers:\n\n1. B",
        "## Solutions\n\nYou get 63.",
        "## Friday\n\n1. 42\n2. 63\n3. 18\n4. 20",
        "## 周五\n\n（1）56 （2）小禾",
        "## Friday\n\nQ1: 42\nQ2: 3 r 2",
        "# Answer key\n\n## Unit 1\n\nThree each.\n\n## Unit 2\n\nThe dog.",
        "# 参考答案\n\n## 第一课\n\n小禾",
        "# Solutions\n\n## Unit 1\n\nYou get 63.",
        "ANSWERS - UNIT 1 (teachers only)\n\nThe dog.",
        "## 答案与提示\n\n小禾",
        "答案：\n\n（1）略",
        "答案：63",
    ],
)
def test_a_file_that_holds_a_key_is_left_out_whatever_its_name(folder, key):
    assert shown(folder, "week 3.md", f"# Plan\n\nHand out the pens.\n\n# Then\n\n{key}") == []


@pytest.mark.parametrize(
    "name",
    [
        "answers.md",
        "Unit1_Answer-Key.txt",
        "答案.txt",
        "answers/unit 1.md",
        "Unit1Answers.md",
        "answers (final).md",
        "answers_v2.md",
        "答案 - 副本.md",
        "答案（教师版）.md",
    ],
)
def test_a_file_that_is_named_as_a_key_is_left_out_whatever_its_words(folder, name):
    assert shown(folder, name, "The second one is an odd number.") == []


@pytest.mark.parametrize(
    "line",
    [
        "9 × 7 = 63",
        "Nine boxes hold sixty-three pens.",
        "For the check, the answer is 63.",
        "7 盒铅笔一共 56 支。",
        "Why does Nia turn the ferry back? To fetch the dog.",
        "Which number is prime?\nA. 21\nB. 23\nC. 25\nAnswer: B",
    ],
)
def test_notes_that_answer_one_question_in_passing_lose_that_passage(folder, line):
    assert shown(folder, "more.md", f"# One\n\nCount them.\n\n# Two\n\n{line}") == ["Count them."]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("sheet.md", "1. How many pens are in 9 boxes of 7 pens?\n2. Share 63 pens among 3 boxes."),
        ("sheet.md", "Share 17 pens among 5 boxes. (2 marks)\nAnswer: ______"),
        ("sheet.md", "Which number is prime?\nA. 21\nB. 23\nC. 25"),
        ("sheet.md", "守林人生病那天，是谁挂的灯？\n答：________"),
        ("sheet.md", "一盒有 8 支铅笔，7 盒一共有多少支？\n答：一共有（  ）支。"),
        ("sheet.md", "Why does Nia turn the ferry back? Write your answer below."),
        ("Estimating answers.md", "Round 63 to 60."),
        ("example.md", "How many pens are in 4 boxes of 7 pens? 28\nAnswer: 28"),
        ("例题.md", "20 个苹果分给 4 人，每人几个？\n答案：5"),
        ("例题.md", "20 个苹果分给 4 人，每人几个？\n【答案】\n20 ÷ 4 = 5（个）"),
        ("example.md", "Share 20 among 4.\nSolution\n20 ÷ 4 = 5\nNow try 56 among 8."),
        ("How to answer well.md", "Round 63 to 60."),
        ("facts.md", "Water boils at a temperature of 100 degrees."),
        ("facts.md", "The name of the longest river in Africa is the Nile."),
        ("story.md", "Nia turned the ferry back to fetch the baker's dog. She was 63."),
        ("故事.md", "守林人生病那天，是小禾挂的灯。"),
        ("solutions.md", "Salt dissolves in water, which boils at 100 degrees."),
        ("key ideas.md", "Water boils at 100 degrees."),
        ("tips.md", "Check your answers\nWater boils at 100 degrees."),
        ("方法.md", "怎样检查答案\n把结果代回去。"),
    ],
)
def test_worksheets_examples_facts_and_stories_are_material(folder, name, text):
    assert shown(folder, name, text) == [text]


def test_a_textbook_loses_only_its_answers(folder):
    chapters = [f"Chapter {letter} is about sums." for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ"]
    sections = [f"# {own}\n\n{own}" for own in chapters]
    sections[3:3] = ["# Answers\n\nThe first is odd.\n\n## Unit 2\n\nYou get 56.", "# Example\n\n9 × 7 = 63"]
    sections[9:9] = ["# Answer key\n\n## The story\n\nThe dog.\n\n## 故事\n\n小禾"]
    assert shown(folder, "book.md", "\n\n".join(sections)) == chapters


@pytest.mark.parametrize("name", ["example-en", "example-zh"])
def test_the_shipped_courses_lose_nothing(name):
    read_course(find_course(name), SETTINGS.domains, left_out := Counter())
    assert not left_out


def test_a_reading_keeps_all_but_its_key_and_the_teacher_is_told(folder, store, tutorloop):
    outline = OUTLINE.replace("story.\n", "story.\n    reading: story.md\n")
    (folder / "course.yaml").write_text(outline.replace("42\n", "42\n    reading: sheet.pdf\n"), "utf-8")
    (folder / "story.md").write_text(
        "# Ferry\n\nNia heard barking.\n\n# Answers\n\nThe dog.\n\n## Two\n\nA loaf."
    )
    write_pdf(folder / "sheet.pdf", "How many pens are in 9 boxes of 7 pens? 63")
    code, _, err = tutorloop("course", "add", folder)
    assert (code, "of story.md, for holding" in err, "sheet.pdf, for holding an answer key" in err) == (
        0,
        True,
        True,
    )
    course = store.courses.library("Sums").course
    assert [[own.text for own in course.reading_of(task)] for task in course.tasks] == [
        [],
        [],
        ["Nia heard barking."],
    ]


@pytest.mark.parametrize("by_meaning", [False, True])
def test_a_course_that_was_stored_with_its_key_shows_none_of_it(store, tmp_path, by_meaning):
    key = {"file": "week 3.md", "text": "For the boxes of pens: What is 9 × 7? 63"}
    stored = {
        "passages": [key, *COURSE["passages"]],
        "tasks": [COURSE["tasks"][0] | {"reading": "week 3.md"}],
        "embeddings": str(tiny.save(tmp_path / "encoder", "bert", template=None)) if by_meaning else None,
    }
    assert Course.model_validate(COURSE | stored).passages[0].text == key["text"]
    lesson = Pupil(open_school(store, Scripted(), course=stored)).start()
    assert "Multiplying counts equal groups" in lesson.model_dump_json()
    assert key["text"] not in lesson.model_dump_json()
    found = store.courses.library(TITLE).search("Rivers\nWater runs downhill.", 9)
    assert (found[0].place, {own.file for own in found}) == ("Rivers", {"notes.md"})
