"""A trained model. It knows nothing of the run that made it."""

import io
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from agdsl.analysis.analyses import Analysis
from agdsl.analysis.labelled_table import LabelledTable
from agdsl.analysis.topics import TopicFamily, Topics, find_topic_family, require_topics
from agdsl.compiler.back.pcfg_text import learned_text
from agdsl.compiler.front.expanded import ExpandedGrammar
from agdsl.compiler.front.load import with_outputs
from agdsl.corpus.corpus import Corpus
from agdsl.corpus.reading import Reader
from agdsl.corpus.sources.frames import collected, own_frame
from agdsl.corpus.sources.rows import Source
from agdsl.errors import DataError, ModelError, OptionError, printable
from agdsl.model.dictionary.adding import model_with_dictionary
from agdsl.model.learned import Learned, read_model, write_model
from agdsl.model.levels import spans_to_show
from agdsl.model.listing import lexicon_table, rule_table
from agdsl.model.parsed import Parsed
from agdsl.model.parser import Parser
from agdsl.model.respanning import with_spans
from agdsl.options import (
    PARSE_OPTIONS,
    READ_OPTIONS,
    TABLE_FORMATS,
    TOPICS_OPTIONS,
    Options,
    check_options,
    spelling,
)
from agdsl.render.progress_bars import Problems, counted, skipped_warning
from agdsl.render.tables import Table
from agdsl.render.trees import Tree
from agdsl.text import STDIN, PathLike

_OF_THE_RUN = (
    *(
        "analyses",
        "trees",
        "text",
        "table",
        "trace",
        "documents",
        "scores",
        "convergence",
        "best_chain",
    ),
    *("stability", "model_agreement", "missed_examples", "report", "report_html"),
)
_MOST_UNSEEN = 0.5  # Past this share of unseen symbols, the data is not like the model's.


class NotInModel(ModelError, AttributeError):
    """Something of the training run was asked of a model that stands apart from it."""


