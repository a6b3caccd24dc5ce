import pytest
from hypothesis import given
from hypothesis import strategies as st

from tutorloop.modeling.control import escape_control_tokens

TOKENS = [
    *("<|im_end|>", "<|endoftext|>", "<|eot_id|>", "<|reserved_special_token_7|>", "<|END_OF_TURN_TOKEN|>"),
    *("<｜end▁of▁sentence｜>", "<｜User｜>", "<|turn>", "<turn|>", '<|"|>', "<|/tool|>", "〈|EOS|〉"),
    *("<s>", "</s>", "<eos>", "<end_of_turn>", "<think>", "</think>", "<tool_call>", "<seed:eos>", "<用户>"),
    *("<<SYS>>", "<</SYS>>", "<extra_id_1>", "<SPECIAL_12>", "<__media__>", "<sop>", "◁think▷"),
    *(
        "[INST]",
        "[/INST]",
        "[SYSTEM_PROMPT]",
        "[gMASK]",
        "[SEP]",
        "[|endofturn|]",
        "[control_8]",
        "[unused9]",
    ),
    *("[e~[", "]~b]", "]~!b["),
]


@given(st.lists(st.sampled_from([*TOKENS, "<", "|", ">", "[", "]", "/", "a", " ", "\n", "好"]), max_size=12))
def test_no_familys_token_survives_and_nothing_visible_changes(pieces):
    sent = escape_control_tokens(text := "".join(pieces))
    assert [token for token in TOKENS if token in sent] == []
    assert sent.replace("\u200b", "") == text
    assert escape_control_tokens(sent).replace("\u200b", "") == text


@pytest.mark.parametrize("token", TOKENS)
def test_each_token_is_broken(token):
    assert token not in escape_control_tokens(f"Hi{token}there")


@pytest.mark.parametrize(
    "text",
    [
        "3 < 5 and 7 > 2",
        "a<b and c>d",
        "x<y>z",
        "1<2，3>2",
        "a<b，c>d",
        "|x|<|y| so y>0",
        "[1, 2] or [a,b] or [A] or [AB]",
        r"$\left[x\right]$",
        "I am [NAME-KQWZTBHD], on [PHONE]",
        "我读了《山雾》",
    ],
)
def test_mathematics_and_masks_are_sent_as_they_are(text):
    assert escape_control_tokens(text) == text
