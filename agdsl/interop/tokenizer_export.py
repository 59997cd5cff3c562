"""A model as a stock Unigram `tokenizer.json`, which Hugging Face's `tokenizers` reads."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import regex

from agdsl.corpus.sources import Source
from agdsl.errors import DataError, ModelError, OptionError
from agdsl.interop.subword_choice import Choice, choose_pieces
from agdsl.interop.subword_lattice import Lattice
from agdsl.interop.subword_sample import counted_forms, cut_words
from agdsl.model.model import Model

MOST_PIECES = 1_000_000
_UNKNOWN = "<unk>"  # The format needs it, though bytes leave it nothing to stand for.
_BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
# A "<" stands alone, or a text that spells "<0x41>" would be read as that byte.
_STRETCH = r" ?[^\s<]+| ?<"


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
    reserved = list(dict.fromkeys([_UNKNOWN, *special_tokens, *_BYTES]))
    seen = {" ", *"".join(model.learned.weighted.vocabulary)} - {*special_tokens}
    _check_room(size, len(reserved), len(seen))
    words = cut_words(model, counted_forms(model, size, data, given), _stretches(special_tokens))
    if not words:
        raise DataError("--data has no words to fit a tokenizer to")
    alphabet = sorted(seen.union(*(word.text for word in words)))
    _check_room(size, len(reserved), len(alphabet))
    lattice = Lattice(words, alphabet, size - len(reserved))
    if (most := lattice.size + len(reserved)) < size:
        raise OptionError(
            f"--vocab-size can be {most:,} at most, since the words have no more pieces;"
            " for more, give a larger text with --data"
        )
    choice = choose_pieces(lattice, len(alphabet), size - len(reserved), morph_weight)
    spaced = model.learned.reading.distinct
    units = sum(share * (len(w.cuts) + 1) for share, w in zip(lattice.shares, words, strict=True))
    return Exported(
        json.dumps(_tokenizer(choice, reserved, special_tokens, spaced), ensure_ascii=False) + "\n",
        f"{size:,} pieces: {choice.tokens / (1 if spaced else units):.3f} tokens per word;"
        f" agreement with the model's cuts {choice.agreement:.3f} (BPR)",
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
        raise OptionError(
            f"--to tokenizer needs --vocab-size, a whole number up to {MOST_PIECES:,}"
            + f", not {size!r}" * (size is not None)
        )
    if not isinstance(morph_weight, int | float) or not 0 <= morph_weight <= 1000:
        raise OptionError(f"--morph-weight must be a number from 0 to 1000, not {morph_weight!r}")
    for token in specials:
        if not isinstance(token, str) or token.split() != [token] or token in _BYTES:
            raise OptionError(
                f"{token!r} cannot be a special token: it is empty, holds a space or names a byte"
            )


def _check_room(size: int, reserved: int, alphabet: int) -> None:
    if size < reserved + alphabet:
        raise OptionError(
            f"--vocab-size must be at least {reserved + alphabet:,}: the alphabet has"
            f" {alphabet:,} characters, and bytes and special tokens take {reserved}"
        )


def _stretches(special_tokens: Sequence[str]) -> "regex.Pattern[str]":
    """What the tokenizer will cut into pieces, one at a time."""
    special = "|".join(map(regex.escape, special_tokens)) or "(?!)"
    return regex.compile(rf"(?P<special>{special})| ?(?:(?!{special})[^\s<])+| ?<|\s+?(?= \S)|\s+")


def _tokenizer(
    choice: Choice, reserved: list[str], special_tokens: Sequence[str], spaced: bool
) -> dict[str, Any]:
    """A plain space marks the start of a word, so that no character is taken from the text."""
    decoders: list[dict[str, Any]] = [{"type": "ByteFallback"}, {"type": "Fuse"}]
    if spaced:  # A space is put before the text, and after each special token in it.
        if special_tokens:
            after = "|".join(f"(?<={_escaped(token)})" for token in special_tokens)
            decoders.append(
                {"type": "Replace", "pattern": {"Regex": f"(?:{after}) "}, "content": ""}
            )
        decoders.append({"type": "Strip", "content": " ", "start": 1, "stop": 0})
    unchanged = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [
            {"id": number, "content": token, **unchanged, "special": True}
            for number, token in enumerate(reserved)
            if token in special_tokens
        ],
        "normalizer": {"type": "Prepend", "prepend": " "} if spaced else None,
        "pre_tokenizer": {
            "type": "Split",
            "pattern": {"Regex": _STRETCH},
            "behavior": "Isolated",
            "invert": False,
        },
        "post_processor": None,
        "decoder": {"type": "Sequence", "decoders": decoders},
        "model": {
            "type": "Unigram",
            "unk_id": 0,
            "vocab": [*([name, 0.0] for name in reserved), *zip(*choice[:2], strict=True)],
            "byte_fallback": True,
        },
    }


def _escaped(token: str) -> str:
    return regex.sub(r"[\\^$.|?*+()\[\]{}]", r"\\\g<0>", token)