class Model:
    """A weighted grammar with its lexicon, tokeniser and decoder. Threads may share one."""

    def __init__(self, learned: Learned) -> None:
        self.learned = learned

    def __repr__(self) -> str:
        weighted = self.learned.weighted
        sizes = counted(len(weighted.vocabulary) - 1, "symbol"), len(weighted.lexicon.symbols)
        return f"<Model of {self.grammar.name}: {sizes[0]}, {counted(sizes[1], 'yield')}>"

    def __reduce__(self) -> tuple[Any, ...]:
        self.save(file := io.BytesIO())
        return _unpickled, (file.getvalue(),)

    def __getattr__(self, name: str) -> Any:
        if name in _OF_THE_RUN and type(self) is Model:
            raise NotInModel(
                f"a model holds no training data, so it has no `{name}`; load the run's folder,"
                " which `out` names, or parse the data"
            )
        return object.__getattribute__(self, name)

    @property
    def grammar(self) -> ExpandedGrammar:
        return self.learned.grammar

    @property
    def options(self) -> Options:
        return self.learned.options

    def save(self, path: PathLike | IO[bytes]) -> None:
        """Write the model alone, as the one file that `load_model` reads."""
        write_model(Path(path) if isinstance(path, str | os.PathLike) else path, self.learned)

    def with_dictionary(self, dictionary: Any, format: str | None = None) -> "Model":
        """A model that follows the words or morphs of a file, a list or a dict."""
        given = check_options({"dictionary": dictionary, "dictionary_format": format})
        learned, account = model_with_dictionary(self.learned, given.get("dictionary", ()), format)
        if account.dropped:
            Problems().warn(printable(f"Dictionary: {account.read}."))
        return Model(learned)

    def parse(self, data: Source, **options: Any) -> Parsed[Analysis]:
        """An analysis of each row."""
        if isinstance(data, str) and data != STDIN and not os.path.exists(data):
            raise DataError(f"{data[:60]}: no such file; to parse one item, put it in a list")
        return Parsed(list(self._parsed(data, options, "plain", printing=False)))

    def parse_trees(self, data: Source, **options: Any) -> Parsed[Tree | None]:
        """The most probable tree of each row."""
        return Parsed(list(self._parsed(data, options, "trees", printing=False)))

    def parse_table(self, data: Source, **options: Any) -> Any:
        """The data with a column for each label: a frame of the same kind, or else a Table."""
        data = collected(data)
        return self._new_table(data, options, "csv", printing=False).beside(own_frame(data))

    def parse_text(self, data: Source, **options: Any) -> Iterator[Any]:
        """What `agc parse` prints, in blocks of lines or Parquet's bytes, as the data is read."""
        format = options.get("format") or self.learned.options.format or self.grammar.usual_format
        if format == "trees" and options.get("spans") and not options.get("format"):
            format = "plain"
        if format in TABLE_FORMATS:
            yield from self._new_table(data, options, format, printing=True).printed(format)
            return
        separator = " " if options.get("separator") is None else options["separator"]
        for rows in self._parsed(data, options, format, printing=True):
            yield from rows.text() if format == "trees" else rows.text(format, separator)

    def document_tables(self, data: Source, **options: Any) -> Iterator[Table]:
        """Each new document's main topic and topic proportions, a chunk at a time."""
        family, given = (
            require_topics(self.topic_family, self.grammar),
            check_options(options, TOPICS_OPTIONS),
        )
        for chunk in self.chunks(data, given):
            parsed, spans = self.parser.likely_spans(chunk, replace(self.learned.options, **given))
            yield family.document_table(parsed, family.document_counts(parsed, [spans]))

    def topic_proportions(self, data: Source, **options: Any) -> NDArray[np.float64]:
        """[row, topic] for new documents."""
        names, tables = (
            require_topics(self.topic_family, self.grammar).names,
            self.document_tables(data, **options),
        )
        blocks = [np.column_stack([table[name] for name in names]) for table in tables]
        return np.vstack([np.zeros((0, len(names))), *blocks])

    @property
    def topics(self) -> Topics:
        """Each topic's words and phrases."""
        require_topics(self.topic_family, self.grammar)
        assert self.learned.topics is not None
        return self.learned.topics

    def lexicon(self, spans: str | Sequence[str] | None = None) -> Table:
        """The remembered yields of some adapted nonterminals, by default of all."""
        return lexicon_table(self.learned, spans)

    @property
    def listed_outputs(self) -> tuple[str, ...]:
        """The outputs whose yields `lexicon` has. If it has none, all, for it to say why."""
        adapted = {each.name for each in self.grammar.nonterminals if each.adaptor}
        outputs = self.grammar.outputs
        return tuple(name for name in outputs if name in adapted) or outputs

    @property
    def rules(self) -> Table:
        return rule_table(self.learned)

    def grammar_text(self) -> str:
        """The learned PCFG, as the text of a `fixed` grammar."""
        learned, weighted = self.learned, self.learned.weighted
        title = f"{learned.grammar.name}, as --method {learned.options.method} estimated it."
        return learned_text(weighted.rules, weighted.probabilities, learned.reading, title)

    @cached_property
    def topic_family(self) -> TopicFamily | None:
        """None unless the outputs are a family over documents."""
        learned = self.learned
        return find_topic_family(learned.grammar, learned.weighted.rules, learned.reading.input)

    @cached_property
    def parser(self) -> Parser:
        learned = self.learned
        decoding = learned.decoder, learned.leanings
        return Parser(learned.grammar, learned.weighted, learned.reading, *decoding)

    def chunks(self, data: Source, given: Mapping[str, Any]) -> Iterator[Corpus]:
        """New data, read as the training data was unless the given options say otherwise."""
        if given.get("group") and not self.learned.weighted.rules.symbol_per_document.any():
            raise OptionError(f"--group changes nothing, since {self.grammar.name} has no [doc]")
        reading = given and {n: given[n] for n in (*READ_OPTIONS, "id_column") if n in given}
        return self._reader.chunks(data, **reading)

    def spans_in(
        self, corpus: Corpus, items: NDArray[np.intp], jobs: int | None, decoded: bool = True
    ) -> tuple[NDArray[np.intp], NDArray[np.void]]:
        """Which of these items of a run it can parse, and their spans, placed in that corpus.

        They are those of its analyses, or else all that its grammar thinks likely.
        """
        options = replace(self.learned.options, skip_unparsable=True, jobs=jobs)
        chunk = corpus.without(np.delete(np.arange(len(corpus.items)), items))
        chunk = chunk.in_vocabulary(self.learned.weighted.vocabulary)
        chunk.item_counts = items  # It shows which are left, if some are skipped.
        if decoded:
            analyses = self.parser.analyses(chunk, options, self.learned.best_tree)
            chunk, spans = analyses.corpus, analyses.spans.copy()
        else:
            chunk, spans = self.parser.likely_spans(chunk, options)
        parsed = chunk.item_counts
        shifts = (corpus.items.offsets[parsed] - chunk.items.offsets[:-1])[
            chunk.items.owners(spans)
        ]
        spans["start"] += shifts
        spans["end"] += shifts
        return parsed, spans

    @cached_property
    def _reader(self) -> Reader:
        learned = self.learned
        return Reader(learned.reading, learned.weighted.vocabulary, learned.stop_words)

    def _new_table(
        self, data: Source, given: Mapping[str, Any], format: str, printing: bool
    ) -> LabelledTable:
        spans = check_options(given, PARSE_OPTIONS).get("spans")
        labels = (with_outputs(self.grammar, spans) if spans else self.grammar).outputs
        return LabelledTable(self._parsed(data, given, format, printing), labels)

    def _parsed(
        self, data: Source, given: Mapping[str, Any], format: str, printing: bool
    ) -> Iterator[Any]:
        options, best_tree = self.learned.options, self.learned.best_tree
        if given:
            given = check_options(given, PARSE_OPTIONS)
            _refuse_unused(given, format, printing, best_tree)
            spans = given.pop("spans", None) or spans_to_show(self.grammar, options, format)
            if spans or "dictionary" in given:
                yield from self._parsed_otherwise(data, given, format, printing, spans)
                return
            options = replace(options, **given)
        skipped = symbols = unseen = 0
        for chunk in self.chunks(data, given):
            if format == "trees":
                rows: Any = self.parser.trees(chunk, options)
            else:
                rows = self.parser.analyses(chunk, options, best_tree)
            if rows.corpus is not chunk:
                skipped += len(chunk.items) - len(rows.corpus.items)
            symbols += len(chunk.items.symbols)
            if chunk.unseen and printing:
                unseen += int(np.count_nonzero(chunk.items.symbols >= len(chunk.vocabulary)))
            yield rows
        if skipped:
            Problems().warn(skipped_warning(skipped))
        # A model keeps few names or codes, and labels new ones by their shapes and places.
        tokenizer = self.learned.reading.tokenizer
        if unseen > _MOST_UNSEEN * symbols and (tokenizer.documents or not tokenizer.of_words):
            Problems().warn(
                f"warning: the model has not seen {unseen:,} of the {counted(symbols, 'symbol')};"
                " it knows nothing of them, so cuts among them are guesses"
            )

    def _parsed_otherwise(
        self, data: Source, given: dict[str, Any], format: str, printing: bool, spans: str | None
    ) -> Iterator[Any]:
        """By a copy of this model that has other outputs, or a dictionary."""
        learned = with_spans(self.learned, spans) if spans else self.learned
        if "dictionary" not in given:
            yield from Model(learned)._parsed(data, given, format, printing)
            return
        source = given.pop("dictionary"), given.pop("dictionary_format", None)
        learned, account = model_with_dictionary(learned, *source, given.get("encoding"))
        for rows in Model(learned)._parsed(data, given, format, printing):
            account.look_in(rows.corpus)
            yield rows
        if not given.get("quiet"):
            Problems().warn(str(account))


def _refuse_unused(given: Mapping[str, Any], format: str, printing: bool, best_tree: bool) -> None:
    unused: dict[str, str] = {}
    if best_tree or format == "trees":
        unused |= dict.fromkeys(("threshold", "decode"), "the result is the most probable tree")
    if format == "trees":
        unused["spans"] = "trees show every nonterminal"
    if format not in ("plain", "labelled"):
        unused["separator"] = f"the format is {format}"
    if "dictionary" not in given:
        unused["dictionary_format"] = "there is no --dictionary"
    if not printing:
        unused |= dict.fromkeys(("format", "separator"), "only `parse_text` prints")
    for name in unused.keys() & given.keys():
        raise OptionError(f"--{spelling(name)} changes nothing, since {unused[name]}")


def _unpickled(data: bytes) -> Model:
    return Model(read_model(io.BytesIO(data)))
