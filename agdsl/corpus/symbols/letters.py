"""A language's letters, from an orthography profile or a plain list."""

import re
from collections.abc import Mapping

from agdsl.corpus.sources.columns import read_table
from agdsl.corpus.symbols.tokens import normalise
from agdsl.errors import DataError
from agdsl.formats import markup_of
from agdsl.text import name_of, read_lines

MAX_LETTERS, MAX_LETTER = 5000, 20

_WANTED = (
    f"--letters takes 1 to {MAX_LETTERS:,} letters of up to {MAX_LETTER} characters: a list, or an"
    " orthography profile with the column Grapheme"
)


def read_letters(path: str) -> tuple[str, ...]:
    """A profile is a table with the column `Grapheme`. A list has white space between letters."""
    name = name_of(path)
    lines = ["" if line.startswith("#") else normalise(line) for line in read_lines(path)]
    text = "\n".join(lines)
    if markup := markup_of(lines):
        raise DataError(f"{name}:{markup.line}: this is {markup.description}; {_WANTED}")
    if re.search(r"(?i)\bgrapheme\b|\S\t+\S", text):
        blocks = read_table(name, iter([lines]), ["Grapheme"])
        sounded = (wanted for block in blocks for _, wanted, row in block if not _is_silent(row))
        cells = ["".join(grapheme.split()) for (grapheme,) in sounded]
        cells = [cell.removeprefix("^").removesuffix("$") for cell in cells]  # A word's edges.
    elif re.search(r"\w, *\w", text):
        raise DataError(f"{name}: part the letters with spaces or line ends, not with commas")
    else:
        cells = text.split()
    letters = tuple(dict.fromkeys(filter(None, cells)))
    if not letters or len(letters) > MAX_LETTERS or max(map(len, letters)) > MAX_LETTER:
        raise DataError(f"{name}: {_WANTED}")
    return letters


def _is_silent(row: Mapping[str, str]) -> bool:
    """Whether a profile maps a grapheme to NULL. Any column may hold NULL, a comment's too."""
    cells = {column.lower(): cell.strip() for column, cell in row.items()}
    del cells["grapheme"]
    first = next((cell for cell in cells.values() if not cell.isdecimal()), "")  # Not a frequency.
    return cells.get("ipa", cells.get("mapping", first)) == "NULL"
