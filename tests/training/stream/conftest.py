import pytest

from agdsl.training.stream import plan, spool


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    """A few thousand symbols then make a stream of several rounds."""
    monkeypatch.setattr(plan, "BATCH_SYMBOLS", 500)
    monkeypatch.setattr(plan, "_SAMPLE_PIECES", 10)
    monkeypatch.setattr(spool, "PIECE_CHARACTERS", 50)
    monkeypatch.setattr(spool, "_BLOCK_PIECES", 20)
