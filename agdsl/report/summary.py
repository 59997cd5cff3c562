"""What a run says after sampling."""

import math
from typing import Any

from agdsl.errors import printable
from agdsl.render.progress_bars import counted

_SHOWN_OUTPUTS, _SHOWN_YIELDS, _SHOWN_PHRASES, _SHOWN_LINES = 8, 10, 6, 5


def summary(model: Any) -> str:
    """Lines on the training, on what it learned and on the scores."""
    learned = _topic_lines(model) if model.topic_family else _lexicon_lines(model)
    lines = [*model.training_lines(), *learned, *known_lines(model), *agreement_lines(model)]
    return "\n".join([*map(printable, lines), *([str(model.scores)] if model.scores else [])])


def known_lines(model: Any) -> list[str]:
    """What came of the known analyses."""
    weight, score = model.options.known_weight or 1, model.cross_validation
    lines = [f"Each known item counts {weight:,} times."] if weight > 1 else []
    return [*lines, str(score)] if score else lines


def agreement_lines(model: Any) -> list[str]:
    """How far `agc parse` would repeat the run, if the run has saved a model."""
    if not model.options.out:
        return []
    lines = []
    if model.model_agreement is not None:
        share = math.floor(100 * model.model_agreement)
        lines.append(f"The saved model agrees with the run on {share}% of the spans.")
    if len(model.learned.weighted.vocabulary) == 1:
        lines.append(
            "The saved model has none of the data's words, since no two rows share a symbol. Break"
            " the data into lines, or give --keep-rare."
        )
    if missed := model.missed_examples:
        shown = ", ".join(map(str, missed[:_SHOWN_LINES])) + ", …" * (len(missed) > _SHOWN_LINES)
        lines.append(
            f"The model gets {counted(len(missed), 'example')} wrong (line {shown}). Look there for"
            " a contradiction, or for a word of one row, which it keeps only with --keep-rare."
        )
    return lines


def _topic_lines(model: Any) -> list[str]:
    topics, lines = model.topics, []
    sizes = topics.word_counts.sum(axis=1)
    tops = topics.top_words(_SHOWN_YIELDS), topics.top_phrases(_SHOWN_PHRASES)
    for name, size, words, phrases in zip(topics.names, sizes, *tops, strict=True):
        share = size / max(sizes.sum(), 1)
        lines.append(f"{name} {share:4.0%}  {' '.join(word[:40] for word in words)}".rstrip())
        if phrases:
            lines.append(" " * (len(name) + 7) + ", ".join(phrase[:60] for phrase in phrases))
    if math.isfinite(model.coherence):
        held_out = f"; held-out perplexity {model.perplexity:,.0f}"
        held_out = held_out if math.isfinite(model.perplexity) else ""
        lines.append(f"Coherence (NPMI) {model.coherence:.3f}{held_out}.")
    return lines


def _lexicon_lines(model: Any) -> list[str]:
    adapted = {each.name for each in model.grammar.nonterminals if each.adaptor}
    names = [name for name in model.grammar.outputs if name in adapted][:_SHOWN_OUTPUTS]
    if not names:
        return []
    lexicon, lines = model.lexicon(names), []
    between = ", " if model.setup.corpus.tokenizer.of_words else " "
    for name in names:
        if len(yields := lexicon["yield"][lexicon["nonterminal"] == name]):
            commonest = between.join(text[:40] for text in yields[:_SHOWN_YIELDS])
            lines.append(f"{name}: {len(yields):,} distinct, led by {commonest}")
    return lines
