"""Writing a reply again until a learner may see it."""

from collections import Counter
from dataclasses import dataclass

from tutorloop.records import ReplyInput
from tutorloop.skills.checks.marking import Attempt
from tutorloop.skills.notes import observed
from tutorloop.skills.skill import reply
from tutorloop.tutor.loops.guard import NEVER_SHOWN, Fault, faults_of, misjudges, parrots
from tutorloop.tutor.loops.room import Room

_DRAFTS_IN_ANOTHER_ROLE = 2


@dataclass(frozen=True)
class Draft:
    text: str
    faults: set[Fault]
    given: ReplyInput
    """What the model was told for this draft."""


def draft_reply(
    room: Room, given: ReplyInput, attempt: Attempt | None, forbidden: frozenset[Fault]
) -> Draft | None:
    """The first with no forbidden fault, or None. A lesser fault, such as an echo, gets one more try.

    After a faulty draft the model is told the fault. The last drafts are in a role that only asks.
    """
    dialogue, drafts = room.lesson.dialogue, room.settings.teaching.drafts
    other_role = "guide" if given.role == "assessor" or dialogue.ending else "assessor"
    withheld, passable = Counter[Fault](), None
    for number in range(drafts + _DRAFTS_IN_ANOTHER_ROLE):
        warnings = [room.note(fault) for fault in sorted(forbidden) if withheld[fault]]
        changes = {"role": other_role, "passages": ()} if number >= drafts else {}
        asked = given.model_copy(update={"monitoring": observed(given.monitoring, warnings), **changes})
        text = room.ask(reply, asked)
        faults = faults_of(text, asked.model_copy(update={"problem": dialogue.secret}))
        # "45 is the right answer" passes no verdict on the learner's.
        if "leak" not in faults and misjudges(text, asked, attempt):
            faults.add("contradiction")
        if parrots(text, asked):
            faults.add("echo")
        draft = Draft(text, faults, asked)
        withheld.update(draft.faults)
        if not draft.faults & forbidden:
            is_final = passable or draft.faults <= NEVER_SHOWN
            passable = min(draft, passable or draft, key=_gravity)
            if is_final:
                break
    withheld.subtract(passable.faults if passable else ())
    dialogue.withheld = dict(Counter(dialogue.withheld) + Counter[str](withheld))
    return passable


def _gravity(draft: Draft) -> tuple[bool, int]:
    return "wrong_language" in draft.faults, len(draft.faults - NEVER_SHOWN)
