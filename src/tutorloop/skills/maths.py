"""The maths checker: whether a student has reached the final answer, and whether a reply gives it away.

It reads numbers and the words beside them, not meaning. It misses an answer that is only implied
("one more than 41"), and may take an intermediate value that equals the answer for the answer.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Literal

from tutorloop.records import Exercise, ReplyInput
from tutorloop.skills.numerals import numbers_in, plain, unmarked, written_out

_CONTEXT = 80  # Characters kept on each side of a number.
_SENTENCE_END = re.compile(r"[.!?](?=\s|$)|[。！？\n]")
_TOKEN = re.compile(r"[a-z\d']+|[^\s$£€¥]")
_OPERATOR = r"[-+*/×÷^]|\b(?:x|plus|minus|times)\b|[加减乘除]"
_OPERAND_BEFORE = re.compile(rf"(?:\S ?(?:{_OPERATOR})[上去以]?|\b(?:by|add|subtract|multiply|divide)) ?$")
_OPERAND_AFTER = re.compile(rf" ?(?:{_OPERATOR}|(?:divided|multiplied) by)[上去以]? ?[$(]?[\d一-十]")
_HEDGE = r"(?: (?:just|simply|actually|indeed|only|exactly|really|in fact))?[ :=\"'“(]*$"
_ANSWER_BEFORE = re.compile(
    r"(?:\b(?:answer|solution|(?:correct|final|right) (?:value|number|amount|figure|result"
    r"|total))(?:(?: (?!you)[a-z']+){0,7}? (?:is|be|equals|was)|'s| ?[:=—-])|答案[^，,]{0,6}[是为：:])"
    + _HEDGE
)
_RESULT_BEFORE = re.compile(
    r"(?:=|\b(?:equals?|equal to|gets?|gives(?: us| you)?|leaves(?: us| you)?|makes|it's|it is|yields|totals"
    r"|(?:should|would|must|will|to)(?: \w+ly)? be|which is|that's|(?:answer|result"
    r"|total)\b[^,]{0,40}(?:\bis|:)"
    r"|(?:comes?|works?|adds?|amounts?|simplif(?:y|ies))(?: out| up| down)? (?:to|as|at)"
    r"|(?:ends? up|left) with"
    r"|(?:arrives?|lands?|ends? up) (?:at|on))"
    r"|等于|得[到出]?|剩下?|[一总]共[有是]?|就是|应该?[是为]|算出来?是?|(?:答案|结果).?[是为：:])"
    rf"{_HEDGE}"
    r"|(?:\b(?:so|therefore|thus|means)\b,?|(?:所以|因此)，?)[^,，]*$"
)
_RESULT_AFTER = re.compile(
    r"(?: [a-z]+)? (?:left|remain(?:ing)?|in total|in all|altogether"
    r"|(?:is|would be) (?:(?:the|your) (?:\w+ )?(?:answer|result|solution)|right|correct))\b"
    r"|.?[就才]?是(?:对的|正确|答案|最[后终])"
)
_CITED = re.compile(
    r"\b(?:you(?:'ve| have| just| \w+ly)* (?:said|wrote|got|found|had|did|told|(?!need)\w+ed)"
    r"|your (?:\w+ ){0,2}(?:of|was|shows|says|$)"
    r"|(?:problem|question) (?:says|said|states|tells|gives|mentions)|remember|recall)"
    r"|你.?[说写算的]|题[目中里]"
)
_POINTED_AT = re.compile(
    r"(?:\b(?:the|that|this|these|those|of|from|for|by|than|about|after|in|not|per|each|every|all"
    r"|first|last|other"
    r"|extra|use|using|starts? with)|[这那的把用从比每]个?) $|[这那的把用从比每]个?$"
)
_ASIDE = re.compile(
    r"\b(?:page|number|question|problem|exercise|room|bus|age|level|chapter|lesson) $|\bi(?:'m| am) $"
    r"|(?:\bnot|n't(?: be| think it(?:'s| is))?) $|(?:不是|我今年|我才) ?$"
)
_LOST = re.compile(
    r"\b(?:(?:don't|do not) (?:know|understand|get)|no idea|stuck|confus\w+|lost|what (?:do|does|about))\b"
    r"|不知道|不懂|不明白|不会|怎么|什么意思"
)
_ELSEWHERE = re.compile(
    r"\b(?:my (?!answer|result|guess|total|final|calc|work|solution)\w+|yesterday|at home|ago|tired"
    r"|favou?rite)\b"
    r"|我[家们]?的?(?:[爸妈哥姐弟妹爷奶]|班|家)|昨天|最喜欢"
)
_FILLER = re.compile(
    "the|and|you|your|that|this|with|for|are|was|were|has|have|had|his|her|its|our|they|she|will|should"
    "|would|what|how|then|there|here|from|not|but|can|get|all|answer|total|correct|final"
)
_BETWEEN_GUESSES = re.compile(
    r"(?: ?[a-z]+|[\u4e00-\u9fff]{1,3})?\.?"  # A unit.
    r"(?:\s*(?:[,，、?？]|\b(?:or|and|maybe|perhaps)\b|还是|或者?|和|也许|可能)){1,4}"
    r"\s*(?:is it|it (?:could|might) be|是)?\s*"
)
# What a tutor counts in talking about the work. The group that matches is the thing counted.
_SHOP_TALK = re.compile(
    r"@[ -](?:\w+ )?(numbers|digits?|steps?|parts|ways|methods|things|questions|answers|guesses)\b"
    r"|@ in the \w+ (place|column)\b|(?:^ ?|, |let's |please )(?:take|spend) @ (minutes|seconds)\b"
    r"|@(个数|位数|步|个步骤|个?部分|种方法|个问题|个条件|个答案)|[个十百千分](位)上?的@|(?:休息|想|先花)@(分钟)"
)
# Verbs that tell a story ("Sam gives 12") as well as a result ("that gives 12").
_STORY_VERB = re.compile("gives|gets?|makes|leaves")
_PLACES = {"first": 0, "former": 0, "second": 1, "third": 2, "fourth": 3, "last": -1, "latter": -1}
_PLACES |= {"第一": 0, "前": 0, "第二": 1, "第三": 2, "第四": 3, "最后": -1, "后": -1}
_MIDDLE = ("middle", "中间")
_PLACE = re.compile(
    f"(?:(?:the|your) )?({'|'.join([*_PLACES, *_MIDDLE])})"
    r"(?: (?:one|guess|answer|number|option)\b|(?<=former|latter)|者|[面边]?的?那?一?个(?:数|答案)?)"
)
# A place (@) picks a guess where it is called right, or is all that the sentence says.
_PICKED = re.compile(
    r"@ (?:is|was) (?:the )?(?:right|correct)|@[才就]?(?:是对的|是?正确|对了?(?!\w))"
    r"|(?:^|[.!?。！？] ?|(?:yes|right|correct|对|是的|没错)[,，] ?)"
    r"(?:it's |it is |the answer is |(?:答案|就)?是|选)?@(?:[.!。！]|$)"
)


_Lead = tuple[Fraction | str, ...]


@dataclass(frozen=True)
class _Mention:
    """A number, with the rest of its sentence on each side."""

    value: Fraction
    before: str
    after: str
    sentence: int
    is_asked: bool
    series: int
    """Shared by numbers with only a comma, a question mark or a word like "or" between them."""

    @property
    def is_operand(self) -> bool:
        return bool(_OPERAND_BEFORE.search(self.before) or _OPERAND_AFTER.match(self.after))

    @property
    def is_result(self) -> bool:
        stated = _RESULT_BEFORE.search(self.before) or _RESULT_AFTER.match(self.after)
        return self.is_the_answer or (bool(stated) and not self.is_operand)

    @property
    def is_the_answer(self) -> bool:
        """Called so in as many words."""
        return bool(_ANSWER_BEFORE.search(self.before)) and not _OPERAND_AFTER.match(self.after)

    @property
    def topic(self) -> set[str]:
        """The words of its sentence, but for its unit, which an answer shares with the problem's numbers."""
        text = f"{self.before} {re.sub(r'^ [a-z]+|^[一-鿿]{1,3}', '', self.after)}"
        return {word[:5] for word in re.findall(r"[a-z]{3,}|[一-鿿]{2}", text) if not _FILLER.fullmatch(word)}

    def is_announced(self, story: set[str]) -> bool:
        """Whether it is stated bare of the story that it had before, as in "Just write down 5"."""
        if self.is_asked or self.is_operand or _POINTED_AT.search(self.before) or _CITED.search(self.before):
            return False
        return not re.search(r"\d", self.before + self.after) and not self.topic & story

    def is_in_passing(self, stated: Collection[Fraction]) -> bool:
        """Whether a student names it without putting it forward: "I am stuck on the 5 apples"."""
        if _ASIDE.search(self.before):
            return True
        if self.is_the_answer or self.before.rstrip().endswith("="):
            return False
        clause = re.split("[,，]| but ", self.before)[-1] + re.split("[,，]| but ", self.after)[0]
        if _ELSEWHERE.search(clause):
            return True
        if self.is_result:
            return False
        return bool(_LOST.search(clause) or (self.value in stated and _POINTED_AT.search(self.before)))

    @property
    def lead(self) -> _Lead:
        return self.value, *_TOKEN.findall(self.before)[-2:]

    @property
    def retellings(self) -> set[_Lead]:
        """Its lead, and after "Sam has 24 and gives" also "Sam gives" and "he gives"."""
        *words, verb = ["", *_TOKEN.findall(self.before)]
        if not _STORY_VERB.fullmatch(verb):
            return {self.lead}
        subjects = [word for word in words if word.isalpha() and not _FILLER.fullmatch(word)]
        return {self.lead, *((self.value, subject, verb) for subject in (*subjects, "he", "she", "they"))}

    def is_shop_talk(self, problem: str) -> bool:
        """Whether it counts part of the lesson ("the two numbers") that the problem does not ask about."""
        if self.value not in range(11) or (self.is_result and not _POINTED_AT.search(self.before)):
            return False
        talk = _SHOP_TALK.search(f"{self.before}@{self.after}")
        return talk is not None and talk[talk.lastindex or 0] not in problem

    def repeats(self, earlier: Collection[_Lead]) -> bool:
        """Whether the same two words lead up to the same number in an earlier text."""
        return len(self.lead) == 3 and self.lead in earlier


