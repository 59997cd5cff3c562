"""Known analyses: their weight, and the decoder that is fitted to them."""

import json
import random
from collections import Counter

import numpy as np
import pytest

import agdsl
from agdsl.analysis.learned_decoder.features import FAMILIES, SYMBOLS
from agdsl.corpus.items import CUT, JOINED
from agdsl.training.trainers.mcmc import MetropolisHastings, Sampler
from tests.engine.test_exact import PY, TOLERANCE, state_of
from tests.support.cli import agc
from tests.support.compiling import Compiled
from tests.support.posterior import Constraint, summed, total_variation
from tests.support.runs import WORDS, Watcher, fit, sentences, write

LINES = list(dict.fromkeys(sentences(300)))


def clipped(line):
    """A convention that no grammar would find: a last s stands apart."""
    return " ".join(word[:-1] + " s" if word[-1] == "s" else word for word in line.split())


def taught(tmp_path, count=40, answer=clipped, **options):
    known = write(tmp_path / "known", list(map(answer, LINES[:count])))
    return fit(LINES, **{"known": known, "sweeps": 30, "init": "incremental"} | options)


def share_right(analyses, lines):
    return np.mean([str(a) == clipped(line) for a, line in zip(analyses, lines, strict=True)])


@pytest.mark.parametrize("method", ["mh", "gibbs"])
def test_a_weighted_and_withheld_item_follows_the_posterior(tmp_path, monkeypatch, method):
    monkeypatch.setattr("agdsl.training.supervision.known_weight.FEWEST_EXAMPLES", 1)
    monkeypatch.setattr("agdsl.training.supervision.teaching.FEWEST_EXAMPLES", 1)
    rules = f'output W\nS -> W+\n{PY if method == "mh" else ""} W -> "a" | "b" | "ab"'
    given = {"known": str(write(tmp_path / "known", ["ab a"])), "known_weight": 3}
    given |= {"sweeps": 100, "burn_in": 10, "method": method}
    setup = MetropolisHastings().prepare(agdsl.loads(rules), ["aba", "ab"], given, None).setup
    assert setup.folds.withheld(0).tolist() == [True, False, True, True]
    compiled = Compiled(rules, ["aba", "ab", "aba", "aba"])
    known = dict.fromkeys((0, 2, 3), Constraint({1: JOINED, 2: CUT}))
    posterior = summed(compiled.model().states(None, known))

    job = agdsl.training.trainers.methods.TRAINERS[method].job(setup)
    sampler, counts, states = job.learner(job, 0, None), Counter(), {}
    assert isinstance(sampler, Sampler) and sampler.chain.items.known is None
    for sweep in range(1, 11):
        sampler.sweep(sweep)
    for _ in range(20_000 if method == "mh" else 3000):
        sampler.move()
        live = sampler.chain.state
        if (key := live.nodes[: live.node_count].tobytes()) not in states:
            states[key] = state_of(compiled, sampler.chain.snapshot())
        counts[states[key]] += 1
    assert total_variation(counts, posterior) <= TOLERANCE


def test_the_decoder_learns_a_convention_in_the_run_and_in_its_model(tmp_path):
    run, new = taught(tmp_path, known_weight=1), sentences(100, seed=1)
    assert share_right(fit(LINES, sweeps=30, init="incremental").analyses, LINES) < 0.6
    assert share_right(run.analyses[:40], LINES[:40]) == 1
    assert share_right(run.analyses[40:], LINES[40:]) > 0.95
    run.save(tmp_path / "model.npz")
    assert share_right(agdsl.load_model(tmp_path / "model.npz").parse(new), new) > 0.95
    score = run.cross_validation
    assert (score.measure, score.items) == ("token F", 40) and score.score > 0.95 > score.unaided


def test_answers_that_are_noise_get_a_low_cross_validated_score(tmp_path):
    draw = random.Random(0)

    def noise(line):
        return "".join(c + " " * (draw.random() < 0.3) for c in line.replace(" ", "")).strip()

    assert taught(tmp_path, answer=noise).cross_validation.score < 0.4


def test_a_few_answers_leave_the_grammar_its_say(tmp_path):
    assert taught(tmp_path, 4, str).cross_validation is None
    own = [str(analysis) for analysis in fit(LINES, sweeps=30).analyses]
    run = fit(LINES, known=write(tmp_path / "known", own[:5]), sweeps=30, known_weight=1)
    assert run.cross_validation.items == 5
    assert np.mean([str(a) == line for a, line in zip(run.analyses, own, strict=True)]) > 0.95


