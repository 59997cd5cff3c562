"""Every way to cut some words into pieces, and what each piece is worth to a Unigram tokenizer.

A path through a word has a probability in proportion to the product of its pieces' weights, and a
loss: its tokens, and its disagreement with the model's cuts. Both add up along the path, so one
forward and one backward pass give the expected loss with and without each edge.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agdsl.corpus.ragged import offsets_of, part_sums, sums_by
from agdsl.engine.runtime.kernel import kernel

LONGEST_WORD = 32  # Characters. A path's weight stays far inside the range of a float.
_LONGEST_PIECE = 24
_LEAST_USES = 3  # Of a piece that is not a run of whole morphs.
_NEARLY_ALL = 0.999
_FALSE_CUT = 0.75  # It costs less than a missed one, since the model too misses cuts.

EDGE = np.dtype([("piece", "i4"), ("start", "u2"), ("end", "u2"), ("error", "f4")])
Reals = NDArray[np.float64]


class Word(NamedTuple):
    text: str  # With the space before it, if there is one.
    uses: float
    cuts: Sequence[int]  # The model's, inside the text.


class Lattice:
    """The first pieces are the `alphabet`'s characters. There are `enough` if the words allow."""

    def __init__(self, words: Sequence[Word], alphabet: Sequence[str], enough: int) -> None:
        text = "".join(word.text for word in words)
        self.offsets = offsets = offsets_of([len(word.text) for word in words])
        self.shares = np.array([word.uses for word in words], np.float64)
        self.shares /= self.shares.sum()
        owners = np.repeat(np.arange(len(words)), np.diff(offsets))
        codes = np.frombuffer(text.encode("utf-32-le"), np.uint32)
        letters = np.searchsorted(list(map(ord, alphabet)), codes)

        # Per character: whether the model cuts before it, and whether a cut there is scored.
        self.wanted = np.zeros(len(text) + 1, np.bool_)
        self.wanted[[at + cut for at, w in zip(offsets, words, strict=False) for cut in w.cuts]] = 1
        self.inner = np.append(False, codes != ord(" "))
        self.inner[offsets] = False

        starts, lengths, pieces = self._substrings(letters, len(alphabet), owners, enough)
        firsts = np.zeros(pieces.max() + 1, np.int64)
        firsts[pieces] = np.arange(len(pieces))
        firsts = firsts[len(alphabet) :]
        self._text, self._alphabet = text, alphabet
        self._places = np.stack([starts[firsts], starts[firsts] + lengths[firsts]], axis=1)
        self.size = len(alphabet) + len(firsts)

        order = np.argsort(starts, kind="stable")
        starts, ends, owners = starts[order], (starts + lengths)[order], owners[starts[order]]
        before = offsets_of(self.wanted)
        cuts = part_sums(self.wanted[:-1], offsets)[owners]
        self.edges = edges = np.empty(len(order), EDGE)
        edges["piece"] = pieces[order]
        edges["start"], edges["end"] = starts - offsets[owners], ends - offsets[owners]
        # About what the word's boundary recall and precision lose.
        missed, false = before[ends] - before[starts + 1], (self.inner & ~self.wanted)[ends]
        edges["error"] = (missed / np.maximum(cuts, 1) + _FALSE_CUT * false / (cuts + 1)) / len(
            words
        )
        self.edge_offsets = offsets_of(np.bincount(owners, minlength=len(words)))

    def _substrings(
        self, letters: NDArray[np.intp], alphabet: int, owners: NDArray[np.intp], enough: int
    ) -> tuple[NDArray[np.intp], ...]:
        """The start, length and piece of each edge."""
        starts, pieces, count = np.arange(len(letters)), letters, alphabet
        found, room = [(starts, np.ones_like(starts), pieces)], self.offsets[owners + 1]
        for length in range(2, _LONGEST_PIECE + 1):
            longer = starts + length <= room[starts]
            starts = starts[longer]
            keys = pieces[longer] * alphabet + letters[starts + length - 1]
            distinct, pieces = np.unique(keys, return_inverse=True)
            found.append((starts, np.full(len(starts), length), pieces + count))
            count += len(distinct)
        starts, lengths, pieces = map(np.concatenate, zip(*found, strict=True))

        at_morph = self.wanted | ~self.inner
        whole = at_morph[starts] & at_morph[starts + lengths]
        uses = np.bincount(pieces, minlength=count)
        kept = (uses >= _LEAST_USES) | (sums_by(pieces, whole, count) > 0)
        kept[: alphabet if kept.sum() >= enough else count] = True
        edges = kept[pieces]
        return starts[edges], lengths[edges], (np.cumsum(kept) - 1)[pieces[edges]]

    def spell(self, pieces: NDArray[np.intp]) -> list[str]:
        letters = len(self._alphabet)
        return [
            self._alphabet[piece]
            if piece < letters
            else self._text[slice(*self._places[piece - letters])]
            for piece in pieces.tolist()
        ]

    def frequencies(self, weights: Reals) -> Reals:
        """Of each piece, wherever it is found, if the words have these weights."""
        per_edge = np.repeat(weights, np.diff(self.edge_offsets))
        return sums_by(self.edges["piece"], per_edge, self.size)

    def narrow(self, hopeful: NDArray[np.bool_]) -> None:
        """Forget the edges of the other pieces."""
        kept = hopeful[self.edges["piece"]]
        self.edge_offsets = offsets_of(part_sums(kept, self.edge_offsets))
        self.edges = self.edges.take(np.flatnonzero(kept))

    def appraise(
        self, scores: Reals, chosen: NDArray[np.bool_], morph_weight: float
    ) -> "Appraisal":
        """The loss is the tokens per word, plus `morph_weight` times the errors per word type."""
        pieces = np.zeros((self.size, 4))
        pieces[:, 0], pieces[:, 1] = np.exp(scores), chosen
        cuts = np.zeros(len(self.wanted), np.bool_)
        _appraise(
            self.edges, self.edge_offsets, self.offsets, self.shares, morph_weight, pieces, cuts
        )
        tokens = float(part_sums(cuts[:-1], self.offsets) @ self.shares)
        return Appraisal(pieces[:, 2], pieces[:, 3], cuts, tokens)

    def agreement(self, cuts: NDArray[np.bool_]) -> float:
        """The BPR of these cuts against the model's."""
        found, wanted = cuts & self.inner, self.wanted
        right, *totals = (
            part_sums(at[:-1], self.offsets) for at in (found & wanted, found, wanted)
        )
        precision, recall = (np.where(n > 0, right / np.maximum(n, 1), 1).mean() for n in totals)
        return float(2 * precision * recall / max(precision + recall, 1e-9))


