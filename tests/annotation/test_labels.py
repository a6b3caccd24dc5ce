import pytest

from tests.annotation.answers import answer, queue
from tests.training.toys import JUDGE, log, ranking
from tutorloop.annotation.archive import pull_into, read_archive
from tutorloop.annotation.argilla.workspace import Stored
from tutorloop.annotation.items import gathered
from tutorloop.annotation.labels import labels_of
from tutorloop.records import Ranking, UserError
from tutorloop.records.files import read_records, shipped
from tutorloop.skills.examples import examples_of
from tutorloop.training.settings import LogFilter
from tutorloop.training.sft_data import screen

KEPT = {
    "keep": "yes",
    "teaching_mode": "laboratory",
    "dialogue_mode": "procedure_guidance",
    "variant": "next_operation",
    "path": "Trace it\n\nClose the gap",
}
ANALYSED = {"type": "other", "description": "d", "processes": "p", "error_1": "e", "correction_1": "c"}
ANALYSED |= {"obstacle_1": "o", "remedy_1": "r"}
TASK = log(1, task={"description": "Fractions"})
LESSON = next(
    r for r in read_records(shipped("examples") / "rankings.jsonl") if r.input.skill == "design_lesson"
)


def labelled(task, record, lead=None, **answers):
    referred = [queue(task, [record], {"lead": lead}).model_copy(update={"for_leads": True})] if lead else []
    labels = labels_of(gathered([queue(task, [record], answers), *referred]))
    return [*labels.rankings, *labels.cases, *labels.logs], [
        (why.reason, " ".join(why.questions)) for *_, why in labels.unused
    ]


def test_a_kept_dialogue_becomes_a_case_in_its_own_language_and_split():
    (case,), unused = labelled("dialogic", source := log(1, language="zh", split="test"), one=KEPT)
    assert (case.dialogue_plan.variant, case.dialogue_plan.path) == (
        "提示下一步操作",
        ("Trace it", "Close the gap"),
    )
    assert (case.turns, case.split, case.labeller.name, unused) == (source.turns, "test", "one", [])
    assert set(case.labels) == {"batch", "task_version"}


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"variant": "pump"}, ("outside_the_tree", "teaching_mode dialogue_mode variant")),
        ({"teaching_mode": "inquiry"}, ("outside_the_tree", "teaching_mode dialogue_mode variant")),
        ({"path": " \n"}, ("incomplete", "path")),
        ({"keep": "no"}, ("not_kept", "")),
        ({"keep": "cannot_judge"}, ("cannot_judge", "")),
    ],
)
def test_an_answer_that_makes_no_case_is_reported(change, why):
    assert labelled("dialogic", log(1), one=KEPT | change) == ([], [why])


def test_a_disputed_dialogue_waits_for_a_lead():
    assert labelled("dialogic", log(1), one=KEPT, two={"keep": "no"}) == ([], [("disputed", "keep")] * 2)
    (case,), unused = labelled("dialogic", log(1), one={"keep": "no"}, two=KEPT, lead=KEPT)
    assert (case.labeller.name, unused) == ("lead", [("overruled", "keep")] * 2)


def test_half_of_a_pair_is_reported_and_the_rest_is_kept():
    assert labelled("metacognitive", TASK, one=ANALYSED | {"error_1": " "}) == (
        [],
        [("incomplete", "error_1")],
    )
    (case,), unused = labelled("metacognitive", TASK, one=ANALYSED | {"error_2": "another"})
    assert [(error.error, error.correction) for error in case.analysis.errors] == [("e", "c")]
    assert unused == [("incomplete", "correction_2")]


def test_a_lead_settles_only_what_was_disputed():
    other = ANALYSED | {"type": "scientific_concept"}
    cases, unused = labelled("metacognitive", TASK, one=ANALYSED, two=other, lead={"type": "other"})
    assert ([(case.labeller.name, case.analysis.type) for case in cases], unused) == (
        [("one", "Another type"), ("two", "Another type")],
        [],
    )

    up, down = (
        {"judged": "yes", "rank": dict(zip("ABC", ranks, strict=True))} for ranks in ((1, 2, 3), (3, 2, 1))
    )
    teachers = {"one": up | {"better_reply": "Why?", "a_tone": "offensive"}, "two": down}
    (found,), _ = labelled("ranking", ranking(1), lead=up, **teachers)
    assert [(j.annotator.name, bool(j.ranks), j.better) for j in found.judgements] == [
        ("one", False, "Why?"),
        ("lead", True, None),
    ]
    (found,), _ = labelled("ranking", ranking(1), lead={"judged": "yes"}, **teachers)
    assert [bool(j.ranks) for j in found.judgements] == [True, True]


