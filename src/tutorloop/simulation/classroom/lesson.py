"""One lesson: cycles of initiation, response and feedback.

Habits and states decide who speaks and with what move, and a model words it. Only speakers call a model, so
a cycle costs the same in a class of any size.
"""

import random
import re
from collections import Counter
from typing import Any, Literal

import numpy as np

from tutorloop.records import Exercise, Log, Source, Strict, Task, Turn
from tutorloop.records.moves import MOVES, Move, Speaker
from tutorloop.records.splits import canonical
from tutorloop.records.teaching import StudentLevel
from tutorloop.simulation.classroom import speech
from tutorloop.simulation.classroom.habits import BY_TEACHER, Planner
from tutorloop.simulation.classroom.pupils import Events, Pupils, State
from tutorloop.simulation.classroom.quiz import Marks, case_of, take_quiz
from tutorloop.simulation.classroom.settings import ECHO, NUMBER, WORDS, Intervention, LessonSettings, Library
from tutorloop.simulation.classroom.speech import Cue, Speaking, Voices
from tutorloop.simulation.student.cases import for_the_tutor
from tutorloop.simulation.student.engine import Engine
from tutorloop.simulation.student.state import Dialogue
from tutorloop.skills.asking import ATTEMPTS, NoAnswerError
from tutorloop.skills.client import Request

Phase = Literal["initiation", "response", "feedback", "talk"]

_CLAIM: Move = "student", "making_a_claim"
_LONGEST_RUN = 15  # Of one side's utterances, and of exchanges in a cycle.
_SAME_SPEAKER = 0.5
_HINT_TOKENS = 96


class Played(Strict):
    seed: int
    log: Log
    levels: list[StudentLevel]
    links: list[tuple[int, int]]
    states: list[dict[State, list[float]]]
    """At the start, and after each step."""
    before: Marks | None
    after: Marks | None
    aims: list[float]
    """Of the teacher's hints at wrong tries."""
    failures: int
    """Utterances for which the model gave nothing usable. They are left out."""
    unframed: int
    """Answers that did not keep to their frame, as from a server that ignores patterns."""


