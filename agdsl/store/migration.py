"""The migrations: what an archive of an earlier format holds, in today's format."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.corpus import Corpus
from agdsl.corpus.distinct import distinct_items
from agdsl.corpus.ragged import first_of_parts, offsets_of
from agdsl.corpus.symbols.tokens import Tokenizer
from agdsl.corpus.users import NOBODY, SEVERAL, gathered, row_keys

Header = dict[str, Any]
Arrays = dict[str, NDArray[Any]]

# Format 1's symbols, as token patterns: a whole Indic syllable, and a segment of IPA.
_SYLLABLE = r"(?=[\u0900-\u0dff])\X"
_MODIFIER = r"(?:(?![ˈˌ])[\p{Lm}\p{M}˞˔˕˖˗˭])"
_SEGMENT = rf"[ˈˌ]|[˥-˩]+|{_MODIFIER}*[^ˈˌ˥-˩](?:[\u0361\u035c]\p{{M}}*\p{{L}}|{_MODIFIER})*"


_ESTIMATE_SAMPLES = 10**9  # What format 1's estimators claimed to have kept.


def kind_of(header: Header) -> str | None:
    """What an archive holds. A format 1 model is a whole run."""
    owner, _, kind = str(header.get("format")).partition(" ")
    if owner != "agdsl":
        return None
    return "run" if kind == "model" and header.get("format_version") == 1 else kind


def migrate(header: Header, arrays: Arrays) -> tuple[Header, Arrays]:
    if header["format_version"] == 1 and kind_of(header) == "run":
        # Only the last data is known apart from all that came before it.
        items, rows = len(arrays["corpus.offsets"]) - 1, arrays["corpus.row_items"]
        header = header | {"earlier_ends": [end for end in [int(rows.min(initial=items))] if end]}
        arrays = migrate_chains(arrays, arrays["corpus.symbols"])
        # Its lists have no counts, and its grammar no labels.
        added: dict[str, list[Any]] = {"Listed": [[]], "ExpandedGrammar": [None]}
        objects = [[*row, *added.get(row[0], ())] for row in header["grammar"]["objects"]]
        header["grammar"] = header["grammar"] | {"objects": objects}
        corpus, arrays = with_source_text(header["corpus"], arrays)
        header = header | {"corpus": corpus}
    if header["format_version"] == 2 and kind_of(header) == "stream":
        arrays = _with_stream_users(arrays)
    return header, arrays


def _with_stream_users(arrays: Arrays) -> Arrays:
    """Format 2 has other keys for rows. A single use is dropped, lest it be counted again."""
    migrated = dict(arrays)
    for name in ("literals", "tables", "outputs"):
        is_shared = migrated.pop(f"{name}.least") < migrated.pop(f"{name}.greatest")
        migrated[f"{name}.users"] = np.where(is_shared, SEVERAL, NOBODY).astype(np.int32)
    return migrated


def with_item_users(corpus: Corpus) -> Corpus:
    """Formats 1 and 2 have only the last data's rows. An item that none spells is its own row."""
    users = corpus.with_users(row_keys(corpus.rows.text.split("\n")[: len(corpus.rows)])).item_users
    alike = distinct_items(replace(corpus.items, known=None)).numbers
    users = gathered(users, alike, len(users))[alike]
    lacking = np.flatnonzero(users == NOBODY)
    users[lacking] = row_keys([corpus.spelling(item) for item in lacking.tolist()])
    return replace(corpus, item_users=users)


def migrate_chains(arrays: Arrays, terminals: NDArray[np.int32]) -> Arrays:
    """In format 1 a table points at a place in the items' `terminals` where its yield stands."""
    migrated = dict(arrays)
    for chain in [name.removesuffix("table_start") for name in arrays if "table_start" in name]:
        starts, lengths = migrated.pop(f"{chain}table_start"), arrays[f"{chain}table_length"]
        if (starts < 0).any() or (starts.astype(np.int64) + lengths > len(terminals)).any():
            raise ValueError("its tables do not fit the data")
        shifts = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
        migrated[f"{chain}table_yields"] = terminals[np.arange(len(shifts)) + shifts]
        if (arrays[f"{chain}kept"] == _ESTIMATE_SAMPLES).all():
            migrated[f"{chain}kept"] = np.zeros(1, np.int64)
            migrated[f"{chain}span_counts"] = arrays[f"{chain}span_counts"][:0]
    return migrated


def with_source_text(corpus: Header, arrays: Arrays) -> tuple[Header, Arrays]:
    """Format 1 has a spelling for each token, and no text or offsets."""
    options, migrated = corpus["options"], dict(arrays)
    tokens, spaced = migrated.pop("corpus.row_tokens"), migrated.pop("corpus.row_spaced")
    offsets = arrays["corpus.row_offsets"]
    if offsets[-1] != len(tokens):
        raise ValueError("its rows do not fit their tokens")
    of_words = options["tokens"] == "words" and options["input"] != "text"
    gaps = (spaced | of_words) & ~first_of_parts(offsets)
    spellings = corpus["spellings"]
    parts = [
        " " * gap + spellings[n] for gap, n in zip(gaps.tolist(), tokens.tolist(), strict=True)
    ]
    text = "\n".join("".join(parts[start:end]) for start, end in pairwise(offsets.tolist()))
    line_ends = np.arange(len(offsets) - 1).repeat(np.diff(offsets))
    starts = offsets_of(list(map(len, parts)))[:-1] + gaps + line_ends
    migrated |= {
        "corpus.row_text": np.frombuffer(text.encode(), np.uint8),
        "corpus.row_steps": np.diff(starts, prepend=0).astype(np.int32),
        "corpus.row_after_spaces": np.flatnonzero(spaced),
        "corpus.item_counts": np.ones(len(arrays["corpus.documents"]), np.int64),
    }
    if options["input"] == "text":  # A word list's counts were not kept.
        migrated["corpus.item_counts"] = np.bincount(
            arrays["corpus.row_items"], minlength=len(arrays["corpus.documents"])
        ).clip(1)
    pattern = pattern_for(options, corpus["vocabulary"][1:])
    options = options | {"token_pattern": pattern, "keep_spaces_at": None, "letters": []}
    options["row_case"] = False
    return corpus | {"options": options, "dropped": {}}, migrated


def pattern_for(options: Header, vocabulary: list[str]) -> str | None:
    """The token pattern under which new text is cut into the symbols of this vocabulary."""
    kind, own = options["tokens"], options["token_pattern"]
    tokenizer = Tokenizer(kind, own)
    if kind == "ipa" or (kind == "chars" and any(len(tokenizer.spell(s)) > 1 for s in vocabulary)):
        return f"(?:{own})|" * bool(own) + (_SEGMENT if kind == "ipa" else _SYLLABLE)
    return own if own is None else str(own)
