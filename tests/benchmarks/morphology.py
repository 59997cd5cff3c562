"""The tables for morphs in docs/results.md.

    python -m tests.benchmarks.morphology [--seeds N] [--morfessor] [TABLE ...] [LANGUAGE ...]

The tables are `languages`, `inflection`, `compounds` and `help`. Every run is a whole `agc run` on
one core. Morfessor's figures come with the data, unless --morfessor runs it again.
"""

import argparse
import random
import re
import sys
import tempfile
from pathlib import Path
from statistics import mean

from agdsl.analysis.scores import evaluate
from tests.benchmarks.common import DATA, agc, measure, print_header, print_machine, print_row

LANGUAGES = ["english", "turkish", "german", "czech", "georgian", "japanese", "zulu"]
LANGUAGES += ["nahuatl", "wixarika", "mexicanero"]
COMPOUNDING = ["german"]
CASCADED = 20

# Prefixes and suffixes as a grammar book would list them: model-written, not taken from the gold.
SEEDS = {
    "english": (
        "un re dis mis over under pre non in de anti inter sub out",
        "s es ed ing er est ly ness ment ful less able ion ation al ic ity ive ous ist ism ize y"
        " 's '",
    ),
    "zulu": (
        "u i a e o ngi si ni ba li zi lu bu ku m mu ma mi n ya zo nga na sa ka kwa",
        "a e i o ile el is an w iw ek eni ini ana kazi yo",
    ),
    "nahuatl": (
        "ni ti x o ki k kin nech mits tech mo no to i in tla te on wal",
        "tl tli li me s ke ya k h tsin wan w tia lia ki ka ko",
    ),
}


def words_of(language):
    return DATA / f"morphology/{language}.words"


def gold_of(language):
    return DATA / f"morphology/{language}.gold"


def write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return path


def bpr(predicted, gold):
    return evaluate(predicted, gold, "bpr")["bpr"]


def run(grammar, language, seed, gold, folder, *options):
    """The score on the words of `gold`, and what the run cost."""
    output = folder / "analyses.txt"
    command = agc("run", grammar, words_of(language), "--seed", seed, "--jobs", 1, "--quiet")
    usage = measure([*command, *options], stdout=output)
    return bpr(output, gold), usage


def morfessor_quoted(language):
    """F and seconds, from the first table of the data's baselines."""
    baselines = (DATA / "BASELINES.md").read_text("utf-8")
    cells = re.search(rf"^\| {language} \|.*", baselines, re.MULTILINE)[0].split("|")
    return float(cells[-3]), float(cells[-2])


def morfessor_run(language, folder):
    words = [line.split("\t")[0] for line in gold_of(language).read_text("utf-8").splitlines()]
    command = [Path(sys.executable).with_name("morfessor"), "-e", "utf-8", "--traindata-list"]
    command += ["-t", words_of(language), "-d", "ones", "-r", 1, "-v", 0]
    command += ["-T", write_lines(folder / "words.txt", words), "-o", folder / "morfessor.txt"]
    usage = measure(command)
    analyses = (folder / "morfessor.txt").read_text("utf-8").splitlines()
    rows = map("\t".join, zip(words, analyses, strict=True))
    return bpr(write_lines(folder / "analyses.txt", rows), gold_of(language)).f, usage.wall_seconds


def spread(values):
    extremes = f" ({min(values):.3f}-{max(values):.3f})" if len(values) > 1 else ""
    return f"{mean(values):.3f}{extremes}"


def print_scores(grammar, languages, arguments, folder):
    columns = ["language", "words", "precision", "recall", "F", "CPU s", "MB"]
    print_header(*columns, "Morfessor F", "Morfessor s")
    ours, theirs = [], []
    for language in languages:
        runs = [run(grammar, language, s, gold_of(language), folder) for s in arguments.seeds]
        scores, usages = zip(*runs, strict=True)
        peer, seconds = (
            morfessor_run(language, folder) if arguments.morfessor else morfessor_quoted(language)
        )
        ours.append([score.f for score in scores])
        theirs.append(peer)
        print_row(
            language.title(),
            f"{len(words_of(language).read_bytes().splitlines()):,}",
            f"{mean(score.precision for score in scores):.3f}",
            f"{mean(score.recall for score in scores):.3f}",
            spread(ours[-1]),
            f"{mean(usage.cpu_seconds for usage in usages):.0f}",
            f"{max(usage.peak_megabytes for usage in usages):.0f}",
            f"{peer:.3f}",
            f"{seconds:.0f}",
        )
    if len(languages) > 1:
        by_seed = [mean(scores) for scores in zip(*ours, strict=True)]
        print_row("mean", "", "", "", spread(by_seed), "", "", f"{mean(theirs):.3f}", "")


def scores_with_help(language, seed, folder):
    """F with each kind of help, on all but 500 of the gold words."""
    rows = gold_of(language).read_text("utf-8").splitlines()
    random.Random(seed).shuffle(rows)
    gold = write_lines(folder / "others.gold", rows[500:])
    model, prefixes, suffixes = folder / "model", folder / "prefixes.txt", folder / "suffixes.txt"
    seeded = ["-p", f"prefixes={prefixes}", "-p", f"suffixes={suffixes}"]

    def score(*options):
        return run("morphology/affixes", language, seed, gold, folder, *options)[0].f

    yield score("--out", model, "--force")
    for path, affixes in zip((prefixes, suffixes), SEEDS[language], strict=True):
        write_lines(path, affixes.split())
    yield score(*seeded)
    for path, label in ((prefixes, "Prefix"), (suffixes, "Suffix")):
        measure(agc("lexicon", model, "--spans", label, "--top", CASCADED), stdout=path)
    yield score(*seeded)


def print_help_table(languages, arguments, folder):
    print_header("language", "no help", "seeds", "cascade")
    for language in languages:
        runs = [list(scores_with_help(language, seed, folder)) for seed in arguments.seeds]
        print_row(language.title(), *map(spread, zip(*runs, strict=True)))


def main():
    tables = {"languages": LANGUAGES, "inflection": LANGUAGES}
    tables |= {"compounds": COMPOUNDING, "help": list(SEEDS)}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--seeds", type=lambda n: range(1, int(n) + 1), default="3")
    parser.add_argument("--morfessor", action="store_true")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - {*tables, *LANGUAGES}:
        parser.error(f"no table or language is called {', '.join(sorted(unknown))}")
    print_machine()
    with tempfile.TemporaryDirectory() as folder:
        for table in [name for name in tables if name in arguments.names] or tables:
            languages = tables[table]
            if set(arguments.names) & set(LANGUAGES):
                languages = [name for name in arguments.names if name in languages]
            if table == "help":
                print_help_table(languages, arguments, Path(folder))
            else:
                grammar = "affixes" if table == "languages" else table
                print_scores(f"morphology/{grammar}", languages, arguments, Path(folder))
            print()


if __name__ == "__main__":
    main()
