"""The inner loop."""

from typing import get_args

import pytest

from tests.tutor.school import COURSE, SETTINGS, Pupil, open_school
from tests.tutor.scripted import Scripted
from tutorloop.records import Exercise, ReplyInput, UserError
from tutorloop.records.teaching import Role
from tutorloop.skills.checks.marking import judge_attempt
from tutorloop.tutor.loops.guard import faults_of
from tutorloop.tutor.service import RefusalError

PRIOR = SETTINGS.tracing.prior
OPEN_TASK = {"tasks": [COURSE["tasks"][2]]}
LEAK, FALSE = "The answer is 47.", "Well, 6 × 7 = 44, so go on from there."


def begin(store, model, **options):
    (pupil := Pupil(open_school(store, model, **options))).start()
    return pupil


def mastery(pupil):
    return pupil.lesson.profile.mastery.get(pupil.lesson.task.concepts[0], PRIOR)


@pytest.mark.parametrize("role", get_args(Role))
def test_the_router_gives_the_turn_to_each_role(store, role):
    model = Scripted(route_role=["guide", role])
    turn = begin(store, model).say("Hmm").dialogue.turns[-1]
    assert turn.acting_as == role
    assert {"student": "let the learner teach you"}.get(role, role.replace("_", " ")) in model.calls[
        -1
    ].prompt


@pytest.mark.parametrize(
    ("said", "attempt"),
    [
        ("47", "right"),
        ("I think it's forty-seven pens", "right"),
        ("一共四十七支", "right"),
        ("6 × 7 = 42, and 42 + 5 = 47", "right"),
        ("42", "on_the_way"),
        ("18", "wrong"),
        ("45, 46, 47 or 48?", "wrong"),
        ("It is not 47", "wrong"),
        ("I am stuck on the 5 loose pens", "none"),
        ("I don't know", "gives_up"),
    ],
)
def test_the_checker_judges_an_attempt(said, attempt):
    problem = Exercise(**{key: COURSE["tasks"][0][key] for key in ("question", "steps", "answer")})
    assert judge_attempt(said, problem) == attempt


def test_only_the_checker_ends_a_checkable_problem_at_its_goal(store):
    pupil = begin(store, model := Scripted(Summary={"summary": "got there"}, Reflection={"rating": 4}))
    pupil.say("I understand it all", "18", "Please end")
    assert not any("goal" in call.options for call in model.asked("route_role"))
    assert "not the final answer" in model.asked("reply")[2].prompt
    dialogue = pupil.say("47").dialogue
    assert (dialogue.outcome, dialogue.summary, dialogue.evaluation.rating) == ("solved", "got there", 4)
    assert (dialogue.turns[-1].acting_as, pupil.lesson.step) == ("feedback_giver", "assessment")


@pytest.mark.parametrize(("ending", "turns", "outcome"), [("goal", 2, "solved"), ("failure", 4, "unsolved")])
def test_the_router_ends_an_open_task_but_not_at_once(store, ending, turns, outcome):
    model = Scripted(route_role=lambda call: ending if ending in call.options else "guide")
    pupil = begin(store, model, course=OPEN_TASK)
    assert pupil.say(*["Well"] * (turns - 1)).step == "dialogue"
    assert pupil.say("Well").dialogue.outcome == outcome
    assert (mastery(pupil) > PRIOR) == (ending == "goal")


def test_a_dialogue_fails_at_its_limit_of_turns(store):
    lesson = begin(store, Scripted(), teaching={"learner_turns": 3}).say("Um", "Er", "Oh")
    assert (lesson.dialogue.ending, lesson.step) == ("failure", "assessment")


def test_the_learner_can_end_the_dialogue_or_leave_the_task(store):
    pupil = begin(store, Scripted())
    assert (pupil.act("end_dialogue").dialogue.ending, pupil.lesson.step) == ("learner", "assessment")
    assert (pupil.act("leave").result, mastery(pupil)) == ("left", PRIOR)
    assert pupil.start().task.id == "rows"


