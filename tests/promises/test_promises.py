"""What holds for every grammar, trainer, option and file.

    pytest tests/promises --minutes 30 --first-seed 1000

Every command here is also held to the first promise: a result, or a located error.
"""

import contextlib
import json
import os
import pickle
import re
import shutil
import unicodedata
from collections import Counter
from pathlib import Path
from unittest import mock

from hypothesis import strategies as st

import agdsl
from agdsl.study import trials
from tests.promises import printed
from tests.promises.cases import (
    OF_LINES,
    PARSE_OPTIONS,
    cases,
    dictionary_files,
    known_files,
    other_spans,
    rarely,
    raw_rows,
)
from tests.promises.harness import Refused, attempt, hold, result, small_batches, succeed, train
from tests.promises.printed import SEPARATOR, bare
from tests.support.cli import agc
from tests.support.secrets import contents

MISTAKES = [
    *("--spans Nope", "--gold data", "--gold new", "--gold new --metric roles", "--format csv"),
    *("--format trees --threshold 0.5", "--format jsonl --separator +", "--format tsv"),
]
UNSCORABLE = "nothing.* to score|BPR needs|no outputs|no analyses|would show the model the answers"
CONVERSIONS = [("--to", "ag"), ("--to", "tokenizer", "--vocab-size", 600)]
PLAIN = {"format": "plain", "separator": SEPARATOR}


def check_texts(case, rows, command, of_words):
    """In each format, the output less its separators is the input."""
    wanted = list(map(bare, rows))
    if case.input == "wordlist" and not case.column:  # A list may have counts, commas and quotes.
        wanted = [bare(r["text"]) for r in printed.records(command("--format", "offsets"))]
        assert all(text.strip('"') in bare(row).replace('""', '"') or text in bare(row)
                   for text, row in zip(wanted, rows, strict=True))  # fmt: skip

    found = printed.records(command("--format", "jsonl"))
    assert [bare("".join(record["symbols"])) for record in found] == wanted
    assert [record["line"] for record in found] == list(range(1, len(rows) + 1))
    for record in found:
        assert all(0 <= a < b <= len(record["symbols"]) for _, a, b, _ in record["spans"])
        assert all(0 < span[3] <= 1 for span in record["spans"])
    assert [bare(r["text"]) for r in printed.records(command("--format", "offsets"))] == wanted

    plain = command("--format", "plain", "--separator", SEPARATOR)
    assert list(map(bare, printed.plain_texts(plain, case.input, of_words))) == wanted
    if case.input == "text" and not case.column:
        assert printed.plain_texts(plain, case.input, of_words) == rows
    assert len(printed.lines_of(command("--format", "labelled"))) == len(rows)
    assert len(printed.lines_of(command("--format", "interlinear"))) == len(rows)


def check_cells(case, rows, out):
    """A cell that a spreadsheet would run has gained an apostrophe."""
    header, *found = printed.table(out)
    assert header[:2] == ["note", "item"] and len(found) == len(rows)
    for cells, note, row in zip(found, case.notes * len(rows), rows, strict=False):
        assert cells[0] == note and cells[1] in (row, f"'{row}")


def check_known(case, analysis, record, start):
    """The analysis is that of the text from `start` on, in a record of offsets."""
    text, spans = record["text"], record["label"]
    end = start + len(analysis.text) if case.input == "text" else len(text)

    def place(offset):
        return len(bare(text[start:offset]))

    cuts = printed.cuts_of(analysis.units)
    if analysis.labels:
        for first, unit, label in zip(
            printed.starts_of(analysis.units), analysis.units, analysis.labels, strict=True
        ):
            covered = {
                n for a, b, name in spans if name == label for n in range(place(a), place(b))
            }
            assert covered >= set(range(first, first + len(bare(unit))))
        return
    edges = {place(edge) for span in spans for edge in span[:2] if start < edge <= end}
    assert edges - {0} <= cuts
    assert cuts - printed.cuts_of(analysis.text.split()) <= edges


def check_corrections(case, draw):
    """Whatever a run prints can be given back to it, and then comes out as it was given."""
    format = draw(st.sampled_from(["plain", "labelled", "jsonl", "offsets"]))
    before = succeed("resume", "run", "--format", format).out
    Path("new").write_text(before, encoding="utf-8")
    outcome = attempt("resume", "run", "--known", "new", "--format", "plain")
    if format == "plain" and not outcome.status and "left out" not in outcome.err:
        assert outcome.out == before or "--dictionary" in case.options


