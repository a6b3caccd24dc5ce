"""Whether a student's turn is the right answer. The rules decide only where they are sure."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from fractions import Fraction
from itertools import permutations
from typing import Literal

from tutorloop.records import Exercise
from tutorloop.skills.checks import cues
from tutorloop.skills.checks.choices import Choice
from tutorloop.skills.checks.cues import content_words, length_of
from tutorloop.skills.checks.keys import Key, key_of
from tutorloop.skills.checks.reading import ORDERING, Statement, Value, numbers_in, read
from tutorloop.skills.checks.spoken import NUMBER_WORDS, in_symbols
from tutorloop.skills.checks.units import UNIT

Attempt = Literal["right", "wrong", "on_the_way", "unsure", "gives_up", "none"]

LONGEST_ANSWER = 10_000  # Characters. A longer one is not read.
_MOST_PARTS_TO_REORDER = 6
_BETWEEN_GUESSES = re.compile(
    r"(?: ?[a-z]+|[一-鿿]{1,3})?\.?(?:\s*(?:[,、?]|\b(?:or|maybe|perhaps)\b|还是|或者?|也许|可能)){1,4}\s*(?:is it|it (?:could|might) be|是)?\s*"
)
_ASKS_FOR_A_VALUE = re.compile(
    r"\d|\bhow (?:many|much|long|far)|\b(?:what|which)(?:'s| is| would be| are)? (?:the |an? )?(?:\w+ ){0,2}(?:number|denominator|numerator|multiple|factor|fraction|value|total|digit)|多少|几|分母|倍数"
)


def mark_answer(said: str, exercise: Exercise) -> bool | None:
    """True or False where the rules are sure, and None where only a reader can tell or it is no answer."""
    return {"right": True, "wrong": False, "on_the_way": False, "gives_up": False}.get(
        judge_attempt(said, exercise)
    )


def judge_attempt(said: str, problem: Exercise, asked: str = "") -> Attempt:
    """`asked` is the tutor's last turn, which the student may be answering in place of the problem."""
    if (key := key_of(problem)) is None or len(said) > LONGEST_ANSWER:
        return "unsure"
    text = in_symbols(said)
    if text.strip(" .!?。") == key.text.strip(" .。"):
        return "right"
    if cues.GIVING_UP.fullmatch(re.sub(r"[\W_]", "", text)):
        return "gives_up"
    attempt = (
        _by_choice(text, key.choice)
        if key.choice
        else _by_value(text, key)
        if key.values
        else _by_words(text, key)
    )
    if attempt == "unsure" and not claims_in(text, key) and _is_no_answer(text, key):
        return "none"
    return _beside_the_working(text, key, problem, in_symbols(asked)) if attempt == "wrong" else attempt


def claims_in(text: str, key: Key) -> list[Statement]:
    """What is put forward after the last change of mind. `text` is in symbols."""
    claims = [
        found
        for found in read(text, key.context)
        if not (found.is_operand or cues.NEGATED.search(found.clause))
        and (cues.DECLARED.search(found.clause) or not _is_in_a_plea(found))
    ]
    changes = [
        change.end()
        for change in cues.CORRECTION.finditer(text)
        if claims and change.end() <= claims[-1].start
    ]
    return [claim for claim in claims if claim.start >= max(changes, default=0)]


def guesses_in(text: str, claims: Sequence[Statement]) -> list[Statement]:
    """The last values, where they are offered as a list to pick from."""
    guesses = list(claims[-1:])
    for claim in reversed(claims[:-1]):
        if (
            claim.signs
            or guesses[0].signs
            or not _BETWEEN_GUESSES.fullmatch(text[claim.end : guesses[0].start])
        ):
            break
        guesses.insert(0, claim)
    return guesses if len(guesses) > 1 else []


def _is_in_a_plea(found: Statement) -> bool:
    return bool(cues.PLEA.search(found.clause)) and not re.search(r"(?:is it|maybe|是不是) ?@", found.clause)


def _is_no_answer(text: str, key: Key) -> bool:
    clauses = [
        clause for clause in re.split(r"[,.!?。;]", text) if content_words(clause) or re.search(r"\d", clause)
    ]
    return all(cues.PLEA.search(clause) for clause in clauses) and (bool(clauses) or not key.choice)


