import random
from pathlib import Path

import pytest

import agdsl

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
ENTITIES = (EXAMPLES / "entities.txt").read_text("utf-8").splitlines()

# Each word's role, by its first letter; "-" is none.
ROLES = dict(
    line.split(" = ")
    for line in """\
Dr. Ana María de la Cruz Jr. = t f m l l l s
CRUZ, Ana M. = l f m
van der Berg, J. = l l l f
Van Morrison = f l
Martin Van Buren = f l l
van morrison = f l
MARTIN VAN BUREN = f l l
Madonna = l
John = f
J. R. R. Tolkien = f m m l
Smith J. = l f
Smith JA = l f
John S. = f l
SMITH John = l f
DUPONT Thierry = l f
DR ELBRIDGE GERRY = t f l
ELBRIDGE THOMAS = f l
Mr. Van Buren = t l l
de Gaulle = l l
Beethoven, Ludwig van = l f l
Berg, J. van der = l f l l
Gabriel García Márquez = f l l
García Márquez, Gabriel = l l f
Bonham Carter, Helena = l l f
John Smith, Jr. = f l s
Smith, John, Jr. = l f s
Smith, Jr., John = l s f
Smith Jr., John Q. = l s f m
Smith, Dr. John = l t f
Dr. Smith, John = t l f
Smith, John, Dr. = l f t
Jane Doe, M.D., Ph.D. = f l s s
Smith, J.D. = l f
John Smith V = f l s
Smith, John V. = l f m
Mr. and Mrs. John Smith = t t t f l
Lt. Col. Oliver North = t t f l
The Honorable Learned Hand = t t f l
John "Jack" Kennedy = f - l
Robert (Big Bob) Smith = f - - l
Martin Luther King Jr. = f m l s
King, Martin Luther, Jr. = l f m s
Judge Learned Hand = t f l
Dean Martin = f l
Al Gore = f l
Thanh Le = f l
José Ortega y Gasset = f l l l
John Quincy Adams = f m l
Dr. X. Qzw = t f l
YO-YO MA = f l
Jill St. John = f l l
Prof. Dr. Hans von der Leyen = t t f l l l
John and Mary Smith = f - f l
Henry VIII = f s
Dr. = t
Mary Bishop = f l
JOHN SMITH MD = f l s
Qzw Xyl, CCRN = f l s
Osama bin Laden = f l l
JR Smith = f l
Smith,John = l f
JOHN F KENNEDY = f m l
DR ALEXANDER HUGH HOLMES STUART = t f m m l
John Sergeant = f l
SMITH, JOHN A. MR. JR. = l f m t s
John Doe Ph. D. = f l s s
""".splitlines()
)


TYPED = dict(
    line.split(" = ")
    for line in """\
Lowell & Nora Brandvold = f - f l
Della Marie Stone = f m l
O HARA, MILES T = l l f m
LINDA = f
Linda = f
Tom Reed, Ann Cole, and Lee Park = f l f l - f l
Peter Okafor - DDS = f l - s
Peter Okafor (MBA) = f l s
Okafor，Peter = l f
Okafor، Peter = l f
Nguyễn Văn Long = l m f
Acme Holdings LLC = o o o
""".splitlines()
)


def roles(analysis):
    letters = {n: s.label[0].lower() for s in analysis.spans for n in range(s.start, s.end)}
    words = enumerate(analysis.symbols)
    return " ".join(letters.get(n, "-") for n, word in words if word not in ",，،()")


def staff(size):
    """First, middle initial and last. Half of the given names are in no list."""
    rng = random.Random(0)
    given = ["Mary", "John", "Susan", "David", "Karen", "Paul"]
    given += ["Odalys", "Tavish", "Keisha", "Darnell", "Imelda", "Rufus"]
    openings = ["Brand", "Holl", "Kirk", "Ald", "Wex", "Thorn", "Mads", "Pell", "Gault", "Stav"]
    family = [a + b for a in openings for b in ("ridge", "way", "by", "ton", "wick", "man", "sky")]
    return [(rng.choice(given), rng.choice("ABCDEJLMRT"), rng.choice(family)) for _ in range(size)]


def found_roles(names, grammar="names/person", **options):
    analyses = agdsl.fit(grammar, names, sweeps=60, quiet=True, **options).analyses
    return dict(zip(names, map(roles, analyses), strict=True))


def test_a_mixed_list():
    assert found_roles(list(ROLES)) == ROLES


def test_each_name_alone():
    grammar = agdsl.load("names/person")
    assert not grammar.warnings
    for name, wanted in ROLES.items():
        assert found_roles([name], grammar, chains=1) == {name: wanted}


@pytest.mark.parametrize("case", [str, str.upper, str.lower])
def test_typed_lines_by_themselves(case):
    lines = {case(name): wanted for name, wanted in TYPED.items()}
    assert found_roles(list(lines)) == lines


