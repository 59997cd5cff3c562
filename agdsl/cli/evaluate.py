"""`agc eval`"""

import json
from typing import Annotated, Any

import typer

from agdsl.cli.arguments import with_options
from agdsl.errors import OptionError


@with_options("metric", "tokens", "spans", "separator", "encoding", "gold_format", "tiers")
def command(
    predicted: Annotated[str, typer.Argument(metavar="PREDICTED", help="Analyses, in any format.")],
    gold: Annotated[str, typer.Argument(metavar="GOLD", help="The right analyses, or labels.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores as JSON.")] = False,
    predicted_format: Annotated[
        str | None, typer.Option(metavar="NAME", help="The format of PREDICTED, as --gold-format.")
    ] = None,
    **options: Any,
) -> None:
    """Score analyses against gold."""
    from agdsl.analysis.scores import evaluate

    if predicted == gold == "-":
        raise OptionError("only one of PREDICTED and GOLD can be standard input")
    scores = evaluate(predicted, gold, predicted_format=predicted_format, **options)
    print(json.dumps(scores.as_dict(), ensure_ascii=False) if as_json else scores)
