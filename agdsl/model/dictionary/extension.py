"""A grammar that starts from a dictionary.

The dictionary stands for text that was analysed before: N uses of T entries. An adaptor that has
seen those is one of concentration N + dT, whose base gives N to the entries and dT to new
words. So that is how an output is rewritten, and the engine needs to know nothing of it. A string
that a large dictionary lacks is thereby rare, however often the text has it.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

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
from agdsl.errors import OptionError
from agdsl.model.dictionary.counts import Sample, usage_in, weighed
from agdsl.model.dictionary.entries import Dictionary
from agdsl.model.dictionary.helpers import Helpers, is_helper
from agdsl.model.dictionary.spelling import spelling_rules
from agdsl.options import Options, overriding

_NEW_USES = 0.3  # d, a discount.
# A dictionary binds the model if it stands for so many uses, and misses so few of the text's.
_LEAST_USES, _MOST_MISSED = 2000, 0.2
_HINT_USES, _HINT_NEW_USES = 100, 3.0  # One that does not is a weak prior, with room for new words.
_SHARED = 0.3  # Of its counts, the prior that each of several outputs has.
# Its rules make a sweep dearer, up to twice, and chains that it binds agree after a few sweeps.
_BOUND_SWEEPS, _LARGE_SWEEPS, _SMALL_SWEEPS, _LARGE = 0.25, 0.5, 0.8, 2000
_FEWEST_SWEEPS = 6


class Extension(NamedTuple):
    grammar: ExpandedGrammar
    weights: dict[str, dict[str, float]]  # Per output: the uses of each alternative that it gained.


class Derived(NamedTuple):
    """For the innermost outputs that can have several symbols."""

    entries: dict[str, NDArray[np.bool_]]  # Those that each derives. The one with most is first.
    longest: int


def extended(
    grammar: ExpandedGrammar,
    dictionary: Dictionary,
    derived: Mapping[str, NDArray[np.bool_]],
    sample: Sample,
) -> Extension:
    """Each output lists the entries that it has `derived`, and the first also spells new words as
    they are spelled. The `sample` shows what the dictionary is worth."""
    derived = {name: entries for name, entries in derived.items() if entries.any()}
    if not derived:
        return Extension(grammar, {})
    main = next(iter(derived))
    usage = usage_in(sample, dictionary, grammar.nonterminals[0].origin)
    dictionary = weighed(dictionary, usage)
    binds = usage.missed < _MOST_MISSED and dictionary.counts[derived[main]].sum() >= _LEAST_USES
    helpers, rewritten, weights = Helpers(grammar), [], {}
    for each in grammar.nonterminals:
        if each.name in derived:
            entries, define = dictionary.only(derived[each.name]), helpers.of(each)
            listed = Listed(entries.texts, None, tuple(entries.counts.round(3).clip(1e-3).tolist()))
            uses = float(entries.counts.sum())
            # Where several outputs list an entry, the text says which of them uses it.
            prior = _SHARED * uses / len(entries) if len(derived) > 1 else None
            added = {define("listed", [Alternative(listed)], prior): uses}
            if each.name == main:
                added[define("new", spelling_rules(entries, define))] = _NEW_USES * len(entries)
            weights[each.name] = added
            each = _with_alternatives(each, added, binds)
        rewritten.append(each)
    share = _LARGE_SWEEPS if len(dictionary) >= _LARGE else _SMALL_SWEEPS
    settings = _shortened(grammar, _BOUND_SWEEPS if binds else share)
    grammar = replace(grammar, nonterminals=(*rewritten, *helpers.nonterminals), settings=settings)
    return Extension(grammar, weights)


def _with_alternatives(owner: Nonterminal, added: dict[str, float], binds: bool) -> Nonterminal:
    weights, adaptor = np.array(list(added.values())), owner.adaptor
    if adaptor and (binds or adaptor.concentration.value) and owner.family == owner.name:
        value = (adaptor.concentration.value or 0) + float(weights.sum())
        concentration = replace(adaptor.concentration, value=value)
        adaptor = replace(adaptor, concentration=concentration)
    if not binds:
        weights[1:] *= _HINT_NEW_USES / _NEW_USES
        weights *= min(1, _HINT_USES / weights.sum())
    # Fixed rules can gain no weight, so they get as much as the new words.
    own = sum(each.weight for each in owner.alternatives)
    weights *= own / weights[-1] if owner.fixed else 1 / owner.prior
    more = (Alternative((name,), w) for name, w in zip(added, weights.tolist(), strict=True))
    return replace(owner, alternatives=(*owner.alternatives, *more), adaptor=adaptor)


def _shortened(grammar: ExpandedGrammar, share: float) -> dict[str, Any]:
    usual = {"sweeps": Options.sweeps, "budget": Options.budget, "min-sweeps": Options.min_sweeps}
    limits = overriding(usual, grammar.settings)
    for name in usual.keys() & limits.keys():
        limits[name] = max(min(_FEWEST_SWEEPS, limits[name]), int(share * limits[name]))
    return limits


def derived_entries(grammar: ExpandedGrammar, dictionary: Dictionary) -> Derived:
    items = dictionary.items
    rules = binarize(grammar, dictionary.tokenizer, dictionary.vocabulary, items)
    symbols = index_grammar(rules).symbols
    innermost = (symbols["output"] != NONE) & (symbols["has_outputs"] == 0)
    if not innermost.any():
        raise OptionError("--dictionary needs a grammar with outputs; name some with --spans")
    units = np.flatnonzero(innermost & (symbols["longest"] > 1)).tolist()
    if not units:
        raise OptionError(
            f"--dictionary would have no effect, since each output of {grammar.name} is one symbol"
        )
    derived = {}
    for symbol in units:
        fitting = np.flatnonzero(np.diff(items.offsets) <= symbols["longest"][symbol])
        parser = WeightedParser(index_grammar(replace(rules, start=symbol)))
        fitting = np.delete(fitting, parser.underivable(items.select(fitting)))
        derived[rules.symbol_names[symbol]] = np.bincount(fitting, minlength=len(items)) > 0
    ranked = sorted(derived, key=lambda name: -np.count_nonzero(derived[name]))
    return Derived({name: derived[name] for name in ranked}, int(symbols["longest"][units].max()))


def with_earlier_dictionary(grammar: ExpandedGrammar, earlier: ExpandedGrammar) -> ExpandedGrammar:
    """With what dictionaries added to the same grammar in an earlier run."""
    added = {each.name: each for each in earlier.nonterminals if is_helper(each)}
    before = {each.name: each for each in earlier.nonterminals}

    def carried(each: Nonterminal) -> Nonterminal:
        old = before.get(each.name, each)
        more = [a for a in old.alternatives if isinstance(a.body, tuple) and a.body[0] in added]
        if not more:
            return each
        return replace(each, alternatives=(*each.alternatives, *more), adaptor=old.adaptor)

    if any(map(is_helper, grammar.nonterminals)):
        return grammar
    return replace(grammar, nonterminals=(*map(carried, grammar.nonterminals), *added.values()))
