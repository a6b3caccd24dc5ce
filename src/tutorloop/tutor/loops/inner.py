"""The inner loop: one dialogue, and the third chain, which routes it among the roles."""

from dataclasses import replace
from typing import Any, get_args

from tutorloop.records import DesignDialogueInput, Monitoring, ReplyInput, Turn
from tutorloop.records.teaching import Role
from tutorloop.skills.checks.marking import Attempt
from tutorloop.skills.notes import notes_on, observed
from tutorloop.skills.skill import design_dialogue
from tutorloop.tutor.courses.course import Passage
from tutorloop.tutor.lesson import Dialogue, Lesson
from tutorloop.tutor.loops import skills
from tutorloop.tutor.loops.drafts import Draft, draft_reply
from tutorloop.tutor.loops.guard import NEVER_SHOWN
from tutorloop.tutor.loops.marks import by_the_model, is_checkable
from tutorloop.tutor.loops.middle import assess
from tutorloop.tutor.loops.room import Room
from tutorloop.tutor.outline import answer_in
from tutorloop.tutor.settings import Tracing

_TURNS_ROUTED = 8
_TURNS_MARKED = 2  # The tutor's question, and the answer to it.
_TURNS_TO_REACH_A_GOAL = 2  # The learner's, before the router may say so.
_TURNS_TO_FAIL = 4
_UNAIDED_TURNS = 2
_UNANSWERED_TURNS = 3


def prepare(room: Room) -> None:
    lesson = room.lesson
    (problem, key), monitoring = lesson.next_problem(), room.monitoring(advice="inner")
    situation = room.situation(problem=problem, monitoring=monitoring)
    plan = room.ask(design_dialogue, DesignDialogueInput.following(lesson.round.plan, **situation))
    told = any(earlier.revealed and earlier.problem == problem for earlier in lesson.dialogues)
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
    if dialogue.findings.attempt == "wrong":
        _count_wrong(dialogue)
    lesson.step = "replying"
    return True


def speak(room: Room) -> None:
    """Understand and assess the learner's turn, pick a role or an ending, and say something that passes."""
    lesson, dialogue = room.lesson, room.lesson.dialogue
    problem, attempt = dialogue.problem, _mark(room)
    notes = notes_on(replace(dialogue.findings, attempt=attempt), lesson.language)
    move = _route(room, attempt, notes)
    if move in ("goal", "failure"):
        dialogue.ending, move = move, "feedback_giver"
        notes.append(room.note("ending"))
    may_reveal = attempt not in ("right", "unsure") and _may_reveal(room)
    if may_reveal and problem:
        notes.append(room.note("may_reveal", problem.answer))

    query = " ".join([*lesson.chosen.concepts, problem.question if problem else lesson.chosen.subject])
    passages = room.passages(" ".join([query, *dialogue.said[-1:]]), dialogue.secret)
    given = ReplyInput(
        **room.situation(problem=problem, monitoring=observed(dialogue.monitoring, notes)),
        passages=tuple(passage.text for passage in passages),
        dialogue_plan=dialogue.plan,
        turns=dialogue.spoken,
        role=move,
    )
    forbidden = NEVER_SHOWN - {"leak"} if may_reveal or attempt == "right" else NEVER_SHOWN
    draft = draft_reply(room, given, attempt, forbidden)
    if draft and may_reveal and "leak" in draft.faults:
        dialogue.revealed = True
    dialogue.turns.append(_turn(room, draft, passages))
    lesson.step = "dialogue"
    if dialogue.ending:
        end(lesson, room.settings.tracing, solved=attempt == "right")


def end(lesson: Lesson, tracing: Tracing, *, solved: bool = False) -> None:
    """What the dialogue shows of mastery. It calls no model, so a learner can always end one."""
    dialogue = lesson.dialogue
    problem, lesson.step = dialogue.problem, "summing_up"
    solved, sure = solved or dialogue.findings.attempt == "right", not dialogue.marked_by_model
    dialogue.ending = dialogue.ending or ("goal" if solved else "learner")
    if dialogue.revealed:
        if not any(earlier.revealed and earlier.problem == problem for earlier in lesson.dialogues[:-1]):
            lesson.trace("revealed", tracing, sure=True)
    elif dialogue.ending != "goal":
        # With a key, only a wrong answer counts against a learner. Without one, the router's word does.
        if dialogue.wrong_answers or (dialogue.ending == "failure" and not (problem and problem.answer)):
            lesson.trace("wrong", tracing, sure=sure and dialogue.wrong_answers > 0)
        return
    elif not (problem and lesson.is_answered(problem)):
        # No rule counts wrong answers in words, so there only the first turn is unaided.
        unaided = _UNAIDED_TURNS if is_checkable(problem) else 1
        first = len(lesson.dialogues) == 1 and len(dialogue.said) <= unaided
        lesson.trace(
            "right" if solved and first and not dialogue.wrong_answers else "helped", tracing, sure=sure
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


def _mark(room: Room) -> Attempt | None:
    dialogue = room.lesson.dialogue
    if (attempt := dialogue.findings.attempt) != "unsure":
        return attempt
    assert dialogue.problem
    attempt = by_the_model(room, "inner", dialogue.problem, dialogue.turns[-_TURNS_MARKED:])
    if attempt == "wrong":
        _count_wrong(dialogue)
    dialogue.marked_by_model |= attempt in ("right", "wrong")
    return attempt


def _count_wrong(dialogue: Dialogue) -> None:
    dialogue.wrong_answers += 1
    dialogue.mistakes.append(answer_in(dialogue.findings.said))


def _turn(room: Room, draft: Draft | None, passages: list[Passage]) -> Turn:
    """Where no draft passed, it is a notice: never shown as the model's words, and never exported."""
    labels: dict[str, Any] = {"model_version": room.version}
    if draft is None:
        text = room.note("no_last_reply" if room.lesson.dialogue.ending else "no_reply")
        return Turn(role="tutor", content=text, context_only=True, labels=labels | {"notice": True})
    given = draft.given
    return Turn(
        role="tutor",
        content=draft.text,
        acting_as=given.role,
        passages=given.passages,
        monitoring=given.monitoring,
        labels=labels | {"sources": [passage.source for passage in passages if given.passages]},
    )


def _route(room: Room, attempt: Attempt | None, notes: list[str]) -> Any:
    """A role or an ending. Where the key is checkable, only a right answer reaches the goal."""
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
    """Never an answer in words, since the rules cannot always tell that it was given."""
    problem, after = room.lesson.dialogue.problem, room.library.course.reveal_after
    wrong = sum(earlier.wrong_answers for earlier in room.lesson.dialogues if earlier.problem == problem)
    return after != "never" and wrong >= after and is_checkable(problem)
