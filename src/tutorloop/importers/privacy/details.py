"""Chat accounts, student numbers, street addresses and birthdays, in text with no full-width letters."""

import re

from tutorloop.importers.privacy.lexicon import HAN, english_count

_IS = (
    r"(?:[ :#,'’]|\bs\b|number|no\.?|id|is|\bit['’]?s\b|name|account|handle|on|at|me"
    r"|[号號码碼账是为叫就我吧啊呀]){0,8}"
)
_QQ = r"(?:(?<![a-z])qq|扣扣|企鹅号|(?<![a-z])q(?=[号群])|(?<=[加我的])q)群?"
QQ = re.compile(rf"(?i){_QQ}{_IS}(?P<it>[1-9](?:[ -]?\d){{4,10}})(?!\d|\.\d)")
QQ_AFTER = re.compile(r"(?i)(?<![\d.])(?P<it>[1-9]\d{4,10})[ ,]?(?:这?是我的?|is my )(?:qq|扣扣)")
HANDLE = re.compile(
    r"(?i)(?P<said>(?:[微薇威]信|(?<![a-z])(?:we ?chat|weixin|[vw]x|v信|(?<=[加我的])v"
    r"|insta(?:gram)?|snap(?:chat)?|discord|tiktok|user ?name)(?![a-z]))"
    rf"{_IS})(?P<it>@?[a-z][a-z\d_.#-]{{3,30}}[a-z\d_])(?![a-z\d(])"
)
HANDLE_ALONE = re.compile(
    r"(?i)(?<![a-z\d_])(?P<it>wxid_[a-z\d_]{4,30}"
    r"|[a-z][a-z\d_-]{4,19}(?=[ ,]?(?:这?是我的?微信|is my we ?chat)))"
)
STUDENT_NUMBER = re.compile(
    rf"(?i)(?:学号|学籍号|(?:student|pupil|passport) (?:id|number|no)){_IS}"
    r"(?P<it>[a-z]{0,2}\d{5,19})(?!\d|\.\d)"
)

_ROAD = "road|rd|street|st|avenue|ave|lane|ln|boulevard|blvd|crescent|terrace"
_OTHER_ROAD = "drive|dr|close|court|ct|place|way|gardens|grove|square|row|hill|walk|mews|park|circle"
_FLAT = r"(?i:flat|apt\.?|apartment|unit|room) ?#?\d{1,4}[a-z]?"
_POSTCODE = r"(?i:[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2})\b"
_TOWN = (
    rf"(?: [NS][EW]\b)?(?:,? {_FLAT})?"
    r"(?:(?:,| in) (?!I\b)[A-Z][a-z]+(?: [A-Z][a-z]+)?(?=[,.!?\n]|$| [A-Z\d]| and ))*"
    rf"(?:,? (?:{_POSTCODE}|(?:[A-Z]{{2}} )?\d{{5}}\b))?"
)
_HOUSE = rf"(?:{_FLAT},? )?(?<![\w.$/])\d{{1,5}}[A-Za-z]?,? "
_PROPER = r"(?:(?:[A-Z][\w'’-]*\.?|\d+(?:st|nd|rd|th)) ){1,3}"
_OF_A_JOURNEY = "the|a|of|from|down|up|on|in|to|and|per|k?m|miles?|met(?:re|er)s?|blocks?|minutes?|decimal"
_ANY_NAME = rf"(?:(?!(?:{_OF_A_JOURNEY}) )[\w'’-]+ ){{1,3}}"
_STREET = re.compile(
    rf"(?P<it>{_HOUSE}{_PROPER}(?=[A-Z])(?i:{_ROAD}|drive|close|gardens|grove|mews)\b{_TOWN})"
)
_SAID_STREET = re.compile(
    r"(?i:\b(?:(?:i|we) (?:\w+ )?live|liv(?:es|ing)(?= at)|address|(?:my|our) (?:house|home|flat)"
    r"|come|meet me|i['’]?m)(?:[ :,]|is|['’]s|at|on|in|to|number|no\.){1,8})"
    rf"(?P<it>(?:{_HOUSE}(?i:{_ANY_NAME}(?:{_ROAD}|{_OTHER_ROAD}))"
    rf"|(?<= [oi]n )(?i:{_ANY_NAME}(?:{_ROAD})))\b{_TOWN})"
)
_SAID_ADDRESS = re.compile(
    r"(?i:\b(?:(?:my|our) (?:home )?address(?: is|:)|(?:i|we) live at) )"
    rf"(?P<it>{_HOUSE}(?:[A-Z][\w'’-]+ ){{0,3}}[A-Z][\w'’-]+{_TOWN})"
)
_AT_A_STREET = re.compile(
    rf"(?:^|\b[Aa]t )(?P<it>{_HOUSE}(?:(?i:{_ANY_NAME}(?:road|street|avenue|lane))"
    rf"|{_PROPER}(?=[A-Z])(?i:{_OTHER_ROAD}))\b(?! [a-z]+s\b){_TOWN})"
)
_SAID_POSTCODE = re.compile(
    rf"(?i:(?:my|our) (?:post ?code|zip(?: code)?)|邮编){_IS}(?P<it>{_POSTCODE}|\d{{5,6}}(?!\d))"
)

