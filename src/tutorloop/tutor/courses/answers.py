"""Finding where a text answers a course's questions. Texts here are in symbols."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from itertools import pairwise

from tutorloop.records import Exercise, ReplyInput
from tutorloop.skills.checks import cues, mark_answer
from tutorloop.skills.checks.keys import Key, key_of
from tutorloop.skills.checks.leaks import gives_away
from tutorloop.tutor.courses.course import Course

# "1.", "(a)", "q2:", "check 1 -", "第1题" or a table's first cell.
NUMBERING = re.compile(
    r"(?:^|(?<=\s))(?:\|? ?(?:q|no\.?|question|task|check|problem) ?\d{1,3}[a-z]? ?[-–.):|]?|第.{1,3}题:?"
    r"|\(?\d{1,3}[a-z]?(?:\.(?!\d)|[)、])|\([a-z]\)|^\|? ?\d{1,3} ?\|)(?= ?[^\s|])"
)

_NUMBER = re.compile(r"\d+(?:[./]\d+)?")
_TOKEN = re.compile(rf"{_NUMBER.pattern}|[^\W\d_一-鿿]+|[一-鿿+×÷]")
_ANSWER_LABEL = re.compile(
    r"(?:\b(?:answer|ans|solution|key)|答案?|解)[\]】\"]? ?(?:[:=】]|is\b|是|为)\W*[^\W_]"
)
_ASSESSMENT = re.compile(r"\b(?:check|assessment|quiz|test|question|q\d)|题|测验|检测")
_SHORTEST = 4  # Tokens. A shorter question, such as 9 × 7, turns up in any table.
_ANCHORS = 4
_RESTATED = 0.8  # The share of a question's tokens, in their order.
_LINES_TO_A_LABEL = 8  # Room for options or working.
_LONGEST_ANSWER = 300  # Characters.


@dataclass(frozen=True, eq=False)
class Asked:
    """A task's question, or a check's, that has a key."""

    problem: Exercise
    key: Key

    @cached_property
    def tokens(self) -> list[str]:
        return _TOKEN.findall(self.key.question)

    @cached_property
    def givens(self) -> set[str]:
        return set(_NUMBER.findall(self.key.question))

    @cached_property
    def results(self) -> set[str]:
        return set(_NUMBER.findall(self.key.text)) if self.key.values else set()

    @property
    def is_to_work_out(self) -> bool:
        """The answer to any other question is a fact, which the material is there to teach."""
        return bool(self.givens and self.results)

    def is_told_by(self, text: str) -> bool:
        return bool(gives_away(text[:_LONGEST_ANSWER], ReplyInput(problem=self.problem)))


class Answers:
    """A course's questions and keys, indexed so that a long text is read once."""

    def __init__(self, course: Course) -> None:
        checks = (Exercise(**dict(check)) for task in course.tasks for check in task.checks)
        problems = dict.fromkeys([*(task.problem for task in course.tasks), *checks])
        asked = [Asked(problem, key) for problem in problems if problem and (key := key_of(problem))]
        self._keys = {tuple(_TOKEN.findall(question.key.text)) for question in asked} - {()}
        self._by_result: dict[str, list[Asked]] = defaultdict(list)
        self._by_anchor: dict[tuple[str, ...], list[tuple[Asked, int]]] = defaultdict(list)
        counts = Counter(pair for question in asked for pair in _pairs(question.tokens))
        for question in asked:
            if question.is_to_work_out:
                self._by_result[max(question.results)].append(question)
            if len(question.tokens) >= _SHORTEST:
                rarest = sorted(enumerate(_pairs(question.tokens)), key=lambda found: counts[found[1]])
                for place, pair in rarest[:_ANCHORS]:
                    self._by_anchor[pair].append((question, place))

    def is_a_key(self, text: str) -> bool:
        """Whether the whole text is some question's key."""
        return tuple(_TOKEN.findall(text)) in self._keys

    def has_a_result(self, text: str) -> bool:
        """Whether it holds the key of a question to work out. One digit turns up by chance."""
        return any(len(number) > 1 and number in self._by_result for number in _NUMBER.findall(text))

    def works_one_out(self, text: str) -> bool:
        """As "9 × 7 = 63" does, or "9 boxes hold 63 pens", for 9 boxes of 7 pens."""
        numbers = set(_NUMBER.findall(text))
        asked = (question for number in numbers for question in self._by_result.get(number, ()))
        return any(_is_about(question, text, numbers) and question.is_told_by(text) for question in asked)

    def restated(self, lines: Sequence[str]) -> Iterator[tuple[Asked, range]]:
        """Each question that is asked again and answered, with its lines. It may run over several."""
        found = [(number, token) for number, line in enumerate(lines) for token in _TOKEN.finditer(line)]
        tokens = [token[0] for _, token in found]
        tried = set()
        for at, pair in enumerate(_pairs(tokens)):
            for question, place in self._by_anchor.get(pair, ()):
                if (question, start := max(at - place - 2, 0)) in tried:
                    continue
                tried.add((question, start))
                near = tokens[start : at - place + len(question.tokens) + 3]
                if not question.givens <= set(near):
                    continue
                blocks = SequenceMatcher(None, question.tokens, near, autojunk=False).get_matching_blocks()[
                    :-1
                ]
                if (share := sum(block.size for block in blocks) / len(question.tokens)) < _RESTATED:
                    continue
                first, _ = found[start + blocks[0].b]
                last, token = found[start + blocks[-1].b + blocks[-1].size - 1]
                after = [lines[last][token.end() :], *lines[last + 1 : last + _LINES_TO_A_LABEL]]
                # A text that teaches a fact has most of the words of the question about it.
                is_asked = share == 1 or question.is_to_work_out or "?" in after[0][:20]
                if is_asked and (line := _answering(question, after, is_exact=share == 1)) is not None:
                    yield question, range(first, last + line + 1)


