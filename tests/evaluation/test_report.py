from html.parser import HTMLParser

from tutorloop.evaluation.report import Report
from tutorloop.evaluation.results import Answer, Case, Reply, figures_of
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
    page = Page(
        Report("run", TYPED, "test", cases, figures_of(cases), {}, metrics, {TYPED: {"rows": 1}}).html()
    )
    assert page.text.count(TYPED) == 9
    assert "script" not in page.tags
    assert [source.partition(",")[0] for source in page.sources] == ["data:image/svg+xml;base64"]
    assert page.text.count("gives the answer") == 2
