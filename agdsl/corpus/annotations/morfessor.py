"""Morfessor's segmentations: `12 walk + ing`, and comments after `#`."""

import re

from agdsl.corpus.annotations.analysed import AnalysedFile, spelled
from agdsl.corpus.annotations.file import AnnotationFile, mostly
from agdsl.corpus.annotations.notations import MORFESSOR, Notation, has_labels, read_in
from agdsl.corpus.symbols.tokens import normalise

_HEADER = "# Output from Morfessor"
_IS_COUNTED = re.compile(r"\d+ \S+(?: \+ \S+)*\s*").fullmatch


def fits(file: AnnotationFile) -> bool:
    if file.first and file.first[0].startswith(_HEADER):
        return True
    lines = [line for line in file.first if not line.startswith("#")]
    if not mostly(map(_IS_COUNTED, lines)) or not any(" + " in line for line in file.lines):
        return False
    return file.data.is_guess or not mostly(spelled(line) in file.data for line in lines)


def read(file: AnnotationFile) -> AnalysedFile:
    lines = ["" if line.startswith("#") else normalise(line) for line in file.lines]
    labelled = mostly(has_labels([line]) for line in lines if line.strip())  # FlatCat's walk/STM
    notation = Notation(None, MORFESSOR, labelled, file.tokens == "words")
    return read_in(notation, file.name, lines)
