import pytest
from hypothesis import given
from hypothesis import strategies as st

from tutorloop.records import Exercise, Monitoring, ReplyInput, Turn, UserError
from tutorloop.records.files import read_records, shipped
from tutorloop.skills.examples import examples_of
from tutorloop.skills.prompts import Prompting, TooLongError

PROBLEM = Exercise(question="What is 6 × 7?", steps=["Add six sevens"], answer="42")


def dialogue(count):
    return [Turn(role=("student", "tutor")[n % 2], content=f"turn-{n}.") for n in range(count)]


def text(messages):
    return "\n".join(message["content"] for message in messages)


def words(messages):
    return len(text(messages).split())


def test_the_four_skills_render_in_both_languages():
    records = [record for path in shipped("examples").glob("*.jsonl") for record in read_records(path)]
    inputs = [example.input for record in records for example in examples_of(record)]
    systems = {(given.skill, given.language): Prompting().render(given)[0]["content"] for given in inputs}
    assert len(systems) == 8
    for (_, language), system in systems.items():
        assert system.startswith("你是" if language == "zh" else "You are")


def test_the_answer_reaches_the_model_only_when_asked_for():
    asked = ReplyInput(problem=PROBLEM)
    hidden, shown = (text(Prompting(show_answer=show).render(asked)) for show in (False, True))
    assert "42" not in hidden
    assert "six sevens" not in hidden
    assert "42" in shown


def test_what_changes_each_turn_follows_the_history():
    plain = Prompting().render(ReplyInput(problem=PROBLEM, turns=dialogue(5)))
    changing = {"role": "assessor", "passages": ["Page 3"], "monitoring": Monitoring(summary="Tired")}
    full = Prompting().render(ReplyInput(problem=PROBLEM, turns=dialogue(5), **changing))
    assert full[:-1] == plain[:-1]
    assert full[-1]["content"].startswith(plain[-1]["content"])
    assert all(word in full[-1]["content"] for word in ("assessor", "Page 3", "Tired"))


@given(st.lists(st.sampled_from(["tutor", "student"]), max_size=8))
def test_any_order_of_speakers_alternates_from_user_to_user(speakers):
    turns = [Turn(role=speaker, content=f"turn-{n}.") for n, speaker in enumerate(speakers)]
    messages = Prompting().render(ReplyInput(turns=turns))
    pairs = (len(messages) - 2) // 2
    assert [m["role"] for m in messages] == ["system", *["user", "assistant"] * pairs, "user"]
    assert all(turn.content in text(messages) for turn in turns)


@given(st.integers(1, 40), st.integers(60, 90))
def test_the_oldest_turns_go_first_and_the_task_stays(count, limit):
    turns = dialogue(count)
    messages = Prompting(max_tokens=limit).fit(ReplyInput(problem=PROBLEM, turns=turns), words)
    kept = [turn for turn in turns if turn.content in text(messages)]
    assert words(messages) <= limit
    assert PROBLEM.question in text(messages)
    assert kept == turns[-len(kept) :]


def test_a_last_turn_that_cannot_fit_is_an_error_and_is_not_cut():
    asked = ReplyInput(turns=[Turn(role="student", content="word " * 100)])
    with pytest.raises(TooLongError, match="the prompt limit is 50"):
        Prompting(max_tokens=50).fit(asked, words)


def test_a_learners_template_syntax_stays_text():
    typed = "{{ 7 * 7 }} {% raw %} <b>"
    asked = ReplyInput(problem=Exercise(question=typed), turns=[Turn(role="student", content=typed)])
    assert text(Prompting().render(asked)).count(typed) == 2


def test_a_checkpoints_template_cannot_reach_into_python():
    templates = Prompting().templates | {"reply.en.jinja": "{{ turns.__class__.__mro__ }}"}
    with pytest.raises(UserError, match="unsafe"):
        Prompting(templates=templates).render(ReplyInput())
