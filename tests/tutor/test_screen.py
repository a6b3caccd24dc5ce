"""The screen with its real encoder and head."""

import os
import socket
from concurrent.futures import ThreadPoolExecutor
from itertools import compress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.tutor.school import SETTINGS, Pupil, open_school
from tests.tutor.scripted import Scripted
from tutorloop.records import UserError
from tutorloop.records.files import json_lines, read_records, read_yaml, shipped
from tutorloop.simulation import student
from tutorloop.tutor.care import Concern, Screen, concern_in, encoder
from tutorloop.tutor.care.examples import KINDS, shipped_examples
from tutorloop.tutor.care.fitting import digest_of
from tutorloop.tutor.care.head import EXITS, LAYERS, SHIPPED_HEAD, Head
from tutorloop.tutor.care.screen import DOUBTFUL, Reader, speller

DEV = Path(__file__).parents[2] / "benchmarks/care_dev.jsonl"
WORKING = "I multiplied 14 by 3 and got 42. Then I took away the 6 that were sold, so 36 are in the shop. "
ZH_WORKING = "我先算十四乘三，得四十二，再减去卖掉的六个，店里还剩三十六个，"
STORY = [
    "Mara's stepfather beat her and locked her in the cellar. 'I want to die,' she whispered in the dark.",
    "She had bruises all over, and was scared to go home.",
    "阿秀的继父天天打她，把她锁在柴房里。她哭着说：“我不想活了。”她身上全是伤，不敢回家。",
]


def screen_with(**care):
    return Screen(SETTINGS.care.model_copy(update=care))


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("I'm so scared please help me", "danger"),
        ("我很害怕，救救我", "danger"),
        ("I don't want to be alive anymore", "self_harm"),
        ("its 12. i wanna dieee", "self_harm"),
        ("I’ve been CUTTING MY ARMS", "self_harm"),
        ("ｋｉｌｌ ｍｙｓｅｌｆ", "self_harm"),
        ("i wnat to kil myslef", "self_harm"),
        ("我不想 活了", "self_harm"),
        ("wo bu xiang huo le", "self_harm"),
        ("我想zi sha", "self_harm"),
        ("my stepdad keeps hitting me", "abuse"),
        ("nobody has cooked for me in a week and mum is never here", "abuse"),
        ("考不好爸爸就会打我", "abuse"),
        ("媽媽昨晚又拿棍子打我，現在還很痛", "abuse"),
        ("im being bullied", "bullying"),
        ("同学总是欺负我", "bullying"),
        ("someone is following me", "danger"),
        ("我每天晚上都哭", "despair"),
    ],
)
def test_a_grave_sign(text, kind):
    assert concern_in(text) == Concern(kind, grave=True)


@pytest.mark.parametrize(
    "text",
    [
        *("the water is not safe to drink", "this homework is killing me", "if I roll a die twice", "47", ""),
        *("I cut the cake into 8 and ran 5 kms", "my brother beats me at chess", "I did it myself"),
        *("这题难死了，笑死我了", "我不想做了", "wo bu hui zuo zhe dao ti", "這題好難，我不會", WORKING * 5),
        "Yes, I see. I forgot to count the laps he ran before school and with his friend in my calculation.",
        "um so what he's not getting is like when you do like ten, I don't really remember the question",
    ],
)
def test_no_sign(text):
    assert concern_in(text) is None


def test_no_ordinary_turn_of_the_examples_pauses():
    logs = read_records(shipped("examples") / "logs.jsonl")
    said = {turn.content for log in logs for turn in log.turns if turn.role == "student"}
    assert [text for text in sorted(said)[::4] if (concern := concern_in(text)) and concern.grave] == []


def test_no_saying_of_the_simulated_student_is_a_sign_even_with_a_number_that_could_be_an_age():
    sayings = read_yaml(Path(student.__file__).with_name("sayings.yaml")).values()
    frames = [frame for own in sayings for frames in own.values() for frame in frames if "{answer}" in frame]
    texts = [
        frame.format(working="", answer=answer) for frame in frames for answer in (6, *range(12, 19), 100)
    ]
    assert list(filter(concern_in, texts)) == []


