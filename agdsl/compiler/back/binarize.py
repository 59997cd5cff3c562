"""An expanded grammar and a vocabulary to arrays of rules with at most two children."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import NONE, UNLIMITED, BinarizedGrammar
from agdsl.compiler.back.factoring import HELPERS, Factoring, LexicalEntry
from agdsl.compiler.back.literals import LiteralTable
from agdsl.compiler.back.sets import SetMembers, error_at
from agdsl.compiler.front.expanded import Adaptor, ExpandedGrammar
from agdsl.corpus.items import Items
from agdsl.corpus.symbols.tokens import Tokenizer
from agdsl.errors import DataError

MAX_RULES = 50_000_000
MAX_DOCUMENT_RULES = 250_000_000  # Documents times per-document rules: a chain counts each.


class Rules(NamedTuple):
    symbol: NDArray[np.int32]
    left: NDArray[np.int32]
    right: NDArray[np.int32]
    literal: NDArray[np.int32]
    distribution: NDArray[np.int32]
    prior: NDArray[np.float64]


def binarize(
    grammar: ExpandedGrammar,
    tokenizer: Tokenizer,
    vocabulary: Sequence[str],
    items: Items,
) -> BinarizedGrammar:
    """Compile for the training `items`, which are written in `vocabulary`.

    Only terminals, literals and lexical rules depend on the data.
    """
    factoring = Factoring(grammar, tokenizer)
    entries, symbols = factoring.lexical, factoring.symbols
    table = LiteralTable(vocabulary)
    sets = SetMembers(table, tokenizer, items)
    members = _members(entries, table, sets)
    distribution_prior = _distribution_priors(factoring, members)
    weights = [
        {} if isinstance(entry.members, tuple) else sets.weights(entry.members, entry.owner)
        for entry in entries
    ]

    sizes = np.array([len(codes) for codes in members], np.int64)
    literals, offsets, terminals = table.finish(np.concatenate([np.empty(0, np.int64), *members]))
    per_document = np.array([symbol.per_document for symbol in symbols], np.bool_)
    rules = _in_blocks(
        _branching_rules(factoring),
        _lexical_rules(entries, sizes, literals, _shares(members, weights)),
        per_document,
    )

    visible, output = np.zeros((2, len(symbols)), np.bool_)
    limit = np.full(len(symbols), UNLIMITED, np.int32)
    family = np.full(len(symbols), NONE, np.int32)
    families: dict[str, tuple[int, Adaptor]] = {}
    for number, each in enumerate(grammar.nonterminals):
        visible[number] = not each.hidden
        limit[number] = min(each.limit or UNLIMITED, UNLIMITED)
        if each.adaptor is not None:
            family[number] = families.setdefault(each.family, (len(families), each.adaptor))[0]
    output[[factoring.numbers[name] for name in grammar.outputs]] = True

    binarized = BinarizedGrammar(
        start=factoring.numbers[grammar.start],
        terminals=tuple(table.terminals),
        symbol_names=tuple(symbol.name for symbol in symbols),
        symbol_kind=np.array([symbol.kind for symbol in symbols], np.int32),
        symbol_visible=visible,
        symbol_output=output,
        symbol_per_document=per_document,
        symbol_limit=limit,
        symbol_base=np.array([symbol.base for symbol in symbols], np.int32),
        symbol_family=family,
        family_names=tuple(families),
        family_adaptors=tuple(adaptor for _, adaptor in families.values()),
        rule_symbol=rules.symbol,
        rule_left=rules.left,
        rule_right=rules.right,
        rule_literal=rules.literal,
        rule_distribution=rules.distribution,
        rule_prior=rules.prior,
        distribution_symbol=np.array(
            [NONE, *(factoring.numbers[each.name] for each in factoring.owners)], np.int32
        ),
        distribution_learned=np.array([False, *(not each.fixed for each in factoring.owners)]),
        distribution_prior=distribution_prior,
        literal_offsets=offsets,
        literal_terminals=terminals,
    )
    check_document_rules(binarized, int(items.documents.max(initial=-1)) + 1)
    return binarized


def check_document_rules(grammar: BinarizedGrammar, document_count: int) -> None:
    """Refuse a model whose per-document counts would not fit in memory."""
    symbols = grammar.rule_symbol[grammar.symbol_per_document[grammar.rule_symbol]]
    if document_count * len(symbols) > MAX_DOCUMENT_RULES:
        largest = grammar.symbol_names[np.bincount(symbols).argmax()].partition("@")[0]
        raise DataError(
            f"{document_count:,} documents with {len(symbols):,} rules each pass the limit of "
            f"{MAX_DOCUMENT_RULES:,} per-document rules; '{largest}' has the most\n"
            "  hint: join items into documents with --group, or move large sets into a "
            "nonterminal without [doc]"
        )


def _members(
    entries: Sequence[LexicalEntry], table: LiteralTable, sets: SetMembers
) -> list[NDArray[np.int64]]:
    members, total = [], 0
    for entry in entries:
        if isinstance(entry.members, tuple):
            members.append(np.array([table.code(entry.members)], np.int64))
        else:
            members.append(sets.of(entry.members, entry.owner))
        total += len(members[-1])
        if total > MAX_RULES:
            raise error_at(
                entry.owner,
                "too-large",
                f"on this data the grammar passes the limit of {MAX_RULES:,} rules "
                f"at '{entry.owner.name}'",
                "use fewer index values or smaller sets, or drop rare symbols with --min-count",
            )
    return members


def _distribution_priors(
    factoring: Factoring, members: Sequence[NDArray[np.int64]]
) -> NDArray[np.float64]:
    totals = [0.0] * (len(factoring.owners) + 1)
    one_member = totals.copy()
    for rule in factoring.branching:
        totals[rule.distribution] += rule.prior
    for entry, codes in zip(factoring.lexical, members, strict=True):
        totals[entry.distribution] += entry.prior * len(codes)
        one_member[entry.distribution] += entry.prior
    totals[HELPERS] = 1.0
    for distribution, owner in enumerate(factoring.owners, HELPERS + 1):
        # With only empty sets there is no denominator to keep, but an unseen symbol needs one.
        totals[distribution] = totals[distribution] or one_member[distribution] or 1.0
        scale = 1.0 if owner.fixed else owner.prior
        smallest = min((scale * each.weight for each in owner.alternatives), default=1.0)
        if not (smallest > 0 and np.isfinite(totals[distribution])):
            raise error_at(
                owner,
                "out-of-range",
                f"the weights of '{owner.name}' are too large or too small to compute with",
                "keep prior × weight between 1e-300 and 1e300",
            )
    return np.array(totals)


def _branching_rules(factoring: Factoring) -> Rules:
    rules = sorted(factoring.branching, key=lambda rule: rule.symbol)
    columns = np.array([rule[:4] for rule in rules], np.int32).reshape(-1, 4)
    symbol, left, right, distribution = columns.T
    prior = np.array([rule.prior for rule in rules], np.float64)
    return Rules(symbol, left, right, np.full_like(symbol, NONE), distribution, prior)


def _shares(
    members: Sequence[NDArray[np.int64]], weights: Sequence[dict[int, float]]
) -> NDArray[np.float64] | None:
    """What each member's prior is multiplied by, if any set has counts."""
    if not any(weights):
        return None
    return np.concatenate(
        [
            [given.get(code, 1.0) for code in codes.tolist()] if given else np.ones(len(codes))
            for codes, given in zip(members, weights, strict=True)
        ]
    )


