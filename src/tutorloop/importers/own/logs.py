"""Users' own files to logs: read, join the problem bank, mask."""

from collections.abc import Iterator
from pathlib import Path

from tutorloop.importers import chat
from tutorloop.importers.options import Options
from tutorloop.importers.own import table, transcript
from tutorloop.importers.own.bank import Bank
from tutorloop.importers.own.speakers import Speakers
from tutorloop.importers.privacy.masking import mask
from tutorloop.importers.privacy.pseudonyms import Names, pseudonym_key
from tutorloop.importers.privacy.roster import read_roster
from tutorloop.importers.report import Report
from tutorloop.records import Log
from tutorloop.records.errors import located


class OwnLogs:
    """What all the files of one import share."""

    def __init__(self, format: str, options: Options, report: Report) -> None:
        self._format, self._options, self._report = format, options, report
        people = read_roster(options.roster, options.roster_encoding, report) if options.roster else []
        self._names = Names(people, pseudonym_key(), report) if people else None
        self._speakers = Speakers(options, people, report)
        self._bank = Bank(options.problems, options, report) if options.problems else None

    def read(self, path: Path) -> Iterator[Log]:
        if self._format == "chat":
            drafts = chat.drafts(path, self._report)
        else:
            reader = table if self._format == "table" else transcript
            drafts = reader.drafts(path, self._options, self._speakers, self._report)
        for draft in drafts:
            with located(path):
                if self._bank:
                    self._bank.join(draft)
                mask(draft, self._names, not self._options.no_mask, self._report)
                log = draft.log()
            yield log
