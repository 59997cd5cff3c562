"""Reads `input`, `tokens`, `start`, `output` and `set`, with the defaults that `(*)` brings."""

from dataclasses import dataclass, field, replace
from typing import Any

from agdsl.compiler.front.imports import Module
from agdsl.compiler.front.names import Scope
from agdsl.compiler.front.parameters import Values, unique
from agdsl.errors import OptionError
from agdsl.language import syntax
from agdsl.language.patterns import check_pattern
from agdsl.language.source import Mistake, ProblemLog, did_you_mean, one_of
from agdsl.options import OPTIONS, check_setting, overriding


@dataclass
class Declarations:
    input: str | None = None
    tokens: tuple[str, str | None] | None = None
    start: tuple[syntax.Reference, Scope] | None = None
    outputs: list[tuple[syntax.Reference, Scope]] = field(default_factory=list)
    settings: dict[str, int | float | str | bool] = field(default_factory=dict)
    # Of several `(*)` imports, one that is written as a whole grammar gives the start.
    start_rank: int = 0


def read_declarations(
    scopes: dict[Module, Scope], values: Values, problems: ProblemLog
) -> Declarations:
    """Those of the main file, which is the last."""
    read: dict[Module, Declarations] = {}
    for module, scope in scopes.items():
        found = read[module] = Declarations()
        for default in (read[imported] for imported in module.starred):
            found.input, found.tokens = default.input or found.input, default.tokens or found.tokens
            found.outputs = default.outputs or found.outputs
            found.settings = overriding(found.settings, default.settings)
            if default.start and default.start_rank >= found.start_rank:
                found.start, found.start_rank = default.start, default.start_rank
        imported_settings, found.settings = found.settings, {}
        _read_own(found, scope, values, problems)
        found.settings = overriding(imported_settings, found.settings)
    return found


def _read_own(found: Declarations, scope: Scope, values: Values, problems: ProblemLog) -> None:
    module = scope.module
    settings = [
        replace(each, name=replace(each.name, name=each.name.name.replace("_", "-")))
        for each in module.statements(syntax.Setting)
    ]
    statements: list[Any] = unique(settings, "option", problems)
    for kind in (syntax.Input, syntax.Tokens, syntax.Start):
        same: list[Any] = list(module.statements(kind))
        statements += same[:1]
        for extra in same[1:]:
            first, place = (
                getattr(each, "kind", None) or each.reference for each in (same[0], extra)
            )
            message = f"`{kind.__name__.lower()}` is given twice"
            hint = f"remove this one, or the one at {first.place}"
            problems.error("duplicate-definition", message, place.place, hint)
    plain = [each.first.rule.head for each in scope.own if not each.first.rule.head.arguments]
    if plain and not found.start and not module.is_standard:
        found.start = plain[0], scope
    outputs = [each for output in module.statements(syntax.Output) for each in output.references]
    if outputs:
        found.outputs = [(reference, scope) for reference in outputs]
        found.start_rank = max(found.start_rank, 1)
    for statement in statements:
        try:
            if isinstance(statement, syntax.Input):
                found.input = _choice("input", statement.kind, values)
            elif isinstance(statement, syntax.Tokens):
                kind_name = _choice("tokens", statement.kind, values)
                found.tokens = (
                    kind_name,
                    check_pattern(statement.pattern) if statement.pattern else None,
                )
            elif isinstance(statement, syntax.Start):
                found.start, found.start_rank = (statement.reference, scope), 2
            else:
                found.settings[statement.name.name] = _setting(statement, values)
        except Mistake as mistake:
            problems.report(mistake)


def _word_or_value(value: syntax.Value, values: Values) -> int | float | str:
    if isinstance(value, syntax.Word) and not values.find(value.name):
        return value.name
    return values.bound(value).value


def _choice(keyword: str, word: syntax.Word, values: Values) -> str:
    choices = OPTIONS[keyword].choices
    chosen = word.name if word.name in choices else str(_word_or_value(word, values))
    if chosen not in choices:
        message = f"`{keyword}` is {one_of(choices)}, not '{chosen}'"
        raise Mistake("unknown-option", message, word.place, did_you_mean(chosen, choices))
    return chosen


def _setting(setting: syntax.Setting, values: Values) -> int | float | str | bool:
    name, value = setting.name, setting.value
    try:
        return check_setting(name.name, _word_or_value(value, values) if value else True)
    except OptionError as error:
        message, _, hint = str(error).partition("; ")
        option = OPTIONS.get(name.name.replace("-", "_"))
        if option and option.settable:
            raise Mistake("out-of-range", message, (value or name).place, hint or None) from None
        if name.name in ("input", "tokens"):
            hint = f"write `{name.name} ...`, without `set` or '='"
        raise Mistake("unknown-option", message, name.place, hint or None) from None
