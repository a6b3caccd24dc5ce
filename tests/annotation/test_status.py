import random

import pytest

from tests.annotation.answers import answer, queue
from tests.evaluation.test_report import TYPED, Page
from tests.training.toys import log, ranking
from tutorloop.annotation.agreement import alpha
from tutorloop.annotation.argilla.layout import links_of
from tutorloop.annotation.items import Suggestion
from tutorloop.annotation.status import showing, status_of
from tutorloop.annotation.tasks import Definitions


def ranked(*ranks, **more):
    return {"judged": "yes", "rank": dict(zip("ABC", ranks, strict=True)), **more}


def test_alpha_matches_values_worked_out_by_hand():
    # One unit in three differs. With 3 of each value, chance would differ in 18 of 30 pairs.
    assert alpha([["a", "a"], ["b", "b"], ["a", "b"]]) == pytest.approx(1 - (2 / 6) / (18 / 30))
    assert alpha([[1, 1, 1], [3, 3]]) == 1
    assert alpha([[1, 1], [5, 5], [2, 2], [1, 2]]) > alpha([[1, 1], [5, 5], [2, 2], [1, 5]])
    assert alpha([]) is alpha([["a", "a"]]) is None


def test_agreement_is_by_question_and_a_dispute_is_half_the_pairs_reversed():
    answers = [
        {"one": ranked(1, 2, 3, a_tone="neutral"), "two": ranked(1, 2, 3, a_tone="neutral")},
        {"one": ranked(1, 2, 3, b_tone="offensive"), "two": ranked(2, 1, 3, b_tone="offensive")},
        {"one": ranked(1, 2, 3), "two": ranked(3, 1, 2)},
        {"one": ranked(1, 2, 3), "two": {"judged": "cannot_judge"}},
        {"one": ranked(1, 1, 1)},
    ]
    own = queue("ranking", map(ranking, range(5)), *answers)
    status = status_of([own], {"one", "three"})
    assert status.not_started == ["three"]
    assert [(q.name, q.items) for q in status.questions] == [("rank", 3), ("tone", 2)]
    assert status.questions[1].alpha == 1
    assert [(d.item, tuple(d.questions)) for d in status.disputes] == [(own.items[2].id, ("rank",))]
    assert [(a.answers, a.shared) for a in status.annotators] == [(5, 3), (4, 3)]
    assert status.annotators[0].agreement == pytest.approx((1 + 3 / 4 + 1 / 3) / 3)
    assert [(p.items, p.finished, p.answers_wanted) for p in status.progress] == [(5, 4, 1)]


def test_each_careless_habit_is_a_sign_and_careful_work_is_none():
    chance = random.Random(0)
    answers = [
        {
            "careful": ranked(*chance.choices([1, 2, 3], k=3)),
            "first": ranked(1, *chance.sample([2, 3], 2)),
            "ties": ranked(1, 1, 1),
            "unsure": {"judged": "cannot_judge"},
        }
        for _ in range(12)
    ]
    rankings = queue("ranking", map(ranking, range(12)), *answers)
    labelled = queue("dialogic", map(log, range(12)), *[{}] * 12)
    items = []
    for number, item in enumerate(labelled.items):
        values = {"keep": ("yes", "no")[number % 2]}
        update = {
            "suggestion": Suggestion(model="m", values=values),
            "answers": (answer("quick", values, 1),),
        }
        items.append(item.model_copy(update=update))
    status = status_of([rankings, labelled.model_copy(update={"items": items})])
    assert {annotator.name: annotator.signs for annotator in status.annotators} == {
        "careful": (),
        "first": ("first_candidate",),
        "quick": ("takes_suggestions", "hurried"),
        "ties": ("one_answer",),
        "unsure": ("cannot_judge",),
    }


@pytest.mark.parametrize(("language", "title"), [("en", "Disputes"), ("zh", "有分歧的条目")])
def test_both_views_keep_text_as_text(language, title, capsys):
    answers = {"[bold]one": {"keep": "yes", "path": TYPED}, "two": {"keep": "no"}}
    queues = [queue("dialogic", [log(1, TYPED)], answers)]
    status = status_of(queues)
    page = Page(showing.page_of(status, queues, Definitions().terms, language))
    assert (page.text.count(TYPED), title in page.text, page.tags & {"script", "img"}) == (2, True, set())
    showing.print_status(status, language)
    printed = capsys.readouterr().out
    assert "[bold]one" in printed
    assert title in printed


