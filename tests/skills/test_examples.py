from tutorloop.records import Log
from tutorloop.skills.examples import examples_of


def log(*turns):
    return Log(turns=[{"role": role, "content": content, **dict(*more)} for role, content, *more in turns])


def test_each_reply_sees_only_what_came_before_it():
    examples = examples_of(log(("tutor", "Hi"), ("student", "7?"), ("tutor", "Why?"), ("student", "Oh")))
    assert [(len(e.input.turns), e.output) for e in examples] == [(0, "Hi"), (2, "Why?")]


def test_messages_in_a_row_are_one_reply():
    (example,) = examples_of(log(("student", "7?"), ("tutor", "Close."), ("tutor", "Count again.")))
    assert example.output == "Close.\nCount again."


def test_a_context_turn_is_seen_but_not_imitated():
    (example,) = examples_of(
        log(("tutor", "No", {"context_only": True}), ("student", "?"), ("tutor", "Look"))
    )
    assert (example.input.turns[0].content, example.output) == ("No", "Look")
