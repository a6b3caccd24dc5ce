"""The inner loop: one dialogue, and the third chain, which routes it among the roles."""

from collections import Counter
from typing import Any, get_args

from tutorloop.records import DesignDialogueInput, Monitoring, ReplyInput, Turn
from tutorloop.records.teaching import Role
from tutorloop.skills.asking import NoAnswerError
from tutorloop.skills.checks import CheckName
from tutorloop.skills.maths import Attempt, judge_attempt
from tutorloop.skills.skill import design_dialogue, reply
from tutorloop.tutor.lesson import Dialogue, Lesson
from tutorloop.tutor.loops import skills
from tutorloop.tutor.loops.guard import NEVER_SHOWN, faults_of, is_checkable, mark
from tutorloop.tutor.loops.middle import assess
from tutorloop.tutor.loops.room import Room
from tutorloop.tutor.settings import Tracing

_TURNS_ROUTED = 8
_TURNS_TO_REACH_A_GOAL = 2  # The learner's, before the router may say so.
_TURNS_TO_FAIL = 4
_UNAIDED_TURNS = 2
_UNANSWERED_TURNS = 3


def prepare(room: Room) -> None:
    lesson = room.lesson
    (problem, key), monitoring = lesson.next_problem(), room.monitoring(advice="inner")
    situation = room.situation(problem=problem, monitoring=monitoring)
    plan = room.ask(design_dialogue, DesignDialogueInput.following(lesson.round.plan, **situation))
    told = any(own.revealed and own.problem == problem for own in lesson.dialogues)
    lesson.round.dialogue = Dialogue(
        problem=problem, model_key=key, monitoring=monitoring, plan=plan, revealed=told
    )
    lesson.step = "replying"


def worries_the_model(room: Room, text: str) -> bool:
    brief = room.brief("inner", turns=[Turn(role="student", content=text)])
    verdict: str = room.ask(skills.screen_message, brief, ["ordinary", "concern"])
    return verdict == "concern"


def hear(lesson: Lesson, text: str) -> bool:
    """False where the tutor has yet to open the dialogue, or to answer the last few turns."""
    dialogue = lesson.dialogue
    if all(turn.role == "student" for turn in dialogue.turns[-_UNANSWERED_TURNS:]):
        return False
    dialogue.turns.append(Turn(role="student", content=text))
    dialogue.wrong_answers += _attempt(dialogue) == "wrong"
    lesson.step = "replying"
    return True


def speak(room: Room) -> None:
    """Understand and assess the learner's turn, pick a role or an ending, and say something that passes."""
    lesson, dialogue = room.lesson, room.lesson.dialogue
    problem, attempt = dialogue.problem, _attempt(dialogue)
    notes = [room.note(attempt)] if attempt not in (None, "none") else []
    move = _route(room, attempt, notes)
    if move in ("goal", "failure"):
        dialogue.ending, move = move, "feedback_giver"
        notes.append(room.note("ending"))
    may_reveal = attempt != "right" and _may_reveal(room)
    if may_reveal and problem:
        notes.append(room.note("may_reveal", problem.answer))

    query = " ".join([*lesson.chosen.concepts, problem.question if problem else lesson.chosen.subject])
    passages = room.passages(" ".join([query, *dialogue.said[-1:]]), dialogue.secret)
    told = {"passages": tuple(passage.text for passage in passages), "monitoring": _observed(dialogue, notes)}
    given = ReplyInput(
        **room.situation(problem=problem, **told),
        dialogue_plan=dialogue.plan,
        turns=dialogue.turns,
        role=move,
    )
    text, faults = _draft(room, given, NEVER_SHOWN - {"leak"} if may_reveal else NEVER_SHOWN)
    if "leak" in faults:
        dialogue.revealed = True
    labels: dict[str, Any] = {"model_version": room.version, "sources": [own.source for own in passages]}
    dialogue.turns.append(Turn(role="tutor", content=text, acting_as=move, labels=labels, **told))
    lesson.step = "dialogue"
    if dialogue.ending:
        end(lesson, room.settings.tracing)


