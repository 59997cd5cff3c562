"""The two levels of interlinear text, as a grammar's outputs."""

from agdsl.compiler.front.expanded import ExpandedGrammar
from agdsl.corpus.known.levels import Levels
from agdsl.graphs import reached
from agdsl.options import Options, span_names

_MOST_LEVEL_LABELS = 100  # More are topics or fields, and take long to compare.


def with_morphs(grammar: ExpandedGrammar, morphs: str) -> str:
    """The --spans that show words and their morphs."""
    return ",".join(dict.fromkeys([*grammar.outputs, *span_names(morphs)]))


def spans_to_show(grammar: ExpandedGrammar, options: Options, format: str | None) -> str | None:
    """Those that this format needs of a trained model, if they are not its own."""
    wanted = format == "interlinear" and not options.spans
    return with_morphs(grammar, options.morphs) if wanted and options.morphs else None


def levels_of(grammar: ExpandedGrammar, declared: tuple[str, ...], options: Options) -> Levels:
    """Outputs are morphs if they stand inside others, or inside the `declared` ones."""
    children = {
        each.name: [
            part
            for alternative in each.alternatives
            if isinstance(alternative.body, tuple)
            for part in alternative.body
            if isinstance(part, str)
        ]
        for each in grammar.nonterminals
    }

    def has_outputs(name: str) -> bool:
        return not set(reached(children[name], children.__getitem__)).isdisjoint(outputs - {name})

    outputs = set(grammar.outputs)
    if len(outputs) > _MOST_LEVEL_LABELS:
        return Levels()
    outer = list(filter(has_outputs, grammar.outputs))
    morphs = bool(outer) or any(map(has_outputs, declared))
    morphs |= bool(options.morphs) and outputs.issubset(span_names(options.morphs or ""))
    label = outer[0] if len(outer) == 1 else None
    return Levels(morphs, label, options.format == "interlinear" and (bool(outer) or not morphs))
