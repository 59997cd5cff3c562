"""`agc topics`"""

import sys
from typing import Annotated, Any

import typer

from agdsl.cli.arguments import ModelArgument, with_options
from agdsl.errors import OptionError
from agdsl.options import TOPICS_OPTIONS, check_options, spelling


@with_options(*TOPICS_OPTIONS, defaults=False)
def command(
    model: ModelArgument,
    data: Annotated[
        str | None, typer.Argument(metavar="DATA", help="New documents: a file, a folder or -.")
    ] = None,
    top: Annotated[
        int, typer.Option(metavar="N", min=1, help="Words, and phrases, for each topic.")
    ] = 10,
    **options: Any,
) -> None:
    """Print a topic model's top words and phrases, or the topic proportions of new documents."""
    from agdsl.api.loading import load_for_applying, load_model

    if data is None:
        for name in check_options(options, TOPICS_OPTIONS).keys() - {"quiet"}:
            raise OptionError(f"--{spelling(name)} changes nothing without DATA")
        sys.stdout.writelines(load_model(model).topics.table(top).text("\t"))
        return
    for number, table in enumerate(load_for_applying(model).document_tables(data, **options)):
        header, *rows = table.text("\t")
        sys.stdout.writelines(rows if number else [header, *rows])
