"""The one table of a run's options, for the command line, the API and a grammar's `set`."""

import difflib
import math
import os
from collections.abc import Collection, Iterable, Mapping, Set
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any, cast

from agdsl.errors import OptionError

TABLE_FORMATS = ("csv", "tsv", "parquet")  # The input's columns, and one for each label.
LARGEST_COUNT = 1e15  # A larger one, in a word list or a dictionary, counts as this.
WHOLE = "!"  # In place of a count, it keeps a dictionary's entry whole.
DictionarySource = str | tuple[tuple[str, float | None], ...]  # A path, or entries and counts.


@dataclass(frozen=True)
class Option:
    kind: type  # int, float, bool or str; os.PathLike for a path, which is kept as a str.
    help: str
    panel: str
    settable: bool = False  # A grammar may `set` it.
    least: float = 1
    most: float = 10**9
    choices: tuple[str, ...] = ()
    metavar: str | None = None


def _option(default: Any, kind: type, help: str, panel: str, **details: Any) -> Any:
    return field(default=default, metadata={"option": Option(kind, help, panel, **details)})


def _sampling(default: Any, kind: type, help: str, **details: Any) -> Any:
    return _option(default, kind, help, "Sampling", **{"settable": True, **details})


def _data(default: Any, kind: type, help: str, **details: Any) -> Any:
    return _option(default, kind, help, "Data", **details)


def _result(default: Any, kind: type, help: str, **details: Any) -> Any:
    return _option(default, kind, help, "Results", **details)


