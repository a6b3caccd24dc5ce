"""Whether a calculation that the tutor asserts is false."""

import operator
import re

from tutorloop.records import ReplyInput

_OPERATIONS = {"+": operator.add, "-": operator.sub, "×": operator.mul}
_SUM = re.compile(r"(?:^|[.!] )(\d{1,9}) ?([-+×]) ?(\d{1,9}) ?= ?(\d{1,9})(?:\.(?!\d)|$)")


def miscalculates(reply: str, given: ReplyInput) -> bool:
    return any(_OPERATIONS[sign](int(a), int(b)) != int(c) for a, sign, b, c in _SUM.findall(reply))
