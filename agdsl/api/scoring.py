"""The part of the API that takes a grammar or a trained model alike: scoring and generating."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agdsl.api.loading import is_model, load_for_applying, loaded
from agdsl.compiler.front.expanded import ExpandedGrammar
from agdsl.compiler.front.load import Params
from agdsl.corpus.sources.rows import Source
from agdsl.errors import OptionError
from agdsl.model.generated_text import generated_text
from agdsl.model.generating import new_process
from agdsl.model.model import Model
from agdsl.model.parser import Parser
from agdsl.model.scored import Parse, Scored
from agdsl.model.weighted_grammar import WeightedGrammar
from agdsl.options import GENERATE_OPTIONS, SCORE_OPTIONS, Options, check_options, spelling
from agdsl.text import PathLike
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
        source = load_for_applying(source)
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
            yield opened.parser.scores(chunk, best)
        return
    setup = set_up(opened, data, given)
    parser = Parser(setup.grammar, WeightedGrammar.untrained(setup.binarized), setup.corpus.options)
    yield parser.scores(setup.corpus, best)


def generated_blocks(
    source: GrammarOrModel,
    count: int,
    data: Source | None,
    params: Params,
    options: Mapping[str, Any],
) -> Iterator[str]:
    given, opened = check_options(options, GENERATE_OPTIONS), _opened(source, params)
    if isinstance(opened, Model) and data is not None:
        raise OptionError("a trained model's sets are full already, so --data cannot be given")
    applies = ("tokens",) * (not isinstance(opened, Model))
    for name in given.keys() - {"seed", "quiet", *applies} if data is None else ():
        raise OptionError(f"--{spelling(name)} changes nothing without --data")
    if isinstance(opened, Model):
        weighted, tokenizer = opened.learned.weighted, opened.learned.reading.tokenizer
    else:
        rules, tokenizer = compile_sets(opened, data, given)
        weighted = WeightedGrammar.untrained(rules)
    name = (opened.grammar if isinstance(opened, Model) else opened).name
    process = new_process(weighted, isinstance(opened, Model), name)
    seed = given.get("seed", Options.seed)
    return generated_text(process, weighted.rules, tokenizer, count, seed, name)
