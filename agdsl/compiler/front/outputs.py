"""Finds the nonterminals that `start`, `output` and `--spans` name."""

import re
from collections.abc import Iterable
from dataclasses import replace

from agdsl.compiler.front.expanded import ExpandedGrammar, Nonterminal
from agdsl.compiler.front.families import DOC, Definition
from agdsl.compiler.front.names import Scope, report
from agdsl.compiler.front.references import check_parts, free_indexes
from agdsl.compiler.front.repetition import Expansion
from agdsl.compiler.front.templates import Context, Instances, each_value
from agdsl.compiler.front.terms import Instance
from agdsl.errors import OptionError
from agdsl.language import syntax
from agdsl.language.source import Mistake, did_you_mean
from agdsl.options import span_names


def named_definitions(
    reference: syntax.Reference, scope: Scope, instances: Instances
) -> list[Definition]:
    """The definition that a declaration names, then its arguments'; none after a mistake."""
    uses: list[Definition] = []
    try:
        if not reference.arguments and not reference.subscripts:
            return [scope.find(reference.name, reference.place)]
        mistakes = list(
            check_parts((reference,), scope, instances.values, set(scope.indexes), uses)
        )
    except Mistake as mistake:
        mistakes = [mistake]
    for each in mistakes:
        report(each, instances.problems)
    return [] if mistakes else uses


def find_start(reference: syntax.Reference, scope: Scope, instances: Instances) -> Instance:
    definition = scope.find(reference.name, reference.place)
    head = definition.first
    if not reference.arguments and head.rule.head.arguments:
        message, hint = "the start cannot be a bare template", f"write start {reference.name}<...>"
        raise Mistake("wrong-arguments", message, reference.place, hint)
    if free_indexes((reference,), scope, set()) or (
        not reference.subscripts and set(head.slots) - {DOC}
    ):
        message = f"the start must be one nonterminal, and '{reference.name}' is a family"
        hint = f"put a rule above it, such as Root -> {head.rule.head.place.text}, and start there"
        raise Mistake("wrong-indexes", message, reference.place, hint)
    if reference is head.rule.head or not (reference.arguments or reference.subscripts):
        start = instances.instance(definition, next(head.members()), reference.place)
        if start:
            return start
    reference = replace(reference, subscripts=reference.subscripts or head.rule.head.subscripts)
    found = instances.term(reference, Context(scope, instances.values, {}))
    if not isinstance(found, Instance):
        raise Mistake("out-of-range", f"'{reference.name}' has no such member", reference.place)
    return found


def find_outputs(
    reference: syntax.Reference,
    scope: Scope,
    instances: Instances,
    expansion: Expansion,
    nonterminals: Iterable[Nonterminal],
) -> list[str]:
    """A bare name means every member and instance; so does an index, as in `Slot[1,s]`."""
    definition = scope.find(reference.name, reference.place)
    owners = (expansion.owners[each.name] for each in nonterminals if not each.hidden)
    found = [owner for owner in owners if owner.definition is definition]
    if not reference.arguments and not reference.subscripts:
        return [owner.name for owner in found]
    context = Context(scope, instances.values, {})
    contexts = each_value(free_indexes((reference,), scope, set()), context, reference.place)
    named = {instances.term(reference, each) for each in contexts}
    return [owner.name for owner in found if owner in named]


def default_outputs(nonterminals: Iterable[Nonterminal]) -> list[str]:
    adapted = [each for each in nonterminals if each.adaptor]
    return [each.name for each in adapted] if len({each.family for each in adapted}) == 1 else []


def with_outputs(grammar: ExpandedGrammar, names: str | Iterable[str]) -> ExpandedGrammar:
    """The grammar with other outputs: `Word`, `Topic[3]` or `Group<Word>`, or all in one string."""
    spellings: dict[str, list[str]] = {}
    for each in grammar.nonterminals:
        if not each.hidden:
            for spelling in {each.name, each.family, each.family.partition("<")[0]}:
                spellings.setdefault(spelling, []).append(each.name)
    spellings |= {label: [label] for label in grammar.labels or () if label in grammar.outputs}
    for spelling in list(spellings):  # A label from examples may have spaces, or commas.
        spellings.setdefault(spelling.replace(" ", ""), spellings[spelling])
    texts = [names] if isinstance(names, str) else names
    outputs: list[str] = []
    for name in (n for text in texts for n in ([text] if text in spellings else span_names(text))):
        if name not in spellings:
            stems = list(dict.fromkeys(re.split(r"[<\[]", each)[0] for each in sorted(spellings)))
            hint = did_you_mean(name, spellings) or f"it has {', '.join(stems[:30])}"
            raise OptionError(f"--spans: the grammar has no nonterminal '{name}'; {hint}")
        outputs += spellings[name]
    return replace(grammar, outputs=tuple(dict.fromkeys(outputs)))
