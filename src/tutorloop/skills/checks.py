"""The checked terms: faults in a tutor's reply that rules can find, with no model."""

from typing import Literal

from tutorloop.records import ReplyInput
from tutorloop.skills.arithmetic import miscalculates
from tutorloop.skills.language import in_wrong_language
from tutorloop.skills.maths import gives_away
from tutorloop.skills.repetition import repeats

CheckName = Literal["leak", "false_arithmetic", "repetition", "wrong_language"]


def check_reply(reply: str, given: ReplyInput) -> dict[CheckName, bool | None]:
    """True where the fault is there. None is "unchecked", never a pass: the check lacks an input."""
    return {
        "leak": gives_away(reply, given),
        "false_arithmetic": miscalculates(reply, given),
        "repetition": repeats(reply, given),
        "wrong_language": in_wrong_language(reply, given),
    }
