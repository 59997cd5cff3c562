"""Real typed lists of names, from the folder that $AGDSL_NAMES names.

It holds probablepeople's person_labeled.xml, company_labeled.xml and chi_gov_employees.csv, and
legislators.csv, with the name, given_name and family_name of each of Open States' legislators.
A name is its text and the words of each role.
"""

import csv
import os
import random
import sys
import zlib
from pathlib import Path
from xml.etree import ElementTree

ROLES = ("title", "first", "middle", "last", "suffix")
GENERATIONS = ("JR", "SR", "II", "III", "IV")
# The start of each of probablepeople's tags. A nickname and an "and" have no role.
TAGS = {"Prefix": "title", "Given": "first", "First": "first", "Middle": "middle"}
TAGS |= {"Surname": "last", "Last": "last", "Suffix": "suffix"}


def path_of(name):
    if not os.environ.get("AGDSL_NAMES"):
        sys.exit("Set AGDSL_NAMES to the folder that tests/benchmarks/typed_names.py describes.")
    return Path(os.environ["AGDSL_NAMES"], name)


def tagged(kind, held_out):
    """A quarter of the distinct rows, or the rest, on which the grammars were corrected."""
    names = {}
    for row in ElementTree.parse(path_of(f"{kind}_labeled.xml")).getroot():
        words = [(word.text.strip(), word.tag) for word in row if (word.text or "").strip()]
        parts = {role: [] for role in ROLES}
        for word, tag in words:
            for role in (role for start, role in TAGS.items() if tag.startswith(start)):
                parts[role].append(word)
        text = " ".join(word for word, _ in words)
        if words and (zlib.crc32(text.lower().encode()) % 4 == 3) == held_out:
            names.setdefault(text, parts)
    return list(names.items())


def legislators():
    """Only the first and last names are known."""
    with path_of("legislators.csv").open(encoding="utf-8") as file:
        rows = [(r["name"], r["given_name"], r["family_name"]) for r in csv.DictReader(file)]
    return [
        (name, {"first": given.split(), "last": family.split()})
        for name, given, family in rows
        if name.startswith(f"{given} ") and f" {family}" in name
    ]


def payroll(comma, size=3000):
    """`LAST, FIRST M`, where the comma gives the answers, and then may be taken out."""
    with path_of("chi_gov_employees.csv").open(encoding="utf-8") as file:
        rows = [row[0] for row in csv.reader(file) if row and row[0].count(",") == 1]
    names = []
    for text in random.Random(3).sample(rows, size):
        family, given = (side.split() for side in text.split(","))
        suffix = [word for word in family[1:] if word.rstrip(".") in GENERATIONS]
        parts = [], given[:1], given[1:], [word for word in family if word not in suffix], suffix
        typed = f"{' '.join(family)}{',' * comma} {' '.join(given)}"
        names.append((typed, dict(zip(ROLES, parts, strict=True))))
    return names


def recased(rows):
    """Each row in upper case, in lower case or as it was, at random."""
    rng = random.Random(0)
    return [(rng.choice([str.upper, str.lower, str])(text), gold) for text, gold in rows]
