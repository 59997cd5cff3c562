"""The tagged text of the wordseg package: `y uw ;esyll ;eword k uh d ;esyll ;eword`."""

from agdsl.corpus.annotations.analysed import AnalysedFile, AnalysedRow, edges_of, spelled
from agdsl.corpus.annotations.file import AnnotationFile
from agdsl.corpus.annotations.json_records import is_json
from agdsl.corpus.sources.tagged import is_tagged, tagged_words


def fits(file: AnnotationFile) -> bool:
    return any(map(is_tagged, file.first)) and not is_json(file)


def read(file: AnnotationFile) -> AnalysedFile:
    return AnalysedFile(file.name, [_row(*each) for each in enumerate(file.text_lines, 1)])


def _row(number: int, line: str) -> AnalysedRow:
    words = tagged_words(line)
    phones = [phone for word in words for phone in word]
    cuts = edges_of(map("".join, words))
    return AnalysedRow(number, spelled("".join(phones)), cuts, symbols=phones)
