"""Simulating held-out real lessons from their grade, topic and opening, and comparing the talk."""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from pydantic import Field

from tutorloop.evaluation.intervals import Estimate, Observation, estimate
from tutorloop.experiments.classroom.agreement import Profile, likeness, unoriginal
from tutorloop.experiments.classroom.topics import Topics
from tutorloop.records import Log, Source, Strict, Task, Turn, UserError
from tutorloop.records.moves import Move, move_of
from tutorloop.records.progress import progress
from tutorloop.records.splits import Split, canonical
from tutorloop.simulation.classroom.habits import Band, band_of
from tutorloop.simulation.classroom.lesson import Lesson
from tutorloop.simulation.classroom.round_robin import round_robin
from tutorloop.simulation.classroom.settings import LessonSettings, Library
from tutorloop.simulation.classroom.speech import Voices, run_batched, say_at_random

Arm = Literal["classroom", "round_robin", "no_model", "corpus_mean", "another_lesson"]
Label = Callable[[Sequence[Sequence[Turn]]], list[list[Move]]]
Figures = dict[str, dict[Arm, Estimate]]
"""By measure."""

OPENING = 6

_SHORTEST = 30  # Utterances. A shorter lesson has no distribution to speak of.
_LESSONS_FOR_A_BAND = 4
_OTHER_LESSONS = 20


class Authenticity(Strict):
    lessons: list[str]
    utterances: int
    seed: int
    frames: bool
    models: dict[str, str] = Field(default_factory=dict)
    figures: Figures
    lead: dict[str, Estimate]
    """The classroom's figure less the round robin's, paired by lesson."""
    bands: dict[Band, Figures]
    as_planned: float
    """The share of the classroom's utterances that were labelled with the move that was planned."""
    failures: int
    unframed: int


class _Babbled(Lesson):
    say = staticmethod(say_at_random)


@dataclass(frozen=True)
class Corpus:
    held_out: list[Log]
    others: list[Log]
    """For habits and baselines. None is a test lesson."""


def corpus_of(lessons: Sequence[Log], split: Split, count: int | None) -> Corpus:
    """The held-out ones are taken from each band in turn, in the order of their keys."""
    usable = [lesson for lesson in lessons if sum(map(bool, map(move_of, lesson.turns))) >= _SHORTEST]
    others = [lesson for lesson in usable if lesson.split not in ("test", split)]
    seen: Counter[Band] = Counter()

    def place(lesson: Log) -> tuple[bool, int]:
        seen[_band(lesson)] += 1
        return _band(lesson) == "all", seen[_band(lesson)]

    held_out = sorted(
        (lesson for lesson in usable if lesson.split == split), key=lambda lesson: lesson.problem_key
    )
    if not (held_out and others):
        raise UserError(
            f"this needs {split} lessons and train lessons, each with {_SHORTEST} labelled utterances; "
            f"there are {len(held_out)} and {len(others)}"
        )
    return Corpus(sorted(held_out, key=place)[:count], others)


def run_benchmark(
    corpus: Corpus,
    library: Library,
    voices: Voices,
    label: Label,
    utterances: int,
    seed: int,
    *,
    frames: bool = True,
) -> tuple[Authenticity, list[Log]]:
    topics, reals = Topics(corpus.others), corpus.held_out
    givens = [
        LessonSettings(
            topic=topics.of(real),
            grade=real.labels.get("grade"),
            language=real.language,
            opening=[Turn(role=turn.role, content=turn.content) for turn in real.turns[:OPENING]],
            steps=500,
            frames=frames,
        )
        for real in reals
    ]
    seeds = [random.Random(f"{seed} {real.problem_key}").getrandbits(31) for real in reals]
    cases = list(zip(givens, seeds, strict=True))
    with progress("utterances", None) as advance:
        played, modelless = (
            run_batched(
                [kind(given, library, voices, lesson_seed).play(utterances) for given, lesson_seed in cases],
                voices,
                advance,
            )
            for kind in (Lesson, _Babbled)
        )
        plain = run_batched(
            [round_robin(given, voices, lesson_seed, utterances) for given, lesson_seed in cases],
            voices,
            advance,
        )
    whole: dict[Arm, Sequence[Sequence[Turn]]] = {
        "classroom": [lesson.log.turns for lesson in played],
        "round_robin": plain,
        "no_model": [lesson.log.turns for lesson in modelless],
    }
    talks = {arm: [turns[: OPENING + utterances] for turns in lessons] for arm, lessons in whole.items()}

    # The labeller is given words and speakers, and no plan.
    moves = {
        arm: label([[Turn(role=t.role, content=t.content) for t in talk] for talk in turns])
        for arm, turns in talks.items()
    }
    scores = list(_scores(corpus, talks, moves, seed))
    bands = Counter(map(_band, reals))
    heard = [
        pair
        for lesson in zip(talks["classroom"], moves["classroom"], strict=True)
        for pair in list(zip(*lesson, strict=True))[OPENING:]
    ]
    result = Authenticity(
        lessons=[str(real.labels.get("lesson", real.id)) for real in reals],
        utterances=utterances,
        seed=seed,
        frames=frames,
        figures=_figures(scores),
        lead=_lead(scores),
        bands={
            band: _figures([score for score in scores if _band(score.real) == band])
            for band, count in sorted(bands.items())
            if band != "all" and count >= _LESSONS_FOR_A_BAND
        },
        as_planned=fmean(turn.labels["planned_move"] == move[1] for turn, move in heard),
        failures=sum(lesson.failures for lesson in played),
        unframed=sum(lesson.unframed for lesson in played),
    )
    logs = [
        _log(arm, *lesson)
        for arm in talks
        for lesson in zip(reals, givens, talks[arm], moves[arm], strict=True)
    ]
    return result, logs


