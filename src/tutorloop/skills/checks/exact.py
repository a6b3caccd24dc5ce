"""Working an expression out exactly, within fixed bounds. No text is ever run as code."""

import cmath
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

Exact = Any
"""A `Fraction`, or a SymPy expression where there is a letter, a surd or π."""

_MOST_SYMBOLS = 100  # This also bounds the depth of brackets.
_MOST_BITS = 1024  # Of a power.
_LARGEST_IN_AN_EXPONENT = 100
# The loosest come first. A stroke binds tighter than ÷, so that 12 ÷ 4/2 is 6.
_LEVELS: list[dict[str, Callable[[Exact, Exact], Exact]]] = [
    {"≐": lambda value, step: (2 * value + step) // (2 * step) * step, "∆": lambda a, b: abs(a - b)},
    {"⊓": lambda a, b: _sympy().gcd(int(a), int(b)), "⊔": lambda a, b: _sympy().lcm(int(a), int(b))},
    {"+": operator.add, "-": operator.sub},
    {"×": operator.mul, "÷": operator.truediv, "⊘": operator.mod},
    {"/": operator.truediv},
]
_ROOTS = {"√": Fraction(1, 2), "∛": Fraction(1, 3)}


def evaluate(symbols: Sequence[Fraction | str]) -> Exact | None:
    """None where it is malformed, too large or divides by zero."""
    stack = list(reversed(symbols))
    try:
        value = _operation(stack, 0) if len(stack) <= _MOST_SYMBOLS else None
    except (IndexError, TypeError, ValueError, ZeroDivisionError):
        return None
    return None if stack else value


def letters_in(value: Exact) -> set[str]:
    return {letter.name for letter in getattr(value, "free_symbols", ())}


def equal(one: Exact, other: Exact) -> bool:
    """Expressions are compared at three points, since simplifying has no bound on its time."""
    if isinstance(one, Fraction) and isinstance(other, Fraction):
        return one == other
    return all(cmath.isclose(at(one, n), at(other, n), rel_tol=1e-11, abs_tol=1e-11) for n in (1, 2, 3))


def at(value: Exact, seed: int = 1) -> complex:
    """Its size, with an arbitrary number for each letter."""
    point = {x: 0.5 + (seed * ord(x.name) ** 0.5 * 7.3) % 2 for x in getattr(value, "free_symbols", ())}
    try:
        return complex(value.evalf(subs=point) if point else value)
    except (OverflowError, TypeError):
        return cmath.nan


def root_of(left: Sequence[Exact], right: Sequence[Exact]) -> Exact:
    """Of the equation between two values' parts. None unless it is linear in one letter."""
    if len(left) + len(right) > 2 or None in (*left, *right):
        return None
    difference = _sympy().S(left[0]) - right[0]
    slope = difference.diff(*letters) if len(letters := difference.free_symbols) == 1 else None
    return _plain(-difference.subs(*letters, 0) / slope) if slope and slope.is_Rational else None


def _operation(stack: list[Fraction | str], level: int) -> Exact:
    if level == len(_LEVELS):
        return _operand(stack)
    value = _operation(stack, level + 1)
    while stack and isinstance(sign := stack[-1], str) and sign in _LEVELS[level]:
        stack.pop()
        value = _plain(_LEVELS[level][sign](value, _operation(stack, level + 1)))
    return value


def _operand(stack: list[Fraction | str]) -> Exact:
    value: Exact = stack.pop()
    if value == "-":
        return -_operand(stack)
    if value in _ROOTS:
        return _power(_operand(stack), _ROOTS[value])
    if value == "(":
        value = _operation(stack, 0)
        if stack.pop() != ")":
            raise ValueError("a bracket is left open")
    elif isinstance(value, str):
        if not value.isalpha():
            raise ValueError("a sign has no number")
        value = _sympy().pi if value == "π" else _sympy().Symbol(value)
    return _power(value, _operand(stack)) if stack[-1:] == ["^"] and stack.pop() else value


def _power(base: Exact, exponent: Exact) -> Exact:
    base, exponent = _sympy().S(base), _sympy().S(exponent)
    bits = max((max(abs(n.p), n.q).bit_length() for n in base.atoms(_sympy().Rational)), default=1)
    largest = max((max(abs(n.p), n.q) for n in exponent.atoms(_sympy().Rational)), default=1)
    if largest > _LARGEST_IN_AN_EXPONENT or bits * largest > _MOST_BITS or exponent.has(_sympy().Pow):
        raise ValueError("the power is too large")
    return _plain(base**exponent)


def _plain(value: Exact) -> Exact:
    if not isinstance(value, Fraction) and value.has(_sympy().zoo, _sympy().nan, _sympy().I):
        raise ValueError("it is no real number")
    return Fraction(int(value.p), int(value.q)) if getattr(value, "is_Rational", False) else value


def _sympy() -> Any:
    """It takes half a second to load, and arithmetic does not need it."""
    import sympy

    return sympy
