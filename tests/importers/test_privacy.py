"""Every person, address and number here is a placeholder."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tutorloop.importers.privacy.contacts import mask_contacts
from tutorloop.importers.report import Report
from tutorloop.records import UserError

ROSTER = """name,role,nickname,parent
"Example, Ada",student,Addy,Pat Placeholder
Will Sample,student,,
Zoë Dummy,teacher,,
王小样,学生,,
李示例,老师,,
张三,学生,,"""


def chat(text, **fields):
    return json.dumps({"messages": [{"role": "user", "content": text}], **fields})


@pytest.fixture(scope="module")
def masked(own):
    def run(text, roster=ROSTER, **fields):
        return own("chat", chat(text, **fields), roster=roster).records[0].turns[0].content

    return run


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Write to ada.o'example+1@mail.example.org.", "Write to [EMAIL]."),
        ("邮箱是１２３４５＠example.com，谢谢", "邮箱是[EMAIL]，谢谢"),
        ("我妈妈的是13800138000。", "我妈妈的是[PHONE]。"),
        ("+86 138-0013-8000 或 １３８ ００１３ ８０００", "[PHONE] 或 [PHONE]"),
        ("13800138000/13900139000", "[PHONE]/[PHONE]"),
        ("010-55550100, (0571) 5555 0100", "[PHONE], [PHONE]"),
        ("(202) 555-0100, 202-555-0100, +1 202.555.0100", "[PHONE], [PHONE], [PHONE]"),
        ("+44 7700 900123, 07700 900123, 020 7946 0123", "[PHONE], [PHONE], [PHONE]"),
        ("Call me on 555-0100. 电话号码：55550100", "Call me on [PHONE]. 电话号码：[PHONE]"),
        ("我的是11010120100101001x。", "我的是[ID]。"),
        ("身份证号 110101100101001, ID: 110101 20100101 0011", "身份证号 [ID], ID: [ID]"),
        ("我妈的号是13800138000 - 3点后打", "我妈的号是[PHONE] - 3点后打"),
        ("call 202-555-0100 - a parent", "call [PHONE] - a parent"),
        ("Mum 202-555-0100 - 3 pm, Dad 202-555-1234 - a nurse", "Mum [PHONE] - 3 pm, Dad [PHONE] - a nurse"),
        ("138-0013-8000/139-0013-9000, 138.0013.8000", "[PHONE]/[PHONE], [PHONE]"),
        ("13800138000/13900139000/13700137000", "[PHONE]/[PHONE]/[PHONE]"),
        ("她的电话是13800138000 米老师", "她的电话是[PHONE] 米老师"),
        ("1.13800138000 2.13900139000", "1.[PHONE] 2.[PHONE]"),
        ("my number is 2025550100, Bo's number: 202 555 0100", "my number is [PHONE], Bo's number: [PHONE]"),
        ("phone 555-0100, 手机号 5555 0100", "phone [PHONE], 手机号 [PHONE]"),
    ],
)
def test_contacts_are_masked_and_counted(text, expected):
    report = Report()
    assert mask_contacts(text, report) == expected
    assert report.masked.total() == expected.count("[")


@pytest.mark.parametrize(
    "text",
    [
        "13800138000 ÷ 2 = 6900069000",
        "x = 13579246801, so 2×13579246801",
        "13800138000除以2等于多少",
        "The sun is 15000000000 away, or 14959787070 m",
        "3.13800138000 and 0.13800138000",
        "900-200-1000 = -300",
        "12 +34 567 890 123",
        "1,380,013,800 and 1 234 567 890",
        "A phone costs 1200000; call it 1234567",
        "3 pens @ 2.50, 4@1.25",
        "123456789012345678 + 110101201001010011",
        "2026-03-01 09:30, 100 200 300 400",
        "答案是13579246801",
        "Work out 900-250-1000",
        "Calculate 987-254-1023",
        "500-200-1000",
        "phone 1200-450",
        "一部手机为2999.00-500",
        "手机 1200 1500 1800",
        "把13456789012改写成用亿作单位的数",
        "Round 14567890123 to the nearest million",
        "138 1234 5678 读作什么",
        "My number is 1234567. What is half of it?",
    ],
)
def test_maths_is_left_alone(text):
    assert mask_contacts(text, Report()) == text


def test_a_possible_phone_number_that_stays_is_counted(own):
    imported = own("transcript", "T: 13800138000 - 3")
    assert +imported.noted == {"possible phone number left in, because it reads as maths": 1}


numbers = st.integers(0, 10**19) | st.integers(13 * 10**9, 2 * 10**10)


@settings(max_examples=200)
@given(numbers, st.sampled_from("+-×÷*/"), numbers, numbers, st.sampled_from(["", " "]))
def test_no_equation_is_ever_masked(a, sign, b, c, space):
    text = space.join(map(str, (a, sign, b, "=", c)))
    assert mask_contacts(text, Report()) == text


def test_a_number_of_the_problem_stays_in_the_talk_about_it(masked):
    assert masked("13579246801?", problem="Add 1 to 13579246800.", answer=13579246801) == "13579246801?"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ada Example, ADA EXAMPLE, ada.example, Example, Ada", "@, @, @, @"),
        ("thanks ada! Addy's turn. Ask Pat Placeholder", "thanks @! @'s turn. Ask @"),
        ("Adam has an example from Canada", "Adam has an example from Canada"),
        ("Will you? I will. Will, go on. Thanks, Will", "Will you? I will. @, go on. Thanks, @"),
        ("Ms Dummy is Zoe", "Ms @ is @"),
        ("王小样说小样懂了，李老师好", "@说@懂了，@老师好"),
        ("张三有一张三角形的纸", "@有一张三角形的纸"),
    ],
)
def test_names_are_replaced_as_people_write_them(masked, text, expected):
    assert re.sub(r"\[NAME-[A-Z]{8}]", "@", masked(text)) == expected


@pytest.mark.parametrize(
    "roster",
    ["Ada Example\nBo Dummy", "Class 3\nFirst Name;Surname\nADA;EXAMPLE", "Name,Surname\nAda,Example"],
)
def test_a_person_has_one_pseudonym_however_the_roster_is_written(masked, roster):
    assert masked("Ada", roster) == masked("Example", roster) == masked("ada example") != masked("Zoë")


def test_a_name_inside_a_maths_term_stays(masked):
    roster, maths = "王中心\n李成正\n高明\n李和平", "中心对称，成正比例，三角形的高明显是4，求和平分"
    assert masked(maths, roster) == maths
    assert masked("中心，成正说，我们班的高明，要求和平回答", roster).count("[NAME-") == 4


@pytest.mark.parametrize(
    "roster",
    [
        "张小明\r\n李小红\r\n王大力\r\n".encode("gbk"),
        "张 小明\n李 小 红\n大力·示例",
        "姓名,家长\n张小明,李小红、王大力",
    ],
    ids=["gbk", "spaced", "parents"],
)
def test_a_short_chinese_roster_masks_its_names(masked, roster):
    assert re.sub(r"\[NAME-[A-Z]{8}]", "@", masked("张小明，李小红，大力", roster)) == "@，@，@"


def test_a_shared_given_name_is_given_to_neither(masked):
    assert len({*masked("Ada; Ada Example; Ada Sample", "Ada Example\nAda Sample").split("; ")}) == 3


def test_a_character_in_the_problem_keeps_the_name(masked):
    text = masked("Ada has 3, says Ada Example", problem="Ada has 3 pens. How many are left?")
    assert re.fullmatch(r"Ada has 3, says \[NAME-\w+]", text)


def test_the_pseudonym_depends_on_a_private_key_that_is_made_once(masked, monkeypatch, tmp_path):
    with_the_tests_key = masked("Ada")
    monkeypatch.setenv("TUTORLOOP_PSEUDONYM_KEY", "short")
    with pytest.raises(UserError, match="could be guessed"):
        masked("Ada")
    monkeypatch.delenv("TUTORLOOP_PSEUDONYM_KEY")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert masked("Ada") == masked("Ada") != with_the_tests_key
    assert (tmp_path / ".tutorloop" / "pseudonym.key").stat().st_mode & 0o777 == 0o600


def test_nothing_in_the_record_depends_on_what_was_masked(own):
    def log(phone, email):
        row = chat(f"王小样 {phone} 好", id=email, meta={"phones": [int(phone)], email: 1})
        return own("chat", row, roster=ROSTER, keep=("meta",))

    first = log("13800138000", "a@example.org")
    assert first.records == log("13900139000", "b@example.org").records
    assert first.records[0].language == "zh"
    assert first.masked == {"name": 1, "phone number": 2, "e-mail address": 2}


def test_masking_is_for_own_formats_and_can_be_turned_off(own, first_row, said):
    assert said(own("transcript", "T: a@example.org")) == [["t [EMAIL]"]]
    assert said(own("table", "role,text\nT,a@example.org", no_mask=True)) == [["t a@example.org"]]
    public = json.dumps(first_row("gsm8k.jsonl") | {"question": "a@example.org"})
    assert own("gsm8k", public).records[0].question == "a@example.org"
    with pytest.raises(UserError, match="--roster is for chat, transcript, table, not gsm8k"):
        own("gsm8k", public, roster=ROSTER)


@pytest.mark.parametrize(
    ("roster", "cause"),
    [
        ("", "no names"),
        ("a,b\n1,Ada", "names a name column"),
        ("Kid,Is\nAda,student\nBo,student", "a role, not a name"),
        ("李示例\n\n张小明 男", "line 3: '张小明 男' is more than one name"),
        ("张小明 李小红", "more than one name"),
        ("张 三 男", "more than one name"),
        ("姓名\n张三、李四", "line 2: .* more than one name"),
    ],
)
def test_a_roster_that_would_hide_nobody_is_refused(masked, roster, cause):
    with pytest.raises(UserError, match=cause):
        masked("Ada", roster)


def test_a_label_nested_past_the_limit_is_refused(own):
    with pytest.raises(UserError, match="line 1: a label is nested over the limit of 32"):
        own("chat", chat("a", deep=json.loads("[" * 40 + "]" * 40)))
