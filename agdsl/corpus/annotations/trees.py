"""Bracketed trees: `(S (NP Sam) (VP barks))`."""

from agdsl.corpus.annotations.analysed import AnalysedFile, AnalysedRow
from agdsl.corpus.annotations.file import AnnotationFile, once_per_file
from agdsl.corpus.sources.treebank import holds_trees, parse_treebank
from agdsl.corpus.symbols.escapes import unescaped


@once_per_file
def fits(file: AnnotationFile) -> bool:
    return holds_trees(file.lines)


def are_trees(file: AnnotationFile) -> bool:
    """Whether the file is to be read so. Most readers of analyses then want something else."""
    return file.format == "trees" if file.format else fits(file)


def read(file: AnnotationFile) -> AnalysedFile:
    bank, words = parse_treebank(file.lines, file.name), file.tokens == "words"
    rows = [
        AnalysedRow.of_spans(line, list(map(unescaped, bank.leaves[tree])), bank.spans(tree), words)
        for tree, line in enumerate(bank.lines)
    ]
    return AnalysedFile(file.name, rows, labelled=True, exact=True)
