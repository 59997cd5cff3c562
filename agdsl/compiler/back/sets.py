"""What each set of a grammar holds on some data."""

import time
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from agdsl.compiler.back.literals import LiteralTable, count_occurring, distinct_runs, packed_rows
from agdsl.compiler.front.expanded import (
    AnySymbol,
    Difference,
    ExpandedGrammar,
    Gap,
    Listed,
    Matching,
    Nonterminal,
    Spellings,
    Substrings,
    SymbolsOf,
    SymbolTest,
    TerminalSet,
    Union,
)
from agdsl.corpus.items import GAP, Items
from agdsl.corpus.symbols.tokens import Tokenizer, plain_spelling, unaccented
from agdsl.errors import DataError, Diagnostic, GrammarError

MATCHING_SECONDS = 2.0  # For one pattern over the vocabulary, plus an allowance for each symbol.
MATCHING_SECONDS_PER_SYMBOL = 2e-5
MAX_SUBSTRING_SYMBOLS = 100_000_000  # The summed lengths of one `substrings` set.


class Coverage(NamedTuple):
    found: int
    total: int


def error_at(owner: Nonterminal, code: str, message: str, hint: str) -> GrammarError:
    return GrammarError([Diagnostic(code, message, owner.origin, hint)])


class SetMembers:
    """Evaluates sets to sorted codes of a LiteralTable, each distinct set once."""

    def __init__(self, table: LiteralTable, tokenizer: Tokenizer, items: Items) -> None:
        self._table, self._tokenizer, self._items = table, tokenizer, items
        self._open_symbols = list(table.terminals)[GAP + 1 :]
        self._cache: dict[TerminalSet | int, NDArray[np.int64]] = {}
        self._weights: dict[int, dict[int, float]] = {}

    def of(self, described: TerminalSet, owner: Nonterminal) -> NDArray[np.int64]:
        # Hashing a set that is built from shared parts would take exponential time.
        key = id(described) if isinstance(described, Union | Difference) else described
        if (codes := self._cache.get(key)) is None:
            parts = [np.empty(0, np.int64), *self._parts(described, owner)]
            codes = self._cache[key] = np.unique(np.concatenate(parts))
        return codes

    def weights(self, described: TerminalSet, owner: Nonterminal) -> dict[int, float]:
        """By code, with a mean of 1, if the set comes from a list with counts; otherwise empty."""
        if id(described) not in self._weights:
            found: dict[int, float] = {}
            match described:
                case Listed(texts, _, counts) if counts:
                    found = self._counted(texts, counts)
                case Difference(kept, _):
                    found = self.weights(kept, owner)
                case Union(members):
                    found = {k: w for each in members for k, w in self.weights(each, owner).items()}
            codes = self.of(described, owner).tolist() if found else []
            mean = sum(found.get(code, 1) for code in codes) / max(len(codes), 1)
            self._weights[id(described)] = {code: found.get(code, 1) / mean for code in codes}
        return self._weights[id(described)]

    def _counted(self, texts: Sequence[str], counts: Sequence[float]) -> dict[int, float]:
        literals = list(map(self._tokenizer.cut_literal, texts))
        lengths = np.fromiter(map(len, literals), np.int64, len(literals))
        order = np.argsort(lengths, kind="stable")[np.count_nonzero(lengths == 0) :]
        parts = map(self._table.codes, self._table.rows_by_length(literals))
        codes, places = np.unique(np.concatenate([order[:0], *parts]), return_inverse=True)
        sums = np.bincount(places, np.array(counts)[order])
        return dict(zip(codes.tolist(), sums.tolist(), strict=True))

    def _parts(self, described: TerminalSet, owner: Nonterminal) -> Iterator[NDArray[np.int64]]:
        match described:
            case Gap():
                yield np.array([GAP], np.int64)
            case AnySymbol():
                yield self._open_terminals()
            case Matching() | Spellings():
                yield self._open_terminals()[passes(described, self._open_symbols, owner)]
            case SymbolsOf() | Listed():
                literals = written_members(described, self._tokenizer)
                yield from map(self._table.codes, self._table.rows_by_length(literals))
            case Substrings():
                yield from map(self._table.codes, self._substrings(described, owner))
            case Union(members):
                yield from (self.of(member, owner) for member in members)
            case Difference(kept, removed):
                yield np.setdiff1d(self.of(kept, owner), self.of(removed, owner), True)

    def _open_terminals(self) -> NDArray[np.int64]:
        return np.array([self._table.terminals[symbol] for symbol in self._open_symbols], np.int64)

    def _substrings(self, described: Substrings, owner: Nonterminal) -> list[NDArray[np.int32]]:
        matrices, size = [], 0
        for rows in distinct_runs(self._items, described.shortest, described.longest):
            matrices.append(rows)
            size += rows.size
            if size > MAX_SUBSTRING_SYMBOLS:
                raise error_at(
                    owner,
                    "too-large",
                    f"the substrings of this data pass the limit of {MAX_SUBSTRING_SYMBOLS:,} "
                    f"symbols in all at length {rows.shape[1]}",
                    "lower the longest length",
                )
        return matrices


