from xml.etree.ElementTree import fromstring

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.tutor.school import Pupil, open_school
from tests.tutor.scripted import Scripted
from tutorloop.web.markdown import formatted
from tutorloop.web.views import lesson_view

PIECES = [
    *("*", "**", "_", "`", "```", "# ", "|", "\n", "|a|\n|:-:|\n|", "> ", "- ", "3. ", "\\", "\ue0000\ue001"),
    *("$", "$$", r"\text{", "}", "<b>", '"', "[a](b)", "![a](b)", "<a@b.c>", "&lt;", "a", "好", " "),
]
TAGS = {"p", "br", "hr", "h3", "strong", "em", "code", "pre", "blockquote", "ul", "ol", "li"}
TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}


def tree(text):
    return fromstring(f"<div>{formatted(text)}</div>")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Find the **common denominator**.", "<p>Find the <strong>common denominator</strong>.</p>"),
        ("想一想，**单位“1”**是什么？", "<p>想一想，<strong>单位“1”</strong>是什么？</p>"),
        ("**很好！**我们算**3*4**吧", "<p><strong>很好！</strong>我们算<strong>3*4</strong>吧</p>"),
        ("**Step 1:**Add", "<p><strong>Step 1:</strong>Add</p>"),
        ("**Step 1: **Add: **both**", "<p><strong>Step 1: </strong>Add: <strong>both</strong></p>"),
        ("```x = 3\n```\n```text\ny\n```", "<pre><code>x = 3</code></pre><pre><code>y</code></pre>"),
        ("*First*, `a` or _b_?", "<p><em>First</em>, <code>a</code> or <em>b</em>?</p>"),
        ("### Hint\n- Draw a bar", "<h3>Hint</h3><ul><li>Draw a bar</li></ul>"),
        ("###第一步\n#1 is odd", "<h3>第一步</h3><p>#1 is odd</p>"),
        ("> Think\n> again", "<blockquote><p>Think<br />again</p></blockquote>"),
        ("3. Add\n7. Halve", '<ol start="3"><li value="3">Add</li><li value="7">Halve</li></ol>'),
        (r"It costs \$5", "<p>It costs $5</p>"),
        (
            "Look:\n| Tens |\n|--:|\n| **4** |",
            '<p>Look:</p><table><thead><tr><th class="right">Tens</th></tr></thead>'
            '<tbody><tr><td class="right"><strong>4</strong></td></tr></tbody></table>',
        ),
    ],
)
def test_markdown_is_shown_as_it_is_meant(text, shown):
    assert formatted(text).replace("\n", "") == shown


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 and a*b*c and 2 * 3 * 4 and (1+2)*(3)*4",
        "长*宽*高，3*-2*-1",
        "2**3 + (1 + 1)**2 + x**2 + 2**-1",
        "> 5\n45\n- 3\n+ 12\n>= 4",
        "- 3 + 5 = 2",
        "移项得\n- 2x = 6",
        "So\n- x + 4 = 9",
        "- (2 + 3) = -5",
        "# of pens = ____ + ____\n____",
        "（___）和（___），x_1 + y_2，__个和__个",
        "|x| = 3\n|y| = 4",
        "Pens cost $5 and $6, so $5*2*3",
        "[here](http://example.org) ![a](b.png) <b> <http://example.org> &amp;",
        r"\(\left(\) is no formula",
    ],
)
def test_sums_prices_and_links_stay_as_they_were_written(text):
    (paragraph,) = tree(text)
    assert ("".join(paragraph.itertext()), {own.tag for own in paragraph} - {"br"}) == (text, set())


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("- 3 + 5 = 8\n- 8 × 2 = 16", ["3 + 5 = 8", "8 × 2 = 16"]),
        ("Hint:\n- 3 boxes hold 12 pens.", ["3 boxes hold 12 pens."]),
        ("- y-intercept: 4", ["y-intercept: 4"]),
        ("1. Pens:\n   - 3 × 4 = 12", ["3 × 4 = 12"]),
    ],
)
def test_several_sums_a_sentence_or_an_indented_sum_after_a_dash_is_a_list(text, items):
    assert [item.text for item in tree(text).find(".//ul")] == items


def test_a_table_of_too_many_columns_stays_text():
    text = "|a" * 300 + "|\n" + "|-" * 300 + "|" + "\nb" * 400
    assert "".join(tree(text).itertext()) == text
    assert len(tree("|a" * 20 + "|\n" + "|-" * 20 + "|").findall(".//th")) == 20


@pytest.mark.parametrize("line", ["What do you see?", "| 3 | 4 | 5 |"])
def test_a_line_that_does_not_fit_a_table_is_shown_whole_below_it(line):
    table, below = tree(f"| a | b |\n|-|-|\n| 1 | 2\\|2 | |\n| 6 |\n{line}")
    assert ([cell.text for cell in table.iter("td")], below.text) == (["1", "2|2", "6", None], line)


def test_a_formula_keeps_its_signs_inside_bold_and_tables():
    shown = tree("|a|\n|-|\n| **$|x|$** |")
    assert ["".join(cell.itertext()) for cell in shown.iterfind(".//td/strong")] == ["|x|"]


@pytest.mark.parametrize(
    "text", ["$$\na\n- b\n$$", "> $$\n> a\n> - b\n> $$", "1. So:\n   \\[\n   a\n   - b\n   \\]"]
)
def test_the_lines_of_a_formula_are_no_markdown(text):
    (formula,) = tree(text).iterfind(".//{*}math")
    assert "".join(formula.itertext()) == "a−b"


@given(st.lists(st.sampled_from(PIECES), max_size=16))
def test_any_text_gives_well_formed_markup_of_a_few_kinds(pieces):
    for element in list(tree("".join(pieces)).iter())[1:]:
        tag = element.tag.rpartition("}")[2]
        assert tag.startswith("m") or (tag in TAGS and set(element.attrib) <= {"start", "value", "class"})


def test_the_tutors_markdown_is_formatted_and_the_learners_stays_text(store):
    (pupil := Pupil(open_school(store, Scripted(reply=["What comes **first**?"])))).start()
    pupil.say("what is **first**")
    view = lesson_view(pupil.tutor.lesson(pupil.account, pupil.id), pupil.account, pupil.tutor)
    assert [entry.content.html for entry in view.entries[:2]] == [
        "<p>What comes <strong>first</strong>?</p>",
        "what is **first**",
    ]