@dataclass(frozen=True)
class Options:
    """A run's options. None leaves the choice to the grammar, the data or the machine."""

    method: str = _sampling(
        "mh",
        str,
        "Collapsed Metropolis-Hastings; the same in batches, which is approximate and the default"
        " for large data; or, with nothing adapted: Gibbs sampling, inside-outside, variational"
        " Bayes, or no training.",
        choices=("mh", "stream", "gibbs", "em", "vb", "none"),
    )
    converge: bool = _sampling(
        False,
        bool,
        "Sample the posterior: sweep, with type moves, until R-hat and the effective sample size"
        " meet their aims. Default: an ensemble of short chains, which usually scores better.",
    )
    sweeps: int = _sampling(
        1000, int, "Sweeps per chain. Default: what --budget pays for, up to 1000."
    )
    budget: float = _sampling(
        1e8,
        float,
        "Without --sweeps, a chain sweeps this many symbols in all.",
        most=1e18,
    )
    min_sweeps: int = _sampling(50, int, "The fewest sweeps that --budget may give.")
    stop_when_stable: bool = _sampling(
        False, bool, "Without --sweeps, stop half way if the result is stable by then."
    )
    max_sweeps: int | None = _sampling(
        None, int, "Where --converge gives up. Default: 20,000 sweeps, or fewer on much data."
    )
    burn_in: int | None = _sampling(
        None, int, "How many of the first sweeps are not kept. Default: half.", least=0
    )
    thin: int = _sampling(1, int, "Keep every Nth sweep after the burn-in.")
    chains: int = _sampling(4, int, "Independent chains.", most=10_000)
    jobs: int | None = _sampling(
        None, int, "How many chains run at once. Default: the usable cores.", settable=False
    )
    seed: int = _sampling(0, int, "One seed gives one result.", least=0, most=2**63 - 1)
    init: str = _sampling(
        "batch",
        str,
        "An item's first parse sees only the prior (batch), or the items before it. clustered"
        " also starts like documents on the same topic.",
        choices=("batch", "incremental", "clustered"),
    )
    window: int | None = _sampling(
        None, int, "Long items are resampled in windows of about this many symbols."
    )
    type_moves: int | None = _sampling(
        None,
        int,
        "Every N sweeps, try to split or merge many uses of each word at once. Default: only with"
        " --converge.",
        least=0,
    )
    learn_priors: bool = _sampling(
        False, bool, "Learn the prior of each [doc] rule, such as a topic's, from all documents."
    )
    tolerance: float = _sampling(
        1e-9,
        float,
        "em and vb stop when a sweep changes their objective by less than this share.",
        least=0,
        most=1,
    )
    from_: str | None = _sampling(
        None,
        os.PathLike,
        "Start from an earlier run or model and go on learning.",
        settable=False,
        metavar="DIR",
    )
    scheduler: str | None = _sampling(
        None,
        str,
        "Run the chains or batches on this Dask cluster.",
        settable=False,
        metavar="ADDRESS",
    )

    input: str | None = _data(
        None,
        str,
        "What one item is. Default: as the grammar declares.",
        choices=("lines", "wordlist", "text", "documents"),
    )
    tokens: str | None = _data(
        None,
        str,
        "What one symbol is. Default: as the grammar declares.",
        choices=("chars", "words", "ipa", "phones"),
    )
    letters: str | None = _data(
        None, os.PathLike, "The language's letters and digraphs: a list or an orthography profile."
    )
    encoding: str | None = _data(
        None, str, "The data's encoding, if it is not UTF-8 and has no byte-order mark."
    )
    column: str | None = _data(
        None, str, "The data is a table: the column of the items.", metavar="NAME"
    )
    group: str | None = _data(None, str, "The column that sets `doc`.", metavar="NAME")
    id_column: str | None = _data(
        None, str, "The column that names each document in its table of topics.", metavar="NAME"
    )
    lowercase: bool = _data(False, bool, "Fold case.", settable=True)
    row_case: bool = _data(
        False, bool, "Fold case, but for a word in capitals among small letters.", settable=True
    )
    min_count: int = _data(1, int, "Symbols rarer than this become Gap.", settable=True, least=0)
    language: str | None = _data(
        None,
        str,
        "Sets the stop words, elision and case rules. Default: found from the documents.",
        settable=True,
        metavar="CODE",
    )
    stop_words: str | tuple[str, ...] | None = _data(
        None,
        str,
        "Words to drop: english, none or a file. Default: the language's.",
        settable=True,
        metavar="LIST",
    )
    inner_stop_words: int = _data(
        0, int, "Keep runs of up to N stop words between other words.", settable=True, least=0
    )
    close_gaps: bool = _data(
        False, bool, "Let a span cross what was dropped from a document.", settable=True
    )
    keep_spaces: bool = _data(
        False, bool, "A space in the data is a known boundary.", settable=True
    )
    keep_spaces_at: str | None = _data(
        None,
        str,
        "Only the spaces and non-joiners that this pattern matches are known boundaries.",
        settable=True,
        metavar="PATTERN",
    )
    known: str | None = _data(None, os.PathLike, "Items whose analyses are known.")
    known_format: str | None = _data(
        None, str, "The format of --known. Default: found from the file.", metavar="NAME"
    )
    tiers: str | None = _data(
        None,
        str,
        "The tiers of glossed text in --known and --gold. Default: t and m, or tx and mb.",
        metavar="text=NAME,morphs=NAME",
    )
    known_weight: int | None = _data(
        None,
        int,
        "How many times each known item counts. Default: chosen by cross-validation.",
        settable=True,
        most=1000,
    )
    dictionary: DictionarySource | None = _data(
        None, os.PathLike, "Words or morphs to start from, with or without counts."
    )
    dictionary_format: str | None = _data(
        None, str, "The format of --dictionary. Default: found from the file.", metavar="NAME"
    )
    trees: bool = _data(False, bool, "The data is bracketed trees: estimate from their counts.")
    skip_unparsable: bool = _data(
        False, bool, "Leave items that the grammar cannot derive unanalysed, and go on."
    )

    spans: str | None = _result(
        None, str, "The nonterminals to output. Default: the grammar's.", metavar="X,Y"
    )
    morphs: str | None = _result(
        None,
        str,
        "The nonterminals inside words that interlinear text adds to the outputs.",
        settable=True,
        metavar="X,Y",
    )
    threshold: float = _result(
        0.5, float, "The probability above which a span is wanted.", settable=True, least=0, most=1
    )
    auto_threshold: bool = _result(
        False,
        bool,
        "Move the grammar's threshold if the chains seem to cut too much or too little.",
        settable=True,
    )
    decode: str = _result(
        "spans",
        str,
        "Minimise the expected error in spans or in boundaries.",
        settable=True,
        choices=("spans", "boundaries"),
    )
    format: str | None = _result(
        None,
        str,
        "Default: plain; labelled if --known gave the labels; trees if there are no outputs.",
        choices=("plain", "labelled", "interlinear", "jsonl", "offsets", "trees", *TABLE_FORMATS),
    )
    separator: str = _result(" ", str, "Printed between units, in place of a space.")
    gold: str | None = _result(None, os.PathLike, "Score the result against this file.")
    gold_format: str | None = _result(
        None, str, "The format of the gold. Default: found from the file.", metavar="NAME"
    )
    metric: str | None = _result(
        None,
        str,
        "How to score. Default: bpr for word lists, segments for lines.",
        choices=("segments", "bpr", "roles", "clusters", "brackets"),
    )
    samples: str | None = _result(None, os.PathLike, "Write every kept sample, as JSON Lines.")
    out: str | None = _result(
        None, os.PathLike, "Write the model, its tables and checkpoints here.", metavar="DIR"
    )
    keep_rare: bool = _result(
        False, bool, "The model also keeps the words and yields that only one row has, and groups."
    )
    force: bool = _result(False, bool, "Replace the run in --out, or any file at --samples.")
    quiet: bool = _result(False, bool, "Nothing on standard error but problems.")