def _by_value(text: str, key: Key) -> Attempt:
    claims = claims_in(re.sub(r"±([\d./]+)", r"\1, -\1", text), key)
    if not claims or any(None in side.parts for claim in claims for side in claim.sides):
        return "unsure"
    if len(key.values) > 1:
        return _by_parts(text, claims, key)
    (part,) = key.values
    matches = {claim: [key.match(value, part) for value in claim.results][-1] for claim in claims}
    if (guesses := guesses_in(text, claims)) and len({matches[guess] == "same" for guess in guesses}) > 1:
        return "wrong" if len(guesses) > 2 or cues.ALTERNATIVES.search(text) else "unsure"
    finals = _finals(text, claims, key)
    found = {matches[claim] for claim in finals}
    if not finals or any(_is_off_the_subject(claim, key) for claim in finals):
        return "unsure"
    if found == {"same"}:
        return "right"
    # The key's value elsewhere, or a misspelt number, may be what was meant.
    passed_by = "same" in matches.values() and not cues.DECLARED.search(finals[-1].clause)
    misspelt = any(
        get_close_matches(word, NUMBER_WORDS, cutoff=0.85) for word in re.findall("[a-z]{4,}", text)[:50]
    )
    in_pieces = (
        len(part.parts) > 1 and len(claims) > 1 and all(c.results[-1].kind == "number" for c in claims)
    )
    return "unsure" if found & {"same", "unsure"} or passed_by or misspelt or in_pieces else "wrong"


def _finals(text: str, claims: list[Statement], key: Key) -> list[Statement]:
    """The claims that may be the final answer, without working, reasons and the question's own numbers."""
    if declared := [claim for claim in claims if cues.DECLARED.search(claim.clause)]:
        return declared[-1:]
    givens, first = {given.value for given in key.givens}, claims[0]
    kinds = {"number", key.values[0].kind, "calculation" if key.values[0].kind == "expression" else ""}
    opens = (
        not first.signs and not content_words(text[: first.start]) and length_of(_foreign(first, key)) <= 1
    )
    if (
        opens
        and first.results[-1].kind in kinds
        and first.results[-1].parts[0] not in givens
        and len(claims) > 1
    ):
        # "21, because 28 ÷ 4 = 7": an answer first, and then working or what is left over.
        rest = text[first.end : claims[1].start]
        if (
            cues.JUSTIFICATION.search(rest)
            or re.search(r"\(|left|剩", rest + claims[-1].clause)
            or not re.search(r"\b(?:so|then)\b|所以|然后|再", rest)
            and all(c.signs or c.results[-1].kind == "calculation" for c in claims[1:])
        ):
            return [first]
    for keep in (
        lambda claim: not cues.JUSTIFICATION.search(re.split(r"\bso\b|所以", claim.before)[-1]),
        lambda claim: claim.results[-1].kind in kinds,
        lambda claim: (
            claim.signs or claim.results[-1].parts[0] not in givens or cues.STATED.search(claim.clause)
        ),
        lambda claim: not any(_uses(later, claim) for later in claims if later.start > claim.start),
    ):
        claims = [claim for claim in claims if keep(claim)] or claims
    last = claims[-1]
    if (
        len(claims) > 1
        and re.search(r"\b(?:so|therefore)\b|所以|因此", last.before)
        and not re.search("left|剩", last.clause)
    ):
        return [last] if key.match(last.results[-1], key.values[0]) == "same" else claims
    # A given number in a sentence retells the question.
    retold = (
        not last.signs and last.results[-1].parts[0] in givens and length_of(content_words(last.clause)) > 1
    )
    return [] if retold and not cues.STATED.search(last.clause) else claims


def _uses(later: Statement, claim: Statement) -> bool:
    operands = [q.value for side in later.sides if side.kind == "calculation" for q in side.quantities]
    return bool(later.signs) and claim.results[-1].parts[0] in operands


def _foreign(claim: Statement, key: Key) -> list[str]:
    known = set(content_words(f"{key.question} {key.text}"))
    return [word for word in content_words(claim.clause) if word not in known]


def _is_off_the_subject(claim: Statement, key: Key) -> bool:
    """As "my grandma has 42 cats" is. One strange word is allowed, since it may name what is counted."""
    vague = re.search(
        r"(?:\b(?:than|page|over|under|least|most|between)|[<>≤≥]|[多少大小]于) ?@|@ ?(?:多(?!少)|something|ish)",
        claim.clause,
    )
    worked = claim.signs or cues.DECLARED.search(claim.clause)
    return bool(vague) or (not worked and length_of(_foreign(claim, key)) > 1.5)


def _by_parts(text: str, claims: list[Statement], key: Key) -> Attempt:
    claims = [claim for claim in claims if not cues.JUSTIFICATION.search(text[: claim.start])] or claims
    values, count = [value for claim in claims for value in claim.results], len(key.values)
    if len(values) == 1 and values[0].kind == "point":
        return "unsure"
    if re.search(r"\d ?[<>] ?[-\d.]+(?:/\d+)?%? ?[<>]", text) and key.values[0].kind == "number":
        values = [side for claim in claims for side in claim.sides]  # An order, written with signs.
    fits = [[key.match(value, part) for part in key.values] for value in values]
    if any("unsure" in row for row in fits) or any(_is_off_the_subject(claim, key) for claim in claims):
        return "unsure"
    if not all(any(row[place] == "same" for row in fits) for place in range(count)):
        return "on_the_way" if all("same" in row for row in fits) else "wrong"
    if len(values) != count:
        return "wrong" if guesses_in(text, claims) == claims else "unsure"
    # The labels come in the same order as their values, whichever side of them they stand on.
    places = [
        re.search(rf"(?<![a-z]){label}" + "(?![a-z])" * (len(label) == 1), text) for label in key.labels
    ]
    labelled = bool(places) and all(places)
    order = sorted(range(count), key=lambda at: place.start() if labelled and (place := places[at]) else at)
    if all(row[place] == "same" for row, place in zip(fits, order, strict=True)):
        return "right" if labelled or not any(places) else "unsure"
    if labelled or ORDERING.search(key.question):
        return "wrong"
    return (
        "unsure" if key.labels or re.search(r"\band\b|各|分别|和", key.question) and count == 2 else "right"
    )