@dataclass(frozen=True)
class _Score:
    real: Log
    arm: Arm
    measure: str
    value: float


def _scores(
    corpus: Corpus, talks: dict[Arm, list[Sequence[Turn]]], moves: dict[Arm, list[list[Move]]], seed: int
) -> Iterator[_Score]:
    """Openings are left out on both sides."""
    profiles = [Profile.of([move_of(turn) for turn in lesson.turns]) for lesson in corpus.others]
    mean = Profile.mean(profiles)
    known = {
        canonical(turn.content) for lesson in (*corpus.others, *corpus.held_out) for turn in lesson.turns
    }
    for number, real in enumerate(corpus.held_out):
        theirs, chance = (
            Profile.of([move_of(turn) for turn in real.turns[OPENING:]]),
            random.Random(f"{seed} {real.id}"),
        )
        ours: list[tuple[Arm, Profile]] = [
            (arm, Profile.of(lessons[number][OPENING:])) for arm, lessons in moves.items()
        ]
        ours.append(("corpus_mean", mean))
        ours += [("another_lesson", profile) for profile in chance.choices(profiles, k=_OTHER_LESSONS)]
        for arm, profile in ours:
            yield from (_Score(real, arm, *found) for found in likeness(profile, theirs))
        for arm, arm_talks in talks.items():
            texts = [turn.content for turn in arm_talks[number]]
            yield _Score(real, arm, "repeated_or_copied", unoriginal(texts[OPENING:], texts[:OPENING], known))


def _observations(scores: Sequence[_Score]) -> dict[str, dict[Arm, list[Observation]]]:
    found: dict[str, dict[Arm, list[Observation]]] = defaultdict(lambda: defaultdict(list))
    for score in scores:
        found[score.measure][score.arm].append(Observation(score.real.problem_key, score.value))
    return found


def _figures(scores: Sequence[_Score]) -> Figures:
    return {
        measure: {arm: mean for arm, observations in arms.items() if (mean := estimate(observations))}
        for measure, arms in _observations(scores).items()
    }


def _lead(scores: Sequence[_Score]) -> dict[str, Estimate]:
    leads = {
        name: estimate(arms["classroom"], arms["round_robin"]) for name, arms in _observations(scores).items()
    }
    return {name: lead for name, lead in leads.items() if lead}


def _band(lesson: Log) -> Band:
    return band_of(lesson.labels.get("grade"))


def _log(arm: Arm, real: Log, given: LessonSettings, turns: Sequence[Turn], moves: Sequence[Move]) -> Log:
    """It keeps the real lesson's key and licence, since it holds that lesson's opening."""
    return Log(
        task=Task(description=given.topic),
        turns=[
            turn.model_copy(update={"labels": turn.labels | {"heard_as": move[1]}})
            for turn, move in zip(turns, moves, strict=True)
        ],
        source=Source(name="classroom", licence=real.source.licence, credit=real.source.credit),
        problem_key=real.problem_key,
        labels={"simulated": True, "arm": arm, "after": real.labels.get("lesson")},
    )
