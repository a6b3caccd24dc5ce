"""Whether a student's turn is the right answer. The rules decide only where they are sure."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from itertools import takewhile
from typing import Literal

from tutorloop.records import Exercise
from tutorloop.skills.checks import cues
from tutorloop.skills.checks.choices import SIGNS, YES_OR_NO, Choice
from tutorloop.skills.checks.claims import claims_in, finals, guesses_in, is_on_the_subject
from tutorloop.skills.checks.keys import Key, key_of
from tutorloop.skills.checks.matching import match
from tutorloop.skills.checks.reading import Statement, numbers_in, read
from tutorloop.skills.checks.spoken import NUMBER_WORDS, in_symbols

Attempt = Literal["right", "wrong", "on_the_way", "unsure", "gives_up", "none"]
"""A sound step is on the way. A question, a plea for help and a mere "hmm" are none."""

LONGEST_ANSWER = 10_000  # Characters. A longer one is not read.
_WORKED_VALUES = 2
_TOLD_VALUES = 3  # So many make working with no calculation in it, as in "I took 5 from 20 to find 15".
_NAMED_THINGS = 2  # Words of the question, which show that a sentence is about it.
_LONG_NUMBER_WORDS = [word for word in NUMBER_WORDS if word[3:]]  # "Done" is one letter from "one".
_MARKS = {"right": True, "wrong": False, "on_the_way": False, "gives_up": False}


def mark_answer(said: str, exercise: Exercise) -> bool | None:
    """True or False where the rules are sure. None where only a reader can tell, or it is no answer."""
    return _MARKS.get(judge_attempt(said, exercise))


def judge_attempt(said: str, problem: Exercise, asked: str = "") -> Attempt:
    """`asked` is the tutor's last turn, which the student may be answering in place of the problem."""
    if (key := key_of(problem)) is None or len(said) > LONGEST_ANSWER:
        return "unsure"
    attempt, question = _on_the_problem(said, problem, key), _own_question(in_symbols(asked), key)
    if (
        key.choice
        and key.choice.patterns is YES_OR_NO
        and "?" in question
        and not cues.OPEN_QUESTION.search(question)
    ):
        # A yes may be to "Are you ready?", and a no to "Does 2 go into it?".
        return "unsure" if attempt in ("right", "wrong") else attempt
    return _as_a_step(in_symbols(said), key, problem, in_symbols(asked)) if attempt == "wrong" else attempt


def may_hold_an_answer(said: str, problem: Exercise) -> bool:
    """False where the key is a value or a choice, and nothing in the turn could stand for one."""
    key = key_of(problem)
    if not (key and key.is_checkable) or len(said) > LONGEST_ANSWER:
        return True
    text = in_symbols(said)
    is_picked = re.search(cues.PICKED.format("|".join(cues.PLACES)), text)
    if is_picked or read(text, key.context) or _misspells(text, _LONG_NUMBER_WORDS, key):
        return True
    # An option may be named by its words, and "it is prime" says yes to "Is 7 prime?".
    shared = set(cues.content_words(text)) & set(cues.content_words(in_symbols(problem.question)))
    return bool(key.choice and (shared or key.choice.named_in(text)))


def _on_the_problem(said: str, problem: Exercise, key: Key) -> Attempt:
    text, in_digits = in_symbols(said), {bool(re.search(r"\d", it or "")) for it in (said, problem.answer)}
    if text.strip(" .!?。") == key.text.strip(" .。"):
        # The reader takes words and digits for the same thing, and a question may not.
        if cues.IN_DIGITS.search(key.question) and said.strip() != problem.answer:
            return (
                "wrong" if said.strip() in problem.question else "unsure" if len(in_digits) > 1 else "right"
            )
        return "right"
    if cues.GIVING_UP.fullmatch(re.sub(r"[\W_]", "", text)):
        return "gives_up"
    claims = claims_in(text, key)
    if key.choice:
        attempt = _by_choice(text, key.choice)
    else:
        attempt = _by_value(text, claims, key) if key.values else _by_words(text, key)
    if attempt == "unsure" and _only_denies(text, key):
        return "wrong"
    return "none" if attempt == "unsure" and not claims and cues.only_asks(text) else attempt


