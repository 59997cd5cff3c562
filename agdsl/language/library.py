"""Finds grammars by name: the bundled ones, those in `AG_PATH`, then installed packages'."""

import os
import re
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from agdsl.errors import GrammarError

ENTRY_POINT_GROUP = "agdsl.libraries"

_PACKAGE = Path(__file__).parent.parent
# A wheel holds the folders inside the package, and a checkout beside it.
_BUNDLE = _PACKAGE if (_PACKAGE / "stdlib").is_dir() else _PACKAGE.parent
STDLIB, GRAMMARS = _BUNDLE / "stdlib", _BUNDLE / "grammars"


class Root(NamedTuple):
    prefix: tuple[str, ...]
    folder: Path


class Library(NamedTuple):
    path: Path
    folder: Path | None  # Its files may read nothing outside it. The bundled ones are trusted.


def lies_inside(path: Path, folder: Path) -> bool:
    """Wherever links lead."""
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def find_library(name: str) -> Library | None:
    """The file that `wordseg.colloc` or `wordseg/colloc` names."""
    parts = tuple(re.split(r"[./]", name))
    if not all(re.fullmatch(r"[^\\:\0]+", part) for part in parts):
        return None
    for root in _roots():
        if parts[: len(root.prefix)] == root.prefix:
            # A package's name alone is its file of that name.
            *folders, stem = parts[len(root.prefix) :] or root.prefix
            path = root.folder.joinpath(*folders, f"{stem}.ag")
            if os.path.isfile(path):
                if library := _library(root, path):
                    return library
                raise GrammarError(
                    f"{path} is a link that leads out of its library; put the folder that it leads"
                    " to in AG_PATH, if you trust it"
                )
    return None


def all_libraries() -> dict[str, Path]:
    """Every file that can be found, by its name with slashes."""
    found: dict[str, Path] = {}
    for root in _roots():
        for path in sorted(root.folder.rglob("*.ag")):
            parts = (*root.prefix, *path.relative_to(root.folder).with_suffix("").parts)
            if not any("." in part for part in parts) and path.is_file() and _library(root, path):
                found.setdefault("/".join(parts), path)
    return found


def _library(root: Root, path: Path) -> Library | None:
    """A package is one library, and so is each folder inside one of `AG_PATH`."""
    if root.folder in (STDLIB, GRAMMARS):
        return Library(path, None)
    top, *below = path.relative_to(root.folder).parts
    folder = root.folder / top if below and not root.prefix else root.folder
    inside = lies_inside(path, folder) and lies_inside(folder, root.folder)
    return Library(path, folder) if inside else None


def _roots() -> Iterator[Root]:
    yield Root(("std",), STDLIB)
    yield Root((), GRAMMARS)
    for folder in filter(None, os.environ.get("AG_PATH", "").split(os.pathsep)):
        yield Root((), Path(folder))
    from importlib.metadata import entry_points  # Slow, and seldom reached.

    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name):
        for package_folder in _package_folders(entry.value.partition(":")[0].strip()):
            yield Root(tuple(entry.name.split(".")), package_folder)


def _package_folders(package: str) -> list[Path]:
    """Where a package lies, found without importing it or its parents: a grammar runs no code."""
    top, *below = package.split(".")
    try:
        spec = find_spec(top)
    except (ImportError, ValueError):
        return []
    folders = spec.submodule_search_locations if spec else None
    return [Path(folder, *below) for folder in folders or ()]
