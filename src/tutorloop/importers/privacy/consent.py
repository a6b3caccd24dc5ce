"""Whether a row consents to training, read from headers and values in English and Chinese.

A header is understood only if every word of it is known. One that speaks of consent in other words is an
error, because a wrong guess would train on a child whose family said no.
"""

import re
import unicodedata
from collections.abc import Mapping
from difflib import get_close_matches
from functools import lru_cache
from typing import Literal

from tutorloop.importers.own.vocabulary import folded
from tutorloop.importers.report import quoted
from tutorloop.records import UserError

Answer = Literal["yes", "no", "blank"]
"""`blank` is an empty cell where consent was asked for, which is not consent."""

Sense = Literal["agrees", "refuses", "ignore"]
"""What a yes under a header means."""

Senses = Mapping[str, Sense]
"""The user's own reading of folded headers."""


def _any_of(english: str, chinese: str = "") -> re.Pattern[str]:
    """Whole English words, in which _ is an optional space, or Chinese words anywhere."""
    whole = "|".join(english.split()).replace("_", " ?")
    return re.compile("|".join([rf"(?<![a-z])(?:{whole})(?![a-z])", *chinese.split()]))


_EITHER_WAY = _any_of(
    "(?:1_)?(?:y|yes|true)_(?:or_)?(?:0_)?(?:n|no|false) 1_0 0_1",
    r"(?:1\s?)?是\s?(?:0\s?)?否 [与與]否 同不(?=同意) (?<=同意)\s?不同意",
)
_AGREES = _any_of(
    r"consent(?:s|ed|ing)? agree[sd]? agreement permissions? permit(?:s|ted)? allow(?:s|ed)?"
    r" authori[sz](?:e[sd]?|ation) opt(?:s|ed)?_in",
    "同意[书書]? 授[权權][书書]? [许許]可 允[许許] 准[许許] [愿願]意",
)
_REFUSES = _any_of(
    r"opt(?:s|ed|ing)?_out refus(?:e[sd]?|al) decline[sd]? withdr(?:aws?|awn|awal|ew) withh[eo]ld revoked?"
    r" den(?:y|ied) object(?:s|ed|ion) excluded? disagree[sd]? disallow(?:ed)?",
    "拒[绝絕] 撤[回销銷] 退出 反[对對] 禁止 排除",
)
_NOT = _any_of("no not non never without don_t doesn_t cannot", "不 未 [没沒]有? [无無] 勿")
_MAY = _any_of(
    "ok okay can may use usable included? approv(?:ed|al)", "可以? 能否? 用[于於] 使用 [参參][与與加]"
)
_PURPOSE = _any_of("train(?:ing|able)? research data shar(?:e|ing)", "[训訓][练練] 研究 [数數][据據] 共享")
_FILLER = _any_of(
    """parent(?:s|al)? guardians? carers? family pupils? students? child learners? users? s informed written
    to for of from the a an in on my our their this we i be is has have do does did and or with used? using
    give[ns]? gave granted received obtained signed form status value flag ai models? tutor(?:ing)? tutorloop
    logs? dialogues? conversations? chats? shared processing gdpr privacy ml slip improve purposes?""",
    """家[长長] [监監][护護]人 父母 [学學]生 孩子 本人 用[户戶] 知情 已[经經]? [签簽][署字] [状狀][态態]
    情[况況] 意[见見] 模型 人工智能 [对對][话話] [记記][录錄] 用途 分享 [将將把的被其吗嗎有] [获獲取]得""",
)
_SURELY_CONSENT = re.compile(r"consent|\bopt(?:s|ed)? ?(?:in|out)\b|permission|同意|授[权權]")
_PERHAPS_CONSENT = _any_of(
    "gdpr coppa ferpa privacy private approv(?:ed|al) signed waiver release shared participat[a-z]+",
    "[隐隱]私 知情 [签簽][署字] 批准 家[长長]意[见見]",
)
# Beside a word such as "use" or "OK", these may ask for consent. So may "AI used" ask for something else.
_PARTIES = _any_of(
    "parent(?:s|al)? guardians? carers? mum mom dad ai models? logs? chats? conversations? dialogues? study",
    "家[长長] [监監][护護]人 父母 模型 人工智能 [对對][话話] [记記][录錄] [实實][验驗]",
)
_SOMETHING_ELSE = _any_of(
    "date time at by notes? version id photos? photography video media trips? medical swimming marketing",
    "日期 [时時][间間] [备備][注註] 照片 拍照 肖像 [春秋]游 外出 疫苗",
)

