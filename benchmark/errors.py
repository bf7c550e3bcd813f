"""The errors that users see as one line, without a traceback."""

from collections.abc import Callable, Iterable
from difflib import get_close_matches
from numbers import Integral
from typing import cast
from unicodedata import normalize

NO_ENVIRONMENT = "the task has no environment to score policies in: give it an environment() method"


class InputError(ValueError):
    """Something that a user gave is wrong. The message names the cause and the fix."""


class OverBudget(InputError):
    """An attack did more than its threat allows."""


class NoEnvironment(InputError):
    """A task has data, and nothing to score a policy in."""


class UnknownName(InputError):
    """Nothing installed has the name. `what` was sought, and if it is `misspelt`, a similar name is installed."""

    what, misspelt = "", False


def unknown(what: str, name: str, known: Iterable[str], advice: str = "", listed: bool = True) -> InputError:
    """The error for a misspelt name, with the nearest right one."""
    choices = sorted(known)
    spelt = normalize("NFKC", name).lower()
    nearest = [choice for choice in choices if choice.startswith(f"{spelt}-")][:3]
    nearest = nearest or get_close_matches(spelt, choices, n=1) or get_close_matches(name, choices, n=1)
    hint = f"choose from {', '.join(choices)}." if listed else "check the name."
    hint = f"did you mean {' or '.join(map(repr, nearest))}?" if nearest else hint
    error = UnknownName(f"unknown {what} {name!r}: {hint if choices else 'there are none.'} {advice}".strip())
    error.what, error.misspelt = what, bool(nearest)
    return error


def returned[T](method: str, value: object, kind: Callable[..., T]) -> T:
    """What a component's method gave, if it is of the kind that its contract names."""
    if not isinstance(value, cast(type, kind)):
        raise InputError(f"{method}() returned {type(value).__name__}: return a benchmark.{kind.__name__}")
    return cast(T, value)


def wrote_to_input(error: Exception) -> bool:
    return "read-only" in str(error) or "WRITEABLE" in str(error)


def whole_number(name: str, given: object, least: int, most: int) -> int:
    if not isinstance(given, Integral) or not least <= int(given) <= most:
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {given!r}")
    return int(given)
