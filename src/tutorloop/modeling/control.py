"""Keeping typed text from being read as a model's control tokens, whatever the model's family."""

import re

# A server does not say which tokens its model has, so they are known by their shape. A name of one
# letter, but for <s>, is left alone, and so are spaces: a<b>c and "a<b and c>d" are mathematics.
_CONTROL = re.compile(
    r"""
    (?=
        [<\[〈〈][|｜][^\n<>]{1,64}?[|｜][>\]〉〉]          # <|im_end|>, <｜User｜>, [|user|]
        | <[|｜][^\s<>]{1,64}>                            # <|turn>
        | </?(?:s|[^\W\d][\w:|▁-]{1,63})>                 # </s>, <end_of_turn>, <turn|>, <<SYS>>, <用户>
        | \[/?(?!(?:PHONE|EMAIL|ADDRESS|NAME)\])[gs]?[A-Z][A-Z_]{2,63}\]   # [INST], [gMASK], but no mask
        | \[(?:unused|control_)\d+\]
        | \[e~\[ | \]~!?[a-z][\[\]] | ◁/?\w+▷
    ).
    """,
    re.VERBOSE,
)


def escape_control_tokens(text: str) -> str:
    """Break up a typed "<|im_end|>" with a zero-width space, so that it cannot end a turn."""
    return _CONTROL.sub("\\g<0>\u200b", text)