@pytest.mark.parametrize("layout", ["{0} {1}. {2}", "{2}, {0} {1}"])
def test_typed_lines_in_a_list(layout):
    others = [layout.format(*name) for name in staff(150)] + [f"{a} {c}" for a, _, c in staff(150)]
    found = found_roles([*others, *TYPED])
    assert {name: found[name] for name in TYPED} == TYPED


def test_a_list_teaches_its_order():
    rows = {f"{c} {a} {b}".upper(): "l f m" for a, b, c in staff(30)[:15]}
    rows |= {f"{c} {a}".upper(): "l f" for a, _, c in staff(30)[15:]}
    rows |= {"KIRKWAY TAVISH R & IMELDA": "l f m - f", "HOLLBY JR RUFUS": "l s f"}
    rows |= {"ACME LLC": "o o"}
    assert found_roles(list(rows)) == rows


def test_a_listed_word_takes_another_role():
    rows = {"Junior Seau": "f l", "Mary Ann Sergeant": "f m l", "Des Moore": "f l"}
    found = found_roles([*rows, *(f"{a} {c}" for a, _, c in staff(200))])
    assert {name: found[name] for name in rows} == rows


@pytest.mark.parametrize("grammar", ["names/person", "names/entities"])
def test_case_belongs_to_the_row(grammar):
    names = [name for name in ENTITIES if not any(map(str.isupper, name.split()))]
    cases = [(str, str.upper, str.lower)[n % 5 % 3](name) for n, name in enumerate(names)]
    runs = [agdsl.fit(grammar, rows, sweeps=10, chains=1, quiet=True) for rows in (names, cases)]
    assert [a.spans for a in runs[0].analyses] == [a.spans for a in runs[1].analyses]


def test_a_grammar_that_keeps_case_imports_the_classes(tmp_path):
    grammar = tmp_path / "own.ag"
    grammar.write_text(
        "import std.names (Honorific, CommonGiven)\ntokens words\noutput Honorific, CommonGiven\n"
        "Name -> Honorific CommonGiven\n"
    )
    model = agdsl.fit(grammar, ["DR. José", "Mrs mary"], sweeps=2, quiet=True)
    assert model.parse(["Prof. SOFÍA"])[0].labels == [("Honorific",), ("CommonGiven",)]


def test_repeats_change_nothing():
    names = ["Van Morrison", "Martin Van Buren", "CRUZ, Ana M.", "Smith JA", "Madonna"]
    assert found_roles(names * 200) == {name: ROLES[name] for name in names}


def test_a_list_teaches_which_words_are_given_names():
    others = [f"Xqzw {surname}" for surname in ("Abbot", "Booth", "Crane", "Drake")]
    assert found_roles(["Xqzw"])["Xqzw"] == "l"
    assert found_roles(["Xqzw", *others])["Xqzw"] == "f"


def test_unseen_names_are_parsed():
    model = agdsl.fit("names/person", EXAMPLES / "people.txt", sweeps=20, quiet=True)
    parsed = model.parse(["Dr. X. Qzw", "VON PLUGH, Xyzzy Q., Esq."])
    assert list(map(roles, parsed)) == ["t f l", "l l f m s"]


def test_the_sample_falls_into_its_kinds():
    assert not agdsl.load("names/entities").warnings
    model = agdsl.fit("names/entities", ENTITIES, gold=EXAMPLES / "entities.labels", quiet=True)
    assert model.scores["accuracy"] > 0.9
    parsed = model.parse(["Dr. X. Quozzo", "Xqzw Inc.", "Qzw Island"])
    assert [a.labels[0][0] for a in parsed] == [a.labels[0][0] for a in model.analyses[:3]]


@pytest.mark.parametrize("count", [6, 15])
def test_known_names_number_the_kinds(count, tmp_path):
    known = tmp_path / "known"
    kinds = ["Kind[3]", "Kind[1]", "Kind[2]"]
    rows = (f"{name.replace(' ', '_')}/{kinds[n % 3]}\n" for n, name in enumerate(ENTITIES[:count]))
    known.write_text("".join(rows), "utf-8")
    analyses = agdsl.fit("names/entities", ENTITIES, known=known, quiet=True).analyses
    assert sum(a.labels[0][0] == kinds[n % 3] for n, a in enumerate(analyses)) >= 70


@pytest.mark.parametrize("grammar", ["names/person", "names/entities"])
@pytest.mark.parametrize("min_count", [1, 2])
def test_every_line_is_derived(grammar, min_count):
    odd = [
        ",",
        "of",
        "& ;",
        "42",
        "毛泽东",
        "🙂 x",
        "Jr.",
        '"',
        "(a b",
        "A, B, C, D",
        "Ann Lee, " * 1000,
    ]
    model = agdsl.fit(grammar, odd, sweeps=2, chains=1, min_count=min_count, quiet=True)
    assert all(model.trees)