def _is_about(asked: Asked, text: str, numbers: set[str]) -> bool:
    """Whether its numbers are this question's by more than chance."""
    if not asked.results <= numbers or asked.results <= asked.givens:
        return False
    words = set(cues.content_words(text))
    shared = words.intersection(cues.content_words(asked.key.question))
    retells = cues.length_of([*shared]) >= 2 and 2 * len(shared) >= len(words)
    has_all, has_no_other = asked.givens <= numbers, numbers <= asked.givens | asked.results
    if has_all and len(asked.givens) > 1:
        return has_no_other or retells
    names_it = _ASSESSMENT.search(text) and _ANSWER_LABEL.search(text)
    return has_no_other and bool(retells or names_it) and (has_all or len(max(asked.results, key=len)) > 1)


def _answering(asked: Asked, after: Sequence[str], *, is_exact: bool) -> int | None:
    """Which line answers: 0 is the rest of the question's own. On a worksheet, the next question comes."""
    for number, line in enumerate(after):
        if number and NUMBERING.match(line):
            break
        said = line.lstrip(" ?.!。:|\"',")[:_LONGEST_ANSWER]
        if following := NUMBERING.search(said, 0 if "?" in said else 1):
            said = said[: following.start()]
        # Words may be put in another way, and a value may not.
        if _ANSWER_LABEL.search(said) and ((is_exact and not asked.key.values) or asked.is_told_by(said)):
            return number
        if number and "?" in said:
            break
        if (
            (number < 2 or asked.is_to_work_out)
            and _TOKEN.search(said)
            and _is_the_answer(asked, said, on_its_line=not number)
        ):
            return number
    return None


def _is_the_answer(asked: Asked, said: str, *, on_its_line: bool) -> bool:
    if mark_answer(said, asked.problem):
        return True
    if asked.key.choice:
        return False
    if asked.key.values:
        comes_to_it = "=" in said and set() < asked.results <= set(_NUMBER.findall(said.rpartition("=")[2]))
        return comes_to_it or ((on_its_line or "=" in said) and asked.is_told_by(said))
    fresh = set(cues.content_words(asked.key.text)) - set(cues.content_words(asked.key.question))
    words = cues.content_words(said)
    is_brief = on_its_line or len(words) <= 3 * len(fresh) + len(asked.tokens)
    return is_brief and 2 * len(fresh & set(words)) >= len(fresh) > 0


def _pairs(tokens: Sequence[str]) -> list[tuple[str, ...]]:
    return list(pairwise(tokens))