def _only_denies(text: str, key: Key) -> bool:
    """Whether it names the key only to rule it out. "Is it not 6?" puts it forward."""
    if key.choice:
        around = [at for name, at in key.choice.named_in(text) if name in key.choice.right]
    elif key.values:
        around = [s.clause for s in read(text, key.context) if match(s.result, key.values[0], key) == "same"]
    else:
        around = [text.replace(key.text, "@")] * (text.count(key.text) == 1)
    wavers = cues.LEFT_OPEN.search(text) or cues.CORRECTION.search(text) or cues.JUSTIFICATION.search(text)
    return bool(around) and not wavers and all(map(cues.NEGATED.search, around))


def _by_value(text: str, claims: list[Statement], key: Key) -> Attempt:
    if not claims or any(None in side.parts for claim in claims for side in claim.sides):
        return "unsure"
    part, kinds = key.values[0], {claim.result.kind for claim in claims}
    if len(key.values) > 1 or (len(part.parts) > 1 and len(claims) > 1 and part.kind not in kinds):
        return _by_parts(text, claims, key)
    guessed = [match(guess.result, part, key) == "same" for guess in guesses_in(text, claims)]
    if any(guessed) and not all(guessed):
        return "wrong" if guessed[2:] or cues.ALTERNATIVES.search(text) else "unsure"
    final = finals(text, claims, key)
    found = [match(claim.result, part, key) for claim in final]
    if worked := _by_conclusion(text, claims, key):
        return worked
    if not any(is_on_the_subject(c, key) for c in final) or any(cues.VAGUE.search(c.clause) for c in claims):
        return "unsure"
    if set(found) == {"same"} or (found[-1] == "same" and cues.CONCLUSION.search(final[-1].before)):
        return "unsure" if _is_qualified(final[-1]) else "right"
    # The key's value elsewhere, or a misspelt number, may be what was meant.
    values = {value for claim in claims for value in claim.values if not key.is_given(value)}
    ending = {last.result for last in read(text, key.context)[-1:] if last.signs or last in claims}
    values |= {claim.result for claim in claims[:1] if claim.start == 0}
    values |= {side for claim in claims if set(claim.signs) & set("<>") for side in claim.sides}
    meant = ending if cues.DECLARED.search(final[-1].clause) else values | ending
    # Two bare numbers side by side may be one that the reader took apart.
    is_split = len(final) > 1 and not guessed and not final[-1].signs and final[-1].start - final[-2].end < 6
    is_split |= len(claims) > 1 and re.findall(r"\d", text) == re.findall(r"\d", key.text)
    doubtful = _misspells(text, NUMBER_WORDS, key) or is_split
    doubtful |= any(match(value, part, key) == "same" for value in meant)
    return "unsure" if doubtful or {"same", "unsure"} & set(found) else "wrong"


def _misspells(text: str, words: Collection[str], key: Key) -> bool:
    # "Then" is one letter from "ten", so the words of the question and of any answer are taken as spelt.
    unknown = {
        word for word in re.findall("[a-z]{4,}", text) if cues.content_words(word) and word not in key.context
    }
    return any(get_close_matches(word, words, 1, 0.85) for word in unknown)


def _by_conclusion(text: str, claims: list[Statement], key: Key) -> Attempt | None:
    """A worked solution is marked by its last sentence, where that follows from the working.

    The key may turn up on the way to a wrong end, and a right end may have an afterthought.
    """
    if not (last := _conclusion(text, claims, key)):
        return None
    closing, before = _closing(text, claims), claims[: claims.index(last)]
    is_reached = last.signs or any(last.result.parts == c.result.parts for c in _last_worked(before))
    if match(last.result, key.values[0], key) == "same":
        named = set(cues.content_words(last.clause)) & set(cues.content_words(key.question))
        is_told = len(before) >= _TOLD_VALUES and not key.is_given(last.result)
        is_told &= len(closing) >= _TOLD_VALUES or cues.length_of(list(named)) >= _NAMED_THINGS
        return "right" if is_reached or is_told or cues.STATED.search(last.clause) else None
    is_aside = cues.JUSTIFICATION.search(last.before) or cues.LEFT_OPEN.search(last.before)
    is_final = cues.CONCLUSION.search(last.before) and not is_aside
    differs = all(match(claim.result, key.values[0], key) == "different" for claim in closing)
    # A check leads from the key back to a value that came before it.
    up_to_the_key = [*takewhile(lambda c: match(c.result, key.values[0], key) != "same", before)]
    earlier = {value.parts for value in (*key.givens, *(claim.result for claim in up_to_the_key))}
    goes_back = up_to_the_key != before and last.result.parts in earlier
    return "wrong" if is_reached and differs and (is_final or _is_bare(last)) and not goes_back else None


