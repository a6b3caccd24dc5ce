from html import unescape
from xml.etree.ElementTree import fromstring

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tutorloop.tutor.courses.course import Passage
from tutorloop.tutor.courses.material import split
from tutorloop.web.rich import Rich, reading_view


def tree(rich):
    return fromstring(f"<div>{rich.html}</div>")


def read(text):
    (section,) = reading_view(Passage(file="notes.md", place="Rivers", text=part) for part in split(text))
    return tree(section.content)


@pytest.mark.parametrize(
    ("key", "shown", "formulas"),
    [
        (r"\frac{1}{6}", "16", 1),
        (r"50\%", "50%", 1),
        (r"\$1{,}200", "$1,200", 1),
        ("2^{10}", "210", 1),
        (r"12 \text{ square metres}", "12 square metres", 1),
        (r"\frac{rise}{run}", "riserun", 1),
        (r"\left( 1 + abc \right)", "(1+abc)", 1),
        (r"The area is 4\pi metres", "The area is 4π metres", 1),
        (r"x \le 2 or x \ge 5", "x≤2 or x≥5", 2),
        (r"面积是4\pi，周长是2\pi", "面积是4π，周长是2π", 2),
        (r"It is $\frac{1}{2}$ of it", "It is 12 of it", 1),
        ("$5 and $6", "$5 and $6", 0),
        (r"\left( 1 < 2", r"\left( 1 < 2", 0),
    ],
)
def test_a_key_shows_its_tex_as_maths_and_its_words_as_words(key, shown, formulas):
    found = tree(Rich.of_key(key))
    assert "".join(found.itertext()).replace("\xa0", " ") == shown
    assert len(found.findall("{*}math")) == formulas


@given(st.lists(st.sampled_from([r"\pi", r"\frac", r"\%", "{", "}", "^", " ", "\n", "2", "<b>", "of", "好"])))
def test_any_key_gives_well_formed_markup_and_loses_no_word(pieces):
    key = Rich.of_key("".join(pieces))
    assert all(own.tag.rpartition("}")[2].startswith("m") for own in list(tree(key).iter())[1:])
    assert unescape(key.html).count("好") == pieces.count("好")


@pytest.mark.parametrize("cell", ["长江流过许多省份", "It is long. It is wide. It floods.", "一。二。三。"])
@pytest.mark.parametrize("rows", [23, 40])
def test_tables_that_are_stored_in_several_passages_are_read_whole(cell, rows):
    table = "| No. | Note |\n|---|---|\n" + "".join(f"| {own} | {cell} |\n" for own in range(rows))
    shown = read(f"Look:\n\n{table}\n{table}\nWhat do you see?")
    for own in shown.findall("table"):
        assert [row[0].text for row in own.iterfind("tbody/tr")] == list(map(str, range(rows)))
    assert [own.tag for own in shown] == ["p", "table", "table", "p"]
    assert "".join(shown.itertext()).replace(" ", "").count(cell.replace(" ", "")) == 2 * rows


def test_a_formula_that_is_stored_in_several_passages_is_read_whole():
    shown = read("Add:\n$$\n" + "a + b + c + d + e + f + g + h +\n" * 25 + "z\n$$")
    assert (len(shown.findall(".//{*}math")), "$" in "".join(shown.itertext())) == (1, False)
