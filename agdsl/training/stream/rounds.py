"""The stream's driver. A round's batches all see the same model, so they can run at once."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from agdsl.compiler.back.dirichlet import Reals
from agdsl.options import usable_cores
from agdsl.render.progress import Progress
from agdsl.threads import in_order
from agdsl.training.cluster import Cluster, connected
from agdsl.training.estimation.evidence import Evidence, Yields
from agdsl.training.estimation.privacy import with_shared_yields
from agdsl.training.estimation.weights import lexicon_of
from agdsl.training.stream.batch import Batch, Outcome, Prior, primed_symbols, run_batch
from agdsl.training.stream.plan import Plan, Round

TRACE_COLUMNS = ("round", "batch", "symbols", "sweeps", "log_probability", "acceptance")
MOST_YIELDS = 300_000  # Of the tables, and again of the outputs.
_FOLDED_AT_ONCE = 8  # Batches.


class StreamState(NamedTuple):
    evidence: Evidence
    rounds: int = 0  # Those that are done.
    trace: Reals = np.zeros((0, len(TRACE_COLUMNS)))  # A row for each batch that was sampled.


def run_rounds(
    plan: Plan,
    state: StreamState,
    progress: Progress,
    client: Any,
    save: Callable[[StreamState], None],
) -> StreamState:
    """Bring the state to the plan's end, and `save` it after each round."""
    options, job = plan.setup.options, plan.job
    work = [len(each.batches) * (each.sweeps + 1) for each in plan.rounds]
    done = sum(work[: state.rounds])

    def waiting() -> None:
        progress.advance(done, sum(work))

    def counting(outcomes: Iterator[Outcome], sweeps: int) -> Iterator[Outcome]:
        nonlocal done
        for outcome in outcomes:
            done += sweeps + 1
            waiting()
            yield outcome

    with ExitStack() as stack:
        stack.callback(progress.close)
        client = stack.enter_context(connected(options.scheduler if client is None else client))
        cluster = Cluster(client, progress) if client is not None else None
        shared_job = cluster.share(job) if cluster else None
        for each in plan.rounds[state.rounds :]:
            prior, batches = prior_for(plan, state, each), batches_of(plan, state, each)
            if cluster:
                outcomes = cluster.in_order(
                    run_batch, (shared_job, cluster.share(prior)), batches, waiting
                )
            else:
                jobs = options.jobs or usable_cores()
                outcomes = in_order(partial(run_batch, job, prior), batches, jobs, waiting)
            with closing(outcomes):
                state = after_round(plan, state, each, counting(outcomes, each.sweeps))
            save(state)
    return state


def prior_for(plan: Plan, state: StreamState, each: Round) -> Prior:
    indexed = plan.setup.indexed
    lexicon, totals = lexicon_of(indexed, with_shared_yields(state.evidence))
    if each.sweeps:
        lexicon = lexicon.select(np.flatnonzero(primed_symbols(indexed)[lexicon.symbols]))
    return Prior(state.evidence.rules, lexicon, totals, state.evidence.priors)


def batches_of(plan: Plan, state: StreamState, each: Round) -> Iterator[Batch]:
    init = "incremental" if state.rounds or plan.from_model else plan.setup.options.init
    for number in each.batches:
        rows = plan.sampled.read(plan.pieces(0 if each.restarts else number))
        yield Batch(rows, number, each.sweeps, init, each.joins)


def after_round(
    plan: Plan, state: StreamState, each: Round, outcomes: Iterator[Outcome]
) -> StreamState:
    evidence, trace = state.evidence, [state.trace]
    if not each.sweeps:
        evidence = evidence._replace(outputs=Yields.empty(len(evidence.outputs.totals)))
    if each.joins:  # Labels would keep the old cuts.
        evidence = evidence._replace(
            tables=evidence.tables.only(primed_symbols(plan.setup.indexed))
        )
    if each.restarts:
        outcomes = iter([max(outcomes, key=lambda outcome: outcome.log_probability)])
    # However often the data is sampled, it counts once.
    share = 1.0 if each.restarts else min(1.0, plan.batches_in_a_pass / len(each.batches))
    numbers = iter(each.batches)
    while some := list(islice(outcomes, _FOLDED_AT_ONCE)):
        evidence = Evidence.added([evidence, *(outcome.evidence.scaled(share) for outcome in some)])
        evidence = evidence._replace(
            tables=evidence.tables.commonest(MOST_YIELDS),
            outputs=evidence.outputs.commonest(MOST_YIELDS),
        )
        for _, symbols, *figures in some if each.sweeps else ():
            trace.append(np.array([[state.rounds, next(numbers), symbols, each.sweeps, *figures]]))
    return StreamState(evidence, state.rounds + 1, np.vstack(trace))