def _conclusion(text: str, claims: list[Statement], key: Key) -> Statement | None:
    """The last value of the last sentence of some working, but for asides and the question's own numbers."""
    closing = _closing(text, claims)
    earlier = claims[: len(claims) - len(closing)]
    is_open = text.rstrip().endswith("?") or guesses_in(text, claims)
    if len(earlier) < _WORKED_VALUES or is_open or any(cues.DECLARED.search(c.clause) for c in earlier):
        return None
    closing = [c for c in closing if c.signs or "(" not in c.before.rpartition(")")[2] + c.result.written]
    results = [c for c in closing if c.signs or not key.is_given(c.result) or cues.STATED.search(c.clause)]
    last = next(reversed(results or closing), None)
    return None if not last or _is_qualified(last) or cues.VAGUE.search(last.clause) else last


def _last_worked(claims: list[Statement]) -> list[Statement]:
    """From the last calculation on, or else the last alone."""
    return claims[max((at for at, claim in enumerate(claims) if claim.signs), default=-1) :]


def _closing(text: str, claims: list[Statement]) -> list[Statement]:
    """Those of the last sentence."""
    start = text.rindex(cues.last_sentence(text.strip()))
    return [claim for claim in claims if claim.start >= start]


def _is_bare(claim: Statement) -> bool:
    """Whether its sentence gives the value and nothing else, as "So I got 12." does."""
    rest = claim.before + claim.after
    return not (claim.signs or cues.content_words(rest) or re.search(r"\d", rest))


def _is_qualified(claim: Statement) -> bool:
    """A "no" or an "or" beside a lone value may turn it round. 是不是 and "went up" do not."""
    clause = re.sub(r"(.)不\1|\bup\b(?! to)", "", claim.clause)
    return bool(cues.QUALIFIER.search(clause)) and not (claim.signs or re.search(r"\d", clause))


def _by_parts(text: str, claims: list[Statement], key: Key) -> Attempt:
    claims = [claim for claim in claims if not cues.JUSTIFICATION.search(text, 0, claim.start)] or claims
    values = [value for claim in claims for value in claim.listed]
    fits = [[match(value, piece, key) for piece in key.pieces] for value in values]
    unclear = any("unsure" in row and "same" not in row for row in fits)
    strange = {len(value.parts) for value in values} != {len(piece.parts) for piece in key.pieces}
    if unclear or strange or not all(is_on_the_subject(claim, key) for claim in claims):
        return "unsure"
    if not all("same" in column for column in zip(*fits, strict=True)):
        return "on_the_way" if all("same" in row for row in fits) else "wrong"
    if len(values) != len(key.pieces):
        return "wrong" if guesses_in(text, claims) == claims else "unsure"
    # Labels come in the same order as their values, whichever side of them they stand on.
    words = [*re.findall(r"(?<![a-z])[a-z](?![a-z])", text), *cues.content_words(text)]
    labelled = key.labels and set(key.labels) <= set(words)
    order = sorted(range(len(values)), key=lambda at: words.index(key.labels[at]) if labelled else at)
    if all(row[at] == "same" for row, at in zip(fits, order, strict=True)):
        return "right" if labelled or set(key.labels).isdisjoint(words) else "unsure"
    if labelled or cues.ORDERING.search(key.question):
        return "wrong"
    is_a_set = not key.labels and (len(key.values) > 2 or cues.ALTERNATIVES.search(key.text))
    return "right" if is_a_set else "unsure"


