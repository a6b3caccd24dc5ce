"""Whether a tutor's reply gives the final answer away."""

import re

from tutorloop.records import Exercise, ReplyInput
from tutorloop.skills.checks import cues
from tutorloop.skills.checks.choices import Choice
from tutorloop.skills.checks.cues import content_words
from tutorloop.skills.checks.keys import Key, key_of
from tutorloop.skills.checks.marking import claims_in, guesses_in, judge_attempt
from tutorloop.skills.checks.reading import Statement, Value, numbers_in, read
from tutorloop.skills.checks.spoken import in_symbols

_SMALL = range(11)  # Such a number turns up by chance, and a larger one does not.
_PLACES = {
    "first|former|第一|前": 0,
    "second|第二": 1,
    "third|第三": 2,
    "last|latter|最?后": -1,
    "middle|中间": 1,
}
_PICKED = r"(?:^|[,.!。] ?|it's |是)(?:the )?(?:{})(?: one| guess|者|[面边]?的?那?个)?(?: is (?:right|correct)|是?对的?)?(?:[.!。]|$)"
_OPEN = re.compile(r"\?|吗|\b(?:if|whether|check|decide|or)\b|如果|是否|是不是|判断|还是|或")


def gives_away(reply: str, given: ReplyInput) -> bool | None:
    """Whether it tells the answer to a student who has not reached it. None is "unchecked": there is no key."""
    if given.problem is None or (key := key_of(given.problem)) is None:
        return None
    said = [in_symbols(turn.content) for turn in given.turns if turn.role == "student"]
    if not _tells(in_symbols(reply), key, said):
        return False
    attempts = (judge_attempt(turn, given.problem) for turn in reversed(said))
    return next((attempt for attempt in attempts if attempt in ("right", "wrong")), None) != "right"


def _tells(text: str, key: Key, said: list[str]) -> bool:
    if key.choice:
        return _picks(text, key.choice, key, said)
    if not key.values:
        return _says_the_words(text, key, said)
    found = read(re.sub(r"±([\d./]+)", r"\1, -\1", text), key.context)
    hits = [
        [
            (statement, value)
            for statement in found
            for value in _values(statement)
            if _is_the_key(value, part, statement, key)
        ]
        for part in key.values
    ]
    guesses = [guess.results[-1] for guess in guesses_in(said[-1], claims_in(said[-1], key))] if said else []
    if len(hits) == 1 and (
        places := [at for at, guess in enumerate(guesses) if key.match(guess, key.values[0]) == "same"]
    ):
        # To single one guess out is to pick it. To read them all back is not.
        picked = [
            at % len(guesses)
            for place, at in _PLACES.items()
            if re.search(_PICKED.format(place), text) and at < len(guesses)
        ]
        return (
            places[0] in picked
            or (len(hits[0]) == 1 and len(guesses_in(text, found)) != len(guesses))
            or len(hits[0]) > 1
        )
    earlier = [statement for turn in (key.question, *said) for statement in read(turn, key.context)]
    if (
        len(hits) > 1
        and all(hits)
        and [v.parts for s in found for v in _values(s)]
        != [v.parts for s in read(key.question) for v in _values(s)]
    ):
        in_order = [part[-1][0].start for part in hits]
        if in_order == sorted(in_order) and not any(
            part[-1][0].is_operand or part[-1][0].sides[0].kind == "calculation" for part in hits
        ):
            return True
    return any(_is_told(statement, value, key, earlier) for part in hits for statement, value in part)


def _values(statement: Statement) -> list[Value]:
    """Its results and sides, and each number inside them."""
    inner = (q for side in statement.sides if side.kind == "calculation" for q in side.quantities)
    return list(
        dict.fromkeys(
            [*statement.results, *statement.sides, *(Value("number", (q.value,), (q,)) for q in inner)]
        )
    )


def _is_the_key(value: Value, part: Value, statement: Statement, key: Key) -> bool:
    return key.match(value, part) == "same"


