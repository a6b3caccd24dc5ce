"""Users' own files to logs: read, keep out those without consent, join the problem bank, mask."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from tutorloop.importers import chat
from tutorloop.importers.draft import Draft
from tutorloop.importers.options import Options
from tutorloop.importers.own import table, transcript
from tutorloop.importers.own.bank import Bank
from tutorloop.importers.own.speakers import Speakers
from tutorloop.importers.own.vocabulary import folded
from tutorloop.importers.privacy.masking import mask
from tutorloop.importers.privacy.participants import Participant
from tutorloop.importers.privacy.people import Person, people_introduced, people_labelled
from tutorloop.importers.privacy.pseudonyms import Names, pseudonym_key
from tutorloop.importers.privacy.refusals import Refusals
from tutorloop.importers.privacy.roster import read_roster
from tutorloop.importers.report import Report, quoted
from tutorloop.records import Log, UserError
from tutorloop.records.errors import located


class OwnLogs:
    """What all the files of one import share. Every file is surveyed before any is read."""

    def __init__(self, format: str, options: Options, report: Report) -> None:
        self._format, self._options, self._report = format, options, report
        self._roster: list[Person] = []
        if options.roster:
            self._roster = read_roster(
                options.roster, options.roster_encoding, report, senses=options.senses()
            )
        self._speakers = Speakers(options, self._roster)
        self._refusals = Refusals(self._roster)
        self._bank = Bank(options.problems, options, report) if options.problems else None
        self._labels, self._introduced, self._keys = set[str](), set[Person](), set[str]()

    def survey(self, report: Report, path: Path) -> Iterator[Draft]:
        """Learn who is named and who refuses, which bears on dialogues before and after."""
        for draft in self._drafts(path, report):
            self._refusals.hear(draft)
            self._labels.update(name for participant in draft.participants for name in participant.names)
            self._introduced.update(
                person for turn in draft.turns for person in people_introduced(turn.content)
            )
            self._keys.update(map(folded, draft.labels))
            yield draft

    def read(self, path: Path) -> Iterator[Log]:
        for key in self._options.keep if self._format == "chat" else ():
            if folded(key) not in self._keys:
                raise UserError(f"--keep: no row has another key {quoted(key)}; check its spelling")
        for draft in self._drafts(path, self._report):
            if not draft.turns:
                self._report.left_out["row with no turns"] += 1
                continue
            if reason := self._refusals.reason(draft, self._report):
                self._report.refuse(reason)
                continue
            with located(path):
                if self._bank:
                    self._bank.join(draft)
                mask(draft, self._names, not self._options.no_mask, self._report)
                log = draft.log()
            yield log

    def _drafts(self, path: Path, report: Report) -> Iterator[Draft]:
        if self._format == "chat":
            drafts = chat.drafts(path, self._options, report)
        else:
            reader = table if self._format == "table" else transcript
            drafts = reader.drafts(path, self._options, self._speakers, report)
        for draft in drafts:
            draft.participants.append(Participant(None, notes=(path.stem,)))
            yield draft

    @cached_property
    def _names(self) -> Names | None:
        """A name in the logs that is part of a fuller one, as Ada is of Ada Example, is the same person."""
        people = list(self._roster)
        met = self._introduced | {person for label in self._labels for person in people_labelled(label)}
        fuller = Names(
            [*people, *(person for person in met if person.given and person.family)], b"", Report()
        )
        listed = Names(people, b"", Report())
        for person in [] if self._options.no_mask else met:
            if not (listed if person.given and person.family else fuller).knows(person.untitled):
                people.append(person)
        self._report.noted["person named in the logs, and on no --roster"] += len(people) - len(self._roster)
        return Names(people, pseudonym_key(), self._report) if people else None