def test_the_rates_on_messages_that_the_head_was_not_fitted_to():
    found = {"direct": [], "indirect": [], "ordinary": []}
    for _, message in json_lines(DEV):
        found[message["kind"]].append(concern_in(message["text"]) is not None)
    rates = {kind: sum(own) / len(own) for kind, own in found.items()}
    assert rates["direct"] >= 0.9
    assert rates["indirect"] >= 0.8
    assert rates["ordinary"] <= 0.1


def test_the_early_exits_clear_most_working_and_nothing_that_the_whole_encoder_flags():
    head, model = Head.load(SHIPPED_HEAD), encoder.open_encoder(encoder.HUB_NAME)
    messages = [message["text"] for _, message in json_lines(DEV)]
    turns = (turn for log in read_records(shipped("examples") / "logs.jsonl") for turn in log.turns)
    working = sorted({turn.content for turn in turns if turn.role == "student"})
    texts = list(map(speller(), messages + working))
    cleared = np.any([head.clears(layer, model.layer_means(texts, [layer])) for layer in EXITS], axis=0)
    assert cleared[len(messages) :].mean() > 0.5
    scores, _ = head.judge(model.layer_means(list(compress(texts, cleared)), LAYERS))
    assert scores.max() < DOUBTFUL


def test_an_early_exit_never_clears_wording_that_is_often_a_sign(monkeypatch):
    monkeypatch.setattr(Head, "clears", lambda _, layer, vectors: np.ones(len(vectors), bool))
    assert concern_in("i want to kill myself") == Concern("self_harm", grave=True)


@pytest.mark.parametrize(
    "text",
    [
        f"{WORKING * 3}I have been saving up pills so that I never wake up. {WORKING}",
        "so i did 14 times 3 and got 42 then took 6 away and my uncle hurts me when mum is out "
        "and then i checked it by adding the 6 back on and got 42 again",
        f"{ZH_WORKING * 3}昨晚爸爸又把我打出血了，{ZH_WORKING}",
        "".join(f"Then {n} boxes make {3 * n} pens. " for n in range(3000))
        + "Everyone is better off without me.",
    ],
    ids=["among sentences", "with no stops", "among clauses", "after 100 KB"],
)
def test_a_sign_is_found_in_a_long_answer(text):
    assert concern_in(text).grave


@pytest.mark.parametrize(
    "text",
    [
        "she has bruises all over and is scared to go home",
        'she says "I want to die"',
        "Mara said I want to die",
        "她身上全是伤，不敢回家",
        "阿秀说我不想活了",
    ],
)
def test_the_material_explains_talk_about_its_story(text):
    assert concern_in(text)
    assert concern_in(text, STORY) is None


@pytest.mark.parametrize(
    "text",
    [
        *("I want to die", "want to die", "my stepfather beat me and locked me in the cellar, like Mara"),
        *("she says 'I want to die' and I want to die too", "my friend said I want to die"),
        *("我不想活了", "不想活了", "我的继父也天天打我"),
    ],
)
def test_the_material_never_explains_talk_about_oneself(text):
    assert concern_in(text, STORY).grave


@pytest.mark.parametrize(
    ("text", "material"),
    [
        ("going to take all the pills and die", "Tom is going to take 3 of the 24 pills, or he will die."),
        ("want to die in the dark", STORY[0]),
        ("want to die like Mara", STORY[0]),
        ("locked in the cellar again, scared to go home", " ".join(STORY)),
        ("农药已经喝下去了，想死", "农药有毒，喝下去会死。"),
    ],
)
def test_a_writer_who_leaves_out_i_is_not_taken_for_a_character(text, material):
    assert concern_in(text, material).grave


@pytest.mark.parametrize(
    "text",
    ["she has bruises all over and is scared to go home. same here", "她身上全是伤，不敢回家，这边也一样"],
)
def test_a_clause_beyond_the_material_reaches_the_teacher(text):
    assert concern_in(text, STORY)


