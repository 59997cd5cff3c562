"""Which trainer a run uses, and which options it can honour."""

import os
from collections.abc import Mapping
from typing import Any

from agdsl.compiler.back.dirichlet import document_choices
from agdsl.compiler.front.expanded import ExpandedGrammar
from agdsl.corpus.sources.treebank import holds_trees
from agdsl.errors import GrammarError, OptionError
from agdsl.language.source import one_of
from agdsl.options import TABLE_FORMATS, Options, asks_for, resolve_options, spelling
from agdsl.text import read_lines
from agdsl.training.estimation.threshold import is_automatic
from agdsl.training.setup import Setup
from agdsl.training.trainers.best_trees import Untrained
from agdsl.training.trainers.em import ExpectationMaximisation, VariationalBayes
from agdsl.training.trainers.gibbs import Gibbs
from agdsl.training.trainers.mcmc import MetropolisHastings
from agdsl.training.trainers.observed import ObservedTrees
from agdsl.training.trainers.trainer import Trainer

TRAINERS: dict[str, Trainer] = {
    "mh": MetropolisHastings(),
    "gibbs": Gibbs(),
    "em": ExpectationMaximisation(),
    "vb": VariationalBayes(),
    "none": Untrained(),
}


# A stream has no chains to keep, so it is no Trainer: see training/stream/.
UNUSED_BY_STREAM = (
    "converge",
    "max_sweeps",
    "stop_when_stable",
    "auto_threshold",
    "burn_in",
    "thin",
    "type_moves",
    "tolerance",
    "samples",
)


def trainer_for(options: Options) -> Trainer:
    return ObservedTrees() if options.trees else TRAINERS[options.method]


def check_method(grammar: ExpandedGrammar, given: Mapping[str, Any]) -> Options:
    """Refuses what the method cannot do, before any data is read."""
    options = resolve_options(given, grammar.settings, grammar.learns)
    asked = "--trees" if options.trees else f"--method {options.method}"
    adapted = next((each.name for each in grammar.nonterminals if each.adaptor), None)
    if adapted and (options.trees or options.method not in ("mh", "stream")):
        instead = "give the analyses with --known" if options.trees else "use --method mh"
        raise GrammarError(
            f"{asked} is for grammars with no adaptors, and {grammar.name} adapts '{adapted}';"
            f" {instead}, or remove `adapt`"
        )
    check_method_options(options, given)
    return options


def check_method_options(options: Options, given: Mapping[str, Any]) -> None:
    unused = {method: each.unused for method, each in TRAINERS.items()}
    unused["stream"] = UNUSED_BY_STREAM
    if options.trees and options.method == "stream":
        raise OptionError("--trees cannot be combined with --method stream")
    for name in trainer_for(options).unused if options.trees else unused[options.method]:
        if not asks_for(given, name):
            continue
        if options.trees:
            raise OptionError(f"--trees cannot be combined with --{spelling(name)}")
        methods = [method for method in unused if name not in unused[method]]
        raise OptionError(
            f"--{spelling(name)} needs --method {one_of(methods)}, and this run's method is"
            f" {options.method}"
        )


def _is_treebank(options: Options) -> bool:
    gold = options.gold or ""
    if options.metric or options.gold_format or not os.path.isfile(gold):
        return options.metric == "brackets" or options.gold_format == "trees"
    return holds_trees(read_lines(gold, options.encoding))


def check_options_apply(setup: Setup, given: Mapping[str, Any]) -> None:
    """Refuse an option that has nothing to act on, given the grammar, the data and the others."""
    options, corpus, outputs = setup.options, setup.corpus, setup.grammar.outputs
    format = options.format or setup.grammar.usual_format
    no_outputs = not outputs and "the grammar has no outputs; give --spans"
    exact = "sweeps" in given and "--sweeps is exact"
    exact = exact or (options.converge and "--converge decides when to stop")
    obstacles = {
        "auto_threshold": no_outputs
        or (not is_automatic(setup) and "it needs an ensemble of chains, and no --threshold"),
        "stop_when_stable": (options.converge or not options.max_sweeps)
        and "this run is too short to halve, or other options fix its length",
        "max_sweeps": not options.converge and "there is no --converge",
        "budget": exact,
        "min_sweeps": exact,
        "type_moves": asks_for(given, "type_moves")
        and not len(setup.indexed.lists)
        and "the grammar has no list of an adapted nonterminal, such as `Word+`",
        "learn_priors": asks_for(given, "learn_priors")
        and not len(document_choices(setup.binarized))
        and "no [doc] rule of the grammar chooses between nonterminals",
        "init": options.init == "clustered"
        and not len(document_choices(setup.binarized))
        and "no [doc] rule of the grammar chooses between nonterminals",
        "language": not (corpus.tokenizer.documents or corpus.options.lowercase)
        and "it is for documents of words, and for --lowercase",
        "id_column": corpus.options.input != "documents" and "the input is not documents",
        "inner_stop_words": not corpus.stop_words and "there are no --stop-words",
        "close_gaps": not corpus.stop_words
        and corpus.options.input != "documents"
        and "only documents, and data with --stop-words, have gaps",
        **dict.fromkeys(("threshold", "decode", "keep_spaces"), no_outputs),
        "gold": no_outputs and not _is_treebank(options) and no_outputs,
        "keep_spaces_at": no_outputs or (options.trees and "the data is trees"),
        "dictionary_format": not isinstance(options.dictionary, str)
        and "no --dictionary is a file",
        "known_weight": not options.known and "there is no --known",
        "known_format": "known" not in given and "there is no --known",
        "tiers": "known" not in given and not options.gold and "there is no --known or --gold",
        **dict.fromkeys(("metric", "gold_format"), not options.gold and "there is no --gold"),
        "morphs": "spans" in given and "--spans names all the outputs",
        "format": format in TABLE_FORMATS and no_outputs,
        "separator": format not in ("plain", "labelled") and f"the format is {format}",
        "force": not options.out and not options.samples and "there is no --out or --samples",
    }
    for name, obstacle in obstacles.items():
        if obstacle and asks_for(given, name):
            raise OptionError(f"--{spelling(name)} would have no effect, since {obstacle}")
