"""What a run says after sampling."""

import numpy as np

from agdsl.errors import printable
from agdsl.render.progress_bars import counted
from agdsl.training.convergence import OBJECTIVES
from agdsl.training.pcfg.methods import is_iterative, is_sampling
from agdsl.training.result import TrainingResult
from agdsl.training.schedule import kept_sweeps

_SHOWN_CHAINS, _SHOWN_OUTPUTS, _SHOWN_YIELDS, _SHOWN_PHRASES = 8, 8, 10, 6


def summary(model: TrainingResult) -> str:
    """Lines on the chains, on what they learned and on the scores."""
    learned = _topic_lines(model) if model.topic_family else _lexicon_lines(model)
    lines = [*_chain_lines(model), *str(model.convergence).splitlines(), *learned]
    return "\n".join([*map(printable, lines), *([str(model.scores)] if model.scores else [])])


def _chain_lines(model: TrainingResult) -> list[str]:
    options, trace = model.options, model.trace
    if not is_sampling(options):
        return _estimate_lines(model)
    acceptance = np.mean(trace["acceptance"][trace["sweep"] > (options.burn_in or 0)])
    ends = [f"{state.log_probability:,.0f}" for state in model.states[:_SHOWN_CHAINS]]
    return [
        f"Kept {counted(options.chains * len(kept_sweeps(options)), 'sample')};"
        f" {acceptance:.0%} of moves were accepted.",
        f"Last log probability: {'  '.join(ends)}" + "  ..." * (options.chains > _SHOWN_CHAINS),
    ]


def _topic_lines(model: TrainingResult) -> list[str]:
    topics, lines = model.topics, []
    sizes = topics.word_counts.sum(axis=1)
    tops = topics.top_words(_SHOWN_YIELDS), topics.top_phrases(_SHOWN_PHRASES)
    for name, size, words, phrases in zip(topics.names, sizes, *tops, strict=True):
        share = size / max(sizes.sum(), 1)
        lines.append(f"{name} {share:4.0%}  {' '.join(word[:40] for word in words)}".rstrip())
        if phrases:
            lines.append(" " * (len(name) + 7) + ", ".join(phrase[:60] for phrase in phrases))
    return lines


def _estimate_lines(model: TrainingResult) -> list[str]:
    options, best = model.options, model.states[model.best_chain]
    if not is_iterative(options):
        return [f"Log probability of the trees: {best.log_probability:,.4f}"]
    ends = [f"{state.log_probability:,.4f}" for state in model.states[:_SHOWN_CHAINS]]
    more = "  ..." * (options.chains > _SHOWN_CHAINS)
    return [f"{OBJECTIVES[options.method]}: {'  '.join(ends)}{more}"]


def _lexicon_lines(model: TrainingResult) -> list[str]:
    adapted = {each.name for each in model.grammar.nonterminals if each.adaptor}
    names = [name for name in model.grammar.outputs if name in adapted][:_SHOWN_OUTPUTS]
    if not names:
        return []
    lexicon, lines = model.lexicon(names), []
    between = ", " if model.setup.corpus.options.tokens == "words" else " "
    for name in names:
        if len(yields := lexicon["yield"][lexicon["nonterminal"] == name]):
            commonest = between.join(text[:40] for text in yields[:_SHOWN_YIELDS])
            lines.append(f"{name}: {len(yields):,} distinct, led by {commonest}")
    return lines
