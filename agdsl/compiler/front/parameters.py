"""The one namespace of parameters, and the values that words and constants stand for."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import Any

from agdsl.compiler.front.expanded import Parameter
from agdsl.compiler.front.imports import Module
from agdsl.language import limits, syntax
from agdsl.language.scanner import FUNCTIONS
from agdsl.language.source import Mistake, Place, ProblemLog, did_you_mean, one_of


@dataclass(frozen=True)
class Bound:
    """A number or string, and where it came from."""

    value: int | float | str
    place: Place = field(compare=False)
    given_as: str | None = None  # The parameter, if `-p` gave the value.


class Values:
    """Evaluates numbers and strings, given the parameters and a member's own indexes."""

    def __init__(self, parameters: Mapping[str, Bound], local: Mapping[str, Bound]) -> None:
        self.parameters, self.local = parameters, local

    def within(self, local: Mapping[str, Bound]) -> "Values":
        return Values(self.parameters, {**self.local, **local})

    def find(self, name: str) -> Bound | None:
        return self.local.get(name) or self.parameters.get(name)

    def bound(self, value: syntax.Value) -> Bound:
        if isinstance(value, syntax.Constant):
            return Bound(value.value, value.place)
        found = self.find(value.name)
        if found:
            return found
        hint = did_you_mean(value.name, [*self.local, *self.parameters, *FUNCTIONS])
        hint = hint or f"declare it: param {value.name} = ..."
        raise Mistake(
            "unknown-parameter", f"no parameter is named '{value.name}'", value.place, hint
        )

    def string(self, value: syntax.Value, what: str) -> Bound:
        bound = self.bound(value)
        if not isinstance(bound.value, str):
            raise self.refusal(value, what, "a string", "wrong-type")
        return bound

    def number(self, value: syntax.Value, what: str) -> float:
        number = self.bound(value).value
        if isinstance(number, str):
            raise self.refusal(value, what, "a number", "wrong-type")
        return number

    def positive(self, value: syntax.Value, what: str) -> float:
        number = self.number(value, what)
        if number <= 0:
            raise self.refusal(value, what, "above 0")
        if not limits.SMALLEST <= number <= limits.LARGEST:
            raise self.refusal(value, what, f"from {limits.SMALLEST:g} to {limits.LARGEST:g}")
        return float(number)

    def whole(
        self, value: syntax.Value, what: str, least: int, most: int = limits.WHOLE_NUMBER
    ) -> int:
        number = self.number(value, what)
        if number > most:
            raise self.refusal(value, what, f"within the limit of {most:,}", "too-large")
        if number != int(number) or number < least:
            wanted = "" if least == -most else f" of at least {least}"
            raise self.refusal(value, what, f"a whole number{wanted}")
        return int(number)

    def refusal(
        self, value: syntax.Value, what: str, wanted: str, code: str = "out-of-range"
    ) -> Mistake:
        bound, hint = self.bound(value), None
        if bound.given_as:
            hint = f"the value comes from -p {bound.given_as}"
        elif isinstance(value, syntax.Word):
            hint = f"'{value.name}' gets its value at {bound.place}"
        return Mistake(code, f"{what} must be {wanted}, not {bound.value!r}", value.place, hint)


def bind_parameters(
    modules: list[Module], given: Mapping[str, Any], problems: ProblemLog
) -> tuple[Values, dict[str, Parameter]]:
    """An importer's default wins over that of a file it imports, and `-p` over both."""
    declared: dict[str, tuple[syntax.Param, Module]] = {}
    bound: dict[str, Bound] = {}
    helps: dict[str, str] = {}
    for module in reversed(modules):
        for param in unique(list(module.statements(syntax.Param)), "parameter", problems):
            name, default = param.name.name, param.default
            if isinstance(default, syntax.Word):
                hint = f'a default is a number or a string: "{default.name}"'
                problems.error("wrong-type", f"'{default.name}' has no quotes", default.place, hint)
                default = syntax.Constant(default.name, default.place)
            winner, owner = declared.setdefault(name, (param, module))
            bound.setdefault(name, Bound(default.value, default.place))
            helps[name] = helps.get(name) or param.help
            rivals = module is not owner and module not in owner.below
            if rivals and default.value not in ("", bound[name].value) and name not in given:
                message = f"'{name}' has another default at {winner.name.place}, which wins"
                hint = f"choose one with `param {name} = ...` in the main grammar"
                problems.warn("parameter-conflict", message, param.name.place, hint)
    for name, value in given.items():
        try:
            if name not in bound:
                raise _unknown(name, declared, modules[-1])
            bound[name] = replace(
                bound[name], value=_typed(value, bound[name], name), given_as=name
            )
        except Mistake as mistake:
            problems.report(mistake)
    parameters = {
        name: Parameter(value.value, helps[name], name in given) for name, value in bound.items()
    }
    return Values(bound, {}), parameters


def unique(statements: list[Any], kind: str, problems: ProblemLog) -> list[Any]:
    """The first of one file's statements about each name."""
    first: dict[str, Any] = {}
    for statement in statements:
        name = statement.name
        if first.setdefault(name.name, statement) is not statement:
            message = f"the {kind} '{name.name}' is given twice"
            hint = f"remove this one, or the one at {first[name.name].name.place}"
            problems.error("duplicate-definition", message, name.place, hint)
    return list(first.values())


def _typed(value: Any, default: Bound, name: str) -> int | float | str:
    if isinstance(default.value, str):
        if isinstance(value, str | os.PathLike | Real):
            return str(value)
    elif isinstance(value, str | Real) and not isinstance(value, bool):
        try:
            number = float(value)
        except (ValueError, OverflowError):
            number = math.nan
        if math.isfinite(number):
            exact = isinstance(value, Integral) or str(value).isdecimal()
            return int(str(value).lstrip("0") or 0) if exact else number
    wanted = "a string" if isinstance(default.value, str) else "a number"
    message = f"the parameter '{name}' takes {wanted}, but was given {value!r}"
    raise Mistake("wrong-type", message, default.place)


def _unknown(name: str, declared: Mapping[str, Any], main: Module) -> Mistake:
    known = f"it has {one_of(declared, 'and')}" if declared else "it has no `param` at all"
    source = main.file.source
    own = [param.name.place for param in main.statements(syntax.Param)]
    place = own[0] if own else Place(source, 0, len(source.lines[0]))
    message = f"-p {name}: this grammar has no parameter '{name}'"
    return Mistake("unknown-parameter", message, place, did_you_mean(str(name), declared) or known)
