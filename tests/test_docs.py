"""Runs the examples in README.md and docs/*.md.

A page's fenced blocks run in order, in one scratch folder that holds a copy of docs/examples
(at that same path). What a block does depends on its opening fence:

    ```ag                  a whole grammar, which must load
    ```ag file=words.ag    the same, and saved under that name; `file=` works in any language
    ```console             each `$ agc ...` line runs and must succeed. The lines under it must
                           appear in its output (standard output, then standard error) in that
                           order; `...` stands for any text. Shown output that starts with an
                           error means that the command must fail. `> FILE`, `< FILE` and
                           `| head -N` work, and so do `$ cat FILE` and `$ head -N FILE`
    ```python              runs; a page's blocks share their variables. With `>>>`, a doctest
    ```sh, ```text, ```    not run: for installing, slow runs, corpora and fragments of a grammar

Every relative link must lead to a file.
"""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest

from tests.support.cli import Outcome, agc

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/**/*.md")])
FENCE = re.compile(r"^```(\w*)(?: +file=(\S+))? *\n(.*?)^```$", re.MULTILINE | re.DOTALL)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def run_line(line):
    line, _, head = line.partition(" | head -")
    words = shlex.split(line, comments=True)
    files = {}
    for arrow in "<>":
        if arrow in words:
            place = words.index(arrow)
            files[arrow] = Path(words[place + 1])
            del words[place : place + 2]
    if words[0] in ("cat", "head"):
        head = words[1].lstrip("-") if words[0] == "head" else head
        status, out, err = 0, Path(words[-1]).read_text(encoding="utf-8"), ""
    else:
        assert words[0] == "agc", f"only agc, cat and head run in a console block: {line}"
        status, out, err = agc(*words[1:], stdin=files["<"].read_bytes() if "<" in files else b"")
    if head:
        out = "".join(out.splitlines(keepends=True)[: int(head)])
    if ">" in files:
        files[">"].write_text(out, encoding="utf-8")
        out = ""
    return Outcome(status, out, err)


def run_console(block):
    for example in re.split(r"^\$ ", block.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
        line, *shown = example.rstrip().split("\n")
        status, out, err = run_line(line)
        fails = bool(shown and re.search(r"(^|: )error[:\[]", shown[0]))
        assert (status != 0) == fails, f"{line}\n{err}"
        printed = iter((out + err).splitlines())
        for wanted in shown:
            if wanted.strip() not in ("", "..."):
                pattern = ".*".join(map(re.escape, " ".join(wanted.split()).split("...")))
                found = any(re.fullmatch(pattern, " ".join(row.split())) for row in printed)
                assert found, f"{line}\ndid not print {wanted!r}, but:\n{out[:2000]}{err}"


def run_python(block, variables, page):
    if ">>>" not in block:
        exec(compile(block, str(page), "exec"), variables)
        return
    test = doctest.DocTestParser().get_doctest(block, {}, page.name, str(page), 0)
    test.globs = variables
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert runner.run(test, clear_globs=False).failed == 0


@each_page
def test_examples_run(page, tmp_path, monkeypatch):
    if (ROOT / "docs/examples").exists():
        shutil.copytree(ROOT / "docs/examples", tmp_path / "docs/examples")
    monkeypatch.chdir(tmp_path)
    variables = {}
    for language, name, block in FENCE.findall(page.read_text(encoding="utf-8")):
        if name or language == "ag":
            path = Path(name or "example.ag")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(block, encoding="utf-8")
        if language == "ag":
            from agdsl.compiler.front.load import load_grammar

            load_grammar(str(path), {})
        elif language == "console":
            run_console(block)
        elif language == "python" and not name:
            run_python(block, variables, page)


@each_page
def test_links_lead_to_files(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page.read_text(encoding="utf-8")))
    for target in re.findall(r"\]\((?!\w+:)([^)#]+)[^)]*\)", prose):
        assert (page.parent / target).exists(), target