OPTIONS: dict[str, Option] = {entry.name: entry.metadata["option"] for entry in fields(Options)}
# Those that other commands than `run` take.
READ_OPTIONS = ("input", "encoding", "column", "group", "keep_spaces")
_PRINT_OPTIONS = ("spans", "threshold", "decode", "format", "separator", "jobs", "quiet")
PARSE_OPTIONS = (
    *READ_OPTIONS,
    "dictionary",
    "dictionary_format",
    "skip_unparsable",
    *_PRINT_OPTIONS,
)
TOPICS_OPTIONS = (*READ_OPTIONS, "id_column", "skip_unparsable", "jobs", "quiet")
_NOT_CHECKED = ("skip_unparsable", "trees", "known_weight", "id_column")
RESUME_OPTIONS = (
    *("sweeps", "max_sweeps", "known", "scheduler", "samples", "gold", "metric"),
    *("known_format", "gold_format", "tiers"),
    *_PRINT_OPTIONS,
)
CHECK_OPTIONS = (
    *("sweeps", "chains", "jobs", "init", "window", "spans"),
    *(n for n in OPTIONS if OPTIONS[n].panel == "Data" and n not in _NOT_CHECKED),
)
SCORE_OPTIONS = (*READ_OPTIONS, "tokens", "quiet")
GENERATE_OPTIONS = ("seed", "input", "tokens", "encoding", "column", "quiet")
COMPILE_OPTIONS = (
    *("spans", "input", "tokens", "letters", "encoding", "column", "group"),
    *("lowercase", "row_case", "min_count", "language", "stop_words"),
)
COMPARE_OPTIONS = (
    *(n for n in OPTIONS if OPTIONS[n].panel != "Results" and n not in ("from_", "trees")),
    *("spans", "threshold", "decode", "metric", "gold_format", "out", "quiet"),
)
# Given to `resume`, each of these has a finished run scored again.
SCORING_OPTIONS = frozenset(("gold", "gold_format", "tiers", "metric", "threshold", "decode"))
MORPH_WEIGHT = 2.0  # In an exported tokenizer: the tokens per word that all cuts are worth.
STOP_WORD_LISTS = ("english", "none")
_IDLE_VALUES = {"chains": 1, "thin": 1, "burn_in": 0, "type_moves": 0, "inner_stop_words": 0}


