"""A grammar in another form: `.ag`, py-cfg's `.lt`, a tokenizer, or as the engine runs it."""

import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from agdsl.api.loading import is_model, load_for_applying, loaded, loads
from agdsl.compiler.back.indexed import index_grammar
from agdsl.compiler.back.listing import PLACEHOLDER, binarize_without_data, listing
from agdsl.compiler.back.sets import simple_sets
from agdsl.compiler.front.expanded import ExpandedGrammar
from agdsl.compiler.front.load import Params, with_outputs
from agdsl.corpus.sources.rows import Source
from agdsl.corpus.sources.treebank import starts_with_tree
from agdsl.errors import OptionError
from agdsl.interop.lt_export import export_lt
from agdsl.interop.pcfg_import import from_nltk, from_treebank, is_nltk, sentences
from agdsl.interop.tokenizer_export import export_tokenizer
from agdsl.language.formatter import format_text
from agdsl.language.lt_translation import is_lt, lt_as_ag
from agdsl.language.source import SourceFile
from agdsl.model.model import Model
from agdsl.options import COMPILE_OPTIONS, MORPH_WEIGHT, check_options
from agdsl.text import STDIN, PathLike, name_of, read_text
from agdsl.training.setup import FROM_DATA, compile_sets, declared_reading

Warn = Callable[[str], object]
_READING = {"input", "encoding", "column"}


def _warn(message: str) -> None:
    warnings.warn(message.removeprefix("warning: "), stacklevel=3)


def convert(
    grammar: ExpandedGrammar | Model | PathLike,
    to: str,
    data: Source | None = None,
    *,
    params: Params = None,
    learned: bool = False,
    vocab_size: int | None = None,
    morph_weight: float | None = None,
    special_tokens: Sequence[str] = (),
    warn: Warn = _warn,
    report: Warn | None = None,
    **options: Any,
) -> str:
    """The grammar as `"ag"` or `"lt"` text. `warn` is told what py-cfg's format cannot say.

    In `.lt`, sets are written out, so `.`, patterns and `substrings` need the `data`.
    A trained PCFG becomes a `fixed` grammar. So do a treebank and NLTK's text, unless `learned`.
    As a `"tokenizer"`, a model is the text of a `tokenizer.json`, and `report` is told how it fits.
    """
    if to not in ("ag", "lt", "tokenizer", "sentences"):
        raise OptionError(f"--to must be ag, lt, tokenizer or sentences, not {to!r}")
    given = check_options(options, COMPILE_OPTIONS)
    if to == "tokenizer":
        if params or learned or given.keys() - (_READING if data is not None else set()):
            raise OptionError(
                "--to tokenizer takes only --vocab-size, --morph-weight, --special-token and"
                " --data, with the --input, --encoding and --column of that data"
            )
        specials = [special_tokens] if isinstance(special_tokens, str) else list(special_tokens)
        weight = MORPH_WEIGHT if morph_weight is None else morph_weight
        exported = export_tokenizer(_model(grammar), vocab_size, weight, specials, data, given)
        if report:
            report(exported.summary)
        return exported.text
    if vocab_size is not None or morph_weight is not None or special_tokens:
        raise OptionError("--vocab-size, --morph-weight and --special-token are for --to tokenizer")
    if to == "sentences":
        others = data is not None or params or learned or given.keys() - {"encoding"}
        if others or not isinstance(grammar, str | os.PathLike):
            raise OptionError("--to sentences takes only a treebank's file, and its --encoding")
        return sentences(read_text(grammar, given.get("encoding")), name_of(grammar))
    text = _pcfg_as_ag(grammar, learned, given.get("encoding"))
    if text is not None and to == "ag":
        if data is not None or params or given.keys() - {"encoding"}:
            raise OptionError("--to ag takes only --learned and --encoding with this input")
        return text
    if text is not None or isinstance(grammar, Model):
        grammar = loads(text or "")
    if to == "ag":
        if data is not None or params or given.keys() - {"spans"}:
            raise OptionError("--to ag takes only --spans; the other options are for --to lt")
        return _as_ag(_prepared(grammar, None, given, warn), given)
    expanded = _prepared(grammar, params, given, warn)
    text, losses = export_lt(expanded, compile_sets(expanded, data, given)[0])
    for loss in losses:
        warn(f"warning: {loss}")
    return text


def compiled_lines(
    grammar: ExpandedGrammar | PathLike,
    data: Source | None = None,
    *,
    params: Params = None,
    complete: bool = False,
    warn: Warn = _warn,
    **options: Any,
) -> Iterator[str]:
    """What `agc compile` prints."""
    given = check_options(options, COMPILE_OPTIONS)
    expanded = _prepared(grammar, params, given, warn)
    if data is not None:
        binarized, tokenizer = compile_sets(expanded, data, given)
    else:
        tokenizer = declared_reading(expanded, given).tokenizer
        binarized = binarize_without_data(expanded, tokenizer)
        if any(isinstance(described, FROM_DATA) for described in simple_sets(expanded)):
            yield f'With no data, "{PLACEHOLDER}" stands for its symbols.'
    yield from listing(index_grammar(binarized), tokenizer, complete)


def _prepared(
    grammar: ExpandedGrammar | PathLike, params: Params, given: Mapping[str, Any], warn: Warn
) -> ExpandedGrammar:
    grammar = loaded(grammar, params)
    for warning in grammar.warnings:
        warn(str(warning))
    return with_outputs(grammar, given["spans"]) if "spans" in given else grammar


def _model(source: ExpandedGrammar | Model | PathLike) -> Model:
    if isinstance(source, Model):
        return source
    if isinstance(source, ExpandedGrammar) or not is_model(source):
        name = source.name if isinstance(source, ExpandedGrammar) else name_of(source)
        raise OptionError(f"{name}: --to tokenizer needs a trained model, from `agc run --out`")
    return load_for_applying(source)


def _pcfg_as_ag(
    source: ExpandedGrammar | Model | PathLike, learned: bool, encoding: str | None
) -> str | None:
    """A trained model, a treebank or NLTK's text as `.ag` text; None for any other grammar."""
    if isinstance(source, str | os.PathLike):
        name = name_of(source)
        suffix = os.path.splitext(name.lower().removesuffix(".gz"))[1]
        if is_model(source):
            source = load_for_applying(source)
        elif (source == STDIN or os.path.isfile(source)) and suffix not in (".ag", ".lt"):
            text = read_text(source, encoding)
            if starts_with_tree(text.split("\n")):
                return from_treebank(text, name, learned)
            if is_nltk(text) or source == STDIN or suffix in (".cfg", ".pcfg"):
                return from_nltk(text, name, learned)
    if learned:
        raise OptionError("--learned is for a treebank, or a grammar in NLTK's notation")
    return source.grammar_text() if isinstance(source, Model) else None


def _as_ag(grammar: ExpandedGrammar, given: Mapping[str, Any]) -> str:
    source = SourceFile(*next(iter(grammar.sources.items())))
    if is_lt(source):
        return format_text(lt_as_ag(source, grammar.outputs))
    if given:
        raise OptionError("--spans is for converting a py-cfg grammar; edit this file's `output`")
    return format_text(source.text)