class Lesson:
    say = staticmethod(speech.say)

    def __init__(self, settings: LessonSettings, library: Library, voices: Voices, seed: int) -> None:
        self.settings, self.library, self.voices, self.seed = settings, library, voices, seed
        self.chance, self.pupils = random.Random(f"talk {seed}"), Pupils(settings, library, seed)
        habits = library.habits.of(settings.grade)
        self.planner = Planner(
            habits, random.Random(f"moves {seed}"), ordered="cycles" not in settings.without
        )
        self.turns, self.aims, self.counts = list(settings.opening), list[float](), Counter[str]()
        self.step, self.events, self.intervention = 0, Events(), Intervention()
        self.problem: Exercise | None = None
        self.student: int | None = None
        self.move: Move = "teacher", "none"  # The next to be made.

    def play(self, utterances: int | None = None) -> Speaking[Played]:
        """With `utterances`, it ends with the step that reaches so many."""
        settings, pupils, problems = self.settings, self.pupils, self.settings.problems
        posed = {
            1 + number * settings.steps // len(problems): problem for number, problem in enumerate(problems)
        }
        states, before = [pupils.states()], self._test()
        for self.step in range(1, settings.steps + 1):
            if settings.intervention and self.step == settings.intervention.from_step:
                self.intervention = self.library.intervention(settings.intervention.name)
            self.events, self.problem = Events(), posed.get(self.step, self.problem)
            yield from (self._talk if "cycles" in settings.without else self._cycle)(posed.get(self.step))
            pupils.pass_step(self.events, self.intervention)
            states.append(pupils.states())
            if utterances and len(self.turns) - len(settings.opening) >= utterances:
                break
        if not self.counts["said"]:
            self._give_up()
        fitted = next(
            (source for source in self.library.habits.sources if source.licence), Source(name="ours")
        )
        log = Log(
            task=Task(description=settings.topic),
            turns=self.turns,
            language=settings.language,
            source=fitted.model_copy(update={"name": "classroom"}),
            labels={"simulated": True, "seed": self.seed, "grade": settings.grade},
        )
        facts = {
            "levels": pupils.levels,
            "links": list(pupils.network.edges),
            "failures": self.counts["failed"],
            "unframed": self.counts["unframed"],
        }
        return Played(
            seed=self.seed, log=log, states=states, before=before, after=self._test(), aims=self.aims, **facts
        )

    def _test(self) -> Marks | None:
        return take_quiz(self.settings.test, self.pupils, self.settings, self.library.student, self.seed)

    def _cycle(self, problem: Exercise | None) -> Speaking[None]:
        """Feedback that a student answers keeps the cycle open."""
        yield from self._run("teacher", "initiation")
        if problem:
            yield from self._pose(problem, hinted=True)
        for exchange in range(1, _LONGEST_RUN + 1):
            yield from self._run("student", "response")
            yield from self._speak("feedback", then="teacher" if exchange == _LONGEST_RUN else None)
            if self.move[0] == "teacher":
                return

    def _talk(self, problem: Exercise | None) -> Speaking[None]:
        """As much talk as a cycle has on average, in no order, and with no hint at a wrong try."""
        if problem:
            yield from self._pose(problem, hinted=False)
        while len(self.turns) - len(self.settings.opening) < self.step * self.planner.cycle_length:
            yield from self._speak("talk")

    def _run(self, side: Speaker, phase: Phase) -> Speaking[None]:
        other: Speaker = "student" if side == "teacher" else "teacher"
        for count in range(1, _LONGEST_RUN + 1):
            if self.move[0] == side:
                yield from self._speak(phase, then=other if count == _LONGEST_RUN else None)

    def _pose(self, problem: Exercise, *, hinted: bool) -> Speaking[None]:
        """A wrong try gets the teacher's own hint, through the skill that checkpoints are trained on."""
        self._add(("teacher", "pressing_for_accuracy"), problem.question, "initiation", by_model=False)
        student = self.student = self.pupils.volunteer(self.chance, None)
        engine = Engine(self.library.student)
        (dialogue,) = engine.begin([case_of(problem, student, self.pupils, self.settings, self.seed)])
        self._add(_CLAIM, dialogue.turns[0].content, "response", by_model=False)
        self.events.tries[student] = dialogue.error is None
        if dialogue.error and hinted and (hint := (yield from self._hint(dialogue))):
            for sentence in hint:
                self._add(("teacher", "hint"), sentence, "feedback")
            engine.respond([dialogue], [" ".join(hint)])
            self._add(_CLAIM, dialogue.turns[-1].content, "response", by_model=False)
            self.events.aim = dialogue.traces[-1].aim or 0
            self.aims.append(self.events.aim)
        self._plan(_CLAIM, None)

    def _hint(self, dialogue: Dialogue) -> Speaking[list[str]]:
        client = self.voices["teacher"]
        messages = client.prompting.fit(for_the_tutor(dialogue), client.length)
        for _ in range(ATTEMPTS):
            request = Request(messages, _HINT_TOKENS, speech.TEMPERATURE, self.chance.getrandbits(31))
            if sentences := speech.sentences_in((yield "teacher", request)):
                return sentences
        self.counts["failed"] += 1
        return []

    def _speak(self, phase: Phase, then: Speaker | None = None) -> Speaking[None]:
        """One that the lesson has heard already is written again."""
        (speaker, name), said, text = self.move, {canonical(turn.content) for turn in self.turns}, None
        talk, cue = self.library.talk[self.settings.language][speaker][name], self._cue()
        echo = next(
            (turn.content.rstrip(".?!。？！") for turn in reversed(self.turns) if turn.role == "student"), ""
        )
        frames = [frame for frame in talk.frames if ECHO not in frame or echo] if self.settings.frames else []
        for _ in range(ATTEMPTS):
            frame = self.chance.choice(frames) if frames else None
            if frame and {WORDS, NUMBER}.isdisjoint(frame):
                text, by_model = frame.replace(ECHO, echo), False
                break
            frame = frame and frame.replace(ECHO, speech.quotable(echo))
            new = yield from self.say(cue, frame, self.voices, self.chance)
            self.counts["unframed"] += bool(
                frame and new and not re.match(speech.pattern_of(frame, cue.language), new)
            )
            text, by_model = new or text, True
            if text and canonical(text) not in said:
                break
        if text:
            self._add(self.move, text, phase, by_model=by_model)
        self.counts["failed"] += not text
        if self.counts["failed"] > ATTEMPTS + self.counts["said"]:
            self._give_up()
        self._plan(self.move, then)

    def _plan(self, last: Move, side: Speaker | None) -> None:
        """The student who would speak next is found first, since their state bears on the move."""
        answering = self.student if last[0] == "student" else None
        if answering is None or self.chance.random() > _SAME_SPEAKER:
            self.student = self.pupils.volunteer(self.chance, answering)
        assert self.student is not None
        wanted: dict[Any, float] = self.intervention.moves
        leanings = self.pupils.leanings(self.student) * np.where(
            BY_TEACHER, [wanted.get(name, 1) for _, name in MOVES], 1
        )
        self.move = self.planner.draw(last, leanings * [side in (None, speaker) for speaker, _ in MOVES])

    def _cue(self) -> Cue:
        (speaker, name), language, student = self.move, self.settings.language, self.student
        fields: dict[str, Any] = {
            "about": [instruction[language] for instruction in [self.intervention.instruction] if instruction]
        }
        if speaker == "student" and student is not None:
            level = self.library.student.levels[self.pupils.levels[student]]
            fields = {"about": [level.description[language]], "feelings": self.pupils.feelings(student)}
            if self.move == _CLAIM and self.chance.random() > self.pupils.knowledge[student]:
                errors = [error for error in self.library.student.errors.values() if language in error.name]
                (error,) = self.chance.choices(
                    errors, [level.agents.get(error.agent, 1e-9) for error in errors]
                )
                fields["error"] = error.name[language]
        fields["problem"] = self.problem and Exercise(question=self.problem.question)
        fields["instruction"] = self.library.talk[language][speaker][name].instruction
        return speech.cue_for(self.settings, speaker, self.turns, **fields)

    def _add(self, move: Move, text: str, phase: Phase, *, by_model: bool = True) -> None:
        labels: dict[str, Any] = {"step": self.step, "phase": phase, "planned_move": move[1]}
        labels["worded_by"] = "model" if by_model else "rules"
        self.counts["said"] += by_model
        self.events.moves.append(move)
        if move[0] == "teacher":
            self.turns.append(Turn(role="tutor", content=text, context_only=not by_model, labels=labels))
        elif self.student is not None:
            self.events.speakers.add(self.student)
            self.turns.append(
                Turn(role="student", content=text, labels=labels | {"student": self.student + 1})
            )

    def _give_up(self) -> None:
        raise NoAnswerError("the model gives no usable utterance; use one whose server enforces JSON schemas")
