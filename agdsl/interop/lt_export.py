"""Writes a grammar in py-cfg's `.lt` format, for use with its flag -E."""

import re
from collections import Counter
from typing import NamedTuple

from agdsl.compiler.back.binarized import BinarizedGrammar
from agdsl.compiler.back.rule_text import RuleBodies, literal_symbols, written_rules
from agdsl.compiler.back.sets import error_at
from agdsl.compiler.front.expanded import Adaptor, ExpandedGrammar, Nonterminal
from agdsl.language.lt import ARROW, DEFAULT_DISCOUNT, NOT_ADAPTED
from agdsl.language.lt_translation import number_text

FIXED_TOTAL = 1e15  # Pseudo-counts that no corpus can move stand for fixed probabilities.
GAP_TEXT = "-GAP-"


class Export(NamedTuple):
    text: str
    losses: list[str]  # What the format cannot say.


def export_lt(grammar: ExpandedGrammar, binarized: BinarizedGrammar) -> Export:
    for each in grammar.nonterminals:
        _check_expressible(each)
    names = _names(grammar, binarized)
    owners = binarized.distribution_symbol[binarized.rule_distribution]
    rules = written_rules(binarized)
    from_start = owners[rules] == binarized.start
    if not from_start.any():
        start = grammar.nonterminals[binarized.start]
        raise error_at(start, "not-in-lt", "the start symbol has no rules", "give other --data")
    bodies, lines = RuleBodies(binarized), []
    for rule in [*rules[from_start].tolist(), *rules[~from_start].tolist()]:
        owner, weight = grammar.nonterminals[owners[rule]], float(binarized.rule_prior[rule])
        if owner.fixed:
            total = float(binarized.distribution_prior[binarized.rule_distribution[rule]])
            weight = weight / total * FIXED_TOTAL
        children = []
        for child in bodies.of(rule):
            symbols = [names[child]] if child >= 0 else literal_symbols(binarized, ~child)
            children += [symbol or GAP_TEXT for symbol in symbols]
        if spaced := [child for child in children if " " in child]:
            message = f"py-cfg has no way to write the symbol {spaced[0]!r}, which holds a space"
            raise error_at(owner, "not-in-lt", message, "replace the spaces in the data")
        numbers = " ".join(map(number_text, [weight, *_hyperparameters(owner.adaptor)]))
        lines.append(f"{numbers} {names[owners[rule]]} {ARROW} {' '.join(children)}\n")
    return Export("".join(lines), _losses(grammar))


def _check_expressible(owner: Nonterminal) -> None:
    if owner.per_document:
        message = f"py-cfg has no documents, so '{owner.name}' cannot be written"
        raise error_at(owner, "not-in-lt", message, "use an index and a marker symbol per document")
    concentration = owner.adaptor.concentration.value if owner.adaptor else None
    if concentration is not None and concentration <= 0:
        message = f"py-cfg needs the concentration of '{owner.name}' to be above 0"
        raise error_at(owner, "not-in-lt", message, "raise it, or let it be learned")


def _hyperparameters(adaptor: Adaptor | None) -> list[float]:
    if adaptor is None:
        return [NOT_ADAPTED]
    discount, concentration = adaptor.discount.value, adaptor.concentration.value
    if concentration is not None:
        return [DEFAULT_DISCOUNT if discount is None else discount, concentration]
    return [] if discount is None else [discount]


def _names(grammar: ExpandedGrammar, binarized: BinarizedGrammar) -> list[str]:
    """Names that py-cfg reads alike as parent and as child, and takes for no terminal."""
    taken, names = {*binarized.terminals, GAP_TEXT}, []
    for each in grammar.nonterminals:
        name = re.sub(r"[\s()'%\\]+|^(?=[-+.\d#/])", "_", each.name)
        while name in taken:
            name += "_"
        taken.add(name)
        names.append(name)
    return names


def _losses(grammar: ExpandedGrammar) -> list[str]:
    adaptors = [(each.family, each.adaptor) for each in grammar.nonterminals if each.adaptor]
    sizes, usual = Counter(family for family, _ in adaptors), Adaptor()
    families = {
        "py-cfg has no limit on length, so it is left out of": [
            each.family for each in grammar.nonterminals if each.limit
        ],
        "py-cfg takes the priors of hyperparameters from -e -f -g -h, and not from": [
            family
            for family, adaptor in adaptors
            if adaptor.discount.prior != usual.discount.prior
            or adaptor.concentration.prior != usual.concentration.prior
        ],
        f"a concentration can only follow a discount, so {DEFAULT_DISCOUNT} is written for": [
            family
            for family, adaptor in adaptors
            if adaptor.discount.value is None and adaptor.concentration.value is not None
        ],
        "py-cfg learns separate hyperparameters for each member of": [
            family
            for family, adaptor in adaptors
            if sizes[family] > 1 and None in (adaptor.discount.value, adaptor.concentration.value)
        ],
    }
    return [
        f"{loss} {', '.join(dict.fromkeys(named))}" for loss, named in families.items() if named
    ]
