"""The tables and the report that a finished run leaves in its folder."""

from collections.abc import Iterable, Iterator

from agdsl.report.page import report_html
from agdsl.store.folder import REPORT
from agdsl.training.run.result import TrainingResult


def result_files(result: TrainingResult) -> Iterator[tuple[str, Iterable[str]]]:
    """Each file's name, and its text in blocks."""
    yield "analyses.jsonl", result.analyses.text("jsonl")
    yield "lexicon.tsv", result.lexicon().text("\t")
    yield "rules.tsv", result.listed_rules.text("\t")
    yield "trace.csv", result.trace.text(",")
    if result.topic_family:
        yield "topics.tsv", result.topics.table().text("\t")
        yield "documents.tsv", result.documents.text("\t")
    yield REPORT, [report_html(result)]
