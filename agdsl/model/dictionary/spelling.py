"""How a dictionary's words are spelled, as rules for the new words that are like them.

A word of several symbols is of one of a few kinds, such as names, numerals and loans. Each kind has
its own first, middle and last symbols and its own lengths, found by expectation maximisation.
"""

import unicodedata
from collections import Counter
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.front.expanded import Alternative, Listed, Matching
from agdsl.corpus.ragged import sums_by
from agdsl.model.dictionary.entries import Dictionary

Reals = NDArray[np.float64]
Define = Callable[..., str]  # Adds a nonterminal, and returns its full name.

NUMERAL = Matching(r"\d.*")  # All symbols that start with a digit are spelled alike.
_KINDS, _STEPS = 8, 20
_LEAST_SHARE = 0.003  # Of the words, for a script to start a kind of its own.
_LEAST_WORDS = 50
_LEAST_COUNT = 0.3  # Of a symbol, in a place of a kind.
_FIRST, _MIDDLE, _LAST = range(3)


def spelling_rules(dictionary: Dictionary, define: Define) -> list[Alternative]:
    """The alternatives of a new word. Their weights add up to 1."""
    vocabulary, items = dictionary.vocabulary, dictionary.items
    is_numeral = np.array([symbol[:1].isdecimal() for symbol in vocabulary])
    symbols = np.where(is_numeral[items.symbols], 0, items.symbols)  # In the place of the gap.
    lengths = np.diff(items.offsets)
    # New words are most like the rare ones.
    weights = (dictionary.counts / dictionary.counts.min()) ** -0.5
    numeral = define("numeral", [Alternative(NUMERAL)]) if is_numeral.any() else ""
    texts = np.array(vocabulary, object)

    def drawn(name: str, counts: Reals) -> str:
        members = 1 + np.flatnonzero(counts[1:])
        listed = Listed(tuple(texts[members]), None, tuple(counts[members].round(4).tolist()))
        options = [Alternative(listed, counts[members].mean())] if len(members) else []
        return define(name, options + [Alternative((numeral,), counts[0])] * bool(counts[0]))

    single = lengths == 1
    alone = np.bincount(symbols[items.offsets[:-1][single]], weights[single], len(vocabulary))
    background = sums_by(symbols, np.repeat(weights, lengths), len(vocabulary))
    background /= background.sum()
    alone = alone + np.maximum(background, 1e-4) * (background > 0)
    rules = [Alternative((drawn("alone", alone),), alone.sum())]
    if not single.all():
        for kind, (places, sizes) in enumerate(_kinds(dictionary, symbols, weights, background)):
            first, middle, last = (
                drawn(f"{name}{kind}", counts)
                for name, counts in zip(("first", "middle", "last"), places, strict=True)
            )
            two, longer, more = sizes + 0.01
            name = f"rest{kind}"
            again = Alternative((middle, define(name, [])), more)
            rest = define(name, [Alternative((middle, last), longer), again])
            rules += [Alternative((first, last), two), Alternative((first, rest), longer)]
    total = sum(rule.weight for rule in rules)
    return [Alternative(rule.body, float(rule.weight / total)) for rule in rules]


def _kinds(
    dictionary: Dictionary, symbols: NDArray[np.int32], weights: Reals, background: Reals
) -> list[tuple[Reals, Reals]]:
    """For each kind, the counts of [place, symbol]; and those of the words of two symbols, of the
    longer ones, and of their symbols past the third."""
    from scipy.sparse import csr_array

    offsets, size = dictionary.items.offsets, len(background)
    places = np.full(len(symbols), _MIDDLE)
    places[offsets[:-1]], places[offsets[1:] - 1] = _FIRST, _LAST
    words = np.flatnonzero(np.diff(offsets) > 1)
    uses = csr_array(
        (np.ones(len(symbols)), places * size + symbols, offsets), (len(weights), 3 * size)
    )[words]
    lengths = np.diff(offsets)[words]
    shapes = np.column_stack([lengths == 2, lengths > 2, np.maximum(lengths - 3, 0)]).astype(float)
    shares = _first_guess(dictionary, words)
    for step in range(_STEPS + 1):
        shares *= weights[words, None]
        counts, sizes = (uses.T @ shares).T.reshape(-1, 3, size), shares.T @ shapes
        # Witten and Bell: the more symbols a place has shown, the likelier is another.
        counts += (1 + np.minimum(counts, 1).sum(2, keepdims=True)) * background
        if step == _STEPS:
            break
        two, longer, more = (sizes + 0.01).T
        stop = longer / (longer + more)
        logs = np.log(counts / counts.sum(2, keepdims=True) + 1e-300).reshape(len(sizes), -1)
        fits = uses @ logs.T + shapes @ np.log([two, longer * stop, 1 - stop])
        shares = np.exp(fits - fits.max(axis=1, keepdims=True))
        shares /= shares.sum(axis=1, keepdims=True)
    # Only the commonest kind keeps every symbol, so that the rules stay few.
    kept = counts >= np.minimum(_LEAST_COUNT, counts.max(axis=2, keepdims=True))
    kept[sizes[:, :2].sum(axis=1).argmax()] = True
    counts = np.where(kept & (background > 0), np.maximum(counts, 1e-4), 0)
    return list(zip(counts, sizes, strict=True))


def _first_guess(dictionary: Dictionary, words: NDArray[np.intp]) -> Reals:
    """[word, kind], by the script of its first symbol and its length."""
    scripts = np.unique(list(map(_script, dictionary.vocabulary)), return_inverse=True)[1]
    offsets, symbols = dictionary.items.offsets, dictionary.items.symbols
    keys = scripts[symbols[offsets[words]]]
    lengths = np.minimum(np.diff(offsets)[words], 4)
    keys = np.where(keys == np.bincount(keys).argmax(), -lengths, keys)
    least = max(_LEAST_WORDS, _LEAST_SHARE * len(words))
    common = Counter(keys.tolist()).most_common(_KINDS)
    kinds = [key for key, count in common if count >= least] or [0]
    guess = (keys[:, None] == np.array(kinds)) + 1e-3
    return guess / guess.sum(axis=1, keepdims=True)


def _script(symbol: str) -> str:
    if symbol[:1].isdecimal():
        return "digit"
    if symbol[:1].isnumeric():
        return "numeral"
    return unicodedata.name(symbol[:1] or " ", "?").split()[0]
