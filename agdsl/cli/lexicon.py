"""`agc lexicon`"""

import sys
from collections import Counter
from typing import Annotated

import typer

from agdsl.cli.arguments import ModelArgument
from agdsl.errors import ModelError


def command(
    model: ModelArgument,
    spans: Annotated[
        str | None, typer.Option(metavar="X,Y", help="Whose yields. Default: the outputs'.")
    ] = None,
    top: Annotated[int | None, typer.Option(metavar="N", min=0, help="Only the first N.")] = None,
) -> None:
    """Print the learned yields, commonest first, as file() reads them."""
    from agdsl.api.loading import load_model
    from agdsl.language.files import list_line
    from agdsl.render.trees import GAP_TEXT

    trained = load_model(model)
    lexicon = trained.lexicon(spans or trained.listed_outputs or None)
    if not (spans or trained.grammar.outputs or len(lexicon)):
        raise ModelError(f"{model} has no lexicon: nothing is adapted, and nothing is an output")
    counts: Counter[str] = Counter()
    for text, count in zip(lexicon["yield"], lexicon["count"].tolist(), strict=True):
        if GAP_TEXT not in text:
            counts[text] += count
    sys.stdout.writelines(f"{list_line(text)}\n" for text, _ in counts.most_common(top))
