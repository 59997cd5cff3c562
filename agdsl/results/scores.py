"""Another name for `agdsl.evaluate`."""

from agdsl.analysis.scores import evaluate

__all__ = ["evaluate"]
