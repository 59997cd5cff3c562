"""`agc new`"""

import re
from pathlib import Path
from typing import Annotated

import typer

from agdsl.errors import GrammarError, OptionError
from agdsl.language.library import GRAMMARS
from agdsl.language.skeleton import library_files
from agdsl.shell import quoted


def command(
    folder: Annotated[
        Path, typer.Argument(metavar="NAME", help="The library's name, and the folder to make.")
    ],
) -> None:
    """Write the skeleton of a grammar library that pip can install."""
    name = folder.name
    if not re.fullmatch(r"[a-z]([a-z0-9_-]*[a-z0-9])?", name):
        raise OptionError(
            f"{name!r} cannot name a library: start with a letter, and use a-z, digits, _ and -"
        )
    if name == "std" or (GRAMMARS / name).is_dir():
        raise OptionError(f"'{name}' is the name of a bundled library; choose another")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise GrammarError(f"{folder} already exists; nothing was written")
    for relative, text in library_files(name).items():
        path = folder / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="\n")
        print(path)
    # A bare name would make pip look for a package of that name in its index.
    local = str(folder) if folder.is_absolute() else f"./{folder}"
    print(f"\nNext: pip install {quoted(local)}\nThen: agc show {name}/example")
