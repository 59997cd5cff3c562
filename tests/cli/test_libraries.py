"""`agc list`, `show` and `new`."""

import re
import runpy
import subprocess
import sys

import pytest

from agdsl.compiler.front.load import parse_grammar
from tests.support.cli import agc
from tests.support.rules import rules


def test_list_gives_names_and_descriptions(tmp_path, monkeypatch):
    (tmp_path / "mine.ag").write_text("# My \x1b[b] own.\n# More.\nS -> (")
    (tmp_path / "binary.ag").write_bytes(b"\xff\x00\xfe")
    monkeypatch.setenv("AG_PATH", str(tmp_path))
    status, out, _ = agc("list")
    listed = dict(line.split(maxsplit=1) for line in out.splitlines())
    assert status == 0
    assert {"wordseg/colloc", "std/syllables"} < set(listed)
    assert listed["mine"] == "My \\u001b[b] own."
    assert listed["binary"].startswith("(unreadable")


def test_show_prints_a_grammar_to_start_from_and_its_imports_parameters(tmp_path):
    (tmp_path / "lib.ag").write_text("param n = 3  # how many\nS -> .{n}")
    (tmp_path / "g.ag").write_text('# Mine.\nimport "./lib.ag" (*)')
    status, out, _ = agc("show", tmp_path / "g.ag")
    assert status == 0
    assert out.startswith('# Mine.\nimport "./lib.ag" (*)\n')
    assert "n = 3  how many" in out
    assert parse_grammar(out, path=str(tmp_path / "copy.ag")).start == "S"


@pytest.mark.parametrize(
    ("name", "status"), [("std", 2), ("wordseg", 2), ("My Lib", 2), ("used", 1)]
)
def test_new_refuses_a_bad_name_or_a_folder_in_use(name, status, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "used").mkdir()
    (tmp_path / "used/README.md").write_text("mine")
    assert agc("new", name).status == status
    assert [path.name for path in sorted(tmp_path.rglob("*"))] == ["used", "README.md"]


def test_a_new_library_passes_its_test_and_works_once_pip_installs_it(tmp_path, monkeypatch):
    project, site = tmp_path / "bantu-verbs", tmp_path / "site"
    assert agc("new", project).status == 0
    runpy.run_path(project / "tests/test_example.py")["test_example_finds_words"]()
    (project / "agdsl_bantu_verbs/__init__.py").write_text("raise SystemExit('code was run')")
    install = ["-m", "pip", "install", "--no-index", "--no-build-isolation", "--no-cache-dir"]
    subprocess.run([sys.executable, *install, "--target", site, project], check=True)
    assert "bantu-verbs" not in agc("list").out

    monkeypatch.syspath_prepend(site)
    assert re.search(r"^bantu-verbs/example +Cuts each line", agc("list").out, re.MULTILINE)
    assert "longest = 20" in agc("show", "bantu-verbs/example").out
    grammar = parse_grammar('import bantu-verbs.example (*)\nWord += "ke"')
    assert '"ke"' in rules(grammar)["Word"]
