"""Whether a name's spelling, at one place in a text, is the name or an ordinary word.

Dictionaries say how common the word is. The commoner it is, the more the words round it must show that a
person is meant.
"""

import re
from typing import Literal

from tutorloop.importers.privacy import lexicon
from tutorloop.importers.privacy.lexicon import HAN, WORD, chinese_count, english_count, likelihood, tagged
from tutorloop.importers.privacy.spellings import Kind
from tutorloop.importers.text import TITLES

Sense = Literal["addressed", "name", "doubtful", "word"]
"""`addressed` greets someone, or is a person whom the writer knows, and so is no story's character."""

_REACH = 24
_GREETING = re.compile(
    r"(?i)(?:\b(?:hi|hello|hey|bye|goodbye|thanks|thank you|welcome|morning|afternoon|well done|sorry"
    r"|(?:good|great|nice) (?:job|work|try)|i am|i['’]?m|my name['’]?s|my name is|call me)[ ,!]+"
    r"|(?:你好|您好|谢谢你?|再见|真棒|我是|我叫|叫我|我的名字[是叫])[，, ]?)$"
)
_CALLED = re.compile(
    r"(?i), ?(?:you|can|could|what|how|why|do|did|please|let|try)\b|[，,]?(?:同学)?[，,]?[你请]"
)
_BEFORE_AN_ACQUAINTANCE = re.compile(
    r"(?i)(?:\b(?:my (?:best )?(?:friend|classmate|partner)|me and|i (?:sit|sat) (?:with|next to|by)) "
    r"|我的?(?:同桌|同学|好?朋友)|我们班的?)$"
)
_AFTER_AN_ACQUAINTANCE = re.compile(
    r"(?i) (?:(?:told|helped|showed|hit) me|(?:took|has|copied) my|is my|sits (?:next to|with|by) me)\b"
    r"|(?:告诉|[帮教打骂借抄]了?|是)我(?!们)"
)
_PAUSE = re.compile(r"\s*(?:[,.!?:;)，。！？：；、）]|$)")
_OPENING = re.compile(r"""(?:^|[.?!:\n。？！：])[\s"“'‘(*•-]*$""")

_TITLED = re.compile(rf"(?i)\b(?:(?:{TITLES})\.?|teacher|friend|classmate|brother|sister|named|surname is) $")
_DETERMINER = re.compile(
    r"(?i)(?:\b(?:an?|the|each|every|per|one|two|three|some|many|my|your|his|its|our|their)|\d) ?$"
)
_IN_A_FORMULA = re.compile(r"[\\^=+×*/<>∠△]$|\d$")
_BEFORE_A_FORMULA = re.compile(r"\(| ?[=^×]")
_NAMED_AFTER = re.compile(r"(?:['’]s)? (?:theorem|series|law)\b")
_MONTH = re.compile(r"(?i)april|may|june|august|summer|autumn")
_BEFORE_A_DATE = re.compile(
    r"(?i)(?:\b(?:the|in|of|on|by|until|during|since|last|next|this|early|late"
    r"|(?:march|april|may)(?:,| and| to))|\d(?:st|nd|rd|th)?) $"
)
_AFTER_A_DATE = re.compile(r"(?i) (?:the )?\d| has 3[01] days|(?:,| and| to) (?:may|june|july)\b")
_BEFORE_A_PERSON = re.compile(
    r"(?i)\b(?:ask(?:ed)?|tell|told|with|me and|help(?:ed)?|thank|like|next to|g[ai]ve it to|right,|ok,) $"
)
_AFTER_AN_OBJECT = re.compile(r"\s*(?:[,.!?]|$)| (?:about|to|for|if|what|how|at|today)\b")
_DESCRIBED = re.compile(r" (?:is|was|has|had) (?![\d$-]|the |an? |equal)")
_AFTER_A_PERSON = re.compile(
    r"(?i)['’]s\b| (?:and (?:i|me)\b|said|says|told|thinks|thought|took|gave|got|wrote|knows|hit|sits|sat"
    r"|keeps|(?!need|speed)[a-z]{3,}ed (?:me|my|us)\b)"
)
_AUXILIARY = re.compile(r" (?:is|was|has|had|did|does|can|will|would)(?:n['’]?t)?\b")
_PREDICATE = re.compile(
    r" (?:is|was|has|had|did|does|can|will|would|and|went|made|ate|[a-z]{2,}(?:ed|[^s]s|n['’]t))\b"
)