def test_a_teacher_counts_once_for_an_item_in_two_queues():
    first, again = (queue("rating", [log(1)], {"one": {"overall": value}}) for value in "24")
    (rated,) = labels_of(gathered([again.model_copy(update={"wanted": 1}), first])).logs
    assert [rating.overall for rating in rated.ratings] == [4]


def test_a_written_plan_feeds_sft_and_half_of_one_costs_no_ranks():
    ranks = {"judged": "yes", "rank": {"A": 1, "B": 3, "C": 3}, "better_path": "Fold\nPredict"}
    rest = {"better_teaching_mode": "inquiry", "better_means": "Paper", "better_assessment": "A new sum"}
    (found,), unused = labelled("ranking", LESSON, one=ranks | rest, two=ranks)
    assert [sorted(judgement.ranks) for judgement in found.judgements] == [[1, 3, 3]] * 2
    assert unused == [("incomplete", "better_teaching_mode better_means better_assessment")]
    (example,) = examples_of(Ranking.model_validate_json(found.model_dump_json()))
    assert (example.input, '"path": ["Fold", "Predict"]' in example.output) == (LESSON.input, True)
    assert labelled("ranking", ranking(1), one={"judged": "yes"}) == ([], [("incomplete", "rank")])


def test_ratings_select_the_sft_data_beside_the_unrated_copies():
    logs = [log(1, ratings=[{"annotator": JUDGE, "overall": 5}]), log(2, outcome="unsolved"), log(3)]
    rated = labels_of(
        gathered([queue("rating", logs[:2], {"one": {"overall": "2"}}, {"one": {"overall": "4"}})])
    )
    verdicts = screen([*logs, *rated.logs], LogFilter(keep_unrated=False))
    assert verdicts == ["low rating", None, "not rated", "duplicate", "duplicate"]


def test_a_second_pull_follows_changes_and_keeps_what_the_server_lost(tmp_path):
    before = queue("rating", [log(1)], {name: {"overall": "4"} for name in ("lost", "changed", "withdrawn")})
    (item,) = before.items
    _, changed, withdrawn = item.answers
    answers = (changed.model_copy(update={"values": {"overall": "3"}}), answer("new", {"overall": "3"}))
    after = before.model_copy(update={"items": (item.model_copy(update={"answers": answers}),)})
    pull_into(tmp_path, [Stored("id", before, frozenset())])
    (rated,) = pull_into(tmp_path, [Stored("id", after, frozenset([withdrawn.id]))]).logs
    assert [(r.annotator.name, r.overall) for r in rated.ratings] == [("lost", 4), ("changed", 3), ("new", 3)]
    archive = read_archive(tmp_path)
    assert (pull_into(tmp_path, []).logs, read_archive(tmp_path)) == ([rated], archive)


def test_a_pull_does_not_replace_the_users_own_logs(tmp_path):
    (tmp_path / "logs.jsonl").write_text("mine")
    with pytest.raises(UserError, match="would be replaced"):
        pull_into(tmp_path, [])
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    "teachers", [{"one": KEPT, "two": KEPT}, {"one": KEPT}, {"one": KEPT, "two": {"keep": "cannot_judge"}}]
)
def test_a_settlement_stands_when_the_teachers_no_longer_disagree(teachers):
    assert labelled("dialogic", log(1), lead={"keep": "no"}, **teachers)[0] == []


def test_a_settlement_stands_in_every_task():
    agreed = {"one": {"overall": "5"}, "two": {"overall": "4"}}
    (rated,), _ = labelled("rating", log(1), lead={"overall": "1"}, **agreed)
    assert [rating.overall for rating in rated.ratings] == [1]
    cases, unused = labelled(
        "metacognitive", TASK, lead={"type": "scientific_concept"}, one=ANALYSED, two=ANALYSED
    )
    assert ([case.analysis.type[:13] for case in cases], unused) == (["Understanding"] * 2, [])
    up, down = (
        {"judged": "yes", "rank": dict(zip("ABC", ranks, strict=True))} for ranks in ((1, 2, 3), (3, 2, 1))
    )
    (found,), _ = labelled("ranking", ranking(1), lead=up, one=down, two=down)
    assert [judgement.annotator.name for judgement in found.judgements] == ["lead"]