_YES = _any_of("yes y true t 1 ok", "是的? 有 [对對] 可以? [✓✔☑√✅]")
_NO = _any_of("no n false f 0", "否 不是? [无無] [没沒]有? [✗✘×❌☐]")
_GIVEN = _any_of("given granted signed received obtained approved", "[签簽][署字] 可以")
_NOTHING = {"", "n a", "na", "nan", "null", "none", "no data", "无数据"}
_LONGEST_NOTE = 80


def consent_in(row: Mapping[str, str], senses: Senses | None = None) -> Answer | None:
    """The answer in a row of cells by header, or None if it has no say. One no outweighs any yes.

    Not having opted out is no answer.
    """
    read = {header: (senses or {}).get(folded(header)) or _sense(header) for header in row}
    for header, sense in read.items():
        detail = "agrees" in read.values() and _is_a_detail(header)
        if sense is None and not detail and _may_be_consent(header, row[header]):
            raise UserError(
                f"{quoted(header)} may be about consent to training, but is not understood; "
                f"call it `consent` or `opt out` if it is, and otherwise remove it{_or_say(header, senses)}"
            )
    answers = {header: _answer(row[header], sense) for header, sense in read.items() if sense}
    for header, answer in answers.items():
        if answer == "unclear":
            raise UserError(
                f"{quoted(header)} is {quoted(row[header])}, which is not understood; write yes or no"
                + _or_say(header, senses)
            )
    if any(_refuses_under(header, cell, senses) for header, cell in row.items() if is_a_note(header, senses)):
        return "no"
    ranked: tuple[Answer, ...] = ("no", "blank", "yes")
    return next((answer for answer in ranked if answer in answers.values()), None)


def concerns_consent(header: str, senses: Senses | None = None) -> bool:
    """Whether the header itself may ask for consent or for a refusal."""
    return ((senses or {}).get(folded(header)) or _sense(header)) != "ignore"


def is_read_as_consent(header: str, senses: Senses | None = None) -> bool:
    return ((senses or {}).get(folded(header)) or _sense(header)) in ("agrees", "refuses")


@lru_cache(maxsize=4096)
def speaks_of_consent(text: str) -> bool:
    """By a word that has no other use, as "allowed" and "withdrawn" have."""
    words = _words(text)
    misspelt = set(get_close_matches("consent", words.split()[:12], cutoff=0.85)) - {"content", "convent"}
    return bool(_SURELY_CONSENT.search(words) or misspelt)


def is_a_note(header: str, senses: Senses | None = None) -> bool:
    return folded(header) not in (senses or {}) and _sense(header) == "ignore"


def is_a_refusal(note: str) -> bool:
    """Whether a note, such as "parents opted out", refuses. Any other word of consent in it is an error."""
    sense = _stated(_words(note))
    if (sense is None and speaks_of_consent(note)) or (sense != "refuses" and may_refuse(note)):
        raise UserError(
            f"{quoted(note)} may be about consent to training, but is not understood; "
            "move it to a column `consent` as yes or no, or remove it"
        )
    return sense == "refuses"


def refusal_in(line: str) -> Answer | None:
    """In a heading, a title or a speaker's label, such as "Lesson 2 (no consent)"."""
    parts = re.split(r"[:：()（）\[\]【】]| [-–—] ", line)
    return "no" if any(is_a_refusal(part) for part in parts if may_refuse(part)) else None


@lru_cache(maxsize=4096)
def is_negative(note: str) -> bool:
    """Whether it is short and has a word such as "not" or "withdrawn". No other note can refuse."""
    return len(note) <= _LONGEST_NOTE and bool(_NOT.search(words := _words(note)) or _REFUSES.search(words))


@lru_cache(maxsize=4096)
def may_refuse(note: str) -> bool:
    """Whether a few words say no, and speak of consent or of what is done with data."""
    if not is_negative(note):
        return False
    words = _words(note)
    by_whom = _MAY.search(words) or _PARTIES.search(words)
    return speaks_of_consent(note) or bool(by_whom and _PURPOSE.search(words))


