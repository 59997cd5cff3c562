"""`agc topics`"""

import sys
from typing import Annotated, Any

import typer

from agdsl.cli.arguments import ModelArgument, with_options
from agdsl.options import READ_OPTIONS


@with_options(*READ_OPTIONS, "jobs")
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
    from agdsl.api.fitting import load_model

    trained = load_model(model)
    if data is None:
        sys.stdout.writelines(trained.topics.table(top).text("\t"))
        return
    for number, table in enumerate(trained.document_tables(data, **options)):
        header, *rows = table.text("\t")
        sys.stdout.writelines(rows if number else [header, *rows])
