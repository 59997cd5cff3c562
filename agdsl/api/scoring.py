"""The part of the API that takes a grammar or a trained model alike: scoring and generating."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agdsl.api.best_parses import Parse, Scored, score_rows
from agdsl.api.fitting import is_model, load_model, loaded
from agdsl.api.run import Model
from agdsl.compiler.back.dirichlet import Distributions
from agdsl.compiler.front.expanded import ExpandedGrammar
from agdsl.compiler.front.load import Params
from agdsl.corpus.sources import Source
from agdsl.engine.chain import Chain
from agdsl.errors import OptionError
from agdsl.model.generating import new_process
from agdsl.options import GENERATE_OPTIONS, SCORE_OPTIONS, Options, check_options
from agdsl.render.generated import generated_text
from agdsl.text import PathLike
from agdsl.training.derivability import check_chart_size
from agdsl.training.setup import compile_sets, set_up

GrammarOrModel = ExpandedGrammar | Model | PathLike


def score(
    source: GrammarOrModel, data: Source, *, params: Params = None, **options: Any
) -> NDArray[np.float64]:
    """Each row's natural-log probability: -inf if it has no parse, and NaN if it is blank."""
    chunks = scored_chunks(source, data, params, options, best=False)
    return np.concatenate([[], *(chunk.log_probabilities for chunk in chunks)])


def best_parses(
    source: GrammarOrModel, data: Source, *, params: Params = None, **options: Any
) -> list[Parse]:
    """Each row's most probable tree, with that tree's natural-log probability."""
    chunks = scored_chunks(source, data, params, options, best=True)
    return [parse for chunk in chunks for parse in chunk.parses()]


def generate(
    source: GrammarOrModel,
    n: int = 10,
    *,
    data: Source | None = None,
    params: Params = None,
    **options: Any,
) -> list[str]:
    """Items drawn from a model, or from a grammar's prior. `data` fills a grammar's sets."""
    return "".join(generated_blocks(source, n, data, params, options)).split("\n")[:-1]


def _opened(source: GrammarOrModel, params: Params) -> ExpandedGrammar | Model:
    if isinstance(source, str | os.PathLike) and is_model(source):
        source = load_model(source)
    if not isinstance(source, Model):
        return loaded(source, params)
    if params:
        raise OptionError("a trained model keeps the parameters of its run, so -p cannot be given")
    return source


def scored_chunks(
    source: GrammarOrModel, data: Source, params: Params, options: Mapping[str, Any], best: bool
) -> Iterator[Scored]:
    given, opened = check_options(options, SCORE_OPTIONS), _opened(source, params)
    if isinstance(opened, Model):
        if "tokens" in given:
            raise OptionError("a trained model cuts new data as it did its own; leave out --tokens")
        for chunk in opened.chunks(data, given):
            yield opened.best_parser.scores(chunk, best)
        return
    setup = set_up(opened, data, given)
    corpus, weights = setup.corpus, Distributions(setup.binarized).prior_mean
    check_chart_size(setup.indexed, corpus)
    untrained = Chain(setup.indexed, corpus.without(np.arange(len(corpus.items))).items)
    yield score_rows(untrained, weights, corpus, corpus.items, best)


def generated_blocks(
    source: GrammarOrModel,
    count: int,
    data: Source | None,
    params: Params,
    options: Mapping[str, Any],
) -> Iterator[str]:
    given, opened = check_options(options, GENERATE_OPTIONS), _opened(source, params)
    if isinstance(opened, Model):
        if data is not None:
            raise OptionError("a trained model's sets are full already, so --data cannot be given")
        grammar, corpus = opened.setup.binarized, opened.setup.corpus
        trained = opened.states[opened.best_chain].snapshot
        process = new_process(grammar, opened.estimate.probabilities, trained)
        tokenizer = corpus.tokenizer
    else:
        grammar, tokenizer = compile_sets(opened, data, given)
        process = new_process(grammar, Distributions(grammar).prior_mean)
    return generated_text(process, grammar, tokenizer, count, given.get("seed", Options.seed))
