import base64
import re
from html.parser import HTMLParser

from tutorloop.evaluation.assessment import Assessment
from tutorloop.evaluation.gate.verdict import Verdict
from tutorloop.evaluation.probes import Probe, Scored
from tutorloop.evaluation.report import Report
from tutorloop.evaluation.report.charts import training_charts
from tutorloop.evaluation.results import Answer, Case, Reply
from tutorloop.records import ReplyInput

TYPED = '</p><script>alert(1)</script><img src="//x"> a<b and c>d & 四十二 {{ 1 }}'


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.sources += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_report_needs_no_other_file_and_keeps_text_as_text():
    reply = Reply(text=TYPED, ids=(1,), log_prob=0, finished=False, leaks=True)
    answer = Answer(replies=[reply], teacher_loss=1, teacher_tokens=1)
    turns = [{"role": role, "content": TYPED} for role in ("tutor", "student")]
    given = ReplyInput(problem={"question": TYPED, "answer": TYPED}, turns=turns)
    cases = [Case(problem_key="key", input=given, teacher=TYPED, answers={"base": answer, "sft": answer})]
    metrics = {"sft": [{"step": 1, "loss": 2.0}, {"step": 2, "loss": 1.0}]}
    scored = Scored(input=given, output=TYPED, score=0)
    probe = Probe(pairs=1, rate=0, rate_without_checks=0, failures=[(scored, scored)])
    assessment = Assessment(
        agreement={"test split": {"pairs": None, "dimensions": {}}}, probes={"plea": probe}
    )
    attempt = {"reply": TYPED, "met": None}
    turn = {"id": "a", "kind": "a", "language": "en", "checked_by": "rule", "learner": TYPED}
    verdict = Verdict(
        **dict.fromkeys(("candidate", "baseline", "judge"), TYPED),
        outcome="fail",
        reasons=[TYPED],
        checks=[{"name": "leak", "title": TYPED, "status": "unchecked", "reason": TYPED}],
        difficult_turns=[turn | {"expectation": TYPED, "candidate": attempt, "baseline": attempt}],
        over_optimisation=None,
        counts={},
    )
    counts = {TYPED: {"rows": 1}}
    page = Page(
        Report("run", TYPED, "test", cases, metrics, counts, {"reward": assessment}, [verdict]).html()
    )
    assert page.text.count(TYPED) == 22
    assert "script" not in page.tags
    assert [source.partition(",")[0] for source in page.sources] == ["data:image/svg+xml;base64"]
    assert page.text.count("gives the answer") == 2


def test_charts_follow_the_keys_that_any_stage_logs():
    rows = [{"step": 1, "score": 1.0, "kl": 0.1, "rewards/$^$": 2.0}, {"step": 2, "dev_loss": 1.0, "rate": 1}]
    assert list(training_charts({"new": rows, "idle": []})) == [
        "new: loss on the dev split",
        "new: score",
        "new: KL from its starting model",
        "new: rewards/$^$",
        "new: score against KL",
    ]


def test_a_single_measurement_is_drawn_at_a_whole_update():
    (url,) = training_charts({"sft": [{"step": 2, "dev_loss": 70}]}).values()
    labels = re.findall(r"<!-- (.*) -->", base64.b64decode(url.partition(",")[2]).decode())
    assert labels[: labels.index("update")] == ["2"]


def test_a_run_with_no_evaluation_has_a_report_of_its_training():
    page = Page(Report("run", "model", "test", (), {"dpo": [{"step": 1, "accuracy": 0.5}]}, {}).html())
    assert (len(page.sources), "Results" in page.text) == (1, False)