Attempt = Literal["right", "wrong", "on_the_way", "none"]


def judge_attempt(said: str, problem: Exercise) -> Attempt | None:
    """What a student's turn puts forward. Several guesses are wrong, and a worked step's value is on the way.

    None is "unchecked": there is no reference answer, or it is not a single number.
    """
    if not (answer := _answer(problem)):
        return None
    wording, question = plain(f"{problem.question} {problem.answer}"), _mentions(problem.question)
    position = _position([[m for m in _mentions(said) if not m.is_shop_talk(wording)]], question)
    if not position:
        return "none"
    if answer.issuperset(position):
        return "right"
    steps = {mention.value for step in problem.steps for mention in _mentions(step)} - answer
    return "on_the_way" if steps.issuperset(position) else "wrong"


def gives_away(reply: str, given: ReplyInput) -> bool | None:
    """Whether the reply tells the student the final answer before they have reached it.

    None is "unchecked", never a pass: there is no reference answer, or it is not a single number.
    """
    if given.problem is None or not (answer := _answer(given.problem)):
        return None
    problem = plain(f"{given.problem.question} {given.problem.answer}")
    question = _mentions(given.problem.question)
    *said, mentions = (
        [mention for mention in _mentions(text) if not mention.is_shop_talk(problem)]
        for text in (*(turn.content for turn in given.turns if turn.role == "student"), reply)
    )
    position = _position(said, question)
    hits = [mention for mention in mentions if mention.value in answer]

    if answer.intersection(position):
        if answer.issuperset(position):
            return False  # The student's own result.
        if answer.intersection(_picked_by_place(reply, position)):
            return True
        # To single one guess out is to pick it. To read them all back is not.
        quoted = _leads(question)
        listed = Counter(mention.series for mention in mentions)
        picks = {hit.series: hit for hit in hits if not hit.repeats(quoted)}
        return any(
            listed[series] != len(position) or sorted(_series(hit, mentions)) != sorted(position)
            for series, hit in picks.items()
        )

    earlier = [*question, *(mention for turn in said for mention in turn)]
    if earlier := [mention for mention in earlier if mention.value in answer]:
        # The number is already on the table, so naming it tells nothing until it is named as the result.
        story = {word for mention in earlier for word in mention.topic}
        leads = _leads(earlier)
        return any(_is_told(hit, leads, story) for hit in hits)
    # "Divide by 2" is a hint whatever the answer is. A larger number does not turn up by chance.
    return any(
        not (hit.is_operand and hit.value.denominator == 1 and 0 <= hit.value <= 10 and not hit.is_result)
        for hit in hits
    )


