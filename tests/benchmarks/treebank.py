"""Brackets on the Penn Treebank's sample: a grammar read off it, beside NLTK; and induced ones.

    python -m tests.benchmarks.treebank

NLTK's `ViterbiParser` gets the same rules, with each unseen word's tag as a lexical rule. It is
slow, so both are timed on the shortest sentences only.
"""

import tempfile
import time
from pathlib import Path

import nltk

import agdsl
from agdsl.corpus.sources.treebank import read_treebank
from tests.benchmarks.common import DATA, print_header, print_machine, print_row

TRAIN, TEST = (DATA / "treebank" / f"wsj-sample-{part}.mrg" for part in ("train", "test"))
PUNCTUATION = (",", ":", "``", "''", ".")
TIMED_SENTENCES, LONGEST_INDUCED = 3, 10


def timed(work):
    started = time.process_time()
    return work(), time.process_time() - started


def nltk_trees(path):
    bank = read_treebank(path)

    def tree(nodes):
        label, children = bank.local_trees[next(nodes)]
        return nltk.Tree(label, [c if isinstance(c, str) else tree(nodes) for c in children])

    return [tree(iter(nodes)) for nodes in bank.trees]


def read_off():
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "wsj.ag")).write_text(agdsl.convert(TRAIN, "ag"), "utf-8")
        sentences = agdsl.convert(TEST, "sentences").splitlines()
        run, seconds = timed(lambda: agdsl.fit(path, sentences, gold=TEST, jobs=1, quiet=True))
    print(
        run.scores, f"\n{len(sentences)} sentences in {seconds:.1f} s, with compiling the grammar"
    )

    shortest = sorted(nltk_trees(TEST), key=lambda tree: len(tree.leaves()))[:TIMED_SENTENCES]
    rules = [rule for tree in nltk_trees(TRAIN) for rule in tree.productions()]
    known = {part for rule in rules for part in rule.rhs()}
    tagged = [pair for tree in shortest for pair in tree.pos() if pair[0] not in known]
    rules += [nltk.Production(nltk.Nonterminal(tag), [word]) for word, tag in tagged]
    parser = nltk.ViterbiParser(nltk.induce_pcfg(nltk.Nonterminal("S"), rules), max_time=None)
    _, theirs = timed(lambda: [list(parser.parse(tree.leaves())) for tree in shortest])
    rows = [" ".join(tree.leaves()) for tree in shortest]
    list(run.parse_trees(rows))
    _, ours = timed(lambda: list(run.parse_trees(rows)))
    lengths = [len(tree.leaves()) for tree in shortest]
    print(f"Sentences of {lengths} words: NLTK {theirs:.1f} s, {theirs / ours:,.0f} times ours\n")


def induced():
    trees = nltk_trees(TRAIN) + nltk_trees(TEST)
    tags = [[tag for _, tag in tree.pos() if tag not in PUNCTUATION] for tree in trees]
    short = [n for n, row in enumerate(tags) if 0 < len(row) <= LONGEST_INDUCED]
    rows, gold = [" ".join(tags[n]) for n in short], [trees[n].pformat(margin=9999) for n in short]
    print_header("Method", f"Unlabelled F on {len(rows)} sentences", "Right-branching", "CPU s")
    for method in ("mh", "gibbs", "em", "vb"):
        options = {"method": method, "jobs": 1, "quiet": True}
        run, seconds = timed(lambda options=options: agdsl.fit("pcfg/induce", rows, **options))
        scores = agdsl.evaluate(run.trees, gold)
        figures = (f"{scores[name].f:.3f}" for name in ("unlabelled", "right_branching"))
        print_row(method, *figures, f"{seconds:.0f}")


if __name__ == "__main__":
    print_machine()
    read_off()
    induced()
