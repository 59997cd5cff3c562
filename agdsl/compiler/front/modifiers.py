"""Reads `adapt`, `prior`, `fixed` and `limit`."""

from dataclasses import dataclass, replace

from agdsl.compiler.front.expanded import Adaptor, Hyperparameter
from agdsl.compiler.front.parameters import Values
from agdsl.language import syntax
from agdsl.language.scanner import MODIFIERS
from agdsl.language.source import Mistake, did_you_mean, one_of

_PRIORS = {"discount": ("beta", ("a", "b")), "concentration": ("gamma", ("shape", "scale"))}
_FORMS = {
    "beta": "beta(2, 5)",
    "gamma": "gamma(shape=1, scale=100)",
    "prior": "prior(0.01)",
    "limit": "limit(20)",
}


@dataclass(frozen=True)
class Modifiers:
    fixed: bool = False
    prior: float = 1.0
    limit: int | None = None
    adaptor: Adaptor | None = None


def read_modifiers(
    calls: tuple[syntax.Call, ...], values: Values
) -> tuple[Modifiers, list[Mistake]]:
    modifiers = Modifiers()
    mistakes: list[Mistake] = []
    for position, call in enumerate(calls):
        try:
            if any(call.name == earlier.name for earlier in calls[:position]):
                raise Mistake("bad-modifier", f"'{call.name}' is given twice", call.place)
            modifiers = _apply(call, modifiers, values, mistakes)
        except Mistake as mistake:
            mistakes.append(mistake)
    return modifiers, mistakes


def _apply(
    call: syntax.Call, modifiers: Modifiers, values: Values, mistakes: list[Mistake]
) -> Modifiers:
    if call.name == "adapt":
        held: dict[str, Hyperparameter] = {}
        for argument in call.arguments:
            try:
                if argument.name in held:
                    message = f"'{argument.name}' is given twice"
                    raise Mistake("bad-modifier", message, argument.place)
                held[str(argument.name)] = _hyperparameter(argument, values)
            except Mistake as mistake:
                mistakes.append(mistake)
        return replace(modifiers, adaptor=Adaptor(**held))
    if call.name == "prior":
        return replace(modifiers, prior=values.positive(_arguments(call, ("",))[0], "a prior"))
    if call.name == "limit":
        return replace(modifiers, limit=values.whole(_arguments(call, ("",))[0], "a limit", 1))
    if call.name not in MODIFIERS:
        hint = did_you_mean(call.name, MODIFIERS) or f"the modifiers are {one_of(MODIFIERS, 'and')}"
        raise Mistake("bad-modifier", f"unknown modifier '{call.name}'", call.place, hint)
    if call.arguments:
        raise Mistake("wrong-arguments", f"'{call.name}' takes no arguments", call.place)
    return replace(modifiers, fixed=modifiers.fixed or call.name == "fixed")


def _hyperparameter(argument: syntax.Argument, values: Values) -> Hyperparameter:
    name, value = argument.name, argument.value
    if name not in _PRIORS:
        hint = did_you_mean(name or "", _PRIORS) or "write adapt(discount=0, concentration=100)"
        message = (
            f"'adapt' takes a discount and a concentration, by name; not {argument.place.text}"
        )
        raise Mistake("bad-modifier", message, argument.place, hint)
    family, names = _PRIORS[name]
    if isinstance(value, syntax.Call):
        if value.name != family:
            message = f"the prior of a {name} is a {family} distribution"
            raise Mistake("bad-modifier", message, value.place, f"write {name}~{_FORMS[family]}")
        first, second = (
            values.positive(each, f"the {what} of a {family} prior")
            for each, what in zip(_arguments(value, names), names, strict=True)
        )
        return Hyperparameter(None, (first, second))
    default: Hyperparameter = getattr(Adaptor(), name)
    if name == "concentration":
        return replace(default, value=values.positive(value, "a concentration"))
    discount = values.number(value, "a discount")
    if not 0 <= discount < 1:
        raise values.refusal(value, "a discount", "at least 0 and below 1")
    return replace(default, value=float(discount))


def _arguments(call: syntax.Call, names: tuple[str, ...]) -> list[syntax.Value]:
    """The values for these names, given in order or by name."""
    given = {
        each.name or name: each.value for each, name in zip(call.arguments, names, strict=False)
    }
    found = [value for name in names if isinstance(value := given.get(name), syntax.Value)]
    if not len(found) == len(names) == len(call.arguments):
        message = f"'{call.name}' has the wrong arguments"
        raise Mistake("wrong-arguments", message, call.place, f"write {_FORMS[call.name]}")
    return found