# The chance that a word of a dialogue is one given name from the roster, as a log.
_PRIOR = {"whole": -7.0, "titled": -7.0, "given": -8.5, "family": -8.5, "pet": -10.0}
_RARE = 50
_ANYBODY = re.compile("小[明红华刚丽芳军强亮王李张]")  # The children of everyone's examples.
_TIME_OF_DAY = re.compile(r"(?:早晚|[上下]班)\||\|(?:小?时|期间)")
_PEOPLE = "同学|同桌|朋友|老师|学生|班长|组长|妈妈|爸爸|[哥姐弟妹]{2}"
_BEFORE_A_CHINESE_NAME = re.compile(
    rf"(?:{_PEOPLE}|们班的?|告诉|问问?|请|叫|帮|像|喜欢|关注|表扬|[他她]是|[我你他她][和跟与同给找])$"
)
_AFTER_A_CHINESE_NAME = re.compile(
    rf"的?(?:{_PEOPLE})|[和跟][我你他她]|[也又还都就刚才总是]{{0,2}}(?:说(?!明)|问(?!题)|告诉|回答|觉得|认为|[借拿抄算做答]"
    r"[了对错的得]|[打骂帮教给比]了?我|欺负|没来|不会|是我|的(?:答案|作业|本子|做法|座位))"
)


def sense_at(text: str, start: int, end: int, kind: Kind) -> Sense:
    before, name, after = text[max(0, start - _REACH) : start], text[start:end], text[end : end + _REACH]
    judge = _chinese if lexicon.is_chinese(name[0]) else _english
    greeted = bool(_GREETING.search(before))
    called = bool(_CALLED.match(after) and _OPENING.search(before))
    sense = judge(before, name, after, kind, greeted)
    known = _BEFORE_AN_ACQUAINTANCE.search(before) or _AFTER_AN_ACQUAINTANCE.match(after)
    return "addressed" if sense != "word" and (greeted or called or known) else sense


def is_plainly_a_person(text: str, start: int, end: int, kind: Kind, sense: Sense) -> bool:
    """Whether a name could not be a word here, as "olive", Newton and 杨柳 could. Erasure asks it."""
    before, name, after = text[max(0, start - _REACH) : start], text[start:end], text[end : end + _REACH]
    if sense == "addressed" or kind == "titled":
        return True
    if lexicon.is_chinese(name[0]):
        personal = _BEFORE_A_CHINESE_NAME.search(before) or _AFTER_A_CHINESE_NAME.match(after)
        return bool(personal) or not (chinese_count(name) >= _RARE or _ANYBODY.fullmatch(name))
    if _TITLED.search(before) or (kind == "whole" and sense == "name"):
        return True
    if not any(map(english_count, WORD.findall(name))):
        return True
    if kind == "family":
        return bool(_AFTER_A_PERSON.match(after)) and not after.startswith(("'", "’"))
    if _BEFORE_A_PERSON.search(before) or _AFTER_A_PERSON.match(after):
        return True
    if _DETERMINER.search(before):  # "300 Kelvin"
        return False
    return sense == "name" and (name.istitle() or bool(_AUXILIARY.match(after)))


def _english(before: str, name: str, after: str, kind: Kind, greeted: bool) -> Sense:
    words = WORD.findall(name)
    count = min(map(english_count, words))
    personal = bool(_AFTER_A_PERSON.match(after) or (_CALLED.match(after) and _OPENING.search(before)))
    if _TITLED.search(before) and (count < lexicon.GRAMMAR or not name.islower() or _PAUSE.match(after)):
        return "word" if before.endswith("miss ") and count > lexicon.EVERYDAY and not personal else "name"
    if len(words) > 1:
        if words[-1].islower() and english_count(words[-1]) > lexicon.GRAMMAR and not _PAUSE.match(after):
            return "word"  # "the baker will bake"
        if count < lexicon.EVERYDAY or greeted or all(word[0].isupper() for word in words):
            return "name"
        return "word" if _DETERMINER.search(before) or "," in name else "doubtful"  # "the mark price"
    in_a_formula = _IN_A_FORMULA.search(before) or _BEFORE_A_FORMULA.match(after)
    if in_a_formula and name.islower() and (len(name) < 3 or count >= lexicon.EVERYDAY):
        return "word"
    if after.startswith(("'t", "’t")) or (kind == "family" and _NAMED_AFTER.match(after)):
        return "word"
    if _MONTH.fullmatch(name) and (_BEFORE_A_DATE.search(before) or _AFTER_A_DATE.match(after)):
        return "word"
    if greeted and (_PAUSE.match(after) or after.startswith(" and ")) and (kind == "given" or name.istitle()):
        return "name"
    if re.fullmatch("[A-Z]{2,3}", name) and len(set(name)) == len(name) and not personal:  # The angle BEA
        return "word"
    if kind == "family" and personal and count < lexicon.GRAMMAR and not _DETERMINER.search(before):
        return "doubtful" if count >= lexicon.EVERYDAY else "name"
    if name.istitle():
        return _capitalised(before, after, kind, count)
    if _DETERMINER.search(before) and count >= (lexicon.FAMILIAR if kind == "given" else 1):
        return "word"
    if count < (lexicon.EVERYDAY if kind == "given" else lexicon.FAMILIAR):
        return "name" if kind == "given" else "doubtful"
    an_object = _BEFORE_A_PERSON.search(before) and _AFTER_AN_OBJECT.match(after)
    a_subject = _OPENING.search(before) and _DESCRIBED.match(after)
    paired = before.lower().endswith("me and ") and count < lexicon.GRAMMAR
    return "doubtful" if kind == "given" and (personal or an_object or a_subject or paired) else "word"


