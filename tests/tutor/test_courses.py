import shutil
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

from tests import tiny
from tests.tutor.school import SETTINGS
from tutorloop.records.files import shipped
from tutorloop.tutor.courses.material import split
from tutorloop.tutor.courses.reading import find_course, read_course
from tutorloop.tutor.courses.retrieval import Library
from tutorloop.tutor.settings import load_settings

OUTLINE = "concepts: [Sums]\ntasks:\n  - {question: 'What is 2 + 2?', answer: 4, concepts: Sums}\n"


def read(path):
    return read_course(path, SETTINGS.domains, Counter())


def write_pdf(path, text):
    figure = Figure()
    figure.text(0.1, 0.5, text)
    figure.savefig(path)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "My course").mkdir()
    (tmp_path / "My course/course.yaml").write_text(OUTLINE)
    return tmp_path / "My course"


@given(
    st.lists(
        st.sampled_from(["word ", "Stop. ", "分数", "。", "\n", "\n\n", "x" * 170, "🙂" * 90]), max_size=80
    )
)
def test_splitting_loses_no_text_and_keeps_passages_short(pieces):
    passages = list(split(text := "".join(pieces)))
    assert "".join("".join(passages).split()) == "".join(text.split())
    assert all(0 < len(passage.encode()) <= 610 for passage in passages)


@pytest.mark.parametrize(
    ("name", "query", "source"),
    [
        ("example-en", "why do heavy things float?", "notes.md, Density"),
        ("example-en", "I added the denominators", "notes.md, Adding fractions"),
        ("example-zh", "分母不一样怎么通分", "笔记.md, 分数加法"),
        ("example-zh", "草叶上的水珠", "笔记.md, 露和雾"),
    ],
)
def test_retrieval_finds_the_passage_in_either_language(name, query, source):
    library = Library(read(find_course(name)))
    assert library.search(query, 2)[0].source == source
    assert library.search("zebra 斑马 12", 2) == library.search("", 2) == []


def test_embeddings_find_what_shares_no_word(folder, store, tutorloop):
    (folder / "notes.md").write_text("# A\nWater runs downhill.\n# B\n7 + 7 = 14")
    encoder = tiny.save(folder.parent / "encoder", "bert", template=None)
    assert tutorloop("course", "add", folder, "--embeddings", encoder)[0] == 0
    assert store.courses.library("My course").search("B\n7 + 7 = 14", 1)[0].place == "B"
    assert Library(read(folder)).search("B\n7 + 7 = 14", 1) == []


def test_a_folder_of_markdown_text_and_pdf_is_added_replaced_and_removed(folder, store, tutorloop):
    (folder / "unit 1").mkdir()
    (folder / "unit 1/a.MD").write_text("# Title\n\nOne.\n```\n# not a heading\n```")
    (folder / "b.txt").write_text("# Two.")
    (folder / "empty.txt").touch()
    (folder / "._b.txt").write_bytes(b"\0\5")
    (folder / "photo.jpg").write_bytes(b"\xff\xd8")
    write_pdf(folder / "c.pdf", "Three things float.")
    code, out, err = tutorloop("course", "add", folder)
    assert (code, out) == (0, "Added My course (en): 1 task, 1 concept, 3 passages\n")
    assert ".jpg files (1)" in err
    passages = store.courses.library("My course").course.passages
    assert [own.source for own in passages] == ["b.txt", "c.pdf, p. 1", "unit 1/a.MD, Title"]
    assert [own.text for own in passages[:2]] == ["# Two.", "Three things float."]
    assert tutorloop("course", "add", folder, "--reveal-after", "never")[1].startswith("Replaced")
    assert store.courses.library("My course").course.reveal_after == "never"
    assert [tutorloop("course", "remove", "My course")[0] for _ in range(2)] == [0, 2]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_a_course_saved_on_windows_reads_the_same(tmp_path, encoding):
    for path in shutil.copytree(find_course("example-zh"), tmp_path / "copy").iterdir():
        path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")
    assert read(tmp_path / "copy") == read(find_course("example-zh"))


