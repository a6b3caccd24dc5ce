"""Which of the values in a student's turn are put forward as the answer. Texts here are in symbols."""

from collections.abc import Callable, Sequence

from tutorloop.skills.checks import cues
from tutorloop.skills.checks.keys import Key
from tutorloop.skills.checks.reading import Statement, read

_STRANGE_WORDS = 1  # One may name what is counted. With more, it is talk such as "my gran has 42 cats".


def claims_in(text: str, key: Key) -> list[Statement]:
    """Those after the last change of mind, but for what is denied or asked about."""
    claims = [
        found
        for found in read(text, key.context)
        if not (found.is_operand or cues.NEGATED.search(found.clause))
        and (not cues.PLEA.search(found.clause) or cues.OFFERED.search(found.clause))
    ]
    changes = cues.CORRECTION.finditer(text, 0, claims[-1].start if claims else 0)
    changed = max((change.end() for change in changes), default=0)
    return [claim for claim in claims if claim.start >= changed]


def guesses_in(text: str, claims: Sequence[Statement]) -> list[Statement]:
    """The last values, where they are offered as a list to pick from."""
    first = len(claims) - 1
    while first > 0 and not (claims[first].signs or claims[first - 1].signs):
        if not cues.BETWEEN_GUESSES.fullmatch(text[claims[first - 1].end : claims[first].start]):
            break
        first -= 1
    return list(claims[first:]) if claims[first + 1 :] else []


def finals(text: str, claims: list[Statement], key: Key) -> list[Statement]:
    """Those that may be the final answer. Each test narrows them, unless it would leave none."""
    first, kinds = claims[0], {"number", *(part.kind for part in key.values)}
    opens = not (first.signs or key.is_given(first.result) or cues.content_words(text[: first.start]))
    onward = cues.ONWARD.search(text, first.end)
    concluded = [c.start for c in claims if cues.CONCLUSION.search(c.before) and not _is_left_over(c, key)]
    used = {value.parts: c.start for c in claims if c.signs for value in c.values if value not in c.results}
    tests: list[Callable[[Statement], object]] = [
        lambda claim: cues.DECLARED.search(claim.clause) and [claim.start] >= concluded[-1:],
        lambda claim: not cues.JUSTIFICATION.search(cues.CONCLUSION.split(claim.before)[-1]),
        lambda claim: claim.result.kind in kinds,
        lambda claim: claim.signs or not key.is_given(claim.result) or cues.STATED.search(claim.clause),
        lambda claim: is_on_the_subject(claim, key),
        lambda claim: not _is_left_over(claim, key),
        # After "21." a calculation is its working, unless it leads on with "so" or "then".
        lambda claim: not (opens and claim.signs) or (onward and onward.start() < claim.start),
        lambda claim: (opens and claim is first) or used.get(claim.result.parts, -1) <= claim.start,
    ]
    for test in tests:
        claims = [claim for claim in claims if test(claim)] or claims
    return claims[-1:] if cues.DECLARED.search(claims[-1].clause) else claims


def is_on_the_subject(claim: Statement, key: Key) -> bool:
    """Whether it answers this question, and does not retell it or speak of something else."""
    is_a_word = claim.result.written.isalpha() and not cues.ALGEBRA.search(key.question)  # "k" may be "OK".
    if (is_a_word or claim.result.kind == "calculation") and all(p.kind == "number" for p in key.values):
        return False
    if claim.signs or cues.DECLARED.search(claim.clause):
        return True
    words, known = cues.content_words(claim.clause), cues.content_words(key.context)
    retells = (
        key.is_given(claim.result) and cues.length_of(words) > 1 and not cues.STATED.search(claim.clause)
    )
    strange = cues.length_of([word for word in words if word not in known]) + _has_a_strange_unit(claim, key)
    return not retells and strange <= _STRANGE_WORDS


def _has_a_strange_unit(claim: Statement, key: Key) -> bool:
    """Whether it measures what the problem never does, as "give me 2 minutes" does in a problem on sweets."""
    unit, measured = claim.result.unit, [value.unit for value in (*key.givens, *key.values) if value.unit]
    if unit is None or any(name in key.context for name in unit.names):
        return False
    return all(other.dimension != unit.dimension for other in measured)


def _is_left_over(claim: Statement, key: Key) -> bool:
    return bool(cues.LEFT_OVER.search(claim.clause)) and not cues.LEFT_OVER.search(key.question)