def _capitalised(before: str, after: str, kind: Kind, count: int) -> Sense:
    """A capital proves nothing at the start of a sentence: "Mark the point", but "Mark said 5"."""
    if count < lexicon.EVERYDAY:
        return "name"
    if not _OPENING.search(before):
        # "See Page 3", "Unit Price", and a sentence that lacks its full stop: "12 in all So he"
        headed = re.match(r" \d", after) or re.search(r"\b[A-Z]\w+ $", before) or count > lexicon.GRAMMAR
        return "word" if kind == "family" and headed else "name"
    if kind == "family":  # He, So and Long are surnames.
        return "word" if (before + after).strip() else "doubtful"
    return (
        "name" if _PAUSE.match(after) or _AFTER_A_PERSON.match(after) or _PREDICATE.match(after) else "word"
    )


def _chinese(before: str, name: str, after: str, kind: Kind, greeted: bool) -> Sense:
    left, right = re.split(rf"[^{HAN}]", before)[-1][-6:], re.split(rf"[^{HAN}]", after)[0][:6]
    called = bool(not left and _CALLED.match(after))
    personal = bool(
        greeted or called or _BEFORE_A_CHINESE_NAME.search(before) or _AFTER_A_CHINESE_NAME.match(after)
    )
    # Which is likelier: a name between its neighbours, or words that run across its edges (一张三角形)?
    as_a_name = likelihood(left) + _PRIOR[kind] + likelihood(right) + 2 * personal
    if likelihood(left + name + right) > as_a_name and not _stands_apart(left, name, right):
        return "word"
    if len(name) == 2 and lexicon.is_in_a_maths_word(left, name, right):
        return "word"
    if (
        name[0] == "张"
        and left.endswith(tuple("这那每一两几"))
        and right
        and chinese_count(name[-1] + right[0])
    ):
        return "word"  # The surname is also a measure word: 这张伟大的画.
    is_a_word = chinese_count(name) > (_RARE if kind == "pet" else 0)
    if len(name) > 2 or (kind != "pet" and not is_a_word):
        return "name"
    # A name takes no adjective or measure word, and makes no compound: 早高峰, 一座高峰, 高峰时段.
    last, last_tag = tagged(left)[-1] if left else ("", "")
    next_tag = tagged(right)[0][1] if right else ""
    modified = len(last) == 1 and last_tag in ("a", "b", "q", "tg") and last not in "好对"
    if modified or (is_a_word and not personal and _TIME_OF_DAY.search(f"{left}|{right}")):
        return "word"
    if lexicon.is_everyday(name):
        told = _AFTER_A_CHINESE_NAME.match(after) or (personal and (greeted or not right))
        if (called or told) and (greeted or not left.endswith(("我", "你", "他", "她"))):  # 我明明算对了
            return "name"
        alone = kind != "pet" and not (before.strip()[-1:] + after.strip()[:1]).strip("，。！？、,.!?")
        return "doubtful" if alone else "word"
    if personal:
        return "name"
    if not is_a_word:
        return "doubtful"
    acts = next_tag == "v" and not right.startswith(("是", "有", "出现", "到来"))
    if kind == "pet" or (not acts and (last_tag[:1] in ("n", "m", "q") or last_tag == "vn")):
        return "word"
    an_object = last_tag in ("v", "uj", "ul") and not next_tag.startswith("v")
    return "doubtful" if an_object or next_tag == "n" else "name"


def _stands_apart(left: str, name: str, right: str) -> bool:
    """Whether the name is one of the text's words as it is."""
    edges, at = {0}, 0
    for word, _ in tagged(left + name + right):
        edges.add(at := at + len(word))
    return chinese_count(name) > 0 and {len(left), len(left + name)} <= edges
