"""A course, as it is stored."""

import re
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from tutorloop.records import Exercise, Language, Strict, Task
from tutorloop.records.base import Text
from tutorloop.records.progress import counted

Name = Annotated[Text, StringConstraints(max_length=80, pattern=r"^[^\x00-\x1f]+$")]
Wording = Annotated[Text, StringConstraints(max_length=2000)]

MOST_TASKS = 20_000


class Passage(Strict):
    file: str
    place: str = ""
    """Its heading or page."""
    text: Text

    @property
    def source(self) -> str:
        return f"{self.file}, {self.place}" if self.place else self.file


class Check(Strict):
    """A teacher's own assessment question."""

    question: Wording
    answer: Text


class CourseTask(Strict):
    id: Name
    description: Wording | None = None
    question: Wording | None = None
    steps: tuple[Text, ...] = ()
    answer: Text | None = None
    concepts: tuple[Name, ...] = Field(min_length=1)
    domain: Text | None = None
    """Null leaves it to the router."""
    reading: Text | None = None
    """A file of the course, which the learner is shown first."""
    checks: tuple[Check, ...] = ()
    problem_key: str = ""

    @property
    def subject(self) -> str:
        return "\n".join(filter(None, [self.description, self.question]))

    @property
    def problem(self) -> Exercise | None:
        if not self.question:
            return None
        return Exercise(question=self.question, steps=self.steps, answer=self.answer)

    @property
    def called(self) -> str:
        """In an error. Its id may be one that the teacher never saw."""
        return f"the task that begins {self.subject[:40]!r}"

    def as_task(self) -> Task | None:
        """A bare problem has none, as in the logs that a tutor is trained on."""
        if not self.description:
            return None
        return Task(description=self.description, concepts=self.concepts)

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if not self.subject:
            raise ValueError("give a description, a question or both")
        if (self.answer or self.steps) and not self.question:
            raise ValueError("an answer needs its question; add `question`")
        return self


class Course(Strict):
    schema_version: Literal[1] = 1
    title: Name
    language: Language
    reveal_after: int | Literal["never"] = 3
    """How many wrong answers come before the tutor may give the right one."""
    concepts: dict[Name, tuple[Name, ...]] = Field(min_length=1)
    """Each with its prerequisites."""
    tasks: tuple[CourseTask, ...] = Field(min_length=1, max_length=MOST_TASKS)
    passages: tuple[Passage, ...] = ()
    embeddings: str | None = None
    """The model that made the passages' vectors."""

    @property
    def summary(self) -> str:
        counts = {"task": self.tasks, "concept": self.concepts, "passage": self.passages}
        parts = (counted(len(items), what) for what, items in counts.items())
        return f"{self.title} ({self.language}): {', '.join(parts)}"

    @property
    def missing_keys(self) -> str | None:
        """A sentence for the teacher. A task with only a description cannot have a key."""
        asked = [task for task in self.tasks if task.question]
        keyless = [task for task in asked if not task.answer]
        if len(keyless) == len(asked):
            return "No task has a key to mark answers against. Give the keys under the name `answer`."
        if not keyless:
            return None
        verb = "has" if len(keyless) == 1 else "have"
        return f"{len(keyless):,} of {len(self.tasks):,} tasks {verb} no key, such as {keyless[0].called}."

    def reading_of(self, task: CourseTask) -> tuple[Passage, ...]:
        return tuple(passage for passage in self.passages if passage.file == task.reading)

    def prerequisites(self, concepts: tuple[str, ...]) -> list[str]:
        needed = (earlier for concept in concepts for earlier in self.concepts.get(concept, ()))
        return [concept for concept in dict.fromkeys(needed) if concept not in concepts]

    @field_validator("reveal_after", mode="before")
    @classmethod
    def _a_count_or_never(cls, value: object) -> str:
        if not re.fullmatch("[0-9]{1,9}|never", written := str(value).lower()):
            raise ValueError("write a number of wrong answers, or never")
        return written

    @model_validator(mode="after")
    def _hangs_together(self) -> Self:
        used = [(f"concepts.{concept}", earlier) for concept, earlier in self.concepts.items()]
        for where, names in (*used, *((task.called, task.concepts) for task in self.tasks)):
            if unknown := [name for name in names if name not in self.concepts]:
                raise ValueError(f"{where}: {unknown[0]!r} is not under `concepts`; add it or correct it")
        try:
            TopologicalSorter(self.concepts).prepare()
        except CycleError as error:
            raise ValueError(f"these concepts need each other: {' → '.join(error.args[1])}") from error
        files, ids = {passage.file for passage in self.passages}, set()
        for task in self.tasks:
            if task.id in ids:
                raise ValueError(f"two tasks have the id {task.id!r}; give each its own")
            ids.add(task.id)
            if task.reading and task.reading not in files:
                raise ValueError(f"{task.called}: the course has no text in a file {task.reading!r}")
        return self
