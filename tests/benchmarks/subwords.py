"""Exported tokenizers beside SentencePiece Unigram, on the word lists that have counts.

    python -m tests.benchmarks.subwords [--models DIR] [--sizes N...] [LANGUAGE...]

It needs sentencepiece and tokenizers. A token that holds only a space counts as a token.
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import sentencepiece
import tokenizers

import agdsl
from tests.benchmarks.common import DATA, print_header, print_machine, print_row


def scores(cut, counts, gold):
    words = [line.split("\t")[0] for line in gold.read_text("utf-8").splitlines()]
    found = [f"{word}\t{' '.join(cut(word)).replace('▁', '').strip()}" for word in words]
    tokens = sum(count * len(cut(word)) for word, count in counts.items()) / sum(counts.values())
    return agdsl.evaluate(found, gold, "bpr")["bpr"].f, tokens


def ours(model, size):
    started = time.process_time()
    text = agdsl.convert(model, "tokenizer", vocab_size=size)
    seconds, pieces = time.process_time() - started, json.loads(text)["model"]["vocab"]
    tokenizer = tokenizers.Tokenizer.from_str(text)
    tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
    return lambda word: [pieces[number][0] for number in tokenizer.encode(word).ids], seconds


def theirs(counts, size, folder):
    table = folder / "counts.tsv"
    table.write_text("".join(f"{word}\t{count}\n" for word, count in counts.items()), "utf-8")
    sentencepiece.SentencePieceTrainer.train(
        input=table, input_format="tsv", model_prefix=folder / "peer", vocab_size=size,
        character_coverage=1.0, byte_fallback=True, num_threads=1, minloglevel=2,
        hard_vocab_limit=False,
    )  # fmt: skip
    peer = sentencepiece.SentencePieceProcessor(model_file=str(folder / "peer.model"))
    return lambda word: peer.encode(word, out_type=str), peer.vocab_size()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("languages", nargs="*", default=["english", "german", "czech"])
    parser.add_argument("--sizes", nargs="+", type=int, default=[8000, 32000])
    parser.add_argument("--models", type=Path, help="keep the trained models here, and reuse them")
    arguments = parser.parse_args()
    print_machine()
    print_header("Language", "Pieces", "BPR", "Tokens", "CPU s", "Its pieces", "BPR", "Tokens")
    with tempfile.TemporaryDirectory() as scratch:
        for language in arguments.languages:
            words, gold = (DATA / "morphology" / f"{language}.{end}" for end in ("words", "gold"))
            rows = map(str.split, words.read_text("utf-8").splitlines())
            counts = {word: int(count) for count, word in rows}
            model = (arguments.models or Path(scratch)) / f"{language}.model.npz"
            if not model.exists():
                agdsl.fit("morphology/affixes", words, quiet=True).save(model)
            for size in arguments.sizes:
                (cut, seconds), (peer, held) = (
                    ours(model, size),
                    theirs(counts, size, Path(scratch)),
                )
                figures = [[f"{x:.3f}" for x in scores(each, counts, gold)] for each in (cut, peer)]
                print_row(language, f"{size:,}", *figures[0], f"{seconds:.0f}", held, *figures[1])


if __name__ == "__main__":
    main()
