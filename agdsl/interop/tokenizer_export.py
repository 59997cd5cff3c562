"""A model as a stock Unigram `tokenizer.json`, which Hugging Face's `tokenizers` reads."""

import json
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from agdsl.corpus.sources.rows import Source
from agdsl.errors import DataError, ModelError, OptionError
from agdsl.interop.subword_choice import choose_pieces, fit_of
from agdsl.interop.subword_lattice import Lattice
from agdsl.interop.subword_sample import STRETCH, counted_forms, cut_words
from agdsl.model.model import Model

MOST_PIECES = 1_000_000
_UNKNOWN = "<unk>"  # The format needs it, though bytes leave it nothing to stand for.
_BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
_RESERVED = 1 + len(_BYTES)
_GUARD = "\uffff"  # A noncharacter, which Unicode sets aside for a program's own use.

Vocabulary = list[tuple[str, float]]  # Each id's piece and score.


class Exported(NamedTuple):
    text: str
    summary: str


def export_tokenizer(
    model: Model,
    size: Any,
    morph_weight: float,
    special_tokens: Sequence[str],
    data: Source | None,
    given: Mapping[str, Any],
) -> Exported:
    _check_request(model, size, morph_weight, special_tokens)
    special_tokens = list(dict.fromkeys(special_tokens))
    seen = {" ", *"".join(model.learned.weighted.vocabulary)}
    _check_room(size, special_tokens, seen)
    words = cut_words(model, counted_forms(model, size, data, given))
    if not words:
        raise DataError("--data has no words to fit a tokenizer to")
    alphabet = sorted(seen.union(*(word.text for word in words)))
    _check_room(size, special_tokens, alphabet)
    lattice = Lattice(words, alphabet, size - _RESERVED)
    if (most := lattice.size + _RESERVED) < size:
        raise OptionError(
            f"--vocab-size can be {most:,} at most, since the words have no more pieces;"
            " for more, give a larger text with --data"
        )
    # The special tokens play no part in the choice, so that one more of them moves no id.
    choice = choose_pieces(lattice, len(alphabet), size - _RESERVED, morph_weight)
    names, scores = lattice.spell(choice.pieces), choice.scores[choice.pieces].round(5).tolist()
    pieces = _with_special_tokens(list(zip(names, scores, strict=True)), special_tokens)
    stays = [name == new_name for name, (new_name, _) in zip(names, pieces, strict=True)]
    fit = fit_of(lattice, choice._replace(pieces=choice.pieces[stays]))

    vocabulary = [(_UNKNOWN, 0.0), *pieces, *((byte, 0.0) for byte in _BYTES)]
    spaced = model.learned.reading.distinct
    units = sum(share * (len(w.cuts) + 1) for share, w in zip(lattice.shares, words, strict=True))
    return Exported(
        json.dumps(_tokenizer(vocabulary, special_tokens, spaced), ensure_ascii=False) + "\n",
        f"{size:,} pieces: {fit.tokens / (1 if spaced else units):.3f} tokens per word;"
        f" agreement with the model's cuts {fit.agreement:.3f} (BPR)",
    )


def _check_request(model: Model, size: Any, morph_weight: Any, specials: Sequence[str]) -> None:
    tokens, name = model.learned.reading.tokens, model.grammar.name
    if model.learned.reading.tokenizer.spaced or not model.grammar.outputs:
        cause = f"its symbols are whole {tokens}" if model.grammar.outputs else "it has no `output`"
        raise ModelError(
            f"a model of {name} has no pieces for a tokenizer, since {cause};"
            " train one with morphology/affixes or wordseg/text"
        )
    if isinstance(size, bool) or not isinstance(size, int) or not 0 < size <= MOST_PIECES:
        needed = f"--to tokenizer needs --vocab-size, a whole number up to {MOST_PIECES:,}"
        raise OptionError(needed if size is None else f"{needed}, not {size!r}")
    if not isinstance(morph_weight, int | float) or not 0 <= morph_weight <= 1000:
        raise OptionError(f"--morph-weight must be a number from 0 to 1000, not {morph_weight!r}")
    for token in specials:
        if not isinstance(token, str) or token.split() != [token] or token in _BYTES:
            raise OptionError(
                f"{token!r} cannot be a special token: it is empty, holds a space or names a byte"
            )


def _check_room(size: int, special_tokens: Sequence[str], alphabet: Collection[str]) -> None:
    reserved = len({_UNKNOWN, *_BYTES, *special_tokens}.difference(alphabet))
    if size < reserved + len(alphabet):
        raise OptionError(
            f"--vocab-size must be at least {reserved + len(alphabet):,}: the alphabet has"
            f" {len(alphabet):,} characters, and bytes and special tokens take {reserved}"
        )


def _with_special_tokens(pieces: Vocabulary, special_tokens: Sequence[str]) -> Vocabulary:
    """In turn, each token that is no piece yet takes the place of the first ordinary piece."""
    pieces, names, placed = list(pieces), {_UNKNOWN, *dict(pieces)}, set[str]()
    place = 0
    for token in special_tokens:
        if token not in names:
            while pieces[place][0] in placed:
                place += 1
            names.remove(pieces[place][0])
            pieces[place] = token, 0.0
        placed.add(token)
    return pieces


def _tokenizer(
    vocabulary: Vocabulary, special_tokens: Sequence[str], spaced: bool
) -> dict[str, Any]:
    unchanged = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [
            {"id": number, "content": token, **unchanged, "special": True}
            for number, (token, _) in enumerate(vocabulary)
            if token in special_tokens
        ],
        **_stages(spaced),
        "post_processor": None,
        "model": {"type": "Unigram", "unk_id": 0, "vocab": vocabulary, "byte_fallback": True},
    }


def _stages(spaced: bool) -> dict[str, Any]:
    """A plain space marks the start of a word, so that no character is taken from the text.

    If words are `spaced`, one is put before the text, and nowhere else: no decoder could find it
    after a token that the user adds later. Only Metaspace can tell the start of the text from the
    end of such a token, but it skips a text that starts with a space. So that text gets a guard in
    front, until Metaspace has passed.
    """
    stretches, joining = _split(STRETCH, "Isolated"), [{"type": "ByteFallback"}, {"type": "Fuse"}]
    if not spaced:
        decoder = {"type": "Sequence", "decoders": joining}
        return {"normalizer": None, "pre_tokenizer": stretches, "decoder": decoder}
    pre_tokenizers = [
        {"type": "Metaspace", "replacement": " ", "prepend_scheme": "first", "split": False},
        _split(rf"\A{_GUARD}|(?<=\A ){_GUARD}", "Removed"),
        stretches,
    ]
    decoders = [
        _replace(rf"\A{_GUARD}(?= )", ""),  # An added token is normalised as a text is.
        *joining,
        {"type": "Strip", "content": " ", "start": 1, "stop": 0},
    ]
    return {
        "normalizer": _replace(rf"\A(?=[ {_GUARD}])", _GUARD),
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": pre_tokenizers},
        "decoder": {"type": "Sequence", "decoders": decoders},
    }


def _split(pattern: str, behavior: str) -> dict[str, Any]:
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": behavior, "invert": False}


def _replace(pattern: str, content: str) -> dict[str, Any]:
    return {"type": "Replace", "pattern": {"Regex": pattern}, "content": content}
