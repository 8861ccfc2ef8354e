"""Mistakes in keyword options, reported by the option's name."""

import difflib
import inspect
import numbers
import reprlib
from collections.abc import Callable, Collection, Coroutine, Iterable, Mapping
from functools import wraps
from typing import Any, ParamSpec, TypeVar, get_args

from ._errors import FramestepError, OptionError

P = ParamSpec("P")
T = TypeVar("T")

# What Python and protobuf raise for a value of the wrong type or out of range.
MISTAKES = (TypeError, ValueError, AttributeError, OverflowError)
PLAIN_TYPES: dict[object, tuple[type, str]] = {
    int: (numbers.Integral, "a whole number, 0 or more"),
    float: (numbers.Real, "a number, 0 or more"),
    str: (str, "text"),
}


def plain_type(hint: object) -> tuple[type, str] | None:
    """What a number or a text, which may be optional, must be, and that in words."""
    kinds = [kind for kind in get_args(hint) if kind is not type(None)]
    return PLAIN_TYPES.get(kinds[0] if len(kinds) == 1 and type(None) in get_args(hint) else hint)


def bad_value(name: str, value: object, hint: object) -> OptionError:
    wanted = f"; it takes {plain[1]}" if (plain := plain_type(hint)) else ""
    return OptionError(f"option {name} cannot be {reprlib.repr(value)}{wanted}")


def refuse_misfits(given: Mapping[str, Any], hints: Mapping[str, object]) -> None:
    """Checks the names, and the values that should be plain numbers or text."""
    refuse_unknown(given, hints)
    for name, value in given.items():
        plain = None if value is None else plain_type(hints[name])
        is_negative = isinstance(value, int | float) and value < 0
        if plain and (is_negative or not isinstance(value, plain[0])):
            raise bad_value(name, value, hints[name]) from None


def refuse_unknown(names: Iterable[object], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            near = difflib.get_close_matches(str(name), known, 1)
            advice = f"did you mean {near[0]}?" if near else f"use {', '.join(sorted(known))}"
            raise OptionError(f"unknown option {name!r}; {advice}") from None


def names_mistakes(
    method: Callable[P, Coroutine[Any, Any, T]],
) -> Callable[P, Coroutine[Any, Any, T]]:
    """For a method that lists its arguments. They are checked only after it has failed."""

    @wraps(method)
    async def checked(*args: P.args, **given: P.kwargs) -> T:
        try:
            return await method(*args, **given)
        except MISTAKES as error:
            if is_unexplained(error):
                parameters = list(inspect.signature(method).parameters.values())[1:]
                hints = {parameter.name: parameter.annotation for parameter in parameters}
                refuse_misfits(dict(zip(hints, args[1:], strict=False)) | given, hints)
            raise

    return checked


def takes(options: type) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """For a function that builds something from the keys of the TypedDict `options`.

    Nothing is checked until it fails. It is then given each option alone, to find the one to blame,
    so it must be safe to call again.
    """
    hints = options.__annotations__

    def decorate(build: Callable[P, T]) -> Callable[P, T]:
        @wraps(build)
        def checked(*args: P.args, **given: P.kwargs) -> T:
            try:
                return build(*args, **given)
            except MISTAKES as error:
                if is_unexplained(error):
                    refuse_unknown(given, hints)
                    if name := culprit(build, args, given):
                        raise bad_value(name, given[name], hints[name]) from error
                raise

        return checked

    return decorate


def is_unexplained(error: Exception) -> bool:
    # An inner function's `OptionError` knows only some of the options.
    return isinstance(error, OptionError) or not isinstance(error, FramestepError)


def culprit(build: Callable[..., object], args: tuple[Any, ...], given: dict[str, Any]) -> str:
    """Empty when no one option is to blame."""

    def fails(**options: object) -> bool:
        try:
            build(*args, **options)
        except MISTAKES as error:
            return is_unexplained(error)
        return False

    if fails():
        return ""
    return next((name for name, value in given.items() if fails(**{name: value})), "")
