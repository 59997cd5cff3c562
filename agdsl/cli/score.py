"""`agc score`"""

import sys
from typing import Annotated, Any

import typer

from agdsl.cli.arguments import (
    DataArgument,
    GrammarOrModelArgument,
    ParamsOption,
    parse_params,
    with_options,
)
from agdsl.options import SCORE_OPTIONS


@with_options(*SCORE_OPTIONS)
def command(
    source: GrammarOrModelArgument,
    data: DataArgument,
    best: Annotated[
        bool, typer.Option("--best", help="Print the best parse's log probability, and the parse.")
    ] = False,
    param: ParamsOption = None,
    **options: Any,
) -> None:
    """Print the natural-log probability of each item; -inf if it has no parse.

    A grammar's probabilities are its weights, normalised.
    """
    params = parse_params(param)
    from agdsl.api.scoring import scored_chunks
    from agdsl.render.progress import announcing_compilation
    from agdsl.render.progress_bars import default_progress

    with announcing_compilation(default_progress(options["quiet"], lines=True).note):
        for chunk in scored_chunks(source, data, params, options, best):
            sys.stdout.write(chunk.text())
            sys.stdout.flush()
