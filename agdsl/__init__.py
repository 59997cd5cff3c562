"""Adaptor grammars in a readable language."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from agdsl.errors import AgdslError, DataError, GrammarError, ModelError, OptionError

if TYPE_CHECKING:
    from agdsl.analysis.analyses import Analysis
    from agdsl.analysis.scores import evaluate
    from agdsl.api.conversion import convert
    from agdsl.api.fitting import check, fit, resume
    from agdsl.api.loading import load, load_model, loads
    from agdsl.api.run import Run
    from agdsl.api.scoring import best_parses, generate, score
    from agdsl.api.streamed_run import StreamedRun
    from agdsl.model.model import Model
    from agdsl.options import Options
    from agdsl.render.progress import Progress
    from agdsl.render.tables import Table
    from agdsl.render.trees import Tree
    from agdsl.study.running import compare
    from agdsl.training.diagnostics.convergence import Convergence

__version__ = "0.3.0"
__all__ = [
    "AgdslError",
    "Analysis",
    "Convergence",
    "DataError",
    "GrammarError",
    "Model",
    "ModelError",
    "OptionError",
    "Options",
    "Progress",
    "Run",
    "StreamedRun",
    "Table",
    "Tree",
    "best_parses",
    "check",
    "compare",
    "convert",
    "evaluate",
    "fit",
    "generate",
    "load",
    "load_model",
    "loads",
    "resume",
    "score",
]

# Names are imported on first use, so that `agc --help` need not wait for Numba.
_HOMES = {
    "Analysis": "analysis.analyses",
    "Convergence": "training.diagnostics.convergence",
    "Model": "model.model",
    "Options": "options",
    "Run": "api.run",
    "StreamedRun": "api.streamed_run",
    "Table": "render.tables",
    "Tree": "render.trees",
    "best_parses": "api.scoring",
    "compare": "study.running",
    "convert": "api.conversion",
    "evaluate": "analysis.scores",
    "generate": "api.scoring",
    "load": "api.loading",
    "load_model": "api.loading",
    "loads": "api.loading",
    "score": "api.scoring",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'agdsl' has no attribute {name!r}")
    return getattr(import_module(f"agdsl.{_HOMES.get(name, 'api.fitting')}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