def test_a_run_prints_its_input(pytestconfig):
    def promise(case, draw):
        outcome = train(case, *(["--format", "csv"] if case.column else []))
        model = agdsl.load_model("run/model.npz")
        if case.column:
            check_cells(case, case.rows, outcome.out)
        of_words = model.learned.reading.tokenizer.of_words
        with small_batches(draw(st.sampled_from([3, 10_000]))):
            check_texts(
                case, case.rows, lambda *words: succeed("resume", "run", *words).out, of_words
            )
        assert len(printed.lines_of(succeed("resume", "run", "--format", "trees").out)) == len(
            case.rows
        )
        for command in ("lexicon", "topics", "report", "generate"):
            attempt(command, "run")
        attempt("convert", "run", *draw(st.sampled_from(CONVERSIONS)))
        new = case.write("new", draw(raw_rows(case.input)))
        attempt("resume", "run", "--spans", draw(other_spans(model.grammar)))
        options = draw(st.sampled_from([[w for w in case.options if w[:2] == "-p"], case.options]))
        start = draw(st.sampled_from(["run", shutil.copy("run/model.npz", "model.npz")]))
        further = ["--from", start, "--sweeps", 2, "--out", "on", "--force"]
        if not attempt("run", case.grammar, *new, *options, *further).status:
            attempt("parse", "on", *new)
        check_corrections(case, draw)

    hold(promise, cases(), pytestconfig, examples=60)


def test_known_rows_come_out_as_given(pytestconfig):
    def promise(case, draw):
        if "left out" in train(case).err:
            raise Refused("some are left out")
        reading = agdsl.load_model("run/model.npz").learned.reading
        # Two spellings of one item need only the cuts that they share.
        spellings = Counter(bare(each.text).casefold() for each in case.known)
        known = {
            each.text: each for each in case.known if spellings[bare(each.text).casefold()] == 1
        }
        checked = 0
        for row, record in zip(
            case.rows,
            printed.records(result("resume", "run", "--format", "offsets").out),
            strict=True,
        ):
            # A list's word comes without its count, quotes and empty columns.
            parts = {0: record["text"] if case.input == "wordlist" else row}
            if case.input == "text":
                parts = {m.start(): m[0] for m in re.finditer(r"[^ ]+", record["text"])}
            for start, text in parts.items():
                if text in known and is_whole(known[text], reading):
                    check_known(case, known[text], record, start)
                    checked += 1
        if not checked:
            raise Refused("no known row is in the data")

    def is_whole(analysis, reading):
        """No symbol is dropped, and no mark of the text may be a mark of the analysis."""
        drops = reading.tokenizer.documents or reading.stop_words or reading.min_count > 1
        # Running text leaves signs, such as tone letters, outside its words.
        has_signs = any(unicodedata.category(each)[0] == "S" for each in analysis.text)
        drops = drops or (reading.input == "text" and has_signs)
        is_other_text = reading.tokenizer.spaced and analysis.units != analysis.text.split()
        return not (drops or is_other_text or set(analysis.text) & set("-="))

    hold(promise, cases(known_one_in=1), pytestconfig, examples=60)


def is_of_lines(case):
    return case.input == "lines" and "dictionary" not in case.files


def test_a_whole_entry_comes_out_as_it_was_known(pytestconfig):
    def promise(case, draw):
        row = draw(st.sampled_from(case.rows))
        start = draw(st.integers(0, max(len(row) - 2, 0)))
        entry = json.dumps(row[start : start + draw(st.integers(2, 9))].strip(), ensure_ascii=False)
        Path("dictionary").write_text(f"{entry} !\n", encoding="utf-8")
        train(case, "--dictionary", "dictionary")
        before = result("resume", "run", "--format", "jsonl").out
        Path("known").write_text(before, encoding="utf-8")
        if "left out" in train(case, "--dictionary", "dictionary", "--known", "known").err:
            raise Refused("some are left out")
        after = result("resume", "run", "--format", "jsonl").out
        for old, new in zip(printed.records(before), printed.records(after), strict=True):
            assert {tuple(s[:3]) for s in old["spans"]} <= {tuple(s[:3]) for s in new["spans"]}

    drawn = cases(known_one_in=1, grammars=["wordseg/text", "wordseg/colloc", "names/person"])
    hold(promise, drawn.filter(is_of_lines), pytestconfig, examples=30)


