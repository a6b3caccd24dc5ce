"""Names told from ordinary words. Every person is a placeholder, and every sentence is model-written."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tutorloop.importers.privacy.masking import masker
from tutorloop.importers.privacy.people import people_labelled, person_named
from tutorloop.importers.privacy.pseudonyms import Names
from tutorloop.importers.report import Report
from tutorloop.records import Exercise


def names(roster, **options):
    return Names([person_named("", name) for name in roster.split(";")], b"key", Report(), **options)


def marked(text):
    return re.sub(r"\[NAME-[A-Z]{8}]", "@", text)


# Each text has its names in braces.
TEXTS = {
    "Ada Beatrix Okafor-Lind": "{ada}, {beatrix} and {okafor} said so|ask {Lind}|{ada okafor-lind} is here"
    "|{Okafor-Lind, Ada}|I sit by {Beatrix}",
    "Ada Lovelace": "mrs {lovelace} said|{lovelace} took my pen|{adalovelace}2015|{ADA LOVELACE}"
    "|Canada, Adam",
    "Grace O'Brien;Bo Sample": "{grace} is my friend|i sit next to {grace}|{obrien}|a sample|{Sample} said 4"
    "|Thanks {Bo}. Sample 2 is next|{BO} said so",
    "Ada Lind;Zoë Taylor": "it is 9 {ada}|**{Ada}**/{Zoë}|{Ada} = 5|{Ada}'s triangle|a Taylor series|{ZOË}",
    "Mary-Jane van der Berg": "{mary} and {jane}|{Mary Jane}|the van is red|{Berg} got 4",
    "Ada Example (Year 7)": "A year has 365 days. This Year 7 class|for example|Example 2 is hard"
    "|{Ada} is 12",
    "Bo Sample - Grade 5;Cy Dummy Year 7;Di Lind (Red);Ed Lind (new);Fi Lind [Class A]": "My Grade is a Red A"
    "|a new Year, a New Class|{Bo Sample} and {Cy Dummy}",
    "Thomas Lind (Tommy);William Berg (Bill)": "{Tommy} and {Bill} know|the bill is $4",
    "Will Baker": "Will you help? It will be 5|{Will} said 5|{Will} is my friend|thanks {will}!"
    "|I asked {Will}"
    "|{will} told me|the baker will bake|{will baker}|Will it work?|I am {Will}",
    "May Long": "May I try? It may be|In May she sold 4, and on 3 May, 5|{May} has my book|Hi {May}!"
    "|How long? Long division|Ms {Long}|I think {May} is right|April and May|the month of May",
    "Mark Price;Max Page": "Mark the point|the mark price|the max is 4, max(a, b)|{Mark}, try again"
    "|see Page 3|{Max} got 5|Price is $3",
    "Don Tan;Al He;Min So": r"I don't know tan x or \min|angle AL|He ran 5 min. So, 5min|{Don} said|Mr {He}",
    "高峰": "早高峰时有300辆车|晚高峰|高峰期|最高峰|客流高峰是几点|高峰时段|一座高峰|{高峰}说他不会"
    "|我和{高峰}一起做"
    "|谢谢{高峰}|{高峰}，你来|我是{高峰}|{高峰}的答案是5|昨天{高峰}借了我的笔|我同桌{高峰}很厉害|{高峰}会做吗"
    "|{高峰}在早高峰迟到了"
    "|{高}老师|{高峰}生病了|上班高峰|在高峰时|他是{高峰}|下雨的时候{高峰}坐公交",
    "白云;黄金;王国;方程;江山": "蓝天白云|黄金分割|动物王国|解这个方程|方程的解是3|{方程}同学说|{白云}说她会",
    "张三;李明;张伟": "一张三角形的纸|{张三}有一张纸|我是{张伟}大家好|{李明}和我|这张伟大的画",
    "李子涵": "{涵涵}，你来|{小涵}说|{阿涵}不会|{子涵}做对了|{小李}呢|{李}同学|{Li Zihan} and {zihan}"
    "|{ZIHAN LI}|孩子涵养好",
    "张小明（三班）;于心": "{小明}懂了|{明明}，你来|我明明算对了|谢谢{明明}|三班有40人|3小于5|要小心"
    "|{张小明}",
    "王芳 三年级2班;欧阳示例 Tom": "{小芳}和{芳芳}|{王芳}|三年级|{欧阳示例}就是{Tom}|{欧阳}同学",
}


@pytest.mark.parametrize("roster", TEXTS)
def test_names_are_masked_and_words_stay(roster):
    known, texts = names(roster), TEXTS[roster].split("|")
    masked = [marked(known.replace(re.sub("[{}]", "", text), set())) for text in texts]
    assert masked == [re.sub("{.*?}", "@", text) for text in texts]


def test_every_form_of_a_name_has_one_pseudonym():
    assert len(set(names("李子涵").replace("李子涵 子涵 涵涵 小涵 Zihan", set()).split())) == 1


def test_a_mention_names_all_who_can_be_meant_and_the_longest_wins():
    found = names("王明;王明华;Ada Lind;Ada Berg").mentions("王明华问王明, Ada")
    assert [(set(own.owners), own.sure) for own in found] == [
        ({"王明华"}, True),
        ({"王明"}, True),
        ({"Ada Lind", "Ada Berg"}, False),
    ]


def test_a_guess_is_not_certain():
    text = "小芳有3个, 王芳有4个"
    assert marked(names("王芳", certain=True).replace(text, set())) == "小芳有3个, @有4个"


def test_a_name_that_the_problem_uses_stays_unless_it_greets_the_pupil():
    problem = Exercise(question="Tom paints. 'Hello, Ada!'")
    mask = masker(problem, names("Tom Sawyer;Ada Lind"), True, Report())
    assert mask("Tom is clever, and he says 'Hello, Ada!'").count("NAME") == 0
    assert marked(mask("Well done, Tom! Why did Tom paint?")) == "Well done, @! Why did Tom paint?"


def test_a_classmate_with_a_characters_name_is_masked():
    mask = masker(Exercise(question="Tom has 3. 小明有4个"), names("Tom Lind;王小明"), True, Report())
    assert marked(mask("Tom told me that Tom has 2")) == "@ told me that Tom has 2"
    assert marked(mask("我同桌小明说，小明有2个")) == "我同桌@说，小明有2个"


def test_a_word_in_the_problem_does_not_keep_the_name():
    mask = masker(Exercise(question="How many will be left?"), names("Will Lind"), True, Report())
    assert marked(mask("I sit with Will")) == "I sit with @"


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        *(
            (label, [])
            for label in ("Student 2", "S", "student07", "Maths Tutor", "数学老师", "Group A", "生1")
        ),
        *((label, []) for label in ("Parent", "学生甲", "5f3a9c1d", "Speaker 1", "AI Tutor", "Student A")),
        ("Bo (student)", ["Bo"]),
        ("Teacher Tess", ["Tess"]),
        ("bo.sample@example.org", ["bo sample"]),
        ("张小明妈妈", ["张小明"]),
        ("三班 张小明", ["张小明"]),
        ("王老师", ["王老师"]),
    ],
)
def test_a_speakers_label_names_a_person_or_nobody(label, expected):
    assert [person.name for person in people_labelled(label)] == expected


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.text("AdaWil 高峰张三早小老师().,-'7\n", max_size=12),
    st.text("AdaWil 高峰张三早小老师(.,'7\n", max_size=30),
)
def test_masking_changes_nothing_but_names_whatever_the_label(label, text):
    masked = Names(people_labelled(label), b"key", Report()).replace(text, set())
    kept = map(re.escape, re.split(r"\[NAME-[A-Z]{8}]", masked))
    assert re.fullmatch(r"[^\d\n]+".join(kept), text)
