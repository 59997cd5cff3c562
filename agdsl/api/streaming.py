"""Starting, resuming and finishing a run of `--method stream`."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from agdsl.analysis.analyses import Analyses
from agdsl.api.gold import gold_of, scores_of
from agdsl.api.run import ShippedModel
from agdsl.api.streamed_run import StreamedRun
from agdsl.compiler.front.expanded import ExpandedGrammar
from agdsl.compiler.front.load import with_outputs
from agdsl.corpus.account import stream_account
from agdsl.corpus.sources.rows import Source
from agdsl.errors import OptionError, printable
from agdsl.model.levels import spans_to_show
from agdsl.model.model import Model
from agdsl.options import SCORING_OPTIONS, with_new_files
from agdsl.render.progress import Progress
from agdsl.render.progress_bars import counted
from agdsl.shell import quoted
from agdsl.store.folder import REPORT, RunFolder
from agdsl.store.outputs import check_not_inputs
from agdsl.training.driver import tell_of_known
from agdsl.training.estimation.evidence import Evidence
from agdsl.training.run.opening import gold_bytes, inputs_of
from agdsl.training.stream.earlier import decoder_of, evidence_of
from agdsl.training.stream.files import SavedStream, load_stream, save_counts, save_stream
from agdsl.training.stream.known import teach
from agdsl.training.stream.plan import make_plan
from agdsl.training.stream.rounds import StreamState, run_rounds
from agdsl.training.trainers.methods import check_method_options, check_options_apply
from agdsl.training.warm_start import other_grammar

Given = Mapping[str, Any]


def fit_stream(
    grammar: ExpandedGrammar,
    data: Source,
    given: Given,
    earlier: Model | None,
    progress: Progress,
    client: Any,
    source: object,
) -> StreamedRun:
    """`source` is the data as it was named."""
    plan, taught = make_plan(grammar, data, given, earlier.learned if earlier else None), None
    setup = plan.setup
    check_options_apply(setup, given)
    if reading := stream_account(setup.corpus):
        progress.note(reading)
    if setup.dictionary:
        setup.dictionary.tell(plan.job.reader.chunks(plan.sampled), progress, setup.options.quiet)
    folder = RunFolder(setup.options.out) if setup.options.out else None
    check_not_inputs(folder.files if folder else [], inputs_of(setup, source))
    try:
        start = evidence_of(earlier.learned, setup.indexed, plan.topic_family) if earlier else None
    except LookupError as error:
        raise other_grammar(setup, error) from None
    with ExitStack() as stack:
        if folder:
            stack.enter_context(folder.locked())
            folder.check_vacant(setup.options.force)
        if setup.corpus.known_lines.any():
            tell_of_known(setup.corpus, progress)
            progress.note("Learning from the known analyses, with a sample of the data.")
            setup, taught = teach(setup, progress, client)
            plan = replace(plan, setup=setup)
            start = (
                evidence_of(earlier.learned, setup.indexed, plan.topic_family) if earlier else None
            )
        state = StreamState(start or Evidence.empty(setup.binarized))
        gold = gold_bytes(setup.options.gold) if folder else b""
        decoder = decoder_of(earlier.learned, setup.indexed) if earlier and not taught else ()
        stream = SavedStream(plan, state, taught, gold=gold, earlier_decoder=decoder)
        return _completed(stream, folder, given, progress, client)


def resume_stream(folder: RunFolder, given: Given, progress: Progress, client: Any) -> StreamedRun:
    for name in sorted({"sweeps", "known"} & set(given)):
        raise OptionError(
            f"a stream's batches are not kept, so --{name} cannot change them; to learn more, give"
            f" `agc run` --from {quoted(folder.path)}"
        )
    spans, given = given.get("spans"), {n: given[n] for n in given if n != "spans"}
    with ExitStack() as stack:
        if unfinished := folder.unfinished:
            stack.enter_context(folder.locked())
        stream = load_stream(folder, unfinished)
        setup = stream.plan.setup
        options = replace(setup.options, **with_new_files(given))
        setup = replace(setup, options=options, given={**setup.given, **given})
        check_method_options(setup.options, given)
        check_options_apply(setup, given)
        stream = stream._replace(plan=replace(stream.plan, setup=setup))
        spans = spans or spans_to_show(setup.grammar, setup.options, setup.options.format)
        if spans:
            with_outputs(setup.grammar, spans)  # It is refused before the run is changed.
        if unfinished:
            run = _completed(stream, folder, given, progress, client, begun=True)
            return _scored(run.stream, given, progress, spans) if spans else run
        return _scored(stream, given, progress, spans, ShippedModel.of(folder))


def _completed(
    stream: SavedStream,
    folder: RunFolder | None,
    given: Given,
    progress: Progress,
    client: Any,
    begun: bool = False,
) -> StreamedRun:
    plan, setup = stream.plan, stream.plan.setup
    gold = None
    if setup.options.gold:  # A fault in it is found before any sampling.
        corpus = StreamedRun(stream).corpus
        if stream.taught:
            corpus = stream.taught.imposed(Analyses.none_of(corpus)).corpus
        gold = gold_of(setup, corpus, stream.gold, given, progress)

    def save(state: StreamState) -> None:
        nonlocal stream, begun
        stream = stream._replace(state=state)
        if folder and begun:
            save_counts(folder.checkpoints, stream)
        elif folder:
            folder.clear_checkpoints()
            folder.begin(lambda path: save_stream(path.parent, stream))
            begun = True

    batches = max(1 if each.restarts else each.batches.stop for each in plan.rounds)
    work = f"{counted(plan.symbols, 'symbol')} in {batches:,} batch{'es' * (batches != 1)}"
    progress.note(printable(f"{setup.grammar.name} on {setup.corpus.name}: {work}"))
    # An unfinished run stays until this one has something to save.
    if folder and not folder.unfinished:
        save(stream.state)
    try:
        run_rounds(plan, stream.state, progress, client, save)
        run = StreamedRun(stream)
        run.scores = scores_of(run, gold)
        if folder:
            whole = stream._replace(scores=run.scores)
            folder.finish(lambda path: save_stream(path.parent, whole), run.save, _tables(run))
        return run
    except KeyboardInterrupt:
        progress.warn(f"Interrupted. {_kept(stream, folder, begun)}")
        raise
    except Exception as error:
        if folder and begun and stream.state.rounds:
            error.add_note(_kept(stream, folder, begun))
        elif folder and begun:
            folder.clear_checkpoints()  # With nothing to resume, the folder is free again.
        raise


def _scored(
    stream: SavedStream,
    given: Given,
    progress: Progress,
    spans: str | None,
    model_file: ShippedModel | None = None,
) -> StreamedRun:
    run = StreamedRun(stream, spans)
    run.model_file = model_file
    is_new = not run.scores or spans or SCORING_OPTIONS & set(given)
    if is_new and run.options.gold:
        gold = gold_of(run.setup, run.corpus, stream.gold, given, progress)
        run.scores = scores_of(run, gold)
    return run


def _kept(stream: SavedStream, folder: RunFolder | None, begun: bool) -> str:
    if not folder:
        return "Nothing was kept; with --out DIR, a run can be resumed."
    path = quoted(folder.path)
    if not begun:
        return f"Nothing was kept, and the earlier run in {path} is as it was."
    return (
        f"{stream.state.rounds:,} of {counted(len(stream.plan.rounds), 'round')} are kept;"
        f" go on with `agc resume {path}`."
    )


def _tables(run: StreamedRun) -> Iterator[tuple[str, Iterable[str]]]:
    yield "lexicon.tsv", run.lexicon().text("\t")
    yield "rules.tsv", run.listed_rules.text("\t")
    yield "trace.csv", run.trace.text(",")
    if run.topic_family:
        yield "topics.tsv", run.topics.table().text("\t")
        tables = enumerate(list(table.text("\t")) for table in run.document_blocks())
        yield "documents.tsv", (text for n, blocks in tables for text in blocks[n > 0 :])
    yield REPORT, [run.report_html()]
