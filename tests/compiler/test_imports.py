import os

import pytest

from agdsl.compiler.front.load import load_grammar
from agdsl.errors import GrammarError
from agdsl.language.library import all_libraries
from tests.support.cli import agc
from tests.support.rules import error_codes, rules

BASE = """
input wordlist
tokens ipa
set sweeps = 7
set chains = 2
param mark = "m"  # what ends a word
index k = 1..2
output Word
Root -> Word
Word -> Part[k] mark
Part[k] -> Helper
Helper -> "base"
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(main, params=None, **files):
        for name, text in {"base": BASE, **files, "main": main}.items():
            (tmp_path / f"{name}.ag").write_text(text)
        return load_grammar("main.ag", params)

    return load


def test_helpers_stay_private(load):
    grammar = load(
        'import "./a.ag" (A)\nimport "./b.ag" (B as C)\nS -> A C Helper\nHelper -> "main"',
        a='A -> Helper\nHelper -> "a"',
        b='B -> Helper\nHelper -> "b"',
    )
    assert rules(grammar) == {
        "S": {"A C Helper": 1},
        "A": {"a.Helper": 1},
        "a.Helper": {'"a"': 1},
        "C": {"b.Helper": 1},
        "b.Helper": {'"b"': 1},
        "Helper": {'"main"': 1},
    }


def test_star_brings_defaults_and_a_named_import_does_not(load):
    grammar = load('import "./base.ag" (*)\ntokens words\nset sweeps = 9')
    assert (grammar.start, grammar.outputs) == ("Root", ("Word",))
    assert (grammar.input, grammar.tokens) == ("wordlist", "words")
    assert grammar.settings == {"sweeps": 9, "chains": 2}
    assert list(grammar.sources) == ["main.ag", "base.ag"]
    named = load('import "./base.ag" (Word)\nS -> Word')
    assert (named.start, named.outputs, named.input, named.settings) == ("S", (), "lines", {})


@pytest.mark.parametrize("order", [("base", "phones"), ("phones", "base")])
def test_a_whole_grammar_gives_the_start_among_several_stars(load, order):
    main = "".join(f'import "./{name}.ag" (*)\n' for name in order)
    assert load(main, phones='Vowel -> "a"').start == "Root"


def test_the_standard_library_gives_no_start(load):
    assert load("import std.symbols (*)\nWord -> Char+").start == "Word"


def test_override_reaches_the_imported_rules(load):
    grammar = load('import "./base.ag" (*)\nHelper += "more" @5\noverride adapt Helper -> "new"')
    assert rules(grammar)["Helper"] == {'"new"': 1, '"more"': 5}
    assert grammar.nonterminals[3].adaptor


def test_override_drops_earlier_additions_and_the_old_rules_helpers(load):
    grammar = load(
        'import "./mid.ag" (*)\noverride Word -> "w"', mid='import "./base.ag" (*)\nWord += "mid"'
    )
    assert rules(grammar) == {"Root": {"Word": 1}, "Word": {'"w"': 1}}


def test_one_member_is_overridden_or_added_to(load):
    found = rules(load('import "./base.ag" (*)\noverride Part[1] -> "one"\nPart[2] += "two"'))
    assert (found["Part[1]"], found["Part[2]"]) == ({'"one"': 1}, {"Helper": 1, '"two"': 1})


def test_an_index_is_a_default_of_a_star_and_private_otherwise(load):
    assert "Part[3]" in rules(load('import "./base.ag" (*)\nindex k = 1..3'))
    found = rules(load('import "./base.ag" (Word)\nindex k = x, y\nS -> T[k]\nT[k] -> Word'))
    assert {"Part[2]", "T[y]"} < set(found)


def test_parameters_have_one_namespace(load):
    main = 'import "./base.ag" (*)\nparam mark = "main"'
    assert 'Part[1] "main"' in rules(load(main))["Word"]
    assert load(main).parameters["mark"].help == "what ends a word"
    assert 'Part[1] "given"' in rules(load(main, {"mark": "given"}))["Word"]


def test_rival_defaults_draw_a_warning(load):
    main = 'import "./base.ag" (*)\nimport "./a.ag" (A)'
    grammar = load(main, a='param mark = "a"\nA -> mark')
    assert [each.code for each in grammar.warnings] == ["parameter-conflict"]


def test_a_file_imported_twice_is_one_library(load):
    grammar = load(
        'import "./a.ag" (A)\nimport "./base.ag" (Helper)\nS -> A Helper',
        a='import "./base.ag" (Helper)\nA -> Helper',
    )
    assert list(rules(grammar)) == ["S", "A", "Helper"]


def test_a_name_that_a_star_only_passes_on_is_free(load):
    mid = 'import "./base.ag" (Helper)\nS -> Helper'
    found = rules(load('import "./mid.ag" (*)\nS += Helper\nHelper -> "mine"', mid=mid))
    assert found["S"] == {"base.Helper": 1, "Helper": 1}
    assert rules(load('import "./mid.ag" (*)\noverride Helper -> "x"'))["Helper"] == {'"x"': 1}


def test_rival_overrides_must_be_settled(load):
    files = {name: f'import "./base.ag" (*)\noverride Helper -> "{name}"' for name in "ab"}
    main = 'import "./a.ag" (*)\nimport "./b.ag" (*)\n'
    with pytest.raises(GrammarError, match="also overridden at a.ag:2"):
        load(main, **files)
    assert rules(load(main + 'override Helper -> "c"'))["Helper"] == {'"c"': 1}


def test_ag_path_comes_after_the_bundled_grammars(load, tmp_path, monkeypatch):
    for path in ("first/my-lib/x.ag", "second/my-lib/x.ag", "second/y.ag", "first/std/symbols.ag"):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(f'Char -> "{path[0]}"')
    monkeypatch.setenv("AG_PATH", os.pathsep.join(["first", "missing", "second"]))
    imports = "import my-lib.x (Char as X)\nimport y (Char as Y)\nimport std.symbols (Char)\n"
    found = rules(load(imports + "S -> X Y Char"))
    assert [*found["X"], *found["Y"], *found["Char"]] == ['"f"', '"s"', "AnySymbol()", "Gap()"]
    assert load_grammar("my-lib/x").start == "Char"


def test_a_written_path_is_relative_to_its_grammar_and_a_given_one_is_not(load, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/l.ag").write_text('param list = "list.txt"\nS -> file(list)')
    (tmp_path / "lib/list.txt").write_text("inner")
    (tmp_path / "list.txt").write_text("outer")
    for params, texts in (({}, ("inner",)), ({"list": "list.txt"}, ("outer",))):
        listed = load('import "./lib/l.ag" (*)', params).nonterminals[0].alternatives[0].body
        assert (listed.texts, listed.parameter) == (texts, "list" if params else None)


def test_a_written_path_stays_in_its_folder(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "outside.txt").write_text("a")
    (tmp_path / "lib/link.txt").symlink_to(tmp_path / "outside.txt")
    for name in ("../outside.txt", "link.txt", tmp_path / "outside.txt"):
        for text in (f'S -> file("{name}")', f'param p = "{name}"\nS -> file(p)'):
            assert error_codes(text, path=tmp_path / "lib/g.ag") == ["bad-file"]


@pytest.mark.parametrize("target", ["../private/p.ag", "{}/private/p.ag", "link.ag", "folder/p.ag"])
def test_a_library_stays_inside_its_folder(tmp_path, monkeypatch, target):
    library, private = tmp_path / "lib", tmp_path / "private"
    (library / "parts").mkdir(parents=True)
    private.mkdir()
    (private / "p.ag").write_text('Secret -> "s"')
    (library / "link.ag").symlink_to(private / "p.ag")
    (library / "folder").symlink_to(private)
    (library / "inner.ag").write_text(f'import "{target.format(tmp_path)}" (*)\nS -> Secret')
    (library / "parts/outer.ag").write_text('import "../inner.ag" (*)')
    monkeypatch.setenv("AG_PATH", str(tmp_path))
    assert load_grammar(library / "inner.ag").start == "Secret"  # By path, it is the user's.
    for name in ("lib/inner", "lib/parts/outer"):
        with pytest.raises(GrammarError, match="lies outside the library's folder"):
            load_grammar(name)
    assert error_codes("import lib.inner (*)") == ["unknown-import"]
    for name in ("lib/link", "lib/folder/p"):
        assert name not in all_libraries()
        with pytest.raises(GrammarError, match="leads out of its library"):
            load_grammar(name)


def test_no_message_quotes_a_file_that_is_not_a_grammar(tmp_path):
    (tmp_path / "keys").write_text("password: swordfish\n")
    (tmp_path / "link.ag").symlink_to(tmp_path / "keys")
    (tmp_path / "named.ag").write_text("password: swordfish\n")
    for name in ("link", "named"):
        (tmp_path / f"to_{name}.ag").write_text(f'import "{name}.ag" (*)\nS -> .')
    cases = [(c, n) for c in ("check", "show") for n in ("link.ag", "to_link.ag", "to_named.ag")]
    for command, name in [*cases, ("fmt", "link.ag"), ("fmt", "keys")]:
        status, out, err = agc(command, tmp_path / name)
        assert status == 1 and "swordfish" not in out + err
