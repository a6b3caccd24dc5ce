"""A table with one turn a row."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from tutorloop.importers import limits
from tutorloop.importers.draft import Draft
from tutorloop.importers.options import Options
from tutorloop.importers.own.conversations import FACTS, Assembler, Facts, Line
from tutorloop.importers.own.ordering import Readings, by_time, lacks_am_or_pm, readings, turn_number
from tutorloop.importers.own.sheets import Layout, Sheet, read_sheets
from tutorloop.importers.own.speakers import MOST_UNKNOWN, Speakers, unknown_speakers
from tutorloop.importers.own.vocabulary import LOG_HEADERS, folded, without_point
from tutorloop.importers.own.workbooks import NumberCell, as_typed
from tutorloop.importers.privacy.consent import is_a_note, is_negative, is_read_as_consent
from tutorloop.importers.privacy.participants import Participant, by_header, column_of, participants_in
from tutorloop.importers.report import Report, listed, quoted
from tutorloop.records import UserError
from tutorloop.records.errors import located

_FIELDS = tuple(dict.fromkeys(LOG_HEADERS[0].values()))
_MAY_GROUP = re.compile(r"id|.*(?:编号|学号)|(?:student|pupil|learner|user|学生)(?:id|name|姓名)?")


def drafts(path: Path, options: Options, speakers: Speakers, report: Report) -> Iterator[Draft]:
    assembler = Assembler("table", options, report)
    for sheet in read_sheets(path, _layout(options), report, options.encoding, options.sheet):
        for draft in _Table(sheet, options, speakers, report).drafts(assembler):
            draft.participants.append(Participant(None, notes=(sheet.name,)))
            yield draft


def _layout(options: Options) -> Layout:
    chosen = {}
    for entry in options.column:
        name, sign, header = (part.strip() for part in entry.partition("="))
        if not sign or name.lower() not in _FIELDS:
            raise UserError(f"--column {entry}: write FIELD=HEADER, with one of {', '.join(_FIELDS)}")
        chosen[name.lower()] = header
    return Layout(
        LOG_HEADERS,
        suffices=lambda fields: "text" in fields and ("role" in fields or "speaker" in fields),
        needs="a speaker column and a text column",
        mend="say which is which, as in --column speaker=HEADER --column text=HEADER",
        chosen=chosen,
    )


class _Table:
    def __init__(self, sheet: Sheet, options: Options, speakers: Speakers, report: Report) -> None:
        self._sheet, self._options, self._speakers, self._report = sheet, options, speakers, report
        self._columns = columns = dict(sheet.columns)
        self._chosen = {entry.partition("=")[0].strip().lower() for entry in options.column}
        if "order" in columns and "time" in columns:
            counts_rows = folded(sheet.header[columns["order"]]) in LOG_HEADERS[-1]
            if "order" not in self._chosen and (counts_rows or "time" in self._chosen):
                del columns["order"]
        placing = ("order",) if "order" in columns else ("date", "time") if "time" in columns else ()
        self._placing = [columns[name] for name in placing if name in columns]
        self._facts = [(name, columns[name]) for name in FACTS if name in columns]
        self._kept = [(sheet.header[at], at) for at in map(self._column_called, options.keep)]
        self._senses = options.senses()
        consent = [at for at, header in enumerate(sheet.header) if is_read_as_consent(header, self._senses)]
        used = {*sheet.columns.values(), *(at for _, at in self._kept), *consent}
        self._unused = {at: 0 for at in range(len(sheet.header)) if at not in used}
        self._check_grouping()
        self._about = [
            at
            for at, header in enumerate(sheet.header)
            if (
                column_of(header) and at not in (columns["text"], columns.get("speaker"), columns.get("role"))
            )
            or at in consent
            or at not in sheet.columns.values()
        ]
        # With no roster, a column of notes matters only where it refuses. Its ids would defeat the cache.
        self._notes = {
            at
            for at, header in enumerate(sheet.header)
            if not (options.roster or column_of(header)) and is_a_note(header, self._senses)
        }
        self._participants = lru_cache(maxsize=65_536)(self._participants_in)
        for at in consent:
            report.noted[f"column {quoted(sheet.header[at])} read as consent"] += 1

    def drafts(self, assembler: Assembler) -> Iterator[Draft]:
        place, conversations = self._sheet.place, self._conversations()
        for at, cells in self._unused.items():
            column = quoted(self._sheet.header[at] or at + 1)
            self._report.left_out[f"cell of unused column {column}"] += cells
        for name in list(conversations):
            lines = conversations.pop(name)  # So that its memory serves the records.
            if "conversation" in self._columns:
                parts = [lines]
            elif "order" in self._columns and len(restarts := self._at_restarts(lines)) > 1:
                parts = restarts
            else:
                parts = assembler.at_blank_lines(place, lines)
            for part in parts:
                yield from assembler.drafts(place, name, self._in_order(part))

    def _column_called(self, header: str) -> int:
        sheet = self._sheet
        names = [folded(cell) for cell in sheet.header]
        if folded(header) not in names:
            where = f"{sheet.place} {sheet.header_number}"
            raise UserError(f"{where}: no column {quoted(header)} to keep; use one of {listed(sheet.header)}")
        return names.index(folded(header))

    def _check_grouping(self) -> None:
        sheet = self._sheet
        if "conversation" in self._columns or "conversation" in self._chosen or self._options.blank_lines:
            return
        for header in (sheet.header[at] for at in self._unused):
            if _MAY_GROUP.fullmatch(folded(header)):
                raise UserError(
                    f"{sheet.place} {sheet.header_number}: {quoted(header)} may tell conversations apart; "
                    f"give --column {quoted('conversation=' + header)}, or --column conversation= if not"
                )

    def _conversations(self) -> dict[str, list[Line]]:
        place, column = self._sheet.place, self._columns.get("conversation")
        conversations: dict[str, list[Line]] = {}
        unknown: dict[str, int] = {}
        current, gap, interleaved, unnamed = "", 0, False, 0
        for number, cells in self._sheet.rows:
            if not any(cells):
                gap += 1
                continue
            self._report.rows += 1
            try:
                line = self._line(number, cells, unknown)
            except UserError as error:
                raise UserError(f"{place} {number}: {error}") from error
            if len(unknown) >= MOST_UNKNOWN:
                break
            if line is None:
                continue
            if column is not None and not (line.role or cells[column] or current):
                self._report.left_out["row with no text"] += bool(line.facts)
                continue
            if column is not None:
                name = without_point(cells[column]) or current  # People write an id once, on its first row.
                unnamed = unnamed or (0 if cells[column] else number)
                interleaved |= name != current and name in conversations
                if not name or (unnamed and interleaved):
                    raise UserError(
                        f"{place} {unnamed}: this row could be in any conversation; fill in its id"
                    )
                current = name
            lines = conversations.setdefault(current, [])
            if lines and lines[-1].facts == line.facts:
                line.facts = lines[-1].facts  # One copy of a problem that is repeated on every row.
            line.gap, gap = gap, 0
            lines.append(line)
            if column is not None and len(lines) > limits.CONVERSATION_TURNS:
                limits.check_turn_count(len(lines), f"{place} {number}: ")
        if unknown:
            raise unknown_speakers(place, unknown)
        return conversations

    _date = ""

    def _line(self, number: int, cells: list[str], unknown: dict[str, int]) -> Line | None:
        for at in self._unused:
            self._unused[at] += bool(cells[at])
        text = self._typed(cells[self._columns["text"]])
        limits.check_turn(text)
        facts: Facts = tuple(
            (name, without_point(cells[at]) if name == "problem_id" else self._typed(cells[at]))
            for name, at in self._facts
            if cells[at]
        )
        stated, speaker = (cells[self._columns[n]] if n in self._columns else "" for n in ("role", "speaker"))
        *date, time = [cells[at] for at in self._placing] or [""]
        self._date = "".join(date) or self._date  # Where it has a column, it may be written only once.
        position = f"{self._date} {time}".strip() if time else ""
        about = tuple(
            "" if at in self._notes and not is_negative(cells[at]) else cells[at] for at in self._about
        )
        if not text:
            self._report.left_out["row with no text"] += bool(stated or speaker or not facts)
            role = self._speakers.role(stated) or self._speakers.role(speaker)
            present = self._participants(about, speaker, role or ("student" if speaker else None))
            answers = any(participant.consent in ("yes", "no") for participant in present)
            line = Line(number, None, facts=facts, position=position, participants=present)
            return line if facts or answers else None
        if not stated and not speaker:
            raise UserError("this row has text but no speaker; fill one in, or delete the row")
        speakers = self._speakers
        role = speakers.role(stated) or speakers.role(speaker) or speakers.others
        if role in (None, "text"):
            unknown.setdefault(stated or speaker, number)
        kept = tuple((header, str(cells[at])) for header, at in self._kept if cells[at])
        present = self._participants(about, speaker or stated, role)
        return Line(number, role, text, facts, position=position, kept=kept, participants=present)

    def _participants_in(
        self, about: tuple[str, ...], speaker: str, role: str | None
    ) -> tuple[Participant, ...]:
        row = by_header((self._sheet.header[at], cell) for at, cell in zip(self._about, about, strict=True))
        return participants_in(row, speaker, role, self._senses)

    def _typed(self, cell: str) -> str:
        shown = cell.shown() if isinstance(cell, NumberCell) else None
        return shown or as_typed(cell, self._options.date_cells, self._report)

    def _numbers(self, lines: list[Line]) -> list[float]:
        numbers: list[float] = []
        for line in lines:
            try:
                numbers.append(turn_number(line.position))
            except UserError as error:
                raise UserError(f"{self._sheet.place} {line.number}: {error}") from error
        return numbers

    def _at_restarts(self, lines: list[Line]) -> list[list[Line]]:
        """With no ids, a conversation starts wherever the numbers start again."""
        turns = [line for line in lines if line.role]
        numbers = self._numbers(turns)
        starts = {
            line.number
            for line, number, before in zip(turns[1:], numbers[1:], numbers, strict=False)
            if number == numbers[0] < before
        }
        parts: list[list[Line]] = [[]]
        for line in lines:
            if line.number in starts:
                parts.append([])
            parts[-1].append(line)
        return parts

    def _in_order(self, lines: list[Line]) -> list[Line]:
        turns = [line for line in lines if line.role]
        if not any(line.position for line in turns):
            return lines
        order = self._by_number(turns) if "order" in self._columns else self._by_time(turns)
        self._report.noted["conversation put in order"] += order != sorted(order)
        self._report.left_out["repeated row"] += len(turns) - len(order)
        # Rows of facts alone stay where they are, and the turns take each other's places.
        ordered = (turns[at] for at in order)
        return [placed for line in lines if (placed := next(ordered, None) if line.role else line)]

    def _by_number(self, turns: list[Line]) -> list[int]:
        """A question and its reply may share a number, as may one speaker's adjacent rows."""
        numbers = self._numbers(turns)
        last: dict[tuple[float, str | None], int] = {}
        order = []
        for at, line in enumerate(turns):
            earlier = last.get((numbers[at], line.role))
            if earlier is not None and turns[earlier].text == line.text:
                continue
            if earlier is not None and numbers[at - 1] != numbers[at]:
                raise UserError(
                    f"{self._sheet.place} {line.number}: a second turn {line.position} in one conversation; "
                    "give each its own id, or keep the file's order with --column order="
                )
            last[numbers[at], line.role] = at
            order.append(at)
        return sorted(order, key=numbers.__getitem__)

    def _by_time(self, turns: list[Line]) -> list[int]:
        times: list[Readings] = []
        for line in turns:
            try:  # Chat exports write a time only when it changes.
                times.append(times[-1] if times and not line.position else readings(line.position))
            except UserError as error:
                raise UserError(f"{self._sheet.place} {line.number}: {error}") from error
        with located(f"{self._sheet.place} {turns[0].number}"):
            twelve_hour = all(lacks_am_or_pm(line.position) for line in turns if line.position)
            return by_time(times, self._options.date_order, twelve_hour)
