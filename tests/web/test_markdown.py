import html
from xml.etree.ElementTree import fromstring

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tutor.school import Pupil, open_school
from tests.tutor.scripted import Scripted
from tutorloop.web.markdown import formatted
from tutorloop.web.views import lesson_view

PIECES = ["*", "**", "`", "# ", "|", "\n", "|a|\n|-|\n|", "$", "$$", r"\text{", "}", "<b>", "a", "好", " "]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Find the **common denominator**.", "Find the <strong>common denominator</strong>."),
        ("想一想，**单位“1”**是什么？", "想一想，<strong>单位“1”</strong>是什么？"),
        ("What comes *first*, `a` or b?", "What comes <em>first</em>, <code>a</code> or b?"),
        ("### Hint\n- Draw a bar", "<strong>Hint</strong>\n- Draw a bar"),
        (
            "Look:\n| Tens | Ones |\n|:--|--:|\n| **4** | |\nAnd?",
            "Look:\n<table><tr><th>Tens</th><th>Ones</th></tr>"
            "<tr><td><strong>4</strong></td><td></td></tr></table>And?",
        ),
    ],
)
def test_markdown_is_shown_as_it_is_meant(text, shown):
    assert formatted(text) == shown


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 and a*b*c and 2 * 3 * 4",
        "2**3 + (1 + 1)**2 + x**2",
        "> 5\n- 3\n7. Add",
        "# of pens = ____ + ____",
        "|x| = 3\n|y| = 4",
        "[here](http://example.org) <b>",
    ],
)
def test_sums_and_links_stay_as_they_were_written(text):
    assert formatted(text) == html.escape(text)


def test_a_formula_keeps_its_signs_inside_bold_and_tables():
    shown = fromstring(formatted("|a|\n|-|\n| **$|x|$** |"))
    assert ["".join(cell.itertext()) for cell in shown.iterfind("tr/td/strong")] == ["|x|"]


@given(st.lists(st.sampled_from(PIECES), max_size=16))
def test_any_text_gives_well_formed_markup_of_a_few_kinds(pieces):
    for element in list(fromstring(f"<p>{formatted(''.join(pieces))}</p>").iter())[1:]:
        tag = element.tag.rpartition("}")[2]
        assert tag.startswith("m") or tag in {"strong", "em", "code", "table", "tr", "th", "td"}


def test_the_tutors_markdown_is_formatted_and_the_learners_stays_text(store):
    (pupil := Pupil(open_school(store, Scripted(reply=["What comes **first**?"])))).start()
    pupil.say("what is **first**")
    view = lesson_view(pupil.tutor.lesson(pupil.account, pupil.id), pupil.account, pupil.tutor)
    assert [entry.content.html for entry in view.entries[:2]] == [
        "What comes <strong>first</strong>?",
        "what is **first**",
    ]
