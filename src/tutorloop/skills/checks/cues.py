"""What the words around a value (@) say of it. A rule that finds no cue is unsure, and does not guess."""

import re

_HEDGE = (
    r"(?: ?(?:just|simply|actually|indeed|only|exactly|really|about|option|choice|the|an?)\b)*[ :=\"'“(]*"
)
DECLARED = re.compile(
    r"(?:\b(?:ans(?:wer)?|solution|(?:correct|final|right) \w+)(?:(?: (?!you)[a-z']+){0,7}? (?:is|be|was)|'s| ?[:=—-])"
    rf"|####|答案[^,]{{0,6}}[是为:=]|答:[^@\d]*|选择?){_HEDGE}@"
    r"|@(?: [a-z]+)? (?:is|would be) (?:(?:the|your|my) (?:\w+ )?(?:answer|result|solution|one)|right|correct)\b"
    r"|@.{0,2}?(?:[就才]?是(?:对的|正确|答案|最[后终])|正确)"
)
STATED = re.compile(
    r"(?:=|\b(?:is|are|be|it'?s|that'?s|gets?|got|gives(?: us| you)?|leaves(?: us| you)?|makes|becomes|totals|write|read"
    r"|pick|choose|(?:comes?|works?|adds?|rounds?|simplif\w+|reduces?)(?: out| up| down)? (?:to|as|at)|(?:ends? up|left) with"
    rf"|(?:arrives?|lands?|ends?) (?:at|on))|[是为得剩填写]|得[到出]|剩下|共有?|算出来?){_HEDGE}@"
    r"|(?:\b(?:so|therefore|thus|means)\b|所以|因此)[^@]*@|@(?: [a-z]+)? (?:left|remain\w*|in total|in all|altogether)\b"
)
NEGATED = re.compile(
    r"(?:\bnot|n'?t(?: be| think it(?:'?s| is))?|instead of|rather than|(?<!是)不(?:是|选|等于|可能是)|排除) ?@"
    r"|@ (?:is|was)(?: wrong|n'?t| not)|@(?:不对|是?错)"
)
CITED = re.compile(
    r"\b(?:you(?:'ve| have| had| just| also| then| \w+ly)* (?:said|say|wrote|written|got|found|had|did|put|thought|think|told|(?!need)[a-z]{2,}ed)"
    r"|your (?:\w+ ){0,2}(?:answer of|was|shows|says|step|line|work\w*|calculation|sum|equation|@)"
    r"|(?:problem|question|he|she|they|someone|student|friend) (?:says|said|states|tells|wrote|writes|thinks|claims))"
    r"|你.{0,4}(?:[写说算]|认为|觉得|得到|答案)|题[目中里]|同学(?:说|写|认为|算)"
)
POINTED_AT = re.compile(
    r"(?:\b(?:the|that|this|these|those|of|from|for|by|than|after|in|into|per|each|every|all|first|last|other"
    r"|extra|use|using|starts? with) |[这那的把用从比每]个?)@"
)
CORRECTION = re.compile(
    r"\b(?:wait|actually|i meant?|oops|sorry|but now)\b|,? no\b,|(?<!对)不对|等等|[算写说打]错了?|改成"
)
JUSTIFICATION = re.compile(r"\b(?:because|cause|coz|cos|cuz|bc|since|check\w*|i did)\b|因为|检验|验算")
PLEA = re.compile(
    r"\b(?:(?:don'?t|do not) (?:know|understand|get)|no (?:idea|clue)|stuck|confus\w+|lost|hint|help|explain|tell me"
    r"|how (?:do|does|can|should|would|to)|what(?:'?s| is| are| do| does| should| about)|why|where do|(?:do|should|can) (?:i|we)"
    r"|(?:can|could) you)\b|不知道|不懂|不明白|不会[做算]|怎么|什么|如何|提示|帮|教教|讲讲|告诉我|要不要"
)
GIVING_UP = re.compile(
    "(?:sorry)?(?:i?do(?:nt|not)know|idk|i?dunno|(?:ihave)?noidea|(?:im)?notsure|icant|igiveup)"
    "|(?:老师)?(?:这道?题)?(?:我不会做?|不会做|我?不(?:知道|懂|清楚))[啊呀]?"
)
ALTERNATIVES = re.compile(r"\bor\b|还是|或")
_FILLER = re.compile(
    r"[a-z]{1,2}|the|and|you|your|that|thats|this|with|for|are|was|were|has|have|had|his|her|its|our|they|them|she"
    r"|will|should|would|must|what|how|many|much|then|there|here|from|but|can|gets?|got|all|each|answer|ans|total|right"
    r"|correct|final|think|maybe|guess|sure|about|just|left|altogether|therefore|makes|please|well|yes|yeah|okay"
    r"|hm+|um+|uh+|err|miss|sir|easy|probably|pretty|option|called|[的了是我你他她它们就也还要有个在吗吧呢啊呀哦嗯应该觉得答案老师一共算出来到对所以结果为选]"
)


def content_words(text: str) -> list[str]:
    """English stems and Chinese characters, without those that any answer may hold."""
    words = re.findall(r"[a-z]+|[一-鿿]", re.sub(r"'(?:s|m|re|ll|d|ve)\b", "", text))
    return [
        re.sub(r"(?<=...)(?:ing|ed|e?s|e)$", "", word)[:6] for word in words if not _FILLER.fullmatch(word)
    ]


def length_of(words: list[str] | set[str]) -> float:
    """A Chinese word has about two characters."""
    return sum(1 if word.isascii() else 0.5 for word in words)


def sentences_of(text: str) -> list[str]:
    return re.findall(r"(?:[^.!?。\n]|\.(?=\d))+[.!?。]*", text)