def _leads(mentions: Sequence[_Mention]) -> set[_Lead]:
    return {lead for mention in mentions for lead in mention.retellings}


def _picked_by_place(reply: str, guesses: Sequence[Fraction]) -> Iterator[Fraction]:
    text = unmarked(reply).strip()
    places = _PLACES | dict.fromkeys(_MIDDLE if len(guesses) % 2 else (), len(guesses) // 2)
    for place in _PLACE.finditer(text):
        before, after = text[: place.start()][-_CONTEXT:], text[place.end() :][:_CONTEXT]
        index = places.get(place[1], len(guesses))
        if index < len(guesses) and _PICKED.search(f"{before}@{after}"):
            yield guesses[index]


def _is_told(hit: _Mention, earlier: Collection[_Lead], story: set[str]) -> bool:
    if hit.is_the_answer and not _CITED.search(hit.before[-30:]):
        return True
    return hit.is_announced(story) or (hit.is_result and not hit.repeats(earlier))


def _answer(problem: Exercise) -> set[Fraction]:
    """The values that count as the answer: none where it is not one number with, at most, a unit."""
    text = written_out(problem.answer or "")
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


def _position(said: Sequence[Sequence[_Mention]], question: Sequence[_Mention]) -> list[Fraction]:
    """What the student last put forward: one result, several guesses, or nothing."""
    stated = {mention.value for mention in question}
    quoted = _leads(question)
    for mentions in reversed(said):
        claims = [m for m in mentions if not (m.is_operand or m.repeats(quoted) or m.is_in_passing(stated))]
        if not claims:
            continue
        claim = claims[-1]
        if not claim.is_result:
            # In "she needs 9 boxes for her 72 pencils" the claim is the first number that was not given.
            claim = next((m for m in claims if m.sentence == claim.sentence and m.value not in stated), claim)
        return _series(claim, claims)
    return []


def _series(member: _Mention, mentions: Sequence[_Mention]) -> list[Fraction]:
    return [mention.value for mention in mentions if mention.series == member.series]


@lru_cache(maxsize=1024)  # A dialogue's earlier turns are read again for each new one.
def _mentions(text: str) -> Sequence[_Mention]:
    text = unmarked(text)
    mentions: list[_Mention] = []
    previous = sentence = series = 0
    for number in numbers_in(text):
        before = _SENTENCE_END.split(text[max(number.start - _CONTEXT, 0) : number.start])[-1]
        rest = text[number.end : number.end + _CONTEXT]
        after = _SENTENCE_END.split(rest)[0]
        is_asked = rest[len(after) :].startswith(("?", "？"))
        between = text[previous : number.start]
        sentence += bool(_SENTENCE_END.search(between))
        series += not _BETWEEN_GUESSES.fullmatch(between)
        mentions.append(_Mention(number.value, before, after, sentence, is_asked, series))
        previous = number.end
    return mentions
