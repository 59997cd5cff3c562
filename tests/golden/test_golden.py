"""Each .ag file in good/ and bad/ gives its .expected file. `UPDATE_GOLDEN=1` writes those anew."""

import os
from pathlib import Path

import pytest

from agdsl.compiler.front.load import load_grammar
from tests.support.cli import agc
from tests.support.rules import listing

HERE = Path(__file__).parent


def cases(folder):
    paths = sorted((HERE / folder).glob("*.ag"))
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.stem)


def compare(path, text):
    expected = path.with_suffix(".expected")
    if os.environ.get("UPDATE_GOLDEN"):
        expected.write_text(text, encoding="utf-8")
    assert text == expected.read_text(encoding="utf-8")


@cases("bad")
def test_errors(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    status, out, err = agc("check", path.name)
    assert (status, out) == (1, "")
    compare(path, err)


@cases("good")
def test_expansions(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    grammar = load_grammar(path.name)
    compare(path, "".join(f"{line}\n" for line in [*grammar.warnings, *listing(grammar)]))
