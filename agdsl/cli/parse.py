"""`agc parse`"""

from typing import Any

from agdsl.cli.arguments import DataArgument, ModelArgument, with_options
from agdsl.cli.printing import print_blocks
from agdsl.options import PARSE_OPTIONS


@with_options(*PARSE_OPTIONS, defaults=False)
def command(model: ModelArgument, data: DataArgument, **options: Any) -> None:
    """Analyse new data with a trained model, which stays as it is.

    The data is cut into symbols as the training data was.
    """
    from agdsl.api.loading import load_for_applying
    from agdsl.render.progress import announcing_compilation
    from agdsl.render.progress_bars import default_progress

    with announcing_compilation(default_progress(options["quiet"], lines=True).note):
        print_blocks(load_for_applying(model).parse_text(data, **options))
