"""The table of the formats that known analyses, gold and predictions are read in."""

from agdsl.corpus.annotations import (
    conll,
    field_tables,
    interlinear,
    json_records,
    jsonl,
    label_studio,
    morfessor,
    offsets,
    plain,
    tiers,
    trees,
    word_labels,
    wordseg,
)
from agdsl.corpus.annotations.analysed import AnalysedFile
from agdsl.corpus.annotations.file import AnnotationFile
from agdsl.corpus.annotations.refused import refuse_other_formats, refuse_other_table
from agdsl.errors import DataError
from agdsl.formats import Format, read_as

# The ranks. A CoNLL file is lines of words too, but only a file that fits nothing else is that.
SIGNED, SHAPED, WORD_BY_WORD, LINES = range(4)

FORMATS: list[Format[AnnotationFile, AnalysedFile]] = [
    # Known by their syntax, whatever the data is.
    Format("jsonl", jsonl.fits, jsonl.read, SIGNED),
    Format("offsets", offsets.POINTS.fits, offsets.POINTS.read, SIGNED),
    Format("offsets-utf16", offsets.UTF16.fits, offsets.UTF16.read, SIGNED),
    Format("label-studio", label_studio.POINTS.fits, label_studio.POINTS.read, SIGNED),
    Format("label-studio-utf16", label_studio.UTF16.fits, label_studio.UTF16.read, SIGNED),
    Format("json-words", word_labels.fits_json, word_labels.read_json, SIGNED),
    Format("tiers", tiers.fits, tiers.read, SIGNED),
    Format("trees", trees.fits, trees.read, SIGNED),
    Format("wordseg", wordseg.fits, wordseg.read, SIGNED),
    Format("morfessor", morfessor.fits, morfessor.read, SIGNED),
    # Known by their columns.
    Format("table", field_tables.fits, field_tables.read, SHAPED),
    Format("conll", conll.fits, conll.read, SHAPED),
    # Only where the grammar takes its labels from the examples.
    Format("slashes", word_labels.fits_slashes, word_labels.read_slashes, WORD_BY_WORD),
    Format("beside", word_labels.fits_beside, word_labels.read_beside, WORD_BY_WORD),
    # One analysis to a line. The data shows which marks are letters.
    Format("interlinear", interlinear.fits, interlinear.read, LINES),
    Format("labelled", plain.fits_labelled, plain.read, LINES),
    Format("plain", plain.fits_plain, plain.read, LINES),
]


def read_annotations(file: AnnotationFile) -> AnalysedFile:
    """In the format that the user named, or else in the one that it fits."""
    if file.format is None:
        refuse_other_formats(file)
        if json_records.is_json(file) and not _fits_by(SHAPED, file):
            raise _unknown_json(file)
        if not _fits_by(WORD_BY_WORD, file):
            refuse_other_table(file)
    analysed = read_as(FORMATS, file, file.name, file.format, file.option)
    is_records = analysed.exact and json_records.is_json(file)
    refused = json_records.refused_note(file) if is_records else ""
    return analysed._replace(note="; ".join(filter(None, [refused, analysed.note])))


def shows_its_format(file: AnnotationFile) -> bool:
    """Whether its format is settled without the data."""
    return file.format is not None or _fits_by(SIGNED, file)


def is_interlinear(file: AnnotationFile) -> bool:
    """Whether it would be read as words with their morphs. This reads only its first lines."""
    if file.format:
        return file.format in ("interlinear", "tiers")
    return tiers.fits(file) or (not _fits_by(WORD_BY_WORD, file) and interlinear.fits(file))


def _fits_by(rank: int, file: AnnotationFile) -> bool:
    return any(each.fits(file) for each in FORMATS if each.rank <= rank)


def _unknown_json(file: AnnotationFile) -> DataError:
    records = json_records.records_of(file)
    if not records:
        return DataError(f"{file.name}: there are no analyses in this file")
    return DataError(
        f"{file.place(records[0].line)}: this is JSON, but in no layout that is read. Those are"
        ' "symbols" with "spans", as --format jsonl writes; "text" with the offsets of doccano,'
        ' spaCy or Prodigy; Label Studio\'s export; "tokens" with "labels"; and a table, with a key'
        " for the text and one for each field"
    )