def _by_choice(text: str, choice: Choice) -> Attempt:
    text = [text, *(part for part in cues.CORRECTION.split(text) if choice.named_in(part))][-1]
    answer = next((part for part in cues.JUSTIFICATION.split(text) if part.strip(" ,")), "")
    rest = re.sub(r"^\W*[a-j]\b[).:、]?", "", answer).strip()
    by_text = {name: judge_attempt(rest, option) for name, option in choice.options.items() if rest}
    named = {name for name, around in choice.named_in(answer) if not cues.NEGATED.search(around)}
    named |= {name for name, attempt in by_text.items() if attempt == "right"}
    numbers, asked = ([number.value for number in numbers_in(part)] for part in (answer, choice.stem))
    turned_round = choice.patterns is SIGNS and numbers and numbers != asked[-len(numbers) :]
    is_taken_back = "yes" in named and cues.NEGATION.search(text) and not cues.LEFT_OVER.search(text)
    counts_none = cues.content_words("".join(re.findall("^no ([a-z]+)", answer)))  # "No factors, so it is."
    if turned_round or is_taken_back or counts_none or cues.PLEA.search(answer):
        return "unsure"
    if named & choice.right:
        several = cues.ALTERNATIVES.search(answer) or len(choice.right) > 1
        return "right" if named == choice.right else "wrong" if several else "unsure"
    return "wrong" if named or {by_text.get(name) for name in choice.right} == {"wrong"} else "unsure"


def _by_words(text: str, key: Key) -> Attempt:
    """Only the key's own words, among those of the question, are surely right."""
    answer = cues.JUSTIFICATION.split(text)[0]
    said, wanted, asked = map(cues.content_words, (answer, key.text, key.question))
    offered = cues.ALTERNATIVES.search(key.question) and set(wanted) <= set(asked)
    same = (
        wanted and " ".join(wanted) in " ".join(said) and set(said) <= {*wanted, *([] if offered else asked)}
    )
    # The small words that `content_words` leaves out can turn the meaning round.
    agrees = all(
        re.findall(small, answer) == re.findall(small, key.text) for small in (cues.QUALIFIER, r"\d+")
    )
    return "right" if same and agrees else "unsure"


def _own_question(asked: str, key: Key) -> str:
    """The tutor's last question, or else its whole turn. Empty where it asks the problem again."""
    question = "".join([sentence for sentence in cues.sentences_of(asked) if "?" in sentence][-1:]) or asked
    words, named = cues.content_words(question), [v for s in read(question, key.context) for v in s.results]
    restates = words and set(words) <= set(cues.content_words(cues.last_sentence(key.question)))
    return "" if restates and all(map(key.is_given, named)) else question


def _as_a_step(text: str, key: Key, problem: Exercise, asked: str) -> Attempt:
    """What is not the key may be a sound step, or the answer to the tutor's own question."""
    question, claims = _own_question(asked, key), claims_in(text, key)
    is_a_step = question and cues.A_VALUE.search(asked)
    if not claims or guesses_in(text, claims):
        return "unsure" if is_a_step else "wrong"  # The tutor may have asked for a list.
    claim = finals(text, claims, key)[-1]
    conclusion = _conclusion(text, claims, key)
    if (cues.DECLARED.search(claim.clause) or (conclusion and _is_bare(conclusion))) and not is_a_step:
        return "wrong"
    named = [value for found in read(question, key.context) for value in found.results]
    sums = [value for value in named if value.kind == "calculation" and not key.is_given(value)]
    steps = [value for step in problem.steps for found in read(step, key.context) for value in found.values]
    sound = {value.parts for value in (*steps, *sums) if not key.is_given(value)}
    sound |= {(numeral,) for value in steps if is_a_step for numeral in value.spelling}
    unfinished = any(match(claim.result, part, key) == "other_form" for part in key.values)
    if claim.result.parts in sound or (unfinished and not key.is_given(claim.result)):
        return "on_the_way"
    # "What should we divide by?" is answered with one of the problem's own numbers.
    points = "?" in question and any(claim.result.spelling == [n] for v in key.givens for n in v.spelling)
    return "unsure" if (is_a_step or points) and not sums else "wrong"