class Appraisal(NamedTuple):
    worth: Reals  # Per piece: the loss that it saves, or would save if it alone were added.
    slope: Reals  # Of that, in its score.
    cuts: NDArray[np.bool_]  # Per character: whether a token of the best path starts there.
    tokens: float  # Per word of running text, on the best paths.


@kernel
def _appraise(
    edges: NDArray[np.void],
    edge_offsets: NDArray[np.int64],
    offsets: NDArray[np.int64],
    shares: Reals,
    morph_weight: float,
    pieces: Reals,
    cuts: NDArray[np.bool_],
) -> None:
    """A row of `pieces` has its weight and whether it is chosen, and gets its worth and slope."""
    size = LONGEST_WORD + 1
    # The weight of the paths to and from each place, and their mean loss.
    ahead, ahead_loss, behind, behind_loss, best = np.empty((5, size))
    previous, open_edges = np.empty(size, np.int64), np.empty(size * size, np.int64)
    for word in range(len(shares)):
        length, token, count = offsets[word + 1] - offsets[word], shares[word], 0
        for place in range(length + 1):
            ahead[place] = ahead_loss[place] = behind[place] = behind_loss[place] = best[place] = 0
        ahead[0] = behind[length] = best[0] = 1.0
        for index in range(edge_offsets[word], edge_offsets[word + 1]):
            open_edges[count] = index
            count += pieces[edges[index].piece, 1] > 0
        for index in open_edges[:count]:
            edge = edges[index]
            weight, loss = pieces[edge.piece, 0], token + morph_weight * edge.error
            ahead[edge.end] += weight * ahead[edge.start]
            ahead_loss[edge.end] += weight * (ahead_loss[edge.start] + loss * ahead[edge.start])
            if weight * best[edge.start] > best[edge.end]:
                best[edge.end], previous[edge.end] = weight * best[edge.start], edge.start
        for index in open_edges[:count][::-1]:
            edge = edges[index]
            weight, loss = pieces[edge.piece, 0], token + morph_weight * edge.error
            behind[edge.start] += weight * behind[edge.end]
            behind_loss[edge.start] += weight * (behind_loss[edge.end] + loss * behind[edge.end])
        for place in range(length + 1):
            ahead_loss[place] /= ahead[place]
            behind_loss[place] /= behind[place]
        place = length
        while place:
            place = previous[place]
            cuts[offsets[word] + place] = True

        total, mean_loss = behind[0], behind_loss[0]
        for index in range(edge_offsets[word], edge_offsets[word + 1]):
            edge = edges[index]
            mass = ahead[edge.start] * pieces[edge.piece, 0] * behind[edge.end]
            loss = (
                ahead_loss[edge.start] + token + morph_weight * edge.error + behind_loss[edge.end]
            )
            rest, rest_loss = total, total * mean_loss
            if pieces[edge.piece, 1] > 0:
                rest, rest_loss = rest - mass, rest_loss - mass * loss
                if mass > _NEARLY_ALL * total:  # Subtraction would lose every digit.
                    rest = rest_loss = 0.0
                    for rival in open_edges[:count]:
                        other = edges[rival]
                        if rival != index and other.start <= edge.start < other.end:
                            part = ahead[other.start] * pieces[other.piece, 0] * behind[other.end]
                            own = ahead_loss[other.start] + token + morph_weight * other.error
                            rest += part
                            rest_loss += part * (own + behind_loss[other.end])
            if rest > 0:
                share = mass / (mass + rest)
                saved = share * (rest_loss / rest - loss)
                pieces[edge.piece, 2] += saved
                pieces[edge.piece, 3] += saved * (1 - share)