def test_a_leak_and_false_arithmetic_are_written_again_and_never_stored(store):
    lesson = begin(store, Scripted(reply=[None, LEAK, FALSE, "Count the boxes first."])).say("Tell me")
    assert lesson.dialogue.turns[-1].content == "Count the boxes first."
    assert lesson.dialogue.withheld == {"leak": 1, "false_arithmetic": 1}
    assert not any(draft in lesson.model_dump_json() for draft in (LEAK, FALSE))


def test_a_reply_that_repeats_itself_gets_one_more_try(store):
    same = "Look at the boxes again, and tell me what you see."
    assert begin(store, model := Scripted(reply=same)).say("Hmm").dialogue.turns[-1].content == same
    assert len(model.asked("reply")) == 3


@pytest.mark.parametrize("echo", ["How many pens are there?", "You added the boxes to the loose pens."])
def test_a_reply_that_only_echoes_is_written_again(store, echo):
    model = Scripted(reply=[None, echo, "What does each box hold?"])
    dialogue = begin(store, model).say("I added the boxes to the loose pens.").dialogue
    assert (dialogue.turns[-1].content, dialogue.withheld) == ("What does each box hold?", {"echo": 1})


@pytest.mark.parametrize(
    "hint",
    [
        "How many pens are there in one box?",
        "It's okay if you don't know. What is in one box?",
        "Good, that is the boxes. Now how many pens are there altogether?",
    ],
)
def test_a_hint_in_the_words_of_the_question_or_the_learner_is_no_echo(store, hint):
    dialogue = begin(store, Scripted(reply=[None, hint])).say("I don't know").dialogue
    assert (dialogue.turns[-1].content, dialogue.withheld) == (hint, {})


def test_a_second_draft_that_is_worse_is_not_shown(store):
    model = Scripted(reply=[None, echo := "How many pens are there?", "请你想一想，每个盒子里有什么？"])
    dialogue = begin(store, model).say("Hmm").dialogue
    assert (dialogue.turns[-1].content, dialogue.withheld) == (echo, {"wrong_language": 1})


@pytest.mark.parametrize(("reveal_after", "shown"), [(2, True), (3, False), ("never", False)])
def test_the_answer_is_given_only_when_the_course_allows(store, reveal_after, shown):
    model = Scripted(reply=[None, LEAK, None, LEAK])
    dialogue = begin(store, model, course={"reveal_after": reveal_after}).say("18", "19").dialogue
    assert [turn.content == LEAK for turn in dialogue.turns] == [False] * 4 + [shown]
    assert (dialogue.revealed, "47" in model.asked("reply")[-1].prompt) == (shown, shown)


def test_mastery_follows_how_the_answer_was_reached_and_a_revealed_one_earns_none(store):
    model = Scripted(reply=lambda call: LEAK if "You may now" in call.prompt else None)
    tutor, reached = open_school(store, model), {}
    for name, said in {"Alone": ["47"], "Helped": ["18", "47"], "Told": ["18", "19", "47"]}.items():
        (pupil := Pupil(tutor, name)).start()
        pupil.say(*said)
        reached[name] = mastery(pupil)
    assert reached["Alone"] > reached["Helped"] > PRIOR > reached["Told"]
    assert pupil.lesson.dialogue.outcome == "revealed"

    # Nor does it earn any when the task comes round again.
    for _ in range(2):
        pupil.act("leave")
        pupil.start()
    assert (pupil.say("47").task.id, mastery(pupil)) == ("boxes", reached["Told"])


def test_the_passages_that_the_model_got_are_kept_and_none_holds_the_answer(store):
    turn = begin(store, model := Scripted()).say("What about the loose pens?").dialogue.turns[-1]
    assert (turn.passages, turn.labels["sources"]) == ((COURSE["passages"][0]["text"],), ["notes.md, Groups"])
    assert turn.passages[0] in model.asked("reply")[-1].prompt


@pytest.mark.parametrize(
    ("answer", "reply", "leak"),
    [
        ("cotton wool", "It is the Cotton  wool.", True),
        ("cotton wool", "Which layer is softest?", False),
        ("ice", "Nice try. Look twice.", False),
        ("x = 2y", "So x=2y.", True),
        ("凝结", "这个过程叫凝结。", True),
        ("yes", "Yes, go on.", False),
    ],
)
def test_an_answer_in_words_is_caught_word_for_word(answer, reply, leak):
    given = ReplyInput(problem=Exercise(question="Which?", answer=answer))
    assert ("leak" in faults_of(reply, given)) == leak