def test_the_lead_sees_a_teachers_note(capsys):
    status = status_of([queue("rating", [log(1)], {"one": {"overall": "4", "note": "Seems upset\x1b"}})])
    showing.print_status(status, "en")
    shown = capsys.readouterr().out
    assert ("Seems upset" in shown, "\x1b" in shown, "not started" in shown) == (True, False, False)


def test_progress_is_by_batch_and_an_incomplete_answer_finishes_nothing():
    both = {"one": ranked(1, 2, 3), "two": ranked(1, 2, 3)}
    own = queue("ranking", map(ranking, range(3)), both, both | {"two": {"judged": "yes"}}, both)
    items = (*own.items[:2], own.items[2].model_copy(update={"batch": "week-2"}))
    status = status_of([own.model_copy(update={"items": items})])
    assert [(p.batch, p.items, p.finished, p.answers_wanted) for p in status.progress] == [
        ("week-1", 2, 1, 1),
        ("week-2", 1, 1, 0),
    ]


def test_a_link_is_printed_whole(capsys):
    own = queue("ranking", [ranking(1)], {"one": {"judged": "yes"}}).model_copy(update={"batch": "week-1"})
    showing.print_status(
        status_of([own], links=links_of("https://argilla.example.org", {"d" * 36: own})), "en"
    )
    page = f"https://argilla.example.org/dataset/{'d' * 36}/annotation-mode"
    assert f"{page}?metadata=item.{own.items[0].id}&status=submitted\n" in capsys.readouterr().out


def test_the_maths_in_a_teachers_answer_is_typeset():
    queues = [queue("dialogic", [log(1)], {"one": {"keep": "yes", "path": r"Find $\frac{1}{4}$"}})]
    assert "mfrac" in Page(showing.page_of(status_of(queues), queues, Definitions().terms, "en")).tags


def reworded(own):
    """The same queue in another task version."""
    overall = own.form.questions["overall"].model_copy(update={"title": {"en": "How good?", "zh": "好吗？"}})
    form = own.form.model_copy(update={"questions": own.form.questions | {"overall": overall}})
    return own.model_copy(update={"form": form})


def test_a_teacher_who_answers_in_two_task_versions_is_not_two_teachers_who_agree():
    own = queue("rating", [log(1), log(2)], {"one": {"overall": "1"}}, {"one": {"overall": "5"}})
    assert [(q.items, q.alpha) for q in status_of([own, reworded(own)]).questions] == [(0, None)]


def test_an_item_in_two_task_versions_links_to_each_ones_answers():
    own = queue("rating", [log(1)], {"one": {"overall": "1"}, "two": {"overall": "5"}})
    queues = [own, reworded(own)]
    html = showing.page_of(status_of(queues), queues, Definitions().terms, "en")
    targets = [source[1:] for source in Page(html).sources if source != "#"]
    assert [html.count(f'id="{target}"') for target in targets] == [1, 1]


def test_the_chinese_page_cuts_no_formula_and_shows_no_markup():
    task = {"description": "先" * 35 + r"$\frac{1}{2} + \frac{1}{4}$" + "再检验"}
    own = queue("rating", [log(1, task=task)], {"甲": {"overall": "1"}, "乙": {"overall": "5"}})
    form = own.form.model_copy(update={"language": "zh"})
    queues = [own, own.model_copy(update={"form": form, "for_leads": True, "batch": "第1周", "items": ()})]
    status = status_of(queues)
    assert status.disputes[0].begins.endswith(r"\frac{1}{4}$…")
    text = Page(showing.page_of(status, queues, Definitions().terms, "zh")).text
    assert ("甲、乙" in text, "`" in text, "frac" in text) == (True, False, False)
    assert queues[1].name == f"第1周 · 整段对话评分 待裁定 {form.version}"