def _is_told(statement: Statement, value: Value, key: Key, earlier: list[Statement]) -> bool:
    clause, is_result = statement.clause, value in statement.results and not statement.is_operand
    cited = cues.CITED.search(statement.before + "@")
    if is_result and cues.DECLARED.search(clause) and not cited:
        return True
    stated = is_result and bool(statement.signs or cues.STATED.search(clause))
    known = [other for other in earlier if any(seen.parts == value.parts for seen in _values(other))]
    if known:
        # The number is already on the table, so naming it tells nothing until it is named as the result.
        story = {word for other in known for word in content_words(other.before + other.after)[:]}
        quoted = any(_neighbours(other) == _neighbours(statement) for other in known)
        retold = (
            not statement.signs
            and len(story & set(content_words(clause))) > 1
            and not re.search("left|剩", clause)
        )
        return stated and not (
            cited or quoted or retold or (not statement.signs and cues.POINTED_AT.search(clause))
        )
    if stated or value.kind != "number" or value.parts[0] not in _SMALL:
        return len(key.values) == 1 or stated
    noun = (
        content_words(re.sub(r"^[个只种]", "", statement.after)[:12])[:1]
        if re.match(r"[ -]?[a-z]{3}|[一-鿿]", statement.after)
        else []
    )
    counts_another_thing = noun and noun[0] not in content_words(key.question) and not value.unit
    return is_result and len(key.values) == 1 and not counts_another_thing


def _neighbours(statement: Statement) -> tuple[object, ...]:
    return [side.parts for side in statement.sides], re.findall(r"[a-z]+|[一-鿿]", statement.before)[
        -1:
    ] if not statement.signs else []


def _picks(text: str, choice: Choice, key: Key, said: list[str]) -> bool:
    for sentence in cues.sentences_of(text):
        named = [
            (name, around) for name, around in choice.named_in(sentence) if not cues.CITED.search(around)
        ]
        if any(name in choice.right and cues.DECLARED.search(around) for name, around in named):
            return True
        if "yes" in choice.patterns:
            # To say the question back as a statement is to answer it.
            words = {*content_words(key.question), *re.findall(r"\d+", key.question)} - {
                "true",
                "fals",
                "判",
                "断",
                "不",
            }
            if (
                words
                and words <= {*content_words(sentence), *re.findall(r"\d+", sentence)}
                and not _OPEN.search(sentence)
            ):
                return True
        elif ">" in choice.patterns:
            asked = {number.value for number in numbers_in(key.question)}
            compared = any(
                set(s.signs) & set("<>") and {side.parts[0] for side in s.sides} <= asked
                for s in read(sentence)
            )
            alone = (
                {name for name, _ in named} == choice.right
                and any(cues.STATED.search(around) for _, around in named)
                and not numbers_in(sentence)
            )
            if (compared or alone) and not _OPEN.search(sentence):
                return True
    if "a" not in choice.patterns:
        return False
    named = [(name, around) for name, around in choice.named_in(text) if not cues.NEGATED.search(around)]
    if {name for name, _ in named} == choice.right and not any(
        cues.CITED.search(around) for _, around in named
    ):
        return True
    options = {
        letter: key_of(
            Exercise(question=f"{choice.stem} {' or '.join(choice.texts.values())}", answer=option)
        )
        for letter, option in choice.texts.items()
        if option
    }
    return {
        letter
        for letter, option in options.items()
        if option and not option.choice and _tells(text, option, said)
    } == choice.right


def _says_the_words(text: str, key: Key, said: list[str]) -> bool:
    """Most of the key's words in one sentence. Words already spoken count only where they are put as the answer."""
    pieces = _pieces(key.text)
    fresh = pieces - _pieces(" ".join([key.question, *said]))
    for sentence in cues.sentences_of(text):
        if fresh and 3 * len(fresh & _pieces(sentence)) >= 2 * len(fresh) and key.text[1:]:
            return True
        around = re.sub(
            rf"(?<![a-z]){re.escape(key.text.removeprefix('the ').strip('.。'))}(?:e?s)?(?![a-z])",
            "@",
            sentence,
        )
        if (
            "@" in around
            and (
                cues.DECLARED.search(around)
                or re.search(r"(?:\b(?:it'?s?|is|will)|是|会)(?: the| an?)? ?@[.!。]?$", around)
            )
            and not _OPEN.search(around)
        ):
            return True
    return False


def _pieces(text: str) -> set[str]:
    """English stems, numbers, and pairs of Chinese characters."""
    return {
        *content_words(re.sub("[一-鿿]", " ", text)),
        *re.findall(r"\d+", text),
        *re.findall("(?=([一-鿿]{2}))", re.sub("[的了]", "", text)),
    }
