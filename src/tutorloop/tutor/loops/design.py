"""Two of the three chains: the task analysis router, and the six steps of lesson design."""

from tutorloop.records import AnalyseTaskInput, DesignLessonInput, Exercise, LessonPlan, ReplyInput
from tutorloop.records.base import digest
from tutorloop.records.splits import canonical
from tutorloop.records.teaching import Form
from tutorloop.skills.asking import ATTEMPTS
from tutorloop.skills.checks.falsehoods import miscalculates
from tutorloop.skills.checks.marking import judge_attempt
from tutorloop.skills.skill import analyse_task, design_lesson
from tutorloop.tutor.courses.course import Passage
from tutorloop.tutor.lesson import Question, Round, Study
from tutorloop.tutor.loops import skills
from tutorloop.tutor.loops.guard import NEVER_SHOWN, faults_of, holds_the_answer
from tutorloop.tutor.loops.room import Room

_PROCESS_AND_RESULT: dict[Form, tuple[str, str]] = {
    "inquiry": ("inclusive", "convergent"),
    "conversation": ("inclusive", "divergent"),
    "instruction": ("critical", "convergent"),
    "debate": ("critical", "divergent"),
}


def design(room: Room) -> Round:
    """A first plan, or a revised one. Monitoring is all that tells them apart."""
    lesson, task = room.lesson, room.lesson.chosen
    room.report("task")
    if (study := lesson.study or room.studies.get(key := digest(task, lesson.language))) is None:
        study = room.studies[key] = _study(room)
    lesson.study, monitoring = study, room.monitoring(advice="middle")

    room.report("learner")
    brief = room.brief("middle", analysis=study.analysis, monitoring=monitoring)
    status = room.ask(skills.state_status, brief).status

    room.report("objectives")
    objectives = room.ask(skills.set_objectives, brief.model_copy(update={"status": status})).objectives

    room.report("resources")
    passages = material(room)
    brief = room.brief("middle", objectives=objectives, passages=[passage.text for passage in passages])
    resources = room.ask(skills.survey_resources, brief).resources if passages else ()

    room.report("plan")
    basis = {"form": study.form, "objectives": objectives, "analysis": study.analysis, "resources": resources}
    given = DesignLessonInput(
        **room.situation(problem=lesson.next_problem()[0], monitoring=monitoring, **basis)
    )
    plan = LessonPlan(design=room.ask(design_lesson, given), monitoring=monitoring, **basis)

    room.report("assessment")
    return Round(plan=plan, learner_status=status, questions=questions(room, plan))


def material(room: Room) -> list[Passage]:
    task = room.lesson.chosen
    return room.passages(" ".join([*task.concepts, task.subject]), task.problem)


def questions(room: Room, plan: LessonPlan) -> list[Question]:
    """The course's own that are still fresh, then the model's. A faulty one is written again, or left out."""
    lesson, wanted = room.lesson, room.settings.teaching.questions
    asked = [question.problem.question for round_ in lesson.rounds for question in round_.questions]
    checks = (Exercise(**dict(check)) for check in lesson.chosen.checks if check.question not in asked)
    found = [
        Question(problem=problem, generated=False) for problem in checks if not lesson.is_answered(problem)
    ]
    found = found[:wanted]
    for _ in range(wanted - len(found) + ATTEMPTS - 1):
        if len(found) == wanted:
            break
        earlier = [*asked, *(question.problem.question for question in found)]
        passages = [passage.text for passage in material(room)]
        brief = room.brief("middle", plan=plan, analysis=plan.analysis, passages=passages, asked=earlier)
        new = room.ask(skills.write_question, brief)
        if _is_sound(new, earlier, room):
            found.append(Question(problem=Exercise(question=new.question, answer=new.answer), generated=True))
    return found


def _study(room: Room) -> Study:
    language, domains = room.lesson.language, room.settings.domains
    meanings = {name: domain.description[language] for name, domain in domains.items()}
    named = [name for name in domains if name == room.lesson.chosen.domain]
    name = room.ask(skills.route_domain, room.brief("middle", meanings=meanings), named or list(domains))

    forms, brief = domains[name].forms, room.brief("middle", judging=domains[name].judging[language])
    for side, router in enumerate((skills.judge_process, skills.judge_result)):
        chosen = room.ask(
            router, brief, list(dict.fromkeys(_PROCESS_AND_RESULT[form][side] for form in forms))
        )
        forms = tuple(form for form in forms if _PROCESS_AND_RESULT[form][side] == chosen)
    analysis = room.ask(analyse_task, AnalyseTaskInput(**room.situation(profile=None)))
    return Study(domain=name, form=forms[0], analysis=analysis)


def _is_sound(new: skills.NewQuestion, earlier: list[str], room: Room) -> bool:
    task = room.lesson.chosen
    given = ReplyInput(problem=task.problem, language=room.lesson.language)
    used = {canonical(text) for text in (*earlier, task.question or "", task.description or "", new.answer)}
    exercise = Exercise(question=new.question, answer=new.answer)
    return not (
        canonical(new.question) in used
        or room.lesson.is_answered(exercise)
        or holds_the_answer(new.question, Exercise(question="?", answer=new.answer))
        or judge_attempt(new.working, exercise) == "wrong"
        or faults_of(new.question, given) & {*NEVER_SHOWN, "wrong_language"}
        or miscalculates(new.working, given)
    )
