"""`agc convert`"""

import sys
from functools import partial
from typing import Annotated, Any

import typer

from agdsl.cli.arguments import GrammarArgument, ParamsOption, parse_params, with_options
from agdsl.options import COMPILE_OPTIONS


@with_options(*COMPILE_OPTIONS)
def command(
    grammar: GrammarArgument,
    to: Annotated[str, typer.Option("--to", metavar="ag|lt", help="The format to write.")],
    data: Annotated[
        str | None,
        typer.Option("--data", metavar="DATA", help="With --to lt: fills sets such as `.`."),
    ] = None,
    learned: Annotated[
        bool, typer.Option("--learned", help="Leave a treebank's or NLTK's rules open to training.")
    ] = False,
    param: ParamsOption = None,
    **options: Any,
) -> None:
    """Convert a grammar from or to py-cfg's format; MorphAGram's and PyAdaGram's are read too.

    GRAMMAR may also be a treebank, a grammar in NLTK's notation or a trained PCFG.
    """
    from agdsl.api.conversion import convert

    warn = partial(print, file=sys.stderr)
    params = parse_params(param)
    sys.stdout.write(
        convert(grammar, to, data, params=params, learned=learned, warn=warn, **options)
    )
