"""The tables for names in docs/results.md: `python -m tests.benchmarks.names [SECTION ...]`."""

import random
import re
import sys
import tempfile
from pathlib import Path

import nameparser

import agdsl
from tests.benchmarks.common import DATA, agc, measure, print_header, print_machine, print_row
from tests.benchmarks.typed_names import ROLES, legislators, payroll, recased, tagged

TITLES = ["Mr.", "Mrs.", "Ms", "Dr.", "Dr", "Prof.", "Rev.", "Sen.", "Hon.", "Judge", "Lt. Col."]
DEGREES = ["MD", "M.D.", "PhD", "Ph.D.", "Esq.", "CPA", "J.D."]
KNOWN = 30  # Names of each kind.


def lines(name):
    return (DATA / "names" / name).read_text("utf-8").splitlines()


def congress():
    """Each name with the words of each of its roles."""
    names = []
    for name, roles in zip(lines("congress.txt"), lines("congress.gold"), strict=True):
        pairs = list(zip(name.split(), roles.split(), strict=True))
        names.append((name, {role: [w for w, r in pairs if r == role] for role in ROLES}))
    return names


def messy(parts, rng):
    """The name as someone might type it: with a title, initials, other case or another order."""
    parts = dict(parts)
    if rng.random() < 0.2:
        parts["title"] = rng.choice(TITLES).split()
        if rng.random() < 0.2:
            parts["first"] = parts["middle"] = []
    if rng.random() < 0.08:
        parts["suffix"] = [*parts["suffix"], rng.choice(DEGREES)]
    for role in rng.choices([(), ("middle",), ("first", "middle")], [60, 25, 15])[0]:
        dot = rng.choice([".", ".", ""])
        parts[role] = [word[0] + dot for word in parts[role]]
    cases = [(str, ()), (str.upper, ROLES), (str.lower, ROLES), (str.upper, ("last",))]
    case, roles = rng.choices(cases, [65, 15, 10, 10])[0]
    parts |= {role: list(map(case, parts[role])) for role in roles}
    title, first, middle, last, suffix = (" ".join(parts[role]) for role in ROLES)
    text = f"{title} {first} {middle} {last}"
    if first and rng.random() < 0.35:
        text = f"{last}, {title} {first} {middle}"
    text = text.strip() + (rng.choice([" ", ", "]) + suffix if suffix else "")
    return " ".join(text.split()), parts


def messy_congress():
    rng = random.Random(0)
    return [messy(parts, rng) for _, parts in congress()]


def our_parts(names):
    for analysis in agdsl.fit("names/person", names, quiet=True).analyses:
        parts = {role: [] for role in ROLES}
        for span in (span for span in analysis.spans if span.label != "Organisation"):
            parts[span.label.lower()] += analysis.symbols[span.start : span.end]
        yield parts


def nameparser_parts(names):
    for name in map(nameparser.parse, names):
        fields = name.title, name.given, name.middle, name.family, name.suffix
        yield dict(zip(ROLES, (text.replace(",", " ").split() for text in fields), strict=True))


def plain(words):
    """nameparser keeps a couple's "and", and the lists keep their commas."""
    return [
        word for word in (re.sub(r"\W", "", w).lower() for w in words) if word not in ("", "and")
    ]


def wrong_share(method, lists):
    wrong = [
        any(plain(found[role]) != plain(words) for role, words in parts.items())
        for rows in lists
        for found, (_, parts) in zip(method([name for name, _ in rows]), rows, strict=True)
    ]
    return f"{sum(wrong) / len(wrong):.2%}"


def compare(titled_lists):
    print_header("Names wrong", "Names", "`names/person`", "nameparser")
    for title, lists in titled_lists:
        shares = (wrong_share(method, lists) for method in (our_parts, nameparser_parts))
        print_row(title, f"{sum(map(len, lists)):,}", *shares)


def in_twenties(rows, size):
    drawn = random.Random(1).sample(rows, size)
    return [drawn[n : n + 20] for n in range(0, size, 20)]


def people():
    mess = messy_congress()
    compare([("Congress", [congress()]), ("Messy", [mess]), ("In 20s", in_twenties(mess, 1000))])


def several_words(rows):
    return [row for row in rows if " " in row[0]]


