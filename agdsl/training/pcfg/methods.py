"""Which estimator a run uses, what it cannot be combined with, and when it stops."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.front.expanded import ExpandedGrammar
from agdsl.errors import GrammarError, OptionError
from agdsl.options import Options, spelling

_NOT_WITH_TREES = ("known", "samples", "from_", "column", "group", "keep_spaces")


def is_sampling(options: Options) -> bool:
    """If not, a chain holds one estimate and each item's one tree."""
    return options.method in ("mh", "gibbs") and not options.trees


def is_iterative(options: Options) -> bool:
    return options.method in ("em", "vb") and not options.trees


def check_method(options: Options, given: Mapping[str, Any], grammar: ExpandedGrammar) -> None:
    asked = "--trees" if options.trees else f"--method {options.method}"
    adapted = next((each.name for each in grammar.nonterminals if each.adaptor), None)
    if adapted and (options.trees or options.method != "mh"):
        instead = "give the analyses with --known" if options.trees else "use --method mh"
        raise GrammarError(
            f"{asked} is for grammars with no adaptors, and {grammar.name} adapts '{adapted}';"
            f" {instead}, or remove `adapt`"
        )
    for name in _NOT_WITH_TREES if options.trees else ():
        if given.get(name):
            raise OptionError(f"--trees cannot be combined with --{spelling(name)}")
    for name in () if is_sampling(options) else ("known", "samples"):
        if given.get(name):
            raise OptionError(
                f"--{name} needs --method mh or gibbs, since {asked} draws no samples"
            )


def settled_method(options: Options, given: Mapping[str, Any], grammar: ExpandedGrammar) -> Options:
    """A grammar with nothing to learn is not trained, unless its samples are asked for."""
    learns = any(each.adaptor or not each.fixed for each in grammar.nonterminals)
    asked = {"method", "samples", "known", "trees", "from_"} & {*given, *grammar.settings}
    if not learns and not asked:
        options = replace(options, method="none")
    if is_iterative(options):
        return replace(options, burn_in=0, thin=1)
    if not is_sampling(options):
        return replace(options, chains=1, sweeps=1, burn_in=0, thin=1)
    return options


def has_converged(objectives: NDArray[np.float64], options: Options) -> bool:
    """Whether more sweeps would change nothing, given the objective after each so far."""
    if not is_iterative(options):
        return len(objectives) > 0 and not is_sampling(options)
    if len(objectives) < 2:
        return False
    return bool(
        abs(objectives[-1] - objectives[-2]) < options.tolerance * (abs(objectives[-1]) + 1)
    )
