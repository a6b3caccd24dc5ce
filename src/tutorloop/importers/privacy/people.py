"""A person's name, taken apart."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import takewhile

from tutorloop.importers.own.vocabulary import ROLES, folded
from tutorloop.importers.privacy.consent import Answer
from tutorloop.importers.privacy.lexicon import HAN, WORD, is_chinese, is_everyday, spelling, tagged
from tutorloop.importers.report import quoted
from tutorloop.importers.text import TITLES
from tutorloop.records import UserError

REMARK = re.compile(r"[(（\[【]([^()（）\[\]【】]*)[)）\]】]")

_TWO_CHARACTER_SURNAMES = re.compile(
    "欧阳|司马|上官|诸葛|东方|皇甫|尉迟|公孙|慕容|司徒|夏侯|令狐|长孙|宇文|端木"
)
_TITLE = re.compile(rf"^(?:{TITLES})\.?\s+|(?<=.)(?:老师|老師|同学|同學)$", re.IGNORECASE)
_CLASS = re.compile(
    r"\b(?:year|yr|grade|class|form|group|set|room)(?:\.? |(?=\d))"
    r"(?:\d\w*|(?:[a-z]|one|two|three|four|five|six|seven|eight|nine|ten)\b)"
    r"|\b\d+(?:st|nd|rd|th) grade|(?<!\w)[a-z]?\d\w*|,? \b(?:jn?r|sn?r|ii|iii)\b\.?| [-–—] .*"
    r"|[\d一二三四五六七八九]+ ?(?:年级|年級|班)|(?<!\w)[初高][一二三]\d*班",
    re.IGNORECASE,
)
_NO_NICKNAME = re.compile(r"(?i)\d|\b(?:year|grade|class|form|group|set|house|team)\b|[班级級组組]|..生$")
_NOBODY = re.compile(
    "(?:speaker|parent|mum|mom|dad|mother|father|guest|visitor|unknown|anonymous|everyone|all|group|team|kid|me"
    "|narrator|observer|admin|host|other|person|boy|girl|participant|account|test|id|none|null)s?"
    "|家长|妈妈|爸爸|旁白|小组|说话人|发言人|未知|匿名|游客|大家|全体|[男女]生|主持人|管理员"
)
_INTRODUCTION = re.compile(
    r"(?i:\bmy (?:full )?name(?: is|['’]s)) (?P<latin>[A-Za-zÀ-ɏ-]+(?: [A-Za-zÀ-ɏ-]+){0,2})"
    rf"|(?:我叫|我的名字[是叫])(?P<chinese>[{HAN}]{{2,3}})(?![{HAN}])"
)
_RELATIVE = re.compile(r"(?i)(?<=..)(?:的?(?:妈妈?|爸爸?|家长)|['’]s \w+)$")


@dataclass(frozen=True)
class Person:
    name: str
    given: str
    family: str
    aliases: tuple[str, ...] = ()
    role: str | None = None
    written: str = field(default="", compare=False)
    """As the roster has it, remarks included."""
    where: str = field(default="", compare=False)
    cells: Mapping[str, str] = field(default_factory=dict, compare=False)
    """Of their row in a table, by field."""
    consent: Answer | None = field(default=None, compare=False)
    """None where the roster has no say."""
    columns: Mapping[str, str] = field(default_factory=dict, compare=False)
    """Their whole row, by header."""

    @property
    def untitled(self) -> str:
        """Ms Example is Example, but 李老师 is no less than that."""
        return self.name if self.given or is_chinese(self.name) else self.family


def person_named(where: str, written: str, aliases: str = "", role: str | None = None) -> Person:
    name = without_class(written) or written
    remarks = (remark for remark in REMARK.findall(written) if _is_a_nickname(remark.strip(), name))
    others = (*remarks, *re.split(r"[,;/|，；、\n]", aliases))
    known_as = tuple(name.strip() for name in others if len(spelling(name)) > 1)
    bare = _TITLE.sub("", name)
    if _is_more_than_a_name(bare):
        raise UserError(
            f"{where}: {quoted(written)} is more than one name; "
            "write one name a line with nothing beside it, or use a table with a column called name or 姓名"
        )
    if is_chinese(unnumbered := bare.rstrip("0123456789")):
        bare = "".join(unnumbered.split())
        cut = 2 if _TWO_CHARACTER_SURNAMES.match(bare) and (len(bare) > 2 or name != bare) else 1
        return Person(
            bare if len(bare) > cut else name, bare[cut:], bare[:cut], known_as, role, written, where
        )
    if both := re.fullmatch(
        rf"([{HAN}]{{2,4}})[ /-]*([A-Za-z][A-Za-z ]+)|([A-Za-z ]+?)[ /-]*([{HAN}]{{2,4}})", bare
    ):
        person = person_named(where, both[1] or both[4])  # 张小明 Tom
        return Person(
            person.name, person.given, person.family, (both[2] or both[3], *known_as), role, written, where
        )
    family, comma, given = bare.partition(",")
    words = re.findall(r"[^\s·•・]+", f"{given} {family}" if comma else bare) or [name]
    if len(words) == 1:
        titled = bare != name
        return Person(name, "" if titled else bare, bare if titled else "", known_as, role, written, where)
    return Person(" ".join(words), words[0], words[-1], known_as, role, written, where)


def people_labelled(label: str) -> list[Person]:
    """Who a speaker's label names: nobody in "Student 2" or "Maths Tutor", and Bo in "Bo's mum"."""
    unnumbered = re.sub(rf"^\d+(?=[{HAN}]{{2}})(?![年班])号?", "", label)  # 12号张小明
    name = _RELATIVE.sub("", without_class(unnumbered.partition("@")[0]))
    words = re.split(r"[\s._]+", name) if name.isascii() else name.split()
    unnamed = [word for word in words if is_a_role(word) and folded(word) in ROLES]
    name = " ".join(word for word in words if word not in unnamed)
    bare = _TITLE.sub("", name)
    describes_a_role = bool(unnamed and words[-1] in unnamed) or not name.endswith(bare)
    if (
        is_a_code(name)
        or _is_a_sentence(name)
        or (describes_a_role and len(bare) > 1 and _is_a_subject(bare))
    ):
        return []
    if _is_more_than_a_name(bare):
        return [person for part in re.findall(rf"[{HAN}]{{2,}}", bare) for person in people_labelled(part)]
    return [person_named("the speaker", name)]