def test_a_file_of_problems_is_a_course(tmp_path):
    assert len(read(shipped("examples") / "problems.jsonl").tasks) == 56
    (tmp_path / "口算.csv").write_text("题目,答案\n三加四是多少？,7\n三加四是多少？,7\n", "gb18030")
    course = read(tmp_path / "口算.csv")
    assert (course.title, course.language, [task.answer for task in course.tasks]) == ("口算", "zh", ["7"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (OUTLINE, "- a", "a course is a mapping"),
        ("concepts: Sums", "concepts: Sum", "'Sum' is not under `concepts`"),
        ("[Sums]", "{Sums: Tables, Tables: Sums}", "need each other"),
        ("tasks:\n", "tasks:\n  - {id: a, question: 'What is 2 + 2?', concepts: X}\n", "'X' is not under"),
        ("answer", "anser", "tasks.0.anser: unknown key"),
        ("answer: 4", "domain: sport", "no domain is called 'sport'"),
        ("answer: 4", "reading: lost.md", "no text in a file 'lost.md'"),
        ("question: 'What is 2 + 2?'", "description: Add.", "an answer needs its question"),
        ("What is", "x" * 2000, "at most 2000 characters"),
        ("tasks:", "reveal_after: false\ntasks:", "a number of wrong answers, or never"),
        ("'What is 2 + 2?'", r'"What is $2 \times 2$?"', "line 3: double quotes would spoil"),
        ("tasks:", "title: Bus #5\ntasks:", "line 2: YAML would drop"),
        ("answer: 4", "answer: 4, answer: 5", "duplicate key"),
        ("tasks:", "language: fr\ntasks:", "language"),
    ],
)
def test_a_wrong_outline_is_named_with_its_fault(folder, tutorloop, old, new, message):
    (folder / "course.yaml").write_text(OUTLINE.replace(old, new))
    code, _, err = tutorloop("course", "add", folder)
    assert (code, "course.yaml" in err, message in err) == (2, True, True)


def test_material_that_cannot_be_read_is_refused_by_name(folder, tutorloop):
    write_pdf(folder / "scan.pdf", "")
    assert "scan.pdf: there is no text in it" in tutorloop("course", "add", folder)[2]
    (folder / "scan.pdf").write_bytes(b"%PDF-1.4 cut")
    assert "scan.pdf: cannot read this PDF" in tutorloop("course", "add", folder)[2]
    (folder / "course.yaml").unlink()
    assert "there is no course.yaml" in tutorloop("course", "add", folder)[2]
    assert tutorloop("course", "list")[1] == ""


@pytest.mark.parametrize("answer", ["007", "3.10", "0.00001", "true", "2026-01-02", "1:30"])
def test_values_are_read_as_they_were_written(folder, answer):
    (folder / "a.md").write_text("# Laws\n## F = ma\n## Mass\nIt is in kg.")
    outline = OUTLINE.replace("4", f"{answer}, reading: ./a.md, domain: ").replace(
        "[Sums]", "[Sums: , Area: Sums]"
    )
    (folder / "course.yaml").write_text(f"reveal_after: Never # 3 is usual\n{outline}")
    course = read(folder)
    assert (course.tasks[0].answer, course.reveal_after) == (answer, "never")
    assert course.concepts == {"Sums": (), "Area": ("Sums",)}
    assert [own.text for own in course.reading_of(course.tasks[0])] == ["F = ma", "It is in kg."]


def test_a_schools_phrases_may_be_listed_with_chinese_commas(tmp_path):
    (tmp_path / "own.yaml").write_text("care:\n  phrases: [不想上学，想消失]\n", "utf-8")
    assert load_settings(tmp_path / "own.yaml").care.phrases == ("不想上学", "想消失")


def test_adding_a_course_says_how_many_tasks_have_no_key(folder, tutorloop):
    bank = folder / "bank.csv"
    bank.write_text("id,question,Outcome\n1,2 + 2?,4\n")
    code, _, err = tutorloop("course", "add", bank)
    assert (code, "No task has a key" in err, "unused column 'Outcome'" in err) == (0, True, True)
    bank.write_text("question,answer\n2 + 2?,4\n3 + 3?,\n")
    assert (
        "1 of 2 tasks has no key, such as the task that begins '3 + 3?'"
        in tutorloop("course", "add", bank)[2]
    )
    assert "key" not in tutorloop("course", "add", folder)[2]
    (folder / "course.yaml").write_text(OUTLINE.replace("answer: 4, ", ""))
    assert "No task has a key" in tutorloop("course", "add", folder)[2]
