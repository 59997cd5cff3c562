"""Random grammars with random known analyses, against every tree that enumeration finds."""

import math
import random
import re
from dataclasses import replace

import numpy as np
import pytest

import agdsl
from agdsl.compiler.back.indexed import index_grammar
from agdsl.compiler.front.load import parse_grammar
from agdsl.corpus.items import CUT, JOINED, UNCROSSED
from agdsl.engine.chain import Chain, Underivable
from agdsl.engine.chart.inside import log_inside
from agdsl.engine.runtime.kernel import kernel
from agdsl.errors import DataError
from tests.support.compiling import Compiled, known_arrays, plain_tree
from tests.support.posterior import Constraint, spans_of
from tests.support.random_pcfg import STRINGS, forest, log_sum, random_grammar, rule_numbers


def with_outputs(seed, adapted):
    text, rng = random_grammar(seed, adapted), random.Random(seed)
    names = [each.name for each in parse_grammar(text).nonterminals]
    names = [name for name in names if re.fullmatch(r"N\d", name)]
    names = names[rng.random() < 0.8 :] or names
    outputs = rng.sample(names, rng.randint(1, len(names)))
    return f"output {', '.join(outputs)}\n{text}", outputs, rng


def analysis_of(tree, outputs, length):
    """What the `labelled` format says of a tree."""
    spans = [span for span in spans_of(tree) if span[0] in outputs]
    cuts = sorted({0, length, *(edge for span in spans for edge in span[1:])})
    edges = {place: CUT if place in cuts else JOINED for place in range(1, length)}
    units = zip(cuts, cuts[1:], strict=False)
    labels = {(name, a, b, 0) for a, b in units for name, s, e in spans if s <= a and b <= e}
    return Constraint(edges, tuple(sorted(labels)))


def random_constraint(rng, outputs, length):
    edges = {p: rng.choice([CUT, CUT, JOINED, UNCROSSED]) for p in range(1, length)}
    spans = [
        (rng.choice(outputs), *sorted(rng.sample(range(length + 1), 2)), rng.randrange(2))
        for _ in range(rng.randrange(3))
    ]
    return Constraint({p: kind for p, kind in edges.items() if rng.random() < 0.3}, tuple(spans))


def held(compiled, constraints, **settings):
    items = replace(compiled.items, known=known_arrays(compiled, constraints))
    return Chain(index_grammar(compiled.binarized), items, 1, **settings)


def trees_of(compiled, chain):
    nodes, offsets = chain.trees()
    return [plain_tree(compiled.binarized, t) for t in np.split(nodes["choice"], offsets[1:-1])]


@kernel
def root_score(grammar, chart):
    return log_inside(grammar, chart, 0)


@pytest.mark.parametrize("seed", range(60))
def test_the_chart_sums_over_exactly_the_trees_that_fit(seed):
    text, outputs, rng = with_outputs(seed, adapted=False)
    for line in rng.sample(STRINGS[2:30], 4):
        compiled = Compiled(text, [line])
        grammar, model = compiled.binarized, compiled.model()
        logs = np.log(grammar.rule_prior / grammar.distribution_prior[grammar.rule_distribution])
        trees, scores, _ = forest(model, line, rule_numbers(grammar), logs)
        constraints = [random_constraint(rng, outputs, len(line)) for _ in range(3)]
        constraints += [analysis_of(rng.choice(trees), outputs, len(line))] if trees else []
        for constraint in constraints if 0 < len(trees) < 2000 else ():
            fitting = [s for t, s in zip(trees, scores, strict=True) if model.allows(t, constraint)]
            chain = held(compiled, {0: constraint}, window=rng.choice([None, 1]))
            if not fitting:
                with pytest.raises(Underivable):
                    chain.initialise("batch")
                continue
            work, values = chain.space.work, []
            chain.space.poll = lambda work=work, values=values: values.append(work.chart.values)
            chain.initialise("batch")
            work.chart.values = values[-1]
            found = root_score(chain.state.grammar, work.chart)
            assert math.isclose(found, log_sum(fitting), rel_tol=1e-9, abs_tol=1e-12), constraint
            assert model.allows(trees_of(compiled, chain)[0], constraint)


@pytest.mark.parametrize("seed", range(100, 160))
def test_a_sample_s_own_analyses_are_accepted_and_kept(seed):
    text, outputs, rng = with_outputs(seed, adapted=True)
    lines = []
    for line in ["".join(rng.choices("ab", k=rng.randint(1, 9))) for _ in range(12)]:
        try:
            held(Compiled(text, [line]), {}).initialise("batch")
            lines += [line] * 3
        except Underivable:
            pass
    if not lines:
        return
    compiled = Compiled(text, lines)
    free, model = held(compiled, {}, window=2), compiled.model()
    free.initialise("batch")
    free.sweep()
    pairs = enumerate(zip(trees_of(compiled, free), lines, strict=True))
    known = {n: analysis_of(tree, outputs, len(line)) for n, (tree, line) in pairs if n % 3}
    chain = held(compiled, known, window=2, lanes=2, type_moves=2)
    chain.initialise(rng.choice(["batch", "incremental"]))
    for _ in range(6):
        chain.sweep()
        trees = trees_of(compiled, chain)
        assert all(model.allows(trees[item], each) for item, each in known.items())
    held(compiled, known, window=2).restore(chain.snapshot())  # It checks every tree and length.


@pytest.fixture
def fit_rare_labels(tmp_path):
    def fit(known, method="mh"):
        rules = "output A\nS -> X+\nfixed X -> A @0.0001 | B\nA -> .\nB -> ."
        (tmp_path / "g.ag").write_text(rules)
        (tmp_path / "known").write_text(known)
        known = tmp_path / "known"
        return agdsl.fit(tmp_path / "g.ag", ["abc"], known=known, method=method, sweeps=4, jobs=1)

    return fit


@pytest.mark.parametrize("method", ["mh", "gibbs"])
def test_an_improbable_analysis_is_accepted(fit_rare_labels, method):
    assert fit_rare_labels("a/A b/A c/A", method).analyses[0].units == ["a", "b", "c"]


def test_a_refusal_says_where_the_parse_sticks(fit_rare_labels):
    with pytest.raises(DataError, match='symbol 2 .* after "a", where symbols 2 to 3 must lie in'):
        fit_rare_labels("a/A bc/A")
