"""Text in which each turn starts "Teacher: …" or "学生：…"."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from tutorloop.importers import limits
from tutorloop.importers.draft import Draft
from tutorloop.importers.options import Options
from tutorloop.importers.own.conversations import FACTS, Assembler, Line
from tutorloop.importers.own.decoding import text_lines
from tutorloop.importers.own.speakers import MOST_UNKNOWN, Speakers, unknown_speakers, without_remark
from tutorloop.importers.own.vocabulary import LOG_HEADERS, folded
from tutorloop.importers.privacy.consent import (
    Senses,
    concerns_consent,
    consent_in,
    is_read_as_consent,
    refusal_in,
    speaks_of_consent,
)
from tutorloop.importers.privacy.participants import Participant
from tutorloop.importers.report import Report
from tutorloop.records import UserError
from tutorloop.records.errors import located

_DATE = r"\d{4}[-/年]\d\d?[-/月]\d\d?日?[ T]"
_STAMP = rf"[\[(（]?(?:{_DATE})?(?:[上下]午 ?)?\d\d?:\d\d(?::\d\d)?(?:\.\d+)?(?: ?[AaPp][Mm])?[\])）]?"
# A time in place of the colon, as WeChat and QQ write. In "Student 1:25", though, student 1 says 25.
_STAMPED = re.compile(
    rf"(?P<label>[^:：]{{1,60}}?)\s{{1,4}}(?!\d:\d\d(?!:| ?[AP]M))(?P<stamp>{_STAMP})(?P<text>\s+[^\s:：].*|)"
)
_STAMP_FIRST = re.compile(rf"(?P<stamp>{_DATE}\d\d?:\d\d:\d\d) (?P<label>[^:：【]{{1,60}})(?P<text>)")
_MESSAGE_TIME = re.compile(rf"{_DATE}.*:\d\d:\d\d")
_CUE_TIMES = re.compile(r"[\d:]{4,9}[.,]\d{1,3} *--> *[\d:]{4,9}[.,]\d")
_NEXT_SPEAKER = re.compile(r"(?:(?<=[。？！])|(?<=[.?!\s])\s|(?<=\?))(?P<label>\w[\w ()（）]{0,19})[:：]")
_SEMICOLON = re.compile(r"(?P<label>[^;；:：]{1,20})[;；](?P<text>.*)")
_LABELLED = re.compile(
    rf"(?:[-*•>] |\d{{1,5}}[.)、] ?)?(?:{_STAMP}[ \t-]{{0,3}})?(?:\*\*)?"
    rf"(?:【(?P<boxed>[^】]{{1,40}})】[:：]?|(?P<label>[^:：*]{{1,60}}?)(?: ?{_STAMP})?(?:\*\*)?\s?[:：])"
    r"(?(label)(?:\*\*(?=\s))?)(?P<text>.*)"
)
_HEADING = re.compile(
    r"[#=*\[【 -]{0,12}(?:(?:conversation|dialogue|dialog|session|lesson|transcript|对话|会话|片段|案例)"
    r"(?: ?id| ?编号)?[ :：#]{0,3}(?P<id>[\w-]{0,30}\d[\w-]{0,30}|[一二三四五六七八九十]{1,3})"
    r"|第 ?(?P<nth>[\d一二三四五六七八九十]{1,6}) ?(?:课|节课?|段对话|次辅导))"
    r"(?:[=*\]】 -]{0,12}|(?:[:：]| [-–—] ).{0,80}| ?[(（][^()（）]{1,60}[)）])",
    re.IGNORECASE,
)
_RULE = re.compile(r"[-=*_—]{3,}")
_NAME = re.compile(
    r"[A-ZÀ-Þ][^\W_]*(?:[ .'-]{1,2}[A-ZÀ-Þ\d][^\W_]*){0,2}|[a-z][a-z\d._@-]{2,}|[a-z]{2,} [a-z'-]{2,}"
    r"|[\u4e00-\u9fff]{1,4}\d{0,2}|[\u4e00-\u9fff]{1,8}(?:[·•・][\u4e00-\u9fff]{1,8}){1,3}"
)
_SMALL_WORD = re.compile(r"\b(?:the|this|that|is|are|it|we|you|your|my|for|in|of|to|and|out|so|now|try)\b")
_MATHS_OR_ADDRESS = re.compile(r"[A-Z]{1,3} ?[:：] ?[A-Z]{1,3} ?[=＝]|(?:[A-Z]|[a-z]{1,3})\(|\w+://")
_PROSE = re.compile(
    r"[解答例注即则设问]\d*|(?:hint|step|note|answer|example|solution|question|problem|check|remember|tip|so|given|then"
    r"|first|second|next|finally|part|case|method|result|total|ratio|area|formula|recall|think|try)s?\d{0,2}"
    r"|提示|注意|例如|比如|答案|解答|解析|分析|已知|所以|因为|结果|公式|总结|思考|问题|题目|列式|算式|验算|检验"
    r"|证明|记住|首先|然后|最后|.一.|第.步|(?:步骤|方法|解法).?"
)
_FACT_LABELS = {name: field for tier in LOG_HEADERS for name, field in tier.items() if field in FACTS}
_HEAD_LABELS = re.compile(
    r"date|time|class|grade|subject|topic|title|school|unit|note|exported|source"
    r"|日期|时间|班级|年级|科目|学科|课题|主题|标题|学校|地点|备注"
)
_DOUBTFUL = "possible speaker read as part of a turn"


def drafts(path: Path, options: Options, speakers: Speakers, report: Report) -> Iterator[Draft]:
    place, assembler = f"{path}, line", Assembler("transcript", options, report)
    parser = _Parser(place, speakers, options.senses(), report)
    for number, line in _without_cues(text_lines(path, options.encoding, report), report):
        parser.feed(number, line)
    sections = parser.finish()
    if not sections:
        raise UserError(f'{path}: there are no turns in it; start each with "Teacher:" or "学生："')
    marked = len(sections) > 1 and options.blank_lines != "split"
    sections.reverse()
    while sections:
        name, lines = sections.pop()
        # A heading names its conversation, so blank lines under it are only spacing.
        unparted = marked or (name and options.blank_lines != "split")
        for part in [lines] if unparted else assembler.at_blank_lines(place, lines):
            for draft in assembler.drafts(place, name, part):
                draft.participants += parser.for_all
                yield draft


def _without_cues(lines: Iterable[str], report: Report) -> Iterator[tuple[int, str]]:
    """Numbered lines, less the times of WebVTT and SRT cues and the ids above them."""
    held: list[tuple[int, str]] = []
    after_a_gap = True
    for number, line in enumerate(map(str.rstrip, lines), 1):
        if _CUE_TIMES.match(line):
            report.left_out["subtitle cue's number or times"] += 1 + len(held)
            held = []
            continue
        yield from held
        held = [(number, line)] if after_a_gap and re.fullmatch(r"[\da-f/-]+", line) else []
        if not held:
            yield number, line
        after_a_gap = not line
    yield from held


@lru_cache(maxsize=4096)
def _speaker(label: str, role: str) -> tuple[Participant]:
    return (Participant(role, (label,), consent=refusal_in(label)),)


def _may_be_a_name(name: str, line: str) -> bool:
    return bool(_NAME.fullmatch(name)) and not (
        _is_prose(name, line) or (" " in name and _SMALL_WORD.search(name))
    )


def _is_prose(label: str, line: str) -> bool:
    return bool(_PROSE.fullmatch(folded(label)) or _MATHS_OR_ADDRESS.match(line))


class _Parser:
    """Sorts lines into sections, each with an optional head of facts and then its turns."""

    def __init__(self, place: str, speakers: Speakers, senses: Senses, report: Report) -> None:
        self._place, self._speakers, self._report = place, speakers, report
        self._sections: list[tuple[str, list[Line]]] = []
        self._name = ""
        self._facts: dict[str, str] = {}
        self._lines: list[Line] = []
        self._open_fact: str | None = None
        self._gap = 0
        self._rule = ""
        """A row of dashes is a divider, unless the rest of a written sum follows it."""
        self._unknown: dict[str, int] = {}
        self._senses = senses
        self._waiting: list[Participant] = []
        """The headings and answers on consent that go with the next turn."""
        self.for_all: list[Participant] = []
        """The answers above the file's first heading."""

    def feed(self, number: int, raw: str) -> None:
        line = raw.lstrip()
        if not line:
            self._gap += 1
            self._open_fact = None
            self._settle()
            return
        label, text, heads_a_message = self._parts(line)
        role = self._role(label)
        if role and role != "text":
            self._speak(number, label, role, text)
        elif not role and self._answers(number, label, text):
            return  # Any gap above it is the next turn's.
        elif role or not (self._divides(number, line) or self._states(number, label, text)):
            name = without_remark(label)
            if role or self._speakers.others == "text" or self._is_a_title(label):
                self._continue(number, raw)
            elif raw != line or not (
                heads_a_message or self._speakers.is_on_roster(name) or _may_be_a_name(name, line)
            ):
                self._report.noted[_DOUBTFUL] += bool(self._lines) and self._is_doubtful(name, line)
                self._continue(number, raw)
            elif self._speakers.others:
                self._speak(number, name, self._speakers.others, text)
            else:
                self._unknown.setdefault(name, number)
        self._gap = 0
        if len(self._unknown) >= MOST_UNKNOWN:
            self.finish()

    def finish(self) -> list[tuple[str, list[Line]]]:
        if self._unknown:
            more = ". For a label that is part of a turn, give --role 'LABEL=text'"
            raise unknown_speakers(self._place, self._unknown, more)
        self._start("")
        self._report.left_out["problem or answer with no turns"] += len(self._facts)
        return self._sections

    def _parts(self, line: str) -> tuple[str, str, bool]:
        """The label, the text, and whether the line is a chat's header, whose label may be any nickname."""
        if found := _STAMP_FIRST.fullmatch(line) or _STAMPED.fullmatch(line):
            label, text = found["label"].strip(), found["text"].strip()
            if self._role(label) or (not text and found["stamp"].count(":") == 2):
                return label, text, bool(_MESSAGE_TIME.match(found["stamp"]))
        found = _SEMICOLON.match(line)  # The colon's key, without Shift.
        if found and self._role(found["label"]) in ("tutor", "student"):
            return found["label"], found["text"].strip(), False
        if found := _LABELLED.match(line):
            return (found["boxed"] or found["label"]).strip(), found["text"].strip(), False
        return "", "", False

    def _is_doubtful(self, label: str, line: str) -> bool:
        """Whether a line of text starts with a speaker and no colon, or with a few words and one."""
        if self._role(line.split(maxsplit=1)[0]) in ("tutor", "student"):
            return True
        return (
            len(label) > 1 and label[0].isalpha() and len(label.split()) <= 4 and not _is_prose(label, line)
        )

    def _is_a_title(self, label: str) -> bool:
        return not self._lines and bool(_HEAD_LABELS.fullmatch(folded(label)))

    def _role(self, label: str) -> str | None:
        if not label or (len(label) == 1 and label.isascii() and label.islower()):  # "t: 5" is a variable.
            return None
        return None if self._is_a_title(label) else self._speakers.role(label)

    def _start(self, name: str) -> None:
        self._settle()
        if self._lines:
            facts = tuple((fact, text.strip()) for fact, text in self._facts.items() if text.strip())
            self._lines[0].facts = facts + self._lines[0].facts
            self._sections.append((self._name, self._lines))
            self._name, self._facts, self._lines = "", {}, []
        self._name, self._rule, self._open_fact = name or self._name, "", None

    def _speak(self, number: int, label: str, role: str, text: str) -> None:
        waiting, self._waiting = self._waiting, []
        if self._rule:
            self._start("")
        self._report.rows += 1
        self._lines.append(Line(number, role, gap=self._gap, participants=(*_speaker(label, role), *waiting)))
        self._say(number, text)

    def _say(self, number: int, text: str) -> None:
        """Add to the last turn, until the other side answers on the same line."""
        done = 0
        for found in _NEXT_SPEAKER.finditer(text):
            label = found["label"].strip()
            role = self._role(label)
            if role not in ("tutor", "student"):
                continue
            if role == self._lines[-1].role or (len(label) == 1 and label.isascii()):  # S may be an area.
                self._report.noted[_DOUBTFUL] += 1
                continue
            self._report.noted["turn begun in the middle of a line"] += 1
            self._report.rows += 1
            self._lines[-1].text += text[done : found.start()]
            self._lines.append(Line(number, role, gap=-1, participants=_speaker(label, role)))
            done = found.end()
        self._lines[-1].text += text[done:]

    def _divides(self, number: int, line: str) -> bool:
        if _RULE.fullmatch(line):
            if self._gap or not self._lines:
                self._start("")
            else:
                self._rule += f"\n{line}"
            return True
        apart = self._gap or self._rule or not self._lines
        if heading := _HEADING.fullmatch(line):
            if not self._sections and not self._lines:
                self.for_all += [participant for participant in self._waiting if participant.consent]
            self._start(heading["id"] or heading["nth"])
        elif apart and re.match(r"#{1,3} ", line) and not _PROSE.fullmatch(folded(line)):
            self._report.left_out["title line"] += 1
            self._start("")
        else:
            return False
        self._note(number, line)
        return True

    def _note(self, number: int, line: str) -> None:
        """A heading or a title, which may say whose dialogue follows, or that they refuse."""
        with located(f"{self._place} {number}"):
            self._waiting.append(Participant(None, consent=refusal_in(line), notes=(line,)))

    def _answers(self, number: int, label: str, text: str) -> bool:
        """Whether the line is one such as "Consent: no". Among turns, "I agree: yes" is speech."""
        if not concerns_consent(label, self._senses):
            return False
        if self._lines and not (speaks_of_consent(label) and len(text) < 12 and label[0] not in "我I"):
            return False
        with located(f"{self._place} {number}"):
            answer = consent_in({label: text}, self._senses)
        if not (answer or is_read_as_consent(label, self._senses)):
            return False
        self._waiting.append(Participant(None, consent=answer))
        if not self._gap and not self._rule:
            self._settle()
        return True

    def _settle(self) -> None:
        """An answer that no turn follows belongs to the turns above it."""
        if self._lines:
            self._lines[-1].participants += tuple(self._waiting)
            self._waiting = []

    def _states(self, number: int, label: str, text: str) -> bool:
        """Whether the line is a fact. Within a turn, "Answer: 42" and "Result: 1" are speech."""
        fact = _FACT_LABELS.get(folded(label))
        if fact in ("problem", "problem_id") and (self._rule or (self._gap and self._lines)):
            self._report.noted["conversation begun at a problem line"] += 1
            waiting, self._waiting = self._waiting, []
            self._start("")
            self._waiting = waiting
        if fact and not self._lines:
            if fact in self._facts:
                raise UserError(f"{self._place} {number}: a second {fact} before any turn; keep one")
            if text or fact == "problem":
                self._facts[fact], self._open_fact = text, fact if fact == "problem" else None
            return True
        if fact in ("outcome", "rating") and folded(label) in LOG_HEADERS[0] and text:
            if any(name == fact for name, _ in self._lines[-1].facts):
                raise UserError(f"{self._place} {number}: a second {fact} in one conversation; keep one")
            self._lines[-1].facts += ((fact, text),)
            return True
        return False

    def _continue(self, number: int, raw: str) -> None:
        if self._lines:
            self._say(number, self._rule + "\n" * (min(self._gap, 1) + 1) + raw)
            text, self._rule = self._lines[-1].text, ""
        elif self._open_fact:
            text = self._facts[self._open_fact] = f"{self._facts[self._open_fact]}\n{raw}"
        else:
            self._report.left_out["title line"] += 1
            self._note(number, raw)
            return
        limits.check_turn(text, f"{self._place} {number}: ")
