"""`agc show`"""

import json
import sys
from typing import Annotated

import typer

from agdsl.errors import printable


def command(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="Such as wordseg/colloc, std.syllables or a file.")
    ],
) -> None:
    """Print a grammar's or a library's source, and its parameters."""
    from agdsl.compiler.front.imports import load_modules
    from agdsl.compiler.front.load import read_grammar
    from agdsl.compiler.front.parameters import bind_parameters
    from agdsl.language.source import ProblemLog

    source, problems = read_grammar(name), ProblemLog()
    sys.stdout.write(source.text)
    if source.path.endswith(".lt"):
        return
    _, parameters = bind_parameters(load_modules(source, problems), {}, problems)
    problems.finish()
    # As comments, so that the output is still a grammar to start from.
    if parameters:
        print("\n# Parameters, with those of the imports (set one with -p NAME=VALUE):")
    for key, parameter in parameters.items():
        default = json.dumps(parameter.value, ensure_ascii=False)
        print(printable(f"#   {key} = {default}  {parameter.help}".rstrip()))
