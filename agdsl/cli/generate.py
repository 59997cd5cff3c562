"""`agc generate`"""

import sys
from typing import Annotated, Any

import typer

from agdsl.cli.arguments import GrammarOrModelArgument, ParamsOption, parse_params, with_options
from agdsl.options import GENERATE_OPTIONS


@with_options(*GENERATE_OPTIONS)
def command(
    source: GrammarOrModelArgument,
    count: Annotated[int, typer.Option("-n", metavar="N", help="How many items.")] = 10,
    data: Annotated[
        str | None,
        typer.Option("--data", metavar="FILE", help="Fills a grammar's `.` and other sets."),
    ] = None,
    param: ParamsOption = None,
    **options: Any,
) -> None:
    """Print items drawn from a grammar's prior, or from a trained model."""
    params = parse_params(param)
    from agdsl.api.scoring import generated_blocks
    from agdsl.render.progress import announcing_compilation
    from agdsl.render.progress_bars import default_progress

    with announcing_compilation(default_progress(options["quiet"], lines=True).note):
        sys.stdout.writelines(generated_blocks(source, count, data, params, options))