def test_whole_entries_are_never_cut_and_forbidden_ones_always(pytestconfig):
    def promise(case, draw):
        train(case)
        model = agdsl.load_model("run/model.npz")
        given = {"skip_unparsable": True, "quiet": True}
        rows = [
            row for row in model.parse(case.rows, **given) if row.spans and len(row.symbols) > 1
        ]
        reading = model.learned.reading
        if not rows or reading.tokenizer.spaced or reading.stop_words or reading.min_count > 1:
            raise Refused("there is nothing to join")
        row = draw(st.sampled_from(rows))
        start = draw(st.integers(0, len(row.symbols) - 2))
        end = draw(st.integers(start + 2, min(start + 5, len(row.symbols))))
        entry, count = "".join(row.symbols[start:end]), draw(st.sampled_from(["!", 0]))
        letters = unicodedata.normalize("NFKC", entry).casefold()
        written = row.text[row.offsets[start][0] : row.offsets[end - 1][1]]
        if entry != written or letters[0] in letters[1:]:
            raise Refused("it has a space, or may overlap itself")
        try:
            ruled = model.with_dictionary({entry: count})
        except agdsl.AgdslError as error:
            raise Refused(str(error)) from None
        (after,) = ruled.parse([row.text], **given)
        units = [
            span[1:3] for span in after.spans if span[0] in ruled.learned.reading.rules.outputs
        ]
        assert ((start, end) in units) == (count == "!")
        if count == "!":
            assert not [edge for unit in units for edge in unit if start < edge < end]

    hold(
        promise,
        cases(grammars=OF_LINES, known_one_in=20).filter(is_of_lines),
        pytestconfig,
        examples=40,
    )


def test_a_models_answer_for_a_row_is_the_same_however_it_is_asked(pytestconfig):
    def promise(case, draw):
        runs = []
        with mock.patch("agdsl.cli.run.print_results", lambda run, *_: runs.append(run)):
            train(case)
        rows = draw(st.permutations([*case.rows[:6], *draw(raw_rows(case.input))]))
        given, options = {"skip_unparsable": True}, ["--skip-unparsable"]
        if draw(rarely(4)):
            Path("dictionary").write_text(draw(dictionary_files(rows)), encoding="utf-8")
            given, options = (
                given | {"dictionary": "dictionary"},
                [*options, "--dictionary", "dictionary"],
            )
        more = draw(st.sampled_from(PARSE_OPTIONS))
        if draw(rarely(6)):
            more = {"spans": draw(other_spans(runs[0].grammar))}
        for name, value in more.items():
            options += [f"--{name.replace('_', '-')}", *([] if value is True else [value])]
        given |= more
        new = case.write("new", rows)

        def parse(*words):
            return succeed("parse", "run", *new, *options, *words).out

        whole = result("parse", "run", *new, *options, "--format", "jsonl").out
        saved = agdsl.load_model("run/model.npz")
        check_texts(case, rows, parse, saved.learned.reading.tokenizer.of_words)
        if case.column and saved.grammar.outputs:
            check_cells(case, rows, parse("--format", "csv"))
        with small_batches(draw(st.sampled_from([1, 2, 7]))):
            assert parse("--format", "jsonl", "--jobs", draw(st.integers(1, 3))) == whole

        if case.column:
            source, given = [{"item": row} for row in rows], given | {"column": "item"}
        elif case.input == "wordlist":  # The layout of a list is that of all its rows.
            source = [{"item": r["text"]} for r in printed.records(parse("--format", "offsets"))]
            given |= {"column": "item"}
        else:
            source = rows
        for model in (runs[0], saved, pickle.loads(pickle.dumps(runs[0]))):
            assert "".join(model.parse_text(source, format="jsonl", **given)) == whole
        if "dictionary" in given and "spans" not in given:
            saved = pickle.loads(pickle.dumps(saved.with_dictionary(given.pop("dictionary"))))
        together = saved.parse(source, **given)
        alone = ["".join(saved.parse_text([row], **given, **PLAIN)) for row in source]
        assert "".join(alone) == "".join(saved.parse_text(source, **given, **PLAIN))
        for row, record, analysis in zip(source, printed.records(whole), together, strict=True):
            (alone,) = saved.parse([row], **given)
            assert [list(span[:3]) for span in alone.spans] == [s[:3] for s in record["spans"]]
            assert (alone.units, alone.labels) == (analysis.units, analysis.labels)
            assert bare("".join(alone.symbols)) == bare("".join(record["symbols"]))
        attempt("score", "run", *new, *draw(st.sampled_from([[], ["--best"]])))
        attempt("topics", "run", *new)
        attempt("parse", "run", *new, "--format", "trees")

    hold(promise, cases(), pytestconfig, examples=60)