def spelling(name: str) -> str:
    """An option's name as a grammar and the command line spell it: `burn-in`."""
    return name.rstrip("_").replace("_", "-")


def span_names(spans: str) -> list[str]:
    """The names in a value of --spans, such as `Kind,Slot[1,2]`."""
    names, depth = [""], 0
    for character in "".join(spans.split()):
        depth += (character in "[<") - (character in "]>")
        if character == "," and not depth:
            names.append("")
        else:
            names[-1] += character
    return [name for name in names if name] or [""]


def tier_names(tiers: str | None) -> dict[str, str]:
    """The names in a value of --tiers, such as `text=utterance,morphs=morph`, by their roles."""
    names: dict[str, str] = {}
    for part in tiers.split(",") if tiers else ():
        role, _, name = (each.strip().lstrip("\\") for each in part.partition("="))
        if role not in ("text", "morphs") or role in names or not name or name in names.values():
            raise OptionError(f"tiers must be text=NAME,morphs=NAME or one of them, not {tiers!r}")
        names[role] = name
    return names


def with_new_files(given: Mapping[str, Any]) -> dict[str, Any]:
    """What `resume` changes in a run's options. A format that was named was the old file's."""
    unset = {f"{name}_format": None for name in ("known", "gold") if name in given}
    return unset | dict(given)


def check_setting(name: str, value: Any) -> Any:
    """The value of a grammar's `set name = value`, or an OptionError that says what is wrong."""
    key = name.replace("-", "_")
    settable = [spelling(key) for key, option in OPTIONS.items() if option.settable]
    if spelling(key) not in settable:
        if spelling(key) in map(spelling, OPTIONS):
            raise OptionError(f"a grammar cannot set '{name}'; it may set {', '.join(settable)}")
        raise _unknown(name, settable)
    key = key.rstrip("_")
    if key == "stop_words" and value not in STOP_WORD_LISTS:
        raise OptionError("a grammar may set stop-words to english or none, but not to a file")
    if OPTIONS[key].kind is bool and value in ("true", "false"):
        return bool(value == "true")
    return _checked(key, value)


def check_options(given: Mapping[str, Any], allowed: Collection[str] = OPTIONS) -> dict[str, Any]:
    """The options that were given a value, each checked and of its own plain type."""
    given = {"from_" if name == "from" else name: value for name, value in given.items()}
    for name in given:
        if name not in allowed:
            raise _unknown(name, list(allowed))
    return {name: _checked(name, value) for name, value in given.items() if value is not None}


def resolve_options(
    given: Mapping[str, Any], settings: Mapping[str, Any], learns: bool = True
) -> Options:
    """What is given wins over the grammar's settings, which win over the defaults.

    A grammar that `learns` nothing is not trained, unless its samples are asked for.
    """
    chosen = {name.replace("-", "_"): check_setting(name, settings[name]) for name in settings}
    chosen |= check_options(given)
    if not learns and not any(map(chosen.get, ("method", "samples", "known", "trees", "from_"))):
        chosen["method"] = "none"
    return Options(**chosen)


def overriding(weaker: Mapping[str, Any], stronger: Mapping[str, Any]) -> dict[str, Any]:
    """Two levels of settings as one, without what would let the weaker level overrule the other."""
    kept = dict(weaker)
    if "sweeps" in stronger:
        kept = {name: kept[name] for name in kept if name not in ("budget", "min-sweeps")}
    elif "budget" in stronger and "sweeps" in kept:
        kept["sweeps"] = max(kept["sweeps"], Options.sweeps)
    if "budget" in stronger and "min-sweeps" in weaker:
        kept["min-sweeps"] = 1
    if "sweeps" not in stronger:
        least = stronger.get("min-sweeps", 0)
        if "burn-in" in stronger and not {"budget", "min-sweeps"} & set(stronger):
            least = 2 * stronger["burn-in"]
            if least > kept.get("min-sweeps", Options.min_sweeps):
                kept["min-sweeps"] = least
        if "sweeps" in kept:
            kept["sweeps"] = max(kept["sweeps"], least)
    return kept | dict(stronger)


