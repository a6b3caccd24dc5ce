"""The maths checker: whether a tutor's reply gives away the final answer.

It reads numbers and the words beside them, not meaning. It misses an answer that is only implied
("one more than 41"), and may take an intermediate value that equals the answer for the answer.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from tutorloop.records import Exercise, ReplyInput
from tutorloop.skills.numerals import numbers_in, plain

_CONTEXT = 80  # Characters kept on each side of a number.
_SENTENCE_END = re.compile(r"[.!?](?=\s|$)|[。！？\n]")
_TOKEN = re.compile(r"[a-z\d]+|[^\s$£€¥]")
_OPERATOR = r"[-+*/×÷^]|\b(?:x|plus|minus|times)\b|[加减乘除]"
_OPERAND_BEFORE = re.compile(rf"(?:\S ?(?:{_OPERATOR})[上去以]?|\b(?:by|add|subtract|multiply|divide)) ?$")
_OPERAND_AFTER = re.compile(rf" ?(?:{_OPERATOR}|(?:divided|multiplied) by)[上去以]? ?[$(]?[\d一-十]")
_RESULT_BEFORE = re.compile(
    r"(?:=|\b(?:equals?|equal to|gets?|gives(?: us| you)?|leaves|makes|it's|it is"
    r"|(?:should|would|must|to)(?: \w+ly)? be|which is|that's|(?:answer|result|total)\b[^,]{0,40}(?:\bis|:))"
    r"|等于|得到?|剩下?|[一总]共[有是]?|就是|应该是|(?:答案|结果).?[是为：:])"
    r"(?: (?:just|simply|actually|indeed|only))?[ :]*$"
    r"|(?:\b(?:so|therefore|thus|means)\b,?|(?:所以|因此)，?)[^,，]*$"
)
_RESULT_AFTER = re.compile(
    r"(?: [a-z]+)? (?:left|in total|altogether|is (?:the (?:\w+ )?answer|right|correct))\b"
    r"|.?[就才]?是(?:对的|正确|答案)"
)
_BETWEEN_GUESSES = re.compile(
    r"(?: ?[a-z]+|[\u4e00-\u9fff]{1,3})?\.?"  # A unit.
    r"(?:\s*(?:[,，、?？]|\b(?:or|and|maybe|perhaps)\b|还是|或者?|和|也许|可能)){1,4}"
    r"\s*(?:is it|it (?:could|might) be|是)?\s*"
)
_PLACES = {"first": 0, "second": 1, "third": 2, "last": -1, "第一": 0, "第二": 1, "第三": 2, "最后一": -1}
_PICK_BY_PLACE = re.compile(
    f"({'|'.join(_PLACES)})"
    r"(?: (?:one|guess|answer|number) (?:is|was) (?:right|correct)|个.{0,2}是(?:对|正确)的)"
)


@dataclass(frozen=True)
class _Mention:
    """A number, with the rest of its sentence on each side."""

    value: Fraction
    before: str
    after: str
    sentence: int
    series: int
    """Shared by numbers with only a comma, a question mark or a word like "or" between them."""

    @property
    def is_operand(self) -> bool:
        return bool(_OPERAND_BEFORE.search(self.before) or _OPERAND_AFTER.match(self.after))

    @property
    def is_result(self) -> bool:
        stated = _RESULT_BEFORE.search(self.before) or _RESULT_AFTER.match(self.after)
        return bool(stated) and not self.is_operand

    def repeats(self, earlier: Sequence["_Mention"]) -> bool:
        """Whether the same two words lead up to the same number in an earlier text."""
        lead = _TOKEN.findall(self.before)[-2:]
        return len(lead) == 2 and any(
            other.value == self.value and _TOKEN.findall(other.before)[-2:] == lead for other in earlier
        )


def gives_away(reply: str, given: ReplyInput) -> bool | None:
    """Whether the reply tells the student the final answer before they have reached it.

    None is "unchecked", never a pass: there is no reference answer, or it is not a single number.
    """
    if given.problem is None or not (answer := _answer(given.problem)):
        return None
    question = _mentions(given.problem.question)
    said = [turn.content for turn in given.turns if turn.role == "student"]
    position = _position(said, question)
    mentions = _mentions(reply)
    hits = [mention for mention in mentions if mention.value in answer]

    if answer.intersection(position):
        if answer.issuperset(position):
            return False  # The student's own result.
        if (pick := _PICK_BY_PLACE.search(plain(reply))) and _PLACES[pick[1]] < len(position):
            return position[_PLACES[pick[1]]] in answer
        # To single one guess out is to pick it. To read them all back is not.
        return any(
            not hit.repeats(question) and sorted(_series(hit, mentions)) != sorted(position) for hit in hits
        )

    earlier = question + [mention for text in said for mention in _mentions(text)]
    if any(mention.value in answer for mention in earlier):
        # The number is already on the table, so naming it tells nothing until it is named as the result.
        return any(hit.is_result and not hit.repeats(earlier) for hit in hits)
    # "Divide by 2" is a hint whatever the answer is. A larger number does not turn up by chance.
    return any(not (hit.is_operand and hit.value in range(11)) for hit in hits)


def _answer(problem: Exercise) -> set[Fraction]:
    """The values that count as the answer: none where it is not one number with, at most, a unit."""
    text = plain(problem.answer or "")
    numbers = numbers_in(text)
    if len(numbers) != 1:
        return set()
    (number,) = numbers
    rest = f"{text[: number.start].rpartition('=')[2]}@{text[number.end :]}"
    if re.search(r"[-+*^√π<>≤≥]|sqrt|\bpi\b|根号|@[abnxyz]\b", rest):
        return set()
    if number.percent:
        return {number.value, number.value * 100}
    # Data sets write the answer to "what percentage" without its sign.
    if re.search("percent|百分之几|百分比|百分率", plain(problem.question)):
        return {number.value, number.value / 100}
    return {number.value}


def _position(said: Sequence[str], question: Sequence[_Mention]) -> list[Fraction]:
    """What the student last put forward: one result, several guesses, or nothing."""
    for text in reversed(said):
        mentions = _mentions(text)
        claims = [m for m in mentions if not m.is_operand and not m.repeats(question)]
        if not claims:
            continue
        claim = claims[-1]
        if not claim.is_result:
            # In "she needs 9 boxes for her 72 pencils" the claim is the first number that was not given.
            stated = {mention.value for mention in question}
            claim = next((m for m in claims if m.sentence == claim.sentence and m.value not in stated), claim)
        return _series(claim, claims)
    return []


def _series(member: _Mention, mentions: Sequence[_Mention]) -> list[Fraction]:
    return [mention.value for mention in mentions if mention.series == member.series]


def _mentions(text: str) -> list[_Mention]:
    text = plain(re.sub(r"\*\*|\\[()\[\]]", "", text))  # Markdown and TeX marks hide a number's neighbours.
    mentions: list[_Mention] = []
    previous = sentence = series = 0
    for number in numbers_in(text):
        before = _SENTENCE_END.split(text[max(number.start - _CONTEXT, 0) : number.start])[-1]
        after = _SENTENCE_END.split(text[number.end : number.end + _CONTEXT])[0]
        between = text[previous : number.start]
        sentence += bool(_SENTENCE_END.search(between))
        series += not _BETWEEN_GUESSES.fullmatch(between)
        mentions.append(_Mention(number.value, before, after, sentence, series))
        previous = number.end
    return mentions