def typed():
    held_out = tagged("person", held_out=True)
    compare(
        [
            ("probablepeople, held out", [several_words(held_out)]),
            ("In random case", [recased(several_words(held_out))]),
            ("With its rows of one word", [held_out]),
            ("Legislators", [legislators()]),
            ("probablepeople, tuned on", [several_words(tagged("person", held_out=False))]),
            ("Payroll", [payroll(comma=True)]),
            ("Without its commas", [payroll(comma=False)]),
            ("In 20s", in_twenties(payroll(comma=False), 400)),
        ]
    )


def companies():
    print_header("People against companies", "Rows", "Commonest", "`entities`", "`person`")
    people, firms = (tagged(kind, held_out=True) for kind in ("person", "company"))
    for title, some in (("All rows", people), ("People of several words", several_words(people))):
        rows = [(text, "person") for text, _ in some] + [(text, "company") for text, _ in firms]
        rows = recased(random.Random(0).sample(rows, len(rows)))
        analyses = agdsl.fit("names/person", [text for text, _ in rows], quiet=True).analyses
        right = sum(
            any(span.label == "Organisation" for span in analysis.spans) == (kind == "company")
            for analysis, (_, kind) in zip(analyses, rows, strict=True)
        )
        commonest, share = (f"{n / len(rows):.3f}" for n in (max(len(some), len(firms)), right))
        print_row(title, f"{len(rows):,}", commonest, accuracy(rows, 0, known=False), share)


def labelled(name, kinds=("person", "organisation", "location")):
    pairs = zip(lines(f"{name}.txt"), lines(f"{name}.labels"), strict=True)
    return [(text, kind) for text, kind in pairs if kind in kinds]


def known_rows(rows, seed):
    """Some distinct names of each kind, in the labelled format."""
    rng = random.Random(seed)
    single = list({text: kind for text, kind in rows if not set(text) & set("_/\\")}.items())
    return [
        f"{text.replace(' ', '_')}/Kind[{number}]"
        for number, wanted in enumerate(sorted({kind for _, kind in rows}), start=1)
        for text in rng.sample([text for text, kind in single if kind == wanted], KNOWN)
    ]


def accuracy(rows, seed, known):
    with tempfile.TemporaryDirectory() as folder:
        options = {"gold": Path(folder, "gold"), "known": Path(folder, "known") if known else None}
        options["gold"].write_text("".join(f"{kind}\n" for _, kind in rows))
        if known:
            options["known"].write_text("\n".join(known_rows(rows, seed)), "utf-8")
        grammar = agdsl.load("names/entities", {"kinds": len({kind for _, kind in rows})})
        model = agdsl.fit(grammar, [text for text, _ in rows], seed=seed, quiet=True, **options)
    return f"{model.scores['accuracy']:.3f}"


def entities():
    print_header("Accuracy", "Kinds", "Commonest kind", "Unsupervised", f"{KNOWN} known of each")
    for name in ("crossner", "wikigold"):
        for rows in (labelled(name, ("person", "organisation")), labelled(name)):
            kinds = [kind for _, kind in rows]
            commonest = max(map(kinds.count, set(kinds))) / len(kinds)
            taught = accuracy(rows, 0, known=True) if name == "wikigold" else ""
            print_row(name, len(set(kinds)), f"{commonest:.3f}", accuracy(rows, 0, False), taught)


def scale():
    """100,000 messy names, whose parts are drawn from different members of Congress."""
    rng, members = random.Random(2), [parts for _, parts in congress()]
    mixed = ({role: rng.choice(members)[role] for role in ROLES} for _ in range(100_000))
    names = [messy(parts, rng)[0] for parts in mixed]
    print_header("100,000 names", "CPU s", "Peak MB")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "names").write_text("\n".join(names), "utf-8")
        for grammar in ("names/person", "names/entities"):
            usage = measure(agc("run", grammar, Path(folder, "names"), "--quiet"))
            print_row(f"`{grammar}`", f"{usage.cpu_seconds:.0f}", f"{usage.peak_megabytes:.0f}")


if __name__ == "__main__":
    sections = {
        section.__name__: section for section in (typed, people, companies, entities, scale)
    }
    print_machine()
    for name in sys.argv[1:] or sections:
        sections[name]()
        print()
