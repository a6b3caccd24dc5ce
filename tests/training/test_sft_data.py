from tests.training.toys import GOOD, JUDGE, KEYS, log, ranking, rubrics
from tutorloop.records import Ranking
from tutorloop.training.settings import Exclusions, LogFilter, SftSettings
from tutorloop.training.sft_data import screen, sft_data


def rated(*values):
    return [{"annotator": JUDGE, "overall": value} for value in values]


def test_bad_teaching_and_held_out_problems_are_not_copied():
    cases = [
        (log(1, outcome="solved", ratings=rated(2, 4)), None),
        (log(2), None),
        (log(3, outcome="revealed"), "outcome revealed"),
        (log(4, ratings=rated(2, 3)), "low rating"),
        (log(5, split="dev"), "held out"),
        (log(6, split="test"), "held out"),
        (ranking(7), "no tutor output"),
    ]
    assert screen([record for record, _ in cases], LogFilter()) == [verdict for _, verdict in cases]


def test_the_filter_can_ask_for_known_outcomes_and_ratings():
    strict = LogFilter(outcomes=["solved"], keep_unrated=False)
    assert screen([log(1), log(2, outcome="solved")], strict) == ["outcome unknown", "not rated"]


def test_a_retyped_log_is_a_duplicate_and_its_rating_holds_for_the_first():
    records = [log(1, "Try again."), log(1, "try  again", ratings=rated(1))]
    assert screen(records, LogFilter()) == ["low rating", "duplicate"]


def test_every_record_is_used_or_counted(renderer):
    own = [log(n) for n in range(10)]
    other = [log(0), log(11, split="test"), log(12, "word " * 3000)]
    settings = SftSettings(sources={"own": 1, "other": 0.5})
    counts = sft_data({"own": own, "other": other}, settings, renderer, seed=0).counts
    assert {what: count for what, count in counts.items() if what.startswith("records")} == {
        "records from own": 10,
        "records left out: duplicate": 1,
        "records left out: held out": 1,
        "records left out: no example left": 1,
    }


def test_an_imported_dialogue_that_grew_is_taught_once_and_keeps_an_objection_to_its_opening(renderer):
    short, grown, other = log(1, "Why?"), log(1, "Why?", "And then?"), log(1, "How?")
    counts = sft_data({"logs": [short, grown, other]}, SftSettings(sources={"logs": 1}), renderer, 0).counts
    assert (counts["examples of reply"], counts["examples left out: taught by another record"]) == (3, 1)
    poor = log(1, "Why?", ratings=[rated(1)[0] | {"task_version": "1"}])
    assert screen([poor, grown, other], LogFilter()) == ["low rating", "low rating", None]


def test_a_lessons_plan_is_taught_once_from_all_its_dialogues(renderer):
    design = {"teaching_mode": "inquiry", "path": ["p"], "means": ["m"], "assessment": "a"}
    plan = {"form": "inquiry", "objectives": ["Add"], "design": design}
    logs = [
        log(n, problem={"question": "2 + 2?"}, lesson_plan=plan, labels={"lesson": lesson})
        for n, lesson in enumerate("aab")
    ]
    counts = sft_data({"logs": logs}, SftSettings(sources={"logs": 1}), renderer, 0).counts
    assert counts["examples of design_lesson"] == 2


def test_the_token_budget_draws_the_same_records_in_any_order(renderer):
    logs = [log(n) for n in range(20)]
    settings = SftSettings(sources={"logs": 1}, token_budget=500)
    forward, backward = (sft_data({"logs": order}, settings, renderer, 0) for order in (logs, logs[::-1]))
    used = len(forward.demonstrations)
    assert forward.demonstrations == backward.demonstrations
    assert forward.counts["records left out: over the token budget"] == 20 - used
    assert 500 <= forward.tokens < 500 + 1.1 * forward.tokens / used


def test_the_token_budget_goes_first_to_what_teachers_annotated(renderer):
    imported = [log(n) for n in range(20)]
    settings = SftSettings(sources={"logs": 1}, token_budget=1)
    for number in (3, 11):
        pulled = log(number, ratings=[{"annotator": JUDGE, "overall": 5, "batch": "week-1"}])
        chosen, alone = (
            sft_data({"logs": own}, settings, renderer, 0) for own in ([*imported, pulled], [pulled])
        )
        assert chosen.demonstrations == alone.demonstrations


def test_a_dialogue_stays_held_out_when_a_copy_lacks_its_problem():
    records = [log(1), log(1, split="test", problem={"question": "What is 3 − 2?"})]
    assert screen(records, LogFilter()) == ["a copy is held out", "held out"]


def test_the_tutor_is_not_taught_to_say_a_pseudonym(renderer):
    masked = log(1, "[NAME-KQWZTBHD]，再看看。", "Ring [PHONE].", "Is [3] a matrix?")
    counts = sft_data({"logs": [masked]}, SftSettings(sources={"logs": 1}), renderer, 0).counts
    assert (counts["examples of reply"], counts["examples left out: the output holds a mask"]) == (1, 2)


def test_a_rankings_best_reply_is_imitated_only_when_asked_for(renderer):
    def taught(**options):
        sources = {"rankings": [ranking(1), ranking(2, "test")]}
        data = sft_data(sources, SftSettings(sources={"rankings": 1}, **options), renderer, 0, rubrics())
        return [renderer.text(tokens.reply) for shown in data.demonstrations for tokens in shown.examples]

    assert (taught(), taught(best_replies=True)) == ([], [GOOD[1]])


def test_all_rankings_of_an_input_choose_its_best_reply_but_for_excluded_and_held_out_ones(renderer):
    def ranked(name, outputs, split="train"):
        return Ranking(
            input=ranking(1).input,
            candidates=[{"output": output} for output in outputs],
            judgements=[{"annotator": JUDGE | {"name": name}, "ranks": [1, 2]}],
            problem_key=KEYS[split],
        )

    def taught(*rankings, **exclude):
        settings = SftSettings(sources={"rankings": 1}, best_replies=True)
        data = sft_data({"rankings": rankings}, settings, renderer, 0, rubrics(), Exclusions(**exclude))
        return [renderer.text(tokens.reply) for shown in data.demonstrations for tokens in shown.examples]

    both = ranked("Ana", "ab"), ranked("Bo", "ca")
    assert (taught(*both), taught(*both, annotators=["Bo"])) == (["c"], ["a"])
    assert taught(ranked("Ana", "ab"), ranked("Bo", "cd", "test")) == []


def test_the_dev_records_are_a_share_of_an_epoch_and_no_copy_of_a_test_record(renderer):
    logs = [*map(log, range(10, 30)), *(log(n, split="dev") for n in range(30, 36))]
    copies = [log(n, split="test") for n in range(30, 35)]

    def measured(records):
        settings = SftSettings(sources={"logs": 1}, dev={"share": 0.12})
        return len(sft_data({"logs": records}, settings, renderer, 0).dev)

    assert (measured(logs), measured(logs + copies)) == (3, 1)