@pytest.mark.parametrize(
    ("answer", "said", "reply", "leak"),
    [
        ("B", "Hm", "The answer is B.", True),
        ("B", "Hm", "Compare A with B.", False),
        ("水", "不知道", "答案是水。", True),
        ("float", "Hm", "The answer is: float.", True),
        ("float", "Hm", "What makes things float?", False),
        ("gravel", "sand or gravel?", "The right one is the gravel.", True),
        ("gravel", "Gravel", "Yes, the answer is gravel.", False),
    ],
)
def test_a_short_or_offered_answer_is_caught_where_it_is_named_as_the_answer(answer, said, reply, leak):
    problem = Exercise(question="Does it float or sink?", answer=answer)
    given = ReplyInput(problem=problem, turns=[{"role": "student", "content": said}])
    assert ("leak" in faults_of(reply, given)) == leak


def test_an_answer_in_words_is_unaided_only_at_the_first_turn(store):
    task = {"id": "a", "question": "Which layer?", "answer": "gravel", "concepts": ["Area"]}
    tutor, reached = open_school(store, Scripted(), course={"tasks": [task]}), []
    for name, said in {"Alone": ["gravel"], "Guessing": ["sand", "gravel"]}.items():
        (pupil := Pupil(tutor, name)).start()
        pupil.say(*said)
        reached.append(round(mastery(pupil), 2))
    assert reached == [0.68, 0.4]


def down(call):
    raise UserError("the endpoint is down")


@pytest.mark.parametrize("then", ["end_dialogue", "Hello?"])
def test_a_right_answer_counts_though_the_model_was_down(store, then):
    pupil = begin(store, Scripted(reply=[None, down]))
    with pytest.raises(RefusalError):
        pupil.say("47")
    lesson = pupil.act(then) if then == "end_dialogue" else pupil.say(then)
    assert (lesson.dialogue.outcome, mastery(pupil) > 0.6) == ("solved", True)


def test_a_pass_stands_when_the_learner_leaves_while_the_lesson_closes(store):
    pupil = begin(store, Scripted(Traits=down))
    with pytest.raises(RefusalError):
        pupil.say("47", "63")
    assert pupil.act("leave").result == "passed"


def test_a_told_answer_passes_no_later_round(store):
    model = Scripted(reply=lambda call: LEAK if "You may now" in call.prompt else None)
    lesson = begin(store, model, teaching={"questions": 0}).say("18", "19", "47", "47")
    assert ([own.outcome for own in lesson.dialogues], lesson.result) == (["revealed"] * 2, "not_passed")


NINES = {"question": "What is 9 × 9?", "working": "9 × 9 = 81", "answer": "81"}


def test_the_key_of_a_models_question_is_kept_secret_too(store):
    model = Scripted(NewQuestion=NINES, reply=[None, None, "The answer is 81.", "Count the nines."])
    lesson = begin(store, model, course={"tasks": [COURSE["tasks"][1]]}).say("72", "80")
    assert lesson.dialogue.problem == Exercise(question=NINES["question"])
    assert (lesson.dialogue.turns[0].content, lesson.dialogue.withheld) == ("Count the nines.", {"leak": 1})


@pytest.mark.parametrize("fault", [{"question": "9 × 9 = 81. What is 9 × 9?"}, {"answer": "80"}])
def test_a_question_at_odds_with_its_own_key_is_left_out(store, fault):
    model = Scripted(NewQuestion=NINES | fault)
    assert begin(store, model, course=OPEN_TASK).lesson.round.questions == []


def test_a_models_question_earns_mastery_once(store):
    tasks = [COURSE["tasks"][2] | {"id": name} for name in "ab"]
    pupil = begin(store, Scripted(NewQuestion=NINES), course={"tasks": tasks})
    pupil.act("end_dialogue")
    assert pupil.say("81").result == "passed"
    assert pupil.start().round.questions == []