def test_gold_and_jobs_change_nothing(pytestconfig):
    def promise(case, draw):
        first = train(case, "--jobs", 1).out
        analyses = succeed("resume", "run", "--format", "jsonl").out
        format = draw(st.sampled_from(["plain", "labelled", "interlinear", "jsonl", "offsets"]))
        gold = result("resume", "run", "--format", format).out
        Path("gold").write_text(gold, encoding="utf-8")
        try:
            scored = train(case, "--gold", "gold", "--jobs", 3)
        except Refused as refusal:
            # Data that is its own gold loses its spaces, so a known cut may fall inside a symbol.
            spaced = {tuple(row.split()) for row in case.rows} - {()}
            is_own_gold = spaced <= {tuple(line.split()) for line in gold.split("\n")}
            assert re.search(UNSCORABLE, str(refusal)) or (is_own_gold and "known:" in str(refusal))
            assert "are kept" not in str(refusal), "it is refused only after the training"
            raise
        if "its own gold" not in scored.err:
            assert scored.out == first
            assert succeed("resume", "run", "--format", "jsonl").out == analyses

    hold(promise, cases(), pytestconfig, examples=40)


def test_held_out_rows_are_never_trained_on(pytestconfig):
    def promise(case, draw):
        # A letter of its own marks each row, wherever the row goes.
        marks = [chr(0x0561 + number) for number in range(len(case.rows))]
        marked = [row.strip() + mark if row.strip() else row
                  for row, mark in zip(case.rows, marks, strict=True)]  # fmt: skip
        if "known" in case.files:
            grammar = agdsl.load(case.grammar)
            known, _ = draw(known_files(marked, case.input, grammar))
            Path("known").write_text(known, encoding="utf-8")
        seen = []

        def fit(grammar, rows, **options):
            run = agdsl.fit(grammar, rows, **options)
            texts = [row.text for row in run.analyses]
            seen.append(("".join(texts), "".join(run.learned.weighted.vocabulary)))
            return run

        data, *reading = case.write("data", marked)
        options = [word for word in case.options if word != "--keep-rare"]
        if {"--samples", "--format"} & set(options):
            raise Refused
        with mock.patch.object(trials, "fit", fit):
            result("compare", case.grammar, "--data", data, *reading, *options, "--seeds", 1)
        ((rows, vocabulary),) = seen
        held_out = [m for m, row in zip(marks, marked, strict=True) if m in row and m not in rows]
        assert held_out
        written = "".join(text for name, text in case.files.items() if name != "known")
        assert not [mark for mark in held_out if mark in vocabulary and mark not in written]

    hold(promise, cases(least_rows=12, known_one_in=2), pytestconfig, examples=30)


def test_a_model_holds_nothing_that_one_row_has(pytestconfig):
    secret = "zorvathquil"

    def promise(case, draw):
        # Other rows have its letters, so that a model could spell it.
        others, row = [secret[::-1], f"a{secret[::-1]}"], secret
        if case.input != "wordlist":
            row = f"{secret} {secret}s {draw(st.sampled_from(case.rows))} {secret}ed {secret}"
        planted = [row, *draw(st.lists(st.sampled_from([row, f"{row} ", row.title(), f"{row}!"])))]
        if any("\t" in each for each in case.rows) and case.input == "wordlist":
            others, planted = [f"{each}\t2" for each in others], [f"{row}\t1"]
        case.rows = draw(st.permutations([*case.rows, *others, *planted]))
        case.notes = [secret, *case.notes]
        case.options = [word for word in case.options if word != "--keep-rare"]
        if "known" in case.files and draw(st.booleans()):
            rows = draw(st.permutations(case.rows))
            known, _ = draw(known_files(rows, case.input, agdsl.load(case.grammar)))
            Path("known").write_text(known, encoding="utf-8")
        train(case)
        folder = "run"
        further = [*case.write("new", [*others, *planted[:1]]), "--sweeps", 2, "--out", "on"]
        further += [word for word in case.options if word[:2] == "-p"]
        if draw(rarely(3)) and not attempt("run", case.grammar, *further, "--from", "run").status:
            folder = "on"
        shipped = shutil.copy(f"{folder}/model.npz", "model.npz")
        _, (pickled,) = agdsl.load_model(folder).__reduce__()
        texts = [contents(Path(shipped).read_bytes()), contents(pickled)]
        texts += [attempt("convert", folder, *words).out for words in CONVERSIONS]
        for text in texts:
            assert secret[1:-1] not in re.sub(r"[\s\"']", "", text.lower())
        assert not agdsl.load_model(shipped).learned.weighted.groups

    hold(promise, cases(), pytestconfig, examples=40)


