"""Filling the template. It escapes all that is not Markup, which only `drawing` provides."""

from functools import cache
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from agdsl import __version__
from agdsl.analysis.topics import Topics
from agdsl.errors import printable
from agdsl.language.highlighting import AgLexer
from agdsl.language.lt_translation import is_lt
from agdsl.language.source import SourceFile
from agdsl.render.boxes import ANALYSIS_STYLE, SHADES
from agdsl.render.drawing import clipped
from agdsl.render.progress_bars import counted
from agdsl.render.tables import Table
from agdsl.report import examples, plots
from agdsl.report.command import repeating_command
from agdsl.report.listings import cell_text, lexicon_listings, rule_listing
from agdsl.report.summary import agreement_lines, known_lines
from agdsl.training.chains import FAMILY_COLUMNS
from agdsl.training.run.result import TrainingResult
from agdsl.training.schedule import kept_sweeps

_MOST_SOURCES, _SOURCE_CHARACTERS, _MOST_FAMILIES = 12, 12_000, 8
_MOST_SPELLED_SPANS = 500_000
_MOST_TOPICS, _TOPIC_WORDS, _TOPIC_PHRASES = 200, 12, 8


class SourceText(NamedTuple):
    name: str
    tokens: list[tuple[str, str]]  # The kind and text of each.
    lines_left_out: int


class TopicCard(NamedTuple):
    name: str
    share: float
    words: list[tuple[str, float]]  # With each one's count, as a share of the first's.
    phrases: list[str]


def report_html(model: Any) -> str:
    """That of a run of any trainer."""
    setup, grammar, (analyses, trees) = model.setup, model.grammar, model.shown
    has_chains = isinstance(model, TrainingResult)
    lexicons = lexicon_listings(grammar, _lexicon(model) if has_chains else model.lexicon())
    ranked = lexicons[: plots.MOST_LINES]
    has_spans = len(analyses.spans) > 0
    return template("report.html").render(
        version=__version__,
        model=model,
        known_lines=[*known_lines(model), *agreement_lines(model)],
        data_name=PurePath(setup.corpus.name).name or setup.corpus.name,
        command=repeating_command(setup),
        sources=[_source(*source) for source in list(grammar.sources.items())[:_MOST_SOURCES]],
        lexicons=lexicons,
        ranked=ranked,
        ranks=ranked and plots.rank_frequency_plot([listing.counts for listing in ranked]),
        rules=rule_listing(model.listed_rules),
        topics=_topic_cards(model.topics) if model.topic_family else [],
        analyses=examples.spread_analyses(analyses) if has_spans else [],
        doubtful=examples.doubtful_analyses(analyses) if has_spans else [],
        shades=list(zip(SHADES, examples.shade_shares(analyses), strict=True)),
        trees=examples.drawn_trees(trees.corpus, trees) if len(trees.corpus.items) else [],
        **(_of_chains(model) if has_chains else _of_a_stream(model)),
    )


def _of_chains(model: TrainingResult) -> dict[str, Any]:
    sampled = model.trainer.draws_samples
    return {
        "sample_rows": 0,
        "sampled": sampled,
        "convergence": model.convergence,
        "probabilities": _probabilities(model),
        "kept": len(kept_sweeps(model.options)) * len(model.states),
        "traces": _traces(model),
        "family_traces": _family_traces(model) if sampled else [],
    }


def _of_a_stream(model: Any) -> dict[str, Any]:
    whose = "the learned decoder's" if model.learned.decoder else "the model's"
    return {
        "sample_rows": len(model.shown[0]),
        "sampled": False,
        "probabilities": f"{whose} probability",
        "traces": [],
    }


@cache
def template(name: str) -> Template:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=_spelled_out,
    )
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.filters.update(cell=cell_text, counted=counted, clipped=clipped)
    environment.globals.update(plots=plots, analysis_style=ANALYSIS_STYLE)
    return environment.get_template(name)


def _spelled_out(value: Any) -> Any:
    """Control characters would be invisible, or would reorder the text around them."""
    return "\n".join(map(printable, value.split("\n"))) if type(value) is str else value


def _probabilities(model: TrainingResult) -> str:
    if model.trainer.draws_samples and model.probability_kind != "votes":
        return f"{model.probability_kind} probability"
    if model.convergence.verdict in ("mixed", "converged", "exact"):
        return "its posterior probability"
    return "its share of the chains' votes"


def _source(path: str, text: str) -> SourceText:
    shown = text
    if len(text) > _SOURCE_CHARACTERS:
        shown = text[:_SOURCE_CHARACTERS].rpartition("\n")[0] or text[:_SOURCE_CHARACTERS]
    tokens = [("Text", shown)]
    if not is_lt(SourceFile(path, shown)):
        tokens = [(kind[0], piece) for _, kind, piece in AgLexer().get_tokens_unprocessed(shown)]
    # The rest of the path would tell the report's readers about its author's machine.
    return SourceText(PurePath(path).name, tokens, text[len(shown) + 1 :].count("\n"))


def _lexicon(model: TrainingResult) -> Table:
    """What is adapted, and the other outputs too if their spans are few enough to spell out."""
    adapted = model.lexicon()
    plain = {each.name for each in model.grammar.nonterminals if not each.adaptor}
    names = [name for name in model.grammar.outputs if name in plain]
    if not names or model.topic_family or len(model.analyses.spans) > _MOST_SPELLED_SPANS:
        return adapted
    others = model.lexicon(names)
    return Table({name: np.append(adapted[name], others[name]) for name in adapted.columns})


def _chains(model: TrainingResult, column: str) -> list[Any]:
    return np.split(model.trace[column], np.cumsum([state.sweeps for state in model.states])[:-1])


def _traces(model: TrainingResult) -> list[plots.Plot]:
    burn_in, chains = model.options.burn_in or 0, _chains(model, "log_probability")
    objective = model.trainer.objective
    if not objective:
        return []
    traces = [plots.trace_plot(objective, chains, burn_in)]
    if model.trainer.draws_samples:
        traces.append(
            plots.trace_plot(f"{objective} after the burn-in", chains, burn_in, burn_in + 1)
        )
    return traces


def _family_traces(model: TrainingResult) -> list[plots.Plot]:
    families = model.setup.binarized.family_names[:_MOST_FAMILIES]
    titles = {f"{f}_{column}": f"{f}: {column}" for f in families for column in FAMILY_COLUMNS}
    return [
        plots.trace_plot(title, _chains(model, column), model.options.burn_in or 0)
        for column, title in (titles | {"acceptance": "Share of moves accepted"}).items()
    ]


def _topic_cards(topics: Topics) -> list[TopicCard]:
    sizes, phrases = topics.word_counts.sum(axis=1), topics.top_phrases(_TOPIC_PHRASES)
    words, cards = topics.top_words(_TOPIC_WORDS), []
    for topic in np.argsort(-sizes, kind="stable")[:_MOST_TOPICS].tolist():
        counts = np.sort(topics.word_counts[topic])[::-1][: len(words[topic])]
        bars = list(zip(words[topic], (counts / counts[:1]).tolist(), strict=True))
        share = sizes[topic] / max(sizes.sum(), 1)
        cards.append(TopicCard(topics.names[topic], share, bars, phrases[topic]))
    return cards
