"""Running a promise on drawn cases, and a command as the first promise would have it."""

import contextlib
import itertools
import re
import tempfile
import time
from collections import Counter
from pathlib import Path
from unittest import mock

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from tests.support.cli import agc

_SHARES = 10  # The tests among which --minutes are shared.
# A file of the case or of its grammar, a grammar's name, or an option.
_PLACE = re.compile(
    r"\b(data|new|known|dictionary|gold|letters)[:>]|error: (run|whole|model\.npz)\b"
    r"|\w\.ag\b|\b[a-z]+/[a-z]|--\w"
)


class Refused(Exception):
    """The command gave a located error, so the case can show nothing more."""


def attempt(*arguments):
    """The command gives a result or a located error. A traceback would be an exception here."""
    outcome = agc(*arguments)
    assert outcome.status in (0, 1, 2), outcome.err
    if outcome.status:
        error = re.search(r"^.*\berror\b.*", outcome.err, re.MULTILINE)
        assert error and _PLACE.search(error[0]), outcome.err
        assert "damaged" not in outcome.err, outcome.err
    return outcome


def result(*arguments):
    outcome = attempt(*arguments)
    if outcome.status:
        raise Refused(outcome.err)
    return outcome


def succeed(*arguments):
    outcome = attempt(*arguments)
    assert outcome.status == 0, outcome.err
    return outcome


def train(case, *more):
    """`agc run` into the folder `run`."""
    data = case.write("data", case.rows)
    return result("run", case.grammar, *data, *case.options, "--out", "run", "--force", *more)


@contextlib.contextmanager
def small_batches(size):
    """Every block, batch and thread's share holds about so many symbols, or rows."""
    limits = {
        "agdsl.text._BLOCK_BYTES": 4 * size,
        "agdsl.corpus.sources.rows._BLOCK_ROWS": size,
        "agdsl.corpus.symbols.pieces._BATCH_CHARACTERS": size,
        "agdsl.model.parser._THREAD_SYMBOLS": size,
        "agdsl.analysis.analyses._BLOCK_TOKENS": size,
        "agdsl.analysis.decoding._BLOCK_SYMBOLS": size,
    }
    with contextlib.ExitStack() as stack:
        for name, value in limits.items():
            stack.enter_context(mock.patch(name, value))
        yield


def hold(promise, cases, config, examples):
    """Call `promise(case, draw)` in a folder that has the case's files.

    So many `examples` are tried, and under --minutes others until the time is up.
    """
    end = time.monotonic() + 60 * config.getoption("minutes") / _SHARES
    outcomes, reasons = Counter(), Counter()

    def run(case, data):
        with (
            tempfile.TemporaryDirectory() as folder,
            contextlib.chdir(folder),
            # So that a stream has several batches.
            mock.patch("agdsl.training.stream.plan.BATCH_SYMBOLS", 40),
            mock.patch("agdsl.training.stream.spool.PIECE_CHARACTERS", 10),
        ):
            for name, text in case.files.items():
                Path(name).write_text(text, encoding="utf-8")
            try:
                promise(case, data.draw)
            except Refused as refusal:
                outcomes["refused"] += 1
                reasons[
                    re.sub(r"\d+|'.*'", "…", str(refusal).strip().rpartition("\n")[2])[:150]
                ] += 1
            else:
                outcomes["held"] += 1

    options = settings(
        max_examples=examples,
        deadline=None,
        database=None,
        phases=[Phase.generate, Phase.shrink],
        suppress_health_check=list(HealthCheck),
        report_multiple_bugs=False,
    )
    for number in itertools.count(config.getoption("first_seed")):
        print(f"seed {number}; so far {dict(outcomes)}")
        seed(number)(options(given(cases, st.data())(lambda case, data: run(case, data))))()
        if time.monotonic() > end:
            break
    print(f"in all {dict(outcomes)}", *reasons.most_common(30), sep="\n")
    assert 2 * outcomes["held"] > outcomes["refused"], "too few cases give a result"