def people_introduced(text: str) -> list[Person]:
    """Those who say "my name is…"."""
    names = []
    for found in _INTRODUCTION.finditer(text):
        words = (found["latin"] or "").split()
        # In lower case only the dictionary can tell where the name ends.
        named = takewhile(lambda word: word != "I" and (word[0].isupper() or not is_everyday(word)), words)
        names.append(
            found["chinese"] if found["chinese"] and _starts_as_a_name(found["chinese"]) else " ".join(named)
        )
    return [person for name in names for person in people_labelled(name)]


def without_class(written: str) -> str:
    """Ada Example (Year 7), 张小明 三班 and the like, as the name alone."""
    return " ".join(_CLASS.sub(" ", REMARK.sub(" ", written)).split()).strip(" ,，-")


def is_a_role(word: str) -> bool:
    letters = spelling(word).replace(" ", "")
    return len(letters) > 2 - is_chinese(letters) and bool(letters in ROLES or _NOBODY.fullmatch(letters))


def is_a_title(name: str) -> bool:
    """Whether a bare "name" is a conversation's, as "Fractions 2" and "Help with homework" are."""
    if is_chinese(name):
        return len(name) > 4 or not _starts_as_a_name(name)
    words = WORD.findall(name)
    return len(words) > 4 or (
        bool(words) and is_everyday(words[0]) and not (name.istitle() and len(words) == 2)
    )


def is_a_code(name: str) -> bool:
    """Such as student07 or 5f3a9c1d. To mask it would be to mask a word."""
    letters = spelling(without_class(name)).replace(" ", "")
    letters = re.sub("(?<=[生师員员])[甲乙丙丁一二三四五六七八九a-z]$", "", letters)
    mixed = re.search(r"\d[A-Za-z]+\d|\d[A-Za-z]*-\w*\d", REMARK.sub("", name))
    return len(letters) < 2 or folded(letters) in ROLES or bool(_NOBODY.fullmatch(letters) or mixed)


def _starts_as_a_name(words: str) -> bool:
    """我叫 also means "I told", as in 我叫他过来."""
    first, tag = tagged(words)[0]
    return tag.startswith("nr") or (len(first) == 1 and tag not in ("r", "v", "d", "ul", "p"))


def _is_a_sentence(text: str) -> bool:
    """A key such as "user" may hold what was said, and not who said it."""
    return len(text) > 60 or len(text.split()) > 5 or bool(re.search("[?？=。]", text))


def _is_a_subject(word: str) -> bool:
    return word.lower() in ("math", "maths", "ai") or is_everyday(word)


def _is_a_nickname(remark: str, name: str) -> bool:
    """Addy is one, and so is Bill beside William. Year 7, "new" and Red are not."""
    if not spelling(remark) or _NO_NICKNAME.search(remark) or is_a_code(remark) or len(remark.split()) > 2:
        return False
    if remark.isascii() and (not remark.istitle() or remark.split()[0] in ("No", "Not")):
        return False
    return spelling(remark[1:]) in spelling(name) or not all(map(is_everyday, remark.split()))


def _is_more_than_a_name(name: str) -> bool:
    """A Chinese name may be spaced out, as 张 三 and 欧阳 示例 are, but only from its surname on."""
    parts = re.findall(rf"[{HAN}·•・]+", re.sub(r"\s*([·•・])\s*", r"\1", name))
    if len(parts) < 2:
        return False
    surname = len(parts[0]) == 1 or _TWO_CHARACTER_SURNAMES.fullmatch(parts[0])
    return not surname or len("".join(parts[1:])) > 2 or parts[-1] in ("男", "女")
