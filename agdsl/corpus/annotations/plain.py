"""`walk ing` and `walk/Stem ing/Suffix`, alone or after their word, in any notation."""

from collections.abc import Sequence

from agdsl.corpus.annotations import interlinear
from agdsl.corpus.annotations.analysed import AnalysedFile
from agdsl.corpus.annotations.file import AnnotationFile
from agdsl.corpus.annotations.notations import notation_of, read_in
from agdsl.errors import DataError


def fits_plain(file: AnnotationFile) -> bool:
    return not notation_of(file).labelled and not _is_only_interlinear(file)


def fits_labelled(file: AnnotationFile) -> bool:
    return notation_of(file).labelled and not _is_only_interlinear(file)


def _is_only_interlinear(file: AnnotationFile) -> bool:
    return interlinear.fits(file) and not interlinear.may_be_plain(file)


def read(file: AnnotationFile) -> AnalysedFile:
    notation = notation_of(file)
    found = read_in(notation, file.name, file.text_lines)
    if found.misspelled and len(found.misspelled) >= len(found.filled):
        raise misspelling(found, file.lines)
    is_spaced = file.tokens in ("words", "phones")
    if notation.head and not is_spaced and all(len(row.cuts) <= 2 for row in found.rows):
        _refuse_swapped_columns(file, notation.head)
    return found


def misspelling(file: AnalysedFile, lines: Sequence[str]) -> DataError:
    number, *others = file.misspelled
    line = lines[number - 1].strip()
    hint = f"; nor are {len(others):,} more of its lines" if others else ""
    if not others and not any(map(str.strip, lines[: number - 1])):
        hint = "; if this line is a header, delete it"
    return DataError(
        f"{file.name}:{number}: {line[:80]!r} is not a word, then units that spell it, as in"
        f" 'walking<TAB>walk ing'{hint}"
    )


def _refuse_swapped_columns(file: AnnotationFile, separator: str) -> None:
    """`walk ing<TAB>walking` would read as a word that is not cut."""
    for number, line in enumerate(file.text_lines, 1):
        if len(line.strip().partition(separator)[0].split()) > 1:
            raise DataError(
                f"{file.place(number)}: in {line.strip()[:80]!r} the units come before the word;"
                " put the column of the words first"
            )
