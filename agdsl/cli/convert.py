"""`agc convert`"""

import sys
from functools import partial
from typing import Annotated, Any

import typer

from agdsl.cli.arguments import GrammarArgument, ParamsOption, parse_params, with_options
from agdsl.options import COMPILE_OPTIONS, MORPH_WEIGHT


@with_options(*COMPILE_OPTIONS)
def command(
    grammar: GrammarArgument,
    to: Annotated[
        str, typer.Option("--to", metavar="ag|lt|tokenizer|sentences", help="The format to write.")
    ],
    data: Annotated[
        str | None,
        typer.Option(
            metavar="DATA", help="Fills sets such as `.`; or is the text for a tokenizer."
        ),
    ] = None,
    learned: Annotated[
        bool, typer.Option("--learned", help="Leave a treebank's or NLTK's rules open to training.")
    ] = False,
    vocab_size: Annotated[
        int | None, typer.Option(metavar="N", help="How many pieces a tokenizer has.")
    ] = None,
    morph_weight: Annotated[
        float | None,
        typer.Option(
            metavar="W",
            help="0 gives the fewest tokens; more follows the model's cuts more closely.",
            show_default=str(MORPH_WEIGHT),
        ),
    ] = None,
    special_token: Annotated[
        list[str] | None, typer.Option(metavar="TOKEN", help="A tokenizer's; may be repeated.")
    ] = None,
    param: ParamsOption = None,
    **options: Any,
) -> None:
    """Convert a grammar from or to py-cfg's format; MorphAGram's and PyAdaGram's are read too.

    GRAMMAR may also be a treebank, a grammar in NLTK's notation or a trained PCFG.
    With --to tokenizer it is a trained model, and the result is a tokenizer.json.
    """
    from agdsl.api.conversion import convert

    warn = partial(print, file=sys.stderr)
    options |= {"params": parse_params(param), "learned": learned, "warn": warn, "report": warn}
    options |= {"vocab_size": vocab_size, "morph_weight": morph_weight}
    sys.stdout.write(convert(grammar, to, data, special_tokens=special_token or (), **options))
