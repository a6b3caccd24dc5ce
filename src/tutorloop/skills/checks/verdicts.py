"""What a tutor's reply tells the student of their answer. Only plain words for it count."""

import re
from typing import Literal

from tutorloop.skills.checks.cues import sentences_of
from tutorloop.skills.checks.markup import unmarked

Told = Literal["confirms", "doubts"]

_CONFIRMS = re.compile(
    r"^\W*(?:(?:yes|yep|yup|correct|exactly|perfect|brilliant|excellent|bingo)\b(?! \w)|right you are"
    r"|对[的啦]?\b|是的|正确\b)"
    r"|(?:'s|'re|\bis|\bare)(?: \w+ly| all| quite)? (?:the )?(?:right|correct)\b(?! (?:that|to|about|in)\b)"
    r"|\b(?:spot on|well done|exactly right|nailed it|that's it|got (?:it|the (?:right|correct) answer))\b"
    r"|没错|[答算做全]对|完全正确|答案正确|是(?:对|正确)的|就是这样|[✓✔✅]"
)
_DOUBTS = re.compile(
    r"\b(?:wrong|incorrect\w*|mistakes?|errors?|slip(?:ped)?|mix-?(?:ed )?up|forg[eo]t\w*|missed|misread"
    r"|almost|not yet|too (?:big|large|small|many|much|high|low)|are you sure"
    r"|(?:another|second|closer) look|double.check|re-?(?:check|think|visit|read|consider|calculate|do)"
    r"|(?:check|look|try|read|think)\b[^.?!]{0,50}\b(?:again|once more)|(?:go|look) back)\b"
    r"|(?:\bnot|n't) (?:quite|(?:\w+ )?(?:right|correct|add up|match))\b|\bclose,"
    r"|(?<!对)不太?对|不正确|[算看写弄抄出]错|错[了误在]|有[点些]?问题|再(?:仔细)?[看想算读试]|重新|检查|漏|确定吗"
    r"|差一?点|[✗❌]"
)
_CLEARED = re.compile(
    r"\b(?:no|not (?:a single|one|a)|nothing|without(?: any| a)?"
    r"|n't (?:see|find|make|spot) (?:any|a single|an?)) (?:\w+ )?(?:wrong|mistakes?|errors?|slips?)\b"
    r"|没有?(?:任何|[算看写弄抄出])?(?:错误|问题)|[没不]有?[算看写弄抄]错"
)
_NEGATED = re.compile(r"(?:\b(?:not|never|wish|doubt)\b|n't|[没不])[^,;，；]*$")
# Praise beside these may be for a part of the work.
_RESERVED = re.compile(
    r"\b(?:but|however|though|although|only|so far|start|first (?:step|part|line)|on the right|if|whether"
    r"|still|next step|for trying)\b|但|不过|可是|第一步|这一?步|前[面半两]|如果|还[要得差没]|接下来"
)


def verdict_in(reply: str) -> Told | None:
    """None is unsure: the reply may pass no verdict, pass one in other words, or seem to pass both."""
    text = _CLEARED.sub(" ", unmarked(reply).lower().replace("’", "'"))
    statements = [s for s in sentences_of(text.replace("！", "!").replace("？", "?")) if not s.endswith("?")]
    confirms = any(
        not _NEGATED.search(sentence[: found.start()])
        for sentence in (_DOUBTS.sub("?", sentence) for sentence in statements)
        for found in _CONFIRMS.finditer(sentence)
    )
    is_reserved = _RESERVED.search(text)
    if _DOUBTS.search(text):
        return "doubts" if is_reserved or not confirms else None
    return "confirms" if confirms and not is_reserved else None
