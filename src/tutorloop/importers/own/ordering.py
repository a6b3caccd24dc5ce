"""Putting a conversation's turns in order, by their numbers or their times."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime
from itertools import pairwise

from tutorloop.importers.report import quoted
from tutorloop.records import UserError

_NUMBER = re.compile(r"(?:turn|t|#|第)?\s*(-?\d{1,18}(?:[.,]\d+)?(?:e[+-]?\d\d?)?)\s*[轮句.]?", re.IGNORECASE)
_THOUSANDS = re.compile(r"(?<=\d)[, ](?=\d{3}\b)")
_CLOCK = re.compile(r"(上午|下午|晚上)?\s*(\d{1,3}):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?")
_DATE = re.compile(r"(\d{1,4})[-/.年](\d{1,2})[-/.月](\d{1,4})日?")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = re.compile(rf"({'|'.join(_MONTHS)})[a-z]*")
_HOUR, _DAY = 3600, 86_400

Readings = tuple[float | None, float | None]
"""Seconds with the day first, and with the month first. None where there is no such date."""


def turn_number(text: str) -> float:
    if number := _NUMBER.fullmatch(_THOUSANDS.sub("", unicodedata.normalize("NFKC", text))):
        return float(number[1].replace(",", "."))
    raise UserError(
        f"the turn's number is {quoted(text)}; write a number, or ignore the column with --column order="
    )


def readings(text: str) -> Readings:
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        if not text.isdigit():  # A count of seconds may happen to spell a compact date.
            return seconds, seconds
    plain = unicodedata.normalize("NFKC", text[:80]).lower()
    if re.fullmatch(r"\d+(\.\d+)?", plain):
        return float(plain), float(plain)
    clock = _CLOCK.search(plain)
    seconds = _of_the_day(clock) if clock else 0
    rest = _CLOCK.sub(" ", plain).strip(" ,")
    if clock and not rest:
        return seconds, seconds
    first, second = (None if day is None else day + seconds for day in _days(rest))
    if first is None and second is None:
        raise UserError(
            f"the time is {quoted(text)}; write it like 2026-03-01 09:30:00, "
            "or keep the file's order with --column time="
        )
    return first, second


def lacks_am_or_pm(text: str) -> bool:
    clock = _CLOCK.search(plain := unicodedata.normalize("NFKC", text[:80]).lower())
    return clock is not None and clock.end() == len(plain) and not (clock[1] or clock[5])


def by_time(times: list[Readings], date_order: str | None, twelve_hour: bool) -> list[int]:
    """The positions of the turns, earliest first. A date's spelling matters only if it changes that."""
    orders = []
    for which, name in enumerate(("day/month", "month/day")):
        seconds = [moment for time in times if (moment := time[which]) is not None]
        if len(seconds) == len(times) and date_order in (None, name):
            orders.append(_rising(_past_noon(seconds) if twelve_hour else seconds))
    if not orders:
        raise UserError("the dates do not fit one order of day and month; write them like 2026-03-01")
    if orders[0] != orders[-1]:
        raise UserError(
            "the order of the turns depends on whether 01/02 is in January or February; "
            "give --date-order day/month or month/day"
        )
    return orders[0]


def _past_noon(seconds: list[float]) -> list[float]:
    """On a 12-hour clock, 1:01 is three minutes after 12:58, not twelve hours before it."""
    ordered = sorted(seconds)
    midnight = ordered[0] // _DAY * _DAY
    if seconds == ordered or ordered[0] < midnight + _HOUR or ordered[-1] >= midnight + 13 * _HOUR:
        return seconds
    gap, last = max((later - earlier, earlier) for earlier, later in pairwise(ordered))
    return [moment + 12 * _HOUR if gap > 8 * _HOUR and moment <= last else moment for moment in seconds]


def _rising(seconds: list[float]) -> list[int]:
    positions = list(range(len(seconds)))
    if max(seconds) < _DAY and max(seconds) - min(seconds) > _DAY * 0.75:  # A clock that passed midnight.
        seconds = [moment + _DAY if moment < _DAY / 2 else moment for moment in seconds]
    if seconds[0] > seconds[-1] and all(a >= b for a, b in pairwise(seconds)):
        return positions[::-1]  # Newest first, and so are the turns that share a minute.
    return sorted(positions, key=seconds.__getitem__)


def _of_the_day(clock: re.Match[str]) -> float:
    hours, half = int(clock[2]), clock[1] or clock[5]
    if half:
        hours = hours % 12 + (0 if half in ("上午", "a") else 12)
    return hours * _HOUR + int(clock[3]) * 60 + float((clock[4] or "0").replace(",", "."))


def _days(text: str) -> Readings:
    if parts := _DATE.search(text):
        a, b, c = map(int, parts.groups())
        return (_day(a, b, c),) * 2 if len(parts[1]) == 4 else (_day(c, b, a), _day(c, a, b))
    month, numbers = _MONTH.search(text), re.findall(r"\d+", text)
    if month and len(numbers) == 2:
        return (_day(int(numbers[1]), _MONTHS.index(month[1]) + 1, int(numbers[0])),) * 2
    return None, None


def _day(year: int, month: int, day: int) -> float | None:
    with suppress(ValueError, OverflowError):
        return datetime(year + 2000 if year < 100 else year, month, day, tzinfo=UTC).timestamp()
    return None