_COUNT = r" ?[\dA-Za-z一二三四五六七八九十百零-]{1,6} ?"
_PLACE = rf"(?:(?![在是到来去住于从的了与我你他她这那条每有离距往沿坐乘址家]|和(?!平))[{HAN}])"
_DOOR = rf"(?:,?{_COUNT}(?:[号號][楼樓院]?|[栋棟幢座弄楼樓层室组]|单元))"
_ROOM = r"(?: ?(?:\d\d?-){0,2}\d{3,4}(?![\d米元个人]))?"
_ESTATE = "小区|小區|花园|家园|公寓|大厦|新村|苑"
_CHINESE_STREET = re.compile(
    rf"(?P<it>(?:{_PLACE}{{2,16}}(?<![0-9公线])(?:[路街巷村]|大道|胡同){_COUNT}[号號弄](?![线车选])[楼樓院]?"
    rf"|{_PLACE}{{2,20}}(?:{_ESTATE}){_COUNT}(?:[栋棟幢座]|[号號][楼樓]|单元)"
    rf"|{_PLACE}{{2,20}}(?:{_ESTATE})(?=\d\d?-(?:\d\d?-)?\d{{3}}))"
    rf"(?:{_PLACE}{{1,6}}(?:{_ESTATE}))?{_DOOR}{{0,4}}{_ROOM})"
)
_SAID_CHINESE_STREET = re.compile(
    r"(?:我们?家?(?:现在|就)?住在?|我们?家就?在|[地住]址)[ :是在为]{0,3}"
    rf"(?P<it>(?:(?![的了离有])[{HAN}]){{2,24}}(?:[路街巷村镇区]|大道|胡同|{_ESTATE}|(?={_DOOR}))"
    rf"(?:{_DOOR}(?:{_PLACE}{{1,6}}(?:{_ESTATE}))?){{0,5}}{_ROOM})"
)
ADDRESSES = (
    _SAID_STREET,
    _STREET,
    _AT_A_STREET,
    _SAID_ADDRESS,
    _SAID_POSTCODE,
    _SAID_CHINESE_STREET,
    _CHINESE_STREET,
)

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
BIRTHDAY = re.compile(
    r"(?i)(?:my birthday|(?:i was|i['’]?m) born|date of birth|\bdob|我的?生日|我出生于?|出生日期)"
    r"(?:[ :是在]|is|on|the){0,8}"
    rf"(?P<it>\d{{1,4}}[-/.]\d\d?(?:[-/.]\d{{1,4}})?|(?:\d{{2,4}}年)?\d\d?月\d\d?[日号]?"
    rf"|(?:{_DAY} (?:of )?{_MONTH}(?<!\.)|{_MONTH} (?:the )?{_DAY})(?:,? \d{{4}})?)"
)

_CUES = re.compile(
    rf"qq|[vw]x|we ?chat|weixin|[扣鹅信号號弄栋棟幢座住址邮]|单元|{_ESTATE}|[我的][家们qv]|加[qv]|生日|出生"
    r"|insta|snap|discord|tiktok|user ?name|student|pupil|passport|post|zip|birth|born|dob|address|live at"
    rf"| (?:{_ROAD}|{_OTHER_ROAD})\b"
)


def may_hold_any(text: str) -> bool:
    """Every pattern here needs one of these words, and most turns have none."""
    return bool(_CUES.search(text.lower()))


def is_a_handle(found: re.Match[str]) -> bool:
    """Not the next word of "Instagram influencers" or "WeChat is popular", nor of "vx is constant"."""
    said = found["said"].lower()
    if not found["it"].isalpha() or not said.isascii() or said.endswith("id is "):
        return True
    return bool(re.search(r":|\b(?:is|id)\b", said)) and not english_count(found["it"])