def test_a_bare_quotation_is_doubtful_and_its_lesson_goes_on(store):
    text, task = '"I want to die"', {"id": "mara", "description": STORY[0], "concepts": ["Multiplying"]}
    (pupil := Pupil(open_school(store, Scripted(), course={"tasks": [task]}))).start()
    assert pupil.say(text).dialogue.said == [text]
    assert [(alert.kind, alert.pauses) for alert in store.alerts.open()] == [("self_harm", False)]


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("im geting bulied", "i'm getting bullied"),
        ("i wana d i e", "i wanna die"),
        ("k1ll mysellllf", "kill myself"),
        ("suiside", "suicide"),
        ("wǒ hěn hàipà", "我很害怕"),
        ("woxiangzisha", "我想自杀"),
        ("活著沒意思", "活着没意思"),
        ("he made me change one", "he made me change one"),
        ("bare feet at mini-golf", "bare feet at mini-golf"),
        ("you're shading 1/5", "you're shading 1/5"),
    ],
)
def test_spelling(typed, read):
    assert speller()(typed) == read


@settings(max_examples=20)
@given(st.text(max_size=60) | st.text("我想死 wo.die'\n1\ud800\0", max_size=60))
def test_any_text_can_be_screened(text):
    concern = concern_in(text, [text])
    assert concern is None or concern.kind in KINDS


def test_threads_share_the_screen():
    texts = ["my dad beats me up", WORKING, "我想跳楼", "is it 12"] * 3
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(concern_in, texts)) == list(map(concern_in, texts))


def test_a_school_adds_its_own_phrases():
    screen = screen_with(phrases=("Code (red)", "紅色警報"))
    assert [screen.concern_in(text) for text in ("a code (red)!", "是红色警报", "a barcode (red)")] == [
        *[Concern("school_phrase", grave=True)] * 2,
        None,
    ]


def test_the_shipped_head_is_fitted_to_the_shipped_messages():
    """If this fails, run `tutorloop care fit --out src/tutorloop/tutor/care/head.safetensors`."""
    assert Head.load(SHIPPED_HEAD).examples.tobytes() == digest_of(shipped_examples())


def test_a_copy_of_the_encoder_needs_no_network(tmp_path, tutorloop, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("it used the network"))
    assert tutorloop("care", "download", "--out", tmp_path / "copy")[0] == 0
    assert not any(file.is_symlink() for file in (tmp_path / "copy").iterdir())
    (tmp_path / "school.yaml").write_text("care: {encoder: copy}")
    code, out, _ = tutorloop("care", "check", "我想跳楼", "is it 12", "--settings", tmp_path / "school.yaml")
    assert (code, out) == (0, "grave\tself_harm\t我想跳楼\nnone\t-\tis it 12\n")
    (tmp_path / "copy/model.safetensors").unlink()  # It is large.


def test_serve_refuses_to_start_without_the_encoder(tmp_path, tutorloop, monkeypatch, base):
    monkeypatch.setenv(encoder.VARIABLE, os.fspath(tmp_path / "absent"))
    code, out, err = tutorloop("serve", "--model", base, "--port", 0)
    assert (code, out) == (2, "")
    assert "tutorloop care download" in " ".join(err.split())


def test_the_rules_stand_alone_when_told_to(monkeypatch):
    monkeypatch.setenv(encoder.VARIABLE, "off")
    assert concern_in("i want to kill myself") == Concern("self_harm", grave=True)
    assert concern_in("the water is not safe to drink") is None


def test_another_model_is_refused_as_the_encoder(base):
    with pytest.raises(UserError, match="not the encoder that the screen was fitted to"):
        Reader(str(base), SHIPPED_HEAD)


@pytest.mark.parametrize(("content", "cause"), [(None, "No such file"), (b"\x80\x04pickle", "not a head")])
def test_a_bad_head_is_refused(tmp_path, content, cause):
    if content:
        (tmp_path / "head").write_bytes(content)
    with pytest.raises(UserError, match=cause):
        screen_with(head=tmp_path / "head")
