"""The command, or the Python call, that repeats a run."""

from typing import Any

from agdsl.options import OPTIONS, resolve_options, spelling
from agdsl.shell import quoted
from agdsl.training.run.file import TRANSIENT
from agdsl.training.setup import Setup
from agdsl.training.trainers.methods import UNUSED_BY_STREAM, trainer_for

# Spelled out even when they are defaults, which another version may change.
_SCHEDULE = ("sweeps", "chains", "seed", "burn_in")
# A repeat should not overwrite the run, and its sweeps are exact.
_NEVER = (*TRANSIENT, "out", "samples", "budget", "min_sweeps")


def repeating_command(setup: Setup) -> str:
    """It is Python if the grammar, the data or a dictionary came from no file."""
    grammar, data, options = setup.grammar, setup.corpus.name, _deciding_options(setup)
    params = {name: each.value for name, each in grammar.parameters.items() if each.given}
    has_entries = isinstance(options.get("dictionary"), tuple)
    if grammar.name == "<string>" or data == "<data>" or has_entries:
        values = {name: repr(value) for name, value in options.items()}
        if has_entries:
            values["dictionary"] = "dictionary"
        arguments = [
            "grammar" if grammar.name == "<string>" else repr(grammar.name),
            "data" if data in ("<data>", "<stdin>") else repr(data),
            *([f"params={params!r}"] if params and grammar.name != "<string>" else []),
            *(f"{name}={value}" for name, value in values.items()),
        ]
        return f"agdsl.fit({', '.join(arguments)})"
    words = ["agc", "run", _path(grammar.name), "-" if data == "<stdin>" else _path(data)]
    for name, value in params.items():
        words += ["-p", f"{name}={value}"]
    for name, value in options.items():
        if isinstance(value, bool):
            words.append(f"--{'' if value else 'no-'}{spelling(name)}")
        else:
            words += [f"--{spelling(name)}", str(value)]
    return " ".join(map(quoted, words))


def _path(name: str) -> str:
    return f"./{name}" if name.startswith("-") else name


def _deciding_options(setup: Setup) -> dict[str, Any]:
    """What differs from the grammar's defaults, whether it was given to `run` or to `resume`."""
    defaults, chosen = resolve_options({}, setup.grammar.settings), {}
    is_stream = setup.options.method == "stream"
    unused = UNUSED_BY_STREAM if is_stream else trainer_for(setup.options).unused
    if is_stream and "sweeps" not in setup.given:  # Given, they would not be shortened.
        unused += ("sweeps",)
    for name in (name for name in OPTIONS if name not in (*_NEVER, *unused)):
        value = getattr(setup.options, name)
        is_fixed = name == "threshold" and name in setup.given
        if name in _SCHEDULE or is_fixed or value != getattr(defaults, name):
            chosen[name] = value
    if setup.options.converge:  # Its last round, which is all that decides the result.
        chosen["max_sweeps"] = setup.options.sweeps
    if "gold" in chosen and "gold" in setup.given:  # As it was typed, like the other paths.
        chosen["gold"] = setup.given["gold"]
    return chosen
