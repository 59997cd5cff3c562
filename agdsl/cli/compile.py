"""`agc compile`"""

import sys
from functools import partial
from typing import Annotated, Any

import typer

from agdsl.cli.arguments import GrammarArgument, ParamsOption, parse_params, with_options
from agdsl.options import COMPILE_OPTIONS


@with_options(*COMPILE_OPTIONS)
def command(
    grammar: GrammarArgument,
    data: Annotated[
        str | None, typer.Argument(metavar="[DATA]", help="Fills sets such as `.`.")
    ] = None,
    param: ParamsOption = None,
    complete: Annotated[bool, typer.Option("--all", help="List every lexical rule.")] = False,
    **options: Any,
) -> None:
    """Show the indexed binarized grammar that the engine runs."""
    from agdsl.api.conversion import compiled_lines

    warn = partial(print, file=sys.stderr)
    lines = compiled_lines(
        grammar, data, params=parse_params(param), complete=complete, warn=warn, **options
    )
    sys.stdout.writelines(f"{line}\n" for line in lines)
