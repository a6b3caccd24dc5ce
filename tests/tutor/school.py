"""A small course, and a learner's way through it."""

from itertools import count

from tutorloop.tutor.courses.course import Course
from tutorloop.tutor.deployment import Fixed
from tutorloop.tutor.service import Tutor
from tutorloop.tutor.settings import load_settings
from tutorloop.tutor.store.people import Newcomer

SETTINGS = load_settings()
TITLE = "Sums"
COURSE = {
    "title": TITLE,
    "language": "en",
    "reveal_after": 2,
    "concepts": {"Multiplying": [], "Area": ["Multiplying"]},
    "tasks": [
        {
            "id": "boxes",
            "question": "There are 6 boxes of 7 pens, and 5 loose pens. How many pens are there?",
            "steps": ["6 × 7 = 42", "42 + 5 = 47"],
            "answer": "47",
            "concepts": ["Multiplying"],
            "checks": [{"question": "What is 9 × 7?", "answer": "63"}],
        },
        {"id": "rows", "question": "How many are 8 rows of 9?", "answer": "72", "concepts": ["Multiplying"]},
        {"id": "lawn", "description": "Explain how to find the area of a lawn.", "concepts": ["Area"]},
    ],
    "passages": [
        {
            "file": "notes.md",
            "place": "Groups",
            "text": "Multiplying counts equal groups, such as boxes of pens.",
        },
        {"file": "key.md", "text": "The boxes of pens and the loose pens make 47 pens."},
        {"file": "notes.md", "place": "Rivers", "text": "Water runs downhill."},
    ],
}
_ids = count()


def settings_with(**sections):
    return SETTINGS.model_copy(
        update={name: getattr(SETTINGS, name).model_copy(update=own) for name, own in sections.items()}
    )


def open_school(store, model, deployment=None, course=None, **sections):
    """An assessment has one question, unless a test asks for more."""
    store.courses.put(Course.model_validate(COURSE | (course or {})))
    sections = {"limits": {"requests_per_minute": 1000}} | sections
    sections["teaching"] = {"questions": 1} | sections.get("teaching", {})
    return Tutor(store, deployment or Fixed("scripted", model), settings_with(**sections))


class Pupil:
    def __init__(self, tutor, name="Test Pupil", consent=True):
        self.tutor = tutor
        self.token = tutor.store.people.add([Newcomer(name, consent=consent)])[name]
        self.account = tutor.store.people.named(name)

    @property
    def lesson(self):
        return self.tutor.lesson(self.account, self.id).state

    def start(self):
        self.id = self.tutor.start(self.account, TITLE).id
        return self.lesson

    def say(self, *texts):
        for text in texts:
            self.tutor.say(self.account, self.id, f"m{next(_ids)}", text)
        return self.lesson

    def act(self, action):
        return self.tutor.act(self.account, self.id, action).state
