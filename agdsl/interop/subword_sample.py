"""The words that a tokenizer is fitted to, with the model's cuts in them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import regex

from agdsl.corpus.sources.rows import Source
from agdsl.corpus.usage import forms_of
from agdsl.errors import DataError, GrammarError
from agdsl.interop.subword_lattice import LONGEST_WORD, Word
from agdsl.model.generated_text import generated_text
from agdsl.model.generating import new_process
from agdsl.model.model import Model
from agdsl.render.trees import GAP_TEXT

# What the tokenizer cuts into pieces, one at a time. A "<" stands alone, or a text that spells
# "<0x41>" would be read as that byte.
STRETCH = r" ?[^\s<]+| ?<"
_STRETCH_OR_SPACE = regex.compile(rf"{STRETCH}|\s+?(?= \S)|\s+")
_MOST_CHARACTERS = 1_000_000  # The commonest forms that fit are enough for any vocabulary.
_DRAWN_PER_PIECE = 75  # Characters.
_LEAST_FORMS = 50


def counted_forms(
    model: Model, size: int, data: Source | None, given: Mapping[str, Any]
) -> Counter[str]:
    """Those of the data; or those that the model kept; or else items that it generates."""
    counts: Counter[str] = Counter()
    if data is None:
        counts.update(model.learned.usage.counted)
        if len(counts) < _LEAST_FORMS:
            counts.update(_drawn(model, min(_DRAWN_PER_PIECE * size, _MOST_CHARACTERS)))
    for chunk in model.chunks(data, given) if data is not None else ():
        if chunk.options.distinct:
            counts.update(forms_of(chunk).usage.counted)
        else:
            space = " " * model.learned.reading.distinct
            counts.update(space + line for line in chunk.rows.text.split("\n") if line)
    room, kept = _MOST_CHARACTERS, Counter[str]()
    for form, count in counts.most_common():
        if (room := room - len(form)) < 0 and kept:
            break
        kept[form[:_MOST_CHARACTERS]] = count
    return kept


def _drawn(model: Model, room: int) -> Iterator[str]:
    weighted, reading = model.learned.weighted, model.learned.reading
    name, seed = model.grammar.name, 0
    try:
        process = new_process(weighted, trained=True, name=name)
        while room > 0:
            blocks = generated_text(process, weighted.rules, reading.tokenizer, 1000, seed, name)
            text = "".join(blocks)
            room, seed = room - len(text), seed + 1
            lines = text.replace(GAP_TEXT, "").split()
            yield from (" " * reading.distinct + line for line in lines)
    except GrammarError:
        raise DataError(
            f"this model of {name} generates no words to fit a tokenizer to;"
            " give a text with --data"
        ) from None


def cut_words(model: Model, forms: Counter[str]) -> list[Word]:
    """No piece will cross the edge of a STRETCH, so forms are parted there."""
    parsed = [
        form
        for form in forms
        if form.strip() and (not model.learned.reading.distinct or any(map(str.isalpha, form)))
    ]
    analyses = model.parse(parsed, input="lines", skip_unparsable=True) if parsed else ()
    units = {form: analysis.units for form, analysis in zip(parsed, analyses, strict=True)}
    words: dict[str, Word] = {}
    for form, count in forms.items():
        cuts = _starts(form, units.get(form, []))[1:]
        for start, end in _parts(form, cuts):
            text, inside = form[start:end], [cut - start for cut in cuts if start < cut < end]
            earlier = words.get(text, Word(text, 0, inside))
            words[text] = Word(text, earlier.uses + count, earlier.cuts)
    return list(words.values())


def _starts(form: str, units: list[str]) -> list[int]:
    starts, done = [], 0
    for unit in units:
        if (start := form.find(unit, done)) >= 0:
            starts.append(start)
            done = start + len(unit)
    return starts


def _parts(form: str, cuts: list[int]) -> Iterator[tuple[int, int]]:
    for match in _STRETCH_OR_SPACE.finditer(form):
        edges, end = [match.start()], match.end()
        while end - edges[-1] > LONGEST_WORD:
            limit = edges[-1] + LONGEST_WORD
            edges.append(max((cut for cut in cuts if edges[-1] < cut <= limit), default=limit))
        yield from pairwise([*edges, end])
