"""Keeping answer keys out of a course's material, which learners see."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath

from tutorloop.skills.checks.spoken import in_symbols
from tutorloop.tutor.courses.answers import NUMBERING, Answers
from tutorloop.tutor.courses.course import Course, Passage

_TITLE = re.compile(
    r"answer ?keys?\b|\bmark(?:ing)? ?(?:scheme|guide)|^\W*answers (?:to|for)\b"
    r"|(?:\banswers|答案)(?:[\W\d]*$| ?[-–—(])|参考答案|答案[与及和]?解析|^\W*答案[与及和]"
    r"|评分(?:标准|细则)"
)
_NAME = re.compile(r"\banswers\b|答案")  # A file's name gathers words such as "final" and 副本.
_BETWEEN_WORDS = re.compile(r"[_.-]|(?<=[a-z\d])(?=[A-Z])")
# A chemist's "solutions" and a map's "key" are material, so these count only over a question's result.
_LIKELY_TITLE = re.compile(r"(?:\b(?:solutions?|keys?)|解答)[\W\d]*$|^\W*solutions (?:to|for)\b")
_LIKELY_NAME = re.compile(r"^answer\b|\banswer$")
# What stands between a worked example's question and its answer.
_LABEL = re.compile(r"\W*(?:solution|解答|答案[:】])[\W\d]*")
# As in "Checking answers", "Check your answers" and 怎样检查答案.
_ABOUT_ANSWERS = re.compile(r"(?:ing|\byour|\band|\bcheck) answers|(?:检[查验]|验算|估计|核对|你的).?答案")
_SHORT_FILE = 20  # Passages: about four pages. A textbook is not lost for one page.
_LONGEST_TITLE = 40  # Characters, of a line in the text.
_PAGE = re.compile(r"p\. \d+")
_LISTED = 0.75  # The share of a list that must be keys: a list of materials may well name two.


def without_keys(course: Course) -> tuple[Course, list[int]]:
    """The course as learners may see it, and the places of the passages that it keeps.

    A file that is or holds an answer key goes whole. A task's reading and a long file lose only that part,
    and so do notes that answer a question in passing.
    """
    if not course.passages:
        return course, []
    answers, readings = Answers(course), {task.reading for task in course.tasks}
    by_file: dict[str, list[int]] = defaultdict(list)
    for place, passage in enumerate(course.passages):
        by_file[passage.file].append(place)
    kept: list[int] = []
    for file, places in by_file.items():
        withheld = _withheld([course.passages[place] for place in places], answers, file in readings)
        kept += (place for number, place in enumerate(places) if number not in withheld)
    passages = tuple(course.passages[place] for place in sorted(kept))
    files = {None, *(passage.file for passage in passages)}
    tasks = (
        task if task.reading in files else task.model_copy(update={"reading": None}) for task in course.tasks
    )
    return course.model_copy(update={"passages": passages, "tasks": tuple(tasks)}), sorted(kept)


def may_head_a_key(heading: str) -> bool:
    title = in_symbols(heading)
    return bool(_TITLE.search(title) or _LIKELY_TITLE.search(title)) and not _ABOUT_ANSWERS.search(title)


def _withheld(passages: Sequence[Passage], answers: Answers, is_a_reading: bool) -> set[int]:
    """Which of one file's passages."""
    headings = ["" if _PAGE.fullmatch(passage.place) else in_symbols(passage.place) for passage in passages]
    texts = [list(filter(None, map(in_symbols, passage.text.splitlines()))) for passage in passages]
    everything, is_short = set(range(len(passages))), len(passages) <= _SHORT_FILE
    names = PurePosixPath(passages[0].file).with_suffix("").parts
    if any(_names_a_key(in_symbols(_BETWEEN_WORDS.sub(" ", name)), texts, answers) for name in names):
        return everything

    keys: set[int] = set()
    lines: list[tuple[int, str]] = []
    for number, (heading, text) in enumerate(zip(headings, texts, strict=True)):
        opens = [heading] if heading and (not number or heading != headings[number - 1]) else []
        passage = [*opens, *text]
        titles = [
            line
            for at, line in enumerate(passage)
            if (at < len(opens) or _may_be_a_title(line))
            and not ((lines or at) and _labels_an_example(passage[at : at + 2], answers))
        ]
        lines += ((number, line) for line in passage)
        if any(_is_a_title(title, texts[number : number + 3], answers) for title in titles):
            keys.update(
                range(number, len(passages) if is_short else _end_of_key(passages, texts, number, answers))
            )
        if _lists_keys(text, answers):
            keys.add(number)

    restated = list(answers.restated([line for _, line in lines]))
    answered = {lines[line][0] for _, span in restated for line in span}
    # Notes may well ask "What is a fraction?" and say what it is.
    is_a_key = (
        keys
        or len({question for question, _ in restated}) > 1
        or any(question.is_to_work_out for question, _ in restated)
    )
    if is_a_key and is_short and not is_a_reading:
        return everything
    return keys | answered | {number for number, line in lines if answers.works_one_out(line)}


def _end_of_key(
    passages: Sequence[Passage], texts: Sequence[Sequence[str]], title: int, answers: Answers
) -> int:
    """A key runs to the end of its section or page, and on through what holds results."""
    for number in range(title + 1, len(passages)):
        is_new = passages[number].place != passages[number - 1].place
        if is_new and not any(map(answers.has_a_result, texts[number])):
            return number
    return len(passages)


def _may_be_a_title(line: str) -> bool:
    return len(line) <= _LONGEST_TITLE and not re.search(r"[.?!。,]|\b(?:the|an?)\b|[你我的出]", line)


def _labels_an_example(line_and_next: Sequence[str], answers: Answers) -> bool:
    """As "答案：5" does. Over a numbered list or one of the course's results, it begins a key."""
    return bool(_LABEL.fullmatch(line_and_next[0])) and not any(
        NUMBERING.match(line) or answers.has_a_result(line) for line in line_and_next
    )


def _names_a_key(name: str, texts: Sequence[Sequence[str]], answers: Answers) -> bool:
    if _NAME.search(name):
        return not _ABOUT_ANSWERS.search(name)
    return _is_a_title(name, texts, answers) or (
        bool(_LIKELY_NAME.search(name)) and _has_a_result(texts, answers)
    )


def _is_a_title(title: str, under: Sequence[Sequence[str]], answers: Answers) -> bool:
    if _TITLE.search(title):
        return not _ABOUT_ANSWERS.search(title)
    return bool(_LIKELY_TITLE.search(title)) and _has_a_result(under, answers)


def _has_a_result(texts: Sequence[Sequence[str]], answers: Answers) -> bool:
    return any(answers.has_a_result(NUMBERING.sub("", line)) for text in texts for line in text)


def _lists_keys(text: Sequence[str], answers: Answers) -> bool:
    """Answers without their questions, as in "1. 42  2. 63"."""
    entries = (entry for line in text for part in NUMBERING.split(line) for entry in re.split("[;|]", part))
    said = [entry.rpartition(": ")[2] for entry in entries if re.search(r"\w", entry)]
    keys = {entry.strip() for entry in said if answers.is_a_key(entry)}
    is_numbered = len(NUMBERING.findall("\n".join(text))) > 1 or all(map(NUMBERING.match, text))
    if is_numbered and sum(bool(re.search(r"\d\D*\d", key)) for key in keys) > 1:
        return True
    rest = said[1:] if len(said) > 2 and not answers.is_a_key(said[0]) else said  # The first may be a title.
    return (is_numbered or len(keys) > 1) and sum(map(answers.is_a_key, rest)) >= _LISTED * len(rest) > 0