def test_ratings_without_ranks_are_kept_and_reported():
    (found,), unused = labelled("ranking", ranking(1), one={"judged": "yes", "a_tone": "neutral"})
    assert (found.judgements[0].ranks, unused) == (None, [("incomplete", "rank")])


def test_a_draft_withdraws_nothing_and_a_discard_stays_in_the_archive(tmp_path, capsys):
    before = queue("rating", [log(1)], {"drafted": {"overall": "4"}, "discarded": {"overall": "3"}})
    drafted, discarded = before.items[0].answers
    now = Stored("id", queue("rating", [log(1)], {}), frozenset([discarded.id]), frozenset([drafted.id]))
    pull_into(tmp_path, [Stored("id", before)])
    for _ in range(2):
        pull_into(tmp_path, [now])
        (item,) = read_archive(tmp_path)[0].items
        assert (item.answers, item.withdrawn) == ((drafted,), (discarded,))
    told = capsys.readouterr().err
    assert (told.count("was withdrawn"), "has become a draft" in told) == (1, True)
    pull_into(tmp_path, [Stored("id", before)])  # It is submitted again.
    assert read_archive(tmp_path) == [before]


def test_a_renamed_account_counts_once(tmp_path):
    before = queue("rating", [log(1)], {"old name": {"overall": "4"}})
    (item,) = before.items
    renamed = item.model_copy(
        update={"answers": (item.answers[0].model_copy(update={"annotator": "new name"}),)}
    )
    pull_into(tmp_path, [Stored("id", before)])
    (rated,) = pull_into(tmp_path, [Stored("id", before.model_copy(update={"items": (renamed,)}))]).logs
    assert [rating.annotator.name for rating in rated.ratings] == ["new name"]


def test_a_lead_who_was_one_of_the_teachers_counts_once():
    def settled(task, record, teachers, **leads):
        queues = [queue(task, [record], answers) for answers in (teachers, leads)]
        return labels_of(gathered([queues[0], queues[1].model_copy(update={"for_leads": True})]))

    up, down = (
        {"judged": "yes", "rank": dict(zip("ABC", ranks, strict=True))} for ranks in ((1, 2, 3), (3, 2, 1))
    )
    teachers = {"one": up | {"a_tone": "offensive", "better_reply": "Why?"}, "two": down}
    (found,) = settled("ranking", ranking(1), teachers, one=up | {"a_tone": "neutral"}).rankings
    assert [rating for j in found.judgements for rating in j.ratings or () if rating] == [{"tone": "neutral"}]
    assert [j.better for j in found.judgements] == ["Why?", None]

    teachers = {"one": ANALYSED, "two": ANALYSED | {"type": "scientific_concept"}}
    cases = settled("metacognitive", TASK, teachers, one=ANALYSED | {"description": "again"}).cases
    assert [(c.labeller.name, c.analysis.description) for c in cases] == [("two", "d"), ("one", "again")]
    # Two leads had it open at once, and each gave only the type.
    labels = settled("metacognitive", TASK, teachers, lead={"type": "other"}, one={"type": "other"})
    assert ([case.labeller.name for case in labels.cases], labels.unused) == (["one", "two"], [])


@pytest.mark.parametrize("keys", [("owner", "lead"), ("lead", "owner", "lead")])
def test_a_pull_with_a_leads_key_keeps_the_names_that_an_owners_key_found(tmp_path, keys):
    own = queue("rating", map(log, range(4)), *[{"Left": {"overall": "4"}}] * 4)

    def seen(name, *numbers):
        items = [own.items[number] for number in numbers]
        answers = ((item.answers[0].model_copy(update={"annotator": name}),) for item in items)
        named = [item.model_copy(update={"answers": one}) for item, one in zip(items, answers, strict=True)]
        return Stored("id", own.model_copy(update={"items": tuple(named)}))

    # Each pull also finds an answer that no other pull does.
    for number, key in enumerate(keys, 1):
        logs = pull_into(tmp_path, [seen("Left" if key == "owner" else "account-1a2b3c4d", 0, number)]).logs
    names = [rating.annotator.name for rated in logs for rating in rated.ratings]
    assert names == ["Left"] * (len(keys) + 1)