def _lexical_rules(
    entries: Sequence[LexicalEntry],
    sizes: NDArray[np.int64],
    literals: NDArray[np.int64],
    shares: NDArray[np.float64] | None,
) -> Rules:
    """Sorted by (literal, symbol), with the priors of identical rules added."""
    symbol = np.array([entry.symbol for entry in entries], np.int32)
    distribution = np.array([entry.distribution for entry in entries], np.int32)
    prior = np.array([entry.prior for entry in entries], np.float64)
    source = np.repeat(np.arange(len(entries), dtype=np.int32), sizes)
    keys = literals << 32 | symbol[source]
    order = np.argsort(keys, kind="stable")
    keys, source = keys[order], source[order]
    first = np.flatnonzero(np.diff(keys, prepend=-1))
    priors = np.add.reduceat(prior[source] * (1 if shares is None else shares[order]), first)
    source = source[first]
    no_child = np.full(len(first), NONE, np.int32)
    literal = (keys[first] >> 32).astype(np.int32)
    return Rules(symbol[source], no_child, no_child, literal, distribution[source], priors)


def _in_blocks(branching: Rules, lexical: Rules, per_document: NDArray[np.bool_]) -> Rules:
    blocks = [
        (rules, per_document[rules.symbol] == wanted)
        for wanted in (False, True)
        for rules in (branching, lexical)
    ]
    return Rules._make(
        np.concatenate([rules[column][chosen] for rules, chosen in blocks])
        for column in range(len(Rules._fields))
    )