def test_it_gives_only_what_the_grammar_derives(tmp_path):
    """The answers never cut, and the grammar has no long word, nor one with an x inside."""
    grammar = 'output Word\nS -> Word+\nadapt limit(5) Word -> C+ | "x"\nC -> . except "x"'
    words, others = ["the", "dog", "likes", "cat", "birds", "runs"], ["dogxcat", "thebigbirdsruns"]
    run = fit(words * 3 + others, grammar, known=write(tmp_path / "known", words), keep_rare=True)
    assert run.learned.decoder
    for analysis in [*run.analyses[-2:], *run.parse(others)]:
        assert [span.end - span.start for span in analysis.spans] == list(map(len, analysis.units))
        assert all(len(unit) <= 5 and (unit == "x" or "x" not in unit) for unit in analysis.units)


FIELDS = """
tokens words
output Name, Number, Town
S -> Field+
Field -> Name | Number | Town
Name -> A+
Number -> B+
Town -> C+
A -> .
B -> .
C -> .
"""


def test_labels_are_learned_from_the_shapes_of_unseen_words(tmp_path):
    draw = random.Random(0)

    def word():
        return "".join(draw.choices("abcdefgh", k=6))

    def record():
        parts = [f"{word().title()}/Name", f"{draw.randrange(10**6)}/Number", f"{word()}/Town"]
        return draw.sample(parts, 3)

    rows = [record() for _ in range(120)]
    texts = [" ".join(part.split("/")[0] for part in row) for row in rows]
    known = write(tmp_path / "known", [" ".join(row) for row in rows[:20]])
    run = fit(texts[:100], FIELDS, known=known)
    found = [*run.text("labelled"), *run.parse_text(texts[100:], format="labelled")]
    pairs = zip("".join(found).splitlines(), rows, strict=True)
    right = [line == " ".join(row) for line, row in pairs]
    assert np.mean(right[20:100]) > 0.95 and np.mean(right[100:]) >= 0.9
    assert run.cross_validation.measure == "label accuracy"


def test_nested_levels_are_both_learned(tmp_path):
    grammar = "output Word, Morph\nS -> Word+\nWord -> Morph+\nadapt Morph -> C+\nC -> ."

    def spans(line):
        found, start = [], 0
        for word in line.split():
            found.append(["Word", start, start + len(word)])
            for morph in clipped(word).split():
                found.append(["Morph", start, start := start + len(morph)])
        return found

    rows = [json.dumps({"symbols": [*x.replace(" ", "")], "spans": spans(x)}) for x in LINES[:40]]
    run = fit(LINES, grammar, known=write(tmp_path / "known", rows), sweeps=30)
    pairs = zip(run.analyses, LINES, strict=True)
    right = [[[s.label, s.start, s.end] for s in a.spans] == spans(line) for a, line in pairs]
    assert len(run.learned.decoder) == 2 and np.mean(right) > 0.9


def test_an_outer_label_is_learned_when_the_inner_ones_are_not_given(tmp_path):
    grammar = (
        "tokens words\nindex k = 1..2\noutput Kind, Part\nS -> Kind[k]\n"
        "Kind[k] -> Part[k] Part[k]\nPart[k] -> ."
    )
    rows = [(f"w{n}x", f"{n}" if n % 2 else f"v{n}y", 1 + n % 2) for n in range(100)]
    known = write(tmp_path / "known", [f"{a}_{b}/Kind[{kind}]" for a, b, kind in rows[:20]])
    run = fit([f"{a} {b}" for a, b, _ in rows], grammar, known=known)
    found = [[span.label for span in analysis.spans] for analysis in run.analyses]
    wanted = [[f"Kind[{k}]", f"Part[{k}]", f"Part[{k}]"] for *_, k in rows]
    assert np.mean([a == b for a, b in zip(found, wanted, strict=True)]) > 0.95
    assert run.cross_validation.measure == "label accuracy"


def test_a_run_that_starts_from_another_keeps_its_examples(tmp_path):
    known = write(tmp_path / "more", list(map(clipped, LINES[40:50])))
    run = fit(LINES[40:], from_=taught(tmp_path, known_weight=2), known=known, known_weight=2)
    assert run.cross_validation.items == 50 and share_right(run.analyses, LINES[40:]) > 0.95