def _refuses_under(header: str, cell: str, senses: Senses | None) -> bool:
    """In a column of notes. "Withdrawn" or 不同意 alone may label what was said, so it is in doubt."""
    if not is_negative(cell) or not (_REFUSES.search(words := _words(cell)) or may_refuse(cell)):
        return False
    stated = _stated(words)
    if stated == "refuses" and may_refuse(cell) and words != "不同意":
        return True
    if stated == "refuses" or may_refuse(cell):
        raise UserError(
            f"{quoted(cell)} under {quoted(header.strip())} may be about consent to training, but is not "
            f"understood; move it to a column `consent` as yes or no, or remove it{_or_say(header, senses)}"
        )
    return False


def _or_say(header: str, senses: Senses | None) -> str:
    """Only a command that has the option passes `senses`."""
    option = quoted(f"{header.strip()}=ignore") if len(header) < 30 else "'HEADER=ignore'"
    return "" if senses is None else f". Or give --consent-column {option} (or agrees, refuses)"


def _words(text: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", text)).casefold()
    return " ".join(re.findall(r"[^\W_]+|[✓✔☑√✅✗✘×❌☐?]", spaced))


@lru_cache(maxsize=4096)
def _sense(header: str) -> Sense | None:
    """None for a header that has some word of consent, and is not understood."""
    rest, counts = _EITHER_WAY.sub(" ", _words(header).replace("?", "")), []
    for words in (_REFUSES, _AGREES, _NOT, _MAY, _PURPOSE):
        rest, count = words.subn(" ", rest)
        counts.append(count)
    refuses, agrees, negations, may, purpose = counts
    asks = refuses or agrees or (purpose and (may or negations))
    both_ways = re.search(r"\bin (?:or )?(?:opt )?out\b", _words(header))
    if asks and refuses + negations < 2 and not both_ways and not _FILLER.sub("", rest).strip():
        return "refuses" if refuses or negations else "agrees"
    hinted = speaks_of_consent(header) or _PERHAPS_CONSENT.search(_words(header))
    allows = may and (not rest.strip() or _PARTIES.search(rest))
    return None if asks or hinted or purpose or allows else "ignore"


def _is_a_detail(header: str) -> bool:
    """Such as "Consent date" or "Photo consent", which can be passed over beside the real column."""
    words = _words(header)
    return bool(_SOMETHING_ELSE.search(words)) and not (_REFUSES.search(words) or _PURPOSE.fullmatch(words))


def _may_be_consent(header: str, cell: str) -> bool:
    """A column such as "Time allowed" or "Privacy" is in doubt only if it holds a yes or a no.

    The 1 of a "training step" is neither.
    """
    value = _words(folded(cell) if cell[:1].isdigit() else cell)
    counts = value.isdigit() and len(_words(header).split()) > 1 and not _AGREES.search(_words(header))
    answers = _YES.fullmatch(value) or _NO.fullmatch(value) or _stated(value) in ("agrees", "refuses")
    return speaks_of_consent(header) or may_refuse(cell) or bool(answers and not counts)


@lru_cache(maxsize=4096)
def _answer(cell: str, sense: Sense) -> Answer | Literal["unclear"] | None:
    if sense == "ignore":
        return None
    value = _words(folded(cell) if re.fullmatch(r"[01]\.0", cell) else cell)
    if value in _NOTHING:
        return "blank" if sense == "agrees" else None
    stated = None if _EITHER_WAY.search(value) else _stated(value)
    if sense == "agrees" and not cell.startswith("-"):
        if _YES.fullmatch(value) or stated == "agrees":
            return "yes"
        if _NO.fullmatch(value) or stated == "refuses":
            return "no"
    elif sense == "refuses":
        # A cross may mark those who opted out, so it cannot be read as "did not".
        if _YES.fullmatch(value) or stated == "refuses" or value in ("x", "×", "✗", "✘", "❌"):
            return "no"
        if _NO.fullmatch(value):
            return None
    return "unclear"


def _stated(value: str) -> Sense | None:
    """A value such as "Not given" or 已撤回 is read as a header is."""
    return None if "?" in value or value in _NOTHING else _sense(_GIVEN.sub(" consent ", value))
