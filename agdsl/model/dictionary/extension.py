"""A grammar that starts from a dictionary.

The dictionary stands for text that was analysed before: N uses of T entries. An adaptor that has
seen those is an adaptor of concentration N + T whose base gives N to the entries and T to new
words. So that is how an output is rewritten, and the engine needs to know nothing of it. A string
that a large dictionary lacks is thereby rare, however often the text has it.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarize import binarize
from agdsl.compiler.back.binarized import NONE
from agdsl.compiler.back.indexed import index_grammar
from agdsl.compiler.front.expanded import (
    Alternative,
    ExpandedGrammar,
    Listed,
    Nonterminal,
)
from agdsl.engine.weighted.parser import WeightedParser
from agdsl.errors import DataError, OptionError
from agdsl.model.dictionary.counts import Sample, estimated_counts
from agdsl.model.dictionary.entries import Dictionary
from agdsl.model.dictionary.helpers import Helpers
from agdsl.model.dictionary.spelling import spelling_rules

_NEW = 0.3
_LEAST_EVIDENCE = 2000  # Fewer uses leave the concentration to the text.


class Extension(NamedTuple):
    grammar: ExpandedGrammar
    main: str  # The output that the counts speak of.
    evidence: dict[str, float]  # Per output: how many uses its new alternatives stand for.
    used: int  # How many entries some output derives.


def extended(grammar: ExpandedGrammar, dictionary: Dictionary, sample: Sample) -> Extension:
    """Each innermost output lists the entries that it derives. The one that derives most is the
    one that the counts speak of. If there are none, they are estimated from the `sample`."""
    derived = _derived_entries(grammar, dictionary)
    main = max(derived, key=lambda name: np.count_nonzero(derived[name]))
    if not dictionary.counted:
        dictionary = replace(dictionary, counts=estimated_counts(dictionary, sample, grammar.nonterminals[0].origin))
    helpers, rewritten, evidence = Helpers(grammar), [], {}
    for each in grammar.nonterminals:
        if each.name in derived:
            entries, define = dictionary.only(derived[each.name]), helpers.of(each)
            listed = Listed(entries.texts, None, tuple(entries.counts.round(2).tolist()))
            added = [Alternative((define("listed", [Alternative(listed)]),), 1.0)]
            if each.name == main:
                new = define("new", spelling_rules(entries, define))
                added = [replace(added[0], weight=float(entries.counts.sum()))]
                added.append(Alternative((new,), _NEW * len(entries)))
            evidence[each.name] = sum(alternative.weight for alternative in added)
            each = _with_alternatives(each, added, len(sample.vocabulary))
        rewritten.append(each)
    used = np.count_nonzero(np.any(list(derived.values()), axis=0))
    nonterminals = (*rewritten, *helpers.nonterminals)
    return Extension(replace(grammar, nonterminals=nonterminals), main, evidence, int(used))


def _with_alternatives(owner: Nonterminal, added: Sequence[Alternative], symbols: int) -> Nonterminal:
    uses, scale = sum(each.weight for each in added), 1 / owner.prior
    if owner.fixed:  # Its own rules can gain no weight, so they keep that of the new words.
        own = sum(each.weight for each in owner.alternatives)
        scale = own / added[-1].weight
    scaled = (replace(each, weight=each.weight * scale) for each in added)
    adaptor = owner.adaptor
    if adaptor and uses >= _LEAST_EVIDENCE and owner.family == owner.name:
        adaptor = replace(adaptor, concentration=replace(adaptor.concentration, value=uses))
    return replace(owner, alternatives=(*owner.alternatives, *scaled), adaptor=adaptor)


def _derived_entries(
    grammar: ExpandedGrammar, dictionary: Dictionary
) -> dict[str, NDArray[np.bool_]]:
    """For the innermost outputs that can have several symbols."""
    items = dictionary.items
    rules = binarize(grammar, dictionary.tokenizer, dictionary.vocabulary, items)
    symbols = index_grammar(rules).symbols
    innermost = (symbols["output"] != NONE) & (symbols["has_outputs"] == 0)
    if not innermost.any():
        raise OptionError("--dictionary needs a grammar with outputs; name some with --spans")
    derived = {}
    for symbol in np.flatnonzero(innermost & (symbols["longest"] > 1)).tolist():
        fitting = np.flatnonzero(np.diff(items.offsets) <= symbols["longest"][symbol])
        parser = WeightedParser(index_grammar(replace(rules, start=symbol)))
        fitting = np.delete(fitting, parser.underivable(items.select(fitting)))
        if len(fitting):
            derived[rules.symbol_names[symbol]] = np.bincount(fitting, minlength=len(items)) > 0
    if not derived:
        raise DataError(
            f"{dictionary.name}: no entry, such as {dictionary.texts[0][:40]!r}, can be a unit of"
            f" {grammar.name} that may have several symbols"
        )
    return derived