def asks_for(given: Mapping[str, Any], name: str) -> bool:
    """Whether an option is given, and asks for more than to do nothing."""
    return given.get(name, False) is not False and given[name] != _IDLE_VALUES.get(name)


def dictionary_entries(given: Any) -> tuple[tuple[str, float | None], ...]:
    """From words, from pairs of a word and its count, or from a mapping. Or a TypeError."""
    entries = []
    # A column of pandas has words, or their counts.
    has_counts = hasattr(given, "items") and any(isinstance(key, str) for key, _ in given.items())
    for entry in given.items() if has_counts or isinstance(given, Mapping) else given:
        is_pair = isinstance(entry, Iterable) and not isinstance(entry, str)
        word, count, *_ = (*entry, None) if is_pair else (entry, None)
        if isinstance(count, str) and count == WHOLE:
            count = math.inf
        elif isinstance(count, int | float) and LARGEST_COUNT < count < math.inf:
            count = LARGEST_COUNT
        if isinstance(count, Real) and math.isnan(count):  # As pandas has it in an empty cell.
            count = None
        is_count = count is None or (isinstance(count, Real) and not count < 0)
        if not (isinstance(word, str) and is_count):
            raise TypeError(f"{entry!r:.60} is not a word, or a word with a count from 0 or '!'")
        entries.append((str(word), None if count is None else float(count)))
    return tuple(entries)


def _unknown(name: str, names: list[str]) -> OptionError:
    nearest = difflib.get_close_matches(name, names, n=1)
    hint = f"did you mean '{nearest[0]}'?" if nearest else f"the options are {', '.join(names)}"
    return OptionError(f"unknown option '{name}'; {hint}")


def _checked(name: str, value: Any) -> Any:
    option = OPTIONS[name]

    def refuse(wanted: str) -> OptionError:
        return OptionError(f"{spelling(name)} must be {wanted}, not {value!r}")

    if option.kind is bool:
        if not isinstance(value, bool):
            raise refuse("true or false")
        return value
    if option.kind in (int, float):
        noun = "a whole number" if option.kind is int else "a number"
        if isinstance(value, bool) or not isinstance(value, Real):
            raise refuse(noun)
        if not isinstance(value, Integral) and (
            not math.isfinite(value) or (option.kind is int and value != math.floor(value))
        ):
            raise refuse(noun)
        number = option.kind(cast(Any, value))
        if not option.least <= number <= option.most:
            raise refuse(f"{noun} from {option.least:,} to {option.most:,}")
        return number
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if name in ("column", "group", "id_column") and type(value) is int:  # As pandas names them.
        value = str(value)
    if name == "spans" and isinstance(value, list | tuple):
        value = ",".join(map(str, value))
    if name == "tiers" and isinstance(value, Mapping):
        value = ",".join(f"{role}={tier}" for role, tier in value.items())
    if name == "dictionary" and isinstance(value, Iterable) and not isinstance(value, str):
        if hasattr(value, "columns") or hasattr(value, "read"):
            raise OptionError("dictionary must be a path, a list or a dict; not a frame or a file")
        try:
            return dictionary_entries(sorted(value) if isinstance(value, Set) else value)
        except (TypeError, ValueError) as error:
            raise OptionError(f"dictionary must be a path, a list or a dict: {error}") from None
    if name == "stop_words" and isinstance(value, Iterable) and not isinstance(value, str):
        words = list(value)
        if not all(isinstance(word, str) for word in words):
            raise refuse("english, none, a path or a list of words")
        return tuple(sorted(set(words))) or "none"
    if option.choices and value not in option.choices:
        raise refuse(f"{', '.join(option.choices[:-1])} or {option.choices[-1]}")
    if not isinstance(value, str) or (not value and name != "separator"):
        raise refuse("a path" if option.kind is os.PathLike else "some text")
    if name == "tiers":
        tier_names(value)
    return value


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
