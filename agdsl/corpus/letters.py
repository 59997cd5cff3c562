"""A language's letters, from an orthography profile or a plain list."""

import csv

from agdsl.corpus.tokens import normalise
from agdsl.errors import DataError
from agdsl.text import name_of, read_lines

MAX_LETTERS, MAX_LETTER = 5000, 20


def read_letters(path: str) -> tuple[str, ...]:
    """A profile is a table with the column `Grapheme`. A list has white space between letters."""
    name, lines = name_of(path), [normalise(line) for line in read_lines(path)]
    lines = [line for line in lines if line.strip() and not line.startswith("#")]
    cells = _graphemes(lines)
    if cells is None:
        cells = " ".join(lines).split()
        if sum(cell.endswith(",") for cell in cells) > 1 or any("," in c[1:-1] for c in cells):
            raise DataError(f"{name}: part the letters with spaces or line ends, not commas")
    letters = tuple(dict.fromkeys(cell for cell in cells if cell))
    if not letters or len(letters) > MAX_LETTERS or max(map(len, letters)) > MAX_LETTER:
        raise DataError(
            f"{name}: --letters takes 1 to {MAX_LETTERS:,} letters of up to {MAX_LETTER}"
            " characters: a list, or an orthography profile with the column Grapheme"
        )
    return letters


def _graphemes(lines: list[str]) -> list[str] | None:
    for delimiter in "\t,;":
        quote = None if delimiter == "\t" else '"'
        header, *rows = csv.reader(lines or [""], delimiter=delimiter, quotechar=quote)
        names = [cell.strip().strip('"').lower() for cell in header]
        for column in (n for n, name in enumerate(names) if name in ("grapheme", "graphemes")):
            # In a profile, ^ and $ stand for the edges of a word.
            cells = ("".join(row[column].split()) for row in rows if len(row) > column)
            return [cell.removeprefix("^").removesuffix("$") for cell in cells]
    return None