def end(lesson: Lesson, tracing: Tracing) -> None:
    """What the dialogue shows of mastery. It calls no model, so a learner can always end one."""
    dialogue = lesson.dialogue
    problem, lesson.step = dialogue.problem, "summing_up"
    sure = _attempt(dialogue) == "right"
    dialogue.ending = dialogue.ending or ("goal" if sure else "learner")
    if dialogue.revealed:
        if not any(own.revealed and own.problem == problem for own in lesson.dialogues[:-1]):
            lesson.trace("revealed", tracing, sure=True)
    elif dialogue.ending != "goal":
        if dialogue.wrong_answers or dialogue.ending == "failure":
            lesson.trace("wrong", tracing, sure=dialogue.wrong_answers > 0)
        return
    elif not (problem and lesson.is_answered(problem)):
        # Nothing counts wrong answers in words, so there only the first turn is unaided.
        unaided = _UNAIDED_TURNS if is_checkable(problem) else 1
        first = len(lesson.dialogues) == 1 and len(dialogue.said) <= unaided
        lesson.trace(
            "right" if sure and first and not dialogue.wrong_answers else "helped", tracing, sure=sure
        )
    if problem:
        lesson.note_answered(problem)


def sum_up(room: Room) -> None:
    dialogue = room.lesson.dialogue
    if dialogue.said:
        fields = {"problem": dialogue.problem, "turns": dialogue.turns}
        dialogue.summary = room.ask(skills.sum_up_dialogue, room.brief("inner", **fields)).summary
        dialogue.evaluation = room.evaluate("inner", skills.evaluate_dialogue, **fields)
    assess(room.lesson)


def _attempt(dialogue: Dialogue) -> Attempt | None:
    if not (dialogue.problem and dialogue.said):
        return None
    if any(mark(said, dialogue.problem) for said in dialogue.last_said):
        return "right"
    return judge_attempt(dialogue.said[-1], dialogue.problem)


def _route(room: Room, attempt: Attempt | None, notes: list[str]) -> Any:
    """A role or an ending. Where the checker can judge the answer, only it can call the goal reached."""
    dialogue, turns = room.lesson.dialogue, len(room.lesson.dialogue.said)
    if attempt == "right":
        return "goal"
    endings = ["goal"] if turns >= _TURNS_TO_REACH_A_GOAL and not is_checkable(dialogue.problem) else []
    if turns >= room.settings.teaching.learner_turns:
        options = [*endings, "failure"]
    else:
        roles = [role for role in get_args(Role) if turns or role not in ("feedback_giver", "explainer")]
        options = [*roles, *endings, *(["failure"] if turns >= _TURNS_TO_FAIL else [])]
    brief = room.brief(
        "inner",
        problem=dialogue.problem,
        reference=dialogue.problem.answer if dialogue.problem else None,
        objectives=room.lesson.round.plan.objectives,
        dialogue_plan=dialogue.plan,
        turns=dialogue.turns[-_TURNS_ROUTED:],
        monitoring=Monitoring(summary=notes[0]) if notes else None,
    )
    return room.ask(skills.route_role, brief, options)


def _may_reveal(room: Room) -> bool:
    """Never an answer in words, since nothing could tell that it was given."""
    problem, after = room.lesson.dialogue.problem, room.library.course.reveal_after
    wrong = sum(own.wrong_answers for own in room.lesson.dialogues if own.problem == problem)
    return after != "never" and wrong >= after and is_checkable(problem)


def _observed(dialogue: Dialogue, notes: list[str]) -> Monitoring | None:
    if not notes:
        return dialogue.monitoring
    earlier = dialogue.monitoring or Monitoring()
    return Monitoring(summary=" ".join(filter(None, [earlier.summary, *notes])), measures=earlier.measures)


def _draft(room: Room, given: ReplyInput, forbidden: frozenset[CheckName]) -> tuple[str, set[CheckName]]:
    """A reply with no forbidden fault. Repetition or another language gets one more try."""
    withheld, drafts = room.lesson.dialogue.withheld, room.settings.teaching.drafts
    passable = None
    for _ in range(drafts):
        text = room.ask(reply, given)
        faults = faults_of(text, given.model_copy(update={"problem": room.lesson.dialogue.secret}))
        if not faults & forbidden:
            if passable or faults <= NEVER_SHOWN:
                return text, faults
            passable = text, faults
        for fault in faults:
            withheld[fault] = withheld.get(fault, 0) + 1
    if passable:
        room.lesson.dialogue.withheld = dict(Counter(withheld) - Counter(passable[1]))
        return passable
    raise NoAnswerError(f"all {drafts} drafts of the reply gave the answer away or held false arithmetic")
