"""The students' states, and the network over which they influence each other. No model is called."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import networkx as nx
import numpy as np

from tutorloop.records.moves import MOVES, Move
from tutorloop.records.teaching import StudentLevel
from tutorloop.simulation.classroom.habits import BY_TEACHER, Array
from tutorloop.simulation.classroom.settings import Intervention, LessonSettings, Library

State = Literal["attention", "emotion", "knowledge"]


@dataclass
class Events:
    """Of one step."""

    moves: list[Move] = field(default_factory=list)
    speakers: set[int] = field(default_factory=set)
    tries: dict[int, bool] = field(default_factory=dict)
    """Whether each was right."""
    aim: float = 0
    """Of the teacher's hint, at a real error."""


class Pupils:
    def __init__(self, lesson: LessonSettings, library: Library, seed: int) -> None:
        self._dynamics, self._without = library.dynamics, lesson.without
        chance, count, start = random.Random(f"pupils {seed}"), lesson.students, library.dynamics.start
        edges = np.cumsum(list(lesson.levels.values())) / sum(lesson.levels.values())
        self.levels: list[StudentLevel] = [
            list(lesson.levels)[int(np.searchsorted(edges, (number + 0.5) / count))]
            for number in range(count)
        ]
        chance.shuffle(self.levels)
        levels = [library.student.levels[level] for level in self.levels]
        self._pace = np.array([level.pace for level in levels])

        def around(means: Sequence[float]) -> Array:
            return np.clip([chance.gauss(mean, start.spread) for mean in means], 0.02, 0.98)

        self.knowledge = around([level.accuracy for level in levels])
        self.attention, self.emotion = (around([mean] * count) for mean in (start.attention, start.emotion))
        if "states" in lesson.without:
            self.attention, self.emotion = np.full(count, start.attention), np.full(count, start.emotion)
        self._temper = self.emotion.copy()
        ring = nx.watts_strogatz_graph(count, 2 * lesson.network.neighbours, lesson.network.rewiring, chance)
        self.network = nx.empty_graph(count) if "network" in lesson.without else ring
        self._links = nx.to_numpy_array(self.network)

    def states(self) -> dict[State, list[float]]:
        names: tuple[State, ...] = ("attention", "emotion", "knowledge")
        return {name: getattr(self, name).round(3).tolist() for name in names}

    def volunteer(self, chance: random.Random, last: int | None) -> int:
        """The attentive, cheerful and knowing speak most, and so do the last speaker's neighbours."""
        keen = (0.05 + self.attention) * (0.5 + self.emotion) * (0.5 + self.knowledge)
        keen = np.ones(len(keen)) if "states" in self._without else keen
        if last is not None:
            keen = keen * (1 + 2 * self._links[last])
            keen[last] = 0
        return chance.choices(range(len(keen)), keen.tolist())[0]

    def leanings(self, student: int) -> Array:
        """On each move, for a student as against the class."""
        if "states" in self._without:
            return np.ones(len(MOVES))
        attention, emotion, knowledge = (
            values[student] - values.mean() for values in (self.attention, self.emotion, self.knowledge)
        )
        logs = {
            "none": -attention,
            "relating_to_another": emotion,
            "asking_for_information": -2 * knowledge,
            "providing_evidence": knowledge,
        }
        return np.where(BY_TEACHER, 1, np.exp([logs.get(move, 0) for _, move in MOVES]))

    def feelings(self, student: int) -> list[str]:
        """Those that are marked enough to colour what they say."""
        poles = {
            "attention": ("distracted", "attentive"),
            "emotion": ("anxious", "cheerful"),
            "knowledge": ("lost", "sure"),
        }
        values = {name: getattr(self, name)[student] for name in poles if "states" not in self._without}
        return [poles[name][int(value > 0.5)] for name, value in values.items() if abs(value - 0.5) > 0.2]

    def pass_step(self, events: Events, intervention: Intervention) -> None:
        rules = self._dynamics
        if "states" not in self._without:
            self._feel(events, intervention)
        reasoned = ("student", "providing_evidence") in events.moves
        worth = 1 + rules.reasoning * reasoned + rules.aimed_hint * events.aim
        gain = rules.learning * worth * self._pace * self.attention * (0.5 + self.emotion)
        self.knowledge = _raised(self.knowledge, np.minimum(gain, 1))
        self.knowledge += np.maximum(self._pull(self.knowledge), 0) * self.attention

    def _feel(self, events: Events, intervention: Intervention) -> None:
        rules = self._dynamics
        calls = events.moves.count(("teacher", "keeping_together"))
        attention = _raised(self.attention * (1 - rules.fatigue), 1 - (1 - rules.refocus) ** calls)
        attention[list(events.speakers)] = _raised(attention[list(events.speakers)], rules.speaking)
        emotion = self.emotion + rules.settling * (self._temper - self.emotion)
        for student, right in events.tries.items():
            emotion[student] += (
                rules.success * (1 - emotion[student]) if right else -rules.setback * emotion[student]
            )
        self.attention = _raised(attention + self._pull(attention), intervention.attention)
        self.emotion = _raised(emotion + self._pull(emotion), intervention.emotion)

    def _pull(self, values: Array) -> Array:
        degrees = self._links.sum(1)
        return np.asarray(
            self._dynamics.peers * (self._links @ values - degrees * values) / np.maximum(degrees, 1)
        )


def _raised(values: Array, share: float | Array) -> Array:
    return values + share * (1 - values)