def test_every_kept_sample_respects_the_answers(tmp_path):
    taught(tmp_path, samples=tmp_path / "samples", sweeps=6, known_weight=2)
    rows = map(json.loads, (tmp_path / "samples").read_text().splitlines())
    known = [row for row in rows if row["line"] <= 40]
    assert len(known) == 40 * 2 * 3
    for row in known:
        lengths = [end - start for _, start, end, *_ in row["spans"]]
        assert lengths == list(map(len, clipped(LINES[row["line"] - 1]).split()))


@pytest.mark.parametrize("stop", [3, 5, 8])
def test_a_chain_goes_on_from_before_or_after_the_burn_in(tmp_path, stop):
    from agdsl.training.chains import ChainState, RunningChain

    run = taught(tmp_path, sweeps=10, known_weight=2)
    job = run.trainer.job(run.setup)
    chain = RunningChain(job, 1, None)
    for _ in range(stop):
        chain.sweep()
    chain = RunningChain(job, 1, ChainState.from_arrays(chain.state().to_arrays(), 1))
    while not chain.finished:
        chain.sweep()
    state, wanted = chain.state(), run.states[1]
    assert np.array_equal(state.held_out.spans, wanted.held_out.spans) and len(state.held_out.items)
    assert np.array_equal(state.snapshot.span_counts, wanted.snapshot.span_counts)


def test_a_greater_weight_is_chosen_when_the_other_items_swamp_the_answers(tmp_path):
    known = write(tmp_path / "known", [" ".join(line.replace(" ", "")) for line in LINES[:8]])
    run = fit(LINES, known=known, sweeps=30, init="incremental")
    assert run.options.known_weight > 1
    assert len(run.setup.corpus.items) == len(LINES) + 8 * (run.options.known_weight - 1)
    assert len(run.analyses) == len(LINES)


def test_the_model_keeps_no_weight_for_what_one_item_has(tmp_path):
    def weights(lines, **options):
        known = write(tmp_path / "known", [*LINES[:10], "Q ZQ ZZ"])
        run = fit([*LINES, *lines], known=known, known_weight=2, **options)
        keys = run.learned.decoder[0].weights["key"]
        return set(keys[keys % FAMILIES == SYMBOLS].tolist())

    secret = weights([], keep_rare=True) - weights([])
    assert len(secret) > 20
    assert len(secret & weights(["QZQZZthe", "theQZQZZ"])) > 20


@pytest.mark.parametrize("method", ["mh", "gibbs", "stream"])
@pytest.mark.parametrize("words", [["ab"], ["ab", "cd", "ef", "gh", "ij", "kl"]])
def test_a_known_cut_stays_when_no_span_beside_it_wins_the_vote(tmp_path, method, words):
    grammar = "output A, B\nfixed S -> A . | . B | . .\nfixed A -> .\nfixed B -> ."
    known = write(tmp_path / "known", map(" ".join, words))
    run = fit(words, grammar, known=known, method=method, sweeps=200, threshold=0.9)
    assert "".join(run.text("plain")).splitlines() == list(map(" ".join, words))
    assert all(0.2 < span.probability < 0.8 for row in run.analyses for span in row.spans)


def test_an_impossible_answer_is_refused_before_any_sweep(tmp_path):
    known = write(tmp_path / "known", [*LINES[:5], "thedoglikes"])
    progress = Watcher(lambda done, total: pytest.fail("it swept"))
    with pytest.raises(agdsl.DataError, match="known:6: the grammar cannot derive this known"):
        fit(LINES, WORDS.replace("adapt", "adapt limit(6)"), known=known, progress=progress)


def test_a_few_impossible_answers_among_many_are_left_out(tmp_path):
    long = next(n for n, line in enumerate(LINES) if n > 20 and len(line) > 12)
    known, progress = (
        write(tmp_path / "known", [*LINES[:20], LINES[long].replace(" ", "")]),
        Watcher(),
    )
    run = fit(LINES, WORDS.replace("adapt", "adapt limit(6)"), known=known, progress=progress)
    (warning,) = progress.warnings
    assert "known:21: the grammar cannot derive" in warning and warning.endswith("left out: 21")
    assert run.cross_validation.items == 20 and str(run.analyses[long]) == LINES[long]


def test_the_summary_gives_the_score(tmp_path):
    files = write(tmp_path / "words.ag", WORDS), write(tmp_path / "data", LINES)
    known = write(tmp_path / "known", LINES[:20])
    status, _, err = agc("run", *files, "--known", known, "--known-weight", 3, "--sweeps", 10)
    assert status == 0 and "Known analyses: 20 matched the data.\n" in err
    assert "counts 3 times" in err and "Cross-validated on 20 known analyses: token F" in err
