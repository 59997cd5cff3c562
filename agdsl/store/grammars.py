"""Grammars as JSON values and arrays, for a saved model. Reading one back trusts nothing."""

import dataclasses
import types
import typing
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agdsl.compiler.back.binarized import BinarizedGrammar
from agdsl.compiler.front import expanded
from agdsl.compiler.front.expanded import ExpandedGrammar
from agdsl.errors import ModelError
from agdsl.store.grammar_checks import ARRAY_TYPES, validate, validate_expanded

_CLASSES = {
    name: each
    for name, each in vars(expanded).items()
    if isinstance(each, type) and dataclasses.is_dataclass(each)
}
_PLAIN_FIELDS = [
    each.name for each in dataclasses.fields(BinarizedGrammar) if each.name not in ARRAY_TYPES
]


def pack_expanded(grammar: ExpandedGrammar) -> dict[str, Any]:
    return _pack({"grammar": grammar})


def unpack_expanded(packed: Any) -> ExpandedGrammar:
    grammar = _unpack(packed, {"grammar": ExpandedGrammar})["grammar"]
    validate_expanded(grammar)
    return grammar


def pack_binarized(grammar: BinarizedGrammar) -> tuple[dict[str, Any], dict[str, NDArray]]:
    header = _pack({name: getattr(grammar, name) for name in _PLAIN_FIELDS})
    return header, {name: getattr(grammar, name) for name in ARRAY_TYPES}


def unpack_binarized(header: Any, arrays: Mapping[str, NDArray]) -> BinarizedGrammar:
    hints = typing.get_type_hints(BinarizedGrammar)
    fields = _unpack(header, {name: hints[name] for name in _PLAIN_FIELDS})
    for name in ARRAY_TYPES:
        if name not in arrays:
            raise ModelError(f"the saved grammar is damaged: {name} is missing")
        fields[name] = np.asarray(arrays[name], order="C")
    grammar = BinarizedGrammar(**fields)
    validate(grammar)
    return grammar


def _pack(values: dict[str, Any]) -> dict[str, Any]:
    """Each dataclass instance is one row of `objects`, however many others refer to it."""
    objects: list[list[Any]] = []
    rows: dict[int, int] = {}

    def encode(value: Any) -> Any:
        if isinstance(value, tuple):
            return [each if isinstance(each, str) else encode(each) for each in value]
        if isinstance(value, dict):
            return {"pairs": [[key, encode(each)] for key, each in value.items()]}
        if not dataclasses.is_dataclass(value):
            return value
        if id(value) not in rows:
            fields = [encode(getattr(value, each.name)) for each in dataclasses.fields(value)]
            rows[id(value)] = len(objects)
            objects.append([type(value).__name__, *fields])
        return {"object": rows[id(value)]}

    return {"values": {name: encode(value) for name, value in values.items()}, "objects": objects}


def _unpack(packed: Any, hints: dict[str, Any]) -> dict[str, Any]:
    objects: list[Any] = []

    def decode(value: Any) -> Any:
        if isinstance(value, list):
            return tuple(each if isinstance(each, str) else decode(each) for each in value)
        if isinstance(value, dict) and "object" in value:
            return objects[value["object"]]
        if isinstance(value, dict):
            return {key: decode(each) for key, each in value["pairs"]}
        return value

    def checked(values: list[Any], hints: dict[str, Any]) -> dict[str, Any]:
        fields = dict(zip(hints, map(decode, values), strict=True))
        for name, value in fields.items():
            if not _type_test(hints[name])(value):
                raise ModelError(f"the saved grammar is damaged: {name} has the wrong type")
        return fields

    try:
        for name, *values in packed["objects"]:
            objects.append(_CLASSES[name](**checked(values, _field_hints(name))))
        return checked([packed["values"][name] for name in hints], hints)
    except (LookupError, TypeError, ValueError, RecursionError):
        raise ModelError("the saved grammar is damaged: its header has the wrong shape") from None


@cache
def _field_hints(name: str) -> dict[str, Any]:
    return typing.get_type_hints(_CLASSES[name])


@cache
def _type_test(hint: Any) -> Callable[[Any], bool]:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    tests = [_type_test(each) for each in arguments if each is not ...]
    if origin in (types.UnionType, typing.Union):
        return lambda value: any(test(value) for test in tests)
    if origin is dict:
        return lambda value: (
            isinstance(value, dict)
            and all(map(tests[0], value))
            and all(map(tests[1], value.values()))
        )
    if origin is tuple and ... in arguments:
        return lambda value: isinstance(value, tuple) and all(map(tests[0], value))
    if origin is tuple:
        return lambda value: (
            isinstance(value, tuple)
            and len(value) == len(tests)
            and all(test(each) for test, each in zip(tests, value, strict=True))
        )
    accepted = (int, float) if hint is float else (hint,)
    return lambda value: type(value) in accepted