def written_members(described: SymbolsOf | Listed, tokenizer: Tokenizer) -> Iterable[Sequence[str]]:
    if isinstance(described, SymbolsOf):
        return [(symbol,) for symbol in tokenizer.cut(described.text)]
    return map(tokenizer.cut_literal, described.texts)


def passes(test: SymbolTest, symbols: Sequence[str], owner: Nonterminal) -> NDArray[np.bool_]:
    if isinstance(test, Matching):
        return matches(test.pattern, symbols, owner)
    words = _as_set(test.words)
    plain = map(plain_spelling, symbols)
    return np.array([each in words or unaccented(each) in words for each in plain], np.bool_)


@lru_cache(maxsize=64)
def _as_set(words: tuple[str, ...]) -> frozenset[str]:
    return frozenset(words)


def matches(pattern: str, symbols: Sequence[str], owner: Nonterminal) -> NDArray[np.bool_]:
    """Which symbols the pattern matches whole."""
    allowed = MATCHING_SECONDS + MATCHING_SECONDS_PER_SYMBOL * len(symbols)
    deadline, remaining, next_look = time.process_time() + allowed, allowed, 0.0
    matched = np.zeros(len(symbols), np.bool_)
    try:
        fullmatch = regex.compile(unicodedata.normalize("NFC", pattern)).fullmatch
        for number, symbol in enumerate(symbols):
            if time.monotonic() > next_look:  # The CPU clock costs more to read than most matches.
                remaining = max(deadline - time.process_time(), 1e-9)
                next_look = time.monotonic() + 0.01
            matched[number] = fullmatch(symbol, timeout=remaining) is not None
    except regex.error as error:
        message = f"/{pattern}/ is not a regular expression: {error}"
        raise error_at(owner, "bad-pattern", message, "correct the pattern") from None
    except (TimeoutError, MemoryError):
        raise error_at(
            owner,
            "slow-pattern",
            f"/{pattern}/ passed the limit of {allowed:.0f} seconds on the symbol {symbol[:40]!r}",
            "avoid a repetition inside a repetition, as in (a+)+",
        ) from None
    return matched


def simple_sets(grammar: ExpandedGrammar) -> dict[TerminalSet, Nonterminal]:
    """Each set that is not built from others, with the first nonterminal that uses it."""
    owners: dict[TerminalSet, Nonterminal] = {}
    visited = set()
    for owner in grammar.nonterminals:
        pending = [each.body for each in owner.alternatives if not isinstance(each.body, tuple)]
        while pending:
            described = pending.pop()
            if id(described) in visited:
                continue
            visited.add(id(described))
            match described:
                case Union(members):
                    pending += members
                case Difference(kept, removed):
                    pending += [kept, removed]
                case _:
                    owners.setdefault(described, owner)
    return owners


def given_set_coverage(
    grammar: ExpandedGrammar, tokenizer: Tokenizer, vocabulary: Sequence[str], items: Items
) -> dict[str, Coverage]:
    """How many members of each set given with `-p` occur in the data. None is an error."""
    coverage = {}
    for described in simple_sets(grammar):
        if not isinstance(described, SymbolsOf | Listed) or described.parameter is None:
            continue
        name = described.parameter
        if name in grammar.parameters and grammar.parameters[name].value == "":
            continue  # The way to ask for the empty set.
        rows = LiteralTable(vocabulary).rows_by_length(written_members(described, tokenizer))
        matrices = [each[np.unique(packed_rows(each), return_index=True)[1]] for each in rows]
        found, total = coverage[name] = Coverage(
            count_occurring(matrices, items), sum(map(len, matrices))
        )
        if not found:
            sample = " ".join(vocabulary[GAP + 1 : GAP + 13])
            raise DataError(
                f"-p {name}: none of its {total:,} members occurs in the data, whose symbols "
                f"include: {sample}\n  hint: check the spelling, the case and --tokens"
            )
    return coverage