def _by_choice(text: str, choice: Choice) -> Attempt:
    text = (
        [part for part in cues.CORRECTION.split(text) if choice.named_in(part)][-1:]
        and next(part for part in reversed(cues.CORRECTION.split(text)) if choice.named_in(part))
        or text
    )
    answer = next((part for part in cues.JUSTIFICATION.split(text) if part.strip(" ,")), "")
    if cues.PLEA.search(answer):
        return "unsure"
    named = {name for name, around in choice.named_in(answer) if not cues.NEGATED.search(around)}
    by_text = {
        letter: judge_attempt(
            re.sub(r"^\W*[a-h]\b[).:、]?", "", answer), Exercise(question=choice.stem or "?", answer=option)
        )
        for letter, option in choice.texts.items()
        if option
    }
    if len(answer.strip(" .。()")) > 1:
        named |= {letter for letter, attempt in by_text.items() if attempt == "right"}
    numbers = [number.value for number in numbers_in(answer)]
    if (
        ">" in choice.patterns
        and numbers
        and numbers != [number.value for number in numbers_in(choice.stem)][-len(numbers) :]
    ):
        return "unsure"  # The sign turns round with the numbers.
    if named == choice.right:
        return "right"
    if named and (not named & choice.right or cues.ALTERNATIVES.search(answer) or len(choice.right) > 1):
        return "wrong"
    return (
        "wrong" if not named and {by_text.get(letter) for letter in choice.right} == {"wrong"} else "unsure"
    )


def _by_words(text: str, key: Key) -> Attempt:
    """Only the key's own words, among those of the question, are surely right."""
    answer = cues.JUSTIFICATION.split(text)[0]
    said, wanted, asked = content_words(answer), content_words(key.text), content_words(key.question)
    if re.search(r"\b(?:not|no|never|or)\b|n't|[不没或]|还是", answer) or re.findall(
        r"\d+", answer
    ) != re.findall(r"\d+", key.text):
        return "unsure"
    offered = cues.ALTERNATIVES.search(key.question) and set(wanted) <= set(asked)
    if wanted and " ".join(wanted) in " ".join(said) and set(said) <= {*wanted, *(() if offered else asked)}:
        return "right"
    return "unsure"


def _beside_the_working(text: str, key: Key, problem: Exercise, asked: str) -> Attempt:
    """A value that is not the key may be a sound step, or the answer to the tutor's own question."""
    claims = claims_in(text, key)
    if (
        not claims
        or len(guesses_in(text, claims)) > 2
        or any(cues.DECLARED.search(claim.clause) for claim in claims)
    ):
        return "wrong"
    last = _finals(text, claims, key)[-1:] if key.values else claims[-1:]
    said = (last or claims)[-1].results[-1]
    question = next((part for part in reversed(cues.sentences_of(asked)) if re.search(r"\?|吗", part)), "")
    sums = [
        side for found in read(question, key.context) for side in found.sides if side.kind == "calculation"
    ]
    steps = [number for step in problem.steps for number in numbers_in(step)]
    is_a_step = bool(_ASKS_FOR_A_VALUE.search(question)) and not _restates(question, key)
    sound = {number.value for number in steps} | {value.parts[0] for value in sums}
    sound |= {
        Fraction(digits)
        for number in steps
        if is_a_step
        for digits in re.findall(r"[\d]+(?=/)|(?<=/)\d+", number.written)
    }
    in_other_form = any(key.match(said, part) == "other_form" for part in key.values)
    if said.parts[0] in sound or (
        in_other_form
        and said.spelling not in [side.spelling for found in read(key.question) for side in found.sides]
    ):
        return "on_the_way"
    return "unsure" if is_a_step and not sums else "wrong"


def _restates(question: str, key: Key) -> bool:
    """Whether the tutor asked the problem's own question."""
    words, wanted = (
        set(content_words(question)),
        set(content_words(cues.sentences_of(key.question or "?")[-1])),
    )
    numbers = {number.value for number in numbers_in(question)}
    return words <= wanted and (not numbers or numbers == {given.value for given in key.givens})
