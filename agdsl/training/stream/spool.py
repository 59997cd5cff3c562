"""The data's rows in a file of their own, so that they can be read again and in any order."""

import json
import threading
import weakref
import zlib
from array import array
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import IO, Any

import numpy as np

from agdsl.corpus.sources.rows import RowBlock, StoredRows, merged
from agdsl.corpus.sources.table_rows import packed, unpacked
from agdsl.errors import ModelError

PIECE_CHARACTERS = 1000
_BLOCK_PIECES = 200


class Spool(StoredRows):
    """A line of JSON holds a piece: the rows that start in one stretch of the data."""

    def __init__(self, name: str, file: IO[bytes]) -> None:
        self.name, self.file, self.checksum = name, file, 0
        self._offsets, self._lock = array("q", [0]), threading.Lock()
        weakref.finalize(self, file.close)

    @classmethod
    def written(cls, name: str, blocks: Iterable[RowBlock], file: IO[bytes]) -> "Spool":
        spool = cls(name, file)
        for piece in _pieces(blocks):
            stored = piece._replace(cells=packed(piece.cells))  # type: ignore[arg-type]
            line = json.dumps(stored, ensure_ascii=False).encode(errors="surrogatepass") + b"\n"
            file.write(line)
            spool._index(line)
        file.flush()
        return spool

    @classmethod
    def reopened(cls, name: str, file: IO[bytes], checksum: int) -> "Spool":
        spool = cls(name, file)
        for line in file:
            spool._index(line)
        if spool.checksum != checksum:
            raise ModelError(f"{file.name} is truncated or damaged")
        return spool

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def read(self, pieces: Iterable[int]) -> RowBlock:
        """Threads may do this at once."""
        blocks: Iterator[Any] = (RowBlock(*json.loads(self._line(piece))) for piece in pieces)
        return merged(block._replace(cells=unpacked(block.cells)) for block in blocks)

    def blocks(self) -> Iterator[RowBlock]:
        for first in range(0, len(self), _BLOCK_PIECES):
            yield self.read(range(first, min(first + _BLOCK_PIECES, len(self))))

    def copy_to(self, file: IO[bytes]) -> None:
        file.writelines(map(self._line, range(len(self))))

    def move_to(self, file: IO[bytes]) -> None:
        """Go on with a copy in this file, and close the old one. If that fails, nothing changes."""
        with ExitStack() as on_failure:
            on_failure.enter_context(file)
            self.copy_to(file)
            file.flush()
            on_failure.pop_all()
        self.file.close()
        self.file = file
        weakref.finalize(self, file.close)

    def _index(self, line: bytes) -> None:
        self._offsets.append(self._offsets[-1] + len(line))
        self.checksum = zlib.crc32(line, self.checksum)

    def _line(self, piece: int) -> bytes:
        with self._lock:
            self.file.seek(self._offsets[piece])
            return self.file.read(self._offsets[piece + 1] - self._offsets[piece])


def _pieces(blocks: Iterable[RowBlock]) -> Iterator[RowBlock]:
    """They do not depend on where the blocks end, which in a pipe is up to chance."""
    rest, origin = RowBlock([], []), 0
    for block in blocks:
        rest = merged([rest, block])
        if rest.rows:
            sizes = np.fromiter(map(len, rest.rows), np.int64) + 1
            starts = origin + np.cumsum(sizes) - sizes
            cuts = [0, *(np.flatnonzero(np.diff(starts // PIECE_CHARACTERS)) + 1).tolist()]
            for first, end in zip(cuts, cuts[1:], strict=False):
                yield RowBlock(*(column[first:end] for column in rest))  # type: ignore[arg-type]
            rest = RowBlock(*(column[cuts[-1] :] for column in rest))  # type: ignore[arg-type]
            origin = int(starts[cuts[-1]])
    if rest.rows:
        yield rest
