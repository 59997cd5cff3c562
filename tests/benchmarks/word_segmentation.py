"""Token F of the wordseg grammars with their defaults, and of py-cfg.

    python -m tests.benchmarks.word_segmentation [--seeds N] [--only TEXT] [--no-peer]

The rows of py-cfg need PYCFG to name an optimised build.
"""

import argparse
import re
import statistics
import tempfile
from collections import Counter
from pathlib import Path

from agdsl.analysis.scores import evaluate
from tests.benchmarks.common import (
    DATA,
    SHARED,
    agc,
    measure,
    print_header,
    print_machine,
    print_row,
    pycfg,
)

VOWELS = {
    "brent-phono": "&679AEIOQUaeiou#%()*3RLM~",
    "cds-farsi": "aeiou&EIU",
    "cds-german": "iIyY@uUeEqQoOaA123LMNR",
    "cds-japanese": "aeiouAEIOUWY",
    "cds-spanish": "aeiou%#@$&!*+-3",
}
SYLLABIC = ("colloc3-syllable", "function-words")
PEER = "py-cfg"
PEER_LINES, PEER_SWEEPS = 2000, 100

# The data, how many of its lines (None for all), and the grammar.
RUNS = [
    *(("brent-phono", None, name) for name in ("unigram", "colloc", "colloc3", *SYLLABIC)),
    *(
        (data, PEER_LINES, name)
        for data in VOWELS
        if data.startswith("cds-")
        for name in ("function-words", PEER)
    ),
    ("acl-abstracts", 5000, "function-words"),
    *((data, None, "morphs") for data in ("sesotho-word", "cds-german")),
    *(
        (data, None, "text")
        for data in ("sighan-pku", "sighan-msr", "chinese-gsd", "japanese-gsd", "thai-pud")
    ),
]


def gold_lines(data, count):
    """A part of a corpus has no line without a vowel, on which py-cfg would stop."""
    if data == "acl-abstracts":
        text = (DATA / "topics" / f"{data}.txt").read_text("utf-8").lower()
        clauses = (re.findall("[a-z]+", clause) for clause in re.split(r"[,.;:?!()\n]", text))
        return [" ".join(words) for words in clauses if words][:count]
    lines = (DATA / "segmentation" / f"{data}.txt").read_text("utf-8").splitlines()
    if count is None:
        return lines
    return [line for line in lines if set(line) & set(VOWELS[data])][:count]


def write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return path


def run_ours(grammar, data, lines, seed, folder):
    unspaced = write_lines(folder / "data.txt", lines)
    vowels = ["-p", f"vowels={VOWELS[data]}"] if grammar in SYLLABIC and data in VOWELS else []
    command = agc("run", f"wordseg/{grammar}", unspaced, *vowels, "--seed", seed, "--quiet")
    return measure(command, stdout=folder / "found.txt")


def run_peer(data, lines, seed, folder):
    """colloc3-syllable. A line takes its commonest analysis in the later half of the sweeps."""
    model = (SHARED / "benchmarks" / "brent-colloc3-syllable.lt").read_text("utf-8").splitlines()
    rules = [rule for rule in model if not re.match(r"1 1 (Consonant|Vowel) ", rule)]
    for symbol in sorted(set("".join(lines))):
        rules.append(f"1 1 {'Vowel' if symbol in VOWELS[data] else 'Consonant'} --> u{ord(symbol)}")
    coded = (" ".join(f"u{ord(symbol)}" for symbol in line) for line in lines)
    parses = folder / "parses.txt"
    command = [*pycfg(), "-r", seed + 1, "-n", PEER_SWEEPS, "-N", PEER_SWEEPS // 2, "-x", 2]
    command += ["-C", "-A", parses, write_lines(folder / "model.lt", rules)]
    usage = measure(command, stdin=write_lines(folder / "data.yld", coded))
    samples = [words_of(tree) for tree in parses.read_text("utf-8").splitlines() if tree.strip()]
    votes = (Counter(samples[row :: len(lines)]) for row in range(len(lines)))
    write_lines(folder / "found.txt", (vote.most_common(1)[0][0] for vote in votes))
    return usage


def words_of(tree):
    pieces = re.findall(r"\(Word\b|(?<=u)\d+", tree)
    return "".join(" " if piece == "(Word" else chr(int(piece)) for piece in pieces).strip()


def print_run(data, count, grammar, seeds, folder):
    spaced = gold_lines(data, count)
    gold = write_lines(folder / "gold.txt", spaced)
    lines = [line.replace(" ", "") for line in spaced]
    scores, usages = [], []
    for seed in range(seeds):
        if grammar == PEER:
            usages.append(run_peer(data, lines, seed, folder))
        else:
            usages.append(run_ours(grammar, data, lines, seed, folder))
        scores.append(evaluate(folder / "found.txt", gold, "segments").as_dict()["token"]["f"])
    print_row(
        data,
        f"{len(lines):,}",
        grammar if grammar == PEER else f"`{grammar}`",
        f"{statistics.mean(scores):.3f}",
        f"{min(scores):.3f} to {max(scores):.3f}" if seeds > 1 else "one seed",
        f"{statistics.mean(usage.cpu_seconds for usage in usages):.0f}",
        f"{max(usage.peak_megabytes for usage in usages):.0f}",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3, help="for agdsl; py-cfg runs once")
    parser.add_argument("--only", default="", help="a pattern to find in 'DATA GRAMMAR'")
    parser.add_argument("--no-peer", action="store_true", help="leave py-cfg out")
    arguments = parser.parse_args()
    print_machine()
    print_header("Data", "Lines", "Grammar", "Token F", "Range", "CPU seconds", "Peak MB")
    for data, count, grammar in RUNS:
        is_peer = grammar == PEER
        if re.search(arguments.only, f"{data} {grammar}") and not (is_peer and arguments.no_peer):
            with tempfile.TemporaryDirectory() as folder:
                print_run(data, count, grammar, 1 if is_peer else arguments.seeds, Path(folder))


if __name__ == "__main__":
    main()
