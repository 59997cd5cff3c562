"""Opening grammars, models and runs. A model alone loads none of the code that trains."""

import io
import os
import zipfile
from pathlib import Path
from typing import IO, TYPE_CHECKING

from agdsl.compiler.front.expanded import ExpandedGrammar
from agdsl.compiler.front.load import Params, load_grammar, parse_grammar
from agdsl.errors import OptionError
from agdsl.model.learned import read_model
from agdsl.model.model import Model
from agdsl.render.progress_bars import Problems
from agdsl.store.archive import archive_kind, source_name
from agdsl.store.folder import MODEL, RunFolder
from agdsl.text import PathLike

if TYPE_CHECKING:
    from agdsl.api.run import ExactRun
    from agdsl.api.streamed_run import StreamedRun


def load(grammar: PathLike, params: Params = None) -> ExpandedGrammar:
    """A grammar from a `.ag` or `.lt` file, or by a name such as `wordseg/colloc`."""
    return load_grammar(grammar, params)


def loads(text: str, params: Params = None) -> ExpandedGrammar:
    """A grammar from `.ag` text."""
    return parse_grammar(text, params)


def loaded(grammar: ExpandedGrammar | PathLike, params: Params) -> ExpandedGrammar:
    if isinstance(grammar, str | os.PathLike):
        grammar = load(grammar, params)
    elif not isinstance(grammar, ExpandedGrammar):
        raise OptionError(f"the grammar must be a name, a path or loaded, not {grammar!r:.60}")
    elif params:
        raise OptionError("this grammar is loaded already; give params to `load`")
    return grammar


def load_model(path: PathLike | IO[bytes]) -> Model:
    """The model in a file or a binary file object; or the whole `Run` in an `out` folder."""
    source: Path | IO[bytes]
    if not isinstance(path, str | os.PathLike):
        source = io.BytesIO(path.read())
    elif os.path.isdir(path):
        source = _finished(path).finished_run()
    else:
        source = Path(path)
    if archive_kind(source) == "run":
        return _run_in(source)
    return Model(read_model(source))


def load_for_applying(path: PathLike) -> Model:
    """A folder stands for its model alone."""
    if os.path.isdir(path):
        folder = _finished(path)
        run = folder.finished_run()
        path = folder.own(folder.model) if folder.model.exists() else run
    return load_model(path)


def load_whole_run(path: PathLike) -> "ExactRun | StreamedRun":
    """A run with its data. A folder's model.npz stands for the run beside it."""
    return _run_in(_run_file(path))


def load_with_run(path: PathLike) -> Model:
    """The same, or a model alone if that is all there is."""
    return load_model(_run_file(path))


def _run_file(path: PathLike) -> Path:
    if os.path.isdir(path):
        return _finished(path).finished_run()
    file = Path(path)
    folder = RunFolder(file.parent)
    if file.name == MODEL and archive_kind(file) == "model" and folder.training_data.exists():
        return _finished(file.parent).finished_run()
    return file


def _finished(path: PathLike) -> RunFolder:
    folder = RunFolder.opened(path)
    if folder.unfinished and folder.model.exists():
        Problems().warn(f"warning: this is the last finished run; {folder.on_unfinished()}")
    return folder


def _run_in(source: Path | IO[bytes]) -> "ExactRun | StreamedRun":
    from agdsl.api.run import ShippedModel, checked_run
    from agdsl.api.streamed_run import StreamedRun
    from agdsl.training.run.file import load_run
    from agdsl.training.stream.files import load_stream

    saved = load_run(source)
    if not isinstance(source, Path):
        return checked_run(source_name(source), saved)
    folder = RunFolder(source.parent)
    run: ExactRun | StreamedRun
    if saved.setup.options.method == "stream":
        run = StreamedRun(load_stream(folder, unfinished=False))
    else:
        run = checked_run(source_name(source), saved)
    if source == folder.training_data:
        run.model_file = ShippedModel.of(folder)
    return run


def is_model(path: PathLike) -> bool:
    """Whether a path names a trained model or a run's folder, and not a grammar."""
    folder, file = RunFolder(path), Path(path)
    is_archive = file.suffix == ".npz" or (file.is_file() and zipfile.is_zipfile(file))
    return is_archive or any(
        map(os.path.isfile, (folder.start, folder.model, folder.training_data))
    )