def test_a_run_with_labels_from_examples_prints_what_its_model_does(pytestconfig):
    def promise(case, draw):
        train(case)
        model = agdsl.load_model("run/model.npz")
        reading = model.learned.reading
        if model.grammar.labels is None or reading.min_count > 1 or reading.distinct:
            raise Refused("its rare symbols are dropped, or its rows are not its items")
        own = printed.records(succeed("resume", "run", "--format", "jsonl").out)
        data = case.write("data", case.rows)
        parsed = printed.records(result("parse", "run", *data, "--format", "jsonl").out)
        examples = {letters_of(each.text) for each in case.known}
        for row, mine, its in zip(case.rows, own, parsed, strict=True):
            assert mine == its or letters_of(row) in examples

    def letters_of(text):
        return bare(unicodedata.normalize("NFKC", text).casefold())

    hold(promise, cases(grammars=["records/fields"] * 30), pytestconfig, examples=30)


class Killed(BaseException):
    """The process is gone: whatever it would still do to the disk is not done."""


@contextlib.contextmanager
def stopped_at(step, fault):
    """The command meets the fault at that change to the disk. Gives the count of its changes."""
    made = [0]

    def counted(change):
        def run(*arguments, **options):
            made[0] += 1
            if made[0] == step or (made[0] > step and fault is Killed):
                raise fault
            return change(*arguments, **options)

        return run

    with contextlib.ExitStack() as stack:
        stack.enter_context(contextlib.suppress(Killed))
        for name in ("replace", "unlink", "rmdir", "mkdir", "fsync"):
            stack.enter_context(mock.patch.object(os, name, counted(getattr(os, name))))
        yield made


def state_of(folder, data):
    """What each command that reads a finished run gives, and its tables."""
    answers = [
        attempt("parse", folder, *data, "--skip-unparsable", "--format", "jsonl")[:2],
        attempt("lexicon", folder)[:2],
        "".join(agdsl.load_model(folder).text("jsonl")),
    ]
    tables = [
        path for name in ("*.tsv", "[!s]*.jsonl", "samples") for path in Path(folder).glob(name)
    ]
    return answers, {path.name: path.read_bytes() for path in tables}


def test_a_command_that_fails_or_is_killed_leaves_a_finished_run_as_it_was(pytestconfig):
    def promise(case, draw):
        train(case)
        data = case.write("data", case.rows)
        known, _ = draw(known_files(case.rows, case.input, agdsl.load(case.grammar)))
        Path("new").write_text(known, encoding="utf-8")

        def again(folder):
            options = [word.replace("run/", f"{folder}/") for word in case.options]
            return ["run", case.grammar, *data, *options, "--force", "--out", folder]

        later = [
            lambda folder: ["resume", folder, "--known", "new"],
            lambda folder: ["resume", folder, "--sweeps", 12],
            lambda folder: [*again(folder), "--method", "stream"],
            lambda folder: [*again(folder), "--method", "mh"],
        ]
        chosen, before = draw(st.sampled_from(later)), state_of("run", data)
        mistake = draw(st.sampled_from([""] * len(MISTAKES) + MISTAKES)).split()

        def command(folder):
            return [*chosen(folder), *mistake]

        shutil.copytree("run", "whole")
        with stopped_at(0, None) as steps:
            outcome = attempt(*command("whole"))
        after = state_of("whole", data)
        if outcome.status:
            assert after == before and not Path("whole/checkpoints").exists()
        if outcome.status and not steps[0]:
            return
        if not steps[0]:
            raise Refused("the command changes nothing")
        fault = draw(st.sampled_from([Killed, OSError(28, "No space left"), KeyboardInterrupt]))
        with stopped_at(draw(st.integers(1, steps[0])), fault):
            agc(*command("run"))
        assert state_of("run", data) in (before, after)
        if not outcome.status and Path("run/checkpoints/start.npz").exists():
            succeed("resume", "run")
            assert state_of("run", data) == after

    hold(promise, cases(), pytestconfig, examples=40)
